//! Settings that a sidecar fixes.

use serde_json::json;

use super::running::{Sidecar, things};
use crate::support::{Run, Workspace, any_engine, engines};

const SCHEMA: &str = r#"
    provider: attribute "url" {
    provider:   type     = string
    provider:   optional = true
    provider:   pattern  = "^https://"
    provider: }
    provider: attribute "proxy" {
    provider:   type     = string
    provider:   optional = true
    provider: }
    provider: attribute "ports" {
    provider:   type    = list(uint16)
    provider:   default = [443]
    provider: }
    provider: attribute "password" {
    provider:   type      = string
    provider:   sensitive = true
    provider:   env       = "T_PASSWORD"
    provider: }
    resource "t_thing" {
      attribute "name" { type = string }
      attribute "password" {
        type      = string
        sensitive = true
      }
    }"#;

fn serve(workspace: &Workspace, flags: &[&str]) -> std::process::Command {
    let mut command = Sidecar::command(workspace, &["--listen", "unix:sock"]);
    // The names of the user's own variables may be those of secrets.
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    command.args(flags).env("T_PASSWORD", "the-sidecars-own");
    command
}

#[test]
fn a_configuration_can_repeat_a_fixed_setting_and_cannot_change_it() {
    for engine in any_engine() {
        let workspace = Workspace::scripted(engine, SCHEMA);
        let mut command =
            serve(&workspace, &["--setting", "url=https://a.test/?x=1", "--setting=proxy="]);
        command
            .env("TERRASHIM_SETTING_PORTS", "[8443]")
            .env("TERRASHIM_SETTING_URL", "https://b.test");
        let sidecar = Sidecar::of(&mut command);
        sidecar.attach(&workspace);
        let aliased = |alias: &str, settings: &str| {
            format!(
                "provider \"t\" {{\nalias = \"{alias}\"\n{settings}\n}}\n\
                 resource \"t_thing\" \"{alias}\" {{\nprovider = t.{alias}\nname = \"\"\npassword = \"\"\n}}\n"
            )
        };
        let allowed =
            things(&["silent"]) + &aliased("same", "url = \"https://a.test/?x=1\"\nports = [8443]");
        workspace.config(&allowed).apply().says(&["2 added"]);
        let due = json!({"url": "https://a.test/?x=1", "proxy": null, "ports": [8443], "password": "the-sidecars-own"});
        let given: Vec<_> =
            workspace.calls("create").iter().map(|call| call["provider"].clone()).collect();
        assert_eq!(given, [due.clone(), due]);

        let late = "resource \"terraform_data\" \"late\" { input = \"https://late.test\" }\n";
        let late = allowed.clone() + late + &aliased("late", "url = terraform_data.late.output");
        workspace
            .config(&late)
            .try_apply()
            .fails_with(&[r#""https://late.test" is not the value"#]);
        let others = aliased("a", "url = \"https://c.test\"")
            + &aliased("b", "proxy = \"p\"\nports = [443]");
        workspace.config(&(allowed + &others)).try_apply().fails_with(&[
            r#"url: "https://c.test" is not the value that the sidecar has fixed"#,
            r#"proxy: "p" is not the value"#,
            "ports: [443] is not the value",
        ]);
        assert_eq!(workspace.calls("create").len(), 2);
        sidecar.stop().never_says(&["the-sidecars-own"]);
    }
}

#[test]
fn a_sidecar_that_holds_a_secret_closes_every_setting_that_is_not_opened() {
    let optional = SCHEMA.replace("provider:   env ", "provider: optional = true\nprovider: env ");
    let workspace = Workspace::scripted(engines().remove(0), &optional);
    workspace.write("password", "from-a-file");
    let (none, all) = ("may choose no setting", "the settings password, ports, proxy, url");
    for (variable, flags, expected) in [
        ("T_PASSWORD", &[][..], none),
        ("T_PASSWORD_FILE", &[], none),
        ("TERRASHIM_SETTING_PASSWORD", &[], none),
        ("CLOUD_SECRET_ACCESS_KEY", &[], none),
        ("TOKENIZER", &[], all),
        ("TOKENIZER", &["--open="], none),
        ("T_PASSWORD", &["--open=proxy", "--open=ports"], "the settings ports, proxy\""),
        ("T_PASSWORD", &["--open=*"], all),
    ] {
        let mut command = serve(&workspace, flags);
        command.env_remove("T_PASSWORD").env(variable, "password");
        Sidecar::of(&mut command).stop().says(&[expected]);
    }
}

#[test]
fn a_missing_credential_ends_the_start() {
    let workspace = Workspace::scripted(engines().remove(0), SCHEMA);
    let without = |flags| {
        let mut command = serve(&workspace, flags);
        command.env_remove("T_PASSWORD");
        command
    };
    Run::of(&mut without(&[])).fails_with(&["T_PASSWORD", "--open NAME"]);
    Run::of(without(&["--open=*"]).env("T_PASSWORD_FILE", "absent"))
        .fails_with(&["can't read absent", "T_PASSWORD_FILE"]);
    Sidecar::of(&mut without(&["--open=password"])).stop();
}

#[test]
fn a_secret_in_a_file_is_read_again_for_each_configuration() {
    let workspace = Workspace::scripted(engines().remove(0), SCHEMA);
    workspace.write("password", "first-password\n");
    let mut command = serve(&workspace, &[]);
    let sidecar = Sidecar::of(command.env_remove("T_PASSWORD").env("T_PASSWORD_FILE", "password"));
    sidecar.attach(&workspace);
    workspace.config(&things(&["a"])).apply();
    workspace.write("password", "\u{feff}second-password\r\n").destroy();
    assert_eq!(workspace.calls("create")[0]["provider"]["password"], "first-password");
    assert_eq!(workspace.calls("delete")[0]["provider"]["password"], "second-password");
    sidecar.stop().never_says(&["first-password", "second-password"]);
}

#[test]
fn a_setting_that_cannot_be_fixed_ends_the_start() {
    let workspace = Workspace::scripted(engines().remove(0), SCHEMA);
    for (flags, phrase) in [
        (&["--setting=ulr=x"][..], "no setting \"ulr\"; did you mean url?"),
        (&["--open=ulr"], "no setting \"ulr\"; did you mean url?"),
        (&["--open=proxy", "--setting=proxy=a"], "proxy is fixed too"),
        (&["--setting=url"], "write --setting NAME=VALUE"),
        (&["--setting=url=ftp://x"], "^https://"),
        (&["--setting=ports=[70000]"], "ports[0]: 70000"),
        (&["--setting=proxy=a", "--setting=proxy=b"], "--setting proxy is given twice"),
    ] {
        assert_eq!(Run::of(&mut serve(&workspace, flags)).says(&[phrase]).code, Some(2));
    }
    let mistyped = Run::of(serve(&workspace, &[]).env("TERRASHIM_SETTING_PROXI", "x"));
    assert_eq!(mistyped.says(&["did you mean proxy?"]).code, Some(2));
}

#[test]
fn the_address_of_an_api_is_fixed_even_where_it_is_a_default() {
    let workspace = Workspace::scripted(engines().remove(0), "");
    let manifest = r#"
        provider "t" {
          source  = "example.com/test/t"
          version = "0.1.0"
          api {
            url     = provider.url
            headers = { Authorization = provider.password }
          }
          attribute "url" {
            type    = string
            env     = "T_URL"
            default = "https://own.test"
          }
          attribute "password" {
            type      = string
            sensitive = true
            env       = "T_PASSWORD"
          }
        }
        resource "t_thing" {
          path = "/things/${self.id}"
          id   = string
        }"#;
    workspace.write("plugins/t/provider.hcl", manifest);
    // A plan of a new object sends nothing, so neither address is called.
    let sidecar = Sidecar::of(&mut serve(&workspace, &[]));
    sidecar.attach(&workspace);
    workspace
        .config("provider \"t\" { url = \"https://other.test\" }\nresource \"t_thing\" \"a\" {}");
    workspace.run(&["plan"]).fails_with(&["is not the value that the sidecar has fixed"]);
}
