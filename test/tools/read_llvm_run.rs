//! `read-llvm --run` from the command line, and beside LLVM's own tools.

use std::fmt::Write;

use assert_cmd::Command;

/// Exit status, stdout and stderr.
type Outcome = (i32, String, String);

fn outcome(program: &str, args: &[&str], input: &str) -> Outcome {
    let output = Command::new(program).args(args).write_stdin(input).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

fn read_llvm(args: &[&str], input: &str) -> Outcome {
    outcome(env!("CARGO_BIN_EXE_read-llvm"), args, input)
}

#[test]
fn passes_on_arguments_and_exit_status() {
    let echo = "declare i32 @puts(ptr)
        define i32 @main(i32 %argc, ptr %argv) {
          %cell = getelementptr ptr, ptr %argv, i64 1
          %first = load ptr, ptr %cell
          call i32 @puts(ptr %first)
          ret i32 %argc
        }";
    for first in ["-5", "-0.5", "-", "-inf", "é"] {
        assert_eq!(read_llvm(&["--run", "-", first, "-1"], echo), (3, format!("{first}\n"), String::new()));
    }
}

#[test]
fn undefined_behaviour_is_an_error_that_keeps_the_output() {
    let text = "declare i32 @putchar(i32)
        define i32 @main() {
          call i32 @putchar(i32 33)
          %x = sdiv i32 1, 0
          ret i32 0
        }";
    let message = "error: <stdin>: undefined behaviour: division by zero\n  in @main, line 4\n";
    assert_eq!(read_llvm(&["--run"], text), (2, "!".into(), message.into()));
}

#[test]
fn a_refusal_shows_the_line() {
    let (status, stdout, stderr) = read_llvm(&["--run"], "define i32 @main() {\n  ret i64 0\n}");
    assert_eq!((status, stdout.as_str()), (2, ""));
    assert!(
        stderr.starts_with("error: <stdin>:2:3: `@main` returns `i32`") && stderr.contains("ret i64 0"),
        "{stderr}"
    );
}

#[test]
fn a_step_limit_ends_an_endless_loop() {
    let (status, _, stderr) =
        read_llvm(&["--run", "--max-steps", "9"], "define void @main() { br label %a a: br label %a }");
    assert!(status == 2 && stderr.contains("more than 9 steps"), "{stderr}");
}

#[test]
#[ignore = "needs opt-19"]
fn llvm_rejects_the_modules_that_we_call_invalid() {
    let verify = |text| {
        Command::new("opt-19").args(["-passes=verify", "-disable-output"]).write_stdin(text).output().unwrap().status
    };
    assert!(verify(include_str!("../read-llvm/language.ll")).success());
    for case in include_str!("../read-llvm/invalid.txt").split(";; ").skip(1) {
        assert!(!verify(case.split_once('\n').unwrap().1).success(), "{case}");
    }
}

#[test]
#[ignore = "needs lli-19"]
fn the_saved_outputs_are_what_lli_prints() {
    for (text, expected) in [
        (include_str!("../read-llvm/language.ll"), include_str!("../read-llvm/language.out")),
        (include_str!("../read-llvm/libc.ll"), include_str!("../read-llvm/libc.out")),
    ] {
        assert_eq!(outcome("lli-19", &[], text), (0, expected.into(), String::new()));
    }
}

#[test]
#[ignore = "needs lli-19"]
fn every_operation_agrees_with_lli_on_edge_values() {
    let mut sweep = Sweep::default();
    [1, 5, 8, 16, 32, 33, 64, 65, 112, 128].into_iter().for_each(|width| sweep.integers(width));
    [("float", "f32"), ("double", "f64")].into_iter().for_each(|(ty, suffix)| sweep.floats(ty, suffix));
    let text = sweep.module();
    let (ours, theirs) = (read_llvm(&["--run"], &text), outcome("lli-19", &[], &text));
    assert_eq!((ours.0, ours.2, ours.1.lines().count()), (theirs.0, theirs.2, theirs.1.lines().count()));
    assert_eq!(ours.1.lines().count(), sweep.bodies.len() * OPERANDS.len().pow(2));
    for (index, (ours, theirs)) in ours.1.lines().zip(theirs.1.lines()).enumerate() {
        assert_eq!(ours, theirs, "{}", sweep.bodies[index / OPERANDS.len().pow(2)]);
    }
}

const OPERANDS: [i64; 18] = [
    0,
    1,
    2,
    7,
    -1,
    -2,
    -7,
    15,
    16,
    127,
    -128,
    32767,
    -32768,
    0x7fff_ffff,
    -0x8000_0000,
    0x1234_5678_9abc_def1,
    i64::MAX,
    i64::MIN,
];

/// A module that prints what each of many functions gives for every pair of [`OPERANDS`]. Each
/// function takes `i64 %x` and `i64 %y`, and avoids the operands that LLVM leaves undefined.
#[derive(Default)]
struct Sweep {
    bodies: Vec<String>,
    declarations: std::collections::BTreeSet<String>,
}

impl Sweep {
    /// Adds a function whose `steps` leave `%r`, of type `ty`.
    fn add(&mut self, prologue: &str, ty: &str, steps: &str) {
        let widen = match ty {
            "i64" => "%bits = freeze i64 %r".into(),
            "float" | "double" => format!(
                "%nan = fcmp uno {ty} %r, %r %plain = select i1 %nan, {ty} 12345.0, {ty} %r
                %wide = {} {ty} %plain to double %bits = bitcast double %wide to i64",
                if ty == "float" { "fpext" } else { "bitcast" }
            ),
            "i65" | "i112" | "i128" => format!(
                "%upper = lshr {ty} %r, 64 %spread = mul {ty} %upper, 1000003 %mixed = add {ty} %r, %spread
                %bits = trunc {ty} %mixed to i64"
            ),
            _ => format!("%bits = zext {ty} %r to i64"),
        };
        self.bodies.push(format!("{prologue}\n{steps}\n{widen} ret i64 %bits"));
    }

    /// Declares an intrinsic, and gives a call to it.
    fn call(&mut self, result: &str, name: &str, arguments: &[&str]) -> String {
        let types: Vec<_> = arguments.iter().map(|argument| argument.split(' ').next().unwrap()).collect();
        self.declarations.insert(format!("declare {result} @llvm.{name}({})\n", types.join(", ")));
        format!("call {result} @llvm.{name}({})", arguments.join(", "))
    }

    fn integers(&mut self, width: u32) {
        let ty = &format!("i{width}");
        let start = &if width > 64 {
            format!(
                "%x.wide = sext i64 %x to {ty} %y.wide = sext i64 %y to {ty} %x.top = shl {ty} %x.wide, {}
                %a = xor {ty} %x.top, %y.wide %b = mul {ty} %x.wide, %y.wide
                %turn = urem i64 %y, {width} %amount = zext i64 %turn to {ty}",
                width - 64
            )
        } else {
            let narrow = if width == 64 { "bitcast" } else { "trunc" };
            format!(
                "%a = {narrow} i64 %x to {ty} %b = {narrow} i64 %y to {ty}
                %turn = urem i64 %y, {width} %amount = {narrow} i64 %turn to {ty}"
            )
        };
        let (a, b) = (&format!("{ty} %a")[..], &format!("{ty} %b")[..]);
        for op in ["add", "sub", "mul", "and", "or", "xor"] {
            self.add(start, ty, &format!("%r = {op} {a}, %b"));
        }
        for op in ["shl", "lshr", "ashr"] {
            self.add(start, ty, &format!("%r = {op} {a}, %amount"));
        }
        for predicate in ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"] {
            self.add(start, "i1", &format!("%r = icmp {predicate} {a}, %b"));
        }
        for (op, to) in [("sitofp", "float"), ("sitofp", "double"), ("uitofp", "float"), ("uitofp", "double")] {
            self.add(start, to, &format!("%r = {op} {a} to {to}"));
        }
        if width < 64 {
            self.add(start, "i64", &format!("%r = sext {a} to i64"));
        }
        if width > 1 {
            let divisor = format!("%next = add {b}, 1 %bad = icmp ult {ty} %next, 2 %d = select i1 %bad, {ty} 3, {b}");
            for op in ["sdiv", "udiv", "srem", "urem"] {
                self.add(start, ty, &format!("{divisor} %r = {op} {a}, %d"));
            }
        }
        let mut intrinsics = vec![("ctpop", vec![a]), ("bitreverse", vec![a])];
        intrinsics.extend(width.is_multiple_of(16).then_some(("bswap", vec![a])));
        intrinsics.extend(["abs", "ctlz", "cttz"].map(|name| (name, vec![a, "i1 false"])));
        intrinsics.extend(["fshl", "fshr"].map(|name| (name, vec![a, b, b])));
        intrinsics.extend(
            ["smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"]
                .map(|name| (name, vec![a, b])),
        );
        for (name, arguments) in intrinsics {
            let call = self.call(ty, &format!("{name}.{ty}"), &arguments);
            self.add(start, ty, &format!("%r = {call}"));
        }
        let pair = &format!("{{ {ty}, i1 }}");
        for name in ["sadd", "uadd", "ssub", "usub", "smul", "umul"] {
            let call = self.call(pair, &format!("{name}.with.overflow.{ty}"), &[a, b]);
            self.add(start, "i1", &format!("%pair = {call} %r = extractvalue {pair} %pair, 1"));
        }
    }

    fn floats(&mut self, ty: &str, suffix: &str) {
        // Quotients include halves, both zeros, both infinities and NaN.
        let start = &format!("%n = sitofp i64 %x to {ty} %b = sitofp i64 %y to {ty} %a = fdiv {ty} %n, %b");
        let (a, b) = (&format!("{ty} %a")[..], &format!("{ty} %b")[..]);
        for op in ["fadd", "fsub", "fmul", "fdiv", "frem"] {
            self.add(start, ty, &format!("%r = {op} {a}, %b"));
        }
        self.add(start, ty, &format!("%r = fneg {a}"));
        for predicate in "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true".split(' ') {
            self.add(start, "i1", &format!("%r = fcmp {predicate} {a}, %b"));
        }
        let mut intrinsics = vec![("fma", vec![a, b, a])];
        intrinsics.extend(["fabs", "sqrt", "floor", "ceil", "trunc", "round", "rint"].map(|name| (name, vec![a])));
        intrinsics.extend(["copysign", "minnum", "maxnum", "minimum", "maximum"].map(|name| (name, vec![a, b])));
        for (name, arguments) in intrinsics {
            let call = self.call(ty, &format!("{name}.{suffix}"), &arguments);
            self.add(start, ty, &format!("%r = {call}"));
        }
        for (name, to) in [("fptosi", "i8"), ("fptosi", "i64"), ("fptoui", "i8"), ("fptoui", "i64")] {
            let call = self.call(to, &format!("{name}.sat.{to}.{suffix}"), &[a]);
            self.add(start, to, &format!("%r = {call}"));
        }
        for class in [3, 4, 8, 32, 64, 256, 512] {
            let call = self.call("i1", &format!("is.fpclass.{suffix}"), &[a, &format!("i32 {class}")]);
            self.add(start, "i1", &format!("%r = {call}"));
        }
    }

    fn module(&self) -> String {
        let (count, operands) = (OPERANDS.len(), OPERANDS.map(|operand| format!("i64 {operand}")).join(", "));
        let mut text = format!(
            r#"@operands = global [{count} x i64] [{operands}]
            @format = constant [15 x i8] c"%lld %lld %llx\00"
            declare i32 @printf(ptr, ...)
            declare i32 @putchar(i32)
            define void @sweep(ptr %function) {{
            top: br label %loop
            loop:
              %i = phi i64 [ 0, %top ], [ %next, %loop ]
              %row = udiv i64 %i, {count}
              %column = urem i64 %i, {count}
              %at.x = getelementptr i64, ptr @operands, i64 %row
              %at.y = getelementptr i64, ptr @operands, i64 %column
              %x = load i64, ptr %at.x
              %y = load i64, ptr %at.y
              %result = call i64 %function(i64 %x, i64 %y)
              call i32 (ptr, ...) @printf(ptr @format, i64 %x, i64 %y, i64 %result)
              call i32 @putchar(i32 10)
              %next = add i64 %i, 1
              %more = icmp ult i64 %next, {}
              br i1 %more, label %loop, label %done
            done: ret void
            }}
            "#,
            count * count
        );
        let mut calls = String::new();
        for (index, body) in self.bodies.iter().enumerate() {
            writeln!(text, "define i64 @f{index}(i64 %x, i64 %y) {{\n{body}\n}}").unwrap();
            writeln!(calls, "call void @sweep(ptr @f{index})").unwrap();
        }
        text.extend(self.declarations.iter().map(String::as_str));
        text + &format!("define i32 @main() {{\n{calls} ret i32 0 }}")
    }
}
