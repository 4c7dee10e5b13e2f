//! A failure written as a test: Bril text, with what went wrong in comments.

use std::fmt;

use similar::{Algorithm, DiffTag};

use super::fault::{Hint, Written};
use super::run::Run;
use super::{Case, Fault, Role, Target, Trial, Trivia, page_of_failure};
use crate::syntax::Position;

/// How many lines of each output are shown.
const SHOWN_LINES: usize = 12;

/// How many lines of a pass's output are shown. Of a longer one, only the changes are.
const SHOWN_PROGRAM_LINES: usize = 200;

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

impl Finding {
    /// The failure as a page of `bril-view`, if it is that of a user's command.
    pub fn to_page(&self) -> Option<String> {
        let args = self.fault.other_args.as_ref().map_or(&self.case.args, |other| &other.0).clone();
        let case = Case { program: self.case.program.clone(), args };
        Some(page_of_failure(&case, self.target.command()?.name(), self.fault.program(), &self.fault))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { case, expected, target, fault, origin } = self;
        let mut text = format!("{} from `{}`, on {origin}\n{}\n", fault.kind, target.name(), fault.detail.trim_end());
        text.extend(fault.hints.iter().map(|hint| format!("{hint}\n")));
        match (target.command().map(|command| command.role), &fault.other_args) {
            (Some(Role::Analysis(_)), _) => {}
            (_, Some(other)) => text += &format!("expected with those:\n{}", shown(&other.1, true)),
            (_, None) => text += &format!("expected:\n{}", shown(expected, true)),
        }
        if let Some(actual) = &fault.actual {
            let is_error_shown = actual.error().is_some_and(|(_, message)| fault.detail.ends_with(message));
            text += &format!("actual:\n{}", shown(actual, !is_error_shown));
        }
        let input = || case.program.to_string();
        match fault.written.as_deref() {
            Some(Written::Program(output)) => text += &changes(&input(), &output.to_string(), &fault.detail),
            Some(Written::AlmostProgram(output)) => text += &changes(&input(), output, &fault.detail),
            Some(Written::Other(output, place)) if !output.trim().is_empty() => text += &lines_around(output, *place),
            Some(Written::Other(..)) | None => {}
        }
        let mut comments: String = text.lines().map(comment).collect();
        comments += &expected_status(expected);
        f.write_str(&case.with_comments(&comments))
    }
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cure = match self {
            Self::FailsOnEveryProgram => {
                return f.write_str("it seems to fail on every program, even the simplest: check the command itself");
            }
            Self::GoesAwayWithSingleAssignment => "when no variable is assigned twice",
            Self::GoesAwayWithout(Trivia::Nop) => "on dropping `nop` (--without nop)",
            Self::GoesAwayWithout(Trivia::BarePrint) => "on dropping the bare `print` (--without bare-print)",
            Self::GoesAwayWithout(Trivia::Unreachable) => "on dropping unreachable code (--without unreachable)",
            Self::GoesAwayWithout(Trivia::GeneratedNames) => {
                "on renaming, so a name may clash with one that the command makes up (--without generated-names)"
            }
            Self::GoesAwayWithout(Trivia::All) => "on dropping all trivia (--without trivia)",
        };
        write!(f, "the failure goes away {cure}")
    }
}

/// A pass's output as a diff against its input, with the line numbers that `detail` may cite.
fn changes(input: &str, output: &str, detail: &str) -> String {
    let (old, new): (Vec<&str>, Vec<&str>) = (input.lines().collect(), output.lines().collect());
    let is_short = old.len().max(new.len()) <= SHOWN_PROGRAM_LINES;
    let width = new.len().to_string().len();
    let (mut lines, mut changed) = (Vec::new(), 0);
    for step in similar::capture_diff_slices(Algorithm::Myers, &old, &new) {
        let (tag, removed, added) = step.as_tag_tuple();
        let sign = if tag == DiffTag::Equal { ' ' } else { '+' };
        let mut add = |number: String, sign: char, line: &str| {
            let is_cited = !number.is_empty() && detail.contains(&format!("{number}:"));
            changed += usize::from(sign != ' ');
            if is_short || is_cited || (sign != ' ' && changed <= SHOWN_PROGRAM_LINES) {
                lines.push(format!("  {number:>width$} {sign} {line}\n"));
            }
        };
        removed.filter(|_| tag != DiffTag::Equal).for_each(|index| add(String::new(), '-', old[index]));
        added.for_each(|index| add((index + 1).to_string(), sign, new[index]));
    }
    let heading = match (changed, is_short) {
        (0, _) => "the pass's output, which is the program below unchanged",
        (_, true) => "the pass's output, as a diff against the program below",
        (_, false) => "the first changes that the pass made to the program below",
    };
    format!("{heading}:\n{}", lines.concat())
}

/// Some numbered lines of a text: those at `place`, or else the first.
fn lines_around(text: &str, place: Option<Position>) -> String {
    const WIDTH: usize = 160;
    let (first, count) = place.map_or((0, 2 * SHOWN_LINES), |at| ((at.row as usize).saturating_sub(9), SHOWN_LINES));
    let width = (first + count).to_string().len();
    let mut shown = String::from("the command's output:\n");
    let mut lines = text.lines().zip(1..).skip(first);
    for (line, row) in lines.by_ref().take(count) {
        // JSON often comes as one enormous line.
        let skipped = place.filter(|at| at.row == row).map_or(0, |at| (at.col as usize).saturating_sub(WIDTH * 3 / 4));
        let part: String = line.chars().skip(skipped).take(WIDTH).collect();
        let [before, after] = [skipped > 0, !line.ends_with(&part)].map(|is_cut| if is_cut { "…" } else { "" });
        shown += &format!("  {row:>width$}   {before}{part}{after}\n");
    }
    shown + if lines.next().is_some() { "  …\n" } else { "" }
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
