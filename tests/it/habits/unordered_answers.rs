//! An API that answers in another order never has one element's values stored as another's.

use serde_json::{Value, json};

use crate::{
    engine::containers::attributes,
    rest::{against_mock, mock::reply},
};

#[test]
fn each_element_gets_its_own_computed_values() {
    let collection = |name: &str, keys: &str| {
        let inside = "name: type = string\nrole: type = string\ntoken: type = string; computed";
        format!("attribute {name:?} {{\n{keys}\n{}}}\n", attributes(inside))
    };
    let collections = [
        ("keyed", "nesting = \"list\"\nkey = [\"name\"]", "ADMIN"),
        ("keyed_set", "nesting = \"set\"\nkey = [\"name\"]", "ADMIN"),
        ("shown_once", "nesting = \"list\"\nkey = [\"name\"]\nunreadable = true", "admin"),
        ("plain", "nesting = \"list\"", "admin"),
    ];
    let declared: String =
        collections.iter().map(|(name, keys, _)| collection(name, keys)).collect();
    let types =
        format!("resource \"t_x\" {{\npath = \"/x/${{self.id}}\"\nid = int64\n{declared}}}");
    against_mock("", &types, |workspace, mock| {
        let mut answer = json!({"id": 1});
        for (name, _, role) in collections {
            let user = |user| json!({"name": user, "role": role, "token": format!("of-{user}")});
            answer[name] = json!([user("ann"), user("bob")]);
        }
        mock.behave(move |_, _| Some(reply(200, answer.clone())));
        let users = r#"[{ name = "bob", role = "admin" }, { name = "ann", role = "admin" }]"#;
        let config = collections.map(|(name, ..)| format!("{name} = {users}\n")).concat();
        workspace.config(&format!("resource \"t_x\" \"x\" {{\n{config}}}")).apply();
        let state = workspace.state("t_x.x");
        for (name, ..) in collections {
            for user in state[name].as_array().unwrap() {
                let own = Value::from(format!("of-{}", user["name"].as_str().unwrap()));
                assert_eq!(user["token"], own, "in {name}");
            }
        }
    });
}
