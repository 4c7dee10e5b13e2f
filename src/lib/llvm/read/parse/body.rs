//! Reads the body of a function: its names, blocks, phis and terminators.
//!
//! A value or block gets its id when it is first mentioned, which may be before its definition.
//! Blocks are renumbered at the end into the order of the text.

use std::collections::hash_map::Entry;

use compact_str::{CompactString, ToCompactString};
use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use super::Parser;
use super::tokens::{Kind, Name, Token};
use crate::llvm::read::Error;
use crate::llvm::read::instruction::{Instruction, Operand, Operation, Phi, Terminator};
use crate::llvm::read::module::{Block, BlockId, ConstantKind, ValueId, ValueInfo};
use crate::llvm::read::types::TypeId;

type Body = (PrimaryMap<ValueId, ValueInfo>, PrimaryMap<BlockId, Block>);

/// Values and blocks share one namespace.
#[derive(Clone, Copy)]
enum Local {
    Value(ValueId),
    Block(BlockId),
}

#[derive(Default)]
pub(super) struct Scope<'t> {
    names: FxHashMap<Name, Local>,
    values: PrimaryMap<ValueId, ValueInfo>,
    /// For each value and block that is not yet defined, its first use.
    awaited_values: FxHashMap<ValueId, Token<'t>>,
    awaited_blocks: FxHashMap<BlockId, Token<'t>>,
    /// The place of each block in the text, by the id that it got when first mentioned.
    positions: SecondaryMap<BlockId, u32>,
    block_count: u32,
    next_number: u64,
}

impl<'t> Parser<'t> {
    pub(super) fn body(&mut self) -> Result<Body, Error> {
        self.tokens.expect("{")?;
        let mut blocks = PrimaryMap::new();
        loop {
            let name = self.define_block(blocks.next_key())?;
            blocks.push(self.block(name)?);
            if self.tokens.eat("}") {
                break;
            }
        }
        let scope = std::mem::take(&mut self.scope);
        let awaited = scope.awaited_values.values().chain(scope.awaited_blocks.values());
        if let Some(&token) = awaited.min_by_key(|token| (token.line, token.text)) {
            return Err(self.undefined(token));
        }
        let renumber = |block: &mut BlockId| *block = BlockId::from_u32(scope.positions[*block]);
        for block in blocks.values_mut() {
            block.phis.iter_mut().flat_map(|phi| &mut phi.inputs).for_each(|(from, _)| renumber(from));
            match &mut block.terminator {
                Terminator::Return(_) | Terminator::Unreachable => {}
                Terminator::Jump(target) => renumber(target),
                Terminator::Branch { if_true, if_false, .. } => [if_true, if_false].into_iter().for_each(renumber),
                Terminator::Switch { default, cases, .. } => {
                    cases.iter_mut().map(|(_, target)| target).chain([default]).for_each(renumber);
                }
            }
        }
        Ok((scope.values, blocks))
    }

    fn block(&mut self, name: CompactString) -> Result<Block, Error> {
        let (mut phis, mut instructions) = (Vec::new(), Vec::new());
        loop {
            let start = self.tokens.current;
            if self.tokens.at_kind(Kind::DebugRecord) {
                self.tokens.advance();
                self.tokens.skip_group()?;
            } else if self.tokens.at_kind(Kind::Label) || self.tokens.at("}") {
                return Err(self.tokens.error(start, format!("the block `%{name}` ends without a terminator")));
            } else if let Some(terminator) = self.terminator()? {
                self.attachments()?;
                instructions.shrink_to_fit();
                return Ok(Block { name, phis, instructions, terminator, terminator_line: start.line });
            } else {
                let result = self.tokens.at_kind(Kind::Local).then(|| self.tokens.advance());
                if result.is_some() {
                    self.tokens.expect("=")?;
                }
                if !self.tokens.eat("phi") {
                    instructions.extend(self.instruction(result, start)?);
                } else if instructions.is_empty() {
                    phis.push(self.phi(result, start)?);
                } else {
                    return Err(self.tokens.error(start, "a phi must come before the other instructions of its block"));
                }
            }
        }
    }

    fn phi(&mut self, result: Option<Token<'t>>, start: Token<'t>) -> Result<Phi, Error> {
        self.skip_fast_math_flags();
        let ty = self.value_type()?;
        let mut inputs = Vec::new();
        let mut more = self.tokens.at("[");
        while more {
            self.tokens.expect("[")?;
            let value = self.operand(ty)?;
            self.tokens.expect(",")?;
            inputs.push((self.block_name()?, value));
            self.tokens.expect("]")?;
            more = self.tokens.eat_list_comma();
        }
        self.attachments()?;
        Ok(Phi { result: self.define_value(result, start, ty)?, inputs, line: start.line })
    }

    /// Gives nothing for a call that only carries metadata.
    fn instruction(&mut self, result: Option<Token<'t>>, start: Token<'t>) -> Result<Option<Instruction>, Error> {
        let (mut operation, ty) = self.operation()?;
        let marked_noundef = self.attachments()?;
        if let Some(Operation::Load { noundef, .. }) = &mut operation {
            *noundef = marked_noundef;
        }
        let result = match (result, ty) {
            (None, TypeId::VOID) => None,
            (Some(_), TypeId::VOID) => return Err(self.tokens.error(start, "this instruction has no result to name")),
            _ => Some(self.define_value(result, start, ty)?),
        };
        Ok(operation.map(|operation| Instruction { result, operation, line: start.line }))
    }

    /// Passes the metadata after an instruction, and tells whether `!noundef` is among it.
    fn attachments(&mut self) -> Result<bool, Error> {
        let mut noundef = false;
        while self.tokens.eat(",") {
            noundef |= self.attachment()?.text == "!noundef";
        }
        Ok(noundef)
    }

    fn terminator(&mut self) -> Result<Option<Terminator>, Error> {
        Ok(Some(if self.tokens.eat("ret") {
            Terminator::Return(if self.tokens.eat("void") { None } else { Some(self.typed_operand()?.1) })
        } else if self.tokens.eat("br") {
            if self.tokens.at("label") {
                return Ok(Some(Terminator::Jump(self.label()?)));
            }
            let (_, condition) = self.typed_operand()?;
            self.tokens.expect(",")?;
            let if_true = self.label()?;
            self.tokens.expect(",")?;
            Terminator::Branch { condition, if_true, if_false: self.label()? }
        } else if self.tokens.eat("switch") {
            self.switch()?
        } else if self.tokens.eat("unreachable") {
            Terminator::Unreachable
        } else {
            return Ok(None);
        }))
    }

    fn switch(&mut self) -> Result<Terminator, Error> {
        let (ty, value) = self.typed_operand()?;
        self.tokens.expect(",")?;
        let default = self.label()?;
        self.tokens.expect("[")?;
        let mut cases = Vec::new();
        while !self.tokens.eat("]") {
            let start = self.tokens.current;
            let (case_type, case) = self.typed_constant()?;
            let bits = match self.constants[case.as_u32() as usize].kind {
                ConstantKind::Int(bits) if case_type == ty => bits,
                ConstantKind::Aggregate(_) if case_type == ty => case.as_u32().into(),
                _ => return Err(self.tokens.error(start, "a case must be an integer of the type that is switched on")),
            };
            self.tokens.expect(",")?;
            cases.push((bits, self.label()?));
        }
        Ok(Terminator::Switch { value, default, cases })
    }

    pub(super) fn typed_operand(&mut self) -> Result<(TypeId, Operand), Error> {
        let ty = self.value_type()?;
        Ok((ty, self.operand(ty)?))
    }

    /// A value or constant that must have this type.
    pub(super) fn operand(&mut self, ty: TypeId) -> Result<Operand, Error> {
        if !self.tokens.at_kind(Kind::Local) {
            return self.constant(ty).map(Operand::Constant);
        }
        let token = self.tokens.advance();
        let local = *self.scope.names.entry(token.name()).or_insert_with_key(|name| {
            let value = self.scope.values.push(ValueInfo { name: name.text.clone(), ty });
            self.scope.awaited_values.insert(value, token);
            Local::Value(value)
        });
        let Local::Value(value) = local else {
            return Err(self.tokens.error(token, format!("{} is a block, not a value", token.describe())));
        };
        self.agree(token, value, self.scope.values[value].ty, ty)?;
        Ok(Operand::Value(value))
    }

    /// Defines the value with this name, or else with the next number.
    pub(super) fn define_value(&mut self, name: Option<Token>, start: Token, ty: TypeId) -> Result<ValueId, Error> {
        let place = name.unwrap_or(start);
        let name = self.name_or_number(name)?;
        match self.scope.names.entry(name) {
            Entry::Vacant(entry) => {
                let value = self.scope.values.push(ValueInfo { name: entry.key().text.clone(), ty });
                entry.insert(Local::Value(value));
                Ok(value)
            }
            Entry::Occupied(entry) => match *entry.get() {
                Local::Value(value) if let Some(first_use) = self.scope.awaited_values.remove(&value) => {
                    self.agree(first_use, value, ty, self.scope.values[value].ty)?;
                    Ok(value)
                }
                _ => Err(self.tokens.error(place, format!("the name `%{}` is already taken", entry.key().text))),
            },
        }
    }

    fn agree(&self, place: Token, value: ValueId, actual: TypeId, wanted: TypeId) -> Result<(), Error> {
        if actual == wanted {
            return Ok(());
        }
        let (name, types) = (&self.scope.values[value].name, &self.module.types);
        let (actual, wanted) = (types.display(actual), types.display(wanted));
        Err(self.tokens.error(place, format!("`%{name}` has type `{actual}` but is used as `{wanted}`")))
    }

    /// Reads the label that starts a block, if it has one, and gives the block's name.
    fn define_block(&mut self, position: BlockId) -> Result<CompactString, Error> {
        let place = self.tokens.current;
        let label = self.tokens.at_kind(Kind::Label).then(|| self.tokens.advance());
        let name = self.name_or_number(label)?;
        let text = name.text.clone();
        match self.mention_block(name, place) {
            Local::Block(block) if self.scope.awaited_blocks.remove(&block).is_some() => {
                self.scope.positions[block] = position.as_u32();
                Ok(text)
            }
            _ => Err(self.tokens.error(place, format!("the name `%{text}` is already taken"))),
        }
    }

    fn label(&mut self) -> Result<BlockId, Error> {
        self.tokens.expect("label")?;
        self.block_name()
    }

    fn block_name(&mut self) -> Result<BlockId, Error> {
        let token = self.tokens.expect_kind(Kind::Local, "the name of a block")?;
        match self.mention_block(token.name(), token) {
            Local::Block(block) => Ok(block),
            Local::Value(_) => Err(self.tokens.error(token, format!("{} is a value, not a block", token.describe()))),
        }
    }

    fn mention_block(&mut self, name: Name, place: Token<'t>) -> Local {
        *self.scope.names.entry(name).or_insert_with(|| {
            let block = BlockId::from_u32(self.scope.block_count);
            self.scope.block_count += 1;
            self.scope.awaited_blocks.insert(block, place);
            Local::Block(block)
        })
    }

    /// Numbers must rise through a function, and whatever has no name takes the next one.
    fn name_or_number(&mut self, token: Option<Token>) -> Result<Name, Error> {
        let least = self.scope.next_number;
        let Some(token) = token else {
            self.scope.next_number += 1;
            return Ok(Name { text: least.to_compact_string(), numbered: true });
        };
        let name = token.name();
        if name.numbered {
            let number = name.text.parse::<u32>().map(u64::from).ok().filter(|&number| number >= least);
            let message = || format!("{} is out of order: the next number is {least}", token.describe());
            self.scope.next_number = number.ok_or_else(|| self.tokens.error(token, message()))? + 1;
        }
        Ok(name)
    }
}
