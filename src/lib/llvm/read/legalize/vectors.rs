//! The operations on vectors that are more than one operation for each lane.

use super::splitter::Splitter;
use crate::llvm::read::instruction::{BinaryOp, CastOp, CompoundOp, FloatOp, Operand, Operation, Predicate};
use crate::llvm::read::intrinsic::{self, Intrinsic};
use crate::llvm::read::link::spellings;
use crate::llvm::read::module::ConstantKind;
use crate::llvm::read::types::{Type, TypeId};

/// `extractelement`, `insertelement` or `shufflevector`. A lane that is named by a literal costs nothing.
pub fn move_lanes(code: &mut Splitter, op: CompoundOp, operands: &[Operand], ty: TypeId) -> Operand {
    let mut lanes = code.members(operands[0]);
    if op == CompoundOp::ShuffleVector {
        lanes.extend(code.members(operands[1]));
        let chosen = code.members(operands[2]).into_iter().map(|index| pick(code, &lanes, index)).collect();
        return code.compose(ty, chosen);
    }
    if op == CompoundOp::ExtractElement {
        return pick(code, &lanes, operands[1]);
    }
    let (value, index) = (operands[1], operands[2]);
    code.build(ty, |code, position, _, _| choose(code, index, position, value, lanes[position]))
}

fn pick(code: &mut Splitter, lanes: &[Operand], index: Operand) -> Operand {
    let out_of_range = code.constant(code.type_of(lanes[0]), ConstantKind::Poison);
    let kind = index.as_constant().map(|constant| &code.editor.module.constants[constant].kind);
    if matches!(kind, Some(ConstantKind::Poison | ConstantKind::Undef)) {
        return out_of_range;
    }
    lanes.iter().enumerate().fold(out_of_range, |other, (position, &lane)| choose(code, index, position, lane, other))
}

/// `matching` if the index is `position`, and otherwise `other`.
fn choose(code: &mut Splitter, index: Operand, position: usize, matching: Operand, other: Operand) -> Operand {
    if let Some(&ConstantKind::Int(literal)) = index.as_constant().map(|id| &code.editor.module.constants[id].kind) {
        return if literal == position as u64 { matching } else { other };
    }
    let index = code.resize(CastOp::ZExt, index, TypeId::I64);
    let is_here = code.compare_int(Predicate::Eq, index, position as u128);
    code.select(is_here, matching, other)
}

/// A call that has a vector among its operands. Gives nothing if the intrinsic or its types are not understood.
pub fn intrinsic(code: &mut Splitter, name: &str, operands: &[Operand], ty: TypeId) -> Option<Operand> {
    let stem = intrinsic::stem(name)?;
    let stem = stem.strip_prefix("experimental.").unwrap_or(stem);
    let shapes: Vec<_> = operands.iter().map(|&operand| code.types().lanes(code.type_of(operand))).collect();
    match (stem, &shapes[..]) {
        (_, [.., (_, Some(_))]) if let Some(op) = stem.strip_prefix("vector.reduce.") => {
            let terms: Vec<_> = operands.iter().flat_map(|&operand| lanes_or_itself(code, operand)).collect();
            terms[1..].iter().try_fold(terms[0], |total, &term| combine(code, op, total, term))
        }
        // Any grouping will do, so long as each lane of the second vector is added to some lane of the first.
        ("vector.partial.reduce.add", [(_, Some(_)), (_, Some(_))]) if code.type_of(operands[0]) == ty => {
            let mut sums = code.members(operands[0]);
            for (position, term) in (0..sums.len()).cycle().zip(code.members(operands[1])) {
                sums[position] = combine(code, "add", sums[position], term)?;
            }
            Some(code.compose(ty, sums))
        }
        // The index of the first lane that is true.
        ("cttz.elts", [(TypeId::I1, Some(length)), _]) if ty.is_int() => {
            let none = code.int(ty, (*length).into());
            Some(code.members(operands[0]).into_iter().enumerate().rfold(none, |later, (position, is_set)| {
                let here = code.int(ty, position as u128);
                code.select(is_set, here, later)
            }))
        }
        ("vector.extract.last.active", &[(lane, Some(_)), (TypeId::I1, Some(_)), (none, None)]) if lane == none => {
            let lanes = code.members(operands[0]).into_iter().zip(code.members(operands[1]));
            Some(lanes.fold(operands[2], |earlier, (lane, is_active)| code.select(is_active, lane, earlier)))
        }
        _ => call_for_each_lane(code, name, operands, ty),
    }
}

fn lanes_or_itself(code: &mut Splitter, operand: Operand) -> Vec<Operand> {
    if code.types().lanes(code.type_of(operand)).1.is_some() { code.members(operand) } else { vec![operand] }
}

/// One step of the reduction called `op`.
fn combine(code: &mut Splitter, op: &str, left: Operand, right: Operand) -> Option<Operand> {
    let ty = Some(code.type_of(left)).filter(|&ty| ty == code.type_of(right))?;
    let call = |code: &mut Splitter, name: &str| code.call(&format!("llvm.{name}"), &[left, right], ty);
    Some(match (op, ty.is_int(), ty.is_floating()) {
        ("add", true, _) => code.binary(BinaryOp::Add, left, right),
        ("mul", true, _) => code.binary(BinaryOp::Mul, left, right),
        ("and", true, _) => code.binary(BinaryOp::And, left, right),
        ("or", true, _) => code.binary(BinaryOp::Or, left, right),
        ("xor", true, _) => code.binary(BinaryOp::Xor, left, right),
        ("smin" | "smax" | "umin" | "umax", true, _) => call(code, op),
        ("fadd", _, true) => code.emit(Operation::FloatBinary { op: FloatOp::Add, left, right }, ty),
        ("fmul", _, true) => code.emit(Operation::FloatBinary { op: FloatOp::Mul, left, right }, ty),
        ("fmin" | "fmax", _, true) => call(code, &format!("{}num", &op[1..])),
        ("fminimum" | "fmaximum", _, true) => call(code, &op[1..]),
        _ => return None,
    })
}

/// Calls `llvm.smax.i32` for each lane of `llvm.smax.v4i32`. Where the scalar form gives a struct, as those that
/// report an overflow do, the vector form gives a struct of vectors.
fn call_for_each_lane(code: &mut Splitter, name: &str, operands: &[Operand], ty: TypeId) -> Option<Operand> {
    let name = name.split('.').map(intrinsic::lane_suffix).collect::<Vec<_>>().join(".");
    let name = if Intrinsic::named(&name).is_some() { name } else { spellings::function_for_intrinsic(&name)? };
    let vectors = if let Type::Struct { fields, .. } = &code.types()[ty] { fields.clone() } else { vec![ty] };
    let shapes: Vec<_> = vectors.iter().map(|&vector| code.types().lanes(vector)).collect();
    let length = shapes.first()?.1? as usize;
    let lanes: Vec<_> = operands.iter().map(|&operand| lanes_or_itself(code, operand)).collect();
    if shapes.iter().any(|shape| shape.1 != shapes[0].1) || lanes.iter().any(|it| it.len() != 1 && it.len() != length) {
        return None;
    }
    let fields: Vec<_> = shapes.iter().map(|&(lane, _)| lane).collect();
    let is_vector = vectors == [ty];
    let each =
        if is_vector { fields[0] } else { code.editor.module.types.intern(Type::Struct { fields, packed: false })? };
    let in_lane = |position: usize| lanes.iter().map(|lanes| lanes[position % lanes.len()]).collect::<Vec<_>>();
    let results: Vec<_> = (0..length).map(|position| code.call(&name, &in_lane(position), each)).collect();
    if is_vector {
        return Some(code.compose(ty, results));
    }
    Some(code.build(ty, |code, field, _, vector| {
        code.build(vector, |code, position, _, lane| {
            code.emit(Operation::ExtractValue { aggregate: results[position], indices: vec![field as u32] }, lane)
        })
    }))
}
