//! `read-llvm --standard`: C as plain Bril.

use std::fs;
use std::path::Path;

use assert_cmd::Command;
use assert_cmd::assert::Assert;
use brilkit::Program;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/test/c/standard");

/// The core language, memory and floats.
const STANDARD: &str = "const id print add sub mul div eq lt le gt ge not and or jmp br call ret \
    alloc free load store ptradd fadd fsub fmul fdiv feq flt fle fgt fge";

fn lift(module: &[u8], int_args: usize) -> Assert {
    let flags = ["--standard", "--int-args", &int_args.to_string()];
    Command::new(env!("CARGO_BIN_EXE_read-llvm")).args(flags).write_stdin(module).assert()
}

fn stdout(finished: Assert) -> String {
    String::from_utf8(finished.success().get_output().stdout.clone()).unwrap()
}

/// Also demands that the program is standard and passes the checker.
fn program(module: &[u8], int_args: usize) -> Program {
    let json = stdout(lift(module, int_args));
    Command::new(env!("CARGO_BIN_EXE_bril-check")).write_stdin(json.as_str()).assert().success();
    let program = Program::from_json(&json).unwrap();
    for instruction in program.functions.iter().flat_map(|function| function.instructions()) {
        assert!(STANDARD.split(' ').any(|opcode| instruction.op == opcode), "{}", instruction.op);
    }
    program
}

fn run(program: &Program, args: &[&str]) -> Assert {
    Command::new(env!("CARGO_BIN_EXE_interp")).args(args).write_stdin(program.to_json()).assert()
}

fn compile(source: &str, flags: &[&str]) -> Vec<u8> {
    let mut clang = Command::new("clang-19");
    stdout(clang.args(["-w", "-xc", "-S", "-emit-llvm", "-o-", "-"]).args(flags).write_stdin(source).assert()).into()
}

#[test]
fn a_short_program_is_short_and_keeps_its_names() {
    let program = program(&fs::read(Path::new(FOLDER).join("collatz.ll")).unwrap(), 1);
    run(&program, &["27"]).success().stdout("111\n");
    let text = program.to_string();
    assert!(program.instruction_count() <= 25 && text.starts_with("@main(n: int)"), "{text}");
    assert!(text.contains("print steps;"), "{text}");
}

#[test]
fn a_refusal_gives_the_line_of_the_c() {
    let refused = lift(&fs::read(Path::new(FOLDER).join("collatz.ll")).unwrap(), 0).code(2).stdout("");
    let stderr = String::from_utf8_lossy(&refused.get_output().stderr).into_owned();
    assert!(stderr.contains("line 6 of the C: --standard does not take `argv[1]` without `--int-args 1`"), "{stderr}");
}

#[test]
#[ignore = "needs clang-19"]
fn each_program_does_what_its_native_build_does() {
    let native = tempfile::tempdir().unwrap();
    let native = native.path().join("native");
    let paths = fs::read_dir(FOLDER).unwrap().map(|entry| entry.unwrap().path());
    let paths = Vec::from_iter(paths.filter(|path| path.extension().is_some_and(|it| it == "c")));
    assert!(paths.len() >= 4);
    for path in paths {
        let source = fs::read_to_string(&path).unwrap();
        let args = Vec::from_iter(source.lines().next().unwrap().split(' ').skip(2));
        Command::new("clang-19").args(["-w", "-ffp-contract=off", "-o"]).args([&native, &path]).assert().success();
        let expected = stdout(Command::new(&native).args(&args).assert());
        for flags in [&[][..], &["-g"], &["-fno-discard-value-names"]] {
            let actual = stdout(run(&program(&compile(&source, flags), args.len()), &args));
            let differing = actual.lines().zip(expected.lines()).enumerate().find(|(_, (one, other))| one != other);
            assert!(actual == expected, "{} with {flags:?}: {differing:?}", path.display());
        }
    }
}

#[test]
#[ignore = "needs clang-19"]
fn the_rest_is_refused_by_name() {
    let cases = [
        (r#"printf("%d ", n);"#, r#"the format "%d ""#),
        (r#"printf("n = %d\n", n);"#, "whole lines of integers"),
        (r#"printf("%f\n", n / 2.0);"#, "whole lines of integers"),
        (r#"puts("hello");"#, "the function `puts`"),
        (r#"puts(argv[1]);"#, "the function `puts`"),
        ("return argv[1][0];", "`argv`"),
        ("float x = n; return x > 1;", "`float`"),
        ("int a[4], *p = a + n; return p < a;", "a comparison of pointers"),
        ("int a[4], *p = a + n; return p - a;", "difference"),
        ("int *p = n ? malloc(4) : 0; if (p) free(p);", "can be null"),
        ("struct { int i; double d; } s = {n, n}; return s.i + s.d;", "several types"),
        ("while (n--) *(int *)malloc(4) = 1;", "never freed"),
        ("int (*f)(int) = abs; return f(n);", "a pointer to a function"),
    ];
    for (body, cause) in cases {
        let headers = "#include <stdio.h>\n#include <stdlib.h>\n";
        let source = format!("{headers}int main(int argc, char **argv) {{ int n = atoi(argv[1]);\n{body} }}");
        let refused = lift(&compile(&source, &["-g"]), 1).code(2).stdout("");
        let stderr = String::from_utf8_lossy(&refused.get_output().stderr).into_owned();
        assert!(stderr.contains("line 4 of the C") && stderr.contains(cause), "{body}: {stderr}");
    }
}

#[test]
fn a_status_that_is_not_zero_fails_the_run() {
    let module = b"define i32 @main(i32 %argc) { %status = sub nsw i32 %argc, 1\n ret i32 %status }";
    run(&program(module, 0), &[]).success();
    let failed = run(&program(module, 1), &["5"]).code(2);
    assert!(String::from_utf8_lossy(&failed.get_output().stderr).contains("the exit status is not zero"));
}
