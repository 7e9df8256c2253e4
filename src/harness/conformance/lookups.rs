//! Finds an object again as users would: by an import, and by the data source of its type's name.

use std::collections::BTreeSet;

use super::{
    differences::{changes, contradict},
    engine::Engine,
    resource::{Object, Resource},
    rule::{CaseError, Rule},
};
use crate::{
    harness::{fields::text_of, settings::fit},
    protocol::wire::ResourceIdentityData,
    schema::{Attribute, Block, Contains, IdPart, ImportId, Kind},
    value::{Text, Value, ValueError},
};

/// With these, two true accounts of one object may differ.
const INEXACT: Contains = Contains::SEMANTIC_EQUALITY
    .union(Contains::DYNAMIC)
    .union(Contains::IGNORE_ADDED)
    .union(Contains::UNREADABLE);

/// What the lookups of one object came to.
#[derive(Default)]
pub struct Lookups {
    /// Whether an import found it.
    pub is_imported: bool,
    /// The `replace` attributes that an import left out, though the remote is said to omit only
    /// what is empty.
    pub never_read: BTreeSet<Text>,
    /// Whether its data source was read.
    pub is_read_as_data: bool,
}

impl Lookups {
    /// Imports `object` by ID and by identity.
    ///
    /// A provider may decline, unless it declares `import_id`: else only its manual knows the form.
    pub async fn import(
        &mut self,
        engine: &mut Engine,
        resource: &Resource,
        object: &Object,
    ) -> Result<(), CaseError> {
        let declared = resource.schema.as_ref().and_then(|schema| schema.import_id.as_ref());
        if declared == Some(&ImportId::Refused) {
            return Ok(());
        }
        let by_id = import_id(resource, &object.state).map(|id| (id, None));
        let by_identity = object.identity.clone().map(|identity| (String::new(), Some(identity)));
        for (id, identity) in by_id.into_iter().chain(by_identity) {
            let must_succeed = declared.is_some() && identity.is_none();
            match import_and_read(engine, resource, id, identity).await {
                Ok(imported) => {
                    let mut state = object.state.clone();
                    if self.compare_import(resource, &state, &imported).is_err() {
                        let later = engine.read(resource, object).await?.state;
                        state = without_moving(resource, &state, &later);
                    }
                    self.compare_import(resource, &state, &imported)?;
                }
                Err(broken) if broken.rule == Rule::ImportFailed && !must_succeed => {}
                Err(broken) => return Err(broken),
            }
        }
        Ok(())
    }

    fn compare_import(
        &mut self,
        resource: &Resource,
        state: &Value,
        imported: &Value,
    ) -> Result<(), CaseError> {
        let omits_empty = resource.schema.as_ref().is_some_and(|s| s.omits_empty == Some(true));
        let faults =
            changes(state, imported, "the state has {}, but the import gives {}", |index| {
                let attribute = &resource.block.attributes()[index];
                let (stored, found) = (state.child(index), imported.child(index));
                // Another provider may fill in defaults that nothing here knows about.
                let is_exact = resource.schema.is_some()
                    && !attribute
                        .contains(INEXACT | Contains::DEFAULT | Contains::PROVIDER_DEFAULT);
                let is_left_out = found.is_null() || attribute.default() == Some(found);
                if omits_empty && attribute.replace && is_left_out && is_readable(attribute, stored)
                {
                    self.never_read.insert(attribute.name.clone());
                }
                (is_exact || attribute.name == "id") && contradict(stored, found)
            });
        self.is_imported = true;
        resource.hold(Rule::ImportDiffers, &faults)
    }

    /// Reads the data source of the resource's name, if there is one and `state` can configure it.
    pub async fn read_data(
        &mut self,
        engine: &mut Engine,
        resource: &Resource,
        state: &Value,
    ) -> Result<(), CaseError> {
        let Ok(block) = engine.catalog.block(&(Some(Kind::Data), resource.name.clone())) else {
            return Ok(());
        };
        let source = Resource { block, ..resource.clone() };
        for config in data_configs(resource, &source.block, state) {
            if let Some(found) = engine.read_data(&source, &config).await? {
                self.is_read_as_data = true;
                let faults = data_faults(resource, &source.block, state, &found);
                // A value is hidden if either type marks it.
                let both = source.block.map_attributes(|attribute| {
                    let own = resource.block.attribute(&attribute.name);
                    attribute.sensitive |= own.is_some_and(|own| own.contains(Contains::SECRET));
                });
                let source = Resource { block: both.into(), ..source };
                return source.hold(Rule::DataSourceDiffers, &faults);
            }
        }
        Ok(())
    }
}

/// `state`, less each computed value that a `later` read gives otherwise, such as an age.
fn without_moving(resource: &Resource, state: &Value, later: &Value) -> Value {
    state.map_children(|index, value| {
        let attribute = &resource.block.attributes()[index];
        let may_move = !attribute.is_settable() && !attribute.stable && !later.is_null();
        if may_move && later.child(index) != value { Value::Null } else { value.clone() }
    })
}

/// The ID of the object, unless a part of it is empty.
fn import_id(resource: &Resource, state: &Value) -> Option<String> {
    let Some(schema) = &resource.schema else {
        return state.get("id").and_then(text_of).map(Into::into);
    };
    schema.import_form()?.of(state)
}

async fn import_and_read(
    engine: &mut Engine,
    resource: &Resource,
    id: String,
    identity: Option<ResourceIdentityData>,
) -> Result<Value, CaseError> {
    let failed = |why: &str| Rule::ImportFailed.broken(format!("by the ID {id:?}: {why}"));
    let stub = match engine.import(resource, id.clone(), identity).await {
        Err(broken) if broken.rule == Rule::ImportFailed => return Err(failed(&broken.detail)),
        stub => stub?,
    };
    let read = engine.read(resource, &stub).await.map_err(|broken| failed(&broken.detail))?;
    if read.state.is_null() { Err(failed("the read found nothing")) } else { Ok(read.state) }
}

/// Whether a remote is expected to give `stored` back.
fn is_readable(attribute: &Attribute, stored: &Value) -> bool {
    let is_empty = stored.is_absent()
        || [Value::string(""), Value::Bool(false), 0.into()].contains(stored.bare());
    !is_empty && !attribute.contains(Contains::UNREADABLE)
}

/// Configurations of a data source that may find the object, the likeliest first.
///
/// Each has what is required. The first has all that is in the import ID too, and the next ones each
/// one optional attribute.
fn data_configs(resource: &Resource, block: &Block, state: &Value) -> Vec<Value> {
    let given = |attribute: &Attribute| {
        let value = fit(attribute, state.get(&attribute.name)?).ok()?;
        (attribute.is_settable() && !attribute.internal && !value.is_absent()).then_some(value)
    };
    let config = |optional: &[&Text]| {
        block.object(|_, attribute| {
            let is_set = attribute.is_required() || optional.contains(&&attribute.name);
            given(attribute).filter(|_| is_set).unwrap_or_else(|| attribute.absent())
        })
    };
    let (required, optional): (Vec<_>, Vec<_>) =
        block.attributes().iter().partition(|a| a.is_required());
    if required.iter().any(|attribute| given(attribute).is_none()) {
        return Vec::new();
    }
    let form = resource.schema.as_ref().and_then(|schema| schema.import_form());
    let parts = if let Some(ImportId::Form(parts)) = &form { &parts[..] } else { &[] };
    let in_id = parts.iter().filter_map(|part| match part {
        IdPart::Attribute(path) => path.first(),
        IdPart::Literal(_) => None,
    });
    let mut configs = vec![config(&in_id.collect::<Vec<_>>()), config(&[])];
    configs.extend(optional.iter().map(|attribute| config(&[&attribute.name])));
    // One that says nothing of the object can't be expected to find it.
    configs.retain(|config| *config != block.absent());
    configs
}

/// Where the data source's attributes contradict the resource's of the same names and types.
fn data_faults(
    resource: &Resource,
    block: &Block,
    state: &Value,
    found: &Value,
) -> Vec<ValueError> {
    let due = block.object(|index, attribute| {
        let (Some(own), Some(stored)) =
            (resource.block.attribute(&attribute.name), state.get(&attribute.name))
        else {
            return found.child(index).clone();
        };
        let is_comparable = own.implied_type() == attribute.implied_type()
            && !own.contains(INEXACT)
            && !attribute.contains(INEXACT);
        let is_missing = found.child(index).is_null()
            && attribute.computed
            && !own.contains(Contains::SECRET)
            && is_readable(own, stored);
        let is_wrong = is_comparable && (is_missing || contradict(stored, found.child(index)));
        if is_wrong { stored } else { found.child(index) }.clone()
    });
    changes(&due, found, "the resource has {}, but the data source gives {}", |_| true)
}
