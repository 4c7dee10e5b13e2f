//! Reads the instructions that are neither phis nor terminators.

use super::Parser;
use super::tokens::{Kind, Token};
use crate::llvm::read::Error;
use crate::llvm::read::instruction::{
    Argument, BinaryOp, CastOp, CompoundOp, Flags, FloatOp, FloatPredicate, Operand, Operation, Predicate, ScaledIndex,
};
use crate::llvm::read::module::ConstantKind;
use crate::llvm::read::types::{Type, TypeId};

/// An operation and the type of its result.
type Typed = (Operation, TypeId);

impl Parser<'_> {
    /// Gives no operation for a call that only carries metadata.
    pub(super) fn operation(&mut self) -> Result<(Option<Operation>, TypeId), Error> {
        let opcode = self.tokens.advance();
        let (operation, ty) = match opcode.text {
            "call" => return self.call(),
            "tail" | "musttail" | "notail" => {
                self.tokens.expect("call")?;
                return self.call();
            }
            "load" => self.load()?,
            "store" => self.store()?,
            "alloca" => self.alloca()?,
            "getelementptr" => {
                let flags = self.flags(Flags::INBOUNDS | Flags::NUSW | Flags::NUW);
                self.address(flags)?
            }
            "icmp" => self.compare()?,
            "fcmp" => self.float_compare()?,
            "select" => self.select()?,
            "fneg" => {
                self.skip_fast_math_flags();
                let (ty, value) = self.typed_operand()?;
                (Operation::FloatNegate(value), ty)
            }
            "freeze" => {
                let (ty, value) = self.typed_operand()?;
                (Operation::Freeze(value), ty)
            }
            "extractvalue" => {
                let (ty, aggregate) = self.typed_operand()?;
                let (indices, member) = self.member_indices(ty)?;
                (Operation::ExtractValue { aggregate, indices }, member)
            }
            "extractelement" => self.lane_operation(opcode, CompoundOp::ExtractElement, 2)?,
            "insertelement" => self.lane_operation(opcode, CompoundOp::InsertElement, 3)?,
            "shufflevector" => self.lane_operation(opcode, CompoundOp::ShuffleVector, 3)?,
            "va_arg" => {
                let operands = vec![self.pointer()?];
                self.tokens.expect(",")?;
                (Operation::Compound { op: CompoundOp::VaArg, operands }, self.value_type()?)
            }
            "insertvalue" => self.insert_value(opcode)?,
            word if let Some((op, allowed)) = binary_op(word) => {
                let flags = self.flags(allowed);
                let (ty, left, right) = self.two_operands()?;
                (Operation::Binary { op, flags, left, right }, ty)
            }
            word if let Some(op) = float_op(word) => {
                self.skip_fast_math_flags();
                let (ty, left, right) = self.two_operands()?;
                (Operation::FloatBinary { op, left, right }, ty)
            }
            word if let Some(op) = cast_op(word) => self.cast(op)?,
            _ => return Err(self.unknown_instruction(opcode)),
        };
        Ok((Some(operation), ty))
    }

    fn unknown_instruction(&mut self, opcode: Token) -> Error {
        let why = match opcode.text {
            "indirectbr" | "callbr" => "every branch must name its targets",
            "invoke" | "landingpad" | "resume" => "give clang -fno-exceptions",
            "atomicrmw" | "cmpxchg" | "fence" => "there are no atomic operations",
            "addrspacecast" => "there is one address space",
            _ => return self.tokens.error(opcode, format!("expected an instruction, found {}", opcode.describe())),
        };
        self.tokens.error(opcode, format!("the instruction {} is not supported: {why}", opcode.describe()))
    }

    pub(super) fn flags(&mut self, allowed: Flags) -> Flags {
        let mut flags = Flags::NONE;
        loop {
            let flag = match self.tokens.current.text {
                "nsw" => Flags::NSW,
                "nuw" => Flags::NUW,
                "exact" => Flags::EXACT,
                "disjoint" => Flags::DISJOINT,
                "nneg" => Flags::NNEG,
                "samesign" => Flags::SAMESIGN,
                "inbounds" => Flags::INBOUNDS,
                "nusw" => Flags::NUSW,
                _ => Flags::NONE,
            };
            if !allowed.has(flag) {
                return flags;
            }
            flags = flags | flag;
            self.tokens.advance();
        }
    }

    /// These permit a less exact result, so the exact one is always right.
    pub(super) fn skip_fast_math_flags(&mut self) {
        while matches!(
            self.tokens.current.text,
            "fast" | "nnan" | "ninf" | "nsz" | "arcp" | "contract" | "afn" | "reassoc"
        ) {
            self.tokens.advance();
        }
    }

    fn two_operands(&mut self) -> Result<(TypeId, Operand, Operand), Error> {
        let (ty, left) = self.typed_operand()?;
        self.tokens.expect(",")?;
        Ok((ty, left, self.operand(ty)?))
    }

    fn compare(&mut self) -> Result<Typed, Error> {
        let flags = self.flags(Flags::SAMESIGN);
        let predicate = match self.tokens.current.text {
            "eq" => Predicate::Eq,
            "ne" => Predicate::Ne,
            "ugt" => Predicate::Ugt,
            "uge" => Predicate::Uge,
            "ult" => Predicate::Ult,
            "ule" => Predicate::Ule,
            "sgt" => Predicate::Sgt,
            "sge" => Predicate::Sge,
            "slt" => Predicate::Slt,
            "sle" => Predicate::Sle,
            _ => return Err(self.tokens.expected("an integer comparison such as `slt`")),
        };
        self.tokens.advance();
        let (ty, left, right) = self.two_operands()?;
        Ok((Operation::Compare { predicate, flags, left, right }, self.shaped_like(TypeId::I1, &[ty])))
    }

    fn float_compare(&mut self) -> Result<Typed, Error> {
        // In LLVM's own order, where the position spells the four outcomes in binary.
        const PREDICATES: [&str; 16] = [
            "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une",
            "true",
        ];
        self.skip_fast_math_flags();
        let Some(code) = PREDICATES.iter().position(|name| self.tokens.at(name)) else {
            return Err(self.tokens.expected("a floating-point comparison such as `olt`"));
        };
        self.tokens.advance();
        let [equal, greater, less, unordered] = [1, 2, 4, 8].map(|bit| code & bit != 0);
        let predicate = FloatPredicate { less, equal, greater, unordered };
        let (ty, left, right) = self.two_operands()?;
        Ok((Operation::FloatCompare { predicate, left, right }, self.shaped_like(TypeId::I1, &[ty])))
    }

    fn cast(&mut self, op: CastOp) -> Result<Typed, Error> {
        self.skip_fast_math_flags();
        let flags = self.flags(match op {
            CastOp::Trunc => Flags::NSW | Flags::NUW,
            CastOp::ZExt | CastOp::UiToFp => Flags::NNEG,
            _ => Flags::NONE,
        });
        self.skip_fast_math_flags();
        let (_, value) = self.typed_operand()?;
        self.tokens.expect("to")?;
        Ok((Operation::Cast { op, flags, value }, self.value_type()?))
    }

    fn select(&mut self) -> Result<Typed, Error> {
        self.skip_fast_math_flags();
        let (_, condition) = self.typed_operand()?;
        self.tokens.expect(",")?;
        let (ty, if_true) = self.typed_operand()?;
        self.tokens.expect(",")?;
        let (_, if_false) = self.typed_operand()?;
        Ok((Operation::Select { condition, if_true, if_false }, ty))
    }

    fn alloca(&mut self) -> Result<Typed, Error> {
        let ty = self.sized_type()?;
        let count = if self.tokens.next.text != "align" && self.tokens.eat_list_comma() {
            self.typed_operand()?.1
        } else {
            Operand::Constant(self.intern(TypeId::I32, ConstantKind::Int(1)))
        };
        Ok((Operation::Alloca { ty, count, align: self.optional_alignment(ty)? }, TypeId::PTR))
    }

    fn load(&mut self) -> Result<Typed, Error> {
        self.access_modifiers()?;
        let ty = self.value_type()?;
        self.tokens.expect(",")?;
        let pointer = self.pointer()?;
        Ok((Operation::Load { pointer, align: self.optional_alignment(ty)?, noundef: false }, ty))
    }

    fn store(&mut self) -> Result<Typed, Error> {
        self.access_modifiers()?;
        let (ty, value) = self.typed_operand()?;
        self.tokens.expect(",")?;
        let pointer = self.pointer()?;
        Ok((Operation::Store { value, pointer, align: self.optional_alignment(ty)? }, TypeId::VOID))
    }

    fn access_modifiers(&mut self) -> Result<(), Error> {
        if self.tokens.at("atomic") {
            return Err(self.unsupported("an `atomic` access"));
        }
        self.tokens.eat("volatile");
        Ok(())
    }

    fn optional_alignment(&mut self, ty: TypeId) -> Result<u64, Error> {
        if self.tokens.eat_list_comma() { self.alignment() } else { Ok(self.module.types.align(ty)) }
    }

    fn pointer(&mut self) -> Result<Operand, Error> {
        let start = self.tokens.current;
        match self.typed_operand()? {
            (TypeId::PTR, pointer) => Ok(pointer),
            _ => Err(self.tokens.error(start, "an address must have type `ptr`")),
        }
    }

    /// The operands of a `getelementptr`. The first index steps over whole values of the source
    /// type, and each later one selects a member of what the one before it reached.
    pub(super) fn address(&mut self, flags: Flags) -> Result<Typed, Error> {
        let source = self.sized_type()?;
        self.tokens.expect(",")?;
        let start = self.tokens.current;
        let (base_type, base) = self.typed_operand()?;
        if self.module.types.lanes(base_type).0 != TypeId::PTR {
            return Err(self.tokens.error(start, "an address must have type `ptr`"));
        }
        let mut ty = base_type;
        let (mut offset, mut scaled) = (0_i64, Vec::new());
        let mut reached = None;
        while self.tokens.eat_list_comma() {
            let start = self.tokens.current;
            let (index_type, index) = self.typed_operand()?;
            ty = self.shaped_like(TypeId::PTR, &[ty, index_type]);
            let (index_type, length) = self.module.types.lanes(index_type);
            if length.is_some() && length != self.module.types.lanes(ty).1 {
                return Err(self.tokens.error(start, "the vectors of an address must have one length"));
            }
            if !index_type.is_int() {
                return Err(self.tokens.error(start, "an index must be an integer"));
            }
            let is_uniform =
                |&first: &i64| (1..length.unwrap_or(1)).all(|lane| self.literal_in_lane(index, lane) == Some(first));
            let literal = self.literal_in_lane(index, 0).filter(is_uniform);
            let types = &self.module.types;
            let element = match reached.map(|ty| (ty, &types[ty])) {
                None => source,
                Some((_, &(Type::Array { element, .. } | Type::Vector { lane: element, .. }))) => element,
                Some((ty, Type::Struct { .. })) => {
                    let field =
                        literal.filter(|_| index_type == TypeId::I32).and_then(|index| types.member(ty, index as u64));
                    let Some((field_offset, field_type)) = field else {
                        return Err(self
                            .tokens
                            .error(start, "an index into a struct must be the `i32` number of a field"));
                    };
                    offset = offset.wrapping_add(field_offset as i64);
                    reached = Some(field_type);
                    continue;
                }
                Some(_) => return Err(self.tokens.error(start, "only a struct or array can be indexed")),
            };
            let stride = types.size(element);
            match literal.and_then(|index| index.checked_mul(stride as i64)) {
                Some(bytes) => offset = offset.wrapping_add(bytes),
                None => scaled.push(ScaledIndex { index, stride }),
            }
            reached = Some(element);
        }
        Ok((Operation::GetElementPtr { source, flags, base, offset, scaled }, ty))
    }

    fn lane_operation(&mut self, opcode: Token, op: CompoundOp, count: usize) -> Result<Typed, Error> {
        let mut typed = vec![self.typed_operand()?];
        while typed.len() < count {
            self.tokens.expect(",")?;
            typed.push(self.typed_operand()?);
        }
        let (types, operands): (Vec<_>, Vec<_>) = typed.into_iter().unzip();
        let lanes = |index: usize| self.module.types.lanes(types[index]);
        let ty = match (op, lanes(0), lanes(count - 1)) {
            (CompoundOp::ExtractElement, (lane, Some(_)), (index, None)) if index.is_int() => lane,
            (CompoundOp::InsertElement, (lane, Some(_)), (index, None)) if index.is_int() && types[1] == lane => {
                types[0]
            }
            (CompoundOp::ShuffleVector, (lane, Some(_)), (TypeId::I32, Some(_)))
                if types[1] == types[0] && operands[2].as_constant().is_some() =>
            {
                self.shaped_like(lane, &types[2..])
            }
            _ => return Err(self.tokens.error(opcode, format!("{} has the wrong operands", opcode.describe()))),
        };
        Ok((Operation::Compound { op, operands }, ty))
    }

    fn insert_value(&mut self, opcode: Token) -> Result<Typed, Error> {
        let (ty, aggregate) = self.typed_operand()?;
        self.tokens.expect(",")?;
        let (value_type, value) = self.typed_operand()?;
        let (indices, member) = self.member_indices(ty)?;
        if member != value_type {
            return Err(self.tokens.error(opcode, "the inserted value does not have the type of the member"));
        }
        Ok((Operation::InsertValue { aggregate, value, indices }, ty))
    }

    /// The indices of an `extractvalue` or `insertvalue`, and the type that they lead to.
    fn member_indices(&mut self, aggregate: TypeId) -> Result<(Vec<u32>, TypeId), Error> {
        self.tokens.expect(",")?;
        let start = self.tokens.current;
        let mut indices = vec![self.tokens.number("an index")?];
        while self.tokens.eat_list_comma() {
            indices.push(self.tokens.number("an index")?);
        }
        match self.module.types.follow(aggregate, &indices) {
            Some((_, member)) => Ok((indices, member)),
            None => {
                Err(self.tokens.error(start, format!("`{}` has no such member", self.module.types.display(aggregate))))
            }
        }
    }

    fn call(&mut self) -> Result<(Option<Operation>, TypeId), Error> {
        self.skip_fast_math_flags();
        self.skip_linkage()?;
        self.attributes()?;
        let returns = self.result_type()?;
        let signature = if self.tokens.at("(") { Some(self.parameters(false)?) } else { None };
        let start = self.tokens.current;
        let callee = self.operand(TypeId::PTR)?;
        let only_metadata = start.text.starts_with("@llvm.dbg.")
            || matches!(start.text, "@llvm.experimental.noalias.scope.decl" | "@llvm.fake.use");
        if only_metadata && returns == TypeId::VOID {
            self.tokens.skip_group()?;
            self.skip_function_attributes()?;
            return Ok((None, returns));
        }
        self.tokens.expect("(")?;
        let typed_arguments = self.list(")", |parser| {
            let ty = parser.value_type()?;
            let attributes = parser.attributes()?;
            Ok((ty, Argument { value: parser.operand(ty)?, attributes, variadic: false }))
        })?;
        let (types, mut arguments): (Vec<_>, Vec<_>) = typed_arguments.into_iter().unzip();
        if let Some((parameters, variadic)) = signature {
            let fixed = types.iter().take(if variadic { parameters.len() } else { usize::MAX });
            if !fixed.eq(parameters.iter().map(|parameter| &parameter.ty)) {
                return Err(self.tokens.error(start, "the arguments do not match the function type of the call"));
            }
            arguments[parameters.len()..].iter_mut().for_each(|argument| argument.variadic = true);
        }
        self.skip_function_attributes()?;
        // The operand bundles of `llvm.assume` only state facts. Other bundles change the call.
        if self.tokens.at_kind(Kind::Open) && start.text == "@llvm.assume" {
            self.tokens.skip_group()?;
        } else if self.tokens.at("[") {
            return Err(self.unsupported("an operand bundle"));
        }
        Ok((Some(Operation::Call { callee, arguments }), returns))
    }
}

/// An integer operation, and the flags that it may have.
pub(super) fn binary_op(word: &str) -> Option<(BinaryOp, Flags)> {
    let no_wrap = Flags::NSW | Flags::NUW;
    Some(match word {
        "add" => (BinaryOp::Add, no_wrap),
        "sub" => (BinaryOp::Sub, no_wrap),
        "mul" => (BinaryOp::Mul, no_wrap),
        "shl" => (BinaryOp::Shl, no_wrap),
        "udiv" => (BinaryOp::UDiv, Flags::EXACT),
        "sdiv" => (BinaryOp::SDiv, Flags::EXACT),
        "lshr" => (BinaryOp::LShr, Flags::EXACT),
        "ashr" => (BinaryOp::AShr, Flags::EXACT),
        "urem" => (BinaryOp::URem, Flags::NONE),
        "srem" => (BinaryOp::SRem, Flags::NONE),
        "and" => (BinaryOp::And, Flags::NONE),
        "or" => (BinaryOp::Or, Flags::DISJOINT),
        "xor" => (BinaryOp::Xor, Flags::NONE),
        _ => return None,
    })
}

fn float_op(word: &str) -> Option<FloatOp> {
    Some(match word {
        "fadd" => FloatOp::Add,
        "fsub" => FloatOp::Sub,
        "fmul" => FloatOp::Mul,
        "fdiv" => FloatOp::Div,
        "frem" => FloatOp::Rem,
        _ => return None,
    })
}

pub(super) fn cast_op(word: &str) -> Option<CastOp> {
    Some(match word {
        "trunc" => CastOp::Trunc,
        "zext" => CastOp::ZExt,
        "sext" => CastOp::SExt,
        "fptrunc" => CastOp::FpTrunc,
        "fpext" => CastOp::FpExt,
        "fptoui" => CastOp::FpToUi,
        "fptosi" => CastOp::FpToSi,
        "uitofp" => CastOp::UiToFp,
        "sitofp" => CastOp::SiToFp,
        "ptrtoint" | "ptrtoaddr" => CastOp::PtrToInt,
        "inttoptr" => CastOp::IntToPtr,
        "bitcast" => CastOp::Bitcast,
        _ => return None,
    })
}
