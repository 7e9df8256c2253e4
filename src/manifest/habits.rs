//! The keys for the habits of an API, most of which take expressions.

use super::{
    reader::{Grammar, Reader},
    source::ManifestError,
    syntax::{Expr, Form, Node},
};
use crate::{
    expression::{Expression, Scope, TemplatePart, Variables},
    schema::{
        Added, Attribute, Block, Formula, FormulaError, Globs, ImportId, RUST_FUNCTION, Schema,
        Shape, Syntax, Validation,
    },
    value::Value,
};

/// The keys that only a resource has.
pub const OF_RESOURCE: &[&str] = &["appears_within", "lock", "import_id"];
/// The keys that a resource and a data source have.
pub const OF_WHAT_IS_READ: &[&str] = &["omits_empty", "id"];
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

pub fn ignore_added(expr: &Expr) -> Result<Option<Added>, ManifestError> {
    match expr.form {
        Form::List(_) => Ok(Some(Added::Named(Globs::new(expr.names()?)))),
        Form::Literal(Value::Bool(is_set)) => Ok(is_set.then_some(Added::Anything)),
        _ => Err(expr.problem("this must be true, or a list of names such as [\"sys/*\"]")),
    }
}

fn import_id(expr: &Expr) -> Result<ImportId, ManifestError> {
    let expression = expr.expression()?;
    if expression.is_null() {
        return Ok(ImportId::Refused);
    }
    let remedy = "write text and attributes, as in \"${self.project}/${self.id}\", or null";
    let form = id_template(&expression).and_then(|template| ImportId::parse(&template));
    form.ok_or_else(|| expr.problem(format!("this can't be matched backwards; {remedy}")))
}

/// `expression` as a Rust provider writes an import ID, if it is only text and references.
fn id_template(expression: &Expression) -> Option<String> {
    if let Some(reference) = expression.as_reference() {
        return Some(format!(
            "${{{}}}",
            [vec![reference.variable], reference.path].concat().join(".")
        ));
    }
    let texts = expression.parts()?.into_iter().map(|part| match part {
        TemplatePart::Interpolated(inner) => id_template(&inner),
        TemplatePart::Literal(text) => (!text.contains("${")).then(|| text.into()),
    });
    texts.collect()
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

    /// Reads the keys of an attribute that compute.
    pub fn formulas(&mut self, node: &Node, attribute: &mut Attribute) {
        let of_value = |_: &mut Reader, e: Expression| Ok(e.check(&Variables::new().any("value"))?);
        if let Some(normalize) =
            self.formula(node, "normalize", (&["value"], Gives::Value), of_value)
        {
            attribute.options_mut().normalize = Some(normalize);
        }

        let of_change = |_: &mut Reader, expression: Expression| {
            Ok(expression.check(&match &attribute.shape {
                Shape::Object(block) => Variables::new().block("old", block).block("new", block),
                _ => Variables::new().any("old").any("new"),
            })?)
        };
        let signature = (&["old", "new"][..], Gives::Condition);
        if let Some(replace_if) = self.formula(node, "replace_if", signature, of_change) {
            attribute.options_mut().replace_if = Some(replace_if);
        }

        if node.entry("default").is_some_and(|entry| is_computed(&entry.value)) {
            let is_sensitive = attribute.sensitive;
            let of_settings = |reader: &mut Reader, expression| {
                reader.later(move |all| check_default(&expression, &all.settings, is_sensitive));
                Ok(())
            };
            attribute.options_mut().default_from =
                self.formula(node, "default", (&["provider"], Gives::Value), of_settings);
        }
    }

    /// The attribute that the key `id` is short for.
    pub fn short_id(&mut self, node: &Node) -> Option<Attribute> {
        let shape = Shape::from(&self.get(node, "id", Expr::constraint)?);
        let id = Attribute::new("id", shape, Syntax::Typed);
        Some(Attribute { computed: true, stable: true, not_null: true, ..id })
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

    /// Reads the habits of a whole type.
    pub fn habits(&mut self, node: &Node, schema: &mut Schema) {
        schema.omits_empty = self.get(node, "omits_empty", Expr::flag).or(self.omits_empty(node));
        schema.appears_within = self.get(node, "appears_within", Expr::text);
        schema.import_id = self.get(node, "import_id", import_id);
        let block = &schema.block;
        let of_object = |reader: &mut Reader, expression: Expression| {
            let block = block.clone();
            reader.later(move |all| {
                let object = Variables::new().block("self", &block);
                Ok(expression.check(&object.block("provider", &all.settings.block))?)
            });
            Ok(())
        };
        schema.lock = self.formula(node, "lock", (&["self", "provider"], Gives::Value), of_object);
    }

    /// What the `handler` block inside `node` says of all its types.
    pub fn omits_empty(&mut self, node: &Node) -> Option<bool> {
        let handler = node.blocks.iter().find(|inner| inner.keyword == "handler")?;
        self.get(handler, "omits_empty", Expr::flag)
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
