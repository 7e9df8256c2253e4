//! Looks into a handler's pipes without reading from them. Only Unix can.

#[cfg(not(unix))]
pub(super) use elsewhere::{InputPipe, waiting_in};
#[cfg(unix)]
pub(super) use unix::{InputPipe, waiting_in};

#[cfg(unix)]
mod unix {
    use std::{
        io::{self, PipeReader},
        os::fd::{AsFd, OwnedFd},
    };

    use tokio::process::{ChildStdin, Command};

    /// How many bytes were written to `pipe` and not yet read.
    pub fn waiting_in(pipe: impl AsFd) -> usize {
        rustix::io::ioctl_fionread(pipe).map_or(0, |count| count as usize)
    }

    /// A copy of the end that a handler reads from. It outlives the handler.
    pub struct InputPipe(PipeReader);

    impl InputPipe {
        /// Gives `command` its stdin. The second result is the end to write to.
        pub fn attach(command: &mut Command) -> io::Result<(InputPipe, Option<ChildStdin>)> {
            let (reader, writer) = io::pipe()?;
            command.stdin(reader.try_clone()?);
            Ok((InputPipe(reader), Some(ChildStdin::from_std(OwnedFd::from(writer).into())?)))
        }

        /// Whether the handler has read none of the last `count` bytes that were written.
        pub fn still_holds(&self, count: usize) -> bool {
            waiting_in(&self.0) >= count
        }
    }
}

#[cfg(not(unix))]
mod elsewhere {
    use std::{io, process::Stdio};

    use tokio::process::{ChildStdin, ChildStdout, Command};

    pub fn waiting_in(_: &ChildStdout) -> usize {
        0
    }

    pub struct InputPipe;

    impl InputPipe {
        pub fn attach(command: &mut Command) -> io::Result<(InputPipe, Option<ChildStdin>)> {
            command.stdin(Stdio::piped());
            Ok((InputPipe, None))
        }

        pub fn still_holds(&self, _: usize) -> bool {
            false
        }
    }
}
