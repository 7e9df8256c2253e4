//! From a document to the files of a manifest.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fmt::Write,
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use globset::{Glob, GlobSet};

use super::{
    context::Context as Shared,
    discovery::{Finder, Lifecycle},
    document::Document,
    lock::{Lock, file_of},
    names::{Namespace, Tails, is_version, snake_case},
    operation::Route,
    payloads::Payloads,
    resource,
    schemas::Schemas,
    settings::provider_block,
    values::{self, VALUES_FILE},
};
use crate::{
    backends::rest::Casing,
    manifest,
    manifest::{FILE_NAME, GENERATED_HEADER, LoadError},
    schema::ProviderSchema,
    value::hcl::{Section, one_line},
};

/// The generated file that only lists what was left out.
pub const SKIPPED_FILE: &str = "skipped.provider.hcl";
/// The limit on the attributes of all types together.
const MOST_ATTRIBUTES: usize = 500_000;

/// What a document gives.
#[derive(Default)]
pub struct Generated {
    pub title: String,
    /// Each file's text, by its name.
    pub files: BTreeMap<String, String>,
    /// The resources, in the order of the document.
    pub resources: Vec<Resource>,
    /// How many `# check:` comments there are.
    pub checks: usize,
    /// Each path that looks like a resource's and gave none, with the reason.
    pub skipped: Vec<String>,
    /// Each other path that nothing uses.
    pub unused: Vec<String>,
    /// The patterns of the document's paths, less those that `--only` leaves out.
    pub wanted: HashSet<String>,
}

pub struct Resource {
    pub file: String,
    /// The lower it is, the less there must be before one can be made.
    pub prerequisites: (usize, usize),
}

impl Generated {
    /// The schema of `provider.hcl` together with the text of one more file.
    pub fn schema_with(&self, text: &str) -> Result<ProviderSchema, LoadError> {
        manifest::parse_schema(&format!("{}{text}", self.files[FILE_NAME]))
    }

    /// Adds a file, if `check` would pass it.
    fn add(&mut self, file: &str, sections: &[Section]) -> Result<()> {
        let mut text = String::from(GENERATED_HEADER);
        for section in sections {
            text.push('\n');
            section.write(&mut text, 0);
        }
        let verdict =
            if file == FILE_NAME { manifest::parse_schema(&text) } else { self.schema_with(&text) };
        if let Err(fault) = verdict {
            bail!(
                "it would not pass `check`: {}",
                fault.to_string().lines().next().unwrap_or_default()
            );
        }
        self.checks += sections.iter().map(Section::count_checks).sum::<usize>();
        self.files.insert(file.into(), text);
        Ok(())
    }

    fn skip(&mut self, route: &Route, reason: &anyhow::Error) {
        self.skipped.push(one_line(&format!("{}: {reason:#}", route.path)));
    }
}

/// Generates the manifest for `document`. What `lock` has decided stays, and it gains
/// what is decided now.
pub fn generate(document: &Document, lock: &mut Lock) -> Result<Generated> {
    let schemas = Schemas::default();
    let root = document.root(&schemas);
    let title = one_line(root.get("info").get("title").text());
    let mut generated = Generated { title, ..Generated::default() };
    let mut routes = Vec::new();
    for (path, item) in
        root.get("paths").follow()?.members().filter(|(path, _)| !path.starts_with("x-"))
    {
        match item.follow() {
            Ok(item) => routes.push(Route::new(path, item)),
            Err(reason) => generated.skip(&Route::new(path, item), &reason),
        }
    }

    let (finder, only) = (Finder::new(&routes), Only::new(&lock.only)?);
    let mut explained = HashSet::new();
    let mut lifecycles = Vec::new();
    for route in &routes {
        match finder.lifecycle(route) {
            Ok(lifecycle) => lifecycles.extend(lifecycle),
            Err(reason) => {
                generated.skip(route, &reason);
                explained.insert(route.path);
            }
        }
    }
    let casing = lock.casing().unwrap_or_else(|| usual_casing(&lifecycles));
    lock.set_casing(casing);
    generated.add(FILE_NAME, &[provider_block(&lock.provider, root, &routes, casing)?])?;

    let shared = Shared::new(&lock.provider, casing, &lifecycles);
    generated.wanted = routes.iter().map(Route::pattern).collect();
    let (mut attributes, mut suggestions) = (0, BTreeMap::new());
    for (lifecycle, name) in lifecycles.iter().zip(type_names(&lifecycles, lock)) {
        let route = lifecycle.route;
        if let Some(reason) = only.passes_over(lifecycle, &lock.provider, &name) {
            generated.unused.push(one_line(&format!("{} ({name}): {reason}", route.path)));
            explained.insert(route.path);
            if !lock.only.is_empty() {
                generated.wanted.remove(&route.pattern());
            }
            continue;
        }
        let file = file_of(&name);
        let history = lock.history.get(&name).cloned().unwrap_or_default();
        let added = resource::blocks(&name, lifecycle, &history, &shared).and_then(|blocks| {
            attributes += blocks.attributes;
            generated.add(&file, &blocks.sections)?;
            suggestions.insert(format!("{}_{name}", lock.provider), blocks.suggestions);
            Ok(())
        });
        ensure!(
            attributes <= MOST_ATTRIBUTES,
            "the types are past the limit of {MOST_ATTRIBUTES} attributes; choose some with --only"
        );
        explained.insert(route.path);
        if let Err(reason) = added {
            generated.skip(route, &reason);
            continue;
        }
        let used = [lifecycle.create, lifecycle.read].into_iter().chain(lifecycle.list);
        explained.extend(used.map(|operation| operation.route.path));
        lock.types.insert(route.pattern(), name);
        let prerequisites =
            (lifecycle.create.route.parameters.len(), route.fixed_segments().count());
        generated.resources.push(Resource { file, prerequisites });
    }
    let unused = routes.iter().filter(|route| !explained.contains(route.path));
    generated.unused.extend(
        unused.map(|route| one_line(&format!("{}: it is no path of a resource", route.path))),
    );

    if generated.resources.is_empty() {
        let wanted = if lock.only.is_empty() { "" } else { " that --only names" };
        let remedy = "a resource needs a path such as /things/{id} with GET and DELETE, and a POST or PUT that creates it";
        let reasons: String =
            generated.skipped.iter().map(|line| format!("\nskipped: {line}")).collect();
        bail!("{} has no resource{wanted}; {remedy}{reasons}", document.name());
    }
    let mut list = String::from(
        "# The paths of the OpenAPI document that the provider leaves out, and why.\n",
    );
    for (label, lines) in [("skipped", &generated.skipped), ("unused", &generated.unused)] {
        list.extend((!lines.is_empty()).then_some('\n'));
        lines.iter().for_each(|line| _ = writeln!(list, "# {label}: {line}"));
    }
    generated.files.insert(SKIPPED_FILE.into(), list);
    generated.files.insert(VALUES_FILE.into(), values::to_text(&suggestions)?);
    Ok(generated)
}

/// The globs of `--only`.
struct Only(GlobSet);

impl Only {
    fn new(patterns: &[String]) -> Result<Only> {
        // In a path, braces are a parameter, and not a glob's alternatives.
        let glob = |pattern: &String| match pattern.starts_with('/') {
            true => Glob::new(&pattern.replace('{', "[{]").replace('}', "[}]")),
            false => Glob::new(pattern),
        };
        let globs: Vec<Glob> = patterns
            .iter()
            .map(glob)
            .collect::<Result<_, _>>()
            .map_err(|error| anyhow!("--only: {error}"))?;
        Ok(Only(GlobSet::new(globs).context("--only")?))
    }

    /// Why the type called `name` is not wanted, if it isn't.
    fn passes_over(
        &self,
        lifecycle: &Lifecycle,
        provider: &str,
        name: &str,
    ) -> Option<&'static str> {
        if self.0.is_empty() {
            return lifecycle.delete.is_none().then(|| match lifecycle.always_exists() {
                true => "it always exists; name it with --only to manage it",
                false => "no request deletes it; name it with --only to manage it",
            });
        }
        let names = [name, &format!("{provider}_{name}"), lifecycle.route.path];
        (!names.iter().any(|name| self.0.is_match(name))).then_some("--only doesn't name it")
    }
}

/// A name for each of `lifecycles`. One that was given before stays, since users' state has it.
fn type_names(lifecycles: &[Lifecycle], lock: &Lock) -> Vec<String> {
    let mut namespace = Namespace::default();
    namespace.claim("skipped");
    let mut kept: BTreeMap<&String, String> =
        lock.types.iter().map(|(pattern, name)| (pattern, namespace.claim(name))).collect();
    let mut names: Vec<Option<String>> =
        lifecycles.iter().map(|l| kept.remove(&l.route.pattern())).collect();
    // Objects come before settings that always exist, which so never lengthen their names.
    let (mut tails, mut by_words) = (Tails::default(), HashMap::new());
    for is_item in [true, false] {
        let is_due = |lifecycle: &Lifecycle| {
            (lifecycle.route.is_item() && lifecycle.delete.is_some()) == is_item
        };
        let all: HashSet<_> =
            lifecycles.iter().filter(|l| is_due(l)).map(Lifecycle::words).collect();
        all.iter().for_each(|words| tails.add(words));
        for (lifecycle, name) in lifecycles.iter().zip(&mut names).filter(|(l, _)| is_due(l)) {
            let words = lifecycle.words();
            let version = lifecycle.route.fixed_segments().rfind(|segment| is_version(segment));
            let name = name.get_or_insert_with(|| match by_words.get(&words).zip(version) {
                // Paths that differ only in their version are told apart by that.
                Some((first, version)) => {
                    namespace.claim(&format!("{first}_{}", snake_case(version)))
                }
                None => namespace.claim(&tails.shortest_unique(&words, &namespace)),
            });
            by_words.entry(words).or_insert(name.clone());
        }
    }
    names.into_iter().flatten().collect()
}

/// The spelling that most properties have, which then need no `field`.
fn usual_casing<'d>(lifecycles: &[Lifecycle<'d>]) -> Casing {
    let payloads = lifecycles.iter().filter_map(|lifecycle| Payloads::of(lifecycle).ok());
    let properties = payloads.flat_map(|payloads| payloads.properties.into_values());
    let properties = properties.take(MOST_ATTRIBUTES);
    let sides = properties.flat_map(|property| property.sent.into_iter().chain(property.answered));
    let fields: HashSet<&str> = sides.map(|side| side.field).collect();
    let votes = |casing: &Casing| {
        fields.iter().filter(|field| casing.spell(&snake_case(field)) == **field).count()
    };
    // Of equals the last wins.
    let all = Casing::NAMES.iter().map(|named| named.0).chain([Casing::Unchanged]);
    all.max_by_key(votes).unwrap_or_default()
}
