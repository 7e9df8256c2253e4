//! What was learned of one type: keys, each with what was seen.

use crate::{
    manifest::syntax::Node,
    schema::Block,
    value::{
        Text,
        hcl::{Section, one_line, quote},
    },
};

/// One finding.
#[derive(Clone, PartialEq)]
pub struct Fact {
    /// The keyword of its top-level block.
    keyword: &'static str,
    /// The keyword and the label of each block around its keys, inside the type's.
    place: Vec<(&'static str, Option<Text>)>,
    /// Its keys, with their values as HCL.
    keys: Vec<(&'static str, String)>,
    /// What was seen. It has nothing that differs from run to run.
    pub evidence: String,
    /// The attribute is declared anew, with nothing but these keys.
    starts_afresh: bool,
}

impl Fact {
    /// A key of the type itself.
    pub fn of_type(key: &'static str, value: impl ToString, evidence: impl Into<String>) -> Fact {
        let keys = vec![(key, value.to_string())];
        let evidence = evidence.into();
        Fact { keyword: "resource", place: Vec::new(), keys, evidence, starts_afresh: false }
    }

    /// The same fact, of a top-level block that is not the resource, such as its `list`.
    pub fn of_block(self, keyword: &'static str) -> Fact {
        Fact { keyword, ..self }
    }

    pub fn keyword(&self) -> &'static str {
        self.keyword
    }

    /// The same fact, in a block with no label, such as `update`.
    pub fn inside(mut self, keyword: &'static str) -> Fact {
        self.place.push((keyword, None));
        self
    }

    /// The same fact, of the attribute that `names` lead to in `block`.
    pub fn at(mut self, block: &Block, names: &[Text]) -> Fact {
        let mut block = Some(block);
        for name in names {
            let attribute = block.and_then(|block| block.attribute(name));
            let is_block = attribute.is_some_and(|attribute| attribute.is_block());
            self.place.push((if is_block { "block" } else { "attribute" }, Some(name.clone())));
            block = attribute.and_then(|attribute| attribute.shape.block()).map(|inner| &**inner);
        }
        self
    }

    /// The same fact, of a top-level attribute that the type doesn't have yet.
    pub fn of_new_attribute(mut self, name: &Text) -> Fact {
        self.place.push(("attribute", Some(name.clone())));
        self
    }

    pub fn and(mut self, key: &'static str, value: impl ToString) -> Fact {
        self.keys.push((key, value.to_string()));
        self
    }

    pub fn afresh(self) -> Fact {
        Fact { starts_afresh: true, ..self }
    }

    /// Its first key, as a person would look for it.
    pub fn name(&self) -> String {
        let blocks = self.place.iter().map(|(keyword, label)| label.as_deref().unwrap_or(keyword));
        let outer = (self.keyword != "resource").then_some(self.keyword);
        outer.into_iter().chain(blocks).chain([self.key()]).collect::<Vec<_>>().join(".")
    }

    pub fn key(&self) -> &'static str {
        self.keys[0].0
    }

    /// Whether `node`, which is a block for its type, sets its key.
    pub fn is_set_in(&self, node: &Node) -> bool {
        let inner = self.place.iter().try_fold(node, |node, (keyword, label)| {
            let is_it =
                |inner: &&Node| inner.keyword == *keyword && inner.labels.first() == label.as_ref();
            node.blocks.iter().find(is_it)
        });
        inner.is_some_and(|node| node.entry(self.key()).is_some())
    }
}

/// The blocks called `name` that set `facts`, or nothing if there are none.
pub fn to_hcl(name: &str, facts: &[Fact]) -> String {
    ["provider", "resource", "list"].map(|keyword| block_of(keyword, name, facts)).concat()
}

fn block_of(keyword: &str, name: &str, facts: &[Fact]) -> String {
    let mut top = Section::named(keyword, name);
    let mut facts: Vec<&Fact> = facts.iter().filter(|fact| fact.keyword == keyword).collect();
    facts.sort_by_key(|fact| (&fact.place, !fact.starts_afresh, fact.key()));
    for fact in &facts {
        let mut section = &mut top;
        for (depth, (keyword, label)) in fact.place.iter().enumerate() {
            let header =
                label.as_ref().map_or((*keyword).into(), |l| format!("{keyword} {}", quote(l)));
            if fact.starts_afresh && depth + 1 == fact.place.len() {
                section.inner.push(Section::new(&header));
                section.inner.iter_mut().last().into_iter().for_each(|old| old.set("drop", true));
                section.inner.push(Section::new(&header));
            } else if section.inner.last().is_none_or(|last| last.header != header) {
                section.inner.push(Section::new(&header));
            }
            let last = section.inner.len() - 1;
            section = &mut section.inner[last];
        }
        section.comments.push(format!("{}: {}", fact.key(), one_line(&fact.evidence)));
        for (key, value) in &fact.keys {
            section.keys.retain(|(earlier, _)| earlier != key);
            section.set(key, value);
        }
    }
    let mut text = String::new();
    if !facts.is_empty() {
        top.write(&mut text, 0);
    }
    text
}
