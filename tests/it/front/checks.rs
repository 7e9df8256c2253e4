//! The checks that the front takes over from the engine, and its cache.

use std::{fs, os::unix::fs::MetadataExt, process::Stdio, time::UNIX_EPOCH};

use serde_json::json;

use super::{Site, THING, files_in};
use crate::support::{Engine, Run, any_engine, engines, wait_until};

const OVERLAY: &str = "overlay \"test/t\" {}";

fn site(engine: Engine) -> Site {
    let site = Site::new(engine).with_scripted(THING);
    site.config("resource \"t_thing\" \"one\" { name = \"a\" }");
    site
}

#[test]
fn a_changed_binary_is_refused_even_with_its_size_and_time_as_they_were() {
    for engine in engines() {
        let site = site(engine);
        site.init();
        let binary = files_in(&site.path("mirror")).remove(0);
        // The checksum of a file that has only just changed is not remembered.
        let before = binary.metadata().unwrap();
        wait_until("the clock moved on", || {
            UNIX_EPOCH.elapsed().unwrap().as_secs() > before.ctime() as u64 + 3
        });
        site.front(&["validate"]).succeeds();
        assert_eq!(files_in(&site.path("cache/terrashim/front/v1/checksums")).len(), 1);

        fs::write(&binary, fs::read_to_string(&binary).unwrap().replace("GREETING", "GREETINX"))
            .unwrap();
        fs::File::open(&binary).unwrap().set_modified(before.modified().unwrap()).unwrap();
        let changed = binary.metadata().unwrap();
        wait_until("the clock moved on", || {
            UNIX_EPOCH.elapsed().unwrap().as_secs() > changed.ctime() as u64 + 3
        });
        site.starts("t");
        site.front(&["plan"]).fails_with(&["does not match any of the checksums"]);
        site.write("overlay.hcl", OVERLAY);
        site.front(&["plan"])
            .fails_with(&["can't apply the overlay for example.com/test/t", "checksums"]);
        assert!(site.starts("t").is_empty());
    }
}

#[test]
fn a_version_that_any_module_rules_out_is_refused() {
    let requiring = |version: &str| {
        format!(
            "terraform {{\nrequired_providers {{\nt = {{\nsource = \"example.com/test/t\"\nversion = \"{version}\"\n}}\n}}\n}}\n"
        )
    };
    for engine in engines() {
        let site = site(engine);
        site.write("call.tf", "module \"inner\" { source = \"./inner\" }");
        site.write("inner/main.tf", &requiring("~> 0.1"));
        site.init().write("inner/main.tf", &requiring(">= 0.2"));
        site.front(&["plan"]).fails_with(&["Inconsistent dependency lock file", "0.2"]);

        // With an overlay the front itself refuses, and so shows what it has read.
        site.write("overlay.hcl", OVERLAY);
        let refuses = |constraint: &str| {
            let asks =
                format!("has version 0.1.0, and the configuration asks for \"{constraint}\"");
            site.front(&["plan"]).fails_with(&[&asks]);
        };
        refuses(">= 0.2");
        site.write("inner/main.tf", &requiring("0.1.0"));
        let entry = json!({"source": "example.com/test/t", "version": "0.3.0"});
        for (file, text, constraint) in [
            (
                "inner/a_override.tf",
                format!("\u{feff}{}", requiring("< 0.1").replace('\n', "\r\n")),
                "< 0.1",
            ),
            (
                "override.tf.json",
                json!({"terraform": [{"required_providers": {"t": entry}}]}).to_string(),
                "0.3.0",
            ),
            ("block.tf", "# }\nprovider \"t\" {\nversion = \"!= 0.1.0\"\n}".into(), "!= 0.1.0"),
            ("block.tf.json", json!({"provider": {"t": [{"version": "> 1"}]}}).to_string(), "> 1"),
        ] {
            site.write(file, &text);
            refuses(constraint);
            fs::remove_file(site.path(file)).unwrap();
        }
        site.write("inner/main.tofu", &requiring("0.4.0"));
        if site.engine.is_tofu() {
            refuses("0.4.0");
            // A module that is no longer called asks for nothing.
            site.write("call.tf", "");
        }
        site.front(&["validate"]).succeeds();
    }
}

#[test]
fn the_cache_is_shared_rebuilt_and_can_be_left_out() {
    for engine in engines() {
        let site = site(engine);
        site.init();
        let start = || {
            site.front_command(&[], &["plan", "-lock=false"])
                .stdout(Stdio::piped())
                .spawn()
                .unwrap()
        };
        for run in [start(), start()] {
            Run::from(run.wait_with_output().unwrap()).succeeds().says(&["1 to add"]);
        }
        let [file] = &files_in(&site.path("cache/terrashim/front/v1/schemas"))[..] else {
            panic!()
        };
        let sound = fs::read(file).unwrap();
        let at = sound.windows(4).position(|word| word == b"name").unwrap();
        fs::write(file, [&sound[..at], b"tame", &sound[at + 4..]].concat()).unwrap();
        site.front(&["validate"]).succeeds();
        assert_eq!(fs::read(file).unwrap(), sound);

        // The package is the same, and its schema is not.
        site.declare(&THING.replace("name", "title"))
            .config("resource \"t_thing\" \"one\" { title = \"a\" }");
        site.starts("t");
        site.front(&["validate"]).fails_with(&["\"title\" is not expected"]);
        assert!(site.starts("t").is_empty());
        site.front_with(&["--no-cache"], &["validate"]).succeeds();
        assert_eq!(fs::read(file).unwrap(), sound);
    }
}

#[test]
fn a_provider_that_the_user_overrides_or_attaches_is_left_alone() {
    for engine in any_engine() {
        let site = site(engine);
        site.init().write("overlay.hcl", OVERLAY);
        std::os::unix::fs::symlink(
            crate::support::TERRASHIM,
            site.path("plugins/t/terraform-provider-t"),
        )
        .unwrap();
        let not_applied =
            "example.com/test/t is overridden or attached, so its overlay is not applied";

        let mut recorder = site.program(crate::support::TERRASHIM);
        recorder.args(["record", "--provider", "plugins/t", "--out", "calls.jsonl", "--"]);
        let front = site.front_command(&[], &["validate"]);
        Run::of(recorder.arg(front.get_program()).args(front.get_args()))
            .succeeds()
            .says(&[not_applied]);

        site.configure_cli(&format!(
            "dev_overrides {{ \"example.com/test/t\" = {} }}",
            json!(site.path("plugins/t"))
        ));
        site.front(&["validate"])
            .succeeds()
            .says(&[not_applied, "development overrides are in effect"]);
        assert!(site.starts("t").is_empty());
    }
}
