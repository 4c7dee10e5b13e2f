//! `getelementptr`: address arithmetic on flat and on typed pointers.
//!
//! LLVM counts bytes modulo 2^64, so with cells of 8 bytes it counts cells modulo 2^61, and its optimiser relies on
//! that: it may turn `p + (x + 2^61 + 1)` into `(p + x) + 1`. Bril counts cells modulo 2^64. So where a step may be
//! that large, the steps since the pointer was loaded or passed in are added up, and the sum is wrapped as LLVM would.

use super::builder::Builder;
use super::function::Translator;
use super::memory::width_of;
use super::{Refusal, flat, integers};
use crate::ir::{Op, Var};
use crate::llvm::read::instruction::{BinaryOp, CastOp, Flags, Operand, Operation, ScaledIndex};
use crate::llvm::read::module::ValueId;

/// A step of fewer than 2^62 bytes, either way, cannot wrap round to land in the region that it left.
const HARMLESS_BITS: u32 = 62;

/// How many instructions back to look for a bound on an index.
const SEARCH_DEPTH: u32 = 4;

/// A typed pointer as another one, and a number of cells that has not been wrapped.
#[derive(Clone, Copy)]
pub struct Displacement {
    origin: Var,
    cells: Var,
}

impl Translator<'_, '_> {
    pub fn element_pointer(
        &mut self,
        result: ValueId,
        flags: Flags,
        base: Operand,
        offset: i64,
        scaled: &[ScaledIndex],
    ) -> Result<Var, Refusal> {
        let start = self.kept(base, result)?[0];
        let mut indices = Vec::new();
        for term in scaled {
            let index = self.operand(term.index)?;
            indices.push((integers::signed(&mut self.code, index), term.stride as i64));
        }
        let Some(width) = self.cell(Operand::Value(result)).map(width_of) else {
            let indexed =
                indices.into_iter().fold(start, |at, (index, stride)| flat::index(&mut self.code, at, index, stride));
            return Ok(flat::displace(&mut self.code, indexed, offset));
        };
        let may_wrap = width > 1 && self.may_wrap(flags, offset, scaled);
        let code = &mut self.code;
        let mut steps: Vec<Var> =
            indices.into_iter().map(|(index, stride)| in_cells(code, index, stride, width)).collect();
        steps.push(code.int(offset / width));
        let earlier = base.as_value().and_then(|base| self.displacements[base]);
        if may_wrap || earlier.is_some() {
            let Displacement { origin, cells } = earlier.unwrap_or(Displacement { origin: start, cells: code.int(0) });
            let cells = steps.iter().fold(cells, |sum, &step| code.op(Op::Add, &[sum, step]));
            self.displacements[result] = Some(Displacement { origin, cells });
            if may_wrap {
                let size = code.int(width);
                let bytes = code.shared_op(Op::Mul, cells, size);
                let wrapped = code.shared_op(Op::Div, bytes, size);
                return Ok(code.op(Op::PtrAdd, &[origin, wrapped]));
            }
        }
        Ok(steps.into_iter().fold(start, |pointer, step| code.op(Op::PtrAdd, &[pointer, step])))
    }

    /// The emitter's own indices are Bril's, and must stay whole so that a wild one is still out of bounds.
    fn may_wrap(&self, flags: Flags, offset: i64, scaled: &[ScaledIndex]) -> bool {
        let is_as_emitted = self.code.output.reach.is_bril && !self.survey.module.is_from_llvm;
        let term_bits =
            |term: &ScaledIndex| self.magnitude_bits(term.index, SEARCH_DEPTH) + bits_of(term.stride as i64);
        let bits = scaled.iter().map(term_bits).fold(bits_of(offset), u32::max);
        !is_as_emitted && !flags.has(Flags::INBOUNDS | Flags::NUSW) && bits > HARMLESS_BITS
    }

    /// The integer lies between plus and minus two to this power.
    fn magnitude_bits(&self, operand: Operand, depth: u32) -> u32 {
        let (survey, module) = (self.survey, self.survey.module);
        let bits = |operand| self.magnitude_bits(operand, depth - 1);
        let bound = match survey.definition(operand).filter(|_| depth > 0) {
            _ if let Some(number) = module.as_signed(operand) => bits_of(number),
            Some(&Operation::Binary { op, left, right, .. }) => match (op, module.as_signed(right)) {
                (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Or, _) => bits(left).max(bits(right)) + 1,
                (BinaryOp::Mul, _) => bits(left) + bits(right),
                (BinaryOp::Shl, Some(distance @ 0..64)) => bits(left) + distance as u32,
                (BinaryOp::And | BinaryOp::SRem | BinaryOp::URem, Some(limit @ 0..)) => bits_of(limit),
                _ => 64,
            },
            Some(&Operation::Cast { op: CastOp::ZExt | CastOp::SExt, value, .. }) => {
                survey.type_of(value).int_bits().unwrap_or(64)
            }
            _ => 64,
        };
        bound.min(survey.type_of(operand).int_bits().unwrap_or(64))
    }
}

/// The least power of two that is not below the number's magnitude.
fn bits_of(number: i64) -> u32 {
    u64::BITS - number.unsigned_abs().saturating_sub(1).leading_zeros()
}

/// `index * stride / width`. Inference has made sure that the index makes up for what the stride lacks.
fn in_cells(code: &mut Builder, index: Var, stride: i64, width: i64) -> Var {
    let shared = width.min(1 << stride.trailing_zeros().min(3));
    let lacking = width / shared;
    let whole = match code.operands_of(index, Op::Mul).and_then(|[count, factor]| Some((count, code.as_int(factor)?))) {
        Some((count, factor)) if lacking > 1 && factor % lacking == 0 => code.op_int(Op::Mul, count, factor / lacking),
        _ => code.op_int(Op::Div, index, lacking),
    };
    code.op_int(Op::Mul, whole, stride / shared)
}
