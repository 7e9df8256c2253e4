//! Log lines that wait for their call to end, since its answer may bring secrets to mask.

use std::collections::VecDeque;

use tracing::Level;

use crate::value::ByteSize;

const MAX_LINES: usize = 1000;
const MAX_BYTES: usize = 1 << 20;

/// A line as text. One past `longest` is left out whole: a secret that was cut could not be masked.
pub fn line_as_text(line: &[u8], longest: usize) -> String {
    if line.len() > longest {
        return format!("(a line of more than {} was left out)", ByteSize(longest));
    }
    String::from_utf8_lossy(line).trim_end().into()
}

/// The newest lines, within both limits.
#[derive(Default)]
pub(super) struct HeldLog {
    lines: VecDeque<(Level, String)>,
    bytes: usize,
    dropped: u64,
}

impl HeldLog {
    pub fn push(&mut self, level: Level, line: &str) {
        self.lines.push_back((level, line.into()));
        self.bytes += line.len();
        while self.lines.len() > MAX_LINES || self.bytes > MAX_BYTES {
            self.bytes -= self.lines.pop_front().map_or(0, |(_, oldest)| oldest.len());
            self.dropped += 1;
        }
    }

    /// The lines, after one that counts those that were dropped.
    pub fn into_lines(self) -> impl Iterator<Item = (Level, String)> {
        let note = format!("({} earlier lines were left out)", self.dropped);
        (self.dropped > 0).then_some((Level::WARN, note)).into_iter().chain(self.lines)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_lines_are_kept_within_both_limits() {
        for (length, kept) in [(8, 1000), (16 << 10, 64)] {
            let mut log = HeldLog::default();
            (0..1500).for_each(|number| log.push(Level::INFO, &format!("{number:length$}")));
            let lines: Vec<String> = log.into_lines().map(|(_, line)| line).collect();
            assert_eq!(lines[0], format!("({} earlier lines were left out)", 1500 - kept));
            assert_eq!((lines.len(), lines[kept].trim()), (1 + kept, "1499"));
        }
    }
}
