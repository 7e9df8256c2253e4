//! One handler process, and its pipes.

use std::{
    process::{ExitStatus, Stdio},
    sync::Arc,
    time::Duration,
};

use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, BufReader},
    process::{Child, ChildStdin, ChildStdout, Command},
    task::coop::consume_budget,
    time::timeout,
};

use super::{
    groups::{Group, Groups},
    pipes::{InputPipe, waiting_in},
    stderr::Stderr,
};
use crate::{
    handler::{CallContext, Cause, HandlerError},
    value::MAX_MESSAGE_BYTES,
};

/// How long a process gets to exit by itself, once its input or its output has closed.
const TIME_TO_EXIT: Duration = Duration::from_millis(500);

pub(super) struct Worker {
    pub stdin: Option<ChildStdin>,
    pub input_pipe: InputPipe,
    pub output: Output,
    pub stderr: Stderr,
    /// The id of its first call, once it has had one.
    pub first_id: Option<u64>,
}

/// The process and its stdout, apart from its stdin so that both can be used at once.
pub(super) struct Output {
    child: Child,
    group: Group,
    stdout: BufReader<ChildStdout>,
}

/// Why no further line comes.
pub(super) enum End {
    Closed,
    TooLong,
}

impl Worker {
    pub fn start(
        command: &[String],
        groups: &Arc<Groups>,
        call: &Arc<CallContext>,
    ) -> Result<Worker, HandlerError> {
        let (program, arguments) =
            command.split_first().map_or(("", command), |(p, rest)| (p, rest));
        let mut process = Command::new(program);
        process.args(arguments).stdout(Stdio::piped()).stderr(Stdio::piped());
        // Engines checksum an installed provider's folder, and an answer left in a buffer never comes.
        process.env("PYTHONDONTWRITEBYTECODE", "1").env("PYTHONUNBUFFERED", "1");
        process.kill_on_drop(true);
        set_apart(&mut process);

        let refuse = |error: std::io::Error| {
            let detail =
                format!("{error}. Install it, or fix command in the manifest's handler block.");
            HandlerError::new(
                Cause::NotSent,
                format!("the handler {program:?} could not be started"),
                detail,
            )
        };
        let (input_pipe, stdin) = InputPipe::attach(&mut process).map_err(refuse)?;
        let mut child = process.spawn().map_err(refuse)?;
        let (Some(id), Some(stdout), Some(stderr)) =
            (child.id(), child.stdout.take(), child.stderr.take())
        else {
            return Err(refuse(std::io::ErrorKind::BrokenPipe.into()));
        };
        Ok(Worker {
            stdin: stdin.or(child.stdin.take()),
            input_pipe,
            first_id: None,
            stderr: Stderr::follow(stderr, call.clone()),
            output: Output {
                child,
                group: groups.add(id),
                stdout: BufReader::with_capacity(64 << 10, stdout),
            },
        })
    }

    pub fn is_alive(&mut self) -> bool {
        matches!(self.output.child.try_wait(), Ok(None))
    }

    /// Closes its input, which ends a plain loop, and kills it if that doesn't.
    pub async fn retire(mut self) {
        self.stdin = None;
        self.output.end().await;
    }

    /// Ends the process, and adds what it last said to `failure`.
    pub async fn abandon(&mut self, mut failure: HandlerError) -> HandlerError {
        self.output.kill();
        let tail = self.stderr.tail().await;
        if !tail.is_empty() {
            failure.detail =
                format!("{}\n\nThe end of its stderr:\n{tail}", failure.detail).trim_start().into();
        }
        failure
    }
}

/// Makes the process lead a session, and so a process group, with no terminal.
///
/// In the terminal's session, a program that prompts there would be stopped, and nobody would know.
#[cfg(unix)]
#[allow(unsafe_code, reason = "std has no stable way to start a session")]
fn set_apart(process: &mut Command) {
    // SAFETY: between fork and exec this only calls setsid, which is async-signal-safe.
    unsafe { process.pre_exec(|| Ok(nix::unistd::setsid().map(drop)?)) };
}

#[cfg(windows)]
fn set_apart(process: &mut Command) {
    process.creation_flags(0x200); // CREATE_NEW_PROCESS_GROUP
}

impl Output {
    /// How many bytes it has printed that were not read yet.
    pub fn waiting(&self) -> usize {
        self.stdout.buffer().len() + waiting_in(self.stdout.get_ref())
    }

    /// Adds the next line to `buffer`. If it is cancelled, what it has read is in `buffer` already.
    pub async fn read_line(&mut self, buffer: &mut Vec<u8>) -> Result<(), End> {
        // Lines come from a buffer without waiting, so a flood of them would keep this thread.
        consume_budget().await;
        let start = buffer.len();
        let mut stdout =
            (&mut self.stdout).take((MAX_MESSAGE_BYTES + 1).saturating_sub(start) as u64);
        let has_exited = tokio::select! {
            biased;
            _ = stdout.read_until(b'\n', buffer) => false,
            _ = self.child.wait() => true,
        };
        if has_exited {
            // Its children may hold the pipe open.
            self.group.kill();
            _ = timeout(TIME_TO_EXIT, stdout.read_until(b'\n', buffer)).await;
        }
        match buffer.len() {
            length if length > MAX_MESSAGE_BYTES => Err(End::TooLong),
            length if length == start => Err(End::Closed),
            _ => Ok(()),
        }
    }

    /// Waits for the process to exit, however long it takes.
    pub async fn wait(&mut self) -> Option<ExitStatus> {
        self.child.wait().await.ok()
    }

    /// Waits briefly for the process to exit, and then kills it. It has a status only if it exited.
    pub async fn end(&mut self) -> Option<ExitStatus> {
        let status = timeout(TIME_TO_EXIT, self.wait()).await.ok().flatten();
        self.kill();
        _ = timeout(TIME_TO_EXIT, self.wait()).await;
        status
    }

    fn kill(&mut self) {
        self.group.kill();
        _ = self.child.start_kill();
    }
}
