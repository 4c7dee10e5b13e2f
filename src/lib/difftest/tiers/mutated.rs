//! The prover's second opinion. A pass's output is given a small fault, as a pass with a bug might have written it.
//! Most such mutants are wrong, and some are harmless. Whichever the prover calls proved must really run as the
//! original does, on many arguments.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxBuildHasher;

use super::Verdict;
use crate::difftest::run::Run;
use crate::difftest::{Fault, FaultKind, Random, Trial};
use crate::exec::{Engine, ErrorKind, Options};
use crate::ir::Op;
use crate::passes::{Form, Pass, Placement, dce, from_ssa, optimize, run_passes, to_ssa};
use crate::prove;
use crate::syntax::{Code, Error, Function, Instruction, Literal, Name, Parameter, Program, Type};

pub(in crate::difftest) const NAME: &str = "prove-mutants";

const MUTANTS_EACH: usize = 16;
const ARGUMENT_LISTS: usize = 12;
const MAX_STEPS: u64 = 20_000;

static TRIED: AtomicU64 = AtomicU64::new(0);
static PROVED: AtomicU64 = AtomicU64::new(0);

/// How many mutants this process has put to the prover, and how many it proved.
pub(in crate::difftest) fn counts() -> [u64; 2] {
    [&TRIED, &PROVED].map(|count| count.load(Ordering::Relaxed))
}

pub(super) fn judge(trial: &Trial) -> Verdict {
    let options = prove::Options { tries: 0, max_work: 3_000_000, ..Default::default() };
    judge_prover(trial, |before, after| prove::prove(before, after, &options))
}

fn judge_prover(trial: &Trial, prover: impl Fn(&Program, &Program) -> prove::Verdict) -> Verdict {
    let random = &mut Random::new(FxBuildHasher.hash_one(trial.case.to_string()), 0);
    // Generated programs are tidy, and the prover must be right about those that are not.
    let before = if random.chance(30) { mutant(&trial.case.program, random) } else { trial.case.program.clone() };
    let output = some_pass(before.clone(), random).unwrap_or_else(|_| before.clone());
    let mut lists = vec![trial.case.args.clone()];
    lists.extend((1..ARGUMENT_LISTS).map(|_| other_arguments(&before, &trial.case.args, random)));
    lists.dedup();
    let expected: Vec<Run> = lists.iter().map(|args| run(&before, args, MAX_STEPS)).collect();
    for _ in 0..MUTANTS_EACH {
        let after = mutant(&output, random);
        let verdict = prover(&before, &after);
        TRIED.fetch_add(1, Ordering::Relaxed);
        PROVED.fetch_add(verdict.is_proved().into(), Ordering::Relaxed);
        for (args, expected) in lists.iter().zip(&expected).filter(|(_, expected)| is_claimed(&verdict, expected)) {
            let actual = run(&after, args, 20 * MAX_STEPS);
            if (&actual.stdout, actual.status()) != (&expected.stdout, expected.status()) {
                let detail =
                    format!("{}, but they differ on {args:?}\n# BEFORE\n{before}# AFTER\n{after}", verdict.name());
                return Err(Fault::new(FaultKind::FalseClaim, detail).into());
            }
        }
    }
    Ok(())
}

/// Whether the verdict says anything about this run of the original.
fn is_claimed(verdict: &prove::Verdict, run: &Run) -> bool {
    let shows_pointer = run.stdout.windows(4).any(|text| text == b"ptr(");
    match run.error() {
        None => verdict.is_proved() && !shows_pointer,
        Some((ErrorKind::Undefined | ErrorKind::Type | ErrorKind::Limit, _)) => false,
        Some(_) => *verdict == prove::Verdict::Proved && !shows_pointer,
    }
}

fn run(program: &Program, args: &[String], steps: u64) -> Run {
    let engine = Some(Engine::Reference);
    Run::of(program, args, &Options { engine, max_steps: Some(steps), max_memory: 1 << 24, ..Options::default() })
}

fn some_pass(program: Program, random: &mut Random) -> Result<Program, Error> {
    let form = random.pick(&[Form::Phi, Form::SetGet]);
    match random.below(8) {
        0 => Ok(program),
        1 | 2 => to_ssa(program, form, Placement::Pruned),
        3 => from_ssa(to_ssa(program, form, Placement::Minimal)?),
        4 => dce(program),
        5 => optimize(program),
        _ => {
            let passes = [(); 4].map(|()| &Pass::all()[random.below(Pass::all().len())]);
            run_passes(program, &passes, |_| ())
        }
    }
}

fn other_arguments(program: &Program, args: &[String], random: &mut Random) -> Vec<String> {
    let params = program.functions.iter().filter(|function| function.name == "main").flat_map(|main| &main.args);
    let vary = |(param, arg): (&Parameter, &String)| match param.ty {
        Type::Int if random.chance(15) => random.pick(&[i64::MIN, i64::MAX, 1 << 32]).to_string(),
        Type::Int => random.between(-3, 8).to_string(),
        Type::Bool => random.chance(50).to_string(),
        Type::Float => random.pick(&["0", "-0.0", "1", "-2.5", "inf", "1e308"]).into(),
        _ => arg.clone(),
    };
    params.zip(args).map(vary).collect()
}

fn mutant(program: &Program, random: &mut Random) -> Program {
    let mut mutant = program.clone();
    for _ in 0..100 {
        let chosen = random.below(mutant.functions.len());
        mutate(&mut mutant.functions[chosen], random);
        if mutant.functions[chosen] != program.functions[chosen] {
            break;
        }
    }
    mutant
}

/// Makes one small change, or by chance none.
fn mutate(function: &mut Function, random: &mut Random) {
    let is_recursion = |code: &Code| matches!(code, Code::Instruction(it) if it.funcs.contains(&function.name));
    if let Some(index) = function.instrs.iter().rposition(is_recursion).filter(|_| random.chance(20)) {
        return take_for_tail_call(function, index);
    }
    let Some(last) = function.instrs.len().checked_sub(1) else { return };
    let index = random.below(last + 1);
    let near = (index + random.below(13)).saturating_sub(6).min(last);
    let original = function.clone();
    match (random.below(10), &mut function.instrs[index]) {
        (_, Code::Label(_)) => {}
        (0, _) => drop(function.instrs.remove(index)),
        (1, code) => {
            let copy = code.clone();
            function.instrs.insert(near, copy);
        }
        (2 | 3, _) => {
            let moved = function.instrs.remove(index);
            function.instrs.insert(near, moved);
        }
        (_, Code::Instruction(instruction)) => alter(instruction, &original, random),
    }
}

/// Makes a jump of a function's call of itself, whatever follows the call.
fn take_for_tail_call(function: &mut Function, index: usize) {
    let Code::Instruction(call) = function.instrs[index].clone() else { return };
    let top = Name::from("mutant.top");
    let copy = |(param, arg): (&Parameter, &Name)| Instruction::assign(&*param.name, param.ty.clone(), "id", [&**arg]);
    let jump = Instruction { labels: [top.clone()].into_iter().collect(), ..Instruction::effect::<Name>("jmp", []) };
    let instead = function.args.iter().zip(&call.args).map(copy).chain([jump]);
    function.instrs.splice(index..=index, instead.map(Code::Instruction));
    function.instrs.insert(0, Code::label(top));
}

fn alter(instruction: &mut Instruction, function: &Function, random: &mut Random) {
    let types = function.instructions().filter_map(|it| Some((it.dest.as_ref()?, it.ty.as_ref())));
    let variables: Vec<_> = types.chain(function.args.iter().map(|it| (&it.name, Some(&it.ty)))).collect();
    let replace = |name: &mut Name, random: &mut Random| {
        let ty = variables.iter().find(|(it, _)| *it == name).map(|(_, ty)| *ty).filter(|_| random.chance(90));
        let others: Vec<_> = variables.iter().filter(|(_, it)| ty.is_none_or(|ty| ty == *it)).collect();
        *name = random.pick_recent(&others).map_or(name.clone(), |(other, _)| (*other).clone());
    };
    let Instruction { op, dest, ty, args, labels, value, .. } = instruction;
    match (random.below(8), value) {
        (0..4, Some(Literal::Int(number))) => {
            *number = random.pick(&[number.wrapping_add(1), number.wrapping_neg(), 0, 1])
        }
        (0..4, Some(Literal::Float(number))) => *number = random.pick(&[-*number, 0.0, 1.0]),
        (0..4, Some(Literal::Bool(truth))) => *truth = !*truth,
        (0 | 1, _) if !args.is_empty() => {
            let chosen = random.below(args.len());
            replace(&mut args[chosen], random);
        }
        (2, _) => args.reverse(),
        (3, _) => labels.reverse(),
        (4, _) if !labels.is_empty() => {
            let targets: Vec<&Name> = function.instructions().flat_map(|it| &it.labels).collect();
            let chosen = random.below(labels.len());
            labels[chosen] = random.pick(&targets).clone();
        }
        (4, _) => dest.iter_mut().for_each(|dest| replace(dest, random)),
        (5, _) if dest.is_some() => {
            let other = random.pick(&[Type::Int, Type::Float, Type::Bool, Type::Any]);
            *ty = random.pick(&[None, Some(other.clone().pointer_to()), Some(other)]);
        }
        _ => {
            let shape = |op: &Op| (op.info().operands, op.info().result);
            let wanted = Op::named(op).as_ref().map(shape);
            let alike: Vec<&Op> = Op::ALL.iter().filter(|it| Some(shape(it)) == wanted).collect();
            *op = random.pick_recent(&alike).map_or(op.clone(), |it| it.name().into());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::difftest::{Feature, Features, Rejection, generate};

    fn trials() -> impl Iterator<Item = Trial> {
        let cases = (0..10).map(|index| generate(14, index, Features::of(&[Feature::All])));
        cases.filter_map(|case| Trial::new(case, None, Trial::GENERATED_STEPS).ok())
    }

    #[test]
    fn whatever_is_proved_runs_the_same() {
        trials().for_each(|trial| judge(&trial).unwrap());
        let [tried, proved] = counts();
        assert!(tried >= 100 && proved >= 10, "{proved} of {tried}");
    }

    #[test]
    fn a_prover_that_believes_anything_is_caught() {
        let is_caught =
            |trial: Trial| matches!(judge_prover(&trial, |_, _| prove::Verdict::Proved), Err(Rejection::Fault(_)));
        assert!(trials().any(is_caught));
    }
}
