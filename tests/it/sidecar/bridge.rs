//! The calls that Pulumi's bridge sends, which differ from an engine's.

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use prost::encoding::bytes::encode as put_field;
use serde_json::{Value, json};

use super::{
    limits::{Sender, connect, framed},
    running::Sidecar,
};
use crate::support::{Workspace, any_engine, on_any_engine};

const ID: u64 = 1234567890123456791;
const THING: &str = r#"
    resource "t_thing" {
      id = int64
      attribute "ratio" { type = float64 }
      attribute "size" {
        type    = uint64
        default = 7
        min     = 2
      }
      block "list" { nesting = "list" }
      block "set" { nesting = "set" }
      block "map" { nesting = "map" }
      block "group" {
        nesting = "group"
        attribute "ports" {
          type    = set(int64)
          default = [80]
          one_of  = [80, 443]
        }
      }
    }"#;

/// A connection that was configured as the engine of that version does it.
struct Client(Sender);

struct Reply(Bytes);

impl Reply {
    fn holds(&self, part: impl AsRef<[u8]>) -> bool {
        self.0.windows(part.as_ref().len()).any(|window| window == part.as_ref())
    }

    /// The object in the reply's first field.
    fn state(&self) -> Value {
        let mut rest = self.0.slice(5..);
        for _ in 0..2 {
            assert_eq!(prost::encoding::decode_key(&mut rest).unwrap().0, 1, "{:?}", self.0);
            prost::encoding::decode_varint(&mut rest).unwrap();
        }
        rmp_serde::from_read(&rest[..]).unwrap()
    }
}

impl Client {
    async fn configured(workspace: &Workspace, terraform_version: &str) -> Client {
        let client = Client(connect(workspace).await);
        let reply = client.call("ConfigureProvider", terraform_version, &[(2, &json!({}))]).await;
        assert_eq!(reply.0.len(), 5, "{:?}", reply.0);
        client
    }

    /// Sends a request whose first field is `name`, and whose others are objects.
    async fn call(&self, method: &str, name: &str, objects: &[(u32, &Value)]) -> Reply {
        let mut message = Vec::new();
        put_field(1, &name.as_bytes().to_vec(), &mut message);
        for (field, object) in objects {
            let mut dynamic = Vec::new();
            put_field(1, &rmp_serde::to_vec(object).unwrap(), &mut dynamic);
            put_field(*field, &dynamic, &mut message);
        }
        let request = http::Request::post(format!("http://localhost/tfplugin6.Provider/{method}"));
        let request = request.body(Full::new(framed(message.len(), &message).into())).unwrap();
        let response = self.0.clone().send_request(request).await.unwrap();
        Reply(response.into_body().collect().await.unwrap().to_bytes())
    }

    async fn create(&self, object: &Value) -> Reply {
        self.call("ApplyResourceChange", "t_thing", &[(3, object), (4, object)]).await
    }
}

/// As the bridge writes it: a block that was left out is null.
fn thing(id: Value, size: Value) -> Value {
    json!({"id": id, "ratio": 0.1, "size": size, "list": null, "set": null, "map": null, "group": null})
}

async fn bridge_to(declarations: &str) -> (Workspace, Sidecar, Client) {
    let workspace = Workspace::scripted(any_engine().remove(0), declarations);
    let sidecar = Sidecar::start(&workspace);
    let bridge = Client::configured(&workspace, "pulumi-terraform-bridge").await;
    (workspace, sidecar, bridge)
}

#[tokio::test]
async fn null_blocks_are_empty_and_floats_stay_floats() {
    let (workspace, _sidecar, bridge) = bridge_to(THING).await;
    let (stored, config) = (thing(json!(1), json!(7)), thing(Value::Null, Value::Null));
    let whole = json!({
        "id": 1, "ratio": 0.1, "size": 7, "list": [], "set": [], "map": {}, "group": {"ports": [80]},
    });
    let mut prior = stored.clone();
    prior["group"] = whole["group"].clone();
    let planned = bridge.call("PlanResourceChange", "t_thing", &[(2, &prior), (4, &config)]).await;
    assert_eq!(planned.state(), whole);
    let created = bridge.create(&prior).await;
    assert_eq!(created.state(), whole);
    assert!(!created.holds("handler"), "{:?}", created.0);
    assert_eq!(workspace.calls("create")[0]["planned"], whole);

    // For an engine, 0.1 has far more digits than a float.
    let engine = Client::configured(&workspace, "1.15.5").await;
    assert_eq!(engine.create(&whole).await.state()["ratio"], "0.1");
}

#[tokio::test]
async fn an_integer_that_pulumi_rounds_is_refused_and_its_object_is_named() {
    let (workspace, sidecar, bridge) = bridge_to(THING).await;
    let remedy = "set integers_as_strings = true";
    let validate = async |size: u64| {
        let config = thing(Value::Null, json!(size));
        bridge.call("ValidateResourceConfig", "t_thing", &[(2, &config)]).await
    };
    assert_eq!(validate((1 << 53) - 1).await.0.len(), 5);
    assert!(validate(1 << 53).await.holds(remedy));

    // The stack's ID is rounded already, and might be another object's.
    let rounded = thing(json!(1234567890123456768_u64), json!(7));
    assert!(bridge.call("ReadResource", "t_thing", &[(2, &rounded)]).await.holds(remedy));
    assert!(bridge.call("ApplyResourceChange", "t_thing", &[(2, &rounded)]).await.holds(remedy));
    assert_eq!(workspace.read("calls.jsonl"), "");

    workspace.behave(&format!(
        "read = create = lambda p: {{'state': {{'id': {ID}, 'size': {ID}}} if 'prior' in p else {{'id': {ID}}}}}"
    ));
    let mut planned = thing(Value::Null, json!(7));
    planned["group"] = json!({"ports": [80]});
    let created = bridge.create(&planned).await;
    assert!(created.holds(remedy) && created.holds(ID.to_string()), "{:?}", created.0);
    let stored = thing(json!(1), json!(7));
    assert!(bridge.call("ReadResource", "t_thing", &[(2, &stored)]).await.holds(remedy));
    assert_eq!(sidecar.metric("unclaimed_total"), 1.0);
    sidecar.stop().says(&[&ID.to_string(), "was created, and then its create failed"]);
}

#[test]
fn with_the_key_users_have_strings_and_the_handler_integers() {
    on_any_engine(THING, |w| {
        w.behave(&format!("create = lambda p: {{'state': {{'id': {ID}}}}}"));
        let config = |lines: &str| {
            w.config(&format!("resource \"t_thing\" \"t\" {{\nratio = 0.5\n{lines}\n}}"))
        };
        config("size = 18446744073709551615").apply();
        w.declare(&format!("provider: integers_as_strings = true\n{THING}"));
        w.apply().says(&["0 added, 0 changed, 0 destroyed"]);

        config("size = 1\ngroup { ports = [81] }")
            .run(&["validate"])
            .fails_with(&["use a number of at least 2", "use one of \"80\", \"443\""]);
        config("").apply().says(&["1 changed"]);
        let state = w.state("t_thing.t");
        assert_eq!([&state["id"], &state["size"]], [&ID.to_string(), "7"]);
        assert_eq!((&state["group"]["ports"], &state["ratio"]), (&json!(["80"]), &json!(0.5)));
        let update = &w.calls("update")[0];
        assert_eq!([&update["prior"]["id"], &update["prior"]["size"]], [ID, u64::MAX]);
        assert_eq!(update["planned"]["group"]["ports"], json!([80]));
    });
}
