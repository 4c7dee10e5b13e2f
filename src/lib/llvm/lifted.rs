//! Tests of the lifter beside the executor: a module prints the same whether it is run, or lifted and interpreted.

use std::fs;
use std::path::Path;

use super::read::{self, LiftOptions, Limits};
use crate::exec;

/// What a run printed, and its exit status.
type Observed = (String, u8);

fn parse(text: &str) -> read::Module {
    read::parse(text).unwrap_or_else(|error| panic!("{error} in\n{text}"))
}

fn executed(module: &read::Module) -> Observed {
    let mut stdout = Vec::new();
    let status = read::run(module, &["a.out"], &mut stdout, &mut std::io::sink(), Limits::default()).unwrap();
    (String::from_utf8(stdout).unwrap(), status)
}

fn lifted(module: &read::Module, args: &[&str]) -> Observed {
    let program = read::lift(module, LiftOptions { stack_size: 1 << 16, heap_size: 1 << 16, ..Default::default() });
    let options =
        exec::Options { engine: Some(exec::Engine::Reference), max_steps: Some(1 << 22), ..Default::default() };
    let mut stdout = Vec::new();
    let status = exec::run(&program.unwrap(), args, &options, &mut stdout).map_or(2, |outcome| outcome.exit_status);
    (String::from_utf8(stdout).unwrap(), status)
}

#[track_caller]
fn assert_prints(text: &str, expected: &str) {
    let (module, expected) = (parse(text), (expected.to_owned(), 0));
    assert_eq!(executed(&module), expected, "run:\n{text}");
    assert_eq!(lifted(&module, &[]), expected, "lifted:\n{text}");
}

/// The text and the recorded output of each module in a folder.
fn recorded(folder: &str) -> Vec<(String, String)> {
    let paths = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap().map(|it| it.unwrap().path());
    let modules = paths.filter(|path| path.extension().is_some_and(|extension| extension == "ll"));
    let read = |path: &Path| fs::read_to_string(path).unwrap();
    let cases: Vec<_> = modules.map(|path| (read(&path), read(&path.with_extension("out")))).collect();
    assert!(!cases.is_empty(), "{folder} has no modules");
    cases
}

#[test]
fn small_modules_print_what_they_print_natively() {
    for (text, expected) in recorded("test/lifting") {
        assert_eq!(lifted(&parse(&text), &[]), (expected, 0), "{text}");
    }
}

#[test]
fn vectors_and_wide_integers_run() {
    let module = parse(include_str!("../../../test/lifting/vectors.ll"));
    assert_eq!(executed(&module), (include_str!("../../../test/lifting/vectors.out").into(), 0));
}

#[test]
fn c_from_every_platform_runs_and_lifts() {
    recorded("test/platforms").iter().for_each(|(text, expected)| assert_prints(text, expected));
}

#[test]
fn line_ends_make_no_difference() {
    let text = include_str!("../../../test/platforms/streams.macos-O2.ll");
    assert_prints(&text.replace('\n', "\r\n"), include_str!("../../../test/platforms/streams.macos-O2.out"));
}

/// Prints the cell that `steps` reach as `%q`, from a region `%m` whose cell 1 holds 7.
fn reached(origin: &str, steps: &str, args: &[&str]) -> Observed {
    let text = format!(
        "{origin}
        declare ptr @rt.alloc(i64, i64)
        declare void @rt.free(ptr)
        declare void @rt.print.int(i64)
        define void @bril.main(i64 %a, i64 %b) {{
          %m = call ptr @rt.alloc(i64 4, i64 8)
          %p = getelementptr i64, ptr %m, i64 1
          store i64 7, ptr %p
          {steps}
          %v = load i64, ptr %q
          call void @rt.print.int(i64 %v)
          call void @rt.free(ptr %m)
          ret void
        }}"
    );
    lifted(&parse(&text), args)
}

#[test]
fn offsets_wrap_at_two_to_the_64_bytes() {
    let one_step = "%q = getelementptr i64, ptr %m, i64 %a";
    let two_steps = "%far = getelementptr i64, ptr %m, i64 %a %q = getelementptr i64, ptr %far, i64 %b";
    let in_bytes = "%bytes = shl i64 %a, 5 %far = getelementptr i8, ptr %m, i64 %bytes
                    %q = getelementptr i8, ptr %far, i64 8";
    let by_literals = "%far = getelementptr i8, ptr %p, i64 -9223372036854775808
                       %q = getelementptr i8, ptr %far, i64 -9223372036854775808";
    let cases: [(&str, [i64; 2]); 6] = [
        (one_step, [(1 << 61) + 1, 0]),
        (two_steps, [1 << 60, 1 - (1 << 60)]),
        (two_steps, [1 << 60, 1 + (1 << 60)]),
        (two_steps, [(1 << 60) - 1, 2 + (1 << 60)]),
        (in_bytes, [-1 << 60, 0]),
        (by_literals, [0, 0]),
    ];
    for (steps, args) in cases {
        let [a, b] = args.map(|number| number.to_string());
        assert_eq!(reached("source_filename = \"opt\"", steps, &[&a, &b]), ("7\n".into(), 0), "{steps} on {args:?}");
    }
    // Straight from the emitter, an offset is still Bril's.
    assert_eq!(reached("", one_step, &["2305843009213693953", "0"]), (String::new(), 2));
}

#[test]
fn a_lane_that_nothing_needs_is_not_loaded() {
    let steps = "%pair = load <2 x i64>, ptr %m, align 8 %second = extractelement <2 x i64> %pair, i32 1
                 %q = getelementptr i64, ptr %m, i64 2 store i64 %second, ptr %q";
    assert_eq!(reached("", steps, &["0", "0"]), ("7\n".into(), 0));
}

#[test]
fn a_local_that_is_read_before_it_is_written_has_some_value() {
    let text = "define i32 @main() {
          %never = alloca i32  %late = alloca i32
          %a = load i32, ptr %never  %b = load i32, ptr %late  store i32 1, ptr %late
          %both = or i32 %a, %b  %status = and i32 %both, 0
          ret i32 %status }";
    assert_prints(text, "");
}

/// A module for `target` whose `main` runs `body`, and then prints its `%n` with `format`.
fn printing(target: &str, declarations: &str, body: &str, format: &str) -> String {
    format!(
        r#"target triple = "{target}"
        @format = constant [{} x i8] c"{format}\00"
        declare i32 @printf(ptr, ...)
        {declarations}
        define i32 @main() {{ {body} call i32 (ptr, ...) @printf(ptr @format, i32 %n) ret i32 0 }}"#,
        format.len() + 1
    )
}

#[test]
fn both_libraries_agree_at_their_edges() {
    let (linux, windows) = ("x86_64-pc-linux-gnu", "x86_64-w64-windows-gnu");
    let cases = [
        (
            linux,
            r#"@a = constant [2 x i8] c"ab" @b = constant [2 x i8] c"ac" declare i32 @strncmp(ptr, ptr, i64)"#,
            "%order = call i32 @strncmp(ptr @a, ptr @b, i64 9) %n = ashr i32 %order, 31",
            "-1",
        ),
        (
            linux,
            "declare ptr @malloc(i64) declare ptr @realloc(ptr, i64)",
            "%p = call ptr @malloc(i64 8) %q = call ptr @realloc(ptr %p, i64 0) %n = ptrtoint ptr %q to i32",
            "0",
        ),
        (
            linux,
            r#"@text = constant [7 x i8] c"-0b101\00" declare i64 @__isoc23_strtol(ptr, ptr, i32)"#,
            "%wide = call i64 @__isoc23_strtol(ptr @text, ptr null, i32 0) %n = trunc i64 %wide to i32",
            "-5",
        ),
        (linux, "declare i32 @rand()", "%n = call i32 @rand()", "1804289383"),
        (windows, "declare i32 @rand()", "%n = call i32 @rand()", "41"),
        (
            windows,
            r#"@text = constant [11 x i8] c"5000000000\00" declare i32 @strtol(ptr, ptr, i32)"#,
            "%n = call i32 @strtol(ptr @text, ptr null, i32 10)",
            "2147483647",
        ),
        (
            linux,
            "@cells = global [5 x i32] zeroinitializer declare void @llvm.experimental.memset.pattern.p0.i32.i64(ptr, i32, i64, i1)",
            "call void @llvm.experimental.memset.pattern.p0.i32.i64(ptr @cells, i32 6, i64 5, i1 false)
             %n = load i32, ptr getelementptr (i32, ptr @cells, i64 4)",
            "6",
        ),
    ];
    for (target, declarations, body, expected) in cases {
        assert_prints(&printing(target, declarations, body, "%d"), expected);
    }
}

/// The `libm` crate is itself off by up to one unit, and two for the hyperbolic functions.
#[test]
fn lifted_maths_is_within_a_unit_in_the_last_place() {
    type Function = fn(f64) -> f64;
    let functions: [(&str, Function); 24] = [
        ("sin", libm::sin),
        ("cos", libm::cos),
        ("tan", libm::tan),
        ("asin", libm::asin),
        ("acos", libm::acos),
        ("atan", libm::atan),
        ("sinh", libm::sinh),
        ("cosh", libm::cosh),
        ("tanh", libm::tanh),
        ("asinh", libm::asinh),
        ("acosh", libm::acosh),
        ("atanh", libm::atanh),
        ("exp", libm::exp),
        ("exp2", libm::exp2),
        ("exp10", |x| libm::pow(10.0, x)),
        ("expm1", libm::expm1),
        ("log", libm::log),
        ("log2", libm::log2),
        ("log10", libm::log10),
        ("log1p", libm::log1p),
        ("cbrt", libm::cbrt),
        ("pow", |x| libm::pow(x, -77.7)),
        ("atan2", |x| libm::atan2(x, -77.7)),
        ("hypot", |x| libm::hypot(x, -77.7)),
    ];
    // One of them is the double that lies nearest to a multiple of a quarter turn.
    let inputs = [-0.0, 1e-310, -3e-6, 0.77, -1.0, 1.001, 29.3, -740.0, 5.319372648326541e255, f64::INFINITY, f64::NAN];
    let (mut declarations, mut body) = (String::new(), String::new());
    for (name, _) in functions {
        let (parameter, argument) =
            if ["pow", "atan2", "hypot"].contains(&name) { (", double", ", double -77.7") } else { ("", "") };
        declarations += &format!("declare double @{name}(double{parameter})\n");
        for (index, input) in inputs.iter().enumerate() {
            body += &format!(
                "%{name}.{index} = call double @{name}(double {:#018X}{argument})
                 %bits.{name}.{index} = bitcast double %{name}.{index} to i64
                 call void @rt.print.int(i64 %bits.{name}.{index})\n",
                input.to_bits()
            );
        }
    }
    let text = format!("{declarations} declare void @rt.print.int(i64) define void @bril.main() {{ {body} ret void }}");
    let (output, _) = lifted(&parse(&text), &[]);
    let mut results = output.lines().map(|line| line.parse::<i64>().unwrap());
    for ((name, function), input) in functions.iter().flat_map(|row| inputs.map(|input| (row, input))) {
        let (ours, theirs) = (results.next().expect("a line for each call"), function(input));
        let allowed = if name.ends_with('h') { 2 } else { 1 };
        let agrees = match theirs.is_nan() {
            true => f64::from_bits(ours as u64).is_nan(),
            false => ours.abs_diff(theirs.to_bits() as i64) <= allowed,
        };
        assert!(agrees, "{name}({input:e}) is {:e}, not {theirs:e}", f64::from_bits(ours as u64));
    }
}
