//! Random schemas, and random configurations of them, for the property tests and the engine runs.

#![allow(dead_code, reason = "each test program uses a part of this")]

use std::collections::BTreeMap;

use fastrand::Rng;
use serde::Serialize;
use serde_json::{Value, json};

/// Each leaf has a type, a custom type, and values. Those in one inner list mean the same.
const LEAVES: [(&str, &str, &str); 14] = [
    ("string", "", r#"[[""], ["a"], ["Zoë"], ["7"], ["<\"${x}\">"]]"#),
    ("string", "case_insensitive", r#"[["ab", "AB"], ["cd", "Cd"], ["É", "é"]]"#),
    (
        "string",
        "json",
        r#"[["{\"a\":1,\"b\":2}", "{ \"b\": 2, \"a\": 1.0 }"], ["[1,2]", "[1, 2]"], ["[2,1]"]]"#,
    ),
    (
        "string",
        "rfc3339",
        r#"[["2030-01-01T00:00:00Z", "2030-01-01T02:00:00+02:00"], ["2031-01-01T00:00:00Z"]]"#,
    ),
    ("string", "cidr", r#"[["2001:db8::/32", "2001:DB8:0::/32"], ["10.0.0.0/8"]]"#),
    ("string", "duration", r#"[["90s", "1m30s", "PT90S", "90"], ["1h", "60m"]]"#),
    ("string", "normalize", r##"[["ab", "#AB"], ["#cd", "Cd"]]"##),
    ("bool", "", "[[true], [false]]"),
    ("uint8", "", "[[0], [1], [255]]"),
    ("int64", "", "[[-9223372036854775808], [0], [9007199254740993]]"),
    ("uint64", "", "[[18446744073709551615], [0], [5]]"),
    ("float32", "", "[[0.1, 0.10000000001], [-2.5], [0]]"),
    ("number", "", "[[0.1], [3], [12345678901234567891]]"),
    ("any", "", r#"[["s"], [4], [[1, "x"]], [{"k": [true], "n": null}], [[]]]"#),
];
const NAMES: [&str; 4] = ["p", "q", "r", "s"];

#[derive(Clone, Debug, Serialize)]
pub struct Field {
    pub name: String,
    /// `required`, `optional`, `default`, `computed`, or `both` for optional and computed.
    pub mode: &'static str,
    /// `typed`, `attribute` or `block`.
    pub syntax: &'static str,
    /// The containers around the leaf or the object, outermost first.
    pub nesting: Vec<&'static str>,
    pub leaf: &'static str,
    pub custom: &'static str,
    pub values: Vec<Vec<Value>>,
    pub fields: Vec<Field>,
    pub default: Value,
    pub keyed: bool,
    pub stable: bool,
    pub replace: bool,
    /// It is declared as `any`, and has the values of its type.
    pub loose: bool,
    /// More lines of its declaration, by key, for what the remote does with it.
    pub habits: BTreeMap<&'static str, String>,
}

#[derive(Clone, Copy, Default)]
struct Within {
    depth: u32,
    attribute: bool,
    set: bool,
    uniform: bool,
    /// Engines can't read `any` in a container that only some elements of a collection fill.
    patchy: bool,
    computed: bool,
}

pub fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    rng.choice(choices).unwrap().clone()
}

/// The attributes of a resource.
pub fn schema(rng: &mut Rng) -> Vec<Field> {
    let mut fields = fields(rng, Within::default());
    fields.push(Field { mode: "computed", stable: true, ..leaf("id", 0) });
    fields
}

pub fn leaf(name: &str, index: usize) -> Field {
    let (leaf, custom, values) = LEAVES[index];
    Field {
        name: name.into(),
        mode: "required",
        syntax: "typed",
        nesting: Vec::new(),
        leaf,
        custom,
        values: serde_json::from_str(values).unwrap(),
        fields: Vec::new(),
        default: Value::Null,
        keyed: false,
        stable: false,
        replace: false,
        loose: false,
        habits: BTreeMap::new(),
    }
}

fn fields(rng: &mut Rng, within: Within) -> Vec<Field> {
    (0..rng.usize(2..=5 - within.depth as usize))
        .map(|index| field(rng, &format!("f{index}"), within))
        .collect()
}

fn field(rng: &mut Rng, name: &str, within: Within) -> Field {
    let mut field =
        leaf(name, rng.usize(..LEAVES.len() - usize::from(within.set || within.patchy)));
    field.mode = pick(rng, &["required", "optional", "optional", "default", "computed", "both"]);
    if within.depth < 3 && rng.u32(..5) < 2 {
        let is_block = !within.attribute && rng.bool();
        let nesting = pick(
            rng,
            &["single", "list", "set", "map", if is_block { "group" } else { "multiset" }],
        );
        if is_block || field.mode == "default" {
            field.mode = "optional";
        }
        let inner = Within {
            depth: within.depth + 1,
            attribute: !is_block,
            set: within.set || nesting == "set",
            uniform: within.uniform || (!is_block && nesting != "single"),
            patchy: within.uniform,
            computed: within.computed || field.mode == "computed",
        };
        field.fields = fields(rng, inner);
        // Engines crash by themselves when such an inner block is in one element and not in another.
        let is_fatal = |f: &Field| f.syntax == "block" && holds_nested_attribute(&f.fields);
        let is_fatal = field.fields.iter().any(is_fatal);
        let nesting = if nesting == "map" && is_fatal { "single" } else { nesting };
        if matches!(nesting, "list" | "set" | "multiset") {
            field.fields.push(leaf("name", 0));
            field.keyed = rng.bool();
        }
        (field.syntax, field.nesting, field.custom) =
            (if is_block { "block" } else { "attribute" }, vec![nesting], "");
    } else if field.leaf == "any" && within.uniform {
        // The engine wants one type in all the elements.
        field.values.truncate(1);
        // It crashes when it proposes a stored value in one element, and none in a new one.
        if !within.computed && field.mode != "required" {
            field.mode = "optional";
        }
    } else if field.leaf != "any" {
        let outer = pick(
            rng,
            &["list", "set", "map", if field.custom.is_empty() { "multiset" } else { "list" }],
        );
        field.nesting =
            [outer, pick(rng, &["list", "set", "map"])][..pick(rng, &[0, 0, 0, 1, 1, 2])].into();
    }
    if field.mode == "default" {
        field.default = present(rng, &field, 0, &Value::Null);
    }
    field.stable = matches!(field.mode, "computed" | "both") && rng.bool();
    field.replace = field.syntax != "block"
        && field.mode != "computed"
        && !within.computed
        && rng.u8(..12) == 0;
    field
}

fn holds_nested_attribute(fields: &[Field]) -> bool {
    fields.iter().any(|field| field.syntax == "attribute" || holds_nested_attribute(&field.fields))
}

fn literal(value: &Value) -> String {
    value.to_string().replace("${", "$${")
}

/// The manifest's text for `fields`.
pub fn declare(fields: &[Field]) -> String {
    let declare_one = |field: &Field| {
        let mut keys = Vec::new();
        if field.loose {
            keys.push("type = any".into());
        } else if field.syntax == "typed" {
            let wrap = |inner: String, outer: &&str| {
                format!("{}({inner})", outer.replace("multiset", "list"))
            };
            keys.push(format!(
                "type = {}",
                field.nesting.iter().rev().fold(field.leaf.into(), wrap)
            ));
        } else {
            keys.push(format!("nesting = {:?}", field.nesting[0].replace("multiset", "list")));
        }
        let custom =
            if field.nesting.first() == Some(&"multiset") { "multiset" } else { field.custom };
        let optional = matches!(field.mode, "optional" | "both") && field.syntax != "block";
        let has_own_default = field.mode == "default" && !field.habits.contains_key("default");
        keys.extend(field.habits.iter().map(|(key, value)| format!("{key} = {value}")));
        for (key, is_set) in [
            ("optional = true".into(), optional),
            ("computed = true".into(), matches!(field.mode, "computed" | "both")),
            (format!("default = {}", literal(&field.default)), has_own_default),
            (format!("custom_type = {custom}"), !matches!(custom, "" | "normalize")),
            ("normalize = lower(trimprefix(value, \"#\"))".into(), custom == "normalize"),
            ("key = [\"name\"]".into(), field.keyed),
            ("stable = true".into(), field.stable),
            ("replace = true".into(), field.replace),
        ] {
            keys.extend(is_set.then_some(key));
        }
        let kind = if field.syntax == "block" { "block" } else { "attribute" };
        format!("{kind} {:?} {{\n{}\n{}}}\n", field.name, keys.join("\n"), declare(&field.fields))
    };
    fields.iter().map(declare_one).collect()
}

/// A configuration with every attribute, null where unset. Much of `earlier` stays, if it is given.
pub fn configuration(rng: &mut Rng, fields: &[Field], earlier: &Value) -> Value {
    let value = |field: &Field| {
        let before = &earlier[&field.name];
        let is_collection_block = field.syntax == "block" && field.nesting[0] != "single";
        let value = match field.mode {
            "computed" => Value::Null,
            _ if earlier.is_object() && rng.u8(..3) > 0 => before.clone(),
            "required" => present(rng, field, 0, before),
            _ if !is_collection_block && rng.u8(..3) == 0 => Value::Null,
            _ => present(rng, field, 0, before),
        };
        (field.name.clone(), value)
    };
    fields.iter().map(value).collect()
}

fn present(rng: &mut Rng, field: &Field, level: usize, earlier: &Value) -> Value {
    let is_object = field.syntax != "typed";
    let mut names = NAMES.to_vec();
    rng.shuffle(&mut names);
    names.truncate(rng.usize(..=3));
    match field.nesting.get(level).copied() {
        Some("single" | "group") => configuration(rng, &field.fields, earlier),
        None if is_object => configuration(rng, &field.fields, earlier),
        None => {
            let same =
                field.values.iter().find(|same| same.contains(earlier)).filter(|_| rng.bool());
            let spellings = same.cloned().unwrap_or_else(|| pick(rng, &field.values));
            pick(rng, &spellings)
        }
        Some("map") => names
            .into_iter()
            .map(|key| (key, present(rng, field, level + 1, &earlier[key])))
            .collect(),
        Some(_) if earlier.is_array() && rng.u8(..3) == 0 => {
            let mut items = earlier.as_array().unwrap().clone();
            rng.shuffle(&mut items);
            items.into()
        }
        Some(_) if is_object => {
            let element = |name: &str| {
                let before =
                    earlier.as_array().into_iter().flatten().find(|item| item["name"] == name);
                let mut element = configuration(rng, &field.fields, before.unwrap_or(&Value::Null));
                element["name"] = json!(name);
                element
            };
            names.into_iter().map(element).collect()
        }
        Some("set") => distinct_elements(rng, field, level, names.len()).into(),
        Some(_) => names.iter().map(|_| present(rng, field, level + 1, &Value::Null)).collect(),
    }
}

/// Up to `count` elements for the set at `level`, no two of which mean the same.
fn distinct_elements(rng: &mut Rng, field: &Field, level: usize, count: usize) -> Vec<Value> {
    let Some(&inner) = field.nesting.get(level + 1) else {
        let meanings = rng.choose_multiple(&field.values, count);
        return meanings.into_iter().map(|spellings| pick(rng, spellings)).collect();
    };
    // Each inner collection has another subset of the first two meanings.
    let subsets = rng.choose_multiple([&[][..], &[0], &[1], &[0, 1]], count);
    let collection = |subset: &[usize]| -> Value {
        let leaves = subset.iter().map(|&meaning| pick(rng, &field.values[meaning]));
        if inner == "map" { NAMES.into_iter().zip(leaves).collect() } else { leaves.collect() }
    };
    subsets.into_iter().map(collection).collect()
}

/// `expression`, which is unknown until `terraform_data.u` is known, one time in six.
fn perhaps_late(rng: &mut Rng, late: bool, expression: String) -> String {
    match late && rng.u8(..6) == 0 {
        true => format!("[{expression}][length(trimspace(terraform_data.u.output))]"),
        false => expression,
    }
}

fn holds_any(fields: &[Field]) -> bool {
    let is_any = |field: &Field| field.loose || (field.syntax == "typed" && field.leaf == "any");
    fields.iter().any(|field| is_any(field) || holds_any(&field.fields))
}

fn holds_multiset_of_objects(fields: &[Field]) -> bool {
    let is_one = |field: &Field| field.syntax != "typed" && field.nesting[0] == "multiset";
    fields.iter().any(|field| is_one(field) || holds_multiset_of_objects(&field.fields))
}

/// The arguments and blocks of `config`. With `late`, some values are unknown until `terraform_data.u` is.
///
/// None is unknown where the manual says that a reordered multiset can't be planned.
pub fn hcl(rng: &mut Rng, fields: &[Field], config: &Value, late: bool) -> String {
    let argument = |field: &Field| {
        let (name, value) = (&field.name, &config[&field.name]);
        if value.is_null() {
            return String::new();
        }
        if late
            && field.syntax != "block"
            && field.leaf != "any"
            && !field.loose
            && field.fields.is_empty()
            && name != "name"
            && rng.u8(..6) == 0
        {
            let text = literal(&json!(value.to_string()));
            return format!(
                "{name} = jsondecode(join(\"\", [trimspace(terraform_data.u.output), {text}]))\n"
            );
        }
        if field.syntax == "typed" {
            return format!("{name} = {}\n", literal(value));
        }
        let nesting = field.nesting[0];
        let is_anonymous =
            nesting == "list" && !field.keyed && holds_multiset_of_objects(&field.fields);
        let is_late_inside = late && nesting != "multiset" && !is_anonymous;
        let may_be_unknown = field.syntax == "attribute" && !holds_any(&field.fields);
        let mut body = |object| {
            let text = format!("{{\n{}}}", hcl(rng, &field.fields, object, is_late_inside));
            perhaps_late(rng, is_late_inside && may_be_unknown, text)
        };
        let elements: Vec<(String, String)> = match value {
            Value::Array(items) => items.iter().map(|item| (String::new(), body(item))).collect(),
            Value::Object(map) if nesting == "map" => {
                map.iter().map(|(k, v)| (format!("{k:?}"), body(v))).collect()
            }
            _ => vec![(String::new(), body(value))],
        };
        let joined = |each: &dyn Fn(&(String, String)) -> String| {
            elements.iter().map(each).collect::<String>()
        };
        let whole = match nesting {
            _ if field.syntax == "block" => {
                return joined(&|(label, body)| format!("{name} {label} {body}\n"));
            }
            "single" => joined(&|(_, body)| body.clone()),
            "map" => format!("{{\n{}}}", joined(&|(key, body)| format!("{key} = {body}\n"))),
            _ => format!("[{}]", joined(&|(_, body)| format!("{body},\n"))),
        };
        format!("{name} = {}\n", perhaps_late(rng, late && may_be_unknown, whole))
    };
    fields.iter().map(argument).collect()
}
