//! `local_command`, as a data source, an ephemeral resource and an action.

use std::{
    collections::BTreeMap,
    process::{Output, Stdio},
};

use terrashim::{
    Action, Computed, Context, DataRequest, DataSource, Ephemeral, Error, InvokeRequest, Model,
    OpenRequest, Result,
};
use tokio::{io::AsyncWriteExt, process::Command};

use crate::content::{Text, to_text};

#[derive(Model)]
struct Program {
    /// A program on the `PATH`, or the path of one.
    command: String,
    /// Its arguments. Null ones are dropped.
    arguments: Option<Vec<Option<String>>>,
    /// The text for its standard input.
    stdin: Option<String>,
    /// The folder to run it in. The default is the engine's.
    working_directory: Option<String>,
}

/// Runs a program in the engine's environment, and gives its output.
#[derive(Model)]
pub struct Query {
    #[tf(flatten)]
    program: Program,
    /// Whether an exit code other than 0 counts as success.
    allow_non_zero_exit_code: Option<bool>,
    /// The exit code, or -1 if a signal ended the program.
    exit_code: Computed<Option<i64>>,
    /// The standard output, or null if it is empty.
    stdout: Text,
    /// The standard error, or null if it is empty.
    stderr: Text,
}

/// Runs a program in the engine's environment, and shows its output.
#[derive(Model)]
pub struct Task {
    #[tf(flatten)]
    program: Program,
    /// Variables to add to the environment. Null ones are set empty.
    environment: Option<BTreeMap<String, Option<String>>>,
}

impl Program {
    fn command(&self) -> std::io::Result<Command> {
        let mut command = Command::new(&self.command);
        command.args(self.arguments.iter().flatten().flatten());
        if let Some(folder) = self.working_directory.as_ref().filter(|folder| !folder.is_empty()) {
            command.current_dir(folder).env("PWD", std::path::absolute(folder)?);
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command.kill_on_drop(true);
        Ok(command)
    }

    async fn run(&self, ctx: &Context, mut command: Command, may_fail: bool) -> Result<Output> {
        let error = |what: &str| Error::new(format!("{} {what}", self.command)).at("command");
        let mut child = command.spawn().map_err(|cause| error("can't be started").detail(cause))?;
        let input = child.stdin.take();
        let feed = async {
            if let (Some(mut input), Some(text)) = (input, &self.stdin) {
                // A program may end without reading its input.
                _ = input.write_all(text.as_bytes()).await;
            }
        };
        let output = tokio::select! {
            ((), output) = async { tokio::join!(feed, child.wait_with_output()) } => output?,
            () = ctx.cancelled() => return Err(error("was interrupted")),
        };
        if output.status.success() || may_fail {
            return Ok(output);
        }
        Err(error(&format!("failed with {}", output.status)).detail(to_text(&output.stderr)))
    }
}

impl Query {
    async fn answer(self, ctx: &Context) -> Result<Query> {
        let may_fail = self.allow_non_zero_exit_code == Some(true);
        let output = self.program.run(ctx, self.program.command()?, may_fail).await?;
        let text = |bytes: &[u8]| (!bytes.is_empty()).then(|| to_text(bytes)).into();
        Ok(Query {
            exit_code: Some(output.status.code().unwrap_or(-1).into()).into(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
            ..self
        })
    }
}

pub struct Commands;

impl DataSource for Commands {
    type Model = Query;

    async fn read(&self, ctx: &Context, req: DataRequest<Query>) -> Result<Query> {
        req.config.answer(ctx).await
    }
}

impl Ephemeral for Commands {
    type Model = Query;

    async fn open(&self, ctx: &Context, req: OpenRequest<Query>) -> Result<Query> {
        req.config.answer(ctx).await
    }
}

pub struct CommandAction;

impl Action for CommandAction {
    type Model = Task;

    async fn invoke(&self, ctx: &Context, req: InvokeRequest<Task>) -> Result<()> {
        let Task { program, environment } = req.config;
        let mut command = program.command()?;
        for (name, value) in environment.into_iter().flatten() {
            command.env(name, value.unwrap_or_default());
        }
        let output = program.run(ctx, command, false).await?;
        ctx.progress(format!("\n\n{}\n", to_text(&output.stdout))).await;
        Ok(())
    }
}
