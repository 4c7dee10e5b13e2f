//! A control-flow graph, with dominators and liveness by the plainest iteration.

use std::collections::BTreeSet;

use crate::difftest::reduce::cleanup::remove_unreachable;
use crate::syntax::{Code, Function, Instruction, Name, Parameter};

pub type Names = BTreeSet<Name>;

/// Its last instruction is a `jmp`, `br` or `ret`.
pub struct Block {
    pub label: Name,
    pub body: Vec<Instruction>,
}

/// Every block is reachable, and nothing jumps to the first.
pub struct Graph {
    pub parameters: Vec<Parameter>,
    pub blocks: Vec<Block>,
}

pub fn jump(label: &Name) -> Instruction {
    Instruction { op: "jmp".into(), labels: vec![label.clone()], ..Instruction::default() }
}

pub fn is_any(instruction: &Instruction, opcodes: &str) -> bool {
    opcodes.split(' ').any(|opcode| instruction.op == opcode)
}

/// Whether it has a result and nothing else: no effect, no way to fail, and no operand but its arguments.
pub fn is_pure(instruction: &Instruction) -> bool {
    instruction.dest.is_some() && !is_any(instruction, "call alloc load div")
}

impl Graph {
    pub fn of(function: &mut Function) -> Self {
        remove_unreachable(function);
        let mut blocks = Vec::new();
        let mut open = Block { label: "the entry".into(), body: Vec::new() };
        let mut close = |mut block: Block, exit| {
            block.body.extend((!block.body.last().is_some_and(|last| is_any(last, "jmp br ret"))).then_some(exit));
            blocks.push(block);
        };
        for code in std::mem::take(&mut function.instrs) {
            match code {
                Code::Instruction(instruction) => open.body.push(instruction),
                Code::Label(label) => {
                    let exit = jump(&label.name);
                    close(std::mem::replace(&mut open, Block { label: label.name, body: Vec::new() }), exit);
                }
            }
        }
        close(open, Instruction::effect("ret", [""; 0]));
        Self { parameters: function.args.clone(), blocks }
    }

    pub fn into_code(self) -> Vec<Code> {
        let code = |block: Block| [Code::label(block.label)].into_iter().chain(block.body.into_iter().map(Code::from));
        self.blocks.into_iter().flat_map(code).collect()
    }

    pub fn successors(&self) -> Vec<Vec<usize>> {
        let index = |label: &Name| self.blocks.iter().position(|block| block.label == *label).unwrap();
        self.blocks.iter().map(|block| block.body.last().unwrap().labels.iter().map(index).collect()).collect()
    }

    pub fn predecessors(&self) -> Vec<Vec<usize>> {
        let successors = self.successors();
        let all = 0..self.blocks.len();
        all.clone().map(|to| all.clone().filter(|&from| successors[from].contains(&to)).collect()).collect()
    }

    /// Whether `a` dominates `b` is at `[a][b]`: it does if `b` cannot be reached around it.
    pub fn dominance(&self) -> Vec<Vec<bool>> {
        let successors = self.successors();
        let dominated_by = |avoided: usize| {
            let (mut is_dominated, mut pending) = (vec![true; self.blocks.len()], vec![0]);
            while let Some(block) = pending.pop() {
                if block != avoided && std::mem::take(&mut is_dominated[block]) {
                    pending.extend(&successors[block]);
                }
            }
            is_dominated
        };
        (0..self.blocks.len()).map(dominated_by).collect()
    }

    /// The variables that are live at the start of each block. It takes the bugs of dead code elimination.
    pub fn live_in(&self, bug: &str) -> Vec<Names> {
        let successors = self.successors();
        let mut live_in = vec![Names::new(); self.blocks.len()];
        loop {
            let mut has_changed = false;
            for (index, block) in self.blocks.iter().enumerate().rev() {
                let mut live: Names = successors[index].iter().flat_map(|&next| live_in[next].clone()).collect();
                for instruction in block.body.iter().rev() {
                    if let Some(dest) = &instruction.dest {
                        live.remove(dest);
                    }
                    let is_lost = |arg: &Name| bug == "kill-after-use" && instruction.dest.as_ref() == Some(arg);
                    live.extend(instruction.args.iter().filter(|arg| !is_lost(arg)).cloned());
                }
                has_changed |= live != live_in[index];
                live_in[index] = live;
            }
            if !has_changed || bug == "liveness-in-one-sweep" {
                return live_in;
            }
        }
    }
}
