//! What users can set in a type, the values to try for each, and configurations made of them.

use std::collections::BTreeMap;

use crate::{
    harness::conformance::{Pin, Pins, References, Suggestions, has_word, plain_values},
    schema::{Attribute, Block, Contains, Kind, Shape},
    value::{Text, Value},
};

/// The names that lead to an attribute, through any nested objects.
pub type Names = Vec<Text>;

/// The members that a configuration sets. A list of objects has one element.
pub type Body = BTreeMap<Names, Pin>;

/// A member with one of these words may keep an object from being deleted, or act on other objects.
const RISKY: &str = "finalizer protected locked retain retention primary";
const SWITCHES_ON: [&str; 5] = ["active", "enabled", "enable", "is_active", "is_enabled"];
const SWITCHES_OFF: [&str; 5] = ["paused", "is_paused", "disabled", "suspend", "suspended"];

/// An attribute that users can set.
#[derive(Clone)]
pub struct Member {
    pub names: Names,
    pub attribute: Attribute,
    /// What to try, the likeliest first. An object with members of its own has only `{}`.
    pub values: Vec<Pin>,
    pub is_pinned: bool,
    pub is_secret: bool,
    /// It is a parent in the URL, which no type creates.
    pub is_foreign_parent: bool,
}

impl Member {
    pub fn name(&self) -> String {
        self.names.join(".")
    }

    /// The names that lead to the object around it.
    pub fn outer(&self) -> &[Text] {
        &self.names[..self.names.len() - 1]
    }

    /// Whether `body` has the object around it.
    pub fn has_place_in(&self, body: &Body) -> bool {
        self.outer().is_empty() || sets(body, self.outer())
    }

    pub fn is_object(&self) -> bool {
        self.attribute.shape.block().is_some() && !self.is_pinned
    }

    /// The value that keeps an object from doing anything, if it is such a switch.
    pub fn off(&self) -> Option<Pin> {
        let name = self.attribute.name.as_str();
        let is_switch = SWITCHES_ON.contains(&name) || SWITCHES_OFF.contains(&name);
        (is_switch && matches!(self.attribute.shape, Shape::Bool) && !self.is_pinned)
            .then(|| Pin::Value(Value::Bool(SWITCHES_OFF.contains(&name))))
    }
}

/// Where the values of one provider's members come from.
pub struct Sources {
    pub pins: Pins,
    pub references: References,
    pub suggestions: Suggestions,
}

impl Sources {
    /// The members of the type `name`, the outermost first.
    pub fn members(&self, name: &Text, block: &Block) -> Vec<Member> {
        let mut members = Vec::new();
        self.add(name, block, (&[], &[], false), &mut members);
        members.sort_by_key(|member| member.names.len());
        members
    }

    fn add(
        &self,
        type_name: &Text,
        block: &Block,
        outer: (&[Text], &[usize], bool),
        members: &mut Vec<Member>,
    ) {
        let attributes = block.attributes().iter().enumerate();
        for (index, attribute) in attributes.filter(|(_, own)| own.is_settable() && !own.internal) {
            let names = [outer.0, std::slice::from_ref(&attribute.name)].concat();
            let (indexes, is_secret) =
                ([outer.1, &[index]].concat(), outer.2 || attribute.is_secret());
            let pinned = self.pins.get(&(Some(Kind::Resource), type_name.clone()), &indexes);
            let values = match (pinned, attribute.shape.block()) {
                (Some(pin), _) => pin.alternatives(),
                (None, _) if !attribute.is_required() && is_off_limits(attribute) => Vec::new(),
                (None, Some(inner)) => {
                    self.add(type_name, inner, (&names, &indexes, is_secret), members);
                    vec![Pin::Object(Vec::new(), Vec::new())]
                }
                (None, None) => self.values(type_name, &names, attribute),
            };
            let is_secret = is_secret || pinned.is_some() && attribute.contains(Contains::SECRET);
            let declared = &self.references.types[type_name];
            let is_foreign_parent = values.is_empty()
                && names.len() == 1
                && declared.mapping.in_url.contains(&attribute.name)
                && declared.address.last() != Some(&names);
            members.push(Member {
                is_foreign_parent,
                names,
                attribute: attribute.clone(),
                values,
                is_pinned: pinned.is_some(),
                is_secret,
            });
        }
    }

    fn values(&self, type_name: &Text, names: &[Text], attribute: &Attribute) -> Vec<Pin> {
        let referents = self.references.of(type_name, names, attribute).into_iter();
        let mut values: Vec<Pin> =
            referents.map(|(other, handle)| Pin::Reference(other, handle)).collect();
        if attribute.shape.element().is_some() {
            values = values.into_iter().map(|one| Pin::List(vec![one])).collect();
        }
        let declared = &self.references.types[type_name];
        let is_own_name = declared.address.last().is_some_and(|last| last == names);
        let is_parent = declared.mapping.in_url.contains(&names[0]) && !is_own_name;
        let is_free = values.is_empty()
            || attribute.is_required() && matches!(attribute.shape, Shape::String) && !is_own_name;
        if is_free && !is_parent {
            let suggested = self.suggestions.of(type_name, names);
            values.extend(plain_values(attribute, suggested).into_iter().map(Pin::Value));
        }
        values
    }
}

/// Whether an optional attribute is better left alone: it is the API's to set, or may do harm.
fn is_off_limits(attribute: &Attribute) -> bool {
    let (name, description) = (attribute.name.as_str(), attribute.description.to_lowercase());
    let is_flag = matches!(attribute.shape, Shape::Bool);
    has_word(name, RISKY)
        || has_word(name, "deletion destroy")
        || is_flag && ["default", "is_default", "global_default"].contains(&name)
        || ["read-only", "readonly.", "by the system"]
            .iter()
            .any(|words| description.contains(words))
}

/// `body` with `value` for the member at `names`, and a first value for what that makes required.
pub fn with(members: &[Member], body: &Body, names: &[Text], value: &Pin) -> Body {
    let mut body = body.clone();
    body.insert(names.to_vec(), value.clone());
    complete(members, body)
}

/// `body` with a first value for each member that is required or pinned in an object that it has.
pub fn complete(members: &[Member], mut body: Body) -> Body {
    for member in members.iter().filter(|own| own.is_pinned && own.values.len() == 1) {
        if member.values[0] != Pin::Value(Value::Null) {
            body.entry(member.names.clone()).or_insert_with(|| member.values[0].clone());
        }
    }
    for member in members.iter().filter(|member| member.attribute.must_be_written()) {
        if let Some(first) = member.values.first().filter(|_| member.has_place_in(&body)) {
            body.entry(member.names.clone()).or_insert_with(|| first.clone());
        }
    }
    body
}

/// Whether `body` has the member at `names`, or one inside it.
pub fn sets(body: &Body, names: &[Text]) -> bool {
    body.keys().any(|set| set.starts_with(names))
}

/// What `body` gives `attribute`, which `names` lead to. `leaf` gives each member's own value.
pub fn nested(
    body: &Body,
    attribute: &Attribute,
    names: &[Text],
    leaf: &mut impl FnMut(&Names, &Pin) -> Pin,
) -> Option<Pin> {
    let own = body.get_key_value(names);
    let is_whole = own.is_some_and(|(_, pin)| *pin != Pin::Object(Vec::new(), Vec::new()));
    let Some(inner) = attribute.shape.block().filter(|_| !is_whole) else {
        return own.map(|(names, pin)| leaf(names, pin));
    };
    if !sets(body, names) {
        return None;
    }
    let members = inner.attributes().iter().filter_map(|own| {
        let names = [names, std::slice::from_ref(&own.name)].concat();
        Some((own.name.clone(), nested(body, own, &names, leaf)?))
    });
    let (keys, values) = members.unzip();
    Some(match &attribute.shape {
        Shape::Object(_) => Pin::Object(keys, values),
        Shape::Map(_) => Pin::Object(vec!["terrashim".into()], vec![Pin::Object(keys, values)]),
        _ => Pin::List(vec![Pin::Object(keys, values)]),
    })
}

/// The attributes that `names` lead through in `block`.
pub fn along<'b>(block: &'b Block, names: &[Text]) -> Vec<&'b Attribute> {
    let mut block = Some(block);
    let step = |name: &Text| {
        let attribute = block?.attribute(name)?;
        block = attribute.shape.block().map(|inner| &**inner);
        Some(attribute)
    };
    names.iter().map_while(step).collect()
}

/// What `names` lead to in `object`, by way of the first element of each collection.
pub fn member_of<'v>(block: &Block, object: &'v Value, names: &[Text]) -> &'v Value {
    let mut is_collection = false;
    along(block, names).iter().fold(object, |outer, attribute| {
        let outer = if is_collection { outer.child(0) } else { outer };
        is_collection = attribute.shape.element().is_some();
        outer.get(&attribute.name).unwrap_or(&Value::Null)
    })
}

/// Whether an API that leaves out what is empty would leave out `value`.
pub fn is_empty(value: &Value) -> bool {
    value.is_absent() || [Value::string(""), Value::Bool(false), 0.into()].contains(value)
}

/// Whether such an API could answer `one` for `other`.
pub fn is_same_or_empty(one: &Value, other: &Value) -> bool {
    one == other || is_empty(one) && is_empty(other)
}
