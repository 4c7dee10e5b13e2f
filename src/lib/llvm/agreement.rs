//! Tests that need both halves: what the emitter writes, run by the reader, does what the interpreter does.

use super::{emit, read};
use crate::exec;
use crate::syntax::Program;

/// What a run printed, and its exit status.
type Observed = (String, u8);

fn parse(source: &str) -> Program {
    Program::from_text(source).expect("the program parses")
}

/// Undefined behaviour fails the test, so a status of 2 shows that the module's own check fired.
fn run_module(text: &str, args: &[&str]) -> Observed {
    let module = read::parse(text).unwrap_or_else(|error| panic!("{error:?} in\n{text}"));
    let argv: Vec<String> = ["program"].iter().chain(args).map(|&it| it.into()).collect();
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let status = read::run(&module, &argv, &mut stdout, &mut stderr, read::Limits::default());
    let status = status.unwrap_or_else(|error| panic!("{error} on {args:?} in\n{text}"));
    assert_eq!(stderr.starts_with(b"error: "), status == 2);
    (String::from_utf8(stdout).expect("the output is text"), status)
}

fn interpret(program: &Program, args: &[&str]) -> Observed {
    let options = exec::Options { engine: Some(exec::Engine::Reference), ..Default::default() };
    let mut stdout = Vec::new();
    let status = exec::run(program, args, &options, &mut stdout).map_or(2, |outcome| outcome.exit_status);
    (String::from_utf8(stdout).expect("the output is text"), status)
}

/// The same under LLVM itself, with the system's libc.
fn run_lli(text: &str, args: &[&str]) -> Observed {
    let output =
        assert_cmd::Command::new("lli-19").arg("-").args(args).write_stdin(text).output().expect("lli-19 runs");
    let status = output.status.code().expect("no signal ends it") as u8;
    (String::from_utf8(output.stdout).expect("the output is text"), status)
}

type Runner = fn(&str, &[&str]) -> Observed;

#[track_caller]
fn agreed(program: &Program, args: &[&str]) -> Observed {
    agreed_under(run_module, program, args)
}

#[track_caller]
fn agreed_under(run: Runner, program: &Program, args: &[&str]) -> Observed {
    let observed = run(&emit(program).expect("the program is statically typed"), args);
    assert_eq!(observed, interpret(program, args), "on {args:?}");
    observed
}

fn printed(text: &str) -> Observed {
    (text.into(), 0)
}

fn failed(text: &str) -> Observed {
    (text.into(), 2)
}

fn refusal(source: &str) -> String {
    emit(&parse(source)).expect_err("the program is refused").message().into()
}

#[test]
fn division_is_guarded_whether_or_not_the_divisor_is_constant() {
    let least = "-9223372036854775808";
    let cases = [
        ("-7", "2", printed("-3\n")),
        ("7", "-2", printed("-3\n")),
        ("7", "-1", printed("-7\n")),
        (least, "-1", printed(&format!("{least}\n"))),
        ("7", "0", failed("")),
    ];
    for (a, b, expected) in cases {
        assert_eq!(agreed(&parse("@main(a: int, b: int) { q: int = div a b; print q; }"), &[a, b]), expected);
        let by_constant = format!("@main(a: int) {{ b: int = const {b}; q: int = div a b; print q; }}");
        assert_eq!(agreed(&parse(&by_constant), &[a]), expected);
    }
}

#[test]
fn shifts_count_modulo_64() {
    let shifts = "l: int = shl a b; r: int = shr a b; u: int = lshr a b; print l r u;";
    for amount in ["1", "65", "-63"] {
        let expected = printed("-16 -4 9223372036854775804\n");
        assert_eq!(agreed(&parse(&format!("@main(a: int, b: int) {{ {shifts} }}")), &["-8", amount]), expected);
        let by_constant = format!("@main(a: int) {{ b: int = const {amount}; {shifts} }}");
        assert_eq!(agreed(&parse(&by_constant), &["-8"]), expected);
    }
}

#[test]
fn int2char_takes_exactly_the_characters() {
    for code in
        [-1, 0, 0x7F, 0x80, 0x7FF, 0x800, 0xD7FF, 0xD800, 0xDFFF, 0xE000, 0x10000, 0x10_FFFF, 0x11_0000, 1 << 32]
    {
        let expected = crate::ir::character(code).map_or(failed(""), |letter| printed(&format!("{letter}\n")));
        assert_eq!(agreed(&parse("@main(n: int) { c: char = int2char n; print c; }"), &[&code.to_string()]), expected);
        let of_constant = format!("@main {{ n: int = const {code}; c: char = int2char n; print c; }}");
        assert_eq!(agreed(&parse(&of_constant), &[]), expected);
    }
}

#[test]
fn regions_have_their_natural_width_and_hold_every_cell() {
    for (ty, width, first, last) in [("bool", 1, "true", "false"), ("char", 4, "😀", "é"), ("int", 8, "-1", "2")] {
        let program = parse(&format!(
            "@main(x: {ty}, y: {ty}) {{ one: int = const 1; two: int = const 2;
               p: ptr<{ty}> = alloc two; q: ptr<{ty}> = ptradd p one; store q y; store p x;
               a: {ty} = load p; b: {ty} = load q; print a b; free p; }}"
        ));
        assert_eq!(agreed(&program, &[first, last]), printed(&format!("{first} {last}\n")));
        assert!(emit(&program).unwrap().contains(&format!("@rt.alloc(i64 %two, i64 {width})")));
    }
}

#[test]
fn only_a_real_region_must_be_freed() {
    let leaky = parse("@main(n: int) { print n; p: ptr<int> = alloc n; }");
    assert_eq!(agreed(&leaky, &["0"]), printed("0\n"));
    assert_eq!(agreed(&leaky, &["1"]), failed("1\n"));
    let tidy = parse("@main(n: int) { p: ptr<int> = alloc n; free p; }");
    for (size, status) in [("0", 0), ("3", 0), ("-1", 2), ("2305843009213693953", 2)] {
        assert_eq!(agreed(&tidy, &[size]).1, status);
    }
}

#[test]
fn arguments_are_read_as_the_interpreter_reads_them() {
    check_arguments(run_module);
}

#[test]
#[ignore = "needs lli-19"]
fn llvm_and_libc_agree_on_arguments_and_names() {
    check_arguments(run_lli);
    check_names(run_lli);
}

fn check_arguments(run: Runner) {
    let numbers = "0|-0|+7|007|1e6|5.0|5.5|.5|5.|.|-|+|--1||1 | 1|\t1|1x|1e|1e+|1E3|1_0|0x10|0X1p3|nan|-NaN|nan(1)|inf|\
                   -Infinity|infinit|1e999|1e-999|9007199254740991.0|9007199254740992.0|9007199254740993|\
                   9223372036854775807|9223372036854775808|-9223372036854775808|-9223372036854775809|\
                   +009223372036854775807|18446744073709551617|9999999999.999998|1e-10|5e-324|١";
    for (ty, texts) in
        [("int", numbers), ("float", numbers), ("bool", "true|false|True|1|"), ("char", "a|é|€|😀||ab|éa|abcde")]
    {
        let program = parse(&format!("@main(x: {ty}) {{ print x; }}"));
        let statuses: Vec<u8> = texts.split('|').map(|text| agreed_under(run, &program, &[text]).1).collect();
        assert!(statuses.contains(&0) && statuses.contains(&2));
        assert_eq!(agreed(&program, &[]), failed(""));
        assert_eq!(agreed(&program, &["1", "1"]), failed(""));
    }
}

#[test]
fn a_variable_is_a_register_only_if_its_one_assignment_dominates_its_uses() {
    let program = parse(
        "@main(c: bool) { once: int = const 1; twice: int = const 2; br c .a .b;
         .a: sometimes: int = const 3; twice: int = add twice once;
         .b: print once twice sometimes; }",
    );
    assert_eq!(agreed(&program, &["true"]), printed("1 3 3\n"));
    let slots = |program: &Program| {
        let text = emit(program).unwrap();
        let main = text.lines().take_while(|line| *line != "}");
        main.filter_map(|line| Some(line.split_once(" = alloca")?.0.trim().to_owned())).collect::<Vec<_>>()
    };
    assert_eq!(slots(&program), ["%twice", "%sometimes"]);
    let in_ssa = crate::passes::to_ssa(program, Default::default(), Default::default()).unwrap();
    assert_eq!(agreed(&in_ssa, &["true"]), printed("1 3 3\n"));
    assert!(slots(&in_ssa).is_empty());
}

#[test]
fn a_phi_has_an_input_for_each_edge_from_the_last_piece_of_its_predecessor() {
    let source =
        "@main(a: int, c: bool) { .top: q: int = div a a; br c .join .join; .join: x: int = phi q .top; print x; }";
    assert_eq!(agreed(&parse(source), &["5", "false"]), printed("1\n"));
}

#[test]
fn reading_a_variable_that_nothing_assigns_fails_only_if_it_runs() {
    for reader in ["print x;", "y: int = add x x; print y;", "br x .done .done;", "ret x;"] {
        let program = parse(&format!("@main(c: bool): int {{ print c; br c .read .done; .read: {reader} .done: }}"));
        assert_eq!(agreed(&program, &["true"]), failed("true\n"));
        assert_eq!(agreed(&program, &["false"]), printed("false\n"));
    }
}

#[test]
fn only_the_first_call_of_main_may_end_without_its_value() {
    let program =
        parse("@main(c: bool): int { br c .call .end; .call: d: bool = not c; x: int = call @main d; .end: print c; }");
    assert_eq!(agreed(&program, &["false"]), printed("false\n"));
    assert_eq!(agreed(&program, &["true"]), failed("false\n"));
}

#[test]
fn what_main_returns_to_nobody_may_be_anything() {
    for (result, end) in [(": None", ""), (": None", "ret x;"), ("", "ret x;"), (": bool", "ret x;"), (": int", "ret;")]
    {
        let program = parse(&format!("@main{result} {{ x: int = const 4; print x; {end} }}"));
        assert_eq!(agreed(&program, &[]), printed("4\n"));
    }
    assert_eq!(agreed(&parse("@main { ret x; }"), &[]), failed(""));
    assert!(refusal("@main: None { x: None = call @main; }").contains("not a standard static type"));
}

#[test]
fn any_name_stays_text_and_keeps_its_identity() {
    check_names(run_module);
}

fn check_names(run: Runner) {
    let long = "n".repeat(2000);
    let names = ["", "_", "0", "a\0", "a_", "\"\n}\\22 %s", "é", "entry", "fail", &long, &format!("{long}2")];
    let number = |name: &str, value| serde_json::json!({"op": "const", "dest": name, "type": "int", "value": value});
    let mut functions = Vec::new();
    let mut body = Vec::new();
    for (value, name) in names.into_iter().enumerate() {
        functions.push(serde_json::json!({"name": name, "type": "int", "instrs": [
            number(name, value), {"op": "br", "args": ["c"], "labels": [name, "end"]},
            {"label": name}, {"op": "ret", "args": [name]}, {"label": "end"},
        ], "args": [{"name": "c", "type": "bool"}]}));
        body.push(serde_json::json!({"label": name}));
        body.push(serde_json::json!({"op": "call", "funcs": [name], "args": ["c"], "dest": name, "type": "int"}));
    }
    body.push(serde_json::json!({"op": "print", "args": names}));
    functions.push(serde_json::json!({"name": "main", "args": [{"name": "c", "type": "bool"}], "instrs": body}));
    let program = Program::from_json(&serde_json::json!({ "functions": functions }).to_string()).unwrap();
    assert_eq!(agreed_under(run, &program, &["true"]), printed("0 1 2 3 4 5 6 7 8 9 10\n"));
}

#[test]
fn a_module_holds_only_the_routines_that_it_uses() {
    let text = emit(&parse("@main { x: int = const 1; print x; }")).unwrap();
    let defined: Vec<&str> = text
        .lines()
        .filter(|line| line.starts_with("define"))
        .filter_map(|line| line.split(['@', '(']).nth(1))
        .collect();
    assert_eq!(defined, ["bril.main", "main", "rt.print.int", "rt.write.int", "rt.fail"]);
}

#[test]
fn a_program_that_is_not_statically_typed_is_refused() {
    let cases = [
        ("@main { x: any = const 1; }", "`x` has type any, which is not a standard static type"),
        ("@main { x: int = const 1; teleport x; }", "unknown opcode `teleport`"),
        ("@main(c: bool) { x: int = add c c; }", "`c` has type bool, but `add` needs int"),
        (
            "@main(c: bool) { x: int = const 1; br c .a .b; .a: x: bool = id c; .b: print x; }",
            "the type of `x` depends on the path taken",
        ),
        ("@main(p: ptr<int>) {}", "a command line cannot give the pointer `p`"),
        ("@other {}", "the program has no function @main"),
    ];
    for (source, message) in cases {
        assert_eq!(refusal(source), message);
    }
}
