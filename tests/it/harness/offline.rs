//! Recordings of a REST provider, with its HTTP requests.

use serde_json::json;

use super::{Bench, lab};
use crate::{
    rest::{
        case_of, cases,
        mock::{Mock, reply, text},
        things, workspace,
    },
    support::{Run, engines, repository},
};

const API: &str = r#"
    probe      = "/me"
    rate_limit = "1000/1s"
    login {
      path            = "/sessions"
      request_headers = { Authorization = "Basic ${base64encode("ann:${provider.token}")}" }
      headers         = { Auth = "Session ${response.body.session}" }
    }"#;
const KEYS: &str = r#"
    attribute "password" {
      type      = string
      sensitive = true
      field     = "pw"
    }
    attribute "pin" {
      type      = int32
      sensitive = true
    }
    attribute "document" {
      type         = string
      custom_type  = json
      handler_type = any
      sensitive    = true
    }
    attribute "issued" {
      type      = string
      sensitive = true
      computed  = true
      stable    = true
    }"#;
const VALUES: &str = r#"
    note     = var.note
    password = "opaque-password"
    pin      = 4929
    document = jsonencode({ inner = "opaque-inner" })"#;
const LIFE: &str = "apply -var note=first; apply -var note=second; destroy -var note=second";

/// A provider whose URL and token come from the environment, behind an API that logs in.
fn bench(mock: &Mock, names: &[&str]) -> Bench {
    mock.behave(|request, store| match (case_of(request), request.method.as_str(), request.nth) {
        ("sessions", _, nth) => {
            let body = json!({"session": format!("opaque-session-{nth}"), "spare": "opaque-spare-session"});
            Some(reply(200, body))
        }
        ("busy", "POST", 0) => Some(text(429, "").header("Retry-After", "1")),
        (_, "POST", _) => {
            let mut request = request.clone();
            let mut body = request.json();
            body["issued"] = json!("opaque-issued");
            body["refresh_token"] = json!("opaque-undeclared");
            request.text = body.to_string();
            Some(store.serve(&request).header("Date", &format!("{:?}", request.at)))
        }
        _ => None,
    });
    let workspace = workspace(engines().remove(0), &mock.url, API, &things(KEYS));
    workspace.config(&("variable \"note\" {}\n".to_owned() + &cases("t_thing", names, VALUES)));
    Bench { provider: workspace.path("plugins/t"), workspace }
}

/// Replays with the manifest edited, and with no settings in the environment if it is offline.
fn replay_edited(bench: &Bench, (from, to): (&str, &str), flags: &[&str]) -> Run {
    let manifest = bench.workspace.read("plugins/t/provider.hcl");
    assert!(manifest.contains(from));
    bench.workspace.write("plugins/t/provider.hcl", &manifest.replace(from, to));
    let mut replay = bench.command("replay", &[&["life.jsonl"], flags].concat());
    if flags.contains(&"--offline") {
        replay.env_remove("T_URL").env_remove("T_TOKEN");
    }
    let run = Run::of(&mut replay);
    bench.workspace.write("plugins/t/provider.hcl", &manifest);
    run
}

#[test]
fn requests_are_recorded_without_secrets_and_compared_in_every_replay() {
    let mock = Mock::start();
    let bench = bench(&mock, &["a", "busy"]);
    let recording = bench.record(&[], LIFE);
    assert!(recording.contains(r#"{"http":"PATCH /a/"#), "{recording}");
    for secret in ["opaque", "s3cret", "YW5uOnMzY3", "4929,", "4929}"] {
        assert!(!recording.contains(secret), "{secret} in {recording}");
    }

    mock.forget();
    let offline = |edit| replay_edited(&bench, edit, &["--offline"]);
    offline(("", "")).succeeds().says(&["calls matched"]).never_says(&["did not delete"]);
    let unsent = ("field     = \"pw\"", "field = null");
    offline(unsent).fails_with(&["POST /a: body.pw recorded: \"(sensitive)\"", "live: (not sent)"]);
    offline(("id   = int64", "id = int64\nupdate { method = \"PUT\" }"))
        .fails_with(&["recorded: PATCH /a/", "live: PUT /a/"]);
    assert_eq!(mock.lines(""), [""; 0]);

    // The API gives other IDs and tokens now, which later requests carry.
    let live = |edit| replay_edited(&bench, edit, &["--ignore", "id"]);
    live(("", "")).succeeds();
    live(("probe      =", "query = { v = 2 }\nprobe ="))
        .fails_with(&["POST /a: query recorded: (not sent)"])
        .never_says(&["opaque", "s3cret"]);
    assert_eq!(mock.paths(), [""; 0]);
}

#[test]
fn the_same_run_again_changes_only_the_values_that_differ() {
    let names = ["a", "b", "c", "d", "e", "f"];
    let mock = Mock::start();
    let [first, second] = [(); 2].map(|()| {
        let bench = bench(&mock, &[]);
        let each = |name: &&str| cases("t_named", &[name], &VALUES.replace("opaque", name));
        bench.workspace.config(
            &("variable \"note\" {}\n".to_owned() + &names.iter().map(each).collect::<String>()),
        );
        let manifest = bench.workspace.read("plugins/t/provider.hcl");
        bench.workspace.write("plugins/t/provider.hcl", &manifest.replace(API, "probe = \"/me\""));
        let ids = regex::Regex::new("90071992547\\d+").unwrap();
        ids.replace_all(&bench.record(&[], LIFE), "ID").into_owned()
    });
    // Only the first line has the order of the calls.
    assert!(first.lines().count() > 100 && first.lines().count() == second.lines().count());
    for (first, second) in first.lines().zip(second.lines()).skip(1) {
        assert_eq!(first, second);
    }
}

#[test]
fn a_conformance_run_is_recorded_and_replays_offline() {
    let mock = Mock::start();
    let bench = bench(&mock, &[]);
    let flags = ["--seed", "1", "--cases", "4", "--resource", "t_thing", "--pin", "t_thing.case=a"];
    bench
        .run("test", &[&flags[..], &["--record", "life.jsonl"]].concat())
        .succeeds()
        .says(&["Recorded"]);
    mock.forget();
    replay_edited(&bench, ("", ""), &["--offline"]).succeeds();
    assert_eq!(mock.lines(""), [""; 0]);
}

#[test]
fn offline_is_refused_where_something_real_would_run() {
    let version_1 = repository().join("tests/it/harness/version-1.jsonl");
    let flags = [version_1.to_str().unwrap(), "--offline"];
    Bench::new(lab())
        .run("replay", &flags)
        .fails_with(&["has a handler, which would do real work"]);
    let gitea = Bench::new(repository().join("examples/gitea"));
    gitea.run("replay", &flags).fails_with(&["no HTTP requests to answer with"]);
}

#[test]
fn the_gitea_example_replays_with_no_gitea() {
    let example = repository().join("examples/gitea");
    let recording = example.join("recording.jsonl");
    let report = terrashim::harness::Replay::new(&recording).provider(example).offline(true).run();
    let calls = std::fs::read_to_string(recording).unwrap().matches("\"call\":").count();
    assert_eq!(report.unwrap().calls, calls);
}
