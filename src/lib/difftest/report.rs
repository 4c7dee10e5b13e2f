//! A failure written as a test: Bril text, with what went wrong in comments.

use std::fmt;

use super::run::Run;
use super::{Case, Fault, Target, Trial};

/// How many lines of each output are shown.
const SHOWN_LINES: usize = 12;

/// A case on which a target is wrong. `Display` gives a file for turnt.
#[derive(Clone)]
pub struct Finding {
    pub case: Case,
    pub expected: Run,
    pub target: Target,
    pub fault: Fault,
    /// Where the case came from, in words.
    pub origin: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { case, expected, target, fault, origin } = self;
        let mut text = format!("{} from `{}`, on {origin}\n{}\n", fault.kind, target.name(), fault.detail.trim_end());
        text += &format!("expected:\n{}", shown(expected, true));
        if let Some(actual) = &fault.actual {
            let is_error_shown = actual.error().is_some_and(|(_, message)| message == fault.detail);
            text += &format!("actual:\n{}", shown(actual, !is_error_shown));
        }
        let mut comments: String = text.lines().map(comment).collect();
        comments += &expected_status(expected);
        f.write_str(&case.with_comments(&comments))
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.case.with_comments(&expected_status(&self.expected)))
    }
}

/// The comment that tells turnt of a status other than 0.
fn expected_status(run: &Run) -> String {
    if run.status() == 0 { String::new() } else { format!("# RETURN: {}\n", run.status()) }
}

fn shown(run: &Run, with_error: bool) -> String {
    let stdout = String::from_utf8_lossy(&run.stdout);
    let mut lines: Vec<String> =
        stdout.lines().take(SHOWN_LINES).map(|line| line.chars().take(200).collect()).collect();
    match stdout.lines().count() {
        0 => lines.push("(no output)".into()),
        count if count > SHOWN_LINES => lines.push(format!("(and {} more lines)", count - SHOWN_LINES)),
        _ => {}
    }
    match run.error() {
        Some((_, message)) if with_error => lines.extend(format!("error: {message}").lines().map(String::from)),
        None if run.status() != 0 => lines.push(format!("(exit status {})", run.status())),
        _ => {}
    }
    lines.iter().map(|line| format!("  {line}\n")).collect()
}

/// One line of comment. Nothing in it can end the comment, or be taken by turnt for one of its options.
fn comment(line: &str) -> String {
    let visible = |letter: char| if letter.is_control() { letter.escape_default().to_string() } else { letter.into() };
    let mut text: String = line.chars().map(visible).collect();
    for option in ["ARGS", "CMD", "OUT", "RETURN", "TODO"] {
        text = text.replace(&format!("{option}:"), &format!("{option} :"));
    }
    format!("# {text}").trim_end().to_string() + "\n"
}
