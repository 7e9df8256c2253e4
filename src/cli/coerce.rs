//! `terrashim coerce`.

use std::io::{self, Read};

use crate::{
    coerce::{Constraint, Rules, convert},
    manifest::parse_type,
    value::{MAX_MESSAGE_BYTES, json},
};

const EXAMPLES: &str = r#"Examples:
  echo '["80", 443]' | terrashim coerce --type 'set(uint16)'
  echo '[{"x": 1}]' | terrashim coerce --type 'object({ x = string })' --answer"#;

/// Convert the JSON on stdin to a type, as an engine would
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Coerce {
    /// A type as a manifest writes it
    #[arg(long = "type", value_name = "TYPE", value_parser = parse_type)]
    constraint: Constraint,
    /// Convert as a handler's answer is converted
    #[arg(long)]
    answer: bool,
}

impl Coerce {
    pub fn run(self) -> Result<String, String> {
        let mut input = String::new();
        let read = io::stdin().take(MAX_MESSAGE_BYTES as u64 + 1).read_to_string(&mut input);
        if read.map_err(|error| format!("can't read stdin: {error}"))? > MAX_MESSAGE_BYTES {
            return Err("the input is past the limit of 256 MiB".into());
        }
        let rules = if self.answer { Rules::Answer } else { Rules::Engine };
        json::parse(input.trim_start_matches('\u{feff}').as_bytes())
            .and_then(|value| convert(&value, &self.constraint, rules))
            .map(|value| json::to_string(&value))
            .map_err(|fault| fault.to_string())
    }
}
