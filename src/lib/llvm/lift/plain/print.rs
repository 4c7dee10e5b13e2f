//! `printf` as `print`, for the formats that write just what `print` would: lines of integers, one space apart.

use super::function::Translation;
use super::pointers::address_of;
use super::{Attempt, Unit, arithmetic};
use crate::ir::Op;
use crate::llvm::read::instruction::Operand;
use crate::llvm::read::module::{ConstantKind, Module};
use crate::syntax::Name;

pub(super) fn translate(unit: &Unit, it: &mut Translation, format: Operand, values: &[Operand]) -> Attempt<()> {
    let format = literal_text(it.survey.module, format).ok_or("a `printf` whose format is not a literal")?;
    let refusal = || format!("the format {format:?}: `print` writes whole lines of integers, one space apart");
    let mut values = values.iter().copied();
    for line in format.split_inclusive('\n') {
        let line = line.strip_suffix('\n').ok_or_else(refusal)?;
        let mut args = Vec::new();
        for word in line.split(' ').filter(|_| !line.is_empty()) {
            args.push(integer(unit, it, word, &mut values)?.ok_or_else(refusal)?);
        }
        it.out.effect(Op::Print, &Vec::from_iter(&args));
    }
    Ok(())
}

/// What one word of a format prints, if that is an integer.
fn integer(
    unit: &Unit,
    it: &mut Translation,
    word: &str,
    values: &mut impl Iterator<Item = Operand>,
) -> Attempt<Option<Name>> {
    if let Some(number) = word.parse::<i64>().ok().filter(|number| number.to_string() == word) {
        return Ok(Some(it.out.int(number)));
    }
    let conversion = word.strip_prefix('%').and_then(|rest| rest.split_at_checked(rest.len().checked_sub(1)?));
    let Some((length, letter @ ("d" | "i" | "u"))) = conversion else { return Ok(None) };
    let Some(value) = values.next() else { return Ok(None) };
    // `long` has either width, according to the target.
    let width = match (length, it.survey.type_of(value).int_bits()) {
        ("" | "l", Some(32)) => 32,
        ("l" | "ll" | "z" | "j" | "t", Some(64)) => 64,
        _ => return Ok(None),
    };
    let value = it.number(unit, value)?;
    Ok(Some(match (letter, width) {
        ("u", 64) => it.out.routine("c.printable", &[&value]),
        ("u", _) => arithmetic::unsigned(&mut it.out, &value, width),
        _ => value,
    }))
}

fn literal_text(module: &Module, operand: Operand) -> Option<String> {
    let (global, offset) = address_of(module, operand.as_constant()?)?;
    let global = Some(&module.globals[global]).filter(|global| global.constant)?;
    let bytes = match &module.constants[global.initializer?].kind {
        ConstantKind::Bytes(bytes) => bytes.get(usize::try_from(offset).ok()?..)?,
        ConstantKind::Zero => &[],
        _ => return None,
    };
    Some(String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next()?).into())
}
