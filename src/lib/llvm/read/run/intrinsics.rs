//! What the intrinsics do.

use std::num::FpCategory;

use super::arithmetic::{exact, from_float, overflows, range, to_float};
use super::failure::{Failure, Stop};
use super::memory::{Memory, with_address};
use super::word::{Cause, Taint, Word, mask};
use crate::llvm::read::intrinsic::Intrinsic;
use crate::llvm::read::module::sign_extend;

/// What is left for the machine to do.
pub(super) enum Outcome {
    Nothing,
    One(Word),
    Two(Word, Word),
    SaveStack,
    RestoreStack(u64),
}

/// `width` is that of the first argument.
#[inline(always)]
pub(super) fn call(
    intrinsic: Intrinsic,
    (width, result_width): (u32, u32),
    [first, second, third]: [Word; 3],
    memory: &mut Memory,
) -> Result<Outcome, Stop> {
    let (a, b, c) = (first.bits, second.bits, third.bits);
    let mut taint = first.taint.join(second.taint).join(third.taint);
    let signed = |bits| sign_extend(bits, width);
    let float = |bits| to_float(bits, width);
    let rounded = |number| from_float(number, width);
    let sign_bit = || 1 << (width - 1);
    let length = || third.defined("a length");
    let done = |()| Outcome::Nothing;
    let bits = match intrinsic {
        Intrinsic::Nothing => return Ok(Outcome::Nothing),
        Intrinsic::Trap => return Err(Stop::failed(Failure::Aborted, "the program trapped")),
        Intrinsic::Assume if first.defined("an assumption")? == 0 => {
            return Err(Stop::undefined("an `llvm.assume` is false"));
        }
        Intrinsic::Assume => return Ok(Outcome::Nothing),
        Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd => {
            let starts = intrinsic == Intrinsic::LifetimeStart;
            memory.reset_local(first, if starts { Taint::UNDEF } else { Taint::poison(Cause::Memory) });
            return Ok(Outcome::Nothing);
        }
        Intrinsic::StackSave => return Ok(Outcome::SaveStack),
        Intrinsic::StackRestore => return Ok(Outcome::RestoreStack(first.defined("a saved stack")?)),
        Intrinsic::Memset => return memory.fill(first, length()?, second).map(done),
        Intrinsic::Memcpy => return memory.copy(first, second, length()?, false).map(done),
        Intrinsic::Memmove => return memory.copy(first, second, length()?, true).map(done),
        Intrinsic::LoadRelative => return memory.load_relative(first, second.defined("an offset")?).map(Outcome::One),
        Intrinsic::PtrMask => return Ok(Outcome::One(Word { taint, ..with_address(first, a & b) })),
        Intrinsic::Expect | Intrinsic::ThreadLocalAddress => return Ok(Outcome::One(first)),
        Intrinsic::IsConstant => 0,
        Intrinsic::ObjectSize => b.wrapping_sub(1),
        Intrinsic::WithOverflow { op, signed } => {
            let (result, overflowed) =
                (exact(op, signed, width, a, b) as u64 & mask(width), overflows(op, signed, width, a, b));
            return Ok(Outcome::Two(Word::tainted(result, taint), Word::tainted(overflowed.into(), taint)));
        }
        Intrinsic::Saturating { op, signed } => saturate(exact(op, signed, width, a, b), signed, width),
        Intrinsic::Abs => {
            taint = taint.or_poison(b != 0 && a == sign_bit(), Cause::Intrinsic);
            signed(a).unsigned_abs()
        }
        Intrinsic::SMin => signed(a).min(signed(b)) as u64,
        Intrinsic::SMax => signed(a).max(signed(b)) as u64,
        Intrinsic::UMin => a.min(b),
        Intrinsic::UMax => a.max(b),
        Intrinsic::SCmp => signed(a).cmp(&signed(b)) as i64 as u64,
        Intrinsic::UCmp => a.cmp(&b) as i64 as u64,
        Intrinsic::FShl => ((u128::from(a) << width | u128::from(b)) << (c % u64::from(width)) >> width) as u64,
        Intrinsic::FShr => ((u128::from(a) << width | u128::from(b)) >> (c % u64::from(width))) as u64,
        Intrinsic::CtPop => a.count_ones().into(),
        Intrinsic::Ctlz | Intrinsic::Cttz => {
            taint = taint.or_poison(b != 0 && a == 0, Cause::Intrinsic);
            if intrinsic == Intrinsic::Ctlz { a.leading_zeros() - (64 - width) } else { a.trailing_zeros().min(width) }
                .into()
        }
        Intrinsic::BSwap => a.swap_bytes() >> (64 - width),
        Intrinsic::BitReverse => a.reverse_bits() >> (64 - width),
        Intrinsic::FAbs => a & !sign_bit(),
        Intrinsic::CopySign => a & !sign_bit() | b & sign_bit(),
        Intrinsic::Sqrt => rounded(float(a).sqrt()),
        Intrinsic::Floor => rounded(float(a).floor()),
        Intrinsic::Ceil => rounded(float(a).ceil()),
        Intrinsic::Trunc => rounded(float(a).trunc()),
        Intrinsic::Round => rounded(float(a).round()),
        Intrinsic::RoundEven => rounded(float(a).round_ties_even()),
        Intrinsic::MinNum => rounded(float(a).min(float(b))),
        Intrinsic::MaxNum => rounded(float(a).max(float(b))),
        Intrinsic::Minimum | Intrinsic::Maximum if float(a).is_nan() || float(b).is_nan() => rounded(f64::NAN),
        Intrinsic::Minimum => rounded(std::cmp::min_by(float(a), float(b), f64::total_cmp)),
        Intrinsic::Maximum => rounded(std::cmp::max_by(float(a), float(b), f64::total_cmp)),
        // Rounded twice, as on an x86-64 with no extensions.
        Intrinsic::FMulAdd => rounded(float(rounded(float(a) * float(b))) + float(c)),
        Intrinsic::Fma if width == 32 => (float(a) as f32).mul_add(float(b) as f32, float(c) as f32).to_bits().into(),
        Intrinsic::Fma => rounded(float(a).mul_add(float(b), float(c))),
        Intrinsic::IsFpClass => b >> float_class(a, width) & 1,
        Intrinsic::FpToSiSat => saturate(float(a) as i128, true, result_width),
        Intrinsic::FpToUiSat => saturate(float(a) as i128, false, result_width),
    };
    Ok(Outcome::One(Word::tainted(bits & mask(result_width), taint)))
}

fn saturate(number: i128, signed: bool, width: u32) -> u64 {
    let (least, greatest) = range(signed, width);
    number.clamp(least, greatest) as u64
}

/// The bit that stands for a number's class in the mask of `llvm.is.fpclass`. After the two kinds of
/// NaN, the classes go in order from negative to positive infinity.
fn float_class(bits: u64, width: u32) -> u32 {
    let (category, quiet_bit) =
        if width == 32 { (f32::from_bits(bits as u32).classify(), 22) } else { (f64::from_bits(bits).classify(), 51) };
    let magnitude = match category {
        FpCategory::Nan => return (bits >> quiet_bit & 1) as u32,
        FpCategory::Zero => 0,
        FpCategory::Subnormal => 1,
        FpCategory::Normal => 2,
        FpCategory::Infinite => 3,
    };
    if sign_extend(bits, width) < 0 { 5 - magnitude } else { 6 + magnitude }
}
