//! LLVM's integers of every width, in Bril's one.
//!
//! An `i1` is a `bool`. Any other is an `int` that holds its value sign-extended, so signed comparison and division
//! need nothing more. Sums, products and bitwise operations do not look at the high bits of their operands, so a
//! chain of them works on the unextended results, and only the extensions that something else reads survive.
//!
//! Arithmetic wraps even where `nsw` would excuse it from doing so, because native code does too.

use super::builder::Builder;
use super::shapes::plain_type;
use crate::ir::{Constant, Op, Var};
use crate::llvm::read::instruction::{BinaryOp, CastOp, Flags, Predicate};
use crate::llvm::read::types::TypeId;
use crate::syntax::Type;

/// The number whose low `bits` are ones.
pub fn mask(bits: u32) -> i64 {
    (u64::MAX >> (64 - bits)) as i64
}

impl Builder<'_, '_> {
    /// The integer of this width that has the low bits of `loose`.
    pub fn wrap(&mut self, loose: Var, bits: u32) -> Var {
        if bits == 1 {
            return self.lowest_bit(loose);
        }
        if bits == 64 || self.bit_length(loose) < bits {
            return loose;
        }
        let loose = self.low_bits(loose, bits);
        let raised = self.op_int(Op::Shl, loose, (64 - bits).into());
        let extended = self.op_int(Op::Shr, raised, (64 - bits).into());
        self.note_low_bits(extended, loose, bits);
        extended
    }

    /// The value as an `int`, sign-extended.
    pub fn signed(&mut self, value: Var) -> Var {
        if *self.type_of(value) == Type::Bool { self.number_of(value, -1) } else { value }
    }

    /// The value as an `int`, zero-extended from its low `bits`.
    pub fn unsigned(&mut self, value: Var, bits: u32) -> Var {
        if *self.type_of(value) == Type::Bool {
            return self.number_of(value, 1);
        }
        let loose = self.low_bits(value, bits);
        if let Some(ready) = [loose, value].into_iter().find(|&var| self.bit_length(var) <= bits) {
            return ready;
        }
        let mask = self.int(mask(bits));
        let extended = self.shared_op(Op::BitAnd, loose, mask);
        self.note_low_bits(extended, loose, bits);
        extended
    }

    fn number_of(&mut self, truth: Var, when_true: i64) -> Var {
        let (yes, no) = (self.int(when_true), self.int(0));
        self.op(Op::Select, &[truth, yes, no])
    }

    /// The `bool` that an integer was made from, if it is odd when that is true and zero otherwise.
    fn truth_behind(&self, number: Var) -> Option<Var> {
        let [truth, yes, no] = self.operands_of(number, Op::Select)?;
        (self.as_int(yes)? % 2 != 0 && self.as_int(no)? == 0).then_some(truth)
    }

    fn lowest_bit(&mut self, number: Var) -> Var {
        self.truth_behind(number).unwrap_or_else(|| {
            let bit = self.unsigned(number, 1);
            self.op_int(Op::Eq, bit, 1)
        })
    }

    /// Changes between the type that a value is kept in and the type that it is computed in.
    pub fn convert(&mut self, value: Var, to: &Type) -> Var {
        match (self.type_of(value), to) {
            (Type::Int, Type::Char) => self.op(Op::IntToChar, &[value]),
            (Type::Char, Type::Int) => self.op(Op::CharToInt, &[value]),
            (Type::Int, Type::Float) => self.op(Op::BitsToFloat, &[value]),
            (Type::Float, Type::Int) => self.op(Op::FloatToBits, &[value]),
            // The only untyped values that meet a typed pointer are null and `undef`.
            (Type::Int, Type::Ptr(_)) if self.as_int(value) == Some(0) => self.produce(Op::Alloc, to.clone(), &[value]),
            (Type::Int, Type::Ptr(_)) => self.undefined("undefined", to.clone()),
            _ => value,
        }
    }

    /// A value as it is computed with, given the scalar type that it has in LLVM.
    pub fn plain(&mut self, value: Var, ty: TypeId) -> Var {
        self.convert(value, &plain_type(ty))
    }

    pub fn select(&mut self, condition: Var, if_true: Var, if_false: Var) -> Var {
        if let Some([opposite]) = self.operands_of(condition, Op::Not) {
            return self.select(opposite, if_false, if_true);
        }
        match (self.as_constant(if_true), self.as_constant(if_false)) {
            (Some(Constant::Bool(true)), _) => self.op(Op::Or, &[condition, if_false]),
            (_, Some(Constant::Bool(false))) => self.op(Op::And, &[condition, if_true]),
            _ => self.op(Op::Select, &[condition, if_true, if_false]),
        }
    }

    pub fn binary(&mut self, op: BinaryOp, flags: Flags, bits: u32, left: Var, right: Var) -> Var {
        if bits == 1 {
            return self.boolean(op, left, right);
        }
        let (loose_left, loose_right) = (self.low_bits(left, bits), self.low_bits(right, bits));
        let loose = match op {
            BinaryOp::Add => self.op(Op::Add, &[loose_left, loose_right]),
            BinaryOp::Sub => self.op(Op::Sub, &[loose_left, loose_right]),
            BinaryOp::Mul => self.op(Op::Mul, &[loose_left, loose_right]),
            BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => {
                // Bitwise operations keep an extension that both operands have.
                let is_extended = |var, loose| var == loose || self.bit_length(var) < bits;
                if is_extended(left, loose_left) && is_extended(right, loose_right) {
                    return self.bitwise(op, flags, left, right);
                }
                self.bitwise(op, Flags::NONE, loose_left, loose_right)
            }
            BinaryOp::Shl => match self.as_int(right) {
                Some(distance) => self.op_int(Op::Mul, loose_left, 1 << (distance & 63)),
                None => self.op(Op::Shl, &[loose_left, self.distance(right)]),
            },
            BinaryOp::LShr => {
                let left = self.unsigned(left, bits);
                self.op(Op::LShr, &[left, self.distance(right)])
            }
            BinaryOp::AShr => return self.op(Op::Shr, &[left, self.distance(right)]),
            BinaryOp::SDiv => return self.shared_op(Op::Div, left, right),
            BinaryOp::SRem => {
                let quotient = self.shared_op(Op::Div, left, right);
                return self.remainder(left, right, quotient);
            }
            BinaryOp::UDiv | BinaryOp::URem => {
                let (left, right) = (self.unsigned(left, bits), self.unsigned(right, bits));
                let quotient = self.unsigned_quotient(left, right);
                if op == BinaryOp::UDiv { quotient } else { self.remainder(left, right, quotient) }
            }
        };
        self.wrap(loose, bits)
    }

    /// On one bit, the only defined shift is by 0 and the only defined division is by 1.
    fn boolean(&mut self, op: BinaryOp, left: Var, right: Var) -> Var {
        match op {
            BinaryOp::And | BinaryOp::Mul => self.op(Op::And, &[left, right]),
            BinaryOp::Or => self.op(Op::Or, &[left, right]),
            BinaryOp::Xor | BinaryOp::Add | BinaryOp::Sub => self.differ(left, right),
            BinaryOp::URem | BinaryOp::SRem => self.bool(false),
            BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr | BinaryOp::UDiv | BinaryOp::SDiv => left,
        }
    }

    fn differ(&mut self, left: Var, right: Var) -> Var {
        for (known, other) in [(left, right), (right, left)] {
            if let Some(Constant::Bool(flips)) = self.as_constant(known) {
                return if flips { self.op(Op::Not, &[other]) } else { other };
            }
        }
        let (either, both) = (self.op(Op::Or, &[left, right]), self.op(Op::And, &[left, right]));
        let not_both = self.op(Op::Not, &[both]);
        self.op(Op::And, &[either, not_both])
    }

    /// Prefers a standard opcode where one does the job.
    fn bitwise(&mut self, op: BinaryOp, flags: Flags, left: Var, right: Var) -> Var {
        match op {
            BinaryOp::Or if flags.has(Flags::DISJOINT) && self.output.reach.is_bril => self.op(Op::Add, &[left, right]),
            BinaryOp::Xor if self.as_int(right) == Some(-1) => self.op(Op::Sub, &[right, left]),
            BinaryOp::Or => self.op(Op::BitOr, &[left, right]),
            BinaryOp::Xor => self.op(Op::BitXor, &[left, right]),
            _ => self.op(Op::BitAnd, &[left, right]),
        }
    }

    /// A shift amount without the mask that Bril's shifts apply anyway.
    fn distance(&self, amount: Var) -> Var {
        match self.operands_of(amount, Op::BitAnd) {
            Some([unmasked, mask]) if self.as_int(mask) == Some(63) => unmasked,
            _ => amount,
        }
    }

    fn remainder(&mut self, dividend: Var, divisor: Var, quotient: Var) -> Var {
        let covered = self.op(Op::Mul, &[quotient, divisor]);
        self.op(Op::Sub, &[dividend, covered])
    }

    fn unsigned_quotient(&mut self, dividend: Var, divisor: Var) -> Var {
        if self.bit_length(dividend) < 64 && self.bit_length(divisor) < 64 {
            return self.shared_op(Op::Div, dividend, divisor);
        }
        if let Some(even) = self.as_int(divisor).filter(|&divisor| divisor > 0 && divisor % 2 == 0) {
            let half = self.op_int(Op::LShr, dividend, 1);
            return self.op_int(Op::Div, half, even / 2);
        }
        if self.bit_length(divisor) > 62 {
            return self.library_value("u64.div", &[dividend, divisor]);
        }
        // Halving makes the dividend positive, and leaves the quotient short by at most one.
        let one = self.int(1);
        let half = self.shared_op(Op::LShr, dividend, one);
        let halved = self.shared_op(Op::Div, half, divisor);
        let estimate = self.op(Op::Add, &[halved, halved]);
        let rest = self.remainder(dividend, divisor, estimate);
        let is_short = self.op(Op::Ge, &[rest, divisor]);
        let correction = self.number_of(is_short, 1);
        self.op(Op::Add, &[estimate, correction])
    }

    pub fn compare(&mut self, predicate: Predicate, bits: u32, left: Var, right: Var) -> Var {
        let (op, character_op) = match predicate {
            Predicate::Ne => {
                let equal = self.compare(Predicate::Eq, bits, left, right);
                return self.op(Op::Not, &[equal]);
            }
            Predicate::Eq => (Op::Eq, Op::CEq),
            Predicate::Slt | Predicate::Ult => (Op::Lt, Op::CLt),
            Predicate::Sle | Predicate::Ule => (Op::Le, Op::CLe),
            Predicate::Sgt | Predicate::Ugt => (Op::Gt, Op::CGt),
            Predicate::Sge | Predicate::Uge => (Op::Ge, Op::CGe),
        };
        if op == Op::Eq && bits == 1 {
            let differ = self.differ(left, right);
            return self.op(Op::Not, &[differ]);
        }
        if let (Op::Eq, Some(truth), Some(0)) = (op, self.truth_behind(left), self.as_int(right)) {
            return self.op(Op::Not, &[truth]);
        }
        if let Some(characters) = self.characters_behind(left, right) {
            return self.op(character_op, &characters);
        }
        let is_unsigned = matches!(predicate, Predicate::Ult | Predicate::Ule | Predicate::Ugt | Predicate::Uge);
        if !is_unsigned {
            let operands = [self.signed(left), self.signed(right)];
            return self.op(op, &operands);
        }
        let mut operands = [self.unsigned(left, bits), self.unsigned(right, bits)];
        if operands.iter().any(|&operand| self.bit_length(operand) == 64) {
            // Flipping the top bits turns the unsigned order into the signed one.
            operands = operands.map(|operand| self.op_int(Op::Add, operand, i64::MIN));
        }
        self.op(op, &operands)
    }

    /// The characters that two integers are the codes of.
    fn characters_behind(&mut self, left: Var, right: Var) -> Option<[Var; 2]> {
        let is_code = |var| self.operands_of::<1>(var, Op::CharToInt).is_some();
        let could_be = |var| is_code(var) || self.as_int(var).is_some_and(|code| crate::ir::character(code).is_ok());
        let both = (is_code(left) || is_code(right)) && could_be(left) && could_be(right);
        both.then(|| [left, right].map(|code| self.op(Op::IntToChar, &[code])))
    }

    /// `trunc`, `zext`, `sext`, or a cast between an integer and a flat pointer.
    pub fn resize(&mut self, op: CastOp, flags: Flags, value: Var, from: u32, to: u32) -> Var {
        if to < from {
            if to > 1 && flags.has(Flags::NSW) { value } else { self.wrap(value, to) }
        } else if let Some(character) = self.operands_of::<1>(value, Op::CharToInt) {
            // Converting again puts `char2int` where the program had it, and the earlier one is usually unread.
            self.op(Op::CharToInt, &character)
        } else if op == CastOp::SExt || to == from || from > 1 && flags.has(Flags::NNEG) {
            self.signed(value)
        } else {
            self.unsigned(value, from)
        }
    }
}
