//! The small C library that a module can call.

mod format;
mod numbers;

use std::io::Write;

use super::failure::{Failure, Stop};
use super::memory::{Kind, Memory, advance};
use super::word::{Taint, Word, mask};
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
    errno: Word,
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

impl Arguments<'_> {
    fn double(self, index: usize) -> f64 {
        f64::from_bits(self[index].bits)
    }
}

type Body = fn(&mut Process, Arguments) -> Result<Word, Stop>;

pub(super) struct Routine {
    names: &'static [&'static str],
    pub returns: TypeId,
    pub parameters: &'static [TypeId],
    pub variadic: bool,
    body: Body,
}

impl Routine {
    /// Gives the result, unless the routine has none.
    pub fn call(&self, process: &mut Process, values: &[Word], types: &[TypeId]) -> Result<Option<Word>, Stop> {
        if types.iter().any(|ty| ty.scalar_bits().is_none()) {
            return Err(Stop::unsupported(format_args!("passing a struct or array to `{}`", self.names[0])));
        }
        if let Some(value) = values.iter().find(|value| value.taint != Taint::NONE) {
            return Err(value.taint.misused_as(&format!("an argument of `{}`", self.names[0])));
        }
        let result = (self.body)(process, Arguments { values, types })?;
        Ok(self.returns.scalar_bits().map(|width| Word { bits: result.bits & mask(width), ..result }))
    }
}

pub(super) fn routine(name: &str) -> Option<&'static Routine> {
    ROUTINES.iter().find(|routine| routine.names.contains(&name))
}

const fn fixed(names: &'static [&'static str], returns: TypeId, parameters: &'static [TypeId], body: Body) -> Routine {
    Routine { names, returns, parameters, variadic: false, body }
}

const fn formatting(names: &'static [&'static str], parameters: &'static [TypeId], body: Body) -> Routine {
    Routine { names, returns: INT, parameters, variadic: true, body }
}

fn number(bits: u64) -> Result<Word, Stop> {
    Ok(Word::new(bits))
}

fn double(number: f64) -> Result<Word, Stop> {
    Ok(Word::new(number.to_bits()))
}

fn order(left: &[u8], right: &[u8]) -> Result<Word, Stop> {
    number(left.cmp(right) as i64 as u64)
}

static ROUTINES: &[Routine] = &[
    formatting(&["printf"], &[PTR], |process, args| process.print_formatted(1, args, 0)),
    formatting(&["dprintf"], &[INT, PTR], |process, args| process.print_formatted(args[0].bits, args, 1)),
    formatting(&["fprintf"], &[PTR, PTR], |process, args| {
        process.print_formatted(process.descriptor(args[0])?, args, 1)
    }),
    formatting(&["sprintf"], &[PTR, PTR], |process, args| process.store_formatted(u64::MAX, args, 1)),
    formatting(&["snprintf"], &[PTR, LONG, PTR], |process, args| process.store_formatted(args[1].bits, args, 2)),
    fixed(&["putchar"], INT, &[INT], |process, args| process.print_byte(1, args[0])),
    fixed(&["fputc", "putc"], INT, &[INT, PTR], |process, args| {
        process.print_byte(process.descriptor(args[1])?, args[0])
    }),
    fixed(&["puts"], INT, &[PTR], |process, args| process.print(1, &[process.memory.string(args[0])?, b"\n"].concat())),
    fixed(&["fputs"], INT, &[PTR, PTR], |process, args| {
        let length = process.memory.string(args[0])?.len();
        process.print_memory(process.descriptor(args[1])?, args[0], length as u64)
    }),
    fixed(&["fwrite"], LONG, &[PTR, LONG, LONG, PTR], |process, args| {
        let written =
            process.print_memory(process.descriptor(args[3])?, args[0], args[1].bits.saturating_mul(args[2].bits))?;
        Ok(if written.bits == 0 { written } else { args[2] })
    }),
    fixed(&["write"], LONG, &[INT, PTR, LONG], |process, args| {
        process.print_memory(args[0].bits, args[1], args[2].bits)
    }),
    fixed(&["fflush"], INT, &[PTR], |process, _| number(process.stdout.flush().map(|()| 0)?)),
    fixed(&["exit", "_exit", "_Exit"], VOID, &[INT], |_, args| Err(Stop::Exit(args[0].bits as u8))),
    fixed(&["abort"], VOID, &[], |_, _| Err(Stop::failed(Failure::Aborted, "the program called `abort`"))),
    fixed(&["__errno_location", "__error"], PTR, &[], |process, _| Ok(process.errno)),
    fixed(&["malloc"], PTR, &[LONG], |process, args| process.malloc(args[0].bits)),
    fixed(&["calloc"], PTR, &[LONG, LONG], |process, args| process.calloc(args[0].bits.saturating_mul(args[1].bits))),
    fixed(&["realloc"], PTR, &[PTR, LONG], |process, args| process.realloc(args[0], args[1].bits)),
    fixed(&["free"], VOID, &[PTR], |process, args| process.free(args[0])),
    fixed(&["memset"], PTR, &[PTR, INT, LONG], |process, args| {
        process.memory.fill(args[0], args[2].bits, args[1]).and(Ok(args[0]))
    }),
    fixed(&["memcpy"], PTR, &[PTR, PTR, LONG], |process, args| {
        process.memory.copy(args[0], args[1], args[2].bits, false).and(Ok(args[0]))
    }),
    fixed(&["memmove"], PTR, &[PTR, PTR, LONG], |process, args| {
        process.memory.copy(args[0], args[1], args[2].bits, true).and(Ok(args[0]))
    }),
    fixed(&["memcmp", "bcmp"], INT, &[PTR, PTR, LONG], |process, args| {
        order(process.memory.read(args[0], args[2].bits)?, process.memory.read(args[1], args[2].bits)?)
    }),
    fixed(&["memchr"], PTR, &[PTR, INT, LONG], |process, args| {
        let before = process.memory.read_until(args[0], args[1].bits as u8, args[2].bits)?.len() as u64;
        Ok(if before < args[2].bits { advance(args[0], before) } else { NULL })
    }),
    fixed(&["strlen"], LONG, &[PTR], |process, args| number(process.memory.string(args[0])?.len() as u64)),
    fixed(&["strcmp"], INT, &[PTR, PTR], |process, args| {
        order(process.memory.string(args[0])?, process.memory.string(args[1])?)
    }),
    fixed(&["strncmp"], INT, &[PTR, PTR, LONG], |process, args| {
        order(
            process.memory.read_until(args[0], 0, args[2].bits)?,
            process.memory.read_until(args[1], 0, args[2].bits)?,
        )
    }),
    fixed(&["strchr"], PTR, &[PTR, INT], |process, args| {
        let position = process.memory.string(args[0])?.iter().chain(&[0]).position(|&byte| byte == args[1].bits as u8);
        Ok(position.map_or(NULL, |position| advance(args[0], position as u64)))
    }),
    fixed(&["strcpy"], PTR, &[PTR, PTR], |process, args| process.copy_string(args[0], args[1]).and(Ok(args[0]))),
    fixed(&["stpcpy"], PTR, &[PTR, PTR], |process, args| process.copy_string(args[0], args[1])),
    fixed(&["strtoll", "strtol"], LONG, &[PTR, PTR, INT], |process, args| match args[2].bits {
        base @ (0 | 2..=36) => process.scan(args[0], args[1], |text| numbers::integer(text, base as u32)),
        _ => process.set_errno(EINVAL),
    }),
    fixed(&["atoi"], INT, &[PTR], |process, args| process.scan(args[0], NULL, |text| numbers::integer(text, 10))),
    fixed(&["strtod"], DOUBLE, &[PTR, PTR], |process, args| process.scan(args[0], args[1], numbers::double)),
    fixed(&["sqrt"], DOUBLE, &[DOUBLE], |_, args| double(args.double(0).sqrt())),
    fixed(&["log10"], DOUBLE, &[DOUBLE], |_, args| double(args.double(0).log10())),
    fixed(&["fabs"], DOUBLE, &[DOUBLE], |_, args| double(args.double(0).abs())),
    fixed(&["floor"], DOUBLE, &[DOUBLE], |_, args| double(args.double(0).floor())),
];

impl<'p> Process<'p> {
    pub fn new(mut memory: Memory, stdout: &'p mut dyn Write, stderr: &'p mut dyn Write) -> Result<Self, Stop> {
        let errno = memory.allocate(Kind::Global, 4)?;
        memory.store(errno, 4, Word::new(0))?;
        Ok(Self { memory, stdout, stderr, errno })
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

    /// The format is the argument at `position`.
    fn print_formatted(&mut self, descriptor: u64, args: Arguments, position: usize) -> Result<Word, Stop> {
        self.print(descriptor, &format::format(&self.memory, args, position)?)
    }

    /// Writes at most `room` bytes, the final zero included, to the first argument.
    fn store_formatted(&mut self, room: u64, args: Arguments, position: usize) -> Result<Word, Stop> {
        let mut text = format::format(&self.memory, args, position)?;
        let length = text.len() as u64;
        if room > 0 {
            text.truncate(length.min(room - 1) as usize);
            text.push(0);
            self.memory.write(args[0], &text)?;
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

    fn realloc(&mut self, old: Word, size: u64) -> Result<Word, Stop> {
        let kept = if old.bits == 0 { 0 } else { self.memory.heap_size(old, "realloc")?.min(size) };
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

    /// Gives the address of the copy's final zero.
    fn copy_string(&mut self, to: Word, from: Word) -> Result<Word, Stop> {
        let length = self.memory.string(from)?.len() as u64;
        self.memory.copy(to, from, length + 1, false)?;
        Ok(advance(to, length))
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
