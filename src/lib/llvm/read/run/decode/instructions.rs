//! Turns one instruction into operations.

use super::{Decoder, UNDEF, ZERO};
use crate::llvm::read::instruction::{Argument, BinaryOp, Flags, Instruction, Operand, Operation, ScaledIndex};
use crate::llvm::read::intrinsic::Intrinsic;
use crate::llvm::read::run::arithmetic::Comparison;
use crate::llvm::read::run::code::{Access, Address, Call, IntrinsicCall, Op, Operands, Register, Source, Term};
use crate::llvm::read::run::word::Word;
use crate::llvm::read::types::TypeId;

/// The width of a scalar, or 0.
fn width(ty: TypeId) -> u8 {
    ty.scalar_bits().unwrap_or(0) as u8
}

impl Decoder<'_> {
    pub(super) fn instruction(&mut self, instruction: &Instruction) {
        let (to, ty) = match instruction.result {
            Some(result) => (self.frame.registers[result], self.function.values[result].ty),
            None => (0, TypeId::VOID),
        };
        let types = &self.module.types;
        let scalars = types.scalar_count(ty) as u32;
        let op = match instruction.operation {
            Operation::Binary { op, flags, left, right } => {
                let operands = self.operands(to, flags, left, right);
                match op {
                    BinaryOp::Add => Op::Add(operands),
                    BinaryOp::Sub => Op::Sub(operands),
                    BinaryOp::Mul => Op::Mul(operands),
                    _ => Op::Binary(op, operands),
                }
            }
            Operation::FloatBinary { op, left, right } => {
                Op::FloatBinary(op, self.operands(to, Flags::NONE, left, right))
            }
            Operation::FloatNegate(value) => {
                let sign = Source::constant(self.code.constants.len());
                self.code.constants.push(Word::new(1 << (width(ty) - 1)));
                Op::Binary(BinaryOp::Xor, Operands { right: sign, ..self.operands(to, Flags::NONE, value, value) })
            }
            Operation::Compare { predicate, flags, left, right } => {
                Op::Compare(Comparison::of_integers(predicate), self.operands(to, flags, left, right))
            }
            Operation::FloatCompare { predicate, left, right } => {
                Op::FloatCompare(Comparison::of_floats(predicate), self.operands(to, Flags::NONE, left, right))
            }
            Operation::Cast { op, flags, value } => Op::Cast {
                op,
                flags,
                from_width: width(self.type_of(value)),
                to_width: width(ty),
                to,
                from: self.source(value),
            },
            Operation::Select { condition, if_true, if_false } => {
                let [condition, if_true, if_false] = [condition, if_true, if_false].map(|operand| self.source(operand));
                return (0..scalars).for_each(|n| {
                    self.emit(Op::Select {
                        to: to + n,
                        condition,
                        if_true: if_true.plus(n),
                        if_false: if_false.plus(n),
                    });
                });
            }
            Operation::Freeze(value) => {
                let from = self.source(value);
                return (0..scalars).for_each(|n| self.emit(Op::Freeze { to: to + n, from: from.plus(n) }));
            }
            Operation::Alloca { .. }
                if instruction.result.is_some_and(|result| self.frame.promoted.contains(result)) =>
            {
                Op::Copy { to, from: UNDEF }
            }
            Operation::Alloca { ty, count, .. } => Op::Alloca { to, count: self.source(count), size: types.size(ty) },
            Operation::Load { pointer, align, noundef } => match self.promoted(pointer) {
                Some(local) if noundef => Op::CopyDefined { to, from: Source::register(local) },
                Some(local) => Op::Copy { to, from: Source::register(local) },
                None => return self.access(ty, pointer, align, |n, access| Op::Load { to: to + n, access, noundef }),
            },
            Operation::Store { value, pointer, align } => match (self.promoted(pointer), self.source(value)) {
                (Some(to), from) => Op::Copy { to, from },
                (None, from) => {
                    return self.access(self.type_of(value), pointer, align, |n, access| Op::Store {
                        value: from.plus(n),
                        access,
                    });
                }
            },
            Operation::GetElementPtr { flags, base, offset, ref scaled, .. } => {
                let terms = scaled.iter().map(|term| self.term(term)).collect();
                Op::Address(Box::new(Address { to, base: self.source(base), flags, offset, terms }))
            }
            Operation::ExtractValue { aggregate, ref indices } => {
                let from = self.source(aggregate).plus(self.position(aggregate, indices));
                return self.copy(to, from, scalars);
            }
            Operation::InsertValue { aggregate, value, ref indices } => {
                let (whole, part) = (self.source(aggregate), self.source(value));
                self.copy(to, whole, scalars);
                return self.copy(to + self.position(aggregate, indices), part, self.scalar_count(value));
            }
            Operation::Call { callee, ref arguments } => self.call(to, ty, callee, arguments),
            Operation::Compound { .. } => unreachable!("the module has been legalised"),
        };
        self.emit(op);
    }

    fn operands(&mut self, to: Register, flags: Flags, left: Operand, right: Operand) -> Operands {
        Operands { to, flags, width: width(self.type_of(left)), left: self.source(left), right: self.source(right) }
    }

    fn term(&mut self, &ScaledIndex { index, stride }: &ScaledIndex) -> Term {
        Term { index: self.source(index), width: width(self.type_of(index)).into(), stride: stride as i64 }
    }

    /// The register that holds the contents of a local, if one does.
    fn promoted(&self, pointer: Operand) -> Option<Register> {
        pointer.as_value().filter(|&value| self.frame.promoted.contains(value)).map(|value| self.frame.registers[value])
    }

    /// Loads or stores each scalar of a value.
    fn access(&mut self, ty: TypeId, pointer: Operand, align: u64, op: impl Fn(u32, Access) -> Op) {
        let (pointer, misalignment) = (self.source(pointer), (align - 1) as u16);
        for (n, (offset, scalar)) in (0..).zip(self.module.types.scalars(ty)) {
            self.emit(op(n, Access { pointer, offset: offset as u16, width: width(scalar), misalignment }));
        }
    }

    /// Which scalar of an aggregate a member starts at.
    fn position(&self, aggregate: Operand, indices: &[u32]) -> u32 {
        self.module.types.follow(self.type_of(aggregate), indices).expect("the parser followed the indices").0 as u32
    }

    fn call(&mut self, to: Register, returns: TypeId, callee: Operand, arguments: &[Argument]) -> Op {
        let module = self.module;
        let known = module.as_function(callee).map(|id| (id, &module.functions[id]));
        if let Some(intrinsic) = known.and_then(|(_, function)| function.intrinsic) {
            return self.intrinsic(to, returns, intrinsic, arguments);
        }
        let mut call = Box::new(Call {
            to,
            arguments: Vec::new(),
            argument_types: Vec::new(),
            fixed_count: arguments.iter().filter(|argument| !argument.variadic).count(),
            returns,
            frame_size: self.frame.size as u32,
        });
        for (index, argument) in arguments.iter().enumerate() {
            let parameter = known.and_then(|(_, function)| function.parameters.get(index));
            if argument.attributes.noundef || parameter.is_some_and(|parameter| parameter.attributes.noundef) {
                self.require_defined(argument.value, &"a `noundef` argument");
            }
            let first = self.source(argument.value);
            call.arguments.extend((0..self.scalar_count(argument.value)).map(|n| first.plus(n)));
            call.argument_types.push(self.type_of(argument.value));
        }
        match known.map(|(id, function)| (id, call.check(function, self.code.functions[id]))) {
            Some((id, Ok(()))) => Op::Call(id, call),
            Some((_, Err(stop))) => Op::Fail(Box::new(stop)),
            None => Op::CallPointer(self.source(callee), call),
        }
    }

    fn intrinsic(&mut self, to: Register, returns: TypeId, intrinsic: Intrinsic, mut arguments: &[Argument]) -> Op {
        match intrinsic {
            Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd => arguments = &arguments[arguments.len() - 1..],
            Intrinsic::Nothing | Intrinsic::Trap | Intrinsic::IsConstant => arguments = &[],
            _ => {}
        }
        let first_width = arguments.first().map_or(0, |argument| width(self.type_of(argument.value)));
        let arguments =
            std::array::from_fn(|index| arguments.get(index).map_or(ZERO, |argument| self.source(argument.value)));
        let widths = (first_width.into(), width(returns).into());
        Op::Intrinsic(Box::new(IntrinsicCall { intrinsic, to, arguments, widths }))
    }
}
