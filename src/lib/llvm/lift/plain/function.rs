//! Translates one function, an instruction at a time.
//!
//! A local whose address is never taken is a Bril variable. Phis are written as `set` and `get`, which need no labels.
//! Every `ret` jumps to one exit, which frees the function's own regions.

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};

use super::arguments::Arguments;
use super::arithmetic::{self, Integer};
use super::pointers::address_of;
use super::writer::{Writer, identifier, number_type};
use super::{Attempt, MARKER, Unit, calls, globals, memory, print, refusal};
use crate::ir::{FreshNames, Op};
use crate::llvm::lift::classes::Node;
use crate::llvm::lift::survey::Survey;
use crate::llvm::read::instruction::{CastOp, FloatOp, Instruction, Operand, Operation, Terminator};
use crate::llvm::read::module::{BlockId, ConstantKind, FunctionId, GlobalId, ValueId, sign_extend};
use crate::llvm::read::types::TypeId;
use crate::syntax::{self, Code, Literal, Name, Parameter, Type};

/// One function on its way to Bril.
pub(super) struct Translation<'m> {
    pub id: FunctionId,
    pub survey: &'m Survey<'m>,
    pub out: Writer,
    pub arguments: Arguments,
    pub parameters: Vec<Parameter>,
    /// The globals that it mentions.
    pub globals: Vec<GlobalId>,
    /// Its calls to functions of the program: the index in the code, and the callee.
    pub calls: Vec<(usize, FunctionId)>,
    /// The regions to free at the exit.
    pub owned: Vec<Name>,
    /// Those of them that the entry does not allocate, so that a stand-in must be there to free.
    pub allocated_later: Vec<(Name, Type)>,
    /// The block being translated.
    pub block: BlockId,
    pub unfinished: print::Unfinished,
    pub is_read: EntitySet<ValueId>,
    pub values: SecondaryMap<ValueId, Name>,
    pub result: Name,
    pub return_type: Option<Type>,
    labels: FreshNames,
    blocks: SecondaryMap<BlockId, Name>,
    exit: Name,
}

pub(super) fn translate<'m>(unit: &mut Unit, id: FunctionId, survey: &'m Survey<'m>) -> Translation<'m> {
    let mut it = Translation::new(unit, id, survey);
    attempt(unit, &mut it, survey.function.line, |unit, it| signature(unit, it));
    for (block, data) in survey.function.blocks.iter() {
        it.block = block;
        it.out.code.push(Code::label(it.blocks[block].clone()));
        for phi in &data.phis {
            attempt(unit, &mut it, phi.line, |unit, it| {
                let ty = it.type_of(unit, phi.result)?;
                it.out.assign(&it.values[phi.result], ty, Op::Get, &[]);
                Ok(())
            });
        }
        for instruction in &data.instructions {
            attempt(unit, &mut it, instruction.line, |unit, it| translate_instruction(unit, it, instruction));
        }
        print::refuse_unfinished(unit, &mut it);
        attempt(unit, &mut it, data.terminator_line, |unit, it| leave_block(unit, it, &data.terminator));
    }
    it.out.code.push(Code::label(it.exit.clone()));
    it
}

/// Runs one step of the translation, and leaves a marker if it fails.
pub(super) fn attempt(
    unit: &mut Unit,
    it: &mut Translation,
    line: u32,
    step: impl FnOnce(&mut Unit, &mut Translation) -> Attempt<()>,
) {
    if let Err(what) = step(unit, it) {
        let value = Some(Literal::Int(unit.refusals.len() as i64));
        unit.refusals.push(refusal(unit.reach.module, it.id, line, &what));
        it.out.push(syntax::Instruction { op: MARKER.into(), value, ..Default::default() });
    }
}

impl<'m> Translation<'m> {
    fn new(unit: &Unit, id: FunctionId, survey: &'m Survey<'m>) -> Self {
        let (function, module) = (survey.function, survey.module);
        let mut out = Writer::default();
        unit.global_names.values().for_each(|name| _ = out.names.reserve(name));

        let name_in_c = |value: ValueId| {
            let name = &function.values[value].name;
            identifier(module.debug_info.variable(&function.name, name).unwrap_or(name.trim_end_matches(".addr")))
        };
        // What is stored in a variable is named after it, since the copy will go and only this name will stay.
        let mut wanted: SecondaryMap<ValueId, Option<Name>> = SecondaryMap::new();
        let mut is_read = EntitySet::new();
        for block in function.blocks.values() {
            let inputs = block.phis.iter().flat_map(|phi| phi.inputs.iter().map(|&(_, input)| input));
            let operands = block.instructions.iter().flat_map(|it| it.operation.operands());
            is_read.extend(inputs.chain(operands).chain(block.terminator.operand()).filter_map(Operand::as_value));
            for instruction in block.instructions.iter().rev() {
                let (value, name) = match instruction.operation {
                    Operation::Store { value, pointer, .. } => (value, survey.variable(pointer).map(name_in_c)),
                    Operation::Cast { op: CastOp::SExt, value, .. } => {
                        (value, instruction.result.and_then(|result| wanted[result].clone()))
                    }
                    _ => continue,
                };
                value.as_value().into_iter().for_each(|value| wanted[value] = wanted[value].take().or(name.clone()));
            }
        }
        let is_main = id == unit.reach.entry;
        let arguments = if is_main { Arguments::of_main(survey) } else { Arguments::default() };
        let mut parameters = Vec::new();
        for index in 1..=i64::from(if is_main { unit.int_args } else { 0 }) {
            let mut reads =
                survey.instructions().filter(|it| calls::argument_read(survey, &arguments, it) == Some(index));
            let name = reads.find_map(|read| wanted[read.result?].clone());
            parameters.push(Parameter::new(out.fresh(&name.unwrap_or(format!("arg{index}").into())), Type::Int));
        }
        let mut values = SecondaryMap::new();
        for value in function.values.keys() {
            values[value] = out.fresh(&wanted[value].take().unwrap_or_else(|| name_in_c(value)));
        }

        let (mut labels, mut blocks) = (FreshNames::default(), SecondaryMap::new());
        for (block, data) in function.blocks.iter() {
            let is_numbered = data.name.starts_with(|first: char| first.is_ascii_digit());
            blocks[block] = labels.fresh(&identifier(&format!("{}{}", if is_numbered { "b" } else { "" }, data.name)));
        }
        Self {
            result: out.fresh("result"),
            exit: labels.fresh(&"exit".into()),
            id,
            survey,
            out,
            arguments,
            parameters,
            globals: vec![],
            calls: vec![],
            owned: vec![],
            allocated_later: vec![],
            block: BlockId::ENTRY,
            unfinished: print::Unfinished::default(),
            is_read,
            values,
            return_type: None,
            labels,
            blocks,
        }
    }

    pub fn type_of(&self, unit: &Unit, value: ValueId) -> Attempt<Type> {
        unit.pointers.bril_type(self.survey.function.values[value].ty, unit.pointers.value(self.id, value))
    }

    /// The variable that holds an operand. A null takes its type from the class that it goes `to`.
    pub fn operand(&mut self, unit: &Unit, operand: Operand, to: Node) -> Attempt<Name> {
        let (module, ty) = (self.survey.module, self.survey.type_of(operand));
        let constant = match operand {
            _ if self.arguments.of(operand).is_some() => return Err("a use of `argv` but `atoi(argv[N])`".into()),
            _ if print::is_stderr(self.survey, operand) => return Err("this use of `stderr`".into()),
            Operand::Value(value) => return Ok(self.values[value].clone()),
            Operand::Constant(constant) => constant,
        };
        if let Some((global, offset)) = address_of(module, constant) {
            return globals::address(unit, self, global, offset);
        }
        let bril_type = unit.pointers.bril_type(ty, to);
        Ok(match module.constants[constant].kind {
            ConstantKind::Function(_) => return Err("a pointer to a function".into()),
            ConstantKind::Null | ConstantKind::Undef | ConstantKind::Poison => self.out.zero(&bril_type?),
            ConstantKind::Int(bits) if ty == TypeId::I1 => self.out.bool(bits != 0),
            ConstantKind::Float(bits) => bril_type.map(|_| self.out.float(f64::from_bits(bits)))?,
            _ => self.out.int(module.as_signed(operand).ok_or("a constant that is computed from an address")?),
        })
    }

    /// Like [`operand`](Self::operand), where null would mean nothing.
    pub fn number(&mut self, unit: &Unit, operand: Operand) -> Attempt<Name> {
        self.operand(unit, operand, Node::default())
    }

    fn integer(&mut self, unit: &Unit, operand: Operand) -> Attempt<Integer> {
        Ok(Integer { name: self.number(unit, operand)?, literal: self.survey.module.as_signed(operand) })
    }

    pub fn new_label(&mut self, wanted: &str) -> Name {
        self.labels.fresh(&wanted.into())
    }

    /// Leaves the function. Bril has no exit status, so `main` fails if it would not be zero.
    pub fn leave(&mut self, unit: &Unit, value: Option<Operand>) -> Attempt<()> {
        let value = value.map(|value| self.operand(unit, value, unit.pointers.result(self.id))).transpose()?;
        match (value, self.return_type.clone()) {
            (Some(value), Some(ty)) => self.out.assign(&self.result, ty, Op::Id, &[&value]),
            (Some(status), None) => {
                let (is_success, failure) = (self.out.op_with(Op::Eq, &status, 0), self.new_label("failure"));
                self.out.jump(Op::Br, &[&is_success], &[&self.exit, &failure]);
                self.out.code.push(Code::label(failure));
                self.out.fail("the_exit_status_is_not_zero");
            }
            (None, _) => {}
        }
        self.out.jump(Op::Jmp, &[], &[&self.exit]);
        Ok(())
    }
}

fn signature(unit: &Unit, it: &mut Translation) -> Attempt<()> {
    let function = it.survey.function;
    if it.id == unit.reach.entry {
        if function.parameters.len() > 2 || function.parameters.first().is_some_and(|it| it.ty != TypeId::I32) {
            return Err("a `main` with parameters other than `argc` and `argv`".into());
        }
        if !function.parameters.is_empty() {
            let count = it.out.int(i64::from(unit.int_args) + 1);
            it.out.name_result(&it.values[ValueId::new(0)], Type::Int, &count, 0);
        }
        return Ok(());
    }
    for (index, parameter) in function.parameters.iter().enumerate() {
        if parameter.attributes.byval.is_some() {
            return Err("a struct that is passed by value".into());
        }
        let value = ValueId::new(index);
        it.parameters.push(Parameter::new(it.values[value].clone(), it.type_of(unit, value)?));
    }
    if function.returns != TypeId::VOID {
        it.return_type = Some(unit.pointers.bril_type(function.returns, unit.pointers.result(it.id))?);
    }
    if function.variadic { Err("a function with `...`".into()) } else { Ok(()) }
}

fn translate_instruction(unit: &mut Unit, it: &mut Translation, instruction: &Instruction) -> Attempt<()> {
    let is_stderr = instruction.result.is_some_and(|result| print::is_stderr(it.survey, Operand::Value(result)));
    if is_stderr || it.arguments.hands_on(it.survey, instruction) {
        return Ok(());
    }
    let (start, ty) = (it.out.code.len(), it.survey.result_type(instruction));
    let node = instruction.result.map_or_else(Node::default, |result| unit.pointers.value(it.id, result));
    let value = match instruction.operation {
        Operation::Alloca { ty, count, .. } => return memory::allocate_local(unit, it, instruction, ty, count),
        Operation::Load { pointer, .. } => Some(memory::load(unit, it, pointer, ty)?),
        Operation::Store { value, pointer, .. } => return memory::store(unit, it, pointer, value),
        Operation::GetElementPtr { base, offset, ref scaled, .. } => {
            Some(memory::element(unit, it, node, base, offset, scaled)?)
        }
        Operation::Call { callee, ref arguments } => calls::translate(unit, it, instruction, callee, arguments)?,
        Operation::Compare { predicate, left, right, .. } if it.survey.type_of(left) == TypeId::PTR => {
            Some(memory::compare_pointers(unit, it, predicate, left, right)?)
        }
        Operation::Select { condition, if_true, if_false } => {
            let condition = it.number(unit, condition)?;
            let (yes, no) = (it.operand(unit, if_true, node)?, it.operand(unit, if_false, node)?);
            Some(it.out.typed(unit.pointers.bril_type(ty, node)?, Op::Select, &[&condition, &yes, &no]))
        }
        ref operation => Some(compute(unit, it, operation, ty)?),
    };
    if let (Some(result), Some(value)) = (instruction.result, value) {
        let ty = it.type_of(unit, result)?;
        it.out.name_result(&it.values[result], ty, &value, start);
    }
    Ok(())
}

/// An operation on numbers, whose result has the type `ty`.
fn compute(unit: &Unit, it: &mut Translation, operation: &Operation, ty: TypeId) -> Attempt<Name> {
    let types = operation.operands().into_iter().map(|operand| it.survey.type_of(operand));
    for ty in types.chain([ty]) {
        if ty == TypeId::PTR {
            return Err("a pointer that is taken for a number, as in the difference of two".into());
        }
        number_type(ty)?;
    }
    let width = |ty: TypeId| ty.scalar_bits().unwrap_or(0);
    let computed = match *operation {
        Operation::Binary { op, flags, left, right } => {
            let (a, b) = (it.number(unit, left)?, it.integer(unit, right)?);
            match width(ty) {
                1 => arithmetic::logical(&mut it.out, op, &a, &b),
                width => Some(arithmetic::binary(&mut it.out, op, flags, width, &a, &b)),
            }
        }
        Operation::FloatBinary { op, left, right } => {
            let (a, b) = (it.number(unit, left)?, it.number(unit, right)?);
            let ops = [(FloatOp::Add, Op::FAdd), (FloatOp::Sub, Op::FSub), (FloatOp::Mul, Op::FMul)];
            let found = ops.into_iter().chain([(FloatOp::Div, Op::FDiv)]).find(|(it, _)| *it == op);
            found.map(|(_, op)| it.out.op(op, &[&a, &b]))
        }
        // Subtracting from zero would give zero the wrong sign.
        Operation::FloatNegate(value) => {
            let (value, minus_one) = (it.number(unit, value)?, it.out.float(-1.0));
            Some(it.out.op(Op::FMul, &[&value, &minus_one]))
        }
        Operation::Compare { predicate, left, right, .. } if it.survey.type_of(left) != TypeId::I1 => {
            let (a, b) = (it.number(unit, left)?, it.number(unit, right)?);
            Some(arithmetic::compare(&mut it.out, predicate, &a, &b))
        }
        Operation::FloatCompare { predicate, left, right } => {
            let (a, b) = (it.number(unit, left)?, it.number(unit, right)?);
            Some(arithmetic::compare_floats(&mut it.out, predicate, &a, &b))
        }
        Operation::Cast { op, value, .. } => {
            let (from, value) = (width(it.survey.type_of(value)), it.number(unit, value)?);
            arithmetic::convert(&mut it.out, op, &value, from, width(ty))
        }
        _ => None,
    };
    computed.ok_or_else(|| "this operation".into())
}

fn leave_block(unit: &Unit, it: &mut Translation, terminator: &Terminator) -> Attempt<()> {
    for successor in terminator.successors() {
        for phi in &it.survey.function.blocks[successor].phis {
            if let Some(&(_, input)) = phi.inputs.iter().find(|(from, _)| *from == it.block) {
                let input = it.operand(unit, input, unit.pointers.value(it.id, phi.result))?;
                it.out.effect(Op::Set, &[&it.values[phi.result], &input]);
            }
        }
    }
    match *terminator {
        Terminator::Return(value) => return it.leave(unit, value),
        Terminator::Unreachable => return it.leave(unit, None),
        Terminator::Jump(target) => it.out.jump(Op::Jmp, &[], &[&it.blocks[target]]),
        Terminator::Branch { condition, if_true, if_false } => {
            let condition = it.number(unit, condition)?;
            it.out.jump(Op::Br, &[&condition], &[&it.blocks[if_true], &it.blocks[if_false]]);
        }
        Terminator::Switch { value, default, ref cases } => {
            let width = it.survey.type_of(value).int_bits().filter(|&width| width > 1).ok_or("this `switch`")?;
            let value = it.number(unit, value)?;
            for &(case, target) in cases {
                let case = sign_extend(case, width);
                let (matches, next) = (it.out.op_with(Op::Eq, &value, case), it.new_label("case"));
                it.out.jump(Op::Br, &[&matches], &[&it.blocks[target], &next]);
                it.out.code.push(Code::label(next));
            }
            it.out.jump(Op::Jmp, &[], &[&it.blocks[default]]);
        }
    }
    Ok(())
}
