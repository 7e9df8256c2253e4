//! Which processes a provider has behind the front, and who may use them.

use std::fs::File;

use super::{Site, THING};
use crate::support::{Run, TERRASHIM, engines};

const APPLY: [&str; 2] = ["apply", "-auto-approve"];

const REGIONAL: &str = r#"
    provider: attribute "region" { type = string }
    resource "t_thing" {
      attribute "name" { type = string }
    }"#;

/// Holds a lock on its region's file from the first call on, as a provider may hold a tunnel's port.
const EXCLUSIVE: &str = r#"
    import fcntl
    held = {}
    def read(p):
        region = p["provider"]["region"]
        if region not in held:
            held[region] = open(region + ".lock", "w")
            fcntl.flock(held[region], fcntl.LOCK_EX | fcntl.LOCK_NB)
        return echo(p)
    create = update = delete = read"#;

fn aliased(alias: &str, region: &str, name: &str) -> String {
    format!(
        "provider \"t\" {{\nalias = \"{alias}\"\nregion = {region}\n}}\n\
         resource \"t_thing\" \"{alias}\" {{\nprovider = t.{alias}\nname = {name}\n}}\n"
    )
}

#[test]
fn the_processes_of_one_phase_end_before_those_of_the_next_work() {
    for engine in engines() {
        let site = Site::new(engine).with_scripted(&format!("handler: processes = 1\n{REGIONAL}"));
        let config = |name| aliased("a", "\"north\"", name) + &aliased("b", "\"south\"", name);
        site.behave(EXCLUSIVE).config(&config("1")).init().front(&APPLY).succeeds();
        site.config(&config("2")).front(&APPLY).succeeds().says(&["2 changed"]);
        site.front(&["destroy", "-auto-approve"]).succeeds().says(&["2 destroyed"]);
    }
}

/// `b` is configured while `a` rests, which looks like a new phase.
#[test]
fn a_process_that_was_ended_too_soon_starts_again_with_its_settings() {
    let site = Site::new(engines().remove(0)).with_scripted(REGIONAL);
    let last = "resource \"t_thing\" \"last\" {\nprovider = t.a\nname = t_thing.b.name\n}";
    let config =
        aliased("a", "\"north\"", "\"south\"") + &aliased("b", "t_thing.a.name", "2") + last;
    site.config(&config).init();
    site.front_logged(&[], &APPLY).succeeds().says(&["is needed again", "3 added"]);
    let regions = site.calls("create").into_iter().map(|call| call["provider"]["region"].clone());
    assert_eq!(regions.collect::<Vec<_>>(), ["north", "south", "north"]);
}

#[test]
fn an_engine_inside_a_run_never_gets_that_runs_providers() {
    for engine in engines() {
        let [outer, inner] = [(); 2].map(|()| Site::new(engine.clone()).with_scripted(THING));
        let names_account = "import os\ncreate = lambda p: open('account', 'w').write(os.environ['ACCOUNT']) and echo(p)";
        inner
            .behave(names_account)
            .config("resource \"t_thing\" \"inner\" { name = \"i\" }")
            .init();
        let apply = format!("'{}' apply -auto-approve", engine.0.display());
        outer.config(&format!(
            r#"resource "t_thing" "outer" {{
              name = "o"
              provisioner "local-exec" {{
                command     = "! {apply} 2>refused && '{TERRASHIM}' front -- {apply}"
                working_dir = "{}"
                environment = {{ ACCOUNT = "sandbox" }}
              }}
            }}"#,
            inner.path("").display()
        ));
        outer.env("ACCOUNT", "production");
        outer.init().front(&APPLY).succeeds();
        let refused = Run { code: None, stdout: String::new(), stderr: inner.read("refused") };
        refused.says(&["was started inside a run of `terrashim front`"]);
        assert_eq!(inner.read("account"), "sandbox");
        assert_eq!([outer.calls("create").len(), inner.calls("create").len()], [1, 1]);
    }
}

#[test]
fn a_provider_reads_the_engines_input() {
    let site = Site::new(engines().remove(0)).with_scripted(THING);
    let folder = site.path("plugins/t");
    let asks = format!(
        "read -r code; echo $code >> heard\nTERRASHIM_PROVIDER_DIR='{}' exec '{TERRASHIM}'",
        folder.display()
    );
    let site = site.with_script("test/asks", "0.1.0", &asks);
    site.write("code", "123456\n");
    let mut validate = site.init().front_command(&[], &["validate"]);
    Run::from(validate.stdin(File::open(site.path("code")).unwrap()).output().unwrap()).succeeds();
    assert_eq!(site.read("heard").lines().next(), Some("123456"));
}
