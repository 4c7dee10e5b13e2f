//! A program with its arguments, and the `# ARGS:` comment that keeps the two in one file.

use std::fmt;

use super::command::quote;
use crate::syntax::Program;

/// Everything that one run needs. `Display` gives a file for turnt.
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    pub program: Program,
    pub args: Vec<String>,
}

impl Case {
    /// The program that was parsed from `source`, with the arguments that a comment there gives.
    pub fn from_source(mut program: Program, source: &str) -> Self {
        program.clear_positions();
        let line = source.split(['\r', '\n']).find_map(|line| line.split_once('#')?.1.split_once("ARGS:"));
        let words = line.map_or("", |(_, words)| words);
        // turnt hands the line to a shell. A lone quote is more likely a `char` than a mistake.
        let args = shlex::split(words).unwrap_or_else(|| words.split_whitespace().map(String::from).collect());
        Self { program, args }
    }

    /// The arguments as a shell takes them.
    pub fn quoted_args(&self) -> String {
        self.args.iter().map(|arg| quote(arg)).collect::<Vec<_>>().join(" ")
    }

    /// The file, with `comments` between the arguments and the program.
    pub(super) fn with_comments(&self, comments: &str) -> String {
        match self.args.is_empty() {
            // turnt would take the next line for the arguments, so there must be none.
            true => format!("{comments}{}# ARGS:\n", self.program),
            false => format!("# ARGS: {}\n{comments}{}", self.quoted_args(), self.program),
        }
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.with_comments(""))
    }
}
