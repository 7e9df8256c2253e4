//! The literal text of a template, as the engines read it.
//!
//! hcl-edit leaves escapes and indentation alone inside a directive, and `~` everywhere, so the
//! text is taken from the source.

use std::{collections::BTreeMap, ops::Range};

use hcl_edit::{
    Span,
    expr::Expression as Hcl,
    template::{Directive, Element, Strip, Template},
};

/// The remedy for a backslash that starts no escape.
pub const BAD_ESCAPE: &str = "this is not an escape sequence; write a backslash as \\\\";

/// What each literal of one template stands for.
pub struct Literals(BTreeMap<usize, String>);

enum Piece {
    /// A literal of a quoted string, or one line of a heredoc's, and where that literal starts.
    Text(usize, String),
    /// One pair of braces.
    Code(Strip),
}

impl Literals {
    /// The literals of `template`, which `whole` holds. `source` gives the text of a span.
    ///
    /// The error is where a literal with a [`BAD_ESCAPE`] starts.
    pub fn of<'a>(
        whole: &Hcl,
        template: &Template,
        source: &dyn Fn(Range<usize>) -> &'a str,
    ) -> Result<Literals, usize> {
        let is_heredoc = matches!(whole, Hcl::HeredocTemplate(_));
        let mut pieces = Vec::new();
        flatten(template, is_heredoc, source, &mut pieces)?;
        strip(&mut pieces);
        if source(whole.span().unwrap_or_default()).starts_with("<<-") {
            unindent(&mut pieces);
        }
        let mut texts = BTreeMap::<usize, String>::new();
        for piece in pieces {
            if let Piece::Text(start, text) = piece {
                texts.entry(start).or_default().push_str(&text);
            }
        }
        Ok(Literals(texts))
    }

    /// The text of one of them.
    pub fn get(&self, literal: &Element) -> &str {
        literal.span().and_then(|span| self.0.get(&span.start)).map_or("", String::as_str)
    }
}

fn flatten<'a>(
    template: &Template,
    is_heredoc: bool,
    source: &dyn Fn(Range<usize>) -> &'a str,
    pieces: &mut Vec<Piece>,
) -> Result<(), usize> {
    for element in template {
        let span = element.span().unwrap_or_default();
        let (branches, end) = match element {
            Element::Literal(_) if is_heredoc => {
                let text = source(span.clone()).replace("$${", "${").replace("%%{", "%{");
                let lines = text.split_inclusive('\n');
                pieces.extend(lines.map(|line| Piece::Text(span.start, line.into())));
                continue;
            }
            Element::Literal(_) => {
                let text = unescape(source(span.clone())).ok_or(span.start)?;
                pieces.push(Piece::Text(span.start, text));
                continue;
            }
            Element::Interpolation(inner) => (Vec::new(), inner.strip),
            Element::Directive(directive) => match &**directive {
                Directive::If(choice) => {
                    let mut branches = vec![(choice.if_expr.strip, &choice.if_expr.template)];
                    branches.extend(choice.else_expr.iter().map(|e| (e.strip, &e.template)));
                    (branches, choice.endif_expr.strip)
                }
                Directive::For(each) => {
                    (vec![(each.for_expr.strip, &each.for_expr.template)], each.endfor_expr.strip)
                }
            },
        };
        for (start, branch) in branches {
            pieces.push(Piece::Code(start));
            flatten(branch, is_heredoc, source, pieces)?;
        }
        pieces.push(Piece::Code(end));
    }
    Ok(())
}

fn unescape(written: &str) -> Option<String> {
    if !written.contains(['\\', '{']) {
        return Some(written.into());
    }
    hcl_edit::parser::parse_expr(&format!("\"{written}\"")).ok()?.as_str().map(String::from)
}

/// A `~` removes the space of the piece beside it, so in a heredoc it reaches only one line.
fn strip(pieces: &mut [Piece]) {
    for next in 1..pieces.len() {
        match &mut pieces[next - 1..=next] {
            [Piece::Code(code), Piece::Text(_, text)] if code.strip_end() => {
                *text = text.trim_start().into();
            }
            [Piece::Text(_, text), Piece::Code(code)] if code.strip_start() => {
                *text = text.trim_end().into();
            }
            _ => {}
        }
    }
}

/// Removes the indentation that all lines share. Blank lines neither count nor change.
fn unindent(pieces: &mut [Piece]) {
    let (mut lines, mut starts_line) = (Vec::new(), true);
    for piece in pieces {
        match piece {
            Piece::Code(_) if starts_line => return,
            Piece::Code(_) => {}
            Piece::Text(_, text) => {
                let ends_line = text.ends_with('\n');
                if starts_line && !(ends_line && text.trim().is_empty()) {
                    lines.push(text);
                }
                starts_line = ends_line;
            }
        }
    }
    let indent = |line: &str| line.chars().take_while(|c| c.is_whitespace()).count();
    let shared = lines.iter().map(|line| indent(line)).min().unwrap_or(0);
    for line in lines {
        *line = line.chars().skip(shared).collect();
    }
}
