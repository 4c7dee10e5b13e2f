//! A run on the reference engine, kept so that the page can step through it.
//!
//! Only the start of a long run is logged. The run itself goes further, to count blocks and to see how it ends.

use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::Serialize;

use super::Page;
use super::functions::Strings;
use super::log::{Entry, Logger};
use crate::exec::{self, BlockCounts, ErrorKind, Event, Options, RunError};
use crate::ir::Op;
use crate::report::Counts;
use crate::syntax::{Code, Position, Program};

/// How far a run is watched, unless more than this is to be logged: a fraction of a second.
const MAX_STEPS: usize = if cfg!(test) { 3_000 } else { 3_000_000 };

/// How much of the output is kept, to show and to compare. A run is watched no further.
const MAX_OUTPUT: usize = 1 << 22;

/// A function of the program, and an index into its `instrs`.
pub type Site = (usize, usize);

/// A point in a run: how many instructions came before it, and the instruction there, if the run has not just ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Moment {
    pub step: usize,
    pub site: Option<Site>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Ending {
    Exited {
        status: u8,
    },
    Failed {
        message: String,
    },
    /// It was still going at the limit on steps or output.
    Stopped,
    /// It could not start.
    Refused {
        message: String,
    },
}

#[derive(Serialize)]
pub struct Recording {
    /// Which version of the program ran.
    program: usize,
    args: Vec<String>,
    log: Vec<Entry>,
    /// What each `print` or `putbyte` of the log wrote, with its step.
    printed: Vec<(usize, String)>,
    ending: Ending,
    /// If a run fails after it was last watched, the step is only the last that was.
    end: Moment,
    #[serde(rename = "isWatchedToEnd")]
    is_watched_to_end: bool,
    #[serde(skip)]
    logged_steps: usize,
    #[serde(skip)]
    pub counts: Option<Counts>,
    #[serde(skip)]
    output: Vec<u8>,
    /// Each instruction that wrote some of `output`, with the length that it left.
    #[serde(skip)]
    writes: Vec<(Moment, usize)>,
}

impl Recording {
    /// Runs `program`, whose number in the page is `number`, and logs the first `logged_steps` instructions.
    pub fn of(program: &Program, number: usize, args: &[String], logged_steps: usize, strings: &mut Strings) -> Self {
        Self::watch(program, number, args, logged_steps, MAX_STEPS.max(logged_steps), strings)
    }

    /// Makes the log reach so many instructions, if it does not and the run does.
    pub fn log_up_to(&mut self, logged_steps: usize, program: &Program, strings: &mut Strings) {
        if self.logged_steps < logged_steps.min(self.end.step) {
            let again = Self::watch(program, self.program, &self.args, logged_steps, logged_steps + 1, strings);
            (self.log, self.printed, self.logged_steps) = (again.log, again.printed, logged_steps);
        }
    }

    fn watch(
        program: &Program,
        number: usize,
        args: &[String],
        logged_steps: usize,
        max_steps: usize,
        strings: &mut Strings,
    ) -> Self {
        let op_of = |code: &Code| if let Code::Instruction(it) = code { Op::named(&it.op) } else { None };
        let ops: Vec<Vec<_>> = program.functions.iter().map(|it| it.instrs.iter().map(op_of).collect()).collect();
        let mut counts = BlockCounts::new(program).ok();
        let mut logger = Logger::new(program, args, strings);
        let written = AtomicUsize::new(0);
        let mut output = Captured { bytes: Vec::new(), written: &written };
        let (mut step, mut last_site, mut length, mut writes) = (0, None, 0, Vec::new());

        let options = Options { max_steps: Some(max_steps as u64), line_buffered: true, ..Options::default() };
        let result = exec::run_observed(&with_sites_as_positions(program), args, &options, &mut output, &mut |event| {
            if let Event::Executed { function, index, .. } = event {
                let now = Moment { step, site: Some((function, index)) };
                let before = length;
                match ops[function][index] {
                    // A whole line has reached the writer by now, but a single byte may not have.
                    Some(Op::Print) => length = written.load(Ordering::Relaxed),
                    Some(Op::PutByte) => length += 1,
                    Some(Op::Exit) => last_site = now.site,
                    _ => {}
                }
                if length > MAX_OUTPUT {
                    // Writing changes nothing else, so the run can be shown as stopped just before it.
                    last_site = now.site;
                    return Err(io::ErrorKind::StorageFull.into());
                }
                writes.extend((before < length).then_some((now, length)));
                step += 1;
            }
            counts.iter_mut().for_each(|counts| counts.record(event));
            if step <= logged_steps {
                logger.record(event);
            }
            Ok(())
        });

        let (ending, site) = match &result {
            Ok(outcome) => (Ending::Exited { status: outcome.exit_status }, last_site),
            Err(error) => (Ending::of(error), site_of(error).or(last_site)),
        };
        // A function that fails to return a value has not returned.
        let fails_at_end = site.is_some_and(|(function, index)| index == ops[function].len());
        let log = logger.finish(step <= logged_steps && !fails_at_end);
        let counts = counts.filter(|_| !matches!(ending, Ending::Refused { .. })).map(|counts| counts.by_name());
        let printed = pieces(&output.bytes, &writes[..writes.partition_point(|(now, _)| now.step < logged_steps)]);
        let (args, end) = (args.to_vec(), Moment { step, site });
        let is_watched_to_end = ending != Ending::Stopped;
        Self {
            program: number,
            args,
            log,
            printed,
            ending,
            end,
            is_watched_to_end,
            logged_steps,
            counts,
            output: output.bytes,
            writes,
        }
    }

    /// If the run was stopped, runs it again unwatched, to learn its block counts and its ending.
    pub fn carry_on(&mut self, program: &Program) {
        let Some(mut counts) = (!self.is_watched_to_end).then(|| BlockCounts::new(program).ok()).flatten() else {
            return;
        };
        let options = Options { max_steps: Some(Page::MAX_STEPS), ..Options::default() };
        let program = with_sites_as_positions(program);
        let mut output = Captured { bytes: Vec::new(), written: &AtomicUsize::new(0) };
        (self.ending, self.end) = match exec::run_counted(&program, &self.args, &options, &mut output, &mut counts) {
            Ok(outcome) => {
                let end = Moment { step: outcome.instruction_count as usize, site: None };
                (Ending::Exited { status: outcome.exit_status }, end)
            }
            // What was watched of a run that is cut short is all that will be shown.
            Err(error) if was_cut_short(&error) => return,
            Err(error) => (Ending::of(&error), Moment { site: site_of(&error), ..self.end }),
        };
        self.counts = Some(counts.by_name());
    }

    pub fn is_of(&self, program: usize, args: &[String]) -> bool {
        self.program == program && self.args == args
    }

    /// The moment in each run at which a difference first shows: the first byte of output that differs, or else the end.
    pub fn parting(&self, other: &Self) -> Option<[Moment; 2]> {
        let same = self.output.iter().zip(&other.output).take_while(|(left, right)| left == right).count();
        let next_write = |run: &Self| run.writes.iter().find(|(_, length)| *length > same).map(|(moment, _)| *moment);
        // If the earlier program was stopped with nothing more printed, there is no telling what it would have done.
        let is_known = same < MAX_OUTPUT && (self.is_watched_to_end || next_write(self).is_some());
        let differs = self.output != other.output || self.ending != other.ending;
        (is_known && differs).then(|| [self, other].map(|run| next_write(run).unwrap_or(run.end)))
    }
}

impl Ending {
    fn of(error: &RunError) -> Self {
        let message = without_flags(error.cause().message());
        match error.kind() {
            _ if was_cut_short(error) => Self::Stopped,
            ErrorKind::BadInput => Self::Refused { message },
            _ => Self::Failed { message },
        }
    }
}

/// Whether a run met the page's limit on steps or output. Any other error, such as a stack overflow, is its own.
pub fn was_cut_short(error: &RunError) -> bool {
    error.is_out_of_steps() || error.kind() == ErrorKind::Io
}

/// An error names the flag of `interp` that raises a limit, and the page's limits have none.
pub fn without_flags(message: &str) -> String {
    message.replace(" (--max-steps)", "").replace(" (--max-memory)", "")
}

/// An error says where it is only by a position, so let the row be the function and the column the index in it.
fn with_sites_as_positions(program: &Program) -> Program {
    let mut program = program.clone();
    program.clear_positions();
    for (row, function) in (0..).zip(&mut program.functions) {
        function.pos = Some(Position { row, col: function.instrs.len() as u32 });
        for (col, code) in (0..).zip(&mut function.instrs) {
            if let Code::Instruction(instruction) = code {
                instruction.pos = Some(Position { row, col });
            }
        }
    }
    program
}

fn site_of(error: &RunError) -> Option<Site> {
    error.cause().position().map(|Position { row, col }| (row as usize, col as usize))
}

/// The text that each write added. A character that `putbyte` writes in parts goes to the last of them.
fn pieces(output: &[u8], writes: &[(Moment, usize)]) -> Vec<(usize, String)> {
    let (mut decoder, mut start) = (encoding_rs::UTF_8.new_decoder_without_bom_handling(), 0);
    let piece = |&(moment, length): &(Moment, usize)| {
        let end = length.clamp(start, output.len());
        let mut text = String::with_capacity(decoder.max_utf8_buffer_length(end - start).unwrap_or(0));
        let _ = decoder.decode_to_string(&output[start..end], &mut text, false);
        start = end;
        (moment.step, text)
    };
    writes.iter().map(piece).collect()
}

/// Keeps the start of the output, and tells the observer how long all of it is, and fails if that is too long.
struct Captured<'a> {
    bytes: Vec<u8>,
    written: &'a AtomicUsize,
}

impl Write for Captured<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes.extend(&bytes[..bytes.len().min(MAX_OUTPUT - self.bytes.len())]);
        let length = self.written.fetch_add(bytes.len(), Ordering::Relaxed) + bytes.len();
        if length > Page::MAX_OUTPUT { Err(io::ErrorKind::StorageFull.into()) } else { Ok(bytes.len()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
