//! `printf` as `print`, for the formats that write just what `print` would: lines of integers, one space apart.

use cranelift_entity::EntitySet;

use super::calls::Library;
use super::function::{Translation, attempt};
use super::pointers::address_of;
use super::{Attempt, Unit, arithmetic};
use crate::ir::Op;
use crate::llvm::lift::survey::Survey;
use crate::llvm::read::instruction::{Operand, Operation};
use crate::llvm::read::module::{ConstantKind, FunctionId, Module};
use crate::syntax::Name;

/// Calls that have not ended their line, joined into one. A later call in the same block may end it.
#[derive(Default)]
pub(super) struct Unfinished {
    format: String,
    values: Vec<Operand>,
    line: u32,
}

pub(super) fn translate(unit: &Unit, it: &mut Translation, line: u32, format: &str, values: &[Operand]) -> Attempt<()> {
    it.unfinished.format += format;
    it.unfinished.values.extend(values.iter().take(format.matches('%').count()));
    it.unfinished.line = line;
    if !format.ends_with('\n') {
        return Ok(());
    }
    let Unfinished { format, values, .. } = std::mem::take(&mut it.unfinished);
    let mut values = values.into_iter();
    for line in format.split_terminator('\n') {
        let mut args = Vec::new();
        for word in line.split(' ').filter(|_| !line.is_empty()) {
            args.push(integer(unit, it, word, &mut values)?.ok_or_else(|| refusal(&format))?);
        }
        it.out.effect(Op::Print, &Vec::from_iter(&args));
    }
    Ok(())
}

fn refusal(format: &str) -> String {
    let is_spacing = format.ends_with(' ') || format.contains(" \n") || format.starts_with(' ');
    let advice = if is_spacing { "; print one number a line" } else { "" };
    format!("the format {format:?}: `print` writes whole lines of integers, one space apart{advice}")
}

pub(super) fn refuse_unfinished(unit: &mut Unit, it: &mut Translation) {
    let Unfinished { format, line, .. } = std::mem::take(&mut it.unfinished);
    attempt(unit, it, line, |_, _| if format.is_empty() { Ok(()) } else { Err(refusal(&format)) });
}

/// A line cannot wait for its end across a call that may print or exit.
pub(super) fn before_call(unit: &mut Unit, it: &mut Translation, callee: FunctionId) {
    let (module, mut seen, mut pending) = (it.survey.module, EntitySet::new(), vec![callee]);
    while let Some(id) = pending.pop().filter(|_| !it.unfinished.format.is_empty()) {
        if let Some(Library::Printf | Library::Putchar | Library::Exit) = Library::of(&module.functions[id]) {
            refuse_unfinished(unit, it);
        } else if seen.insert(id) {
            let code = module.functions[id].blocks.values().flat_map(|block| &block.instructions);
            pending.extend(code.flat_map(|it| it.operation.operands()).filter_map(|it| module.as_function(it)));
        }
    }
}

/// What is written there is dropped, as Bril has nowhere to put it.
pub(super) fn is_stderr(survey: &Survey, stream: Operand) -> bool {
    let Some(&Operation::Load { pointer: Operand::Constant(from), .. }) = survey.definition(stream) else {
        return false;
    };
    let global = address_of(survey.module, from).map(|(global, _)| &survey.module.globals[global]);
    global.is_some_and(|it| it.name == "stderr" && it.initializer.is_none())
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
        ("" | "l" | "ll" | "z" | "j" | "t", _) => return Err(format!("`{word}` with an argument of another type")),
        _ => return Ok(None),
    };
    let value = it.number(unit, value)?;
    Ok(Some(match (letter, width) {
        ("u", 64) => it.out.routine("c.printable", &[&value]),
        ("u", _) => arithmetic::unsigned(&mut it.out, &value, width),
        _ => value,
    }))
}

pub(super) fn literal_text(module: &Module, operand: Operand) -> Option<String> {
    let (global, offset) = address_of(module, operand.as_constant()?)?;
    let global = Some(&module.globals[global]).filter(|global| global.constant)?;
    let bytes = match &module.constants[global.initializer?].kind {
        ConstantKind::Bytes(bytes) => bytes.get(usize::try_from(offset).ok()?..)?,
        ConstantKind::Zero => &[],
        _ => return None,
    };
    Some(String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next()?).into())
}
