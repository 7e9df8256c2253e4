//! `terrashim front` beside the same engine with no front, counting every process of a plan.

use std::{
    collections::BTreeSet,
    fs,
    net::{TcpListener, TcpStream},
    os::unix::{fs::symlink, process::CommandExt},
    path::PathBuf,
    process::{Child, Command, Stdio},
    thread::sleep,
    time::Duration,
};

use nix::sys::{
    resource::{UsageWho, getrusage},
    time::TimeValLike,
};
use serde_json::json;
use tempfile::TempDir;

use crate::{
    Programs,
    report::{Report, Unit, median},
};

const AWS_SETTINGS: &str = "
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_region_validation      = true
  skip_requesting_account_id  = true";
const REGIONS: [&str; 8] = [
    "us-east-1",
    "us-east-2",
    "us-west-1",
    "us-west-2",
    "eu-west-1",
    "eu-west-2",
    "eu-west-3",
    "eu-north-1",
];
const AWS: &str = r#"
resource "aws_sns_topic" "one" { name = "topic" }
resource "aws_cloudwatch_log_group" "one" { name = "group" }
resource "aws_ecr_repository" "one" { name = "repository" }
resource "aws_iam_user" "one" { name = "user" }
resource "aws_ssm_parameter" "one" {
  name  = "parameter"
  type  = "String"
  value = "text"
}"#;
const TLS: &str = r#"
resource "tls_private_key" "one" { algorithm = "ED25519" }
resource "tls_cert_request" "one" {
  private_key_pem = tls_private_key.one.private_key_pem
  dns_names       = ["a.example.com"]
}"#;
const PLAN: [&str; 2] = ["plan", "-detailed-exitcode"];
const SAMPLE_EVERY: Duration = Duration::from_millis(20);

/// How the engine reaches its provider.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    Installed,
    /// As installed, less the engine's checksum of the binary.
    Overridden,
    Fronted,
}

/// What one command cost, over all its processes.
struct Cost {
    cpu: f64,
    private_bytes: f64,
    provider_starts: usize,
}

/// A folder with one provider, installed from a mirror.
struct Site {
    engine: PathBuf,
    terrashim: PathBuf,
    endpoint: String,
    folder: TempDir,
}

/// moto, on loopback.
struct Moto(Child, String);

impl Moto {
    fn start(programs: &Programs) -> Moto {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let mut server = Command::new(programs.tools.join("moto_server"));
        server.args(["-H", "127.0.0.1", "-p", &address.port().to_string()]).env_clear();
        let child = server.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let mut moto = Moto(child, format!("http://{address}"));
        while TcpStream::connect(address).is_err() {
            assert!(moto.0.try_wait().unwrap().is_none(), "moto did not start");
            sleep(SAMPLE_EVERY);
        }
        moto
    }
}

impl Drop for Moto {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

fn cpu_of_children() -> f64 {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap();
    (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6
}

/// The anonymous resident bytes of a process group. The IDs of its providers go into `providers`.
fn sample(group: u32, providers: &mut BTreeSet<String>) -> f64 {
    let mut bytes = 0.0;
    for entry in fs::read_dir("/proc").unwrap().flatten() {
        let status = fs::read_to_string(entry.path().join("status")).unwrap_or_default();
        let field = |name: &str| {
            status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next())
        };
        if field("NSpgid:") == Some(&group.to_string()) {
            bytes += field("RssAnon:").map_or(0.0, |kib| kib.parse::<f64>().unwrap() * 1024.0);
            let is_provider =
                field("Name:").is_some_and(|name| name.starts_with("terraform-provi"));
            providers.extend(field("Pid:").filter(|_| is_provider).map(String::from));
        }
    }
    bytes
}

impl Site {
    fn new(programs: &Programs, engine: &str, name: &str, config: &str, moto: &Moto) -> Site {
        let (engine, terrashim) = (programs.tools.join(engine), programs.built.join("terrashim"));
        let site = Site {
            engine,
            terrashim,
            endpoint: moto.1.clone(),
            folder: tempfile::tempdir().unwrap(),
        };
        let (root, source) = (site.folder.path(), format!("example.com/hashicorp/{name}"));
        let arch = std::env::consts::ARCH.replace("x86_64", "amd64").replace("aarch64", "arm64");
        let package = root.join(format!("mirror/{source}/1.0.0/linux_{arch}"));
        fs::create_dir_all(&package).unwrap();
        let file = format!("terraform-provider-{name}");
        symlink(programs.tools.join(&file), package.join(&file)).unwrap();

        let mirror = format!("filesystem_mirror {{ path = {} }}", json!(root.join("mirror")));
        let overrides = format!("dev_overrides {{ {source:?} = {} }}", json!(package));
        let required = format!("required_providers {{\n{name} = {{ source = {source:?} }}\n}}");
        for (file, text) in [
            ("installed.tfrc", format!("provider_installation {{\n{mirror}\n}}")),
            ("overridden.tfrc", format!("provider_installation {{\n{overrides}\n{mirror}\n}}")),
            ("main.tf", format!("terraform {{\n{required}\n}}\n{config}")),
        ] {
            fs::write(root.join(file), text).unwrap();
        }
        site.run(Way::Installed, &["init"]);
        site.run(Way::Fronted, &["apply", "-auto-approve"]);
        fs::remove_dir_all(root.join("cache")).unwrap();
        site
    }

    fn run(&self, way: Way, arguments: &[&str]) -> Cost {
        let mut command =
            Command::new(if way == Way::Fronted { &self.terrashim } else { &self.engine });
        if way == Way::Fronted {
            command.args(["front", "--"]).arg(&self.engine);
        }
        let config = if way == Way::Overridden { "overridden.tfrc" } else { "installed.tfrc" };
        command
            .args(arguments)
            .current_dir(&self.folder)
            .stdin(Stdio::null())
            .stdout(Stdio::null());
        command.env_clear().env("HOME", self.folder.path()).env("PATH", "/usr/bin:/bin");
        command.env("XDG_CACHE_HOME", self.folder.path().join("cache")).envs([
            ("TF_CLI_CONFIG_FILE", config),
            ("CHECKPOINT_DISABLE", "1"),
            ("AWS_ACCESS_KEY_ID", "made-up"),
            ("AWS_SECRET_ACCESS_KEY", "made-up"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("AWS_ENDPOINT_URL", &self.endpoint),
        ]);
        let before = cpu_of_children();
        let mut child = command.process_group(0).spawn().unwrap();
        let (mut private_bytes, mut providers) = (0.0_f64, BTreeSet::new());
        while child.try_wait().unwrap().is_none() {
            private_bytes = private_bytes.max(sample(child.id(), &mut providers));
            sleep(SAMPLE_EVERY);
        }
        assert!(child.wait().unwrap().success(), "{command:?} failed");
        Cost { cpu: cpu_of_children() - before, private_bytes, provider_starts: providers.len() }
    }
}

pub fn plans(programs: &Programs, report: &Report) {
    for engine in ["tofu", "terraform"] {
        let moto = Moto::start(programs);
        let config = format!("provider \"aws\" {{\nregion = \"us-east-1\"{AWS_SETTINGS}\n}}{AWS}");
        let aws = Site::new(programs, engine, "aws", &config, &moto);
        let ways = [Way::Fronted, Way::Fronted, Way::Overridden, Way::Installed];
        let [cold, warm, overridden, installed] = ways.map(|way| aws.run(way, &PLAN));
        assert_eq!(warm.provider_starts, 1, "the front started aws more than once");
        let work = format!("front, {engine} plan of five aws resources");
        let (cpu, memory) = (format!("{work}: CPU"), format!("{work}: peak private memory"));
        report.less(&cpu, Unit::Seconds, warm.cpu, ("dev_overrides", overridden.cpu), Some(4.0));
        let others = ("dev_overrides", overridden.private_bytes);
        report.less(&memory, Unit::Bytes, warm.private_bytes, others, Some(2.5));
        report.less(&cpu, Unit::Seconds, warm.cpu, ("installed", installed.cpu), None);
        report.less(
            &format!("{cpu}, first run"),
            Unit::Seconds,
            cold.cpu,
            ("installed", installed.cpu),
            None,
        );

        let tls = Site::new(programs, engine, "tls", TLS, &moto);
        let turns =
            (0..5).map(|_| (tls.run(Way::Fronted, &PLAN).cpu, tls.run(Way::Installed, &PLAN).cpu));
        let (fronted, plain) = turns.unzip();
        let work = format!("front, {engine} plan of two tls resources against none: CPU");
        report.at_most(&work, Unit::Seconds, median(fronted), median(plain), 1.1);
    }
}

/// A destroy has several phases, and each configures every alias anew.
pub fn aliases(programs: &Programs, report: &Report) {
    let alias = |region: &str| {
        format!(
            "provider \"aws\" {{\nalias = {region:?}\nregion = {region:?}{AWS_SETTINGS}\n}}\n\
             resource \"aws_sns_topic\" {region:?} {{\nprovider = aws.{region}\nname = \"topic\"\n}}\n"
        )
    };
    for engine in ["tofu", "terraform"] {
        let moto = Moto::start(programs);
        let site = Site::new(programs, engine, "aws", &REGIONS.map(alias).concat(), &moto);
        let plain = site.run(Way::Installed, &["destroy", "-auto-approve"]);
        site.run(Way::Fronted, &["apply", "-auto-approve"]);
        let fronted = site.run(Way::Fronted, &["destroy", "-auto-approve"]);
        let work = format!("front, {engine} destroy with eight aws aliases: peak private memory");
        let installed = ("installed", plain.private_bytes);
        report.less(&work, Unit::Bytes, fronted.private_bytes, installed, Some(1.0));
    }
}
