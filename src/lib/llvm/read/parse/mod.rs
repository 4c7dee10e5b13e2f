//! Recursive descent over LLVM text.
//!
//! A global, function or named type may be used before its definition, so a first pass over the
//! tokens only notes where they are. The parser checks what it needs in order to build the module:
//! that names are defined once, and that each operand has the type written before it. The rest is
//! the verifier's job.

mod attributes;
mod body;
mod constants;
pub(super) mod debug_info;
mod operations;
mod tokens;
mod types;

use cranelift_entity::{EntityRef, PrimaryMap};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use self::body::Scope;
use self::tokens::{Kind, Name, Token, Tokens};
use self::types::NamedType;
use super::Error;
use super::intrinsic::Intrinsic;
use super::module::{Constant, Function, FunctionId, Global, GlobalId, Module, Parameter};
use super::target::Target;
use super::types::TypeId;

pub(super) fn parse(text: &str) -> Result<Module, Error> {
    if text.starts_with("BC") {
        return Err(Error::on_line(1, "this is LLVM bitcode, not text: give clang or opt the flag -S"));
    }
    let mut parser = Parser {
        tokens: Tokens::new(text),
        module: Module {
            debug_info: debug_info::DebugInfo::of(text),
            has_optnone: text.contains(" optnone "),
            ..Module::default()
        },
        constants: IndexSet::default(),
        symbols: FxHashMap::default(),
        named_types: FxHashMap::default(),
        metadata_used: IndexMap::default(),
        metadata_defined: FxHashSet::default(),
        scope: Scope::default(),
        depth: 0,
    };
    parser.find_definitions()?;
    while !parser.tokens.at_kind(Kind::End) {
        parser.top_level()?;
    }
    parser.finish()
}

#[derive(Clone, Copy, PartialEq)]
enum Symbol {
    Global(GlobalId),
    Function(FunctionId),
}

struct Parser<'t> {
    tokens: Tokens<'t>,
    module: Module,
    constants: IndexSet<Constant, FxBuildHasher>,
    symbols: FxHashMap<Name, Symbol>,
    named_types: FxHashMap<Name, NamedType<'t>>,
    /// The first use of each numbered node that is attached to something.
    metadata_used: IndexMap<&'t str, Token<'t>, FxBuildHasher>,
    metadata_defined: FxHashSet<&'t str>,
    /// The names of the function being read.
    scope: Scope<'t>,
    /// How many types and constants enclose the current token.
    depth: u32,
}

impl<'t> Parser<'t> {
    /// Numbers the globals and functions, and notes where each named type is defined.
    fn find_definitions(&mut self) -> Result<(), Error> {
        let mut tokens = self.tokens.clone();
        let (mut globals, mut functions) = (0, 0);
        let (mut in_header, mut depth) = (false, 0_usize);
        while !tokens.at_kind(Kind::End) {
            let token = tokens.advance();
            let repeated = match token.kind {
                Kind::Open | Kind::Close => {
                    depth = if token.kind == Kind::Open { depth + 1 } else { depth.saturating_sub(1) };
                    false
                }
                Kind::Word if matches!(token.text, "define" | "declare") => {
                    (in_header, depth) = (true, 0);
                    false
                }
                Kind::Global if in_header => {
                    (in_header, functions) = (false, functions + 1);
                    self.symbols.insert(token.name(), Symbol::Function(FunctionId::new(functions - 1))).is_some()
                }
                Kind::Global if tokens.at("=") => {
                    globals += 1;
                    self.symbols.insert(token.name(), Symbol::Global(GlobalId::new(globals - 1))).is_some()
                }
                Kind::Local if depth == 0 && tokens.at("=") && tokens.next.text == "type" => {
                    self.named_types.insert(token.name(), NamedType::Unread(Box::new(tokens.clone()))).is_some()
                }
                _ => false,
            };
            if repeated {
                return Err(tokens.error(token, format!("{} is defined twice", token.describe())));
            }
        }
        Ok(())
    }

    fn top_level(&mut self) -> Result<(), Error> {
        let token = self.tokens.current;
        match (token.kind, token.text) {
            (Kind::Global, _) => self.global(),
            (Kind::Word, "define" | "declare") => self.function(),
            (Kind::Local, _) => {
                self.tokens.advance();
                self.type_definition().map(drop)
            }
            (Kind::Metadata, _) => {
                self.tokens.advance();
                self.metadata_defined.insert(token.text);
                self.tokens.expect("=")?;
                self.tokens.eat("distinct");
                self.skip_metadata()
            }
            (Kind::Word, "attributes") => {
                self.tokens.advance();
                self.tokens.expect_kind(Kind::AttributeGroup, "the number of an attribute group")?;
                self.tokens.expect("=")?;
                self.tokens.skip_group()
            }
            (Kind::Word, "source_filename" | "target") => self.setting(),
            (Kind::Word, comdat) if comdat.starts_with('$') => {
                self.tokens.advance();
                if comdat == "$" {
                    self.tokens.expect_kind(Kind::String, "the name of a comdat")?;
                }
                self.tokens.expect("=")?;
                self.tokens.expect("comdat")?;
                self.tokens.expect_kind(Kind::Word, "a kind of comdat").map(drop)
            }
            (Kind::Word, "module") => Err(self.unsupported("assembly in `module asm`")),
            (Kind::Open, "{") => Err(self.tokens.error(token, "expected LLVM text, but this looks like JSON")),
            _ => Err(self.tokens.expected("an LLVM function, global, type or metadata")),
        }
    }

    /// `source_filename`, `target triple` or `target datalayout`.
    fn setting(&mut self) -> Result<(), Error> {
        self.tokens.eat("target");
        if !matches!(self.tokens.current.text, "source_filename" | "triple" | "datalayout") {
            return Err(self.tokens.expected("`triple` or `datalayout`"));
        }
        let key = self.tokens.advance();
        self.tokens.expect("=")?;
        let value = self.tokens.expect_kind(Kind::String, "a string")?;
        self.module.is_from_llvm |= key.text == "source_filename";
        if key.text == "triple" {
            self.module.target = Target::of(value.text.trim_matches('"'));
        }
        let foreign = |rule: &&str| {
            let fields: Vec<_> = rule.split(':').collect();
            matches!(fields[..], ["E"]) || matches!(fields[..], ["p" | "p0" | "i64" | "f64", bits, ..] if bits != "64")
        };
        match value.text.trim_matches('"').split('-').find(foreign) {
            Some(rule) if key.text == "datalayout" => Err(self.tokens.error(
                value,
                format!("the data layout `{rule}` is not supported: compile for a 64-bit little-endian target, as with --target=x86_64-linux-gnu"),
            )),
            _ => Ok(()),
        }
    }

    fn global(&mut self) -> Result<(), Error> {
        let token = self.tokens.advance();
        self.tokens.expect("=")?;
        let name = self.claim(token, Symbol::Global(self.module.globals.next_key()))?;
        if matches!(name.text.as_str(), "llvm.global_ctors" | "llvm.global_dtors") {
            let message = format!("constructors and destructors ({}) are not supported", token.describe());
            return Err(self.tokens.error(token, message));
        }
        let external = self.tokens.at("external") || self.tokens.at("extern_weak");
        self.skip_linkage()?;
        let constant = match self.tokens.current.text {
            "constant" => true,
            "global" => false,
            "alias" | "ifunc" | "addrspace" => return Err(self.unsupported(&self.tokens.current.describe())),
            _ => return Err(self.tokens.expected("`global` or `constant`")),
        };
        self.tokens.advance();
        let ty = if external { self.any_type()? } else { self.sized_type()? };
        if self.module.types.packs_bits(ty) && !external {
            return Err(self.unsupported("a global that holds a vector whose lanes are not whole bytes"));
        }
        let initializer = if external { None } else { Some(self.constant(ty)?) };
        let mut align = self.module.types.align(ty);
        while self.tokens.eat(",") {
            if self.tokens.at("align") {
                align = self.alignment()?;
            } else if self.tokens.at_kind(Kind::Metadata) {
                self.attachment()?;
            } else if !self.skip_placement()? {
                return Err(self.tokens.expected("an alignment, a section or metadata"));
            }
        }
        if self.tokens.at_kind(Kind::AttributeGroup) {
            self.tokens.advance();
        }
        self.module.globals.push(Global { name: name.text, ty, initializer, constant, align, line: token.line });
        Ok(())
    }

    fn function(&mut self) -> Result<(), Error> {
        let defined = self.tokens.advance().text == "define";
        while self.tokens.at_kind(Kind::Metadata) {
            self.attachment()?;
        }
        self.skip_linkage()?;
        let returns_noundef = self.attributes()?.noundef;
        let returns = if defined { self.result_type()? } else { self.any_type()? };
        let token = self.tokens.expect_kind(Kind::Global, "the name of a function")?;
        let name = self.claim(token, Symbol::Function(self.module.functions.next_key()))?.text;
        if defined && name.starts_with("llvm.") {
            return Err(self.tokens.error(token, "an intrinsic cannot be defined"));
        }
        self.scope = Scope::default();
        let (parameters, variadic) = self.parameters(defined)?;
        self.skip_function_attributes()?;
        let (mut values, mut blocks) = (PrimaryMap::new(), PrimaryMap::new());
        if defined {
            while self.tokens.at_kind(Kind::Metadata) {
                self.attachment()?;
            }
            (values, blocks) = self.body()?;
        }
        let (intrinsic, line) = (Intrinsic::named(&name), token.line);
        let function =
            Function { name, returns, returns_noundef, parameters, variadic, intrinsic, values, blocks, line };
        self.module.functions.push(function);
        Ok(())
    }

    /// A list of parameters, and whether it ends in `...`.
    fn parameters(&mut self, defined: bool) -> Result<(Vec<Parameter>, bool), Error> {
        self.tokens.expect("(")?;
        let mut parameters = Vec::new();
        while !self.tokens.eat(")") {
            if !parameters.is_empty() {
                self.tokens.expect(",")?;
            }
            if self.tokens.eat("...") {
                self.tokens.expect(")")?;
                return Ok((parameters, true));
            }
            let start = self.tokens.current;
            let ty = if defined { self.value_type()? } else { self.any_type()? };
            if ty == TypeId::VOID {
                return Err(self.tokens.error(start, "a parameter cannot be `void`"));
            }
            parameters.push(Parameter { ty, attributes: self.attributes()? });
            let name = self.tokens.at_kind(Kind::Local).then(|| self.tokens.advance());
            if defined {
                self.define_value(name, start, ty)?;
            }
        }
        Ok((parameters, false))
    }

    /// Checks that the first pass gave this definition the id that it is about to get. The two
    /// differ only when a stray definition stands inside brackets that the parser skips.
    fn claim(&self, token: Token, symbol: Symbol) -> Result<Name, Error> {
        let name = token.name();
        if self.symbols.get(&name) != Some(&symbol) {
            return Err(self.tokens.error(token, "a misplaced definition comes before this one"));
        }
        Ok(name)
    }

    fn finish(mut self) -> Result<Module, Error> {
        if self.symbols.len() != self.module.globals.len() + self.module.functions.len() {
            return Err(self.tokens.error(self.tokens.current, "a misplaced definition comes before the end"));
        }
        if let Some(&token) = self.metadata_used.values().find(|token| !self.metadata_defined.contains(token.text)) {
            return Err(self.undefined(token));
        }
        self.module.constants = self.constants.into_iter().collect();
        Ok(self.module)
    }

    /// Runs a rule that may call itself, within a bound on the depth.
    fn nested<T>(&mut self, limit: u32, rule: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        if self.depth > limit {
            let message = "a type or constant is nested more than 64 deep, or contains itself";
            return Err(self.tokens.error(self.tokens.current, message));
        }
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    /// The items of a list, up to and including its closing bracket.
    fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        let mut items = Vec::new();
        while !self.tokens.eat(close) {
            if !items.is_empty() && !self.tokens.eat(",") {
                return Err(self.tokens.expected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn undefined(&self, token: Token) -> Error {
        self.tokens.error(token, format!("{} is not defined", token.describe()))
    }

    /// Refuses what starts at the current token.
    fn unsupported(&self, what: &str) -> Error {
        self.tokens.error(self.tokens.current, format!("{what} is not supported"))
    }
}
