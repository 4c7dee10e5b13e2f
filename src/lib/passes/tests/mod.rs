//! What each pass of `bril-opt` does, and what it must leave alone. The fuzzer shows that they are right; these show
//! that they work at all, by counting how often an opcode runs.

mod calls;
mod control_flow;
mod counted_loops;
mod headers;
mod loops;
mod memory;
mod no_slower;
mod untidy;
mod values;

use crate::Program;
use crate::analysis::{check, check_ssa};
use crate::exec::{self, Options};
use crate::passes::{Pass, run_passes};
use crate::syntax::Code;

/// The output, the exit status or `None` for an error, and every opcode executed.
fn trace(program: &Program, args: &str) -> (Vec<u8>, Option<u8>, Vec<String>) {
    let (mut output, mut opcodes) = (Vec::new(), Vec::new());
    let args: Vec<&str> = args.split_whitespace().collect();
    let options = Options { max_steps: Some(20_000), ..Options::default() };
    let outcome = exec::run_observed(program, &args, &options, &mut output, &mut |event| {
        if let exec::Event::Executed { function, index, .. } = event
            && let Code::Instruction(instruction) = &program.functions[function].instrs[index]
        {
            opcodes.push(instruction.op.to_string());
        }
        Ok(())
    });
    (output, outcome.ok().map(|it| it.exit_status), opcodes)
}

/// Runs the passes with the checker after each. With no names, it runs the default pipeline.
fn optimized(passes: &str, text: &str) -> Program {
    let named: Vec<_> = passes.split_whitespace().map(|name| Pass::named(name).unwrap()).collect();
    let passes = if named.is_empty() { Pass::default_pipeline() } else { named };
    let program = Program::from_text(text).unwrap();
    let is_sound = check(&program).faults.is_empty();
    let result = run_passes(program, &passes, |step| {
        let findings = if step.is_ssa() { check_ssa(&step.program()) } else { check(&step.program()) };
        assert!(!is_sound || findings.faults.is_empty(), "after {}: {findings:?}", step.pass().name());
    });
    result.unwrap()
}

/// The passes keep the behaviour, and take the number of times that `opcode` runs from `before` to `after`.
#[track_caller]
fn assert_runs(passes: &str, text: &str, args: &str, opcode: &str, [before, after]: [usize; 2]) {
    let result = optimized(passes, text);
    let [old, new] = [&Program::from_text(text).unwrap(), &result].map(|program| trace(program, args));
    assert_eq!((&old.0, old.1), (&new.0, new.1), "the behaviour changed:\n{result}");
    let counts = [old.2, new.2].map(|opcodes| opcodes.iter().filter(|it| *it == opcode).count());
    assert_eq!(counts, [before, after], "executions of `{opcode}`:\n{result}");
}
