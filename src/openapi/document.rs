//! An OpenAPI document with the files that it refers to, and the way through a `$ref`.

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use percent_encoding::percent_decode_str;
use serde_saphyr::{Budget, NonFiniteFloatPolicy, Options, options::DuplicateKeyPolicy};
use url::Url;

use super::schemas::Schemas;
use crate::{
    manifest::files::{cannot, read_text},
    value::{ByteSize, MAX_DEPTH, Text, tree::Tree},
};

/// The limit on all of a document's files together.
const MOST_BYTES: usize = 64 << 20;
/// How many `$ref`s may lead from one to the next.
const MOST_HOPS: usize = 32;
/// How many nodes YAML's aliases may add, beyond one for each byte of the file.
const SPARE_NODES: usize = 50_000;

/// A document's files. The first is the one that users named.
pub struct Document {
    files: Vec<File>,
}

struct File {
    path: PathBuf,
    name: String,
    /// A file that can't be read fails only what refers to it.
    tree: Result<Tree>,
    /// Where the part before the `#` of each of its `$ref`s leads.
    links: HashMap<Text, Link>,
}

enum Link {
    File(usize),
    Url,
    OutsideFolder,
    Missing,
}

/// A place in a document.
#[derive(Clone, Copy)]
pub struct Node<'d> {
    document: &'d Document,
    file: &'d File,
    pub schemas: &'d Schemas<'d>,
    pub tree: &'d Tree,
}

impl Document {
    /// Reads the document at `path`, and each file under its folder that a `$ref` names.
    pub fn load(path: &Path) -> Result<Document> {
        let text = read_text(path, MOST_BYTES)?;
        let name = path.display().to_string();
        let tree = parse(path, &text).with_context(|| format!("{name} is not valid"))?;
        check_version(&tree).with_context(|| name.clone())?;

        let beside = Path::new(".").join(path).with_file_name("");
        let folder = fs::canonicalize(&beside).map_err(cannot("find", &beside))?;
        let path = folder.join(path.file_name().unwrap_or_default());
        let mut indexes = HashMap::from([(path.clone(), 0)]);
        let mut files = vec![File { path, name, tree: Ok(tree), links: HashMap::new() }];
        let (mut next, mut bytes) = (0, text.len());
        while let Some(file) = files.get(next) {
            let (base, mut targets) = (file.path.with_file_name(""), BTreeSet::new());
            file.tree.iter().for_each(|tree| add_targets(tree, &mut targets));
            for target in targets {
                let link = match locate(&target, &base, &folder) {
                    Err(link) => link,
                    Ok(path) if indexes.contains_key(&path) => Link::File(indexes[&path]),
                    Ok(path) => {
                        let text = read_text(&path, MOST_BYTES);
                        bytes += text.as_ref().map_or(0, String::len);
                        let limit = ByteSize(MOST_BYTES);
                        ensure!(bytes <= MOST_BYTES, "the document is past the limit of {limit}");
                        let name = path.strip_prefix(&folder)?.display().to_string();
                        let tree = text.and_then(|text| parse(&path, &text));
                        indexes.insert(path.clone(), files.len());
                        files.push(File { path, name, tree, links: HashMap::new() });
                        Link::File(files.len() - 1)
                    }
                };
                files[next].links.insert(target, link);
            }
            next += 1;
        }
        Ok(Document { files })
    }

    pub fn name(&self) -> &str {
        &self.files[0].name
    }

    /// Its top, from which schemas are resolved into `schemas`.
    pub fn root<'d>(&'d self, schemas: &'d Schemas<'d>) -> Node<'d> {
        let file = &self.files[0];
        Node { document: self, file, schemas, tree: file.tree.as_ref().unwrap_or(&Tree::Null) }
    }
}

fn parse(path: &Path, text: &str) -> Result<Tree> {
    let is_yaml = path.extension().is_some_and(|ending| ending == "yaml" || ending == "yml");
    if is_yaml || !text.trim_start().starts_with('{') {
        return parse_yaml(text);
    }
    // JSON is also YAML, whose slower reader takes a number that is too large for a double.
    serde_json::from_str(text).or_else(|error| parse_yaml(text).map_err(|_| error.into()))
}

fn parse_yaml(text: &str) -> Result<Tree> {
    // The usual limits are for small files. These grow with the file, and so still stop a bomb.
    let most = text.len() + SPARE_NODES;
    let mut budget = Budget::default();
    (budget.max_nodes, budget.max_events, budget.max_depth) = (2 * most, 4 * most, MAX_DEPTH);
    (budget.max_aliases, budget.max_anchors, budget.max_merge_keys) = (most, most, most);
    budget.enforce_alias_anchor_ratio = false;
    let mut options = Options::default();
    options.budget = Some(budget);
    options.alias_limits.max_total_replayed_events = most;
    options.duplicate_keys = DuplicateKeyPolicy::LastWins;
    // Otherwise a property called `on`, or a choice `NO`, would be a bool.
    options.strict_booleans = true;
    options.non_finite_float_policy = NonFiniteFloatPolicy::PassThrough;
    options.with_snippet = false;
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        let line = error.location().map_or(1, |location| location.line());
        match error.original_error() {
            serde_saphyr::Error::AliasReplayLimitExceeded { .. } => anyhow!(
                "by line {line}, its YAML aliases repeat far more than the file itself holds; \
                 write what is shared once, and refer to it with $ref"
            ),
            _ => anyhow!("{error}"),
        }
    })
}

fn check_version(root: &Tree) -> Result<()> {
    let version = match ["openapi", "swagger"].map(|key| root.get(key)) {
        [Tree::String(text), _] | [_, Tree::String(text)] => text.to_string(),
        [Tree::Number(number), _] | [_, Tree::Number(number)] => number.to_string(),
        _ => bail!("this is not an OpenAPI document, since it has no key openapi or swagger"),
    };
    ensure!(
        matches!(version.split('.').next(), Some("2" | "3")),
        "its version is {version:?}; give Swagger 2.0, or OpenAPI 3.0 or 3.1"
    );
    Ok(())
}

/// Adds the files that the `$ref`s in `tree` name.
fn add_targets(tree: &Tree, targets: &mut BTreeSet<Text>) {
    if let Tree::String(reference) = tree.get("$ref") {
        targets.extend(reference.split('#').next().filter(|f| !f.is_empty()).map(Text::from));
    }
    let members = tree.members().map(|(_, member)| member);
    members.chain(tree.items()).for_each(|child| add_targets(child, targets));
}

/// The real path of `target`, which a file in `base` names, if it is a file under `folder`.
fn locate(target: &str, base: &Path, folder: &Path) -> Result<PathBuf, Link> {
    if Url::parse(target).is_ok() || target.starts_with("//") {
        return Err(Link::Url);
    }
    let url = Url::from_directory_path(base).ok().and_then(|base| base.join(target).ok());
    let written = url.and_then(|url| url.to_file_path().ok()).ok_or(Link::Missing)?;
    let inside = |path: PathBuf| match path.starts_with(folder) {
        true => Ok(path),
        false => Err(Link::OutsideFolder),
    };
    // Once as it is written, and once past any symbolic link.
    let real = inside(fs::canonicalize(inside(written)?).map_err(|_| Link::Missing)?)?;
    if real.is_file() { Ok(real) } else { Err(Link::Missing) }
}

impl<'d> Node<'d> {
    fn at(self, tree: &'d Tree) -> Node<'d> {
        Node { tree, ..self }
    }

    pub fn root(self) -> Node<'d> {
        self.document.root(self.schemas)
    }

    /// Itself, or `other` if it doesn't exist.
    pub fn or(self, other: Node<'d>) -> Node<'d> {
        if self.exists() { self } else { other }
    }

    pub fn get(self, key: &str) -> Node<'d> {
        self.at(self.tree.get(key))
    }

    pub fn members(self) -> impl Iterator<Item = (&'d str, Node<'d>)> {
        self.tree.members().map(move |(name, member)| (name, self.at(member)))
    }

    pub fn items(self) -> impl Iterator<Item = Node<'d>> {
        self.tree.items().iter().map(move |item| self.at(item))
    }

    pub fn exists(self) -> bool {
        !matches!(self.tree, Tree::Null)
    }

    pub fn is_true(self) -> bool {
        matches!(self.tree, Tree::Bool(true))
    }

    /// Its text, or none if it is no string.
    pub fn text(self) -> &'d str {
        self.tree.text()
    }

    /// What it stands for: itself, unless it is a `$ref`.
    pub fn follow(self) -> Result<Node<'d>> {
        let place =
            |node: Node| format!("the $ref {:?} in {}", node.get("$ref").text(), node.file.name);
        let mut node = self;
        for _ in 0..MOST_HOPS {
            let Tree::String(reference) = node.tree.get("$ref") else { return Ok(node) };
            node = node.target(reference).map_err(|why| anyhow!("{} {why}", place(node)))?;
        }
        bail!("{} is circular", place(self))
    }

    /// What `reference` names, which may be a `$ref` itself.
    pub fn target(self, reference: &str) -> Result<Node<'d>> {
        let (target, pointer) = reference.split_once('#').unwrap_or((reference, ""));
        let file = match self.file.links.get(target) {
            None => self.file,
            Some(Link::File(index)) => &self.document.files[*index],
            Some(Link::Url) => bail!("is a URL, and nothing is fetched"),
            Some(Link::OutsideFolder) => bail!("leads out of the document's folder"),
            Some(Link::Missing) => bail!("names a file that is not there"),
        };
        let mut tree = match &file.tree {
            Ok(tree) => tree,
            Err(error) => bail!("names a file that is not valid: {error:#}"),
        };
        let pointer = percent_decode_str(pointer).decode_utf8_lossy();
        ensure!(pointer.is_empty() || pointer.starts_with('/'), "is not a JSON pointer");
        for step in pointer.split('/').skip(1) {
            let item = step.parse().ok().and_then(|index: usize| tree.items().get(index));
            tree = item.unwrap_or_else(|| tree.get(&step.replace("~1", "/").replace("~0", "~")));
        }
        ensure!(!matches!(tree, Tree::Null), "leads to nothing");
        Ok(Node { file, tree, ..self })
    }
}
