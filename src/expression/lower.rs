//! hcl-edit's tree of an expression, into terms.

use std::ops::Range;

use hcl_edit::{
    Decorated, Ident, Span,
    expr::{
        BinaryOperator, Expression as Hcl, ForExpr, FuncCall, ObjectKey, TraversalOperator,
        UnaryOperator,
    },
    template::{Directive, Element, Template},
};

use super::{
    error::{ErrorKind, ExpressionError, Written},
    functions::FUNCTIONS,
    limits::{MAX_NESTING, TOO_DEEP},
    template::{BAD_ESCAPE, Literals},
    term::{Form, Loop, Output, Term},
};
use crate::{
    spelling::suggest,
    value::{Text, Value},
};

type Result<T> = std::result::Result<T, ExpressionError>;

/// `written` is the text of `tree`, and `module` the value of `path.module`.
pub fn lower(tree: &Hcl, written: &Written, module: &str) -> Result<Term> {
    let start = tree.span().map_or(0, |span| span.start);
    let mut lowering = Lowering { written, start, module, locals: Vec::new(), depth: 0 };
    lowering.term(tree, &(0..written.text.len()))
}

fn literal(value: Value, span: &Range<usize>) -> Term {
    Term { span: span.clone(), form: Form::Literal(value) }
}

struct Lowering<'a> {
    written: &'a Written,
    /// Where that text starts, as the tree's spans count.
    start: usize,
    module: &'a str,
    /// The names of the keys and elements of the loops around. One that has no name is empty.
    locals: Vec<Text>,
    depth: usize,
}

impl Lowering<'_> {
    fn within(&self, span: Range<usize>) -> Range<usize> {
        span.start.saturating_sub(self.start)..span.end.saturating_sub(self.start)
    }

    /// hcl-edit gives no span to the inner operations of a chain, so those take their parent's.
    fn span_of(&self, item: &impl Span, parent: &Range<usize>) -> Range<usize> {
        item.span().map_or(parent.clone(), |span| self.within(span))
    }

    /// Runs `lower` one level further in.
    fn nested<T>(&mut self, at: usize, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(self.written.error(ErrorKind::Limit, at, TOO_DEEP));
        }
        self.depth += 1;
        let lowered = lower(self);
        self.depth -= 1;
        lowered
    }

    /// Runs `lower` on the body of a loop with these names for its key and its element.
    fn in_loop<T>(
        &mut self,
        names: [Option<&Decorated<Ident>>; 2],
        lower: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.locals.extend(names.map(|name| name.map_or("", |name| name.as_str()).into()));
        let lowered = lower(self);
        self.locals.truncate(self.locals.len() - names.len());
        lowered
    }

    fn term(&mut self, hcl: &Hcl, parent: &Range<usize>) -> Result<Term> {
        if let Hcl::Parenthesis(inner) = hcl {
            return self.term(inner.inner(), parent);
        }
        let span = self.span_of(hcl, parent);
        let form = self.nested(span.start, |this| this.form(hcl, &span))?;
        Ok(Term { span, form })
    }

    fn boxed(&mut self, hcl: &Hcl, parent: &Range<usize>) -> Result<Box<Term>> {
        self.term(hcl, parent).map(Box::new)
    }

    fn form(&mut self, hcl: &Hcl, span: &Range<usize>) -> Result<Form> {
        Ok(match hcl {
            Hcl::Null(_) => Form::Literal(Value::Null),
            Hcl::Bool(flag) => Form::Literal(Value::Bool(**flag)),
            Hcl::Number(_) => self.number(span)?,
            Hcl::String(text) => Form::Literal(Value::string(text)),
            Hcl::Variable(name) => match self.locals.iter().rposition(|n| n == name.as_str()) {
                Some(index) => Form::Local(index),
                None => Form::Variable(name.as_str().into()),
            },
            Hcl::Parenthesis(inner) => self.form(inner.inner(), span)?,
            Hcl::Array(items) => {
                Form::List(items.iter().map(|item| self.term(item, span)).collect::<Result<_>>()?)
            }
            Hcl::Object(object) => {
                let entries = object.iter().map(|(key, value)| self.entry(key, value.expr(), span));
                Form::Object(entries.collect::<Result<_>>()?)
            }
            Hcl::StringTemplate(template) => match template.as_single_element() {
                Some(Element::Interpolation(only)) => {
                    Form::Interpolation(self.boxed(&only.expr, span)?)
                }
                _ => self.whole_template(hcl, template, span)?,
            },
            Hcl::HeredocTemplate(heredoc) => self.whole_template(hcl, &heredoc.template, span)?,
            Hcl::Traversal(traversal) => {
                let of = self.term(&traversal.expr, span)?;
                self.traverse(of, &traversal.operators)?.form
            }
            Hcl::FuncCall(call) => self.call(call, span)?,
            Hcl::UnaryOp(unary) => match *unary.operator {
                UnaryOperator::Not => Form::Not(self.boxed(&unary.expr, span)?),
                UnaryOperator::Neg => Form::Binary {
                    operator: BinaryOperator::Minus,
                    left: literal(0.into(), span).into(),
                    right: self.boxed(&unary.expr, span)?,
                },
            },
            Hcl::BinaryOp(binary) => Form::Binary {
                operator: *binary.operator,
                left: self.boxed(&binary.lhs_expr, span)?,
                right: self.boxed(&binary.rhs_expr, span)?,
            },
            Hcl::Conditional(choice) => Form::Conditional {
                condition: self.boxed(&choice.cond_expr, span)?,
                then: self.boxed(&choice.true_expr, span)?,
                otherwise: self.boxed(&choice.false_expr, span)?,
            },
            Hcl::ForExpr(each) => self.for_loop(each, span)?,
        })
    }

    /// Reads a number from the text, since hcl-edit's is rounded.
    fn number(&self, span: &Range<usize>) -> Result<Form> {
        let digits = self.written.text.get(span.clone()).unwrap_or_default();
        let number = digits.split_whitespace().collect::<String>().parse().map_err(|problem| {
            self.written.error(ErrorKind::Limit, span.start, format!("this number {problem}"))
        })?;
        Ok(Form::Literal(Value::Number(number)))
    }

    fn entry(&mut self, key: &ObjectKey, value: &Hcl, span: &Range<usize>) -> Result<(Term, Term)> {
        let key = match key {
            ObjectKey::Ident(name) => literal(Value::string(name), &self.span_of(name, span)),
            ObjectKey::Expression(Hcl::Null(_)) => literal(Value::string("null"), span),
            ObjectKey::Expression(key) => self.term(key, span)?,
        };
        Ok((key, self.term(value, span)?))
    }

    fn call(&mut self, call: &FuncCall, span: &Range<usize>) -> Result<Form> {
        let words = call.name.namespace.iter().chain([&call.name.name]);
        let name = words.map(|word| word.as_str()).collect::<Vec<_>>().join("::");
        let Some(function) = FUNCTIONS.iter().find(|function| function.name == name) else {
            let hint = suggest(&name, FUNCTIONS.iter().map(|function| function.name));
            let message = format!("there is no function {name}; {hint}");
            return Err(self.written.error(ErrorKind::UnknownName, span.start, message));
        };
        let expands = call.args.expand_final();
        if !expands && !function.takes(call.args.len()) {
            return Err(self.written.error(ErrorKind::Syntax, span.start, function.usage()));
        }
        let arguments = call.args.iter().map(|argument| self.term(argument, span));
        Ok(Form::Call { function, arguments: arguments.collect::<Result<_>>()?, expands })
    }

    fn traverse(&mut self, of: Term, steps: &[Decorated<TraversalOperator>]) -> Result<Term> {
        let Some((step, mut rest)) = steps.split_first() else { return Ok(of) };
        let span = of.span.start..self.span_of(step, &of.span).end;
        let is_module = matches!(&of.form, Form::Variable(name) if name == "path");
        let member = |of: Term, key: Term| Form::Member { of: of.into(), key: key.into() };
        let form = match step.value() {
            TraversalOperator::GetAttr(name) if is_module && name.as_str() == "module" => {
                Form::Literal(Value::string(self.module))
            }
            TraversalOperator::GetAttr(name) => member(of, literal(Value::string(name), &span)),
            TraversalOperator::LegacyIndex(index) => {
                member(of, literal(Value::Number((**index).into()), &span))
            }
            TraversalOperator::Index(key) => member(of, self.term(key, &span)?),
            splat => {
                // `[*]` applies all that follows to each element, and `.*` only what has a dot.
                let applies = |step: &&Decorated<TraversalOperator>| {
                    use TraversalOperator::{FullSplat, GetAttr, LegacyIndex};
                    matches!(splat, FullSplat(_))
                        || matches!(step.value(), GetAttr(_) | LegacyIndex(_))
                };
                let inner;
                (inner, rest) = rest.split_at(rest.iter().take_while(applies).count());
                let each = Term { span: span.clone(), form: Form::Local(self.locals.len() + 1) };
                let element = self.nested(span.start, |this| {
                    this.in_loop([None, None], |this| this.traverse(each, inner))
                })?;
                let output = Output::Splat;
                Form::Loop(Loop { collection: of, condition: None, element, output }.into())
            }
        };
        self.nested(span.start, |this| this.traverse(Term { span, form }, rest))
    }

    fn for_loop(&mut self, each: &ForExpr, span: &Range<usize>) -> Result<Form> {
        let collection = self.term(&each.intro.collection_expr, span)?;
        self.in_loop([each.intro.key_var.as_ref(), Some(&each.intro.value_var)], |this| {
            let output = match &each.key_expr {
                Some(key) => Output::Object { key: this.term(key, span)?, groups: each.grouping },
                None => Output::List,
            };
            let element = this.term(&each.value_expr, span)?;
            let condition = each.cond.as_ref().map(|c| this.term(&c.expr, span)).transpose()?;
            Ok(Form::Loop(Loop { collection, condition, element, output }.into()))
        })
    }

    fn whole_template(&mut self, hcl: &Hcl, all: &Template, span: &Range<usize>) -> Result<Form> {
        let source = |span: Range<usize>| self.written.text.get(self.within(span)).unwrap_or("");
        let literals = Literals::of(hcl, all, &source).map_err(|at| {
            self.written.error(ErrorKind::Syntax, at.saturating_sub(self.start), BAD_ESCAPE)
        })?;
        Ok(self.template(all, &literals, span)?.form)
    }

    fn template(&mut self, part: &Template, texts: &Literals, span: &Range<usize>) -> Result<Term> {
        let mut parts = Vec::new();
        for element in part {
            let span = self.span_of(element, span);
            let form = match element {
                Element::Literal(_) => Form::Literal(Value::string(texts.get(element))),
                Element::Interpolation(inner) => {
                    Form::Interpolation(self.boxed(&inner.expr, &span)?)
                }
                Element::Directive(directive) => {
                    self.nested(span.start, |this| this.directive(directive, texts, &span))?
                }
            };
            parts.push(Term { span, form });
        }
        Ok(Term { span: span.clone(), form: Form::Template(parts) })
    }

    fn directive(
        &mut self,
        hcl: &Directive,
        texts: &Literals,
        span: &Range<usize>,
    ) -> Result<Form> {
        match hcl {
            Directive::If(choice) => {
                let otherwise = match &choice.else_expr {
                    Some(second) => self.template(&second.template, texts, span)?,
                    None => literal(Value::string(""), span),
                };
                Ok(Form::Conditional {
                    condition: self.boxed(&choice.if_expr.cond_expr, span)?,
                    then: self.template(&choice.if_expr.template, texts, span)?.into(),
                    otherwise: otherwise.into(),
                })
            }
            Directive::For(each) => {
                let head = &each.for_expr;
                let collection = self.term(&head.collection_expr, span)?;
                let names = [head.key_var.as_ref(), Some(&head.value_var)];
                let element =
                    self.in_loop(names, |this| this.template(&head.template, texts, span))?;
                let output = Output::Text;
                Ok(Form::Loop(Loop { collection, condition: None, element, output }.into()))
            }
        }
    }
}
