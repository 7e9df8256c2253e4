//! Provider functions.

use std::sync::LazyLock;

use super::{Session, Target};
use crate::{
    coerce::{Rules, agree_on_types, convert},
    handler::Method,
    lifecycle::validate_argument,
    schema::{Attribute, Function, Schema, Severity},
    value::{PathRef, Step, Text, Value, ValueError},
};

/// Why a function gave no result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionError {
    /// The message.
    pub text: String,
    /// The index of the argument at fault.
    pub argument: Option<usize>,
}

impl FunctionError {
    /// An error for a fault in the argument at `index`. It shows no sensitive value.
    pub fn about(index: usize, parameter: &Attribute, fault: &ValueError) -> FunctionError {
        match parameter.sensitive {
            true => FunctionError::new(Some(index), fault.render(|_| "(sensitive value)".into())),
            false => FunctionError::new(Some(index), fault),
        }
    }

    /// An error about the argument at `argument`, or else about the whole call.
    pub fn new(argument: Option<usize>, text: impl ToString) -> FunctionError {
        FunctionError { text: text.to_string(), argument }
    }
}

impl Session {
    /// The function called `name`.
    pub fn function(&self, name: &str) -> Result<(&Text, &Function), FunctionError> {
        let missing =
            || FunctionError::new(None, format!("the provider declares no function {name:?}"));
        self.pipeline.schema.functions.get_key_value(name).ok_or_else(missing)
    }

    /// Calls a function. It gets no provider settings, since its result must be repeatable.
    pub async fn call_function(
        &self,
        name: &str,
        arguments: &[Value],
    ) -> Result<Value, FunctionError> {
        static NO_ATTRIBUTES: LazyLock<Schema> = LazyLock::new(Schema::default);
        let (name, function) = self.function(name)?;
        let fixed = function.parameters.iter().filter(|parameter| !parameter.variadic).count();
        let miscounted = || {
            FunctionError::new(
                None,
                format!("{name} takes {fixed} arguments, not {}", arguments.len()),
            )
        };
        if arguments.len() < fixed {
            return Err(miscounted());
        }
        let dialect = self.pipeline.handler.dialect_for(None, name, Method::Call);
        let arguments = arguments.iter().enumerate().map(|(index, argument)| {
            let parameter = function.parameter(index).ok_or_else(miscounted)?;
            let fault = validate_argument(parameter, argument).errors.into_iter().next();
            fault
                .map_or_else(
                    || parameter.to_handler(argument, dialect.numbers, &PathRef::Root),
                    Err,
                )
                .map_err(|fault| FunctionError::about(index, parameter, &fault))
        });
        let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
        let count = arguments.len();

        let mut call = self.dispatch(
            Target { kind: None, name, schema: &NO_ATTRIBUTES },
            Method::Call,
            &Value::Null,
        );
        for (index, argument) in arguments.iter().enumerate() {
            if function.parameter(index).is_some_and(|parameter| parameter.sensitive) {
                call.secrets.add_all(argument);
            }
        }
        (call.params.provider, call.params.arguments) = (Value::Null, Some(arguments));
        let mut diagnostics = Vec::new();
        let finished = call.send(&mut diagnostics).await;
        if let Some(error) =
            diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error)
        {
            return Err(FunctionError::new(None, error));
        }
        let answer = finished.result.as_ref().map_err(|failure| {
            let argument = failure.path.steps().first().and_then(|step| match step {
                Step::Index(index) => Some(*index),
                Step::Attribute(name) | Step::Key(name) => {
                    function.parameters.iter().position(|p| p.attribute.name == *name)
                }
            });
            let text = format!("{}\n{}", failure.message, failure.detail);
            FunctionError::new(
                argument.filter(|index| *index < count),
                finished.scrub(text.trim_end()),
            )
        })?;
        let no_value =
            || FunctionError::new(None, "the call handler gave no value; answer {\"value\": …}");
        let returns = function.returns.constraint();
        convert(answer.value.as_ref().ok_or_else(no_value)?, &returns, Rules::Answer)
            .and_then(|value| agree_on_types(&value, &returns.implied_type(), &PathRef::Root))
            .map_err(|fault| {
                let text = format!("the call handler gave an unusable answer: {fault}");
                FunctionError::new(None, finished.scrub(&text))
            })
    }
}
