//! Instructions and phis.

use smallvec::SmallVec;

use super::{Block, Constant, FuncId, Op, Var};
use crate::syntax::{Extra, Literal, Name, Position, Type};

/// An instruction of a block's body, or its exit. The labels of an exit are the block's `targets`.
#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub dest: Option<Var>,
    /// The type of `dest`. It belongs to the instruction because people give one variable several types, or none.
    pub ty: Option<Type>,
    /// The variables that it reads.
    pub args: SmallVec<[Var; 4]>,
    pub immediate: Immediate,
    pub origin: Origin,
}

/// The operand of an instruction that is not a variable to read.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Immediate {
    #[default]
    None,
    /// Of `const`.
    Constant(Constant),
    /// Of `call`.
    Callee(FuncId),
    /// Of `set`: it writes the shadow of this variable, which a `get` into the variable reads. During SSA
    /// construction, also of a `get` that reads the shadow of another variable than its destination.
    Shadow(Var),
    /// Of [`Op::Unknown`].
    Foreign(Box<Foreign>),
}

/// What it takes to write an unknown instruction back as it came.
#[derive(Clone, Debug, PartialEq)]
pub struct Foreign {
    pub opcode: Name,
    pub funcs: Vec<Name>,
    pub value: Option<Literal>,
}

impl Inst {
    /// `op args;`
    pub fn effect(op: Op, args: &[Var]) -> Self {
        Self { op, dest: None, ty: None, args: args.into(), immediate: Immediate::None, origin: Origin::default() }
    }

    /// `dest: ty = op args;`
    pub fn assign(dest: Var, ty: Type, op: Op, args: &[Var]) -> Self {
        Self { dest: Some(dest), ty: Some(ty), ..Self::effect(op, args) }
    }

    /// `dest = const value;`
    pub fn constant(dest: Var, value: Constant) -> Self {
        Self { immediate: Immediate::Constant(value), ..Self::assign(dest, value.ty(), Op::Const, &[]) }
    }

    /// Computes something else, into the same destination.
    pub fn become_op(&mut self, op: Op, args: &[Var]) {
        (self.op, self.args, self.immediate) = (op, args.into(), Immediate::None);
    }

    /// Assigns a constant to the same destination.
    pub fn become_constant(&mut self, value: Constant) {
        self.ty = value.annotation(self.ty.take());
        self.become_op(Op::Const, &[]);
        self.immediate = Immediate::Constant(value);
    }

    pub fn as_constant(&self) -> Option<Constant> {
        match self.immediate {
            Immediate::Constant(value) => Some(value),
            _ => None,
        }
    }

    pub fn callee(&self) -> Option<FuncId> {
        match self.immediate {
            Immediate::Callee(callee) => Some(callee),
            _ => None,
        }
    }

    pub fn shadow(&self) -> Option<Var> {
        match self.immediate {
            Immediate::Shadow(var) => Some(var),
            _ => None,
        }
    }

    /// Whether executing it adds one to the dynamic instruction count.
    pub fn is_counted(&self) -> bool {
        !matches!(self.op, Op::Fallthrough | Op::End)
    }
}

/// `dest: ty = phi …`. The phis of a block read all their inputs before any of them writes.
#[derive(Clone, Debug)]
pub struct Phi {
    pub dest: Var,
    pub ty: Option<Type>,
    /// The variable to read on arriving from each predecessor. From one that is missing, `dest` is undefined.
    pub inputs: Vec<(Block, Var)>,
    pub origin: Origin,
}

impl Phi {
    pub fn new(dest: Var, ty: Option<Type>, inputs: Vec<(Block, Var)>) -> Self {
        Self { dest, ty, inputs, origin: Origin::default() }
    }

    pub fn input_from(&self, predecessor: Block) -> Option<Var> {
        self.inputs.iter().find(|(block, _)| *block == predecessor).map(|(_, var)| *var)
    }
}

/// Where something came from, and what must be written back with it. What a pass makes up has the default.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    index: Option<u32>,
    /// Boxed, because most programs have neither.
    notes: Option<Box<(Option<Position>, Extra)>>,
}

impl Origin {
    pub(super) fn new(index: usize, pos: Option<Position>, extra: &Extra) -> Self {
        let notes = (pos.is_some() || !extra.is_empty()).then(|| Box::new((pos, extra.clone())));
        Self { index: Some(index as u32), notes }
    }

    /// Its index in the list that it was read from, such as its function's `instrs`.
    pub fn index(&self) -> Option<usize> {
        self.index.map(|index| index as usize)
    }

    pub fn pos(&self) -> Option<Position> {
        self.notes.as_ref().and_then(|notes| notes.0)
    }

    pub(super) fn extra(&self) -> Extra {
        self.notes.as_ref().map(|notes| notes.1.clone()).unwrap_or_default()
    }
}
