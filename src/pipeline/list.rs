//! Listing the objects of a resource type, page by page.

use std::collections::BTreeSet;

use tokio::sync::mpsc;

use super::{Session, Target};
use crate::{
    handler::Method,
    lifecycle::{Phase, normalize_state},
    schema::{Diagnostic, Kind, has_errors},
    value::{Text, Value},
};

/// One object that was found, or with a null state, only diagnostics.
#[derive(Clone, Debug, Default)]
pub struct Listed {
    /// The object, as the resource of the list's name has it.
    pub state: Value,
    /// What people call it.
    pub display_name: Text,
    /// Errors and warnings. An error ends the list.
    pub diagnostics: Vec<Diagnostic>,
}

impl Session {
    /// Sends up to `limit` objects to `found`, and asks for no more pages once it is closed.
    pub async fn list(
        &self,
        target: Target<'_>,
        config: &Value,
        limit: u64,
        found: &mpsc::Sender<Listed>,
    ) {
        let mut diagnostics = Vec::new();
        let steps = self.list_pages(target, config, limit, found, &mut diagnostics).await;
        diagnostics.extend(steps.err());
        if !diagnostics.is_empty() {
            _ = found.send(Listed { diagnostics, ..Listed::default() }).await;
        }
    }

    async fn list_pages(
        &self,
        target: Target<'_>,
        config: &Value,
        mut limit: u64,
        found: &mpsc::Sender<Listed>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<(), Diagnostic> {
        self.require_settings(&format!("{} can't be listed yet", target.name))?;
        let resource = self.pipeline.target(Kind::Resource, target.name)?;
        let config = self.with_defaults(target, &target.arguments(config))?;
        let (mut cursor, mut seen) = (Value::Null, BTreeSet::new());
        while limit > 0 && !found.is_closed() {
            let mut call = self.dispatch(target, Method::List, &config).config(&config)?;
            (call.params.limit, call.params.cursor) = (Some(limit), Some(cursor));
            let finished = call.answering(resource).send(diagnostics).await;
            let answer = finished.answer()?;
            for (item, display_name) in
                answer.items.iter().take(limit.try_into().unwrap_or(usize::MAX))
            {
                let state = finished.merge_answer(
                    &resource.block().absent(),
                    item,
                    Phase::Read,
                    diagnostics,
                );
                if has_errors(diagnostics) {
                    return Ok(());
                }
                if resource.identity_of(&state).is_none() {
                    let summary = format!(
                        "The list handler of {} gave an item with no identity",
                        target.name
                    );
                    return Err(Diagnostic::error(
                        summary,
                        "Give each item's state its identity attributes.",
                    ));
                }
                let (state, display_name) = (
                    normalize_state(resource.block(), &state),
                    finished.scrub(display_name).into(),
                );
                _ = found
                    .send(Listed { state, display_name, diagnostics: std::mem::take(diagnostics) })
                    .await;
                limit -= 1;
            }
            let Some(next) =
                answer.cursor.clone().filter(|next| !next.is_null() && !has_errors(diagnostics))
            else {
                break;
            };
            if !seen.insert(next.clone()) {
                let summary =
                    format!("The list handler of {} gave the same cursor twice", target.name);
                return Err(Diagnostic::error(summary, "Leave the cursor out of the last page."));
            }
            cursor = next;
        }
        Ok(())
    }
}
