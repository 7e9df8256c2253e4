//! Makes the recorded calls, one at a time, in the order that they ended.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use anyhow::{Context, Error, Result, anyhow};
use futures_util::StreamExt;

use super::{
    bindings::{AttributeRef, Binding, Bindings},
    compare::{Comparer, Difference},
    ignore::Ignored,
    objects::{Live, Move, Objects},
    report::{Report, show},
    requests::{Answered, Requests},
    run::Replay,
    verdict::diagnostics,
};
use crate::{
    client::{
        catalog::{Catalog, SETTINGS},
        published::name_object,
        rpc,
    },
    harness::{
        cursor::MessageCursor,
        fields::{entries, field, with_field},
        provider_path::{ProviderPath, Running},
        recording::{
            format::{Outline, RecordedCall, Recording, grpc_error},
            marks::with_shape,
            subject::{Part, Subject},
        },
        settings::fit,
    },
    masking::Secrets,
    schema::{Attribute, Contains, Kind, Shape},
    server::Interrupts,
    value::{Path, PathRef, Text, Value},
};

/// More mismatches than this are counted, and not shown.
const MOST_SHOWN: usize = 20;

struct Player<'a> {
    options: &'a Replay,
    has_placeholders: bool,
    target: ProviderPath,
    catalog: Arc<Catalog>,
    ignored: Ignored,
    /// The open connections, each with the settings that it was configured with in the recording.
    connections: HashMap<i64, (Arc<Running>, Value)>,
    bindings: Bindings,
    objects: Objects,
    answered: Answered,
    sent: HashSet<Text>,
    secrets: Secrets,
    has_secrets: bool,
    reported: HashSet<(String, Difference)>,
    mismatches: Vec<String>,
}

/// Plays `recording`. It goes on after a mismatch, so that the recording's deletes still happen.
pub async fn play(
    options: &Replay,
    recording: &Recording,
    target: ProviderPath,
    interrupts: &Interrupts,
) -> Result<Report> {
    let ignored = Ignored::parse(&options.ignored)?;
    let catalog = target.catalog().await?;
    options.settings.check(&*catalog.block(&SETTINGS)?)?;
    let mut player = Player {
        options,
        has_placeholders: recording.header.has_placeholders,
        target,
        catalog,
        ignored,
        connections: HashMap::new(),
        bindings: Bindings::default(),
        objects: Objects::default(),
        answered: Answered::new(),
        sent: HashSet::new(),
        secrets: Secrets::default(),
        has_secrets: false,
        reported: HashSet::new(),
        mismatches: Vec::new(),
    };
    let mut report = Report { is_cut_short: recording.is_cut_short, ..Report::default() };

    // All that can be found wrong without a call is found before any object is made.
    for (line, outline) in &recording.outlines {
        player.check_outline(*line, outline).context(format!("line {line}"))?;
    }
    let shaped = recording.calls.iter().map(|(line, call)| {
        let subject = Subject::of(&player.catalog, &call.method, &call.request);
        let call = player.shape(&subject, call);
        Ok((*line, call.context(format!("line {line} does not fit this provider"))?, subject))
    });
    let calls = shaped.collect::<Result<Vec<_>>>();
    let mut stopped = calls.as_ref().err().map(|error| anyhow!("{error:#}"));
    let calls = calls.unwrap_or_default();

    let last: HashMap<i64, usize> =
        calls.iter().map(|(line, call, _)| (call.connection, *line)).collect();
    for (line, call, subject) in &calls {
        let played = match interrupts.stop.is_cancelled() {
            true => None,
            false => interrupts.abort.run_until_cancelled(player.play(*line, subject, call)).await,
        };
        if let Err(error) = played.unwrap_or_else(|| Err(anyhow!("it was interrupted"))) {
            stopped = Some(error.context(format!("the replay stopped at line {line}")));
            break;
        }
        report.calls += 1;
        if last.get(&call.connection) == Some(line)
            && let Some((plugin, _)) = player.connections.remove(&call.connection)
        {
            plugin.shut_down().await;
        }
    }
    for (plugin, _) in player.connections.values() {
        plugin.shut_down().await;
    }
    player.conclude(report, stopped)
}

impl Player<'_> {
    fn conclude(self, mut report: Report, stopped: Option<Error>) -> Result<Report> {
        for (name, state) in self.objects.remaining().filter(|_| !self.options.is_offline) {
            let block = self.catalog.block(&(Some(Kind::Resource), name.clone()))?;
            report.remaining.push(self.secrets.scrub(&name_object(name, &block, state)).into());
        }
        let count = self.mismatches.len();
        let mut parts: Vec<String> =
            stopped.iter().map(|error| self.secrets.scrub(&format!("{error:#}")).into()).collect();
        if count > 0 {
            let places = if count == 1 { "place" } else { "places" };
            parts.push(format!("the replay differs from the recording in {count} {places}:"));
        }
        parts.extend(self.mismatches.into_iter().take(MOST_SHOWN));
        parts.extend((count > MOST_SHOWN).then(|| format!("… and {} more.", count - MOST_SHOWN)));
        let chosen = self.reported.iter().flat_map(|(label, difference)| {
            difference.chosen.iter().map(move |path| format!("--ignore '{label}.{path}'"))
        });
        let flags = Vec::from_iter(BTreeSet::from_iter(chosen)).join(" ");
        if !flags.is_empty() {
            parts.push(format!("If these differ from run to run, ignore them: {flags}"));
            if self.has_placeholders && self.has_secrets {
                parts.push("If it is derived from a secret, record with --keep-secrets.".into());
            }
        }
        if count > 0 {
            parts.extend(
                self.ignored.unmatched().map(|path| format!("--ignore {path} matched nothing.")),
            );
        }
        if parts.is_empty() {
            Ok(report)
        } else {
            Err(anyhow!(parts.join("\n\n") + &report.notes()))
        }
    }

    /// An attribute may be added to a type, but none that was recorded may change.
    fn check_outline(&mut self, line: usize, outline: &Outline) -> Result<()> {
        let live = self.catalog.outline(&outline.type_name)?;
        let label = &outline.type_name.1;
        let version = self.catalog.version(&outline.type_name);
        let versions = ("version", outline.version.into(), version.into());
        let pairs = entries(&outline.attributes)
            .map(|(path, words)| (path.as_str(), words.clone(), field(&live, path).clone()));
        let heading = format!("line {line}, the schema of {label}");
        for (path, recorded, live) in pairs.chain([versions]) {
            if recorded != live && !self.ignored.covers(label, &Path::attribute("schema")) {
                self.mismatch(&heading, path, [recorded.to_string(), live.to_string()]);
            }
        }
        Ok(())
    }

    fn mismatch(&mut self, heading: &str, path: &str, [recorded, live]: [String; 2]) {
        self.mismatches
            .push(format!("{heading}: {path}\n  recorded: {recorded}\n  live:     {live}"));
    }

    /// `call` with values of the live provider's shapes.
    fn shape(&mut self, subject: &Subject, call: &RecordedCall) -> Result<RecordedCall> {
        let mut shaped = |_: &str, part: Part, value: &Value| match part {
            Part::Value(shape) => with_shape(value, &shape, &PathRef::Root).map_err(Error::from),
            _ => Ok(value.clone()),
        };
        let mut call = call.clone();
        let environment = call.environment.iter().filter(|_| self.options.is_offline);
        for (name, value) in environment.flat_map(entries) {
            let config = with_field(field(&call.request, "config"), name, Some(value.clone()));
            call.request = with_field(&call.request, "config", Some(config));
        }
        let call = subject.map_call(&call, &mut shaped)?;
        if call.method.name() == "PlanResourceChange" {
            let shape = Shape::Object(self.catalog.block(&subject.type_name)?);
            let config = field(&call.request, "config");
            self.bindings.find_references(&subject.label(), config, MessageCursor::root(&shape));
        }
        subject.encode_request(&without_private(subject, &call.request)?)?;
        Ok(call)
    }

    async fn connection(&mut self, call: &RecordedCall) -> Result<(Arc<Running>, Value)> {
        if let Some(open) = self.connections.get(&call.connection) {
            return Ok(open.clone());
        }
        let plugin = Arc::new(self.target.launch().await?);
        if call.method.name() != "GetProviderSchema" {
            plugin.prime(self.catalog.schemas.server_capabilities).await?;
        }
        Ok(self.connections.entry(call.connection).or_insert((plugin, Value::Null)).clone())
    }

    async fn play(
        &mut self,
        line: usize,
        subject: &Subject,
        recorded: &RecordedCall,
    ) -> Result<()> {
        let (plugin, settings) = self.connection(recorded).await?;
        let label = subject.label();
        let heading = format!("line {line}, {} of {label}", recorded.method.name());
        let request = self.with_live_values(subject, recorded)?;
        let no_reply = Value::Null;
        let exchange = (&recorded.request, recorded.replies.first().unwrap_or(&no_reply));

        let prepared = self.objects.prepare(
            subject,
            &settings,
            (&recorded.request, request),
            self.options.allows_existing || self.options.is_offline,
        )?;
        let Move::Send(request, object) = prepared else {
            if matches!(prepared, Move::Refuse) {
                let verb = if field(&recorded.request, "planned_state").is_null() {
                    "delete"
                } else {
                    "update"
                };
                let block = self.catalog.block(&subject.type_name)?;
                let object = name_object(&label, &block, field(&recorded.request, "prior_state"));
                self.mismatches.push(format!(
                    "{heading}: refused to {verb} {object}, which this replay did not create; \
                     record from the object's creation on, or pass --allow-existing"
                ));
            }
            self.objects.learn(subject, &settings, exchange, (&Live::default(), &no_reply, true));
            return Ok(());
        };

        plugin.tap.iter().for_each(|tap| tap.answer_with(&recorded.traffic.exchanges));
        let live = call(&plugin, subject, recorded, request).await?;
        let traffic = plugin.tap.as_ref().map(|tap| tap.take());
        let secrets = traffic.iter().flat_map(|traffic| &traffic.secrets);
        self.secrets.add_all(&Value::list(secrets.cloned().map(Value::String)));
        let reply = live.replies.first().unwrap_or(&no_reply);
        let has_failed =
            diagnostics(reply).iter().any(|d| field(d, "severity").as_str() == Some("ERROR"));
        self.objects.learn(subject, &settings, exchange, (&object, reply, has_failed));
        self.note_secrets(subject, &live)?;

        let mut comparer = Comparer {
            label: &label,
            ignored: &self.ignored,
            bindings: &self.bindings,
            sent: self.has_placeholders.then_some(&self.sent),
            differences: Vec::new(),
            new_bindings: Vec::new(),
        };
        comparer.check(subject, recorded, &live)?;
        let requests = Requests { comparer: &comparer, answered: &mut self.answered };
        let requests =
            traffic.map(|live| requests.compare(&recorded.traffic.exchanges, &live.exchanges));
        let Comparer { differences, new_bindings, .. } = comparer;
        new_bindings.into_iter().for_each(|binding| self.bindings.add(binding));
        for (place, sides) in requests.into_iter().flatten() {
            let [recorded, live] = sides.each_ref().map(|side| Value::string(side));
            let difference = Difference { recorded, live, ..Difference::default() };
            if self.reported.insert((format!("{label} {place}"), difference)) {
                let scrub = |text: String| self.secrets.scrub(&text).into_owned();
                let (place, sides) = (scrub(place), sides.map(scrub));
                self.mismatch(&heading, &place, sides);
            }
        }
        for difference in differences {
            if self.reported.insert((label.clone(), difference.clone())) {
                let path = self.secrets.scrub(&difference.path.to_string()).into_owned();
                self.mismatch(&heading, &path, show(&difference, &self.secrets));
            }
        }
        let crash = if live.error.is_some() && recorded.error.is_none() {
            plugin.crash().await
        } else {
            String::new()
        };
        if crash.is_empty() { Ok(()) } else { Err(anyhow!("the call got no reply{crash}")) }
    }

    /// The request, with live values where its configuration has recorded ones.
    fn with_live_values(&mut self, subject: &Subject, recorded: &RecordedCall) -> Result<Value> {
        let label = subject.label();
        let request = without_private(subject, &recorded.request)?;
        let request =
            subject.map(&recorded.method.request(), &request, &mut |name, part, value| {
                Ok(match part {
                    Part::Value(shape) if matches!(name, "config" | "arguments" | "identity") => {
                        let live = match name {
                            "identity" => {
                                value.map_children(|_, part| self.bindings.identifier(&label, part))
                            }
                            _ => {
                                self.bindings.substitute(&label, value, MessageCursor::root(&shape))
                            }
                        };
                        note_strings(&live, &mut self.sent);
                        live
                    }
                    Part::Other if name == "id" => self.bindings.identifier(&label, value),
                    _ => value.clone(),
                })
            })?;
        let config = field(&request, "config");
        if subject.type_name != SETTINGS || config.fields().is_none() {
            return Ok(request);
        }
        if let (Some(open), "ConfigureProvider") =
            (self.connections.get_mut(&recorded.connection), recorded.method.name())
        {
            open.1 = field(&recorded.request, "config").clone();
        }
        let block = self.catalog.block(&SETTINGS)?;
        let settings = block
            .attributes()
            .iter()
            .zip(config.children())
            .map(|(a, value)| self.setting(a, value));
        let config = config.with_children(settings.collect::<Result<Vec<_>>>()?);
        Ok(with_field(&request, "config", Some(config)))
    }

    /// One of the provider's settings. The real handlers run, so they need the real secrets.
    fn setting(&mut self, attribute: &Attribute, recorded: &Value) -> Result<Value> {
        if recorded.is_unknown() {
            return Ok(recorded.clone());
        }
        let is_placeholder = self.has_placeholders && attribute.is_secret() && !recorded.is_null();
        let own_variable =
            attribute.options().env.as_ref().filter(|_| is_placeholder && !self.options.is_offline);
        let live = match (
            self.options.settings.get(attribute)?,
            own_variable.and_then(|name| std::env::var(name).ok()),
        ) {
            (Some(given), _) => given,
            (None, Some(text)) => fit(attribute, &Value::string(&text))?,
            // Another provider's variables are unknown here, but it reads them when a setting is unset.
            (None, None) if is_placeholder && attribute.optional && self.catalog.full.is_none() => {
                Value::Null
            }
            (None, None) => return Ok(recorded.clone()),
        };
        let site = AttributeRef { label: SETTINGS.1, attribute: attribute.name.clone() };
        self.bindings.add(Binding {
            site,
            recorded: recorded.clone(),
            live: live.clone(),
            is_secret: is_placeholder,
        });
        Ok(live)
    }

    fn note_secrets(&mut self, subject: &Subject, live: &RecordedCall) -> Result<()> {
        let is_ephemeral = subject.type_name.0 == Some(Kind::Ephemeral);
        let mut note = |name: &str, part: Part, value: &Value| {
            match part {
                Part::Value(_) if is_ephemeral && name == "result" => self.secrets.add_all(value),
                Part::Value(Shape::Object(block)) => {
                    self.has_secrets |= block.contains(Contains::SECRET);
                    self.secrets.add(&block, value);
                }
                _ => {}
            }
            Ok(Value::Null)
        };
        subject.map_call(live, &mut note).map(drop)
    }
}

/// Makes the call, and takes as many replies as the engine did.
async fn call(
    plugin: &Running,
    subject: &Subject,
    recorded: &RecordedCall,
    request: Value,
) -> Result<RecordedCall> {
    let bytes = subject.encode_request(&request)?;
    let wanted = if recorded.is_cancelled && recorded.method.is_stream() {
        recorded.replies.len()
    } else {
        usize::MAX
    };
    let path = rpc::path(recorded.method.name(), plugin.protocol());
    let outcomes = match plugin.forward(&path, bytes).await {
        Ok(replies) => replies.take(wanted).collect().await,
        Err(status) => vec![Err(status)],
    };
    let error = outcomes.iter().find_map(|outcome| outcome.as_ref().err()).map(grpc_error);
    let replies = outcomes.into_iter().flatten().map(|reply| subject.decode_reply(reply)).collect();
    Ok(RecordedCall { request, replies, error, ..recorded.clone() })
}

/// A recording only names private data.
fn without_private(subject: &Subject, request: &Value) -> Result<Value> {
    subject.map(&subject.method.request(), request, &mut |_, part, value| {
        Ok(if matches!(part, Part::Private) { Value::string("") } else { value.clone() })
    })
}

fn note_strings(value: &Value, strings: &mut HashSet<Text>) {
    match value.bare() {
        Value::String(text) => _ = strings.insert(text.clone()),
        Value::Map(fields) => strings.extend(fields.names().iter().cloned()),
        _ => {}
    }
    value.children().iter().for_each(|child| note_strings(child, strings));
}
