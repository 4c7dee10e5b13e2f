//! Writes the instructions of a function anew, and remembers the members of each value that is split.

use compact_str::CompactString;
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::{memory, variadic, vectors, wide};
use crate::llvm::read::editor::Editor;
use crate::llvm::read::error::Refusal;
use crate::llvm::read::instruction::{
    Argument, BinaryOp, CastOp, CompoundOp, Flags, Instruction, Operand, Operation, Predicate,
};
use crate::llvm::read::intrinsic::{self, Intrinsic};
use crate::llvm::read::module::{Attributes, BlockId, ConstantKind, Function, Module, ValueId, ValueInfo};
use crate::llvm::read::types::{MAX_SCALARS_IN_VALUE, Type, TypeId, Types};

/// The type that a value has when it passes between functions.
pub fn legal_type(types: &mut Types, ty: TypeId) -> TypeId {
    if !types.needs_splitting(ty) || types.scalar_count(ty) > MAX_SCALARS_IN_VALUE {
        return ty;
    }
    let members: Vec<_> = types.members(ty).collect();
    let fields = members.into_iter().map(|(_, member)| legal_type(types, member)).collect();
    types.intern(Type::Struct { fields, packed: false }).expect("it is nested no deeper than before")
}

/// Whether an operation must go, whatever its types.
pub fn is_always_rewritten(module: &Module, operation: &Operation) -> bool {
    match *operation {
        Operation::Compound { .. } => true,
        Operation::Call { callee, .. } => {
            matches!(intrinsic_stem(module, callee), Some("va_start" | "va_copy" | "va_end" | memory::FILL_PATTERN))
        }
        _ => false,
    }
}

pub fn intrinsic_stem(module: &Module, callee: Operand) -> Option<&str> {
    intrinsic::stem(&module.functions[module.as_function(callee)?].name)
}

pub struct Splitter<'e, 'm> {
    pub editor: &'e mut Editor<'m>,
    values: PrimaryMap<ValueId, ValueInfo>,
    members: FxHashMap<ValueId, Vec<Operand>>,
    /// What stands for each of the function's own values whose instruction is gone.
    replacements: FxHashMap<ValueId, Operand>,
    code: Vec<Instruction>,
    /// What new values are called.
    name: CompactString,
    refusal: Option<Refusal>,
    /// Memory that any instruction may use for a moment, and its size.
    scratch: Option<(ValueId, u64)>,
    has_va_lists: bool,
    /// In a variadic function, the address of the arguments that its caller passed.
    pub variadic_arguments: Option<Operand>,
}

impl<'e, 'm> Splitter<'e, 'm> {
    pub fn new(editor: &'e mut Editor<'m>, values: PrimaryMap<ValueId, ValueInfo>, line: u32) -> Self {
        editor.line = line;
        Self {
            editor,
            values,
            members: FxHashMap::default(),
            replacements: FxHashMap::default(),
            code: Vec::new(),
            name: "arguments".into(),
            refusal: None,
            scratch: None,
            has_va_lists: false,
            variadic_arguments: None,
        }
    }

    pub fn prologue(&mut self, function: &Function, has_va_lists: bool) {
        self.has_va_lists = has_va_lists;
        self.variadic_arguments = (function.variadic && has_va_lists).then(|| variadic::receive(self));
        for (value, parameter) in self.values.keys().zip(&function.parameters) {
            if self.types().needs_splitting(parameter.ty) {
                self.name = self.values[value].name.clone();
                self.values[value].ty = legal_type(&mut self.editor.module.types, parameter.ty);
                let unpacked = self.unpack(Operand::Value(value), parameter.ty);
                self.replace(value, unpacked);
            }
        }
    }

    pub fn finish(mut self, function: &mut Function) {
        if let Some((result, size)) = self.scratch {
            let operation = Operation::Alloca { ty: TypeId::I8, count: self.int(TypeId::I64, size.into()), align: 16 };
            let alloca = Instruction { result: Some(result), operation, line: function.line };
            function.blocks[BlockId::ENTRY].instructions.insert(0, alloca);
        }
        let types = &self.editor.module.types;
        self.values
            .values_mut()
            .filter(|value| types.needs_splitting(value.ty))
            .for_each(|value| value.ty = TypeId::VOID);
        function.values = self.values;
    }

    pub fn take_code(&mut self) -> Vec<Instruction> {
        std::mem::take(&mut self.code)
    }

    /// Rewrites one of the function's own instructions.
    pub fn instruction(&mut self, mut instruction: Instruction) -> Result<(), Refusal> {
        self.editor.line = instruction.line;
        self.name = instruction.result.map_or("part".into(), |result| self.values[result].name.clone());
        instruction.operation.operands_mut().into_iter().for_each(|operand| *operand = self.current(*operand));
        if let (true, Operation::Call { callee, arguments }) = (self.has_va_lists, &instruction.operation) {
            variadic::pass(self, *callee, arguments);
        }
        let ty = instruction.result.map_or(TypeId::VOID, |result| self.values[result].ty);
        if self.is_legal(&instruction.operation, ty) {
            self.code.push(instruction);
        } else {
            let replacement = self.split(instruction.operation, ty);
            instruction.result.into_iter().for_each(|result| self.replace(result, replacement));
        }
        self.refusal.take().map_or(Ok(()), Err)
    }

    /// Writes an operation whose result has the type `ty`, or else simpler ones that do the same.
    pub fn emit(&mut self, operation: Operation, ty: TypeId) -> Operand {
        if !self.is_legal(&operation, ty) {
            return self.split(operation, ty);
        }
        let result = (ty != TypeId::VOID).then(|| self.new_value(ty));
        self.code.push(Instruction { result, operation, line: self.editor.line });
        result.map_or_else(|| self.nothing(), Operand::Value)
    }

    fn is_legal(&self, operation: &Operation, ty: TypeId) -> bool {
        !self.types().needs_splitting(ty)
            && !is_always_rewritten(self.editor.module, operation)
            && !operation.operands().into_iter().any(|operand| self.is_split(operand))
    }

    fn split(&mut self, operation: Operation, ty: TypeId) -> Operand {
        match operation {
            Operation::Compound { op: CompoundOp::VaArg, operands } => variadic::next_argument(self, operands[0], ty),
            Operation::Compound { op, operands } => vectors::move_lanes(self, op, &operands, ty),
            Operation::Load { pointer, align, noundef } => memory::load(self, pointer, ty, align, noundef),
            Operation::Store { value, pointer, align } => memory::store(self, value, pointer, align),
            Operation::Cast { op: CastOp::Bitcast, value, .. } => memory::reinterpret(self, value, ty),
            Operation::Call { callee, arguments } => self.split_call(callee, arguments, ty),
            Operation::ExtractValue { aggregate, indices } => {
                let member = self.members(aggregate)[indices[0] as usize];
                let indices = indices[1..].to_vec();
                if indices.is_empty() {
                    member
                } else {
                    self.emit(Operation::ExtractValue { aggregate: member, indices }, ty)
                }
            }
            Operation::InsertValue { aggregate, mut value, indices } => {
                let (mut members, first) = (self.members(aggregate), indices[0] as usize);
                if indices.len() > 1 {
                    let inner =
                        Operation::InsertValue { aggregate: members[first], value, indices: indices[1..].into() };
                    value = self.emit(inner, self.type_of(members[first]));
                }
                members[first] = value;
                self.compose(ty, members)
            }
            Operation::Select { .. } | Operation::Freeze(_) => self.for_each_member(&operation, ty),
            _ if self.types().lanes(ty).1.is_some() => self.for_each_member(&operation, ty),
            _ => wide::operation(self, operation, ty),
        }
    }

    /// Repeats an operation for each member of its result. An operand of another shape is the same for all.
    pub fn for_each_member(&mut self, operation: &Operation, ty: TypeId) -> Operand {
        let mut copies: Vec<_> = self.types().members(ty).map(|(_, member)| (operation.clone(), member)).collect();
        for (position, operand) in operation.operands().into_iter().enumerate() {
            if self.type_of(operand) == ty || self.types().lanes(self.type_of(operand)).1.is_some() {
                for ((copy, _), member) in copies.iter_mut().zip(self.members(operand)) {
                    *copy.operands_mut()[position] = member;
                }
            }
        }
        let members = copies.into_iter().map(|(copy, member)| self.emit(copy, member)).collect();
        self.compose(ty, members)
    }

    fn split_call(&mut self, callee: Operand, mut arguments: Vec<Argument>, ty: TypeId) -> Operand {
        let module = &self.editor.module;
        let name = module.as_function(callee).map(|id| module.functions[id].name.clone()).unwrap_or_default();
        if let Some(stem) = intrinsic::stem(&name) {
            let operands: Vec<_> = arguments.iter().map(|argument| argument.value).collect();
            let is_vector = |ty| self.types().lanes(ty).1.is_some();
            let has_vector = operands.iter().any(|&operand| is_vector(self.type_of(operand)))
                || is_vector(ty)
                || self.types().members(ty).take(2).any(|(_, field)| is_vector(field));
            let result = match (stem, Intrinsic::named(&name)) {
                ("va_start" | "va_copy" | "va_end", _) => variadic::intrinsic(self, stem, &operands),
                (memory::FILL_PATTERN, _) => memory::fill_with_pattern(self, &operands),
                (_, Some(Intrinsic::Nothing)) => Some(self.nothing()),
                (_, Some(Intrinsic::IsConstant)) => Some(self.constant(ty, ConstantKind::zero(ty))),
                _ if has_vector => vectors::intrinsic(self, &name, &operands, ty),
                (_, known) => known.and_then(|intrinsic| wide::intrinsic(self, intrinsic, &operands, ty)),
            };
            let result = result.filter(|&result| ty == TypeId::VOID || self.type_of(result) == ty);
            return result.unwrap_or_else(|| self.refuse(ty, format!("the intrinsic `@{name}`")));
        }
        let legal = legal_type(&mut self.editor.module.types, ty);
        arguments.iter_mut().for_each(|argument| argument.value = self.pack(argument.value));
        let result = self.emit(Operation::Call { callee, arguments }, legal);
        self.unpack(result, ty)
    }

    /// Notes that `what` is not supported, and gives something of the right type to carry on with.
    pub fn refuse(&mut self, ty: TypeId, what: impl std::fmt::Display) -> Operand {
        self.refusal.get_or_insert(Refusal(format!("{what} is not supported")));
        if ty == TypeId::VOID { self.nothing() } else { self.constant(ty, ConstantKind::Poison) }
    }

    /// The value as one of its [`legal_type`].
    pub fn pack(&mut self, operand: Operand) -> Operand {
        let ty = self.type_of(operand);
        let legal = legal_type(&mut self.editor.module.types, ty);
        if legal == ty {
            return operand;
        }
        let empty = self.constant(legal, ConstantKind::Poison);
        (0..).zip(self.members(operand)).fold(empty, |aggregate, (index, member)| {
            let value = self.pack(member);
            self.emit(Operation::InsertValue { aggregate, value, indices: vec![index] }, legal)
        })
    }

    fn unpack(&mut self, aggregate: Operand, ty: TypeId) -> Operand {
        if !self.types().needs_splitting(ty) {
            return aggregate;
        }
        self.build(ty, |splitter, index, _, member| {
            let legal = legal_type(&mut splitter.editor.module.types, member);
            let field = splitter.emit(Operation::ExtractValue { aggregate, indices: vec![index as u32] }, legal);
            splitter.unpack(field, member)
        })
    }

    /// A split value whose members `member` makes from their index, offset and type.
    pub fn build(&mut self, ty: TypeId, mut member: impl FnMut(&mut Self, usize, u64, TypeId) -> Operand) -> Operand {
        let places: Vec<_> = self.types().members(ty).enumerate().collect();
        let members = places.into_iter().map(|(index, (offset, ty))| member(self, index, offset, ty)).collect();
        self.compose(ty, members)
    }

    pub fn compose(&mut self, ty: TypeId, members: Vec<Operand>) -> Operand {
        let value = self.new_value(ty);
        self.members.insert(value, members);
        Operand::Value(value)
    }

    /// A value whose scalars no instruction defines yet, named after `original`.
    pub fn unassigned(&mut self, original: ValueId, ty: TypeId) -> Operand {
        self.name = self.values[original].name.clone();
        if !self.types().needs_splitting(ty) {
            return Operand::Value(self.new_value(ty));
        }
        self.build(ty, |splitter, _, _, member| splitter.unassigned(original, member))
    }

    /// The members of an operand that is split.
    pub fn members(&mut self, operand: Operand) -> Vec<Operand> {
        let constant = match operand {
            Operand::Value(value) => return self.members[&value].clone(),
            Operand::Constant(constant) => self.editor.module.constants[constant].clone(),
        };
        let types: Vec<_> = self.types().members(constant.ty).enumerate().collect();
        let member = |(index, (_, ty))| match &constant.kind {
            ConstantKind::Aggregate(members) => Operand::Constant(members[index]),
            ConstantKind::Zero => self.constant(ty, ConstantKind::zero(ty)),
            uniform => self.constant(ty, uniform.clone()),
        };
        types.into_iter().map(member).collect()
    }

    /// The members of its members and so on, down to those that are not split.
    pub fn scalars(&mut self, operand: Operand) -> Vec<Operand> {
        let operand = self.current(operand);
        if !self.is_split(operand) {
            return vec![operand];
        }
        self.members(operand).into_iter().flat_map(|member| self.scalars(member)).collect()
    }

    pub fn replace(&mut self, value: ValueId, replacement: Operand) {
        self.replacements.insert(value, replacement);
    }

    /// What stands for an operand of the original function.
    pub fn current(&self, operand: Operand) -> Operand {
        operand.as_value().and_then(|value| self.replacements.get(&value).copied()).unwrap_or(operand)
    }

    /// The address of at least this many bytes, aligned to 16.
    pub fn scratch(&mut self, size: u64) -> Operand {
        let (address, so_far) = self.scratch.unwrap_or_else(|| (self.new_value(TypeId::PTR), 0));
        self.scratch = Some((address, so_far.max(size)));
        Operand::Value(address)
    }

    fn new_value(&mut self, ty: TypeId) -> ValueId {
        self.values.push(ValueInfo { name: self.name.clone(), ty })
    }

    pub fn types(&self) -> &Types {
        &self.editor.module.types
    }

    pub fn type_of(&self, operand: Operand) -> TypeId {
        match operand {
            Operand::Value(value) => self.values[value].ty,
            Operand::Constant(constant) => self.editor.module.constants[constant].ty,
        }
    }

    pub fn is_split(&self, operand: Operand) -> bool {
        self.types().needs_splitting(self.type_of(operand))
    }

    pub fn constant(&mut self, ty: TypeId, kind: ConstantKind) -> Operand {
        Operand::Constant(self.editor.intern(ty, kind))
    }

    /// The result of an operation that has none.
    pub fn nothing(&mut self) -> Operand {
        self.constant(TypeId::I1, ConstantKind::Poison)
    }

    pub fn int(&mut self, ty: TypeId, bits: u128) -> Operand {
        let kind = ConstantKind::integer(ty, bits, |ty, half| self.editor.intern(ty, half));
        self.constant(ty, kind)
    }

    pub fn binary(&mut self, op: BinaryOp, left: Operand, right: Operand) -> Operand {
        self.emit(Operation::Binary { op, flags: Flags::NONE, left, right }, self.type_of(left))
    }

    pub fn binary_int(&mut self, op: BinaryOp, left: Operand, right: u128) -> Operand {
        let right = self.int(self.type_of(left), right);
        self.binary(op, left, right)
    }

    pub fn compare(&mut self, predicate: Predicate, left: Operand, right: Operand) -> Operand {
        self.emit(Operation::Compare { predicate, flags: Flags::NONE, left, right }, TypeId::I1)
    }

    pub fn compare_int(&mut self, predicate: Predicate, left: Operand, right: u128) -> Operand {
        let right = self.int(self.type_of(left), right);
        self.compare(predicate, left, right)
    }

    pub fn select(&mut self, condition: Operand, if_true: Operand, if_false: Operand) -> Operand {
        self.emit(Operation::Select { condition, if_true, if_false }, self.type_of(if_true))
    }

    /// Does nothing if the value has the type already.
    pub fn cast(&mut self, op: CastOp, value: Operand, ty: TypeId) -> Operand {
        if self.type_of(value) == ty { value } else { self.emit(Operation::Cast { op, flags: Flags::NONE, value }, ty) }
    }

    /// Truncates an integer, or widens it by `extension`.
    pub fn resize(&mut self, extension: CastOp, value: Operand, ty: TypeId) -> Operand {
        self.cast(if self.type_of(value).int_bits() > ty.int_bits() { CastOp::Trunc } else { extension }, value, ty)
    }

    /// Calls an intrinsic, or a function of the library.
    pub fn call(&mut self, name: &str, operands: &[Operand], ty: TypeId) -> Operand {
        let callee = self.editor.declare(name, operands.iter().map(|&operand| self.type_of(operand)).collect(), ty);
        let plain = |&value| Argument { value, attributes: Attributes::default(), variadic: false };
        self.emit(Operation::Call { callee, arguments: operands.iter().map(plain).collect() }, ty)
    }
}
