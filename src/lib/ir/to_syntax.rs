//! From the IR back to a program.

use cranelift_entity::PrimaryMap;

use super::{Block, BlockData, FuncId, Function, Immediate, Inst, Module, Op, Phi};
use crate::syntax::{self, Code, Instruction, Label, Name, Parameter, Program};

impl Module {
    pub fn into_program(self) -> Program {
        let names: PrimaryMap<FuncId, Name> = self.functions.values().map(|function| function.name.clone()).collect();
        let functions = self.functions.into_iter().map(|(_, function)| function.into_syntax(&names)).collect();
        Program { functions, imports: self.imports, extra: self.extra }
    }
}

impl Function {
    fn into_syntax(mut self, functions: &PrimaryMap<FuncId, Name>) -> syntax::Function {
        self.settle_names();
        let size = self.blocks.values().map(|block| block.phis.len() + block.body.len() + 2).sum();
        let mut instrs = Vec::with_capacity(size);
        for block in self.blocks.keys() {
            self.write_block(block, &|callee| functions[callee].clone(), &mut |code| instrs.push(code));
            // Freeing as we go lets the output reuse the memory.
            self.blocks[block].body = Vec::new();
        }
        syntax::Function { instrs, ..self.header() }
    }

    /// Gives every variable, and every block that needs one, a name of its own. Writing relies on that.
    pub(super) fn settle_names(&mut self) {
        self.make_var_names_unique();
        let named = self.blocks_needing_labels();
        self.make_labels_unique(|block| named.contains(block));
    }

    /// The function without its lines.
    pub(super) fn header(&self) -> syntax::Function {
        let parameter = |param: &super::Param| Parameter {
            name: self.vars[param.var].clone(),
            extra: param.origin.extra(),
            ty: param.ty.clone(),
        };
        syntax::Function {
            name: self.name.clone(),
            args: self.params.iter().map(parameter).collect(),
            return_type: self.return_type.clone(),
            instrs: Vec::new(),
            pos: self.origin.pos(),
            extra: self.origin.extra(),
        }
    }

    pub(super) fn write_block(&self, block: Block, callee_name: &dyn Fn(FuncId) -> Name, out: &mut impl FnMut(Code)) {
        let BlockData { label, origin, phis, body, exit, targets } = &self.blocks[block];
        if let Some(name) = label {
            out(Code::Label(Label { name: name.clone(), pos: origin.pos(), extra: origin.extra() }));
        }
        phis.iter().for_each(|phi| out(self.phi_to_syntax(phi).into()));
        body.iter().for_each(|inst| out(self.inst_to_syntax(inst, callee_name).into()));

        let (labelled, next) = match exit.op {
            Op::Fallthrough | Op::Guard | Op::Unknown => targets.split_at(targets.len() - 1),
            _ => targets.split_at(targets.len()),
        };
        if exit.is_counted() {
            let labels = labelled.iter().map(|&target| self.label(target)).collect();
            out(Instruction { labels, ..self.inst_to_syntax(exit, callee_name) }.into());
        }
        if let [next] = next
            && !self.falls_through(block)
        {
            out(Instruction { op: "jmp".into(), labels: vec![self.label(*next)], ..Default::default() }.into());
        }
        if exit.op == Op::End && self.blocks.keys().next_back() != Some(block) {
            out(Instruction { op: "ret".into(), ..Default::default() }.into());
        }
    }

    fn label(&self, block: Block) -> Name {
        self.blocks[block].label.clone().expect("a block that is referred to has been given a label")
    }

    fn phi_to_syntax(&self, phi: &Phi) -> Instruction {
        Instruction {
            op: Op::Phi.name().into(),
            dest: Some(self.vars[phi.dest].clone()),
            ty: phi.ty.clone(),
            args: phi.inputs.iter().map(|(_, var)| self.vars[*var].clone()).collect(),
            labels: phi.inputs.iter().map(|(from, _)| self.label(*from)).collect(),
            pos: phi.origin.pos(),
            extra: phi.origin.extra(),
            ..Default::default()
        }
    }

    /// The instruction without its labels, which belong to its block.
    pub(super) fn inst_to_syntax(&self, inst: &Inst, callee_name: &dyn Fn(FuncId) -> Name) -> Instruction {
        let mut written = Instruction {
            op: inst.op.name().into(),
            dest: inst.dest.map(|var| self.vars[var].clone()),
            ty: inst.ty.clone(),
            args: inst.shadow().iter().chain(&inst.args).map(|&var| self.vars[var].clone()).collect(),
            pos: inst.origin.pos(),
            extra: inst.origin.extra(),
            ..Default::default()
        };
        match &inst.immediate {
            Immediate::None | Immediate::Shadow(_) => {}
            Immediate::Constant(value) => {
                written.value = Some(value.to_literal());
                // The program's own constants pass through as they came.
                if inst.origin.index().is_none() {
                    written.ty = value.annotation(written.ty.take());
                }
            }
            Immediate::Callee(callee) => written.funcs.push(callee_name(*callee)),
            Immediate::Foreign(foreign) => {
                (written.op, written.funcs) = (foreign.opcode.clone(), foreign.funcs.clone());
                written.value = foreign.value.clone();
            }
        }
        written
    }
}
