//! string.h.

use super::{INT, LONG, NULL, PTR, Process, Routine, fixed, number};
use crate::llvm::read::run::failure::Stop;
use crate::llvm::read::run::memory::{Memory, advance};
use crate::llvm::read::run::word::Word;

const NO_LIMIT: u64 = u64::MAX;

pub(super) static ROUTINES: &[Routine] = &[
    fixed("memset", PTR, &[PTR, INT, LONG], |process, args| {
        process.memory.fill(args[0], args[2].bits, args[1]).and(Ok(args[0]))
    }),
    fixed("memcpy", PTR, &[PTR, PTR, LONG], |process, args| {
        process.memory.copy(args[0], args[1], args[2].bits, false).and(Ok(args[0]))
    }),
    fixed("memmove", PTR, &[PTR, PTR, LONG], |process, args| {
        process.memory.copy(args[0], args[1], args[2].bits, true).and(Ok(args[0]))
    }),
    fixed("memcmp", INT, &[PTR, PTR, LONG], |process, args| {
        order(process.memory.read(args[0], args[2].bits)?, process.memory.read(args[1], args[2].bits)?)
    }),
    fixed("memchr", PTR, &[PTR, INT, LONG], |process, args| {
        let before = process.memory.read_until(args[0], args[1].bits as u8, args[2].bits)?.len() as u64;
        Ok(if before < args[2].bits { advance(args[0], before) } else { NULL })
    }),
    fixed("strlen", LONG, &[PTR], |process, args| number(length(&process.memory, args[0], NO_LIMIT)?)),
    fixed("strnlen", LONG, &[PTR, LONG], |process, args| number(length(&process.memory, args[0], args[1].bits)?)),
    fixed("strcmp", INT, &[PTR, PTR], |process, args| {
        order(process.memory.string(args[0])?, process.memory.string(args[1])?)
    }),
    fixed("strncmp", INT, &[PTR, PTR, LONG], |process, args| {
        // Neither array need go on past the first difference.
        for index in 0..args[2].bits {
            let letter = |text| process.memory.read_until(advance(text, index), 0, 1);
            let (left, right) = (letter(args[0])?, letter(args[1])?);
            if left != right || left.is_empty() {
                return order(left, right);
            }
        }
        number(0)
    }),
    fixed("strcpy", PTR, &[PTR, PTR], |process, args| {
        copy(&mut process.memory, args[0], args[1], NO_LIMIT).and(Ok(args[0]))
    }),
    fixed("stpcpy", PTR, &[PTR, PTR], |process, args| copy(&mut process.memory, args[0], args[1], NO_LIMIT)),
    fixed("strncpy", PTR, &[PTR, PTR, LONG], |Process { memory, .. }, args| {
        let length = length(memory, args[1], args[2].bits)?;
        memory.copy(args[0], args[1], length, false)?;
        memory.fill(advance(args[0], length), args[2].bits - length, Word::new(0)).and(Ok(args[0]))
    }),
    fixed("strcat", PTR, &[PTR, PTR], |process, args| append(&mut process.memory, args[0], args[1], NO_LIMIT)),
    fixed("strncat", PTR, &[PTR, PTR, LONG], |process, args| {
        append(&mut process.memory, args[0], args[1], args[2].bits)
    }),
    fixed("strdup", PTR, &[PTR], |process, args| duplicate(process, args[0], NO_LIMIT)),
    fixed("strndup", PTR, &[PTR, LONG], |process, args| duplicate(process, args[0], args[1].bits)),
    fixed("strchr", PTR, &[PTR, INT], |process, args| {
        found(args[0], process.memory.string(args[0])?.iter().chain(&[0]).position(|&byte| byte == args[1].bits as u8))
    }),
    fixed("strrchr", PTR, &[PTR, INT], |process, args| {
        found(
            args[0],
            [process.memory.string(args[0])?, &[0]].concat().iter().rposition(|&byte| byte == args[1].bits as u8),
        )
    }),
    fixed("strstr", PTR, &[PTR, PTR], |process, args| {
        let (text, wanted) = (process.memory.string(args[0])?, process.memory.string(args[1])?);
        found(args[0], (0..=text.len()).find(|&start| text[start..].starts_with(wanted)))
    }),
    fixed("strspn", LONG, &[PTR, PTR], |process, args| number(span(&process.memory, args[0], args[1], true)?)),
    fixed("strcspn", LONG, &[PTR, PTR], |process, args| number(span(&process.memory, args[0], args[1], false)?)),
    fixed("strpbrk", PTR, &[PTR, PTR], |Process { memory, .. }, args| {
        let place = advance(args[0], span(memory, args[0], args[1], false)?);
        Ok(if length(memory, place, 1)? == 0 { NULL } else { place })
    }),
];

fn order(left: &[u8], right: &[u8]) -> Result<Word, Stop> {
    number(left.cmp(right) as i64 as u64)
}

fn found(text: Word, position: Option<usize>) -> Result<Word, Stop> {
    Ok(position.map_or(NULL, |position| advance(text, position as u64)))
}

fn length(memory: &Memory, text: Word, limit: u64) -> Result<u64, Stop> {
    Ok(memory.read_until(text, 0, limit)?.len() as u64)
}

/// How many of the first bytes of a text are in a set, or else how many are not.
fn span(memory: &Memory, text: Word, set: Word, is_inside: bool) -> Result<u64, Stop> {
    let (set, mut count) = (memory.string(set)?, 0);
    while let [byte] = memory.read_until(advance(text, count), 0, 1)?
        && set.contains(byte) == is_inside
    {
        count += 1;
    }
    Ok(count)
}

/// Copies at most `limit` bytes and a final zero, and gives the address of that zero.
fn copy(memory: &mut Memory, to: Word, from: Word, limit: u64) -> Result<Word, Stop> {
    let length = length(memory, from, limit)?;
    memory.copy(to, from, length, false)?;
    memory.write(advance(to, length), &[0]).and(Ok(advance(to, length)))
}

fn append(memory: &mut Memory, to: Word, from: Word, limit: u64) -> Result<Word, Stop> {
    copy(memory, advance(to, length(memory, to, NO_LIMIT)?), from, limit).and(Ok(to))
}

fn duplicate(process: &mut Process, text: Word, limit: u64) -> Result<Word, Stop> {
    let block = process.malloc(length(&process.memory, text, limit)? + 1)?;
    copy(&mut process.memory, block, text, limit).and(Ok(block))
}
