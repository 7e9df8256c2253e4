//! What a child process writes on stderr: line by line, with the last lines kept to explain its end.

use std::{collections::VecDeque, time::Duration};

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

pub use super::held_log::line_as_text;

const TAIL_LINES: usize = 20;
const TAIL_BYTES: usize = 4 << 10;
/// How long the pipe of a dead process may stay open, held by a child of its own.
pub const LAST_WORDS: Duration = Duration::from_millis(200);

/// The next line of `pipe` as [`line_as_text`] gives it, until the pipe closes.
pub async fn next_line(pipe: &mut (impl AsyncBufRead + Unpin), longest: usize) -> Option<String> {
    let (mut piece, mut line) = (Vec::new(), None);
    while let Ok(1..) = pipe.take(longest as u64 + 1).read_until(b'\n', &mut piece).await {
        line.get_or_insert_with(|| line_as_text(&piece, longest));
        if piece.ends_with(b"\n") {
            break;
        }
        piece.clear();
    }
    line
}

/// The last few lines.
#[derive(Default)]
pub struct Tail(VecDeque<String>);

impl Tail {
    /// Adds a line, and forgets the oldest ones to make room.
    pub fn push(&mut self, line: String) {
        self.0.push_back(line);
        while self.0.len() > TAIL_LINES
            || (self.0.len() > 1 && self.lines().map(str::len).sum::<usize>() > TAIL_BYTES)
        {
            self.0.pop_front();
        }
    }

    /// The lines, oldest first.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }
}
