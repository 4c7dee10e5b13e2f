//! What a block consists of: phis, instructions and a terminator.

use smallvec::{SmallVec, smallvec};

use super::module::{Attributes, BlockId, ConstantId, ValueId};
use super::types::{TypeId, Types};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Value(ValueId),
    Constant(ConstantId),
}

impl Operand {
    pub fn as_value(self) -> Option<ValueId> {
        match self {
            Self::Value(value) => Some(value),
            Self::Constant(_) => None,
        }
    }

    pub fn as_constant(self) -> Option<ConstantId> {
        match self {
            Self::Value(_) => None,
            Self::Constant(constant) => Some(constant),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Phi {
    pub result: ValueId,
    /// One input for each edge. A block with several edges to here repeats, with one operand.
    pub inputs: Vec<(BlockId, Operand)>,
    pub line: u32,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    /// Present exactly when the instruction has a type other than `void`.
    pub result: Option<ValueId>,
    pub operation: Operation,
    pub line: u32,
}

/// The type of the result is that of [`Instruction::result`].
#[derive(Clone, Debug)]
pub enum Operation {
    Binary {
        op: BinaryOp,
        flags: Flags,
        left: Operand,
        right: Operand,
    },
    FloatBinary {
        op: FloatOp,
        left: Operand,
        right: Operand,
    },
    FloatNegate(Operand),
    /// `icmp`, of integers or pointers.
    Compare {
        predicate: Predicate,
        flags: Flags,
        left: Operand,
        right: Operand,
    },
    FloatCompare {
        predicate: FloatPredicate,
        left: Operand,
        right: Operand,
    },
    Cast {
        op: CastOp,
        flags: Flags,
        value: Operand,
    },
    Select {
        condition: Operand,
        if_true: Operand,
        if_false: Operand,
    },
    Freeze(Operand),
    /// Room for `count` values of type `ty`. The count is unsigned, and 1 if the text gives none.
    Alloca {
        ty: TypeId,
        count: Operand,
        align: u64,
    },
    /// With `noundef`, reading memory never written is undefined behaviour.
    Load {
        pointer: Operand,
        align: u64,
        noundef: bool,
    },
    Store {
        value: Operand,
        pointer: Operand,
        align: u64,
    },
    /// The result is `base + offset + sum(index * stride)` in bytes. Literal indices are folded
    /// into `offset`, unless that would overflow. The others are integers of any width, to be sign-extended.
    GetElementPtr {
        source: TypeId,
        flags: Flags,
        base: Operand,
        offset: i64,
        scaled: Vec<ScaledIndex>,
    },
    ExtractValue {
        aggregate: Operand,
        indices: Vec<u32>,
    },
    InsertValue {
        aggregate: Operand,
        value: Operand,
        indices: Vec<u32>,
    },
    /// The arguments and result need not match a callee other than an intrinsic: C can call a
    /// function through the wrong type, which is valid LLVM until it runs.
    Call {
        callee: Operand,
        arguments: Vec<Argument>,
    },
    /// Always rewritten into other operations, so no finished module has one.
    Compound {
        op: CompoundOp,
        operands: Vec<Operand>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompoundOp {
    ExtractElement,
    InsertElement,
    ShuffleVector,
    VaArg,
}

impl Operation {
    pub fn operands(&self) -> SmallVec<[Operand; 4]> {
        match *self {
            Self::Binary { left, right, .. }
            | Self::FloatBinary { left, right, .. }
            | Self::Compare { left, right, .. }
            | Self::FloatCompare { left, right, .. } => smallvec![left, right],
            Self::FloatNegate(value) | Self::Cast { value, .. } | Self::Freeze(value) => smallvec![value],
            Self::Select { condition, if_true, if_false } => smallvec![condition, if_true, if_false],
            Self::Alloca { count, .. } => smallvec![count],
            Self::Load { pointer, .. } => smallvec![pointer],
            Self::Store { value, pointer, .. } => smallvec![value, pointer],
            Self::GetElementPtr { base, ref scaled, .. } => {
                [base].into_iter().chain(scaled.iter().map(|term| term.index)).collect()
            }
            Self::ExtractValue { aggregate, .. } => smallvec![aggregate],
            Self::InsertValue { aggregate, value, .. } => smallvec![aggregate, value],
            Self::Call { callee, ref arguments } => {
                [callee].into_iter().chain(arguments.iter().map(|argument| argument.value)).collect()
            }
            Self::Compound { ref operands, .. } => operands.iter().copied().collect(),
        }
    }

    pub fn operands_mut(&mut self) -> SmallVec<[&mut Operand; 4]> {
        match self {
            Self::Binary { left, right, .. }
            | Self::FloatBinary { left, right, .. }
            | Self::Compare { left, right, .. }
            | Self::FloatCompare { left, right, .. } => smallvec![left, right],
            Self::FloatNegate(value) | Self::Cast { value, .. } | Self::Freeze(value) => smallvec![value],
            Self::Select { condition, if_true, if_false } => smallvec![condition, if_true, if_false],
            Self::Alloca { count, .. } => smallvec![count],
            Self::Load { pointer, .. } => smallvec![pointer],
            Self::Store { value, pointer, .. } => smallvec![value, pointer],
            Self::GetElementPtr { base, scaled, .. } => {
                [base].into_iter().chain(scaled.iter_mut().map(|term| &mut term.index)).collect()
            }
            Self::ExtractValue { aggregate, .. } => smallvec![aggregate],
            Self::InsertValue { aggregate, value, .. } => smallvec![aggregate, value],
            Self::Call { callee, arguments } => {
                [callee].into_iter().chain(arguments.iter_mut().map(|argument| &mut argument.value)).collect()
            }
            Self::Compound { operands, .. } => operands.iter_mut().collect(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ScaledIndex {
    pub index: Operand,
    pub stride: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Argument {
    pub value: Operand,
    pub attributes: Attributes,
    /// It is passed through the `...` of the call's function type.
    pub variadic: bool,
}

#[derive(Clone, Debug)]
pub enum Terminator {
    Return(Option<Operand>),
    Jump(BlockId),
    Branch {
        condition: Operand,
        if_true: BlockId,
        if_false: BlockId,
    },
    /// The cases are distinct, and zero-extended from the width of `value`. Until a wide `value` has
    /// been split, each case is instead the number of a constant.
    Switch {
        value: Operand,
        default: BlockId,
        cases: Vec<(u64, BlockId)>,
    },
    Unreachable,
}

impl Terminator {
    pub fn operand(&self) -> Option<Operand> {
        match *self {
            Self::Return(value) => value,
            Self::Branch { condition: value, .. } | Self::Switch { value, .. } => Some(value),
            Self::Jump(_) | Self::Unreachable => None,
        }
    }

    pub fn operand_mut(&mut self) -> Option<&mut Operand> {
        match self {
            Self::Return(value) => value.as_mut(),
            Self::Branch { condition: value, .. } | Self::Switch { value, .. } => Some(value),
            Self::Jump(_) | Self::Unreachable => None,
        }
    }

    /// The target of each edge, so a block may repeat.
    pub fn successors(&self) -> SmallVec<[BlockId; 2]> {
        match *self {
            Self::Return(_) | Self::Unreachable => smallvec![],
            Self::Jump(target) => smallvec![target],
            Self::Branch { if_true, if_false, .. } => smallvec![if_true, if_false],
            Self::Switch { default, ref cases, .. } => {
                [default].into_iter().chain(cases.iter().map(|&(_, target)| target)).collect()
            }
        }
    }
}

/// Promises about the operands. The result is poison when one is broken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags(u8);

impl Flags {
    pub const NONE: Self = Self(0);
    pub const NSW: Self = Self(1);
    pub const NUW: Self = Self(1 << 1);
    pub const EXACT: Self = Self(1 << 2);
    pub const DISJOINT: Self = Self(1 << 3);
    pub const NNEG: Self = Self(1 << 4);
    pub const SAMESIGN: Self = Self(1 << 5);
    pub const INBOUNDS: Self = Self(1 << 6);
    pub const NUSW: Self = Self(1 << 7);

    /// Whether any of these flags is set.
    pub fn has(self, flags: Self) -> bool {
        self.0 & flags.0 != 0
    }
}

impl std::ops::BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CastOp {
    Trunc,
    ZExt,
    SExt,
    FpTrunc,
    FpExt,
    FpToUi,
    FpToSi,
    UiToFp,
    SiToFp,
    PtrToInt,
    IntToPtr,
    Bitcast,
}

impl CastOp {
    /// Whether this cast is allowed between these types.
    pub fn converts(self, types: &Types, from: TypeId, to: TypeId) -> bool {
        let same_width = types.bits(from).is_some() && types.bits(from) == types.bits(to);
        let ((from, from_length), (to, to_length)) = (types.lanes(from), types.lanes(to));
        let integers = from.is_int() && to.is_int();
        match self {
            Self::Bitcast => same_width && (from == TypeId::PTR) == (to == TypeId::PTR),
            _ if from_length != to_length => false,
            Self::Trunc => integers && from.int_bits() > to.int_bits(),
            Self::ZExt | Self::SExt => integers && from.int_bits() < to.int_bits(),
            Self::FpTrunc => from == TypeId::DOUBLE && to == TypeId::FLOAT,
            Self::FpExt => from == TypeId::FLOAT && to == TypeId::DOUBLE,
            Self::FpToUi | Self::FpToSi => from.is_floating() && to.is_int(),
            Self::UiToFp | Self::SiToFp => from.is_int() && to.is_floating(),
            Self::PtrToInt => from == TypeId::PTR && to.is_int(),
            Self::IntToPtr => from.is_int() && to == TypeId::PTR,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Predicate {
    Eq,
    Ne,
    Ugt,
    Uge,
    Ult,
    Ule,
    Sgt,
    Sge,
    Slt,
    Sle,
}

/// The outcomes for which an `fcmp` is true: `ule` is `less`, `equal` and `unordered`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FloatPredicate {
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
    /// Either operand is NaN.
    pub unordered: bool,
}
