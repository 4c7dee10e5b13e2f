//! Reads types.
//!
//! A type that is not supported is still read, and carries the message that refuses it. The
//! refusal comes only where a value or memory of that type is needed, so the unused declarations
//! that headers bring along do no harm.

use super::Parser;
use super::tokens::{Kind, Token, Tokens};
use crate::llvm::read::Error;
use crate::llvm::read::types::{MAX_NESTING, MAX_SCALARS_IN_VALUE, Type, TypeId};

#[derive(Clone)]
pub(super) enum NamedType<'t> {
    /// The tokens from the `=` of its definition.
    Unread(Box<Tokens<'t>>),
    Read(TypeId),
}

impl<'t> Parser<'t> {
    /// The type of an operand.
    pub(super) fn value_type(&mut self) -> Result<TypeId, Error> {
        let start = self.tokens.current;
        let ty = self.sized_type()?;
        if self.module.types.scalar_count(ty) > MAX_SCALARS_IN_VALUE {
            let message =
                format!("a struct, array or vector value of more than {MAX_SCALARS_IN_VALUE} scalars is not supported");
            return Err(self.tokens.error(start, message));
        }
        Ok(ty)
    }

    /// The type that a function returns.
    pub(super) fn result_type(&mut self) -> Result<TypeId, Error> {
        if self.tokens.eat("void") { Ok(TypeId::VOID) } else { self.value_type() }
    }

    /// The type of something in memory.
    pub(super) fn sized_type(&mut self) -> Result<TypeId, Error> {
        let start = self.tokens.current;
        let ty = self.any_type()?;
        match &self.module.types[ty] {
            Type::Void => Err(self.tokens.error(start, "only the result of a function can be `void`")),
            Type::Unsupported(message) => Err(self.tokens.error(start, message)),
            _ => Ok(ty),
        }
    }

    pub(super) fn any_type(&mut self) -> Result<TypeId, Error> {
        // A named struct takes two levels: one for its name and one for its body.
        let ty = self.nested(2 * MAX_NESTING + 1, Self::bare_type)?;
        if self.tokens.at("*") {
            let message = "typed pointers are not supported: write `ptr`, as LLVM 15 and later do";
            return Err(self.tokens.error(self.tokens.current, message));
        }
        Ok(ty)
    }

    /// What follows the name in `%name = type ...`.
    pub(super) fn type_definition(&mut self) -> Result<TypeId, Error> {
        self.tokens.expect("=")?;
        self.tokens.expect("type")?;
        if self.tokens.eat("opaque") {
            return Ok(self.intern_type(Type::Unsupported("an opaque struct has no size".into())));
        }
        self.any_type()
    }

    fn bare_type(&mut self) -> Result<TypeId, Error> {
        let token = self.tokens.advance();
        let refusal = match token.text {
            "void" => return Ok(TypeId::VOID),
            "float" => return Ok(TypeId::FLOAT),
            "double" => return Ok(TypeId::DOUBLE),
            "ptr" if self.tokens.eat("addrspace") => {
                self.tokens.skip_group()?;
                "a pointer with an `addrspace` is not supported".into()
            }
            "ptr" => return Ok(TypeId::PTR),
            "[" => {
                let (length, element) = self.length_and_element("]")?;
                return self.aggregate(token, &[element], Type::Array { element, length });
            }
            "{" => return self.struct_type(token, false),
            "<" if self.tokens.eat("{") => {
                let ty = self.struct_type(token, true)?;
                self.tokens.expect(">")?;
                return Ok(ty);
            }
            "<" => {
                let is_scalable = self.tokens.eat("vscale") && self.tokens.eat("x");
                let (length, lane) = self.length_and_element(">")?;
                match self.module.types[lane] {
                    _ if is_scalable => "a vector whose length depends on `vscale` is not supported".into(),
                    Type::Unsupported(_) => return Ok(lane),
                    Type::Int(_) | Type::Float | Type::Double | Type::Ptr if length > 0 => {
                        return Ok(self.intern_type(Type::Vector { lane, length }));
                    }
                    _ => return Err(self.tokens.error(token, "a vector must hold one or more numbers or pointers")),
                }
            }
            "x86_fp80" | "fp128" | "ppc_fp128" => {
                format!("`{}` (long double) is not supported: use `double`", token.text)
            }
            "half" | "bfloat" | "x86_mmx" | "x86_amx" | "metadata" | "token" | "label" => {
                format!("the type `{}` is not supported", token.text)
            }
            _ if token.kind == Kind::Local => return self.named_type(token),
            word => match word.strip_prefix('i').and_then(|bits| bits.parse().ok()) {
                Some(bits @ 1..=128) => return Ok(TypeId::int(bits)),
                Some(bits @ 129..) => format!("the type `i{bits}` is not supported: integers have at most 128 bits"),
                _ => return Err(self.tokens.error(token, format!("expected a type, found {}", token.describe()))),
            },
        };
        Ok(self.intern_type(Type::Unsupported(refusal)))
    }

    fn length_and_element(&mut self, close: &str) -> Result<(u64, TypeId), Error> {
        let length = self.tokens.number("a number of elements")?;
        self.tokens.expect("x")?;
        let element = self.any_type()?;
        self.tokens.expect(close)?;
        Ok((length, element))
    }

    fn struct_type(&mut self, start: Token, packed: bool) -> Result<TypeId, Error> {
        let fields = self.list("}", Self::any_type)?;
        self.aggregate(start, &fields.clone(), Type::Struct { fields, packed })
    }

    /// An aggregate is supported when all its members are.
    fn aggregate(&mut self, start: Token, members: &[TypeId], ty: Type) -> Result<TypeId, Error> {
        if members.contains(&TypeId::VOID) {
            return Err(self.tokens.error(start, "a struct or array cannot hold `void`"));
        }
        let unsupported = members.iter().find(|&&member| matches!(self.module.types[member], Type::Unsupported(_)));
        Ok(unsupported.copied().unwrap_or_else(|| self.intern_type(ty)))
    }

    fn named_type(&mut self, token: Token) -> Result<TypeId, Error> {
        let name = token.name();
        match self.named_types.get(&name).cloned() {
            None => Err(self.tokens.error(token, format!("the type {} is not defined", token.describe()))),
            Some(NamedType::Read(ty)) => Ok(ty),
            Some(NamedType::Unread(definition)) => {
                let here = std::mem::replace(&mut self.tokens, *definition);
                let ty = self.type_definition()?;
                self.tokens = here;
                self.named_types.insert(name, NamedType::Read(ty));
                Ok(ty)
            }
        }
    }

    /// `lane`, or a vector of it if any of `shapes` is a vector.
    pub(super) fn shaped_like(&mut self, lane: TypeId, shapes: &[TypeId]) -> TypeId {
        let length = shapes.iter().find_map(|&shape| self.module.types.lanes(shape).1);
        length.map_or(lane, |length| self.intern_type(Type::Vector { lane, length }))
    }

    fn intern_type(&mut self, ty: Type) -> TypeId {
        self.module.types.intern(ty).unwrap_or_else(|| {
            self.intern_type(Type::Unsupported("the type is too large, or nested more than 64 deep".into()))
        })
    }
}
