//! The first requests of a run: whether the API is there, and whether its probe proves anything.

use std::{sync::Arc, time::Duration};

use anyhow::{Result, bail};

use super::{
    facts::{self, Fact},
    lab::{Lab, first_paragraph},
    sandbox::{Sandbox, status},
    study::Bench,
};
use crate::{
    backends::rest::{PathTemplate, Probe, Request, Rest, Target},
    expression::TemplatePart,
    handler::Method,
    value::{Text, Value, hcl},
};

/// Sends the GET `request`, and gives its status.
async fn ask(lab: &Lab, request: &Request, has_credentials: bool) -> Option<i64> {
    let (guard, mut request) = (&lab.guard, request.clone());
    let (mut call, mut api) =
        (guard.call_about(Method::Read, &Value::Null), guard.rest.api.clone());
    if !has_credentials {
        (api.login, api.query, request.headers, request.query) =
            (None, None, Vec::new(), Vec::new());
        call.context = Arc::default();
    }
    let (settings, types) = (guard.rest.settings.clone(), guard.rest.types.clone());
    _ = Rest { api, settings, types, readers: Default::default() }.send(&call, &request).await;
    guard.sandbox.traffic().last().and_then(status)
}

impl Bench {
    /// Lists each collection that has no parent, and fails if that shows a wrong URL or credentials.
    pub async fn first_contact(&mut self) -> Result<()> {
        let sandbox: Arc<Sandbox> = self.sandbox.clone();
        let types = self.sources.references.types.iter();
        let names: Vec<Text> = types
            .filter(|(_, own)| own.schema.hooks.is_empty())
            .map(|(name, _)| name.clone())
            .collect();
        let (mut statuses, mut listable, mut errors, mut probe) =
            (Vec::new(), Vec::new(), Vec::new(), None);
        for (index, name) in names.iter().enumerate() {
            let declared = &self.sources.references.types[name];
            let create = declared.requests(Method::Create).first();
            let is_outermost = create.is_some_and(|create| {
                create.path_expressions().count() <= usize::from(create.names_one())
            });
            if index > 0 && !is_outermost {
                continue;
            }
            let lab = Lab::load(&sandbox, name, "", Some(Duration::ZERO))?;
            if let (0, Probe::Declared(declared)) = (index, &lab.guard.rest.api.probe) {
                let sent = lab
                    .guard
                    .rest
                    .send(&lab.guard.call_about(Method::Read, &Value::Null), declared)
                    .await;
                let status = sandbox.traffic().last().and_then(status);
                if let Err(error) = sent {
                    let detail = first_paragraph(&error.detail);
                    bail!("{}: the probe {}. {detail}", explain(status), error.message);
                }
                probe = Some(matches!(ask(&lab, declared, false).await, Some(401 | 403 | 404)));
            }
            if is_outermost {
                let listed = lab.guard.list(&Value::Null).await;
                let last = lab.guard.exchanges.lock().last().cloned();
                // A type for which nothing was sent says nothing of the API.
                statuses.extend(last.as_ref().map(status));
                if let (Err(error), Some(None)) = (&listed, last.as_ref().map(status)) {
                    let detail = first_paragraph(&error.detail);
                    bail!("{}: {}. {detail}", explain(None), error.message);
                }
                errors.extend(listed.as_ref().err().map(|error| error.message.clone()));
                let line = last.and_then(|last| last.line.strip_prefix("GET ").map(Text::from));
                sandbox
                    .listings
                    .lock()
                    .insert((name.clone(), lab.guard.in_url(&Value::Null)), listed.clone().ok());
                listable.extend(
                    line.filter(|_| listed.is_ok() && listable.len() < 3).map(|path| (lab, path)),
                );
            }
        }
        let is_refused = |status: &Option<i64>| matches!(status, Some(401 | 403));
        let is_elsewhere = |status: &Option<i64>| *status == Some(404);
        if probe.is_none()
            && !statuses.is_empty()
            && (statuses.iter().all(is_refused)
                || statuses.len() > 1 && statuses.iter().all(is_elsewhere))
        {
            bail!("{}: {}", explain(statuses[0]), errors.first().map_or("", String::as_str));
        }
        self.has_sound_probe = probe == Some(true);
        for (lab, path) in listable.iter().filter(|_| probe != Some(true)) {
            let (Probe::Declared(known) | Probe::PathsAbove(known)) = &lab.guard.rest.api.probe
            else {
                break;
            };
            let target = Target::Path(PathTemplate(vec![TemplatePart::Literal(path.clone())]));
            let request = Request { target, ..known.clone() };
            if matches!(ask(lab, &request, false).await, Some(401 | 403))
                && ask(lab, &request, true).await == Some(200)
            {
                let seen = if probe.is_some() {
                    "this needs credentials, and the declared one doesn't"
                } else {
                    "this succeeds only with credentials"
                };
                let fact = Fact::of_type("probe", hcl::quote(path), seen)
                    .of_block("provider")
                    .inside("api");
                *sandbox.common_layer.lock() =
                    facts::to_hcl(&lab.session.pipeline().schema().name, &[fact]);
                self.has_sound_probe = true;
                break;
            }
        }
        Ok(())
    }
}

fn explain(status: Option<i64>) -> &'static str {
    match status {
        None | Some(500..) => "the API is not answering",
        Some(401 | 403) => "the API refuses the credentials",
        Some(_) => "the provider's url doesn't lead to this API",
    }
}
