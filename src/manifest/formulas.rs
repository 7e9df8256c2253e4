//! The keys that take expressions, as formulas of the schema.

use super::{
    keys::Context,
    reader::{Grammar, Reader},
    source::ManifestError,
    syntax::{Expr, Form, Node},
};
use crate::{
    expression::{Expression, Scope, Variables},
    schema::{Block, Formula, FormulaError, RUST_FUNCTION, Schema, Validation, keys::Arguments},
    value::Value,
};

const VALIDATION: Grammar =
    Grammar { is_named: false, keys: &[&["condition", "error_message"]], blocks: &[] };

/// What a key makes of its expression's value.
#[derive(Clone, Copy)]
enum Gives {
    Value,
    Condition,
}

/// `expression` as a function of the variables `names`, in that order.
fn compile(expression: &Expression, names: &'static [&'static str], gives: Gives) -> Formula {
    let own = expression.clone();
    let compute = move |arguments: &[&Value]| {
        let given = names.iter().zip(arguments);
        let scope = given.fold(Scope::new(), |all, (name, value)| all.with(name, (*value).clone()));
        let result = match gives {
            Gives::Value => own.evaluate(&scope).map(|evaluated| evaluated.value),
            Gives::Condition => own.holds(&scope).map(|is| is.map_or(Value::UNKNOWN, Value::Bool)),
        };
        result.map_err(|error| FormulaError(error.to_string()))
    };
    Formula::new(Some(expression.source().into()), compute).written_at(expression.location())
}

/// Whether a `default` is computed from a variable. A bare word is more likely a string that lacks its quotes.
pub fn is_computed(default: &Expr) -> bool {
    match &default.form {
        Form::Name(name) => name == "provider" || name == RUST_FUNCTION,
        _ if default.is_literal() => false,
        _ => !default.expression().is_ok_and(|constant| constant.references().is_empty()),
    }
}

impl Reader {
    /// The formula of `key`, over the variables `names`. `check` judges what it reads.
    fn formula(
        &mut self,
        node: &Node,
        key: &str,
        (names, gives): (&'static [&'static str], Gives),
        check: impl FnOnce(&mut Reader, Expression) -> Result<(), ManifestError>,
    ) -> Option<Formula> {
        let entry = node.entry(key)?;
        if matches!(&entry.value.form, Form::Name(name) if name == RUST_FUNCTION) {
            self.rust_functions.push(entry.at);
            return Some(Formula::new(None, |_| Ok(Value::UNKNOWN)));
        }
        let expression = self.get(node, key, Expr::expression)?;
        let formula = compile(&expression, names, gives);
        if let Err(problem) = check(self, expression) {
            self.refuse(problem.at, format!("{key}: {}", problem.message));
        }
        Some(formula)
    }

    /// The formula of `key`, which is given `arguments`.
    pub fn formula_over(
        &mut self,
        arguments: Arguments,
        key: &str,
        context: Context,
    ) -> Option<Formula> {
        let Context { node, block } = context;
        let signature: (&[&str], _) = match arguments {
            Arguments::Leaf => (&["value"], Gives::Value),
            Arguments::Change => (&["old", "new"], Gives::Condition),
            Arguments::Object => (&["self", "provider"], Gives::Value),
        };
        self.formula(node, key, signature, |reader, expression| {
            let variables = match (arguments, block) {
                (Arguments::Object, Some(block)) => {
                    let block = block.clone();
                    reader.later(move |all| {
                        let object = Variables::new().block("self", &block);
                        Ok(expression.check(&object.block("provider", &all.settings.block))?)
                    });
                    return Ok(());
                }
                (Arguments::Change, Some(block)) => {
                    Variables::new().block("old", block).block("new", block)
                }
                _ => signature.0.iter().fold(Variables::new(), |all, name| all.any(name)),
            };
            Ok(expression.check(&variables)?)
        })
    }

    /// The `default` of the attribute `node`, which is computed from the provider's settings.
    pub fn provider_default(&mut self, node: &Node) -> Option<Formula> {
        let is_sensitive =
            node.entry("sensitive").is_some_and(|own| matches!(own.value.flag(), Ok(true)));
        self.formula(node, "default", (&["provider"], Gives::Value), |reader, expression| {
            reader.later(move |all| check_default(&expression, &all.settings, is_sensitive));
            Ok(())
        })
    }

    /// The `validation` blocks of `node`, whose attributes are `block`.
    pub fn validations(&mut self, node: &Node, block: &Block) -> Vec<Validation> {
        let declared = node.blocks.iter().filter(|inner| inner.keyword == "validation");
        declared.filter_map(|inner| self.validation(inner, block)).collect()
    }

    fn validation(&mut self, node: &Node, block: &Block) -> Option<Validation> {
        self.open(node, &VALIDATION);
        self.require(node, ("condition", "self.name != \"\""), |_| Ok(()));
        self.require(node, ("error_message", "\"…\""), |_| Ok(()));
        let variables = Variables::new().block("self", block);
        let condition = self.formula(node, "condition", (&["self"], Gives::Condition), |_, e| {
            Ok(e.check(&variables)?)
        });
        let message = self.formula(node, "error_message", (&["self"], Gives::Value), |_, e| {
            e.check(&variables)?;
            refuse_if(
                e.reads_sensitive(&variables),
                &e,
                "this shows a sensitive value; leave it out",
            )
        });
        Some(Validation { condition: condition?, error_message: message? })
    }
}

fn check_default(
    default: &Expression,
    settings: &Schema,
    is_sensitive: bool,
) -> Result<(), ManifestError> {
    let variables = Variables::new().block("provider", &settings.block);
    default.check(&variables)?;
    let message = "this default is made of a sensitive setting; add sensitive = true";
    refuse_if(!is_sensitive && default.reads_sensitive(&variables), default, message)
}

fn refuse_if(broken: bool, expression: &Expression, message: &str) -> Result<(), ManifestError> {
    if broken { Err(ManifestError::new(expression.location().offset, message)) } else { Ok(()) }
}
