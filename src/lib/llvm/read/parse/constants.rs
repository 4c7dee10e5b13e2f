//! Reads constants: literals, aggregates, addresses and the expressions built from them.

use cranelift_entity::EntityRef;

use super::operations::{binary_op, cast_op};
use super::tokens::{Kind, Token, unquote};
use super::{Parser, Symbol};
use crate::llvm::read::Error;
use crate::llvm::read::instruction::{BinaryOp, CastOp, Flags, Operand, Operation};
use crate::llvm::read::module::{Constant, ConstantId, ConstantKind};
use crate::llvm::read::types::{MAX_NESTING, Type, TypeId};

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
                    Some(width) => integer(number, width).map(ConstantKind::Int),
                    None => floating(number, ty).map(ConstantKind::Float),
                }
            }
            "true" | "false" => (ty == TypeId::I1).then_some(ConstantKind::Int((token.text == "true").into())),
            "null" => (ty == TypeId::PTR).then_some(ConstantKind::Null),
            "undef" => Some(ConstantKind::Undef),
            "poison" => Some(ConstantKind::Poison),
            "zeroinitializer" => Some(match self.module.types[ty] {
                Type::Int(_) => ConstantKind::Int(0),
                Type::Float | Type::Double => ConstantKind::Float(0),
                Type::Ptr => ConstantKind::Null,
                _ => ConstantKind::Zero,
            }),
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
            "getelementptr" => Some(self.constant_address(token)?).filter(|_| ty == TypeId::PTR),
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
            (Type::Struct { fields, packed: false }, "{") => (fields.len() as u64, "}"),
            (Type::Struct { fields, packed: true }, "<") if self.tokens.eat("{") => (fields.len() as u64, "}"),
            _ => return Ok(None),
        };
        let members = self.list(close, Self::typed_constant)?;
        if open.text == "<" {
            self.tokens.expect(">")?;
        }
        let types = &self.module.types;
        let fits = |(index, &(found, _))| types.member(ty, index).is_some_and(|(_, wanted)| wanted == found);
        if members.len() as u64 != length || !(0..).zip(&members).all(fits) {
            return Err(self.tokens.error(open, format!("the members do not match the type `{}`", types.display(ty))));
        }
        Ok(Some(ConstantKind::Aggregate(members.into_iter().map(|(_, member)| member).collect())))
    }

    fn constant_address(&mut self, start: Token) -> Result<ConstantKind, Error> {
        let flags = self.flags(Flags::INBOUNDS | Flags::NUSW | Flags::NUW);
        self.tokens.expect("(")?;
        let address = self.address(flags)?;
        self.tokens.expect(")")?;
        match address {
            Operation::GetElementPtr { base: Operand::Constant(base), offset, scaled, .. } if scaled.is_empty() => {
                Ok(ConstantKind::Offset { base, bytes: offset })
            }
            _ => Err(self.tokens.error(start, "a constant `getelementptr` needs a constant base and literal indices")),
        }
    }

    fn constant_cast(&mut self, start: Token, op: CastOp, ty: TypeId) -> Result<ConstantKind, Error> {
        self.tokens.expect("(")?;
        let (from, value) = self.typed_constant()?;
        self.tokens.expect("to")?;
        let to = self.sized_type()?;
        self.tokens.expect(")")?;
        if op != CastOp::Bitcast && (from.is_floating() || to.is_floating()) {
            return Err(self.tokens.error(start, format!("a constant {} is not supported", start.describe())));
        }
        if to != ty || !op.converts(from, to) {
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
            [(first, left), (second, right)] if first == ty && second == ty && ty.is_int() => {
                Ok(ConstantKind::Binary { op, left, right })
            }
            _ => Err(self.tokens.error(start, format!("the constant {} has the wrong types", start.describe()))),
        }
    }
}

/// The bits of a literal that fits the width as a signed or as an unsigned number.
fn integer(text: &str, width: u32) -> Option<u64> {
    let value: i128 = text.parse().ok().filter(|_| !text.starts_with('+'))?;
    (-(1 << (width - 1))..1 << width).contains(&value).then_some(value as u64 & (u64::MAX >> (64 - width)))
}

/// The bits of a decimal or hexadecimal literal. Both spell a `double`, even for a `float`, which
/// must then hold that value exactly.
fn floating(text: &str, ty: TypeId) -> Option<u64> {
    let bits = match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok()?,
        None => {
            let (whole, _) = text.split_once('.')?;
            text.parse::<f64>().ok().filter(|_| whole.ends_with(|last: char| last.is_ascii_digit()))?.to_bits()
        }
    };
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
