//! Questions what the manifest declares: that it has every member, and which are required or fixed.

use heck::ToSnakeCase;

use super::{
    complaint::Complaint,
    facts::Fact,
    habits::Reading,
    lab::Reply,
    members::{Body, Member, complete, is_empty},
    sandbox::Result,
    search::is_marked,
    study::{Made, Study},
};
use crate::{
    backends::rest::names_a_credential,
    handler::Method,
    harness::conformance::{Pin, is_naming, plain_values},
    value::{Text, Value, hcl},
};

const MOST_ADDED: usize = 4;

impl Study<'_> {
    /// Declares each member that the API asks for and the manifest lacks, if a body is then found.
    pub async fn add_missing_members(
        &mut self,
        required: &Body,
        mut complaint: Complaint,
    ) -> Result<Option<Body>> {
        let (facts, members) = (self.subject.facts.clone(), self.subject.members.clone());
        for _ in 0..MOST_ADDED {
            match self.add_lacking(required, &complaint).await? {
                Some(Reply::Refused(next)) => complaint = next,
                _ => break,
            }
        }
        if self.subject.members.len() == members.len() {
            return Ok(None);
        }
        let found = self.search(&complete(&self.subject.members, required.clone())).await?.ok();
        if found.is_none() {
            self.subject.members = members;
            self.go_back_to(facts);
        }
        Ok(found)
    }

    /// Adds the member whose presence ends `complaint`, and gives the reply to a create with it.
    async fn add_lacking(
        &mut self,
        required: &Body,
        complaint: &Complaint,
    ) -> Result<Option<Reply>> {
        let block = self.block();
        let is_declared = |word: &str| {
            let mut names = block.attributes().iter().map(|own| &own.name);
            names.any(|name| **name == word.to_snake_case() || *self.field(name) == *word)
        };
        let words = complaint.lacking().into_iter().filter(|word| !is_declared(word));
        let words: Vec<String> = words.take(3).filter(|_| complaint.is_about_content()).collect();
        for word in words {
            let name = Text::from(word.to_snake_case());
            // Many servers name a member as their code does, and not as their JSON.
            let own_spelling = (*self.field(&name) != *word).then(|| Some(hcl::quote(&word)));
            for field in [None].into_iter().chain(own_spelling) {
                for ty in ["string", "int64", "bool"] {
                    let mut fact = Fact::of_type("type", ty, "a create is refused without it");
                    if let Some(field) = &field {
                        fact = fact.and("field", field);
                    }
                    if names_a_credential(&name) {
                        fact = fact.and("sensitive", true);
                    }
                    if !self.learn(fact.of_new_attribute(&name)) {
                        break;
                    }
                    self.subject.members.extend(self.new_member(&name));
                    let body = complete(&self.subject.members, required.clone());
                    let (reply, made) = self.create(&self.first_body(&body)).await?;
                    self.discard(made).await?;
                    let is_unchanged = match &reply {
                        Reply::Refused(next) if next.status == 0 => true,
                        Reply::Refused(next) if next.names(&name) => {
                            next.gist() == complaint.gist()
                        }
                        Reply::Unclear(_) => true,
                        _ => return Ok(Some(reply)),
                    };
                    self.subject.members.retain(|own| own.names != [name.clone()]);
                    self.unlearn();
                    if is_unchanged {
                        break;
                    }
                }
            }
        }
        Ok(None)
    }

    fn new_member(&self, name: &Text) -> Option<Member> {
        let attribute = self.block().attribute(name)?.clone();
        Some(Member {
            names: vec![name.clone()],
            values: plain_values(&attribute, &Value::Null).into_iter().map(Pin::Value).collect(),
            is_pinned: false,
            is_secret: attribute.is_secret(),
            is_foreign_parent: false,
            attribute,
        })
    }

    /// Whether `member` is a top-level one that has no part in finding the object.
    fn is_content(&self, member: &Member) -> bool {
        let lab = self.lab();
        member.names.len() == 1
            && !member.is_pinned
            && !lab.declared().is_address(&member.names[0])
            && !lab.is_in_url(member)
    }

    /// Learns `optional` for each required member that an object can be made and kept without.
    pub async fn question_required(&mut self) -> Result<()> {
        let least = self.subject.least.clone();
        for member in self.leaves().iter().filter(|own| own.attribute.is_required()) {
            let mut less = least.clone();
            let is_plain = less.remove(&member.names).is_some_and(|own| own.constant().is_some());
            // An object must keep a name that shows whose it is.
            let is_needed = is_naming(&member.attribute.name) || !less.values().any(is_marked);
            let is_read = self.finding(member).is_readable;
            if !is_plain || is_needed || !is_read || !self.is_content(member) {
                continue;
            }
            let seen = "an object is made without it, and then reads as having none";
            if !self.learn(Fact::of_type("optional", true, seen).at(&self.block(), &member.names)) {
                continue;
            }
            let (_, mut object) = self.create(&less).await?;
            let mut is_optional = false;
            if let Some(made) = &mut object {
                let lacks_it = |study: &Study, made: &Made| {
                    let is_read = study.error.is_none() && made.is_read();
                    is_read && is_empty(&study.seen(made, &member.names))
                };
                is_optional = lacks_it(self, made);
                // Removing the argument must take effect too.
                if is_optional && self.can_update(member) {
                    self.update(made, &least).await?;
                    let was_set = self.error.is_none() && !lacks_it(self, made);
                    self.update(made, &less).await?;
                    is_optional = was_set && lacks_it(self, made);
                }
            }
            self.discard(object).await?;
            if !is_optional {
                self.unlearn();
            }
        }
        Ok(())
    }

    /// Learns `replace = false` for each of `leaves` that an update changes, there and back.
    pub async fn question_replace(&mut self, leaves: &[Member]) -> Result<()> {
        for member in leaves.iter().filter(|own| own.attribute.replace) {
            let (lab, finding) = (self.lab(), self.finding(member).clone());
            let [update] = lab.declared().requests(Method::Update) else { break };
            let Some(first) = finding.created.first() else { continue };
            let Some(second) = member.values.iter().find(|own| *own != first) else { continue };
            let can_be_tried = self.findings.was_update_accepted
                && update.uses(&["fields", "changes", "patch"])
                && finding.is_readable
                && !self.bench.sandbox.is_running_low();
            if !can_be_tried || !self.is_content(member) {
                continue;
            }
            let (facts, seen) =
                (self.subject.facts.clone(), "an update changes it, and back again");
            let fact = Fact::of_type("replace", false, seen).at(&self.block(), &member.names);
            let mut is_updatable = self.learn(fact);
            if let Some(only) = update.only.as_ref().filter(|only| !only.contains(&member.names[0]))
            {
                let only = hcl::strings(&[&only[..], &member.names].concat());
                self.subject.facts.retain(|fact| fact.key() != "only");
                let fact = Fact::of_type("only", only, "it takes more members than were declared");
                is_updatable &= self.learn(fact.inside("update"));
            }
            let body = self.body_with(&self.subject.least, member, first);
            let mut object = if is_updatable { self.create(&body).await?.1 } else { None };
            for value in [second, first] {
                is_updatable = match object.as_mut().filter(|_| is_updatable) {
                    Some(made) => self.change(made, member, value).await?.1 == Some(Reading::Back),
                    None => false,
                };
            }
            self.discard(object).await?;
            *self.finding(member) = finding.clone();
            if is_updatable {
                let finding = self.finding(member);
                // Nothing has shown that removing it takes effect.
                (finding.updated, finding.sticks) = (vec![first.clone(), second.clone()], true);
            } else {
                self.go_back_to(facts);
            }
        }
        Ok(())
    }
}
