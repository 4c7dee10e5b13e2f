//! The fast engines against the reference engine on untidy programs, and which of those make a run start again.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::*;
use crate::ir::{IDIOMS, Op, Slot};

/// The output, the ending and the block counts.
type Run = (Vec<u8>, Result<Outcome, RunError>, Vec<u8>);

fn ways(options: &Options) -> impl Iterator<Item = Options> {
    let compiled = [(Some(Engine::Jit), None), (None, Some(1))].into_iter().filter(|_| has_jit());
    let ways = [(Some(Engine::Bytecode), None)].into_iter().chain(compiled);
    ways.map(|(engine, jit_threshold)| Options { engine, jit_threshold, ..options.clone() })
}

fn has_jit() -> bool {
    cfg_select! { feature = "jit" => jit::is_available(), _ => false }
}

/// Checks that every engine that takes the program does what the reference engine does, and gives that.
#[track_caller]
fn agreed(text: &str, options: &Options) -> Run {
    let program = Program::from_text_with_positions(text).unwrap();
    let run = |options: &Options| {
        let (mut out, mut counts, mut json) = (Vec::new(), BlockCounts::new(&program).unwrap(), Vec::new());
        let ending = run_counted(&program, &[""; 0], options, &mut out, &mut counts);
        counts.write_json(&mut json).unwrap();
        (out, ending, json)
    };
    let expected = run(&Options { engine: Some(Engine::Reference), ..options.clone() });
    for options in ways(options) {
        let actual = run(&options);
        let is_refused = actual.1.as_ref().is_err_and(|error| error.to_string().contains("depends on the path"));
        assert!(is_refused || actual == expected, "{:?}: {actual:?}, not {expected:?}\n{text}", options.engine);
    }
    expected
}

/// What makes the first start of a run on bytecode give up, if anything does.
#[track_caller]
fn surprise(text: &str) -> Option<Surprise> {
    let options = Options { engine: Some(Engine::Bytecode), ..Options::default() };
    let program = Program::from_text(text).unwrap();
    let attempt = run_on_fast_engine(&Lowerer::new(&program, &options, Assumptions::ALL, None), &[], &mut Vec::new());
    assert!(attempt.as_ref().err().is_none_or(|error| error.kind() != ErrorKind::Refused));
    attempt.ok()?.err()
}

const PRELUDE: &str = "one: int = const 1; no: bool = const false; p: ptr<int> = alloc one; store p one;";

const CALLEES: &str = "@same(x: any): any { ret x; } @first(p: ptr<int>): int { x: int = load p; ret x; }";

fn program(body: &str) -> String {
    format!("@main {{ {PRELUDE} print one; {body} free p; }} {CALLEES}")
}

#[test]
fn untidy_programs_stay_on_the_fast_engines() {
    for (body, printed) in [
        (
            "x: int = id one; print x; x: bool = not no; print x; x: ptr<int> = id p; x: int = load x; print x;",
            "1 true 1",
        ),
        (
            "x: any = call @same no; y: int = call @same one; q: any = call @same p; z: int = load q; print x y z;",
            "false 1 1",
        ),
        (
            "q: ptr<any> = alloc one; store q no; x: any = load q; store q p; r: any = load q; y = load r; print x y; free q;",
            "false 1",
        ),
        ("q = alloc one; store q one; x = call @first q; print x; free q;", "1"),
        ("x: float = const 2.5; b: bool = and no x; x: bool = id one; print b x;", "false 1"),
        (
            "set x one; set x no; br no .never .on; .never: v: int = load x; frobnicate; .on: x: any = get; print x;",
            "false",
        ),
        (
            "x: int = id one; speculate; x: bool = id no; y: int = id one; guard no .undone; commit; .undone: print x;",
            "1",
        ),
    ] {
        let (out, ending, _) = agreed(&program(body), &Options::default());
        assert_eq!(String::from_utf8(out).unwrap().replace('\n', " "), format!("1 {printed} "), "{ending:?}");
        assert_eq!(surprise(&program(body)), None, "{body}");
    }
}

#[test]
fn a_run_that_starts_again_prints_nothing_twice() {
    let disguise = format!("x: int = const {}; store p x; y: int = load p; print y;", heap::DISGUISE);
    let options = Options { line_buffered: true, ..Options::default() };
    for (body, expected, succeeds) in [
        (disguise.as_str(), Surprise::Cell, true),
        ("q: ptr<any> = alloc one; store q one; x: int = call @first q; print x; free q;", Surprise::Cell, true),
        ("q: ptr<float> = id p; x: float = load q; print x;", Surprise::Cell, true),
        ("q: ptr<bool> = id p; store q no;", Surprise::Cell, false),
        ("frobnicate;", Surprise::Irregular, false),
        ("call @same one;", Surprise::Irregular, false),
        ("x: int = call @same no;", Surprise::Irregular, false),
        ("speculate; x: any = call @same no;", Surprise::Irregular, false),
        ("guard no .out; .out:", Surprise::Irregular, false),
    ] {
        assert_eq!(agreed(&program(body), &options).1.is_ok(), succeeds, "{body}");
        assert_eq!(surprise(&program(body)), Some(expected), "{body}");
    }
}

#[test]
fn a_function_that_cannot_be_lowered_matters_only_if_it_is_called() {
    let odd = "@broken { print; jmp .nowhere; } @nests(go: bool) { .top: speculate; br go .top .on; .on: commit; }";
    for (body, expected) in
        [("", None), ("call @broken;", Some(Surprise::Irregular)), ("call @nests no;", Some(Surprise::Irregular))]
    {
        let (program, options) = (Program::from_text(&(program(body) + odd)).unwrap(), Options::default());
        let attempt =
            run_on_fast_engine(&Lowerer::new(&program, &options, Assumptions::ALL, None), &[], &mut Vec::new());
        assert_eq!(attempt.unwrap().err(), expected);
    }
}

#[test]
fn every_memory_limit_stops_inlined_calls_speculation_and_unannotated_regions_alike() {
    let text = "@main { one: int = const 1; n: int = const 0; most: int = const 4;
        .top: n: int = add n one; p = alloc n; store p n; call @small n;
        speculate; speculate; q: ptr<int> = alloc one; commit; free q; commit;
        more: bool = lt n most; br more .top .end; .end: }
        @small(n: int) { print n; call @smaller n; } @smaller(n: int) { a = id n; b = id n; c = id n; d = id n; }";
    let endings = (300..1000).step_by(28).map(|max_memory| {
        agreed(text, &Options { max_memory, allow_leaks: true, ..Options::default() })
            .1
            .map_err(|error| error.to_string())
    });
    let endings: Vec<_> = endings.collect();
    assert!(endings.last().unwrap().is_ok());
    for words in ["call @smaller", "speculate", "alloc"] {
        assert!(endings.iter().any(|ending| ending.as_ref().is_err_and(|error| error.contains(words))), "{words}");
    }
}

#[test]
fn speculation_nests_and_a_phi_sees_what_was_restored() {
    let body =
        "x: int = id one; .start: speculate; speculate; x: int = add x x; commit; print x; guard no .undone; commit;
        .undone: y: int = phi x .start; print y;";
    assert_eq!(agreed(&program(body), &Options::default()).0, b"1\n2\n1\n");
}

#[test]
fn a_row_that_was_looked_up_early_goes_stale_on_the_one_path_that_frees() {
    for (rarely, words) in [
        ("free p; q: ptr<int> = alloc n; store q i;", "whose region has been freed"),
        ("q: ptr<int> = alloc n; r: ptr<int> = alloc n; s: ptr<int> = alloc n; k: int = id one;", "nothing was stored"),
    ] {
        let text = format!(
            "@main {{ one: int = const 1; n: int = const 5; i: int = const 0; k: int = id i; p: ptr<int> = alloc n; store p i;
             .top: at: ptr<int> = ptradd p k; x: int = load at; i: int = add i one; store p i; print x;
             late: bool = eq i n; br late .rare .next; .rare: {rarely} .next: jmp .top; }}"
        );
        let (out, ending, _) = agreed(&text, &Options { max_steps: Some(1000), ..Options::default() });
        assert_eq!(out, b"0\n1\n2\n3\n4\n");
        assert!(ending.unwrap_err().to_string().contains(words));
    }
}

#[test]
fn each_engine_knows_every_operation_on_plain_values() {
    let is_plain = |slot: &Slot| !matches!(slot, Slot::T | Slot::PtrT);
    let mut body = String::new();
    for op in Op::ALL.iter().filter(|op| op.info().result.as_ref().is_some_and(is_plain)) {
        let types = op.info().operands.unwrap().iter().map(|slot| slot.resolve(None).unwrap().to_string());
        body += &format!("x = {} {}; print x;", op.name(), types.collect::<Vec<_>>().join(" "));
    }
    // Each operand is named after its type, and is a parameter so that nothing is folded away.
    let text = format!(
        "@main {{ i = const 65; b = const true; f = const 2.5; c = const 'x'; call @f i b f c; }}
         @f(int: int, bool: bool, float: float, char: char) {{ {body} }}"
    );
    agreed(&text, &Options::default()).1.unwrap();
}

/// Code with no care for types. In a template, `V` is any variable, `T` any type and `L` any label; `I`, `B` and `P`
/// are variables that mostly hold an int, a bool and a pointer.
fn careless_body(random: &mut ChaCha8Rng) -> String {
    const PHIS: [&str; 5] =
        ["", "", "", "I = phi I .start I .l0 I .l1 I .l2 I .l3;", "v: T = phi V .start V L V L V L;"];
    const WORK: [&str; 21] = [
        "v: T = id V;",
        "w: T = id V;",
        "w: float = const 0.5;",
        "I: int = add I one;",
        "B: bool = lt I I;",
        "B: bool = or B V;",
        "B = and B V;",
        "set v V;",
        "set w V; w: T = get;",
        "v = select B V w;",
        "store P I; I: int = load P;",
        "store n V; v: T = load n;",
        "n: ptr<T> = alloc one; store n I;",
        "v: any = call @f I V;",
        "w = undef;",
        "print V;",
        "print I B;",
        "speculate; v = id V; I = add I one; guard B L; w = id V; guard B L; commit;",
        "speculate; w = id V; speculate; v = id V; commit; B = not B; guard B L; commit;",
        "v: T = id P; w = load v;",
        "free n; n: ptr<any> = alloc one; store m I;",
    ];
    const EXITS: [&str; 7] = ["", "", "jmp L;", "br B L L;", "br B L L;", "br B L .end;", "jmp .end;"];
    let mut pick = |choices: &[&'static str]| choices[random.next_u32() as usize % choices.len()];
    let mut template = String::from(
        "one: int = const 1; b: int = const 2; p: bool = const true; q: bool = const false;
         m: ptr<int> = alloc one; store m b; n: ptr<any> = alloc one; store n b; w = id p; .start:",
    );
    for label in [".l0:", ".l1:", ".l2:", ".l3:"] {
        template += &[label, pick(&PHIS), pick(&WORK), pick(&WORK), pick(&WORK), pick(&EXITS), "\n"].concat();
    }
    let fill = |character: char| match character {
        'V' => pick(&["v", "w", "a", "p", "m"]).into(),
        'I' => pick(&["a", "a", "a", "a", "b", "b", "b", "b", "b", "b", "b", "v"]).into(),
        'B' => pick(&["p", "p", "p", "p", "p", "q", "q", "q", "q", "q", "q", "w"]).into(),
        'P' => pick(&["m", "m", "n"]).into(),
        'T' => pick(&["int", "int", "any", "any", "float", "ptr<int>"]).into(),
        'L' => pick(&[".l0", ".l1", ".l2", ".l3"]).into(),
        other => other.to_string(),
    };
    template.chars().map(fill).collect()
}

/// Returns how many of the programs ended in a type error.
fn compare_careless_programs(seeds: std::ops::Range<u64>) -> usize {
    let ends_in_a_type_error = |&seed: &u64| {
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let text = format!(
            "@main {{ a: int = const 3; v = id a; {} .end: }} @f(a: int, v: any): any {{ {} .end: ret v; }}",
            careless_body(random),
            careless_body(random)
        );
        let options = Options { max_steps: Some(300), strict: seed % 4 == 0, allow_leaks: true, ..Options::default() };
        agreed(&text, &options).1.is_err_and(|error| error.kind() == ErrorKind::Type)
    };
    seeds.filter(ends_in_a_type_error).count()
}

#[test]
fn careless_programs_agree() {
    let type_errors = compare_careless_programs(0..40);
    assert!((5..35).contains(&type_errors), "{type_errors} is not a mixture of endings");
}

#[test]
#[ignore = "needs an optimised build, or a few minutes"]
fn many_careless_programs_agree() {
    assert!(compare_careless_programs(40..5000) > 0);
}

/// What every engine prints, when blocks are not counted.
#[track_caller]
fn agreed_plainly(text: &str) -> (String, Result<Outcome, RunError>) {
    let program = Program::from_text_with_positions(text).unwrap();
    let ran = |options: &Options| {
        let mut out = Vec::new();
        let ending = run(&program, &[""; 0], options, &mut out);
        (String::from_utf8(out).unwrap(), ending)
    };
    let expected = ran(&Options { engine: Some(Engine::Reference), ..Options::default() });
    ways(&Options::default()).for_each(|options| assert_eq!(ran(&options), expected, "{text}"));
    expected
}

#[test]
fn rounding_to_single_precision_is_the_processors() {
    let mut random = ChaCha8Rng::seed_from_u64(32);
    let mut numbers = vec![0.0, f64::MAX, f64::INFINITY, f64::NAN, f64::from_bits(1)];
    for exponent in [-151, -150, -149, -140, -127, -126, -1, 0, 126, 127, 128, 129] {
        let (top, half) = ((1 << 52) - (1 << 29), 1 << 28);
        for fraction in [0, 1, half, half + 1, 3 * half, top + half - 1, top + half, random.next_u64() >> 12] {
            numbers.push(f64::from_bits(((1023 + exponent) as u64) << 52 | fraction));
        }
    }
    let (mut calls, mut expected) = (String::new(), String::new());
    for number in numbers.into_iter().flat_map(|number| [number, -number]) {
        calls += &format!("bits: int = const {}; call @show bits;", number.to_bits() as i64);
        expected += &format!("{}\n", f64::from(number as f32).to_bits() as i64);
    }
    let show = "x: float = bits2float bits; x: float = call @f32.round x; bits: int = float2bits x; print bits;";
    assert_eq!(agreed_plainly(&format!("@main {{ {calls} }} @show(bits: int) {{ {show} }} {IDIOMS}")).0, expected);
}

#[test]
fn a_cell_that_a_loop_updates_is_read_as_memory_has_it() {
    let update = "x: float = load p; y: float = load q; x: float = fadd x y;";
    for (pointers, body, printed) in [
        ("", "store p x;", "9.0"),
        ("q: ptr<float> = id p;", "store p x;", "16.0"),
        ("", "store p x; store q x;", "24.0"),
        ("", "store q x;", "1.0"),
        ("", "odd: bool = not odd; br odd .store .skip; .store: store p x; .skip:", "5.0"),
        ("", "store p x; r: ptr<float> = id p; p: ptr<float> = id q; q: ptr<float> = id r;", "8.0"),
        ("", "x: float = fsub x x; x: float = fdiv x x; store p x;", "NaN"),
        ("p: ptr<float> = ptradd p n;", "store p x;", ""),
    ] {
        let (output, _) = agreed_plainly(&format!(
            "@main {{ one: int = const 1; n: int = const 4; p: ptr<float> = alloc n; q: ptr<float> = ptradd p one;
               x: float = const 1; store p x; x: float = const 2; store q x; {pointers} call @sum p q n; }}
             @sum(p: ptr<float>, q: ptr<float>, n: int) {{ one: int = const 1; odd: bool = const false;
               .top: {update} {body} n: int = sub n one; more: bool = ge n one; br more .top .end;
               .end: x: float = load p; print x; }}"
        ));
        assert!(output.starts_with(printed) && output.is_empty() == printed.is_empty(), "{body}: {output}");
    }
}

#[test]
fn division_is_right_on_both_sides_of_what_counts_as_small() {
    let edges = [0, 1, 7, (1 << 31) - 1, 1 << 31, (1 << 31) + 1, (1 << 32) - 1, 1 << 32, (1 << 32) + 1, -1, i64::MIN];
    let (mut calls, mut expected) = (String::new(), String::new());
    for (a, b) in edges.iter().flat_map(|a| edges[1..].iter().map(move |b| (a, b))) {
        calls += &format!("a: int = const {a}; b: int = const {b}; call @show a b;");
        expected += &format!("{}\n", a.wrapping_div(*b));
    }
    let text = format!("@main {{ {calls} }} @show(a: int, b: int) {{ q: int = div a b; print q; }}");
    assert_eq!(agreed_plainly(&text).0, expected);
}

#[test]
fn a_jump_that_an_engine_skips_still_counts() {
    let text = "@main { c: bool = const true; call @f c; }
        @f(c: bool) { br c .hop .other; .hop: jmp .end; .other: print c; .end: print c; }";
    assert_eq!(agreed_plainly(text).1.unwrap().instruction_count, 5);
}
