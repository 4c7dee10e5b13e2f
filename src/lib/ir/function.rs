//! Modules, functions and basic blocks, and the edits that keep their invariants.

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap, entity_impl};
use smallvec::{SmallVec, smallvec};

use super::{Immediate, Inst, Op, Origin, Phi};
use crate::syntax::{self, Error, Extra, Import, Name, Type};

/// A variable of one function.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var(u32);
entity_impl!(Var, "var");

/// A basic block of one function. Ids follow the order of the text.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "block");

/// A function of the module, in the order of the text.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FuncId(u32);
entity_impl!(FuncId, "function");

/// The block where a function starts.
pub const ENTRY: Block = Block::numbered(0);

impl Block {
    pub const fn numbered(number: u32) -> Self {
        Self(number)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub functions: PrimaryMap<FuncId, Function>,
    pub imports: Vec<Import>,
    pub extra: Extra,
}

impl Module {
    /// The function that a run starts in, if exactly one has the name.
    pub fn main(&self) -> Option<FuncId> {
        let mut mains = self.functions.iter().filter(|(_, function)| function.name == "main");
        mains.next().filter(|_| mains.next().is_none()).map(|(id, _)| id)
    }

    /// An error about an instruction of the function `id`.
    pub fn error_at(&self, id: FuncId, inst: &Inst, message: impl Into<String>) -> Error {
        let function = &self.functions[id];
        let instrs = vec![function.inst_to_syntax(inst, &|callee| self.functions[callee].name.clone()).into()];
        Error::at_instruction(
            message,
            &syntax::Function { name: function.name.clone(), instrs, ..Default::default() },
            0,
        )
    }
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: Name,
    pub params: Vec<Param>,
    pub return_type: Option<Type>,
    /// What to call each variable.
    pub vars: PrimaryMap<Var, Name>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub struct Param {
    pub var: Var,
    pub ty: Type,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub struct BlockData {
    /// A block with no label is given one when it is written, if something refers to it.
    pub label: Option<Name>,
    pub origin: Origin,
    pub phis: Vec<Phi>,
    pub body: Vec<Inst>,
    /// `jmp`, `br`, `ret`, `guard`, an unknown opcode with labels, [`Op::Fallthrough`] or [`Op::End`].
    pub exit: Inst,
    /// The labels of `exit`, in order, and then the next block if it can carry on. A block may occur twice.
    pub targets: SmallVec<[Block; 2]>,
}

/// An empty block that ends the function.
impl Default for BlockData {
    fn default() -> Self {
        let exit = Inst::effect(Op::End, &[]);
        Self { label: None, origin: Origin::default(), phis: vec![], body: vec![], exit, targets: smallvec![] }
    }
}

impl BlockData {
    /// An empty block that goes on to `target`.
    pub fn leading_to(target: Block) -> Self {
        let mut block = Self::default();
        block.go_to(target);
        block
    }

    /// Replaces the exit. Writing adds a `jmp` only if `target` does not come next.
    pub fn go_to(&mut self, target: Block) {
        (self.exit, self.targets) = (Inst::effect(Op::Fallthrough, &[]), smallvec![target]);
    }

    /// Where the block always goes, if its exit does nothing else.
    pub fn jump_target(&self) -> Option<Block> {
        matches!(self.exit.op, Op::Jmp | Op::Fallthrough).then(|| self.targets[0])
    }

    /// Makes every edge to `old` lead to `new`. The phis at either end are the caller's concern.
    pub fn retarget(&mut self, old: Block, new: Block) {
        self.targets.iter_mut().filter(|target| **target == old).for_each(|target| *target = new);
    }

    /// The body and then the exit.
    pub fn insts(&self) -> impl DoubleEndedIterator<Item = &Inst> {
        self.body.iter().chain([&self.exit])
    }

    pub fn insts_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut Inst> {
        self.body.iter_mut().chain([&mut self.exit])
    }

    /// The instruction at `index` of [`insts`](Self::insts).
    pub fn inst(&self, index: usize) -> &Inst {
        self.body.get(index).unwrap_or(&self.exit)
    }
}

impl Function {
    /// Every instruction but the phis, in the order of the text.
    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.values().flat_map(BlockData::insts)
    }

    pub fn insts_mut(&mut self) -> impl Iterator<Item = &mut Inst> {
        self.blocks.values_mut().flat_map(BlockData::insts_mut)
    }

    pub fn phis(&self) -> impl Iterator<Item = &Phi> {
        self.blocks.values().flat_map(|block| &block.phis)
    }

    pub fn phis_mut(&mut self) -> impl Iterator<Item = &mut Phi> {
        self.blocks.values_mut().flat_map(|block| &mut block.phis)
    }

    /// Every assignment, parameters and phis included, with the type that it declares.
    pub fn assignments(&self) -> impl Iterator<Item = (Var, Option<&Type>)> {
        let params = self.params.iter().map(|param| (param.var, Some(&param.ty)));
        params.chain(self.blocks.values().flat_map(|block| {
            let phis = block.phis.iter().map(|phi| (phi.dest, phi.ty.as_ref()));
            phis.chain(block.insts().filter_map(|inst| Some((inst.dest?, inst.ty.as_ref()))))
        }))
    }

    /// Every read of a variable, by an instruction or a phi.
    pub fn reads(&self) -> impl Iterator<Item = Var> {
        let inputs = self.phis().flat_map(|phi| phi.inputs.iter().map(|(_, var)| *var));
        inputs.chain(self.insts().flat_map(|inst| inst.args.iter().copied()))
    }

    /// The number of instructions, phis included.
    pub fn size(&self) -> usize {
        self.blocks
            .values()
            .map(|block| block.phis.len() + block.body.len() + usize::from(block.exit.is_counted()))
            .sum()
    }

    pub fn contains(&self, op: Op) -> bool {
        if op == Op::Phi { self.phis().next().is_some() } else { self.insts().any(|inst| inst.op == op) }
    }

    pub fn speculates(&self) -> bool {
        self.insts().any(|inst| matches!(inst.op, Op::Speculate | Op::Guard | Op::Commit))
    }

    /// A new variable that is named after `var`.
    pub fn new_version(&mut self, var: Var) -> Var {
        self.vars.push(self.vars[var].clone())
    }

    /// Makes every instruction and phi read `replace(var)` instead of `var`.
    pub fn replace_reads(&mut self, mut replace: impl FnMut(Var) -> Var) {
        for block in self.blocks.values_mut() {
            block.phis.iter_mut().flat_map(|phi| &mut phi.inputs).for_each(|(_, var)| *var = replace(*var));
            block.insts_mut().flat_map(|inst| &mut inst.args).for_each(|var| *var = replace(*var));
        }
    }

    /// Replaces every mention of a variable, read or written.
    pub fn replace_vars(&mut self, mut replace: impl FnMut(Var) -> Var) {
        self.replace_reads(&mut replace);
        self.params.iter_mut().for_each(|param| param.var = replace(param.var));
        self.phis_mut().for_each(|phi| phi.dest = replace(phi.dest));
        for inst in self.insts_mut() {
            inst.dest = inst.dest.map(&mut replace);
            if let Immediate::Shadow(var) = &mut inst.immediate {
                *var = replace(*var);
            }
        }
    }

    /// The blocks that some path from the entry reaches.
    pub fn reachable_blocks(&self) -> EntitySet<Block> {
        let mut reached = EntitySet::with_capacity(self.blocks.len());
        let mut pending = vec![ENTRY];
        while let Some(block) = pending.pop() {
            if reached.insert(block) {
                pending.extend(&self.blocks[block].targets);
            }
        }
        reached
    }

    /// Deletes the blocks that no path reaches, and the phi inputs of edges that no longer exist.
    pub fn remove_unreachable_blocks(&mut self) {
        let reached = self.reachable_blocks();
        self.arrange(&self.blocks.keys().filter(|block| reached.contains(*block)).collect::<Vec<_>>());
    }

    /// Keeps just the blocks in `order`, and renumbers them so. It must start with the entry and hold every target
    /// of its blocks. Phi inputs of edges that no longer exist go too.
    pub fn arrange(&mut self, order: &[Block]) {
        let mut renumbered = SecondaryMap::<Block, Option<Block>>::with_capacity(self.blocks.len());
        for (index, &block) in order.iter().enumerate() {
            renumbered[block] = Some(Block(index as u32));
        }
        if !order.iter().copied().eq(self.blocks.keys()) {
            self.blocks = order.iter().map(|&block| std::mem::take(&mut self.blocks[block])).collect();
            for target in self.blocks.values_mut().flat_map(|block| &mut block.targets) {
                *target = renumbered[*target].expect("every target is kept");
            }
        }
        for block in self.blocks.keys() {
            let mut phis = std::mem::take(&mut self.blocks[block].phis);
            for phi in &mut phis {
                phi.inputs.retain_mut(|(from, _)| {
                    renumbered[*from].is_some_and(|new| {
                        *from = new;
                        self.blocks[new].targets.contains(&block)
                    })
                });
            }
            self.blocks[block].phis = phis;
        }
    }

    /// An error about the function as a whole.
    pub fn error(&self, message: impl Into<String>) -> Error {
        let header = syntax::Function { name: self.name.clone(), pos: self.origin.pos(), ..Default::default() };
        Error::in_function(message, &header)
    }
}
