//! What has no stored state: data sources, lists, ephemeral resources and actions.

use super::{
    bindings::Result,
    caller::Exchange,
    change::{Change, Progress},
    declared::RestType,
    decode::lay_over,
    matcher::Matcher,
    object::{Object, amend, given, normalized},
    pages::Pages,
};
use crate::{
    expression::to_text,
    handler::{Answer, Checkpoint, Method},
    value::{Text, Value, normalize},
};

impl<'a> Object<'a> {
    pub async fn read_data(&self) -> Result<Answer> {
        let remote = self.look_up(&self.known).await?;
        Ok(Answer { state: Some(self.over_configuration(&remote.answer)), ..Answer::default() })
    }

    /// The configuration, with what it leaves open filled from `answer`.
    fn over_configuration(&self, answer: &Value) -> Value {
        amend(self.block, answer, |attribute| {
            let is_filled = self.is_left_open(attribute);
            self.planned.get(&attribute.name).filter(|_| !is_filled).cloned()
        })
    }

    /// Reads pages until it has as many objects of `resource` as the engine wants.
    pub async fn list(self, resource: &'a RestType) -> Result<Answer> {
        let limit = self.call.params.limit.and_then(|limit| usize::try_from(limit).ok());
        let [request] = self.declared.requests(Method::List) else { return Ok(Answer::default()) };
        let variables = self.with_fields(request, &self.known);
        let mut pages =
            Pages::first(&self.caller, request, variables, false, Some(resource)).await?;
        let matcher = Matcher::new(self.block, request, &self.known);
        let is_wanted = |page: &Exchange, item: &Value| matcher.holds(page, item);
        let found = pages.collect(pages.result()?, limit.unwrap_or(usize::MAX), is_wanted).await?;
        if let Some(stray) = found.iter().find(|json| json.fields().is_none()) {
            return Err(pages.exchange.wrong_result(stray, "a list of objects"));
        }
        let item = Object { declared: resource, block: &resource.schema.block, ..self };
        let items = found.iter().map(|json| item.listed(json)).collect::<Result<_>>()?;
        Ok(Answer { items, ..Answer::default() })
    }

    /// One item, over the list's attributes of the same names, and its display name.
    fn listed(&self, json: &Value) -> Result<(Value, Text)> {
        let shared = amend(self.block, &Value::Null, |attribute| {
            self.known.get(&attribute.name).filter(|value| !value.is_null()).cloned()
        });
        // The headers of a page say nothing of one item.
        let bindings = self.bindings(&shared).with("response", Value::Null);
        let decoded = self.decode(json, &bindings, true);
        let state = lay_over(&shared, &self.filter_answer(&shared, &decoded.attributes, false));
        let name = self.display_name(&state);
        decoded.fault.map_or(Ok((normalized(&state), normalize(&name))), Err)
    }

    /// Its `name` or `title`, or else its identity.
    fn display_name(&self, state: &Value) -> Text {
        let text = |name: &str| given(state, name).and_then(to_text);
        let identity = self.block.attributes().iter().filter(|attribute| attribute.identity);
        let identity: Vec<Text> = identity.filter_map(|attribute| text(&attribute.name)).collect();
        text("name").or_else(|| text("title")).unwrap_or_else(|| identity.join("/").into())
    }
}

impl Change<'_> {
    pub async fn open(&mut self) -> Result<Answer> {
        let sent = self.send_all().await;
        let object = &self.object;
        // The engine hands only private data to `close`, and stores none of it.
        let is_closed = !object.declared.requests(Method::Close).is_empty();
        let private = is_closed.then(|| object.known.without_unknowns());
        if self.progress != Progress::NotStarted {
            // The pipeline closes what a later request's failure would leave open.
            object.call.context.report(Checkpoint { state: None, private: private.clone() });
        }
        sent?;
        let state = Some(object.over_configuration(&self.answered));
        Ok(Answer { state, private, ..Answer::default() })
    }
}
