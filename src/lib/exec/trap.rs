//! Every reason for a run to stop, and the words for each. An engine says only which trap it met and where; the
//! names in a message come from the program's own text, so they cannot differ between engines.

use std::io;

use super::limits::{MAX_FRAMES, StackUse, assigned_names};
use super::restart::Surprise;
use super::value::Kind;
use super::{ErrorKind, Options};
use crate::ir::{ArithmeticFault, error_message_in};
use crate::syntax::suggestion::did_you_mean;
use crate::syntax::{Code, Function, Instruction, Program};

/// `program.functions[function].instrs[index]`. The index after the last is the end of the function.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Site {
    pub function: u32,
    pub index: u32,
}

/// Why a run stopped.
#[derive(Debug)]
pub enum Halt {
    /// `@main` returned.
    Finished,
    Exit(u8),
    Trap(Trap),
}

impl Halt {
    /// A function has returned without the value that it declares, or with one that it does not. Nothing waits for
    /// the value of the first call.
    pub fn wrong_return(has_value: bool, stack: StackUse) -> Self {
        match (stack.depth(), has_value) {
            (1, _) => Self::Finished,
            (_, false) => Trap::MissingReturn.into(),
            (_, true) => Trap::from(Surprise::Irregular).into(),
        }
    }
}

impl From<Trap> for Halt {
    fn from(trap: Trap) -> Self {
        Self::Trap(trap)
    }
}

/// A run-time error. An `operand` is an index into the instruction's `args`.
#[derive(Debug)]
pub enum Trap {
    Arithmetic(ArithmeticFault),
    NegativeSize(i64),
    Leak {
        allocated_at: Site,
        others: usize,
    },
    Speculation(&'static str),

    Unassigned {
        operand: usize,
    },
    UndefUsed {
        operand: usize,
    },
    ShadowUnset,
    /// Under `--strict`. It holds the index of the label that control came from.
    PhiUndefined(Option<u32>),

    NullAccess,
    UseAfterFree,
    OutOfBounds {
        offset: i64,
        cells: u64,
    },
    NeverStored(i64),
    DoubleFree,
    FreeAtOffset(i64),

    WrongType {
        operand: usize,
        wanted: Kind,
        found: Kind,
    },
    MissingReturn,
    /// Any other break of the type rules. Only the reference engine words these, and malformed code.
    IllTyped(Box<str>),
    Malformed(Box<str>),

    TooManySteps,
    TooManyFrames,
    NoRoomForFrame,
    NoRoomForRegion(i64),
    HostOutOfMemory,

    Output(io::Error),
    Observer(io::Error),
    Interrupted,
    /// A fast engine cannot go on, and the run must start again.
    Surprise(Surprise),
}

impl From<ArithmeticFault> for Trap {
    fn from(fault: ArithmeticFault) -> Self {
        Self::Arithmetic(fault)
    }
}

impl From<Surprise> for Trap {
    fn from(surprise: Surprise) -> Self {
        Self::Surprise(surprise)
    }
}

impl Trap {
    pub fn kind(&self) -> ErrorKind {
        use Trap::*;
        match self {
            Arithmetic(_) | NegativeSize(_) | Leak { .. } | Speculation(_) => ErrorKind::Failed,
            Unassigned { .. } | UndefUsed { .. } | ShadowUnset | PhiUndefined(_) => ErrorKind::Undefined,
            NullAccess | UseAfterFree | OutOfBounds { .. } | NeverStored(_) | DoubleFree | FreeAtOffset(_) => {
                ErrorKind::Memory
            }
            WrongType { .. } | MissingReturn | IllTyped(_) => ErrorKind::Type,
            Malformed(_) => ErrorKind::Malformed,
            TooManySteps | TooManyFrames | NoRoomForFrame | NoRoomForRegion(_) | HostOutOfMemory => ErrorKind::Limit,
            Output(error) if error.kind() == io::ErrorKind::BrokenPipe => ErrorKind::OutputClosed,
            Output(_) | Observer(_) => ErrorKind::Io,
            Interrupted => ErrorKind::Interrupted,
            Surprise(_) => unreachable!("a surprise does not end a run"),
        }
    }

    /// What went wrong at `site`.
    pub fn message(&self, program: &Program, site: Option<Site>, options: &Options) -> String {
        let function = site.map(|site| &program.functions[site.function as usize]);
        let code = |index: u32| function?.instrs.get(index as usize);
        let nothing = Instruction::default();
        let instruction = match site.and_then(|site| code(site.index)) {
            Some(Code::Instruction(instruction)) => instruction,
            _ => &nothing,
        };
        let arg = |operand: usize| instruction.args.get(operand).map_or("", |name| name.as_str());
        let (op, pointer) = (&instruction.op, arg(0));
        let memory_limit = format!("the memory limit of {} bytes (--max-memory)", options.max_memory);
        match self {
            Self::Arithmetic(fault) => {
                instruction.dest.as_deref().and_then(error_message_in).unwrap_or_else(|| fault.to_string())
            }
            Self::NegativeSize(cells) => format!("cannot allocate a negative number of cells: {cells}"),
            Self::Leak { others: 0, .. } => "memory leak: the region allocated here was never freed".into(),
            Self::Leak { others, .. } => {
                format!("memory leak: {} regions were never freed, and one was allocated here", others + 1)
            }
            Self::Speculation(what) => (*what).into(),

            Self::Unassigned { operand } => {
                let guess = function.map_or_else(String::new, |function| guess_variable(arg(*operand), function));
                format!("undefined variable `{}`{guess}", arg(*operand))
            }
            Self::UndefUsed { operand } => format!("`{}` holds `undef`, which may only be copied", arg(*operand)),
            Self::ShadowUnset => format!("`get` of `{}` before any `set`", instruction.dest.as_deref().unwrap_or("")),
            Self::PhiUndefined(from) => match from.and_then(code) {
                Some(Code::Label(from)) => match instruction.labels.iter().position(|label| *label == from.name) {
                    Some(operand) => format!("undefined variable `{}`, the input from .{}", arg(operand), from.name),
                    None => format!("the phi has no input for .{}, where control came from", from.name),
                },
                _ => "the phi has no input for the unlabelled block where control came from".into(),
            },

            Self::NullAccess => format!("`{op}` through `{pointer}`, which is a null pointer"),
            Self::UseAfterFree => format!("`{op}` through `{pointer}`, whose region has been freed"),
            Self::OutOfBounds { offset, cells } => {
                format!("`{op}` out of bounds: `{pointer}` is at offset {offset} of a region of size {cells}")
            }
            Self::NeverStored(offset) => {
                format!("`load` of uninitialized memory: nothing was stored at `{pointer}`, offset {offset}")
            }
            Self::DoubleFree => format!("double free: the region of `{pointer}` has already been freed"),
            Self::FreeAtOffset(offset) => format!("`free` needs offset 0, but `{pointer}` is at offset {offset}"),

            Self::WrongType { operand, wanted, found } => {
                format!("`{op}` needs {wanted}, but `{}` is {found}", arg(*operand))
            }
            Self::MissingReturn => {
                format!("@{} ended without returning a value", function.map_or("", |function| &function.name))
            }
            Self::IllTyped(message) | Self::Malformed(message) => message.to_string(),

            Self::TooManySteps => {
                format!("the limit of {} steps was reached (--max-steps)", options.max_steps.unwrap_or(u64::MAX))
            }
            Self::TooManyFrames => format!("stack overflow: the limit of {MAX_FRAMES} call frames was reached"),
            Self::NoRoomForFrame => format!("stack overflow: another frame would exceed {memory_limit}"),
            Self::NoRoomForRegion(cells) => format!("allocating {cells} cells would exceed {memory_limit}"),
            Self::HostOutOfMemory => "out of memory: the system has no more to give".into(),

            Self::Output(error) => format!("cannot write the output: {error}"),
            Self::Observer(error) => error.to_string(),
            Self::Interrupted => "interrupted".into(),
            Self::Surprise(_) => unreachable!("a surprise does not end a run"),
        }
    }
}

/// A variable that is assigned somewhere is spelled right, and only the path to here has missed the assignment.
fn guess_variable(name: &str, function: &Function) -> String {
    if assigned_names(function).any(|it| it == name) {
        return String::new();
    }
    did_you_mean("", name, assigned_names(function))
}
