//! Holds what the analyses claim of a program against everything that one run of it shows.

use std::io;

use super::{Fault, FaultKind, Rejection, Trial};
use crate::exec::{self, BlockCounts, Event, Options, Value};
use crate::ir::Constant;
use crate::report::{self, ByName, Constants, Counts};
use crate::syntax::{Code, Function, Literal, Program, Type};

/// Judges the constants and divisibility of `program`, which takes the trial's arguments.
pub(super) fn judge(trial: &Trial, program: &Program) -> Result<(), Rejection> {
    let (constants, divisibility) = (report::constants(program)?, report::divisibility(program)?);
    let claims = |function: &'_ Function| (&constants[&function.name], &divisibility[&function.name]);
    let claims: Vec<_> = program.functions.iter().map(claims).collect();
    match refute(program, &trial.case.args, trial.step_allowance(), &claims)? {
        Some(refutation) => Err(Fault::new(FaultKind::FalseClaim, format_args!("{refutation}\n{program}")).into()),
        None => Ok(()),
    }
}

/// What is claimed of one function.
type Claims<'a> = (&'a Constants, &'a ByName<u32>);

/// The first claim that the run shows to be false.
fn refute(program: &Program, args: &[String], steps: u64, claims: &[Claims]) -> Result<Option<String>, Rejection> {
    let mut refutation = None;
    let mut blocks = BlockCounts::new(program)?;
    let options = Options { max_steps: Some(steps), ..Options::default() };
    // The claims must hold of a run that fails, too, for as long as it lasts.
    let _ = exec::run_observed(program, args, &options, &mut io::sink(), &mut |event| {
        blocks.record(event);
        if let Event::Executed { function, index, value: Some(Value::Plain(value)), .. }
        | Event::Returned { function, index, value: Value::Plain(value) } = event
            && refutation.is_none()
        {
            refutation = refuted_by_value(&program.functions[function], claims[function], index, value);
        }
        Ok(())
    });
    let counts = blocks.by_name();
    let mut functions = program.functions.iter().zip(claims);
    Ok(refutation.or_else(|| functions.find_map(|(function, &claims)| refuted_at_end(function, claims, &counts))))
}

fn refuted_by_value(function: &Function, (constants, zeros): Claims, index: usize, value: Constant) -> Option<String> {
    let Code::Instruction(instruction) = &function.instrs[index] else { return None };
    let dest = instruction.dest.as_ref()?;
    let here = constants.definitions.iter().find(|known| known.definition.index == Some(index));
    let mut claimed = here.map(|known| &known.value).into_iter().chain(constants.variables.get(dest));
    let is_refuted = |literal: &&Literal| Constant::of_literal(literal, None) != Some(value);
    let claim = match (claimed.find(is_refuted), value, zeros.get(dest)) {
        (Some(literal), ..) => format!("be {literal}"),
        (_, Constant::Int(number), Some(&zeros)) if number.trailing_zeros() < zeros => {
            format!("have {zeros} trailing zeros")
        }
        (_, Constant::Int(_), None) if instruction.ty == Some(Type::Int) => "be unreachable".into(),
        _ => return None,
    };
    Some(format!("in @{}, `{instruction}` gave {}, but was said to {claim}", function.name, value.to_literal()))
}

fn refuted_at_end(function: &Function, (constants, zeros): Claims, counts: &Counts) -> Option<String> {
    let name = &function.name;
    if let Some(block) = constants.never_run.iter().find(|&block| counts[name][block] > 0) {
        return Some(format!("in @{name}, .{block} ran, but was said never to"));
    }
    // A caller may pass anything, so no claim about a parameter is true.
    let mut params = function.args.iter().map(|param| &param.name);
    let param = params.find(|param| constants.variables.get(param).is_some() || zeros.get(param) > Some(&0))?;
    Some(format!("in @{name}, something was claimed of the parameter `{param}`"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs one program against the claims made of another.
    fn refutation(analysed: &str, run: &str) -> Option<String> {
        let [analysed, run] = [analysed, run].map(|body| Program::from_text(&format!("@main{body}")).unwrap());
        let (constants, zeros) = (report::constants(&analysed).unwrap(), report::divisibility(&analysed).unwrap());
        refute(&run, &["3".into()], 100, &[(&constants["main"], &zeros["main"])]).unwrap()
    }

    #[test]
    fn each_kind_of_false_claim_is_caught() {
        let branch = |truth| format!("(n: int) {{ c: bool = const {truth}; br c .a .b; .a: ret; .b: }}");
        for (analysed, run, complaint) in [
            ("(n: int) { x: int = const 1; }", "(n: int) { x: int = const 3; }", "gave 3, but was said to be 1"),
            ("(n: int) { x: float = const 0.0; }", "(n: int) { x: float = const -0.0; }", "said to be 0.0"),
            ("(n: int) { x: int = const 1; x: int = id n; }", "(n: int) { x: int = id n; }", "said to be 1"),
            (
                "(n: int) { two: int = const 2; x: int = mul n two; }",
                "(n: int) { two: int = const 2; x: int = add n two; }",
                "said to have 1 trailing zeros",
            ),
            ("(n: int) { }", "(n: int) { x: int = id n; }", "said to be unreachable"),
            (&branch(false), "(n: int) { jmp .a; .a: ret; .b: }", ".a ran"),
            (" { n: int = const 4; }", "(n: int) { }", "the parameter `n`"),
        ] {
            let found = refutation(analysed, run).unwrap_or_default();
            assert!(found.contains(complaint), "{run}: {found}");
        }
        assert_eq!(refutation(&branch(true), &branch(true)), None);
    }
}
