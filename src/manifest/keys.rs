//! Reads the keys in the tables of `schema::keys`, by the kind of value that each takes.

use std::sync::Arc;

use super::{
    formulas::is_computed,
    reader::Reader,
    source::ManifestError,
    syntax::{Entry, Expr, Form, Node},
};
use crate::{
    coerce::Constraint,
    expression::{Expression, TemplatePart},
    schema::{
        Added, Block, CustomType, Globs, ImportId,
        keys::{Key, Slot},
    },
    value::Value,
};

/// The block of the manifest whose keys are being read.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub node: &'a Node,
    /// The attributes of what it declares, if that is an object.
    pub block: Option<&'a Arc<Block>>,
}

impl Reader {
    /// Gives `owner` each of `keys` that the block sets.
    pub fn read_keys<T>(&mut self, keys: &[Key<T>], context: Context, owner: &mut T) {
        for entry in &context.node.entries {
            if let Some(key) = keys.iter().find(|key| entry.key == key.name)
                && let Err(problem) = self.fill(&key.slot, entry, context, owner)
            {
                self.refuse(problem.at, format!("{}: {}", key.name, problem.message));
            }
        }
    }

    fn fill<T>(
        &mut self,
        slot: &Slot<T>,
        Entry { key, value: expr, .. }: &Entry,
        context: Context,
        owner: &mut T,
    ) -> Result<(), ManifestError> {
        match slot {
            Slot::Flag(field) => *(field.get_mut)(owner) = expr.flag()?,
            Slot::OptionalFlag(field) => *(field.get_mut)(owner) = Some(expr.flag()?),
            Slot::Count(field) => *(field.get_mut)(owner) = expr.count()?,
            Slot::Length(field) => *(field.get_mut)(owner) = Some(expr.count()?),
            Slot::Number(field) => *(field.get_mut)(owner) = Some(expr.number()?),
            Slot::Text(field) => *(field.get_mut)(owner) = Some(expr.string()?),
            Slot::Names(field) => *(field.get_mut)(owner) = expr.names()?,
            Slot::Choices(field) => *(field.get_mut)(owner) = expr.choices()?,
            Slot::Pattern(field) => *(field.get_mut)(owner) = Some(expr.string()?.into()),
            Slot::Type(field) => *(field.get_mut)(owner) = Some(expr.constraint()?),
            Slot::CustomType(field) => *(field.get_mut)(owner) = Some(expr.custom_type()?.0),
            Slot::ImportId(field) => *(field.get_mut)(owner) = Some(import_id(expr)?),
            Slot::Added(field) => {
                let (is_all, globs) = expr.flag_or_globs("sys/*")?;
                *(field.get_mut)(owner) =
                    globs.map(Added::Named).or(is_all.then_some(Added::Anything));
            }
            Slot::Unreadable(field) => {
                let options = (field.get_mut)(owner);
                (options.unreadable, options.unreadable_members) =
                    expr.flag_or_globs("auth.password")?;
            }
            Slot::Formula(field, arguments) => {
                *(field.get_mut)(owner) = self.formula_over(*arguments, key, context);
            }
            Slot::Default(field) if is_computed(expr) => {
                (field.get_mut)(owner).default_from = self.provider_default(context.node);
            }
            Slot::Default(field) => (field.get_mut)(owner).default = Some(expr.value()?),
        }
        Ok(())
    }
}

impl Expr {
    /// A custom type, and the element type that `multiset(T)` names.
    pub fn custom_type(&self) -> Result<(CustomType, Option<Constraint>), ManifestError> {
        match &self.form {
            Form::Name(name) => Ok((self.choose("custom type", name, &CustomType::NAMES)?, None)),
            Form::Call(name, arguments) if name == "multiset" && arguments.len() == 1 => {
                Ok((CustomType::Multiset, Some(arguments[0].constraint()?)))
            }
            Form::String(name) => Err(self.problem(format!("this takes no quotes; write {name}"))),
            _ => Err(self.problem("this must be a name such as json, or multiset(TYPE)")),
        }
    }

    fn choices(&self) -> Result<Vec<Value>, ManifestError> {
        let choices = Some(self.list(Expr::value)?).filter(|choices| !choices.is_empty());
        choices.ok_or_else(|| self.problem("no value would be allowed; list at least one"))
    }

    fn flag_or_globs(&self, example: &str) -> Result<(bool, Option<Globs>), ManifestError> {
        match self.form {
            Form::List(_) => Ok((false, Some(Globs::new(self.names()?)))),
            Form::Literal(Value::Bool(is_set)) => Ok((is_set, None)),
            _ => Err(self
                .problem(format!("this must be true, or a list of names such as [{example:?}]"))),
        }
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
