//! The parts of the library that follow a pattern, written out from tables: ctype.h, and the `float` forms of math.h.

/// The result, the parameters and the names of the `double` functions whose `float` forms only round the result.
pub const MATHS: [(&str, &[&str], &[&str]); 7] = [
    ("double", &["double"], &["sqrt", "cbrt", "fabs", "floor", "ceil", "trunc", "round", "rint", "float.fraction"]),
    (
        "double",
        &["double"],
        &[
            "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "exp",
            "exp2", "exp10", "expm1", "log", "log2", "log10", "log1p",
        ],
    ),
    ("double", &["double", "double"], &["pow", "atan2", "hypot", "fmod", "fmin", "fmax", "fdim", "copysign"]),
    ("double", &["double", "i32"], &["ldexp", "float.powi"]),
    ("double", &["double", "ptr"], &["frexp"]),
    ("i64", &["double"], &["lround", "lrint"]),
    ("i32", &["double"], &["windows.lround", "windows.lrint"]),
];

/// What macOS's classifying macros call under `-ffast-math`, each with its mask for `llvm.is.fpclass`.
const FLOAT_TESTS: [(&str, u32); 4] = [("isnan", 0x3), ("isinf", 0x204), ("isfinite", 0x1f8), ("isnormal", 0x108)];

type Test = fn(&u8) -> bool;

/// Each class of characters in the "C" locale, with its bit in glibc's table and in macOS's.
const CLASSES: [(&str, Test, i32, i32); 12] = [
    ("isblank", |byte| matches!(byte, b' ' | b'\t'), 1, 0x20000),
    ("iscntrl", u8::is_ascii_control, 2, 0x200),
    ("ispunct", u8::is_ascii_punctuation, 4, 0x2000),
    ("isalnum", u8::is_ascii_alphanumeric, 8, 0),
    ("isupper", u8::is_ascii_uppercase, 0x100, 0x8000),
    ("islower", u8::is_ascii_lowercase, 0x200, 0x1000),
    ("isalpha", u8::is_ascii_alphabetic, 0x400, 0x100),
    ("isdigit", u8::is_ascii_digit, 0x800, 0x400),
    ("isxdigit", u8::is_ascii_hexdigit, 0x1000, 0x10000),
    ("isspace", |byte| matches!(byte, b' ' | b'\t'..=b'\r'), 0x2000, 0x4000),
    ("isprint", |byte| matches!(byte, b' '..=b'~'), 0x4000, 0x40000),
    ("isgraph", u8::is_ascii_graphic, 0x8000, 0x800),
];

/// The library with these parts added.
pub fn complete(library: &str) -> String {
    let mut text = library.to_owned() + &character_tables();
    for (name, _, bit, _) in CLASSES {
        text += &format!(
            "define i32 @{name}(i32 %c) {{
              %classes = call i32 @ctype.classes(i32 %c)
              %found = and i32 %classes, {bit}
              ret i32 %found
            }}\n"
        );
    }
    for (result, parameters, names) in MATHS {
        for name in names {
            if !library.contains(&format!(" @{name}(")) {
                text += &format!("declare {result} @{name}({})\n", parameters.join(", "));
            }
            text += &float_form(name, result, parameters);
        }
    }
    for (ty, suffix) in [("double", ""), ("float", "f")] {
        text += &two_results(ty, suffix);
    }
    for (ty, suffix, bits) in [("double", "d", 64), ("float", "f", 32)] {
        text += &format!("declare i1 @llvm.is.fpclass.f{bits}({ty}, i32)\n");
        let class = |(name, mask)| (name, format!("%is = call i1 @llvm.is.fpclass.f{bits}({ty} %x, i32 {mask})"));
        let sign = format!("%bits = bitcast {ty} %x to i{bits}\n %is = icmp slt i{bits} %bits, 0");
        for (name, test) in FLOAT_TESTS.map(class).into_iter().chain([("signbit", sign)]) {
            text +=
                &format!("define i32 @__{name}{suffix}({ty} %x) {{ {test}\n %n = zext i1 %is to i32\n ret i32 %n }}\n");
        }
    }
    text
}

/// `modf`, and the intrinsics `llvm.modf` and `llvm.sincos`, which return both their results together.
fn two_results(ty: &str, suffix: &str) -> String {
    let pair = format!("{{ {ty}, {ty} }}");
    let both = |name: &str, first: &str, second: &str| {
        format!(
            "define {pair} @{name}{suffix}.both({ty} %x) {{
              %first = call {ty} @{first}{suffix}({ty} %x)
              %second = call {ty} @{second}{suffix}({ty} %x)
              %half = insertvalue {pair} poison, {ty} %first, 0
              %both = insertvalue {pair} %half, {ty} %second, 1
              ret {pair} %both
            }}\n"
        )
    };
    let modf = format!(
        "define {ty} @modf{suffix}({ty} %x, ptr %place) {{
          %whole = call {ty} @trunc{suffix}({ty} %x)
          store {ty} %whole, ptr %place
          %fraction = call {ty} @float.fraction{suffix}({ty} %x)
          ret {ty} %fraction
        }}\n"
    );
    [both("modf", "float.fraction", "trunc"), both("sincos", "sin", "cos"), modf].concat()
}

/// glibc's tables are for -128 to 255, where a negative `char` stands for the same byte and `EOF` for itself.
fn character_tables() -> String {
    let table = |ty: &str, first: i32, entry: &dyn Fn(u8) -> i32| {
        let entry = |code| format!("{ty} {}", if code == -1 && ty == "i32" { -1 } else { entry(code as u8) });
        format!("[{} x {ty}] [{}]", 256 - first, (first..256).map(entry).collect::<Vec<_>>().join(", "))
    };
    let classes = |byte: u8| CLASSES.iter().filter(move |(_, test, ..)| test(&byte));
    let glibc = table("i16", -128, &|byte| classes(byte).map(|class| class.2).sum());
    let macos = table("i32", 0, &|byte| classes(byte).map(|class| class.3).sum());
    let upper = table("i32", -128, &|byte| byte.to_ascii_uppercase().into());
    let lower = table("i32", -128, &|byte| byte.to_ascii_lowercase().into());
    [
        format!("@ctype.class.table = constant {glibc}\n"),
        format!("@ctype.upper.table = constant {upper}\n"),
        format!("@ctype.lower.table = constant {lower}\n"),
        format!("@_DefaultRuneLocale = constant %runes {{ [15 x i32] zeroinitializer, {macos} }}\n"),
    ]
    .concat()
}

fn float_form(name: &str, result: &str, parameters: &[&str]) -> String {
    let narrow = |ty: &str| ty.replace("double", "float");
    let (mut own, mut passed, mut body) = (Vec::new(), Vec::new(), String::new());
    for (ty, parameter) in parameters.iter().zip(["x", "y"]) {
        own.push(format!("{} %{parameter}", narrow(ty)));
        passed.push(format!("{ty} %{parameter}.wide"));
        let cast = if *ty == "double" { "fpext" } else { "bitcast" };
        body += &format!("%{parameter}.wide = {cast} {} %{parameter} to {ty}\n", narrow(ty));
    }
    let (own, passed, own_result) = (own.join(", "), passed.join(", "), narrow(result));
    let cast = if result == "double" { "fptrunc" } else { "bitcast" };
    format!(
        "define {own_result} @{name}f({own}) {{
          {body}
          %wide = call {result} @{name}({passed})
          %result = {cast} {result} %wide to {own_result}
          ret {own_result} %result
        }}\n"
    )
}
