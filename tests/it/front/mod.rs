//! `terrashim front`, before providers that `init` installed from a mirror.

mod aws;
mod checks;
mod overlays;
mod processes;
mod random;
mod same;
mod signals;
mod terragrunt;

use std::{
    fs,
    ops::Deref,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::json;

use crate::support::{Engine, Run, TERRASHIM, Workspace, tool};

/// A resource for the provider `t`.
const THING: &str = r#"
    resource "t_thing" {
      attribute "name" { type = string }
    }"#;

/// A folder whose providers come from a mirror, and from nowhere else.
struct Site {
    workspace: Workspace,
    required: String,
}

impl Deref for Site {
    type Target = Workspace;

    fn deref(&self) -> &Workspace {
        &self.workspace
    }
}

impl Site {
    fn new(engine: Engine) -> Site {
        eprintln!("on {}", engine.0.display());
        let site = Site { workspace: Workspace::new(engine), required: String::new() };
        site.env("XDG_CACHE_HOME", site.path("cache").to_str().unwrap());
        site.configure_cli("");
        site
    }

    /// Writes the CLI configuration, with `first` before the mirror.
    fn configure_cli(&self, first: &str) {
        let mirror = format!("filesystem_mirror {{ path = {} }}", json!(self.path("mirror")));
        self.write("cli.tfrc", &format!("provider_installation {{\n{first}\n{mirror}\n}}\n"));
    }

    /// Adds the provider `t` 0.1.0, with the scripted handler.
    fn with_scripted(self, declarations: &str) -> Site {
        self.declare(declarations).behave("");
        let run = format!(
            "TERRASHIM_PROVIDER_DIR='{}' exec '{TERRASHIM}'",
            self.path("plugins/t").display()
        );
        self.with_script("test/t", "0.1.0", &run)
    }

    /// Adds one of HashiCorp's providers.
    fn with_real(self, name: &str, version: &str) -> Site {
        let run = format!("exec '{}'", tool(&format!("terraform-provider-{name}")).display());
        self.with_script(&format!("hashicorp/{name}"), version, &run)
    }

    /// The installed file is a script, which costs nothing to hash, and notes each start.
    fn with_script(mut self, address: &str, version: &str, run: &str) -> Site {
        let name = address.split_once('/').unwrap().1;
        let os = std::env::consts::OS.replace("macos", "darwin");
        let arch = std::env::consts::ARCH.replace("x86_64", "amd64").replace("aarch64", "arm64");
        let file = format!(
            "mirror/example.com/{address}/{version}/{os}_{arch}/terraform-provider-{name}_v{version}"
        );
        let starts = self.path(&format!("starts-{name}"));
        let greeting = r#"[ -z "$GREETING" ] || echo "$GREETING" >&2"#;
        self.write(
            &file,
            &format!("#!/bin/sh\necho $$ >> '{}'\n{greeting}\n{run}\n", starts.display()),
        );
        fs::set_permissions(self.path(&file), fs::Permissions::from_mode(0o755)).unwrap();
        self.required += &format!("{name} = {{ source = \"example.com/{address}\" }}\n");
        self.write("providers.tf", &self.requirements());
        self
    }

    fn requirements(&self) -> String {
        format!("terraform {{\nrequired_providers {{\n{}}}\n}}\n", self.required)
    }

    fn config(&self, hcl: &str) -> &Site {
        self.workspace.config(hcl);
        self
    }

    fn behave(&self, python: &str) -> &Site {
        self.workspace.behave(python);
        self
    }

    fn init(&self) -> &Site {
        self.run(&["init"]).succeeds();
        self
    }

    /// The IDs of the processes of the provider `name` since this was last asked.
    fn starts(&self, name: &str) -> Vec<String> {
        let starts = self.read_so_far(&format!("starts-{name}"));
        self.write(&format!("starts-{name}"), "");
        starts.lines().map(String::from).collect()
    }

    /// `terrashim front FLAGS -- ENGINE ARGUMENTS`.
    fn front_command(&self, flags: &[&str], arguments: &[&str]) -> Command {
        let mut command = self.program(TERRASHIM);
        command.arg("front").args(flags).arg("--").arg(&self.engine.0).args(arguments);
        command
    }

    fn front(&self, arguments: &[&str]) -> Run {
        self.front_with(&[], arguments)
    }

    fn front_with(&self, flags: &[&str], arguments: &[&str]) -> Run {
        Run::of(&mut self.front_command(flags, arguments))
    }

    /// Runs the front with the providers' log on, where it says what it does.
    fn front_logged(&self, flags: &[&str], arguments: &[&str]) -> Run {
        Run::of(self.front_command(flags, arguments).env("TF_LOG_PROVIDER", "info"))
    }

    /// Makes the link that is named for the engine, and puts the engine on the PATH.
    fn link(&self) -> PathBuf {
        let name = if self.engine.is_tofu() { "tofu" } else { "terraform" };
        let link = self.path(&format!("bin/terrashim-{name}"));
        fs::create_dir(self.path("bin")).unwrap();
        std::os::unix::fs::symlink(TERRASHIM, &link).unwrap();
        std::os::unix::fs::symlink(&self.engine.0, link.with_file_name(name)).unwrap();
        self.env(
            "PATH",
            &format!("{}:{}", self.path("bin").display(), std::env::var("PATH").unwrap()),
        );
        link
    }
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}
