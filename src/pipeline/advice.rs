//! Words for the habit that explains a difference: the line to add, and where.

use super::Target;
use crate::{
    lifecycle::{Advice, Habit, advise},
    schema::{Attribute, Declared, Kind, Shape},
    value::{Path, Step, Text, Value, ValueError, ValueErrorKind, hcl::Section},
};

impl Target<'_> {
    /// A sentence for each habit that explains why the object is `remote` where it should be `ours`.
    ///
    /// Each starts with its attribute's path, and none shows a secret.
    pub fn advice(self, ours: &Value, remote: &Value) -> Vec<String> {
        let attributes = self.block().attributes().iter().enumerate();
        let found = attributes.flat_map(|(i, own)| advise(own, ours.child(i), remote.child(i)));
        let sentence = |advice: Advice| {
            Some(format!("{}: {}", advice.path.join("."), self.sentence(&advice, true)?))
        };
        found.filter_map(sentence).collect()
    }

    /// `fault`, with the line that fixes it in place of its general remedy, if a habit explains it.
    pub(super) fn with_advice(self, fault: &ValueError) -> ValueError {
        let mut sentences = self.advice_on(fault).unwrap_or_default();
        if sentences.is_empty() {
            return fault.clone();
        }
        if fault.values[0].is_null() {
            sentences.push(
                "If the remote stores that for no value, you can also make it the default.".into(),
            );
        }
        let problem = format!("the plan has {{}} but the answer has {{}}. {}", sentences.join(" "));
        ValueError { problem, ..fault.clone() }
    }

    fn advice_on(self, fault: &ValueError) -> Option<Vec<String>> {
        let (ValueErrorKind::Contradiction, [planned, answered]) = (fault.kind, &fault.values[..])
        else {
            return None;
        };
        let followed = self.block().follow(&fault.path);
        let (step, attribute, left) = followed.last()?;
        // The values may be of one element, which is then tried as if it were the whole.
        let shape = match (step, left) {
            (Step::Index(index), Some(collection)) => collection.child(*index),
            (Step::Key(_), Some(collection)) => collection.child(0),
            _ => &attribute.shape,
        };
        let sensitive = followed.iter().any(|(_, outer, _)| outer.sensitive);
        let part =
            Attribute { shape: Shape::clone(shape), sensitive, ..Attribute::clone(attribute) };
        let mut outer: Vec<Text> = Vec::new();
        for (step, ..) in &followed {
            if let Step::Attribute(name) = step {
                outer.push(name.clone());
            }
        }
        outer.pop();
        let sentence = |inner: Advice| {
            let path = [&outer[..], &inner.path[..]].concat();
            self.sentence(&Advice { path, habit: inner.habit }, inner.path.len() == 1)
        };
        Some(advise(&part, planned, answered).into_iter().filter_map(sentence).collect())
    }

    /// `is_named` says that the message has named the attribute already.
    fn sentence(self, Advice { path, habit }: &Advice, is_named: bool) -> Option<String> {
        let (mut attributes, mut block) = (Vec::new(), Some(self.block()));
        for name in path {
            let attribute = block?.attribute(name)?;
            attributes.push(attribute);
            block = match attribute.shape.innermost() {
                Shape::Object(inner) => Some(inner),
                _ => None,
            };
        }
        let rust_location = attributes.last()?.rust_location;
        let is_secret = attributes.iter().any(|attribute| attribute.is_secret());
        let key = habit.line(is_secret);
        let line = match (rust_location, habit) {
            (None, _) => format!("`{key}`"),
            (Some(_), Habit::Respells(_) | Habit::MasksMembers(_)) => format!("`#[tf({key})]`"),
            (Some(_), Habit::Trims | Habit::Cuts(_)) => {
                format!("`#[tf(normalize = FUNCTION)]`, as a manifest's `{key}`,")
            }
            (Some(_), _) => format!("`#[tf({})]`", habit.key()),
        };
        let kind = self.kind.filter(|kind| matches!(kind, Kind::Resource | Kind::Data))?;
        let located = |path| (self.schema.locator.as_ref()?.0)(kind, self.name, path);
        let path = if matches!(habit, Habit::OmitsEmpty) { &[] } else { &path[..] };
        let (place, declared) = match habit {
            Habit::OmitsEmpty if self.schema.omits_empty == Some(true) => return None,
            Habit::OmitsEmpty => (format!("the {} {}", kind.keyword(), self.name), located(path)),
            _ => {
                let full: Path = path.iter().cloned().map(Step::Attribute).collect();
                let place = if is_named { "this attribute".into() } else { full.to_string() };
                let in_rust = rust_location.map(|at| format!("{}:{}", at.file(), at.line()));
                (place, in_rust.map(Declared::At).or_else(|| located(path)))
            }
        };
        let remedy = match declared {
            Some(Declared::Generated) => {
                let key = (habit.key().into(), habit.value(is_secret));
                format!("this to override.hcl:\n\n{}", override_block(kind, self.name, path, key))
            }
            Some(Declared::At(location)) => format!("{line} to {place} ({location})."),
            None => format!("{line} to {place}."),
        };
        Some(format!("{}, so add {remedy}", habit.finding()))
    }
}

/// The block that has `key` on the attribute at `path`. It is indented, so engines don't wrap it.
fn override_block(kind: Kind, name: &str, path: &[Text], key: (Text, String)) -> String {
    let attributes = path.iter().rev().map(|name| Section::named("attribute", name));
    let mut blocks = Vec::from_iter(attributes.chain([Section::named(kind.keyword(), name)]));
    blocks[0].keys.push(key);
    let whole = blocks.into_iter().reduce(|inner, outer| Section { inner: vec![inner], ..outer });
    format!("  {}\n\n", whole.unwrap_or_default().expanded().trim_end().replace('\n', "\n  "))
}
