//! What a handler is given or says may be large, or secret, or both. The object stays in state.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::{
    limits::capped,
    running::{THING, things},
};
use crate::support::{Workspace, on_any_engine};

#[test]
fn a_large_secret_is_masked_in_little_memory() {
    on_any_engine(THING, |workspace| {
        let mut rng = fastrand::Rng::with_seed(1);
        let secret: String = (0..8 << 20).map(|_| rng.alphanumeric()).collect();
        workspace.write("secret", &secret).behave(
            r#"
            def create(params):
                notify("log", level="warn", message="near " + params["planned"]["password"][6400:7040])
                return {"state": {"id": "1"}}
            "#,
        );
        workspace
            .config("resource \"t_thing\" \"a\" {\nname = \"a\"\npassword = file(\"secret\")\n}");
        let sidecar = capped(workspace, 1);
        sidecar.attach(workspace);
        workspace.apply();
        if cfg!(target_os = "linux") {
            let status = workspace.read(&format!("/proc/{}/status", sidecar.process.pid()));
            let peak = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap();
            assert!(peak.parse::<usize>().unwrap() < 250 << 10, "it took {peak} KiB");
        }
        sidecar.stop().says(&["near (sensitive)"]).never_says(&[&secret[6700..6720]]);
    });
}

#[test]
fn what_is_said_past_a_limit_is_left_out_and_the_object_is_stored() {
    on_any_engine(THING, |workspace| {
        workspace.behave(
            r#"
            def create(params):
                name = params["planned"]["name"]
                notify("checkpoint", state={"id": name}, private="small")
                if name == "private":
                    return {"state": {}, "private": "x" * (32 << 20)}
                if name == "error":
                    raise Failure("too wordy", detail="first line\n" + "x" * (1 << 20))
                for number in range(100):
                    notify("log", level="warn", message=f"line {number} " + "x" * 16000)
                notify("log", level="warn", message="x" * (1 << 20))
                return {"state": {}, "warnings": [f"warning {number}." for number in range(200)]}
            "#,
        );
        let names = ["private", "error", "talker"];
        let sidecar = capped(workspace, 1);
        sidecar.attach(workspace);
        workspace
            .config(&things(&names))
            .try_apply()
            .fails_with(&[
                "private data of t_thing was not stored",
                "past the limit of 32 MiB",
                "first line (text past the limit of 64 KiB was left out)",
                "warning 99.",
                "past the limit of 100",
            ])
            .never_says(&["warning 100."]);
        for name in names {
            assert_eq!(workspace.state(&format!("t_thing.{name}"))["id"], name);
        }
        assert_eq!(private_of(workspace, "t_thing.private"), "small");
        let log = ["35 earlier lines were left out", "line 99 x", "a line of more than 16 KiB"];
        sidecar.stop().says(&log).never_says(&["line 34 x"]);
    });
}

#[test]
fn write_only_numbers_and_keys_stay_out_of_private_data() {
    let write_only =
        |name, ty| format!("attribute \"{name}\" {{\ntype = {ty}\nwrite_only = true\n}}\n");
    let attributes = write_only("pin", "uint64") + &write_only("token", "string");
    on_any_engine(&format!("resource \"t_thing\" {{\n{attributes}}}"), |workspace| {
        workspace.behave(
            r#"
            def create(params):
                pin, token = params["config"]["pin"], params["config"]["token"]
                escaped = json.dumps(token).replace("<", "\\u003C").replace("/", "\\/")
                return {"state": {}, "private": {"pin": pin, token: 7, "body": escaped}}
            "#,
        );
        workspace.config(
            "resource \"t_thing\" \"a\" {\npin = 4929123456781234\ntoken = \"a<b/token\"\n}",
        );
        workspace.apply().says(&["put a write-only value in its private data"]);
        assert_eq!(
            private_of(workspace, "t_thing.a"),
            json!({"pin": "(sensitive)", "(sensitive)": 7, "body": "\"(sensitive)\""})
        );
    });
}

/// The handler's private data, as state has it.
fn private_of(workspace: &Workspace, address: &str) -> Value {
    let decode = |text: &Value| -> Value {
        serde_json::from_slice(&BASE64_STANDARD.decode(text.as_str().unwrap()).unwrap()).unwrap()
    };
    decode(&decode(&workspace.instance(address)["private"])["terrashim"])["handler"].clone()
}
