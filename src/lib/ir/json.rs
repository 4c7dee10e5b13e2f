//! JSON into the IR and out of it, a line at a time.
//!
//! The result is the same as going through a [`Program`](crate::Program), but a whole one never exists. That would
//! take more memory than everything else in a filter together.

use std::{fmt, io};

use cranelift_entity::PrimaryMap;
use serde::de::{SeqAccess, Visitor};
use serde::ser::SerializeSeq;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::from_syntax::{Callees, Reader};
use super::{FuncId, Function, Module};
use crate::syntax::json::{self, FunctionKeys, ProgramKeys};
use crate::syntax::{Code, Error, Name};

impl Module {
    pub fn from_json(text: &str) -> Result<Self, Error> {
        let ProgramKeys { functions, imports, extra } = json::parse(text)?;
        let functions = functions.into_iter().map(|ReadFunction(function)| function);
        let mut functions = functions.collect::<Result<PrimaryMap<FuncId, _>, _>>()?;
        let callees = Callees::named(functions.values().map(|function| &function.name));
        functions.values_mut().enumerate().for_each(|(index, function)| callees.admit(index, function));
        Ok(Self { functions, imports, extra })
    }

    /// Leaves the names unique, as they were written.
    pub fn write_json(&mut self, out: impl io::Write) -> io::Result<()> {
        self.functions.values_mut().for_each(Function::settle_names);
        json::write(&*self, out)
    }
}

struct ReadFunction(Result<Function, Error>);

impl<'de> Deserialize<'de> for ReadFunction {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (header, reader) = FunctionKeys::<Reader>::deserialize(deserializer)?.split();
        Ok(Self(reader.finish(&header)))
    }
}

impl<'de> Deserialize<'de> for Reader {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de> Visitor<'de> for Reader {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a sequence")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut lines: A) -> Result<Self, A::Error> {
        while let Some(code) = lines.next_element::<Code>()? {
            self.line(&code);
        }
        Ok(self)
    }
}

impl Serialize for Module {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let functions = Vec::from_iter(self.functions.values().map(|function| Written(Lines(self, function))));
        json::serialize_program(&functions, &self.imports, &self.extra, serializer)
    }
}

struct Written<'a>(Lines<'a>);

impl Serialize for Written<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(lines @ Lines(_, function)) = self;
        json::serialize_function(&function.header(), lines, serializer)
    }
}

struct Lines<'a>(&'a Module, &'a Function);

impl Serialize for Lines<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(module, function) = self;
        let callee_name = |callee: FuncId| -> Name { module.functions[callee].name.clone() };
        let (mut lines, mut written) = (serializer.serialize_seq(None)?, Ok(()));
        for block in function.blocks.keys() {
            function.write_block(block, &callee_name, &mut |code| {
                if written.is_ok() {
                    written = lines.serialize_element(&code);
                }
            });
        }
        written.and_then(|()| lines.end())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::difftest::{Feature, Features, generate};
    use crate::testing::parse;
    use clap::ValueEnum;

    #[test]
    fn a_line_at_a_time_gives_what_a_whole_program_gives() {
        let faulty = ["@f { jmp .nowhere; }", "@f { .a: ret; .a: }", "@f { ret; add; }", "@f {} @f { call @f; }"];
        let generated = (0..30).map(|index| generate(1, index, Features::of(Feature::value_variants())).program);
        for program in generated.chain(faulty.map(parse)) {
            let streamed = Module::from_json(&program.to_json()).map(|mut module| {
                let mut json = Vec::new();
                module.write_json(&mut json).unwrap();
                String::from_utf8(json).unwrap()
            });
            assert_eq!(streamed, Module::from_program(&program).map(|module| module.into_program().to_json()));
        }
    }
}
