//! The routines, declarations and strings that a module needs beside the program's own functions.
//!
//! `runtime.ll` holds the fixed ones, a paragraph each. A module gets the paragraphs that its program uses, and those
//! that they mention in turn.

use std::sync::LazyLock;

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::builder::Builder;
use super::spelling::{Escaped, Scalar, Spelling, list};

static LIBRARY: LazyLock<Vec<String>> = LazyLock::new(|| paragraphs_of(include_str!("runtime.ll")));

/// What the program has asked for so far.
#[derive(Default)]
pub struct Runtime {
    symbols: FxHashSet<&'static str>,
    prints: IndexSet<Vec<Scalar>>,
    messages: IndexSet<String>,
    has_metadata: bool,
}

impl Runtime {
    /// Asks for what `runtime.ll` defines or declares as `name`.
    pub fn symbol(&mut self, name: &'static str) -> Spelling {
        self.symbols.insert(name);
        Spelling::literal(name)
    }

    pub fn uses(&self, name: &str) -> bool {
        self.symbols.contains(name)
    }

    /// The routine that prints a line of values with these types.
    pub fn print(&mut self, types: Vec<Scalar>) -> Spelling {
        let name = print_routine(&types);
        self.prints.insert(types);
        name
    }

    /// The address of a C string.
    pub fn message(&mut self, text: String) -> Spelling {
        message_constant(self.messages.insert_full(text).0)
    }

    /// The operand that `!noundef` takes.
    pub fn empty_metadata(&mut self) -> &'static str {
        self.has_metadata = true;
        "!0"
    }

    /// The paragraphs that end the module.
    pub fn finish(mut self) -> Vec<String> {
        let mut paragraphs: Vec<String> =
            std::mem::take(&mut self.prints).iter().map(|it| self.define_print(it)).collect();
        let messages: String = self.messages.iter().enumerate().map(define_message).collect();

        // A paragraph mentions only itself and those below it, so one pass finds all that are needed.
        let mut declarations = String::new();
        for paragraph in LIBRARY.iter() {
            if symbols_in(paragraph).next().is_some_and(|defined| self.uses(defined)) {
                self.symbols.extend(symbols_in(paragraph));
                let text = format!("{}\n", paragraph.trim_end());
                if text.starts_with("declare") { declarations.push_str(&text) } else { paragraphs.push(text) }
            }
        }
        let metadata = if self.has_metadata { "!0 = !{}\n" } else { "" };
        paragraphs.extend([messages, declarations, metadata.into()].into_iter().filter(|text| !text.is_empty()));
        paragraphs
    }

    fn define_print(&mut self, types: &[Scalar]) -> String {
        let mut out = Builder::default();
        let putchar = self.symbol("@putchar");
        let parameters = list(types.iter().enumerate().map(|(index, ty)| {
            if index > 0 {
                out.temporary("space", format_args!("call i32 {putchar}(i32 32)"));
            }
            let value = out.fresh("value");
            out.line(format_args!("call void {}({ty} {value})", self.symbol(writer(*ty))));
            format!("{ty} {value}")
        }));
        out.temporary("newline", format_args!("call i32 {putchar}(i32 10)"));
        out.line("ret void");
        format!("define void {}({parameters}) noinline {{\nentry:\n{}}}\n", print_routine(types), out.take_text())
    }
}

fn writer(ty: Scalar) -> &'static str {
    match ty {
        Scalar::Int => "@rt.write.int",
        Scalar::Bool => "@rt.write.bool",
        Scalar::Float => "@rt.write.float",
        Scalar::Char => "@rt.write.char",
        Scalar::Ptr => "@rt.write.ptr",
    }
}

fn print_routine(types: &[Scalar]) -> Spelling {
    Spelling::literal(["@rt.print"].into_iter().chain(types.iter().flat_map(|ty| [".", ty.word()])).collect::<String>())
}

fn message_constant(index: usize) -> Spelling {
    Spelling::literal(format!("@rt.message.{index}"))
}

fn define_message((index, text): (usize, &String)) -> String {
    let (name, size) = (message_constant(index), text.len() + 1);
    format!("{name} = private unnamed_addr constant [{size} x i8] c\"{}\\00\"\n", Escaped(text))
}

/// A checkout may have given the file either kind of line end.
fn paragraphs_of(text: &str) -> Vec<String> {
    text.lines().collect::<Vec<_>>().split(|line| line.is_empty()).map(|lines| lines.join("\n")).collect()
}

/// The global names in a paragraph of the library. The first is the one that it defines.
fn symbols_in(paragraph: &str) -> impl Iterator<Item = &str> {
    let code = paragraph.lines().filter(|line| !line.trim_start().starts_with(';'));
    code.flat_map(|line| line.split([' ', ',', '(', ')'])).filter(|word| word.starts_with('@'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_ends_make_no_difference() {
        assert!(LIBRARY.len() > 10);
        assert_eq!(paragraphs_of(&LIBRARY.join("\n\n").replace('\n', "\r\n")), *LIBRARY);
    }

    #[test]
    fn each_paragraph_mentions_only_itself_and_those_below() {
        let mut defined = FxHashSet::default();
        for paragraph in LIBRARY.iter().rev() {
            defined.extend(symbols_in(paragraph).next());
            let constants = paragraph.lines().filter(|line| line.starts_with('@'));
            defined.extend(constants.filter_map(|line| symbols_in(line).next()));
            assert_eq!(symbols_in(paragraph).find(|name| !defined.contains(name)), None, "in\n{paragraph}");
        }
    }
}
