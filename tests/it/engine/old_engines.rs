//! Terraform 1.5 and 1.3, where they differ from today's engines.

use serde_json::json;

use super::containers::{instance, resource};
use crate::support::{Engine, Workspace, tool};

fn whole_numbers_that_come_as_floats_stay_exact(engine: &str) {
    const ID: u64 = 9223372036880058368;
    let schema = resource("id: type = uint64; computed; stable\nquota: type = number");
    let w = Workspace::scripted(Engine(tool(engine)), &schema);
    w.behave(&format!("create = lambda p: {{'state': {{'id': {ID}}}}}"));
    w.config(&instance("quota = 1")).apply();
    w.assert_empty_plan();
    // The engine rounds it in its own plan file, and then refuses the exact one.
    for quota in [2, ID] {
        w.config(&instance(&format!("quota = {quota}")))
            .try_apply()
            .says(&["inconsistent final plan"]);
    }
    w.config(&instance("quota = 1")).destroy();
    assert_eq!(w.calls("delete")[0]["prior"], json!({"id": ID, "quota": 1}));
}

/// The limits that the manual gives for these engines, and that their remedies work.
fn optional_attributes_are_held_against_the_provider(engine: &str) {
    let w = Workspace::scripted(Engine(tool(engine)), "");
    let refused = |w: &Workspace| w.run(&["plan"]).says(&["Provider produced invalid plan"]);
    let typed =
        |member| resource(&format!("v: type = map(list(object({{ a = {member} }}))); optional"));
    refused(w.declare(&typed("optional(string)")).config(&instance("")));
    w.declare(&typed("string")).run(&["plan"]).succeeds();

    let block = |inner| {
        resource(&format!(
            "out: type = list(string); computed\nblock \"b\" {{\nnesting = \"list\"\n{inner}\n}}"
        ))
    };
    let unknown_blocks =
        "dynamic \"b\" {\nfor_each = t_x.first.out\ncontent {\nn = { a = b.value }\n}\n}";
    w.config(&(instance(unknown_blocks) + "resource \"t_x\" \"first\" {}"));
    refused(w.declare(&block("n: type = object({ a = optional(string) })")));
    w.declare(&block("n: type = object({ a = string })")).run(&["plan"]).succeeds();
}

#[test]
fn full_terraform_1_5() {
    optional_attributes_are_held_against_the_provider("terraform-1.5");
    whole_numbers_that_come_as_floats_stay_exact("terraform-1.5");
}

#[test]
fn slow_terraform_1_3() {
    optional_attributes_are_held_against_the_provider("terraform-1.3");
    whole_numbers_that_come_as_floats_stay_exact("terraform-1.3");
}
