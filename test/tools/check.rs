//! What `bril-check` writes, and its exit statuses. The faults themselves are tested beside the checker.

use assert_cmd::assert::Assert;
use assert_cmd::cargo::cargo_bin_cmd;

fn check(args: &[&str], input: &str) -> Assert {
    cargo_bin_cmd!("bril-check").args(args).write_stdin(input).assert().stdout("")
}

const PARTLY_DEFINED: &str = "@main(c: bool) {\n  br c .a .b;\n.a:\n  x: int = const 1;\n.b:\n  print x;\n}";

#[test]
fn a_sound_program_passes_in_silence() {
    check(&["-t"], "@main { x: int = const 1; x: int = id x; }").code(0).stderr("");
}

#[test]
fn a_warning_alone_is_success() {
    check(&["-t"], PARTLY_DEFINED).code(0).stderr("<stdin>:6:3: warning: `x` may be undefined here\n");
}

#[test]
fn every_fault_is_a_line_and_the_status_is_one() {
    let expected = "<stdin>:2:3: `x` is read but assigned nowhere\n<stdin>:3:3: label .a is not defined\n";
    check(&["-t"], "@main {\n  print x;\n  jmp .a;\n}").code(1).stderr(expected);
}

#[test]
fn without_positions_a_fault_names_the_function_and_instruction() {
    let program = r#"{"functions": [{"name": "f", "instrs": [{"op": "print", "args": ["x"]}]}]}"#;
    check(&[], program).code(1).stderr("<stdin>: `x` is read but assigned nowhere (in @f at `print x;`)\n");
}

#[test]
fn ssa_is_demanded_only_on_request_and_to_ssa_meets_it() {
    let expected = "<stdin>:6:3: the assignment to `x` does not dominate this read\n";
    check(&["-t", "--ssa"], PARTLY_DEFINED).code(1).stderr(expected);
    let ssa = cargo_bin_cmd!("to-ssa").arg("-t").write_stdin(PARTLY_DEFINED).output().unwrap().stdout;
    check(&["--ssa"], &String::from_utf8(ssa).unwrap()).code(0).stderr("");
}

#[test]
fn input_that_is_no_program_is_an_error() {
    check(&[], r#"{"functions": ["#).code(2);
    check(&["-t"], "@main {").code(2);
}
