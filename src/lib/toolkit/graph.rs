//! A function as basic blocks, and back again.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{Cfg, Dominators, Loops};
use crate::ir::{self, Module, Op};
use crate::syntax::{Code, Error, Function, Instruction, Label, Name, Program};

/// The basic blocks of a function. Edit, add, delete and reorder them freely, as long as labels stay unique and each
/// phi lists the blocks that lead to it.
#[derive(Clone, Debug)]
pub struct Graph {
    /// The first is the entry, which nothing jumps to. Elsewhere a block goes by its index here.
    pub blocks: Vec<Block>,
    /// The labels that the function came with, which may carry positions.
    own_labels: FxHashMap<Name, Label>,
}

/// Instructions that run one after another. With neither `exit` nor `falls_to`, it ends the function.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Block {
    /// One is made up if the function had none, and is written back only if something refers to it.
    pub label: Name,
    /// Its phis, and then the other instructions that cannot jump.
    pub body: Vec<Instruction>,
    /// `jmp`, `br`, `ret`, `guard`, or an unknown opcode that has labels.
    pub exit: Option<Instruction>,
    /// Where control goes if `exit` does not take it elsewhere. That costs a `jmp` unless that block comes next.
    pub falls_to: Option<Name>,
}

impl Block {
    /// An empty block that ends the function.
    pub fn new(label: impl Into<Name>) -> Self {
        Self { label: label.into(), ..Self::default() }
    }

    /// The body and then the exit.
    pub fn instructions(&self) -> impl DoubleEndedIterator<Item = &Instruction> {
        self.body.iter().chain(&self.exit)
    }

    /// The labels of the blocks that it can go to.
    pub fn targets(&self) -> impl Iterator<Item = &Name> {
        self.exit.iter().flat_map(|exit| &exit.labels).chain(&self.falls_to)
    }
}

impl Graph {
    /// It refuses what every [pass](crate::passes) refuses, such as a jump to no label.
    pub fn of(function: &Function) -> Result<Self, Error> {
        Self::build(function, |_| {})
    }

    /// Like [`of`](Self::of), and gives every loop a [`preheader`](super::Loop::preheader).
    pub fn with_preheaders(function: &Function) -> Result<Self, Error> {
        Self::build(function, add_preheaders)
    }

    /// The IR already knows how to cut blocks and resolve phis, so this goes there and back.
    fn build(source: &Function, prepare: fn(&mut ir::Function)) -> Result<Self, Error> {
        let mut module = Module::from_program(&Program { functions: vec![source.clone()], ..Program::default() })?;
        for function in module.functions.values_mut() {
            prepare(function);
            function.make_labels_unique(|_| true);
        }
        let mut blocks: Vec<Block> = Vec::new();
        for code in module.into_program().functions.remove(0).instrs {
            match (code, blocks.last_mut()) {
                (Code::Label(label), previous) => {
                    if let Some(previous) = previous.filter(|it| !it.exit.as_ref().is_some_and(is_terminator)) {
                        previous.falls_to.get_or_insert(label.name.clone());
                    }
                    blocks.push(Block::new(label.name));
                }
                // The `jmp` after a guard whose next block has moved.
                (Code::Instruction(mut jump), Some(block @ Block { exit: Some(_), .. })) => {
                    block.falls_to = jump.labels.pop()
                }
                (Code::Instruction(exit), Some(block)) if is_exit(&exit) => block.exit = Some(exit),
                (Code::Instruction(instruction), Some(block)) => block.body.push(instruction),
                (Code::Instruction(_), None) => unreachable!("the entry has been given a label"),
            }
        }
        let own_labels = source.instrs.iter().filter_map(|code| match code {
            Code::Label(label) => Some((label.name.clone(), label.clone())),
            Code::Instruction(_) => None,
        });
        Ok(Self { blocks, own_labels: own_labels.collect() })
    }

    /// The function's new `instrs`. If no block has been changed, they run the same instructions as the old ones.
    pub fn into_instrs(mut self) -> Vec<Code> {
        let mut jumps = Vec::new();
        for (index, block) in self.blocks.iter().enumerate() {
            let next = self.blocks.get(index + 1).map(|next| &next.label);
            jumps.push(match (&block.falls_to, &block.exit) {
                (Some(target), _) if Some(target) != next => {
                    Some(Instruction { op: "jmp".into(), labels: vec![target.clone()], ..Instruction::default() })
                }
                (None, None) if next.is_some() => Some(Instruction { op: "ret".into(), ..Instruction::default() }),
                _ => None,
            });
        }
        let instructions = self.blocks.iter().flat_map(Block::instructions).chain(jumps.iter().flatten());
        let mentioned: FxHashSet<Name> = instructions.flat_map(|it| it.labels.iter().cloned()).collect();
        let mut instrs = Vec::new();
        for (Block { label, body, exit, .. }, jump) in self.blocks.into_iter().zip(jumps) {
            let is_needed = mentioned.contains(&label) || body.first().is_some_and(|first| first.op == "phi");
            instrs.extend(self.own_labels.remove(&label).map(Code::Label).or(is_needed.then(|| Code::label(label))));
            instrs.extend(body.into_iter().chain(exit).chain(jump).map(Code::from));
        }
        instrs
    }
}

fn is_terminator(instruction: &Instruction) -> bool {
    Op::named(&instruction.op).is_some_and(|op| op.info().is_terminator)
}

fn is_exit(instruction: &Instruction) -> bool {
    is_terminator(instruction) || instruction.op != "phi" && !instruction.labels.is_empty()
}

fn add_preheaders(function: &mut ir::Function) {
    let cfg = Cfg::of(function);
    let loops = Loops::of(&cfg, &Dominators::of(&cfg));
    let old_blocks = function.blocks.keys();
    let mut preheaders = SecondaryMap::<ir::Block, Option<ir::Block>>::new();
    for (id, data) in loops.all.iter() {
        let entries =
            Vec::from_iter(cfg.predecessors(data.header).iter().copied().filter(|&it| !loops.contains(id, it)));
        if entries.len() > 1 || function.blocks[entries[0]].jump_target().is_none() {
            preheaders[data.header] = Some(function.gather_edges(&entries, data.header));
        }
    }
    function.arrange(&Vec::from_iter(old_blocks.flat_map(|block| preheaders[block].into_iter().chain([block]))));
}
