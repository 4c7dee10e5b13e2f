//! Writes one Bril function, an instruction at a time.
//!
//! Most of what is written is in SSA form, so the builder can remember what each variable is and simplify as it goes.
//! That lets every translation be written for the general case: an access at a constant address, say, folds down by
//! itself. Translations also write more than may be needed, and leave the rest to dead code elimination.

use compact_str::format_compact;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::c::library;
use super::flat::Memory;
use super::output::Output;
use super::tidy;
use crate::ir::{
    Block, BlockData, Constant, ENTRY, FuncId, Function, Immediate, Inst, Op, Param, Simpler, Var, simplify,
};
use crate::syntax::{Name, Type};

/// What is known of a variable that is assigned once.
#[derive(Clone)]
struct Facts {
    ty: Type,
    constant: Option<Constant>,
    definition: Option<(Op, [Var; 3])>,
    /// Read as unsigned, an integer needs no more bits than this. Under 64, it is not negative.
    bit_length: u32,
    /// A cheaper variable that has the same low bits, and how many.
    loose: Option<(Var, u32)>,
    is_named: bool,
    /// It was made by [`Builder::undefined`], and nothing assigns it yet.
    is_unassigned: bool,
}

impl Default for Facts {
    fn default() -> Self {
        Self {
            ty: Type::Int,
            constant: None,
            definition: None,
            bit_length: 64,
            loose: None,
            is_named: false,
            is_unassigned: false,
        }
    }
}

pub struct Builder<'a, 'm> {
    pub output: &'a mut Output<'m>,
    pub function: Function,
    /// The block that instructions are added to.
    pub block: Block,
    /// The block that `block` continues, past any detours. What was computed since its start is still at hand.
    pub scope: Block,
    pub memory: Memory,
    /// Blocks are laid out by section, and within one in the order they were started.
    pub section: u32,
    layout: Vec<(u32, Block)>,
    facts: SecondaryMap<Var, Facts>,
    constants: FxHashMap<Constant, Var>,
    /// The constants, which go at the top of the function.
    preamble: Vec<Inst>,
    /// Results that later instructions of the same scope may reuse.
    shared: FxHashMap<(Block, Op, Var, Var), Var>,
}

impl<'a, 'm> Builder<'a, 'm> {
    /// A function whose first parameters are flat memory and the stack pointer. They are dropped later if unused.
    pub fn new(output: &'a mut Output<'m>, name: &str) -> Self {
        let mut builder = Self::without_parameters(output, name);
        let cells = builder.parameter("mem", Type::Int.pointer_to());
        let stack = builder.parameter("sp", Type::Int);
        builder.memory = Memory::new(cells, stack);
        builder
    }

    pub fn without_parameters(output: &'a mut Output<'m>, name: &str) -> Self {
        let mut function = Function { name: name.into(), ..Function::default() };
        function.blocks.push(BlockData::default());
        Self {
            output,
            function,
            block: ENTRY,
            scope: ENTRY,
            memory: Memory::default(),
            section: 0,
            layout: vec![(0, ENTRY)],
            facts: SecondaryMap::new(),
            constants: FxHashMap::default(),
            preamble: Vec::new(),
            shared: FxHashMap::default(),
        }
    }

    /// Tidies the function, and puts it in its place in the output.
    pub fn finish(mut self, id: FuncId) {
        // SSA construction finds a stand-in wherever a variable lacks a value, if an assignment tells it the type. An
        // `undef` up here for every variable would send it looking for phis in all the loops around each.
        let unassigned = self.facts.iter().filter(|(_, facts)| facts.is_unassigned);
        self.preamble.extend(unassigned.map(|(var, facts)| Inst::assign(var, facts.ty.clone(), Op::Undef, &[])));
        self.function.blocks[ENTRY].body.splice(..0, self.preamble);
        self.layout.sort_by_key(|&(section, _)| section);
        self.function.arrange(&self.layout.iter().map(|&(_, block)| block).collect::<Vec<_>>());
        tidy::clean(&mut self.function);
        self.output.define(id, self.function);
    }

    pub fn parameter(&mut self, name: &str, ty: Type) -> Var {
        let var = self.named(name, ty.clone());
        self.function.params.push(Param { var, ty, origin: Default::default() });
        var
    }

    /// A variable that the caller assigns.
    pub fn named(&mut self, name: &str, ty: Type) -> Var {
        let var = self.function.vars.push(name.into());
        self.facts[var] = Facts { ty, is_named: true, ..Facts::default() };
        var
    }

    fn temporary(&mut self, ty: Type) -> Var {
        let var = self.named("", ty);
        self.function.vars[var] = format_compact!("t{}", var.as_u32()).as_str().into();
        self.facts[var].is_named = false;
        var
    }

    /// Names a variable, unless it has a name.
    pub fn suggest_name(&mut self, var: Var, name: Name) {
        if !std::mem::replace(&mut self.facts[var].is_named, true) {
            self.function.vars[var] = name;
        }
    }

    pub fn type_of(&self, var: Var) -> &Type {
        &self.facts[var].ty
    }

    pub fn as_constant(&self, var: Var) -> Option<Constant> {
        self.facts[var].constant
    }

    pub fn as_int(&self, var: Var) -> Option<i64> {
        match self.as_constant(var) {
            Some(Constant::Int(number)) => Some(number),
            _ => None,
        }
    }

    /// The arguments of the instruction that computed `var`, if its operation is `op`.
    pub fn operands_of<const N: usize>(&self, var: Var, op: Op) -> Option<[Var; N]> {
        let (found, operands) = self.facts[var].definition?;
        (found == op).then(|| std::array::from_fn(|index| operands[index]))
    }

    pub fn bit_length(&self, var: Var) -> u32 {
        self.facts[var].bit_length
    }

    /// The cheapest variable known to agree with `var` in its low `bits`.
    pub fn low_bits(&self, var: Var, bits: u32) -> Var {
        self.facts[var].loose.filter(|&(_, agreeing)| agreeing >= bits).map_or(var, |(loose, _)| loose)
    }

    pub fn note_low_bits(&mut self, var: Var, loose: Var, bits: u32) {
        if var != loose && self.as_constant(var).is_none() {
            self.facts[var].loose.get_or_insert((loose, bits));
        }
    }

    pub fn int(&mut self, number: i64) -> Var {
        self.constant(Constant::Int(number))
    }

    pub fn float(&mut self, number: f64) -> Var {
        self.constant(Constant::Float(number))
    }

    pub fn bool(&mut self, truth: bool) -> Var {
        self.constant(Constant::Bool(truth))
    }

    pub fn constant(&mut self, value: Constant) -> Var {
        if let Some(&var) = self.constants.get(&value) {
            return var;
        }
        let var = self.named(&name_of(value), value.ty());
        self.facts[var].constant = Some(value);
        self.facts[var].bit_length = u64::BITS - value.to_bits().leading_zeros();
        let inst = match value {
            // JSON has no infinity and no NaN.
            Constant::Float(number) if number.is_infinite() => {
                Inst::assign(var, Type::Float, Op::FDiv, &[self.float(number.signum()), self.float(0.0)])
            }
            Constant::Float(number) if number.is_nan() => {
                Inst::assign(var, Type::Float, Op::BitsToFloat, &[self.int(number.to_bits() as i64)])
            }
            // `brili` would round it. C always needs an extension opcode, so it never runs there.
            Constant::Int(number) if self.output.reach.is_bril && !value.is_portable() => {
                let low = i64::from(number as u32);
                Inst::assign(var, Type::Int, Op::Add, &[self.int(number - low), self.int(low)])
            }
            _ => Inst::constant(var, value),
        };
        self.preamble.push(inst);
        self.constants.insert(value, var);
        var
    }

    /// For a constant, a `const` here that is not folded into its readers, so that the program keeps its shape.
    pub fn restate(&mut self, var: Var) -> Var {
        let Some(value) = self.as_constant(var).filter(|value| value.is_writable()) else { return var };
        let restated = self.temporary(value.ty());
        self.facts[restated].bit_length = self.bit_length(var);
        self.push(Inst::constant(restated, value));
        restated
    }

    /// A variable that may hold anything at first. It can be assigned many times by [`write`](Self::write), if only
    /// [`read`](Self::read) reads it, so that nothing is remembered about it.
    pub fn undefined(&mut self, name: &str, ty: Type) -> Var {
        let var = self.named(name, ty);
        self.facts[var].is_unassigned = true;
        var
    }

    pub fn read(&mut self, variable: Var) -> Var {
        self.produce(Op::Id, self.type_of(variable).clone(), &[variable])
    }

    pub fn write(&mut self, variable: Var, value: Var) {
        self.facts[variable].is_unassigned = false;
        self.push(Inst::assign(variable, self.type_of(variable).clone(), Op::Id, &[value]));
    }

    pub fn push(&mut self, inst: Inst) {
        self.function.blocks[self.block].body.push(inst);
    }

    pub fn effect(&mut self, op: Op, args: &[Var]) {
        self.push(Inst::effect(op, args));
    }

    /// Adds exactly this instruction.
    pub fn produce(&mut self, op: Op, ty: Type, args: &[Var]) -> Var {
        let var = self.temporary(ty.clone());
        self.push(Inst::assign(var, ty, op, args));
        var
    }

    pub fn load(&mut self, pointer: Var) -> Var {
        let ty = self.type_of(pointer).pointee().expect("only typed pointers are loaded from").clone();
        self.produce(Op::Load, ty, &[pointer])
    }

    pub fn call(&mut self, callee: FuncId, args: &[Var], returns: Option<Type>) -> Option<Var> {
        let dest = returns.clone().map(|ty| self.temporary(ty));
        self.push(Inst { dest, ty: returns, immediate: Immediate::Callee(callee), ..Inst::effect(Op::Call, args) });
        dest
    }

    /// What every built function is passed before its own arguments.
    pub fn context(&mut self) -> [Var; 2] {
        [self.memory.cells, self.read(self.memory.stack)]
    }

    /// Calls a routine, passing flat memory and the stack pointer first if it takes them.
    pub fn library(&mut self, name: &str, args: &[Var]) -> Option<Var> {
        let original = library::id_of(name).expect("the library has this routine");
        let routine = library::routine(original);
        let mut passed = match library::context_length(routine) {
            0 => vec![],
            1 => vec![self.memory.cells],
            _ => self.context().to_vec(),
        };
        passed.extend(args);
        let id = self.output.link(original);
        self.call(id, &passed, routine.return_type.clone())
    }

    pub fn library_value(&mut self, name: &str, args: &[Var]) -> Var {
        self.library(name, args).expect("this routine returns a value")
    }

    /// The result of an operation that neither reads nor writes memory.
    pub fn op(&mut self, op: Op, args: &[Var]) -> Var {
        if let Some(simpler) = self.simplify(op, args) {
            return simpler;
        }
        let generic = self.type_of(args[usize::from(op == Op::Select)]);
        let ty = op.info().result.and_then(|slot| slot.resolve(None)).unwrap_or_else(|| generic.clone());
        let var = self.produce(op, ty, args);
        self.facts[var].definition = Some((op, std::array::from_fn(|index| args[index.min(args.len() - 1)])));
        self.facts[var].bit_length = self.bit_length_of(op, args).min(64);
        var
    }

    /// `op` of a variable and a number.
    pub fn op_int(&mut self, op: Op, left: Var, right: i64) -> Var {
        let right = self.int(right);
        self.op(op, &[left, right])
    }

    /// The same as [`op`](Self::op), but reuses the result if this scope has already asked for it.
    pub fn shared_op(&mut self, op: Op, left: Var, right: Var) -> Var {
        let key = (self.scope, op, left, right);
        let var = self.shared.get(&key).copied().unwrap_or_else(|| self.op(op, &[left, right]));
        self.shared.insert(key, var);
        var
    }

    fn simplify(&mut self, op: Op, args: &[Var]) -> Option<Var> {
        // A `char2int` stays even where it undoes an `int2char`, since it tells later steps that they have a character.
        let made_by = |inner, var| self.operands_of(var, inner).filter(|_| op != Op::CharToInt);
        match simplify(op, args, |var| self.as_constant(var), made_by)? {
            Simpler::Same(var) => Some(var),
            Simpler::Constant(value) => Some(self.constant(value)),
        }
    }

    fn bit_length_of(&self, op: Op, args: &[Var]) -> u32 {
        let length = |index: usize| self.bit_length(args[index]);
        let distance = || self.as_int(args[1]).map(|distance| (distance & 63) as u32);
        match op {
            Op::CharToInt => 21,
            Op::BitAnd => length(0).min(length(1)),
            Op::BitOr | Op::BitXor => length(0).max(length(1)),
            Op::Select => length(1).max(length(2)),
            Op::Add => length(0).max(length(1)) + 1,
            Op::Mul => length(0) + length(1),
            Op::Div if length(1) < 64 => length(0),
            Op::Shl => length(0) + distance().unwrap_or(64),
            Op::LShr => length(0).saturating_sub(distance().unwrap_or(0)),
            _ => 64,
        }
    }

    /// A block that has no place in the function until it is started.
    pub fn new_block(&mut self, label: &str) -> Block {
        self.function.blocks.push(BlockData { label: Some(label.into()), ..BlockData::default() })
    }

    pub fn start(&mut self, block: Block) {
        self.layout.push((self.section, block));
        self.resume(block);
    }

    /// Adds further instructions to the body of a block that has been started.
    pub fn resume(&mut self, block: Block) {
        (self.block, self.scope) = (block, block);
    }

    pub fn jump(&mut self, target: Block) {
        self.function.blocks[self.block].go_to(target);
    }

    pub fn branch(&mut self, condition: Var, if_true: Block, if_false: Block) {
        let (condition, targets) = match self.operands_of(condition, Op::Not) {
            Some([opposite]) => (opposite, smallvec![if_false, if_true]),
            None => (condition, smallvec![if_true, if_false]),
        };
        let block = &mut self.function.blocks[self.block];
        (block.exit, block.targets) = (Inst::effect(Op::Br, &[condition]), targets);
    }

    /// Ends the block by returning. With no value, `ret` is left out where the function ends anyway.
    pub fn ret(&mut self, value: Option<Var>) {
        self.function.blocks[self.block].exit = Inst::effect(value.map_or(Op::End, |_| Op::Ret), value.as_slice());
    }

    /// Ends a block whose end is never reached.
    pub fn dead_end(&mut self) {
        let value = self.function.return_type.clone().map(|ty| match Constant::zero(&ty) {
            Some(zero) => self.constant(zero),
            None => {
                let one = self.int(1);
                self.produce(Op::Alloc, ty, &[one])
            }
        });
        self.ret(value);
    }

    /// Stops the run with an error, in standard Bril.
    pub fn fail(&mut self) {
        let zero = self.int(0);
        let never = self.op(Op::Div, &[zero, zero]);
        self.suggest_name(never, "fail".into());
    }
}

fn name_of(value: Constant) -> String {
    match value {
        Constant::Int(number) if number < 0 => format!("minus{}", number.unsigned_abs()),
        Constant::Int(number) => format!("c{number}"),
        Constant::Bool(truth) => if truth { "yes" } else { "no" }.into(),
        Constant::Float(_) => "number".into(),
        Constant::Char(_) => "character".into(),
    }
}
