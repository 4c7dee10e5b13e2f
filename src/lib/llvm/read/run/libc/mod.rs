//! The small C library that a module can call.

mod format;
mod maths;
mod numbers;
mod random;
mod strings;

use std::io::Write;

use self::format::Source;
use self::numbers::Syntax;
use self::random::Random;
use super::failure::{Failure, Stop};
use super::memory::{Kind, Memory, advance};
use super::word::{Taint, Word, mask};
use crate::llvm::read::target::Target;
use crate::llvm::read::types::TypeId;

const INT: TypeId = TypeId::I32;
const LONG: TypeId = TypeId::I64;
const DOUBLE: TypeId = TypeId::DOUBLE;
const PTR: TypeId = TypeId::PTR;
const VOID: TypeId = TypeId::VOID;

const NULL: Word = Word::new(0);
const ENOMEM: u64 = 12;
const EINVAL: u64 = 22;
const ERANGE: u64 = 34;

/// Everything outside the program's own code and registers.
pub(super) struct Process<'p> {
    pub memory: Memory,
    stdout: &'p mut dyn Write,
    stderr: &'p mut dyn Write,
    target: Target,
    errno: Word,
    random: Random,
}

/// The arguments of a call, which are defined scalars of the right types.
#[derive(Clone, Copy)]
struct Arguments<'a> {
    values: &'a [Word],
    types: &'a [TypeId],
}

impl std::ops::Index<usize> for Arguments<'_> {
    type Output = Word;

    fn index(&self, index: usize) -> &Word {
        &self.values[index]
    }
}

impl<'a> Arguments<'a> {
    /// Those that follow the first `count`, for a format to read.
    fn after(self, count: usize) -> Source<'a> {
        Source::Call(self, count)
    }
}

type Body = fn(&mut Process, Arguments) -> Result<Word, Stop>;

pub(super) struct Routine {
    name: &'static str,
    pub returns: TypeId,
    pub parameters: &'static [TypeId],
    pub variadic: bool,
    body: Body,
}

impl Routine {
    /// Gives the result, unless the routine has none.
    pub fn call(&self, process: &mut Process, values: &[Word], types: &[TypeId]) -> Result<Option<Word>, Stop> {
        if types.iter().any(|ty| ty.scalar_bits().is_none()) {
            return Err(Stop::unsupported(format_args!("passing a struct or array to `{}`", self.name)));
        }
        if let Some(value) = values.iter().find(|value| value.taint != Taint::NONE) {
            return Err(value.taint.misused_as(&format!("an argument of `{}`", self.name)));
        }
        let result = (self.body)(process, Arguments { values, types })?;
        Ok(self.returns.scalar_bits().map(|width| Word { bits: result.bits & mask(width), ..result }))
    }
}

pub(super) fn routine(name: &str) -> Option<&'static Routine> {
    [ROUTINES, strings::ROUTINES, maths::ROUTINES].into_iter().flatten().find(|routine| routine.name == name)
}

const fn fixed(name: &'static str, returns: TypeId, parameters: &'static [TypeId], body: Body) -> Routine {
    Routine { name, returns, parameters, variadic: false, body }
}

const fn formatting(name: &'static str, parameters: &'static [TypeId], body: Body) -> Routine {
    Routine { name, returns: INT, parameters, variadic: true, body }
}

fn number(bits: u64) -> Result<Word, Stop> {
    Ok(Word::new(bits))
}

static ROUTINES: &[Routine] = &[
    formatting("printf", &[PTR], |process, args| process.print_formatted(1, args[0], args.after(1))),
    formatting("dprintf", &[INT, PTR], |process, args| process.print_formatted(args[0].bits, args[1], args.after(2))),
    formatting("fprintf", &[PTR, PTR], |process, args| {
        process.print_formatted(process.descriptor(args[0])?, args[1], args.after(2))
    }),
    formatting("sprintf", &[PTR, PTR], |process, args| {
        process.store_formatted(args[0], u64::MAX, args[1], args.after(2))
    }),
    formatting("snprintf", &[PTR, LONG, PTR], |process, args| {
        process.store_formatted(args[0], args[1].bits, args[2], args.after(3))
    }),
    fixed("vprintf", INT, &[PTR, PTR], |process, args| process.print_formatted(1, args[0], process.listed(args[1])?)),
    fixed("vfprintf", INT, &[PTR, PTR, PTR], |process, args| {
        process.print_formatted(process.descriptor(args[0])?, args[1], process.listed(args[2])?)
    }),
    fixed("vsprintf", INT, &[PTR, PTR, PTR], |process, args| {
        process.store_formatted(args[0], u64::MAX, args[1], process.listed(args[2])?)
    }),
    fixed("vsnprintf", INT, &[PTR, LONG, PTR, PTR], |process, args| {
        process.store_formatted(args[0], args[1].bits, args[2], process.listed(args[3])?)
    }),
    fixed("putchar", INT, &[INT], |process, args| process.print_byte(1, args[0])),
    fixed("fputc", INT, &[INT, PTR], |process, args| process.print_byte(process.descriptor(args[1])?, args[0])),
    fixed("puts", INT, &[PTR], |process, args| process.print(1, &[process.memory.string(args[0])?, b"\n"].concat())),
    fixed("fputs", INT, &[PTR, PTR], |process, args| {
        let length = process.memory.string(args[0])?.len();
        process.print_memory(process.descriptor(args[1])?, args[0], length as u64)
    }),
    fixed("fwrite", LONG, &[PTR, LONG, LONG, PTR], |process, args| {
        let written =
            process.print_memory(process.descriptor(args[3])?, args[0], args[1].bits.saturating_mul(args[2].bits))?;
        Ok(if written.bits == 0 { written } else { args[2] })
    }),
    fixed("write", LONG, &[INT, PTR, LONG], |process, args| process.print_memory(args[0].bits, args[1], args[2].bits)),
    fixed("fflush", INT, &[PTR], |process, _| number(process.stdout.flush().map(|()| 0)?)),
    fixed("exit", VOID, &[INT], |_, args| Err(Stop::Exit(args[0].bits as u8))),
    fixed("abort", VOID, &[], |_, _| Err(Stop::failed(Failure::Aborted, "the program called `abort`"))),
    fixed("__errno_location", PTR, &[], |process, _| Ok(process.errno)),
    fixed("malloc", PTR, &[LONG], |process, args| process.malloc(args[0].bits)),
    fixed("calloc", PTR, &[LONG, LONG], |process, args| process.calloc(args[0].bits.saturating_mul(args[1].bits))),
    fixed("realloc", PTR, &[PTR, LONG], |process, args| process.realloc(args[0], args[1].bits)),
    fixed("free", VOID, &[PTR], |process, args| process.free(args[0])),
    fixed("strtol", LONG, &[PTR, PTR, INT], |process, args| process.scan_integer(args, Syntax::SIGNED)),
    fixed("strtoul", LONG, &[PTR, PTR, INT], |process, args| process.scan_integer(args, Syntax::UNSIGNED)),
    fixed("__isoc23_strtol", LONG, &[PTR, PTR, INT], |process, args| process.scan_integer(args, Syntax::SIGNED.c23())),
    fixed("__isoc23_strtoul", LONG, &[PTR, PTR, INT], |process, args| {
        process.scan_integer(args, Syntax::UNSIGNED.c23())
    }),
    fixed("atoi", INT, &[PTR], |process, args| process.scan(args[0], NULL, numbers::decimal)),
    fixed("atol", LONG, &[PTR], |process, args| process.scan(args[0], NULL, numbers::decimal)),
    fixed("strtod", DOUBLE, &[PTR, PTR], |process, args| process.scan(args[0], args[1], numbers::double)),
    fixed("atof", DOUBLE, &[PTR], |process, args| process.scan(args[0], NULL, numbers::double)),
    fixed("abs", INT, &[INT], |_, args| number((args[0].bits as i32).unsigned_abs().into())),
    fixed("labs", LONG, &[LONG], |_, args| number((args[0].bits as i64).unsigned_abs())),
    fixed("rand", INT, &[], |process, _| number(process.random.draw().into())),
    fixed("srand", VOID, &[INT], |process, args| {
        process.random = Random::seeded(args[0].bits as u32);
        Ok(NULL)
    }),
    fixed("__assert_fail", VOID, &[PTR, PTR, INT, PTR], |process, args| {
        let [condition, file] =
            [process.memory.string(args[0])?, process.memory.string(args[1])?].map(<[u8]>::escape_ascii);
        Err(Stop::failed(
            Failure::Aborted,
            format_args!("the assertion `{condition}` failed at {file}:{}", args[2].bits),
        ))
    }),
];

impl<'p> Process<'p> {
    pub fn new(
        mut memory: Memory,
        target: Target,
        stdout: &'p mut dyn Write,
        stderr: &'p mut dyn Write,
    ) -> Result<Self, Stop> {
        let errno = memory.allocate(Kind::Global, 4)?;
        memory.store(errno, 4, Word::new(0))?;
        Ok(Self { memory, stdout, stderr, target, errno, random: Random::seeded(1) })
    }

    /// Gives zero or null, which is what a routine that sets `errno` returns.
    fn set_errno(&mut self, code: u64) -> Result<Word, Stop> {
        self.memory.store(self.errno, 4, Word::new(code)).and(Ok(NULL))
    }

    fn descriptor(&self, file: Word) -> Result<u64, Stop> {
        match self.memory.kind_at(file) {
            Some(Kind::Stream(descriptor)) => Ok(descriptor.into()),
            _ => Err(Stop::undefined("a `FILE` is neither `stdout` nor `stderr`")),
        }
    }

    /// Gives the number of bytes.
    fn print(&mut self, descriptor: u64, bytes: &[u8]) -> Result<Word, Stop> {
        match descriptor {
            1 => self.stdout.write_all(bytes)?,
            2 => {
                // On a terminal, a message then follows the output that came before it.
                self.stdout.flush()?;
                self.stderr.write_all(bytes)?;
            }
            _ => return Err(Stop::unsupported(format_args!("writing to the descriptor {}", descriptor as i32))),
        }
        number(bytes.len() as u64)
    }

    fn print_byte(&mut self, descriptor: u64, byte: Word) -> Result<Word, Stop> {
        self.print(descriptor, &[byte.bits as u8]).and(number(byte.bits & 0xff))
    }

    fn print_memory(&mut self, descriptor: u64, start: Word, length: u64) -> Result<Word, Stop> {
        let bytes = self.memory.read(start, length)?.to_vec();
        self.print(descriptor, &bytes)
    }

    /// The arguments that a `va_list` has left.
    fn listed(&self, list: Word) -> Result<Source<'static>, Stop> {
        let Some(offset) = self.target.va_list_indirection() else { return Ok(Source::Memory(list)) };
        self.memory.load(advance(list, offset), 8, true).map(Source::Memory)
    }

    fn print_formatted(&mut self, descriptor: u64, format: Word, source: Source) -> Result<Word, Stop> {
        self.print(descriptor, &format::format(self, format, source)?)
    }

    /// Writes at most `room` bytes, the final zero included.
    fn store_formatted(&mut self, buffer: Word, room: u64, format: Word, source: Source) -> Result<Word, Stop> {
        let mut text = format::format(self, format, source)?;
        let length = text.len() as u64;
        if room > 0 {
            text.truncate(length.min(room - 1) as usize);
            text.push(0);
            self.memory.write(buffer, &text)?;
        }
        number(length)
    }

    /// A size that could never be had gives null. One that merely tips the run over its limit stops
    /// the run, so that the limit is not mistaken for the program's own behaviour.
    fn malloc(&mut self, size: u64) -> Result<Word, Stop> {
        if self.memory.could_hold(size) { self.memory.allocate(Kind::Heap, size) } else { self.set_errno(ENOMEM) }
    }

    fn calloc(&mut self, size: u64) -> Result<Word, Stop> {
        let block = self.malloc(size)?;
        if block.bits != 0 {
            self.memory.fill(block, size, Word::new(0))?;
        }
        Ok(block)
    }

    /// A size of zero frees the block and gives null, as in glibc.
    fn realloc(&mut self, old: Word, size: u64) -> Result<Word, Stop> {
        let kept = if old.bits == 0 { 0 } else { self.memory.heap_size(old, "realloc")?.min(size) };
        if old.bits != 0 && size == 0 {
            return self.free(old);
        }
        let new = self.malloc(size)?;
        if new.bits != 0 {
            self.memory.copy(new, old, kept, false)?;
            self.free(old)?;
        }
        Ok(new)
    }

    fn free(&mut self, block: Word) -> Result<Word, Stop> {
        if block.bits != 0 {
            self.memory.heap_size(block, "free")?;
            self.memory.release(block);
        }
        Ok(NULL)
    }

    fn scan_integer(&mut self, args: Arguments, syntax: Syntax) -> Result<Word, Stop> {
        match args[2].bits {
            base @ (0 | 2..=36) => self.scan(args[0], args[1], |text| numbers::integer(text, base as u32, syntax)),
            _ => self.set_errno(EINVAL),
        }
    }

    /// Reads a number from a string, and unless `end` is null, stores there where it stopped.
    fn scan(&mut self, text: Word, end: Word, read: impl Fn(&[u8]) -> numbers::Scanned) -> Result<Word, Stop> {
        let scanned = read(self.memory.string(text)?);
        if scanned.out_of_range {
            self.set_errno(ERANGE)?;
        }
        if end.bits != 0 {
            self.memory.store(end, 8, advance(text, scanned.length as u64))?;
        }
        number(scanned.bits)
    }
}
