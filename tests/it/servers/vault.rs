//! Vault, which creates by PUT, wraps its answers, and says "gone" with 400.

use serde_json::{Value, json};

use super::{converge, edited, import_all, workspace};
use crate::support::{Engine, repository, servers::Server};

pub const CONFIG: &str = r#"
resource "vault_policy" "read" {
  name   = "read"
  policy = "path \"apps/*\" { capabilities = [\"read\"] }"
}
resource "vault_mount" "apps" {
  path              = "apps"
  type              = "kv"
  description       = "For apps"
  default_lease_ttl = "90m"
}
resource "vault_approle" "ci" {
  name           = "ci"
  token_policies = [vault_policy.read.name]
  token_ttl      = "1h"
}"#;
const ALL: [&str; 3] = ["vault_approle.ci", "vault_mount.apps", "vault_policy.read"];
const PATHS: [&str; 3] = ["/auth/approle/role/ci", "/sys/mounts/apps", "/sys/policies/acl/read"];

#[test]
fn full_a_policy_a_mount_and_an_approle_live_their_lives() {
    let vault = Server::vault();
    vault.send("POST", "/sys/auth/approle", json!({"type": "approle"}));
    let folder = repository().join("tests/it/servers/vault");
    let [role, mount, policy] = PATHS;
    let read = |path: &str, member: &str| vault.get(path)["data"].pointer(member).unwrap().clone();

    for engine in [Engine::tofu(), Engine::terraform()] {
        let [ours, other] = [(); 2].map(|()| workspace(&engine, "vault", &folder, &vault));
        let all = |action: &str| {
            let changes = ALL.map(|address| format!("{address} {action}"));
            converge(&ours, &changes.each_ref().map(String::as_str));
        };

        // A PUT would overwrite another's policy in silence.
        vault.send("PUT", policy, json!({"policy": "# another's"}));
        ours.config(CONFIG).try_apply().fails_with(&["exists already", "ID \"read\""]);
        assert_eq!(read(policy, "/policy"), "# another's");
        for path in [mount, policy] {
            vault.send("DELETE", path, Value::Null);
        }
        all("create");
        assert_eq!(read(mount, "/config/default_lease_ttl"), 5400);
        assert_eq!(ours.state("vault_approle.ci")["token_ttl"], "1h");
        let role_id = read(&format!("{role}/role-id"), "/role_id");
        assert_eq!(ours.state("vault_approle.ci")["role_id"], role_id);

        ours.config(&edited(CONFIG, &[("apps/*", "all/*"), ("90m", "2h"), ("1h", "20m")]));
        all("update");
        vault.send("PUT", role, json!({"token_policies": []}));
        vault.send("PUT", &format!("{mount}/tune"), json!({"description": "By hand"}));
        vault.send("PUT", policy, json!({"policy": "# by hand"}));
        all("update");
        assert_eq!(read(role, "/token_policies"), json!(["read"]));
        assert_eq!(read(role, "/token_ttl"), 1200);
        assert_eq!(read(mount, "/description"), "For apps");

        import_all(&other, &ALL.map(|to| (to, to.split_once('.').unwrap().1.to_owned())));
        assert_eq!(other.state("vault_approle.ci")["role_id"], role_id);
        ours.destroy();
        assert_eq!(PATHS.map(|path| vault.status(path)), [404, 400, 404]);
    }
}
