//! An API that masks one member of a document, and gives the rest back.

use serde_json::{Value, json};

use crate::{
    engine::containers::attributes,
    rest::{against_mock, mock::reply},
};

const PATH: &str = "/x/9007199254740993";
const NAMES: [&str; 3] = ["text", "untyped", "flat"];

/// Stars the key, and leaves out each user's password.
fn masked(mut thing: Value) -> Value {
    for name in NAMES {
        thing[name]["auth.key"] = "**********".into();
        for user in thing[name].get_mut("users").and_then(Value::as_array_mut).into_iter().flatten()
        {
            user.as_object_mut().unwrap().remove("password");
        }
    }
    thing
}

#[test]
fn the_plan_settles_a_new_secret_is_sent_and_other_members_drift() {
    let declared = attributes(
        r#"text: type = string; custom_type = json; handler_type = any; unreadable = ["auth.key", "*.password"]
        untyped: type = any; unreadable = ["auth.key", "users.password"]
        flat: type = map(string); unreadable = ["*key"]
        note: type = string"#,
    );
    let types =
        format!("resource \"t_x\" {{\npath = \"/x/${{self.id}}\"\nid = int64\n{declared}}}");
    let config = |key: &str, note: &str| {
        let flat = format!("host = \"h\", \"auth.key\" = {key:?}");
        let deep = format!("{{ {flat}, users = [{{ name = \"a\", password = {key:?} }}] }}");
        let body = format!("text = jsonencode({deep})\nuntyped = {deep}\nflat = {{ {flat} }}");
        format!("resource \"t_x\" \"x\" {{\n{body}\nnote = {note:?}\n}}")
    };
    against_mock("", &types, |workspace, mock| {
        mock.behave(|request, store| {
            let served = store.serve(request);
            let thing = store.objects.get(PATH).filter(|_| request.path.starts_with("/x"));
            Some(thing.map_or(served, |thing| reply(200, masked(thing.clone()))))
        });
        let holds = |key: &str| {
            let thing = mock.state().store.objects[PATH].clone();
            assert_eq!(NAMES.map(|name| &thing[name]["auth.key"]), [key; 3]);
            assert_eq!(thing["text"]["users"], json!([{"name": "a", "password": key}]));
            assert_eq!(thing["untyped"]["users"], thing["text"]["users"]);
            thing
        };
        workspace.config(&config("first", "a")).apply().never_says(&["The API changed"]);
        workspace.assert_empty_plan();
        // No mask goes back with a change to something else.
        workspace.config(&config("first", "b")).apply();
        holds("first");
        workspace.config(&config("second", "b")).apply();

        let mut thing = holds("second");
        NAMES.iter().for_each(|name| thing[name]["host"] = "changed by hand".into());
        mock.put(PATH, thing);
        let said = workspace.apply().never_says(&["*****"]).text();
        assert_eq!(said.matches("\"changed by hand\" -> \"h\"").count(), 3, "{said}");
        holds("second");

        std::fs::remove_file(workspace.path("terraform.tfstate")).unwrap();
        workspace.run(&["import", "t_x.x", &PATH[3..]]).succeeds();
        assert_eq!(workspace.state("t_x.x")["flat"], json!({"host": "h"}));
    });
}
