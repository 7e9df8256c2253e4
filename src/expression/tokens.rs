//! Tells HCL's code from its comments and text, also where a template holds code that holds text.

use std::sync::LazyLock;

use regex::Regex;

/// What a token is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Comment,
    /// A string or a heredoc, or its stretch up to, between or after the `${…}` in it.
    Text,
    /// The rest of a string whose line ends before it does.
    UnclosedText,
    Name,
    Number,
    /// `(`, `[` or `{`.
    Open,
    /// `)`, `]` or `}`.
    Close,
}

/// A piece of HCL text.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub at: usize,
    pub text: &'a str,
}

impl Token<'_> {
    /// Whether it is a number that hcl-edit, which has only 64 bits, may refuse.
    pub fn is_wide_number(&self) -> bool {
        self.kind == TokenKind::Number && (self.text.len() > 18 || self.text.contains(['e', 'E']))
    }
}

/// The tokens of `text`, without operators and other punctuation.
pub fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    Scanner { text, next: 0, braces: Vec::new() }
}

/// What goes on after a `}`.
enum Outer<'a> {
    Code,
    Quoted,
    Heredoc { marker: &'a str },
}

struct Scanner<'a> {
    text: &'a str,
    next: usize,
    braces: Vec<Outer<'a>>,
}

impl<'a> Iterator for Scanner<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        static START: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r#"(?x) (?:\#|//).* | /\*(?s:.*?)(?:\*/|\z) | " | <<-?[\w-]+\r?\n
                | [0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)? | \w[\w-]* | [()\[\]{}]"#;
            Regex::new(pattern).expect("the pattern is fixed")
        });
        let start = START.find_at(self.text, self.next)?;
        self.next = start.end();
        let kind = match start.as_str().as_bytes()[0] {
            b'#' | b'/' => TokenKind::Comment,
            b'"' => self.quoted(),
            b'<' => self.heredoc(start.as_str()[2..].trim_start_matches('-').trim_end()),
            b'0'..=b'9' => TokenKind::Number,
            b'(' | b'[' => TokenKind::Open,
            b')' | b']' => TokenKind::Close,
            b'{' => {
                self.braces.push(Outer::Code);
                TokenKind::Open
            }
            b'}' => match self.braces.pop() {
                Some(Outer::Quoted) => self.quoted(),
                Some(Outer::Heredoc { marker }) => self.heredoc(marker),
                Some(Outer::Code) | None => TokenKind::Close,
            },
            _ => TokenKind::Name,
        };
        Some(Token { kind, at: start.start(), text: &self.text[start.start()..self.next] })
    }
}

impl<'a> Scanner<'a> {
    /// Reads on to the end of a string, or to the next code in it.
    fn quoted(&mut self) -> TokenKind {
        loop {
            match &self.text.as_bytes()[self.next..] {
                [] | [b'\n', ..] => return TokenKind::UnclosedText,
                [b'\\', b'"' | b'\\', ..] => self.next += 2,
                [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => self.next += 3,
                [b'$' | b'%', b'{', ..] => return self.enter_code(Outer::Quoted),
                [b'"', ..] => {
                    self.next += 1;
                    return TokenKind::Text;
                }
                _ => self.next += 1,
            }
        }
    }

    /// Reads on to the end of a heredoc, or to the next code in it.
    fn heredoc(&mut self, marker: &'a str) -> TokenKind {
        loop {
            if self.text.as_bytes()[self.next - 1] == b'\n' {
                let line = self.text[self.next..].lines().next().unwrap_or_default();
                if line.trim() == marker {
                    self.next += line.len();
                    return TokenKind::Text;
                }
            }
            match &self.text.as_bytes()[self.next..] {
                [] => return TokenKind::Text,
                [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => self.next += 3,
                [b'$' | b'%', b'{', ..] => return self.enter_code(Outer::Heredoc { marker }),
                _ => self.next += 1,
            }
        }
    }

    fn enter_code(&mut self, outer: Outer<'a>) -> TokenKind {
        self.next += "${".len();
        self.braces.push(outer);
        TokenKind::Text
    }
}
