//! Real providers' schemas as manifests, beside the Go binaries that they come from.

use std::{
    fs,
    path::{Path, PathBuf},
};

use bytes::Bytes;
use prost::Message;
use terrashim::__bench::{
    value::{Type, Value, msgpack},
    wire::{self, get_provider_schema, plan_resource_change, schema::nested_block::NestingMode},
};
use tokio::process::Command;

use crate::{
    Programs,
    plugin::Plugin,
    report::{Report, Unit, median},
};

/// Each provider, and a type that its Go binary can plan with no settings, and so with no network.
const PROVIDERS: [(&str, &str); 3] = [
    ("kubernetes", "kubernetes_namespace_v1"),
    ("google", "google_folder_iam_policy"),
    ("aws", "aws_iam_group_policy_attachment"),
];
const LAUNCHES: usize = 7;
/// Stands in for an engine under `run`: it starts the plugin that `run` has placed.
const START_PLUGIN: &str = r#"exec "${TF_CLI_CONFIG_FILE%/*}"/terraform-provider-*"#;

/// One provider's schema as a manifest, in a working folder and installed.
struct Copy {
    terrashim: PathBuf,
    folder: tempfile::TempDir,
}

impl Copy {
    async fn of(programs: &Programs, name: &str, original: &Path) -> Copy {
        let copy = Copy {
            terrashim: programs.built.join("terrashim"),
            folder: tempfile::tempdir().unwrap(),
        };
        let schema = copy.run(&["schema", "--provider", original.to_str().unwrap()]).await;
        fs::write(copy.folder.path().join("schema.json"), schema).unwrap();
        copy.run(&["new", name, "--lang", "shell", "--from-schema", "schema.json"]).await;
        copy.run(&["install", "--provider", name, "--to", "mirror"]).await;
        copy.run(&["run", "--provider", name, "--", "true"]).await;
        copy
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let (mut command, folder) = (Command::new(&self.terrashim), self.folder.path());
        command.args(arguments).current_dir(folder).env("XDG_CACHE_HOME", folder.join("cache"));
        command
    }

    async fn run(&self, arguments: &[&str]) -> Vec<u8> {
        let output = self.command(arguments).output().await.unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }

    /// The plugin, under `mirror/HOST/NAMESPACE/NAME/VERSION/PLATFORM`.
    fn installed(&self) -> PathBuf {
        let entries = |folder: PathBuf| fs::read_dir(folder).unwrap().map(|e| e.unwrap().path());
        let mut folder = self.folder.path().join("mirror");
        for _ in 0..5 {
            folder = entries(folder).next().unwrap();
        }
        let is_plugin = |path: &PathBuf| {
            path.file_name().unwrap().to_string_lossy().starts_with("terraform-provider-")
        };
        entries(folder).find(is_plugin).unwrap()
    }
}

/// The plan of a new object, whose required attributes are strings.
fn plan_request(schema: &Bytes, type_name: &str) -> Bytes {
    let schemas = get_provider_schema::Response::decode(schema.clone()).unwrap().resource_schemas;
    let block = schemas[type_name].block.as_ref().unwrap();
    // On the wire, a null and an empty list are the same whatever they are of.
    let attributes = block.attributes.iter().map(|attribute| {
        let value = if attribute.required { Value::string("example") } else { Value::Null };
        (&attribute.name, Type::String, value)
    });
    let blocks = block.block_types.iter().map(|nested| {
        let is_single = nested.nesting() == NestingMode::Single;
        let value = if is_single { Value::Null } else { Value::list([]) };
        (&nested.type_name, Type::List(Type::String.into()), value)
    });
    let members: Vec<_> = attributes.chain(blocks).collect();
    let ty = Type::object(members.iter().map(|(name, ty, _)| (name.as_str().into(), ty.clone())));
    let config = Value::object(members.iter().map(|(name, _, value)| (*name, value.clone())));
    let encode = |value| Some(wire::DynamicValue::from(msgpack::encode(value, &ty).unwrap()));
    let request = plan_resource_change::Request {
        type_name: type_name.into(),
        prior_state: encode(&Value::Null),
        config: encode(&config),
        proposed_new_state: encode(&config),
        ..Default::default()
    };
    request.encode_to_vec().into()
}

/// The CPU to the schema reply, and in another process the CPU and memory to the end of one plan.
async fn costs(command: &dyn Fn() -> Command, plan: &Bytes) -> [f64; 3] {
    let mut plugin = Plugin::connect(command(), true).await;
    plugin.ask_for_schema().await;
    let to_schema = plugin.cpu();
    plugin.shut_down().await;

    let plugin = Plugin::connect(command(), true).await;
    let path = format!("/tfplugin{}.Provider/PlanResourceChange", plugin.protocol);
    let planned = plan_resource_change::Response::decode(plugin.call(&path, plan).await).unwrap();
    assert!(planned.diagnostics.is_empty() && planned.planned_state.is_some(), "{planned:?}");
    let costs = [to_schema, plugin.cpu(), plugin.peak_memory()];
    plugin.shut_down().await;
    costs
}

pub async fn schemas(programs: &Programs, report: &mut Report) {
    for (name, type_name) in PROVIDERS {
        let original = programs.tools.join(format!("terraform-provider-{name}"));
        let copy = Copy::of(programs, name, &original).await;
        let plugin = Plugin::launch(&copy.installed(), &[], true).await;
        let plan = plan_request(&plugin.schema, type_name);
        plugin.shut_down().await;

        let sides: [&dyn Fn() -> Command; 3] =
            [&|| Command::new(&original), &|| Command::new(copy.installed()), &|| {
                copy.command(&["run", "--provider", name, "--", "sh", "-c", START_PLUGIN])
            }];
        let mut samples = [const { Vec::new() }; 3];
        for _ in 0..LAUNCHES {
            for (side, samples) in sides.iter().zip(&mut samples) {
                samples.push(costs(*side, &plan).await);
            }
        }
        let [go, installed, under_run] = samples.map(|samples| {
            [0, 1, 2].map(|index| median(samples.iter().map(|costs| costs[index]).collect()))
        });
        for (work, unit, ours, go, target) in [
            ("installed: CPU to the schema", Unit::Seconds, installed[0], go[0], 5.0),
            ("installed: CPU to one plan", Unit::Seconds, installed[1], go[1], 10.0),
            ("installed: memory for one plan", Unit::Bytes, installed[2], go[2], 5.0),
            ("under run: CPU to the schema", Unit::Seconds, under_run[0], go[0], 1.0),
            ("under run: CPU to one plan", Unit::Seconds, under_run[1], go[1], 1.0),
        ] {
            report.against_go(&format!("{name}'s schema, {work}"), unit, ours, go, target);
        }
    }
}
