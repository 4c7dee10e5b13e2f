//! Every engine must do exactly what the reference engine does: the same output, count, error and call stack.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use brilkit::Program;
use brilkit::exec::{self, Engine, ErrorKind, Options, Outcome, RunError};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

type Run = (String, Result<Outcome, RunError>);

/// Runs the program in every way, checks that they agree, and gives what they did.
#[track_caller]
fn agreed(text: &str, configure: impl Fn(&mut Options)) -> Run {
    let program = Program::from_text_with_positions(text).unwrap();
    let run = |engine, jit_threshold| {
        let mut options = Options::default();
        (options.engine, options.jit_threshold) = (engine, jit_threshold);
        configure(&mut options);
        let mut out = Vec::new();
        let result = exec::run(&program, &[""; 0], &options, &mut out);
        (String::from_utf8(out).unwrap(), result)
    };
    let expected = run(Some(Engine::Reference), None);
    assert_eq!(run(Some(Engine::Bytecode), None), expected, "on bytecode:\n{text}");
    if cfg!(feature = "jit") {
        assert_eq!(run(Some(Engine::Jit), None), expected, "compiled at once:\n{text}");
        assert_eq!(run(None, Some(1)), expected, "compiled on the way:\n{text}");
    }
    expected
}

/// `body` runs on the fourth turn of a loop in a callee, by when the tiered run has compiled and inlined it.
fn when_hot(body: &str) -> String {
    format!(
        "@main {{ i: int = const 0; one: int = const 1; three: int = const 3; p: ptr<int> = alloc three; store p one;
         .top: last: bool = eq i three; r: int = call @f last p; print i; i: int = add i one; br last .end .top;
         .end: free p; }}
         @f(last: bool, p: ptr<int>): int {{ zero: int = const 0; one: int = const 1; br last .body .skip;
         .skip: x: int = const 1; t: bool = const true; ret x;
         .body: {body} }}"
    )
}

#[test]
fn errors_agree_to_the_letter() {
    use ErrorKind::{Failed, Memory, Type, Undefined};
    let cases = [
        ("q: int = div one zero;", Failed, "division by zero"),
        ("n: int = const 55296; c: char = int2char n;", Failed, "55296 is not the code point"),
        ("n: int = const -2; q: ptr<int> = alloc n;", Failed, "negative number of cells: -2"),
        ("q: ptr<int> = ptradd p one; v: int = load q;", Memory, "nothing was stored at `q`, offset 1"),
        ("n: int = const 3; q: ptr<int> = ptradd p n; store q n;", Memory, "offset 3 of a region of size 3"),
        ("n: int = const -1; q: ptr<int> = ptradd p n; v: int = load q;", Memory, "offset -1 of a region"),
        ("v: int = load p; free p; q: ptr<int> = alloc one; store q v; v: int = load p;", Memory, "has been freed"),
        ("free p; free p;", Memory, "double free"),
        ("q: ptr<int> = ptradd p one; free q;", Memory, "`q` is at offset 1"),
        ("q: ptr<bool> = alloc zero; store q last;", Memory, "null pointer"),
        ("print one x;", Undefined, "undefined variable `x`"),
        ("y: int = id never;", Undefined, "undefined variable `never`"),
        ("v: int = call @f last never;", Undefined, "undefined variable `never`"),
        ("u: float = undef; w: float = id u; print w;", Undefined, "`w` holds `undef`"),
        ("s: int = get;", Undefined, "`get` of `s` before any `set`"),
        ("y: int = phi one .skip; print y;", Undefined, "undefined variable `y`"),
        ("b: bool = or last t; b: bool = and b t;", Undefined, "undefined variable `t`"),
        ("", Type, "@f ended without returning a value"),
    ];
    for (body, kind, words) in cases {
        let (output, result) = agreed(&when_hot(body), |_| {});
        let error = result.unwrap_err();
        assert_eq!((output.as_str(), error.kind()), ("0\n1\n2\n", kind), "{body}");
        assert!(error.to_string().contains(words) && error.to_string().contains("\n  @main at 2:"), "{error}");
    }
}

#[test]
fn a_leak_points_at_an_allocation() {
    let (_, result) = agreed(&when_hot("q: ptr<int> = alloc one; ret one;"), |_| {});
    assert_eq!(result.unwrap_err().to_string(), "6:17: memory leak: the region allocated here was never freed");
}

#[test]
fn exit_counts_only_what_ran() {
    let outcome = agreed(&when_hot("exit one; nop; ret one;"), |_| {}).1.unwrap();
    assert_eq!((outcome.exit_status, outcome.instruction_count), (1, 5 + 3 * 11 + 6));
}

#[test]
fn exit_may_cut_off_a_branch_to_phis() {
    let body = "exit one; br last .a .b; .a: y: int = phi one .body; print y; .b: ret one;";
    assert_eq!(agreed(&when_hot(body), |_| {}).1.unwrap().exit_status, 1);
}

#[test]
fn strict_mode_blames_the_phi() {
    for (phi, words) in
        [("phi x .a", "undefined variable `x`, the input from .a"), ("phi one .skip", "no input for .a")]
    {
        let text = when_hot(&format!(".a: nop; .b: print one; y: int = {phi}; ret one;"));
        assert!(agreed(&text, |_| {}).1.is_ok());
        let (output, result) = agreed(&text, |options| options.strict = true);
        assert_eq!(output, "0\n1\n2\n1\n");
        assert!(result.unwrap_err().to_string().contains(words));
    }
}

const FIBONACCI: &str = "@main { n: int = const 3; r: int = call @fib n; print r; }
    @fib(n: int): int { one: int = const 1; small: bool = le n one; br small .base .more;
    .base: print n; ret n;
    .more: a: int = sub n one; b: int = sub a one; p: ptr<int> = alloc n;
    .calls: a: int = call @fib a; b: int = call @fib b;
    .sum: free p; a: int = add a b; ret a; }";

#[test]
fn every_step_limit_stops_at_the_same_instruction() {
    let count = agreed(FIBONACCI, |_| {}).1.unwrap().instruction_count;
    for limit in 0..=count {
        assert_eq!(agreed(FIBONACCI, |options| options.max_steps = Some(limit)).1.is_ok(), limit == count);
    }
}

#[test]
fn every_memory_limit_stops_at_the_same_instruction() {
    // Two variables in @main, six in each of three calls, and regions of three and two cells.
    let needed = (48 + 2 * 16) + 3 * (48 + 6 * 16) + (48 + 3 * 8) + (48 + 2 * 8);
    for limit in (0..needed).step_by(24).chain([needed - 1, needed]) {
        assert_eq!(agreed(FIBONACCI, |options| options.max_memory = limit).1.is_ok(), limit == needed);
    }
}

#[test]
fn an_interrupt_ends_an_endless_loop_or_recursion() {
    /// Sets the flag at the first output, which comes once the code is hot.
    struct Interrupter(Arc<AtomicBool>);
    impl Write for Interrupter {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.store(true, Ordering::Relaxed);
            Ok(bytes.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    for text in ["@main { .top: print; jmp .top; }", "@main { print; call @main; }"] {
        let engines =
            [Engine::Reference, Engine::Bytecode].into_iter().chain(cfg!(feature = "jit").then_some(Engine::Jit));
        for engine in engines {
            let (flag, mut options) = (Arc::<AtomicBool>::default(), Options::default());
            (options.engine, options.interrupt, options.max_steps) = (Some(engine), Some(flag.clone()), Some(200_000));
            let result = exec::run(&Program::from_text(text).unwrap(), &[""; 0], &options, &mut Interrupter(flag));
            assert_eq!(result.unwrap_err().kind(), ErrorKind::Interrupted, "{engine:?}");
        }
    }
}

#[test]
fn a_deep_call_stack_is_abridged_alike() {
    let text = "@main { call @even; } @even { call @odd; } @odd { call @even; }";
    let error = agreed(text, |options| options.max_memory = 48 * 50_000).1.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert!(error.to_string().contains("\n  ... 49984 more ...\n"), "{error}");
}

#[test]
fn many_arguments_and_a_pointer_result_cross_between_engines() {
    let text = "@main { i: int = const 0; one: int = const 1; five: int = const 5; x: float = const 0.5;
        p: ptr<float> = alloc five;
        .top: q: ptr<float> = call @put i one x p p x; y: float = load q; print y; x: float = fadd x x;
        i: int = add i one; more: bool = lt i five; br more .top .end; .end: free p; }
        @put(i: int, k: int, x: float, p: ptr<float>, r: ptr<float>, y: float): ptr<float> {
        zero: int = const 0; done: bool = eq i zero; br done .here .on;
        .on: i: int = sub i k; r: ptr<float> = ptradd r k; r: ptr<float> = call @put i k x p r y; ret r;
        .here: x: float = fadd x y; store r x; ret r; }";
    let printed: Vec<f64> = agreed(text, |_| {}).0.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(printed, [1.0, 2.0, 4.0, 8.0, 16.0]);
}

/// Well typed, but with no care that a variable is defined or a phi complete, which `bril-fuzz` always takes.
/// In a template, `I`, `B`, `P` and `L` stand for a random int, bool, pointer and label.
fn reckless_body(random: &mut ChaCha8Rng) -> String {
    const SETUP: [&str; 4] =
        ["b: int = const 2;", "p: bool = const true;", "q: bool = const false;", "n: ptr<int> = id m;"];
    const PHIS: [&str; 5] = [
        "",
        "",
        "I: int = phi I .start I .l0 I .l1 I .l2 I .l3;",
        "B: bool = phi B .start B L B L B L;",
        "P: ptr<int> = phi P .start P L P L P L;",
    ];
    const WORK: [&str; 13] = [
        "I: int = id I;",
        "I: int = add I one;",
        "I: int = sub I I; print I;",
        "B: bool = lt I I;",
        "B: bool = and B B;",
        "B: bool = or B B;",
        "set I I;",
        "set a I; I: int = get;",
        "P: ptr<int> = select B P P;",
        "store P I; I: int = load P;",
        "I: int = call @f I P;",
        "b: int = undef; I: int = id b;",
        "print I B;",
    ];
    const EXITS: [&str; 8] =
        ["", "", "jmp L;", "br B L L;", "br B L L;", "br B L .end;", "jmp .end;", "exit I; br B L L;"];
    let mut pick = |choices: &[&'static str]| choices[random.next_u32() as usize % choices.len()];
    let mut template: String = SETUP.iter().map(|line| pick(&[line, line, line, line, ""])).collect();
    template += ".start:";
    for label in [".l0:", ".l1:", ".l2:", ".l3:"] {
        template += &[label, pick(&PHIS), pick(&PHIS), pick(&WORK), pick(&WORK), pick(&EXITS), "\n"].concat();
    }
    let fill = |character: char| match character {
        'I' => pick(&["a", "b"]).into(),
        'B' => pick(&["p", "q"]).into(),
        'P' => pick(&["m", "n"]).into(),
        'L' => pick(&[".l0", ".l1", ".l2", ".l3"]).into(),
        other => other.to_string(),
    };
    template.chars().map(fill).collect()
}

#[test]
fn reckless_programs_agree() {
    let mut undefined_reads = 0;
    for seed in 0..150 {
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let text = format!(
            "@main {{ one: int = const 1; a: int = const 3; m: ptr<int> = alloc one; {} .end: free m; }}
             @f(a: int, m: ptr<int>): int {{ one: int = const 1; {} .end: ret a; }}",
            reckless_body(random),
            reckless_body(random)
        );
        let (_, result) = agreed(&text, |options| (options.max_steps, options.strict) = (Some(300), seed % 4 == 0));
        undefined_reads += u32::from(result.is_err_and(|error| error.kind() == ErrorKind::Undefined));
    }
    assert!((30..140).contains(&undefined_reads), "{undefined_reads} is not a mixture of endings");
}
