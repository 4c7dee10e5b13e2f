//! Finding `@main` and reading its arguments.

use super::{ErrorKind, RunError};
use crate::ir::Constant;
use crate::syntax::{Error, Parameter, Program, Type};

/// The index of `@main`, and the values of its parameters.
pub fn entry_point(program: &Program, args: &[&str]) -> Result<(usize, Vec<Constant>), RunError> {
    let refuse = |error| RunError::before_running(ErrorKind::BadInput, error);
    let mut mains = program.functions.iter().enumerate().filter(|(_, function)| function.name == "main");
    let (index, main) = mains.next().ok_or_else(|| refuse(Error::new("the program has no function @main")))?;
    if let Some((_, second)) = mains.next() {
        return Err(refuse(Error::in_function("function @main is defined twice", second)));
    }
    if args.len() != main.args.len() {
        let wanted: Vec<String> = main.args.iter().map(|it| format!("{}: {}", it.name, it.ty)).collect();
        let takes = match wanted.as_slice() {
            [] => "no arguments".into(),
            [only] => format!("1 argument ({only})"),
            _ => format!("{} arguments ({})", wanted.len(), wanted.join(", ")),
        };
        return Err(refuse(Error::new(format!("@main takes {takes}, but was given {}", args.len()))));
    }
    let values = main.args.iter().zip(args).map(|(parameter, text)| parse(parameter, text));
    Ok((index, values.collect::<Result<_, _>>().map_err(|message| refuse(Error::new(message)))?))
}

fn parse(Parameter { name, ty, .. }: &Parameter, text: &str) -> Result<Constant, String> {
    let (value, expected) = match ty {
        Type::Int => (parse_int(text).map(Constant::Int), "an int of at most 64 bits"),
        Type::Bool => (text.parse().ok().map(Constant::Bool), "`true` or `false`"),
        Type::Float => (text.parse().ok().filter(|number: &f64| !number.is_nan()).map(Constant::Float), "a float"),
        Type::Char => (text.parse().ok().map(Constant::Char), "one character"),
        _ => return Err(format!("parameter `{name}` of @main has type {ty}, which a command line cannot give")),
    };
    value.ok_or_else(|| format!("argument `{name}` of @main must be {expected}, not `{text}`"))
}

/// `brili` also takes `1e6` and `5.0`. So do we, as far as a float holds every integer.
fn parse_int(text: &str) -> Option<i64> {
    let is_exact = |number: &f64| number.fract() == 0.0 && number.abs() < 2f64.powi(53);
    text.parse().ok().or_else(|| text.parse().ok().filter(is_exact).map(|number| number as i64))
}
