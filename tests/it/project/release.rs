//! What `package` and `install` refuse, and a mirror that is served.

use std::fs;

use super::User;
use crate::{
    sidecar::running::Running,
    support::{Engine, Run, TERRASHIM, engines, python, repository},
};

/// A small stand-in for the executable, which keeps archives quick to make.
pub const PLUGIN: &str =
    "#!/bin/sh\nTERRASHIM_PROVIDER_DIR=$(cd \"$(dirname \"$0\")\"; pwd) exec terrashim\n";

fn publisher(engine: Engine) -> User {
    let user = User::on(engine);
    user.write("plugin", PLUGIN);
    user.does("terrashim new notes --lang python; cp notes/main.tf .");
    user
}

fn package(user: &User, platform: &str, binary: &str) -> Run {
    let flags = format!("--platform {platform} --binary {binary}");
    user.sh(&format!("terrashim package --provider notes --out mirror --mirror {flags}"))
}

/// The platform as the user's engine names it.
pub fn platform(user: &User) -> String {
    let version = user.run(&["version", "-json"]).succeeds().stdout;
    let version: serde_json::Value = serde_json::from_str(&version).unwrap();
    version["platform"].as_str().unwrap().into()
}

#[test]
fn no_plan_or_state_is_shipped_under_any_name() {
    let user = publisher(engines().remove(0));
    user.does(
        "cd notes; grep -v '^  files' provider.hcl > whole; mv whole provider.hcl
         terrashim run -- tofu apply -auto-approve; terrashim run -- tofu plan -out=next
         terrashim run -- tofu show -json next > review.json; cp terraform.tfstate backup.txt
         echo '{\"serial\": 1}' > device.json",
    );
    user.write("notes/sealed", r#"{"meta":{},"encrypted_data":"AA==","encryption_version":"v0"}"#);
    let wide = format!("\u{feff}{}", user.read("notes/backup.txt").replace('\n', "\r\n"));
    let wide: Vec<u8> = wide.encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(user.path("notes/pulled"), wide).unwrap();
    let printed = package(&user, "linux_amd64", "plugin").succeeds().stdout;
    let line = |start| printed.lines().find(|line| line.starts_with(start)).unwrap();
    for name in ["backup.txt", "next", "pulled", "review.json", "sealed"] {
        assert!(line("Left out as").contains(name) && !line("With").contains(name), "{printed}");
    }
    assert!(line("With").contains("device.json"), "{printed}");
}

#[test]
fn a_binary_must_suit_its_platform_and_a_version_keeps_its_bytes() {
    let user = publisher(engines().remove(0));
    let os = platform(&user).split_once('_').unwrap().0.to_owned();
    package(&user, &format!("{os}_riscv64"), TERRASHIM)
        .fails_with(&["since it is for", "--binary"]);
    package(&user, "windows_amd64", TERRASHIM).fails_with(&["can't be packed for windows_amd64"]);
    package(&user, "windows_amd64", "plugin").fails_with(&["is no executable"]);
    package(&user, "darwin_arm64", "main.tf").fails_with(&["is no executable"]);
    assert!(!user.path("mirror").exists());

    package(&user, "linux_amd64", "plugin").succeeds();
    let listing = || user.does("cksum mirror/example.com/acme/notes/*").stdout;
    let before = listing();
    package(&user, "linux_amd64", "plugin").succeeds();
    user.write("other", &format!("{PLUGIN}\n"));
    package(&user, "linux_amd64", "other").fails_with(&["has other bytes", "raise the version"]);
    user.does("echo >> notes/handler.py");
    package(&user, "linux_arm64", "plugin").fails_with(&["linux_amd64.zip", "handler.py"]);
    assert_eq!(listing(), before);
}

#[test]
fn a_change_that_would_damage_stored_state_needs_a_raised_version() {
    let user = publisher(engines().remove(0));
    let release = |release: &str, body: &str| {
        let provider = format!(
            "provider \"notes\" {{\nsource = \"example.com/acme/notes\"\nversion = \"{release}\"\n\
             handler {{ command = [\"true\"] }}\n}}\nresource \"notes_note\" {{\n{body}\n}}\n"
        );
        user.write("notes/provider.hcl", &provider);
        package(&user, "linux_amd64", "plugin")
    };
    let first = "attribute \"free\" { type = any }\nattribute \"size\" { type = int32 }\n\
        attribute \"rules\" { type = list(object({ port = number, host = string })) }";
    release("0.9.0", "attribute \"old\" { type = string }").succeeds();
    release("0.10.0", &format!("version = 1\n{first}")).succeeds();
    for (old, new, fault) in [
        (", host = string", "", "rules.host was removed; set version = 2"),
        ("type = any", "type = object({ a = string })", "free has another type; set version = 2"),
        ("version = 1", "", "its version was lowered; set version = 1"),
    ] {
        let changed = format!("version = 1\n{first}").replace(old, new);
        release("0.11.0", &changed).fails_with(&["state that 0.10.0 stored", fault]);
    }
    user.sh("terrashim install --provider notes --to mirror").fails_with(&["version was lowered"]);
    let harmless = first.replace("int32", "string").replace("list(", "set(");
    release("0.11.0", &format!("version = 1\nid = string\n{harmless}")).succeeds();

    user.does("terrashim install --provider notes --to installed");
    release("0.12.0", "version = 1\nid = string").fails_with(&["free was removed"]);
    user.sh("terrashim install --provider notes --to installed").fails_with(&["free was removed"]);
    release("0.12.0", "version = 2\nid = string").succeeds();
}

#[test]
fn a_mirror_can_be_served_and_gives_a_lock_file_for_other_systems() {
    for user in engines().into_iter().map(publisher) {
        package(&user, &platform(&user), "plugin").succeeds();
        user.write("other", &format!("{PLUGIN}\n"));
        package(&user, "freebsd_arm64", "other").succeeds();
        let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        user.write("certificate.pem", &identity.cert.pem());
        user.write("key.pem", &identity.signing_key.serialize_pem());
        let script = repository().join("tests/it/project/mirror.py");
        let mut server = Running::start(user.program(python()).arg(script));
        let mirror = format!("network_mirror {{ url = {:?} }}", server.first_line());
        user.write("cli.tfrc", &format!("provider_installation {{\n{mirror}\n}}\n"));
        user.env("SSL_CERT_FILE", user.path("certificate.pem").to_str().unwrap());
        user.does("tofu init; tofu plan").says(&["verified checksum", "1 to add"]);

        user.does("tofu providers lock -fs-mirror=mirror -platform=freebsd_arm64");
        assert_eq!(user.read(".terraform.lock.hcl").matches("h1:").count(), 2);
    }
}
