//! Which attributes are hidden.

use serde_json::Value;

use super::{Author, document};
use crate::rest::mock::{Mock, reply};

fn collection(name: &str, schema: &str) -> String {
    format!(
        "'/{name}': {{post: {{<{schema}, >{schema}}}}}, '/{name}/{{id}}': {{get: {{>{schema}}}, patch: {{<{schema}}}, delete: {{}}}},\n"
    )
}

#[test]
fn secrets_are_known_by_format_name_description_and_type() {
    let hidden = "preshared_key auth_psk authKey auth_header routing_key ServiceKey clientsecret \
        private_key_pem password2 connection_string";
    let shown = "name key data public_key project_key token_url secret_name password_policy";
    let texts = hidden.split_whitespace().chain(shown.split_whitespace());
    let texts: String = texts.map(|name| format!("{name}: @S, ")).collect();
    let schemas = format!(
        "S: {{type: string}}, Id: {{type: integer, readOnly: true}},
         Token: {{properties: {{id: @Id, name: @S, key: @S, data: {{additionalProperties: @S}}}}}},
         Thing: {{properties: {{id: @Id, {texts} pin: {{type: string, format: password}},
           signer: {{type: string, description: The API key that signs each call.}},
           label: {{type: string, description: The name of the secret.}},
           auth: {{oneOf: [@S, {{properties: {{inner: {{properties: {{word: {{type: string, writeOnly: true}}}}}}}}}}]}},
           mode: {{oneOf: [@S, {{properties: {{user: @S}}}}]}}}}}}"
    );
    let paths = collection("things", "Thing") + &collection("api_keys", "Token");
    let schema =
        Author::of(&document(&paths, &schemas)).terrashim("schema --provider t").succeeds();
    let schema: Value = serde_json::from_str(&schema.stdout).unwrap();
    let sensitive = |ty: &str| -> Vec<String> {
        let block =
            &schema["provider_schemas"]["example.com/acme/t"]["resource_schemas"][ty]["block"];
        let all = block["attributes"].as_object().unwrap().iter();
        all.filter(|(_, a)| a["sensitive"] == true).map(|(name, _)| name.clone()).collect()
    };
    assert_eq!(sensitive("t_api_key"), ["data", "key"]);
    assert_eq!(
        sensitive("t_thing").join(" "),
        "auth auth_header auth_key auth_psk clientsecret connection_string password2 pin \
         preshared_key private_key_pem routing_key service_key signer"
    );
}

#[test]
fn a_mask_is_never_sent_back_and_never_takes_the_place_of_a_token() {
    let schemas = "S: {type: string}, Id: {type: integer, readOnly: true},
        Hook: {properties: {id: @Id, name: @S, password: @S}},
        Token: {properties: {id: @Id, name: @S, token: {type: string, readOnly: true}}}";
    let paths = collection("hooks", "Hook") + &collection("tokens", "Token");
    let (author, mock) = (Author::of(&document(&paths, schemas)), Mock::start());
    author.env("T_URL", &mock.url);
    let mut name = Value::from("one");
    mock.behave(move |request, _| {
        if request.method == "PATCH" {
            name = request.json()["name"].clone();
        }
        let secret = if request.method == "POST" { "in-full" } else { "********" };
        Some(reply(
            200,
            serde_json::json!({"id": 1, "name": name, "password": secret, "token": secret}),
        ))
    });
    let config = "resource \"t_hook\" \"a\" { name = \"two\" }\nresource \"t_token\" \"a\" {}\n";
    author.config(&format!("{config}import {{\nto = t_hook.a\nid = \"1\"\n}}"));
    author.engine("apply -auto-approve").succeeds().never_says(&["in-full"]);
    assert_eq!(mock.only("PATCH /hooks").json(), serde_json::json!({"name": "two"}));
    author.engine("apply -auto-approve -refresh-only").succeeds();
    assert_eq!(author.state("t_token.a")["token"], "in-full");
}
