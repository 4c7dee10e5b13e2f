//! Reads attributes, linkage and metadata.
//!
//! Most of these only inform an optimiser or a linker, and are passed over. They are listed by
//! name, so a word that might mean something else is refused.

use super::Parser;
use super::tokens::{Kind, Token};
use crate::llvm::read::Error;
use crate::llvm::read::module::Attributes;

/// Linkage, visibility and calling conventions.
const LINKAGE: &[&str] = &[
    "dso_local",
    "private",
    "internal",
    "unnamed_addr",
    "local_unnamed_addr",
    "external",
    "fastcc",
    "ccc",
    "coldcc",
    "tailcc",
    "preserve_mostcc",
    "preserve_allcc",
    "preserve_nonecc",
    "available_externally",
    "linkonce",
    "linkonce_odr",
    "weak",
    "weak_odr",
    "common",
    "appending",
    "extern_weak",
    "dso_preemptable",
    "default",
    "hidden",
    "protected",
    "dllimport",
    "dllexport",
    "thread_local",
    "externally_initialized",
];

const PARAMETER_ATTRIBUTES: &[&str] = &[
    "nonnull",
    "dereferenceable",
    "nocapture",
    "captures",
    "readonly",
    "writeonly",
    "readnone",
    "zeroext",
    "signext",
    "noext",
    "noalias",
    "range",
    "immarg",
    "returned",
    "dereferenceable_or_null",
    "nofree",
    "inreg",
    "nest",
    "nofpclass",
    "alignstack",
    "allocalign",
    "allocptr",
    "writable",
    "initializes",
    "dead_on_unwind",
    "dead_on_return",
    "elementtype",
];

const FUNCTION_ATTRIBUTES: &[&str] = &[
    "unnamed_addr",
    "local_unnamed_addr",
    "alignstack",
    "allockind",
    "allocsize",
    "alwaysinline",
    "argmemonly",
    "builtin",
    "cold",
    "convergent",
    "hot",
    "inaccessiblemem_or_argmemonly",
    "inaccessiblememonly",
    "inlinehint",
    "memory",
    "minsize",
    "mustprogress",
    "nobuiltin",
    "nocallback",
    "nocreateundeforpoison",
    "noduplicate",
    "nofree",
    "noimplicitfloat",
    "noinline",
    "nomerge",
    "nonlazybind",
    "noprofile",
    "norecurse",
    "noredzone",
    "noreturn",
    "nosync",
    "nounwind",
    "optdebug",
    "optnone",
    "optsize",
    "readnone",
    "readonly",
    "speculatable",
    "ssp",
    "sspreq",
    "sspstrong",
    "strictfp",
    "uwtable",
    "vscale_range",
    "willreturn",
    "writeonly",
];

impl<'t> Parser<'t> {
    pub(super) fn skip_linkage(&mut self) -> Result<(), Error> {
        while self.skip_one_of(LINKAGE)? {}
        Ok(())
    }

    /// The attributes of a parameter, an argument or a result.
    pub(super) fn attributes(&mut self) -> Result<Attributes, Error> {
        let mut attributes = Attributes::default();
        loop {
            let word = self.tokens.current.text;
            match word {
                "noundef" => attributes.noundef = self.tokens.eat("noundef"),
                "align" => attributes.align = self.alignment()?,
                "byval" | "sret" => {
                    self.tokens.advance();
                    self.tokens.expect("(")?;
                    let ty = Some(self.any_type()?);
                    self.tokens.expect(")")?;
                    *(if word == "byval" { &mut attributes.byval } else { &mut attributes.sret }) = ty;
                }
                "byref" | "inalloca" | "preallocated" | "swifterror" => {
                    return Err(self.unsupported(&format!("the attribute {}", self.tokens.current.describe())));
                }
                _ if self.skip_one_of(PARAMETER_ATTRIBUTES)? || self.skip_string_attribute()? => {}
                _ => return Ok(attributes),
            }
        }
    }

    /// What follows the parameters of a function or the arguments of a call.
    pub(super) fn skip_function_attributes(&mut self) -> Result<(), Error> {
        loop {
            let word = self.tokens.current.text;
            match word {
                _ if self.tokens.at_kind(Kind::AttributeGroup) => drop(self.tokens.advance()),
                "align" => drop(self.alignment()?),
                "personality" => return Err(self.unsupported("exception handling (avoid it with -fno-exceptions)")),
                "gc" | "prefix" | "prologue" | "addrspace" => {
                    return Err(self.unsupported(&self.tokens.current.describe()));
                }
                _ if self.skip_one_of(FUNCTION_ATTRIBUTES)?
                    || self.skip_string_attribute()?
                    || self.skip_placement()? => {}
                _ => return Ok(()),
            }
        }
    }

    /// Passes one of the clauses that tell a linker where to put something.
    pub(super) fn skip_placement(&mut self) -> Result<bool, Error> {
        if self.tokens.eat("section") || self.tokens.eat("partition") || self.tokens.eat("code_model") {
            self.tokens.expect_kind(Kind::String, "a string")?;
            return Ok(true);
        }
        self.skip_one_of(&["comdat"])
    }

    /// `align 8` or `align(8)`.
    pub(super) fn alignment(&mut self) -> Result<u64, Error> {
        self.tokens.expect("align")?;
        let bracketed = self.tokens.eat("(");
        let token = self.tokens.current;
        let align: u64 = self.tokens.number("an alignment")?;
        if !align.is_power_of_two() || align > 1 << 32 {
            return Err(self.tokens.error(token, "an alignment must be a power of two, at most 2^32"));
        }
        if bracketed {
            self.tokens.expect(")")?;
        }
        Ok(align)
    }

    /// Passes one `!kind !7`, and gives its kind.
    pub(super) fn attachment(&mut self) -> Result<Token<'t>, Error> {
        let kind = self.tokens.expect_kind(Kind::Metadata, "metadata")?;
        self.skip_metadata()?;
        Ok(kind)
    }

    /// Passes `!7`, `!{...}` or `!DILocation(...)`.
    pub(super) fn skip_metadata(&mut self) -> Result<(), Error> {
        let token = self.tokens.expect_kind(Kind::Metadata, "a metadata node")?;
        if token.text[1..].starts_with(|first: char| first.is_ascii_digit()) {
            self.metadata_used.entry(token.text).or_insert(token);
            return Ok(());
        }
        self.tokens.skip_group()
    }

    /// Passes one of these words, with anything that it has in parentheses.
    fn skip_one_of(&mut self, words: &[&str]) -> Result<bool, Error> {
        if !self.tokens.at_kind(Kind::Word) || !words.contains(&self.tokens.current.text) {
            return Ok(false);
        }
        self.tokens.advance();
        if self.tokens.at("(") {
            self.tokens.skip_group()?;
        }
        Ok(true)
    }

    /// Passes `"key"` or `"key"="value"`.
    fn skip_string_attribute(&mut self) -> Result<bool, Error> {
        if !self.tokens.at_kind(Kind::String) {
            return Ok(false);
        }
        self.tokens.advance();
        if self.tokens.eat("=") {
            self.tokens.expect_kind(Kind::String, "the value of an attribute")?;
        }
        Ok(true)
    }
}
