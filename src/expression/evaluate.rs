//! Computes terms. Unknowns and nulls pass through, and so does sensitivity.

use std::time::Instant;

use hcl_edit::expr::BinaryOperator;

use super::{
    error::{ErrorKind, ExpressionError, Written},
    functions::{Arguments, CallError, Function, Reads},
    limits::{Budget, Exceeded, TOO_LARGE},
    loops::Repeated,
    marked::Marked,
    operators::{describe, equal, on_numbers, to_bool, to_number},
    term::{Form, Term},
};
use crate::{
    coerce::to_text,
    value::{Text, Value},
};

pub type Result<T> = std::result::Result<T, ExpressionError>;

/// The values of an expression's variables.
#[derive(Clone, Default)]
pub struct Scope {
    variables: Vec<(Text, Marked)>,
    deadline: Option<Instant>,
}

impl Scope {
    pub fn new() -> Scope {
        Scope::default()
    }

    /// Adds a variable, which hides an earlier one of its name.
    pub fn with(mut self, name: &str, value: impl Into<Marked>) -> Scope {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// Makes loops fail once `deadline` has passed.
    pub fn until(self, deadline: Option<Instant>) -> Scope {
        Scope { deadline, ..self }
    }
}

/// One run of an expression.
pub struct Evaluation<'a> {
    pub written: &'a Written,
    scope: &'a Scope,
    /// The key and the element of each loop that is under way.
    pub locals: Vec<Marked>,
    pub budget: Budget,
    pub repeated: Repeated,
    /// The strings that were made from sensitive values.
    pub secrets: Vec<Text>,
}

/// A set with an unknown in it may turn out shorter, and in another order.
pub fn has_unknown_outline(value: &Value) -> bool {
    value.is_unknown() || matches!(value.bare(), Value::Set(_)) && !value.is_wholly_known()
}

impl<'a> Evaluation<'a> {
    pub fn new(written: &'a Written, scope: &'a Scope) -> Evaluation<'a> {
        let (locals, secrets) = (Vec::new(), Vec::new());
        let budget = Budget::until(scope.deadline);
        Evaluation { written, scope, locals, budget, repeated: Repeated::default(), secrets }
    }

    pub fn value(&mut self, term: &Term) -> Result<Marked> {
        match &term.form {
            Form::Literal(value) => Ok(value.clone().into()),
            Form::Variable(name) => self.variable(term, name),
            Form::Local(index) => Ok(self.locals.get(*index).cloned().unwrap_or_default()),
            Form::List(items) => {
                items.iter().map(|item| self.element(item)).collect::<Result<_>>().map(Marked::list)
            }
            Form::Object(entries) => self.object(entries),
            Form::Template(parts) => {
                let parts = parts.iter().map(|part| Ok((part, self.value(part)?)));
                let parts = parts.collect::<Result<_>>()?;
                self.join(parts)
            }
            Form::Interpolation(inner) => self.value(inner),
            Form::Member { of, key } => self.member(of, key),
            Form::Call { function, arguments, expands } => {
                self.once_per_loop(term, |this| this.call(term, function, arguments, *expands))
            }
            Form::Not(inner) => {
                let (holds, is_sensitive) = self.condition(inner)?;
                let value = holds.map_or(Value::UNKNOWN, |holds| Value::Bool(!holds));
                Ok(Marked::new(value, is_sensitive))
            }
            Form::Binary { operator, left, right } => self.binary(*operator, left, right),
            Form::Conditional { condition, then, otherwise } => {
                let (holds, is_sensitive) = self.condition(condition)?;
                let chosen = match holds {
                    Some(holds) => self.value(if holds { then } else { otherwise })?,
                    None => Value::UNKNOWN.into(),
                };
                Ok(chosen.sensitive_if(is_sensitive))
            }
            Form::Loop(each) => self.once_per_loop(term, |this| this.run_loop(each)),
        }
    }

    /// Whether `term` holds, unless that is unknown, and whether the answer is sensitive.
    pub fn condition(&mut self, term: &Term) -> Result<(Option<bool>, bool)> {
        let marked = self.value(term)?;
        let holds = to_bool(&marked.value);
        if holds.is_none() && !marked.value.is_unknown() {
            return Err(self.wrong(term, &marked.value, "a condition needs true or false"));
        }
        Ok((holds, marked.has_sensitive()))
    }

    fn variable(&self, term: &Term, name: &str) -> Result<Marked> {
        let found = self.scope.variables.iter().rfind(|variable| variable.0 == name);
        found.map(|variable| variable.1.clone()).ok_or_else(|| {
            let message = format!("{name} has no value at this point; don't use it here");
            self.written.error(ErrorKind::UnknownName, term.span.start, message)
        })
    }

    /// A value that goes into a collection, and so counts toward the limits.
    pub fn element(&mut self, term: &Term) -> Result<Marked> {
        let element = self.value(term)?;
        self.budget.spend(&element.value).map_err(|limit| self.exceeded(term, limit))?;
        Ok(element)
    }

    /// An object's key, unless it is unknown, and whether it is sensitive.
    pub fn key(&mut self, term: &Term) -> Result<(Option<Text>, bool)> {
        let marked = self.element(term)?;
        let key = to_text(&marked.value);
        if key.is_none() && !marked.value.is_unknown() {
            return Err(self.wrong(term, &marked.value, "a key must be a string"));
        }
        Ok((key, marked.has_sensitive()))
    }

    fn object(&mut self, entries: &[(Term, Term)]) -> Result<Marked> {
        let (mut members, mut has_sensitive_key) = (Vec::new(), false);
        for (key, value) in entries {
            let (key, is_sensitive) = self.key(key)?;
            has_sensitive_key |= is_sensitive;
            members.push(key.zip(Some(self.element(value)?)));
        }
        let members: Option<Vec<_>> = members.into_iter().collect();
        Ok(members.map_or(Value::UNKNOWN.into(), Marked::object).sensitive_if(has_sensitive_key))
    }

    /// A template's text, which is null if a part is.
    pub fn join(&mut self, parts: Vec<(&Term, Marked)>) -> Result<Marked> {
        let is_sensitive = parts.iter().any(|(_, part)| part.has_sensitive());
        if parts.iter().any(|(_, part)| part.value.is_null()) {
            return Ok(Marked::new(Value::Null, is_sensitive));
        }
        if parts.iter().any(|(_, part)| part.value.is_unknown()) {
            return Ok(Marked::new(Value::UNKNOWN, is_sensitive));
        }
        let mut joined = String::new();
        for (term, part) in parts {
            let due = "a template takes strings, numbers and bools; use join or jsonencode";
            let text = to_text(&part.value).ok_or_else(|| self.wrong(term, &part.value, due))?;
            self.budget.spend_bytes(text.len()).map_err(|limit| self.exceeded(term, limit))?;
            joined += &text;
        }
        Ok(self.made(Value::string(&joined), is_sensitive))
    }

    /// Marks a value that was just computed, and notes its strings if they must be masked.
    fn made(&mut self, value: Value, is_sensitive: bool) -> Marked {
        fn note(value: &Value, secrets: &mut Vec<Text>) {
            secrets.extend(value.as_str().map(Text::from));
            value.children().iter().for_each(|child| note(child, secrets));
        }
        if is_sensitive {
            note(&value, &mut self.secrets);
        }
        Marked::new(value, is_sensitive)
    }

    fn member(&mut self, of: &Term, key_term: &Term) -> Result<Marked> {
        let (of, key) = (self.value(of)?, self.value(key_term)?);
        let is_sensitive = of.is_wholly_sensitive() || key.has_sensitive();
        if has_unknown_outline(&of.value) || key.value.is_unknown() {
            return Ok(Marked::new(Value::UNKNOWN, is_sensitive));
        }
        let position = match (of.value.fields(), to_text(&key.value)) {
            _ if key.value.is_null() => None,
            (_, None) => {
                let due = "an index must be a string or a number";
                return Err(self.wrong(key_term, &key.value, due));
            }
            (Some(fields), Some(name)) => fields.names().position(&name),
            (None, Some(index)) => index.parse().ok(),
        };
        Ok(position.map(|at| of.child(at)).unwrap_or_default().sensitive_if(is_sensitive))
    }

    fn call(
        &mut self,
        call: &Term,
        function: &Function,
        terms: &[Term],
        expands: bool,
    ) -> Result<Marked> {
        let mut arguments =
            terms.iter().map(|term| self.value(term)).collect::<Result<Vec<_>>>()?;
        let term_of = |index: usize| terms.get(index).or(terms.last()).unwrap_or(call);
        let is_sensitive = arguments.iter().any(match function.reads {
            Reads::Outline if !expands => Marked::is_wholly_sensitive,
            _ => Marked::has_sensitive,
        });
        if let Some(last) = arguments.pop_if(|last| expands && !last.value.is_null()) {
            if has_unknown_outline(&last.value) {
                return Ok(Marked::new(Value::UNKNOWN, is_sensitive));
            }
            if last.value.items().is_none() {
                return Err(self.wrong(term_of(terms.len()), &last.value, "... needs a list"));
            }
            arguments.extend(last.children());
        }
        let values: Vec<Value> = arguments.into_iter().map(|argument| argument.value).collect();
        if let ("contains", [list, wanted], [_, ..]) =
            (function.name, &values[..], &self.locals[..])
            && let Some(is_found) = self.repeated.search(call, list, wanted)
        {
            return Ok(Marked::new(Value::Bool(is_found), is_sensitive));
        }
        let is_null = !function.takes_null && values.iter().any(Value::is_null);
        let is_unknown = match function.reads {
            Reads::Choice => false,
            Reads::Everything => !values.iter().all(Value::is_wholly_known),
            _ => values.iter().any(has_unknown_outline),
        };
        if is_null || is_unknown {
            let value = if is_null { Value::Null } else { Value::UNKNOWN };
            return Ok(Marked::new(value, is_sensitive));
        }
        if !function.takes(values.len()) {
            let usage = function.usage();
            return Err(self.written.error(ErrorKind::WrongValue, call.span.start, usage));
        }
        let result = (function.run)(Arguments(&values)).map_err(|error| match error {
            CallError::Argument(index, due) => {
                let due = format!("{} needs {due}", function.name);
                self.wrong(term_of(index), &values[index], &due)
            }
            CallError::TooLarge => self.exceeded(call, TOO_LARGE),
        })?;
        self.budget.spend(&result).map_err(|limit| self.exceeded(call, limit))?;
        Ok(match function.reads {
            Reads::Everything => self.made(result, is_sensitive),
            _ => Marked::new(result, is_sensitive),
        })
    }

    fn binary(&mut self, operator: BinaryOperator, left: &Term, right: &Term) -> Result<Marked> {
        if let BinaryOperator::And | BinaryOperator::Or = operator {
            return self.logic(operator == BinaryOperator::Or, left, right);
        }
        let (a, b) = (self.value(left)?, self.value(right)?);
        let is_equality = matches!(operator, BinaryOperator::Eq | BinaryOperator::NotEq);
        // Whether a collection is null doesn't depend on what is in it.
        let is_null_test = is_equality && (a.value.is_null() || b.value.is_null());
        let is_known = |v: &Value| if is_null_test { !v.is_unknown() } else { v.is_wholly_known() };
        let is_sensitive = a.has_sensitive() || b.has_sensitive();
        let (a, b) = (a.value, b.value);
        let value = if !is_known(&a) || !is_known(&b) {
            Value::UNKNOWN
        } else if is_equality {
            Value::Bool(equal(&a, &b) == (operator == BinaryOperator::Eq))
        } else {
            self.arithmetic(operator, [(left, &a), (right, &b)])?
        };
        Ok(Marked::new(value, is_sensitive))
    }

    fn arithmetic(
        &mut self,
        operator: BinaryOperator,
        sides: [(&Term, &Value); 2],
    ) -> Result<Value> {
        let [a, b] = sides.map(|(term, value)| {
            let due = || format!("{} needs a number", operator.as_str());
            to_number(value).ok_or_else(|| self.wrong(term, value, &due()))
        });
        let right = sides[1].0;
        let result = on_numbers(operator, &a?, &b?)
            .map_err(|(kind, message)| self.written.error(kind, right.span.start, message))?;
        self.budget.spend(&result).map_err(|limit| self.exceeded(right, limit))?;
        Ok(result)
    }

    /// `&&` or `||`: a side that is `decisive` decides, also when the other is unknown.
    fn logic(&mut self, decisive: bool, left: &Term, right: &Term) -> Result<Marked> {
        let (first, first_is_sensitive) = self.condition(left)?;
        if first == Some(decisive) {
            return Ok(Marked::new(Value::Bool(decisive), first_is_sensitive));
        }
        let (second, second_is_sensitive) = match self.condition(right) {
            // The left side may yet turn out to guard the right.
            Err(error) if first.is_none() && error.kind == ErrorKind::WrongValue => (None, false),
            second => second?,
        };
        let holds = second.filter(|second| *second == decisive || first.is_some());
        let value = holds.map_or(Value::UNKNOWN, Value::Bool);
        Ok(Marked::new(value, first_is_sensitive || second_is_sensitive))
    }

    /// Names the part that gave `value` only where it is a reference: a literal may be a secret.
    pub fn wrong(&self, term: &Term, value: &Value, due: &str) -> ExpressionError {
        let name = match &term.form {
            Form::Interpolation(inner) => return self.wrong(inner, value, due),
            Form::Variable(_) | Form::Local(_) | Form::Member { .. } => {
                self.written.text.get(term.span.clone())
            }
            _ => None,
        };
        let message = format!("{} is {}, but {due}", name.unwrap_or("this"), describe(value));
        self.written.error(ErrorKind::WrongValue, term.span.start, message)
    }

    pub fn exceeded(&self, term: &Term, limit: Exceeded) -> ExpressionError {
        self.written.error(ErrorKind::Limit, term.span.start, limit)
    }
}
