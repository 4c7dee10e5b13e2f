//! Small modules, and how each must end.

mod memory;
mod numbers;

use std::io::ErrorKind;

use super::{Failure, Limits, RunError, run};
use crate::llvm::read::parse;

const DECLARATIONS: &str = r#"
    @constant = constant [3 x i8] c"%d\00"
    @format = constant [5 x i8] c"%lld\00"
    declare i32 @printf(ptr, ...)
    declare i32 @dprintf(i32, ptr, ...)
    declare i64 @strlen(ptr)
    declare ptr @malloc(i64)
    declare void @free(ptr)
    declare void @abort()
    declare ptr @fopen(ptr, ptr)
    declare void @llvm.trap()
    declare void @llvm.assume(i1)
    declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
    declare void @llvm.lifetime.start.p0(i64, ptr)
    declare void @llvm.lifetime.end.p0(i64, ptr)
    declare ptr @llvm.stacksave.p0()
    declare void @llvm.stackrestore.p0(ptr)
    define ptr @dangling() { %local = alloca i8 ret ptr %local }
    define void @strict(i8 noundef %x) { ret void }
    define noundef i8 @promise(i8 %x) { ret i8 %x }
    define void @recurse() { call void @recurse() ret void }
    !0 = !{}"#;

fn run_text(text: &str, limits: Limits) -> (Result<u8, RunError>, String) {
    let module = parse(text).unwrap_or_else(|error| panic!("{error} in {text}"));
    let mut stdout = Vec::new();
    let result = run(&module, &["program"], &mut stdout, &mut std::io::sink(), limits);
    (result, String::from_utf8(stdout).unwrap())
}

/// A module whose `main` has this body, and returns 0 if it runs off the end.
fn module(body: &str) -> String {
    format!("define i32 @main() {{ {body} ret i32 0 }} {DECLARATIONS}")
}

#[track_caller]
fn assert_status(body: &str, status: u8) {
    assert_eq!(run_text(&module(body), Limits::default()).0.map_err(|error| error.to_string()), Ok(status), "{body}");
}

#[track_caller]
fn assert_failure(body: &str, limits: Limits, failure: Failure, message: &str) {
    let error = run_text(&module(body), limits).0.expect_err(body);
    assert!(error.failure == failure && error.message.contains(message), "{body} gave {error}");
}

#[track_caller]
fn assert_undefined(body: &str, message: &str) {
    assert_failure(body, Limits::default(), Failure::UndefinedBehaviour, message);
}

#[test]
fn programs_print_what_they_do_under_llvm() {
    for (text, expected) in [
        (
            include_str!("../../../../../../test/read-llvm/language.ll"),
            include_str!("../../../../../../test/read-llvm/language.out"),
        ),
        (
            include_str!("../../../../../../test/read-llvm/libc.ll"),
            include_str!("../../../../../../test/read-llvm/libc.out"),
        ),
    ] {
        let (result, output) = run_text(text, Limits::default());
        assert_eq!((result.unwrap(), output.as_str()), (0, expected));
    }
}

#[test]
fn phis_all_read_before_any_writes() {
    assert_status(
        "top: br label %loop
        loop:
          %a = phi i32 [ 1, %top ], [ %b, %loop ]
          %b = phi i32 [ 2, %top ], [ %a, %loop ]
          %again = phi i1 [ true, %top ], [ false, %loop ]
          br i1 %again, label %loop, label %done
        done:
          %tens = mul i32 %a, 10
          %both = add i32 %tens, %b
          ret i32 %both",
        21,
    );
}

#[test]
fn poison_is_harmless_until_it_is_used() {
    assert_status("%p = shl i32 1, 32 %q = add i32 %p, 1 %x = select i1 true, i32 3, i32 %q ret i32 %x", 3);
    assert_status("%p = freeze i32 poison %x = and i32 %p, 0 ret i32 %x", 0);
    assert_status("%x = and i32 undef, 0 ret i32 %x", 0);
}

#[test]
fn each_use_of_poison_or_undef_is_undefined() {
    for (bad, name) in [("poison", "poison"), ("undef", "undef")] {
        for (body, role) in [
            ("br i1 BAD, label %a, label %a a:", "the condition of a branch"),
            ("switch i8 BAD, label %a [] a:", "the value of a `switch`"),
            ("udiv i8 1, BAD", "a divisor"),
            ("load i8, ptr BAD", "the address of a load"),
            ("store i8 0, ptr BAD", "the address of a store"),
            ("alloca i8, i8 BAD", "the count of an `alloca`"),
            ("call void BAD()", "the function of a call"),
            ("call void @strict(i8 BAD)", "a `noundef` argument"),
            ("call i8 @promise(i8 noundef BAD)", "a `noundef` argument"),
            ("call i8 @promise(i8 BAD)", "a `noundef` result"),
            ("call ptr @malloc(i64 BAD)", "an argument of `malloc`"),
            ("call void @llvm.assume(i1 BAD)", "an assumption"),
            ("ret i32 BAD", "the result of `@main`"),
        ] {
            assert_undefined(&body.replace("BAD", bad), &format!("{role} is {name}"));
        }
    }
}

#[test]
fn poison_spreads_and_remembers_its_origin() {
    assert_undefined(
        "\n%p = add nsw i8 127, 1\n%q = zext i8 %p to i32\n%c = icmp eq i32 %q, 0\n%x = select i1 %c, i32 1, i32 1 ret i32 %x",
        "poison, from a broken `nsw` on line 2",
    );
}

#[test]
fn bad_control_flow_is_undefined() {
    assert_undefined("unreachable", "`unreachable` is reached");
    assert_undefined("call void @llvm.assume(i1 false)", "`llvm.assume` is false");
    assert_undefined("call void @strict(i16 0)", "`@strict` is called with the wrong types");
    assert_undefined("%f = freeze ptr @promise call i16 %f(i8 0)", "`@promise` is called with the wrong types");
    assert_undefined("call ptr @malloc(i32 1)", "`@malloc` is called with the wrong types");
    assert_undefined("call i32 @printf(ptr @constant, i32 1)", "`@printf` is called with the wrong types");
    assert_undefined("call void (i8, ...) @strict(i8 0, i8 0)", "`@strict` is called with the wrong types");
    assert_undefined("call void @constant()", "not to a function");
    assert_undefined("call void null()", "not to a function");
}

#[test]
fn a_format_must_match_its_arguments() {
    assert_undefined(
        "call i32 (ptr, ...) @printf(ptr @constant, i64 1)",
        "does not have the type that the format needs",
    );
    assert_undefined("call i32 (ptr, ...) @printf(ptr @constant)", "needs more arguments");
}

#[test]
fn other_failures_are_told_apart() {
    let default = Limits::default();
    let endless = "br label %a a: br label %a";
    assert_failure(endless, Limits { max_steps: Some(100), ..default }, Failure::Limit, "more than 100 steps");
    assert_failure("call void @recurse()", Limits { max_frames: 50, ..default }, Failure::Limit, "more than 50 frames");
    let small = Limits { max_memory: 1 << 16, ..default };
    assert_failure("call void @recurse()", small, Failure::Limit, "out of memory");
    assert_failure("br label %a a: call ptr @malloc(i64 100) br label %a", small, Failure::Limit, "out of memory");
    assert_failure("alloca i64, i64 -1", default, Failure::Limit, "out of memory");
    assert_failure("call void @abort()", default, Failure::Aborted, "`abort`");
    assert_failure("call void @llvm.trap()", default, Failure::Aborted, "trapped");
    assert_failure("call ptr @fopen(ptr null, ptr null)", default, Failure::Unsupported, "`@fopen`");
    assert_eq!(run_text("", default).0.unwrap_err().failure, Failure::Unsupported);
}

#[test]
fn an_error_keeps_the_output_and_lists_the_calls() {
    let text = module("call i32 (ptr, ...) @printf(ptr @constant, i32 5)\ncall i8 @promise(i8 poison)");
    let (result, output) = run_text(&text, Limits::default());
    let promise = 1 + text.lines().position(|line| line.contains("define noundef")).unwrap() as u32;
    assert_eq!(
        (output.as_str(), result.unwrap_err().stack),
        ("5", vec![("promise".into(), promise), ("main".into(), 2)])
    );
}

#[test]
fn the_two_streams_are_apart_and_can_fail() {
    let module = parse(&module("call i32 (i32, ptr, ...) @dprintf(i32 2, ptr @constant, i32 12)")).unwrap();
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    run(&module, &["program"], &mut stdout, &mut stderr, Limits::default()).unwrap();
    assert_eq!((&stdout[..], &stderr[..]), (&b""[..], &b"12"[..]));
    let error = run(&module, &["program"], &mut stdout, &mut &mut [0][..], Limits::default()).unwrap_err();
    assert_eq!(error.failure, Failure::Output(ErrorKind::WriteZero));
}
