//! `read-llvm` as a lifter: what comes back from Bril, what C becomes, and what is refused.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;

use assert_cmd::Command;
use brilkit::syntax::Program;

const READ_LLVM: &str = env!("CARGO_BIN_EXE_read-llvm");
const EMIT_LLVM: &str = env!("CARGO_BIN_EXE_emit-llvm");
const BRIL_CHECK: &str = env!("CARGO_BIN_EXE_bril-check");
const INTERP: &str = env!("CARGO_BIN_EXE_interp");

fn run(program: &str, args: &[&str], input: &[u8]) -> Output {
    Command::new(program).args(args).write_stdin(input).output().unwrap()
}

#[track_caller]
fn filter(program: &str, args: &[&str], input: &[u8]) -> Vec<u8> {
    let output = run(program, args, input);
    assert!(output.status.success(), "{program} {args:?}: {}", text(&output.stderr));
    output.stdout
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    let paths: BTreeSet<_> = paths.filter(|path| path.extension().is_some_and(|it| it == extension)).collect();
    assert!(!paths.is_empty(), "{folder} has no .{extension} file");
    paths.into_iter().collect()
}

/// Also demands that the result passes the checker.
#[track_caller]
fn lift(flags: &[&str], module: &[u8]) -> Vec<u8> {
    let lifted = filter(READ_LLVM, flags, module);
    filter(BRIL_CHECK, &[], &lifted);
    lifted
}

#[track_caller]
fn lifted_text(module: &[u8]) -> String {
    Program::from_json(&text(&lift(&[], module))).unwrap().to_string()
}

/// The exit status, stdout and stderr of a lifted module.
#[track_caller]
fn lift_and_run(flags: &[&str], module: &str, args: &[&str]) -> (i32, String, String) {
    let output = run(INTERP, args, &lift(flags, module.as_bytes()));
    (output.status.code().unwrap(), text(&output.stdout), text(&output.stderr))
}

#[test]
fn a_program_comes_back_as_it_was() {
    let source = "\
@main(n: int, letter: char) {
  one: int = const 1;
  rows: ptr<ptr<float>> = alloc one;
  row: ptr<float> = alloc n;
  store rows row;
  flags: ptr<bool> = alloc one;
  code: int = char2int letter;
.loop:
  code: int = div code n;
  next: char = int2char code;
  earlier: bool = clt next letter;
  later: bool = not earlier;
  store flags later;
  more: bool = gt code one;
  br more .loop .done;
.done:
  last: float = call @first rows;
  print last next later;
}
@first(rows: ptr<ptr<float>>): float {
  row: ptr<float> = load rows;
  value: float = load row;
  ret value;
}
";
    assert_eq!(lifted_text(&filter(EMIT_LLVM, &["-t"], source.as_bytes())), source);
}

#[test]
fn choices_become_branches_in_a_program_that_is_otherwise_standard() {
    let module = "declare void @rt.print.int.int.int(i64, i64, i64)
        declare i64 @llvm.abs.i64(i64, i1)
        declare i64 @llvm.smin.i64(i64, i64)
        define void @bril.main(i64 %start) {
        entry:
          br label %loop
        loop:
          %n = phi i64 [ %start, %entry ], [ %next, %loop ]
          %least = phi i64 [ 0, %entry ], [ %lower, %loop ]
          %odd = phi i64 [ 9, %entry ], [ %chosen, %loop ]
          %lower = call i64 @llvm.smin.i64(i64 %least, i64 %n)
          %size = call i64 @llvm.abs.i64(i64 %n, i1 false)
          %small = icmp ult i64 %n, 2
          %chosen = select i1 %small, i64 %n, i64 %odd
          call void @rt.print.int.int.int(i64 %lower, i64 %size, i64 %chosen)
          %next = add i64 %n, 2
          %more = icmp slt i64 %next, 4
          br i1 %more, label %loop, label %done
        done:
          ret void
        }";
    let lifted = lifted_text(module.as_bytes());
    assert!(["select", "smin", "abs"].iter().all(|op| !lifted.contains(&format!("= {op} "))), "{lifted}");
    // Bril's own interpreter reads a literal as a float.
    let mut literals =
        lifted.lines().filter_map(|line| line.split_once("= const ")?.1.strip_suffix(';')?.parse::<i128>().ok());
    assert!(literals.all(|number| number as f64 as i128 == number), "{lifted}");
    assert_eq!(lift_and_run(&[], module, &["-3"]).1, "-3 3 9\n-3 1 9\n-3 1 1\n-3 3 1\n");
}

#[test]
fn a_branch_around_a_division_stays_if_it_changes_anything() {
    let module = |special: &str, before: &str| {
        format!(
            "declare void @rt.print.int(i64)
            declare void @rt.fail(ptr)
            define void @bril.main(i64 %b) {{
            entry:
              switch i64 %b, label %divide [ i64 0, label %fail  i64 -1, label %done ]
            divide:
              {before}
              %quotient = sdiv i64 12, %b
              br label %done
            done:
              %result = phi i64 [ %quotient, %divide ], [ {special}, %entry ]
              call void @rt.print.int(i64 %result)
              ret void
            fail:
              call void @rt.fail(ptr null)
              unreachable
            }}"
        )
    };
    assert!(!lifted_text(module("-12", "").as_bytes()).contains("br "));
    assert_eq!(lift_and_run(&[], &module("5", ""), &["-1"]).1, "5\n");
    let printing = module("-12", "call void @rt.print.int(i64 1)");
    assert_eq!(lift_and_run(&[], &printing, &["-1"]).1, "-12\n");
    let (status, stdout, _) = lift_and_run(&[], &printing, &["0"]);
    assert_eq!((status, stdout.as_str()), (2, ""));
}

#[test]
fn only_the_pointers_that_cannot_be_typed_go_flat_and_they_still_leak() {
    let module = "declare ptr @rt.alloc(i64, i64)
        declare void @rt.free(ptr)
        declare void @rt.print.int.float(i64, double)
        define void @bril.main(i1 %tidy) {
          %typed = call ptr @rt.alloc(i64 1, i64 8)
          %mixed = call ptr @rt.alloc(i64 8, i64 1)
          store double 0.5, ptr %typed
          store i64 0, ptr %mixed
          store i1 true, ptr %mixed
          %number = load i64, ptr %mixed
          %half = load double, ptr %typed
          call void @rt.print.int.float(i64 %number, double %half)
          call void @rt.free(ptr %typed)
          br i1 %tidy, label %free, label %done
        free:
          call void @rt.free(ptr %mixed)
          br label %done
        done:
          ret void
        }";
    let lifted = lifted_text(module.as_bytes());
    assert!(lifted.contains("typed: ptr<float> = alloc") && lifted.contains("mixed: int = call"), "{lifted}");
    for (tidy, expected) in [("true", 0), ("false", 2)] {
        let (status, stdout, _) = lift_and_run(&[], module, &[tidy]);
        assert_eq!((status, stdout.as_str()), (expected, "1 0.50000000000000000\n"));
    }
}

#[test]
fn every_recorded_module_lifts_to_a_program_that_passes_the_checker() {
    for path in [files("test/lifting", "ll"), files("test/platforms", "ll")].concat() {
        assert!(lifted_text(&fs::read(path).unwrap()).contains("@main"));
    }
}

#[test]
#[ignore = "needs lli-19"]
fn the_recorded_outputs_are_those_of_llvm() {
    for path in files("test/lifting", "ll") {
        let output = filter("lli-19", &[], &fs::read(&path).unwrap());
        assert_eq!(output, fs::read(path.with_extension("out")).unwrap(), "{}", path.display());
    }
}

#[test]
fn c_keeps_typed_pointers_and_takes_only_the_routines_it_calls() {
    let lifted = lifted_text(include_bytes!("../lifting/typed_regions.ll"));
    assert!(lifted.contains("rows: ptr<ptr<int>> = alloc") && lifted.contains("@libc.putchar"), "{lifted}");
    assert!(!lifted.contains("mem:") && !lifted.contains("printf"), "{lifted}");
}

#[test]
fn the_library_passes_the_checker_without_a_warning() {
    let paths = [files("src/lib/ir", "bril"), files("src/lib/llvm/lift/c/library", "bril")].concat();
    let sources = paths.into_iter().flat_map(|path| fs::read(path).unwrap());
    let output = run(BRIL_CHECK, &["-t"], &sources.collect::<Vec<u8>>());
    assert_eq!((output.status.code(), text(&output.stdout) + &text(&output.stderr)), (Some(0), String::new()));
}

#[test]
fn integer_arguments_reach_argv_and_main_gives_the_status() {
    let module = "@stderr = external global ptr
        declare i32 @puts(ptr)
        declare i32 @fputs(ptr, ptr)
        define i32 @main(i32 %argc, ptr %argv) {
          %name = load ptr, ptr %argv
          %stream = load ptr, ptr @stderr
          call i32 @fputs(ptr %name, ptr %stream)
          %end = getelementptr ptr, ptr %argv, i32 %argc
          %cell = getelementptr ptr, ptr %end, i32 -1
          %last = load ptr, ptr %cell
          call i32 @puts(ptr %last)
          ret i32 %argc
        }";
    let least = "-9223372036854775808";
    assert_eq!(lift_and_run(&["--int-args", "2"], module, &["7", least]), (3, format!("{least}\n"), String::new()));
    assert_eq!(lift_and_run(&["--int-args", "1", "--show-stderr"], module, &["0"]).1, "a.out0\n");
}

#[test]
fn a_run_that_cannot_go_on_names_the_cause() {
    let cases = [
        ("%a = alloca [4096 x i8]\n store ptr %a, ptr @kept\n call i32 @main()", "out of stack memory; lift again"),
        ("%a = alloca i64, i64 -1\n store ptr %a, ptr @kept", "out of stack memory"),
        (
            "%p = call ptr @malloc(i64 4096)\n store ptr %p, ptr @kept\n call i32 @main()",
            "out of heap memory; lift again",
        ),
        ("%p = call ptr @malloc(i64 -1)\n store ptr %p, ptr @kept", "out of heap memory"),
        (
            "%p = call ptr @malloc(i64 1)\n store ptr %p, ptr @kept\n call void @free(ptr %p)\n call void @free(ptr %p)",
            "not in use",
        ),
        ("%p = load ptr, ptr @kept\n call void %p()", "bad function pointer"),
        ("store ptr null, ptr @kept\n %p = load ptr, ptr @kept\n store i64 1, ptr %p", "out of bounds"),
        // The pointer is not aligned as promised.
        ("%p = load ptr, ptr @kept\n store i32 1, ptr %p, align 4", "out of bounds"),
        ("%p = load ptr, ptr @kept\n %n = load i64, ptr %p, align 8", "out of bounds"),
    ];
    for (body, cause) in cases {
        let module = format!(
            "@kept = global ptr getelementptr (i8, ptr @kept, i64 6)
            declare ptr @malloc(i64)
            declare void @free(ptr)
            define i32 @main() {{\n {body}\n ret i32 0 }}"
        );
        let (status, _, stderr) = lift_and_run(&["--stack-size", "16K", "--heap-size", "16K"], &module, &[]);
        assert!(status == 2 && stderr.starts_with("error: ") && stderr.contains(cause), "{body}\n{stderr}");
    }
}

#[test]
fn what_has_no_translation_is_refused_by_name() {
    let cases = [
        ("declare double @erf(double)", "call double @erf(double 1.0)", "function `@erf`"),
        ("declare ptr @fopen(ptr, ptr)", "call ptr @fopen(ptr null, ptr null)", "no files"),
        ("@environ = external global ptr", "load ptr, ptr @environ", "variable `@environ`"),
        ("declare i32 @__isoc99_scanf(ptr, ...)", "call i32 (ptr, ...) @__isoc99_scanf(ptr null)", "no input"),
        ("declare i64 @clock()", "call i64 @clock()", "no clock"),
        ("define void @f(i64 %n) { ret void }", "call void @f(double 1.0)", "types other than its own"),
        ("declare i32 @puts(double)", "call i32 @puts(double 1.0)", "types other than its own"),
        (
            "declare i32 @printf(ptr, ...) @f = constant [6 x i8] c\"%d%2n\\00\"",
            "call i32 (ptr, ...) @printf(ptr @f)",
            "`%2n`",
        ),
        ("@llvm.global_ctors = appending global [0 x ptr] zeroinitializer", "", "constructors"),
        ("@vast = global [3000000000 x i8] zeroinitializer", "load i8, ptr @vast", "2 GiB"),
    ];
    for (declaration, body, cause) in cases {
        let module = format!("{declaration}\ndefine i32 @main() {{\n {body}\n ret i32 0 }}");
        let output = run(READ_LLVM, &[], module.as_bytes());
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0), "{module}");
        assert!(text(&output.stderr).lines().next().unwrap().contains(cause), "{}", text(&output.stderr));
    }
}

/// Compares each C program with its native build: run, lifted, then also optimised, and then also emitted again.
fn compare_with_native_builds(level: &str) {
    let folder = tempfile::tempdir().unwrap();
    let binary = folder.path().join("native");
    let binary = binary.to_str().unwrap();
    for path in [files("test/c", "c"), files("test/c/conformance", "c")].concat() {
        let source = path.to_str().unwrap();
        filter("clang-19", &[level, source, "-lm", "-o", binary], b"");
        let native = run(binary, &["2"], b"");
        assert!(!native.stdout.is_empty() && native.status.code().is_some(), "{source}");

        let module = filter("clang-19", &[level, "-S", "-emit-llvm", source, "-o", "-"], b"");
        let lifted = lift(&["--int-args", "1"], &module);
        let optimised = filter(env!("CARGO_BIN_EXE_bril-opt"), &[], &lifted);
        let outputs = [
            ("--run", run(READ_LLVM, &["--run", "-", "2"], &module)),
            ("interp", run(INTERP, &["2"], &lifted)),
            ("bril-opt", run(INTERP, &["2"], &optimised)),
            ("lli", run("lli-19", &["-O0", "-", "2"], &filter(EMIT_LLVM, &[], &lifted))),
        ];
        for (route, output) in outputs {
            let context = format!("{source} at {level} through {route}: {}", text(&output.stderr));
            assert_eq!(
                (output.status.code(), text(&output.stdout)),
                (native.status.code(), text(&native.stdout)),
                "{context}"
            );
        }
    }
}

#[test]
#[ignore = "needs clang-19"]
fn c_at_o0_matches_its_native_build() {
    compare_with_native_builds("-O0");
}

#[test]
#[ignore = "needs clang-19"]
fn c_at_o1_matches_its_native_build() {
    compare_with_native_builds("-O1");
}

#[test]
#[ignore = "needs clang-19"]
fn c_at_o2_matches_its_native_build() {
    compare_with_native_builds("-O2");
}

#[test]
fn bitcode_is_refused_with_the_flag_that_gives_text() {
    for start in [b"BC\xc0\xde\x35\x14", b"\xde\xc0\x17\x0b\0\0"] {
        let output = run(READ_LLVM, &[], start);
        assert_eq!(output.status.code(), Some(2));
        assert!(text(&output.stderr).contains("LLVM bitcode, not text: give clang or opt the flag -S"));
    }
}

#[test]
fn a_second_operand_that_nothing_assigns_is_an_error_only_if_it_is_read() {
    for (op, deciding, other) in [("and", "false", "true"), ("or", "true", "false")] {
        let program = Program::from_text(&format!("@main(b: bool) {{ d: bool = {op} b c; print d; }}")).unwrap();
        let module = filter(EMIT_LLVM, &[], program.to_json().as_bytes());
        for (arg, status, printed) in [(deciding, 0, format!("{deciding}\n")), (other, 2, String::new())] {
            for output in
                [run(READ_LLVM, &["--run", "-", arg], &module), run(INTERP, &[arg], &filter(READ_LLVM, &[], &module))]
            {
                assert_eq!((output.status.code(), text(&output.stdout)), (Some(status), printed.clone()));
            }
        }
    }
}
