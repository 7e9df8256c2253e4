//! What differs between two generations of a file, and what that means for users' state.

use std::collections::{BTreeMap, BTreeSet};

use crate::schema::{Block, Contains, CustomType, IdPart, ImportId, Kind, ProviderSchema, Syntax};

/// A type or an attribute.
#[derive(Default, PartialEq)]
struct Declaration {
    /// A type itself has none.
    ty: String,
    is_settable: bool,
    is_required: bool,
    replaces: bool,
    is_sensitive: bool,
    is_identity: bool,
    /// If its stored value were dropped, no read would bring that back.
    is_only_stored: bool,
}

/// The brackets of a type. A stored value is converted only to a type with the same.
fn structure(ty: &str) -> String {
    let collections = ty.split(['(', ' ']).filter_map(|word| match word {
        "list" | "set" => Some("list"),
        "map" | "nesting" => Some(word),
        _ => None,
    });
    collections.collect()
}

/// All that a file declares, by names such as `resource t_thing.size`.
#[derive(Default)]
pub struct Declared {
    all: BTreeMap<String, Declaration>,
    /// Those that a read needs to find an object.
    address: Vec<String>,
}

impl Declared {
    pub fn settings(schema: &ProviderSchema) -> Declared {
        let mut declared = Declared::default();
        declared.add("provider", &schema.settings.block, [false; 2]);
        declared
    }

    pub fn types(schema: &ProviderSchema) -> Declared {
        let mut declared = Declared::default();
        for (kind, name, ty) in schema.all_types() {
            let place = format!("{} {name}", kind.keyword());
            declared.add(&place, &ty.block, [false; 2]);
            if let (Kind::Resource, Some(ImportId::Form(parts))) = (kind, &ty.import_id) {
                declared.address.extend(parts.iter().filter_map(|part| match part {
                    IdPart::Attribute(names) => Some(format!("{place}.{}", names.join("."))),
                    IdPart::Literal(_) => None,
                }));
            }
            declared.all.insert(place, Declaration::default());
        }
        declared
    }

    fn add(&mut self, place: &str, block: &Block, [is_hidden, in_only_stored]: [bool; 2]) {
        for attribute in block.attributes() {
            let (place, is_sensitive) =
                (format!("{place}.{}", attribute.name), is_hidden || attribute.sensitive);
            let is_only_stored =
                in_only_stored || attribute.contains(Contains::SECRET | Contains::UNREADABLE);
            let ty = match (attribute.syntax, attribute.shape.block()) {
                (Syntax::Nested(nesting), Some(inner)) => {
                    self.add(&place, inner, [is_sensitive, is_only_stored]);
                    format!("nesting {}", nesting.name())
                }
                _ if attribute.custom_type() == Some(CustomType::Json) => "JSON text".into(),
                _ => attribute.shape.constraint().to_string(),
            };
            let declaration = Declaration {
                ty,
                is_settable: attribute.is_settable(),
                is_required: attribute.must_be_written(),
                replaces: attribute.replace,
                is_sensitive,
                is_identity: attribute.identity,
                is_only_stored,
            };
            self.all.insert(place, declaration);
        }
    }

    fn identity(&self) -> Vec<(&String, &String)> {
        let parts = self.all.iter().filter(|(_, declared)| declared.is_identity);
        parts.map(|(place, declared)| (place, &declared.ty)).collect()
    }
}

/// How a file changes.
#[derive(Default)]
pub struct Changes {
    /// A line for each type or attribute that users must know about.
    pub lines: Vec<String>,
    /// Those of them after which a configuration that was valid may not be.
    pub breaking: Vec<String>,
    /// Why stored state could no longer be used, if it couldn't.
    pub stranding: Option<String>,
    pub retypes_state: bool,
    pub changes_identity: bool,
}

impl Changes {
    pub fn between(before: &Declared, after: &Declared) -> Changes {
        let (old, new, mut changes) = (&before.all, &after.all, Changes::default());
        // What lies inside something that is listed goes without saying.
        let is_news = |place: &&String| match place.rsplit_once('.') {
            Some(("provider", _)) | None => true,
            Some((parent, _)) => old.get(parent).map(|d| &d.ty) == new.get(parent).map(|d| &d.ty),
        };
        let places: BTreeSet<&String> = old.keys().chain(new.keys()).filter(is_news).collect();
        for place in places {
            let mut note = |is_so: bool, is_breaking: bool, line: String| {
                let is_breaking = is_breaking && !place.starts_with("list ");
                changes.breaking.extend((is_so && is_breaking).then(|| line.clone()));
                changes.lines.extend(is_so.then_some(line));
            };
            match (old.get(place), new.get(place)) {
                (None, Some(new)) if new.is_required => {
                    note(true, true, format!("added {place}, which is required"))
                }
                (None, _) => note(true, false, format!("added {place}")),
                (_, None) => note(true, true, format!("removed {place}")),
                (Some(old), Some(new)) => {
                    let is_retyped = old.ty != new.ty;
                    note(
                        is_retyped,
                        true,
                        format!("retyped {place} from {} to {}", old.ty, new.ty),
                    );
                    note(
                        new.is_required && !old.is_required,
                        true,
                        format!("{place} is now required"),
                    );
                    note(
                        old.is_settable && !new.is_settable,
                        true,
                        format!("{place} can no longer be set"),
                    );
                    note(
                        new.replaces && !old.replaces,
                        false,
                        format!("{place} now replaces its object"),
                    );
                    note(
                        old.is_sensitive && !new.is_sensitive,
                        false,
                        format!("{place} is no longer sensitive"),
                    );
                    let is_stored = is_retyped && place.starts_with("resource ");
                    changes.retypes_state |= is_stored;
                    if is_stored && new.is_only_stored && structure(&old.ty) != structure(&new.ty) {
                        changes.stranding =
                            Some(format!("{place} has another type, and can't be read again"));
                    }
                }
            }
        }
        let is_unknown = |place: &&String| !old.is_empty() && !old.contains_key(*place);
        if let Some(place) = after.address.iter().find(is_unknown) {
            changes.stranding = Some(format!("stored state lacks {place}"));
        }
        let identities = [before.identity(), after.identity()];
        changes.changes_identity = !identities[0].is_empty() && identities[0] != identities[1];
        changes
    }
}
