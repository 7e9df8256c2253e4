//! Overlay files: rules that say when two values of another provider's attribute mean the same.

use std::{
    collections::{BTreeMap, BTreeSet, btree_map::Entry},
    env,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Result, ensure};
use ring::digest::{Context, SHA256};

use crate::{
    client::schemas::Schemas,
    engine::{
        checksum::hex,
        lock::{Locked, names},
        version::Constraint,
    },
    expression::{TokenKind, tokens},
    manifest::{
        Grammar, Reader,
        files::read_text,
        source::{ManifestError, Source},
        syntax::{Expr, Node, parse_file},
    },
    schema::{Attribute, Block, Shape, Syntax},
    spelling::suggest,
    value::{MAX_DEPTH, MAX_MESSAGE_BYTES, Text},
};

const FILE_NAME: &str = "overlay.hcl";
const VARIABLE: &str = "TERRASHIM_OVERLAY";
const FORMAT: u64 = 1;

pub const KEYS: &[&str] = &["custom_type", "normalize", "key", "ignore_added"];
const FILE: Grammar = Grammar { is_named: false, keys: &[&["format"]], blocks: &["overlay"] };
const OVERLAY: Grammar = Grammar { is_named: true, keys: &[&["versions"]], blocks: &["resource"] };
const RESOURCE: Grammar = Grammar { is_named: true, keys: &[], blocks: &["attribute"] };
const ATTRIBUTE: Grammar = Grammar { is_named: true, keys: &[KEYS], blocks: &[] };

/// The `overlay` blocks of one command. They are sound as far as can be told with no schema.
pub struct Overlays {
    sources: Vec<Arc<Source>>,
    blocks: Vec<Node>,
    /// They come from the environment, and so may be meant for other folders' providers too.
    is_shared: bool,
    /// Of their words, so that comments and layout don't count.
    pub checksum: String,
}

/// One provider's rules.
#[derive(Default)]
pub struct Rules {
    /// Each resource that has any, with the rules on its attributes.
    pub resources: BTreeMap<String, Arc<Block>>,
    /// Each rule's name, as `TYPE.PATH`.
    pub names: BTreeSet<String>,
}

fn label(node: &Node) -> &str {
    node.labels.first().map_or("", Text::as_str)
}

fn check_format(expr: &Expr) -> Result<(), ManifestError> {
    match expr.count()? {
        FORMAT => Ok(()),
        _ => {
            Err(expr.problem(format!("this terrashim reads only format {FORMAT}; use a newer one")))
        }
    }
}

fn constraint(expr: &Expr) -> Result<Constraint, ManifestError> {
    expr.string()?.parse().map_err(|error: anyhow::Error| expr.problem(error.to_string()))
}

impl Overlays {
    /// Reads the files that flags name, or else the variable, or else the one in `folder`.
    pub fn read(flagged: &[PathBuf], folder: &Path) -> Result<Overlays> {
        let variable =
            env::var_os(VARIABLE).filter(|value| flagged.is_empty() && !value.is_empty());
        let usual = folder.join(FILE_NAME);
        let paths: Vec<PathBuf> = match &variable {
            Some(value) => env::split_paths(value).filter(|path| path != Path::new("")).collect(),
            None if flagged.is_empty() && usual.exists() => vec![usual],
            None => flagged.to_vec(),
        };
        let mut checksum = Context::new(&SHA256);
        let read = |path: &PathBuf| {
            let name = path.strip_prefix(".").unwrap_or(path).display().to_string();
            let text = read_text(path, MAX_MESSAGE_BYTES)?;
            for word in tokens(&text).filter(|token| token.kind != TokenKind::Comment) {
                checksum.update(format!("{}\0", word.text.replace('\r', "")).as_bytes());
            }
            Ok(Source::new(name, text))
        };
        let sources = Source::in_sequence(paths.iter().map(read).collect::<Result<_>>()?);
        let (mut reader, mut blocks) = (Reader::default(), Vec::new());
        for source in &sources {
            let parsed = parse_file(source, ".", std::convert::identity, |top| {
                reader.open(&top, &FILE);
                reader.get(&top, "format", check_format);
                blocks.extend(top.blocks.into_iter().filter(|block| block.keyword == "overlay"));
            });
            reader.problems.extend(parsed.err());
        }
        blocks.iter().for_each(|overlay| check_form(&mut reader, overlay));
        let checksum = hex(checksum.finish());
        let overlays = Overlays { sources, blocks, is_shared: variable.is_some(), checksum };
        overlays.refuse_any(&reader.problems)?;
        Ok(overlays)
    }

    fn refuse_any(&self, problems: &[ManifestError]) -> Result<()> {
        let shown: Vec<String> =
            self.sources.iter().flat_map(|source| source.report(problems, &[])).collect();
        ensure!(problems.is_empty(), "{}", shown.join("\n\n"));
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    fn of<'a>(&'a self, source: &'a str) -> impl Iterator<Item = &'a Node> {
        self.blocks.iter().filter(move |overlay| names(label(overlay), source))
    }

    /// Whether any overlay is for the provider at the whole address `source`.
    pub fn name(&self, source: &str) -> bool {
        self.of(source).next().is_some()
    }

    /// Refuses an overlay whose provider is none of `sources`, which would do nothing in silence.
    pub fn check_providers(&self, sources: &[String]) -> Result<()> {
        let is_stray = |overlay: &&Node| {
            !self.is_shared && !sources.iter().any(|source| names(label(overlay), source))
        };
        let known = sources.iter().map(|source| source.split_once('/').map_or("", |parts| parts.1));
        let problem = |overlay: &Node| {
            let hint = suggest(label(overlay), known.clone());
            ManifestError::new(
                overlay.at,
                format!("the lock file has no provider {}; {hint}", label(overlay)),
            )
        };
        self.refuse_any(&self.blocks.iter().filter(is_stray).map(problem).collect::<Vec<_>>())
    }

    /// The rules for one provider, held to its version and its schema.
    pub fn rules(&self, locked: &Locked, schemas: &Schemas) -> Result<Rules> {
        let (mut reader, mut rules) = (Reader::default(), Rules::default());
        for overlay in self.of(&locked.source) {
            let is_allowed = reader.get(overlay, "versions", |expr| {
                let Locked { source, version, .. } = locked;
                let message = format!(
                    "{source} is at {version}; see which rules it still needs, then change this"
                );
                constraint(expr)?
                    .allows(version)
                    .then_some(true)
                    .ok_or_else(|| expr.problem(message))
            });
            if is_allowed.is_some() || overlay.entry("versions").is_none() {
                for resource in &overlay.blocks {
                    rules.add(&mut reader, resource, schemas)?;
                }
            }
        }
        self.refuse_any(&reader.problems)?;
        Ok(rules)
    }
}

fn check_form(reader: &mut Reader, overlay: &Node) {
    let parts = reader.open(overlay, &OVERLAY).split('/').count();
    if overlay.labels.len() == 1 && !matches!(parts, 2 | 3) {
        reader.refuse(overlay.at, "this is no provider's address; write it like \"hashicorp/aws\"");
    }
    reader.get(overlay, "versions", constraint);
    for resource in overlay.blocks.iter().filter(|block| block.keyword == "resource") {
        reader.open(resource, &RESOURCE);
        for rule in resource.blocks.iter().filter(|block| block.keyword == "attribute") {
            let noted = reader.problems.len();
            let name = reader.open(rule, &ATTRIBUTE);
            if rule.entries.is_empty() {
                reader.refuse(
                    rule.at,
                    format!("this rule says nothing; add one of {}", KEYS.join(", ")),
                );
            } else if reader.problems.len() == noted {
                reader.amend(rule, &mut Attribute::new(name, Shape::Any, Syntax::Typed));
            }
        }
    }
}

impl Rules {
    fn add(&mut self, reader: &mut Reader, resource: &Node, schemas: &Schemas) -> Result<()> {
        let name = label(resource);
        let block = match self.resources.entry(name.into()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(room) => match schemas.resource(name)? {
                Some(block) => room.insert(block.into()),
                None => {
                    let hint = closest(name, schemas.resource_names().into_iter());
                    reader.refuse(
                        resource.at,
                        format!("the provider has no resource {name}; {hint}"),
                    );
                    return Ok(());
                }
            },
        };
        for rule in &resource.blocks {
            if !self.names.insert(format!("{name}.{}", label(rule))) {
                reader
                    .refuse(rule.at, format!("{} has a rule already; merge the two", label(rule)));
                continue;
            }
            let path: Vec<&str> = label(rule).splitn(MAX_DEPTH, '.').collect();
            match with_rule(block, &path, rule, reader) {
                Ok(amended) => *block = amended.into(),
                Err(problem) => reader.problems.push(problem),
            }
        }
        Ok(())
    }
}

/// As [`suggest`], but a large provider's names are too many to list.
fn closest<'a>(written: &str, known: impl Iterator<Item = &'a str>) -> String {
    let mut known: Vec<&str> = known.collect();
    known.sort_by_cached_key(|name| strsim::levenshtein(written, name));
    suggest(written, known.into_iter().take(10))
}

/// `block`, with the keys of `rule` on the attribute at `path`.
fn with_rule(
    block: &Block,
    path: &[&str],
    rule: &Node,
    reader: &mut Reader,
) -> Result<Block, ManifestError> {
    let Some((name, rest)) = path.split_first() else { return Ok(block.clone()) };
    let position = block.position(name).ok_or_else(|| {
        let hint = closest(name, block.names().iter().map(Text::as_str));
        ManifestError::new(rule.at, format!("there is no attribute {name}; {hint}"))
    })?;
    let mut attributes = block.attributes().to_vec();
    let attribute = &mut attributes[position];
    if attribute.write_only {
        return Err(ManifestError::new(
            rule.at,
            format!("{name} is write-only, and so never compared; remove this rule"),
        ));
    }
    if rest.is_empty() {
        reader.amend(rule, attribute);
        for fault in attribute.check_equality() {
            reader.refuse(rule.entry(fault.key).map_or(rule.at, |entry| entry.at), fault.message);
        }
    } else {
        let Shape::Object(inner) = attribute.shape.innermost() else {
            let message = format!("{name} has no attributes inside; end the path there");
            return Err(ManifestError::new(rule.at, message));
        };
        let amended = Shape::Object(with_rule(inner, rest, rule, reader)?.into());
        attribute.shape = attribute.shape.map_inside(&|_| amended.clone());
    }
    Ok(block.with_attributes(attributes))
}
