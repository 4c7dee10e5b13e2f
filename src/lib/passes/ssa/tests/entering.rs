//! What `to-ssa` promises, by example.

use crate::analysis::check_ssa;
use crate::exec::{ErrorKind, Options};
use crate::passes::{Form, Placement, to_ssa};
use crate::syntax::Program;
use crate::testing::{assert_program, parse, run};

fn pruned(text: &str, form: Form) -> Program {
    to_ssa(parse(text), form, Placement::Pruned).unwrap()
}

fn run_strictly(program: &Program, arg: &str) -> (String, Option<ErrorKind>) {
    let (output, result) = run(program, &[arg], Options { strict: true, ..Options::default() });
    (output, result.err())
}

const PARTLY_DEFINED: &str = "@main(c: bool) { br c .a .b; .a: x: int = const 1; .b: print x; }";

#[test]
fn a_variable_with_no_value_on_some_path_gets_a_placeholder_or_undef() {
    assert_program(
        &pruned(PARTLY_DEFINED, Form::Phi),
        "@main(c: bool) {
         .ssa.entry: __undefined.int: int = const 0; br c .a .b;
         .a: x: int = const 1;
         .b: x.1: int = phi __undefined.int .ssa.entry x .a; print x.1; }",
    );
    assert_program(
        &pruned(PARTLY_DEFINED, Form::SetGet),
        "@main(c: bool) {
             __undefined.int: int = undef; set x.1 __undefined.int; br c .a .b;
         .a: x: int = const 1; set x.1 x;
         .b: x.1: int = get; print x.1; }",
    );
}

fn placeholders(program: &Program) -> Vec<String> {
    let lines = program.functions[0].instructions().map(ToString::to_string);
    let mut found: Vec<String> = lines.filter(|line| line.starts_with("__undefined")).collect();
    found.sort();
    found
}

#[test]
fn there_is_one_placeholder_for_each_type_and_a_pointer_is_null() {
    let ssa = pruned(
        "@main(c: bool) { br c .a .b;
         .a: i: int = const 1; j: int = const 2; b: bool = const true; f: float = const 1; h: char = const 'h';
             y: any = const 5; p: ptr<int> = alloc i; q: ptr<ptr<bool>> = alloc i;
         .b: br c .use .end;
         .use: print i j b f h y; free p; free q;
         .end: }",
        Form::Phi,
    );
    let expected = [
        "__undefined.any: any = const 0;",
        "__undefined.bool: bool = const false;",
        r"__undefined.char: char = const '\0';",
        "__undefined.float: float = const 0.0;",
        "__undefined.int: int = const 0;",
        "__undefined.ptr.int: ptr<int> = alloc __undefined.zero;",
        "__undefined.ptr.ptr.bool: ptr<ptr<bool>> = alloc __undefined.zero;",
        "__undefined.zero: int = const 0;",
    ];
    assert_eq!(placeholders(&ssa), expected);
    assert_eq!(check_ssa(&ssa).faults, []);
    assert_eq!(run_strictly(&ssa, "false"), (String::new(), None));
}

#[test]
fn only_a_phi_that_is_placed_needs_a_placeholder() {
    let text = "@main(c: bool) { x: int = const 0; br c .a .b; .a: x: int = const 1; d: bool = id c; .b: print x; }";
    assert!(placeholders(&pruned(text, Form::Phi)).is_empty());
    let minimal = to_ssa(parse(text), Form::Phi, Placement::Minimal).unwrap();
    assert_eq!(placeholders(&minimal), ["__undefined.bool: bool = const false;"]);
}

#[test]
fn a_home_made_type_has_undef_for_its_placeholder() {
    let ssa = pruned("@main(c: bool) { br c .a .b; .a: v: vec = vzero; .b: vprint v; }", Form::Phi);
    assert_eq!(placeholders(&ssa), ["__undefined.vec: vec = undef;"]);
}

#[test]
fn converting_again_changes_nothing() {
    for form in [Form::Phi, Form::SetGet] {
        let once = pruned(PARTLY_DEFINED, form);
        assert_program(&pruned(&once.to_string(), form), &once.to_string());
    }
}

#[test]
fn new_names_avoid_those_of_the_program() {
    let text = "@main(c: bool) {
        __undefined.int: int = const 7; x.1: int = const 8; br c .ssa.entry .b;
        .ssa.entry: x: int = const 1; x: int = add x x;
        .b: br c .use .end; .use: print x; .end: print x.1 __undefined.int; }";
    for form in [Form::Phi, Form::SetGet] {
        let ssa = pruned(text, form);
        assert_eq!(check_ssa(&ssa).faults, [], "{ssa}");
        assert_eq!(run_strictly(&ssa, "true"), ("2\n8 7\n".into(), None));
        assert_eq!(run_strictly(&ssa, "false"), ("8 7\n".into(), None));
    }
}

#[test]
fn missing_types_are_inferred() {
    assert_program(
        &pruned(
            "@main(n: int) { .top: i = const 0; .loop: i = add i n; c = lt i n; br c .loop .end; .end: }",
            Form::Phi,
        ),
        "@main(n: int) {
         .top: i: int = const 0;
         .loop: i.1: int = phi i .top i.2 .loop; i.2: int = add i.1 n; c: bool = lt i.2 n; br c .loop .end;
         .end: }",
    );
}

#[test]
fn a_phi_of_a_variable_with_two_types_has_the_type_that_reaches_it() {
    let ssa = |other: &str| {
        let text = "@main(c: bool) { x: bool = id c; print x; x: int = const 1; br c .a .b; .a: OTHER .b: print x; }";
        pruned(&text.replace("OTHER", other), Form::Phi)
    };
    assert!(ssa("x: int = const 2;").to_string().contains("x.3: int = phi"));
    let mixed = ssa("x: char = const 'a';");
    assert!(mixed.to_string().contains("x.3: any = phi"), "{mixed}");
    assert_eq!(run_strictly(&mixed, "true"), ("true\na\n".into(), None));
    assert_eq!(run_strictly(&mixed, "false"), ("false\n1\n".into(), None));
}

#[test]
fn an_unknown_opcode_may_jump_or_carry_on_and_its_result_is_renamed() {
    assert_program(
        &pruned(
            "@main { .top: x: int = const 0; x: int = try @f x .catch; x: int = id x; .catch: print x; }",
            Form::Phi,
        ),
        "@main {
         .top: x: int = const 0; x.1: int = try @f x .catch;
         .block: x.2: int = id x.1;
         .catch: x.3: int = phi x.1 .top x.2 .block; print x.3; }",
    );
}

#[test]
fn speculation_becomes_ordinary_code() {
    let text = "@main(c: bool) {
        x: int = const 1; speculate; x: int = const 2; speculate; x: int = const 3; y: int = const 9;
        guard c .inner; commit; print x y; d: bool = not c; guard d .outer;
        .inner: print x; commit; ret;
        .outer: print x; }";
    for form in [Form::Phi, Form::SetGet] {
        let ssa = pruned(text, form);
        assert!(["speculate", "guard", "commit"].iter().all(|opcode| !ssa.to_string().contains(opcode)), "{ssa}");
        assert_eq!(check_ssa(&ssa).faults, []);
        assert_eq!(run_strictly(&ssa, "true"), ("3 9\n1\n".into(), None));
        assert_eq!(run_strictly(&ssa, "false"), ("2\n".into(), None));
    }
}

#[test]
fn what_is_an_error_about_speculation_stays_an_error() {
    for body in ["speculate; call @f; commit;", "speculate; ret;", "speculate;", "commit;", "guard c .a; .a:"] {
        let text = format!("@main(c: bool) {{ print c; {body} }} @f {{ print; }}");
        let (output, error) = run_strictly(&pruned(&text, Form::Phi), "false");
        assert_eq!((output.as_str(), error), ("false\n", Some(ErrorKind::Failed)), "{body}");
    }
}

#[test]
fn speculation_whose_depth_depends_on_the_path_is_refused() {
    let program = parse("@main(c: bool) { br c .a .b; .a: speculate; .b: commit; }");
    let error = to_ssa(program, Form::Phi, Placement::Pruned).unwrap_err();
    assert!(error.to_string().contains("the depth of speculation at .b depends on the path"), "{error}");
}

#[test]
fn a_variable_declared_only_in_unreachable_code_keeps_its_type() {
    let program = parse("@main(c: bool) { jmp .b; .a: x: float = const 1; .b: br c .c .d; .c: print x; .d: }");
    let text = to_ssa(program, Form::Phi, Placement::Pruned).unwrap().to_string();
    assert!(text.contains("print __undefined.float;"), "{text}");
}
