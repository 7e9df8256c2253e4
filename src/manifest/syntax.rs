//! HCL text as blocks, keys and the literal forms of their values.

use std::{
    ops::{ControlFlow, Range},
    sync::Arc,
};

use hcl_edit::{
    Ident, Span,
    expr::{Expression, ObjectKey},
    parser,
    structure::{self, Structure},
    template::{Element, Template},
};

use super::{
    mask::{BRACKETS_AT_ONCE, mask},
    source::{ManifestError, Source},
};
use crate::{
    expression::{self, BAD_ESCAPE, Literals, Location, TokenKind, tokens},
    threads::in_parallel,
    value::{Text, Value},
};

const BYTES_PER_THREAD: usize = 64 << 10;

/// A block, or the top level of a file. Each `at` is an offset in the manifest's files.
#[derive(Clone)]
pub struct Node {
    origin: Arc<Origin>,
    pub at: usize,
    pub keyword: Text,
    pub labels: Vec<Text>,
    pub entries: Vec<Entry>,
    pub blocks: Vec<Node>,
}

/// `key = value`, in a block or an object.
#[derive(Clone)]
pub struct Entry {
    pub at: usize,
    pub key: Text,
    pub value: Expr,
}

/// A key's value.
#[derive(Clone)]
pub struct Expr {
    origin: Arc<Origin>,
    pub at: usize,
    end: usize,
    pub form: Form,
    /// A key's whole value as it was parsed, unless a part of it was masked.
    tree: Option<Arc<Expression>>,
}

#[derive(Clone)]
pub enum Form {
    /// A null, a bool or a number.
    Literal(Value),
    /// Text as it was written: a file's name must not be normalised.
    String(String),
    Name(Text),
    Call(Text, Vec<Expr>),
    List(Vec<Expr>),
    Object(Vec<Entry>),
    /// What is no literal, and why a key that needs one refuses it.
    Refused(String),
}

/// The file that something was read from.
#[derive(Clone)]
struct Origin {
    source: Arc<Source>,
    /// The value of `path.module`.
    module: Text,
}

impl Expr {
    /// The value of a key that may compute it.
    pub fn expression(&self) -> Result<expression::Expression, ManifestError> {
        let Origin { source, module } = &*self.origin;
        let text = source.between(self.at, self.end);
        let tree = match &self.tree {
            Some(tree) => Some(tree.clone()),
            // Without the brackets around it, it may nest little enough to be read whole.
            None => Part::new(text, self.at, &self.origin).expression()?.tree,
        };
        let tree = tree.ok_or_else(|| self.problem(expression::TOO_DEEP))?;
        Ok(expression::Expression::new(&tree, text, self.location(), module)?)
    }

    /// Whether it is written out in full, with nothing to compute.
    pub fn is_literal(&self) -> bool {
        match &self.form {
            Form::Literal(_) | Form::String(_) => true,
            Form::List(items) => items.iter().all(Expr::is_literal),
            Form::Object(entries) => entries.iter().all(|entry| entry.value.is_literal()),
            Form::Name(_) | Form::Call(..) | Form::Refused(_) => false,
        }
    }

    pub fn location(&self) -> Location {
        self.origin.source.location(self.at)
    }
}

impl Node {
    pub fn location(&self) -> Location {
        self.origin.source.location(self.at)
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.key == key)
    }
}

/// Has several threads `read` the top level of `source` in parts, and hands those to `take` in order.
///
/// `module` is the value of `${path.module}`.
pub fn parse_file<T: Send>(
    source: &Arc<Source>,
    module: &str,
    read: fn(Node) -> T,
    mut take: impl FnMut(T),
) -> Result<(), ManifestError> {
    let (text, mut end) = (&source.text, source.start);
    let origin = Origin { source: source.clone(), module: module.into() };
    let parts = text.split_inclusive("\n}\n").map(|text| {
        end += text.len();
        Part::new(text, end - text.len(), &origin)
    });
    let parts: Vec<Part> = parts.collect();
    let work = |part: &Part| part.body().map(read);
    let failed = in_parallel(&parts, text.len() / BYTES_PER_THREAD, work, |parsed| {
        parsed.map(&mut take).map_or(ControlFlow::Break(()), ControlFlow::Continue)
    });
    // The brace that ended it may be in a heredoc or a comment, or close an inner block.
    failed.map_or(Ok(()), |part| {
        let rest = source.between(part.start, end);
        Part::new(rest, part.start, &origin).body().map(read).map(take)
    })
}

pub fn parse_expression(text: &str) -> Result<Expr, ManifestError> {
    let origin = Origin { source: Source::verbatim(text).into(), module: ".".into() };
    Part::new(text, 0, &origin).expression()
}

/// A stretch of a file.
struct Part<'a> {
    text: &'a str,
    start: usize,
    /// Its own copy, so that threads don't contend for one count of references.
    origin: Arc<Origin>,
    emptied: &'a [usize],
}

impl<'a> Part<'a> {
    fn new(text: &'a str, start: usize, origin: &Origin) -> Part<'a> {
        Part { text, start, origin: origin.clone().into(), emptied: &[] }
    }

    fn parse<Parsed, Lowered>(
        &self,
        parse: fn(&str) -> Result<Parsed, parser::Error>,
        lower: impl Fn(&Part, Parsed) -> Result<Lowered, ManifestError>,
    ) -> Result<Lowered, ManifestError> {
        if let Ok(parsed) = parse(self.text) {
            return lower(self, parsed);
        }
        let masked = |kept| {
            mask(self.text, kept).map_err(|p| ManifestError::new(self.start + p.at, p.message))
        };
        if let Ok(parsed) = parse(&masked(usize::MAX)?.text) {
            return lower(self, parsed);
        }
        let masked = masked(BRACKETS_AT_ONCE)?;
        let parsed = parse(&masked.text).map_err(|error| {
            let at = error.location().offset();
            // Only a list, an object, a call or a block may be empty, and so be read in stages.
            let message = match masked.emptied.binary_search(&(at + 1)) {
                Ok(_) => "brackets nest past the limit of 32 levels here; flatten them".into(),
                Err(_) => syntax_fault(&error, &masked.text),
            };
            ManifestError::new(self.start + at, message)
        })?;
        lower(&Part { emptied: &masked.emptied, origin: self.origin.clone(), ..*self }, parsed)
    }

    fn body(&self) -> Result<Node, ManifestError> {
        self.parse(parser::parse_body, |part, body| part.lower_body(body))
    }

    fn expression(&self) -> Result<Expr, ManifestError> {
        self.parse(parser::parse_expr, |part, expression| part.whole_value(expression))
    }

    /// A key's value, which keeps its tree in case the key computes it.
    fn whole_value(&self, mut tree: Expression) -> Result<Expr, ManifestError> {
        let value = self.lower(&tree)?;
        let is_masked =
            self.emptied.iter().any(|end| tree.span().is_some_and(|s| s.contains(&(end - 1))));
        if is_masked {
            return Ok(value);
        }
        while let Expression::Parenthesis(inner) = tree {
            tree = inner.into_inner();
        }
        Ok(Expr { tree: Some(tree.into()), ..value })
    }

    fn at(&self, item: &impl Span) -> usize {
        self.start + item.span().map_or(0, |span| span.start)
    }

    fn source(&self, item: &impl Span) -> &'a str {
        item.span().and_then(|span| self.text.get(span)).unwrap_or_default()
    }

    /// The real text of `item`, if its inside was masked.
    fn hidden(&self, item: &impl Span) -> Option<Part<'a>> {
        self.emptied.binary_search(&item.span()?.end).ok()?;
        Some(Part::new(self.source(item), self.at(item), &self.origin))
    }

    fn lower_body(&self, body: structure::Body) -> Result<Node, ManifestError> {
        let mut node = Node {
            origin: self.origin.clone(),
            at: self.start,
            keyword: Text::default(),
            labels: Vec::new(),
            entries: Vec::new(),
            blocks: Vec::new(),
        };
        for item in body {
            match item {
                Structure::Attribute(attribute) => {
                    let (key, value) = (attribute.key.as_str().into(), attribute.value);
                    let value = self.whole_value(value)?;
                    node.entries.push(Entry { at: value.at, key, value });
                }
                Structure::Block(block) => match self.hidden(&block) {
                    Some(part) => node.blocks.extend(part.body()?.blocks),
                    None => node.blocks.push(Node {
                        at: self.at(&block),
                        keyword: block.ident.as_str().into(),
                        labels: block.labels.iter().map(|label| label.as_str().into()).collect(),
                        ..self.lower_body(block.body)?
                    }),
                },
            }
        }
        Ok(node)
    }

    fn lower(&self, expression: &Expression) -> Result<Expr, ManifestError> {
        let all = |items: &mut dyn Iterator<Item = &Expression>| {
            items.map(|item| self.lower(item)).collect::<Result<Vec<_>, _>>()
        };
        let form = match (expression, self.hidden(expression)) {
            (Expression::Null(_), _) => Form::Literal(Value::Null),
            (Expression::Bool(flag), _) => Form::Literal(Value::Bool(**flag)),
            (Expression::Number(_), _) => {
                match self.source(expression).replace([' ', '\t'], "").parse() {
                    Ok(number) => Form::Literal(Value::Number(number)),
                    Err(problem) => Form::Refused(format!("this number {problem}")),
                }
            }
            (Expression::String(text), _) => Form::String(text.to_string()),
            (Expression::StringTemplate(template), _) => self.template(expression, template),
            (Expression::HeredocTemplate(heredoc), _) => {
                self.template(expression, &heredoc.template)
            }
            (Expression::Variable(name), _) => Form::Name(name.as_str().into()),
            (Expression::Traversal(_), _) if self.source(expression) == "path.module" => {
                Form::String(self.origin.module.to_string())
            }
            (
                Expression::Array(_)
                | Expression::Object(_)
                | Expression::FuncCall(_)
                | Expression::Parenthesis(_),
                Some(part),
            ) => return part.expression(),
            (Expression::Parenthesis(inner), _) => return self.lower(inner.inner()),
            (Expression::Array(items), _) => Form::List(all(&mut items.iter())?),
            (Expression::FuncCall(call), _) if call.name.namespace.is_empty() => {
                Form::Call(call.name.name.as_str().into(), all(&mut call.args.iter())?)
            }
            (Expression::Object(object), _) => {
                let entries = object.iter().map(|(key, value)| self.entry(key, value.expr()));
                let refusal = || Form::Refused("a key here is not a name; quote it".into());
                entries.collect::<Result<Option<_>, _>>()?.map_or_else(refusal, Form::Object)
            }
            _ => Form::Refused("this key computes nothing; write the value itself".into()),
        };
        let at = self.at(expression);
        let end = at + self.source(expression).len();
        Ok(Expr { origin: self.origin.clone(), at, end, form, tree: None })
    }

    /// An entry of an object, unless its key is computed.
    fn entry(&self, key: &ObjectKey, value: &Expression) -> Result<Option<Entry>, ManifestError> {
        let value = self.lower(value)?;
        let key = match key {
            ObjectKey::Ident(name) => name.as_str().into(),
            ObjectKey::Expression(key) => match self.lower(key)?.form {
                Form::String(text) => text.into(),
                Form::Literal(_) => self.source(key).into(),
                _ => return Ok(None),
            },
        };
        Ok(Some(Entry { at: value.at, key, value }))
    }

    fn template(&self, whole: &Expression, template: &Template) -> Form {
        let source = |span: Range<usize>| self.text.get(span).unwrap_or_default();
        let Ok(literals) = Literals::of(whole, template, &source) else {
            return Form::Refused(BAD_ESCAPE.into());
        };
        let text = template.iter().map(|element| match element {
            Element::Literal(_) => Some(literals.get(element)),
            Element::Interpolation(inner) if self.source(&inner.expr) == "path.module" => {
                Some(self.origin.module.as_str())
            }
            _ => None,
        });
        let refusal = "only ${path.module} is filled in; for the text itself, write $${ or %%{";
        text.collect::<Option<_>>().map_or_else(|| Form::Refused(refusal.into()), Form::String)
    }
}

/// A remedy for the mistakes that are common, by what stands at the error, or hcl-edit's message.
fn syntax_fault(error: &parser::Error, text: &str) -> String {
    let (before, rest) = text.split_at_checked(error.location().offset()).unwrap_or((text, ""));
    let line = before.rsplit('\n').next().unwrap_or_default();
    let ends_in_value = parser::parse_body(line).is_ok_and(|body| !body.is_empty());
    let key = rest.split_once('=').map(|(key, _)| key.trim_end_matches([' ', '\t']));
    let starts_entry = line.trim().is_empty() || line.trim_end().ends_with(',');
    let starts_key = starts_entry && key.is_some_and(|key| Ident::try_new(key).is_ok());
    let wants_value = line.trim_end().ends_with(|c| "=+-*/%<>&|?:!".contains(c));
    let count = |kind| tokens(text).filter(|token| token.kind == kind).count();
    let remedy = match rest.chars().next() {
        Some('\'' | '“' | '”') => "a string takes straight double quotes; use \"",
        Some('\r') => "a line ends in a bare carriage return; save with LF or CRLF",
        Some(c) if (c.is_control() || c.is_whitespace()) && !c.is_ascii_whitespace() => {
            return format!(
                "there is an invisible character here, U+{:04X}; remove it",
                u32::from(c)
            );
        }
        _ if line.chars().rev().take(2).any(|c| c == '\\') => BAD_ESCAPE,
        _ if wants_value => "a value is due here; write one",
        Some(',' | ';') => "a block takes one key a line; start a new line here",
        // A key where one may start can be wrong only by being repeated.
        _ if starts_key => "this key is set twice; remove one",
        _ if rest.trim().is_empty() && count(TokenKind::Open) > count(TokenKind::Close) => {
            "a block or a bracket is open; close it"
        }
        _ if ends_in_value => {
            "something follows the end of a value or a block; remove it, or start a new line"
        }
        _ => return format!("this is not valid HCL: {}", error.message()),
    };
    remedy.into()
}
