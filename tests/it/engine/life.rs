//! The main job: an engine launches the plugin, and manages the IPAM example through it.

use std::{fs, process::Command};

use serde_json::json;

use super::containers::{instance, resource};
use crate::support::{Engine, Run, Workspace, engines, on_each_engine, repository};

fn ipam(engine: Engine) -> Workspace {
    Workspace::new(engine)
        .with_manifest("example.com/acme/ipam", &repository().join("examples/ipam"))
}

#[test]
fn a_pool_lives_its_whole_life_and_nothing_is_left_behind() {
    let pool = |arguments: &str| {
        format!(
            "resource \"ipam_pool\" \"p\" {{\nroute_distinguisher = 18446744073709551615\n{arguments}\n}}\n"
        )
    };
    let users = "resource \"ipam_address\" \"a\" { pool_id = ipam_pool.p.id }\n\
        data \"ipam_usage\" \"u\" { pool_id = ipam_address.a.pool_id }";
    for engine in engines() {
        let w = ipam(engine);
        w.with_tls().config(&pool("name = \"a\"\nnetwork = \"10.0.0.0\"\nprefix_len = 300"));
        w.run(&["validate"]).fails_with(&[
            "prefix_len: 300 does not fit the type uint8; use a whole number from 0 to 255",
        ]);
        assert!(!w.path("ipam.db").exists());

        w.config(&(pool("name = \"a\"\nnetwork = \"10.0.0.0\"") + users));
        let log = Run::of(w.command(&["apply", "-auto-approve"]).env("TF_LOG", "debug")).succeeds();
        log.says(&[
            "configuring client automatic mTLS",
            "using plugin: version=6",
            "plugin exited",
        ])
        .never_says(&["failed to exit gracefully"]);
        assert_eq!(w.state("ipam_pool.p")["route_distinguisher"], u64::MAX);
        assert!(
            String::from_utf8_lossy(&fs::read(w.path("ipam.db")).unwrap())
                .contains("18446744073709551615")
        );
        assert_eq!(w.state("data.ipam_usage.u"), json!({"pool_id": 1, "used": 1, "free": 253}));
        w.assert_empty_plan();

        w.config(&(pool("name = \"b\"\nnetwork = \"10.0.0.0\"") + users))
            .apply()
            .says(&["0 added, 1 changed, 0 destroyed"]);
        w.config(&(pool("name = \"b\"\nnetwork = \"10.1.0.0\"") + users))
            .apply()
            .says(&["2 added, 0 changed, 2 destroyed"]);
        assert_eq!(w.state("ipam_address.a")["address"], "10.1.0.1");

        let before = w.state("ipam_pool.p");
        w.run(&["state", "rm", "ipam_pool.p"]).succeeds();
        w.run(&["import", "ipam_pool.p", "2"]).succeeds();
        assert_eq!(w.state("ipam_pool.p"), before);
        w.assert_empty_plan();
        w.destroy().says(&["2 destroyed"]);

        let processes = Run::of(Command::new("ps").args(["-A", "-ww", "-o", "args"])).succeeds();
        processes.never_says(&[w.path("plugins").to_str().unwrap()]);
        assert_eq!(fs::read_dir(w.path("tmp")).unwrap().count(), 0, "a socket's folder is left");
    }
}

#[test]
fn the_plugin_works_without_tls() {
    on_each_engine(&resource("name: type = string"), |w| {
        w.env("TF_DISABLE_PLUGIN_TLS", "1").config(&instance("name = \"a\"")).apply();
        assert_eq!(w.state("t_x.x"), json!({"name": "a"}));
    });
}

#[test]
fn started_by_hand_it_says_what_it_is() {
    let w = ipam(engines().remove(0));
    let run = Run::of(&mut w.program(w.path("plugins/ipam/terraform-provider-ipam")));
    assert_eq!(run.fails_with(&["example.com/acme/ipam 0.1.0, a provider plugin"]).stdout, "");
}

#[test]
fn infinity_is_refused() {
    on_each_engine(&resource("ratio: type = number"), |w| {
        w.config(&instance("ratio = 1 / 0"))
            .run(&["validate"])
            .fails_with(&["ratio: inf can't be stored"]);
    });
}
