//! Byte-addressed memory in which every pointer remembers the object that it came from.
//!
//! Object `n` lies in the 4 GiB window of addresses whose upper half is `n`, so an ordinary pointer
//! names its object by its bits alone, and survives being stored or turned into an integer. When
//! `getelementptr` takes a pointer out of its window, [`Word::drift`] records the difference, and
//! the pointer still belongs to its first object. So no offset, however wild, reaches another one.
//!
//! Numbers are not reused until all 2^32 have been, so a dangling pointer names nothing.
//! Beside each byte is its state: never written, defined, poison, or part of a stray pointer.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::failure::{Failure, Stop};
use super::word::{Cause, Taint, Word};
use crate::llvm::read::instruction::Flags;
use crate::llvm::read::module::FunctionId;

/// Where an object starts in its window. A pointer a little before it is still ordinary.
const START: u64 = 1 << 24;
const MAX_OBJECT_SIZE: u64 = (1 << 32) - 2 * START;
/// What an object costs besides its bytes, with its share of the empty slots.
const OVERHEAD: u64 = 128;

const UNWRITTEN: u8 = 0;
const DEFINED: u8 = 1;
const POISON: u8 = 2;
/// Each of the eight bytes of a stray pointer has this state, plus four bits of its drift.
const STRAY: u8 = 0x10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Kind {
    /// Freed, gone with its function, or never there.
    #[default]
    Dead,
    Global,
    Constant,
    Stack,
    Heap,
    Function(FunctionId),
    /// The `FILE` with this descriptor.
    Stream(u8),
    /// A global that the module only declares.
    External,
}

#[derive(Default)]
struct Object {
    number: u32,
    kind: Kind,
    /// The contents, then as many states.
    bytes: Box<[u8]>,
}

impl Object {
    #[inline(always)]
    fn size(&self) -> usize {
        self.bytes.len() / 2
    }

    #[inline(always)]
    fn view(&self, range: Range<usize>) -> (&[u8], &[u8]) {
        let (contents, states) = self.bytes.split_at(self.size());
        (&contents[range.clone()], &states[range])
    }

    #[inline(always)]
    fn view_mut(&mut self, range: Range<usize>) -> (&mut [u8], &mut [u8]) {
        let (contents, states) = self.bytes.split_at_mut(self.size());
        (&mut contents[range.clone()], &mut states[range])
    }
}

pub(super) struct Memory {
    /// An object is in the slot given by the low bits of its number. Numbers whose slot is taken
    /// are skipped, and the table doubles when it is half full.
    slots: Vec<Object>,
    live: usize,
    last_number: u32,
    /// For each entry of a table of relative pointers, by its address, the distance in full.
    pub distances: FxHashMap<u64, u64>,
    used: u64,
    limit: u64,
}

/// The number of the object that a pointer belongs to.
#[inline(always)]
fn home(pointer: Word) -> u32 {
    (pointer.bits >> 32) as u32 ^ pointer.drift
}

/// How far a pointer is past the start of its object.
#[inline(always)]
fn offset(pointer: Word) -> u64 {
    pointer.bits.wrapping_sub(u64::from(home(pointer)) << 32 | START)
}

/// A pointer with a new address and the same object.
#[inline(always)]
pub(super) fn with_address(pointer: Word, bits: u64) -> Word {
    Word { bits, taint: pointer.taint, drift: home(pointer) ^ (bits >> 32) as u32 }
}

#[inline(always)]
pub(super) fn advance(pointer: Word, bytes: u64) -> Word {
    with_address(pointer, pointer.bits.wrapping_add(bytes))
}

impl Memory {
    pub fn new(limit: u64) -> Self {
        Self {
            slots: vec![Object::default()],
            live: 0,
            last_number: 0,
            distances: FxHashMap::default(),
            used: 0,
            limit,
        }
    }

    /// Whether an object of this size could exist at all, with nothing else in memory.
    pub fn could_hold(&self, size: u64) -> bool {
        size <= MAX_OBJECT_SIZE && 2 * size <= self.limit
    }

    /// Counts bytes against the limit.
    pub fn charge(&mut self, bytes: u64) -> Result<(), Stop> {
        self.used = self.used.checked_add(bytes).filter(|&used| used <= self.limit).ok_or_else(|| self.exhausted())?;
        Ok(())
    }

    pub fn exhausted(&self) -> Stop {
        Stop::failed(Failure::Limit, format_args!("out of memory: the limit is {} bytes", self.limit))
    }

    /// Makes an object whose bytes were never written.
    pub fn allocate(&mut self, kind: Kind, size: u64) -> Result<Word, Stop> {
        if !self.could_hold(size) {
            return Err(self.exhausted());
        }
        self.charge(2 * size + OVERHEAD)?;
        let length = 2 * size as usize;
        // `vec!` gets zeroed pages without touching them, but it aborts if the system has none.
        if size > START && Vec::<u8>::new().try_reserve_exact(length).is_err() {
            return Err(self.exhausted());
        }
        self.live += 1;
        if 2 * self.live > self.slots.len() {
            let doubled = std::iter::repeat_with(Object::default).take(2 * self.slots.len()).collect();
            for object in
                std::mem::replace(&mut self.slots, doubled).into_iter().filter(|object| object.kind != Kind::Dead)
            {
                let slot = self.slot(object.number);
                self.slots[slot] = object;
            }
        }
        loop {
            self.last_number = self.last_number.wrapping_add(1);
            let (number, slot) = (self.last_number, self.slot(self.last_number));
            if number != 0 && self.slots[slot].kind == Kind::Dead {
                self.slots[slot] = Object { number, kind, bytes: vec![0; length].into() };
                return Ok(Word::new(u64::from(number) << 32 | START));
            }
        }
    }

    /// Ends the life of a live object.
    pub fn release(&mut self, pointer: Word) {
        let slot = self.slot(home(pointer));
        self.used -= std::mem::take(&mut self.slots[slot]).bytes.len() as u64 + OVERHEAD;
        self.live -= 1;
    }

    /// Makes a global read-only.
    pub fn seal(&mut self, pointer: Word) {
        let slot = self.slot(home(pointer));
        self.slots[slot].kind = Kind::Constant;
    }

    /// The kind of the object that starts exactly here.
    pub fn kind_at(&self, pointer: Word) -> Option<Kind> {
        self.object(pointer).filter(|_| offset(pointer) == 0).map(|object| object.kind)
    }

    /// The size of the block from `malloc` that `routine` is about to free.
    pub fn heap_size(&self, pointer: Word, routine: &str) -> Result<u64, Stop> {
        let fault = match self.object(pointer) {
            Some(object) if object.kind == Kind::Heap && offset(pointer) == 0 => return Ok(object.size() as u64),
            Some(object) if object.kind == Kind::Heap => {
                format!("a pointer at offset {} of its block", offset(pointer) as i64)
            }
            None if home(pointer) != 0 => "memory that is already freed".into(),
            _ => "memory that did not come from `malloc`".into(),
        };
        Err(Stop::undefined(format_args!("`{routine}` of {fault}")))
    }

    /// Finishes a `getelementptr` whose indices come to `bytes`.
    #[inline(always)]
    pub fn displace(&self, base: Word, bytes: i64, flags: Flags) -> Word {
        let mut result = advance(base, bytes as u64);
        if flags != Flags::NONE && bytes != 0 {
            let outside = flags.has(Flags::INBOUNDS)
                && match self.object(base) {
                    Some(object) => {
                        offset(base).max(offset(result)) > object.size() as u64 && object.kind != Kind::External
                    }
                    // The bounds of a dead object are forgotten, but it cannot be accessed anyway.
                    None => home(base) == 0,
                };
            let wraps = flags.has(Flags::NUSW) && base.bits.checked_add_signed(bytes).is_none();
            result.taint = (result.taint)
                .or_poison(outside || wraps, Cause::Address)
                .or_poison(flags.has(Flags::NUW) && result.bits < base.bits, Cause::Nuw);
        }
        result
    }

    /// Loads 1 to 8 bytes. Any that were never written make the value `undef` if they are all of
    /// it, or if `noundef` asks for strictness.
    #[inline(always)]
    pub fn load(&self, pointer: Word, size: usize, noundef: bool) -> Result<Word, Stop> {
        let (slot, range) = self.locate(pointer, size as u64, "load")?;
        let (contents, states) = self.slots[slot].view(range);
        let bits = little_endian(contents);
        if little_endian(states) == u64::from_le_bytes([DEFINED; 8]) >> (64 - 8 * size) {
            return Ok(Word::new(bits));
        }
        Ok(unusual_value(bits, states, noundef))
    }

    /// Follows an entry in a table of 32-bit distances from the table's start. Objects here lie further
    /// apart than that, so the upper half comes from what the entry's initializer was cut down from.
    pub fn load_relative(&self, table: Word, offset: u64) -> Result<Word, Stop> {
        let entry = advance(table, offset);
        let short = self.load(entry, 4, true)?.defined("an entry of a relative table")? as i32;
        let full = self.distances.get(&entry.bits).copied().filter(|&full| full as i32 == short);
        Ok(Word::new(table.bits.wrapping_add(full.unwrap_or(short as u64))))
    }

    /// Stores 1 to 8 bytes.
    #[inline(always)]
    pub fn store(&mut self, pointer: Word, size: usize, value: Word) -> Result<(), Stop> {
        let (contents, states) = self.writable(pointer, size as u64, "store")?;
        let new_states = match value.drift {
            0 => [state_of(value.taint); 8],
            _ if value.taint != Taint::NONE => [state_of(value.taint); 8],
            drift => std::array::from_fn(|index| STRAY | (drift >> (4 * index) & 15) as u8),
        };
        put(contents, value.bits.to_le_bytes());
        put(states, new_states);
        Ok(())
    }

    /// Sets `length` bytes to the low byte of a value.
    pub fn fill(&mut self, pointer: Word, length: u64, byte: Word) -> Result<(), Stop> {
        if length > 0 {
            let (contents, states) = self.writable(pointer, length, "write")?;
            contents.fill(byte.bits as u8);
            states.fill(state_of(byte.taint));
        }
        Ok(())
    }

    /// Gives every byte of a local this taint, as its lifetime starts or ends.
    pub fn reset_local(&mut self, pointer: Word, taint: Taint) {
        if pointer.taint == Taint::NONE && self.kind_at(pointer) == Some(Kind::Stack) {
            let slot = self.slot(home(pointer));
            let object = &mut self.slots[slot];
            object.view_mut(0..object.size()).1.fill(state_of(taint));
        }
    }

    /// Copies bytes with their states. Unless `may_overlap`, the ranges must be apart or the same.
    pub fn copy(&mut self, to: Word, from: Word, length: u64, may_overlap: bool) -> Result<(), Stop> {
        if length == 0 {
            return Ok(());
        }
        let (source, read) = self.locate(from, length, "read")?;
        self.writable(to, length, "write")?;
        let (target, written) = self.locate(to, length, "write")?;
        if let Ok([source, target]) = self.slots.get_disjoint_mut([source, target]) {
            let ((contents, states), (new_contents, new_states)) = (target.view_mut(written), source.view(read));
            contents.copy_from_slice(new_contents);
            states.copy_from_slice(new_states);
        } else if may_overlap || read == written || read.start.abs_diff(written.start) >= read.len() {
            let object = &mut self.slots[target];
            let (contents, states) = object.view_mut(0..object.size());
            contents.copy_within(read.clone(), written.start);
            states.copy_within(read, written.start);
        } else {
            return Err(Stop::undefined("`memcpy` between ranges that overlap"));
        }
        Ok(())
    }

    pub fn write(&mut self, pointer: Word, bytes: &[u8]) -> Result<(), Stop> {
        if !bytes.is_empty() {
            let (contents, states) = self.writable(pointer, bytes.len() as u64, "write")?;
            contents.copy_from_slice(bytes);
            states.fill(DEFINED);
        }
        Ok(())
    }

    /// Bytes to compare or write out. They may be padding, so they need not have been written.
    pub fn read(&self, pointer: Word, length: u64) -> Result<&[u8], Stop> {
        if length == 0 {
            return Ok(&[]);
        }
        let (slot, range) = self.locate(pointer, length, "read")?;
        Ok(self.slots[slot].view(range).0)
    }

    /// The bytes before the first `end`, or the first `limit` bytes if it is not among them.
    pub fn read_until(&self, pointer: Word, end: u8, limit: u64) -> Result<&[u8], Stop> {
        if limit == 0 {
            return Ok(&[]);
        }
        let (slot, first) = self.locate(pointer, 1, "read")?;
        let object = &self.slots[slot];
        let available = limit.min((object.size() - first.start) as u64);
        let (contents, states) = object.view(first.start..first.start + available as usize);
        let stop =
            contents.iter().zip(states).position(|(&byte, &state)| byte == end || matches!(state, UNWRITTEN | POISON));
        match stop {
            Some(length) if matches!(states[length], UNWRITTEN | POISON) => {
                Err(Stop::undefined("a string runs into memory that was never written, or is poison"))
            }
            Some(length) => Ok(&contents[..length]),
            None if available == limit => Ok(contents),
            None => Err(Stop::undefined("a string runs out of bounds")),
        }
    }

    /// A C string, without its zero.
    pub fn string(&self, pointer: Word) -> Result<&[u8], Stop> {
        self.read_until(pointer, 0, u64::MAX)
    }

    #[inline(always)]
    fn slot(&self, number: u32) -> usize {
        number as usize & (self.slots.len() - 1)
    }

    #[inline(always)]
    fn object(&self, pointer: Word) -> Option<&Object> {
        Some(&self.slots[self.slot(home(pointer))])
            .filter(|object| object.number == home(pointer) && object.kind != Kind::Dead)
    }

    /// The slot and the range of an access of at least one byte. A dead slot has no bytes.
    #[inline(always)]
    fn locate(&self, pointer: Word, length: u64, action: &str) -> Result<(usize, Range<usize>), Stop> {
        let (slot, start) = (self.slot(home(pointer)), offset(pointer));
        let object = &self.slots[slot];
        match start.checked_add(length) {
            Some(end)
                if end <= object.size() as u64 && object.number == home(pointer) && pointer.taint == Taint::NONE =>
            {
                Ok((slot, start as usize..end as usize))
            }
            _ => Err(self.bad_access(pointer, length, action)),
        }
    }

    #[inline(always)]
    fn writable(&mut self, pointer: Word, length: u64, action: &str) -> Result<(&mut [u8], &mut [u8]), Stop> {
        let (slot, range) = self.locate(pointer, length, action)?;
        let object = &mut self.slots[slot];
        if object.kind == Kind::Constant {
            return Err(Stop::undefined(format_args!("a {action} to a constant")));
        }
        Ok(object.view_mut(range))
    }

    #[cold]
    fn bad_access(&self, pointer: Word, length: u64, action: &str) -> Stop {
        match self.object(pointer) {
            _ if pointer.taint != Taint::NONE => pointer.taint.misused_as(&format!("the address of a {action}")),
            None if home(pointer) == 0 => Stop::undefined(format_args!("a {action} through a null pointer")),
            None => {
                Stop::undefined(format_args!("a {action} of memory that was freed, or whose function has returned"))
            }
            Some(Object { kind: Kind::External | Kind::Stream(_), .. }) => Stop::unsupported(format_args!(
                "a {action} of a `FILE`, or of an external global other than `stdout` and `stderr`,"
            )),
            Some(object) => Stop::undefined(format_args!(
                "a {action} out of bounds: {length} bytes at offset {} of an object of {}",
                offset(pointer) as i64,
                object.size()
            )),
        }
    }
}

#[inline(always)]
fn state_of(taint: Taint) -> u8 {
    match taint {
        Taint::NONE => DEFINED,
        Taint::UNDEF => UNWRITTEN,
        _ => POISON,
    }
}

#[cold]
fn unusual_value(bits: u64, states: &[u8], noundef: bool) -> Word {
    if states.contains(&POISON) {
        Word::poison(Cause::Memory)
    } else if states.iter().all(|&state| state == UNWRITTEN) || (noundef && states.contains(&UNWRITTEN)) {
        Word::UNDEF
    } else if states.len() == 8 && states.iter().all(|&state| state >= STRAY) {
        let drift = states.iter().rev().fold(0, |drift, state| drift << 4 | u32::from(state & 15));
        Word { bits, taint: Taint::NONE, drift }
    } else {
        Word::new(bits)
    }
}

/// The usual sizes are spelled out here and in [`put`], so that each is one machine instruction.
#[inline(always)]
fn little_endian(bytes: &[u8]) -> u64 {
    if let Ok(bytes) = bytes.try_into() {
        u64::from_le_bytes(bytes)
    } else if let Ok(bytes) = bytes.try_into() {
        u32::from_le_bytes(bytes).into()
    } else {
        bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }
}

#[inline(always)]
fn put(target: &mut [u8], bytes: [u8; 8]) {
    match target.len() {
        8 => target.copy_from_slice(&bytes),
        4 => target.copy_from_slice(&bytes[..4]),
        1 => target[0] = bytes[0],
        length => target.copy_from_slice(&bytes[..length]),
    }
}
