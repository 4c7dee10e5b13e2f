//! C as small, standard Bril: what `read-llvm --standard` writes.
//!
//! The general lifter is faithful to all of LLVM, and pays with extension opcodes, flat memory and a C library. This one
//! takes only what Bril itself can say, and may assume that the C has no undefined behaviour. A C array is a Bril
//! region, `printf` is `print`, and `atoi(argv[1])` is the first parameter of `@main`.
//!
//! The translation is naive, one instruction at a time, and a few of the optimiser's passes then clean it. What has no
//! translation leaves a *marker* in the code, and only a marker that survives the cleaning is an error. So
//! `if (argc < 2) puts("usage")` does no harm when the number of arguments is known.

mod arguments;
mod arithmetic;
mod calls;
mod function;
mod globals;
mod memory;
mod pointers;
mod print;
mod writer;

use cranelift_entity::SecondaryMap;

use super::reach::Reach;
use super::standard::prefer_standard_opcodes;
use super::survey::Survey;
use crate::ir::{self, FreshNames, split_version};
use crate::llvm::read::module::{FunctionId, GlobalId};
use crate::llvm::read::{Error, Module};
use crate::passes::{Pass, run_passes};
use crate::syntax::{self, Literal, Name, Program};
use pointers::{ClassFacts, Pointers};

/// What standard Bril has no opcode for. A program keeps only the ones that it calls.
const ROUTINES: &str = include_str!("routines.bril");

/// These fold what is known and delete copies, but leave loops and calls as the C has them.
const CLEANING: &str = "copy-prop sccp gvn copy-prop sccp dce simplify-cfg dead-functions";

/// The opcode of a marker. Its literal is an index into the refusals.
const MARKER: &str = "refused";

/// What the translations of all the functions share.
struct Unit<'m> {
    reach: &'m Reach<'m>,
    pointers: Pointers,
    facts: ClassFacts,
    /// A global has the same name in every function.
    global_names: SecondaryMap<GlobalId, Name>,
    int_args: u8,
    refusals: Vec<Error>,
    /// The `N` of each `argv[N]` beyond `int_args`, with the index of its refusal.
    missing_arguments: Vec<(i64, usize)>,
    /// The routines that were made for one type of cell.
    routines: Vec<syntax::Function>,
}

pub(super) fn lift(module: &Module, int_args: u8) -> Result<Program, Error> {
    let reach = Reach::of(module)?;
    if reach.is_bril || reach.entry_is_called {
        let what = if reach.is_bril { "a module that `emit-llvm` wrote" } else { "a `main` that is called" };
        return Err(refusal(module, reach.entry, module.functions[reach.entry].line, what));
    }
    let surveys: Vec<Survey> = reach.functions.iter().map(|&id| Survey::of(&reach, &module.functions[id])).collect();
    let mut pointers = Pointers::infer(&reach, &surveys);
    let (mut names, mut global_names) = (FreshNames::default(), SecondaryMap::new());
    for (id, global) in module.globals.iter() {
        global_names[id] = names.fresh(&writer::identifier(&global.name));
    }
    let facts = pointers.facts();
    let (refusals, missing_arguments, routines) = Default::default();
    let mut unit =
        Unit { reach: &reach, pointers, facts, global_names, int_args, refusals, missing_arguments, routines };

    let each = reach.functions.iter().zip(&surveys).map(|(&id, survey)| function::translate(&mut unit, id, survey));
    let translated = each.collect();
    let mut program = Program { functions: globals::pass_around(&mut unit, translated), ..Program::default() };
    program.functions.append(&mut unit.routines);
    program.functions.extend(Program::from_text(ROUTINES).expect("the routines are Bril").functions);

    let passes = CLEANING.split(' ').map(|name| Pass::named(name).expect("the passes exist"));
    let program = run_passes(program, &passes.collect::<Vec<_>>(), |_| {}).expect("the translation is well formed");
    if let Some(first) = first_refusal(&unit, &program) {
        return Err(unit.refusals.swap_remove(first));
    }
    let mut cleaned = ir::Module::from_program(&program).expect("the passes keep it well formed");
    prefer_standard_opcodes(&mut cleaned);
    // Most versions of a name have gone, so the rest are numbered afresh when they are written.
    for name in cleaned.functions.values_mut().flat_map(|function| function.vars.values_mut()) {
        while let Some(stem) = split_version(name).filter(|stem| !stem.is_empty()) {
            *name = stem.into();
        }
    }
    Ok(cleaned.into_program())
}

/// The index of the refusal to report, if the cleaned program deserves one.
fn first_refusal(unit: &Unit, program: &Program) -> Option<usize> {
    let code = || program.functions.iter().flat_map(syntax::Function::instructions);
    let survivors = Vec::from_iter(code().filter_map(|it| match it.value {
        Some(Literal::Int(index)) if it.op == MARKER => Some(index as usize),
        _ => None,
    }));
    // With too few arguments a test of `argc` leaves only the usage message, and the `atoi` has gone with the rest.
    let fails = code().any(|it| it.op == MARKER || it.dest.as_ref().is_some_and(|it| it.starts_with(ir::ERROR_PREFIX)));
    let only_fails = fails && code().all(|it| it.op != "print");
    let missing = unit.missing_arguments.iter().filter(|(_, refusal)| only_fails || survivors.contains(refusal));
    missing.max().map(|&(_, refusal)| refusal).or(survivors.into_iter().min())
}

fn refusal(module: &Module, function: FunctionId, line: u32, what: &str) -> Error {
    let in_c = [line, module.functions[function].line].into_iter().find_map(|it| module.debug_info.source_line(it));
    let place = in_c.map_or_else(String::new, |it| format!("line {it} of the C: "));
    let advice = if module.is_from_llvm && !module.has_optnone { "; compile at -O0" } else { "" };
    Error::on_line(line, format!("{place}--standard does not take {what}{advice}"))
}

/// On failure, the thing that `--standard` does not take, in words.
type Attempt<T> = Result<T, String>;
