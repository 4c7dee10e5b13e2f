//! Picks the lines and variable names of the C out of a module's debug information.
//!
//! The parser proper skips metadata. This is a walk of its own over the tokens, which takes what it recognises and
//! refuses nothing, since no result of a program depends on it.

use compact_str::CompactString;
use rustc_hash::FxHashMap;

use super::tokens::{Kind, Tokens, unquote};

#[derive(Clone, Debug, Default)]
pub struct DebugInfo {
    /// By line of the module.
    lines: FxHashMap<u32, u32>,
    /// By the names of the function and the `alloca`.
    variables: FxHashMap<(CompactString, CompactString), String>,
}

impl DebugInfo {
    /// The line of C that this line of the module came from.
    pub fn source_line(&self, line: u32) -> Option<u32> {
        self.lines.get(&line).copied()
    }

    /// What the C calls the local that this `alloca` holds.
    pub fn variable(&self, function: &str, alloca: &str) -> Option<&str> {
        self.variables.get(&(function.into(), alloca.into())).map(String::as_str)
    }

    pub(super) fn of(text: &str) -> Self {
        if !text.contains("!DICompileUnit") {
            return Self::default();
        }
        let (mut attachments, mut declarations) = (Vec::new(), Vec::new());
        let (mut node_lines, mut node_names) = (FxHashMap::default(), FxHashMap::default());
        let (mut function, mut node, mut is_in_header) = (CompactString::default(), "", false);
        let mut allocas = FxHashMap::default();
        let mut tokens = Tokens::new(text);
        while !tokens.at_kind(Kind::End) {
            let (token, next) = (tokens.advance(), tokens.current);
            match (token.kind, token.text) {
                (Kind::Word, "define") => is_in_header = true,
                (Kind::Global, _) if is_in_header => (function, is_in_header) = (token.name().text, false),
                (Kind::Local, _) if tokens.next.text == "alloca" => drop(allocas.insert(token.name().text, token.line)),
                (Kind::Metadata, "!dbg") => attachments.push((token.line, next.text)),
                (Kind::Metadata, name) if next.text == "=" => node = name,
                (Kind::Label, "line:") => node_lines.extend(next.text.parse::<u32>().map(|line| (node, line))),
                (Kind::Label, "name:") if next.kind == Kind::String => drop(node_names.insert(node, next.text)),
                (_, "#dbg_declare" | "@llvm.dbg.declare") => {
                    // In both spellings the `alloca` comes first, and then the variable.
                    let mut ahead = tokens.clone();
                    let mut operands = std::iter::repeat_with(|| ahead.advance()).take(8);
                    let alloca = operands.find(|it| it.kind == Kind::Local).map(|it| it.name().text);
                    let variable = operands.find(|it| it.kind == Kind::Metadata).map(|it| it.text);
                    attachments.extend(alloca.as_ref().and_then(|name| allocas.get(name).copied()).zip(variable));
                    declarations.extend(alloca.zip(variable).map(|(alloca, it)| ((function.clone(), alloca), it)));
                }
                _ => {}
            }
        }
        let line_of = |(line, node)| Some((line, *node_lines.get(node).filter(|&&source| source > 0)?));
        let name_of = |(alloca, node)| Some((alloca, String::from_utf8(unquote(node_names.get(node)?)).ok()?));
        Self {
            lines: attachments.into_iter().filter_map(line_of).collect(),
            variables: declarations.into_iter().filter_map(name_of).collect(),
        }
    }
}
