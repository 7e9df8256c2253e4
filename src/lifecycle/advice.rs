//! Finds the habit that explains why the remote has another value than ours.
//!
//! Each habit is tried out: the values are compared again, as if the attribute had that key.

use std::collections::BTreeSet;

use super::{
    added,
    comparison::{Comparison, is_empty},
    cursor::SchemaCursor,
    unreadable_members::{paths_of_strings, restore_unreadable_members},
};
use crate::{
    schema::{Added, Attribute, Block, CustomType, Formula, Globs, Shape},
    value::{
        Text, Value,
        hcl::{quote, strings},
    },
};

/// How many of our strings are searched for one that a remote string is a part of.
const MOST_SEARCHED: usize = 1000;
const LONGEST_AFFIX: usize = 64;

/// What a remote does to a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Habit {
    /// It respells it in a way that a custom type knows.
    Respells(CustomType),
    /// It trims the space around it.
    Trims,
    /// It drops or adds some text at one end.
    Cuts(Affix),
    /// It adds keys, members or elements.
    Adds,
    /// It gives a mask, a hash or nothing in its place.
    Masks,
    /// It masks the members of a document that have these dotted paths.
    MasksMembers(Vec<Text>),
    /// It has null for empty, or empty for null.
    OmitsEmpty,
}

/// Text that stands at one end of a string.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Affix {
    text: Text,
    is_prefix: bool,
    /// The letter case changes too.
    folds_case: bool,
}

/// A habit that explains a difference.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Advice {
    /// The names that lead to the attribute, starting with the one that was asked about.
    pub path: Vec<Text>,
    /// What the remote does there.
    pub habit: Habit,
}

impl Habit {
    /// The key that declares it.
    pub fn key(&self) -> &'static str {
        match self {
            Habit::Respells(_) => "custom_type",
            Habit::Trims | Habit::Cuts(_) => "normalize",
            Habit::Adds => "ignore_added",
            Habit::Masks | Habit::MasksMembers(_) => "unreadable",
            Habit::OmitsEmpty => "omits_empty",
        }
    }

    /// The manifest's line for it. For a secret, that quotes no part of the value.
    pub fn line(&self, is_secret: bool) -> String {
        format!("{} = {}", self.key(), self.value(is_secret))
    }

    /// The value of its key, as HCL.
    pub fn value(&self, is_secret: bool) -> String {
        match self {
            Habit::MasksMembers(paths) => strings(paths),
            Habit::Respells(custom) => custom.name().into(),
            Habit::Trims => "trimspace(value)".into(),
            Habit::Cuts(Affix { text, is_prefix, folds_case }) => {
                let function = if *is_prefix { "trimprefix" } else { "trimsuffix" };
                let cut =
                    format!("{function}(value, {})", quote(if is_secret { "…" } else { text }));
                if *folds_case { format!("lower({cut})") } else { cut }
            }
            Habit::Adds | Habit::Masks | Habit::OmitsEmpty => "true".into(),
        }
    }

    /// Whether its line shows more of a value than punctuation.
    #[cfg(feature = "harness")]
    pub fn quotes_a_word(&self) -> bool {
        matches!(self, Habit::Cuts(affix) if affix.text.contains(|c: char| !c.is_ascii_punctuation()))
    }

    /// What is so of the two values, as the start of a sentence.
    pub fn finding(&self) -> &'static str {
        match self {
            Habit::Respells(CustomType::Json) => "They are the same JSON",
            Habit::Respells(CustomType::CaseInsensitive) => "They differ only in letter case",
            Habit::Respells(CustomType::Rfc3339) => "They are the same instant",
            Habit::Respells(CustomType::Cidr) => "They are the same address range",
            Habit::Respells(CustomType::Multiset) => "Only the order differs",
            Habit::Respells(CustomType::Duration) => "They are the same length of time",
            Habit::Trims => "They differ only in the space around them",
            Habit::Cuts(Affix { is_prefix: true, .. }) => "One lacks the other's prefix",
            Habit::Cuts(Affix { is_prefix: false, .. }) => "One lacks the other's suffix",
            Habit::Adds => "The remote adds to it",
            Habit::Masks => "The remote seems not to give it back",
            Habit::MasksMembers(_) => "The remote masks a part of it",
            Habit::OmitsEmpty => "The remote doesn't tell null from empty",
        }
    }

    /// Gives `attribute` its key, unless it has that already or can't have it.
    fn declare(&self, attribute: &mut Attribute) -> Option<()> {
        let is_text = matches!(attribute.shape.innermost(), Shape::String);
        let is_list = matches!(attribute.shape, Shape::List(_)) && !attribute.is_block();
        let is_compound = !attribute.shape.is_primitive();
        let options = attribute.options_mut();
        let is_new = match self {
            Habit::Respells(custom) => {
                let suits = if *custom == CustomType::Multiset { is_list } else { is_text };
                suits && options.custom_type.replace(*custom).is_none()
            }
            Habit::Trims | Habit::Cuts(_) => {
                is_text && options.normalize.replace(self.normalizer()).is_none()
            }
            Habit::Adds => {
                (is_compound || options.custom_type == Some(CustomType::Json))
                    && options.ignore_added.replace(Added::Anything).is_none()
            }
            Habit::Masks => !std::mem::replace(&mut options.unreadable, true),
            Habit::MasksMembers(paths) => {
                options.unreadable_members.replace(Globs::new(paths.clone())).is_none()
            }
            Habit::OmitsEmpty => true,
        };
        is_new.then_some(())
    }

    fn normalizer(&self) -> Formula {
        let habit = self.clone();
        Formula::new(None, move |arguments| {
            let text = arguments[0].as_str().unwrap_or_default();
            let Habit::Cuts(Affix { text: affix, is_prefix, folds_case }) = &habit else {
                return Ok(Value::string(text.trim()));
            };
            let cut =
                if *is_prefix { text.strip_prefix(&**affix) } else { text.strip_suffix(&**affix) };
            let cut = cut.unwrap_or(text);
            Ok(if *folds_case { Value::string(&cut.to_lowercase()) } else { Value::string(cut) })
        })
    }
}

/// The habits that explain why `attribute`, or those inside it, have `remote` where we have `ours`.
pub fn advise(attribute: &Attribute, ours: &Value, remote: &Value) -> Vec<Advice> {
    let mut advice = Vec::new();
    let both = Both { ours: vec![ours.clone()], remote: vec![remote.clone()] };
    both.advise(attribute, &[], attribute.sensitive, &mut advice);
    advice
}

/// All the values of one attribute on each side. Inside a collection, there is one for each element.
struct Both {
    ours: Vec<Value>,
    remote: Vec<Value>,
}

impl Both {
    fn advise(
        &self,
        attribute: &Attribute,
        outer: &[Text],
        is_sensitive: bool,
        found: &mut Vec<Advice>,
    ) {
        if attribute.write_only || self.agree_with(&[], attribute) {
            return;
        }
        let path = [outer, std::slice::from_ref(&attribute.name)].concat();
        let is_sensitive = is_sensitive || attribute.sensitive;
        let (leaves, earlier) = (self.leaves(&attribute.shape), found.len());
        // A key on the attribute that is at fault hides less than one on all that holds it.
        if let Shape::Object(block) = attribute.shape.innermost()
            && leaves.ours.len() == leaves.remote.len()
        {
            for (index, inner) in block.attributes().iter().enumerate() {
                let column =
                    |all: &[Value]| all.iter().map(|one| one.child(index).clone()).collect();
                let both = Both { ours: column(&leaves.ours), remote: column(&leaves.remote) };
                both.advise(inner, &path, is_sensitive, found);
            }
        }
        if found.len() == earlier {
            let candidates = self.candidates(attribute, &leaves, is_sensitive);
            let habits = candidates.into_iter().find(|habits| self.agree_with(habits, attribute));
            found.extend(
                habits.into_iter().flatten().map(|habit| Advice { path: path.clone(), habit }),
            );
        }
    }

    /// The habits to try, alone or together. Those that hide the least come first.
    fn candidates(
        &self,
        attribute: &Attribute,
        leaves: &Both,
        is_sensitive: bool,
    ) -> Vec<Vec<Habit>> {
        use CustomType::{CaseInsensitive, Cidr, Duration, Json, Multiset, Rfc3339};
        let respellings = [Json, Rfc3339, Cidr, Duration, CaseInsensitive, Multiset];
        let mut alone = Vec::from(respellings.map(Habit::Respells));
        alone.extend([Habit::Trims, Habit::OmitsEmpty]);
        alone.extend(leaves.affixes().into_iter().map(Habit::Cuts));
        // An attribute that the remote fills in is better made computed than dropped.
        let holds_objects = matches!(attribute.shape.innermost(), Shape::Object(_));
        alone.extend(
            (!holds_objects || leaves.remote.len() > leaves.ours.len()).then_some(Habit::Adds),
        );
        let is_withheld = (is_sensitive || attribute.replace) && self.remote.iter().all(is_empty);
        let texts = || leaves.remote.iter().map(|leaf| leaf.as_str().unwrap_or_default());
        let is_masked = texts().any(|text| looks_masked(text, is_sensitive));
        alone.extend(self.masked_members(attribute).map(Habit::MasksMembers));
        alone.extend((is_withheld || is_masked).then_some(Habit::Masks));
        let together = vec![Habit::Respells(Json), Habit::Adds];
        alone.into_iter().map(|habit| vec![habit]).chain([together]).collect()
    }

    /// The paths of the members that the remote has masked, if it has masked any.
    fn masked_members(&self, attribute: &Attribute) -> Option<Vec<Text>> {
        let documents = self.remote.iter().filter_map(|value| match attribute.shape {
            Shape::Map(ref element) if matches!(**element, Shape::String) => Some(value.clone()),
            _ => added::structure(SchemaCursor::of(attribute), value),
        });
        let is_masked = |text: &str| looks_masked(text, false);
        let paths =
            BTreeSet::from_iter(documents.flat_map(|own| paths_of_strings(&own, "", is_masked)));
        (!paths.is_empty()).then(|| paths.into_iter().collect())
    }

    /// Whether the two sides would agree, if `attribute` also had `habits`.
    fn agree_with(&self, habits: &[Habit], attribute: &Attribute) -> bool {
        let mut tried = attribute.clone();
        if habits.iter().try_for_each(|habit| habit.declare(&mut tried)).is_none() {
            return false;
        }
        let completed = Block::new(vec![tried]);
        let empty_is_null = habits.contains(&Habit::OmitsEmpty);
        let comparison = Comparison { has_habits: true, empty_is_null, ..Comparison::ANSWER };
        let cursor = SchemaCursor::of(&completed.attributes()[0]);
        if cursor.attribute.unreadable_members().is_some() {
            // Pairing passes over all of such an attribute, though its other members count.
            let mut rest = cursor.attribute.clone();
            rest.options_mut().unreadable_members = None;
            let restored = self.remote.iter().zip(&self.ours).map(|(remote, ours)| {
                restore_unreadable_members(cursor, remote, ours).unwrap_or_else(|| remote.clone())
            });
            let both = Both { remote: restored.collect(), ours: self.ours.clone() };
            return self.ours.len() == self.remote.len() && both.agree_with(&[], &rest);
        }
        let partners = comparison.pair(cursor, &self.remote, &self.ours);
        self.ours.len() == self.remote.len() && partners.iter().all(Option::is_some)
    }

    /// What the values hold inside any number of collections, less null and unknown.
    fn leaves(&self, shape: &Shape) -> Both {
        fn flatten(shape: &Shape, values: &[Value]) -> Vec<Value> {
            match shape.element() {
                Some(element) => {
                    values.iter().flat_map(|all| flatten(element, all.children())).collect()
                }
                None => values
                    .iter()
                    .filter(|leaf| !leaf.is_null() && !leaf.is_unknown())
                    .cloned()
                    .collect(),
            }
        }
        Both { ours: flatten(shape, &self.ours), remote: flatten(shape, &self.remote) }
    }

    /// What might have been cut from, or added to, the first remote string that we don't have.
    fn affixes(&self) -> Vec<Affix> {
        let ours: BTreeSet<&str> = self.ours.iter().filter_map(Value::as_str).collect();
        let mut remote = self.remote.iter().filter_map(Value::as_str);
        let Some(theirs) = remote.find(|text| !ours.contains(text)) else { return Vec::new() };
        let mut found = Vec::new();
        for own in ours.into_iter().take(MOST_SEARCHED) {
            let (long, short) =
                if own.len() > theirs.len() { (own, theirs) } else { (theirs, own) };
            found.extend([true, false].into_iter().filter_map(|end| affix(long, short, end)));
        }
        found.truncate(4);
        found
    }
}

/// What `long` has at one end beyond `short`, if that is a part of its own and not half a word.
fn affix(long: &str, short: &str, is_prefix: bool) -> Option<Affix> {
    let cut = if is_prefix { long.len() - short.len() } else { short.len() };
    let (head, tail) = long.split_at_checked(cut)?;
    let (text, rest) = if is_prefix { (head, tail) } else { (tail, head) };
    let (before, after) = (head.chars().next_back()?, tail.chars().next()?);
    let is_within_word =
        before.is_alphanumeric() && after.is_alphanumeric() && !(text == "v" || text == "0x");
    let fits = rest.to_lowercase() == short.to_lowercase() && text.len() <= LONGEST_AFFIX;
    (fits && !is_within_word).then(|| Affix {
        text: text.into(),
        is_prefix,
        folds_case: rest != short,
    })
}

fn looks_masked(text: &str, is_sensitive: bool) -> bool {
    let word = text.trim_matches(|c: char| !c.is_alphabetic()).to_lowercase();
    let is_encoded = |c: char| c.is_ascii_alphanumeric() || "$+/=:._-{}".contains(c);
    let may_be_hash = is_sensitive && text.len() >= 32 && text.chars().all(is_encoded);
    ["***", "•••", "●●●"].iter().any(|stars| text.contains(stars))
        || ["redacted", "hidden", "masked", "sensitive", "encrypted"].contains(&word.as_str())
        || may_be_hash
}
