//! The rest of protocol 6, for process handlers.

use serde_json::{Value, json};

use super::containers::{attributes, instance, resource, unknown};
use crate::support::{Engine, Workspace, on_each_engine};

#[test]
fn a_data_source_gets_its_defaults_and_keeps_its_spelling() {
    let schema = attributes(
        "data \"t_x\" {\nname: type = string; custom_type = case_insensitive\nlimit: type = uint8; default = 5\nfound: type = list(uint64); computed; not_null\n}",
    );
    on_each_engine(&schema, |w| {
        w.behave("data = lambda p: {'state': {'name': 'ABC', 'found': ['18446744073709551615']}}");
        w.config("data \"t_x\" \"x\" { name = \"abc\" }").apply();
        assert_eq!(w.calls("data")[0]["config"], json!({"name": "abc", "limit": 5, "found": null}));
        assert_eq!(w.state("data.t_x.x"), json!({"name": "abc", "limit": 5, "found": [u64::MAX]}));
        w.behave("").try_apply().fails_with(&["found: this is not_null"]);
    });
}

#[test]
fn not_null_is_known_at_plan_time() {
    on_each_engine(
        &resource("id: type = string; computed; not_null\nother: type = string; computed"),
        |w| {
            w.config(&(instance("") + "output \"id\" { value = t_x.x.id != null }\noutput \"other\" { value = t_x.x.other != null }"));
            let outputs = &w.plan().0["output_changes"];
            assert_eq!(
                (&outputs["id"]["after"], &outputs["other"]["after_unknown"]),
                (&json!(true), &json!(true))
            );
            w.behave("create = lambda p: {'state': {'other': 'o'}}")
                .try_apply()
                .fails_with(&["id: this is not_null"]);
            assert_eq!(w.state("t_x.x")["other"], "o");
        },
    );
}

#[test]
fn an_ephemeral_value_is_opened_renewed_closed_and_kept_nowhere() {
    let lease = attributes(
        "ephemeral \"t_lease\" {\nrole: type = string\nttl: type = uint8; default = 9\ntoken: type = string; computed\n}",
    );
    on_each_engine(&(lease + &resource("password: type = string; write_only")), |w| {
        w.behave(
            r#"
            import datetime, os, sys, time
            soon = lambda: (datetime.datetime.now(datetime.timezone.utc) + datetime.timedelta(seconds=0.3)).isoformat()
            def on_open(p):
                print("opening hunter2", file=sys.stderr, flush=True)
                notify("log", level="warn", message="made hunter2")
                return {"state": {"token": "hunter2"}, "private": {"lease": "L-12345"}, "renew_at": soon()}
            def renew(p):
                open("renewed", "w").close()
            def create(p):
                for _ in range(600):
                    if not os.path.exists("renewed"):
                        time.sleep(0.05)
                return {"state": {}}
            "#,
        );
        w.config(
            &(instance("password = ephemeral.t_lease.l.token")
                + "ephemeral \"t_lease\" \"l\" { role = \"admin\" }"),
        );
        assert!(!w.plan().0.to_string().contains("hunter2"));
        w.env("TF_LOG_PROVIDER", "trace")
            .apply()
            .says(&["made (sensitive)"])
            .never_says(&["hunter2"]);
        assert_eq!(w.calls("open")[0]["config"], json!({"role": "admin", "ttl": 9, "token": null}));
        assert_eq!(w.calls("create")[0]["config"]["password"], "hunter2");
        assert_eq!(w.calls("renew")[0]["private"]["lease"], "L-12345");
        assert_eq!(w.calls("close").len(), w.calls("open").len());
        assert!(w.calls("close").iter().all(|params| params["private"]["lease"] == "L-12345"));
        assert!(!w.read("terraform.tfstate").contains("hunter2"));
        w.behave("on_open = lambda p: {'state': {'ttl': 'hunter2'}}")
            .try_apply()
            .fails_with(&["ttl: (ephemeral value)"])
            .never_says(&["hunter2"]);
        assert_eq!(w.calls("close").len(), 1, "what was opened with an unusable answer is closed");
    });
}

#[test]
fn functions_take_variadic_and_null_arguments_and_name_the_wrong_one() {
    let functions = r#"
        function "sum" {
          parameter "start" {
            type = uint64
            nullable = true
          }
          parameter "terms" {
            type = uint8
            variadic = true
          }
          returns = object({ total = uint64, note = optional(string) })
        }
        function "same" {
          parameter "value" { type = any }
          returns = any
        }"#;
    on_each_engine(functions, |w| {
        w.behave(
            r#"
            def call(p):
                arguments = p["arguments"]
                if p["type"] == "same":
                    return {"value": arguments[0]}
                if 13 in arguments:
                    raise Failure("unlucky", path=[arguments.index(13)])
                return {"value": {"total": sum(a or 0 for a in arguments)}}
            "#,
        );
        let evaluate = |expression: &str| {
            w.config(&format!("output \"o\" {{ value = {expression} }}")).try_apply()
        };
        evaluate("[provider::t::sum(18446744073709551612, 1, 2), provider::t::sum(null).total, provider::t::same({ a = [1] })]").succeeds();
        assert_eq!(w.output("o"), json!([{"total": u64::MAX, "note": null}, 0, {"a": [1]}]));
        evaluate("provider::t::sum(1, 2, 300)")
            .fails_with(&["\"terms\" parameter", "300 does not fit the type uint8"]);
        evaluate("provider::t::sum(13, 2)").fails_with(&["\"start\" parameter: unlucky"]);
        evaluate("provider::t::sum(18446744073709551615, 1)")
            .fails_with(&["total: 18446744073709551616 does not fit"]);
    });
}

#[test]
fn timeouts_are_terrashims_own() {
    on_each_engine(
        &resource(
            "timeouts = { create = \"1h\" }\nname: type = string\netag: type = string; computed",
        ),
        |w| {
            let config = |create: &str| {
                instance(&format!("name = \"a\"\ntimeouts {{ create = {create:?} }}"))
            };
            w.config(&config("soon"))
                .run(&["validate"])
                .fails_with(&["timeouts.create: \"soon\" is not a duration"]);
            w.behave("import sys\ndef create(p): raise Failure('gave up on ' + json.loads(sys.stdin.readline())['method'])");
            w.config(&config("200ms"))
                .try_apply()
                .fails_with(&["gave up on cancel", "deadline of 200ms"]);
            w.behave("create = lambda p: {'state': {'etag': 'e'}}").config(&config("1m")).apply();
            assert_eq!(w.calls("create")[0]["planned"], json!({"name": "a", "etag": null}));
            w.config(&config("2m")).apply().says(&["1 changed"]);
            assert!(w.calls("update").is_empty());
            assert_eq!(w.state("t_x.x")["etag"], "e");
            w.assert_empty_plan();
        },
    );
}

#[test]
fn provider_meta_warnings_and_deprecations_reach_their_readers() {
    let meta =
        "provider:provider_meta {\nprovider:attribute \"module\" { type = string }\nprovider:}\n";
    on_each_engine(&(resource("deprecated = \"Use t_y.\"\nname: type = string") + meta), |w| {
        w.behave("create = lambda p: {'state': {}, 'warnings': [{'message': 'Nearly full', 'detail': 'Add room.', 'path': ['name']}]}");
        w.config(
            &(instance("name = \"a\"") + "terraform {\nprovider_meta \"t\" { module = \"m\" }\n}"),
        );
        w.apply().says(&[
            "t_x is deprecated",
            "Use t_y.",
            "Warning: Nearly full",
            "name = \"a\"",
            "Add room.",
        ]);
        assert_eq!(w.calls("create")[0]["provider_meta"], json!({"module": "m"}));
    });
}

#[test]
fn a_handlers_log_shows_at_its_level() {
    on_each_engine(&resource(""), |w| {
        w.behave("import sys\ndef create(p):\n  notify('log', level='warn', message='careful')\n  print('plain')\n  print('chatter', file=sys.stderr)\n  return {'state': {}}");
        let logged = |level: &str| {
            let log = w
                .write("terraform.tfstate", "")
                .config(&instance(""))
                .env("TF_LOG", level)
                .apply()
                .stderr;
            let level_of = |text: &str| {
                log.lines()
                    .find(|line| line.contains(text))
                    .and_then(|line| line.split(' ').nth(1))
                    .map(String::from)
            };
            [": careful", ": plain", ": chatter"].map(level_of)
        };
        let [warn, debug] = ["[WARN]", "[DEBUG]"].map(|level| Some(level.to_owned()));
        assert_eq!(logged("warn"), [warn.clone(), None, None]);
        assert_eq!(logged("debug"), [warn, debug.clone(), debug]);
    });
}

const THING: &str = "zone: type = string; identity; replace\nid: type = uint64; identity; computed\nsize: type = uint8; default = 1\nlabel: type = string; optional";

#[test]
fn full_identity_is_stored_imported_by_and_upgraded() {
    let w = Workspace::scripted(Engine::terraform(), &resource(THING));
    let identity = json!({"zone": "z", "id": u64::MAX});
    w.behave("create = lambda p: {'state': {'id': 2**64 - 1}}")
        .config(&instance("zone = \"z\""))
        .apply();
    w.config(&instance("zone = \"z\"\nsize = 2")).apply();
    assert_eq!(w.instance("t_x.x")["identity"], identity);

    let import = "import {\nto = t_x.x\nidentity = { zone = \"z\", id = 18446744073709551615 }\n}";
    w.behave("read = lambda p: {'state': {'size': 1}}").write("terraform.tfstate", "");
    w.config(&(instance("zone = \"z\"") + import))
        .apply()
        .says(&["1 imported, 0 added, 0 changed"]);
    assert_eq!(w.instance("t_x.x")["identity"], identity);

    let mut state = w.state_file();
    state["resources"][0]["instances"][0]["identity"] = json!({"path": "z/18446744073709551615"});
    w.write("terraform.tfstate", &state.to_string()).declare(&resource(&format!(
        "identity_version = 1\nhooks = [\"upgrade_identity\"]\n{THING}"
    )));
    w.behave("upgrade_identity = lambda p: {'identity': dict(zip(['zone', 'id'], p['prior']['path'].split('/')))}");
    w.run(&["apply", "-auto-approve", "-refresh=false"]).succeeds();
    assert_eq!(w.calls("upgrade_identity")[0]["from_version"], 0);
    assert_eq!(
        (&w.instance("t_x.x")["identity"], &w.instance("t_x.x")["identity_schema_version"]),
        (&identity, &json!(1))
    );
}

#[test]
fn a_configuration_is_generated_from_an_import() {
    on_each_engine(&resource(THING), |w| {
        w.behave("read = lambda p: {'state': {'zone': 'z', 'size': 1, 'label': 'l'}}")
            .config("import {\nto = t_x.x\nid = \"7\"\n}");
        w.run(&["plan", "-generate-config-out=made.tf"]).succeeds();
        let made = w.read("made.tf").replace(' ', "");
        assert!(
            made.contains("label=\"l\"") && made.contains("zone=\"z\"") && !made.contains("id="),
            "{made}"
        );
        // Only Terraform asks the provider, which leaves out what a default gives.
        assert_eq!(made.contains("size=1"), w.engine.is_tofu(), "{made}");
        w.apply().says(&["1 imported, 0 added, 0 changed"]);
    });
}

#[test]
fn full_a_list_is_read_page_by_page_up_to_its_limit() {
    let w = Workspace::scripted(
        Engine::terraform(),
        &(resource(THING) + &attributes("list \"t_x\" {\nzone: type = string; default = \"z\"\n}")),
    );
    w.behave(
        r#"
        def on_list(p):
            start = p["cursor"] or 0
            item = lambda n: {"state": {"zone": p["config"]["zone"], "id": n, "size": 3}, "display_name": f"thing {n}"}
            return {"items": [item(start), item(start + 1)], "cursor": start + 2}
        "#,
    );
    w.write(
        "things.tfquery.hcl",
        "list \"t_x\" \"all\" {\nprovider = t\nlimit = 5\ninclude_resource = true\n}",
    );
    let events = w.run(&["query", "-json"]).succeeds().stdout;
    let events = events.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let found: Vec<_> =
        events.filter_map(|event| event.get("list_resource_found").cloned()).collect();
    assert_eq!(found.len(), 5);
    assert_eq!(
        (&found[4]["display_name"], &found[4]["identity"]),
        (&json!("thing 4"), &json!({"zone": "z", "id": 4}))
    );
    assert_eq!(found[4]["resource_object"]["size"], 3);
    assert_eq!(
        w.calls("list").iter().map(|params| params["limit"].clone()).collect::<Vec<_>>(),
        [5, 3, 1]
    );
    w.behave("on_list = lambda p: {'items': [], 'cursor': 'again'}")
        .run(&["query"])
        .fails_with(&["the same cursor twice"]);
    w.behave("def on_list(p): raise Failure('no access')")
        .run(&["query"])
        .fails_with(&["list of t_x failed: no access"]);
}

#[test]
fn full_an_action_shows_its_progress_and_its_failure() {
    let w = Workspace::scripted(
        Engine::terraform(),
        &(resource("") + &attributes("action \"t_ping\" {\ncount: type = uint8; default = 2\n}")),
    );
    w.behave("def invoke(p):\n  for n in range(p['config']['count']): notify('progress', message=f'ping {n}')");
    w.config("action \"t_ping\" \"p\" {\nconfig {}\n}");
    let invoke = || w.run(&["apply", "-auto-approve", "-invoke=action.t_ping.p"]);
    invoke().succeeds().says(&["ping 0", "ping 1"]);
    w.behave("def invoke(p): raise Failure('no route')");
    invoke().fails_with(&["invoke of t_ping failed: no route"]);

    let trigger =
        "lifecycle {\naction_trigger {\nevents = [after_create]\nactions = [action.t_ping.p]\n}\n}";
    w.behave("").config(
        &(unknown("300", 0)
            + &instance(trigger)
            + "action \"t_ping\" \"p\" {\nconfig { count = terraform_data.u.output }\n}"),
    );
    w.try_apply().fails_with(&["count: 300 does not fit"]);
    assert!(w.calls("invoke").is_empty());
}

#[test]
fn a_sensitive_argument_is_in_no_error() {
    let function = "function \"f\" {\nreturns = bool\nparameter \"key\" {\ntype = string\nsensitive = true\nmax_length = 7\n}\n}";
    on_each_engine(function, |w| {
        w.behave("def call(p): raise Failure('no such key ' + p['arguments'][0])");
        for (key, message) in [
            ("hunter22", "(sensitive value) has the wrong length"),
            ("hunter2", "no such key (sensitive)"),
        ] {
            w.write("key", key).config("output \"o\" { value = provider::t::f(file(\"key\")) }");
            w.try_apply().fails_with(&[message]).never_says(&["hunter"]);
        }
    });
}
