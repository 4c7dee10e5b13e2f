//! The intrinsics that compute a value from other values.

use smallvec::smallvec;

use super::builder::Builder;
use super::integers::mask;
use super::{Vars, floats, integers};
use crate::ir::{Op, Var};
use crate::llvm::read::instruction::{BinaryOp, Flags, FloatOp, Predicate};
use crate::llvm::read::intrinsic::Intrinsic;
use crate::llvm::read::types::TypeId;

/// `ty` is the type of the first argument. Gives `None` for an intrinsic that has no translation.
pub fn intrinsic(code: &mut Builder, intrinsic: Intrinsic, ty: TypeId, args: &[Var], result: TypeId) -> Option<Vars> {
    let bits = ty.scalar_bits().unwrap_or(64);
    let value = match intrinsic {
        Intrinsic::Expect | Intrinsic::ThreadLocalAddress => args[0],
        Intrinsic::IsConstant => code.bool(false),
        Intrinsic::ObjectSize => {
            let (least, greatest) = (code.int(0), code.int(-1));
            let unknown = integers::select(code, args[1], least, greatest);
            floats::decode(code, result, unknown)
        }
        Intrinsic::PtrMask => code.op(Op::BitAnd, &[args[0], code.low_bits(args[1], 64)]),
        Intrinsic::WithOverflow { op, signed } => {
            let (value, overflowed) = with_overflow(code, op, signed, bits, args[0], args[1]);
            return Some(smallvec![value, overflowed]);
        }
        Intrinsic::Saturating { op, signed } => saturating(code, op, signed, bits, args[0], args[1]),
        Intrinsic::SCmp | Intrinsic::UCmp => {
            let below = if intrinsic == Intrinsic::SCmp { Predicate::Slt } else { Predicate::Ult };
            let less = integers::compare(code, below, bits, args[0], args[1]);
            let greater = integers::compare(code, below, bits, args[1], args[0]);
            let parts = [integers::signed(code, less), integers::unsigned(code, greater, 1)];
            code.op(Op::Add, &parts)
        }
        _ if ty.is_floating() => float_intrinsic(code, intrinsic, ty, args, result)?,
        _ => integer_intrinsic(code, intrinsic, bits, args)?,
    };
    Some(smallvec![value])
}

fn integer_intrinsic(code: &mut Builder, intrinsic: Intrinsic, bits: u32, args: &[Var]) -> Option<Var> {
    let loose = match intrinsic {
        Intrinsic::SMin if bits > 1 => return Some(code.op(Op::SMin, args)),
        Intrinsic::SMax if bits > 1 => return Some(code.op(Op::SMax, args)),
        Intrinsic::SMin | Intrinsic::SMax | Intrinsic::UMin | Intrinsic::UMax => {
            let predicate = match intrinsic {
                Intrinsic::SMin => Predicate::Slt,
                Intrinsic::SMax => Predicate::Sgt,
                Intrinsic::UMin => Predicate::Ult,
                _ => Predicate::Ugt,
            };
            let is_first = integers::compare(code, predicate, bits, args[0], args[1]);
            return Some(integers::select(code, is_first, args[0], args[1]));
        }
        Intrinsic::Abs => {
            let number = integers::signed(code, args[0]);
            code.op(Op::Abs, &[number])
        }
        Intrinsic::FShl | Intrinsic::FShr => funnel_shift(code, intrinsic == Intrinsic::FShl, bits, args),
        Intrinsic::CtPop => {
            let number = integers::unsigned(code, args[0], bits);
            code.library_value("u64.count_ones", &[number])
        }
        Intrinsic::Ctlz => {
            let (number, width) = (integers::unsigned(code, args[0], bits), code.int(bits.into()));
            let length = code.library_value("u64.bit_length", &[number]);
            code.op(Op::Sub, &[width, length])
        }
        Intrinsic::Cttz => {
            // Subtracting one sets exactly the trailing zeros, among the bits that were clear.
            let (number, ones) = (integers::signed(code, args[0]), code.int(-1));
            let parts = [code.op_int(Op::Sub, number, 1), code.op(Op::Sub, &[ones, number])];
            let trailing = code.op(Op::BitAnd, &parts);
            let trailing = code.op_int(Op::BitAnd, trailing, mask(bits));
            code.library_value("u64.count_ones", &[trailing])
        }
        Intrinsic::BSwap | Intrinsic::BitReverse => {
            let group = if intrinsic == Intrinsic::BSwap { 8 } else { 1 };
            let args = [integers::unsigned(code, args[0], bits), code.int(bits.into()), code.int(group)];
            code.library_value("u64.reverse", &args)
        }
        _ => return None,
    };
    Some(integers::wrap(code, loose, bits))
}

/// Shifts the first two arguments as one number of twice the width, and keeps the half that it moves toward.
fn funnel_shift(code: &mut Builder, leftward: bool, bits: u32, args: &[Var]) -> Var {
    let width = i64::from(bits);
    let high = integers::signed(code, args[0]);
    let (high, low) = (code.low_bits(high, bits), integers::unsigned(code, args[1], bits));
    let amount = integers::unsigned(code, args[2], bits);
    let distance = if bits.is_power_of_two() {
        code.op_int(Op::BitAnd, amount, width - 1)
    } else {
        let width = code.int(width);
        integers::binary(code, BinaryOp::URem, Flags::NONE, 64, amount, width)
    };
    let (near, near_op, far, far_op) =
        if leftward { (high, Op::Shl, low, Op::LShr) } else { (low, Op::LShr, high, Op::Shl) };
    let near = code.op(near_op, &[near, distance]);
    let far = match code.as_int(distance) {
        Some(0) => code.int(0),
        Some(distance) => code.op_int(far_op, far, width - distance),
        // Two steps, since one could be by 64.
        None => {
            let last = code.int(width - 1);
            let steps = [code.op_int(far_op, far, 1), code.op(Op::Sub, &[last, distance])];
            code.op(far_op, &steps)
        }
    };
    code.op(Op::BitOr, &[near, far])
}

fn with_overflow(code: &mut Builder, op: BinaryOp, signed: bool, bits: u32, left: Var, right: Var) -> (Var, Var) {
    let result = integers::binary(code, op, Flags::NONE, bits, left, right);
    let [a, b, wrapped] = [left, right, result]
        .map(|var| if signed { integers::signed(code, var) } else { integers::unsigned(code, var, bits) });
    let overflowed = match (op, signed) {
        (BinaryOp::Add, false) => integers::compare(code, Predicate::Ult, bits, result, left),
        (BinaryOp::Sub, false) => integers::compare(code, Predicate::Ult, bits, left, right),
        // The result is on the wrong side of the first operand, for the sign of the second.
        (BinaryOp::Add | BinaryOp::Sub, true) => {
            let fell = code.op(Op::Lt, &[wrapped, a]);
            let should_fall = code.op_int(if op == BinaryOp::Add { Op::Lt } else { Op::Gt }, b, 0);
            integers::compare(code, Predicate::Ne, 1, fell, should_fall)
        }
        _ => {
            let product = code.op(Op::Mul, &[a, b]);
            let truncated = integers::compare(code, Predicate::Ne, 64, product, wrapped);
            if bits <= 32 {
                return (result, truncated);
            }
            let routine = if signed { "i64.product_overflows" } else { "u64.product_overflows" };
            let beyond = code.library_value(routine, &[a, b]);
            code.op(Op::Or, &[truncated, beyond])
        }
    };
    (result, overflowed)
}

fn saturating(code: &mut Builder, op: BinaryOp, signed: bool, bits: u32, left: Var, right: Var) -> Var {
    let (result, overflowed) = with_overflow(code, op, signed, bits, left, right);
    let limit = if signed {
        // Only a negative first operand can overflow downward.
        let greatest = i64::MAX >> (64 - bits);
        let left = integers::signed(code, left);
        let choices = [code.op_int(Op::Lt, left, 0), code.int(!greatest), code.int(greatest)];
        code.op(Op::Select, &choices)
    } else {
        code.int(if op == BinaryOp::Add { -1 } else { 0 })
    };
    let limit = integers::wrap(code, limit, bits);
    integers::select(code, overflowed, limit, result)
}

fn float_intrinsic(code: &mut Builder, intrinsic: Intrinsic, ty: TypeId, args: &[Var], result: TypeId) -> Option<Var> {
    let routine = match intrinsic {
        Intrinsic::FAbs => return Some(floats::magnitude(code, args[0])),
        Intrinsic::Sqrt => return Some(floats::square_root(code, ty, args[0])),
        // LLVM allows one rounding or two. Two is what x86-64 does without `-mfma`.
        Intrinsic::FMulAdd => {
            let product = floats::float_binary(code, FloatOp::Mul, ty, args[0], args[1]);
            return Some(floats::float_binary(code, FloatOp::Add, ty, product, args[2]));
        }
        Intrinsic::IsFpClass => {
            let classes = code.as_int(args[1])?;
            return Some(floats::is_in_classes(code, ty, args[0], classes));
        }
        Intrinsic::FpToSiSat => {
            let bits = result.int_bits().unwrap_or(64);
            let mut whole = code.op(Op::FloatToInt, &[args[0]]);
            if bits < 64 {
                whole = code.op_int(Op::SMin, whole, i64::MAX >> (64 - bits));
                whole = code.op_int(Op::SMax, whole, i64::MIN >> (64 - bits));
            }
            return Some(integers::wrap(code, whole, bits));
        }
        Intrinsic::FpToUiSat => {
            let bits = result.int_bits().unwrap_or(64);
            let (zero, limit) = (code.float(0.0), code.float(2_f64.powi(bits as i32)));
            let number = code.op(Op::FMax, &[args[0], zero]);
            let choices =
                [code.op(Op::FGe, &[number, limit]), code.int(-1), code.library_value("f64.to_unsigned", &[number])];
            let whole = code.op(Op::Select, &choices);
            return Some(integers::wrap(code, whole, bits));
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
    Some(code.library_value(routine, args))
}
