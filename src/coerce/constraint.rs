//! What a value is converted to: a type, with optional attributes, defaults and widths.

use std::{fmt, sync::Arc};

use super::Width;
#[cfg(feature = "harness")]
use crate::value::Text;
use crate::value::{Names, Type, Value, hcl};
#[cfg(feature = "harness")]
use crate::value::{ValueError, json};

/// A type expression. Values never carry one: they have its [`implied_type`](Self::implied_type).
#[derive(Clone, Debug, PartialEq)]
pub enum Constraint {
    /// `bool`
    Bool,
    /// `number`, or one of its widths.
    Number(Width),
    /// `string`
    String,
    /// `any`
    Any,
    /// `list(T)`
    List(Arc<Constraint>),
    /// `set(T)`
    Set(Arc<Constraint>),
    /// `map(T)`
    Map(Arc<Constraint>),
    /// `tuple([…])`
    Tuple(Arc<[Constraint]>),
    /// `object({…})`, with one member for each name.
    Object(Names, Arc<[Member]>),
}

/// An attribute of an object constraint.
#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    /// What its value is converted to.
    pub constraint: Constraint,
    /// Whether it may be left out.
    pub optional: bool,
    /// What stands in when it is left out or null. Null means that it has no default.
    pub default: Value,
    /// Whether it is a list of at most one block, which an answer may give without the list.
    pub holds_one: bool,
    /// The width, if it is a string on one side and a number on the other.
    pub digits: Option<Width>,
}

impl Member {
    /// A member that must be there.
    pub fn required(constraint: Constraint) -> Member {
        Member { constraint, optional: false, default: Value::Null, holds_one: false, digits: None }
    }
}

impl Constraint {
    /// An object constraint from members in any order.
    #[cfg(feature = "harness")]
    pub fn object(members: impl IntoIterator<Item = (Text, Member)>) -> Constraint {
        let (names, members) = Names::split(members.into_iter().collect());
        Constraint::Object(names, members.into())
    }

    /// The type that converted values have.
    pub fn implied_type(&self) -> Type {
        match self {
            Constraint::Bool => Type::Bool,
            Constraint::Number(_) => Type::Number,
            Constraint::String => Type::String,
            Constraint::Any => Type::Dynamic,
            Constraint::List(element) => Type::List(element.implied_type().into()),
            Constraint::Set(element) => Type::Set(element.implied_type().into()),
            Constraint::Map(element) => Type::Map(element.implied_type().into()),
            Constraint::Tuple(members) => {
                Type::Tuple(members.iter().map(Constraint::implied_type).collect())
            }
            Constraint::Object(names, members) => Type::Object(
                names.clone(),
                members.iter().map(|member| member.constraint.implied_type()).collect(),
            ),
        }
    }

    /// Whether `test` holds for the constraint or any part of it.
    pub fn contains(&self, test: &impl Fn(&Constraint) -> bool) -> bool {
        test(self)
            || match self {
                Constraint::List(inner) | Constraint::Set(inner) | Constraint::Map(inner) => {
                    inner.contains(test)
                }
                Constraint::Tuple(members) => members.iter().any(|member| member.contains(test)),
                Constraint::Object(_, members) => {
                    members.iter().any(|m| m.constraint.contains(test))
                }
                _ => false,
            }
    }

    /// Whether `any` appears anywhere in it.
    pub fn has_any(&self) -> bool {
        self.contains(&|part| matches!(part, Constraint::Any))
    }

    /// Whether an optional attribute appears anywhere in it.
    pub fn has_optional(&self) -> bool {
        self.contains(&|part| {
            matches!(part, Constraint::Object(_, members) if members.iter().any(|m| m.optional))
        })
    }

    /// The type's JSON as an engine reads it from a schema, with the optional attributes listed.
    pub fn to_json(&self) -> Value {
        let tagged = |keyword: &str, rest: Vec<Value>| {
            Value::list([Value::string(keyword)].into_iter().chain(rest))
        };
        match self {
            Constraint::Bool => Value::string("bool"),
            Constraint::Number(_) => Value::string("number"),
            Constraint::String => Value::string("string"),
            Constraint::Any => Value::string("dynamic"),
            Constraint::List(element) => tagged("list", vec![element.to_json()]),
            Constraint::Set(element) => tagged("set", vec![element.to_json()]),
            Constraint::Map(element) => tagged("map", vec![element.to_json()]),
            Constraint::Tuple(members) => {
                tagged("tuple", vec![Value::list(members.iter().map(Constraint::to_json))])
            }
            Constraint::Object(names, members) => {
                let named = || names.iter().cloned().zip(members.iter());
                let types = Value::object(named().map(|(name, m)| (name, m.constraint.to_json())));
                let optional = named().filter(|(_, member)| member.optional);
                let optional = Value::list(optional.map(|(name, _)| Value::String(name)));
                let listed = Some(optional).filter(|names| !names.is_empty_collection());
                tagged("object", [types].into_iter().chain(listed).collect())
            }
        }
    }

    /// Reads the text of what [`to_json`](Self::to_json) writes.
    #[cfg(feature = "harness")]
    pub fn from_json(text: &[u8]) -> Result<Constraint, ValueError> {
        let json = json::parse_stored(text)?;
        Ok(Constraint::with_optional(&Type::from_value(&json)?, &json))
    }

    /// `ty`, with the optional attributes that its JSON lists.
    fn with_optional(ty: &Type, json: &Value) -> Constraint {
        let element = |ty: &Type| Arc::new(Constraint::with_optional(ty, json.child(1)));
        let member =
            |index: usize| Constraint::with_optional(ty.child(index), json.child(1).child(index));
        match ty {
            Type::Bool => Constraint::Bool,
            Type::Number => Constraint::Number(Width::Exact),
            Type::String => Constraint::String,
            Type::Dynamic => Constraint::Any,
            Type::List(inner) => Constraint::List(element(inner)),
            Type::Set(inner) => Constraint::Set(element(inner)),
            Type::Map(inner) => Constraint::Map(element(inner)),
            Type::Tuple(members) => Constraint::Tuple((0..members.len()).map(member).collect()),
            Type::Object(names, _) => {
                let members = names.iter().enumerate().map(|(index, name)| Member {
                    optional: json.child(2).children().iter().any(|n| n.as_str() == Some(name)),
                    ..Member::required(member(index))
                });
                Constraint::Object(names.clone(), members.collect())
            }
        }
    }
}

impl From<&Type> for Constraint {
    fn from(ty: &Type) -> Constraint {
        Constraint::with_optional(ty, &Value::Null)
    }
}

/// The constraint as a manifest's `type`.
impl fmt::Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let member = |Member { constraint, optional, default, .. }: &Member| match default {
            _ if !optional => constraint.to_string(),
            Value::Null => format!("optional({constraint})"),
            _ => format!("optional({constraint}, {})", hcl::literal(default)),
        };
        match self {
            Constraint::Bool => f.write_str("bool"),
            Constraint::Number(width) => width.fmt(f),
            Constraint::String => f.write_str("string"),
            Constraint::Any => f.write_str("any"),
            Constraint::List(element) => write!(f, "list({element})"),
            Constraint::Set(element) => write!(f, "set({element})"),
            Constraint::Map(element) => write!(f, "map({element})"),
            Constraint::Tuple(members) => {
                write!(f, "tuple({})", hcl::list(members.iter().map(Constraint::to_string)))
            }
            Constraint::Object(names, members) => {
                write!(f, "object({})", hcl::object(names.iter().zip(members.iter().map(member))))
            }
        }
    }
}
