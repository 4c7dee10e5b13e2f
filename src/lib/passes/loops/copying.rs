//! Writing new code around a loop: copies of its trips, and arithmetic. Not a pass: the unrollers share it.
//!
//! A copy assigns the same variables as the original, and its phis still name the original's predecessors. So a pass
//! only has to get the edges right. At the end each phi is given, for every edge that it now has, the input of the
//! block that the edge's source stands for, and building SSA afresh gives the copies variables of their own.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::analysis::Cfg;
use crate::ir::{Block, BlockData, Constant, Function, Inst, Op, Var};
use crate::passes::control::restructure::tidy;
use crate::passes::ssa;
use crate::syntax::Type;

#[derive(Default)]
pub(super) struct Copier {
    originals: SecondaryMap<Block, Option<Block>>,
}

/// One copy of a loop's blocks.
pub(super) struct Trip {
    pub header: Block,
    copies: FxHashMap<Block, Block>,
}

impl Trip {
    pub fn copy_of(&self, original: Block) -> Block {
        self.copies[&original]
    }
}

impl Copier {
    /// Copies a loop's `blocks`, of which the header is first. Where the loop went round again, the copy goes to `next`.
    pub fn copy_trip(&mut self, function: &mut Function, blocks: &[Block], next: Block) -> Trip {
        let copy = |&block: &Block| (block, self.add(function, block, function.blocks[block].clone()));
        let copies: FxHashMap<Block, Block> = blocks.iter().map(copy).collect();
        for block in blocks {
            for target in &mut function.blocks[copies[block]].targets {
                *target = if *target == blocks[0] { next } else { copies.get(target).copied().unwrap_or(*target) };
            }
        }
        Trip { header: copies[&blocks[0]], copies }
    }

    /// Adds a block from which phis read what they read from `original`.
    pub fn add(&mut self, function: &mut Function, original: Block, data: BlockData) -> Block {
        let block = function.blocks.push(data);
        self.originals[block] = Some(original);
        block
    }

    /// Brings the function back to strict SSA.
    pub fn finish(self, function: &mut Function) {
        if self.originals.is_empty() {
            return;
        }
        let cfg = Cfg::of(function);
        for (block, data) in function.blocks.iter_mut() {
            for phi in &mut data.phis {
                phi.inputs.sort_unstable();
                let input = |&from: &Block| {
                    let original = self.originals[from].unwrap_or(from);
                    let index = phi.inputs.binary_search_by_key(&original, |(from, _)| *from);
                    (from, phi.inputs[index.expect("a new edge stands for an old one")].1)
                };
                phi.inputs = cfg.predecessors(block).iter().map(input).collect();
            }
        }
        tidy(function);
        ssa::repair(function);
    }
}

/// Straight-line integer code that has no place in the function yet.
pub(super) struct Arithmetic<'a> {
    function: &'a mut Function,
    /// What to call the integers that it computes.
    name: &'static str,
    pub code: Vec<Inst>,
}

impl<'a> Arithmetic<'a> {
    pub fn new(function: &'a mut Function, name: &'static str) -> Self {
        Self { function, name, code: Vec::new() }
    }

    pub fn int(&mut self, number: i64) -> Var {
        let dest = self.function.vars.push("constant".into());
        self.code.push(Inst::constant(dest, Constant::Int(number)));
        dest
    }

    pub fn op(&mut self, op: Op, a: Var, b: Var) -> Var {
        let ty = op.info().result.and_then(|slot| slot.resolve(None)).expect("the result has a fixed type");
        let dest = self.function.vars.push(if ty == Type::Bool { "enough" } else { self.name }.into());
        self.code.push(Inst::assign(dest, ty, op, &[a, b]));
        dest
    }

    pub fn op_int(&mut self, op: Op, a: Var, number: i64) -> Var {
        let b = self.int(number);
        self.op(op, a, b)
    }

    /// The code as a block that ends in a branch.
    pub fn branch(self, condition: Var, targets: [Block; 2]) -> BlockData {
        let exit = Inst::effect(Op::Br, &[condition]);
        BlockData { body: self.code, exit, targets: targets.into_iter().collect(), ..BlockData::default() }
    }
}
