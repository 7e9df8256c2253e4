//! Signed releases, as engines take them from a registry.

use super::{
    User,
    release::{PLUGIN, platform},
};
use crate::{
    sidecar::running::Running,
    support::{Engine, python, repository},
};

/// A user with a key and a provider, whose gpg-agent ends with the test.
struct Publisher(User);

impl Publisher {
    fn new() -> Publisher {
        let publisher = Publisher(User::on(Engine::tofu()));
        publisher.0.write("plugin", PLUGIN).write("home/.gnupg/gpg.conf", "armor\n");
        publisher.0.does(
            "chmod 700 home/.gnupg; terrashim new notes --lang python; cp notes/main.tf .
             gpg --batch --passphrase '' --quick-generate-key releases@example.com rsa2048 sign
             gpg --export > key.asc",
        );
        publisher
    }

    fn package(&self, platform: &str, flags: &str) -> crate::support::Run {
        self.0.sh(&format!(
            "terrashim package --provider notes --out dist --binary plugin --platform {platform} {flags}"
        ))
    }
}

impl Drop for Publisher {
    fn drop(&mut self) {
        self.0.sh("gpgconf --kill gpg-agent");
    }
}

#[test]
fn full_two_signed_releases_install_from_a_registry() {
    let publisher = Publisher::new();
    let (user, sign) = (&publisher.0, "--sign releases@example.com");
    let platform = platform(user);
    publisher.package(&platform, sign).succeeds().says(&["notes_0.1.0_SHA256SUMS.sig"]);
    user.write("notes/provider.hcl", &user.read("notes/provider.hcl").replace("0.1.0", "0.2.0"));
    publisher.package(&platform, sign).succeeds().never_says(&["0.1.0"]);

    let script = repository().join("tests/it/project/registry.py");
    let mut registry = Running::start(user.program(python()).arg(script));
    let services = format!("{{ \"providers.v1\" = \"{}/v1/\" }}", registry.first_line());
    user.write("cli.tfrc", &format!("host \"example.com\" {{ services = {services} }}\n"));
    let configuration = user.read("main.tf");
    let init = |engine: &str, version: &str| {
        let source = "source = \"example.com/acme/notes\"";
        assert!(configuration.contains(source));
        let pinned = configuration.replace(source, &format!("{source}, version = {version:?}"));
        user.write("main.tf", &pinned);
        user.sh(&format!("rm -rf .terraform* terraform.tfstate*; {engine} init"))
    };
    for (engine, version) in [("tofu", "0.1.0"), ("terraform", "0.2.0")] {
        init(engine, version).succeeds().says(&[&format!("notes v{version} ("), "signed, key ID"]);
        user.does(&format!("{engine} apply -auto-approve")).says(&["1 added"]);
    }

    // The engines do check: the first release's signature doesn't pass for the second's.
    user.does("cp dist/*_0.1.0_SHA256SUMS.sig dist/terraform-provider-notes_0.2.0_SHA256SUMS.sig");
    for engine in ["tofu", "terraform"] {
        init(engine, "0.2.0").fails_with(&["signature"]);
    }
}

#[test]
fn full_no_signature_is_left_that_does_not_match() {
    let publisher = Publisher::new();
    let verify = || publisher.0.sh("gpg --verify dist/*.sig dist/*SUMS").code;
    publisher.package("a_b", "--sign releases@example.com").succeeds();
    publisher.package("a_b", "").succeeds().never_says(&["removed"]);
    assert_eq!(verify(), Some(0));
    publisher.package("c_d", "").succeeds().says(&["SHA256SUMS.sig was removed", "--sign"]);
    publisher.package("c_d", "--sign nobody").fails_with(&["gpg --list-secret-keys"]);
    publisher.0.does("ls dist").never_says(&[".sig"]);
    publisher.package("c_d", "--sign releases@example.com").succeeds();
    assert_eq!(verify(), Some(0));
}
