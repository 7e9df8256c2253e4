//! Values that a person types: the provider's settings, from flags and the environment.

use anyhow::{Context, Result, anyhow};

use crate::{
    coerce::{Rules, convert},
    manifest::syntax::parse_expression,
    schema::{Attribute, Block, Diagnostic, Shape},
    spelling::suggest,
    value::{Step, Value},
};

/// `--setting NAME=VALUE`, as many times as it was given.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub struct GivenSettings {
    /// A setting of the provider; for a secret, prefer the variable TERRASHIM_SETTING_NAME
    #[cfg_attr(feature = "cli", arg(long = "setting", value_name = "NAME=VALUE"))]
    #[cfg_attr(feature = "cli", arg(value_parser = assignment))]
    pub flags: Vec<(String, String)>,
}

/// The two sides of a flag's `NAME=VALUE`.
#[cfg(feature = "cli")]
pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("an = and a value must follow the name")?;
    Ok((name.trim().into(), value.into()))
}

impl GivenSettings {
    /// Refuses a name that the provider doesn't have.
    pub fn check(&self, block: &Block) -> Result<()> {
        self.flags.iter().try_for_each(|(name, _)| settable(block, "the provider", name).map(drop))
    }

    /// The value from a flag, or else from `TERRASHIM_SETTING_NAME`.
    pub fn get(&self, attribute: &Attribute) -> Result<Option<Value>> {
        let flag = self.flags.iter().rev().find(|(name, _)| *name == attribute.name);
        let variable = format!("TERRASHIM_SETTING_{}", attribute.name.to_uppercase());
        let text = flag.map(|(_, text)| text.clone()).or_else(|| std::env::var(variable).ok());
        text.map(|text| parse(attribute, &text).context("a setting is invalid")).transpose()
    }
}

/// The attribute called `name`, which users must be able to set.
pub fn settable<'a>(block: &'a Block, owner: &str, name: &str) -> Result<&'a Attribute> {
    block.attribute(name).filter(|attribute| attribute.is_settable()).ok_or_else(|| {
        let known = block.attributes().iter().filter(|attribute| attribute.is_settable());
        let hint = suggest(name, known.map(|attribute| attribute.name.as_str()));
        anyhow!("{owner} has no {name:?} to set; {hint}")
    })
}

/// A value from a command line: text as it is, or `null`, or any other value in HCL.
pub fn parse(attribute: &Attribute, text: &str) -> Result<Value> {
    let is_text =
        matches!(attribute.shape, Shape::String) && text != "null" && !text.starts_with('"');
    let literal = parse_expression(text).and_then(|expression| expression.value());
    fit(attribute, &literal.ok().filter(|_| !is_text).unwrap_or_else(|| Value::string(text)))
}

/// `value` as an engine would send it for `attribute`.
pub fn fit(attribute: &Attribute, value: &Value) -> Result<Value> {
    let converted =
        convert(value, &attribute.shape.constraint(), Rules::Engine).map_err(|fault| {
            let fault = fault.under(Step::Attribute(attribute.name.clone()));
            anyhow!(Diagnostic::invalid("", &fault, &Block::new(vec![attribute.clone()])).detail)
        })?;
    Ok(if converted.is_null() { attribute.absent() } else { converted })
}
