//! Turns a module into [`Code`]: this file lays out functions, blocks and edges.

mod instructions;

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{Call, Callee, Code, Op, Register, Source, Switch, Target};
use super::failure::{Failure, Stop};
use super::frame::Frame;
use super::image::Image;
use super::libc;
use super::word::Word;
use crate::llvm::read::instruction::{Operand, Terminator};
use crate::llvm::read::module::{BlockId, ConstantId, Function, Module, ValueId};
use crate::llvm::read::types::TypeId;

/// Positions and registers must fit in a [`Source`], with room for one more instruction.
const MAX_COUNT: u64 = 1 << 26;

/// The constants that every [`Code`] starts with. The arguments of `main` follow them.
const ZERO: Source = Source(!0);
const UNDEF: Source = Source(!1);

pub(super) fn decode(module: &Module, image: &Image, main_arguments: [Word; 3]) -> Result<Code, Stop> {
    let mut code = Code { constants: vec![Word::new(0), Word::UNDEF], ..Code::default() };
    call_main(module, main_arguments, &mut code)?;
    for function in module.functions.values() {
        code.functions.push(match function.is_declaration() {
            true => libc::routine(&function.name).map_or(Callee::Missing, Callee::Library),
            false => Callee::Defined { entry: 0, frame_size: 0 },
        });
    }
    let mut constants = SecondaryMap::new();
    for (id, function) in module.functions.iter().filter(|(_, function)| !function.is_declaration()) {
        let frame = Frame::new(module, function);
        code.functions[id] = Callee::Defined { entry: code.ops.len() as Target, frame_size: frame.size as u32 };
        let (constants, code, line) = (&mut constants, &mut code, function.line);
        Decoder { module, image, function, frame, constants, code, line, moves: moves(function) }.function()?;
    }
    Ok(code)
}

fn call_main(module: &Module, arguments: [Word; 3], code: &mut Code) -> Result<(), Stop> {
    let Some(id) = module.function_named("main").filter(|&id| !module.functions[id].is_declaration()) else {
        return Err(Stop::failed(Failure::Unsupported, "the module defines no `@main` to run"));
    };
    let main = &module.functions[id];
    let argument_types: Vec<_> = main.parameters.iter().map(|parameter| parameter.ty).collect();
    if ![TypeId::I32, TypeId::PTR, TypeId::PTR].starts_with(&argument_types)
        || !(main.returns.is_int() || main.returns == TypeId::VOID)
    {
        let message =
            format!("line {}: `@main` must take nothing or `(i32, ptr)`, and return an integer or `void`", main.line);
        return Err(Stop::failed(Failure::Unsupported, message));
    }
    let first = code.constants.len();
    code.constants.extend(arguments);
    let arguments = (first..).map(Source::constant).take(argument_types.len()).collect();
    let call = Call {
        to: 0,
        arguments,
        fixed_count: argument_types.len(),
        argument_types,
        returns: main.returns,
        frame_size: 1,
    };
    let status = if main.returns == TypeId::VOID { ZERO } else { Source::register(0) };
    code.ops.extend([Op::Call(id, Box::new(call)), Op::Exit(status)]);
    code.lines.extend([main.line; 2]);
    Ok(())
}

/// For each edge into a block with phis, what each phi gets.
type Moves = FxHashMap<(BlockId, BlockId), Vec<(ValueId, Operand)>>;

fn moves(function: &Function) -> Moves {
    let mut moves = Moves::default();
    for (id, block) in function.blocks.iter() {
        for phi in &block.phis {
            for &(from, input) in &phi.inputs {
                let edge = moves.entry((from, id)).or_default();
                // A block with several edges to here is listed for each.
                if edge.last() != Some(&(phi.result, input)) {
                    edge.push((phi.result, input));
                }
            }
        }
    }
    moves
}

struct Decoder<'d> {
    module: &'d Module,
    image: &'d Image<'d>,
    function: &'d Function,
    frame: Frame,
    moves: Moves,
    /// Where each constant that has been needed so far is.
    constants: &'d mut SecondaryMap<ConstantId, Option<Source>>,
    code: &'d mut Code,
    line: u32,
}

impl Decoder<'_> {
    /// Targets are first written as labels, which are positions in a table of where they lead. The
    /// first labels are the blocks, and the rest are edges with copies to make.
    fn function(mut self) -> Result<(), Stop> {
        let (function, start) = (self.function, self.code.ops.len());
        self.check_size()?;
        for (index, parameter) in function.parameters.iter().enumerate() {
            if let Some(ty) = parameter.attributes.byval {
                let parameter = self.frame.registers[ValueId::new(index)];
                self.emit(Op::CopyByValue { parameter, size: self.module.types.size(ty) });
            }
        }
        let mut labels = vec![0; function.blocks.len()];
        for (id, block) in function.blocks.iter() {
            labels[id.index()] = self.code.ops.len() as Target;
            for instruction in &block.instructions {
                self.line = instruction.line;
                self.instruction(instruction);
                self.check_size()?;
            }
            self.line = block.terminator_line;
            self.terminator(id, &block.terminator, &mut labels);
            self.check_size()?;
        }
        let resolve = |label: &mut Target| *label = labels[*label as usize];
        for op in &mut self.code.ops[start..] {
            match op {
                Op::Jump(target) => resolve(target),
                Op::Branch { if_true, if_false, .. } => [if_true, if_false].into_iter().for_each(resolve),
                Op::Switch(switch) => {
                    switch.cases.iter_mut().map(|(_, target)| target).chain([&mut switch.default]).for_each(resolve)
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn check_size(&self) -> Result<(), Stop> {
        if self.frame.size.max(self.code.ops.len().max(self.code.constants.len()) as u64) > MAX_COUNT {
            return Err(Stop::failed(
                Failure::Limit,
                format_args!("the module has more than {MAX_COUNT} operations or values"),
            ));
        }
        Ok(())
    }

    fn terminator(&mut self, block: BlockId, terminator: &Terminator, labels: &mut Vec<Target>) {
        // The copies of each edge come after the terminator, in the order of this list.
        let mut detours = Vec::new();
        let mut detour_labels = FxHashMap::default();
        let mut label = |target: BlockId| {
            if self.function.blocks[target].phis.is_empty() {
                return target.as_u32();
            }
            *detour_labels.entry(target).or_insert_with(|| {
                detours.push(target);
                (labels.len() + detours.len() - 1) as Target
            })
        };
        let op = match *terminator {
            Terminator::Jump(target) => {
                self.enter(block, target);
                if target.index() == block.index() + 1 {
                    return;
                }
                Op::Jump(target.as_u32())
            }
            Terminator::Branch { condition, if_true, if_false } => {
                let (if_true, if_false) = (label(if_true), label(if_false));
                Op::Branch { condition: self.source(condition), if_true, if_false }
            }
            Terminator::Switch { value, default, ref cases } => {
                let mut cases: Vec<_> = cases.iter().map(|&(case, target)| (case, label(target))).collect();
                cases.sort_unstable();
                let default = label(default);
                Op::Switch(Box::new(Switch { value: self.source(value), default, cases }))
            }
            Terminator::Return(None) => Op::Return { first: ZERO, count: 0 },
            Terminator::Return(Some(value)) => {
                if self.function.returns_noundef {
                    self.require_defined(value, &"a `noundef` result");
                }
                Op::Return { first: self.source(value), count: self.scalar_count(value) }
            }
            Terminator::Unreachable => Op::Fail(Box::new(Stop::undefined("`unreachable` is reached"))),
        };
        self.emit(op);
        for target in detours {
            labels.push(self.code.ops.len() as Target);
            self.enter(block, target);
            self.emit(Op::Jump(target.as_u32()));
        }
    }

    /// Gives the phis of `target` their values. They all read before any writes, so an input that an
    /// earlier copy would overwrite is saved first.
    fn enter(&mut self, from: BlockId, target: BlockId) {
        let mut written = FxHashSet::default();
        let mut scratch = self.frame.scratch;
        let mut copies = Vec::new();
        for (phi, input) in self.moves.remove(&(from, target)).unwrap_or_default() {
            let (mut source, count) = (self.source(input), self.scalar_count(input));
            if input.as_value().is_some_and(|value| written.contains(&value)) {
                self.copy(scratch, source, count);
                source = Source::register(scratch);
                scratch += count;
            }
            written.insert(phi);
            copies.push((self.frame.registers[phi], source, count));
        }
        for (to, from, count) in copies {
            self.copy(to, from, count);
        }
    }

    fn copy(&mut self, to: Register, from: Source, count: u32) {
        (0..count).for_each(|scalar| self.emit(Op::Copy { to: to + scalar, from: from.plus(scalar) }));
    }

    fn require_defined(&mut self, operand: Operand, role: &'static &'static str) {
        let first = self.source(operand);
        (0..self.scalar_count(operand))
            .for_each(|scalar| self.emit(Op::RequireDefined { value: first.plus(scalar), role }));
    }

    /// Where the first scalar of an operand is.
    fn source(&mut self, operand: Operand) -> Source {
        match operand {
            Operand::Value(value) => Source::register(self.frame.registers[value]),
            Operand::Constant(constant) => *self.constants[constant].get_or_insert_with(|| {
                let first = Source::constant(self.code.constants.len());
                self.image.flatten(constant, &mut self.code.constants);
                first
            }),
        }
    }

    fn type_of(&self, operand: Operand) -> TypeId {
        self.module.type_of(self.function, operand)
    }

    fn scalar_count(&self, operand: Operand) -> u32 {
        self.module.types.scalar_count(self.type_of(operand)) as u32
    }

    fn emit(&mut self, op: Op) {
        self.code.ops.push(op);
        self.code.lines.push(self.line);
    }
}
