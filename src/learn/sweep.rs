//! Deletes what the journal lists, and what has appeared in a collection since it was first listed.

use std::{
    collections::{BTreeMap, btree_map},
    sync::Arc,
    time::{Duration, Instant},
};

use super::{
    guard::{Guard, has_mark, over},
    journal::Entry,
    lab::Lab,
    sandbox::{Result, Sandbox, status},
};
use crate::{
    client::published::name_object,
    handler::{Handler, Method},
    value::{Text, Value},
};

/// How long the last sweep waits for objects whose deletes were accepted.
const LINGERING: Duration = Duration::from_secs(90);

pub struct Sweep<'a> {
    sandbox: &'a Arc<Sandbox>,
    guards: BTreeMap<Text, Option<Arc<Guard>>>,
    /// What may exist, and can't be found or may not be this run's, in words.
    pub possible_leftovers: Vec<String>,
}

impl<'a> Sweep<'a> {
    pub fn new(sandbox: &'a Arc<Sandbox>) -> Sweep<'a> {
        Sweep { sandbox, guards: BTreeMap::new(), possible_leftovers: Vec::new() }
    }

    /// Saves reading a type that is at hand.
    pub fn using(mut self, guards: impl IntoIterator<Item = Arc<Guard>>) -> Sweep<'a> {
        self.guards.extend(guards.into_iter().map(|guard| (guard.name.clone(), Some(guard))));
        self
    }

    fn guard(&mut self, name: &Text) -> Option<Arc<Guard>> {
        if let btree_map::Entry::Vacant(place) = self.guards.entry(name.clone()) {
            let layer = self.sandbox.journal.lock().layers.get(name).cloned().unwrap_or_default();
            let load = |layer| Lab::load(self.sandbox, name, layer, Some(Duration::ZERO));
            place.insert(load(&layer).or_else(|_| load("")).ok().map(|lab| lab.guard));
        }
        self.guards[name].clone()
    }

    /// Tries once for each entry that `is_due`, the newest first.
    pub async fn once(&mut self, is_due: impl Fn(&Entry) -> bool) -> Result<()> {
        let entries = self.sandbox.journal.lock().entries.clone();
        for entry in entries.iter().rev().filter(|entry| is_due(entry)) {
            if let Some(guard) = self.guard(&entry.type_name).filter(|_| !self.sandbox.is_down()) {
                self.remove(&guard, entry).await?;
            }
        }
        Ok(())
    }

    /// Sweeps until nothing is left or nothing more helps, and names what is left.
    pub async fn thoroughly(&mut self) -> Result<Vec<String>> {
        let (began, entries) = (Instant::now(), || self.sandbox.journal.lock().entries.clone());
        for round in 0.. {
            self.once(|_| true).await?;
            let left = entries();
            let may_yet_go =
                left.iter().any(|entry| entry.is_deleted) && began.elapsed() < LINGERING;
            if left.is_empty() || self.sandbox.is_down() || (round > 0 && !may_yet_go) {
                break;
            }
            tokio::time::sleep(Duration::from_millis(300)).await;
        }
        let mut left = Vec::new();
        for entry in entries() {
            left.push(match self.guard(&entry.type_name) {
                Some(guard) => describe(&guard, &entry.object()),
                None => entry.type_name.to_string(),
            });
        }
        Ok(left)
    }

    async fn remove(&mut self, guard: &Guard, entry: &Entry) -> Result<()> {
        let (object, journal) = (entry.object(), &self.sandbox.journal);
        if guard.address(&object).is_none() {
            return self.search(guard, entry).await;
        }
        // Since an earlier run wrote the entry, its address may have gone to someone else's object.
        let is_recent = entry.mark == self.sandbox.mark || !has_mark(&object, &entry.mark);
        let mut is_ours = entry.is_confirmed && is_recent
            || guard.address(&object).iter().flatten().any(|part| part.contains(&entry.mark))
            || guard.has_own_parent(&object);
        let mut current = object.clone();
        if guard.declared().has_read() {
            match guard.look(&object).await {
                Ok(None) => {
                    // It may be the read that is wrong, and a name of this run is nobody else's.
                    let name = guard.address(&object).and_then(|mut parts| parts.pop());
                    if !entry.is_deleted && name.is_some_and(|name| name.contains(&entry.mark)) {
                        self.delete_entry(guard, entry, &object).await?;
                    }
                    return Ok(journal.lock().remove(entry.number)?);
                }
                Ok(Some(found)) => {
                    is_ours |= has_mark(&found.answer, &entry.mark);
                    current = over(&object, &found.answer);
                }
                // An answer that can't be decoded doesn't keep an object of this run alive.
                Err(_) if is_ours => {}
                Err(_) => return Ok(()),
            }
        }
        if !is_ours {
            self.possible_leftovers.push(describe(guard, &object));
            return Ok(journal.lock().remove(entry.number)?);
        }
        if !entry.is_deleted {
            self.delete_entry(guard, entry, &current.without_unknowns()).await?;
        }
        Ok(())
    }

    /// The guard lets through only the delete of a confirmed entry, and notes how that ended.
    async fn delete_entry(&self, guard: &Guard, entry: &Entry, object: &Value) -> Result<()> {
        self.sandbox.journal.lock().change(entry.number, |entry| entry.is_confirmed = true)?;
        _ = guard.call(&guard.call_about(Method::Delete, object)).await;
        Ok(())
    }

    /// Looks in its collection for the object of a create that gave no ID.
    async fn search(&mut self, guard: &Guard, entry: &Entry) -> Result<()> {
        let (sent, in_url) = (entry.object(), guard.in_url(&entry.object()));
        let has_same_mark = |item: &&Value| {
            let mut own = sent.fields().into_iter().flat_map(|fields| fields.iter());
            own.any(|(name, value)| {
                let mark = value
                    .as_str()
                    .filter(|_| in_url.get(name).is_none() && has_mark(value, &entry.mark));
                mark.zip(item.get(name))
                    .is_some_and(|(mark, theirs)| has_mark(theirs, &mark.trim().to_lowercase()))
            })
        };
        match guard.list(&sent).await {
            Ok(listed) => {
                for item in listed.iter().filter(has_same_mark) {
                    self.delete_listed(guard, item, &entry.mark).await?;
                }
            }
            Err(_) if guard.exchanges.lock().last().and_then(status).is_none() => return Ok(()),
            // It goes with its parent.
            Err(_) if guard.has_own_parent(&sent) || has_mark(&in_url, &entry.mark) => {}
            Err(_) => self.possible_leftovers.push(describe(guard, &sent)),
        }
        Ok(self.sandbox.journal.lock().remove(entry.number)?)
    }

    /// Deletes an object that a listing has shown to be a run's own.
    async fn delete_listed(&self, guard: &Guard, item: &Value, mark: &str) -> Result<()> {
        if guard.address(item).is_some() {
            guard.adopt(item, mark)?;
            _ = guard.call(&guard.call_about(Method::Delete, item)).await;
        }
        Ok(())
    }

    /// Lists again each collection outside this run's objects, for what was made on the side.
    pub async fn compare_listings(&mut self) -> Result<()> {
        let listings = self.sandbox.listings.lock().clone();
        for ((name, in_url), before) in listings {
            let is_in_own_object = has_mark(&in_url, &self.sandbox.mark);
            let guard = self.guard(&name).filter(|_| !is_in_own_object && !self.sandbox.is_down());
            let Some((guard, before)) = guard.zip(before) else { continue };
            for item in guard.list(&in_url).await.unwrap_or_default() {
                let is_same = |other: &Value| guard.address(other) == guard.address(&item);
                if before.iter().any(is_same) || guard.entry_of(&item).is_some() {
                    continue;
                }
                let id = item.get("id").and_then(Value::as_str);
                let is_answered = id.is_some_and(|id| self.sandbox.answered.lock().contains(id));
                let mut texts = item.children().iter().filter_map(Value::as_str);
                let is_ours = |text: &str| {
                    text.starts_with(&self.sandbox.mark) || self.sandbox.made.lock().contains(text)
                };
                if is_answered || texts.any(is_ours) {
                    self.delete_listed(&guard, &item, &self.sandbox.mark).await?;
                } else {
                    self.possible_leftovers.push(describe(&guard, &item));
                }
            }
        }
        Ok(())
    }
}

fn describe(guard: &Guard, object: &Value) -> String {
    let block = &guard.declared().schema.block;
    name_object(&guard.name, block, &block.pick(object))
}
