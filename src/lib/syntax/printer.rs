//! Writes the text format, as the `Display` of each program type.

use std::fmt::{self, Display, Formatter};

use serde::Deserialize;
use serde_json::Value;

use super::lexer::{ESCAPES, is_identifier};
use super::{Code, Function, Import, Instruction, Literal, Name, Parameter, Program};

/// A name as the text format spells it: bare if it is an identifier, and otherwise in quotes.
pub(crate) struct Spelled<'a>(pub &'a str);

impl Display for Spelled<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if is_identifier(self.0) { f.write_str(self.0) } else { Value::from(self.0).fmt(f) }
    }
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.imports.iter().try_for_each(|import| writeln!(f, "{import}"))?;
        let structs = self.extra.get("structs").and_then(|json| Vec::<Struct>::deserialize(json).ok());
        for Struct { name, mbrs } in structs.unwrap_or_default() {
            writeln!(f, "struct {} = {{", Spelled(&name))?;
            mbrs.iter().try_for_each(|member| writeln!(f, "  {member};"))?;
            writeln!(f, "}}")?;
        }
        self.functions.iter().try_for_each(|function| function.fmt(f))
    }
}

#[derive(Deserialize)]
struct Struct {
    name: Name,
    mbrs: Vec<Parameter>,
}

impl Display for Import {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "from {} import", Value::from(self.path.as_str()))?;
        for (index, function) in self.functions.iter().enumerate() {
            write!(f, "{} @{}", if index == 0 { "" } else { "," }, Spelled(&function.name))?;
            if let Some(alias) = &function.alias {
                write!(f, " as @{}", Spelled(alias))?;
            }
        }
        f.write_str(";")
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "@{}", Spelled(&self.name))?;
        for (index, parameter) in self.args.iter().enumerate() {
            write!(f, "{}{parameter}", if index == 0 { "(" } else { ", " })?;
        }
        if !self.args.is_empty() {
            f.write_str(")")?;
        }
        if let Some(ty) = &self.return_type {
            write!(f, ": {ty}")?;
        }
        f.write_str(" {\n")?;
        for code in &self.instrs {
            writeln!(f, "{}{code}", if matches!(code, Code::Label(_)) { "" } else { "  " })?;
        }
        f.write_str("}\n")
    }
}

impl Display for Parameter {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", Spelled(&self.name), self.ty)
    }
}

impl Display for Code {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Label(label) => write!(f, ".{}:", Spelled(&label.name)),
            Self::Instruction(instruction) => instruction.fmt(f),
        }
    }
}

impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match (&self.dest, &self.ty) {
            (Some(dest), Some(ty)) => write!(f, "{}: {ty} = ", Spelled(dest))?,
            (Some(dest), None) => write!(f, "{} = ", Spelled(dest))?,
            (None, _) => {}
        }
        Spelled(&self.op).fmt(f)?;
        for (sigil, names) in [("@", &self.funcs), ("", &self.args), (".", &self.labels)] {
            names.iter().try_for_each(|name| write!(f, " {sigil}{}", Spelled(name)))?;
        }
        match &self.value {
            Some(literal) if self.op == "const" => write!(f, " {literal};"),
            _ => f.write_str(";"),
        }
    }
}

impl Display for Literal {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(number) => number.fmt(f),
            // `Debug` always shows a point or an exponent, and the fewest digits that read back the same.
            Self::Float(number) => write!(f, "{number:?}"),
            Self::Bool(truth) => truth.fmt(f),
            Self::Char(character) => match ESCAPES.iter().find(|(_, escaped)| escaped == character) {
                Some((letter, _)) => write!(f, "'\\{letter}'"),
                None => write!(f, "'{character}'"),
            },
            Self::Custom(json) => json.fmt(f),
        }
    }
}
