//! Tests of the parser and verifier together, and of the reader's independence.

use std::fmt::Write;
use std::io::sink;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::module::ConstantKind;
use super::{Limits, parse, run};
use crate::testing::{mentions, sources};

const LANGUAGE: &str = include_str!("../../../../test/read-llvm/language.ll");
const LIBC: &str = include_str!("../../../../test/read-llvm/libc.ll");
const VECTORS: &str = include_str!("../../../../test/lifting/vectors.ll");
const VARIADIC: &str = include_str!("../../../../test/platforms/library.hardened.ll");

fn refusal(text: &str) -> String {
    parse(text).map(drop).expect_err(text).to_string()
}

#[test]
fn each_broken_rule_is_named_with_its_line() {
    for case in include_str!("../../../../test/read-llvm/invalid.txt").split(";; ").skip(1) {
        let (heading, text) = case.split_once('\n').unwrap();
        let (line, message) = heading.trim_end().split_once(": ").unwrap();
        let found = refusal(text);
        assert!(found.starts_with(&format!("line {line}: ")) && found.contains(message), "{case}gave {found}");
    }
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    for (text, message) in [
        ("define void @f(<vscale x 4 x i32> %v) { ret void }", "`vscale`"),
        ("%t = type { [2 x x86_fp80] } @g = global %t zeroinitializer", "(long double)"),
        ("define void @f() { %x = zext i8 0 to i129 ret void }", "`i129`"),
        ("@g = global [2 x <8 x i1>] zeroinitializer", "not whole bytes"),
        (
            "declare <2 x i8> @llvm.odd(<2 x i8>) define void @f() { call <2 x i8> @llvm.odd(<2 x i8> poison) ret void }",
            "`@llvm.odd`",
        ),
        ("target triple = \"mips64el\" define void @f(ptr %p) { %x = va_arg ptr %p, i32 ret void }", "`va_arg`"),
        ("define void @f(i8* %p) { ret void }", "typed pointers"),
        ("define void @f(ptr addrspace(1) %p) { ret void }", "`addrspace`"),
        ("define void @f(ptr %p) { %x = load atomic i8, ptr %p seq_cst, align 1 ret void }", "`atomic`"),
        ("define void @f(ptr inalloca(i8) %p) { ret void }", "`inalloca`"),
        ("define void @f() personality ptr null { ret void }", "-fno-exceptions"),
        ("define void @f() { call void asm \"nop\", \"\"() ret void }", "`asm`"),
        ("define void @f([257 x i8] %a) { ret void }", "more than 256 scalars"),
        ("@g = global i8 0 @a = alias i8, ptr @g", "`alias`"),
        ("@g = global ptr blockaddress(@g, %a)", "`blockaddress`"),
        ("@g = global i8 256", "`256` is not a constant of type `i8`"),
        ("@g = global [4611686018427387904 x i64] zeroinitializer", "too large"),
        ("@llvm.global_ctors = appending global [0 x ptr] zeroinitializer", "constructors"),
        ("target datalayout = \"E-m:e\"", "data layout `E`"),
        ("target datalayout = \"e-p:32:32\"", "data layout `p:32:32`"),
        ("{\"functions\": []}", "looks like JSON"),
        ("!0 = !{ @stray = } @g = global ptr @stray", "misplaced definition"),
    ] {
        assert!(refusal(text).contains(message), "{text} gave {}", refusal(text));
    }
}

#[test]
fn an_error_has_a_column_in_characters() {
    let error = parse("; é\n@\"é\" = global i8 oops").unwrap_err();
    assert_eq!((error.line, error.column), (2, Some(18)));
}

#[test]
fn reads_the_syntax_of_other_versions() {
    let module = parse(
        r#"declare !dbg !0 void @llvm.dbg.value(metadata, metadata, metadata) argmemonly
        declare void @llvm.fake.use(...)
        declare void @llvm.lifetime.start.p0(ptr captures(none))
        define i32 @main(i32 %argc, ptr dead_on_return captures(address, read_provenance) initializes((0, 4), (8, 9)) %argv) !dbg !0 {
          %10 = alloca [2 x i32]
          call void @llvm.lifetime.start.p0(ptr %10)
            #dbg_value(!DIArgList(i32 %argc, i32 0), !0, !DIExpression(DW_OP_LLVM_arg, 0), !0)
          call void @llvm.dbg.value(metadata i32 %argc, metadata !0, metadata !DIExpression()), !dbg !0
          call void (...) @llvm.fake.use(i32 %argc)
          %20 = getelementptr inbounds nuw i8, ptr %10, i64 4
          %same = getelementptr nusw i8, ptr %20, i64 0
          %address = ptrtoaddr ptr %same to i64
          %small = icmp samesign ult i32 %argc, 2
          %narrow = fptrunc nnan double 2.0 to float
          %byte = trunc nuw nsw i32 %argc to i8
          %status = select i1 %small, i32 7, i32 0
          ret i32 %status
        }
        !0 = distinct !DISubprogram(name: "main", line: 1, flags: DIFlagA | DIFlagB)"#,
    );
    assert_eq!(run(&module.unwrap(), &["program"], &mut sink(), &mut sink(), Limits::default()).unwrap(), 7);
}

#[test]
fn reads_the_literals_of_llvm_23() {
    for (ty, literal, bits) in [
        ("double", "f0x400921FB54442D11", 0x4009_21FB_5444_2D11_u64),
        ("double", "-inf", 0xFFF0 << 48),
        ("double", "+qnan", 0x7FF8 << 48),
        ("double", "+nan(0x123)", 0x7FF8 << 48 | 0x123),
        ("float", "-snan(0x5)", 0xFF80_0005),
        ("float", "f0x3F800001", 0x3F80_0001),
        ("float", "/* a\n** tenth */ 1.000000e-01", 0.1_f32.to_bits().into()),
    ] {
        let module = parse(&format!("@g = global {ty} {literal}")).unwrap();
        assert_eq!(module.constants.values().next().unwrap().kind, ConstantKind::Float(bits), "{literal}");
    }
    assert!(refusal("/* a\nb */ @g = global float f0x400921FB54442D11").starts_with("line 2: "));
}

#[test]
fn nesting_is_bounded() {
    let array = |depth| format!("{}i8{}", "[1 x ".repeat(depth), "]".repeat(depth));
    assert!(parse(&format!("@g = global {} zeroinitializer", array(64))).is_ok());
    let chain: String = (0..10_000).map(|n| format!("%t{n} = type %t{}\n", n + 1)).collect();
    for text in [
        format!("@g = global {} zeroinitializer", array(65)),
        format!("@g = global {} zeroinitializer", array(10_000)),
        format!("@g = global ptr {}", "getelementptr (i8, ptr ".repeat(10_000)),
        chain,
    ] {
        assert!(refusal(&text).contains("nested more than 64 deep"));
    }
}

#[test]
fn a_long_chain_of_blocks_into_one_phi_needs_no_recursion() {
    const BLOCKS: usize = 20_000;
    let mut text = "define i32 @main() {\n".to_owned();
    for n in 0..BLOCKS {
        writeln!(text, "b{n}: br i1 false, label %end, label %b{}", n + 1).unwrap();
    }
    let inputs: String = (0..BLOCKS).map(|n| format!("[ 1, %b{n} ], ")).collect();
    write!(text, "b{BLOCKS}: br label %end end: %x = phi i32 {inputs} [ 9, %b{BLOCKS} ] ret i32 %x }}").unwrap();
    assert_eq!(run(&parse(&text).unwrap(), &["program"], &mut sink(), &mut sink(), Limits::default()).unwrap(), 9);
}

#[test]
fn damaged_text_is_refused_or_run_but_never_panics() {
    let mut random = ChaCha8Rng::seed_from_u64(4);
    let mut below = |bound: usize| random.next_u32() as usize % bound;
    let limits = Limits { max_steps: Some(5_000), max_frames: 100, max_memory: 1 << 20 };
    let extremes =
        ["0 ", "-1 ", "64 ", "i1 ", "i64 ", "i128 ", "poison ", "undef ", "null ", "9223372036854775807 ", "\"", "é"];
    let (mut refused, mut ran) = (0, 0);
    for round in 0..800 {
        let mut words: Vec<_> =
            [LANGUAGE, LIBC, VECTORS, VARIADIC][round % 4].split_inclusive([' ', '\n', ',', '(', ')']).collect();
        let (here, there) = (below(words.len()), below(words.len()));
        let first = words[here].chars().next();
        match below(8) {
            0 => words.truncate(here),
            1 => drop(words.remove(here)),
            2 => words.swap(here, there),
            3 | 4 => words[here] = extremes[below(extremes.len())],
            // A word of the same sort often leaves a module that is valid, but odd.
            _ => words[here] = words[there..].iter().find(|word| word.chars().next() == first).unwrap_or(&""),
        }
        match parse(&words.concat()) {
            Ok(module) => {
                let _ = run(&module, &["program"], &mut sink(), &mut sink(), limits);
                ran += 1;
            }
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 100 && ran > 100, "{refused} refused, {ran} ran");
}

#[test]
fn the_reader_and_the_emitter_share_no_code() {
    assert!(mentions("use super::super::emit;", "emit") && mentions("use crate::{ir::Op};", "ir"));
    assert!(!mentions("self.emit(op); their::x", "emit") && !mentions("their::x", "ir"));
    let reader = ("llvm/read", &["emit", "exec", "ir", "analysis", "passes", "syntax"][..]);
    for (folder, forbidden) in [reader, ("llvm/lift", &["emit", "exec"])] {
        for (path, code) in sources(folder).into_iter().filter(|(path, _)| !path.ends_with("llvm/read/tests.rs")) {
            for module in forbidden {
                assert!(!mentions(&code, module), "{path} uses `{module}`");
            }
        }
    }
    for (path, code) in sources("llvm/emit") {
        assert!(!mentions(&code, "read"), "{path} uses the reader");
    }
}
