//! The keys of a resource or a data source as a whole. Their values are fields of [`Schema`].

use super::{Arguments, Key, Places, Slot, computing, field, said};
use crate::{
    schema::Schema,
    value::markdown::{code, code_list},
};

type Row = Key<Schema>;

const RESOURCE: Places = Places::RESOURCE;

/// In the order in which `describe` writes them.
pub static TYPE_KEYS: &[Row] = &[
    Row::new("version", RESOURCE, Slot::Count(field!(version)), |_| None),
    Row::new("identity_version", RESOURCE, Slot::Count(field!(identity_version)), |_| None),
    Row::new("renamed_from", RESOURCE, Slot::Names(field!(renamed_from)), |own| {
        let names = Some(&own.renamed_from).filter(|names| !names.is_empty())?;
        Some(format!("A `moved` block brings objects over from {}.", code_list(names)))
    }),
    Row::new("omits_empty", RESOURCE.union(Places::DATA), Slot::OptionalFlag(field!(omits_empty)), |own| {
        let sentence = "To the service, `\"\"`, `0`, `false` and an empty collection are the same as unset.";
        said(own.omits_empty == Some(true), sentence)
    })
    .habit(),
    Row::new("appears_within", RESOURCE, Slot::Text(field!(appears_within)), |own| {
        let time = code(own.appears_within.as_ref().filter(|time| *time != "0s")?);
        Some(format!("A new object may take {time} to appear, and a refresh waits for it."))
    })
    .habit(),
    Row::new("lock", RESOURCE, Slot::Formula(field!(lock), Arguments::Object), |own| {
        let sentence = "Changes to objects with the same {} are made one at a time.";
        computing(&own.lock, sentence, "Changes to related objects are made one at a time.")
    })
    .habit(),
    // The section on importing shows it.
    Row::new("import_id", RESOURCE, Slot::ImportId(field!(import_id)), |_| None).habit(),
];
