//! The decoded form of a module: simple operations on numbered registers.
//!
//! A struct or array value takes one register for each of its scalars. Phis have become copies on
//! the edges, and every width, size and target is worked out.

use cranelift_entity::PrimaryMap;

use super::arithmetic::Comparison;
use super::failure::Stop;
use super::libc::Routine;
use super::word::Word;
use crate::llvm::read::instruction::{BinaryOp, CastOp, Flags, FloatOp};
use crate::llvm::read::intrinsic::Intrinsic;
use crate::llvm::read::module::{Function, FunctionId};
use crate::llvm::read::types::TypeId;

/// A register of the current frame.
pub(super) type Register = u32;

/// A position in [`Code::ops`].
pub(super) type Target = u32;

/// A register of the current frame if it is not negative, and otherwise the complement of a
/// position in [`Code::constants`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Source(pub i32);

impl Source {
    pub fn register(register: Register) -> Self {
        Self(register as i32)
    }

    pub fn constant(position: usize) -> Self {
        Self(!(position as i32))
    }

    /// A later scalar of the same aggregate.
    pub fn plus(self, scalars: u32) -> Self {
        Self(if self.0 < 0 { self.0 - scalars as i32 } else { self.0 + scalars as i32 })
    }
}

#[derive(Default)]
pub(super) struct Code {
    /// The run starts at the first, which calls `main`.
    pub ops: Vec<Op>,
    /// The line of the text that each operation came from.
    pub lines: Vec<u32>,
    pub constants: Vec<Word>,
    pub functions: PrimaryMap<FunctionId, Callee>,
}

#[derive(Clone, Copy)]
pub(super) enum Callee {
    /// Its parameters are its first registers.
    Defined {
        entry: Target,
        frame_size: u32,
    },
    Library(&'static Routine),
    Missing,
}

#[derive(Clone, Copy)]
pub(super) struct Operands {
    pub to: Register,
    pub left: Source,
    pub right: Source,
    pub width: u8,
    pub flags: Flags,
}

#[derive(Clone, Copy)]
pub(super) struct Access {
    pub pointer: Source,
    /// Where the scalar lies in the aggregate that is loaded or stored.
    pub offset: u16,
    pub width: u8,
    /// The bits that must be clear in the pointer.
    pub misalignment: u16,
}

pub(super) enum Op {
    Copy {
        to: Register,
        from: Source,
    },
    /// A `!noundef` load of a local that lives in a register.
    CopyDefined {
        to: Register,
        from: Source,
    },
    /// Checks a value that is marked `noundef`.
    RequireDefined {
        value: Source,
        role: &'static &'static str,
    },
    Freeze {
        to: Register,
        from: Source,
    },
    // The commonest integer operations save a second dispatch.
    Add(Operands),
    Sub(Operands),
    Mul(Operands),
    Binary(BinaryOp, Operands),
    FloatBinary(FloatOp, Operands),
    Compare(Comparison, Operands),
    FloatCompare(Comparison, Operands),
    Cast {
        op: CastOp,
        flags: Flags,
        from_width: u8,
        to_width: u8,
        to: Register,
        from: Source,
    },
    Select {
        to: Register,
        condition: Source,
        if_true: Source,
        if_false: Source,
    },
    Alloca {
        to: Register,
        count: Source,
        size: u64,
    },
    /// Replaces a `byval` parameter with a pointer to a copy.
    CopyByValue {
        parameter: Register,
        size: u64,
    },
    Load {
        to: Register,
        access: Access,
        noundef: bool,
    },
    Store {
        value: Source,
        access: Access,
    },
    Address(Box<Address>),
    Intrinsic(Box<IntrinsicCall>),
    /// A call to a function that is known to have the right type.
    Call(FunctionId, Box<Call>),
    CallPointer(Source, Box<Call>),
    Jump(Target),
    Branch {
        condition: Source,
        if_true: Target,
        if_false: Target,
    },
    Switch(Box<Switch>),
    Return {
        first: Source,
        count: u32,
    },
    Exit(Source),
    Fail(Box<Stop>),
}

pub(super) struct Address {
    pub to: Register,
    pub base: Source,
    pub flags: Flags,
    pub offset: i64,
    pub terms: Vec<Term>,
}

pub(super) struct Term {
    pub index: Source,
    pub width: u32,
    pub stride: i64,
}

pub(super) struct IntrinsicCall {
    pub intrinsic: Intrinsic,
    pub to: Register,
    /// The first three are all that matter. Missing ones are zero.
    pub arguments: [Source; 3],
    /// The widths of the first argument and of the result.
    pub widths: (u32, u32),
}

pub(super) struct Call {
    pub to: Register,
    /// One for each scalar.
    pub arguments: Vec<Source>,
    pub argument_types: Vec<TypeId>,
    /// How many arguments come before the `...` of the call's function type, if it has one.
    pub fixed_count: usize,
    pub returns: TypeId,
    /// The callee's registers start after this many of the caller's.
    pub frame_size: u32,
}

impl Call {
    /// Some targets pass variadic arguments differently, so caller and callee must agree on which they are.
    fn fits(&self, parameters: impl Iterator<Item = TypeId>, variadic: bool, returns: TypeId) -> bool {
        let (fixed, extra) = self.argument_types.split_at(self.fixed_count);
        self.returns == returns && fixed.iter().copied().eq(parameters) && (variadic || extra.is_empty())
    }

    /// Checks that the call has the type of what it calls.
    pub fn check(&self, function: &Function, callee: Callee) -> Result<(), Stop> {
        let fits = match callee {
            Callee::Defined { .. } => {
                self.fits(function.parameters.iter().map(|parameter| parameter.ty), function.variadic, function.returns)
            }
            Callee::Library(routine) => {
                self.fits(routine.parameters.iter().copied(), routine.variadic, routine.returns)
            }
            Callee::Missing => {
                return Err(Stop::unsupported(format_args!("the external function `@{}`", function.name)));
            }
        };
        if fits {
            Ok(())
        } else {
            Err(Stop::undefined(format_args!("`@{}` is called with the wrong types", function.name)))
        }
    }
}

pub(super) struct Switch {
    pub value: Source,
    pub default: Target,
    /// Sorted by value.
    pub cases: Vec<(u64, Target)>,
}
