//! What single instructions and intrinsics compute.

use super::{Limits, assert_undefined, module, run_text};

/// Runs an instruction with a result of this type. Gives that result's bits, sign-extended, or the
/// message of the error.
fn evaluate(ty: &str, instruction: &str) -> Result<i64, String> {
    let widen = match ty {
        "i64" | "double" => format!("%bits = bitcast {ty} %x to i64"),
        "float" => "%wide = fpext float %x to double %bits = bitcast double %wide to i64".into(),
        _ => format!("%bits = sext {ty} %x to i64"),
    };
    let mut text = module(&format!("%x = {instruction} {widen} call i32 (ptr, ...) @printf(ptr @format, i64 %bits)"));
    if let Some((callee, arguments)) = instruction.strip_prefix("call ").and_then(|call| call.split_once('(')) {
        let types: Vec<_> = arguments.split(", ").filter_map(|argument| argument.split(' ').next()).collect();
        text += &format!(" declare {callee}({})", types.join(", "));
    }
    let (result, output) = run_text(&text, Limits::default());
    result.map(|_| output.parse().unwrap()).map_err(|error| error.message)
}

#[track_caller]
fn assert_integers(ty: &str, cases: &[(&str, i64)]) {
    for &(instruction, expected) in cases {
        assert_eq!(evaluate(ty, instruction), Ok(expected), "{instruction}");
    }
}

#[test]
fn signed_division_truncates() {
    assert_integers("i64", &[("sdiv i64 -7, 2", -3), ("sdiv i64 7, -2", -3), ("sdiv i64 -7, -2", 3)]);
    assert_integers("i8", &[("sdiv i8 -7, 2", -3), ("udiv i8 -7, 2", 124), ("sdiv exact i8 -128, 2", -64)]);
}

#[test]
fn a_remainder_has_the_sign_of_the_left_operand() {
    assert_integers("i64", &[("srem i64 -7, 2", -1), ("srem i64 7, -2", 1), ("urem i64 -7, 10", 9)]);
}

#[test]
fn bad_division_is_undefined_at_once() {
    for op in ["sdiv", "udiv", "srem", "urem"] {
        assert_undefined(&format!("{op} i32 1, 0"), "division by zero");
    }
    assert_undefined("sdiv i64 -9223372036854775808, -1", "division overflow");
    assert_undefined("srem i8 -128, -1", "division overflow");
}

#[test]
fn arithmetic_wraps_at_its_own_width() {
    assert_integers(
        "i8",
        &[("add i8 127, 1", -128), ("sub i8 0, 1", -1), ("mul i8 16, 17", 16), ("shl i8 3, 7", -128)],
    );
    assert_integers(
        "i8",
        &[("lshr i8 -128, 7", 1), ("ashr i8 -128, 7", -1), ("and i8 6, 3", 2), ("or i8 6, 3", 7), ("xor i8 6, 3", 5)],
    );
    assert_integers("i33", &[("add i33 4294967295, 1", -4294967296)]);
}

#[test]
fn casts_extend_as_they_say() {
    assert_integers("i64", &[("zext i8 -1 to i64", 255), ("sext i8 -1 to i64", -1), ("zext i1 true to i64", 1)]);
    assert_integers(
        "i8",
        &[("trunc i32 511 to i8", -1), ("fptosi double -128.9 to i8", -128), ("fptoui float 255.5 to i8", -1)],
    );
}

#[test]
fn comparisons_know_signs_and_nans() {
    for (comparison, holds) in [
        ("icmp slt i8 -1, 0", true),
        ("icmp ult i8 -1, 0", false),
        ("icmp sge i1 true, false", false),
        ("icmp ule i64 5, 5", true),
        ("icmp ne ptr @format, null", true),
        ("fcmp oeq double 0.0, -0.0", true),
        ("fcmp ole float 2.0, 1.0", false),
        ("fcmp one double 0x7FF8000000000000, 1.0", false),
        ("fcmp une double 0x7FF8000000000000, 1.0", true),
        ("fcmp ugt float 0x7FF8000000000000, 1.0", true),
    ] {
        assert_eq!(evaluate("i1", comparison), Ok(-i64::from(holds)), "{comparison}");
    }
}

#[test]
fn floats_round_to_their_own_type() {
    for (ty, instruction, expected) in [
        ("double", "fadd double 0.1, 0.2", 0.1 + 0.2),
        ("float", "fdiv float 1.0, 3.0", f64::from(1.0_f32 / 3.0)),
        ("double", "frem double -7.5, 2.0", -1.5),
        ("float", "fneg float 0.0", -0.0),
        ("double", "uitofp i8 -1 to double", 255.0),
        ("double", "sitofp i8 -1 to double", -1.0),
        // Rounding to `double` first would make this a tie, and lose the last bit.
        ("float", "sitofp i64 1152921573326323713 to float", 1152921642045800448.0),
        ("double", "call double @llvm.copysign.f64(double 2.0, double -0.0)", -2.0),
        ("float", "call float @llvm.fabs.f32(float -2.0)", 2.0),
        ("double", "call double @llvm.floor.f64(double -0.5)", -1.0),
        ("double", "call double @llvm.sqrt.f64(double 9.0)", 3.0),
        ("double", "call double @llvm.minnum.f64(double 0x7FF8000000000000, double 1.0)", 1.0),
        ("double", "call double @llvm.minimum.f64(double 0.0, double -0.0)", -0.0),
        ("double", "call double @llvm.fmuladd.f64(double 2.0, double 3.0, double 1.0)", 7.0),
    ] {
        assert_eq!(evaluate(ty, instruction), Ok(expected.to_bits() as i64), "{instruction}");
    }
}

#[test]
fn integer_intrinsics() {
    assert_integers(
        "i8",
        &[
            ("call i8 @llvm.abs.i8(i8 -128, i1 false)", -128),
            ("call i8 @llvm.smax.i8(i8 -1, i8 1)", 1),
            ("call i8 @llvm.umax.i8(i8 -1, i8 1)", -1),
            ("call i8 @llvm.scmp.i8.i64(i64 -1, i64 1)", -1),
            ("call i8 @llvm.ucmp.i8.i64(i64 -1, i64 1)", 1),
            ("call i8 @llvm.fshl.i8(i8 1, i8 -128, i8 9)", 3),
            ("call i8 @llvm.fshr.i8(i8 1, i8 4, i8 2)", 65),
            ("call i8 @llvm.ctpop.i8(i8 -1)", 8),
            ("call i8 @llvm.ctlz.i8(i8 1, i1 true)", 7),
            ("call i8 @llvm.cttz.i8(i8 0, i1 false)", 8),
            ("call i8 @llvm.bitreverse.i8(i8 2)", 64),
            ("call i8 @llvm.sadd.sat.i8(i8 100, i8 100)", 127),
            ("call i8 @llvm.usub.sat.i8(i8 1, i8 2)", 0),
            ("call i8 @llvm.fptosi.sat.i8.f64(double -1.0e9)", -128),
            ("call i8 @llvm.fptosi.sat.i8.f64(double 0x7FF8000000000000)", 0),
        ],
    );
    assert_integers("i16", &[("call i16 @llvm.bswap.i16(i16 1)", 256)]);
    assert_integers(
        "i1",
        &[
            ("call i1 @llvm.is.fpclass.f64(double -0.0, i32 32)", -1),
            ("call i1 @llvm.is.fpclass.f64(double -0.0, i32 991)", 0),
        ],
    );
}

#[test]
fn a_broken_promise_is_poison_and_a_kept_one_is_not() {
    for (ty, broken, kept, cause) in [
        ("i8", "add nsw i8 127, 1", "add nsw i8 -1, 1", "`nsw`"),
        ("i8", "add nuw i8 -1, 1", "add nuw i8 127, 1", "`nuw`"),
        ("i8", "sub nsw i8 -128, 1", "sub nsw i8 0, 1", "`nsw`"),
        ("i8", "sub nuw i8 0, 1", "sub nuw i8 -128, 1", "`nuw`"),
        ("i64", "mul nsw i64 4294967296, 2147483648", "mul nsw i64 4294967296, -2147483648", "`nsw`"),
        ("i64", "mul nuw i64 -1, -1", "mul nuw i64 -1, 1", "`nuw`"),
        ("i8", "shl nsw i8 1, 7", "shl nsw i8 -1, 7", "`nsw`"),
        ("i8", "shl nuw i8 2, 7", "shl nuw i8 1, 7", "`nuw`"),
        ("i8", "sdiv exact i8 -7, 2", "sdiv exact i8 -6, 3", "`exact`"),
        ("i8", "udiv exact i8 -6, 3", "udiv exact i8 -1, 3", "`exact`"),
        ("i8", "lshr exact i8 6, 2", "ashr exact i8 -4, 2", "`exact`"),
        ("i8", "or disjoint i8 3, 2", "or disjoint i8 1, 2", "`disjoint`"),
        ("i8", "shl i8 0, 8", "shl i8 0, 7", "oversized shift"),
        ("i64", "ashr i64 0, 64", "lshr i64 0, 63", "oversized shift"),
        ("i16", "zext nneg i8 -1 to i16", "zext nneg i8 127 to i16", "`nneg`"),
        ("i8", "trunc nuw i16 256 to i8", "trunc nuw i16 255 to i8", "`nuw`"),
        ("i8", "trunc nsw i16 128 to i8", "trunc nsw i16 -128 to i8", "`nsw`"),
        ("i1", "icmp samesign ult i8 -1, 1", "icmp samesign ult i8 -1, -2", "`samesign`"),
        ("i8", "fptosi double 128.0 to i8", "fptosi double 127.9 to i8", "conversion"),
        ("i8", "fptoui double -1.0 to i8", "fptoui double -0.9 to i8", "conversion"),
        ("i64", "fptosi double 0x7FF8000000000000 to i64", "fptosi double 0xC3E0000000000000 to i64", "conversion"),
        ("i8", "call i8 @llvm.abs.i8(i8 -128, i1 true)", "call i8 @llvm.abs.i8(i8 -127, i1 true)", "intrinsic"),
        ("i8", "call i8 @llvm.ctlz.i8(i8 0, i1 true)", "call i8 @llvm.ctlz.i8(i8 0, i1 false)", "intrinsic"),
    ] {
        assert!(evaluate(ty, broken).is_err_and(|message| message.contains(cause)), "{broken}");
        assert!(evaluate(ty, kept).is_ok(), "{kept}");
    }
}
