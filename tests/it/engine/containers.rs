//! Puts the same attributes in every kind of container, so that one case is tried in them all at once.

use serde_json::Value;

use crate::support::{Workspace, on_each_engine};

/// A container is a chain of `attribute` or `block` levels, each with a nesting.
const CONTAINERS: [&[(&str, &str)]; 14] = [
    &[],
    &[("attribute", "single")],
    &[("attribute", "list")],
    &[("attribute", "set")],
    &[("attribute", "map")],
    &[("attribute", "keyed set")],
    &[("block", "single")],
    &[("block", "group")],
    &[("block", "list")],
    &[("block", "set")],
    &[("block", "map")],
    &[("block", "list"), ("attribute", "map"), ("attribute", "keyed list")],
    &[("block", "map"), ("block", "list"), ("attribute", "single")],
    &[("block", "set"), ("attribute", "set")],
];

/// `each(value, change)` lets `change` edit every innermost object, and `answer` does that to an echo.
const PYTHON: &str = r#"
def each(value, change):
    if isinstance(value, list):
        return [each(item, change) for item in value]
    if not isinstance(value, dict):
        return value
    return change(value) if "here" in value else {k: each(v, change) for k, v in value.items()}
def answer(params, **values):
    return {"state": each(echo(params)["state"], lambda inner: {**inner, **values})}
def only(params, **values):
    return {"state": each(echo(params)["state"], lambda inner: {"here": "x", **values})}
"#;

pub struct Everywhere<'a> {
    pub workspace: &'a Workspace,
    containers: &'a [&'static [(&'static str, &'static str)]],
}

/// Runs `test` on each engine, with `attributes` in every container.
pub fn everywhere(attributes: &str, test: impl Fn(&Everywhere)) {
    in_containers(|_| true, attributes, test);
}

/// As [`everywhere`], but not in sets, where engines forbid dynamic and write-only values.
pub fn outside_sets(attributes: &str, test: impl Fn(&Everywhere)) {
    in_containers(|nesting| !nesting.ends_with("set"), attributes, test);
}

/// As [`everywhere`], but only where an element that is edited stays the same element.
pub fn where_elements_last(attributes: &str, test: impl Fn(&Everywhere)) {
    in_containers(|nesting| !matches!(nesting, "list" | "set"), attributes, test);
}

fn in_containers(suits: fn(&str) -> bool, attributes: &str, test: impl Fn(&Everywhere)) {
    let containers: Vec<_> =
        CONTAINERS.into_iter().filter(|levels| levels.iter().all(|l| suits(l.1))).collect();
    let is_of_provider =
        |line: &&str| line.starts_with("provider:") || line.starts_with("handler:");
    let (of_provider, attributes): (Vec<_>, Vec<_>) = attributes.lines().partition(is_of_provider);
    let attributes = attributes.join("\n");
    let declare = |(index, levels): (usize, &&[(&str, &str)])| {
        let innermost = format!("attribute \"here\" {{ type = string }}\n{attributes}");
        let body = levels.iter().rev().fold(innermost, |inner, (kind, nesting)| {
            let key = if nesting.starts_with("keyed") { "key = [\"here\"]" } else { "" };
            format!(
                "{kind} \"c\" {{\nnesting = {:?}\n{key}\n{inner}\n}}",
                nesting.trim_start_matches("keyed ")
            )
        });
        format!("resource \"t_{index}\" {{\n{body}\n}}\n")
    };
    // Starting ten interpreters in each phase would take longer than all else.
    let pool = [format!("handler:processes = 2\n{}\n", of_provider.join("\n"))];
    let manifest: String = containers.iter().enumerate().map(declare).chain(pool).collect();
    on_each_engine(&manifest, |workspace| test(&Everywhere { workspace, containers: &containers }));
}

/// The object in `value` that has the case's attributes.
fn innermost(value: &Value) -> Option<Value> {
    match value {
        Value::Object(map) if map.contains_key("here") => Some(
            map.iter()
                .filter(|(name, _)| *name != "here")
                .map(|(k, v)| (k.clone(), v.clone()))
                .collect(),
        ),
        Value::Object(map) => map.values().find_map(innermost),
        Value::Array(items) => items.iter().find_map(innermost),
        _ => None,
    }
}

impl Everywhere<'_> {
    /// Configures `arguments`, one a line, in every container. `extra` goes beside the resources.
    pub fn config_with(&self, extra: &str, arguments: &str) -> &Self {
        let write = |(index, levels): (usize, &&[(&str, &str)])| {
            let body =
                levels.iter().rev().fold(format!("here = \"x\"\n{arguments}"), |inner, level| {
                    match level {
                        ("block", "map") => format!("c \"k\" {{\n{inner}\n}}"),
                        ("block", _) => format!("c {{\n{inner}\n}}"),
                        (_, "single") => format!("c = {{\n{inner}\n}}"),
                        (_, "map") => format!("c = {{ k = {{\n{inner}\n}} }}"),
                        _ => format!("c = [{{\n{inner}\n}}]"),
                    }
                });
            format!("resource \"t_{index}\" \"x\" {{\n{body}\n}}\n")
        };
        let resources: String = self.containers.iter().enumerate().map(write).collect();
        self.workspace.config(&format!("{extra}\n{resources}"));
        self
    }

    pub fn config(&self, arguments: &str) -> &Self {
        self.config_with("", arguments)
    }

    /// Steers the handler. Each line of `python` stands at the left margin.
    pub fn behave(&self, python: &str) -> &Self {
        let lines: Vec<_> = python.lines().map(str::trim_start).collect();
        self.workspace.behave(&format!("{PYTHON}{}", lines.join("\n")));
        self
    }

    fn addresses(&self) -> impl Iterator<Item = (String, String)> {
        self.containers
            .iter()
            .enumerate()
            .map(|(index, levels)| (format!("t_{index}.x"), format!("in {levels:?}")))
    }

    #[track_caller]
    pub fn stores(&self, expected: Value) -> &Self {
        for (address, place) in self.addresses() {
            assert_eq!(
                innermost(&self.workspace.state(&address)),
                Some(expected.clone()),
                "{place}"
            );
        }
        self
    }

    #[track_caller]
    pub fn applies_to(&self, expected: Value) -> &Self {
        self.workspace.apply();
        self.stores(expected)
    }

    #[track_caller]
    pub fn plans_nothing(&self) -> &Self {
        self.workspace.assert_empty_plan();
        self
    }

    /// The plan is `action`, from the refreshed state `before` to `after`, which omits its unknowns.
    #[track_caller]
    pub fn plans(&self, action: &str, before: Value, after: Value) -> &Self {
        let plan = self.workspace.plan();
        for (address, place) in self.addresses() {
            let change = plan.change(&address);
            assert_eq!(plan.action(&address), action, "{place}");
            assert_eq!(innermost(&change["before"]).unwrap_or_default(), before, "{place}");
            assert_eq!(innermost(&change["after"]), Some(after.clone()), "{place}");
        }
        self
    }

    /// Every container's call to `method` had `expected` in its parameter `name`.
    #[track_caller]
    pub fn was_given(&self, method: &str, name: &str, expected: Value) -> &Self {
        let given: Vec<_> =
            self.workspace.calls(method).iter().map(|params| innermost(&params[name])).collect();
        assert_eq!(given, vec![Some(expected); self.containers.len()]);
        self
    }

    /// The command fails, and says each of `phrases` for every container.
    #[track_caller]
    pub fn refuses(&self, command: &[&str], phrases: &[&str]) -> &Self {
        let text = self.workspace.run(command).fails_with(phrases).text();
        for phrase in phrases {
            assert!(
                text.matches(phrase).count() >= self.containers.len(),
                "{phrase:?} is too rare in {text}"
            );
        }
        self
    }
}

/// Attribute blocks from a shorthand: one a line, as `name: key = value; flag; …`.
pub fn attributes(shorthand: &str) -> String {
    let declare = |line: &str| {
        let Some((name, keys)) = line.split_once(": ").filter(|(name, _)| !name.contains(' '))
        else {
            return format!("{line}\n");
        };
        if name == "provider" || name == "handler" {
            return attributes(keys).lines().map(|line| format!("{name}:{line}\n")).collect();
        }
        let key = |key: &str| {
            if key.contains('=') { format!("{key}\n") } else { format!("{key} = true\n") }
        };
        format!("attribute {name:?} {{\n{}}}\n", keys.split("; ").map(key).collect::<String>())
    };
    shorthand.lines().map(str::trim).map(declare).collect()
}

/// The resource `t_x`, with attributes in shorthand.
pub fn resource(shorthand: &str) -> String {
    format!("resource \"t_x\" {{\n{}}}\n", attributes(shorthand))
}

/// A configuration of `t_x.x`.
pub fn instance(arguments: &str) -> String {
    format!("resource \"t_x\" \"x\" {{\n{arguments}\n}}\n")
}

/// A resource whose `output` is `value`, and unknown until it is applied. Each `round` makes it unknown anew.
pub fn unknown(value: &str, round: u32) -> String {
    format!(
        "resource \"terraform_data\" \"u\" {{\ninput = {value}\ntriggers_replace = {round}\n}}\n"
    )
}
