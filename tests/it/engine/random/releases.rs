//! Two releases of one random schema, each of which must open the state of the other.

use fastrand::Rng;

use crate::support::generate::{self, Field, pick};

/// What the containers around a place allow.
#[derive(Clone, Copy, Default)]
struct Place {
    in_attribute: bool,
    in_computed: bool,
    /// All elements of a nested attribute must have one type.
    is_uniform: bool,
    forbids_any: bool,
}

/// `first` with attributes and groups added, and with `any` put in.
pub fn widened(rng: &mut Rng, first: &[Field]) -> Vec<Field> {
    let mut second = first.to_vec();
    for name in ["n0", "n1"] {
        change(rng, &mut second, name, Place::default());
    }
    second
}

fn change(rng: &mut Rng, fields: &mut Vec<Field>, name: &str, place: Place) {
    let containers: Vec<usize> =
        (0..fields.len()).filter(|&i| fields[i].syntax != "typed").collect();
    if let Some(index) = rng.choice(containers).filter(|_| rng.u8(..3) > 0) {
        let container = &mut fields[index];
        let (is_attribute, nesting) = (container.syntax == "attribute", container.nesting[0]);
        let inner = Place {
            in_attribute: is_attribute,
            in_computed: place.in_computed || container.mode == "computed",
            is_uniform: place.is_uniform || (is_attribute && nesting != "single"),
            forbids_any: place.forbids_any || place.is_uniform || nesting == "set",
        };
        return change(rng, &mut container.fields, name, inner);
    }
    let plain: Vec<usize> = (0..fields.len()).filter(|&i| may_be_any(&fields[i], place)).collect();
    if let Some(index) = rng.choice(plain).filter(|_| rng.u8(..3) > 0) {
        fields[index].loose = true;
        return;
    }
    let mut added = generate::leaf(name, 0);
    added.mode = pick(rng, &["optional", "default", "default", "computed", "both"]);
    added.default = "a".into();
    added.replace = added.mode != "computed" && !place.in_computed;
    if !place.in_attribute && rng.bool() {
        let group = Field { mode: "optional", syntax: "block", ..generate::leaf(name, 0) };
        added = Field { nesting: vec!["group"], fields: vec![added], ..group };
    }
    fields.push(added);
}

/// Whether `any` holds the same values, with nothing lost of their order or their equality.
fn may_be_any(field: &Field, place: Place) -> bool {
    let is_exact = field.custom.is_empty() && !matches!(field.leaf, "any" | "float32");
    let is_ordered = field.nesting.iter().all(|nesting| matches!(*nesting, "list" | "map"));
    let is_configured = matches!(field.mode, "required" | "optional") || place.in_computed;
    let has_one_type = (field.nesting.is_empty() && is_configured) || !place.is_uniform;
    let is_drawn =
        field.syntax == "typed" && field.name.starts_with('f') && field.habits.is_empty();
    is_drawn && is_exact && is_ordered && has_one_type && !place.forbids_any
}
