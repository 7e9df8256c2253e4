//! Runs a provider in process, in the engine's place.

use std::{fmt, sync::Arc};

use parking_lot::Mutex;
use tokio::runtime::Runtime;

use super::Provider;
use crate::{
    backends::rust::{Error, Field, Model, Result},
    coerce::{Rules, convert},
    pipeline::{Request, Session, Target},
    schema::{Block, Diagnostic, Kind, Numbers, Severity, Shape},
    server,
    value::{PathRef, Value, ValueErrorKind, json},
};

/// Tests a provider with no engine. Calls go down the same pipeline as an engine's.
///
/// Configurations are JSON text. The methods block, so use `#[test]`, not an async test.
/// The [crate's page](crate) and [`TestResource`](crate::TestResource) have examples.
pub struct Tester {
    pub(super) runtime: Runtime,
    pub(super) session: Session,
    warnings: Mutex<Vec<String>>,
}

impl Tester {
    /// Checks the schema, and configures the provider with an empty `provider` block.
    pub fn new(provider: Provider) -> Result<Tester> {
        Tester::with_settings(provider, "{}")
    }

    /// Checks the schema, and configures the provider with `settings`.
    pub fn with_settings(provider: Provider, settings: &str) -> Result<Tester> {
        let session = Session::new(Arc::new(provider.into_pipeline().map_err(Error::new)?));
        let tester = Tester { runtime: server::runtime()?, session, warnings: Mutex::default() };
        let settings = tester.validated(tester.session.pipeline().settings(), settings)?;
        tester.check(tester.session.configure(&settings))?;
        Ok(tester)
    }

    /// Validates `config`, and reads the data source `name` with it.
    pub fn read_data<M: Model>(&self, name: &str, config: &str) -> Result<M> {
        let target = self.target(Kind::Data, name)?;
        let request = Request { config: self.validated(target, config)?, ..Request::default() };
        let outcome = self.runtime.block_on(self.session.read_data(target, &request));
        self.check(outcome.diagnostics)?;
        as_model(target, &outcome.state)
    }

    /// Calls the function `name`. `arguments` is a JSON array.
    pub fn call<T: Field>(&self, name: &str, arguments: &str) -> Result<T> {
        let (_, function) = self.session.function(name).map_err(|error| Error::new(error.text))?;
        let given = json::parse(arguments.as_bytes())?;
        let given =
            given.items().ok_or_else(|| Error::new("The arguments must be a JSON array"))?;
        let arguments = given.iter().enumerate().map(|(index, argument)| {
            let shape = function.parameter(index).map_or(&Shape::Any, |parameter| &parameter.shape);
            convert(argument, &shape.constraint(), Rules::Engine)
        });
        let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
        let result = self.runtime.block_on(self.session.call_function(name, &arguments));
        T::from_value(&result.map_err(|error| Error::new(error.text))?)
    }

    /// The warnings since this was last asked.
    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut self.warnings.lock())
    }

    pub(super) fn target(&self, kind: Kind, name: &str) -> Result<Target<'_>> {
        self.session.pipeline().target(kind, name).map_err(Error::new)
    }

    /// The configuration that an engine would send for the JSON `text`, if it is valid.
    pub(super) fn validated(&self, target: Target, text: &str) -> Result<Value> {
        let (block, rules) = (target.block(), Rules::Overlay { ignore_unknown_keys: false });
        let config = convert(&json::parse(text.as_bytes())?, block.constraint(), rules).map_err(
            |mut fault| {
                if fault.kind == ValueErrorKind::UnknownAttribute {
                    fault.problem = "the schema has no such attribute; remove it".into();
                }
                Error::new(target.invalid("Invalid value", &fault))
            },
        )?;
        let config = with_absent(block, &config);
        self.check(self.runtime.block_on(self.session.validate(target, &config)))?;
        Ok(config)
    }

    /// Keeps the warnings, and joins the errors into one.
    pub(super) fn check(&self, diagnostics: Vec<Diagnostic>) -> Result<()> {
        let (mut errors, mut warnings) = (Vec::new(), self.warnings.lock());
        for diagnostic in diagnostics {
            match diagnostic.severity {
                Severity::Error => errors.push(diagnostic.to_string()),
                Severity::Warning => warnings.push(diagnostic.to_string()),
            }
        }
        if errors.is_empty() { Ok(()) } else { Err(Error::new(errors.join("\n"))) }
    }
}

/// Gives what was left out, which conversion made unknown, the value that an engine gives it.
fn with_absent(block: &Block, object: &Value) -> Value {
    fn inside(shape: &Shape, value: &Value) -> Value {
        match shape {
            Shape::Object(block) => with_absent(block, value),
            _ => value.map_children(|index, child| inside(shape.child(index), child)),
        }
    }
    object.map_children(|index, value| {
        let attribute = &block.attributes()[index];
        if value.is_unknown() { attribute.absent() } else { inside(&attribute.shape, value) }
    })
}

/// An object as its handler would have it.
pub(super) fn as_model<M: Model>(target: Target, object: &Value) -> Result<M> {
    M::from_value(&target.block().to_handler(object, Numbers::Exact, &PathRef::Root)?)
}

impl fmt::Debug for Tester {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Tester").finish_non_exhaustive()
    }
}
