//! A verified LLVM module: constants, globals and functions.
//!
//! Everything is numbered densely and keeps its name, without the `%` or `@`. An unnamed value or
//! block has its number as its name, so `%5` and `%"5"` are different values with one name.
//!
//! What cannot change the result of a correct program is dropped: most attributes, metadata, debug
//! records and calls to the debug intrinsics.

use compact_str::CompactString;
use cranelift_entity::{EntitySet, PrimaryMap, entity_impl};

use super::instruction::{BinaryOp, CastOp, Instruction, Operand, Phi, Terminator};
use super::intrinsic::Intrinsic;
use super::parse::debug_info::DebugInfo;
use super::target::Target;
use super::types::{TypeId, Types};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ConstantId(u32);
entity_impl!(ConstantId, "constant");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GlobalId(u32);
entity_impl!(GlobalId, "global");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "function");

/// A parameter, or the result of a phi or instruction, within one function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ValueId(u32);
entity_impl!(ValueId, "value");

/// Blocks are numbered in the order of the text.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(u32);
entity_impl!(BlockId, "block");

impl BlockId {
    /// Where a function starts. No branch leads here.
    pub const ENTRY: Self = Self(0);
}

/// A module that [`parse`](super::parse) has read and verified.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// It has a `source_filename`, as whatever one of LLVM's tools prints does.
    pub(crate) is_from_llvm: bool,
    /// Clang gives its functions that attribute at `-O0`. This only chooses a hint.
    pub(crate) has_optnone: bool,
    pub(crate) target: Target,
    pub(crate) types: Types,
    /// Equal constants have one id, and the parts of a constant have lower ids than the whole.
    pub(crate) constants: PrimaryMap<ConstantId, Constant>,
    pub(crate) globals: PrimaryMap<GlobalId, Global>,
    pub(crate) functions: PrimaryMap<FunctionId, Function>,
    pub(crate) debug_info: DebugInfo,
}

impl Module {
    pub(crate) fn function_named(&self, name: &str) -> Option<FunctionId> {
        self.functions.iter().find(|(_, function)| function.name == name).map(|(id, _)| id)
    }

    pub(crate) fn type_of(&self, function: &Function, operand: Operand) -> TypeId {
        match operand {
            Operand::Value(value) => function.values[value].ty,
            Operand::Constant(constant) => self.constants[constant].ty,
        }
    }

    /// The function that an operand names, as the callee of a direct call does.
    pub(crate) fn as_function(&self, operand: Operand) -> Option<FunctionId> {
        match self.constants[operand.as_constant()?].kind {
            ConstantKind::Function(function) => Some(function),
            _ => None,
        }
    }

    /// The sign-extended value of an integer literal. `i1 true` gives -1.
    pub(crate) fn as_signed(&self, operand: Operand) -> Option<i64> {
        self.constants[operand.as_constant()?].as_signed()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Constant {
    pub ty: TypeId,
    pub kind: ConstantKind,
}

impl Constant {
    /// The sign-extended value, if this is an integer literal.
    pub fn as_signed(&self) -> Option<i64> {
        match self.kind {
            ConstantKind::Int(bits) => Some(sign_extend(bits, self.ty.int_bits()?)),
            _ => None,
        }
    }
}

/// Reads the low `width` bits as a two's complement number.
pub fn sign_extend(bits: u64, width: u32) -> i64 {
    ((bits << (64 - width)) as i64) >> (64 - width)
}

impl ConstantKind {
    pub fn zero(ty: TypeId) -> Self {
        match ty.scalar_bits() {
            None => Self::Zero,
            Some(_) if ty == TypeId::PTR => Self::Null,
            Some(_) if ty.is_floating() => Self::Float(0),
            Some(_) => Self::Int(0),
        }
    }

    /// The low bits of `bits`, as an integer type of any width. `intern` numbers the halves of a wide one.
    pub fn integer(ty: TypeId, bits: u128, mut intern: impl FnMut(TypeId, Self) -> ConstantId) -> Self {
        let width = ty.int_bits().unwrap_or(64);
        let bits = bits & u128::MAX >> (128 - width);
        if width <= 64 {
            return Self::Int(bits as u64);
        }
        let low = intern(TypeId::I64, Self::Int(bits as u64));
        Self::Aggregate(vec![low, intern(TypeId::int(width - 64), Self::Int((bits >> 64) as u64))])
    }
}

/// Constants nest at most [`MAX_NESTING`](super::types::MAX_NESTING) deep.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ConstantKind {
    /// Zero-extended from the width of the type.
    Int(u64),
    /// The bits as memory holds them: those of an `f32` for `float`, of an `f64` for `double`.
    Float(u64),
    Null,
    Undef,
    Poison,
    /// `zeroinitializer` of a type that has members. That of a scalar is an `Int`, `Float` or `Null`.
    Zero,
    /// `c"..."`, an array of `i8`.
    Bytes(Vec<u8>),
    /// Every member: the fields of a struct, the lanes of a vector, the halves of a wide integer.
    Aggregate(Vec<ConstantId>),
    /// The address of a global variable.
    Global(GlobalId),
    /// The address of a function.
    Function(FunctionId),
    /// A constant `getelementptr`, with its indices folded into a number of bytes.
    Offset {
        base: ConstantId,
        bytes: i64,
    },
    /// `trunc`, `zext`, `sext`, `ptrtoint`, `inttoptr` or `bitcast`.
    Cast {
        op: CastOp,
        value: ConstantId,
    },
    /// Wrapping `add`, `sub`, `mul` or `xor`, as in the tables that `llvm.load.relative` reads.
    Binary {
        op: BinaryOp,
        left: ConstantId,
        right: ConstantId,
    },
}

#[derive(Clone, Debug)]
pub struct Global {
    pub name: CompactString,
    /// The type of the contents. The global itself is a pointer to them.
    pub ty: TypeId,
    /// Absent when the global is external, as `stderr` is.
    pub initializer: Option<ConstantId>,
    /// Declared `constant`: nothing may write to it.
    pub constant: bool,
    pub align: u64,
    pub line: u32,
}

/// A definition, or a declaration, which has no values or blocks.
#[derive(Clone, Debug)]
pub struct Function {
    pub name: CompactString,
    pub returns: TypeId,
    pub returns_noundef: bool,
    /// In a definition, parameter `n` is the value numbered `n`.
    pub parameters: Vec<Parameter>,
    pub variadic: bool,
    /// Which intrinsic this declares, if it is a known one. Calls to it have the right types.
    pub intrinsic: Option<Intrinsic>,
    pub values: PrimaryMap<ValueId, ValueInfo>,
    /// Some may be unreachable. Only in the others do definitions dominate their uses.
    pub blocks: PrimaryMap<BlockId, Block>,
    pub line: u32,
}

impl Function {
    pub fn is_declaration(&self) -> bool {
        self.blocks.is_empty()
    }

    /// The blocks that the entry leads to, each after those that dominate it.
    pub fn reverse_postorder(&self) -> Vec<BlockId> {
        let successors = |block| (block, self.blocks[block].terminator.successors().into_iter());
        let mut seen = EntitySet::with_capacity(self.blocks.len());
        let mut order = Vec::new();
        let mut path = vec![successors(BlockId::ENTRY)];
        while let Some((block, remaining)) = path.last_mut() {
            match remaining.next_back() {
                Some(next) if seen.insert(next) => path.push(successors(next)),
                Some(_) => {}
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    pub ty: TypeId,
    pub attributes: Attributes,
}

/// The attributes of a parameter or argument that affect what a program does.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attributes {
    /// Passing `undef` or poison is undefined behaviour.
    pub noundef: bool,
    /// The alignment that a pointer is promised to have, or 0.
    pub align: u64,
    /// The callee gets a pointer to its own copy of a value of this type.
    pub byval: Option<TypeId>,
    /// The pointer is where the callee leaves a result of this type.
    pub sret: Option<TypeId>,
}

#[derive(Clone, Debug)]
pub struct ValueInfo {
    pub name: CompactString,
    pub ty: TypeId,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub name: CompactString,
    pub phis: Vec<Phi>,
    pub instructions: Vec<Instruction>,
    pub terminator: Terminator,
    pub terminator_line: u32,
}

impl Block {
    /// Every operand of its phis, instructions and terminator.
    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        let inputs = self.phis.iter_mut().flat_map(|phi| &mut phi.inputs).map(|(_, input)| input);
        let operands = self.instructions.iter_mut().flat_map(|instruction| instruction.operation.operands_mut());
        inputs.chain(operands).chain(self.terminator.operand_mut())
    }
}
