//! C's `main`: it parses the command line, calls the Bril program's, and checks for leaks.

use super::builder::Builder;
use super::runtime::Runtime;
use super::spelling::{Scalar, Spelling, list, return_type};
use crate::ir::Function;

/// The definition of `@main`. The program's functions must have been written, so that `runtime` knows what they use.
pub fn define(main: &Function, symbol: &Spelling, runtime: &mut Runtime) -> String {
    let mut out = Builder::default();
    let [argc, argv, entry, usage, run] = ["argc", "argv", "entry", "usage", "run"].map(|name| out.fresh(name));
    let count = main.params.len();

    out.start_block(&entry);
    let is_right = out.temporary("is.right", format_args!("icmp eq i32 {argc}, {}", count + 1));
    out.branch(&is_right, &run, &usage);

    out.start_block(&usage);
    let message = runtime.message(format!("@main takes {count} argument{}", if count == 1 { "" } else { "s" }));
    out.line(format_args!("call void {}(ptr {message})", runtime.symbol("@rt.fail")));
    out.line("unreachable");

    out.start_block(&run);
    let arguments = list(main.params.iter().zip(1..).map(|(param, position): (_, usize)| {
        let (name, ty) = (&main.vars[param.var], Scalar::of(&param.ty));
        let (parser, expected) = match ty {
            Scalar::Int => ("@rt.parse.int", "an integer that fits 64 bits"),
            Scalar::Bool => ("@rt.parse.bool", "`true` or `false`"),
            Scalar::Float => ("@rt.parse.float", "a number"),
            Scalar::Char => ("@rt.parse.char", "one character"),
            Scalar::Ptr => unreachable!("`prepare` refuses a `main` that takes a pointer"),
        };
        let complaint = runtime.message(format!("the argument `{name}` of @main must be {expected}"));
        let at = out.temporary(format!("{name}.at"), format_args!("getelementptr ptr, ptr {argv}, i64 {position}"));
        let text = out.temporary(format!("{name}.text"), format_args!("load ptr, ptr {at}, align 8"));
        let parse = format!("call {ty} {}(ptr {text}, ptr {complaint})", runtime.symbol(parser));
        format!("{ty} {}", out.temporary(name.clone(), parse))
    }));
    let call = format!("call {} {symbol}({arguments})", return_type(main.return_type.as_ref()));
    match main.return_type {
        Some(_) => drop(out.temporary("ignored", call)),
        None => out.line(call),
    }
    if runtime.uses("@rt.alloc") {
        out.line(format_args!("call void {}()", runtime.symbol("@rt.check.leaks")));
    }
    out.line("ret i32 0");
    format!("define i32 @main(i32 {argc}, ptr {argv}) {{\n{}}}\n", out.take_text())
}
