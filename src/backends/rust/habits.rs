//! The builders' methods for the habits of an API. A function takes the place of an expression.

use std::{borrow::Borrow, sync::LazyLock};

use super::{Attribute, Field, Model, Partial, Result, Schema, ToDynamic, attribute::texts};
use crate::{
    masking::Secrets,
    schema::{Added, Block, Formula, FormulaError, Globs, ImportId, Numbers, Validation},
    value::{PathRef, Value},
};

/// A result that needed an unknown value is itself unknown.
fn into_value(
    result: Result<Value>,
    secrets: impl FnOnce() -> Secrets,
) -> Result<Value, FormulaError> {
    match result {
        Err(error) if error.is_about_unknown() => Ok(Value::UNKNOWN),
        other => other.map_err(|error| FormulaError(secrets().scrub(&error.to_string()).into())),
    }
}

/// `function`, which takes an object of the model `M`, as a formula.
fn of_object<M: Model, R: ToDynamic>(
    function: impl Fn(&Partial<M>) -> Result<R> + Send + Sync + 'static,
) -> Formula {
    // The model's schema holds this formula, so it can't be built yet.
    let block: LazyLock<Block> = LazyLock::new(|| M::schema().take_block());
    Formula::new(None, move |arguments| {
        let object = arguments[0];
        let as_fields = object.map_children(|index, value| {
            let attribute = object.fields().and_then(|all| block.attribute(&all.names()[index]));
            let converted =
                attribute.map(|own| own.to_handler(value, Numbers::Exact, &PathRef::Root));
            converted.and_then(Result::ok).unwrap_or_else(|| value.clone())
        });
        let result = function(&Partial::new(as_fields)).map(|result| result.to_value());
        into_value(result, || {
            let mut secrets = Secrets::default();
            secrets.add(&block, object);
            secrets
        })
    })
}

impl Attribute {
    /// The service never gives it back, or gives a mask. No answer changes a value that it has.
    pub fn unreadable(self) -> Attribute {
        self.with(|attribute| attribute.options_mut().unreadable = true)
    }

    /// As [`unreadable`](Self::unreadable), for only the members of a JSON document or a map whose
    /// dotted paths match one of `globs`. The derive's key is `unreadable = ["auth.password"]`.
    pub fn unreadable_named(self, globs: impl IntoIterator<Item = impl AsRef<str>>) -> Attribute {
        let members = Globs::new(texts(globs));
        self.with(|attribute| attribute.options_mut().unreadable_members = Some(members))
    }

    /// Users may leave it out, and the service then fills it. When they remove it, the update
    /// [`clears`](crate::UpdateRequest::clears) it.
    pub fn server_default(self) -> Attribute {
        self.with(|attribute| attribute.options_mut().server_default = true)
    }

    /// The service adds keys, members or elements of its own. They are dropped from its answers.
    pub fn ignore_added(self) -> Attribute {
        self.with(|attribute| attribute.options_mut().ignore_added = Some(Added::Anything))
    }

    /// As [`ignore_added`](Self::ignore_added), for only the keys and elements that match one of
    /// `globs`. The derive's key is `ignore_added = ["sys/*"]`.
    pub fn ignore_added_named(self, globs: impl IntoIterator<Item = impl AsRef<str>>) -> Attribute {
        let added = Added::Named(Globs::new(texts(globs)));
        self.with(|attribute| attribute.options_mut().ignore_added = Some(added))
    }

    /// Two values mean the same if `function` gives the same for both. In a collection it is given
    /// each element, as users write it.
    ///
    /// ```
    /// # use terrashim::{Attribute, Type};
    /// fn without_hash(color: &str) -> String {
    ///     color.trim_start_matches('#').to_lowercase()
    /// }
    /// let color = Attribute::new("color", Type::of::<String>()).normalize(without_hash);
    /// ```
    pub fn normalize<T, R>(self, function: impl Fn(&T) -> R + Send + Sync + 'static) -> Attribute
    where
        T: ToOwned<Owned: Field> + ?Sized,
        R: ToDynamic,
    {
        let formula = Formula::new(None, move |arguments| {
            let normal =
                T::Owned::from_value(arguments[0]).map(|own| function(own.borrow()).to_value());
            into_value(normal, Secrets::default)
        });
        self.with(|attribute| attribute.options_mut().normalize = Some(formula))
    }

    /// As [`stable`](Self::stable), but unknown when one of these attributes of the same object changes.
    pub fn stable_unless(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Attribute {
        self.with(|attribute| attribute.options_mut().stable_unless = texts(names))
    }

    /// A change replaces the object if `function` holds of the old value and the new one, or if the
    /// new one is unknown. Neither is ever null.
    pub fn replace_if<T>(
        self,
        function: impl Fn(&T, &T) -> bool + Send + Sync + 'static,
    ) -> Attribute
    where
        T: ToOwned<Owned: Field> + ?Sized,
    {
        let formula = Formula::new(None, move |arguments| {
            let holds = || {
                let (old, new) =
                    (T::Owned::from_value(arguments[0])?, T::Owned::from_value(arguments[1])?);
                Ok(Value::Bool(function(old.borrow(), new.borrow())))
            };
            into_value(holds(), Secrets::default)
        });
        self.with(|attribute| attribute.options_mut().replace_if = Some(formula))
    }

    /// When users give no value, it has what `function` makes of the provider's settings `S`.
    ///
    /// A `?` on an unknown setting makes it unknown. If the setting is sensitive, so must this be,
    /// or the plan fails.
    pub fn default_from<S: Model, R: ToDynamic>(
        self,
        function: impl Fn(&Partial<S>) -> Result<R> + Send + Sync + 'static,
    ) -> Attribute {
        self.with(|attribute| attribute.options_mut().default_from = Some(of_object(function)))
    }
}

impl Schema {
    /// The service leaves out, or answers null for, `""`, `0`, `false` and empty collections.
    pub fn omits_empty(self) -> Schema {
        self.with(|keys| keys.omits_empty = Some(true))
    }

    /// For this long after a create, such as `"30s"`, a read that finds nothing is tried again.
    pub fn appears_within(self, duration: &str) -> Schema {
        self.with(|keys| keys.appears_within = Some(duration.into()))
    }

    /// Mutations for which `function` gives the same text take turns, across types. It is given the
    /// plan in a create, and otherwise the state. `None` locks nothing.
    pub fn lock<M: Model, R: ToDynamic>(
        self,
        function: impl Fn(&Partial<M>) -> Result<R> + Send + Sync + 'static,
    ) -> Schema {
        self.with(|keys| keys.lock = Some(of_object(function)))
    }

    /// The form of the import ID, such as `"${self.project}/${self.id}"`. `None` says that the type
    /// can't be imported.
    pub fn import_id<'a>(mut self, template: impl Into<Option<&'a str>>) -> Schema {
        self.keys.import_id = template.into().map_or(Some(ImportId::Refused), ImportId::parse);
        if self.keys.import_id.is_none() {
            self.faults
                .push("import_id can fill in only attributes; write each as ${self.NAME}".into());
        }
        self
    }

    /// Users read `error_message` if `condition` doesn't hold of their configuration, with its defaults.
    ///
    /// A `?` on an unknown value ends the check without an error, until the value is known.
    pub fn validation<M: Model>(
        mut self,
        condition: impl Fn(&Partial<M>) -> Result<bool> + Send + Sync + 'static,
        error_message: &str,
    ) -> Schema {
        let error_message = Formula::constant(Value::string(error_message));
        self.validations.push(Validation { condition: of_object(condition), error_message });
        self
    }
}
