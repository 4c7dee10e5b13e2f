//! Damages a program as coursework is damaged: in ways that its run does not notice.
//!
//! An interpreter checks only what it executes, and hardly looks at annotations. So a program that works may have
//! wrong types, or none, and any nonsense in code that never runs. Each kind of damage is a blind edit, which is kept
//! if the run still prints the same and ends the same way.

mod detours;
mod nonsense;
mod types;

use crate::difftest::run::Run;
use crate::difftest::{Case, Random, Trial};
use crate::exec::{Engine, Options};
use crate::syntax::{Code, Function, Instruction, Name, Program};

type Damage = fn(&mut Program, &mut Random);

/// Each kind of damage, with how often it is chosen.
const DAMAGES: &[(usize, Damage)] = &[
    (3, types::drop_annotations),
    (3, types::retype_instruction),
    (3, types::retype_variable),
    (2, types::loosen_type),
    (2, types::retype_signature),
    (1, types::give_main_a_result),
    (2, nonsense::merge_variables),
    (2, nonsense::stray_set),
    (2, nonsense::garble_instruction),
    (4, nonsense::dead_code),
    (1, nonsense::uncalled_function),
    (6, detours::detour),
];

/// The trial's case with a few things wrong. Its run has the same output and the same kind of ending.
pub(in crate::difftest) fn damage(trial: &Trial, random: &mut Random) -> Case {
    let damages: Vec<Damage> = DAMAGES.iter().flat_map(|&(weight, it)| std::iter::repeat_n(it, weight)).collect();
    let outcome = |run: &Run| (run.status(), run.error().map(|(kind, _)| kind));
    // A blind edit can make a loop endless or a region huge.
    let max_steps = Some(trial.expected.count().unwrap_or(5000) * 4 + 1000);
    let options = Options { engine: Some(Engine::Reference), max_steps, max_memory: 1 << 22, ..Options::default() };
    let mut case = trial.case.clone();
    // A single flaw matters most: with many, every tool takes its most cautious path, or refuses.
    let mut wanted = random.pick(&[1, 1, 1, 2, 2, 3, 6]);
    for _ in 0..20 {
        let mut program = case.program.clone();
        random.pick(&damages)(&mut program, random);
        if program == case.program {
            continue;
        }
        let run = Run::of(&program, &case.args, &options);
        if run.stdout == trial.expected.stdout && outcome(&run) == outcome(&trial.expected) {
            case.program = program;
            wanted -= 1;
        }
        if wanted == 0 {
            break;
        }
    }
    case
}

fn any_function<'a>(program: &'a mut Program, random: &mut Random) -> &'a mut Function {
    let index = random.below(program.functions.len());
    &mut program.functions[index]
}

/// The index of some instruction that is `suitable`.
fn any_place(function: &Function, random: &mut Random, suitable: impl Fn(&Instruction) -> bool) -> Option<usize> {
    let is_suitable = |index: &usize| matches!(&function.instrs[*index], Code::Instruction(it) if suitable(it));
    let places: Vec<usize> = (0..function.instrs.len()).filter(is_suitable).collect();
    (!places.is_empty()).then(|| random.pick(&places))
}

fn any_instruction<'a>(
    function: &'a mut Function,
    random: &mut Random,
    suitable: impl Fn(&Instruction) -> bool,
) -> Option<&'a mut Instruction> {
    let place = any_place(function, random, suitable)?;
    match &mut function.instrs[place] {
        Code::Instruction(instruction) => Some(instruction),
        Code::Label(_) => None,
    }
}

/// One of the function's variables or, now and then, a name that nothing assigns.
fn any_variable(function: &Function, random: &mut Random) -> Name {
    let parameters = function.args.iter().map(|parameter| &parameter.name);
    let variables: Vec<&Name> = parameters.chain(function.instructions().flat_map(|it| &it.dest)).collect();
    if variables.is_empty() || random.chance(10) { "stray".into() } else { random.pick(&variables).clone() }
}

/// The code that `text` spells.
fn code(text: &str) -> Vec<Code> {
    Program::from_text(&format!("@f {{ {text} }}")).expect("the snippets are well formed").functions.remove(0).instrs
}
