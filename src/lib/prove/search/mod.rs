//! Looking for arguments on which two programs really differ, when no proof was found.
//!
//! Both run on the reference engine. A run that reaches a limit says nothing, and nor does one in which BEFORE reads
//! an undefined variable, breaks the type rules or looks at the bits of a NaN. Runs are kept short at first, so that
//! many can be tried; those that were cut short get another, longer turn at the end.

mod arguments;

use std::io;

use rustc_hash::FxHashSet;

use super::Options;
use crate::exec::{self, ErrorKind, Event, Value};
use crate::ir::Constant;
use crate::syntax::{Code, Program};
use arguments::Arguments;

/// The steps of BEFORE in a first turn.
const SHORT: u64 = 20_000;
/// The steps of all the longer turns together, for each try that the options allow.
const LONG_PER_TRY: u64 = 100_000;
/// How many times the steps of BEFORE a run of AFTER may take.
const SLOWDOWN: u64 = 8;
const MAX_MEMORY: u64 = 256 << 20;
const MAX_OUTPUT: usize = 4 << 20;

/// Arguments, and how the runs on them differ.
pub type Found = (Vec<String>, String);

pub fn search(programs: [&Program; 2], options: &Options) -> Option<Found> {
    let mut search =
        Search { programs, options, arguments: Arguments::new(programs), seen: FxHashSet::default(), minor: None };
    let (mut tried, mut unfinished) = (FxHashSet::default(), Vec::new());
    let mut hints = options.hints.iter().cloned();
    for _ in 0..options.tries.saturating_mul(4) {
        let hint = hints.next().inspect(|hint| search.arguments.keep(hint));
        let args = hint.unwrap_or_else(|| search.arguments.make());
        if tried.len() < options.tries && tried.insert(args.clone()) {
            match search.compare(&args, SHORT) {
                Outcome::Differs(detail) => return Some((args, detail)),
                Outcome::Unfinished => unfinished.push(args),
                Outcome::Alike => {}
            }
        }
        if options.strict && search.minor.is_some() {
            return search.minor;
        }
    }
    // Half goes on many runs of middling length, and half on the first one or two.
    let budget = LONG_PER_TRY.saturating_mul(options.tries as u64) / 2;
    for turns in [32, unfinished.len().clamp(1, 2)] {
        for args in std::mem::take(&mut unfinished).into_iter().take(turns) {
            match search.compare(&args, budget / turns as u64) {
                Outcome::Differs(detail) => return Some((args, detail)),
                Outcome::Unfinished => unfinished.push(args),
                Outcome::Alike => {}
            }
        }
    }
    search.minor
}

struct Search<'a> {
    programs: [&'a Program; 2],
    options: &'a Options,
    arguments: Arguments,
    /// Each way that a branch of BEFORE has gone in a run that ended.
    seen: FxHashSet<(usize, usize, bool)>,
    /// A difference in a run of BEFORE that fails. One in a run that succeeds is more telling.
    minor: Option<Found>,
}

enum Outcome {
    Alike,
    Differs(String),
    Unfinished,
}

struct Run {
    output: Vec<u8>,
    steps: u64,
    ending: Result<u8, exec::RunError>,
}

/// Output that refuses to grow beyond [`MAX_OUTPUT`].
struct Bounded(Vec<u8>);

impl io::Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(&bytes[..bytes.len().min(MAX_OUTPUT - self.0.len())])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Search<'_> {
    fn compare(&mut self, args: &[String], max_steps: u64) -> Outcome {
        let mut unseen = FxHashSet::default();
        let (mut has_pointers, mut took_bits_of_nan) = (false, false);
        let before = Run::of(self.programs[0], args, max_steps, self.options, &mut |event| match event {
            Event::Executed { function, index, value: Some(Value::Plain(Constant::Bool(truth))), .. } => {
                unseen.extend(Some((function, index, truth)).filter(|way| !self.seen.contains(way)));
            }
            Event::Executed { value: Some(Value::Pointer(_)), .. } => has_pointers = true,
            Event::Executed { function, index, value: Some(Value::Plain(Constant::Int(bits))), .. } => {
                let source = &self.programs[0].functions[function].instrs[index];
                took_bits_of_nan |= f64::from_bits(bits as u64).is_nan()
                    && matches!(source, Code::Instruction(it) if it.op == "float2bits");
            }
            _ => {}
        });
        match before.failure() {
            _ if took_bits_of_nan => return Outcome::Alike,
            None | Some(ErrorKind::Memory | ErrorKind::Failed) => {}
            Some(ErrorKind::Limit) => return Outcome::Unfinished,
            Some(_) => return Outcome::Alike,
        }
        if !unseen.is_empty() {
            self.seen.extend(unseen);
            self.arguments.keep(args);
        }
        let max_steps = before.steps.saturating_mul(SLOWDOWN).saturating_add(SHORT);
        let after = Run::of(self.programs[1], args, max_steps, self.options, &mut |_| ());
        if after.failure() == Some(ErrorKind::Limit) {
            return Outcome::Alike;
        }
        match before.difference(&after, has_pointers) {
            Some(detail) if before.ending.is_ok() => return Outcome::Differs(detail),
            // A proof would excuse a failure that was dropped or put off, so the lack of one must not condemn it.
            Some(_) if !self.options.strict && after.output.starts_with(&before.output) => {}
            Some(detail) => _ = self.minor.get_or_insert((args.to_vec(), detail)),
            None => {}
        }
        Outcome::Alike
    }
}

impl Run {
    fn of(
        program: &Program,
        args: &[String],
        max_steps: u64,
        options: &Options,
        observe: &mut dyn FnMut(Event),
    ) -> Self {
        let (max_steps, allow_leaks, interrupt) = (Some(max_steps), options.allow_leaks, options.interrupt.clone());
        let options = exec::Options { max_steps, max_memory: MAX_MEMORY, allow_leaks, interrupt, ..Default::default() };
        let (mut output, mut steps) = (Bounded(Vec::new()), 0);
        let ending = exec::run_observed(program, args, &options, &mut output, &mut |event| {
            steps += u64::from(matches!(event, Event::Executed { .. }));
            observe(event);
            Ok(())
        });
        Self { output: output.0, steps, ending: ending.map(|outcome| outcome.exit_status) }
    }

    fn failure(&self) -> Option<ErrorKind> {
        let kind = self.ending.as_ref().err()?.kind();
        Some(if matches!(kind, ErrorKind::Io | ErrorKind::Interrupted) { ErrorKind::Limit } else { kind })
    }

    fn status(&self) -> u8 {
        *self.ending.as_ref().unwrap_or(&2)
    }

    fn lines(&self) -> impl Iterator<Item = Option<&[u8]>> {
        self.output.split_inclusive(|&byte| byte == b'\n').map(Some).chain([None])
    }

    /// How this run of BEFORE differs from one of AFTER. How a pointer prints is not part of a program's meaning.
    fn difference(&self, after: &Self, has_pointers: bool) -> Option<String> {
        let masked = |line: &[u8]| -> Vec<u8> {
            let words = line.split(|&byte| byte == b' ');
            words.map(|word| if word.starts_with(b"ptr(") { b"ptr" } else { word }).collect::<Vec<_>>().join(&b' ')
        };
        let differ = |left: Option<_>, right: Option<_>| {
            left != right && !(has_pointers && left.map(masked) == right.map(masked))
        };
        match (1..).zip(self.lines().zip(after.lines())).find(|&(_, (left, right))| differ(left, right)) {
            Some((row, (left, right))) => {
                let same = left.iter().copied().flatten().zip(right.iter().copied().flatten());
                let from = same.take_while(|(a, b)| a == b).count().saturating_sub(60);
                Some(format!("line {row}: BEFORE {}, but AFTER {}", self.deed(left, from), after.deed(right, from)))
            }
            None => (self.status() != after.status())
                .then(|| format!("the output is the same, and BEFORE {}, but AFTER {}", self.end(), after.end())),
        }
    }

    /// A line of output from some byte on, or else the end of the run.
    fn deed(&self, line: Option<&[u8]>, from: usize) -> String {
        let Some(line) = line else { return self.end() };
        let shown = &line[from..line.len().min(from + 160)];
        format!("prints {:?}", String::from_utf8_lossy(shown.strip_suffix(b"\n").unwrap_or(shown)))
    }

    fn end(&self) -> String {
        match &self.ending {
            Ok(status) => format!("exits with status {status}"),
            Err(error) => format!("fails: {}", error.cause()),
        }
    }
}
