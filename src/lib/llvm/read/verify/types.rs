//! The types that each instruction takes and gives.

use crate::llvm::read::Error;
use crate::llvm::read::instruction::{Argument, Operand, Operation, Terminator};
use crate::llvm::read::module::{Attributes, Function, Module};
use crate::llvm::read::types::{Type, TypeId};

pub(super) fn check(module: &Module, function: &Function) -> Result<(), Error> {
    let checker = Checker { module, function };
    for parameter in &function.parameters {
        checker
            .attributes(parameter.ty, parameter.attributes)
            .map_err(|message| Error::on_line(function.line, message))?;
    }
    for block in function.blocks.values() {
        for instruction in &block.instructions {
            let result = instruction.result.map_or(TypeId::VOID, |result| function.values[result].ty);
            checker
                .operation(&instruction.operation, result)
                .map_err(|message| Error::on_line(instruction.line, message))?;
        }
        checker.terminator(&block.terminator).map_err(|message| Error::on_line(block.terminator_line, message))?;
    }
    Ok(())
}

struct Checker<'m> {
    module: &'m Module,
    function: &'m Function,
}

impl Checker<'_> {
    fn operation(&self, operation: &Operation, result: TypeId) -> Result<(), String> {
        match *operation {
            Operation::Binary { left, .. } => {
                self.require_of_lanes(left, "integer arithmetic needs integers", TypeId::is_int)
            }
            Operation::FloatBinary { left, .. }
            | Operation::FloatNegate(left)
            | Operation::FloatCompare { left, .. } => {
                self.require_of_lanes(left, "this instruction needs `float` or `double`", TypeId::is_floating)
            }
            Operation::Compare { left, .. } => {
                self.require_of_lanes(left, "`icmp` needs integers or pointers", |ty| ty.is_int() || ty == TypeId::PTR)
            }
            Operation::Cast { op, value, .. } if !op.converts(&self.module.types, self.type_of(value), result) => {
                let types = &self.module.types;
                Err(format!(
                    "this cast cannot turn `{}` into `{}`",
                    types.display(self.type_of(value)),
                    types.display(result)
                ))
            }
            Operation::Select { condition, if_false, .. } => {
                let for_each_lane = (TypeId::I1, self.module.types.lanes(result).1);
                let is_condition = |ty| ty == TypeId::I1 || self.module.types.lanes(ty) == for_each_lane;
                self.require(condition, "a condition must be `i1`", is_condition)?;
                self.require(if_false, "both choices of a `select` must have the type of the first", |ty| ty == result)
            }
            Operation::Alloca { count, .. } => {
                self.require(count, "the count of an `alloca` must be an integer", TypeId::is_int)
            }
            Operation::Call { callee, ref arguments } => self.call(callee, arguments, result),
            // The parser needed the types of the rest to be right.
            _ => Ok(()),
        }
    }

    fn call(&self, callee: Operand, arguments: &[Argument], result: TypeId) -> Result<(), String> {
        for argument in arguments {
            self.attributes(self.type_of(argument.value), argument.attributes)?;
        }
        let Some(callee) = self.module.as_function(callee).map(|id| &self.module.functions[id]) else { return Ok(()) };
        let Some(intrinsic) = callee.intrinsic else { return Ok(()) };
        let types: Vec<_> = arguments.iter().map(|argument| self.type_of(argument.value)).collect();
        let as_declared =
            result == callee.returns && callee.parameters.iter().map(|parameter| &parameter.ty).eq(&types);
        let lane = |ty| self.module.types.lanes(ty).0;
        let lanes: Vec<_> = types.iter().copied().map(lane).collect();
        if as_declared && intrinsic.accepts(&self.module.types, &lanes, lane(result)) {
            return Ok(());
        }
        Err(format!("the intrinsic `@{}` is called with the wrong types", callee.name))
    }

    fn attributes(&self, ty: TypeId, attributes: Attributes) -> Result<(), String> {
        match attributes.byval.or(attributes.sret).map(|pointee| &self.module.types[pointee]) {
            Some(Type::Unsupported(message)) => Err(message.clone()),
            Some(_) if ty != TypeId::PTR => Err("only a pointer can be `byval` or `sret`".into()),
            _ => Ok(()),
        }
    }

    fn terminator(&self, terminator: &Terminator) -> Result<(), String> {
        match *terminator {
            Terminator::Return(value) => {
                let (found, wanted) = (value.map_or(TypeId::VOID, |value| self.type_of(value)), self.function.returns);
                if found == wanted {
                    return Ok(());
                }
                let types = &self.module.types;
                Err(format!(
                    "`@{}` returns `{}`, not `{}`",
                    self.function.name,
                    types.display(wanted),
                    types.display(found)
                ))
            }
            Terminator::Branch { condition, .. } => {
                self.require(condition, "a condition must be `i1`", |ty| ty == TypeId::I1)
            }
            Terminator::Switch { value, .. } => self.require(value, "`switch` needs an integer", TypeId::is_int),
            Terminator::Jump(_) | Terminator::Unreachable => Ok(()),
        }
    }

    fn require(&self, operand: Operand, rule: &str, holds: impl Fn(TypeId) -> bool) -> Result<(), String> {
        let ty = self.type_of(operand);
        if holds(ty) { Ok(()) } else { Err(format!("{rule}, not `{}`", self.module.types.display(ty))) }
    }

    fn require_of_lanes(&self, operand: Operand, rule: &str, holds: impl Fn(TypeId) -> bool) -> Result<(), String> {
        self.require(operand, rule, |ty| holds(self.module.types.lanes(ty).0))
    }

    fn type_of(&self, operand: Operand) -> TypeId {
        self.module.type_of(self.function, operand)
    }
}
