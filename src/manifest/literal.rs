//! The values, types and names that literal keys take.

use std::collections::BTreeSet;

use super::{
    mask::TOO_DEEP,
    source::ManifestError,
    syntax::{Entry, Expr, Form},
};
use crate::{
    coerce::{Constraint, Member, Rules, Width, convert},
    spelling::suggest,
    value::{MAX_DEPTH, Number, Text, Value, normalize},
};

impl Expr {
    pub fn problem(&self, message: impl Into<String>) -> ManifestError {
        ManifestError::new(self.at, message)
    }

    fn is_not(&self, due: &str) -> ManifestError {
        match &self.form {
            Form::Refused(why) => self.problem(why),
            _ => self.problem(format!("this must be {due}")),
        }
    }

    pub fn flag(&self) -> Result<bool, ManifestError> {
        match self.form {
            Form::Literal(Value::Bool(flag)) => Ok(flag),
            _ => Err(self.is_not("true or false, without quotes")),
        }
    }

    pub fn number(&self) -> Result<Number, ManifestError> {
        match &self.form {
            Form::Literal(Value::Number(number)) => Ok(number.clone()),
            _ => Err(self.is_not("a number, without quotes")),
        }
    }

    pub fn count(&self) -> Result<u64, ManifestError> {
        let count = self.number()?.to_i128().and_then(|whole| i64::try_from(whole).ok());
        let count = count.and_then(|count| u64::try_from(count).ok());
        count.ok_or_else(|| self.is_not(&format!("a whole number from 0 to {}", i64::MAX)))
    }

    pub fn string(&self) -> Result<String, ManifestError> {
        match &self.form {
            Form::String(text) => Ok(text.clone()),
            Form::Name(name) => Err(self.is_not(&format!("a string; write \"{name}\""))),
            _ => Err(self.is_not("a string, in quotes")),
        }
    }

    pub fn text(&self) -> Result<Text, ManifestError> {
        self.string().map(Text::from)
    }

    pub fn list<T>(
        &self,
        read: impl Fn(&Expr) -> Result<T, ManifestError>,
    ) -> Result<Vec<T>, ManifestError> {
        match &self.form {
            Form::List(items) => items.iter().map(read).collect(),
            _ => Err(self.is_not("a list; put it in [ ]")),
        }
    }

    pub fn names(&self) -> Result<Vec<Text>, ManifestError> {
        self.list(Expr::text)
    }

    /// The same, with their offset.
    pub fn located_names(&self) -> Result<(usize, Vec<Text>), ManifestError> {
        Ok((self.at, self.names()?))
    }

    pub fn groups(&self) -> Result<Vec<Vec<Text>>, ManifestError> {
        self.list(Expr::names)
            .map_err(|_| self.is_not("a list of lists of names, such as [[\"a\", \"b\"]]"))
    }

    /// The entries of an object, none of them repeated.
    pub fn entries(&self) -> Result<&[Entry], ManifestError> {
        let Form::Object(entries) = &self.form else {
            return Err(self.is_not("an object, such as { name = … }"));
        };
        let mut seen = BTreeSet::new();
        match entries.iter().find(|entry| !seen.insert(normalize(&entry.key))) {
            Some(repeat) => Err(ManifestError::new(
                repeat.at,
                format!("{} is set twice; remove one", repeat.key),
            )),
            None => Ok(entries),
        }
    }

    pub fn strings_by_name(&self) -> Result<Vec<(String, String)>, ManifestError> {
        let read = |entry: &Entry| Ok((entry.key.to_string(), entry.value.string()?));
        self.entries()?.iter().map(read).collect()
    }

    /// The choice whose name is this string.
    pub fn choice<T: Copy>(&self, what: &str, choices: &[(T, &str)]) -> Result<T, ManifestError> {
        self.choose(what, &self.string()?, choices)
    }

    /// Whether a `description_kind` is plain text.
    pub fn is_plain(&self) -> Result<bool, ManifestError> {
        self.choice("kind", &[(true, "plain"), (false, "markdown")])
    }

    pub fn choose<T: Copy>(
        &self,
        what: &str,
        name: &str,
        choices: &[(T, &str)],
    ) -> Result<T, ManifestError> {
        choices.iter().find(|choice| choice.1 == name).map(|choice| choice.0).ok_or_else(|| {
            let hint = suggest(name, choices.iter().map(|choice| choice.1));
            self.problem(format!("there is no {what} {name}; {hint}"))
        })
    }

    pub fn value(&self) -> Result<Value, ManifestError> {
        self.value_at(0)
    }

    fn value_at(&self, depth: usize) -> Result<Value, ManifestError> {
        let inner = |item: &Expr| item.value_at(depth + 1);
        match &self.form {
            _ if depth > MAX_DEPTH => Err(self.problem(TOO_DEEP)),
            Form::Literal(value) => Ok(value.clone()),
            Form::List(_) => self.list(inner).map(Value::list),
            Form::Object(_) => {
                let read = |entry: &Entry| Ok((normalize(&entry.key), inner(&entry.value)?));
                self.entries()?.iter().map(read).collect::<Result<_, _>>().map(Value::Object)
            }
            Form::Call(..) => Err(self.problem("this key calls no functions; write the value")),
            _ => self.string().map(|text| Value::string(&text)),
        }
    }

    pub fn constraint(&self) -> Result<Constraint, ManifestError> {
        self.constraint_at(0)
    }

    fn constraint_at(&self, depth: usize) -> Result<Constraint, ManifestError> {
        let inner = |item: &Expr| item.constraint_at(depth + 1);
        let (name, arguments) = match &self.form {
            _ if depth > MAX_DEPTH => return Err(self.problem(TOO_DEEP)),
            Form::Name(name) => (name.as_str(), None),
            Form::Call(name, arguments) => (name.as_str(), Some(&arguments[..])),
            Form::String(text) => {
                return Err(self.problem(format!("a type takes no quotes; write {text}")));
            }
            _ => return Err(self.is_not("a type, such as string or list(int64)")),
        };
        Ok(match (name, arguments) {
            ("string", None) => Constraint::String,
            ("bool", None) => Constraint::Bool,
            ("any", None) => Constraint::Any,
            ("list", Some([element])) => Constraint::List(inner(element)?.into()),
            ("set", Some([element])) => Constraint::Set(inner(element)?.into()),
            ("map", Some([element])) => Constraint::Map(inner(element)?.into()),
            ("tuple", Some([members])) => Constraint::Tuple(members.list(inner)?.into()),
            ("object", Some([members])) => {
                let read = |entry: &Entry| Ok((normalize(&entry.key), entry.value.member(depth)?));
                let members = members.entries()?.iter().map(read);
                Constraint::object(members.collect::<Result<Vec<_>, ManifestError>>()?)
            }
            _ => match Width::named(name).filter(|_| arguments.is_none()) {
                Some(width) => Constraint::Number(width),
                None => return Err(self.problem(not_a_type(name))),
            },
        })
    }

    fn member(&self, depth: usize) -> Result<Member, ManifestError> {
        let (ty, default) = match &self.form {
            Form::Call(name, arguments) if name == "optional" => match &arguments[..] {
                [ty] => (ty, None),
                [ty, default] => (ty, Some(default)),
                _ => return Err(self.is_not("optional(TYPE) or optional(TYPE, DEFAULT)")),
            },
            _ => return self.constraint_at(depth + 1).map(Member::required),
        };
        let mut member =
            Member { optional: true, ..Member::required(ty.constraint_at(depth + 1)?) };
        if let Some(default) = default {
            member.default = convert(&default.value()?, &member.constraint, Rules::Engine)
                .map_err(|fault| default.problem(format!("the default is not valid: {fault}")))?;
        }
        Ok(member)
    }
}

fn not_a_type(name: &str) -> String {
    const SIMPLE: [&str; 3] = ["string", "bool", "any"];
    const COMPOUND: [&str; 5] = ["list", "set", "map", "object", "tuple"];
    let simple = SIMPLE.into_iter().chain(Width::NAMES.iter().map(|width| width.1));
    match name {
        "list" | "set" | "map" => {
            format!("a {name} needs one element type; write it like {name}(string)")
        }
        "object" => "an object needs its attributes; write object({ name = string })".into(),
        "tuple" => "a tuple needs its elements; write tuple([string, bool])".into(),
        "optional" => "optional(…) is for an object's attributes; write optional = true".into(),
        "multiset" => "multiset is a custom type; write custom_type = multiset".into(),
        "int" | "integer" => format!("there is no type {name}; did you mean int64?"),
        "float" | "double" => format!("there is no type {name}; did you mean float64?"),
        "boolean" => "there is no type boolean; did you mean bool?".into(),
        _ if simple.clone().any(|known| known == name) => {
            format!("{name} takes no arguments; remove them")
        }
        _ => format!("there is no type {name}; {}", suggest(name, simple.chain(COMPOUND))),
    }
}
