//! Sends a value the long way round, through something loosely typed, and back into its variable.

use super::{any_function, any_place, code};
use crate::difftest::Random;
use crate::syntax::{Code, Program, Spelled};

/// `X` is the variable and `T` its type. `other` holds a value of some type `U`, and `~` makes a name unique.
const DETOURS: &[&str] = &[
    "box~: any = id X; X: T = id box~;",
    "box~ = id other~; box~ = id X; X = id box~;",
    "X: T = call @identity~ X;",
    // A shadow variable of two types.
    "set box~ other~; set box~ X; box~: T = get; X: T = id box~;",
    "set box~ other~; box~ = get; set box~ X; box~ = get; X: T = id box~;",
    "set stray other~; set stray X; no~: bool = const false; br no~ .never~ .after~; .never~: X: T = load stray; .after~:",
    // The type depends on the path.
    "box~: U = id other~; yes~: bool = call @yes~; br yes~ .then~ .after~; .then~: box~: T = id X; .after~: X: T = id box~;",
    "box~: T = id X; yes~: bool = call @yes~; br yes~ .after~ .else~; .else~: box~: U = id other~; .after~: X: T = id box~;",
    // One region holds values of two types.
    "one~: int = const 1; two~: int = const 2; p~ = alloc two~; q~ = ptradd p~ one~; store p~ other~; store q~ X;
     other~ = load p~; X = load q~; free p~;",
    "one~: int = const 1; p~: ptr<any> = alloc one~; store p~ X; box~: any = load p~; store p~ other~; free p~; X: T = id box~;",
    // One cell goes by two pointer types.
    "one~: int = const 1; p~: ptr<any> = alloc one~; yes~: bool = const true; X: T = call @overwrite~ p~ p~ other~ X yes~; free p~;",
];

/// The functions that detours call. Each calls itself, so that inlining does not lay it bare.
const HELPERS: &str = "
    @identity~(x: any): any { ret x; }
    @yes~: bool { yes: bool = const true; br yes .done .again; .again: yes: bool = call @yes~; .done: ret yes; }
    @overwrite~(a: ptr<U>, b: ptr<T>, old: U, new: T, again: bool): any {
      br again .again .store;
    .again:
      again: bool = not again; first: any = call @overwrite~ a b old new again;
    .store:
      store a old; store b new; last: any = load a; ret last;
    }";

pub(super) fn detour(program: &mut Program, random: &mut Random) {
    let unique = program.instruction_count().to_string();
    let function = any_function(program, random);
    let Some(place) = any_place(function, random, |it| it.dest.is_some() && it.ty.is_some()) else { return };
    let Code::Instruction(assignment) = function.instrs[place].clone() else { return };
    let Some((variable, ty)) = assignment.dest.zip(assignment.ty) else { return };
    let (other_type, other) = random.pick(&[("int", "7"), ("bool", "true"), ("float", "2.5")]);
    // The variable comes last, since its name may hold any letter.
    let spell = |text: &str| {
        let text = text.replace('~', &unique).replace('U', other_type).replace('T', &ty.to_string());
        text.replace('X', &Spelled(&variable).to_string())
    };
    let lines = code(&spell(&format!("other~: U = const {other}; {}", random.pick(DETOURS))));
    let is_called = |name| lines.iter().any(|code| matches!(code, Code::Instruction(it) if it.funcs.contains(name)));
    let helpers = Program::from_text(&spell(HELPERS)).expect("the helpers are well formed").functions;
    let called: Vec<_> = helpers.iter().filter(|helper| is_called(&helper.name)).cloned().collect();
    function.instrs.splice(place + 1..place + 1, lines);
    program.functions.extend(called);
}
