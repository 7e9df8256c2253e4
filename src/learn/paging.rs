//! Lists with a small page, to see whether `next` visits every object.

use std::collections::BTreeSet;

use heck::ToSnakeCase;

use super::{
    facts::Fact,
    guard::has_mark,
    requests::places,
    sandbox::Result,
    search::is_marked,
    study::{Made, Study},
};
use crate::{
    backends::rest::Walk,
    handler::Method,
    harness::conformance::has_word,
    schema::Kind,
    value::{Text, Value},
};

/// The parameters by which APIs are asked for a page's size, and for the page after a cursor.
const SIZES: [&str; 4] = ["limit", "per_page", "page_size", "pageSize"];
const CURSORS: [&str; 5] = ["cursor", "page_token", "pageToken", "continue", "after"];
/// The ways to count pages.
const COUNTS: [&str; 5] =
    ["page = page + 1", "page = page", "offset = seen", "skip = seen", "start = seen"];

type Addresses = BTreeSet<Vec<String>>;

/// What lists the objects of a type.
#[derive(Clone, Copy)]
enum Lister {
    ListBlock,
    /// A read with `match`, to which an object on a page that it misses is gone.
    Read,
}

impl Study<'_> {
    pub async fn learn_paging(&mut self) -> Result<()> {
        let (lab, least) = (self.lab(), self.subject.least.clone());
        let has_list = lab.guard.rest.types.contains_key(&(Kind::List, self.subject.name.clone()));
        let has_match = lab.declared().searched_list().is_some();
        // With nothing unique in its body, a second create may only repeat the first.
        if !(has_list || has_match) || self.subject.lags || !least.values().any(is_marked) {
            return Ok(());
        }
        let objects = [self.create(&least).await?.1, self.create(&least).await?.1];
        if let [Some(one), Some(other)] = &objects {
            for (lister, exists) in [(Lister::ListBlock, has_list), (Lister::Read, has_match)] {
                if exists {
                    self.check_pages(lister, [one, other]).await;
                }
            }
        }
        for object in objects {
            self.discard(object).await?;
        }
        Ok(())
    }

    async fn check_pages(&mut self, lister: Lister, ours: [&Made; 2]) {
        let (guard, sibling) = (self.lab().guard.clone(), &ours[0].stored.state);
        let Some(usual) = self.walk(lister, sibling, None).await else { return };
        // This run's other objects may be on their way out.
        let listed = usual.objects.iter().flatten();
        let others = listed.filter(|own| !has_mark(own, &self.bench.sandbox.mark));
        let all = others.chain(ours.map(|own| &own.stored.state));
        let all: Addresses = all.filter_map(|own| guard.address(own)).collect();

        // A large collection is read in three pages, and not one object at a time.
        let (count, mut small) = ((all.len() / 3).max(1), None);
        for name in SIZES.into_iter().filter(|_| usual.first.children().len() > count) {
            let size = Value::object([(Text::from(name), Value::from(count as i64))]);
            let walk = self.walk(lister, sibling, Some(&size)).await;
            if let Some(walk) = walk.filter(|walk| walk.first.children().len() == count) {
                small = Some((size, walk));
                break;
            }
        }
        let (size, shortest) = small.as_ref().map_or((None, &usual), |own| (Some(&own.0), &own.1));
        if self.visits(&usual, &all) && self.visits(shortest, &all) {
            return;
        }
        for next in candidates(shortest) {
            let fact =
                Fact::of_type("next", next, "the declared one misses objects, and this none");
            if !self.learn(match lister {
                Lister::ListBlock => fact.of_block("list"),
                Lister::Read => fact.inside("read"),
            }) {
                continue;
            }
            let mut is_whole = true;
            for size in [size, None] {
                is_whole = is_whole
                    && self
                        .walk(lister, sibling, size)
                        .await
                        .is_some_and(|w| self.visits(&w, &all));
            }
            if is_whole {
                return self.note("next was wrong; check it in the data sources too".into());
            }
            self.unlearn();
        }
        self.note("its list misses objects, and no next was found that visits them".into());
    }

    async fn walk(&self, lister: Lister, sibling: &Value, size: Option<&Value>) -> Option<Walk> {
        let guard = &self.subject.lab.guard;
        let in_url = guard.in_url(sibling);
        let search = guard.declared().searched_list().filter(|_| matches!(lister, Lister::Read));
        let call = guard.call_about(Method::Create, &in_url);
        let walk = guard.rest.walk_pages(&call, search.as_ref(), size).await;
        guard.sandbox.traffic();
        let mut walk = walk.ok()?;
        for object in walk.objects.iter_mut().flatten() {
            *object = guard.with_url_of(object, &in_url);
        }
        Some(walk)
    }

    fn visits(&self, walk: &Walk, all: &Addresses) -> bool {
        let objects = walk.objects.iter().flatten();
        all.is_subset(&objects.filter_map(|own| self.subject.lab.guard.address(own)).collect())
    }
}

/// What `next` may be, going by the first page of `walk`.
fn candidates(walk: &Walk) -> Vec<String> {
    let find = |test: &dyn Fn(&Value) -> bool| places(&walk.first_body, "response.body", &test);
    let mut candidates = Vec::new();
    for (place, text) in find(&|own| own.as_str().is_some_and(|text| !text.is_empty())) {
        let is_of_an_item = place.contains("[0]");
        if is_of_an_item || !has_word(&place.to_snake_case(), "next cursor continue") {
            continue;
        }
        if text.as_str().is_some_and(|text| text.contains('?')) {
            candidates.push(place);
        } else {
            candidates.extend(CURSORS.map(|name| format!("{{ {name} = {place} }}")));
        }
    }
    candidates.push("response.links.next".into());
    if let Some((items, _)) = find(&|own| *own == walk.first).first() {
        candidates
            .extend(COUNTS.map(|count| format!("length({items}) > 0 ? {{ {count} }} : null")));
    }
    candidates
}
