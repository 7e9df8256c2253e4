//! The soak of a sidecar. See `scripts/soak`.
//!
//! Every connection configures its own tenant, and then plans, applies and reads, with one call in
//! flight. The handler answers with the tenant that it was given, so a mixed-up configuration shows.

use std::{fs, process::Stdio, time::Instant};

use prost::Message;
use serde_json::{Value as Json, json};
use terrashim::__bench::{
    RawClient,
    value::{Type, Value, msgpack},
    wire::{
        DynamicValue, apply_resource_change as apply, configure_provider as configure,
        plan_resource_change as plan, read_resource as read,
    },
};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    net::TcpStream,
    process::Command,
    task::JoinSet,
};

pub const FLAG: &str = "--soak";
const CALLS_PER_CONNECTION: usize = 200;
const MOST_GROWTH_KIB: i64 = 4096;
/// How often memory is measured.
const STAGES: usize = 10;

const MANIFEST: &str = r#"
provider "soak" {
  source  = "example.com/test/soak"
  version = "0.1.0"
  handler { command = COMMAND }
  attribute "tenant" { type = string }
}
resource "soak_thing" {
  attribute "name" { type = string }
  attribute "tenant" {
    type     = string
    computed = true
  }
}"#;

const HANDLER: &str = r#"
import json, sys
for request in map(json.loads, sys.stdin):
    state = {"tenant": request["params"]["provider"]["tenant"]}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": {"state": state}}), flush=True)
"#;

/// An object whose attributes are all strings.
fn object(members: &[(&str, &Value)]) -> Option<DynamicValue> {
    let ty = Type::object(members.iter().map(|(name, _)| ((*name).into(), Type::String)));
    let value = Value::object(members.iter().map(|(name, value)| (*name, (*value).clone())));
    Some(msgpack::encode(&value, &ty).unwrap().into())
}

async fn expect(client: &RawClient, method: &str, request: impl Message, expected: impl Message) {
    let path = format!("/tfplugin6.Provider/{method}");
    let reply = client.unary(&path, request.encode_to_vec().into()).await.unwrap();
    assert_eq!(reply, expected.encode_to_vec(), "the reply to {method} is wrong");
}

/// Makes about `calls` calls as `tenant`, on a new connection. It gives their number.
async fn visit(address: &str, tenant: &str, calls: usize) -> usize {
    let stream = TcpStream::connect(address).await.unwrap();
    stream.set_nodelay(true).unwrap();
    let (client, tenant) =
        (RawClient::over(Box::new(stream)).await.unwrap(), Value::string(tenant));
    let settings =
        configure::Request { config: object(&[("tenant", &tenant)]), ..Default::default() };
    expect(&client, "ConfigureProvider", settings, configure::Response::default()).await;

    let (type_name, nothing) = (String::from("soak_thing"), Some(DynamicValue::from(vec![0xc0])));
    let rounds = calls.div_ceil(3);
    for round in 0..rounds {
        let name = Value::string(&format!("n{round}"));
        let thing = |tenant: &Value| object(&[("name", &name), ("tenant", tenant)]);
        let request = plan::Request {
            type_name: type_name.clone(),
            prior_state: nothing.clone(),
            proposed_new_state: thing(&Value::Null),
            config: thing(&Value::Null),
            ..Default::default()
        };
        let planned =
            plan::Response { planned_state: thing(&Value::UNKNOWN), ..Default::default() };
        expect(&client, "PlanResourceChange", request, planned).await;

        let request = apply::Request {
            type_name: type_name.clone(),
            prior_state: nothing.clone(),
            planned_state: thing(&Value::UNKNOWN),
            config: thing(&Value::Null),
            ..Default::default()
        };
        let applied = apply::Response { new_state: thing(&tenant), ..Default::default() };
        expect(&client, "ApplyResourceChange", request, applied).await;

        let request = read::Request {
            type_name: type_name.clone(),
            current_state: thing(&Value::string("stale")),
            ..Default::default()
        };
        let found = read::Response { new_state: thing(&tenant), ..Default::default() };
        expect(&client, "ReadResource", request, found).await;
    }
    1 + 3 * rounds
}

fn resident_kib(pid: u32) -> i64 {
    let listed =
        std::process::Command::new("ps").args(["-o", "rss=", "-p", &pid.to_string()]).output();
    String::from_utf8(listed.unwrap().stdout).unwrap().trim().parse().unwrap()
}

/// Makes at least `calls` calls, on `width` connections at a time.
pub async fn run(terrashim: &str, calls: usize, width: usize) {
    let folder = tempfile::tempdir().unwrap();
    let manifest = MANIFEST.replace("COMMAND", &json!(["python3", "-c", HANDLER]).to_string());
    fs::write(folder.path().join("provider.hcl"), manifest).unwrap();
    let mut serve = Command::new(terrashim);
    serve.args(["serve", "--listen=127.0.0.1:0", "--open=tenant", "--provider"]).arg(folder.path());
    serve.stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true);
    let (mut sidecar, mut line) = (serve.spawn().unwrap(), String::new());
    BufReader::new(sidecar.stdout.as_mut().unwrap()).read_line(&mut line).await.unwrap();
    let entries: Json = serde_json::from_str(&line).expect("the sidecar did not start");
    let address = entries["example.com/test/soak"]["Addr"]["String"].as_str().unwrap();

    let (started, share) = (Instant::now(), calls.div_ceil(STAGES * width));
    let (mut made, mut memory) = (0, Vec::new());
    for stage in 0..STAGES {
        let mut lanes = JoinSet::new();
        for lane in 0..width {
            let address = address.to_owned();
            lanes.spawn(async move {
                let mut made = 0;
                while made < share {
                    let calls = CALLS_PER_CONNECTION.min(share - made);
                    made += visit(&address, &format!("t{stage}-{lane}-{made}"), calls).await;
                }
                made
            });
        }
        made += lanes.join_all().await.into_iter().sum::<usize>();
        memory.push(resident_kib(sidecar.id().unwrap()));
        println!("{made:>9} calls  {:>7} KiB", memory[stage]);
    }
    // The first stage warms it up.
    let (before, after) = (memory[1], memory[STAGES - 1]);
    assert!(after - before <= MOST_GROWTH_KIB, "memory grew from {before} to {after} KiB");
    println!("{made} calls in {:.0?}, every reply right", started.elapsed());
}
