//! Exact numbers, widths and `handler_type`.

use serde_json::json;

use super::containers::{attributes, everywhere, instance, resource};
use crate::support::on_any_engine;

#[test]
fn large_integers_in_stored_state() {
    everywhere(
        &attributes("quota: type = int64\nserial: type = uint64; computed; stable"),
        |all| {
            let stored = |quota: i64| json!({"quota": quota, "serial": 12345678901234567891u64});
            all.behave("create = update = lambda p: answer(p, serial=12345678901234567891)");
            all.config("quota = 9007199254740993")
                .applies_to(stored(9007199254740993))
                .plans_nothing();
            all.was_given("read", "prior", stored(9007199254740993));
            all.config("quota = 9007199254740992").applies_to(stored(9007199254740992));
        },
    );
}

#[test]
fn narrowed_floats() {
    everywhere(&attributes("ratio: type = float64\nweight: type = float32"), |all| {
        all.behave("create = read = lambda p: answer(p, ratio=0.01, weight=0.10000000149011612)");
        all.config("ratio = 1 - 0.99\nweight = 0.1").workspace.apply();
        all.was_given("create", "planned", json!({"ratio": 0.01, "weight": 0.1})).plans_nothing();
        let state = all.workspace.read("terraform.tfstate");
        assert!(state.contains(&"0".repeat(140)) || state.contains(&"9".repeat(140)), "{state}");
        assert!(!state.contains("0.10000000149"));
        all.behave("read = lambda p: answer(p, ratio=0.02)");
        all.workspace.run(&["apply", "-refresh-only", "-auto-approve"]).succeeds();
        all.stores(json!({"ratio": 0.02, "weight": 0.1}));
        all.config("ratio = 1\nweight = 1e39")
            .refuses(&["validate"], &["weight: 1000000", "does not fit the type float32"]);
    });
}

#[test]
fn one_integer_many_spellings() {
    const RANGE: &str = "does not fit the type uint16; use a whole number from 0 to 65535";
    everywhere(&attributes("port: type = uint16"), |all| {
        all.config("port = 8e1").applies_to(json!({"port": 80})).was_given(
            "create",
            "planned",
            json!({"port": 80}),
        );
        for spelling in ["80", "80.0", "\"80\""] {
            all.config(&format!("port = {spelling}")).plans_nothing();
        }
        let answering = |port: &str| {
            let reply = r#"'{"jsonrpc": "2.0", "id": %d, "result": %s}' % (request["id"], json.dumps(answer(p, port="@")))"#;
            all.behave(&format!(
                "def read(p): print(({reply}).replace('\"@\"', '{port}')); raise SystemExit"
            ))
        };
        let w = all.workspace.env("TF_CLI_ARGS_plan", "-parallelism=14");
        let manifest = w.read("plugins/t/provider.hcl");
        w.write(
            "plugins/t/provider.hcl",
            &manifest.replace("handler {", "handler {\nreuse = false"),
        );
        for good in ["80.0", "8e1", "\"80\""] {
            answering(good).plans_nothing();
        }
        for bad in ["80.5", "-1", "65536", "\"eighty\""] {
            answering(bad).refuses(&["plan"], &[&format!("port: {bad} {RANGE}")]);
        }
        for bad in ["80.5", "-1", "65536"] {
            all.config(&format!("port = {bad}"))
                .refuses(&["validate"], &[&format!("port: {bad} {RANGE}")]);
        }
        all.stores(json!({"port": 80}));
    });
}

#[test]
fn every_width_takes_its_ends_and_nothing_past_them() {
    let widths: Vec<(String, i128, i128)> = [8, 16, 32, 64]
        .into_iter()
        .flat_map(|bits| {
            [
                (format!("int{bits}"), -(1 << (bits - 1)), (1 << (bits - 1)) - 1),
                (format!("uint{bits}"), 0, (1 << bits) - 1),
            ]
        })
        .collect();
    let each = |line: &dyn Fn(&str, i128, i128) -> String| {
        widths.iter().map(|(w, min, max)| line(w, *min, *max)).collect::<Vec<_>>()
    };
    on_any_engine(
        &resource(&each(&|width, _, _| format!("{width}: type = list({width})")).join("\n")),
        |w| {
            w.config(&instance(
                &each(&|width, min, max| format!("{width} = [{min}, {max}]")).join("\n"),
            ))
            .apply();
            for (width, min, max) in &widths {
                assert_eq!(
                    w.calls("create")[0]["planned"][width].to_string(),
                    format!("[{min},{max}]")
                );
                assert_eq!(w.state("t_x.x")[width].to_string(), format!("[{min},{max}]"));
            }
            w.config(&instance(
                &each(&|width, min, max| format!("{width} = [{}, {}]", min - 1, max + 1))
                    .join("\n"),
            ));
            let low = each(&|width, min, _| format!(" {width}[0]: {} does not fit", min - 1));
            let high = each(&|width, min, max| {
                format!(
                    " {width}[1]: {} does not fit the type {width}; use a whole number from {min} to {max}",
                    max + 1
                )
            });
            w.run(&["validate"])
                .fails_with(&low.iter().chain(&high).map(String::as_str).collect::<Vec<_>>());
        },
    );
}

#[test]
fn handler_type_is_exact_both_ways() {
    let schema = attributes(
        "text: type = string; handler_type = int64
        number: type = uint64; handler_type = string
        id: type = string; computed; handler_type = uint64",
    );
    everywhere(&schema, |all| {
        all.behave("create = lambda p: answer(p, id=18446744073709551615)");
        all.config("text = \"-9007199254740993\"\nnumber = 18446744073709551615");
        all.applies_to(
            json!({"text": "-9007199254740993", "number": u64::MAX, "id": "18446744073709551615"}),
        )
        .plans_nothing();
        all.was_given(
            "read",
            "prior",
            json!({"text": -9007199254740993i64, "number": "18446744073709551615", "id": u64::MAX}),
        );
        all.behave("read = lambda p: answer(p, number='007', id=1.5)");
        all.refuses(
            &["plan"],
            &["number: \"007\" is not in canonical digits", "id: 1.5 does not fit the type uint64"],
        );
        all.config("text = \"007\"\nnumber = 1")
            .refuses(&["validate"], &["text: \"007\" is not in canonical digits"]);
    });
}

#[test]
fn a_rounded_id_is_named_and_never_stored() {
    let schema =
        attributes("id: type = uint64; computed; stable\nowners: type = set(int64); replace");
    everywhere(&schema, |all| {
        let exact = json!({"id": u64::MAX, "owners": [9007199254740993u64]});
        all.behave("create = lambda p: answer(p, id=2**64 - 1)")
            .config("owners = [9007199254740993]")
            .applies_to(exact.clone());
        all.behave("read = lambda p: answer(p, id=float(2**64 - 1), owners=[2**53])");
        all.workspace
            .assert_empty_plan()
            .says(&["Warning: The handler rounded an integer", "int64_as_string"]);

        all.workspace.write("terraform.tfstate", "");
        all.behave("create = lambda p: answer(p, id=2**64 - 1, owners=[float(2**53 + 1)])");
        all.refuses(
            &["apply", "-auto-approve"],
            &["given 9007199254740993 and answered 9007199254740992", "int64_as_string"],
        );
        all.stores(exact);
    });
}

#[test]
fn wide_numbers_can_travel_as_strings() {
    let schema = resource(
        "big: type = uint64\nsmall: type = uint32\nexact: type = number\nloose: type = any",
    );
    on_any_engine(&(schema + "handler:int64_as_string = true"), |w| {
        w.config(&instance(
            "big = 18446744073709551615\nsmall = 7\nexact = 0.1\nloose = [1, 9007199254740993]",
        ))
        .apply();
        let sent = json!({"big": "18446744073709551615", "small": 7, "exact": "0.1", "loose": [1, "9007199254740993"]});
        assert_eq!(w.calls("create")[0]["planned"], sent);
        assert_eq!(w.state("t_x.x")["loose"]["value"], json!([1, 9007199254740993u64]));
        w.assert_empty_plan();
    });
}

#[test]
fn a_new_id_that_looks_rounded_is_warned_of_where_ids_travel_as_strings() {
    let members = "attribute \"members\" {\nnesting = \"list\"\ncomputed = true\nid: type = int64; computed\n}";
    let schema = resource(&format!("id: type = uint64; computed\nquota: type = uint64\n{members}"));
    on_any_engine(&(schema + "handler:int64_as_string = true"), |w| {
        let warning = "may have rounded an integer";
        w.behave("create = lambda p: {'state': {'id': 10220245649714467000, 'quota': 2**60, 'members': [{'id': 2**61}]}}");
        w.config(&instance("quota = 1152921504606846976"))
            .apply()
            .says(&[warning, "id: 10220245649714467000 came as a JSON number"])
            .never_says(&["quota: "]);
        w.behave("read = lambda p: {'state': {'members': [{'id': 2**62}]}}");
        w.assert_empty_plan().says(&["members[0].id: 4611686018427387904 came as"]);
        w.behave("read = lambda p: {'state': {'id': 10220245649714467409, 'members': [{'id': str(2**62)}]}}");
        w.assert_empty_plan().never_says(&[warning]);
    });
}

#[test]
fn settings_come_from_the_configuration_then_the_environment_then_the_default() {
    let settings = attributes(
        "provider: account: type = uint64; env = \"T_ACCOUNT\"
        provider: retries: type = uint8; default = 3; env = \"T_RETRIES\"
        provider: zones: type = list(string); optional; env = \"T_ZONES\"",
    );
    on_any_engine(&(settings + &resource("")), |w| {
        w.config(&instance(""))
            .try_apply()
            .fails_with(&["account: this is required; set it, or the variable T_ACCOUNT"]);
        w.env("T_ACCOUNT", "18446744073709551615").env("T_ZONES", "[\"a\"]").apply();
        assert_eq!(
            w.calls("create")[0]["provider"],
            json!({"account": u64::MAX, "retries": 3, "zones": ["a"]})
        );
        w.env("T_RETRIES", "300").try_apply().fails_with(&[
            "retries: in the variable T_RETRIES, \"300\" does not fit the type uint8",
        ]);
        w.config(&(instance("") + "provider \"t\" { retries = 5 }")).assert_empty_plan();
        assert_eq!(w.calls("read")[0]["provider"]["retries"], 5);
    });
}
