//! What has no stored state: data sources, lists, ephemeral resources and actions.

use super::{
    bindings::Result,
    change::Change,
    declared::RestType,
    members::lay_over,
    object::{Object, Source, amend, known},
    pages::Pages,
    read::Lookup,
};
use crate::{
    expression::to_text,
    handler::{Answer, Method},
    value::{Text, Value},
};

impl<'a> Object<'a> {
    pub async fn read_data(&self) -> Result<Answer> {
        match self.look_up(&self.current).await? {
            Lookup::Missing(missing) => Err(missing),
            Lookup::Found(reading) => Ok(Answer {
                state: Some(self.over_configuration(&reading.answer)),
                warnings: self.envelope_warning(&reading).into_iter().collect(),
                ..Answer::default()
            }),
        }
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
        let (bindings, fields) = self.with_fields(request, &self.current);
        let mut pages = Pages::first(&self.caller, request, bindings, &fields).await?;
        let found = pages.collect(pages.result()?, limit.unwrap_or(usize::MAX)).await?;
        if let Some(stray) = found.iter().find(|json| json.fields().is_none()) {
            return Err(pages.reply.wrong_result(stray, "a list of objects"));
        }
        let item = Object { declared: resource, block: &resource.schema.block, ..self };
        let items = found.iter().map(|json| item.listed(json)).collect::<Result<_>>()?;
        Ok(Answer { items, ..Answer::default() })
    }

    /// One item, over the list's attributes of the same names, and its display name.
    fn listed(&self, json: &Value) -> Result<(Value, Text)> {
        let shared = amend(self.block, &Value::Null, |attribute| {
            self.current.get(&attribute.name).filter(|value| !value.is_null()).cloned()
        });
        // The headers of a page say nothing of one item.
        let bindings = self.bindings(&shared).with("response", Value::Null);
        let (answer, outcome) = self.decode(&shared, json, &bindings, Source::Whole);
        let state = lay_over(&shared, &answer);
        let name = self.display_name(&state);
        outcome.map(|()| (state, name))
    }

    /// Its `name` or `title`, or else its identity.
    fn display_name(&self, state: &Value) -> Text {
        let text = |name: &str| known(state, name).and_then(to_text);
        let identity = self.block.attributes().iter().filter(|attribute| attribute.identity);
        let identity: Vec<Text> = identity.filter_map(|attribute| text(&attribute.name)).collect();
        text("name").or_else(|| text("title")).unwrap_or_else(|| identity.join("/").into())
    }
}

impl Change<'_> {
    pub async fn open(&mut self) -> Result<Answer> {
        self.send_all().await?;
        let object = &self.object;
        // The engine hands only private data to `close`, and stores none of it.
        let is_closed = !object.declared.requests(Method::Close).is_empty();
        let private = is_closed.then(|| object.current.without_unknowns());
        let state = Some(object.over_configuration(&self.answered));
        Ok(Answer { state, private, ..Answer::default() })
    }

    /// Closes an ephemeral resource, or invokes an action.
    pub async fn perform(&mut self) -> Result<Answer> {
        self.send_all().await.map(|()| Answer::default())
    }
}
