//! Calls and returns.
//!
//! A struct that is a value travels as its scalars. Bril returns one value at most, so a struct comes back through
//! flat memory.

use cranelift_entity::EntityRef;
use smallvec::smallvec;

use super::builder::Builder;
use super::c::externals::{self, Heap};
use super::function::Translator;
use super::output::Output;
use super::{Refusal, Vars, flat, indirect, integers, intrinsics, library_calls};
use crate::ir::{Op, Var};
use crate::llvm::read::instruction::{Argument, Instruction, Operand};
use crate::llvm::read::intrinsic::Intrinsic;
use crate::llvm::read::module::{Function, FunctionId, ValueId};
use crate::llvm::read::types::TypeId;
use crate::syntax::Type;

/// The LLVM types of a call.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct CallType {
    pub arguments: Vec<TypeId>,
    pub result: TypeId,
}

impl CallType {
    /// Whether the callee gets what it expects. As on any machine, it may be given more, and its result ignored.
    pub fn suits(&self, callee: &Function) -> bool {
        self.arguments.len() >= callee.parameters.len()
            && callee.parameters.iter().zip(&self.arguments).all(|(parameter, &ty)| parameter.ty == ty)
            && (self.result == callee.returns || self.result == TypeId::VOID)
    }
}

impl Output<'_> {
    /// The Bril type of one scalar of a parameter.
    pub fn parameter_type(&self, function: FunctionId, parameter: ValueId, scalar: TypeId) -> Type {
        self.shapes.signature_type(
            &self.reach.module.functions[function],
            scalar,
            self.shapes.value(function, parameter),
        )
    }

    pub fn result_type(&self, id: FunctionId) -> Option<Type> {
        let function = &self.reach.module.functions[id];
        function
            .returns
            .scalar_bits()
            .map(|_| self.shapes.signature_type(function, function.returns, self.shapes.result(id)))
    }
}

impl Translator<'_, '_> {
    pub fn call(
        &mut self,
        instruction: &Instruction,
        callee: Operand,
        arguments: &[Argument],
    ) -> Result<Vars, Refusal> {
        let (survey, module) = (self.survey, self.survey.module);
        if survey.marks_lifetime(callee) {
            return Ok(Vars::new());
        }
        let types = arguments.iter().map(|argument| survey.type_of(argument.value));
        let ty = CallType { arguments: types.collect(), result: survey.result_type(instruction) };
        let direct = module.as_function(callee);
        if let Some(id) = direct {
            let function = &module.functions[id];
            if !ty.suits(function) {
                return Err(Refusal(format!("`@{}` is called with types other than its own", function.name)));
            }
            if let Some(routine) = self.code.output.reach.routine(id) {
                let is_exact = arguments.len() == function.parameters.len() && ty.result == function.returns;
                if is_exact {
                    return self.routine(routine, instruction, arguments);
                }
            }
            externals::check_constant_arguments(module, function, arguments)?;
        }

        let args: Vec<Vars> =
            arguments.iter().map(|argument| self.scalars(argument.value)).collect::<Result<_, _>>()?;
        let Some(id) = direct else {
            let target = self.operand(callee)?;
            return Ok(indirect::call_indirectly(&mut self.code, target, ty, &args));
        };
        match self.memory_call(instruction, &module.functions[id], arguments, &args) {
            Some(result) => Ok(result),
            None => call_function(&mut self.code, id, &ty, &args),
        }
    }

    /// The calls that depend on whether their pointers are typed, or on how they are aligned.
    fn memory_call(
        &mut self,
        instruction: &Instruction,
        callee: &Function,
        arguments: &[Argument],
        args: &[Vars],
    ) -> Option<Vars> {
        let cell = arguments
            .first()
            .filter(|first| self.survey.type_of(first.value) == TypeId::PTR)
            .and_then(|first| self.cell(first.value));
        match (callee.intrinsic, Heap::of(callee)) {
            (Some(intrinsic @ (Intrinsic::Memset | Intrinsic::Memcpy | Intrinsic::Memmove)), _) => {
                let (to, source) = (args[0][0], args[1][0]);
                let bytes =
                    integers::unsigned(&mut self.code, args[2][0], self.survey.type_of(arguments[2].value).int_bits()?);
                let [to_align, from_align] = [0, 1].map(|index| arguments[index].attributes.align.max(1));
                let may_overlap = intrinsic == Intrinsic::Memmove;
                match (intrinsic, cell) {
                    (Intrinsic::Memset, Some(cell)) => self.fill(cell, to, self.code.as_int(source)? as u8, bytes),
                    (Intrinsic::Memset, None) => flat::fill_bytes(&mut self.code, to, source, bytes, to_align),
                    (_, Some(cell)) => self.copy(cell, to, source, bytes, may_overlap),
                    (_, None) => {
                        flat::copy_bytes(&mut self.code, to, source, bytes, to_align.min(from_align), may_overlap)
                    }
                }
                Some(Vars::new())
            }
            (_, Some(Heap::Free)) => {
                cell?;
                self.code.effect(Op::Free, &args[0]);
                Some(Vars::new())
            }
            (_, Some(heap)) => {
                let cell = self.cell(Operand::Value(instruction.result?))?;
                let size = match heap {
                    Heap::Calloc => self.code.library_value("heap.product", &[args[0][0], args[1][0]]),
                    _ => args[0][0],
                };
                let size = flat::clamp_size(&mut self.code, size, 1);
                Some(smallvec![self.cleared_region(cell, size)])
            }
            _ => None,
        }
    }
}

/// Calls a function that the call's type suits, whether it is lifted, an intrinsic or in the library.
pub fn call_function(code: &mut Builder, id: FunctionId, ty: &CallType, args: &[Vars]) -> Result<Vars, Refusal> {
    let module = code.output.reach.module;
    let function = &module.functions[id];
    if let Some(intrinsic) = function.intrinsic {
        let result = any_intrinsic(code, intrinsic, ty, &args.iter().flatten().copied().collect::<Vars>());
        return result.ok_or_else(|| externals::unknown_function(&function.name));
    }
    if !code.output.reach.is_lifted(id) {
        return library_calls::call_external(code, function, ty, args);
    }
    let mut passed = code.context().to_vec();
    for (index, (parameter, vars)) in function.parameters.iter().zip(args).enumerate() {
        for ((_, scalar), &var) in module.types.scalars(parameter.ty).into_iter().zip(vars) {
            let wanted = code.output.parameter_type(id, ValueId::new(index), scalar);
            passed.push(integers::convert(code, var, &wanted));
        }
    }
    let result = code.call(code.output.lifted(id), &passed, code.output.result_type(id));
    Ok(returned_value(code, ty.result, result))
}

fn any_intrinsic(code: &mut Builder, intrinsic: Intrinsic, ty: &CallType, args: &[Var]) -> Option<Vars> {
    match intrinsic {
        Intrinsic::Assume | Intrinsic::Nothing => {}
        Intrinsic::Trap => code.fail(),
        Intrinsic::StackSave => return Some(smallvec![code.read(code.memory.stack)]),
        Intrinsic::StackRestore => code.write(code.memory.stack, args[0]),
        Intrinsic::LoadRelative => {
            let offset = integers::signed(code, args[1]);
            let entry = code.op(Op::Add, &[args[0], offset]);
            let distance = flat::load_value(code, entry, TypeId::I32, 4)[0];
            return Some(smallvec![code.op(Op::Add, &[args[0], distance])]);
        }
        _ => return intrinsics::intrinsic(code, intrinsic, *ty.arguments.first()?, args, ty.result),
    }
    Some(Vars::new())
}

/// Ends the block by returning a value of any type.
pub fn return_value(code: &mut Builder, ty: TypeId, vars: &[Var]) {
    let scalar = code.function.return_type.clone().map(|wanted| integers::convert(code, vars[0], &wanted));
    if scalar.is_none() && ty != TypeId::VOID {
        let area = flat::transfer_area(code, code.output.reach.module.types.size(ty));
        flat::store_value(code, area, ty, vars, 8);
    }
    code.ret(scalar);
}

/// The value that a call has just returned, given the result of its instruction.
pub fn returned_value(code: &mut Builder, ty: TypeId, result: Option<Var>) -> Vars {
    if ty == TypeId::VOID || result.is_some() {
        return result.into_iter().collect();
    }
    let area = flat::transfer_area(code, code.output.reach.module.types.size(ty));
    flat::load_value(code, area, ty, 8)
}
