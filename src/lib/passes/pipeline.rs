//! The table of optimisation passes, the order that they run in, and the one loop that runs them.
//!
//! Most passes take and leave strict SSA. The last few work on the final shape of the code, and the loop converts
//! between the two as the passes ask.

use super::calls::{dead_functions, inlining, tail_recursion};
use super::control::{block_layout, jump_threading, short_circuit, simplify_cfg, tail_duplication};
use super::loops::{induction_variables, licm, loop_rotation};
use super::memory::redundant_loads;
use super::scalar::{code_sinking, copy_propagation, dce, divisibility, gvn, sccp};
use super::{Placement, ssa};
use crate::analysis::signatures;
use crate::ir::{ENTRY, Function, Module, Op};
use crate::syntax::{Error, Program};

/// One optimisation.
#[derive(Debug)]
pub struct Pass {
    name: &'static str,
    summary: &'static str,
    run: Run,
}

/// Each says how many changes it made.
#[derive(Debug)]
enum Run {
    Ssa(fn(&mut Function) -> usize),
    WholeProgram(fn(&mut Module) -> usize),
    Plain(fn(&mut Function) -> usize),
}

const fn pass(name: &'static str, run: Run, summary: &'static str) -> Pass {
    Pass { name, summary, run }
}

#[rustfmt::skip]
const PASSES: &[Pass] = &[
    pass("sccp", Run::Ssa(sccp::propagate), "fold constants, and the branches that they decide"),
    pass("divisibility", Run::Ssa(divisibility::simplify), "drop roundings and masks that a known multiple survives"),
    pass("copy-prop", Run::Ssa(copy_propagation::propagate), "read the source of a copy instead of the copy"),
    pass("gvn", Run::Ssa(gvn::number_values), "reuse values already computed, and apply algebraic rules"),
    pass("loads", Run::Ssa(redundant_loads::remove_redundant), "reuse what was just loaded or stored"),
    pass("dce", Run::Ssa(dce::eliminate_dead_code), "delete what no effect or failure depends on"),
    pass("simplify-cfg", Run::Ssa(simplify_cfg::simplify), "skip empty blocks and join straight-line ones"),
    pass("short-circuit", Run::Ssa(short_circuit::short_circuit), "branch on each side of an `and` or `or` in turn"),
    pass("thread", Run::Ssa(jump_threading::thread_jumps), "skip a test whose result the way in decides"),
    pass("rotate", Run::Ssa(loop_rotation::rotate_loops), "move a loop's test to its bottom"),
    pass("licm", Run::Ssa(licm::hoist), "move what does not change out of loops"),
    pass("induction", Run::Ssa(induction_variables::simplify), "merge equal counters, and step what is derived from one"),
    pass("sink", Run::Ssa(code_sinking::sink), "move a computation into the branch that needs it"),
    pass("tail-recursion", Run::WholeProgram(tail_recursion::make_loops), "turn tail recursion into loops"),
    pass("inline", Run::WholeProgram(inlining::inline_calls), "replace calls by the code that they call"),
    pass("dead-functions", Run::WholeProgram(dead_functions::remove), "delete functions that main never calls"),
    pass("layout", Run::Plain(block_layout::lay_out), "order blocks so that the likeliest way in falls through"),
    pass("copy-tails", Run::Plain(tail_duplication::copy_tails), "replace a jump by the short code that it leads to"),
];

/// One line for each stage.
const PIPELINE: &[&str] = &[
    // Shrink each function first, so that the inliner sees its true size and tail calls are in plain sight.
    "copy-prop sccp gvn dce simplify-cfg dead-functions tail-recursion inline dead-functions",
    // Inlining brings constant arguments, and results that are tested at once.
    "copy-prop sccp copy-prop simplify-cfg gvn dce thread copy-prop simplify-cfg",
    // A rotated loop's first test often folds, and its body is then sure to run.
    "rotate copy-prop sccp gvn loads divisibility copy-prop dce simplify-cfg thread",
    // What one round of hoisting moves together, value numbering merges, and that makes more code invariant.
    "copy-prop licm gvn loads copy-prop dce licm induction copy-prop sccp gvn dce simplify-cfg",
    "short-circuit gvn dce sink dead-functions layout copy-tails",
];

impl Pass {
    /// Every pass.
    pub fn all() -> &'static [Self] {
        PASSES
    }

    /// The pass with this [`name`](Self::name).
    pub fn named(name: &str) -> Option<&'static Self> {
        PASSES.iter().find(|pass| pass.name == name)
    }

    /// What [`optimize`](super::optimize) runs, in order. Later releases may improve it.
    pub fn default_pipeline() -> Vec<&'static Self> {
        let names = PIPELINE.iter().flat_map(|stage| stage.split(' '));
        names.map(|name| Self::named(name).expect("the pipeline names passes of the table")).collect()
    }

    /// What `bril-opt --passes` calls it.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it does, in a line.
    pub fn summary(&self) -> &'static str {
        self.summary
    }
}

/// The state of things just after one pass has run.
pub struct Step<'a> {
    pass: &'static Pass,
    changes: usize,
    module: &'a Module,
}

impl Step<'_> {
    /// The pass that has just run.
    pub fn pass(&self) -> &'static Pass {
        self.pass
    }

    /// How many things it changed: instructions, blocks, loops or functions, according to the pass.
    pub fn changes(&self) -> usize {
        self.changes
    }

    /// Whether [`program`](Self::program) is in SSA form, with `phi` and `undef`.
    pub fn is_ssa(&self) -> bool {
        !matches!(self.pass.run, Run::Plain(_))
    }

    /// A copy of the program as it now stands.
    pub fn program(&self) -> Program {
        self.module.clone().into_program()
    }
}

/// Runs the given passes in order, and calls `after_each` after each one. The result is out of SSA.
pub fn run_passes(
    program: Program,
    passes: &[&'static Pass],
    mut after_each: impl FnMut(&Step),
) -> Result<Program, Error> {
    let mut module = Module::from_program(&program)?;
    drop(program);
    enter_ssa(&mut module)?;
    let mut is_ssa = true;
    for &pass in passes {
        let needs_ssa = !matches!(pass.run, Run::Plain(_));
        match (is_ssa, needs_ssa) {
            (false, true) => enter_ssa(&mut module)?,
            (true, false) => leave_ssa(&mut module),
            _ => {}
        }
        is_ssa = needs_ssa;
        let changes = match pass.run {
            Run::Ssa(run) | Run::Plain(run) => module.functions.values_mut().map(run).sum(),
            Run::WholeProgram(run) => run(&mut module),
        };
        after_each(&Step { pass, changes, module: &module });
    }
    if is_ssa {
        leave_ssa(&mut module);
    }
    // `brilirs` crashes on a function with nothing at all in it, and a label costs nothing.
    for function in module.functions.values_mut().filter(|function| function.size() == 0) {
        function.blocks[ENTRY].label.get_or_insert("entry".into());
    }
    Ok(module.into_program())
}

/// Also forgets which edges were written as jumps and which returns as `ret`: that is for the layout to decide.
fn enter_ssa(module: &mut Module) -> Result<(), Error> {
    let signatures = signatures(module);
    for function in module.functions.values_mut() {
        ssa::construct(function, &signatures, Placement::Pruned)?;
        for exit in function.blocks.values_mut().map(|block| &mut block.exit) {
            match exit.op {
                Op::Jmp => exit.op = Op::Fallthrough,
                Op::Ret if exit.args.is_empty() && function.return_type.is_none() => exit.op = Op::End,
                _ => {}
            }
        }
    }
    Ok(())
}

fn leave_ssa(module: &mut Module) {
    for function in module.functions.values_mut() {
        ssa::destruct(function);
        copy_propagation::restore_constants(function);
    }
}
