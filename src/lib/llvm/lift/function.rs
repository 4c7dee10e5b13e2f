//! Translates one function: its values, its blocks and the edges between them.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;

use super::addresses::Displacement;
use super::builder::Builder;
use super::classes::Node;
use super::output::{Output, spellable};
use super::shapes::{Shapes, plain_type};
use super::survey::Survey;
use super::{Refusal, Vars, calls, control, floats, integers};
use crate::ir::{Block, Constant, ENTRY, Op, Phi, Var, split_version};
use crate::llvm::read::Error;
use crate::llvm::read::instruction::{Instruction, Operand, Operation, Terminator};
use crate::llvm::read::module::{BlockId, ConstantId, ConstantKind, FunctionId, ValueId, sign_extend};
use crate::llvm::read::types::TypeId;
use crate::syntax::{Name, Type};

pub fn translate(output: &mut Output, id: FunctionId, survey: &Survey) -> Result<(), Error> {
    let function = survey.function;
    let (shapes, lifted, name) = (output.shapes, output.lifted(id), output.name_of(id));
    let allocas = function.values.iter().filter(|&(value, _)| survey.variable(Operand::Value(value)).is_some());
    let mut translator = Translator {
        code: Builder::new(output, &name),
        survey,
        shapes,
        id,
        values: SecondaryMap::new(),
        displacements: SecondaryMap::new(),
        alloca_names: allocas.map(|(_, value)| value.name.as_str()).collect(),
        blocks: SecondaryMap::new(),
        exits: FxHashMap::default(),
    };
    translator.prologue();
    for &block in &survey.order {
        translator.block(block)?;
    }
    for &block in &survey.order {
        translator.connect_phis(block)?;
    }
    translator.code.finish(lifted);
    Ok(())
}

pub struct Translator<'a, 'm> {
    pub code: Builder<'a, 'm>,
    pub survey: &'a Survey<'a>,
    pub shapes: &'m Shapes,
    id: FunctionId,
    /// Each value as it is computed with. For an alloca that is a plain variable, that variable.
    pub values: SecondaryMap<ValueId, Vars>,
    /// How the typed pointers whose offsets may have wrapped were reached.
    pub displacements: SecondaryMap<ValueId, Option<Displacement>>,
    alloca_names: FxHashSet<&'a str>,
    blocks: SecondaryMap<BlockId, Block>,
    /// The Bril blocks that stand for each edge to a block with phis. A `switch` can have several.
    exits: FxHashMap<(BlockId, BlockId), Vec<Block>>,
}

impl Translator<'_, '_> {
    pub fn node(&self, value: ValueId) -> Node {
        self.shapes.value(self.id, value)
    }

    pub fn name(&self, value: ValueId) -> Name {
        let name = self.survey.function.values[value].name.as_str();
        // The emitter numbers the values that pass through a variable's alloca.
        spellable(split_version(name).filter(|stem| self.alloca_names.contains(stem)).unwrap_or(name), "v").into()
    }

    /// The Bril type that each scalar of a value is kept in.
    pub fn kept_types(&self, value: ValueId, ty: TypeId) -> Vec<Type> {
        if ty.scalar_bits().is_some() {
            return vec![self.shapes.bril_type(ty, self.node(value))];
        }
        self.survey.module.types.scalars(ty).into_iter().map(|(_, scalar)| plain_type(scalar)).collect()
    }

    pub fn define(&mut self, value: ValueId, mut vars: Vars) {
        let ty = self.survey.function.values[value].ty;
        vars.iter().for_each(|&var| self.code.suggest_name(var, self.name(value)));
        if ty.scalar_bits().is_some() {
            vars[0] = integers::plain(&mut self.code, vars[0], ty);
        }
        self.values[value] = vars;
    }

    /// A scalar operand.
    pub fn operand(&mut self, operand: Operand) -> Result<Var, Refusal> {
        Ok(self.scalars(operand)?[0])
    }

    pub fn scalars(&mut self, operand: Operand) -> Result<Vars, Refusal> {
        match operand {
            Operand::Value(value) => Ok(self.values[value].clone()),
            Operand::Constant(constant) => self.constant(constant),
        }
    }

    fn constant(&mut self, id: ConstantId) -> Result<Vars, Refusal> {
        let module = self.survey.module;
        let constant = &module.constants[id];
        match &constant.kind {
            ConstantKind::Undef | ConstantKind::Poison if constant.ty == TypeId::PTR => {
                Ok(smallvec![self.code.undefined("undefined", Type::Int)])
            }
            _ if constant.ty.scalar_bits().is_some() => {
                let bits = self.code.output.layout.encoding(module, id)?;
                Ok(smallvec![self.literal(constant.ty, bits)])
            }
            ConstantKind::Aggregate(parts) => {
                let parts: Result<Vec<Vars>, Refusal> = parts.iter().map(|&part| self.constant(part)).collect();
                Ok(parts?.into_iter().flatten().collect())
            }
            ConstantKind::Bytes(bytes) => Ok(bytes.iter().map(|&byte| self.literal(TypeId::I8, byte.into())).collect()),
            _ => Ok(module.types.scalars(constant.ty).into_iter().map(|(_, ty)| self.literal(ty, 0)).collect()),
        }
    }

    pub fn literal(&mut self, ty: TypeId, bits: u64) -> Var {
        match ty {
            TypeId::I1 => self.code.bool(bits & 1 == 1),
            TypeId::DOUBLE => self.code.float(f64::from_bits(bits)),
            TypeId::FLOAT => self.code.float(floats::widen(bits as u32)),
            _ => self.code.int(sign_extend(bits, ty.int_bits().unwrap_or(64))),
        }
    }

    fn prologue(&mut self) {
        let (module, function) = (self.survey.module, self.survey.function);
        self.code.function.return_type = self.code.output.result_type(self.id);
        for (value, parameter) in function.values.keys().zip(&function.parameters) {
            let name = self.name(value);
            let types = module.types.scalars(parameter.ty).into_iter();
            let vars =
                types.map(|(_, ty)| self.code.parameter(&name, self.code.output.parameter_type(self.id, value, ty)));
            let vars = vars.collect();
            self.define(value, vars);
        }
        self.open_frame();
        self.blocks[BlockId::ENTRY] = ENTRY;
        for &block in &self.survey.order[1..] {
            self.blocks[block] = self.code.new_block(&spellable(&function.blocks[block].name, "b"));
            self.code.function.blocks[self.blocks[block]].label.take_if(|_| self.survey.guards.is_continuation(block));
        }
    }

    fn block(&mut self, id: BlockId) -> Result<(), Error> {
        let block = &self.survey.function.blocks[id];
        if id != BlockId::ENTRY {
            self.code.section = id.as_u32();
            self.code.start(self.blocks[id]);
        }
        for phi in &block.phis {
            let types = self.kept_types(phi.result, self.survey.function.values[phi.result].ty);
            let vars: Vars = types.iter().map(|ty| self.code.named(&self.name(phi.result), ty.clone())).collect();
            let phis = vars.iter().zip(types).map(|(&var, ty)| Phi::new(var, Some(ty), Vec::new()));
            self.code.function.blocks[self.blocks[id]].phis.extend(phis);
            self.define(phi.result, vars);
        }
        for instruction in &block.instructions {
            let vars = self.instruction(instruction).map_err(|refusal| refusal.on_line(instruction.line))?;
            if let (Some(result), Some(vars)) = (instruction.result, vars) {
                self.define(result, vars);
            }
        }
        self.terminator(id).map_err(|refusal| refusal.on_line(block.terminator_line))
    }

    /// Gives the result, unless there is none or it has been defined already.
    fn instruction(&mut self, instruction: &Instruction) -> Result<Option<Vars>, Refusal> {
        let survey = self.survey;
        let ty = survey.result_type(instruction);
        let scalar = match instruction.operation {
            Operation::Binary { op, flags, left, right } => {
                let (left, right) = (self.operand(left)?, self.operand(right)?);
                integers::binary(&mut self.code, op, flags, ty.int_bits().unwrap_or(64), left, right)
            }
            Operation::FloatBinary { op, left, right } => {
                let (left, right) = (self.operand(left)?, self.operand(right)?);
                floats::float_binary(&mut self.code, op, ty, left, right)
            }
            Operation::FloatNegate(value) => {
                let value = self.operand(value)?;
                floats::negate(&mut self.code, value)
            }
            Operation::Compare { predicate, left, right, .. } => {
                let bits = survey.type_of(left).int_bits().unwrap_or(64);
                let (left, right) = (self.operand(left)?, self.operand(right)?);
                integers::compare(&mut self.code, predicate, bits, left, right)
            }
            Operation::FloatCompare { predicate, left, right } => {
                let (left, right) = (self.operand(left)?, self.operand(right)?);
                floats::float_compare(&mut self.code, predicate, left, right)
            }
            // This is how the emitter writes `const` and `id`.
            Operation::Cast { value, .. } if survey.type_of(value) == ty => {
                let var = self.kept(value, instruction.result.expect("a cast has a result"))?[0];
                self.code.restate(var)
            }
            Operation::Cast { value, .. }
                if instruction.result.is_some_and(|code| survey.guards.is_character(code)) =>
            {
                let code = self.operand(value)?;
                self.code.op(Op::IntToChar, &[code])
            }
            Operation::Cast { op, flags, value } => {
                let var = self.operand(value)?;
                floats::cast(&mut self.code, op, flags, var, survey.type_of(value), ty)
            }
            Operation::Select { condition, if_true, if_false } => {
                let result = instruction.result.expect("a select has a result");
                let condition = self.operand(condition)?;
                let choices = self.kept(if_true, result)?.into_iter().zip(self.kept(if_false, result)?);
                return Ok(Some(
                    choices.map(|(yes, no)| integers::select(&mut self.code, condition, yes, no)).collect(),
                ));
            }
            Operation::Freeze(value) => {
                return self.kept(value, instruction.result.expect("a freeze has a result")).map(Some);
            }
            Operation::ExtractValue { aggregate, ref indices } => {
                let range = self.member(aggregate, indices);
                return Ok(Some(self.scalars(aggregate)?[range].into()));
            }
            Operation::InsertValue { aggregate, value, ref indices } => {
                let (range, mut vars) = (self.member(aggregate, indices), self.scalars(aggregate)?);
                vars[range].copy_from_slice(&self.scalars(value)?);
                return Ok(Some(vars));
            }
            Operation::Alloca { ty, count, align } => {
                self.alloca(instruction.result.expect("an alloca has a result"), ty, count, align)?;
                return Ok(None);
            }
            Operation::Load { pointer, align, .. } => return self.load(pointer, ty, align).map(Some),
            Operation::Store { value, pointer, align } => return self.store(value, pointer, align).map(|()| None),
            Operation::GetElementPtr { flags, base, offset, ref scaled, .. } => {
                let result = instruction.result.expect("a getelementptr has a result");
                self.element_pointer(result, flags, base, offset, scaled)?
            }
            Operation::Call { callee, ref arguments } => return self.call(instruction, callee, arguments).map(Some),
            Operation::Compound { .. } => unreachable!("the module has been legalised"),
        };
        Ok(Some(smallvec![scalar]))
    }

    /// Which of the scalars of an aggregate the indices select.
    fn member(&self, aggregate: Operand, indices: &[u32]) -> std::ops::Range<usize> {
        let types = &self.survey.module.types;
        let (start, ty) =
            types.follow(self.survey.type_of(aggregate), indices).expect("the parser checked the indices");
        start as usize..(start + types.scalar_count(ty)) as usize
    }

    /// An operand in the types that `destination` is kept in.
    pub fn kept(&mut self, operand: Operand, destination: ValueId) -> Result<Vars, Refusal> {
        let types = self.kept_types(destination, self.survey.type_of(operand));
        Ok(self
            .scalars(operand)?
            .into_iter()
            .zip(types)
            .map(|(var, ty)| integers::convert(&mut self.code, var, &ty))
            .collect())
    }

    fn terminator(&mut self, id: BlockId) -> Result<(), Refusal> {
        let (block, guards) = (&self.survey.function.blocks[id], &self.survey.guards);
        let mut left = vec![self.code.block];
        match block.terminator {
            Terminator::Return(None) => self.code.ret(None),
            Terminator::Return(Some(value)) => {
                let vars = self.scalars(value)?;
                calls::return_value(&mut self.code, self.survey.type_of(value), &vars);
            }
            Terminator::Jump(target) => self.code.jump(self.blocks[target]),
            Terminator::Branch { condition, if_true, if_false } => {
                let condition = self.operand(condition)?;
                match self.code.as_constant(condition) {
                    _ if guards.is_dropped(id, if_true) => self.code.jump(self.blocks[if_false]),
                    _ if guards.is_dropped(id, if_false) => self.code.jump(self.blocks[if_true]),
                    Some(Constant::Bool(truth)) => self.code.jump(self.blocks[if truth { if_true } else { if_false }]),
                    _ => self.code.branch(condition, self.blocks[if_true], self.blocks[if_false]),
                }
            }
            Terminator::Switch { value, default, ref cases } => {
                let bits = self.survey.type_of(value).int_bits().unwrap_or(64);
                let kept = cases.iter().filter(|&&(_, to)| !guards.is_dropped(id, to));
                let mut cases: Vec<_> = kept.map(|&(case, to)| (sign_extend(case, bits), self.blocks[to])).collect();
                cases.sort_unstable();
                let value = self.operand(value)?;
                let value = integers::signed(&mut self.code, value);
                left.clear();
                control::search(&mut self.code, value, &cases, self.blocks[default], &mut left);
            }
            Terminator::Unreachable => {
                if !guards.is_failure(id) {
                    self.code.fail();
                }
                self.code.dead_end();
            }
        }
        self.note_exits(id, &left);
        Ok(())
    }

    fn note_exits(&mut self, from: BlockId, left: &[Block]) {
        let function = self.survey.function;
        let successors = function.blocks[from].terminator.successors().into_iter();
        let joins = successors.filter(|&to| !function.blocks[to].phis.is_empty());
        let joins: FxHashMap<Block, BlockId> = joins.map(|to| (self.blocks[to], to)).collect();
        for &exit in left {
            for to in self.code.function.blocks[exit].targets.iter().filter_map(|target| joins.get(target)) {
                let exits = self.exits.entry((from, *to)).or_default();
                if exits.last() != Some(&exit) {
                    exits.push(exit);
                }
            }
        }
    }

    fn connect_phis(&mut self, id: BlockId) -> Result<(), Error> {
        let mut position = 0;
        for phi in &self.survey.function.blocks[id].phis {
            let mut inputs = phi.inputs.clone();
            inputs.sort_by_key(|&(from, _)| from);
            inputs.dedup();
            for (from, input) in inputs {
                for exit in self.exits.get(&(from, id)).cloned().unwrap_or_default() {
                    self.code.resume(exit);
                    let vars = self.kept(input, phi.result).map_err(|refusal| refusal.on_line(phi.line))?;
                    let phis = &mut self.code.function.blocks[self.blocks[id]].phis[position..];
                    phis.iter_mut().zip(vars).for_each(|(phi, var)| phi.inputs.push((exit, var)));
                }
            }
            position += self.values[phi.result].len();
        }
        Ok(())
    }
}
