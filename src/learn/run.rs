//! A whole run of `terrashim learn`.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use anyhow::{Context, Result, anyhow, bail, ensure};
use url::Url;

use super::{
    examples, facts,
    files::{File, MAIN_FILE, README_FILE},
    journal::{self, Journal},
    members::Sources,
    proof::Verdict,
    sandbox::{self, Halt, Sandbox},
    search::Obstacle,
    study::{Bench, Study},
    sweep::Sweep,
};
use crate::{
    backends::rest::Tap,
    client::catalog::Catalog,
    expression::{Scope, to_text},
    harness::{
        GivenSettings,
        conformance::{LEARNED_PINS_FILE, PINS_FILE, PREFIX, Pin, Pins, References, Suggestions},
    },
    lifecycle::{self, fill_defaults},
    manifest::{Excerpts, LEARNED_OVERRIDE_FILE, Manifest},
    pipeline::with_environment,
    schema::{Diagnostic, Kind, Numbers, ProviderSchema},
    server::Interrupts,
    value::{PathRef, Text},
};

const GENERATED: &str = "Written by `terrashim learn`, which writes it anew.";

/// What `terrashim learn` is asked to do.
pub struct Learning {
    /// The manifest's folder.
    pub folder: PathBuf,
    /// The API on which experiments are allowed.
    pub sandbox: Url,
    /// The provider's settings.
    pub settings: GivenSettings,
    /// The resource types, or none for all.
    pub resources: Vec<String>,
    /// Decides the names of the objects.
    pub seed: u64,
    /// How many requests each type may take.
    pub budget: usize,
    /// Whether to write nothing, and fail if a file would change.
    pub is_check: bool,
}

/// How a run is getting on. No text here has a sensitive setting in it.
pub enum News<'a> {
    /// The experiments on a type begin, and this many of that many types are done.
    Began(&'a str, usize, usize),
    /// A type's row of the table.
    Ended(String),
    /// Something that the user should know.
    Warning(String),
}

/// A type's row: its result, and what there is to say of it.
struct Row {
    result: &'static str,
    summary: String,
    /// What differs from run to run, and so goes into no file.
    detail: String,
}

fn row(name: &Text, outcome: std::result::Result<&Verdict, &Obstacle>) -> Row {
    let row = |result, summary: &str, detail: &str| Row {
        result,
        summary: summary.into(),
        detail: detail.into(),
    };
    match outcome {
        Ok(Verdict { shortfall: Some((why, detail)), .. }) => row("partly", why, detail),
        Ok(Verdict { subject, .. }) => match subject.facts.len() {
            1 => row("proven", "1 key learned", ""),
            count => row("proven", &format!("{count} keys learned"), ""),
        },
        Err(Obstacle::Skipped(why)) => row("skipped", why, ""),
        Err(Obstacle::Failed(why, detail)) => row("failed", why, detail),
        Err(Obstacle::NeedsExample(names, complaint)) => {
            let said = complaint
                .iter()
                .map(|own| format!("The last error was: {}\n", own.shown()))
                .collect::<String>();
            let nested = |name: &String| match name.rsplit_once('.') {
                Some((outer, last)) => {
                    outer.rsplit('.').fold(format!("{last} = …"), |inner, block| {
                        format!("{block} {{\n  {}\n}}", inner.replace('\n', "\n  "))
                    })
                }
                None => format!("{name} = …"),
            };
            let lines: String = names
                .iter()
                .map(|name| format!("\n  {}", nested(name).replace('\n', "\n  ")))
                .collect();
            let summary = match (complaint, names.join(", ")) {
                (None, names) => format!("no value is known for {names}"),
                (_, names) if names.is_empty() => "the API refuses every create".into(),
                (_, names) => format!("the API refuses every create; pin {names}"),
            };
            row(
                "needs an example",
                &summary,
                &format!("{said}Add to {PINS_FILE}:\nresource \"{name}\" {{{lines}\n}}"),
            )
        }
    }
}

impl Learning {
    /// Runs the experiments and writes their results. It gives a line that sums them up.
    pub async fn run(&self, interrupts: &Interrupts, tell: &dyn Fn(News)) -> Result<String> {
        let (mut bench, schema) = self.open(interrupts)?;
        let sandbox = bench.sandbox.clone();
        let scrubbed = |text: String| sandbox.secrets.scrub(&text).into_owned();
        let is_type = |name: &str| schema.types(Kind::Resource).contains_key(name);
        let [overrides, pins, main, readme] =
            [LEARNED_OVERRIDE_FILE, LEARNED_PINS_FILE, MAIN_FILE, README_FILE]
                .map(|name| File::read(&self.folder, name, is_type));
        let files = [overrides?, pins?, main?, readme?];

        let earlier = sandbox.journal.lock().entries.len();
        if earlier > 0 {
            tell(News::Warning(format!(
                "an earlier run was cut short, so what it left ({earlier} in all) is deleted first"
            )));
            let mut sweep = Sweep::new(&sandbox);
            sweep.thoroughly().await.map_err(stopped)?;
            bench.possible_leftovers = sweep.possible_leftovers;
        }
        bench.first_contact().await.map_err(|error| {
            anyhow!(scrubbed(format!("{error:#}\nNothing was made, and no file was changed.")))
        })?;

        let mut verdicts = BTreeMap::new();
        let work = async {
            let learned = self.study_all(&mut bench, &schema, &mut verdicts, tell).await;
            let mut sweep = Sweep::new(&sandbox);
            sweep.thoroughly().await?;
            sweep.compare_listings().await?;
            let left = sweep.thoroughly().await?;
            bench.possible_leftovers.append(&mut sweep.possible_leftovers);
            Ok((learned, left))
        };
        let unswept = || {
            anyhow!(
                "the run was stopped; {} lists what it left, and the next run deletes that",
                journal::FILE_NAME
            )
        };
        let (learned, left) = interrupts
            .abort
            .run_until_cancelled(work)
            .await
            .ok_or_else(unswept)?
            .map_err(stopped)?;
        bench.possible_leftovers.sort();
        bench.possible_leftovers.dedup();
        for object in &bench.possible_leftovers {
            tell(News::Warning(scrubbed(format!(
                "{object} may have come from this run, but that can't be shown, so it was not deleted"
            ))));
        }
        let left = match left.is_empty() {
            true => String::new(),
            false => format!(
                "\nThese objects could not be deleted. {} lists them, and the next run tries again:\n  {}",
                journal::FILE_NAME,
                left.join("\n  ")
            ),
        };
        let names = learned.map_err(|halt| {
            anyhow!(scrubbed(format!("{}, so no file was changed{left}", stopped(halt))))
        })?;
        ensure!(
            !verdicts.is_empty(),
            scrubbed(format!("no object could be made, so no file was changed{left}"))
        );

        let changed = self.write(files, &bench, &schema, &names, &verdicts)?;
        let proven = verdicts.values().filter(|own| own.shortfall.is_none()).count();
        let summary = format!("{proven} of {} types are proven", names.len());
        match () {
            () if !left.is_empty() => bail!(scrubbed(format!("{summary}{left}"))),
            () if changed.is_empty() => Ok(format!("{summary}. No file has changed.")),
            () if self.is_check => {
                bail!(scrubbed(format!(
                    "{summary}, and these files would change:\n{}",
                    changed.join("\n")
                )))
            }
            () => Ok(format!("{summary}. See {README_FILE}.")),
        }
    }

    /// Reads the manifest and the settings, and makes sure that they lead to the sandbox.
    fn open(&self, interrupts: &Interrupts) -> Result<(Bench, ProviderSchema)> {
        let mut excerpts = Excerpts::of(&self.folder)?;
        for all in excerpts.by_name.values_mut().chain([&mut excerpts.common]) {
            all.retain(|excerpt| excerpt.text_in(LEARNED_OVERRIDE_FILE).is_none());
        }
        let all = excerpts.common.iter().chain(excerpts.by_name.values().flatten());
        let Manifest { schema, routes, .. } =
            Manifest::from_excerpts(&self.folder, all.cloned().collect())?;
        let api = routes.api.context(
            "learn is for a provider with an api block; for one with a handler, use terrashim test",
        )?;
        let catalog = Catalog::of(schema.clone())?;
        for name in &self.resources {
            catalog.block(&(Some(Kind::Resource), name.into()))?;
        }
        let mut pins = Pins::default();
        if self.folder.join(PINS_FILE).exists() {
            pins.add_file(&catalog, &self.folder.join(PINS_FILE))?;
        }

        let ((settings, mut secrets), block) =
            (pins.settings(&catalog, &self.settings)?, &schema.settings.block);
        let whole = with_environment(block, &settings);
        let invalid = |fault| {
            anyhow!(
                "{}\nGive the provider's settings with --setting NAME=VALUE.",
                Diagnostic::invalid("", &fault, block).detail
            )
        };
        lifecycle::validate(block, &whole)
            .errors
            .into_iter()
            .next()
            .map_or(Ok(()), |fault| Err(invalid(fault)))?;
        secrets.add(block, &whole);
        let provider = block
            .to_handler(&fill_defaults(block, &whole), Numbers::default(), &PathRef::Root)
            .map_err(invalid)?;
        let url = api.url.evaluate(&Scope::new().with("provider", provider.clone())).ok();
        let url = url
            .and_then(|url| Url::parse(&to_text(&url.value)?).ok())
            .context("the provider's url is not a URL; check its settings")?;
        let [origin, allowed] = [&url, &self.sandbox].map(|url| url.origin().ascii_serialization());
        ensure!(
            url.origin() == self.sandbox.origin(),
            secrets.scrub(&format!("the provider's url leads to {origin}, and not to the sandbox {allowed}, so nothing was sent; give it the sandbox's settings")).into_owned()
        );

        let mut rng = fastrand::Rng::with_seed(self.seed);
        let sandbox = Sandbox {
            journal: Journal::open(&self.folder, &allowed)?.into(),
            folder: self.folder.clone(),
            mark: PREFIX.chars().chain((0..3).map(|_| rng.digit(36))).collect(),
            tap: Arc::new(Tap::confined()),
            stop: interrupts.stop.clone(),
            budget: self.budget,
            excerpts,
            settings,
            provider,
            secrets,
            connection: Default::default(),
            common_layer: Default::default(),
            listings: Default::default(),
            answered: Default::default(),
            made: Default::default(),
            tally: Default::default(),
        };
        let (references, suggestions) =
            (References::new(&routes.rest_types), Suggestions::read(&self.folder)?);
        let bench = Bench {
            sandbox: Arc::new(sandbox),
            sources: Sources { pins, references, suggestions },
            named: self.resources.iter().map(Text::from).collect(),
            has_sound_probe: false,
            subjects: BTreeMap::new(),
            possible_leftovers: Vec::new(),
            serials: BTreeMap::new(),
            objects: 0,
        };
        Ok((bench, schema))
    }

    /// Studies the chosen types and those that they need, and gives their names.
    async fn study_all(
        &self,
        bench: &mut Bench,
        schema: &ProviderSchema,
        verdicts: &mut BTreeMap<Text, Verdict>,
        tell: &dyn Fn(News),
    ) -> sandbox::Result<Vec<Text>> {
        let all = schema.types(Kind::Resource).keys();
        let width = all.clone().map(|name| name.len()).max().unwrap_or(0);
        let mut names: Vec<Text> = all
            .filter(|name| bench.named.is_empty() || bench.named.contains(name))
            .cloned()
            .collect();
        let mut done = 0;
        while let Some(name) = names.get(done).cloned() {
            tell(News::Began(&name, done, names.len()));
            bench.prepare(&name, &[]).await?;
            if let Ok(subject) = bench.subjects[&name].clone() {
                bench.sandbox.begin_type();
                let verdict = Study::new(bench, subject).conclude().await?;
                for parent in verdict.subject.least.values().flat_map(Pin::referents) {
                    names.extend((!names.contains(parent)).then(|| parent.clone()));
                }
                verdicts.insert(name.clone(), verdict);
            }
            bench.sandbox.begin_type();
            bench.sandbox.may_go_on()?;
            let Row { result, summary, detail } =
                row(&name, bench.subjects[&name].as_ref().map(|_| &verdicts[&name]));
            let detail: String = detail.lines().map(|line| format!("\n    {line}")).collect();
            let line = format!("{:width$}  {result:8}  {summary}{detail}", name.as_str());
            tell(News::Ended(bench.sandbox.secrets.scrub(&line).into()));
            done += 1;
        }
        Ok(names)
    }

    /// Gives each of `names` its parts of the files, and says which files that changes.
    fn write(
        &self,
        files: [File; 4],
        bench: &Bench,
        schema: &ProviderSchema,
        names: &[Text],
        verdicts: &BTreeMap<Text, Verdict>,
    ) -> Result<Vec<String>> {
        let [mut overrides, mut pins, mut main, mut readme] = files;
        for name in names {
            let Row { result, summary, .. } =
                row(name, bench.subjects[name].as_ref().map(|_| &verdicts[name]));
            let verdict = verdicts.get(name);
            let notes = verdict.map(|own| own.subject.notes.join("; ")).unwrap_or_default();
            readme.set_row(name, &[result, &summary, &notes]);
            let proven = verdict.filter(|own| own.shortfall.is_none());
            main.set(name, &proven.map(|own| own.example(verdicts)).unwrap_or_default());
            // What an earlier run has learned is not lost because this one could make no object.
            if let Some(verdict) = verdict {
                overrides.set(name, &facts::to_hcl(name, &verdict.subject.facts));
                pins.set(name, &verdict.pins());
                pins.set_last(name, &verdict.pins_of_parents(verdicts));
            }
        }
        let common = bench.sandbox.common_layer.lock().clone();
        let starts = [
            format!("# {GENERATED} Put your own keys in ../override.hcl.\nformat = 1\n\n{common}"),
            format!("# {GENERATED} Put your own pins in ../{PINS_FILE}.\nformat = 1"),
            format!(
                "# {GENERATED} It has one object of each proven type.\n# format = 1\n\n{}",
                examples::provider(schema)
            ),
            format!(
                "<!-- format = 1 -->\n# What was learned of {}\n\n{GENERATED}\n\n\
                 | type | result | | left for you |\n| --- | --- | --- | --- |",
                schema.name
            ),
        ];
        let written = [overrides, pins, main, readme]
            .into_iter()
            .zip(starts)
            .map(|(file, start)| file.write(&start, self.is_check));
        Ok(written.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }
}

fn stopped(halt: Halt) -> anyhow::Error {
    let (Halt::Run(why) | Halt::Type(why)) = halt;
    anyhow!(why)
}
