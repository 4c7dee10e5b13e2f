//! The JSON format. Keys are written in sorted order, unknown ones included, so equal programs give equal bytes.

use std::collections::btree_map;
use std::io;
use std::iter::Peekable;

use serde::de::{DeserializeOwned, Error as _};
use serde::ser::{Error as _, SerializeMap};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::{
    Code, Error, Extra, Function, Import, ImportedFunction, Instruction, Label, Literal, Name, Parameter, Position,
    Program, Type,
};

impl Program {
    /// Reads a program from JSON.
    pub fn from_json(json: &str) -> Result<Self, Error> {
        parse(json)
    }

    /// Writes the program as indented JSON with a final newline. Give it a buffered writer.
    pub fn write_json(&self, out: impl io::Write) -> io::Result<()> {
        write(self, out)
    }

    /// The text that [`write_json`](Self::write_json) writes.
    ///
    /// # Panics
    /// If a [`Literal::Float`] is not finite. No reader or pass makes such a literal.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a program with finite literals is valid JSON") + "\n"
    }
}

pub(crate) fn parse<T: DeserializeOwned>(json: &str) -> Result<T, Error> {
    serde_json::from_str(json).or_else(|error| match respell_least_int(json) {
        Some(respelled) => serde_json::from_str(&respelled).map_err(|error| locate(&error, json)),
        None => Err(locate(&error, json)),
    })
}

pub(crate) fn write(program: &impl Serialize, mut out: impl io::Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut out, program)?;
    out.write_all(b"\n")
}

/// JavaScript holds the least integer exactly, but writes only as many digits as it takes to tell floats apart.
pub(super) const LEAST_INT_IN_JAVASCRIPT: &str = "-9223372036854776000";

/// The JSON with that spelling of a value corrected, if it has it. This is done on the text, because once parsed it is
/// the same float as the least integer minus one, which is a fold that did not wrap and must be refused.
fn respell_least_int(json: &str) -> Option<String> {
    let is_value = |&start: &usize| {
        let key = json[..start].trim_end().strip_suffix(':').map(str::trim_end);
        let rest = json[start + LEAST_INT_IN_JAVASCRIPT.len()..].trim_start();
        key.is_some_and(|key| key.ends_with("\"value\"")) && rest.starts_with([',', '}'])
    };
    let mut respelled = None;
    for start in json.match_indices(LEAST_INT_IN_JAVASCRIPT).map(|(start, _)| start).filter(is_value) {
        let digits = start..start + LEAST_INT_IN_JAVASCRIPT.len();
        respelled.get_or_insert_with(|| json.to_string()).replace_range(digits, &i64::MIN.to_string());
    }
    respelled
}

/// serde_json counts columns in bytes, and appends the place to its message.
fn locate(error: &serde_json::Error, json: &str) -> Error {
    let text = error.to_string();
    let cause = text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause);
    let message = match error.classify() {
        serde_json::error::Category::Eof => format!("the JSON ends too soon: {cause}"),
        serde_json::error::Category::Syntax => format!("invalid JSON: {cause}"),
        _ => cause.replace("missing field", "missing key"),
    };
    let line = json.split('\n').nth(error.line().saturating_sub(1)).unwrap_or("");
    let col = line[..line.floor_char_boundary(error.column())].chars().count().max(1);
    Error::in_input(message, Position { row: error.line().max(1) as u32, col: col as u32 })
}

/// Many languages' JSON libraries write an absent list as `null`.
fn null_as_empty<'de, D: Deserializer<'de>, T: Deserialize<'de>>(list: D) -> Result<Vec<T>, D::Error> {
    Option::deserialize(list).map(Option::unwrap_or_default)
}

/// Bril lets `pos` be anything. What is not a row and a column passes through like any unknown key.
#[derive(Deserialize)]
#[serde(untagged)]
enum AnyPosition {
    RowAndColumn(Position),
    Other(Value),
}

fn position_or_extra(pos: Option<AnyPosition>, extra: &mut Extra) -> Option<Position> {
    match pos? {
        AnyPosition::RowAndColumn(position) => Some(position),
        AnyPosition::Other(json) => {
            extra.insert("pos".into(), json);
            None
        }
    }
}

/// A program, whatever its functions are read into.
#[derive(Deserialize)]
#[serde(expecting = "a Bril program: an object with the key `functions`")]
pub(crate) struct ProgramKeys<Function> {
    pub functions: Vec<Function>,
    #[serde(default, deserialize_with = "null_as_empty")]
    pub imports: Vec<Import>,
    #[serde(flatten)]
    pub extra: Extra,
}

impl<'de> Deserialize<'de> for Program {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let ProgramKeys { functions, imports, extra } = ProgramKeys::deserialize(deserializer)?;
        Ok(Self { functions, imports, extra })
    }
}

/// A function, whatever its lines are read into.
#[derive(Deserialize)]
#[serde(expecting = "a function")]
pub(crate) struct FunctionKeys<Lines> {
    name: Name,
    args: Option<Vec<Parameter>>,
    #[serde(rename = "type")]
    return_type: Option<Type>,
    instrs: Lines,
    pos: Option<AnyPosition>,
    #[serde(flatten)]
    extra: Extra,
}

impl<Lines> FunctionKeys<Lines> {
    /// The function without its lines, and the lines.
    pub fn split(self) -> (Function, Lines) {
        let Self { name, args, return_type, instrs, pos, mut extra } = self;
        let pos = position_or_extra(pos, &mut extra);
        (Function { name, args: args.unwrap_or_default(), return_type, instrs: Vec::new(), pos, extra }, instrs)
    }
}

impl<'de> Deserialize<'de> for Function {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (header, instrs) = FunctionKeys::deserialize(deserializer)?.split();
        Ok(Self { instrs, ..header })
    }
}

/// A label and an instruction differ only in which keys they have.
#[derive(Deserialize)]
#[serde(expecting = "a label or an instruction")]
struct CodeKeys {
    label: Option<Name>,
    op: Option<Name>,
    dest: Option<Name>,
    #[serde(rename = "type")]
    ty: Option<Type>,
    args: Option<Vec<Name>>,
    funcs: Option<Vec<Name>>,
    labels: Option<Vec<Name>>,
    value: Option<Literal>,
    pos: Option<AnyPosition>,
    #[serde(flatten)]
    extra: Extra,
}

impl<'de> Deserialize<'de> for Code {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let CodeKeys { label, op, dest, ty, args, funcs, labels, value, pos, mut extra } =
            CodeKeys::deserialize(deserializer)?;
        let pos = position_or_extra(pos, &mut extra);
        let Some(op) = op else {
            let name = label.ok_or_else(|| D::Error::custom("missing key `op` or `label`"))?;
            return Ok(Self::Label(Label { name, pos, extra }));
        };
        extra.extend(label.map(|name| ("label".into(), name.as_str().into())));
        let [args, funcs, labels] = [args, funcs, labels].map(Option::unwrap_or_default);
        let instruction = Instruction { op, dest, ty, args, funcs, labels, value, pos, extra };
        match instruction.literal_fault() {
            Some(fault) => Err(D::Error::custom(fault)),
            None => Ok(instruction.into()),
        }
    }
}

impl<'de> Deserialize<'de> for Literal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer).map(Self::from_json)
    }
}

impl Literal {
    pub(super) fn from_json(json: Value) -> Self {
        let known = match &json {
            Value::Bool(truth) => Some(Self::Bool(*truth)),
            Value::Number(number) => number.as_i64().map(Self::Int).or(number.as_f64().map(Self::Float)),
            Value::String(text) => text.parse().ok().map(Self::Char),
            _ => None,
        };
        known.unwrap_or_else(|| Self::Custom(Box::new(json)))
    }
}

impl Serialize for Literal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Int(number) => serializer.serialize_i64(*number),
            Self::Float(number) if number.is_finite() => serializer.serialize_f64(*number),
            Self::Float(number) => Err(S::Error::custom(format!("JSON cannot hold the literal {number}"))),
            Self::Bool(truth) => serializer.serialize_bool(*truth),
            Self::Char(character) => serializer.serialize_char(*character),
            Self::Custom(json) => json.serialize(serializer),
        }
    }
}

/// Writes one object. The caller gives the known keys in sorted order, and the extra ones are merged in between.
struct Object<'a, M> {
    map: M,
    extra: Peekable<btree_map::Iter<'a, String, Value>>,
}

fn object<S: Serializer>(serializer: S, extra: &Extra) -> Result<Object<'_, S::SerializeMap>, S::Error> {
    Ok(Object { map: serializer.serialize_map(None)?, extra: extra.iter().peekable() })
}

impl<M: SerializeMap> Object<'_, M> {
    fn key(&mut self, key: &str, value: &(impl Serialize + ?Sized)) -> Result<(), M::Error> {
        while let Some((earlier, value)) = self.extra.next_if(|(extra, _)| extra.as_str() < key) {
            self.map.serialize_entry(earlier, value)?;
        }
        self.map.serialize_entry(key, value)
    }

    fn optional(&mut self, key: &str, value: &Option<impl Serialize>) -> Result<(), M::Error> {
        value.as_ref().map_or(Ok(()), |value| self.key(key, value))
    }

    fn list(&mut self, key: &str, items: &[impl Serialize]) -> Result<(), M::Error> {
        if items.is_empty() { Ok(()) } else { self.key(key, items) }
    }

    fn end(mut self) -> Result<M::Ok, M::Error> {
        self.extra.try_for_each(|(key, value)| self.map.serialize_entry(key, value))?;
        self.map.end()
    }
}

impl Serialize for Program {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize_program(&self.functions, &self.imports, &self.extra, serializer)
    }
}

pub(crate) fn serialize_program<S: Serializer>(
    functions: &[impl Serialize],
    imports: &[Import],
    extra: &Extra,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut object = object(serializer, extra)?;
    object.key("functions", functions)?;
    object.list("imports", imports)?;
    object.end()
}

impl Serialize for Import {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = object(serializer, &self.extra)?;
        object.key("functions", &self.functions)?;
        object.key("path", &self.path)?;
        object.end()
    }
}

impl Serialize for ImportedFunction {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = object(serializer, &self.extra)?;
        object.optional("alias", &self.alias)?;
        object.key("name", &self.name)?;
        object.end()
    }
}

impl Serialize for Function {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize_function(self, &self.instrs, serializer)
    }
}

pub(crate) fn serialize_function<S: Serializer>(
    header: &Function,
    lines: &impl Serialize,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut object = object(serializer, &header.extra)?;
    object.list("args", &header.args)?;
    object.key("instrs", lines)?;
    object.key("name", &header.name)?;
    object.optional("pos", &header.pos)?;
    object.optional("type", &header.return_type)?;
    object.end()
}

impl Serialize for Parameter {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = object(serializer, &self.extra)?;
        object.key("name", &self.name)?;
        object.key("type", &self.ty)?;
        object.end()
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Instruction(instruction) => instruction.serialize(serializer),
            Self::Label(label) => {
                let mut object = object(serializer, &label.extra)?;
                object.key("label", &label.name)?;
                object.optional("pos", &label.pos)?;
                object.end()
            }
        }
    }
}

impl Serialize for Instruction {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = object(serializer, &self.extra)?;
        object.list("args", &self.args)?;
        object.optional("dest", &self.dest)?;
        object.list("funcs", &self.funcs)?;
        object.list("labels", &self.labels)?;
        object.key("op", &self.op)?;
        object.optional("pos", &self.pos)?;
        object.optional("type", &self.ty)?;
        object.optional("value", &self.value)?;
        object.end()
    }
}
