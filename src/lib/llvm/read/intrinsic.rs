//! The intrinsics that are understood, and the types that each takes.

use super::instruction::BinaryOp;
use super::types::{Type, TypeId, Types};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Intrinsic {
    /// The pointer is the last argument. Until LLVM 22 a size comes before it.
    LifetimeStart,
    LifetimeEnd,
    Assume,
    /// Gives its first argument.
    Expect,
    /// Does nothing: `llvm.donothing`, `llvm.prefetch` and the like.
    Nothing,
    Trap,
    StackSave,
    StackRestore,
    Memset,
    Memcpy,
    Memmove,
    LoadRelative,
    PtrMask,
    /// Gives its argument, as there is one thread.
    ThreadLocalAddress,
    /// May always answer false.
    IsConstant,
    /// May always answer that it does not know: 0 if the second argument is true, else -1.
    ObjectSize,
    Abs,
    SMin,
    SMax,
    UMin,
    UMax,
    SCmp,
    UCmp,
    FShl,
    FShr,
    CtPop,
    Ctlz,
    Cttz,
    BSwap,
    BitReverse,
    /// `add`, `sub` or `mul`, giving `{ result, overflowed }`.
    WithOverflow {
        op: BinaryOp,
        signed: bool,
    },
    /// `add` or `sub`.
    Saturating {
        op: BinaryOp,
        signed: bool,
    },
    FAbs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    /// Halves go away from zero.
    Round,
    /// `roundeven`, `rint` and `nearbyint`.
    RoundEven,
    CopySign,
    MinNum,
    MaxNum,
    Minimum,
    Maximum,
    /// Rounds once or twice, as the target likes.
    FMulAdd,
    /// Rounds once.
    Fma,
    IsFpClass,
    FpToSiSat,
    FpToUiSat,
}

/// The name of an intrinsic without `llvm.` and the types that end it: `smax` for `llvm.smax.v4i32`.
pub fn stem(name: &str) -> Option<&str> {
    let mut stem = name.strip_prefix("llvm.")?;
    while let Some((rest, suffix)) = stem.rsplit_once('.')
        && lane_suffix(suffix).strip_prefix(['i', 'f', 'p']).is_some_and(|width| width.parse::<u32>().is_ok())
    {
        stem = rest;
    }
    Some(stem)
}

/// `i32` for `v4i32`. Any other part of a name stays as it is.
pub fn lane_suffix(part: &str) -> &str {
    let length = part.strip_prefix('v').filter(|rest| rest.starts_with(|first: char| first.is_ascii_digit()));
    length.map_or(part, |rest| rest.trim_start_matches(|digit: char| digit.is_ascii_digit()))
}

impl Intrinsic {
    /// The intrinsic that a function name such as `llvm.smax.i32` stands for.
    pub fn named(name: &str) -> Option<Self> {
        let with_overflow = |op, signed| Self::WithOverflow { op, signed };
        let saturating = |op, signed| Self::Saturating { op, signed };
        Some(match stem(name)? {
            "lifetime.start" => Self::LifetimeStart,
            "lifetime.end" => Self::LifetimeEnd,
            "assume" => Self::Assume,
            "expect" | "expect.with.probability" => Self::Expect,
            "donothing" | "sideeffect" | "prefetch" => Self::Nothing,
            "trap" | "debugtrap" | "ubsantrap" => Self::Trap,
            "stacksave" => Self::StackSave,
            "stackrestore" => Self::StackRestore,
            "memset" | "memset.inline" => Self::Memset,
            "memcpy" | "memcpy.inline" => Self::Memcpy,
            "memmove" => Self::Memmove,
            "load.relative" => Self::LoadRelative,
            "ptrmask" => Self::PtrMask,
            "threadlocal.address" => Self::ThreadLocalAddress,
            "is.constant" => Self::IsConstant,
            "objectsize" => Self::ObjectSize,
            "abs" => Self::Abs,
            "smin" => Self::SMin,
            "smax" => Self::SMax,
            "umin" => Self::UMin,
            "umax" => Self::UMax,
            "scmp" => Self::SCmp,
            "ucmp" => Self::UCmp,
            "fshl" => Self::FShl,
            "fshr" => Self::FShr,
            "ctpop" => Self::CtPop,
            "ctlz" => Self::Ctlz,
            "cttz" => Self::Cttz,
            "bswap" => Self::BSwap,
            "bitreverse" => Self::BitReverse,
            "sadd.with.overflow" => with_overflow(BinaryOp::Add, true),
            "uadd.with.overflow" => with_overflow(BinaryOp::Add, false),
            "ssub.with.overflow" => with_overflow(BinaryOp::Sub, true),
            "usub.with.overflow" => with_overflow(BinaryOp::Sub, false),
            "smul.with.overflow" => with_overflow(BinaryOp::Mul, true),
            "umul.with.overflow" => with_overflow(BinaryOp::Mul, false),
            "sadd.sat" => saturating(BinaryOp::Add, true),
            "uadd.sat" => saturating(BinaryOp::Add, false),
            "ssub.sat" => saturating(BinaryOp::Sub, true),
            "usub.sat" => saturating(BinaryOp::Sub, false),
            "fabs" => Self::FAbs,
            "sqrt" => Self::Sqrt,
            "floor" => Self::Floor,
            "ceil" => Self::Ceil,
            "trunc" => Self::Trunc,
            "round" => Self::Round,
            "roundeven" | "rint" | "nearbyint" => Self::RoundEven,
            "copysign" => Self::CopySign,
            "minnum" | "minimumnum" => Self::MinNum,
            "maxnum" | "maximumnum" => Self::MaxNum,
            "minimum" => Self::Minimum,
            "maximum" => Self::Maximum,
            "fmuladd" => Self::FMulAdd,
            "fma" => Self::Fma,
            "is.fpclass" => Self::IsFpClass,
            "fptosi.sat" => Self::FpToSiSat,
            "fptoui.sat" => Self::FpToUiSat,
            _ => return None,
        })
    }

    /// Whether it can be called with arguments and a result of these types, or with vectors of them.
    pub fn accepts(self, types: &Types, arguments: &[TypeId], result: TypeId) -> bool {
        use TypeId as T;
        let uniform = |count| arguments.len() == count && arguments.iter().all(|&ty| ty == result);
        let void = result == T::VOID;
        match self {
            Self::LifetimeStart | Self::LifetimeEnd => void && matches!(arguments, [T::I64, T::PTR] | [T::PTR]),
            Self::Assume => void && arguments == [T::I1],
            Self::Expect => result.is_int() && (uniform(2) || arguments == [result, result, T::DOUBLE]),
            Self::Nothing | Self::Trap => void,
            Self::StackSave => result == T::PTR && arguments.is_empty(),
            Self::StackRestore => void && arguments == [T::PTR],
            Self::Memset => void && matches!(arguments, [T::PTR, T::I8, length, T::I1] if length.is_int()),
            Self::Memcpy | Self::Memmove => {
                void && matches!(arguments, [T::PTR, T::PTR, length, T::I1] if length.is_int())
            }
            Self::LoadRelative | Self::PtrMask => {
                result == T::PTR && matches!(arguments, [T::PTR, number] if number.is_int())
            }
            Self::ThreadLocalAddress => result == T::PTR && uniform(1),
            Self::IsConstant => result == T::I1 && arguments.len() == 1,
            Self::ObjectSize => result.is_int() && arguments == [T::PTR, T::I1, T::I1, T::I1],
            Self::Abs | Self::Ctlz | Self::Cttz => result.is_int() && arguments == [result, T::I1],
            Self::SMin | Self::SMax | Self::UMin | Self::UMax | Self::Saturating { .. } => {
                result.is_int() && uniform(2)
            }
            Self::SCmp | Self::UCmp => {
                result.int_bits() >= Some(2) && matches!(arguments, [left, right] if left == right && left.is_int())
            }
            Self::FShl | Self::FShr => result.is_int() && uniform(3),
            Self::CtPop | Self::BitReverse => result.is_int() && uniform(1),
            Self::BSwap => result.int_bits().is_some_and(|bits| bits % 16 == 0) && uniform(1),
            Self::WithOverflow { .. } => match (arguments, &types[result]) {
                (&[left, right], Type::Struct { fields, .. }) => {
                    left == right && left.is_int() && fields.iter().map(|&field| types.lanes(field).0).eq([left, T::I1])
                }
                _ => false,
            },
            Self::FAbs | Self::Sqrt | Self::Floor | Self::Ceil | Self::Trunc | Self::Round | Self::RoundEven => {
                result.is_floating() && uniform(1)
            }
            Self::CopySign | Self::MinNum | Self::MaxNum | Self::Minimum | Self::Maximum => {
                result.is_floating() && uniform(2)
            }
            Self::FMulAdd | Self::Fma => result.is_floating() && uniform(3),
            Self::IsFpClass => result == T::I1 && matches!(arguments, [value, T::I32] if value.is_floating()),
            Self::FpToSiSat | Self::FpToUiSat => result.is_int() && matches!(arguments, [value] if value.is_floating()),
        }
    }
}
