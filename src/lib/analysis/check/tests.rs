//! Every kind of fault and warning, each in the smallest program that has it.

use super::{Findings, check, check_ssa};
use crate::syntax::{Error, Program};

/// A program with the helpers that the examples call.
fn with_main(body: &str) -> String {
    format!("@main(n: int, c: bool) {{ {body} }} @id(x: int): int {{ ret x; }} @nothing {{ }}")
}

#[track_caller]
fn assert_finds(rules: fn(&Program) -> Findings, text: &str, faults: &[&str], warnings: &[&str]) {
    let findings = rules(&Program::from_text(text).unwrap());
    assert_eq!(findings.faults.iter().map(Error::message).collect::<Vec<_>>(), faults, "{text}");
    assert_eq!(findings.warnings.iter().map(Error::message).collect::<Vec<_>>(), warnings, "{text}");
}

#[test]
fn faults_in_an_instruction() {
    for (body, fault) in [
        ("x: int = add n;", "`add` takes 2 arguments, not 1"),
        ("br c .a; .a:", "`br` takes 2 labels, not 1"),
        ("call;", "`call` takes 1 function, not 0"),
        ("add n n;", "`add` needs a destination"),
        ("x: int = print n;", "`print` has no result to assign"),
        ("frobnicate n;", "unknown opcode `frobnicate`"),
        ("x = id n;", "`x` has no type"),
        ("x: ptr<vec> = alloc n;", "unknown type ptr<vec>"),
        ("x: int = const true;", "the literal true is not of type int"),
        ("x: int = const 1.5;", "the literal 1.5 is not of type int"),
        ("n: bool = const true;", "`n` is given type bool here, but already has type int"),
        ("x: bool = add n n;", "the result of `add` is int, not bool"),
        ("x: int = add n c;", "`c` has type bool, but argument 2 of `add` must be int"),
        ("br n .a .a; .a:", "`n` has type int, but argument 1 of `br` must be bool"),
        ("x: int = id c;", "`c` has type bool, but argument 1 of `id` must be int"),
        ("free n;", "`n` has type int, but argument 1 of `free` must be a pointer"),
        ("x: int = alloc n;", "the result of `alloc` is a pointer, not int"),
        ("p: ptr<int> = alloc n; store p c;", "`c` has type bool, but argument 2 of `store` must be int"),
        ("print x;", "`x` is read but assigned nowhere"),
        ("ret; print x;", "`x` is read but assigned nowhere"),
        ("x: int = get;", "there is no `set` for the shadow of `x`"),
        ("jmp .a;", "label .a is not defined"),
        (".a: .a:", "label .a is defined twice"),
        ("call @f;", "function @f is not defined"),
        ("x: int = call @id;", "@id takes 1 argument, not 0"),
        ("x: int = call @id c;", "`c` has type bool, but argument 1 of @id must be int"),
        ("x: bool = call @id n;", "the result of @id is int, not bool"),
        ("call @id n;", "@id returns int, so the call needs a destination"),
        ("x: int = call @nothing;", "@nothing returns nothing to assign"),
        ("ret n;", "@main has no return type, so `ret` takes no value"),
        (".a: .b: x: int = phi n n .a;", "`phi` takes 2 labels, not 1"),
        ("x: int = mull n n;", "unknown opcode `mull`; did you mean `mul`?"),
        ("p: ptr<itn> = alloc n;", "unknown type ptr<itn>; did you mean `int`?"),
        ("total: int = id n; print totl;", "`totl` is read but assigned nowhere; did you mean `total`?"),
        (".loop: jmp .lopo;", "label .lopo is not defined; did you mean `.loop`?"),
        ("call @nothign;", "function @nothign is not defined; did you mean `@nothing`?"),
        ("call n;", "`call` takes 1 function, not 0; a function is written with `@`, as in `@n`"),
        ("x: int = phi;", "a phi needs a label above it"),
    ] {
        assert_finds(check, &with_main(body), &[fault], &[]);
        assert!(
            check_ssa(&Program::from_text(&with_main(body)).unwrap()).faults.iter().any(|it| it.message() == fault)
        );
    }
}

#[test]
fn faults_in_a_function() {
    for (text, fault) in [
        ("@f { } @f { }", "function @f is already defined"),
        (r#"from "a.json" import @f; @f { }"#, "function @f is already defined"),
        (r#"from "a.json" import @f, @g as @f;"#, "@f is imported twice"),
        ("@f(a: int, a: int) { }", "parameter `a` is declared twice"),
        ("@f(a: vec) { }", "unknown type vec"),
        ("@main(a: any) { }", "parameter `a` of @main cannot have type any"),
        ("@main(a: int): int { ret a; }", "@main cannot return a value, but returns int"),
        ("@f: int { }", "@f returns int, but ends without a `ret`"),
        ("@f: int { ret; }", "@f returns int, so `ret` needs a value"),
        ("@f(a: int): int { ret a a; }", "`ret` takes at most 1 argument, not 2"),
        ("@f(a: bool): int { ret a; }", "`a` has type bool, but argument 1 of `ret` must be int"),
    ] {
        assert_finds(check, text, &[fault], &[]);
        assert_finds(check_ssa, text, &[fault], &[]);
    }
}

#[test]
fn what_goes_wrong_on_only_some_paths_is_a_warning() {
    for (body, warning) in [
        ("br c .a .b; .a: x: int = id n; .b: print x;", "`x` may be undefined here"),
        ("br c .a .b; .a: set x n; .b: x: int = get;", "the shadow of `x` may be undefined here"),
        ("br c .a .b; .a: .b: x: int = phi n .a; print x;", "`x` may be undefined here"),
        ("u: int = undef; x: int = id u; print x;", "`x` may be undefined here"),
        ("speculate; x: int = id n; guard c .out; commit; ret; .out: print x;", "`x` may be undefined here"),
    ] {
        assert_finds(check, &with_main(body), &[], &[warning]);
    }
    let text = "@f(c: bool): bool { br c .a .b; .a: ret c; .b: }";
    assert_finds(check, text, &[], &["@f returns bool, but may end without a `ret`"]);
}

#[test]
fn sound_programs_have_no_findings() {
    for body in [
        "br c .a .b; .a: x: int = id n; jmp .end; .b: x: int = const 1; .end: print x;",
        "x: float = const 1; y: any = id x; z: float = fadd y y;",
        "speculate; set x n; guard c .out; commit; .out: x: int = get; print x;",
        ".top: speculate; guard c .out; commit; .out: x: int = phi n .top; print x;",
        "u: int = undef; set x u; x: int = get; y: int = id x;",
        "x: int = id n; speculate; x: int = const 1; y: int = id x; guard c .out; commit; print y; .out: print x;",
    ] {
        assert_finds(check, &with_main(body), &[], &[]);
    }
    assert_finds(check, "@f(n: int): int { exit n; } @g: int { .a: jmp .a; }", &[], &[]);
    assert_finds(check, r#"from "a.json" import @f as @g; @main { x: int = call @g; }"#, &[], &[]);
}

#[test]
fn faults_that_only_ssa_forbids() {
    let join = |phi: &str| format!(".top: br c .a .b; .a: x: int = id n; .b: y: int = phi {phi};");
    for (body, fault) in [
        ("x: int = id n; x: int = id n;", "`x` is assigned more than once"),
        ("n: int = const 1;", "`n` is assigned more than once"),
        ("br c .a .b; .a: x: int = id n; .b: print x;", "the assignment to `x` does not dominate this read"),
        ("x: int = add x n;", "the assignment to `x` does not dominate this read"),
        (&join("x .top x .a"), "the assignment to `x` does not dominate this read"),
        (&join("x .a"), "the phi has no input for its predecessor .top"),
        (&join("n .top x .a n .a"), "the phi has an input too many for .a: it needs one for each predecessor"),
        (&join("n .top x .a n .b"), "the phi has an input too many for .b: it needs one for each predecessor"),
        (".b: y: int = phi;", "the phi has no input for the entry block, which has no label"),
    ] {
        assert_eq!(check(&Program::from_text(&with_main(body)).unwrap()).faults, []);
        assert_finds(check_ssa, &with_main(body), &[fault], &[]);
    }
    assert_finds(check_ssa, &with_main(&join("n .top x .a")), &[], &[]);
}

#[test]
fn every_fault_is_reported_in_order_with_its_position() {
    let text = "@main {\n  print a;\n  jmp .b;\n}\n@f {\n  x: int = const true;\n}";
    let faults = check(&Program::from_text_with_positions(text).unwrap()).faults;
    let places: Vec<_> = faults.iter().filter_map(Error::position).map(|at| (at.row, at.col)).collect();
    assert_eq!(places, [(2, 3), (3, 3), (6, 3)]);
}
