//! Where a document is wrong about requests and answers: the keys that make each operation work.

use std::time::{Duration, Instant};

use super::{
    complaint::Complaint,
    facts::Fact,
    guard::{has_mark, over},
    lab::Reply,
    members::{Body, Member, along, is_empty, member_of, with},
    sandbox::{Result, body, is_mutation, status},
    search::{Found, Obstacle},
    study::{Made, Study},
};
use crate::{
    backends::rest::part,
    expression::to_text,
    handler::Method,
    harness::conformance::has_word,
    schema::{Contains, Shape},
    value::{
        Step, Text, Value,
        hcl::{self, member},
    },
};

/// The expression for each part of `json` for which `test` holds, the outermost first.
pub fn places(json: &Value, name: &str, test: &impl Fn(&Value) -> bool) -> Vec<(String, Value)> {
    let (mut found, mut level) = (Vec::new(), vec![(name.to_owned(), json)]);
    for _ in 0..4 {
        found.extend(
            level.iter().filter(|own| test(own.1)).map(|(at, own)| (at.clone(), (*own).clone())),
        );
        let inner = level.iter().flat_map(|(at, own)| match (own.fields(), own.items()) {
            (Some(fields), _) => {
                fields.iter().map(|(name, inner)| (member(at, name), inner)).collect()
            }
            (_, Some([only])) => vec![(format!("{at}[0]"), only)],
            _ => Vec::new(),
        });
        level = inner.collect();
    }
    found
}

impl Study<'_> {
    /// The JSON name of the top-level attribute `name`.
    pub fn field(&self, name: &Text) -> Text {
        let mapping = &self.subject.lab.declared().mapping;
        mapping.keys.of(name).field.clone().flatten().unwrap_or_else(|| mapping.casing.spell(name))
    }

    /// Sees to it that an object of `accepted`, such as `made`, can be identified, read and deleted.
    pub async fn make_it_work(&mut self, accepted: &Body, mut made: Option<Made>) -> Found<()> {
        for _ in 0..12 {
            let error = self.error.clone().unwrap_or_default();
            let (is_changed, why) = match &mut made {
                None => (self.identify(accepted).await?, "its create gives no object"),
                Some(made) if !made.is_read() => (self.find(made).await, "a new one can't be read"),
                Some(made) if self.retype(made) => (true, ""),
                Some(made) => return self.make_delete_work(made.clone()).await,
            };
            if !is_changed {
                return Ok(Err(Obstacle::Failed(why.into(), error)));
            }
            self.tidy().await?;
            made = self.create(accepted).await?.1;
        }
        Ok(Err(Obstacle::Failed(
            "its answers don't fit its attributes".into(),
            self.error.clone().unwrap_or_default(),
        )))
    }

    fn slow_down(&mut self) -> bool {
        let is_news = !std::mem::replace(&mut self.subject.lags, true);
        is_news && self.reload()
    }

    /// Notes that changes take a while to show.
    pub fn learn_lag(&mut self) {
        self.slow_down();
        let declared = self.bench.sources.references.types[&self.subject.name].appears_within();
        if declared < Duration::from_secs(5) {
            self.learn(Fact::of_type(
                "appears_within",
                "\"30s\"",
                "a change showed only in a later read",
            ));
        }
    }

    /// After a create that gave no ID, looks for the object inside its answer.
    async fn identify(&mut self, accepted: &Body) -> Result<bool> {
        let (lab, mark) = (self.lab(), self.bench.sandbox.mark.clone());
        let answer = lab
            .guard
            .exchanges
            .lock()
            .iter()
            .rfind(|own| is_mutation(own))
            .map(|own| body(own).clone());
        let mut ids = lab.declared().address.iter().filter(|names| !accepted.contains_key(*names));
        let (Some(answer), Some([id])) = (answer, ids.next().map(Vec::as_slice)) else {
            return Ok(self.slow_down());
        };
        let (field, is_alone) = (self.field(id), answer.items().is_some_and(|all| all.len() == 1));
        let is_it = |own: &Value| {
            own.get(&field).and_then(to_text).is_some() && (is_alone || has_mark(own, &mark))
        };
        let Some((place, object)) = places(&answer, "response.body", &is_it).into_iter().next()
        else {
            return Ok(false);
        };
        let pending = self.bench.sandbox.journal.lock().entries.last().cloned();
        if let Some(pending) =
            pending.filter(|own| !own.is_confirmed && own.type_name == self.subject.name)
        {
            let sent = pending.object();
            let id_value = |name: &Text| {
                object.get(&field).filter(|_| name == id).cloned().unwrap_or_default()
            };
            let made = over(&sent, &lab.block().object(|_, own| id_value(&own.name)));
            let before = lab.guard.listed_before(&sent).await.unwrap_or_default();
            if before.iter().all(|other| lab.guard.address(other) != lab.guard.address(&made)) {
                lab.guard.adopt(&made, &mark)?;
                self.bench.sandbox.journal.lock().remove(pending.number)?;
            }
        }
        Ok(self.learn(
            Fact::of_type("result", place, "the new object is there in the answer")
                .inside("create"),
        ))
    }

    /// After a read that did not give a new object, looks for why.
    async fn find(&mut self, made: &mut Made) -> bool {
        let (lab, mark) = (self.lab(), self.bench.sandbox.mark.clone());
        let exchanges = lab.guard.exchanges.lock().clone();
        let answers = exchanges.iter().filter(|own| status(own) == Some(200)).map(body);
        for answer in answers {
            for names in lab.declared().names() {
                let Some(ours) = part(&made.config, names).as_str() else { continue };
                let is_recased = |own: &Value| {
                    own.as_str().is_some_and(|own| own != ours && own.eq_ignore_ascii_case(ours))
                };
                if answer.contains(&is_recased) {
                    let seen = "it is listed in another letter case";
                    return self.learn(
                        Fact::of_type("custom_type", "case_insensitive", seen)
                            .at(lab.block(), names),
                    );
                }
            }
            let has_ours = |own: &Value| {
                let mut attributes = lab.block().attributes().iter();
                attributes.any(|attribute| {
                    own.get(&self.field(&attribute.name))
                        .is_some_and(|v| v.as_str().is_some() && has_mark(v, &mark))
                })
            };
            let wrapped = places(answer, "response.body", &has_ours).into_iter().next();
            let is_searched =
                lab.declared().requests(Method::Read).iter().any(|read| read.matching.is_some());
            if let Some((place, _)) =
                wrapped.filter(|(place, _)| place != "response.body" && !is_searched)
            {
                return self.learn(Fact::of_type(
                    "result",
                    place,
                    "the object is there in each answer",
                ));
            }
        }
        let is_found = self.slow_down() && self.look(made).await;
        if is_found {
            self.learn_lag();
        }
        is_found
    }

    /// Gives an attribute the type that the last read of `made` has for it, if that is another.
    pub fn retype(&mut self, made: &Made) -> bool {
        let (block, mut is_changed) = (self.block(), false);
        for fault in self.lab().convert(&made.answer).1 {
            let steps = block.follow(&fault.path).into_iter();
            let names: Vec<Text> = steps
                .filter_map(
                    |(step, ..)| if let Step::Attribute(name) = step { Some(name) } else { None },
                )
                .collect();
            let (Some(attribute), Some(value)) =
                (along(&block, &names).pop(), made.answer.at(&fault.path))
            else {
                continue;
            };
            let is_leaf = matches!(attribute.shape, Shape::Bool | Shape::Number(_) | Shape::String);
            let fact = match value {
                Value::Number(_) if is_leaf => Fact::of_type(
                    "type",
                    "number",
                    "it is answered as a number that its type lacks",
                ),
                Value::String(_) if is_leaf && attribute.custom_type().is_none() => {
                    Fact::of_type("type", "string", "it is answered as text")
                }
                // What users send stays as the document has it.
                _ if attribute.is_settable() => continue,
                _ => Fact::of_type(
                    "type",
                    "string",
                    "it is answered in another form than was declared",
                )
                .and("custom_type", "json")
                .and("handler_type", "any")
                .and("computed", true)
                .and("sensitive", attribute.contains(Contains::SECRET))
                .afresh(),
            };
            is_changed |= self.learn(fact.at(&block, &names));
        }
        is_changed
    }

    async fn make_delete_work(&mut self, made: Made) -> Found<()> {
        let mut applied = self.lab().apply(&made.stored, &Value::Null).await?;
        if let Reply::Refused(complaint) = &applied.reply
            && complaint.is_about_content()
        {
            let block = self.block();
            let named = block.attributes().iter().map(|own| &own.name);
            let named = named.filter(|name| {
                complaint.names(name)
                    && made.stored.state.get(name).is_some_and(|own| !is_empty(own))
            });
            let entries: Vec<(Text, String)> =
                named.map(|name| (self.field(name), format!("self.{name}"))).collect();
            let content = hcl::object(entries.iter().map(|(field, value)| (field, value.clone())));
            if !entries.is_empty()
                && self.learn(
                    Fact::of_type("body", content, "a delete is refused without it")
                        .inside("delete"),
                )
            {
                applied = self.lab().apply(&made.stored, &Value::Null).await?;
            }
        }
        if let Some(complaint) = applied.reply.complaint() {
            return Ok(Err(Obstacle::Failed("its delete is refused".into(), complaint.shown())));
        }
        if !self.lab().declared().has_read() || self.is_seen_gone(&made).await {
            return Ok(Ok(()));
        }
        let why = "a deleted one is not seen to be gone; say with gone how a read shows that";
        Ok(Err(Obstacle::Failed(why.into(), applied.error.unwrap_or_default())))
    }

    /// Reads the deleted object `made` until it is gone, and learns how that shows.
    async fn is_seen_gone(&mut self, made: &Made) -> bool {
        const USUAL: &str = "contains([404, 410], response.status)";
        let declared = self.bench.sources.references.types[&self.subject.name].appears_within();
        let (began, longest) = (Instant::now(), (2 * declared).max(Duration::from_secs(3)));
        while began.elapsed() < longest && !self.bench.sandbox.stop.is_cancelled() {
            let lab = self.lab();
            let sighting = lab.guard.look(&made.stored.state).await;
            let last = lab.guard.exchanges.lock().last().cloned();
            let gone = match (sighting, last) {
                (Ok(None), _) => {
                    if began.elapsed() > declared && self.subject.lingers {
                        let time = format!("\"{}s\"", (4 * declared).as_secs().max(30));
                        self.learn(Fact::of_type(
                            "appears_within",
                            time,
                            "a deleted object could be read for longer",
                        ));
                    }
                    return true;
                }
                (Ok(Some(seen)), Some(last)) => {
                    let at = places(body(&last), "response.body", &|own| *own == seen.json)
                        .into_iter()
                        .next();
                    let flag = at.and_then(|(at, _)| deletion_flag(&at, &made.json, &seen.json));
                    flag.map(|flag| {
                        (
                            format!("{USUAL} || {flag}"),
                            "a deleted object is still read, with this in it".to_owned(),
                        )
                    })
                }
                (Err(_), Some(last))
                    if self.bench.has_sound_probe
                        && matches!(status(&last), Some(400 | 403 | 422)) =>
                {
                    let status = status(&last).unwrap_or_default();
                    let seen = format!("a read of a deleted object is answered with {status}");
                    Some((format!("contains([404, 410, {status}], response.status)"), seen))
                }
                _ => return false,
            };
            match gone {
                Some((gone, seen))
                    if !self.learn(Fact::of_type("gone", &gone, &seen).inside("read")) =>
                {
                    return false;
                }
                Some(_) => continue,
                None => self.subject.lingers = true,
            }
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
        false
    }

    /// Tries to make updates work, while none has been accepted. The one of `made` to `wanted` was
    /// refused with `complaint`. It gives the reply to one that fared better.
    pub async fn make_update_work(
        &mut self,
        made: &mut Made,
        wanted: &Body,
        complaint: &Complaint,
    ) -> Result<Option<Reply>> {
        let lab = self.lab();
        // A member that may be a number or a text must go back as it came.
        let is_retold = |own: &&Member| {
            let is_text = matches!(own.attribute.shape, Shape::String)
                && own.attribute.custom_type().is_none();
            is_text
                && !wanted.contains_key(&own.names)
                && member_of(lab.block(), &made.answer, &own.names).as_number().is_some()
        };
        if let Some(names) =
            self.blamed(wanted, complaint).into_iter().find(is_retold).map(|own| own.names.clone())
        {
            let seen = "it is answered as a number, and refused when that goes back as text";
            let fact = Fact::of_type("custom_type", "json", seen).and("handler_type", "any");
            if self.learn(fact.at(lab.block(), &names)) {
                match self.update(made, wanted).await? {
                    Reply::Accepted => return Ok(Some(Reply::Accepted)),
                    _ => self.unlearn(),
                }
            }
        }
        let [update] = lab.declared().requests(Method::Update) else { return Ok(None) };
        let blamed = self.blamed(wanted, complaint).into_iter();
        let missing: Vec<Member> = blamed
            .filter(|own| own.names.len() == 1 && !wanted.contains_key(&own.names))
            .cloned()
            .collect();
        let repeated = missing.iter().map(|own| self.field(&own.names[0]));
        let repeated: Vec<Text> = repeated
            .filter(|field| made.json.get(field).is_some_and(|own| !own.is_null()))
            .collect();
        let is_wrong_method = matches!(complaint.status, 405 | 501);
        let fact = if is_wrong_method {
            let other = if update.method == http::Method::PUT { "PATCH" } else { "PUT" };
            Some(Fact::of_type(
                "method",
                hcl::quote(other),
                format!("{} is answered with {}", update.method, complaint.status),
            ))
        } else {
            let entries =
                hcl::object(repeated.iter().map(|field| (field, member("current", field))));
            let fact = Fact::of_type(
                "body",
                format!("merge({entries}, fields)"),
                "an update that doesn't repeat this is refused",
            );
            Some(fact).filter(|_| !repeated.is_empty() && update.written_body().is_none())
        };
        if fact.is_some_and(|fact| self.learn(fact.inside("update"))) {
            match self.update(made, wanted).await? {
                Reply::Accepted => return Ok(Some(Reply::Accepted)),
                // It is the method that the API takes, and only this change that it doesn't.
                Reply::Refused(other) if is_wrong_method && other.is_about_content() => {
                    return Ok(Some(Reply::Refused(other)));
                }
                _ => self.unlearn(),
            }
        }
        if complaint.is_about_content() && self.takes_only_changes(made, wanted).await? {
            return Ok(Some(Reply::Accepted));
        }
        let members = self.subject.members.clone();
        let settable: Vec<&Member> =
            missing.iter().filter(|own| !own.values.is_empty() && !own.is_object()).collect();
        let add = |body: &Body| {
            settable
                .iter()
                .fold(body.clone(), |body, own| with(&members, &body, &own.names, &own.values[0]))
        };
        if settable.is_empty() || !matches!(self.update(made, &add(wanted)).await?, Reply::Accepted)
        {
            return Ok(None);
        }
        self.subject.least = add(&self.subject.least);
        let names: Vec<String> = settable.iter().map(|own| own.name()).collect();
        self.note(format!("an update is refused unless {} is set", names.join(" and ")));
        Ok(Some(Reply::Accepted))
    }

    /// Learns `body = changes`, if the update to `wanted` is then accepted and erases nothing.
    async fn takes_only_changes(&mut self, made: &mut Made, wanted: &Body) -> Result<bool> {
        let lab = self.lab();
        let is_plain_patch = matches!(lab.declared().requests(Method::Update),
            [update] if update.method == http::Method::PATCH && update.written_body().is_none());
        let seen = "an update that repeats a member is refused, and one that doesn't keeps it";
        if !is_plain_patch || !self.learn(Fact::of_type("body", "changes", seen).inside("update")) {
            return Ok(false);
        }
        let unchanged = made.body.iter().filter(|(names, pin)| wanted.get(*names) == Some(pin));
        let unchanged: Vec<_> =
            unchanged.map(|(names, _)| (names.clone(), self.seen(made, names))).collect();
        let is_merged = matches!(self.update(made, wanted).await?, Reply::Accepted)
            && unchanged.iter().all(|(names, before)| self.seen(made, names) == *before);
        if !is_merged {
            self.unlearn();
        }
        Ok(is_merged)
    }
}

/// The condition on the object at `place` that says it is deleted, if `after` has one that `before` lacks.
fn deletion_flag(place: &str, before: &Value, after: &Value) -> Option<String> {
    const WORDS: &str = "deleted removed trashed archived";
    let mut changed =
        after.fields()?.iter().filter(|(name, value)| before.get(name) != Some(value));
    changed.find_map(|(name, value)| {
        let (at, was_empty) = (member(place, name), before.get(name).is_none_or(Value::is_null));
        let is_named = has_word(&heck::ToSnakeCase::to_snake_case(name.as_str()), WORDS);
        match value {
            Value::Bool(true) if is_named => Some(format!("{at} == true")),
            Value::String(text) if has_word(&text.to_lowercase(), WORDS) => {
                Some(format!("{at} == {}", hcl::quote(text)))
            }
            Value::String(_) if is_named && was_empty => Some(format!("{at} != null")),
            _ => None,
        }
    })
}
