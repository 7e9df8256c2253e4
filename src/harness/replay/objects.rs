//! Which live object each recorded state stands for.
//!
//! An engine hands a provider's own replies back to it, so a state in a request is looked up whole.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;

use crate::{
    coerce::{Rules, convert},
    harness::{
        fields::{field, with_field},
        recording::subject::Subject,
    },
    lifecycle::propose,
    schema::{Block, Kind},
    value::{Text, Value, json},
};

/// The fields of a state, its private data and its identity.
type Fields = [&'static str; 3];

const APPLIED: Fields = ["new_state", "private", "new_identity"];
const PLANNED: Fields = ["planned_state", "planned_private", "planned_identity"];
const IMPORTED: Fields = ["state", "private", "identity"];

/// Where a call's request and its reply hold an object.
fn fields(method: &str) -> Option<(Fields, Fields)> {
    Some(match method {
        "UpgradeResourceState" => (["raw_state", "", ""], ["upgraded_state", "", ""]),
        "ReadResource" => (["current_state", "private", "current_identity"], APPLIED),
        "PlanResourceChange" => (["prior_state", "prior_private", "prior_identity"], PLANNED),
        "ApplyResourceChange" => (["prior_state", "planned_private", "planned_identity"], APPLIED),
        "MoveResourceState" => (
            ["source_state", "source_private", ""],
            ["target_state", "target_private", "target_identity"],
        ),
        "GenerateResourceConfig" => (["state", "", ""], ["", "", ""]),
        _ => return None,
    })
}

/// An object as the live provider has it.
#[derive(Clone, Default)]
pub struct Live {
    /// Null if the replay failed to create it.
    state: Value,
    private: Option<Value>,
    identity: Option<Value>,
    /// Its type and first state, if this replay created it.
    origin: Option<(Text, Value)>,
}

impl Live {
    /// This object after a reply.
    fn after(&self, reply: &Value, [state, private, identity]: Fields) -> Live {
        let kept = |name: &str, old: &Option<Value>| match name {
            "" => old.clone(),
            name => reply.get(name).cloned(),
        };
        match field(reply, state) {
            // What the provider has lost, the recording may yet delete.
            Value::Null => self.clone(),
            state => Live {
                state: state.clone(),
                private: kept(private, &self.private),
                identity: kept(identity, &self.identity),
                origin: self.origin.clone(),
            },
        }
    }

    fn put(&self, request: &Value, [_, private, identity]: Fields) -> Value {
        let parts = [(private, &self.private), (identity, &self.identity)].into_iter();
        let parts = parts.filter(|(name, _)| !name.is_empty());
        parts.fold(request.clone(), |request, (name, value)| {
            with_field(&request, name, value.clone())
        })
    }
}

/// What to do with a recorded call.
pub enum Move {
    /// Send this request, about this object.
    Send(Value, Live),
    /// Nothing: it is about an object that the replay failed to create.
    Skip,
    /// Nothing: it would change an object that the replay did not create.
    Refuse,
}

/// The objects of one replay.
#[derive(Default)]
pub struct Objects {
    /// By type and recorded state. Aliases may have lookalikes, so each has the settings it came under.
    known: HashMap<(Text, Value), Vec<(Value, Live)>>,
    /// Those that the replay created, by type, recorded `id` and settings.
    by_id: HashMap<(Text, Value, Value), Live>,
    /// By type, recorded prior state and recorded plan.
    plans: HashMap<(Text, Value, Value), Live>,
    /// An ephemeral resource's private data, by type and recorded name.
    leases: HashMap<(Text, Value), Option<Value>>,
    /// How many objects of each origin still exist.
    made: BTreeMap<(Text, Value), usize>,
}

impl Objects {
    /// The objects that the replay made and has not deleted, by type and first state.
    pub fn remaining(&self) -> impl Iterator<Item = &(Text, Value)> {
        self.made.iter().flat_map(|(origin, count)| std::iter::repeat_n(origin, *count))
    }

    fn find(&self, name: &Text, state: &Value, settings: &Value) -> Option<&Live> {
        let Some(known) = self.known.get(&(name.clone(), state.clone())) else {
            // Engines adjust the states of the old SDK, and people edit recordings.
            return self.by_id.get(&(name.clone(), state.get("id")?.clone(), settings.clone()));
        };
        known.iter().find(|known| known.0 == *settings).or(known.last()).map(|known| &known.1)
    }

    fn remember(&mut self, name: &Text, state: &Value, settings: &Value, live: Live) {
        if let Some(id) = state.get("id").filter(|id| !id.is_null() && live.origin.is_some()) {
            self.by_id.insert((name.clone(), id.clone(), settings.clone()), live.clone());
        }
        let known = self.known.entry((name.clone(), state.clone())).or_default();
        known.retain(|known| known.0 != *settings);
        known.push((settings.clone(), live));
    }

    /// Puts the live object in `request`, which is `recorded` with a live configuration.
    pub fn prepare(
        &self,
        subject: &Subject,
        settings: &Value,
        (recorded, mut request): (&Value, Value),
        allows_existing: bool,
    ) -> Result<Move> {
        let (method, name) = (subject.method.name(), &subject.type_name.1);
        let Some((given, _)) = fields(method) else {
            if let ("RenewEphemeralResource" | "CloseEphemeralResource", lease) =
                (method, field(recorded, "private"))
            {
                let private = self.leases.get(&(name.clone(), lease.clone())).cloned().flatten();
                request = with_field(&request, "private", private);
            }
            return Ok(Move::Send(request, Live::default()));
        };
        let source = field(recorded, "source_type_name").as_str().map_or(name.clone(), Text::from);
        let block =
            subject.catalog.block(&(Some(Kind::Resource), source.clone())).unwrap_or_default();
        let stored =
            recorded.get(given[0]).filter(|_| matches!(given[0], "raw_state" | "source_state"));
        let state = match stored {
            Some(stored) => convert(field(stored, "json"), block.constraint(), Rules::Stored)
                .unwrap_or_default(),
            None => field(recorded, given[0]).clone(),
        };

        let live = match self.find(&source, &state, settings).filter(|_| !state.is_null()) {
            Some(live) if live.state.is_null() => return Ok(Move::Skip),
            Some(live) => live.clone(),
            None => Live {
                state: state.clone(),
                private: None,
                identity: request.get(given[2]).cloned(),
                origin: None,
            },
        };
        request = live.put(&request, given);
        if live.state != state {
            let sent =
                if stored.is_some() { as_stored(&block, &live.state)? } else { live.state.clone() };
            request = with_field(&request, given[0], Some(sent));
        }
        let config = field(&request, "config");
        if method == "PlanResourceChange"
            && (live.state != state || config != field(recorded, "config"))
        {
            let proposed = propose(&block, &live.state, config);
            request = with_field(&request, "proposed_new_state", Some(proposed));
        }
        if method == "ApplyResourceChange" {
            if !state.is_null() && live.origin.is_none() && !allows_existing {
                return Ok(Move::Refuse);
            }
            let planned = field(recorded, PLANNED[0]);
            let plan = match self.plans.get(&(name.clone(), state.clone(), planned.clone())) {
                Some(plan) if plan.state.is_null() => return Ok(Move::Skip),
                Some(plan) => plan.clone(),
                // A delete, or a plan that the engine adjusted. It must not name the recorded object.
                None => {
                    let sources = [
                        (field(recorded, "config"), field(&request, "config")),
                        (&state, &live.state),
                    ];
                    let state = planned.map_children(|index, value| {
                        let source = sources.iter().find(|source| source.0.child(index) == value);
                        source.map_or(value, |source| source.1.child(index)).clone()
                    });
                    Live { state, ..live.clone() }
                }
            };
            request = with_field(&plan.put(&request, PLANNED), PLANNED[0], Some(plan.state));
        }
        Ok(Move::Send(request, live))
    }

    /// Learns from a recorded request and reply, and from the live reply about the object `before`.
    ///
    /// A call that was not made has a null `reply`.
    pub fn learn(
        &mut self,
        subject: &Subject,
        settings: &Value,
        (request, recorded): (&Value, &Value),
        (before, reply, has_failed): (&Live, &Value, bool),
    ) {
        let (method, name) = (subject.method.name(), &subject.type_name.1);
        if subject.type_name.0 == Some(Kind::Ephemeral)
            && !method.starts_with("Close")
            && !method.starts_with("Validate")
        {
            let private = reply.get("private").cloned();
            self.leases.insert((name.clone(), field(recorded, "private").clone()), private);
        }
        for (index, object) in field(recorded, "imported_resources").children().iter().enumerate() {
            let name = field(object, "type_name").as_str().map_or(name.clone(), Text::from);
            let mut live =
                Live::default().after(field(reply, "imported_resources").child(index), IMPORTED);
            live.origin = self.origin_of(&name, &live.state);
            self.remember(&name, field(object, "state"), settings, live);
        }
        let Some((_, answered)) = fields(method) else { return };
        let state = field(recorded, answered[0]);
        if method == "PlanResourceChange" {
            if !state.is_null() {
                let plan =
                    Live::default().after(if has_failed { &Value::Null } else { reply }, PLANNED);
                self.plans.insert(
                    (name.clone(), field(request, "prior_state").clone(), state.clone()),
                    plan,
                );
            }
            return;
        }
        let mut live = before.after(reply, answered);
        let is_create = method == "ApplyResourceChange" && field(request, "prior_state").is_null();
        if is_create && !live.state.is_null() {
            let origin = live.origin.insert((name.clone(), live.state.clone()));
            *self.made.entry(origin.clone()).or_default() += 1;
        }
        let is_gone = answered == APPLIED && state.is_null() && !reply.is_null() && !has_failed;
        if is_gone
            && field(reply, answered[0]).is_null()
            && let Some(count) = live.origin.as_ref().and_then(|origin| self.made.get_mut(origin))
        {
            *count = count.saturating_sub(1);
        }
        if !state.is_null() {
            self.remember(name, state, settings, live);
        }
    }

    /// An import may find an object that this replay created.
    fn origin_of(&self, name: &Text, state: &Value) -> Option<(Text, Value)> {
        let id = state.get("id").filter(|id| !id.is_null());
        let is_same = |made: &Value| made == state || (id.is_some() && made.get("id") == id);
        self.remaining().find(|made| made.0 == *name && is_same(&made.1)).cloned()
    }
}

fn as_stored(block: &Block, state: &Value) -> Result<Value> {
    let stored = block.to_stored(state)?;
    let json = json::parse_stored(stored.as_bytes())?;
    Ok(Value::object([("json", json)]))
}
