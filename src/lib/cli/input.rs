//! Reading a file or standard input as text, parsing it as a program, and pointing at a place in it.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::Failure;
use crate::syntax::{Error, Position, Program};

const MAX_INPUT_BYTES: u64 = 1 << 30;

/// The command-line arguments of a tool that reads one program.
#[derive(clap::Args, Debug)]
pub struct ProgramInput {
    /// The program; standard input if absent or `-`
    #[arg(value_name = "FILE")]
    pub path: Option<PathBuf>,
    /// Read the text format rather than JSON; a path ending in `.bril` implies this
    #[arg(short, long)]
    pub text: bool,
}

impl ProgramInput {
    /// Reads and parses the program. One in the text format comes with its positions.
    pub fn read(&self) -> Result<(Source, Program), Failure> {
        self.read_with(|text| self.format().parse(text))
    }

    pub(super) fn format(&self) -> Format {
        if self.text || self.path.as_deref().is_some_and(is_named_as_text) { Format::Text } else { Format::Json }
    }

    pub(super) fn read_with<T>(&self, parse: impl FnOnce(&str) -> Result<T, Error>) -> Result<(Source, T), Failure> {
        let mut source = Source { format: self.format(), ..Source::read(self.path.as_deref())? };
        let program = source.parse_with(parse)?;
        if source.format == Format::Json {
            // No later error can point into the JSON, and it may be large.
            source.text = String::new();
        }
        Ok((source, program))
    }
}

/// The two ways to write a program down.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    /// Bril's canonical form.
    Json,
    /// The form that people write.
    Text,
}

impl Format {
    fn parse(self, text: &str) -> Result<Program, Error> {
        match self {
            Self::Json => Program::from_json(text),
            Self::Text => Program::from_text_with_positions(text),
        }
    }
}

/// How LLVM bitcode starts: bare, and in the wrapper that it gets for macOS.
const BITCODE_MARKS: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];

/// The text of an input, and its name for messages.
#[derive(Debug)]
pub struct Source {
    name: String,
    text: String,
    format: Format,
}

impl Source {
    /// Reads the file, or standard input if there is no path or it is `-`.
    pub fn read(path: Option<&Path>) -> Result<Self, Failure> {
        let path = path.filter(|path| *path != Path::new("-"));
        let name = path.map_or_else(|| "<stdin>".into(), |path| path.display().to_string());
        let bytes = read_bytes(path).map_err(|error| Failure::new(format_args!("cannot read {name}: {error}")))?;
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        if malformed && BITCODE_MARKS.iter().any(|mark| bytes.starts_with(mark)) {
            return Err(Failure::new(format_args!("{name} is LLVM bitcode, not text: give clang or opt the flag -S")));
        }
        if malformed {
            let row = text.split('\u{fffd}').next().unwrap_or("").matches('\n').count() + 1;
            return Err(Failure::new(format_args!("{name}:{row}: this is not valid UTF-8; save the file as UTF-8")));
        }
        let is_text = path.is_some_and(is_named_as_text);
        Ok(Self { name, text: text.into_owned(), format: if is_text { Format::Text } else { Format::Json } })
    }

    /// The path, or `<stdin>`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The contents.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The format that [`parse`](Self::parse) expects.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Parses the text as a program. One in the text format comes with its positions.
    pub fn parse(&self) -> Result<Program, Failure> {
        self.parse_with(|text| self.format.parse(text))
    }

    fn parse_with<T>(&self, parse: impl FnOnce(&str) -> Result<T, Error>) -> Result<T, Failure> {
        let start = self.text.trim_start();
        let advice = match self.format {
            Format::Json if start.is_empty() => "is empty, but a Bril program in JSON was expected",
            Format::Json if start.starts_with(['@', '#']) || start.starts_with("from") => {
                "is in Bril's text format, but JSON was expected; pass -t, or pipe it through bril2json"
            }
            Format::Text if start.starts_with('{') => {
                "is JSON, but Bril's text format was expected; bril2txt turns JSON into text"
            }
            _ => return parse(&self.text).map_err(|error| self.failure(&error)),
        };
        Err(Failure::new(format_args!("{} {advice}", self.name)))
    }

    /// The error on one line, as `FILE:row:col: message` if it has a position.
    pub fn describe(&self, error: &Error) -> String {
        format!("{}:{}{error}", self.name, if error.position().is_some() { "" } else { " " })
    }

    /// The error with the file's name and, if it points into this text, the line with a caret.
    pub fn failure(&self, error: &Error) -> Failure {
        let points_here = error.is_in_input() || self.format == Format::Text;
        match error.position().filter(|_| points_here).and_then(|position| self.excerpt(position)) {
            Some(excerpt) => Failure::new(format_args!("{}\n{excerpt}", self.describe(error))),
            None => Failure::new(self.describe(error)),
        }
    }

    fn excerpt(&self, Position { row, col }: Position) -> Option<String> {
        // JSON often comes as one enormous line.
        const CONTEXT: usize = 60;
        let line = self.text.split('\n').nth(row.checked_sub(1)? as usize)?.trim_end();
        let at = line.char_indices().nth(col.checked_sub(1)? as usize).map_or(line.len(), |(offset, _)| offset);
        let start = line.floor_char_boundary(at.saturating_sub(CONTEXT));
        let shown = &line[start..line.floor_char_boundary(at + CONTEXT)];
        let caret = AnnotationKind::Primary.span(at - start..at - start);
        let snippet = Snippet::source(shown).line_start(row as usize).annotation(caret);
        Some(Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)]))
    }
}

/// Whether the path ends in `.bril`, in either case.
pub(super) fn is_named_as_text(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("bril"))
}

fn read_bytes(path: Option<&Path>) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::other("it is larger than 1 GiB, the limit on input");
    let reader: Box<dyn Read> = match path {
        None => Box::new(io::stdin()),
        Some(path) if path.metadata()?.len() > MAX_INPUT_BYTES => return Err(too_large()),
        Some(path) => Box::new(File::open(path)?),
    };
    let mut bytes = Vec::new();
    if reader.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_INPUT_BYTES {
        return Err(too_large());
    }
    Ok(bytes)
}
