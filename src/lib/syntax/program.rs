//! Programs, functions and instructions: one Rust type for each kind of JSON object.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Name, Type};

/// The keys of a JSON object that brilkit does not interpret. Every filter passes them through.
pub type Extra = BTreeMap<String, serde_json::Value>;

/// A whole Bril program. `Display` gives the text format.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    /// The functions, in the order of the file.
    pub functions: Vec<Function>,
    /// The functions that other files provide.
    pub imports: Vec<Import>,
    /// Any other keys.
    pub extra: Extra,
}

/// `from "path" import @a, @b as @c;`
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(expecting = "an import")]
pub struct Import {
    /// The file, relative to the importing one or to a search folder.
    pub path: String,
    /// What is taken from it.
    pub functions: Vec<ImportedFunction>,
    /// Any other keys.
    #[serde(flatten)]
    pub extra: Extra,
}

/// One function of an [`Import`].
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(expecting = "an imported function")]
pub struct ImportedFunction {
    /// Its name in the file that defines it.
    pub name: Name,
    /// Its name here, if that differs.
    pub alias: Option<Name>,
    /// Any other keys.
    #[serde(flatten)]
    pub extra: Extra,
}

impl ImportedFunction {
    /// The name that the importing program calls it by.
    pub fn local_name(&self) -> &Name {
        self.alias.as_ref().unwrap_or(&self.name)
    }
}

/// A function definition.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    /// The name, without `@`.
    pub name: Name,
    /// The parameters.
    pub args: Vec<Parameter>,
    /// The type of the result, if there is one.
    pub return_type: Option<Type>,
    /// The labels and instructions.
    pub instrs: Vec<Code>,
    /// Where the function starts in its source text.
    pub pos: Option<Position>,
    /// Any other keys.
    pub extra: Extra,
}

impl Function {
    /// The instructions, without the labels.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.instrs.iter().filter_map(|code| match code {
            Code::Instruction(instruction) => Some(instruction),
            Code::Label(_) => None,
        })
    }

    /// The instructions, without the labels, to be changed in place.
    pub fn instructions_mut(&mut self) -> impl Iterator<Item = &mut Instruction> {
        self.instrs.iter_mut().filter_map(|code| match code {
            Code::Instruction(instruction) => Some(instruction),
            Code::Label(_) => None,
        })
    }

    pub(crate) fn clear_positions(&mut self) {
        let lines = self.instrs.iter_mut().map(|code| match code {
            Code::Label(Label { pos, extra, .. }) | Code::Instruction(Instruction { pos, extra, .. }) => (pos, extra),
        });
        for (pos, extra) in lines.chain([(&mut self.pos, &mut self.extra)]) {
            *pos = None;
            extra.remove("pos");
        }
    }
}

/// A parameter of a function.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(expecting = "a parameter")]
pub struct Parameter {
    /// The variable that receives the argument.
    pub name: Name,
    /// Its type.
    #[serde(rename = "type")]
    pub ty: Type,
    /// Any other keys.
    #[serde(flatten)]
    pub extra: Extra,
}

impl Parameter {
    /// A parameter with no extra keys.
    pub fn new(name: impl Into<Name>, ty: Type) -> Self {
        Self { name: name.into(), ty, extra: Extra::new() }
    }
}

/// One line of a function's body.
#[derive(Clone, Debug, PartialEq)]
pub enum Code {
    /// A place to jump to.
    Label(Label),
    /// Something to execute.
    Instruction(Instruction),
}

impl Code {
    /// A label with no position and no extra keys.
    pub fn label(name: impl Into<Name>) -> Self {
        Self::Label(Label { name: name.into(), ..Label::default() })
    }

    /// Where the line stands in its source text.
    pub fn pos(&self) -> Option<Position> {
        match self {
            Self::Label(label) => label.pos,
            Self::Instruction(instruction) => instruction.pos,
        }
    }
}

impl From<Instruction> for Code {
    fn from(instruction: Instruction) -> Self {
        Self::Instruction(instruction)
    }
}

/// `.name:`
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Label {
    /// The name, without the dot.
    pub name: Name,
    /// Where the label stands in its source text.
    pub pos: Option<Position>,
    /// Any other keys.
    pub extra: Extra,
}

/// `dest: ty = op funcs args labels;`, where only `op` is always there.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instruction {
    /// The opcode.
    pub op: Name,
    /// The variable assigned.
    pub dest: Option<Name>,
    /// The type of `dest`.
    pub ty: Option<Type>,
    /// The variables read.
    pub args: Vec<Name>,
    /// The functions named.
    pub funcs: Vec<Name>,
    /// The labels named.
    pub labels: Vec<Name>,
    /// The literal of a `const`.
    pub value: Option<Literal>,
    /// Where the instruction starts in its source text.
    pub pos: Option<Position>,
    /// Any other keys.
    pub extra: Extra,
}

impl Instruction {
    /// `op args;`
    pub fn effect<A: Into<Name>>(op: &str, args: impl IntoIterator<Item = A>) -> Self {
        Self { op: op.into(), args: args.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// `dest: ty = op args;`
    pub fn assign<A: Into<Name>>(dest: impl Into<Name>, ty: Type, op: &str, args: impl IntoIterator<Item = A>) -> Self {
        Self { dest: Some(dest.into()), ty: Some(ty), ..Self::effect(op, args) }
    }

    /// `dest: ty = const value;`
    pub fn constant(dest: impl Into<Name>, ty: Type, value: Literal) -> Self {
        Self { op: "const".into(), dest: Some(dest.into()), ty: Some(ty), value: Some(value), ..Self::default() }
    }

    /// Why the literal cannot have the instruction's type. A reader gives an integer that needs more than 64 bits
    /// as a float, which is right for the type `float` alone.
    pub(super) fn literal_fault(&self) -> Option<String> {
        match (&self.value, &self.ty) {
            (Some(Literal::Float(number)), Some(Type::Int)) if number.abs() >= 2f64.powi(63) => {
                Some("the literal is out of range for `int`, which has 64 bits".into())
            }
            _ => None,
        }
    }
}

/// The value of a `const`, as written: `x: float = const 1;` holds `Int(1)`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Literal {
    /// A whole number that fits 64 bits.
    Int(i64),
    /// Any other number. It must be finite, since JSON has no others.
    Float(f64),
    /// `true` or `false`.
    Bool(bool),
    /// A string of one character.
    Char(char),
    /// A value of a home-made type.
    Custom(Box<serde_json::Value>),
}

/// A place in a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(expecting = "a position: an object with the keys `row` and `col`")]
pub struct Position {
    /// The character within the line, from 1.
    pub col: u32,
    /// The line, from 1.
    pub row: u32,
}

impl Program {
    /// Forgets every source position.
    pub fn clear_positions(&mut self) {
        self.functions.iter_mut().for_each(Function::clear_positions);
    }

    /// The number of instructions in the text; labels are not instructions.
    pub fn instruction_count(&self) -> usize {
        self.functions.iter().map(|function| function.instructions().count()).sum()
    }
}
