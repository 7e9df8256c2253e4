//! Random schemas behind the front. The provider declares no habit, and an overlay has them all.
//!
//! `TERRASHIM_TEST_SEED` and `TERRASHIM_TEST_CASES` make this a fresh or a longer run.

use fastrand::Rng;
use serde_json::{Value, json};

use super::Site;
use crate::support::{
    engines,
    generate::{self, Field},
    setting,
};

/// Each value that only an attribute with a habit has, and another spelling of it.
const RESPELLINGS: [(&str, &str); 7] = [
    ("ab", "AB"),
    ("Cd", "cd"),
    ("[1,2]", "[ 1, 2 ]"),
    ("{\"a\":1,\"b\":2}", "{\"b\":2,\"a\":1}"),
    ("2030-01-01T00:00:00Z", "2030-01-01T01:00:00+01:00"),
    ("2001:db8::/32", "2001:0db8::/32"),
    ("60m", "3600s"),
];

/// Its reads give the other spellings.
const REMOTE: &str = r#"
def respell(value):
    if isinstance(value, dict):
        return {key: respell(part) for key, part in value.items()}
    if isinstance(value, list):
        return [respell(part) for part in value]
    return RESPELLINGS.get(value, value) if isinstance(value, str) else value
read = lambda p: {"state": respell(p["prior"])}
"#;

fn respell(value: &Value) -> Value {
    match value {
        Value::Object(members) => members.iter().map(|(key, part)| (key, respell(part))).collect(),
        Value::Array(items) => items.iter().map(respell).collect(),
        _ => RESPELLINGS
            .iter()
            .find(|pair| value == pair.0)
            .map_or(value.clone(), |pair| json!(pair.1)),
    }
}

/// Takes the habits out of `fields`, and gives them as an overlay's rules.
fn take_rules(fields: &mut [Field], prefix: &str) -> String {
    let mut rules = String::new();
    for field in fields {
        let mut keys = match std::mem::take(&mut field.custom) {
            "" => String::new(),
            "normalize" => "normalize = lower(trimprefix(value, \"#\"))\n".into(),
            custom => format!("custom_type = {custom}\n"),
        };
        if field.nesting.first() == Some(&"multiset") {
            (field.nesting[0], keys) = ("list", "custom_type = multiset\n".into());
        }
        if std::mem::take(&mut field.keyed) {
            keys += "key = [\"name\"]\n";
        }
        let path = format!("{prefix}{}", field.name);
        if !keys.is_empty() {
            rules += &format!("attribute {path:?} {{\n{keys}}}\n");
        }
        rules += &take_rules(&mut field.fields, &format!("{path}."));
    }
    rules
}

#[test]
fn respelled_objects_plan_nothing_and_real_changes_settle() {
    let first = setting("TERRASHIM_TEST_SEED", 0);
    let (mut manifest, mut overlay) = (String::new(), String::new());
    let mut configs = [const { String::new() }; 3];
    for seed in first..first + setting("TERRASHIM_TEST_CASES", 30) {
        let rng = &mut Rng::with_seed(seed);
        let fields = generate::schema(rng);
        let mut plain = fields.clone();
        overlay += &format!("resource \"t_r{seed}\" {{\n{}}}\n", take_rules(&mut plain, ""));
        manifest += &format!("resource \"t_r{seed}\" {{\n{}}}\n", generate::declare(&plain));
        let created = generate::configuration(rng, &fields, &Value::Null);
        let changed = generate::configuration(rng, &fields, &created);
        for (config, values) in configs.iter_mut().zip([&created, &respell(&created), &changed]) {
            let body = generate::hcl(rng, &fields, values, false);
            *config += &format!("resource \"t_r{seed}\" \"x\" {{\n{body}}}\n");
        }
    }
    let [created, respelled, changed] = &configs;
    assert_ne!(created, respelled);
    let (apply, settled) = (["apply", "-auto-approve"], ["plan", "-detailed-exitcode"]);
    for engine in engines() {
        let site = Site::new(engine).with_scripted(&manifest);
        site.behave(&format!("RESPELLINGS = dict({}){REMOTE}", json!(RESPELLINGS)));
        site.write("overlay.hcl", &format!("overlay \"test/t\" {{\n{overlay}}}\n"));
        site.config(created).init().front(&apply).succeeds();
        site.config(respelled).front(&settled).succeeds().never_says(&["terrashim: 0 of"]);
        site.config(changed).front(&apply).succeeds().never_says(&[" 0 changed"]);
        site.front(&settled).succeeds();
    }
}
