//! From lowered steps to Cranelift's IR: the shape of a unit, its control flow and its variables.
//!
//! Cranelift walks the dominator tree, taking a branch's second target first, and hoists nothing more out of a loop
//! once it has met a block outside it. So a branch names the target that stays in the loop second, and a check in a
//! loop has no cold block of its own, but goes straight to the one that reports failures. It gets one afterwards, in
//! [`polish`](super::polish).

use std::cmp::Reverse;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{AbiParam, Block, BlockArg, FuncRef, InstBuilder, MemFlagsData, Signature, Value};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::{FunctionBuilder, Variable};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::memory::UsedCells;
use super::native::{self, Cause, Code, Failure, REGISTER_ARGS, Shared};
use super::region::Region;
use super::rows::Lookup;
use crate::exec::limits::StackUse;
use crate::exec::lowered::{Action, Lowerer, Operand, Routine, Slot, Step};

/// How many steps inlining may add to a unit, beyond doubling it.
const INLINING_ALLOWANCE: usize = 150;

/// A call of a function with more steps than this counts as slow.
const LARGEST_QUICK_CALLEE: usize = 16;

pub struct Unit {
    pub function: u32,
    pub region: Region,
    /// For a loop, the slots to put back in the bytecode's frame. Its argument is the address of the slots, and its
    /// result is the block to carry on at.
    pub write_back: Option<Vec<Slot>>,
}

#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    /// The lowered form of each function that has been loaded.
    pub routines: &'a dyn Fn(u32) -> Option<&'a Routine>,
    pub compiled: &'a [Option<Code>],
    /// For each function, whether a call of it may reach an `alloc` or a `free`.
    pub changes_regions: &'a [bool],
    /// The function that rounds to single precision.
    pub rounding: Option<u32>,
    pub shared: &'a Shared,
    pub program: &'a Lowerer<'a>,
    pub itself: FuncRef,
}

pub struct Translator<'a, 'f> {
    pub builder: &'a mut FunctionBuilder<'f>,
    pub around: Surroundings<'a>,
    pub failures: &'a mut Vec<Failure>,
    pub unit: &'a Unit,
    pub count: Variable,
    /// The table of regions. It gets a new value whenever a region may have come or gone.
    pub table: Variable,
    /// The unit's argument.
    pub stack: Value,
    /// Reports a failure and returns. It takes the failure's index and two words.
    pub fail: Block,
    pub inlining_budget: usize,
    /// Whether new blocks go out of the way, after the rest.
    pub is_cold: bool,
    pub lookups: Vec<Lookup>,
    pub tables: Vec<Value>,
    /// The most that any instance adds to `stack`.
    pub reach: StackUse,
}

/// One copy of a function: the unit itself, or a call inlined in it.
pub struct Instance<'a> {
    pub routine: &'a Routine,
    /// For the slots that are live between blocks.
    variables: FxHashMap<Slot, Variable>,
    /// What each slot that the current block has mentioned holds.
    current: FxHashMap<Slot, Value>,
    pub used: UsedCells,
    /// What the frames from the unit's down to this one add to the unit's `stack`.
    pub frames: StackUse,
    /// The source index of the step being translated.
    pub site: u32,
    pub caller: Option<usize>,
    pub depth: usize,
    /// Whether the current block is in a loop, here or in a caller that this is inlined in.
    pub is_in_loop: bool,
    /// Where a `ret` goes, with the result as arguments, if this is inlined.
    pub after: Option<Block>,
}

impl<'a> Instance<'a> {
    pub fn new(routine: &'a Routine, frames: StackUse) -> Self {
        let (variables, current, used) = Default::default();
        Self {
            routine,
            variables,
            current,
            used,
            frames,
            site: 0,
            caller: None,
            depth: 0,
            is_in_loop: false,
            after: None,
        }
    }
}

/// How many registers a call with this many words of arguments uses.
pub fn call_width(words: usize) -> usize {
    2 + words.min(REGISTER_ARGS)
}

pub fn signature(convention: CallConv, width: usize) -> Signature {
    let word = AbiParam::new(I64);
    Signature { params: vec![word; width], returns: vec![word; 2], call_conv: convention }
}

pub struct Translation {
    /// The most that the unit and its inlined calls add to the stack.
    pub reach: StackUse,
    /// The lookups of regions, which are yet to be placed.
    pub lookups: Vec<Lookup>,
    /// Every read of the table's address, needed or not.
    pub tables: Vec<Value>,
    pub fail: Block,
}

pub fn translate<'a>(
    unit: &'a Unit,
    builder: &'a mut FunctionBuilder<'_>,
    around: Surroundings<'a>,
    failures: &'a mut Vec<Failure>,
) -> Translation {
    let [entry, fail] = [(); 2].map(|()| builder.create_block());
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    builder.seal_block(entry);
    let args = builder.block_params(entry).to_vec();
    let failure_args = [(); 3].map(|()| builder.append_block_param(fail, I64));
    let [count, table] = [(); 2].map(|()| builder.declare_var(I64));
    builder.def_var(count, args[0]);
    let (inlining_budget, reach) = (unit.region.size + INLINING_ALLOWANCE, StackUse::default());
    let mut translator = Translator {
        builder,
        around,
        failures,
        unit,
        count,
        table,
        stack: args[1],
        fail,
        inlining_budget,
        is_cold: false,
        lookups: Vec::new(),
        tables: Vec::new(),
        reach,
    };
    let routine = (around.routines)(unit.function).expect("a hot function is loaded");
    match &unit.write_back {
        None => translator.function(routine, &args),
        Some(write_back) => translator.hot_loop(routine, args[2], write_back),
    }
    translator.start_cold(fail);
    let reply = translator.call_address(native::fail as *const (), &failure_args);
    translator.builder.ins().return_(&reply);
    Translation { reach: translator.reach, lookups: translator.lookups, tables: translator.tables, fail }
}

impl<'a> Translator<'a, '_> {
    fn function(&mut self, routine: &'a Routine, args: &[Value]) {
        let ceiling = self.load_shared(self.around.shared.ceiling.as_ptr());
        let is_near_a_limit = self.builder.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, self.stack, ceiling);
        self.leave_if(is_near_a_limit, |this| {
            let callee = this.constant(routine.function.into());
            this.store_shared(this.around.shared.callee.as_ptr(), callee);
            let reply = this.call_address(native::interpret as *const (), args);
            this.builder.ins().return_(&reply);
        });
        let mut instance = Instance::new(routine, routine.frame);
        for slot in 0..routine.param_words {
            let word = match (slot as usize).checked_sub(REGISTER_ARGS) {
                None => args[2 + slot as usize],
                Some(index) => self.load_shared(self.around.shared.more_args[index].as_ptr()),
            };
            self.write(&mut instance, slot, word);
        }
        self.reload_table();
        self.blocks(&mut instance, &self.unit.region, None);
    }

    fn hot_loop(&mut self, routine: &'a Routine, slots: Value, write_back: &[Slot]) {
        let offset = |slot: Slot| (slot as usize * size_of::<u64>()) as i32;
        let mut instance = Instance::new(routine, StackUse::default());
        let steps = self.unit.region.blocks.iter().flat_map(|&block| &routine.blocks[block].steps);
        for slot in steps.flat_map(Step::reads).chain(write_back.iter().copied()) {
            if routine.exposed_reads[slot as usize] > 0 && !instance.variables.contains_key(&slot) {
                let ty = if routine.is_float[slot as usize] { F64 } else { I64 };
                let value = self.builder.ins().load(ty, MemFlagsData::trusted(), slots, offset(slot));
                self.write(&mut instance, slot, value);
            }
        }
        self.reload_table();
        let exit = self.builder.create_block();
        let target = self.builder.append_block_param(exit, I64);
        self.blocks(&mut instance, &self.unit.region, Some(exit));

        self.start(exit);
        instance.current.clear();
        for &slot in write_back {
            let value = self.read(&mut instance, Operand::Slot(slot));
            self.builder.ins().store(MemFlagsData::trusted(), value, slots, offset(slot));
        }
        let count = self.builder.use_var(self.count);
        self.builder.ins().return_(&[count, target]);
    }

    /// Translates the region, and jumps to it. An edge out of it goes to `exit`, with the index of its target.
    pub fn blocks(&mut self, instance: &mut Instance<'a>, region: &Region, exit: Option<Block>) {
        self.reach = StackUse(self.reach.0.max(instance.frames.0));
        let labels: FxHashMap<usize, Block> =
            region.blocks.iter().map(|&it| (it, self.builder.create_block())).collect();
        // Sealing a block as soon as its last edge exists lets Cranelift see which variables a loop leaves alone.
        let mut awaited = region.entries.clone();
        let mut arrive = |builder: &mut FunctionBuilder<'_>, target: usize| {
            if let Some(edges) = awaited.get_mut(&target) {
                *edges -= 1;
                if *edges == 0 {
                    builder.seal_block(labels[&target]);
                }
            }
        };
        let is_called_in_loop = instance.is_in_loop;
        if !is_called_in_loop && region.blocks.iter().any(|&block| instance.routine.blocks[block].loop_depth > 0) {
            self.reach_failure_from_here();
        }
        self.builder.ins().jump(labels[&region.blocks[0]], &[]);
        arrive(self.builder, region.blocks[0]);
        let (mut inherited, mut detours) = (FxHashMap::default(), FxHashSet::default());
        for &index in &region.blocks {
            let block = &instance.routine.blocks[index];
            self.builder.switch_to_block(labels[&index]);
            instance.current.clear();
            instance.used = inherited.remove(&index).unwrap_or_default();
            instance.is_in_loop = is_called_in_loop || block.loop_depth > 0;
            let was_cold = self.is_cold;
            self.is_cold |= detours.contains(&index);
            if self.is_cold {
                self.builder.set_cold_block(labels[&index]);
            }
            self.pay(block.cost);
            let (last, body) = block.steps.split_last().expect("a block ends in a step that leaves it");
            body.iter().for_each(|step| self.step(instance, step));
            self.is_cold = was_cold;
            if let &[first, second] = block.targets.as_slice() {
                let is_detour = |&(it, other): &(usize, usize)| self.is_detour(instance, it, other);
                detours.extend([(first, second), (second, first)].into_iter().filter(is_detour).map(|(it, _)| it));
            }
            let mut edge = |target: &usize| match labels.get(target) {
                Some(&label) => (label, None),
                None => (exit.expect("only a loop has exits"), Some(BlockArg::from(self.constant(*target as u64)))),
            };
            let edges: SmallVec<[_; 2]> = block.targets.iter().map(&mut edge).collect();
            let stays =
                |target: &usize| (instance.routine.blocks[*target].loop_depth.min(block.loop_depth), Reverse(*target));
            let is_reversed = block.targets.first().map(stays) > block.targets.last().map(stays);
            self.leave_block(instance, last, &edges, is_reversed);
            for &target in &block.targets {
                arrive(self.builder, target);
                if region.entries.get(&target) == Some(&1) {
                    inherited.insert(target, instance.used.clone());
                }
            }
        }
    }

    /// Whether `block` is a way round to `other` that prints or calls more than a few steps. Beside that work a jump costs
    /// little, so it is put out of the way of the direct path.
    fn is_detour(&self, instance: &Instance<'a>, block: usize, other: usize) -> bool {
        let block = &instance.routine.blocks[block];
        let is_slow = |step: &Step| match step.action {
            Action::Call { callee, .. } if self.idiom(callee).is_some() => false,
            Action::Call { callee, .. } => {
                (self.around.routines)(callee).is_none_or(|it| it.size() > LARGEST_QUICK_CALLEE)
            }
            action => matches!(action, Action::Print { .. } | Action::PutByte),
        };
        block.targets[..] == [other] && block.steps.iter().any(is_slow)
    }

    fn leave_block(
        &mut self,
        instance: &mut Instance<'a>,
        step: &Step,
        edges: &[(Block, Option<BlockArg>)],
        is_reversed: bool,
    ) {
        instance.site = step.site;
        match step.action {
            Action::Jump => _ = self.builder.ins().jump(edges[0].0, &edges[0].1),
            Action::Branch(op) => {
                let operands = [0, 1].map(|index| self.read(instance, step.args[index]));
                let holds = self.compare(op, operands, is_reversed);
                let (first, second) = (edges[usize::from(is_reversed)], edges[usize::from(!is_reversed)]);
                self.builder.ins().brif(holds, first.0, &first.1, second.0, &second.1);
            }
            Action::Return => self.ret(instance, &step.args),
            Action::WrongReturn { has_value } => {
                let words = [self.stack_with(instance.frames), self.builder.use_var(self.count)];
                self.fail(instance, Cause::WrongReturn { has_value }, &words);
            }
            Action::Exit => {
                let words = [self.word(instance, step.args[0]), self.builder.use_var(self.count)];
                self.fail(instance, Cause::Exit, &words);
            }
            other => unreachable!("{other:?} does not leave a block"),
        }
    }

    pub fn pay(&mut self, cost: u32) {
        if cost > 0 {
            let count = self.builder.use_var(self.count);
            let count = self.builder.ins().iadd_imm_u(count, i64::from(cost));
            self.builder.def_var(self.count, count);
        }
    }

    /// The whole stack, given what the unit has added to it.
    pub fn stack_with(&mut self, frames: StackUse) -> Value {
        let frames = self.constant(frames.0);
        self.builder.ins().iadd(self.stack, frames)
    }

    /// The operand as a float or a word, whichever it happens to be.
    pub fn read(&mut self, instance: &mut Instance<'a>, operand: Operand) -> Value {
        let slot = match operand {
            Operand::Word(word) => return self.constant(word),
            Operand::Slot(slot) => slot,
        };
        instance.current.get(&slot).copied().unwrap_or_else(|| {
            let variable = self.variable(instance, slot);
            *instance.current.entry(slot).or_insert(self.builder.use_var(variable))
        })
    }

    pub fn word(&mut self, instance: &mut Instance<'a>, operand: Operand) -> Value {
        let value = self.read(instance, operand);
        self.cast(value, I64)
    }

    pub fn write(&mut self, instance: &mut Instance<'a>, slot: Slot, value: Value) {
        let value = self.cast(value, if instance.routine.is_float[slot as usize] { F64 } else { I64 });
        instance.current.insert(slot, value);
        if instance.routine.exposed_reads[slot as usize] > 0 {
            let variable = self.variable(instance, slot);
            self.builder.def_var(variable, value);
        }
    }

    fn variable(&mut self, instance: &mut Instance<'a>, slot: Slot) -> Variable {
        let ty = if instance.routine.is_float[slot as usize] { F64 } else { I64 };
        *instance.variables.entry(slot).or_insert_with(|| self.builder.declare_var(ty))
    }
}
