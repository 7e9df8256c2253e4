//! `terrashim coerce`.

use std::io::{self, Read};

use anyhow::{Context, Result, anyhow, ensure};

use crate::{
    coerce::{Constraint, Rules, convert},
    manifest::parse_type,
    value::{ByteSize, MAX_MESSAGE_BYTES, json, strip_bom},
};

const EXAMPLES: &str = r#"Examples:
  echo '["80", 443]' | terrashim coerce --type 'set(uint16)'
  echo '[{"x": 1}]' | terrashim coerce --type 'object({ x = string })' --answer"#;

/// Convert the JSON on stdin to a type, as an engine would
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Coerce {
    /// A type as a manifest writes it
    #[arg(long = "type", value_name = "TYPE", value_parser = constraint)]
    constraint: Constraint,
    /// Convert as a handler's answer is converted
    #[arg(long)]
    answer: bool,
}

fn constraint(text: &str) -> Result<Constraint> {
    parse_type(text).map_err(|fault| anyhow!(fault.message))
}

impl Coerce {
    pub fn run(self) -> Result<String> {
        let mut input = String::new();
        let read = io::stdin().take(MAX_MESSAGE_BYTES as u64 + 1).read_to_string(&mut input);
        let size = read.context("can't read stdin")?;
        ensure!(
            size <= MAX_MESSAGE_BYTES,
            "the input is past the limit of {}",
            ByteSize(MAX_MESSAGE_BYTES)
        );
        let rules = if self.answer { Rules::Answer } else { Rules::Engine };
        let value = json::parse(strip_bom(&input).as_bytes())?;
        Ok(json::to_string(&convert(&value, &self.constraint, rules)?))
    }
}
