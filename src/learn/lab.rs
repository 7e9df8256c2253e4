//! One type, read with the keys that are known so far, and the calls that experiments make of it.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use bytes::Bytes;

use super::{
    complaint::Complaint,
    guard::Guard,
    members::Member,
    sandbox::{Result, Sandbox, is_mutation, status},
};
use crate::{
    backends::rest::{Rest, RestType},
    coerce::{Rules, convert_leniently},
    lifecycle::{self, AnswerSource, Interpretation, Phase},
    manifest::{Excerpt, LEARNED_OVERRIDE_FILE, LoadError, Manifest},
    pipeline::{Outcome, Pipeline, Request, Session},
    schema::{Block, Diagnostic, Kind, Severity},
    value::{Text, Value, ValueError},
};

const AS_AN_ANSWER: Rules = Rules::Overlay { ignore_unknown_keys: true };

pub struct Lab {
    pub guard: Arc<Guard>,
    pub session: Session,
}

/// What came of a create or an update.
#[derive(Clone)]
pub enum Reply {
    Accepted,
    /// The status was 4xx, or nothing was sent.
    Refused(Complaint),
    /// A server error, or no answer. It teaches nothing of the API's rules.
    Unclear(Complaint),
}

impl Reply {
    pub fn complaint(&self) -> Option<&Complaint> {
        match self {
            Reply::Accepted => None,
            Reply::Refused(complaint) | Reply::Unclear(complaint) => Some(complaint),
        }
    }
}

/// An object as an engine would store it.
#[derive(Clone, Default)]
pub struct Stored {
    pub state: Value,
    private: Bytes,
}

pub struct Applied {
    pub reply: Reply,
    pub stored: Stored,
    /// terrashim's own error, which an accepted request may lead to as well.
    pub error: Option<String>,
}

fn first_error(diagnostics: &[Diagnostic]) -> Option<String> {
    let error = diagnostics.iter().find(|own| own.severity == Severity::Error)?;
    Some(format!("{}: {}", error.summary, first_paragraph(&error.detail)))
}

pub fn first_paragraph(text: &str) -> &str {
    text.split("\n\n").next().unwrap_or_default()
}

impl Lab {
    /// Reads the type `name` with `layer` as its learned keys. `appears_within` takes the place of
    /// its own, so that what will never show is not waited for.
    pub fn load(
        sandbox: &Arc<Sandbox>,
        name: &Text,
        layer: &str,
        appears_within: Option<Duration>,
    ) -> std::result::Result<Lab, LoadError> {
        let own = sandbox.excerpts.by_name.get(name).into_iter().flatten();
        let mut excerpts: Vec<Excerpt> =
            sandbox.excerpts.common.iter().chain(own).cloned().collect();
        let text = format!("{}\n{layer}", sandbox.common_layer.lock());
        excerpts.push(Excerpt::of_layer(LEARNED_OVERRIDE_FILE, text));
        let Manifest { mut schema, routes, .. } =
            Manifest::from_excerpts(&sandbox.folder, excerpts)?;
        let (mut api, mut types) = (routes.api.ok_or(LoadError::NoHandler)?, routes.rest_types);
        api.tap = Some(sandbox.tap.clone());
        let declared =
            types.get_mut(&(Kind::Resource, name.clone())).ok_or(LoadError::NoHandler)?;
        if let Some(duration) = appears_within {
            let published = schema.types_mut(Kind::Resource).get_mut(name);
            for own in published.into_iter().chain([&mut declared.schema]) {
                let milliseconds = duration.as_millis();
                own.appears_within =
                    Some(if milliseconds == 0 { "0s".into() } else { format!("{milliseconds}ms") });
            }
        }
        // To name a line in a warning that nobody reads, it would parse the whole manifest again.
        schema.types_mut(Kind::Resource).values_mut().for_each(|own| own.locator = None);
        let rest =
            Rest { api, settings: schema.settings.block.clone(), types, readers: BTreeMap::new() };
        let (name, sandbox) = (name.clone(), sandbox.clone());
        sandbox.journal.lock().layers.insert(name.clone(), layer.into());
        let (exchanges, refusal) = Default::default();
        let guard = Arc::new(Guard { name, rest, sandbox, exchanges, refusal });
        let session = Session::new(Arc::new(Pipeline::new(schema, guard.clone())));
        session.configure(&guard.sandbox.settings);
        Ok(Lab { guard, session })
    }

    pub fn declared(&self) -> &RestType {
        self.guard.declared()
    }

    pub fn block(&self) -> &Arc<Block> {
        &self.declared().schema.block
    }

    pub fn is_in_url(&self, member: &Member) -> bool {
        self.declared().mapping.in_url.contains(&member.names[0])
    }

    /// Plans `config` over `prior`, and applies that in place. A null configuration deletes.
    pub async fn apply(&self, prior: &Stored, config: &Value) -> Result<Applied> {
        let unsent = |error: String| Applied {
            reply: Reply::Refused(Complaint::of_terrashim(&error)),
            stored: prior.clone(),
            error: Some(error),
        };
        let target = self.session.pipeline().target(Kind::Resource, &self.guard.name);
        let target = target.map_err(|missing| anyhow::anyhow!(missing.detail))?;
        if !config.is_null() {
            self.guard.sandbox.may_go_on()?;
            if let Some(fault) = lifecycle::validate(self.block(), config).errors.first() {
                return Ok(unsent(Diagnostic::invalid("", fault, self.block()).detail));
            }
        }
        let Stored { state, private } = prior.clone();
        let mut request =
            Request { prior: state, config: config.clone(), private, ..Request::default() };
        let plan = self.session.plan(target, &request).await;
        if let Some(error) = first_error(&plan.diagnostics) {
            return Ok(unsent(error));
        }
        if !prior.state.is_null() && !plan.replace.is_empty() {
            return Ok(unsent("the change would replace the object".into()));
        }
        if plan.state == prior.state {
            return Ok(Applied { reply: Reply::Accepted, stored: prior.clone(), error: None });
        }
        (request.planned, request.private) = (plan.state, plan.private);
        let Outcome { state, private, diagnostics, .. } =
            self.session.apply(target, &request).await;
        if let Some(halt) = self.guard.refusal.lock().take() {
            return Err(halt);
        }
        let (error, exchanges) = (first_error(&diagnostics), self.guard.exchanges.lock());
        let reply = match exchanges.iter().rfind(|own| is_mutation(own)) {
            None if error.is_none() => Reply::Accepted,
            None => Reply::Refused(Complaint::of_terrashim(error.as_deref().unwrap_or_default())),
            Some(last) => match status(last) {
                Some(..400) => Reply::Accepted,
                Some(400..500) => Reply::Refused(Complaint::of(last)),
                _ => Reply::Unclear(Complaint::of(last)),
            },
        };
        Ok(Applied { reply, stored: Stored { state: state.without_unknowns(), private }, error })
    }

    /// The attributes in a read's `answer`, with null for those that it lacks, and what doesn't fit.
    pub fn convert(&self, answer: &Value) -> (Value, Vec<ValueError>) {
        let (value, faults) = convert_leniently(answer, self.block().constraint(), AS_AN_ANSWER);
        (value.without_unknowns(), faults)
    }

    /// `state` after a refresh that gave `answer`.
    pub fn refreshed(&self, state: &Value, answer: &Value) -> Value {
        let interpretation = Interpretation {
            source: AnswerSource::Read,
            omits_empty: self.declared().schema.omits_empty == Some(true),
            ignore_unknown_keys: true,
        };
        let read = lifecycle::reconcile(self.block(), state, answer, Phase::Read, interpretation);
        read.value.without_unknowns()
    }
}
