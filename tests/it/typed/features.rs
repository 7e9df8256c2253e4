//! The rest of the protocol with typed handlers, each part through the engines that have it.

use serde_json::{Value, json};

use super::{demo, journal, on_each_engine, queue};
use crate::support::{Engine, Workspace};

const NAME: &str = "name = \"jobs\"";

/// Puts queues in the service that no state knows of.
fn with_queues(w: &Workspace, names: &[&str]) {
    for name in names {
        let queue = json!({"name": name, "id": format!("q-{name}"), "timeout": 120, "url": format!("queue://{name}")});
        w.write(&format!("north/{name}"), &queue.to_string());
    }
}

/// Changes the stored instance of the only resource.
fn edit_instance(w: &Workspace, edit: impl FnOnce(&mut Value)) {
    let mut state = w.state_file();
    edit(&mut state["resources"][0]["instances"][0]);
    w.write("terraform.tfstate", &state.to_string());
}

#[test]
fn ephemeral_values_reach_write_only_fields_and_nothing_else() {
    on_each_engine(|w| {
        let secret = "ephemeral.demo_lease.l.token";
        let subscriber =
            format!("subscriber {{\naddress = \"a\"\npassword = \"${{{secret}}}!\"\n}}");
        let lease = "ephemeral \"demo_lease\" \"l\" { role = \"admin\" }\n";
        w.config(&(queue(&[NAME, &format!("token = {secret}"), &subscriber]) + lease));
        w.env("TF_LOG_PROVIDER", "trace");
        assert!(!w.plan().0.to_string().contains("leased-secret"));
        journal(w);
        w.run(&["apply", "plan"]).succeeds().says(&["issued"]).never_says(&["leased-secret"]);
        let mut calls = journal(w);
        // The engine renews on a timer of its own.
        calls.retain(|call| !call.starts_with("renew"));
        let expected = [
            "open admin",
            "token leased-secret-of-admin",
            "password a leased-secret-of-admin!",
            "close Some(\"admin\")",
        ];
        assert_eq!(calls, expected);
        assert!(!w.read("terraform.tfstate").contains("leased-secret"));
        w.assert_empty_plan();
    });
}

#[test]
fn an_ephemeral_resource_is_renewed_while_it_is_in_use() {
    on_each_engine(|w| {
        w.config(
            r#"
            ephemeral "demo_lease" "l" { role = "admin" }
            resource "terraform_data" "user" {
              provisioner "local-exec" {
                command     = "for i in $(seq 300); do grep -q renew journal && exit; sleep 0.1; done"
                environment = { TOKEN = ephemeral.demo_lease.l.token }
              }
            }
            "#,
        );
        w.plan();
        journal(w);
        w.run(&["apply", "plan"]).succeeds();
        assert_eq!(journal(w), ["open admin", "renew Some(\"admin\")", "close Some(\"admin\")"]);
    });
}

#[test]
fn each_alias_has_its_own_client_and_modules_their_meta() {
    on_each_engine(|w| {
        let config = r#"
            terraform {
              provider_meta "demo" { module = "billing" }
            }
            provider "demo" {}
            provider "demo" {
              alias  = "west"
              region = "west"
            }
            data "demo_region" "plain" {}
            data "demo_region" "west" { provider = demo.west }
            output "regions" { value = [data.demo_region.plain.name, data.demo_region.west.name] }
            "#;
        w.config(&(queue(&[NAME, "provider = demo.west"]) + config));
        w.env("DEMO_REGION", "south").apply();
        assert_eq!(w.output("regions"), json!(["south", "west"]));
        assert!(w.path("west/jobs").exists() && !w.path("south/jobs").exists());
        assert_eq!(journal(w), ["module billing"]);
    });
}

#[test]
fn functions_take_variadic_and_null_arguments_and_name_a_bad_one() {
    on_each_engine(|w| {
        let calls = r#"[provider::demo::join(null, 1, null, 3), provider::demo::join("-")]"#;
        w.config(&format!("output \"o\" {{ value = {calls} }}")).apply();
        assert_eq!(w.output("o"), json!(["1,3", ""]));
        w.config(
            r#"
            output "handler" { value = provider::demo::join("", 1) }
            output "width" { value = provider::demo::join("-", 1, 256) }
            "#,
        );
        w.run(&["plan"]).fails_with(&[
            r#""separator" parameter: Digits would run together"#,
            r#""numbers" parameter"#,
            "0 to 255",
        ]);
    });
}

#[test]
fn import_by_id_reads_the_stub_and_generates_configuration() {
    on_each_engine(|w| {
        with_queues(w, &["jobs"]);
        w.config("import {\nto = demo_queue.q\nid = \"q-jobs\"\n}\n");
        w.run(&["plan", "-generate-config-out=generated.tf"]).succeeds();
        assert!(w.read("generated.tf").contains("timeout = 120"), "{}", w.read("generated.tf"));
        w.apply().says(&["1 imported, 0 added, 0 changed"]);
        assert_eq!(w.state("demo_queue.q")["id"], "q-jobs");
    });
}

#[test]
fn old_state_is_upgraded_step_by_step() {
    on_each_engine(|w| {
        w.config(&queue(&[NAME, "timeout = 120"])).apply();
        edit_instance(w, |instance| {
            instance["schema_version"] = json!(0);
            instance["attributes"] =
                json!({"name": "jobs", "id": "q-jobs", "url": "queue://jobs", "wait": "2m"});
        });
        w.run(&["plan", "-refresh=false", "-detailed-exitcode"]).succeeds();
        edit_instance(w, |instance| instance["attributes"]["wait"] = json!("soon"));
        w.run(&["plan"]).fails_with(&["From version 0 to 1", "invalid digit"]);
    });
}

#[test]
fn objects_move_in_from_another_type_and_another_provider() {
    on_each_engine(|w| {
        with_queues(w, &["jobs", "mail"]);
        w.config(
            r#"
            resource "demo_row" "a" { name = "jobs" }
            resource "terraform_data" "b" { input = "mail" }
            "#,
        )
        .apply();
        let moved = |from: &str, name: &str| {
            format!(
                "moved {{\nfrom = {from}\nto = demo_queue.{name}\n}}\n\
                 resource \"demo_queue\" \"{name}\" {{\nname = \"{name}\"\ntimeout = 120\n}}\n"
            )
        };
        w.config(&(moved("demo_row.a", "jobs") + &moved("terraform_data.b", "mail")));
        w.apply().says(&["0 added, 0 changed, 0 destroyed"]);
        assert_eq!(w.state("demo_queue.jobs")["id"], "q-jobs");
        assert_eq!(w.state("demo_queue.mail")["id"], "q-mail");
    });
}

#[test]
fn full_identity_is_imported_by_stored_and_upgraded() {
    let w = &demo(Engine::terraform());
    with_queues(w, &["jobs"]);
    let import = "import {\nto = demo_queue.q\nidentity = { name = \"jobs\" }\n}\n";
    w.config(&(queue(&[NAME, "timeout = 120"]) + import)).apply().says(&["1 imported"]);
    assert_eq!(w.instance("demo_queue.q")["identity"], json!({"name": "jobs"}));
    edit_instance(w, |instance| {
        instance["identity_schema_version"] = json!(0);
        instance["identity"] = json!({"queue": "jobs"});
    });
    w.assert_empty_plan();
    assert_eq!(journal(w), [r#"identity {"name":"jobs"} from 0"#]);
}

#[test]
fn full_a_list_is_paged_and_stops_at_its_limit() {
    let w = &demo(Engine::terraform());
    with_queues(w, &["a", "job1", "job2", "job3"]);
    w.config("provider \"demo\" {}").write(
        "find.tfquery.hcl",
        "list \"demo_queue\" \"jobs\" {\nprovider = demo\nlimit = 2\nconfig { prefix = \"job\" }\n}\n",
    );
    let query = w.run(&["query", "-generate-config-out=generated.tf"]).succeeds();
    query.says(&["name=job1 Queue job1", "name=job2 Queue job2"]).never_says(&["job3"]);
    assert_eq!(journal(w), ["list after None", "list after Some(\"job1\")"]);
    w.apply().says(&["2 imported, 0 added, 0 changed"]);
}

#[test]
fn full_an_action_reports_progress_and_failure() {
    let w = &demo(Engine::terraform());
    let action = |name| {
        format!("action \"demo_drain\" \"{name}\" {{\nconfig {{ queue = \"{name}\" }}\n}}\n")
    };
    w.config(&(action("jobs") + &action("stuck")));
    let invoke =
        |name| w.run(&["apply", "-auto-approve", &format!("-invoke=action.demo_drain.{name}")]);
    invoke("jobs").succeeds().says(&["drained batch 1 of jobs", "drained batch 2 of jobs"]);
    invoke("stuck").fails_with(&["drained batch 2 of stuck", "The queue is stuck"]);
}
