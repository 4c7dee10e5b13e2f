//! From a program to the IR: number the names, cut the code into blocks, and resolve labels.
//!
//! An instruction of the wrong shape, or a jump to no label, has no meaning that a pass could preserve, so it is an
//! error. In a block that nothing reaches it is just left out.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{
    Block, BlockData, Constant, ENTRY, Foreign, FuncId, Function, Immediate, Inst, Module, Op, Origin, Param, Phi, Var,
};
use crate::syntax::suggestion::did_you_mean;
use crate::syntax::{self, Code, Error, Instruction, Label, Name, Program};

/// The function that each name calls, or `None` if several have the name.
type Callees<'a> = FxHashMap<&'a str, Option<FuncId>>;

impl Module {
    /// Functions keep their order, so a [`FuncId`] also indexes `program.functions`.
    pub fn from_program(program: &Program) -> Result<Self, Error> {
        let functions = Self::functions_of(program).collect::<Result<_, _>>()?;
        Ok(Self { functions, imports: program.imports.clone(), extra: program.extra.clone() })
    }

    /// Each function on its own, so that a fault in one does not hide the others.
    pub fn functions_of(program: &Program) -> impl Iterator<Item = Result<Function, Error>> {
        let mut callees = Callees::default();
        for (index, function) in program.functions.iter().enumerate() {
            callees.entry(&function.name).and_modify(|callee| *callee = None).or_insert(Some(FuncId::new(index)));
        }
        program.functions.iter().enumerate().map(move |(index, source)| Reader::new(source, &callees).read(index))
    }
}

struct Reader<'a> {
    source: &'a syntax::Function,
    callees: &'a Callees<'a>,
    function: Function,
    vars: FxHashMap<Name, Var>,
    labels: FxHashMap<Name, Block>,
    /// The block being filled; `None` just after an instruction that never carries on.
    open: Option<Block>,
    /// The block of the last label. A phi knows a block by that label, though a `guard` may have ended it since.
    head: Block,
    /// What stands between that label and here, which a phi must be moved across to reach the head of its block.
    passed: Passed,
    /// Exits whose labels are yet to be resolved, with their index in the source.
    jumps: Vec<(Block, usize, &'a [Name])>,
    /// The labels and variables of each phi, by its block and place in it.
    phi_inputs: Vec<(Block, usize, &'a [Name], Vec<Var>)>,
    faults: Vec<(Block, Error)>,
}

/// The variables that `instrs[..end]` has read and written since the last label. It is filled only on demand.
#[derive(Default)]
struct Passed {
    end: usize,
    read: FxHashSet<Name>,
    written: FxHashSet<Name>,
}

impl<'a> Reader<'a> {
    fn new(source: &'a syntax::Function, callees: &'a Callees<'a>) -> Self {
        let labels = source.instrs.iter().filter(|code| matches!(code, Code::Label(_))).count();
        Self {
            source,
            callees,
            function: Function::default(),
            vars: FxHashMap::default(),
            labels: FxHashMap::with_capacity_and_hasher(labels, FxBuildHasher),
            open: Some(ENTRY),
            head: ENTRY,
            passed: Passed::default(),
            jumps: Vec::new(),
            phi_inputs: Vec::new(),
            faults: Vec::new(),
        }
    }

    fn read(mut self, index: usize) -> Result<Function, Error> {
        let source = self.source;
        self.function.name = source.name.clone();
        self.function.return_type = source.return_type.clone();
        self.function.origin = Origin::new(index, source.pos, &source.extra);
        for (index, parameter) in source.args.iter().enumerate() {
            let var = self.var(&parameter.name);
            let origin = Origin::new(index, None, &parameter.extra);
            self.function.params.push(Param { var, ty: parameter.ty.clone(), origin });
        }
        self.function.blocks.reserve_exact(self.labels.capacity() + 1);
        self.function.blocks.push(BlockData::default());
        for (index, code) in source.instrs.iter().enumerate() {
            match code {
                Code::Label(label) => self.label(index, label)?,
                Code::Instruction(instruction) => self.instruction(index, instruction),
            }
        }
        self.resolve_jumps();
        self.resolve_phis();
        if !self.faults.is_empty() {
            let reached = self.function.reachable_blocks();
            if let Some((_, fault)) = self.faults.into_iter().find(|(block, _)| reached.contains(*block)) {
                return Err(fault);
            }
        }
        Ok(self.function)
    }

    fn var(&mut self, name: &Name) -> Var {
        *self.vars.entry(name.clone()).or_insert_with(|| self.function.vars.push(name.clone()))
    }

    fn label(&mut self, index: usize, label: &'a Label) -> Result<(), Error> {
        let is_plain_entry = index == 0 && !self.needs_entry_before(label);
        let block = if is_plain_entry { ENTRY } else { self.function.blocks.push(BlockData::default()) };
        if let Some(open) = self.open.filter(|_| !is_plain_entry) {
            self.function.blocks[open].go_to(block);
        }
        if self.labels.insert(label.name.clone(), block).is_some() {
            return Err(Error::at_instruction(format!("label .{} is defined twice", label.name), self.source, index));
        }
        let data = &mut self.function.blocks[block];
        (data.label, data.origin) = (Some(label.name.clone()), Origin::new(index, label.pos, &label.extra));
        (self.open, self.head) = (Some(block), block);
        self.passed = Passed { end: index + 1, ..Passed::default() };
        Ok(())
    }

    /// Whether a label at the very top cannot be the entry block, which nothing may jump to.
    fn needs_entry_before(&self, first: &Label) -> bool {
        let starts_with_phi = |code: &Code| matches!(code, Code::Instruction(it) if it.op == "phi");
        self.source.instrs[1..].iter().take_while(|code| matches!(code, Code::Instruction(_))).any(starts_with_phi)
            || self.source.instructions().any(|it| it.op != "phi" && it.labels.contains(&first.name))
    }

    fn instruction(&mut self, index: usize, instruction: &'a Instruction) {
        let block = *self.open.get_or_insert_with(|| {
            self.head = self.function.blocks.push(BlockData::default());
            self.passed = Passed { end: index, ..Passed::default() };
            self.head
        });
        let op = Op::named(&instruction.op);
        if let Some(fault) = op.and_then(|op| op.shape_faults(instruction).into_iter().next()) {
            return self.fault(block, index, fault);
        }
        if op == Some(Op::Phi) {
            return self.phi(block, index, instruction);
        }
        let inst = self.inst(index, op, instruction);
        let carries_on = !inst.op.info().is_terminator;
        if carries_on && instruction.labels.is_empty() {
            let body = &mut self.function.blocks[block].body;
            // Most blocks are tiny, and a vector's first step is to four.
            body.reserve_exact(usize::from(body.len() < 2));
            return body.push(inst);
        }
        self.open = carries_on.then(|| self.function.blocks.push(BlockData::default()));
        let data = &mut self.function.blocks[block];
        (data.exit, data.targets) = (inst, self.open.into_iter().collect());
        self.jumps.push((block, index, &instruction.labels));
    }

    fn inst(&mut self, index: usize, op: Option<Op>, instruction: &'a Instruction) -> Inst {
        let dest = instruction.dest.as_ref().map(|name| self.var(name));
        let mut args: SmallVec<_> = instruction.args.iter().map(|name| self.var(name)).collect();
        let immediate = match (op, &instruction.value) {
            (Some(Op::Const), Some(literal)) => {
                Constant::of_literal(literal, instruction.ty.as_ref()).map(Immediate::Constant)
            }
            (Some(Op::Call), _) => self.callees.get(&*instruction.funcs[0]).copied().flatten().map(Immediate::Callee),
            (Some(Op::Set), _) => Some(Immediate::Shadow(args.remove(0))),
            _ => Some(Immediate::None),
        };
        let (op, immediate) = op.zip(immediate).unwrap_or_else(|| {
            let Instruction { op, funcs, value, .. } = instruction;
            let foreign = Foreign { opcode: op.clone(), funcs: funcs.clone(), value: value.clone() };
            (Op::Unknown, Immediate::Foreign(Box::new(foreign)))
        });
        let origin = Origin::new(index, instruction.pos, &instruction.extra);
        Inst { op, dest, ty: instruction.ty.clone(), args, immediate, origin }
    }

    fn phi(&mut self, block: Block, index: usize, instruction: &'a Instruction) {
        let dest = instruction.dest.as_ref().expect("the shape has been checked");
        if block != self.head || !self.can_reach_head(index, dest, &instruction.args) {
            let message = "this phi depends on the code above it; a pass needs it at the start of its block";
            return self.fault(block, index, message.into());
        }
        if block == ENTRY {
            return self.fault(block, index, "a phi needs a label above it".into());
        }
        let origin = Origin::new(index, instruction.pos, &instruction.extra);
        let phi = Phi { origin, ..Phi::new(self.var(dest), instruction.ty.clone(), Vec::new()) };
        let inputs = instruction.args.iter().map(|name| self.var(name)).collect();
        let phis = &mut self.function.blocks[block].phis;
        self.phi_inputs.push((block, phis.len(), &instruction.labels, inputs));
        phis.push(phi);
    }

    /// Whether the phi at `index` would do the same among the phis at the head of its block.
    fn can_reach_head(&mut self, index: usize, dest: &Name, inputs: &[Name]) -> bool {
        let is_phi = |code: &Code| matches!(code, Code::Instruction(it) if it.op == "phi");
        let passed = &mut self.passed;
        // Phis that stand together run together, so only what is before this run has been passed.
        if index > passed.end && !is_phi(&self.source.instrs[index - 1]) {
            for code in &self.source.instrs[passed.end..index] {
                if let Code::Instruction(earlier) = code {
                    passed.written.extend(earlier.dest.clone());
                    passed.read.extend(earlier.args.iter().filter(|_| !is_phi(code)).cloned());
                }
            }
            passed.end = index;
        }
        !passed.read.contains(dest) && !inputs.iter().chain([dest]).any(|name| passed.written.contains(name))
    }

    fn fault(&mut self, block: Block, index: usize, message: String) {
        self.faults.push((block, Error::at_instruction(message, self.source, index)));
    }

    fn resolve_jumps(&mut self) {
        for (block, index, labels) in std::mem::take(&mut self.jumps) {
            let targets: Result<SmallVec<[Block; 2]>, &Name> =
                labels.iter().map(|label| self.labels.get(label).copied().ok_or(label)).collect();
            let data = &mut self.function.blocks[block];
            match targets {
                Ok(targets) => data.targets.insert_many(0, targets),
                Err(missing) => {
                    data.exit = Inst::effect(Op::End, &[]);
                    data.targets.clear();
                    let hint = did_you_mean(".", missing, self.labels.keys().map(Name::as_str));
                    self.fault(block, index, format!("label .{missing} is not defined{hint}"));
                }
            }
        }
    }

    /// A phi's label stands for every block from that label to the next that has an edge to the phi.
    /// If a label is given twice, the first counts.
    fn resolve_phis(&mut self) {
        let mut last_phi_served = SecondaryMap::<Block, usize>::with_default(usize::MAX);
        for (serial, (block, place, labels, vars)) in std::mem::take(&mut self.phi_inputs).into_iter().enumerate() {
            let blocks = &self.function.blocks;
            let continuation = |piece: &Block| {
                let carries_on = matches!(blocks[*piece].exit.op, Op::Guard | Op::Unknown);
                blocks[*piece].targets.last().copied().filter(|_| carries_on)
            };
            let mut inputs = Vec::with_capacity(vars.len());
            for (label, var) in labels.iter().zip(vars) {
                let Some(&head) = self.labels.get(label) else { continue };
                if std::mem::replace(&mut last_phi_served[head], serial) != serial {
                    let pieces = std::iter::successors(Some(head), continuation);
                    inputs.extend(pieces.filter(|piece| blocks[*piece].targets.contains(&block)).map(|it| (it, var)));
                }
            }
            self.function.blocks[block].phis[place].inputs = inputs;
        }
    }
}
