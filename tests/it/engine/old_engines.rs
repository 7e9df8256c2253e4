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

#[test]
fn full_terraform_1_5() {
    whole_numbers_that_come_as_floats_stay_exact("terraform-1.5");
}

#[test]
fn slow_terraform_1_3() {
    whole_numbers_that_come_as_floats_stay_exact("terraform-1.3");
}
