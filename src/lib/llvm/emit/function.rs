//! One function: its variables, blocks and phis.
//!
//! A guard cuts a Bril block into several LLVM blocks, and a phi must name the last piece of each predecessor. So the
//! bodies of all blocks are written first, and the phis are put above them afterwards.

use std::fmt::Display;

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::exact::ExactDivisions;
use super::prepare::Prepared;
use super::runtime::Runtime;
use super::spelling::{Scalar, Spelling, list, return_type};
use super::storage::{Storage, Variable, classify};
use crate::ir::{Block, ENTRY, FuncId, Function, Inst, Module, Op, Var};
use crate::syntax::Name;

/// The definition of the function `id`. `symbols` holds the LLVM name of every function.
pub fn define(
    prepared: &Prepared,
    id: FuncId,
    symbols: &PrimaryMap<FuncId, Spelling>,
    runtime: &mut Runtime,
) -> String {
    let (module, is_entry_point) = (&prepared.module, id == prepared.main);
    let function = &module.functions[id];
    let mut writer = FunctionWriter {
        module,
        symbols,
        function,
        is_entry_point,
        runtime,
        out: Builder::default(),
        variables: classify(function),
        exact: ExactDivisions::of(function, &prepared.signatures),
        homes: SecondaryMap::new(),
        labels: SecondaryMap::new(),
        shadows: IndexMap::new(),
        failures: IndexMap::new(),
    };
    writer.choose_names();
    let parameters = writer.prologue();
    writer.blocks();
    writer.failure_blocks();

    // An optimiser would inline `main` into C's, and a reader could no longer find where the Bril program starts.
    let (linkage, attribute) = if is_entry_point { ("", " noinline") } else { ("internal ", "") };
    let (result, symbol) = (return_type(function.return_type.as_ref()), &symbols[id]);
    format!("define {linkage}{result} {symbol}({parameters}){attribute} {{\n{}}}\n", writer.out.take_text())
}

pub(super) struct FunctionWriter<'a> {
    pub module: &'a Module,
    pub symbols: &'a PrimaryMap<FuncId, Spelling>,
    function: &'a Function,
    /// The run starts here, so it is no error to end without a value.
    is_entry_point: bool,
    pub runtime: &'a mut Runtime,
    pub out: Builder,
    pub variables: SecondaryMap<Var, Variable>,
    pub exact: ExactDivisions,
    /// Each variable's register, or the address of its slot.
    homes: SecondaryMap<Var, Spelling>,
    pub labels: SecondaryMap<Block, Spelling>,
    /// The slot that `set` writes and `get` reads, for each variable that has a `get`.
    pub shadows: IndexMap<Var, Spelling>,
    /// The label of the block that reports each kind of run-time error.
    failures: IndexMap<&'static str, Spelling>,
}

/// A written block, and what its successors' phis need to know of it.
#[derive(Clone, Default)]
struct Body {
    text: String,
    last_label: Spelling,
    /// The registers into which it has loaded the slots that those phis read.
    loaded: FxHashMap<Var, Spelling>,
}

impl FunctionWriter<'_> {
    /// Every name that can stay as it is does so, before any is made up.
    fn choose_names(&mut self) {
        let function = self.function;
        let assigned = || function.vars.iter().filter(|(var, _)| self.variables[*var].storage != Storage::Nowhere);
        let homes: Vec<_> = assigned().map(|(_, name)| self.out.exactly(name)).collect();
        let labels: Vec<_> = function.blocks.values().map(|block| self.out.exactly(block.label.as_ref()?)).collect();
        for ((var, name), kept) in assigned().zip(homes) {
            self.homes[var] = kept.unwrap_or_else(|| self.out.fresh(name.clone()));
        }
        for ((block, data), kept) in function.blocks.iter().zip(labels) {
            let unnamed = || if block == ENTRY { "entry" } else { "block" }.into();
            self.labels[block] = kept.unwrap_or_else(|| self.out.fresh(data.label.clone().unwrap_or_else(unnamed)));
        }
    }

    /// Opens the entry block with the slots, and returns the list of parameters.
    fn prologue(&mut self) -> String {
        let function = self.function;
        self.out.start_block(&self.labels[ENTRY]);
        for (var, Variable { ty, .. }) in self.variables.iter().filter(|(_, it)| it.storage == Storage::Slot) {
            self.out.line(format_args!("{} = alloca {ty}, align {}", self.homes[var], ty.width()));
        }
        for var in function.insts().filter(|inst| inst.op == Op::Get).filter_map(|inst| inst.dest) {
            self.shadows.entry(var).or_insert_with(|| {
                let (name, ty) = (format!("{}.shadow", function.vars[var]), self.variables[var].ty);
                self.out.temporary(name, format_args!("alloca {ty}, align {}", ty.width()))
            });
        }
        // A phi may pass on a variable that has no value yet, so long as nothing else reads the result.
        let mut zeroed = EntitySet::new();
        for &(_, var) in function.phis().flat_map(|phi| &phi.inputs) {
            let Variable { storage, ty, .. } = self.variables[var];
            if storage == Storage::Slot && zeroed.insert(var) {
                self.out.store(ty, &ty.zero(), &self.homes[var]);
            }
        }
        list(function.params.iter().map(|param| {
            let register = self.result_register(param.var);
            self.spill(param.var, &register);
            format!("{} {register}", Scalar::of(&param.ty))
        }))
    }

    fn blocks(&mut self) {
        let function = self.function;
        let prologue = self.out.take_text();
        let mut read_by_phis = SecondaryMap::<Block, Vec<Var>>::new();
        for &(from, var) in function.phis().flat_map(|phi| &phi.inputs) {
            if self.variables[var].storage == Storage::Slot {
                read_by_phis[from].push(var);
            }
        }
        let bodies: PrimaryMap<Block, Body> =
            function.blocks.keys().map(|block| self.body(block, &read_by_phis[block])).collect();

        // LLVM wants an input for each edge, so two when both labels of a `br` are the same.
        let mut edges_into = SecondaryMap::<Block, Vec<Block>>::new();
        for (block, data) in function.blocks.iter() {
            let joins = data.targets.iter().filter(|target| !function.blocks[**target].phis.is_empty());
            joins.for_each(|&target| edges_into[target].push(block));
        }
        self.out.append(&prologue);
        for (block, body) in bodies.iter() {
            if block != ENTRY {
                self.out.start_block(&self.labels[block]);
            }
            self.phis(block, &edges_into[block], &bodies);
            self.out.append(&body.text);
        }
    }

    fn body(&mut self, block: Block, read_by_phis: &[Var]) -> Body {
        let data = &self.function.blocks[block];
        self.out.resume_block(&self.labels[block]);
        for inst in &data.body {
            if matches!(inst.op, Op::And | Op::Or) && self.is_assigned(inst.args[0]) && !self.is_assigned(inst.args[1])
            {
                self.connective_of_one_operand(inst);
            } else if self.check_assigned(inst) {
                self.instruction(inst);
            } else if let Some(dest) = inst.dest {
                self.copy(dest, &self.variables[dest].ty.zero());
            }
        }
        let mut loaded = FxHashMap::default();
        for &var in read_by_phis {
            loaded.entry(var).or_insert_with(|| self.read(var));
        }
        self.exit(&data.exit, &data.targets);
        Body { text: self.out.take_text(), last_label: self.out.current_label(), loaded }
    }

    fn phis(&mut self, block: Block, edges: &[Block], bodies: &PrimaryMap<Block, Body>) {
        let mut results = Vec::new();
        for phi in &self.function.blocks[block].phis {
            let (ty, result) = (self.variables[phi.dest].ty, self.result_register(phi.dest));
            let inputs: FxHashMap<Block, Var> = phi.inputs.iter().copied().collect();
            let entries = list(edges.iter().map(|&from| {
                let value = match inputs.get(&from).map(|&var| (var, self.variables[var].storage)) {
                    Some((var, Storage::Register)) => self.homes[var].clone(),
                    Some((var, Storage::Slot)) => bodies[from].loaded[&var].clone(),
                    Some((_, Storage::Nowhere)) | None => ty.zero(),
                };
                format!("[ {value}, {} ]", bodies[from].last_label)
            }));
            self.out.line(format_args!("{result} = phi {ty} {entries}"));
            results.push((phi.dest, result));
        }
        results.iter().for_each(|(var, result)| self.spill(*var, result));
    }

    fn exit(&mut self, exit: &Inst, targets: &[Block]) {
        let is_assigned = self.check_assigned(exit);
        match (exit.op, &exit.args[..]) {
            (Op::Jmp | Op::Fallthrough, _) => self.out.jump(&self.labels[targets[0]]),
            (Op::Br, &[condition]) => {
                let condition = if is_assigned { self.read(condition) } else { Scalar::Bool.zero() };
                self.out.branch(&condition, &self.labels[targets[0]], &self.labels[targets[1]]);
            }
            (Op::Ret, _) if !is_assigned => self.out.line("unreachable"),
            (Op::Ret, &[result]) => {
                let result = self.typed(result);
                self.out.line(format_args!("ret {result}"));
            }
            (Op::Ret | Op::End, _) => match &self.function.return_type {
                None => self.out.line("ret void"),
                Some(ty) if self.is_entry_point => {
                    self.out.line(format_args!("ret {} {}", Scalar::of(ty), Scalar::of(ty).zero()));
                }
                Some(_) => self.fail("the function ended without returning a value"),
            },
            (op, _) => unreachable!("`prepare` leaves no block that ends in {}", op.name()),
        }
    }

    fn is_assigned(&self, var: Var) -> bool {
        self.variables[var].storage != Storage::Nowhere
    }

    /// Nothing assigns the second operand of this `and` or `or`. That is no error as long as the first decides.
    fn connective_of_one_operand(&mut self, inst: &Inst) {
        let (first, decided) = (self.read(inst.args[0]), self.out.fresh("decided"));
        let failure = self.failure("the second operand of an `and` or `or` is undefined");
        let [if_true, if_false] = if inst.op == Op::And { [&failure, &decided] } else { [&decided, &failure] };
        self.out.branch(&first, if_true, if_false);
        self.out.start_block(&decided);
        self.copy(inst.dest.expect("it has a result"), &first);
    }

    /// Whether something assigns each operand. If not, the run fails here, and what follows is never reached.
    fn check_assigned(&mut self, inst: &Inst) -> bool {
        let Some(&var) = inst.args.iter().find(|var| !self.is_assigned(**var)) else {
            return true;
        };
        self.fail(&format!("the variable `{}` is undefined", self.name(var)));
        let unreached = self.out.fresh("unreached");
        self.out.start_block(&unreached);
        false
    }

    /// The variable's present value.
    pub fn read(&mut self, var: Var) -> Spelling {
        let Variable { storage, ty, .. } = self.variables[var];
        match storage {
            Storage::Register => self.homes[var].clone(),
            Storage::Slot => {
                let load = format_args!("load {ty}, ptr {}, align {}", self.homes[var], ty.width());
                self.out.temporary(self.name(var), load)
            }
            Storage::Nowhere => unreachable!("an instruction that reads it is not written"),
        }
    }

    /// The variable's type and present value, as a call passes them.
    pub fn typed(&mut self, var: Var) -> String {
        let ty = self.variables[var].ty;
        format!("{ty} {}", self.read(var))
    }

    /// Writes an instruction whose result goes to `var`.
    pub fn assign(&mut self, var: Var, instruction: impl Display) {
        let register = self.result_register(var);
        self.out.line(format_args!("{register} = {instruction}"));
        self.spill(var, &register);
    }

    /// Makes `value` the value of `var`.
    pub fn copy(&mut self, var: Var, value: &Spelling) {
        let Variable { storage, ty, .. } = self.variables[var];
        match storage {
            Storage::Slot => self.spill(var, value),
            // LLVM has no copy. A cast to the same type does nothing, and keeps the variable's name.
            _ => self.assign(var, format_args!("bitcast {ty} {value} to {ty}")),
        }
    }

    fn result_register(&mut self, var: Var) -> Spelling {
        match self.variables[var].storage {
            Storage::Slot => self.out.fresh(self.name(var)),
            _ => self.homes[var].clone(),
        }
    }

    fn spill(&mut self, var: Var, value: &Spelling) {
        if self.variables[var].storage == Storage::Slot {
            self.out.store(self.variables[var].ty, value, &self.homes[var]);
        }
    }

    fn name(&self, var: Var) -> Name {
        self.function.vars[var].clone()
    }

    /// The label of a block that ends the run with this error.
    pub fn failure(&mut self, cause: &'static str) -> Spelling {
        self.failures.entry(cause).or_insert_with(|| self.out.fresh("fail")).clone()
    }

    fn failure_blocks(&mut self) {
        for (cause, label) in std::mem::take(&mut self.failures) {
            self.out.start_block(&label);
            self.fail(cause);
        }
    }

    fn fail(&mut self, cause: &str) {
        let message = self.runtime.message(format!("{cause} (in @{})", self.function.name));
        self.out.line(format_args!("call void {}(ptr {message})", self.runtime.symbol("@rt.fail")));
        self.out.line("unreachable");
    }
}
