//! Splits LLVM text into tokens, and walks over them with two tokens in view.

use compact_str::CompactString;
use logos::Logos;

use crate::llvm::read::Error;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    #[regex(r"[ \t\r]+")]
    #[regex(r";[^\n]*", allow_greedy = true)]
    Blank,
    #[regex(r"/\*([^*]|\*+[^*/])*\*+/")]
    Comment,
    #[token("\n")]
    Newline,
    /// A keyword, a type, a number or `...`.
    #[regex(r"[-+a-zA-Z$._0-9]+")]
    Word,
    #[regex(r#"([-+a-zA-Z$._0-9]+|"[^"]*"):"#)]
    Label,
    #[regex(r#"%([-a-zA-Z$._][-a-zA-Z$._0-9]*|[0-9]+|"[^"]*")"#)]
    Local,
    #[regex(r#"@([-a-zA-Z$._][-a-zA-Z$._0-9]*|[0-9]+|"[^"]*")"#)]
    Global,
    #[regex(r#""[^"]*""#)]
    String,
    /// `!dbg`, `!7`, or the `!` of `!{`.
    #[regex(r"![-a-zA-Z$._0-9\\]*")]
    Metadata,
    #[regex(r"#[0-9]+")]
    AttributeGroup,
    #[regex(r"#dbg_[a-z_]+")]
    DebugRecord,
    #[regex(r"[(\[{]")]
    Open,
    #[regex(r"[)\]}]")]
    Close,
    #[regex(r"[,=<>*|:^]")]
    Punctuation,
    Invalid,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'t> {
    pub kind: Kind,
    pub text: &'t str,
    pub line: u32,
    offset: usize,
}

/// The name of a value, block, global or type. `%5` and `%"5"` are different names.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Name {
    pub text: CompactString,
    pub numbered: bool,
}

impl Token<'_> {
    /// The name that a `Local`, `Global` or `Label` spells.
    pub fn name(&self) -> Name {
        let spelling = if self.kind == Kind::Label { &self.text[..self.text.len() - 1] } else { &self.text[1..] };
        if spelling.starts_with('"') {
            let text = CompactString::from_utf8(unquote(spelling)).unwrap_or_else(|_| spelling.into());
            Name { text, numbered: false }
        } else {
            Name { text: spelling.into(), numbered: spelling.bytes().all(|byte| byte.is_ascii_digit()) }
        }
    }

    /// How a message refers to the token.
    pub fn describe(&self) -> String {
        if self.kind == Kind::End {
            return "the end of the input".into();
        }
        let shown = self.text.chars().take(60).map(|letter| if letter.is_control() { '?' } else { letter });
        format!("`{}`", shown.collect::<String>())
    }
}

/// The bytes of a quoted string, whose escapes are `\\` and a backslash with two hex digits.
pub(super) fn unquote(quoted: &str) -> Vec<u8> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let mut rest = &quoted.as_bytes()[1..quoted.len() - 1];
    let mut bytes = Vec::with_capacity(rest.len());
    loop {
        let (byte, length) = match *rest {
            [] => return bytes,
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] if let (Some(high), Some(low)) = (digit(high), digit(low)) => {
                ((high * 16 + low) as u8, 3)
            }
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

#[derive(Clone)]
pub(super) struct Tokens<'t> {
    lexer: logos::Lexer<'t, Kind>,
    line: u32,
    pub current: Token<'t>,
    pub next: Token<'t>,
}

impl<'t> Tokens<'t> {
    pub fn new(text: &'t str) -> Self {
        let start = Token { kind: Kind::End, text: "", line: 1, offset: 0 };
        let mut tokens = Self { lexer: Kind::lexer(text), line: 1, current: start, next: start };
        tokens.advance();
        tokens.advance();
        tokens
    }

    /// Moves on by one token, and gives the one passed.
    pub fn advance(&mut self) -> Token<'t> {
        let passed = self.current;
        self.current = self.next;
        loop {
            let Some(kind) = self.lexer.next() else {
                // An error at the end of the input points just after the last token.
                let last = self.current;
                self.next = Token { kind: Kind::End, text: "", line: last.line, offset: last.offset + last.text.len() };
                return passed;
            };
            match kind.unwrap_or(Kind::Invalid) {
                Kind::Blank => {}
                Kind::Comment => self.line = self.line.saturating_add(self.lexer.slice().matches('\n').count() as u32),
                Kind::Newline => self.line = self.line.saturating_add(1),
                kind => {
                    let text = self.lexer.slice();
                    self.next = Token { kind, text, line: self.line, offset: self.lexer.span().start };
                    if text.ends_with(['"', ':']) {
                        self.line = self.line.saturating_add(text.matches('\n').count() as u32);
                    }
                    return passed;
                }
            }
        }
    }

    pub fn at(&self, text: &str) -> bool {
        self.current.text == text
    }

    pub fn at_kind(&self, kind: Kind) -> bool {
        self.current.kind == kind
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        if found {
            self.advance();
        }
        found
    }

    /// Passes a comma that continues a list, but not one that introduces `, !dbg !7`.
    pub fn eat_list_comma(&mut self) -> bool {
        self.next.kind != Kind::Metadata && self.eat(",")
    }

    pub fn expect(&mut self, text: &str) -> Result<(), Error> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn expect_kind(&mut self, kind: Kind, what: &str) -> Result<Token<'t>, Error> {
        if self.at_kind(kind) { Ok(self.advance()) } else { Err(self.expected(what)) }
    }

    pub fn number<T: std::str::FromStr>(&mut self, what: &str) -> Result<T, Error> {
        let number = self.current.text.parse().map_err(|_| self.expected(what))?;
        self.advance();
        Ok(number)
    }

    /// Passes an opening bracket and everything up to its partner.
    pub fn skip_group(&mut self) -> Result<(), Error> {
        self.expect_kind(Kind::Open, "an opening bracket")?;
        let mut depth = 1_usize;
        while depth > 0 {
            match self.current.kind {
                Kind::Open => depth += 1,
                Kind::Close => depth -= 1,
                Kind::End | Kind::Invalid => return Err(self.expected("a closing bracket")),
                _ => {}
            }
            self.advance();
        }
        Ok(())
    }

    pub fn expected(&self, what: &str) -> Error {
        self.error(self.current, format!("expected {what}, found {}", self.current.describe()))
    }

    pub fn error(&self, place: Token, message: impl Into<String>) -> Error {
        let before = &self.lexer.source()[..place.offset];
        let column = before.chars().rev().take_while(|&letter| letter != '\n').count() + 1;
        Error { line: place.line, column: column.try_into().ok(), message: message.into() }
    }
}
