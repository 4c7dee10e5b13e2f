//! One name for each function and variable of the C library, whichever headers a module was compiled with.

use std::ops::Range;

use cranelift_entity::SecondaryMap;

use super::tables::MATHS;
use crate::llvm::read::instruction::Operation;
use crate::llvm::read::intrinsic::{self, Intrinsic};
use crate::llvm::read::module::{ConstantKind, FunctionId, Module};
use crate::llvm::read::target::System;

/// Decorations that make no difference here. `\01_` marks a name that macOS's headers spell out for the assembler.
const PREFIXES: [&str; 5] = ["\u{1}_", "\u{1}", "__isoc99_", "__mingw_", "_IO_"];

const SYNONYMS: [(&str, &str); 30] = [
    ("__stdoutp", "stdout"),
    ("__stderrp", "stderr"),
    ("__stdinp", "stdin"),
    ("__error", "__errno_location"),
    ("_errno", "__errno_location"),
    ("__toupper", "toupper"),
    ("__tolower", "tolower"),
    ("__exp10", "exp10"),
    ("__exp10f", "exp10f"),
    ("__sincos_stret", "sincos.both"),
    ("__sincosf_stret", "sincosf.both"),
    ("__isoc23_strtoll", "__isoc23_strtol"),
    ("__isoc23_strtoull", "__isoc23_strtoul"),
    ("_exit", "exit"),
    ("_Exit", "exit"),
    ("atoll", "atol"),
    ("bcmp", "memcmp"),
    ("llabs", "labs"),
    ("llrint", "lrint"),
    ("llrintf", "lrintf"),
    ("llround", "lround"),
    ("llroundf", "lroundf"),
    ("nearbyint", "rint"),
    ("nearbyintf", "rintf"),
    ("putc", "fputc"),
    ("scalbn", "ldexp"),
    ("scalbnf", "ldexpf"),
    ("srandom", "srand"),
    ("strtoll", "strtol"),
    ("strtoull", "strtoul"),
];

/// macOS numbers the classes of floats in its own way.
const ON_APPLE: [(&str, &str); 2] = [("__fpclassifyd", "darwin.fpclassify"), ("__fpclassifyf", "darwin.fpclassifyf")];

/// These come first on Windows, where `long`, `wchar_t` and the results of `rand` are narrower.
const ON_WINDOWS: [(&str, &str); 11] = [
    ("atol", "atoi"),
    ("labs", "abs"),
    ("lrint", "windows.lrint"),
    ("lrintf", "windows.lrintf"),
    ("lround", "windows.lround"),
    ("lroundf", "windows.lroundf"),
    ("rand", "windows.rand"),
    ("srand", "windows.srand"),
    ("strtol", "windows.strtol"),
    ("strtoul", "windows.strtoul"),
    ("wcslen", "windows.wcslen"),
];

/// A fortified call such as `__printf_chk` has more arguments, for checks that a correct program passes. These are
/// their positions. In the rest of the family, the only one is the last.
const CHECKING_ARGUMENTS: [(&str, Range<usize>); 5] =
    [("printf", 0..1), ("fprintf", 1..2), ("dprintf", 1..2), ("sprintf", 1..3), ("snprintf", 2..4)];

pub(super) fn respell(module: &mut Module) {
    let own: &[_] = match module.target.system {
        System::Apple => &ON_APPLE,
        System::Windows => &ON_WINDOWS,
        System::Other => &[],
    };
    for global in module.globals.values_mut().filter(|global| global.initializer.is_none()) {
        global.name = plain_name(&global.name, own).into();
    }
    let mut dropped = SecondaryMap::<FunctionId, Range<usize>>::new();
    for (id, function) in module.functions.iter_mut().filter(|(_, function)| function.is_declaration()) {
        let was_intrinsic = function.name.starts_with("llvm.");
        let (mut name, count) = (function.name.as_str(), function.parameters.len());
        if let Some(stem) = name.strip_prefix("__").and_then(|name| name.strip_suffix("_chk")) {
            let listed = CHECKING_ARGUMENTS.iter().find(|(listed, _)| *listed == stem.trim_start_matches('v'));
            let positions = listed.map_or(count.saturating_sub(1)..count, |(_, positions)| positions.clone());
            if positions.end <= count {
                function.parameters.drain(positions.clone());
                (name, dropped[id]) = (stem, positions);
            }
        }
        function.name = function_for_intrinsic(name)
            .unwrap_or_else(|| if was_intrinsic { name } else { plain_name(name, own) }.into())
            .into();
        // A decorated name must not turn into that of an intrinsic whose types were never checked.
        if !was_intrinsic && function.name.starts_with("llvm.") {
            function.name.insert(0, '_');
        }
    }
    if dropped.is_empty() {
        return;
    }
    let blocks = module.functions.values_mut().flat_map(|function| function.blocks.values_mut());
    for instruction in blocks.flat_map(|block| &mut block.instructions) {
        if let Operation::Call { callee, arguments } = &mut instruction.operation
            && let Some(&ConstantKind::Function(id)) = callee.as_constant().map(|id| &module.constants[id].kind)
            && dropped[id].end <= arguments.len()
        {
            arguments.drain(dropped[id].clone());
        }
    }
}

/// `own` holds the synonyms of the module's system.
fn plain_name<'n>(name: &'n str, own: &[(&str, &'static str)]) -> &'n str {
    let name = PREFIXES.iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
    // macOS has variants such as `fputs$UNIX2003`.
    let name = name.split_once('$').map_or(name, |(stem, _)| stem);
    let name = name.strip_suffix("_unlocked").unwrap_or(name);
    own.iter().chain(&SYNONYMS).find(|(synonym, _)| *synonym == name).map_or(name, |(_, plain)| plain)
}

/// `sinf` for `llvm.sin.f32`: the function of the C library that an intrinsic stands for.
pub fn function_for_intrinsic(name: &str) -> Option<String> {
    let stem = plain_name(intrinsic::stem(name).filter(|_| Intrinsic::named(name).is_none())?, &[]);
    let precision = name.split('.').find_map(|part| [("f32", "f"), ("f64", "")].into_iter().find(|it| it.0 == part))?.1;
    match stem {
        "powi" => Some(format!("float.powi{precision}")),
        "lrint" | "lround" if name.contains(".i32.") => Some(format!("windows.{stem}{precision}")),
        // These give a struct, where C's store through a pointer.
        "frexp" | "modf" | "sincos" => Some(format!("{stem}{precision}.both")),
        _ => MATHS.iter().any(|(_, _, names)| names.contains(&stem)).then(|| format!("{stem}{precision}")),
    }
}
