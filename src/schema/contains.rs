//! What lies inside a part of a schema.

use bitflags::bitflags;

bitflags! {
    /// What an attribute or anything inside it has, so that a walk can skip what doesn't concern it.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Contains: u32 {
        /// A computed attribute, with a default or without.
        const COMPUTED = 1;
        /// An attribute whose change replaces the object.
        const REPLACE = 1 << 1;
        /// A sensitive or write-only attribute.
        const SECRET = 1 << 2;
        /// A write-only attribute.
        const WRITE_ONLY = 1 << 3;
        /// A custom type, a `normalize` or a float, whose values can differ and mean the same.
        const SEMANTIC_EQUALITY = 1 << 4;
        /// `any`.
        const DYNAMIC = 1 << 5;
        /// A number.
        const NUMBER = 1 << 6;
        /// A `handler_type`, or an attribute that the handler doesn't see.
        const RETYPED = 1 << 7;
        /// A default, in a place that users can set.
        const DEFAULT = 1 << 8;
        /// A nested block.
        const BLOCK = 1 << 9;
        /// A `not_null` attribute.
        const NOT_NULL = 1 << 10;
        /// An attribute whose value the handler may choose.
        const HANDLER_COMPUTED = 1 << 11;
        /// Such a default that comes from the provider's settings.
        const PROVIDER_DEFAULT = 1 << 12;
        /// An attribute that is `unreadable`, wholly or in some members.
        const UNREADABLE = 1 << 13;
        /// An attribute with `ignore_added`.
        const IGNORE_ADDED = 1 << 14;
        /// An attribute with `stable_unless`.
        const STABLE_UNLESS = 1 << 15;
        /// An attribute with `replace_if`.
        const REPLACE_IF = 1 << 16;
        /// An attribute with `normalize`.
        const NORMALIZE = 1 << 17;
        /// An attribute with `server_default`.
        const SERVER_DEFAULT = 1 << 18;
        /// An attribute with `renamed_from`.
        const RENAMED = 1 << 19;
    }
}
