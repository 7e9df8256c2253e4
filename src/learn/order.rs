//! Sends the objects of a nested list out of order, and two that share a name.

use super::{
    facts::Fact,
    lab::Reply,
    members::{Body, Member, nested},
    sandbox::Result,
    search::is_marked,
    study::Study,
};
use crate::{
    harness::conformance::{BLANK, Pin},
    schema::Shape,
    value::{Value, hcl},
};

/// What the API made of the elements that were sent.
enum Fate {
    Refused,
    /// The names of the elements as they were sent, and as they were read.
    Read([Vec<Value>; 2]),
    Unclear,
}

impl Study<'_> {
    /// Learns `multiset` and `key` for each top-level list whose objects have a name among `kept`.
    pub async fn learn_order(&mut self, kept: &[Member]) -> Result<()> {
        let is_list_of_objects = |own: &&Member| {
            own.is_object()
                && own.names.len() == 1
                && matches!(own.attribute.shape, Shape::List(_))
                && own.attribute.custom_type().is_none()
        };
        for list in self.subject.members.clone().iter().filter(is_list_of_objects) {
            let inside = kept.iter().filter(|own| own.outer() == list.names);
            let inside: Vec<(&Member, Vec<Pin>)> =
                inside.map(|own| (own, self.finding(own).values().to_vec())).collect();
            let named = inside.iter().filter(|(_, values)| values.first().is_some_and(is_marked));
            let named = named.min_by_key(|(own, _)| own.attribute.name != "name");
            let Some((name, values)) = named else { continue };
            let element =
                |number| self.body_with(&self.subject.least, name, &renumbered(&values[0], number));
            let (shuffled, first) = ([2, 4, 1, 3].map(element), element(1));

            let Fate::Read([mut sent, mut read]) = self.fate(list, name, &shuffled).await? else {
                continue;
            };
            let is_reordered = sent != read;
            [&mut sent, &mut read].into_iter().for_each(|names| names.sort());
            if sent != read {
                continue;
            }
            if is_reordered {
                let seen = "its elements are read in another order";
                let fact = Fact::of_type("custom_type", "multiset", seen);
                self.learn(fact.at(&self.block(), &list.names));
            }

            let other = inside.iter().find(|own| own.0.names != name.names && own.1.len() > 1);
            let Some((other, values)) = other else { continue };
            let with = |body: &Body, index: usize| self.body_with(body, other, &values[index]);
            let namesakes = [with(&first, 0), with(&first, 1)];
            let control = [with(&first, 0), with(&shuffled[0], 1)];
            let is_key = match self.fate(list, name, &namesakes).await? {
                Fate::Read([_, read]) => read.len() == 1,
                fate => matches!(fate, Fate::Refused),
            };
            if is_key
                && list.attribute.options().key.is_empty()
                && matches!(self.fate(list, name, &control).await?, Fate::Read([_, read]) if read.len() == 2)
            {
                let seen = "no two elements can have the same value for it";
                let fact = Fact::of_type("key", hcl::strings(&name.names[1..]), seen);
                self.learn(fact.at(&self.block(), &list.names));
            }
        }
        Ok(())
    }

    /// Creates an object whose `list` has the element of each of `bodies`.
    async fn fate(&mut self, list: &Member, name: &Member, bodies: &[Body]) -> Result<Fate> {
        let element =
            |body| match nested(body, &list.attribute, &list.names, &mut |_, pin| pin.clone()) {
                Some(Pin::List(one)) => one,
                _ => Vec::new(),
            };
        let mut body = bodies[0].clone();
        body.retain(|names, _| !names.starts_with(&list.names));
        body.insert(list.names.clone(), Pin::List(bodies.iter().flat_map(element).collect()));
        let (reply, made) = self.create(&body).await?;
        let names_in = |object: &Value| {
            let elements = object.get(&list.names[0]).map_or(&[][..], Value::children);
            elements.iter().filter_map(|own| own.get(&name.attribute.name)).cloned().collect()
        };
        let fate = match (&reply, &made) {
            (Reply::Refused(complaint), _) if complaint.is_about_content() => Fate::Refused,
            (Reply::Accepted, Some(made)) => {
                Fate::Read([names_in(&made.config), names_in(&self.lab().convert(&made.answer).0)])
            }
            _ => Fate::Unclear,
        };
        self.discard(made).await.map(|()| fate)
    }
}

/// The marked text `pin`, with `number` as that of its mark.
fn renumbered(pin: &Pin, number: usize) -> Pin {
    pin.map(&|value| {
        let (start, rest) =
            value.as_str().and_then(|own| own.split_once(BLANK)).unwrap_or_default();
        Value::string(&format!("{start}{BLANK}{number}{}", rest.get(1..).unwrap_or_default()))
    })
}
