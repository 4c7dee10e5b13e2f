//! Reads the text format, by recursive descent with one token of lookahead.
//!
//! ```text
//! program     = (import | struct | function)*
//! import      = "from" QUOTED "import" FUNCTION ["as" FUNCTION] ("," …)* ";"
//! struct      = "struct" NAME "=" "{" (NAME ":" type ";")* "}"
//! function    = FUNCTION ["(" NAME ":" type ("," …)* ")"] [":" type] "{" (LABEL ":" | instruction)* "}"
//! instruction = [NAME [":" type] "="] ("const" literal | NAME (NAME | FUNCTION | LABEL)*) ";"
//! type        = NAME ["<" type ">"]
//! ```

use logos::{Lexer, Logos};
use serde_json::{Value, json};

use super::json::LEAST_INT_IN_JAVASCRIPT;
use super::lexer::{ESCAPES, Token};
use super::types::{MAX_DEPTH, too_deep};
use super::{
    Code, Error, Extra, Function, Import, ImportedFunction, Instruction, Label, Literal, Name, Parameter, Position,
    Program, Type,
};

impl Program {
    /// Reads a program from the text format.
    pub fn from_text(text: &str) -> Result<Self, Error> {
        Self::from_text_with_positions(text).map(|mut program| {
            program.clear_positions();
            program
        })
    }

    /// Reads a program from the text format, and records where each function, label and instruction stands.
    pub fn from_text_with_positions(text: &str) -> Result<Self, Error> {
        let start = Cursor { offset: 0, position: Position { row: 1, col: 1 } };
        let mut parser = Parser { lexer: Token::lexer(text), token: Token::End, previous_end: 0, cursor: start };
        parser.advance();
        parser.program()
    }
}

/// Turns byte offsets into positions. Offsets only grow, so each byte is counted once.
#[derive(Clone, Copy)]
struct Cursor {
    offset: usize,
    position: Position,
}

impl Cursor {
    fn move_to(&mut self, offset: usize, text: &str) -> Position {
        for character in text[self.offset..offset].chars() {
            let Position { row, col } = self.position;
            self.position =
                if character == '\n' { Position { row: row + 1, col: 1 } } else { Position { row, col: col + 1 } };
        }
        self.offset = offset;
        self.position
    }
}

struct Parser<'a> {
    lexer: Lexer<'a, Token>,
    token: Token,
    previous_end: usize,
    cursor: Cursor,
}

impl Parser<'_> {
    fn program(&mut self) -> Result<Program, Error> {
        let mut program = Program::default();
        let mut structs = Vec::new();
        while self.token != Token::End {
            if self.eat_word("from") {
                program.imports.push(self.import()?);
            } else if self.eat_word("struct") {
                structs.push(self.structure()?);
            } else {
                program.functions.push(self.function()?);
            }
        }
        if !structs.is_empty() {
            program.extra.insert("structs".into(), structs.into());
        }
        Ok(program)
    }

    fn import(&mut self) -> Result<Import, Error> {
        let path = self.name_of(Token::Quoted, "a path in double quotes")?.to_string();
        if !self.eat_word("import") {
            return Err(self.expected("`import`"));
        }
        let mut functions = Vec::new();
        while functions.is_empty() && self.token != Token::Punctuation(b';') || self.eat(b',') {
            let name = self.function_name()?;
            let alias = if self.eat_word("as") { Some(self.function_name()?) } else { None };
            functions.push(ImportedFunction { name, alias, extra: Extra::new() });
        }
        self.expect(b';')?;
        Ok(Import { path, functions, extra: Extra::new() })
    }

    /// No tool of ours gives structs a meaning, but Bril's parser reads them, so they pass through.
    fn structure(&mut self) -> Result<Value, Error> {
        let name = self.name("the name of the struct")?;
        self.expect(b'=')?;
        self.expect(b'{')?;
        let mut members = Vec::new();
        while !self.eat(b'}') {
            members.push(self.parameter()?);
            self.expect(b';')?;
        }
        Ok(json!({ "name": name, "mbrs": members }))
    }

    fn function(&mut self) -> Result<Function, Error> {
        let pos = Some(self.position());
        let name = self.function_name()?;
        let mut args = Vec::new();
        if self.eat(b'(') && !self.eat(b')') {
            while args.is_empty() || self.eat(b',') {
                args.push(self.parameter()?);
            }
            self.expect(b')')?;
        }
        let return_type = self.annotation()?;
        self.expect(b'{')?;
        let mut instrs = Vec::new();
        while !self.eat(b'}') {
            instrs.push(if self.token == Token::Label { self.label()? } else { self.instruction()?.into() });
        }
        Ok(Function { name, args, return_type, instrs, pos, extra: Extra::new() })
    }

    fn parameter(&mut self) -> Result<Parameter, Error> {
        let name = self.name("a name")?;
        self.expect(b':')?;
        Ok(Parameter::new(name, self.ty(0)?))
    }

    fn label(&mut self) -> Result<Code, Error> {
        let pos = Some(self.position());
        let name = self.take_name()?;
        self.expect(b':')?;
        Ok(Code::Label(Label { name, pos, extra: Extra::new() }))
    }

    fn instruction(&mut self) -> Result<Instruction, Error> {
        let (pos, start) = (Some(self.position()), self.lexer.span().start);
        let op = self.name("an instruction, a label or `}`")?;
        let mut instruction = Instruction { op, pos, ..Instruction::default() };
        if matches!(self.token, Token::Punctuation(b':' | b'=')) {
            instruction.ty = self.destination_type(&instruction.op, start)?;
            instruction.dest = Some(std::mem::replace(&mut instruction.op, self.name("an opcode")?));
        }
        if instruction.op == "const" && instruction.dest.is_some() {
            self.literal(&mut instruction)?;
        } else {
            self.operands(&mut instruction)?;
        }
        self.expect(b';')?;
        Ok(instruction)
    }

    /// What follows a destination, up to its `=`. A label without its dot starts the same way, and ends up here.
    fn destination_type(&mut self, name: &str, start: usize) -> Result<Option<Type>, Error> {
        let ty = self.annotation();
        let may_be_label = matches!(ty, Ok(Some(Type::Custom(_)))) || self.token == Token::Punctuation(b'}');
        ty.and_then(|ty| self.expect(b'=').map(|()| ty)).map_err(|error| {
            let hint = format!("{}; if `{name}` is a label, it needs a dot: `.{name}:`", error.message());
            if may_be_label { self.error_at(start, hint) } else { error }
        })
    }

    fn operands(&mut self, instruction: &mut Instruction) -> Result<(), Error> {
        loop {
            let list = match self.token {
                Token::Identifier | Token::Quoted => &mut instruction.args,
                Token::Function => &mut instruction.funcs,
                Token::Label => &mut instruction.labels,
                Token::Integer | Token::Float | Token::Character => {
                    return Err(self.error("only `const` takes a literal; other operands are variables"));
                }
                // The start of the next line was taken for an operand.
                Token::Punctuation(b':' | b'=') => {
                    return Err(self.error("expected `;` at the end of the instruction before this one"));
                }
                _ => return Ok(()),
            };
            list.push(self.take_name()?);
        }
    }

    fn literal(&mut self, instruction: &mut Instruction) -> Result<(), Error> {
        let text = self.lexer.slice();
        let float = || text.parse().ok().filter(|number: &f64| number.is_finite()).map(Literal::Float);
        let literal = match (self.token, text) {
            (Token::Integer, _) if instruction.ty == Some(Type::Float) => {
                text.parse().ok().map(Literal::Int).or_else(float)
            }
            (Token::Integer, LEAST_INT_IN_JAVASCRIPT) => Some(Literal::Int(i64::MIN)),
            (Token::Integer, _) => text.parse().ok().map(Literal::Int),
            (Token::Float, _) => float(),
            (Token::Character, _) => Some(Literal::Char(unescape(&text[1..text.len() - 1]))),
            (Token::Quoted, _) => Some(Literal::from_json(self.unquote(text)?.into())),
            (Token::Identifier, "true" | "false") => Some(Literal::Bool(text == "true")),
            (Token::Identifier, "nullptr") => Some(Literal::Int(0)),
            _ => return Err(self.expected("a literal")),
        };
        instruction.value = Some(literal.ok_or_else(|| self.error("the literal is out of range for 64 bits"))?);
        if let Some(fault) = instruction.literal_fault() {
            return Err(self.error(fault));
        }
        self.advance();
        Ok(())
    }

    fn annotation(&mut self) -> Result<Option<Type>, Error> {
        self.eat(b':').then(|| self.ty(0)).transpose()
    }

    fn ty(&mut self, depth: usize) -> Result<Type, Error> {
        if depth > MAX_DEPTH {
            return Err(self.error(too_deep()));
        }
        let name = self.name("a type")?;
        if !self.eat(b'<') {
            return Ok(Type::named(&name));
        }
        let parameter = self.ty(depth + 1)?;
        self.expect(b'>')?;
        Ok(Type::parameterized(&name, parameter))
    }

    fn function_name(&mut self) -> Result<Name, Error> {
        self.name_of(Token::Function, "a function, such as `@main`")
    }

    fn name(&mut self, what: &str) -> Result<Name, Error> {
        self.name_of(if self.token == Token::Quoted { Token::Quoted } else { Token::Identifier }, what)
    }

    fn name_of(&mut self, kind: Token, what: &str) -> Result<Name, Error> {
        if self.token == kind { self.take_name() } else { Err(self.expected(what)) }
    }

    /// The current token without its sigil or quotes.
    fn take_name(&mut self) -> Result<Name, Error> {
        let sigil = usize::from(matches!(self.token, Token::Function | Token::Label));
        let text = &self.lexer.slice()[sigil..];
        let name = if text.starts_with('"') { self.unquote(text)?.into() } else { text.into() };
        self.advance();
        Ok(name)
    }

    fn unquote(&self, quoted: &str) -> Result<String, Error> {
        serde_json::from_str(quoted).map_err(|_| self.error("quoted text must be a JSON string"))
    }

    fn advance(&mut self) {
        self.previous_end = self.lexer.span().end;
        self.token = self.lexer.next().map_or(Token::End, |token| token.unwrap_or(Token::Stray));
    }

    fn eat(&mut self, punctuation: u8) -> bool {
        self.advance_if(self.token == Token::Punctuation(punctuation))
    }

    fn eat_word(&mut self, word: &str) -> bool {
        self.advance_if(self.token == Token::Identifier && self.lexer.slice() == word)
    }

    fn advance_if(&mut self, found: bool) -> bool {
        if found {
            self.advance();
        }
        found
    }

    fn expect(&mut self, punctuation: u8) -> Result<(), Error> {
        if self.eat(punctuation) {
            return Ok(());
        }
        let error = self.expected(&format!("`{}`", char::from(punctuation)));
        // A forgotten `;` shows only on the next line, but belongs at the end of this one.
        let gap = &self.lexer.source()[self.previous_end..self.lexer.span().start];
        Err(if gap.contains('\n') { self.error_at(self.previous_end, error.message()) } else { error })
    }

    fn position(&mut self) -> Position {
        self.cursor.move_to(self.lexer.span().start, self.lexer.source())
    }

    fn expected(&self, what: &str) -> Error {
        let rest = &self.lexer.source()[self.lexer.span().start..];
        let length = if self.token == Token::Stray { 1 } else { self.lexer.span().len().min(40) };
        match &rest[..rest.ceil_char_boundary(length)] {
            "" => self.error(format!("expected {what}, found the end of the input")),
            found if found.starts_with(|c: char| c.is_ascii_graphic()) => {
                self.error(format!("expected {what}, found `{found}`"))
            }
            found => self.error(format!("expected {what}, found the character `{}`", found.escape_unicode())),
        }
    }

    fn error(&self, message: impl Into<String>) -> Error {
        self.error_at(self.lexer.span().start, message)
    }

    fn error_at(&self, offset: usize, message: impl Into<String>) -> Error {
        let mut cursor = self.cursor;
        Error::in_input(message, cursor.move_to(offset.max(cursor.offset), self.lexer.source()))
    }
}

fn unescape(text: &str) -> char {
    let last = text.chars().next_back().expect("the lexer puts a character between the quotes");
    ESCAPES.iter().find(|(letter, _)| text.len() == 2 && *letter == last).map_or(last, |(_, escaped)| *escaped)
}
