//! Writes straight-line Bril, making up a name for each intermediate value.

use super::Attempt;
use crate::ir::{Constant, ERROR_PREFIX, FreshNames, Op};
use crate::llvm::read::types::TypeId;
use crate::syntax::{Code, Instruction, Literal, Name, Type};

#[derive(Default)]
pub(super) struct Writer {
    pub code: Vec<Code>,
    pub names: FreshNames,
    temporaries: usize,
}

/// The Bril type of an LLVM number.
pub(super) fn number_type(ty: TypeId) -> Attempt<Type> {
    match ty {
        TypeId::I1 => Ok(Type::Bool),
        TypeId::DOUBLE => Ok(Type::Float),
        TypeId::FLOAT => Err("`float`; use `double`".into()),
        _ if ty.is_int() => Ok(Type::Int),
        _ => Err("a struct, a vector or an `__int128` as one value".into()),
    }
}

/// `name` as Bril's own text parser would take it.
pub(super) fn identifier(name: &str) -> Name {
    let is_legal = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let cleaned = name.trim_start_matches('.').replace(|letter| !is_legal(letter), "_");
    if cleaned.starts_with(|first: char| !first.is_ascii_digit()) { cleaned } else { format!("v{cleaned}") }.into()
}

impl Writer {
    pub fn fresh(&mut self, wanted: &str) -> Name {
        self.names.fresh(&wanted.into())
    }

    pub fn temporary(&mut self) -> Name {
        self.temporaries += 1;
        self.fresh(&format!("t{}", self.temporaries))
    }

    pub fn push(&mut self, instruction: Instruction) {
        self.code.push(instruction.into());
    }

    pub fn effect(&mut self, op: Op, args: &[&Name]) {
        self.push(Instruction::effect(op.name(), args.iter().copied().cloned()));
    }

    pub fn assign(&mut self, dest: &Name, ty: Type, op: Op, args: &[&Name]) {
        self.push(Instruction::assign(dest.clone(), ty, op.name(), args.iter().copied().cloned()));
    }

    pub fn typed(&mut self, ty: Type, op: Op, args: &[&Name]) -> Name {
        let dest = self.temporary();
        self.assign(&dest, ty, op, args);
        dest
    }

    /// For an operation whose result always has the same type.
    pub fn op(&mut self, op: Op, args: &[&Name]) -> Name {
        let ty = op.info().result.and_then(|slot| slot.resolve(None)).expect("the table gives the type");
        self.typed(ty, op, args)
    }

    /// `left op right`, where `right` is a literal.
    pub fn op_with(&mut self, op: Op, left: &Name, right: i64) -> Name {
        let right = self.int(right);
        self.op(op, &[left, &right])
    }

    pub fn jump(&mut self, op: Op, args: &[&Name], labels: &[&Name]) {
        let [args, labels] = [args, labels].map(|names| names.iter().copied().cloned().collect());
        self.push(Instruction { op: op.name().into(), args, labels, ..Instruction::default() });
    }

    /// Gives the result, which for a function that has none is a name that nothing assigns.
    pub fn call(&mut self, callee: &str, ty: Option<Type>, args: &[&Name]) -> Name {
        let (result, call) = (self.temporary(), Instruction::effect("call", args.iter().copied().cloned()));
        self.push(Instruction { dest: ty.is_some().then(|| result.clone()), ty, funcs: vec![callee.into()], ..call });
        result
    }

    /// Calls one of `routines.bril` that gives an `int`.
    pub fn routine(&mut self, name: &str, args: &[&Name]) -> Name {
        self.call(name, Some(Type::Int), args)
    }

    fn literal(&mut self, name: &str, ty: Type, value: Literal) -> Name {
        let dest = self.fresh(name);
        self.push(Instruction::constant(dest.clone(), ty, value));
        dest
    }

    pub fn int(&mut self, number: i64) -> Name {
        if Constant::Int(number).is_portable() {
            return self.literal(&format!("c{number}").replace('-', "_"), Type::Int, Literal::Int(number));
        }
        // `brili` would round it, but reads each half exactly.
        let high = self.int(number >> 32);
        let high = self.op_with(Op::Mul, &high, 1 << 32);
        self.op_with(Op::Add, &high, number & 0xffff_ffff)
    }

    pub fn bool(&mut self, truth: bool) -> Name {
        self.literal(if truth { "yes" } else { "no" }, Type::Bool, Literal::Bool(truth))
    }

    pub fn float(&mut self, number: f64) -> Name {
        // JSON has no infinity or NaN, and JavaScript loses the sign of a zero.
        let (dividend, divisor) = match number {
            _ if number.is_nan() => (0.0, 0.0),
            _ if number.is_infinite() => (number.signum(), 0.0),
            0.0 if number.is_sign_negative() => (0.0, -1.0),
            _ => return self.literal("f", Type::Float, Literal::Float(number)),
        };
        let (dividend, divisor) = (self.float(dividend), self.float(divisor));
        self.op(Op::FDiv, &[&dividend, &divisor])
    }

    /// Zero, or for a pointer the nearest that standard Bril has to null: one that is already freed.
    pub fn zero(&mut self, ty: &Type) -> Name {
        match ty {
            Type::Bool => self.bool(false),
            Type::Float => self.float(0.0),
            Type::Ptr(_) => {
                let (one, null) = (self.int(1), self.fresh("null"));
                self.assign(&null, ty.clone(), Op::Alloc, &[&one]);
                self.effect(Op::Free, &[&null]);
                null
            }
            _ => self.int(0),
        }
    }

    /// Ends the run with an error, in the way that [`ERROR_PREFIX`] describes.
    pub fn fail(&mut self, words: &str) {
        let (zero, error) = (self.int(0), self.fresh(&format!("{ERROR_PREFIX}{words}")));
        self.assign(&error, Type::Int, Op::Div, &[&zero, &zero]);
    }

    /// Gives `value` the name `dest`. If the code written since `start` ends by computing it, that needs no copy.
    /// A constant keeps its own name, because it will come to be shared.
    pub fn name_result(&mut self, dest: &Name, ty: Type, value: &Name, start: usize) {
        match self.code[start..].last_mut() {
            Some(Code::Instruction(last)) if last.dest.as_ref() == Some(value) && last.value.is_none() => {
                last.dest = Some(dest.clone())
            }
            _ => self.assign(dest, ty, Op::Id, &[value]),
        }
    }
}
