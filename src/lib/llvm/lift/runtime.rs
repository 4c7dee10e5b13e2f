//! The routines of the emitter's runtime, which stand for Bril instructions. Their bodies are never looked at.

use smallvec::smallvec;

use super::function::Translator;
use super::{Refusal, Vars, integers};
use crate::ir::{Op, Var};
use crate::llvm::read::instruction::{Argument, Instruction, Operand};
use crate::llvm::read::module::Function;
use crate::llvm::read::types::TypeId;
use crate::syntax::Type;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Routine {
    Print,
    Alloc,
    Free,
    PutByte,
    Exit,
    Fail,
}

impl Routine {
    /// The routine with this function's name and type.
    pub fn of(function: &Function) -> Option<Self> {
        let (routine, parameters, result): (_, Vec<TypeId>, _) = match function.name.strip_prefix("rt.")? {
            "alloc" => (Self::Alloc, vec![TypeId::I64; 2], TypeId::PTR),
            "free" => (Self::Free, vec![TypeId::PTR], TypeId::VOID),
            "putbyte" => (Self::PutByte, vec![TypeId::I64], TypeId::VOID),
            "exit" => (Self::Exit, vec![TypeId::I64], TypeId::VOID),
            "fail" => (Self::Fail, vec![TypeId::PTR], TypeId::VOID),
            "print" => (Self::Print, vec![], TypeId::VOID),
            name => (
                Self::Print,
                name.strip_prefix("print.")?.split('.').map(printed_type).collect::<Option<_>>()?,
                TypeId::VOID,
            ),
        };
        let matches = function.parameters.iter().map(|parameter| parameter.ty).eq(parameters);
        (matches && function.returns == result && !function.variadic).then_some(routine)
    }
}

fn printed_type(name: &str) -> Option<TypeId> {
    match name {
        "int" => Some(TypeId::I64),
        "bool" => Some(TypeId::I1),
        "float" => Some(TypeId::DOUBLE),
        "char" => Some(TypeId::I32),
        "ptr" => Some(TypeId::PTR),
        _ => None,
    }
}

impl Translator<'_, '_> {
    /// The arguments have the routine's types.
    pub fn routine(
        &mut self,
        routine: Routine,
        instruction: &Instruction,
        arguments: &[Argument],
    ) -> Result<Vars, Refusal> {
        let mut args: Vec<Var> = Vec::with_capacity(arguments.len());
        // The message of a failure is left behind, or it would bring flat memory with it.
        for argument in arguments.iter().filter(|_| routine != Routine::Fail) {
            let var = self.operand(argument.value)?;
            let is_character = self.survey.type_of(argument.value) == TypeId::I32;
            args.push(if is_character { integers::convert(&mut self.code, var, &Type::Char) } else { var });
        }
        match routine {
            Routine::Alloc => {
                return Ok(smallvec![match instruction.result.and_then(|result| self.cell(Operand::Value(result))) {
                    Some(cell) => self.code.produce(Op::Alloc, self.shapes.cell_type(cell).pointer_to(), &args[..1]),
                    None => self.code.library_value("region.alloc", &args),
                }]);
            }
            Routine::Free if self.code.as_int(args[0]) == Some(0) => {}
            Routine::Free if self.cell(arguments[0].value).is_none() => _ = self.code.library("region.free", &args),
            Routine::Free => self.code.effect(Op::Free, &args),
            Routine::Print => self.code.effect(Op::Print, &args),
            Routine::PutByte => self.code.effect(Op::PutByte, &args),
            Routine::Exit => self.code.effect(Op::Exit, &args),
            Routine::Fail => self.code.fail(),
        }
        Ok(Vars::new())
    }
}
