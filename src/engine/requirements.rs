//! What one file of a configuration asks for: versions of providers, and other modules.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use serde_json::Value as Json;

use crate::{
    expression::{Token, TokenKind, tokens},
    manifest::{
        source::Source,
        syntax::{Expr, Form, Node, parse_file},
    },
};

/// What is asked of the provider that a module calls `name`.
pub struct Requirement {
    pub name: String,
    pub source: Option<String>,
    pub version: Option<String>,
}

/// The few parts of a file that the front reads.
#[derive(Default)]
pub struct Requirements {
    /// The entries of `required_providers`.
    pub required: Vec<Requirement>,
    /// The `provider` blocks that have a version, as old configurations do.
    pub in_blocks: Vec<Requirement>,
    /// The names of its `module` blocks.
    pub modules: Vec<String>,
}

/// The top-level blocks of HCL text.
pub fn parse_blocks(text: &str) -> Result<Vec<Node>> {
    let (source, mut blocks) = (Arc::new(Source::new(String::new(), text.into())), Vec::new());
    let parsed = parse_file(&source, ".", |top| top.blocks, |more| blocks.extend(more));
    parsed.map(|()| blocks).map_err(|problem| anyhow!(problem.message))
}

fn literal(expr: &Expr) -> Result<String> {
    match &expr.form {
        Form::Literal(number) => Ok(number.to_string()),
        _ => expr.string().map_err(|problem| anyhow!(problem.message)),
    }
}

/// Where a top-level block lies, with the tokens of its head and those directly inside it.
fn outline<'a>(
    text: &'a str,
    tokens: &mut impl Iterator<Item = Token<'a>>,
) -> Option<(&'a str, Vec<&'a str>)> {
    let first = tokens.next()?;
    let (mut words, mut depth) = (vec![first.text], 0_usize);
    for token in tokens {
        match token.kind {
            TokenKind::Open => depth += 1,
            TokenKind::Close if depth <= 1 => return Some((&text[first.at..=token.at], words)),
            TokenKind::Close => depth -= 1,
            _ if depth <= 1 => words.push(token.text),
            _ => {}
        }
    }
    Some((&text[first.at..], words))
}

/// The members of a JSON object, or of each in an array, which is how blocks repeat.
fn members(json: &Json) -> Vec<(&String, &Json)> {
    match json {
        Json::Array(items) => items.iter().flat_map(members).collect(),
        _ => json.as_object().into_iter().flatten().filter(|(name, _)| *name != "//").collect(),
    }
}

fn members_named<'a>(json: &'a Json, wanted: &str) -> Vec<&'a Json> {
    members(json).into_iter().filter(|(name, _)| *name == wanted).map(|(_, inner)| inner).collect()
}

impl Requirements {
    /// Only the blocks that matter are parsed, so the rest may use any of the engines' language.
    pub fn of_hcl(text: &str) -> Result<Requirements> {
        let mut found = Requirements::default();
        let mut code = tokens(text).filter(|token| token.kind != TokenKind::Comment);
        while let Some((block, words)) = outline(text, &mut code) {
            match words[..] {
                ["module", name, ..] => found.modules.push(name.trim_matches('"').into()),
                ["terraform", ..] if words.contains(&"required_providers") => {
                    let blocks = parse_blocks(block)?;
                    let inner = blocks.iter().flat_map(|block| &block.blocks);
                    for required in inner.filter(|inner| inner.keyword == "required_providers") {
                        found.add_required(required)?;
                    }
                }
                ["provider", name, ..] if words.contains(&"version") => {
                    let blocks = parse_blocks(block)?;
                    let version = blocks.first().and_then(|block| block.entry("version"));
                    let version = version.map(|entry| literal(&entry.value)).transpose()?;
                    found.in_blocks.push(Requirement {
                        name: name.trim_matches('"').into(),
                        source: None,
                        version,
                    });
                }
                _ => {}
            }
        }
        Ok(found)
    }

    fn add_required(&mut self, block: &Node) -> Result<()> {
        for entry in &block.entries {
            let (source, version) = match &entry.value.form {
                Form::Object(keys) => {
                    let get = |name| {
                        keys.iter().find(|key| key.key == name).map(|key| literal(&key.value))
                    };
                    (get("source").transpose()?, get("version").transpose()?)
                }
                _ => (None, Some(literal(&entry.value)?)),
            };
            self.required.push(Requirement { name: entry.key.to_string(), source, version });
        }
        Ok(())
    }

    pub fn of_json(text: &str) -> Result<Requirements> {
        let json: Json = serde_json::from_str(text).context("it is not valid JSON")?;
        let requirement = |name: &String, source: Option<&Json>, version: Option<&Json>| {
            let text = |json: &Json| json.as_str().map_or_else(|| json.to_string(), String::from);
            Requirement { name: name.clone(), source: source.map(text), version: version.map(text) }
        };
        let labelled = |keyword| members_named(&json, keyword).into_iter().flat_map(members);
        let mut found = Requirements::default();
        found.modules.extend(labelled("module").map(|(name, _)| name.clone()));
        for (name, block) in labelled("provider") {
            let versions = members_named(block, "version").into_iter();
            found.in_blocks.extend(versions.map(|version| requirement(name, None, Some(version))));
        }
        let required = labelled("terraform").filter(|(name, _)| *name == "required_providers");
        for (name, entry) in required.flat_map(|(_, block)| members(block)) {
            let version = if entry.is_object() { entry.get("version") } else { Some(entry) };
            found.required.push(requirement(name, entry.get("source"), version));
        }
        Ok(found)
    }
}
