//! The tokens of the text format. It has no reserved words: `from`, `const` and `true` are all identifiers.
//!
//! JSON allows any string as a name, so a name that is not an identifier is written in double quotes, as in JSON.

use logos::Logos;

#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r"[ \t\r\n\f]+")]
#[logos(skip(r"#[^\r\n]*", allow_greedy = true))]
#[logos(subpattern identifier = r"[A-Za-z_%][A-Za-z0-9_%.]*")]
#[logos(subpattern quoted = r#""([^"\\\n]|\\[^\n])*""#)]
pub(super) enum Token {
    #[regex("(?&identifier)")]
    Identifier,
    #[regex("(?&quoted)")]
    Quoted,
    #[regex("@((?&identifier)|(?&quoted))")]
    Function,
    #[regex(r"\.((?&identifier)|(?&quoted))")]
    Label,
    #[regex(r"[+-]?[0-9]+")]
    Integer,
    #[regex(r"[+-]?(([0-9]+\.[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|[0-9]+[eE][+-]?[0-9]+)")]
    Float,
    #[regex(r"'([^\n]|\\[0abtnvfr])'")]
    Character,
    #[regex(r"[(){}<>:;,=]", |lexer| lexer.slice().as_bytes()[0])]
    Punctuation(u8),
    /// Text that is no token. The lexer reports an error, and the parser stands this in.
    Stray,
    End,
}

/// The letter after a backslash, and the character it stands for.
pub(super) const ESCAPES: [(char, char); 8] =
    [('0', '\0'), ('a', '\x07'), ('b', '\x08'), ('t', '\t'), ('n', '\n'), ('v', '\x0b'), ('f', '\x0c'), ('r', '\r')];

pub(super) fn is_identifier(name: &str) -> bool {
    let can_start = |byte: u8| byte.is_ascii_alphabetic() || byte == b'_' || byte == b'%';
    name.bytes().next().is_some_and(can_start)
        && name.bytes().all(|byte| can_start(byte) || byte.is_ascii_digit() || byte == b'.')
}
