//! How deep an expression may be, and how much one evaluation may build.

use std::time::{Duration, Instant};

use crate::value::{MAX_DEPTH, MAX_OBJECT_BYTES, Value};

/// The levels of an expression. Each bracket, operator and `.name` is one.
pub const MAX_NESTING: usize = 64;
/// What one evaluation may build, with the steps on its way.
pub const MAX_BYTES: usize = MAX_OBJECT_BYTES;
const MAX_TURNS: usize = 1_000_000;
/// What an evaluation gets even past its deadline, since a late answer may hold a new object's ID.
const GRACE: Duration = Duration::from_secs(1);
/// What a value counts for, besides its text.
const BYTES_PER_VALUE: usize = 16;

/// The refusal of an expression past [`MAX_NESTING`].
pub const TOO_DEEP: &str = "this expression nests past the limit of 64 levels; flatten it";

/// The refusal for a limit that an evaluation has passed.
pub type Exceeded = &'static str;

pub const TOO_LARGE: Exceeded = "this builds more than the limit of 64 MiB; make it build less";
const TOO_MANY_TURNS: Exceeded =
    "this is past the limit of 1,000,000 turns of for; nest fewer loops";
const VALUE_TOO_DEEP: Exceeded = "this builds a value past the limit of 128 levels; flatten it";
const TOO_LATE: Exceeded = "this was still being computed at the call's deadline; loop less";

/// What an evaluation has used so far.
#[derive(Default)]
pub struct Budget {
    bytes: usize,
    turns: usize,
    deadline: Option<Instant>,
}

impl Budget {
    pub fn until(deadline: Option<Instant>) -> Budget {
        let deadline = deadline.map(|deadline| deadline.max(Instant::now() + GRACE));
        Budget { deadline, ..Budget::default() }
    }

    pub fn take_turn(&mut self) -> Result<(), Exceeded> {
        self.turns += 1;
        match self.deadline {
            _ if self.turns > MAX_TURNS => Err(TOO_MANY_TURNS),
            Some(deadline) if Instant::now() > deadline => Err(TOO_LATE),
            _ => Ok(()),
        }
    }

    pub fn spend_bytes(&mut self, bytes: usize) -> Result<(), Exceeded> {
        self.bytes += bytes;
        if self.bytes > MAX_BYTES { Err(TOO_LARGE) } else { Ok(()) }
    }

    /// Counts all of `value`: parts that are shared cost nothing now, but will when written out.
    pub fn spend(&mut self, value: &Value) -> Result<(), Exceeded> {
        self.spend_at(value, 0)
    }

    fn spend_at(&mut self, value: &Value, depth: usize) -> Result<(), Exceeded> {
        if depth > MAX_DEPTH {
            return Err(VALUE_TOO_DEEP);
        }
        let text = match value.bare() {
            Value::String(text) => text.len(),
            Value::Number(number) if number.to_i64().is_none() => number.to_string().len(),
            Value::Map(fields) | Value::Object(fields) => {
                fields.names().iter().map(|name| name.len()).sum()
            }
            _ => 0,
        };
        self.spend_bytes(BYTES_PER_VALUE + text)?;
        value.children().iter().try_for_each(|child| self.spend_at(child, depth + 1))
    }
}
