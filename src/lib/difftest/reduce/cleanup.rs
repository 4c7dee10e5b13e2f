//! What follows an edit: mending what it broke, sweeping up what it left dead, and at the very end, renaming.
//!
//! None of this uses our passes, since one of those may be what is failing. None of it has to be right, either: the
//! result is a candidate like any other.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::Op;
use crate::syntax::{Code, Function, Instruction, Name, Program};

fn counts<'a>(names: impl Iterator<Item = &'a Name>) -> FxHashMap<Name, usize> {
    let mut counts = FxHashMap::default();
    names.for_each(|name| *counts.entry(name.clone()).or_default() += 1);
    counts
}

fn assignments(function: &Function) -> FxHashMap<Name, usize> {
    let parameters = function.args.iter().map(|parameter| &parameter.name);
    counts(parameters.chain(function.instructions().filter_map(|instruction| instruction.dest.as_ref())))
}

fn labels(function: &Function) -> FxHashMap<&Name, usize> {
    let labels = function.instrs.iter().enumerate().filter_map(|(index, code)| match code {
        Code::Label(label) => Some((&label.name, index)),
        Code::Instruction(_) => None,
    });
    labels.collect()
}

/// Removes the mentions of variables and functions that were defined in `before` and no longer are.
pub(super) fn repair(program: &mut Program, before: &Program) {
    let mut lost: FxHashMap<&Name, &Function> = before.functions.iter().map(|it| (&it.name, it)).collect();
    let originals: Vec<Option<&Function>> = program.functions.iter().map(|it| lost.remove(&it.name)).collect();
    for (function, original) in program.functions.iter_mut().zip(originals) {
        let mut assigned = assignments(function);
        for name in original.map(assignments).unwrap_or_default().into_keys() {
            assigned.entry(name).or_default();
        }
        let mut length = usize::MAX;
        while function.instrs.len() < length {
            length = function.instrs.len();
            function.instrs.retain_mut(|code| {
                let Code::Instruction(instruction) = code else { return true };
                let is_lost = |name: &Name| assigned.get(name) == Some(&0);
                let survives = mend(instruction, is_lost) && !instruction.funcs.iter().any(|it| lost.contains_key(it));
                if let Some(count) = instruction.dest.as_ref().filter(|_| !survives).and_then(|it| assigned.get_mut(it))
                {
                    *count -= 1;
                }
                survives
            });
        }
    }
}

/// Makes the instruction do without its lost operands, and says whether it can.
fn mend(instruction: &mut Instruction, is_lost: impl Fn(&Name) -> bool) -> bool {
    if !instruction.args.iter().any(&is_lost) {
        return true;
    }
    match instruction.op.as_str() {
        "print" => instruction.args.retain(|arg| !is_lost(arg)),
        "phi" => retain_inputs(instruction, |arg, _| !is_lost(arg)),
        _ => return false,
    }
    !instruction.args.is_empty()
}

fn retain_inputs(phi: &mut Instruction, keep: impl Fn(&Name, &Name) -> bool) {
    let inputs = std::mem::take(&mut phi.args).into_iter().zip(std::mem::take(&mut phi.labels));
    (phi.args, phi.labels) = inputs.filter(|(arg, label)| keep(arg, label)).unzip();
}

/// Removes unreachable code, idle jumps and labels, unread results and uncalled functions.
pub(in crate::difftest) fn sweep(program: &mut Program) {
    for function in &mut program.functions {
        let mut length = usize::MAX;
        while function.instrs.len() < length {
            length = function.instrs.len();
            remove_unreachable(function);
            remove_idle_control(function);
            remove_unread(function);
        }
    }
    let by_name: FxHashMap<&Name, &Function> = program.functions.iter().map(|it| (&it.name, it)).collect();
    let (mut called, mut pending) = (FxHashSet::default(), vec![Name::from("main")]);
    while let Some(name) = pending.pop() {
        if let Some(function) = by_name.get(&name).filter(|_| called.insert(name.clone())) {
            pending.extend(function.instructions().flat_map(|instruction| instruction.funcs.clone()));
        }
    }
    if !called.is_empty() {
        program.functions.retain(|function| called.contains(&function.name));
    }
}

fn retain_marked(function: &mut Function, marks: Vec<bool>) {
    let mut marks = marks.into_iter();
    function.instrs.retain(|_| marks.next().unwrap_or(true));
}

pub(in crate::difftest) fn remove_unreachable(function: &mut Function) {
    let places = labels(function);
    let (mut reached, mut pending) = (vec![false; function.instrs.len()], vec![0]);
    while let Some(index) = pending.pop() {
        if reached.get_mut(index).is_none_or(|mark| std::mem::replace(mark, true)) {
            continue;
        }
        match &function.instrs[index] {
            Code::Instruction(instruction) if instruction.op != "phi" => {
                pending.extend(instruction.labels.iter().filter_map(|label| places.get(label)));
                pending.extend((!["jmp", "br", "ret"].contains(&instruction.op.as_str())).then_some(index + 1));
            }
            _ => pending.push(index + 1),
        }
    }
    let gone: FxHashSet<Name> =
        places.into_iter().filter(|(_, at)| !reached[*at]).map(|(name, _)| name.clone()).collect();
    retain_marked(function, reached);
    function
        .instructions_mut()
        .filter(|it| it.op == "phi")
        .for_each(|phi| retain_inputs(phi, |_, it| !gone.contains(it)));
}

fn remove_idle_control(function: &mut Function) {
    let named = counts(function.instructions().flat_map(|instruction| &instruction.labels));
    let is_useful = |(index, code): (usize, &Code)| match (code, function.instrs.get(index + 1)) {
        (Code::Label(label), _) => named.contains_key(&label.name),
        (Code::Instruction(it), Some(Code::Label(next))) if it.op == "jmp" => it.labels.first() != Some(&next.name),
        (Code::Instruction(it), None) if it.op == "ret" => !it.args.is_empty(),
        _ => true,
    };
    let marks = function.instrs.iter().enumerate().map(is_useful).collect();
    retain_marked(function, marks);
}

fn remove_unread(function: &mut Function) {
    let mut reads = counts(function.instructions().flat_map(|instruction| &instruction.args));
    let mut marks = vec![true; function.instrs.len()];
    for (code, mark) in function.instrs.iter().zip(&mut marks).rev() {
        let Code::Instruction(instruction) = code else { continue };
        let is_unread = |dest: &Name| reads.get(dest).is_none_or(|count| *count == 0);
        if Op::named(&instruction.op).is_some_and(|op| !op.info().has_effect)
            && instruction.dest.as_ref().is_some_and(is_unread)
        {
            *mark = false;
            instruction.args.iter().for_each(|arg| *reads.entry(arg.clone()).or_insert(1) -= 1);
        }
    }
    retain_marked(function, marks);
}

/// Names variables `a`, `b`…, labels `l1`, `l2`… and functions `f1`, `f2`…, in order of appearance.
pub(in crate::difftest) fn rename(program: &mut Program) {
    fn renamer(spell: fn(usize) -> String) -> impl FnMut(&mut Name) {
        let mut new_names: FxHashMap<Name, Name> = FxHashMap::default();
        move |name| {
            let number = new_names.len();
            *name = new_names.entry(name.clone()).or_insert_with(|| spell(number).into()).clone();
        }
    }
    let mut rename_function = renamer(|number| format!("f{}", number + 1));
    for function in &mut program.functions {
        let mut rename_label = renamer(|number| format!("l{}", number + 1));
        let mut rename_variable =
            renamer(|number| if number < 26 { char::from(b'a' + number as u8).into() } else { format!("v{number}") });
        function.args.iter_mut().for_each(|parameter| rename_variable(&mut parameter.name));
        let mut functions = vec![&mut function.name];
        for code in &mut function.instrs {
            match code {
                Code::Label(label) => rename_label(&mut label.name),
                Code::Instruction(instruction) => {
                    instruction.args.iter_mut().chain(&mut instruction.dest).for_each(&mut rename_variable);
                    instruction.labels.iter_mut().for_each(&mut rename_label);
                    functions.extend(&mut instruction.funcs);
                }
            }
        }
        functions.into_iter().filter(|name| **name != "main").for_each(&mut rename_function);
    }
}
