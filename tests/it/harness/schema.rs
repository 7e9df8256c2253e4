use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use super::{Bench, lab};
use crate::support::{Engine, Workspace, engines, tool};

/// Compares what the engine in `workspace` prints for its one provider with `terrashim schema`.
fn assert_same_as_engine(workspace: &Workspace, provider: &Path, flags: &[&str]) {
    let expected = workspace.run(&["providers", "schema", "-json"]).succeeds().stdout;
    let flavor = if workspace.engine.is_tofu() { "tofu" } else { "terraform" };
    let printed =
        Bench::new(provider.into()).run("schema", &[&["--engine", flavor], flags].concat());
    assert_eq!(printed.succeeds().stdout.trim_end(), expected.trim_end());
}

#[test]
fn a_manifest_s_schema_is_the_engine_s_byte_for_byte() {
    for engine in engines() {
        let workspace = Workspace::new(engine).with_manifest("example.com/acme/lab", &lab());
        assert_same_as_engine(&workspace, &lab(), &[]);
    }
}

#[test]
fn full_a_go_provider_s_schema_is_the_engine_s_byte_for_byte() {
    for engine in [Engine::tofu(), Engine::terraform()] {
        for name in ["terraform-provider-local", "terraform-provider-random-sdk"] {
            let source = "example.com/acme/other";
            let workspace = Workspace::new(engine.clone()).with_executable(source, &tool(name));
            assert_same_as_engine(&workspace, &tool(name), &["--source", source]);
        }
    }
}

#[test]
fn a_provider_that_never_completes_its_handshake_is_explained() {
    let cases: [(&str, &[&str]); 5] = [
        (
            "echo waiting >&2; exec sleep 600",
            &["still silent after 1 s", "--start-timeout", "waiting"],
        ),
        ("echo 'no licence' >&2; exit 3", &["ended with nothing on stdout", "no licence"]),
        ("echo Welcome; exec sleep 600", &["its first line is \"Welcome\""]),
        ("echo \"1|4|unix|$PWD/socket|grpc|\"", &["it speaks protocol 4"]),
        ("echo \"1|6|unix|$PWD/socket|grpc|\"; exec sleep 600", &["can't reach"]),
    ];
    for (script, phrases) in cases {
        let mut bench = Bench::new(lab());
        bench.provider =
            bench.workspace.write("provider", &format!("#!/bin/sh\n{script}\n")).path("provider");
        fs::set_permissions(&bench.provider, fs::Permissions::from_mode(0o755)).unwrap();
        let run = bench.run("test", &["--start-timeout", "1"]);
        run.fails_with(&["did not complete the plugin handshake"]).says(phrases);
    }
}

#[test]
fn a_missing_provider_is_named() {
    Bench::new("nowhere".into())
        .run("schema", &[])
        .fails_with(&["can't find the provider nowhere"]);
}
