//! The intrinsics that compute a value from other values.

use smallvec::smallvec;

use super::Vars;
use super::builder::Builder;
use super::integers::mask;
use crate::ir::{Op, Var};
use crate::llvm::read::instruction::{BinaryOp, Flags, FloatOp, Predicate};
use crate::llvm::read::intrinsic::Intrinsic;
use crate::llvm::read::types::TypeId;

impl Builder<'_, '_> {
    /// `ty` is the type of the first argument. Gives `None` for an intrinsic that has no translation.
    pub fn intrinsic(&mut self, intrinsic: Intrinsic, ty: TypeId, args: &[Var], result: TypeId) -> Option<Vars> {
        let bits = ty.scalar_bits().unwrap_or(64);
        let value = match intrinsic {
            Intrinsic::Expect | Intrinsic::ThreadLocalAddress => args[0],
            Intrinsic::IsConstant => self.bool(false),
            Intrinsic::ObjectSize => {
                let (least, greatest) = (self.int(0), self.int(-1));
                let unknown = self.select(args[1], least, greatest);
                self.decode(result, unknown)
            }
            Intrinsic::PtrMask => self.op(Op::BitAnd, &[args[0], self.low_bits(args[1], 64)]),
            Intrinsic::WithOverflow { op, signed } => {
                let (value, overflowed) = self.with_overflow(op, signed, bits, args[0], args[1]);
                return Some(smallvec![value, overflowed]);
            }
            Intrinsic::Saturating { op, signed } => self.saturating(op, signed, bits, args[0], args[1]),
            Intrinsic::SCmp | Intrinsic::UCmp => {
                let below = if intrinsic == Intrinsic::SCmp { Predicate::Slt } else { Predicate::Ult };
                let less = self.compare(below, bits, args[0], args[1]);
                let greater = self.compare(below, bits, args[1], args[0]);
                let parts = [self.signed(less), self.unsigned(greater, 1)];
                self.op(Op::Add, &parts)
            }
            _ if ty.is_floating() => self.float_intrinsic(intrinsic, ty, args, result)?,
            _ => self.integer_intrinsic(intrinsic, bits, args)?,
        };
        Some(smallvec![value])
    }

    fn integer_intrinsic(&mut self, intrinsic: Intrinsic, bits: u32, args: &[Var]) -> Option<Var> {
        let loose = match intrinsic {
            Intrinsic::SMin if bits > 1 => return Some(self.op(Op::SMin, args)),
            Intrinsic::SMax if bits > 1 => return Some(self.op(Op::SMax, args)),
            Intrinsic::SMin | Intrinsic::SMax | Intrinsic::UMin | Intrinsic::UMax => {
                let predicate = match intrinsic {
                    Intrinsic::SMin => Predicate::Slt,
                    Intrinsic::SMax => Predicate::Sgt,
                    Intrinsic::UMin => Predicate::Ult,
                    _ => Predicate::Ugt,
                };
                let is_first = self.compare(predicate, bits, args[0], args[1]);
                return Some(self.select(is_first, args[0], args[1]));
            }
            Intrinsic::Abs => {
                let number = self.signed(args[0]);
                self.op(Op::Abs, &[number])
            }
            Intrinsic::FShl | Intrinsic::FShr => self.funnel_shift(intrinsic == Intrinsic::FShl, bits, args),
            Intrinsic::CtPop => {
                let number = self.unsigned(args[0], bits);
                self.library_value("u64.count_ones", &[number])
            }
            Intrinsic::Ctlz => {
                let (number, width) = (self.unsigned(args[0], bits), self.int(bits.into()));
                let length = self.library_value("u64.bit_length", &[number]);
                self.op(Op::Sub, &[width, length])
            }
            Intrinsic::Cttz => {
                // Subtracting one sets exactly the trailing zeros, among the bits that were clear.
                let (number, ones) = (self.signed(args[0]), self.int(-1));
                let parts = [self.op_int(Op::Sub, number, 1), self.op(Op::Sub, &[ones, number])];
                let trailing = self.op(Op::BitAnd, &parts);
                let trailing = self.op_int(Op::BitAnd, trailing, mask(bits));
                self.library_value("u64.count_ones", &[trailing])
            }
            Intrinsic::BSwap | Intrinsic::BitReverse => {
                let group = if intrinsic == Intrinsic::BSwap { 8 } else { 1 };
                let args = [self.unsigned(args[0], bits), self.int(bits.into()), self.int(group)];
                self.library_value("u64.reverse", &args)
            }
            _ => return None,
        };
        Some(self.wrap(loose, bits))
    }

    /// Shifts the first two arguments as one number of twice the width, and keeps the half that it moves toward.
    fn funnel_shift(&mut self, leftward: bool, bits: u32, args: &[Var]) -> Var {
        let width = i64::from(bits);
        let high = self.signed(args[0]);
        let (high, low) = (self.low_bits(high, bits), self.unsigned(args[1], bits));
        let amount = self.unsigned(args[2], bits);
        let distance = if bits.is_power_of_two() {
            self.op_int(Op::BitAnd, amount, width - 1)
        } else {
            let width = self.int(width);
            self.binary(BinaryOp::URem, Flags::NONE, 64, amount, width)
        };
        let (near, near_op, far, far_op) =
            if leftward { (high, Op::Shl, low, Op::LShr) } else { (low, Op::LShr, high, Op::Shl) };
        let near = self.op(near_op, &[near, distance]);
        let far = match self.as_int(distance) {
            Some(0) => self.int(0),
            Some(distance) => self.op_int(far_op, far, width - distance),
            // Two steps, since one could be by 64.
            None => {
                let last = self.int(width - 1);
                let steps = [self.op_int(far_op, far, 1), self.op(Op::Sub, &[last, distance])];
                self.op(far_op, &steps)
            }
        };
        self.op(Op::BitOr, &[near, far])
    }

    fn with_overflow(&mut self, op: BinaryOp, signed: bool, bits: u32, left: Var, right: Var) -> (Var, Var) {
        let result = self.binary(op, Flags::NONE, bits, left, right);
        let [a, b, wrapped] =
            [left, right, result].map(|var| if signed { self.signed(var) } else { self.unsigned(var, bits) });
        let overflowed = match (op, signed) {
            (BinaryOp::Add, false) => self.compare(Predicate::Ult, bits, result, left),
            (BinaryOp::Sub, false) => self.compare(Predicate::Ult, bits, left, right),
            // The result is on the wrong side of the first operand, for the sign of the second.
            (BinaryOp::Add | BinaryOp::Sub, true) => {
                let fell = self.op(Op::Lt, &[wrapped, a]);
                let should_fall = self.op_int(if op == BinaryOp::Add { Op::Lt } else { Op::Gt }, b, 0);
                self.compare(Predicate::Ne, 1, fell, should_fall)
            }
            _ => {
                let product = self.op(Op::Mul, &[a, b]);
                let truncated = self.compare(Predicate::Ne, 64, product, wrapped);
                if bits <= 32 {
                    return (result, truncated);
                }
                let routine = if signed { "i64.product_overflows" } else { "u64.product_overflows" };
                let beyond = self.library_value(routine, &[a, b]);
                self.op(Op::Or, &[truncated, beyond])
            }
        };
        (result, overflowed)
    }

    fn saturating(&mut self, op: BinaryOp, signed: bool, bits: u32, left: Var, right: Var) -> Var {
        let (result, overflowed) = self.with_overflow(op, signed, bits, left, right);
        let limit = if signed {
            // Only a negative first operand can overflow downward.
            let greatest = i64::MAX >> (64 - bits);
            let left = self.signed(left);
            let choices = [self.op_int(Op::Lt, left, 0), self.int(!greatest), self.int(greatest)];
            self.op(Op::Select, &choices)
        } else {
            self.int(if op == BinaryOp::Add { -1 } else { 0 })
        };
        let limit = self.wrap(limit, bits);
        self.select(overflowed, limit, result)
    }

    fn float_intrinsic(&mut self, intrinsic: Intrinsic, ty: TypeId, args: &[Var], result: TypeId) -> Option<Var> {
        let routine = match intrinsic {
            Intrinsic::FAbs => return Some(self.magnitude(args[0])),
            Intrinsic::Sqrt => return Some(self.square_root(ty, args[0])),
            // LLVM allows one rounding or two. Two is what x86-64 does without `-mfma`.
            Intrinsic::FMulAdd => {
                let product = self.float_binary(FloatOp::Mul, ty, args[0], args[1]);
                return Some(self.float_binary(FloatOp::Add, ty, product, args[2]));
            }
            Intrinsic::IsFpClass => {
                let classes = self.as_int(args[1])?;
                return Some(self.is_in_classes(ty, args[0], classes));
            }
            Intrinsic::FpToSiSat => {
                let bits = result.int_bits().unwrap_or(64);
                let mut whole = self.op(Op::FloatToInt, &[args[0]]);
                if bits < 64 {
                    whole = self.op_int(Op::SMin, whole, i64::MAX >> (64 - bits));
                    whole = self.op_int(Op::SMax, whole, i64::MIN >> (64 - bits));
                }
                return Some(self.wrap(whole, bits));
            }
            Intrinsic::Floor => "libc.floor",
            Intrinsic::Ceil => "libc.ceil",
            Intrinsic::Trunc => "libc.trunc",
            Intrinsic::Round => "libc.round",
            Intrinsic::RoundEven => "libc.rint",
            Intrinsic::CopySign => "libc.copysign",
            Intrinsic::MinNum => "libc.fmin",
            Intrinsic::MaxNum => "libc.fmax",
            _ => return None,
        };
        Some(self.library_value(routine, args))
    }
}
