//! The instruction set. Common operations have opcodes of their own, with and without a constant operand; the rest
//! share three that take the operation as a field.

use crate::exec::heap::Element;
use crate::exec::limits::StackUse;
use crate::exec::lowered::Requirement;
use crate::exec::tag::Tags;
use crate::exec::trap::Site;
use crate::exec::value::Kind;
use crate::ir::Op;

/// The index of a word in a frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Register(pub u32);

impl Register {
    /// The address of the `Call` that made the frame.
    pub const CALL: Self = Self(0);
    /// The caller's `StackUse`.
    pub const CALLERS_STACK: Self = Self(1);
    /// Always 0, so that an operand can be left out without another opcode.
    pub const ZERO: Self = Self(2);
    /// The lowered function's slots start here, arguments first. Scratch registers follow them.
    pub const FIRST_SLOT: Self = Self(3);

    pub fn plus(self, words: u32) -> Self {
        Self(self.0 + words)
    }
}

/// How many arguments a `Call` copies by itself. Earlier instructions put any others in place.
pub const INLINE_ARGS: usize = 3;

#[derive(Clone, Copy, Debug)]
pub struct Binary {
    pub dest: Register,
    pub left: Register,
    pub right: Register,
}

#[derive(Clone, Copy, Debug)]
pub struct Immediate {
    pub dest: Register,
    pub operand: Register,
    pub constant: u64,
}

/// A register plus a constant. Either may be zero.
#[derive(Clone, Copy, Debug)]
pub struct Sum {
    pub register: Register,
    pub constant: i32,
}

/// A pointer whose offset is `base + index`.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub handle: Register,
    pub base: Register,
    pub index: Sum,
}

/// A jump, which also pays for the instructions up to the next jump or call.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// In instructions, from the one that jumps.
    pub distance: i32,
    pub cost: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Test<Right> {
    pub left: Register,
    pub right: Right,
    /// Where to go if it holds, and if not.
    pub edges: [Edge; 2],
}

#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub callee: u32,
    pub args: [Register; INLINE_ARGS],
    pub dest: Register,
    /// Where the callee's frame starts in the caller's.
    pub frame: Register,
    pub resume_cost: u32,
}

#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub enum Instruction {
    Copy(Register, Register),
    Constant(Register, u64),
    Select(Register, Binary),

    Add(Binary),
    Sub(Binary),
    Mul(Binary),
    Div(Binary),
    And(Binary),
    Or(Binary),
    Xor(Binary),
    Eq(Binary),
    Lt(Binary),
    FAdd(Binary),
    FSub(Binary),
    FMul(Binary),
    FDiv(Binary),
    AddConstant(Immediate),
    MulConstant(Immediate),
    DivConstant(Immediate),
    AndConstant(Immediate),
    XorConstant(Immediate),
    ShlConstant(Immediate),
    ShrConstant(Immediate),
    LShrConstant(Immediate),
    EqConstant(Immediate),
    FAddConstant(Immediate),
    FMulConstant(Immediate),
    Other(Op, Binary),
    OtherConstant(Op, Immediate),
    /// The constant is the left operand.
    OtherReversed(Op, Immediate),

    /// Each of these does its own work and then that of the next instruction, which stays in place as a jump target.
    AddConstantThenIfLt(Immediate),
    AddConstantThenIfLtConstant(Immediate),
    AddConstantThenCall(Immediate),
    AddThenAdd(Binary),
    MulThenAdd(Binary),
    MulThenSub(Binary),
    FMulThenFAdd(Binary),
    LoadWordThenLoadWord(Kind, Register, Address),

    LoadWord(Kind, Register, Address),
    LoadBool(Register, Address),
    LoadPair(Kind, Register, Address),
    LoadUnknown(Register, [Register; 2]),
    StoreWord(Kind, Address, Sum),
    StoreBool(Address, Sum),
    StorePair(Kind, Address, [Register; 2]),
    StoreUnknown([Register; 2], [Register; 2]),
    Alloc {
        element: Element,
        dest: Register,
        cells: Register,
        site: Site,
        speculations: StackUse,
    },
    Free([Register; 2]),
    Speculate(StackUse),

    Print {
        ends_line: bool,
        /// The head is this constant plus the first register.
        tag: u64,
        pair: [Register; 2],
    },
    PutByte(Sum),
    Require(Tags, Requirement, [Register; 2]),
    RequireAlike([Register; 2]),
    Count {
        function: u32,
        block: u32,
    },
    CheckSteps {
        prepaid: u32,
        limit: u64,
    },
    Poll,

    Jump(Edge),
    IfEq(Test<Register>),
    IfLt(Test<Register>),
    IfFLt(Test<Register>),
    IfFLe(Test<Register>),
    IfEqConstant(Test<i32>),
    IfLtConstant(Test<i32>),

    Call(Call),
    Return(Sum),
    ReturnPair([Register; 2]),
    WrongReturn {
        has_value: bool,
    },
    Exit(Sum),
    /// The head of the loop with this number, when the JIT wants to hear of hot loops.
    Loop(u32),
    /// Follows the call that an activation starts with.
    Leave,
}

const _: () = assert!(size_of::<Instruction>() == 32, "a power of two makes a jump one shift");

impl Instruction {
    /// The instruction that does both, for the idioms of counting, indexing, remainders and dot products.
    pub fn fused_with(self, next: Self) -> Option<Self> {
        Some(match (self, next) {
            (Self::AddConstant(operands), Self::IfLt(_)) => Self::AddConstantThenIfLt(operands),
            (Self::AddConstant(operands), Self::IfLtConstant(_)) => Self::AddConstantThenIfLtConstant(operands),
            (Self::AddConstant(operands), Self::Call(_)) => Self::AddConstantThenCall(operands),
            (Self::Add(operands), Self::Add(_)) => Self::AddThenAdd(operands),
            (Self::Mul(operands), Self::Add(_)) => Self::MulThenAdd(operands),
            (Self::Mul(operands), Self::Sub(_)) => Self::MulThenSub(operands),
            (Self::FMul(operands), Self::FAdd(_)) => Self::FMulThenFAdd(operands),
            (Self::LoadWord(kind, dest, address), Self::LoadWord(..)) => {
                Self::LoadWordThenLoadWord(kind, dest, address)
            }
            _ => return None,
        })
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_mut(edge),
            Self::IfEq(test) | Self::IfLt(test) | Self::IfFLt(test) | Self::IfFLe(test) => &mut test.edges,
            Self::IfEqConstant(test) | Self::IfLtConstant(test) => &mut test.edges,
            _ => &mut [],
        }
    }
}
