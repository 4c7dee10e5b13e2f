//! From a program to the IR: number the names, cut the code into blocks, and resolve labels.
//!
//! The [`Reader`] sees each line once, in order, so it can take them straight from the JSON parser. A label or a
//! function may be mentioned before its definition, and is resolved at the end.
//!
//! An instruction of the wrong shape, or a jump to no label, has no meaning that a pass could preserve, so it is an
//! error. In a block that nothing reaches it is just left out.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{
    Block, BlockData, Constant, ENTRY, Foreign, FuncId, Function, Immediate, Inst, Module, Op, Origin, Param, Phi, Var,
};
use crate::syntax::suggestion::did_you_mean;
use crate::syntax::{self, Code, Error, Instruction, Label, Name, Program};

impl Module {
    /// Functions keep their order, so a [`FuncId`] also indexes `program.functions`.
    pub fn from_program(program: &Program) -> Result<Self, Error> {
        let functions = Self::functions_of(program).collect::<Result<_, _>>()?;
        Ok(Self { functions, imports: program.imports.clone(), extra: program.extra.clone() })
    }

    /// Each function on its own, so that a fault in one does not hide the others.
    pub fn functions_of(program: &Program) -> impl Iterator<Item = Result<Function, Error>> {
        let callees = Callees::named(program.functions.iter().map(|function| &function.name));
        program.functions.iter().enumerate().map(move |(index, source)| {
            let mut reader = Reader::default();
            source.instrs.iter().for_each(|code| reader.line(code));
            let mut function = reader.finish(source)?;
            callees.admit(index, &mut function);
            Ok(function)
        })
    }
}

/// The function that each name calls, or `None` if several have the name.
pub(super) struct Callees(FxHashMap<Name, Option<FuncId>>);

impl Callees {
    pub fn named<'a>(names: impl Iterator<Item = &'a Name>) -> Self {
        let mut callees = FxHashMap::default();
        for (index, name) in names.enumerate() {
            callees.entry(name.clone()).and_modify(|callee| *callee = None).or_insert(Some(FuncId::new(index)));
        }
        Self(callees)
    }

    /// Makes `function` the module's `index`th. Its calls were read as unknown operations, and those to a function of
    /// the module now become calls.
    pub fn admit(&self, index: usize, function: &mut Function) {
        function.origin = Origin::new(index, function.origin.pos(), &function.origin.extra());
        for inst in function.insts_mut() {
            if let Immediate::Foreign(foreign) = &inst.immediate
                && foreign.opcode == Op::Call.name()
                && let Some(&Some(callee)) = self.0.get(&foreign.funcs[0])
            {
                (inst.op, inst.immediate) = (Op::Call, Immediate::Callee(callee));
            }
        }
    }
}

/// Reads one function. Until [`finish`](Self::finish), a label in an exit or a phi is held as its index in `labels`.
pub(super) struct Reader {
    function: Function,
    vars: FxHashMap<Name, Var>,
    /// Every label mentioned so far, with its block once that is known.
    labels: IndexMap<Name, Option<Block>, FxBuildHasher>,
    /// The index of the line being read.
    index: usize,
    /// The block being filled; `None` just after an instruction that never carries on.
    open: Option<Block>,
    /// The block of the last label. A phi knows a block by that label, though a `guard` may have ended it since.
    head: Block,
    /// What stands between that label and here, which a phi must be moved across to reach the head of its block.
    passed: Passed,
    /// With no block, one that counts even where nothing reaches it.
    faults: Vec<(Option<Block>, String, Code)>,
}

/// The variables that the first so many phis and instructions of a block read and write. It is filled only on demand.
#[derive(Default)]
struct Passed {
    phis: usize,
    insts: usize,
    read: FxHashSet<Var>,
    written: FxHashSet<Var>,
}

impl Default for Reader {
    fn default() -> Self {
        let mut function = Function::default();
        function.blocks.push(BlockData::default());
        let (vars, labels, passed) = Default::default();
        Self { function, vars, labels, index: 0, open: Some(ENTRY), head: ENTRY, passed, faults: Vec::new() }
    }
}

impl Reader {
    pub fn line(&mut self, code: &Code) {
        let fault = match code {
            Code::Label(label) => self.label(label).err().map(|message| (None, message)),
            Code::Instruction(instruction) => {
                let block = self.open.unwrap_or_else(|| self.start_block());
                self.instruction(block, instruction).err().map(|message| (Some(block), message))
            }
        };
        self.faults.extend(fault.map(|(block, message)| (block, message, code.clone())));
        self.index += 1;
    }

    /// Takes the name, parameters and type from `header`, whose lines it ignores.
    pub fn finish(mut self, header: &syntax::Function) -> Result<Function, Error> {
        self.function.name = header.name.clone();
        self.function.return_type = header.return_type.clone();
        self.function.origin = Origin::new(0, header.pos, &header.extra);
        for (index, parameter) in header.args.iter().enumerate() {
            let (var, origin) = (self.var(&parameter.name), Origin::new(index, None, &parameter.extra));
            self.function.params.push(Param { var, ty: parameter.ty.clone(), origin });
        }
        self.vars = FxHashMap::default();
        self.resolve_jumps();
        self.resolve_phis();
        if !self.faults.is_empty() {
            let reached = self.function.reachable_blocks();
            let counted = self.faults.into_iter().filter(|(block, ..)| block.is_none_or(|it| reached.contains(it)));
            if let Some((_, message, code)) = counted.min_by_key(|(block, ..)| block.is_some()) {
                let source = syntax::Function { name: header.name.clone(), instrs: vec![code], ..Default::default() };
                return Err(Error::at_instruction(message, &source, 0));
            }
        }
        number_parameters_first(&mut self.function);
        start_at_first_label(&mut self.function);
        Ok(self.function)
    }

    fn var(&mut self, name: &Name) -> Var {
        match self.vars.get(name) {
            Some(&var) => var,
            None => *self.vars.entry(name.clone()).or_insert(self.function.vars.push(name.clone())),
        }
    }

    fn mention(&mut self, label: &Name) -> Block {
        let entry = self.labels.entry(label.clone());
        let index = entry.index();
        entry.or_default();
        Block::new(index)
    }

    fn start_block(&mut self) -> Block {
        self.head = self.function.blocks.push(BlockData::default());
        (self.open, self.passed) = (Some(self.head), Passed::default());
        self.head
    }

    fn label(&mut self, label: &Label) -> Result<(), String> {
        let (above, block) = (self.open, self.start_block());
        if let Some(above) = above {
            self.function.blocks[above].go_to(block);
        }
        let data = &mut self.function.blocks[block];
        (data.label, data.origin) = (Some(label.name.clone()), Origin::new(self.index, label.pos, &label.extra));
        match self.labels.insert(label.name.clone(), Some(block)) {
            Some(Some(_)) => Err(format!("label .{} is defined twice", label.name)),
            _ => Ok(()),
        }
    }

    fn instruction(&mut self, block: Block, instruction: &Instruction) -> Result<(), String> {
        let op = Op::named(&instruction.op);
        if let Some(fault) = op.and_then(|op| op.shape_faults(instruction).into_iter().next()) {
            return Err(fault);
        }
        if op == Some(Op::Phi) {
            return self.phi(block, instruction);
        }
        let inst = self.inst(op, instruction);
        let carries_on = !inst.op.info().is_terminator;
        if carries_on && instruction.labels.is_empty() {
            let body = &mut self.function.blocks[block].body;
            // Most blocks are tiny, and a vector's first step is to four.
            body.reserve_exact(usize::from(body.len() < 2));
            body.push(inst);
            return Ok(());
        }
        self.open = carries_on.then(|| self.function.blocks.push(BlockData::default()));
        let next = self.open;
        let targets = instruction.labels.iter().map(|label| self.mention(label)).chain(next).collect();
        let data = &mut self.function.blocks[block];
        (data.exit, data.targets) = (inst, targets);
        Ok(())
    }

    fn inst(&mut self, op: Option<Op>, instruction: &Instruction) -> Inst {
        let dest = instruction.dest.as_ref().map(|name| self.var(name));
        let mut args: SmallVec<_> = instruction.args.iter().map(|name| self.var(name)).collect();
        let immediate = match (op, &instruction.value) {
            (Some(Op::Const), Some(literal)) => {
                Constant::of_literal(literal, instruction.ty.as_ref()).map(Immediate::Constant)
            }
            (Some(Op::Call), _) => None,
            (Some(Op::Set), _) => Some(Immediate::Shadow(args.remove(0))),
            _ => Some(Immediate::None),
        };
        let (op, immediate) = op.zip(immediate).unwrap_or_else(|| {
            let Instruction { op, funcs, value, .. } = instruction;
            let foreign = Foreign { opcode: op.clone(), funcs: funcs.clone(), value: value.clone() };
            (Op::Unknown, Immediate::Foreign(Box::new(foreign)))
        });
        let origin = Origin::new(self.index, instruction.pos, &instruction.extra);
        Inst { op, dest, ty: instruction.ty.clone(), args, immediate, origin }
    }

    fn phi(&mut self, block: Block, instruction: &Instruction) -> Result<(), String> {
        let dest = self.var(instruction.dest.as_ref().expect("the shape has been checked"));
        let inputs = instruction.labels.iter().zip(&instruction.args);
        let inputs = inputs.map(|(label, name)| (self.mention(label), self.var(name))).collect();
        let origin = Origin::new(self.index, instruction.pos, &instruction.extra);
        let phi = Phi { origin, ..Phi::new(dest, instruction.ty.clone(), inputs) };
        if block != self.head || !self.can_reach_head(&phi) {
            return Err("this phi depends on the code above it; a pass needs it at the start of its block".into());
        }
        if block == ENTRY {
            return Err("a phi needs a label above it".into());
        }
        self.function.blocks[block].phis.push(phi);
        Ok(())
    }

    /// Whether the phi would do the same among the phis at the head of its block.
    fn can_reach_head(&mut self, phi: &Phi) -> bool {
        let (data, passed) = (&self.function.blocks[self.head], &mut self.passed);
        // Phis that stand together run together, so they are passed only once an instruction has followed them.
        if data.body.len() > passed.insts {
            passed.written.extend(data.phis[passed.phis..].iter().map(|earlier| earlier.dest));
            for earlier in &data.body[passed.insts..] {
                passed.written.extend(earlier.dest);
                passed.read.extend(earlier.args.iter().copied().chain(earlier.shadow()));
            }
            (passed.phis, passed.insts) = (data.phis.len(), data.body.len());
        }
        let mut mentioned = phi.inputs.iter().map(|&(_, var)| var).chain([phi.dest]);
        !passed.read.contains(&phi.dest) && !mentioned.any(|var| passed.written.contains(&var))
    }

    fn resolve_jumps(&mut self) {
        for block in self.function.blocks.keys() {
            let data = &mut self.function.blocks[block];
            let carries_on = data.exit.op == Op::Fallthrough || !data.exit.op.info().is_terminator;
            let count = data.targets.len().saturating_sub(carries_on.into());
            let labels = &mut data.targets[..count];
            let Some(missing) = labels.iter().find(|label| self.labels[label.index()].is_none()) else {
                labels.iter_mut().for_each(|label| *label = self.labels[label.index()].expect("none is missing"));
                continue;
            };
            let name_of = |label: &Block| self.labels.get_index(label.index()).expect("it was mentioned").0.clone();
            let (missing, labels) = (name_of(missing), labels.iter().map(name_of).collect());
            let defined = self.labels.iter().filter(|(_, block)| block.is_some()).map(|(name, _)| name.as_str());
            let message = format!("label .{missing} is not defined{}", did_you_mean(".", &missing, defined));
            let exit = std::mem::replace(&mut data.exit, Inst::effect(Op::End, &[]));
            data.targets.clear();
            let written = self.function.inst_to_syntax(&exit, &|_| unreachable!("no call is resolved yet"));
            self.faults.push((Some(block), message, Instruction { labels, ..written }.into()));
        }
    }

    /// A phi's label stands for every block from that label to the next that has an edge to the phi.
    /// If a label is given twice, the first counts.
    fn resolve_phis(&mut self) {
        let mut last_phi_served = SecondaryMap::<Block, usize>::new();
        let mut serial = 0;
        for block in self.function.blocks.keys() {
            let mut phis = std::mem::take(&mut self.function.blocks[block].phis);
            let blocks = &self.function.blocks;
            let continuation = |piece: &Block| {
                let carries_on = matches!(blocks[*piece].exit.op, Op::Guard | Op::Unknown);
                blocks[*piece].targets.last().copied().filter(|_| carries_on)
            };
            for phi in &mut phis {
                serial += 1;
                let room = Vec::with_capacity(phi.inputs.len());
                for (label, var) in std::mem::replace(&mut phi.inputs, room) {
                    let Some(head) = self.labels[label.index()] else { continue };
                    if std::mem::replace(&mut last_phi_served[head], serial) != serial {
                        let pieces = std::iter::successors(Some(head), continuation);
                        let arriving = pieces.filter(|piece| blocks[*piece].targets.contains(&block));
                        phi.inputs.extend(arriving.map(|piece| (piece, var)));
                    }
                }
            }
            self.function.blocks[block].phis = phis;
        }
    }
}

/// Variables are numbered in the order of the text, but JSON may give the parameters after the code.
fn number_parameters_first(function: &mut Function) {
    if function.params.iter().enumerate().all(|(index, param)| param.var.index() == index) {
        return;
    }
    let mut names = PrimaryMap::with_capacity(function.vars.len());
    let mut renumbered = SecondaryMap::<Var, Option<Var>>::with_capacity(function.vars.len());
    for var in function.params.iter().map(|param| param.var).chain(function.vars.keys()) {
        renumbered[var].get_or_insert_with(|| names.push(std::mem::take(&mut function.vars[var])));
    }
    function.vars = names;
    function.replace_vars(|var| renumbered[var].expect("every variable has a new number"));
}

/// A label on the very first line names the entry block itself, unless it has what the entry may not: a jump to it, or
/// a phi.
fn start_at_first_label(function: &mut Function) {
    let Some((first, data)) = function.blocks.iter().nth(1) else { return };
    let mut others = function.blocks.values().skip(1);
    if data.origin.index() == Some(0) && data.phis.is_empty() && !others.any(|it| it.targets.contains(&first)) {
        function.arrange(&Vec::from_iter(function.blocks.keys().skip(1)));
    }
}
