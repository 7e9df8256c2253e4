//! When an object that a read doesn't find counts as gone.
//!
//! A proxy, a wrong URL and bad credentials all give 404 too. To believe one would drop an object
//! that exists, and the next apply would make a second.

use std::{mem::discriminant, time::Duration};

use http::StatusCode;

use super::{
    bindings::Result,
    caller::Caller,
    declared::Probe,
    judge::{Evidence, NotFound, Why},
    object::Object,
    read::Lookup,
    transport::sleep,
    wait::Polling,
};
use crate::{
    handler::{Cause, HandlerError},
    value::Value,
};

/// The pause before a second look at something that may be a passing fault.
pub const A_MOMENT: Duration = Duration::from_millis(300);
const MOST_FURTHER_LOOKS: usize = 3;

fn evidence_of<'l>(lookup: &'l Lookup) -> Option<&'l Evidence> {
    match lookup {
        Err(NotFound { why: Why::Gone(evidence), .. }) => evidence.as_deref(),
        _ => None,
    }
}

impl<'a> Object<'a> {
    /// `first`, a look at `object`. If that says gone, it must be said again by an API that is there.
    pub async fn confirm_gone(&self, object: &Value, first: Lookup<'a>) -> Lookup<'a> {
        match evidence_of(&first) {
            Some(evidence) if self.caller.prepare_second_look(evidence).await? => {
                self.look_up(object).await
            }
            _ => first,
        }
    }

    /// Reads `object`, for a caller that would drop it from the state.
    pub async fn look_up_surely(&self, object: &Value) -> Lookup<'a> {
        let first = self.look_up(object).await;
        self.confirm_gone(object, first).await
    }

    /// Reads `object` where it is expected not to be. What may be the work of a proxy, such as a
    /// page or a redirect, is asked again with no pause, until two answers agree.
    pub async fn look_up_briefly(&self, object: &Value) -> Lookup<'a> {
        let (mut lookup, mut said_before) = (self.look_up(object).await, None);
        for _ in 0..MOST_FURTHER_LOOKS {
            let Err(NotFound { why, .. }) = &lookup else { break };
            let may_be_a_proxy = matches!(why, Why::Redirected | Why::Another)
                || evidence_of(&lookup).is_some_and(|gone| gone.is_page);
            let said = Some(discriminant(why));
            if !may_be_a_proxy || said == said_before {
                break;
            }
            (lookup, said_before) = (self.look_up(object).await, said);
        }
        lookup
    }

    /// Reads the address that `object` is about to take.
    pub async fn look_up_name(&self, object: &Value) -> Lookup<'a> {
        let lookup = self.look_up_briefly(object).await;
        if evidence_of(&lookup).is_some() {
            self.caller.probe().await?;
        }
        lookup
    }

    /// Reads `object`, again and again while it is missing, for as long as `timeout`.
    pub async fn look_up_within(&self, object: &Value, timeout: Duration) -> Lookup<'a> {
        let mut polling = Polling::within(timeout);
        loop {
            match self.look_up(object).await {
                Err(missing) if missing.is_gone() && polling.goes_on(&self.call.context).await => {}
                lookup => return lookup,
            }
        }
    }
}

impl Caller<'_> {
    /// Waits a moment, and makes sure that the API is there. It says false if `probe = null`.
    pub async fn prepare_second_look(&self, evidence: &Evidence) -> Result<bool> {
        if matches!(self.api.probe, Probe::Waived) {
            return Ok(false);
        }
        if !sleep(self.bindings.context, A_MOMENT).await {
            let message = "the object reads as gone, but the call ended before that was confirmed";
            return Err(HandlerError::new(Cause::Reported, message, ""));
        }
        self.probe().await?;
        if !evidence.is_success {
            self.probe_paths_above(evidence).await?;
        }
        Ok(true)
    }

    /// Fails unless the request of `probe` succeeds, if there is one.
    pub async fn probe(&self) -> Result<()> {
        let Probe::Declared(probe) = &self.api.probe else { return Ok(()) };
        self.ask(probe).await.map_err(|error| HandlerError {
            message: format!("the object reads as gone, but the probe {}", error.message),
            detail: format!(
                "Bad credentials or a wrong URL look the same, so it does not count as gone.\n\n{}",
                error.detail
            ),
            ..error
        })
    }

    /// With no `probe`, fails unless a path above the one that said gone is the API's.
    async fn probe_paths_above(&self, evidence: &Evidence) -> Result<()> {
        let Probe::PathsAbove(probe) = &self.api.probe else { return Ok(()) };
        let mut outgoing = self.prepare(probe, &self.bindings, None)?;
        let root = outgoing.url.path().trim_end_matches('/').to_owned();
        let ending = if evidence.url.path().ends_with('/') { "/" } else { "" };
        let mut path = evidence.url.path().trim_end_matches('/');
        while let Some((above, _)) = path.rsplit_once('/').filter(|up| up.0.starts_with(&root)) {
            path = above;
            let mut url = outgoing.url.clone();
            url.set_path(&format!("{path}{ending}"));
            self.connection.redirect(&mut outgoing, url);
            let Ok(exchange) = self.send(probe, self.bindings.clone(), outgoing.clone()).await
            else {
                continue;
            };
            let is_method_refused = exchange.response.status == StatusCode::METHOD_NOT_ALLOWED;
            if is_method_refused || self.answered(&exchange).is_ok() {
                return Ok(());
            }
        }
        let detail = format!(
            "Bad credentials or a wrong URL look the same, and no path above the object's answers. \
             In the api block at {}, add probe = \"/a/path/that/needs/credentials\", or \
             probe = null if every 404 can be believed.",
            probe.location
        );
        let message = "the object reads as gone, but nothing shows that the API is there";
        Err(HandlerError::new(Cause::Reported, message, detail))
    }
}
