//! The bodies that were found, as pins for `terrashim test` and as a configuration for an engine.

use std::collections::BTreeMap;

use super::{
    members::{Body, Names, nested},
    proof::Verdict,
    study::{Needs, Subject},
};
use crate::{
    harness::conformance::{Pin, fill, lasting_token, mark},
    schema::{Attribute, ProviderSchema},
    value::{
        Text, Value,
        hcl::{self, Section, quote},
    },
};

/// `pin` as HCL, with `label` between the type and the attribute of each reference.
fn expression(pin: &Pin, label: &str) -> String {
    let all = |pins: &[Pin]| pins.iter().map(|pin| expression(pin, label)).collect::<Vec<_>>();
    match pin {
        Pin::Value(value) => hcl::literal(value),
        Pin::Reference(name, attribute) if label.is_empty() || name == "var" => {
            format!("{name}.{attribute}")
        }
        Pin::Reference(name, attribute) => format!("{name}.{label}.{attribute}"),
        Pin::OneOf(choices) if choices.len() == 1 => expression(&choices[0], label),
        Pin::OneOf(choices) => format!("one_of({})", all(choices).join(", ")),
        Pin::List(items) => hcl::list(all(items).into_iter()),
        Pin::Object(names, members) => hcl::object(names.iter().zip(all(members))),
    }
}

impl Subject {
    /// What `body` gives `attribute` in the object `label`. `secret` stands in for each secret.
    fn written(
        &self,
        body: &Body,
        attribute: &Attribute,
        label: &str,
        secret: &mut impl FnMut(&Names, Option<Pin>) -> Pin,
    ) -> Option<Pin> {
        let mut leaf = |names: &Names, pin: &Pin| {
            let token = lasting_token(&format!("{} {label} {}", self.name, names.join(".")));
            let filled = pin.map(&|value| fill(value, &token));
            match self
                .members
                .iter()
                .find(|own| own.names == *names && own.is_secret && pin.referents().is_empty())
            {
                Some(member) => secret(names, Some(filled).filter(|_| !member.is_pinned)),
                None => filled,
            }
        };
        nested(body, attribute, std::slice::from_ref(&attribute.name), &mut leaf)
    }

    /// The pins that hold the attributes in `attributes` to what one of `bodies` has.
    fn pins(&self, bodies: &[&Body], is_wanted: impl Fn(&Attribute) -> bool) -> String {
        let mut section = Section::named("resource", &self.name);
        for attribute in self
            .lab
            .block()
            .attributes()
            .iter()
            .filter(|own| own.is_settable() && !own.internal && is_wanted(own))
        {
            // A secret that the user has pinned stays in the user's file, which is laid over this one.
            let mut secret = |_: &Names, made_up: Option<Pin>| {
                made_up.unwrap_or(Pin::Value(fill(&Value::string(&mark(1)), "")))
            };
            let mut choices = Vec::new();
            for body in bodies {
                let choice = self
                    .written(body, attribute, "", &mut secret)
                    .unwrap_or(Pin::Value(Value::Null));
                choices.extend((!choices.contains(&choice)).then_some(choice));
            }
            section.set(&attribute.name, expression(&Pin::OneOf(choices), ""));
        }
        section.expanded()
    }

    /// Its parents' types, and theirs.
    pub fn ancestors<'s>(&'s self, all: &'s BTreeMap<Text, Verdict>) -> Vec<&'s Verdict> {
        let mut found: Vec<&Verdict> = Vec::new();
        for parent in self.least.values().flat_map(Pin::referents).filter_map(|name| all.get(name))
        {
            for ancestor in parent.subject.ancestors(all).into_iter().chain([parent]) {
                found.extend(
                    found
                        .iter()
                        .all(|known| known.subject.name != ancestor.subject.name)
                        .then_some(ancestor),
                );
            }
        }
        found
    }

    /// Its least object, called `label`, whose parents are called `parents`.
    fn resource(&self, label: &str, parents: &str, needs: &Needs) -> String {
        let mut body = self.least.clone();
        body.extend(needs.get(&self.name).cloned().unwrap_or_default());
        let (mut section, mut variables) = (
            Section::new(&format!("resource {} {}", quote(&self.name), quote(label))),
            String::new(),
        );
        let mut secret = |names: &Names, made_up: Option<Pin>| {
            let name = format!("{}_{label}_{}", self.name, names.join("_"));
            let mut variable = Section::named("variable", &name);
            variable.set_some("default", made_up.map(|pin| expression(&pin, "")));
            variable.set("sensitive", true);
            variables += &(variable.expanded() + "\n");
            Pin::Reference("var".into(), name.into())
        };
        for attribute in self.lab.block().attributes() {
            if let Some(pin) = self.written(&body, attribute, label, &mut secret) {
                add(&mut section, attribute, &pin, parents);
            }
        }
        variables + &section.expanded()
    }
}

/// Sets `attribute` in `section`, as a block if it is one.
fn add(section: &mut Section, attribute: &Attribute, pin: &Pin, parents: &str) {
    match (pin, attribute.shape.block().filter(|_| attribute.is_block())) {
        (Pin::List(items), Some(_)) => {
            items.iter().for_each(|item| add(section, attribute, item, parents))
        }
        (Pin::Object(names, members), Some(block)) => {
            let mut inner = Section::new(&attribute.name);
            for (own, pin) in names.iter().filter_map(|name| block.attribute(name)).zip(members) {
                add(&mut inner, own, pin, parents);
            }
            section.inner.push(inner);
        }
        _ => section.set(&attribute.name, expression(pin, parents)),
    }
}

impl Verdict {
    /// Its block in `pins.hcl`. The first choices make the least object, which is what parents are.
    pub fn pins(&self) -> String {
        let Verdict { subject, variants: [first, second], .. } = self;
        let is_pinned = |own: &Attribute| {
            subject
                .members
                .iter()
                .any(|member| member.is_pinned && member.names == [own.name.clone()])
        };
        subject.pins(&[&subject.least, first, second], |own| !is_pinned(own))
    }

    /// The pins that it needs its parents to have.
    pub fn pins_of_parents(&self, all: &BTreeMap<Text, Verdict>) -> String {
        let needs = self
            .subject
            .needs
            .iter()
            .filter_map(|(name, body)| Some((&all.get(name)?.subject, body)));
        needs
            .map(|(parent, body)| {
                parent.pins(&[body], |own| body.keys().any(|names| names[0] == own.name))
            })
            .collect()
    }

    /// Its part of `main.tf`. It has parents of its own, where those of others would not do.
    pub fn example(&self, all: &BTreeMap<Text, Verdict>) -> String {
        let (subject, ancestors) = (&self.subject, self.subject.ancestors(all));
        if ancestors.iter().any(|own| !own.is_usable) {
            return String::new();
        }
        let own_name =
            subject.lab.declared().address.last().and_then(|names| subject.least.get(names));
        let is_link = own_name.is_some_and(|pin| !pin.referents().is_empty());
        if !is_link
            && subject.needs.is_empty()
            && ancestors.iter().all(|own| own.shortfall.is_none())
        {
            return subject.resource("example", "example", &subject.needs);
        }
        let label = format!(
            "for_{}",
            subject.name.split_once('_').map_or(subject.name.as_str(), |(_, short)| short)
        );
        let parents =
            ancestors.iter().map(|own| own.subject.resource(&label, &label, &subject.needs));
        parents
            .chain([subject.resource("example", &label, &subject.needs)])
            .collect::<Vec<_>>()
            .join("\n")
    }
}

/// The start of `main.tf`. A setting that the environment can't give is a variable.
pub fn provider(schema: &ProviderSchema) -> String {
    let (mut required, mut provider) =
        (Section::new("required_providers"), Section::named("provider", &schema.name));
    required.set(&schema.name, format!("{{ source = {} }}", quote(&schema.source)));
    let mut sections = vec![Section { inner: vec![required], ..Section::new("terraform") }];
    for setting in schema
        .settings
        .block
        .attributes()
        .iter()
        .filter(|own| own.must_be_written() && !own.is_block())
    {
        let mut variable = Section::named("variable", &setting.name);
        variable.flag("sensitive", setting.is_secret());
        provider.set(&setting.name, format!("var.{}", setting.name));
        sections.push(variable);
    }
    sections.extend((!provider.keys.is_empty()).then_some(provider));
    sections.iter().map(Section::expanded).collect::<Vec<_>>().join("\n")
}
