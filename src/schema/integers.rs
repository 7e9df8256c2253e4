//! `integers_as_strings`, for an engine whose numbers are floats.

use std::sync::Arc;

use super::{Attribute, Block, Contains, Kind, ProviderSchema, Schema, Shape};
use crate::coerce::{Constraint, Width};

impl ProviderSchema {
    /// With that key, makes each wide integer and each numeric `id` a string that the handler has as
    /// a number. Every type must have been declared.
    pub fn retype_integers(&mut self) {
        if !std::mem::take(&mut self.integers_as_strings) {
            return;
        }
        let publish = |schema: &mut Schema| schema.block = with_strings(&schema.block, true);
        for kind in Kind::ALL {
            self.types_mut(kind).values_mut().for_each(publish);
        }
        self.meta.iter_mut().chain([&mut self.settings]).for_each(publish);
    }
}

impl Attribute {
    /// Whether `integers_as_strings` makes its numbers strings. At the top, it may be the type's `id`.
    pub fn has_wide_integers(&self, is_at_top: bool) -> bool {
        let is_id = is_at_top && self.name == "id";
        let is_wide = match self.shape.innermost() {
            Shape::Number(Width::Int64 | Width::Uint64) => true,
            Shape::Number(width) => is_id && !width.is_float(),
            _ => false,
        };
        is_wide && self.options().handler_type.is_none()
    }
}

fn with_strings(block: &Arc<Block>, is_at_top: bool) -> Arc<Block> {
    if !block.contains(Contains::NUMBER) {
        return block.clone();
    }
    Arc::new(block.map_attributes(|attribute| {
        let becomes_string = attribute.has_wide_integers(is_at_top);
        if let (true, &Shape::Number(width)) = (becomes_string, attribute.shape.innermost()) {
            attribute.options_mut().handler_type = Some(Constraint::Number(width));
        }
        attribute.shape = attribute.shape.map_inside(&|inside| match inside {
            Shape::Number(_) if becomes_string => Shape::String,
            Shape::Object(inner) => Shape::Object(with_strings(inner, false)),
            other => other.clone(),
        });
    }))
}
