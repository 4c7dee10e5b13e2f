//! One scalar in a register.
//!
//! Poison is tracked exactly: it spreads through arithmetic and memory, and is an error only where
//! LLVM says so, as in a branch or an address. `undef` is tracked while a whole value is copied
//! around. Arithmetic on it just picks some bits, which is one of the results that LLVM allows, and
//! which C relies on when it sets one bit field of a fresh struct.

use std::fmt;

use super::failure::Stop;

#[derive(Clone, Copy, Debug)]
pub(super) struct Word {
    /// Zero-extended from the width of the type.
    pub bits: u64,
    pub taint: Taint,
    /// Zero, except in a pointer that has strayed far from its object. See [`super::memory`].
    pub drift: u32,
}

impl Word {
    pub const UNDEF: Self = Self::tainted(0, Taint::UNDEF);

    pub const fn new(bits: u64) -> Self {
        Self::tainted(bits, Taint::NONE)
    }

    pub const fn tainted(bits: u64, taint: Taint) -> Self {
        Self { bits, taint, drift: 0 }
    }

    pub const fn poison(cause: Cause) -> Self {
        Self::tainted(0, Taint::poison(cause))
    }

    /// The bits of a value whose `role`, such as "a divisor", forbids `undef` and poison.
    #[inline(always)]
    pub fn defined(self, role: &str) -> Result<u64, Stop> {
        if self.taint == Taint::NONE { Ok(self.bits) } else { Err(self.taint.misused_as(role)) }
    }
}

/// The low `width` bits set.
#[inline(always)]
pub(super) fn mask(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

/// Whether a value is defined, `undef` or poison, and for poison why and on which line it arose.
///
/// Bit 0 marks `undef`, the next four hold a [`Cause`], and the rest hold the line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Taint(u32);

impl Taint {
    pub const NONE: Self = Self(0);
    pub const UNDEF: Self = Self(1);
    const LINE_SHIFT: u32 = 5;

    pub const fn poison(cause: Cause) -> Self {
        Self((cause as u32 + 1) << 1)
    }

    #[inline(always)]
    pub fn is_poison(self) -> bool {
        self.0 > 1
    }

    /// The taint of a result computed from values with these two.
    #[inline(always)]
    pub fn join(self, other: Self) -> Self {
        Self(self.0.max(other.0) & !1)
    }

    /// The taint of a result computed from one value with this one.
    #[inline(always)]
    pub fn spread(self) -> Self {
        self.join(Self::NONE)
    }

    /// Adds poison if a promise was `broken`. Older poison has a line, so it is the one kept.
    #[inline(always)]
    pub fn or_poison(self, broken: bool, cause: Cause) -> Self {
        if broken { self.join(Self::poison(cause)) } else { self }
    }

    /// Records where poison arose, unless that is known already.
    #[cold]
    pub fn arisen_on(self, line: u32) -> Self {
        let fits = line < 1 << (32 - Self::LINE_SHIFT);
        if fits && self.0 >> Self::LINE_SHIFT == 0 { Self(self.0 | line << Self::LINE_SHIFT) } else { self }
    }

    #[cold]
    pub fn misused_as(self, role: &str) -> Stop {
        Stop::undefined(format_args!("{role} is {self}"))
    }
}

impl fmt::Display for Taint {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if !self.is_poison() {
            return out.write_str("undef, or memory that was never written");
        }
        write!(out, "poison, from {}", Cause::DESCRIPTIONS[(self.0 >> 1 & 15) as usize - 1])?;
        match self.0 >> Self::LINE_SHIFT {
            0 => Ok(()),
            line => write!(out, " on line {line}"),
        }
    }
}

/// What made poison.
#[derive(Clone, Copy, Debug)]
pub(super) enum Cause {
    Constant,
    Memory,
    Nsw,
    Nuw,
    Exact,
    Disjoint,
    Nneg,
    SameSign,
    Shift,
    Conversion,
    Address,
    Intrinsic,
}

impl Cause {
    const DESCRIPTIONS: [&str; 12] = [
        "the constant `poison`",
        "a load of poison or of a local past its lifetime",
        "a broken `nsw`",
        "a broken `nuw`",
        "a broken `exact`",
        "a broken `disjoint`",
        "a broken `nneg`",
        "a broken `samesign`",
        "an oversized shift",
        "a conversion out of range",
        "a `getelementptr` that broke `inbounds` or `nusw`",
        "an argument that the intrinsic was promised not to get",
    ];
}
