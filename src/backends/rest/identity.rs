//! Whether an answer is about this object, and has the values that it should.

use url::Url;

use super::{
    decode::id_as,
    object::{Object, amend, normalized, part},
    path::PathTemplate,
};
use crate::{
    coerce::{Rules, convert_leniently},
    expression::to_text,
    lifecycle::{
        AnswerSource, Habit, Interpretation, Phase, SchemaCursor, advise, looks_rounded, reconcile,
        same_meaning,
    },
    schema::{Attribute, Block},
    value::{Text, Value},
};

/// The attribute that `names` lead to.
pub fn attribute_at<'b>(block: &'b Block, names: &[Text]) -> Option<&'b Attribute> {
    let (first, rest) = names.split_first()?;
    rest.iter()
        .try_fold(block.attribute(first)?, |outer, name| outer.shape.block()?.attribute(name))
}

/// Whether two values of `attribute` are the same, by its own comparison.
pub fn is_same(attribute: &Attribute, one: &Value, other: &Value) -> bool {
    let has_one_text = to_text(one).is_some_and(|text| Some(text) == to_text(other));
    has_one_text || same_meaning(SchemaCursor::of(attribute), &normalized(one), &normalized(other))
}

/// Whether `value` can't name anything.
pub fn is_blank(value: &Value) -> bool {
    value.is_null() || value.is_unknown() || value.as_str() == Some("")
}

/// Whether the API has `theirs` for `ours` by a habit of spelling, though none is declared.
pub fn is_respelled(attribute: &Attribute, ours: &Value, theirs: &Value) -> bool {
    let advice = advise(attribute, ours, theirs);
    let is_spelling = |habit: &Habit| match habit {
        Habit::Respells(_) | Habit::Trims | Habit::OmitsEmpty => true,
        Habit::Cuts(_) => !habit.quotes_a_word(),
        Habit::MasksMembers(_) => true,
        Habit::Masks => attribute.is_secret() && !theirs.is_null(),
        Habit::Adds => false,
    };
    !advice.is_empty() && advice.iter().all(|advice| is_spelling(&advice.habit))
}

impl<'a> Object<'a> {
    /// Whether two objects have the same value where `names` lead, if both have one.
    pub fn agree_on(&self, names: &[Text], ours: &Value, theirs: &Value) -> Option<bool> {
        let (ours, theirs) = (part(ours, names), part(theirs, names));
        let is_comparable = !is_blank(ours) && !is_blank(theirs) && theirs.fields().is_none();
        let attribute = attribute_at(self.block, names).filter(|_| is_comparable)?;
        Some(is_same(attribute, ours, theirs))
    }

    /// A computed ID in which two objects differ.
    pub fn other_id(&self, ours: &Value, theirs: &Value) -> Option<&'a Vec<Text>> {
        let as_float = |id: &Value| to_text(id)?.parse::<f64>().ok();
        self.declared.ids.iter().find(|id| {
            let [own, other] = [ours, theirs].map(|object| part(object, id));
            // The pipeline puts back an ID that passed through a float, and warns of it.
            let is_rounded = looks_rounded(other) && as_float(own) == as_float(other);
            self.agree_on(id, ours, theirs) == Some(false) && !is_rounded
        })
    }

    pub fn has_same_id(&self, ours: &Value, theirs: &Value) -> bool {
        let mut ids = self.declared.ids.iter();
        ids.any(|id| self.agree_on(id, ours, theirs) == Some(true))
            && self.other_id(ours, theirs).is_none()
    }

    /// A name in which two objects differ by more than its letter case.
    ///
    /// An answer may have anything under a parent's name, so that counts only `with_parents`.
    pub fn other_name(
        &self,
        ours: &Value,
        theirs: &Value,
        with_parents: bool,
    ) -> Option<&'a Vec<Text>> {
        let mut names = self.declared.names();
        names.find(|name| {
            let folded = |object| to_text(part(object, name)).map(|text| text.to_lowercase());
            (with_parents || !self.is_only_in_url(&name[0]))
                && self.agree_on(name, ours, theirs) == Some(false)
                && folded(ours) != folded(theirs)
        })
    }

    /// Whether the top-level attribute `name` is one that answers don't speak for.
    pub fn is_only_in_url(&self, name: &Text) -> bool {
        let mapping = &self.declared.mapping;
        mapping.in_url.contains(name) && mapping.keys.of(name).from.is_none()
    }

    /// The attributes in `url`, if it has the form of the object's path.
    pub fn address_in(&self, url: &Url) -> Option<Value> {
        self.attributes_in(self.declared.path.as_ref()?, url)
    }

    /// The top-level attributes that `url` has where `template` has them.
    pub fn attributes_in(&self, template: &PathTemplate, url: &Url) -> Option<Value> {
        let parts = template.parse(url.path())?;
        Some(amend(self.block, &Value::Null, |attribute| {
            let (_, text) = parts.iter().find(|(part, _)| {
                part.as_reference().is_some_and(|read| {
                    read.variable == "self" && read.path == [attribute.name.clone()]
                })
            })?;
            id_as(attribute, text)
        }))
    }

    /// `object` as a state has it, and as a refresh that gave `answer` would leave that state.
    ///
    /// This is the pipeline's own comparison, with every habit that the type declares.
    pub fn refresh(&self, object: &Value, answer: &Value) -> [Value; 2] {
        let rules = Rules::Overlay { ignore_unknown_keys: true };
        let (state, _) = convert_leniently(&normalized(object), self.block.constraint(), rules);
        let interpretation = Interpretation {
            source: AnswerSource::Read,
            omits_empty: self.declared.schema.omits_empty == Some(true),
            ignore_unknown_keys: true,
        };
        let read = reconcile(self.block, &state, &normalized(answer), Phase::Read, interpretation);
        [state, read.value]
    }

    /// The attributes that were sent in `expected` and can be read, each with whether a read that
    /// gave `answer` shows it.
    pub fn shown(&self, expected: &Value, answer: &Value) -> Vec<(&'a Attribute, bool)> {
        let [expected, read] = self.refresh(expected, answer);
        let attributes = self.block.attributes().iter().enumerate();
        let compared = attributes.filter_map(|(index, attribute)| {
            let (ours, theirs) = (expected.child(index), read.child(index));
            let is_shown =
                is_same(attribute, ours, theirs) || is_respelled(attribute, ours, theirs);
            // What a refresh keeps though the answer lacks it proves nothing.
            let is_told = !answer.get(&attribute.name).is_none_or(Value::is_unknown) || !is_shown;
            let is_compared = attribute.is_settable()
                && self.declared.mapping.is_readable(attribute)
                && !self.is_only_in_url(&attribute.name)
                && !ours.is_unknown()
                && is_told;
            is_compared.then_some((attribute, is_shown))
        });
        compared.collect()
    }
}
