//! The link name under terragrunt.

use serde_json::{Value, json};

use super::{Site, THING};
use crate::support::{Run, engines, tool};

#[test]
fn slow_each_terragrunt_unit_keeps_its_own_environment() {
    let region = "provider: attribute \"region\" {\nprovider: type = string\nprovider: env = \"T_REGION\"\nprovider: }";
    for engine in engines() {
        let site = Site::new(engine).with_scripted(&format!("{region}{THING}"));
        let units = ["north", "south"];
        for unit in units {
            let write = |name: &str, text: &str| site.write(&format!("units/{unit}/{name}"), text);
            let log = json!(site.path(&format!("{unit}.json")));
            write(
                "main.tf",
                &(site.requirements() + "resource \"t_thing\" \"one\" { name = \"a\" }"),
            );
            write(
                "behaviour.py",
                &format!(
                    "def create(p):\n    with open({log}, 'w') as log:\n        json.dump(p, log)\n    return echo(p)"
                ),
            );
            write(
                "terragrunt.hcl",
                &format!(
                    "terraform {{\nextra_arguments \"region\" {{\ncommands = [\"apply\"]\nenv_vars = {{ T_REGION = \"{unit}\" }}\n}}\n}}"
                ),
            );
        }
        let link = site.link();
        let mut terragrunt = site.program(tool("terragrunt"));
        terragrunt.current_dir(site.path("units")).env("TG_TF_PATH", link.file_name().unwrap());
        terragrunt.env("TG_NO_AUTO_PROVIDER_CACHE_DIR", "true").env_remove("TF_CLI_ARGS");
        Run::of(terragrunt.args(["run", "--all", "--non-interactive", "--", "apply"])).succeeds();

        for unit in units {
            let create: Value = serde_json::from_str(&site.read(&format!("{unit}.json"))).unwrap();
            assert_eq!(create["provider"]["region"], unit);
        }
        // A plain apply starts four for each unit.
        assert_eq!(site.starts("t").len(), 4);
    }
}
