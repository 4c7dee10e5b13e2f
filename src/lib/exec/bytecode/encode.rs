//! From lowered steps to bytecode: choosing opcodes, laying out jumps and deciding what each jump pays.
//!
//! A jump pays in advance for its target and for the blocks that the target falls into, so falling through needs no
//! instruction. A jump to a block that only tests something becomes that test, which saves a dispatch in most loops.

use super::instruction::{Address, Binary, Call, Edge, INLINE_ARGS, Immediate, Instruction, Register, Sum, Test};
use crate::exec::lowered::{Action, Operand, Routine, Slot, Step};
use crate::exec::trap::Site;
use crate::exec::value::Kind;
use crate::ir::Op;

/// The most constants that one instruction needs in registers: a handle, two terms and a pair to store.
const SCRATCH_REGISTERS: u32 = 5;

pub struct Code {
    pub instructions: Box<[Instruction]>,
    /// The source index to blame for each instruction.
    pub sites: Vec<u32>,
    /// Where each block starts, and what entering it costs.
    pub starts: Vec<u32>,
    pub entry_costs: Vec<u32>,
    /// No instruction touches a register from this one on. It covers the arguments of every call.
    pub extent: u32,
}

/// `loop_number` is asked about each block that a jump leads back to, and may give it a `Loop` instruction.
pub fn encode(routine: &Routine, mut loop_number: impl FnMut(usize) -> Option<u32>) -> Code {
    let blocks = &routine.blocks;
    let mut loops = vec![None; blocks.len()];
    for head in routine.loop_heads() {
        loops[head] = loop_number(head);
    }
    let first_scratch = register_of(routine.is_float.len() as Slot);
    let callee_frame = first_scratch.plus(SCRATCH_REGISTERS);
    let mut encoder = Encoder {
        routine,
        loops,
        entry_costs: vec![0; blocks.len()],
        instructions: Vec::with_capacity(routine.size()),
        sites: Vec::with_capacity(routine.size()),
        site: 0,
        first_scratch,
        next_scratch: first_scratch,
        callee_frame,
        extent: callee_frame.0,
    };
    for index in (0..blocks.len()).rev() {
        let tail = if encoder.last_call(index).is_some() { 0 } else { encoder.cost_of_falling(index) };
        encoder.entry_costs[index] = blocks[index].cost + tail;
    }
    let starts: Vec<u32> = (0..blocks.len()).map(|index| encoder.block(index)).collect();
    let Encoder { mut instructions, sites, entry_costs, extent, .. } = encoder;
    for (position, instruction) in instructions.iter_mut().enumerate() {
        for edge in instruction.edges_mut() {
            edge.distance = starts[edge.distance as usize] as i32 - position as i32;
        }
    }
    debug_assert!(stays_within(&mut instructions), "control leaves the code");
    let mut position = 0;
    while let Some([first, second]) = instructions.get_mut(position..position + 2) {
        let fused = first.fused_with(*second);
        *first = fused.unwrap_or(*first);
        position += if fused.is_some() { 2 } else { 1 };
    }
    Code { instructions: instructions.into(), sites, starts, entry_costs, extent }
}

/// Whether every jump lands on an instruction, and the last instruction does not carry on.
fn stays_within(instructions: &mut [Instruction]) -> bool {
    use Instruction::{Exit, Return, ReturnPair, WrongReturn};
    let positions = 0..instructions.len() as i32;
    positions.clone().zip(instructions).all(|(position, instruction)| {
        let stops = matches!(instruction, Return(_) | ReturnPair(_) | WrongReturn { .. } | Exit(_));
        match instruction.edges_mut() {
            [] => stops || positions.contains(&(position + 1)),
            edges => edges.iter().all(|edge| positions.contains(&(position + edge.distance))),
        }
    })
}

fn register_of(slot: Slot) -> Register {
    Register::FIRST_SLOT.plus(slot)
}

struct Encoder<'a> {
    routine: &'a Routine,
    loops: Vec<Option<u32>>,
    entry_costs: Vec<u32>,
    /// Until the end, the `distance` of an edge is the index of its block.
    instructions: Vec<Instruction>,
    sites: Vec<u32>,
    site: u32,
    first_scratch: Register,
    next_scratch: Register,
    callee_frame: Register,
    extent: u32,
}

impl Encoder<'_> {
    fn falls_through(&self, block: usize) -> bool {
        self.routine.blocks[block].targets[..] == [block + 1]
    }

    fn cost_of_falling(&self, block: usize) -> u32 {
        if self.falls_through(block) { self.entry_costs[block + 1] } else { 0 }
    }

    fn last_call(&self, block: usize) -> Option<usize> {
        self.routine.blocks[block].steps.iter().rposition(|step| matches!(step.action, Action::Call { .. }))
    }

    /// The block's exit, if it does nothing else.
    fn lone_step(&self, block: usize) -> Option<&Step> {
        let steps = &self.routine.blocks[block].steps;
        steps.first().filter(|_| steps.len() == 1 && self.loops[block].is_none())
    }

    /// Returns where the block starts.
    fn block(&mut self, block: usize) -> u32 {
        let start = self.instructions.len() as u32;
        if let Some(number) = self.loops[block] {
            self.emit(Instruction::Loop(number));
        }
        let last_call = self.last_call(block);
        for (index, step) in self.routine.blocks[block].steps.iter().enumerate() {
            let is_in_last_stretch = last_call.is_none_or(|call| index >= call);
            self.step(step, block, if is_in_last_stretch { self.cost_of_falling(block) } else { 0 });
        }
        start
    }

    /// `tail` is what has been paid at this point for the blocks that follow, or will be when this call returns.
    fn step(&mut self, step: &Step, block: usize, tail: u32) {
        (self.site, self.next_scratch) = (step.site, self.first_scratch);
        debug_assert!(step.reads().chain(step.dest.clone()).all(|slot| register_of(slot).0 < self.first_scratch.0));
        let (dest, args) = (register_of(step.dest.start), step.args.as_slice());
        let instruction = match step.action {
            Action::Copy => copy(dest, args[0]),
            Action::Compute(op) => self.compute(op, dest, args[0], args[1]),
            Action::Select => {
                let [condition, left, right] = self.registers(args);
                Instruction::Select(condition, Binary { dest, left, right })
            }
            Action::Load(Kind::Bool) => Instruction::LoadBool(dest, self.address(args)),
            Action::Load(kind) if kind.is_pair() => Instruction::LoadPair(kind, dest, self.address(args)),
            Action::Load(kind) => Instruction::LoadWord(kind, dest, self.address(args)),
            Action::LoadUnknown => Instruction::LoadUnknown(dest, self.registers(args)),
            Action::Store(Kind::Bool) => Instruction::StoreBool(self.address(args), self.sum(args[3])),
            Action::Store(kind) if kind.is_pair() => {
                Instruction::StorePair(kind, self.address(args), self.registers(&args[3..]))
            }
            Action::Store(kind) => Instruction::StoreWord(kind, self.address(args), self.sum(args[3])),
            Action::StoreUnknown => Instruction::StoreUnknown(self.registers(args), self.registers(&args[2..])),
            Action::Alloc { element, speculations } => {
                let site = Site { function: self.routine.function, index: step.site };
                let speculations = self.routine.frame.times(speculations);
                Instruction::Alloc { element, dest, cells: self.register(args[0]), site, speculations }
            }
            Action::Free => Instruction::Free(self.registers(args)),
            Action::Speculate(depth) => Instruction::Speculate(self.routine.frame.times(depth)),
            Action::Print { ends_line } => match args[0] {
                Operand::Word(tag) => {
                    Instruction::Print { ends_line, tag, pair: [Register::ZERO, self.register(args[1])] }
                }
                Operand::Slot(_) => Instruction::Print { ends_line, tag: 0, pair: self.registers(args) },
            },
            Action::PutByte => Instruction::PutByte(self.sum(args[0])),
            Action::Call { callee, resume_cost } => self.call(step, callee, resume_cost + tail),
            Action::Require { requirement, offending } => {
                Instruction::Require(offending, requirement, self.registers(args))
            }
            Action::RequireAlike => Instruction::RequireAlike(self.registers(args)),
            Action::Count(block) => Instruction::Count { function: self.routine.function, block },
            Action::CheckSteps { prepaid, limit } => Instruction::CheckSteps { prepaid: prepaid + tail, limit },
            Action::Poll => Instruction::Poll,
            Action::Jump if self.falls_through(block) => return,
            Action::Jump => self.jump(self.routine.blocks[block].targets[0]),
            Action::Branch(_) => self.branch(block, 0),
            Action::Return if args.len() == 2 => Instruction::ReturnPair(self.registers(args)),
            Action::Return => Instruction::Return(self.sum(args.first().copied().unwrap_or(Operand::ZERO))),
            Action::WrongReturn { has_value } => Instruction::WrongReturn { has_value },
            Action::Exit => Instruction::Exit(self.sum(args[0])),
        };
        self.emit(instruction);
    }

    fn compute(&mut self, op: Op, dest: Register, left: Operand, right: Operand) -> Instruction {
        match (left, right) {
            (Operand::Slot(left), Operand::Slot(right)) => {
                let make = match op {
                    Op::Add => Instruction::Add,
                    Op::Sub => Instruction::Sub,
                    Op::Mul => Instruction::Mul,
                    Op::Div => Instruction::Div,
                    Op::BitAnd => Instruction::And,
                    Op::BitOr => Instruction::Or,
                    Op::BitXor => Instruction::Xor,
                    Op::Eq => Instruction::Eq,
                    Op::Lt => Instruction::Lt,
                    Op::FAdd => Instruction::FAdd,
                    Op::FSub => Instruction::FSub,
                    Op::FMul => Instruction::FMul,
                    Op::FDiv => Instruction::FDiv,
                    _ => {
                        return Instruction::Other(
                            op,
                            Binary { dest, left: register_of(left), right: register_of(right) },
                        );
                    }
                };
                make(Binary { dest, left: register_of(left), right: register_of(right) })
            }
            (Operand::Word(constant), Operand::Slot(right)) => {
                Instruction::OtherReversed(op, Immediate { dest, operand: register_of(right), constant })
            }
            (_, Operand::Word(constant)) => {
                let operands = Immediate { dest, operand: self.register(left), constant };
                match op {
                    Op::Add => Instruction::AddConstant(operands),
                    Op::Mul => Instruction::MulConstant(operands),
                    Op::Div => Instruction::DivConstant(operands),
                    Op::BitAnd => Instruction::AndConstant(operands),
                    Op::BitXor => Instruction::XorConstant(operands),
                    Op::Shl => Instruction::ShlConstant(operands),
                    Op::Shr => Instruction::ShrConstant(operands),
                    Op::LShr => Instruction::LShrConstant(operands),
                    Op::Eq => Instruction::EqConstant(operands),
                    Op::FAdd => Instruction::FAddConstant(operands),
                    Op::FMul => Instruction::FMulConstant(operands),
                    _ => Instruction::OtherConstant(op, operands),
                }
            }
        }
    }

    fn call(&mut self, step: &Step, callee: u32, resume_cost: u32) -> Instruction {
        let (frame, mut args) = (self.callee_frame, [Register::ZERO; INLINE_ARGS]);
        let first_argument = frame.plus(Register::FIRST_SLOT.0);
        self.extent = self.extent.max(first_argument.0 + step.args.len() as u32);
        for (index, &argument) in step.args.iter().enumerate() {
            match args.get_mut(index) {
                Some(inline) => *inline = self.register(argument),
                None => self.emit(copy(first_argument.plus(index as u32), argument)),
            }
        }
        let dest = if step.dest.is_empty() { self.first_scratch } else { register_of(step.dest.start) };
        Instruction::Call(Call { callee, args, dest, frame, resume_cost })
    }

    fn jump(&mut self, target: usize) -> Instruction {
        match self.lone_step(target).map(|step| step.action) {
            Some(Action::Branch(_)) => self.branch(target, self.routine.blocks[target].cost),
            _ => Instruction::Jump(self.edge(target, 0)),
        }
    }

    /// The exit of `block`, with `unpaid` added to what each edge costs.
    fn branch(&mut self, block: usize, unpaid: u32) -> Instruction {
        let block = &self.routine.blocks[block];
        let Some(Step { action: Action::Branch(op), args, .. }) = block.steps.last() else {
            unreachable!("the block ends in a branch")
        };
        let [yes, no] = [0, 1].map(|which| self.edge(block.targets[which], unpaid));
        // Between integers, `a <= b` is `!(b < a)`, and `k < x` is `!(x < k + 1)`.
        let (op, left, right, edges) = match op {
            Op::Le => (Op::Lt, args[1], args[0], [no, yes]),
            _ => (*op, args[0], args[1], [yes, no]),
        };
        match (op, small(left).and_then(|constant| constant.checked_add(1)), small(right)) {
            (Op::Eq, _, Some(right)) => Instruction::IfEqConstant(Test { left: self.register(left), right, edges }),
            (Op::Lt, _, Some(right)) => Instruction::IfLtConstant(Test { left: self.register(left), right, edges }),
            (Op::Lt, Some(bound), _) => Instruction::IfLtConstant(Test {
                left: self.register(right),
                right: bound,
                edges: [edges[1], edges[0]],
            }),
            _ => {
                let test = Test { left: self.register(left), right: self.register(right), edges };
                match op {
                    Op::Eq => Instruction::IfEq(test),
                    Op::Lt => Instruction::IfLt(test),
                    Op::FLt => Instruction::IfFLt(test),
                    Op::FLe => Instruction::IfFLe(test),
                    _ => unreachable!("`{}` is not fused into branches", op.name()),
                }
            }
        }
    }

    /// Skips a block that only jumps on.
    fn edge(&self, mut target: usize, mut unpaid: u32) -> Edge {
        if self.lone_step(target).is_some_and(|step| step.action == Action::Jump) {
            let skipped = &self.routine.blocks[target];
            (target, unpaid) = (skipped.targets[0], unpaid + skipped.cost);
        }
        Edge { distance: target as i32, cost: unpaid + self.entry_costs[target] }
    }

    fn address(&mut self, args: &[Operand]) -> Address {
        let (base, index) = if args[2] == Operand::ZERO { (args[2], args[1]) } else { (args[1], args[2]) };
        Address { handle: self.register(args[0]), base: self.register(base), index: self.sum(index) }
    }

    fn sum(&mut self, operand: Operand) -> Sum {
        match small(operand) {
            Some(constant) => Sum { register: Register::ZERO, constant },
            None => Sum { register: self.register(operand), constant: 0 },
        }
    }

    fn registers<const N: usize>(&mut self, operands: &[Operand]) -> [Register; N] {
        std::array::from_fn(|index| self.register(operands[index]))
    }

    fn register(&mut self, operand: Operand) -> Register {
        match operand {
            Operand::Slot(slot) => register_of(slot),
            Operand::ZERO => Register::ZERO,
            Operand::Word(word) => {
                let scratch = self.next_scratch;
                assert!(scratch != self.callee_frame, "there are enough scratch registers");
                self.next_scratch = scratch.plus(1);
                self.emit(Instruction::Constant(scratch, word));
                scratch
            }
        }
    }

    fn emit(&mut self, instruction: Instruction) {
        self.instructions.push(instruction);
        self.sites.push(self.site);
    }
}

fn copy(dest: Register, source: Operand) -> Instruction {
    match source {
        Operand::Slot(slot) => Instruction::Copy(dest, register_of(slot)),
        Operand::Word(word) => Instruction::Constant(dest, word),
    }
}

fn small(operand: Operand) -> Option<i32> {
    match operand {
        Operand::Word(word) => i32::try_from(word as i64).ok(),
        Operand::Slot(_) => None,
    }
}
