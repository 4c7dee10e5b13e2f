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

fn stderr(failed: Assert) -> String {
    String::from_utf8_lossy(&failed.code(2).stdout("").get_output().stderr).into_owned()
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
    let stderr = stderr(lift(&fs::read(Path::new(FOLDER).join("collatz.ll")).unwrap(), 0));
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
        (r#"printf("%d ", n);"#, "print one number a line"),
        (r#"printf("%d ", n); printf("\n");"#, r#"the format "%d \n""#),
        (r#"void f(void); printf("%d ", n); f(); printf("2\n"); } void f(void) { printf("1\n");"#, r#""%d ""#),
        (r#"printf("%d", n); exit(0);"#, r#"the format "%d""#),
        (r#"printf("%d\n", sizeof n);"#, "`%d` with an argument of another type"),
        ("long a[2]; __builtin_memset(a, 0, 12);", "part of an element"),
        ("struct { int *p; int n; } s; s.p = 0; s.n = n;", "mixed fields"),
        ("return (__int128)n * n % 7;", "`__int128`"),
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
        let stderr = stderr(lift(&compile(&source, &["-g"]), 1));
        assert!(stderr.contains("line 4 of the C") && stderr.contains(cause), "{body}: {stderr}");
    }
}

#[test]
#[ignore = "needs clang-19"]
fn a_refusal_names_the_flag_that_is_wrong() {
    for usage in [r#"fprintf(stderr, "usage\n")"#, r#"printf("usage: %s\n", v[0])"#] {
        let source = format!(
            r#"#include <stdio.h>
            int atoi(const char *);
            int main(int c, char **v) {{ if (c != 3) {{ {usage}; return 1; }} printf("%d\n", atoi(v[1]) + atoi(v[2])); }}"#
        );
        let module = compile(&source, &[]);
        assert!(stderr(lift(&module, 0)).contains("`argv[2]` without `--int-args 2`\n"));
        run(&program(&module, 2), &["3", "4"]).success().stdout("7\n");
    }
    let optimised = compile(r#"int puts(const char *); int main() { puts("a"); }"#, &["-O2"]);
    assert!(stderr(lift(&optimised, 0)).contains("compile at -O0"));
}

#[test]
fn a_fortified_memset_fills_whole_cells_or_fails() {
    let module = br#"@format = constant [5 x i8] c"%ld\0A\00"
        declare i32 @printf(ptr, ...)
        declare i64 @atol(ptr)
        declare ptr @__memset_chk(ptr, i32, i64, i64)
        define i32 @main(i32 %argc, ptr %argv) {
          %cells = alloca [2 x i64]
          %entry = getelementptr ptr, ptr %argv, i64 1
          %text = load ptr, ptr %entry
          %size = call i64 @atol(ptr %text)
          call ptr @__memset_chk(ptr %cells, i32 511, i64 %size, i64 16)
          %first = load i64, ptr %cells
          call i32 (ptr, ...) @printf(ptr @format, i64 %first)
          ret i32 0
        }"#;
    let program = program(module, 1);
    run(&program, &["8"]).success().stdout("-1\n");
    assert!(stderr(run(&program, &["12"])).contains("part of an element"));
}

#[test]
fn a_status_that_is_not_zero_fails_the_run() {
    let module = b"define i32 @main(i32 %argc) { %status = sub nsw i32 %argc, 1\n ret i32 %status }";
    run(&program(module, 0), &[]).success();
    assert!(stderr(run(&program(module, 1), &["5"])).contains("the exit status is not zero"));
}
