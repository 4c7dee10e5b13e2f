//! Reads constants: literals, aggregates, addresses and the expressions built from them.

use cranelift_entity::EntityRef;

use super::operations::{binary_op, cast_op};
use super::tokens::{Kind, Token, unquote};
use super::{Parser, Symbol};
use crate::llvm::read::Error;
use crate::llvm::read::instruction::{BinaryOp, CastOp, Flags, Operand, Operation};
use crate::llvm::read::module::{Constant, ConstantId, ConstantKind};
use crate::llvm::read::types::{MAX_NESTING, MAX_SCALARS_IN_VALUE, Type, TypeId};

impl Parser<'_> {
    /// A constant that must have this type.
    pub(super) fn constant(&mut self, ty: TypeId) -> Result<ConstantId, Error> {
        let kind = self.nested(MAX_NESTING, |parser| parser.constant_kind(ty))?;
        Ok(self.intern(ty, kind))
    }

    pub(super) fn typed_constant(&mut self) -> Result<(TypeId, ConstantId), Error> {
        let ty = self.sized_type()?;
        Ok((ty, self.constant(ty)?))
    }

    pub(super) fn intern(&mut self, ty: TypeId, kind: ConstantKind) -> ConstantId {
        ConstantId::new(self.constants.insert_full(Constant { ty, kind }).0)
    }

    fn constant_kind(&mut self, ty: TypeId) -> Result<ConstantKind, Error> {
        if matches!(self.tokens.current.text, "blockaddress" | "dso_local_equivalent" | "no_cfi" | "ptrauth" | "asm") {
            return Err(self.unsupported(&self.tokens.current.describe()));
        }
        let token = self.tokens.advance();
        let kind = match token.text {
            _ if token.kind == Kind::Global => match self.symbols.get(&token.name()) {
                Some(&Symbol::Global(global)) => (ty == TypeId::PTR).then_some(ConstantKind::Global(global)),
                Some(&Symbol::Function(function)) => (ty == TypeId::PTR).then_some(ConstantKind::Function(function)),
                None => return Err(self.undefined(token)),
            },
            number if number.starts_with(|first: char| first.is_ascii_digit() || first == '-' || first == '+') => {
                match ty.int_bits() {
                    Some(width) => integer(number, width)
                        .map(|bits| ConstantKind::integer(ty, bits, |ty, half| self.intern(ty, half))),
                    None => self.floating(number, ty)?.map(ConstantKind::Float),
                }
            }
            number if let Some(digits) = number.strip_prefix("f0x") => {
                let is_whole = ty.is_floating() && ty.scalar_bits() == Some(4 * digits.len() as u32);
                u64::from_str_radix(digits, 16).ok().filter(|_| is_whole).map(ConstantKind::Float)
            }
            "splat" => {
                self.tokens.expect("(")?;
                let (lane, member) = self.typed_constant()?;
                self.tokens.expect(")")?;
                match self.module.types.lanes(ty) {
                    (wanted, Some(length @ ..=MAX_SCALARS_IN_VALUE)) if wanted == lane => {
                        Some(ConstantKind::Aggregate(vec![member; length as usize]))
                    }
                    _ => None,
                }
            }
            "true" | "false" => (ty == TypeId::I1).then_some(ConstantKind::Int((token.text == "true").into())),
            "null" => (ty == TypeId::PTR).then_some(ConstantKind::Null),
            "undef" => Some(ConstantKind::Undef),
            "poison" => Some(ConstantKind::Poison),
            "zeroinitializer" if ty.is_int() => Some(ConstantKind::integer(ty, 0, |ty, half| self.intern(ty, half))),
            "zeroinitializer" => Some(ConstantKind::zero(ty)),
            "c" => {
                let bytes = unquote(self.tokens.expect_kind(Kind::String, "a string")?.text);
                if self.module.types[ty] != (Type::Array { element: TypeId::I8, length: bytes.len() as u64 }) {
                    let message =
                        format!("a string of {} bytes is not of type `{}`", bytes.len(), self.module.types.display(ty));
                    return Err(self.tokens.error(token, message));
                }
                Some(ConstantKind::Bytes(bytes))
            }
            "[" | "{" | "<" => self.aggregate_constant(token, ty)?,
            "getelementptr" => self.constant_address(token, ty)?,
            word => match (cast_op(word), binary_op(word)) {
                (Some(op), _) => Some(self.constant_cast(token, op, ty)?),
                (_, Some((op, allowed))) => Some(self.constant_binary(token, op, allowed, ty)?),
                _ => return Err(self.tokens.error(token, format!("expected a value, found {}", token.describe()))),
            },
        };
        kind.ok_or_else(|| {
            let message = format!("{} is not a constant of type `{}`", token.describe(), self.module.types.display(ty));
            self.tokens.error(token, message)
        })
    }

    /// Gives nothing if the brackets do not suit the type.
    fn aggregate_constant(&mut self, open: Token, ty: TypeId) -> Result<Option<ConstantKind>, Error> {
        let (length, close) = match (&self.module.types[ty], open.text) {
            (&Type::Array { length, .. }, "[") => (length, "]"),
            (&Type::Vector { length, .. }, "<") => (length, ">"),
            (Type::Struct { fields, packed: false }, "{") => (fields.len() as u64, "}"),
            (Type::Struct { fields, packed: true }, "<") if self.tokens.eat("{") => (fields.len() as u64, "}"),
            _ => return Ok(None),
        };
        let members = self.list(close, Self::typed_constant)?;
        if (open.text, close) == ("<", "}") {
            self.tokens.expect(">")?;
        }
        let types = &self.module.types;
        let fits = |(index, &(found, _))| types.member(ty, index).is_some_and(|(_, wanted)| wanted == found);
        if members.len() as u64 != length || !(0..).zip(&members).all(fits) {
            return Err(self.tokens.error(open, format!("the members do not match the type `{}`", types.display(ty))));
        }
        Ok(Some(ConstantKind::Aggregate(members.into_iter().map(|(_, member)| member).collect())))
    }

    /// Gives nothing if the address is not of this type. One with a vector among its operands is a vector of addresses.
    fn constant_address(&mut self, start: Token, ty: TypeId) -> Result<Option<ConstantKind>, Error> {
        let flags = self.flags(Flags::INBOUNDS | Flags::NUSW | Flags::NUW);
        self.tokens.expect("(")?;
        let (address, found) = self.address(flags)?;
        self.tokens.expect(")")?;
        let in_lane = |parser: &Self, lane: u64| {
            let Operation::GetElementPtr { base, offset, scaled, .. } = &address else { return None };
            let bytes = scaled.iter().try_fold(*offset, |bytes, term| {
                let index = parser.literal_in_lane(term.index, lane)?;
                Some(bytes.wrapping_add(index.wrapping_mul(term.stride as i64)))
            })?;
            Some(ConstantKind::Offset { base: parser.in_lane(base.as_constant()?, lane), bytes })
        };
        let kind = match self.module.types.lanes(found).1 {
            None => in_lane(self, 0),
            Some(length) => (0..length)
                .map(|lane| in_lane(self, lane).map(|kind| self.intern(TypeId::PTR, kind)))
                .collect::<Option<_>>()
                .map(ConstantKind::Aggregate),
        };
        let message = "a constant `getelementptr` needs a constant base and literal indices";
        Ok(Some(kind.ok_or_else(|| self.tokens.error(start, message))?).filter(|_| found == ty))
    }

    /// One lane of a vector that lists its lanes. Any other constant stands for all of its own.
    fn in_lane(&self, constant: ConstantId, lane: u64) -> ConstantId {
        match &self.constants[constant.index()].kind {
            ConstantKind::Aggregate(lanes) => lanes.get(lane as usize).copied().unwrap_or(constant),
            _ => constant,
        }
    }

    /// The literal that an index has in one lane.
    pub(super) fn literal_in_lane(&self, index: Operand, lane: u64) -> Option<i64> {
        let constant = &self.constants[self.in_lane(index.as_constant()?, lane).index()];
        if constant.kind == ConstantKind::Zero { Some(0) } else { constant.as_signed() }
    }

    /// The bits of a literal such as `1.5`, `-inf` or `+nan(0x1)`, if it is of this type.
    fn floating(&mut self, text: &str, ty: TypeId) -> Result<Option<u64>, Error> {
        let (width, fraction_bits) = match ty {
            TypeId::FLOAT => (32, 23),
            TypeId::DOUBLE => (64, 52),
            _ => return Ok(None),
        };
        let quiet: u64 = 1 << (fraction_bits - 1);
        let fraction = match text.strip_prefix(['+', '-']) {
            Some("inf") => Some(0),
            Some("qnan") => Some(quiet),
            Some(kind @ ("nan" | "snan")) => {
                self.tokens.expect("(")?;
                let digits = self.tokens.advance().text.strip_prefix("0x");
                self.tokens.expect(")")?;
                let payload = digits.and_then(|digits| u64::from_str_radix(digits, 16).ok());
                payload.filter(|&payload| payload < quiet).map(|bits| if kind == "nan" { bits | quiet } else { bits })
            }
            _ => return Ok(finite_or_hexadecimal(text, ty)),
        };
        let sign = u64::from(text.starts_with('-')) << (width - 1);
        let exponent = (1 << (width - 1)) - (1 << fraction_bits);
        Ok(fraction.map(|fraction| sign | exponent | fraction))
    }

    fn constant_cast(&mut self, start: Token, op: CastOp, ty: TypeId) -> Result<ConstantKind, Error> {
        self.tokens.expect("(")?;
        let (from, value) = self.typed_constant()?;
        self.tokens.expect("to")?;
        let to = self.sized_type()?;
        self.tokens.expect(")")?;
        let is_simple = |ty: TypeId| ty.scalar_bits().is_some() && (op == CastOp::Bitcast || !ty.is_floating());
        if !is_simple(from) || !is_simple(to) {
            return Err(self.tokens.error(start, format!("a constant {} is not supported", start.describe())));
        }
        if to != ty || !op.converts(&self.module.types, from, to) {
            return Err(self.tokens.error(start, format!("the constant {} has the wrong types", start.describe())));
        }
        Ok(ConstantKind::Cast { op, value })
    }

    fn constant_binary(
        &mut self,
        start: Token,
        op: BinaryOp,
        allowed: Flags,
        ty: TypeId,
    ) -> Result<ConstantKind, Error> {
        if !matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Xor) {
            return Err(self.tokens.error(start, format!("a constant {} is not supported", start.describe())));
        }
        self.flags(allowed);
        self.tokens.expect("(")?;
        match self.list(")", Self::typed_constant)?[..] {
            [(first, left), (second, right)] if first == ty && second == ty && ty.is_int() && !ty.is_wide() => {
                Ok(ConstantKind::Binary { op, left, right })
            }
            _ => Err(self.tokens.error(start, format!("the constant {} has the wrong types", start.describe()))),
        }
    }
}

/// The bits of a literal that fits the width as a signed or as an unsigned number.
fn integer(text: &str, width: u32) -> Option<u128> {
    let greatest = u128::MAX >> (128 - width);
    match text.strip_prefix('-') {
        _ if text.contains('+') => None,
        Some(digits) => digits.parse().ok().filter(|&size| size <= greatest / 2 + 1).map(u128::wrapping_neg),
        None => text.parse().ok().filter(|&size| size <= greatest),
    }
}

/// The bits of a decimal literal, which is rounded, or of a hexadecimal one. That spells a `double`
/// even for a `float`, which must then hold the value exactly.
fn finite_or_hexadecimal(text: &str, ty: TypeId) -> Option<u64> {
    let Some(digits) = text.strip_prefix("0x") else {
        text.split_once('.').filter(|(whole, _)| whole.ends_with(|last: char| last.is_ascii_digit()))?;
        return match ty {
            TypeId::FLOAT => text.parse().ok().map(|number: f32| number.to_bits().into()),
            _ => text.parse().ok().map(f64::to_bits),
        };
    };
    let bits = u64::from_str_radix(digits, 16).ok()?;
    let value = f64::from_bits(bits);
    match ty {
        TypeId::DOUBLE => Some(bits),
        // A conversion would be free to change the sign and payload.
        TypeId::FLOAT if value.is_nan() => {
            (bits.trailing_zeros() >= 29).then_some((bits >> 63 << 31) | (bits >> 29 & 0x7fff_ffff))
        }
        TypeId::FLOAT => (f64::from(value as f32) == value).then_some((value as f32).to_bits().into()),
        _ => None,
    }
}
