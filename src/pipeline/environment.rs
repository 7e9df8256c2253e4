//! The variables that settings name as their `env`, and the files that stand in for them.

use std::{
    env,
    fs::File,
    io::{self, Read},
};

use crate::{
    schema::Block,
    value::{ByteSize, strip_bom},
};

const MAX_FILE_BYTES: usize = 1 << 20;

/// A setting's `env`.
pub(super) struct Variable<'a> {
    pub name: &'a str,
    /// `NAME_FILE`, unless that is another setting's `env`.
    file_variable: Option<String>,
}

impl<'a> Variable<'a> {
    /// The variable `name`, of one of `settings`.
    pub fn of(settings: &Block, name: &'a str) -> Variable<'a> {
        let file_variable = Some(format!("{name}_FILE")).filter(|own| !is_env_in(settings, own));
        Variable { name, file_variable }
    }

    /// Whether it has a value, or a file is named for it.
    pub fn is_set(&self) -> bool {
        value_of(self.name).or_else(|| value_of(self.file_variable.as_ref()?)).is_some()
    }

    /// Its value, or else what its file holds now. Empty is unset.
    pub fn read(&self) -> Result<Option<String>, String> {
        if let Some(text) = value_of(self.name) {
            return Ok(Some(text));
        }
        let Some(variable) = &self.file_variable else { return Ok(None) };
        let Some(path) = value_of(variable) else { return Ok(None) };
        let text = read_file(&path).map_err(|error| {
            format!("can't read {path}: {error}; correct or unset the variable {variable}")
        })?;
        let text = strip_bom(&text).trim_end_matches(['\r', '\n']);
        Ok(Some(text.to_owned()).filter(|text| !text.is_empty()))
    }
}

fn value_of(variable: &str) -> Option<String> {
    let value = env::var_os(variable).filter(|value| !value.is_empty())?;
    Some(value.to_string_lossy().into_owned())
}

fn read_file(path: &str) -> io::Result<String> {
    let text = io::read_to_string(File::open(path)?.take(MAX_FILE_BYTES as u64 + 1))?;
    if text.len() > MAX_FILE_BYTES {
        let limit = ByteSize(MAX_FILE_BYTES);
        return Err(io::Error::other(format!("it is past the limit of {limit}")));
    }
    Ok(text)
}

fn is_env_in(block: &Block, variable: &str) -> bool {
    block.attributes().iter().any(|attribute| {
        attribute.options().env.as_deref() == Some(variable)
            || attribute.shape.block().is_some_and(|inner| is_env_in(inner, variable))
    })
}
