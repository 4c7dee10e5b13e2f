//! The invariants of the IR, and the check that they hold.
//!
//! A pass that breaks one seldom fails on the spot: some later pass trips over the damage, or quietly miscompiles.
//! Checking after every pass names the culprit. This is a check of the compiler, where `check/` is one of the user's
//! program, so whatever can be read in passes it.
//!
//! Of every function:
//! 1. Every variable, block and function that it mentions exists.
//! 2. The entry block is the first, has no phis, and is no block's target.
//! 3. Every instruction has the operands, destination and immediate that its operation asks for.
//! 4. A block's exit can leave it and has a target for each way out. Nothing in its body can jump.
//! 5. A phi has at most one input for each predecessor, and none for any other block.
//!
//! In *strict SSA*, which the optimiser works on, also:
//!
//! 6. Every block is reachable.
//! 7. There is no `set`, `get` or speculation.
//! 8. A phi has an input for every predecessor.
//! 9. Each variable is assigned once.
//! 10. That assignment dominates every read. A phi reads at the end of the predecessor.
//!
//! Types are no invariant: they may be missing or wrong, as people write them.

use cranelift_entity::SecondaryMap;

use super::{Cfg, Dominators, Point};
use crate::ir::{Block, BlockData, ENTRY, Function, Immediate, Inst, Module, Op, Var};
use crate::syntax::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Invariants {
    /// Those of every function.
    Basic,
    StrictSsa,
}

/// What is wrong, in words.
type Verdict = Result<(), String>;

macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

/// The first broken invariant, as an error in its function.
pub fn verify_module(module: &Module, invariants: Invariants) -> Result<(), Error> {
    for function in module.functions.values() {
        if let Some(callee) = function.insts().filter_map(Inst::callee).find(|&it| !module.functions.is_valid(it)) {
            return Err(function.error(format!("{callee} is called and does not exist")));
        }
        verify(function, invariants).map_err(|message| function.error(message))?;
    }
    Ok(())
}

/// The first broken invariant.
pub fn verify(function: &Function, invariants: Invariants) -> Verdict {
    require!(function.blocks.get(ENTRY).is_some(), "there is no entry block");
    require!(function.blocks[ENTRY].phis.is_empty(), "the entry block has a phi");
    let assigned = function.assignments().map(|(var, _)| var);
    for var in function.reads().chain(assigned).chain(function.insts().filter_map(Inst::shadow)) {
        require!(function.vars.is_valid(var), "{var} does not exist");
    }
    let mut last_phi_served = SecondaryMap::<Block, Option<(Block, usize)>>::new();
    for (block, data) in function.blocks.iter() {
        let place = || describe(function, block);
        verify_block(function, data).map_err(|fault| format!("in {}, {fault}", place()))?;
        for (index, phi) in data.phis.iter().enumerate() {
            let name = &function.vars[phi.dest];
            for &(from, _) in &phi.inputs {
                let is_edge = function.blocks.get(from).is_some_and(|it| it.targets.contains(&block));
                require!(is_edge, "in {}, the phi for `{name}` has an input for an edge that does not exist", place());
                let is_first = last_phi_served[from].replace((block, index)) != Some((block, index));
                require!(is_first, "in {}, the phi for `{name}` has two inputs for one edge", place());
            }
        }
    }
    match invariants {
        Invariants::Basic => Ok(()),
        Invariants::StrictSsa => verify_strict_ssa(function),
    }
}

fn verify_block(function: &Function, data: &BlockData) -> Verdict {
    data.insts().try_for_each(verify_shape)?;
    for inst in &data.body {
        let info = inst.op.info();
        require!(!info.is_terminator && info.labels == 0 && inst.op != Op::Phi, "`{}` is in the body", info.name);
    }
    let (info, count) = (data.exit.op.info(), data.targets.len());
    let fits = match data.exit.op {
        Op::Fallthrough => count == 1,
        Op::Unknown => count > 0,
        _ if info.is_terminator => count == info.labels,
        _ => info.labels > 0 && count == info.labels + 1,
    };
    require!(fits, "the exit is `{}` with {count} targets", info.name);
    for &target in &data.targets {
        require!(function.blocks.is_valid(target), "the target {target} does not exist");
        require!(target != ENTRY, "the entry block is a target");
    }
    Ok(())
}

fn verify_shape(inst: &Inst) -> Verdict {
    let (info, count) = (inst.op.info(), inst.args.len());
    let operands_fit = match (inst.op, info.operands) {
        // Its first operand is the immediate.
        (Op::Set, _) => count == 1,
        (Op::Ret, _) => count <= 1,
        (_, operands) => operands.is_none_or(|slots| slots.len() == count),
    };
    require!(operands_fit, "`{}` has {count} operands", info.name);
    let result_fits = matches!(inst.op, Op::Call | Op::Unknown) || inst.dest.is_some() == info.result.is_some();
    require!(result_fits, "`{}` has {} destination", info.name, if inst.dest.is_some() { "a" } else { "no" });
    let immediate_fits = match inst.immediate {
        Immediate::None => !matches!(inst.op, Op::Const | Op::Call | Op::Set | Op::Unknown),
        Immediate::Constant(_) => inst.op == Op::Const,
        Immediate::Callee(_) => inst.op == Op::Call,
        Immediate::Shadow(_) => inst.op == Op::Set,
        Immediate::Foreign(_) => inst.op == Op::Unknown,
    };
    require!(immediate_fits, "`{}` has the immediate {:?}", info.name, inst.immediate);
    Ok(())
}

fn verify_strict_ssa(function: &Function) -> Verdict {
    require!(!function.speculates(), "there is speculation");
    require!(!function.contains(Op::Set) && !function.contains(Op::Get), "there is a `set` or a `get`");
    let cfg = Cfg::of(function);
    // Parameters and phis come before a block's first instruction, which is step 1.
    let mut assignments = Vec::from_iter(function.params.iter().map(|param| (param.var, Point::default())));
    let mut reads: Vec<(Var, Point)> = Vec::new();
    for (block, data) in function.blocks.iter() {
        require!(cfg.is_reachable(block), "{} is unreachable", describe(function, block));
        for phi in &data.phis {
            let is_complete = phi.inputs.len() == cfg.predecessors(block).len();
            let name = &function.vars[phi.dest];
            require!(is_complete, "in {}, the phi for `{name}` lacks an input", describe(function, block));
            assignments.push((phi.dest, Point { block, step: 0 }));
            reads.extend(phi.inputs.iter().map(|&(from, var)| (var, Point::end_of(from))));
        }
        for (inst, step) in data.insts().zip(1..) {
            assignments.extend(inst.dest.map(|var| (var, Point { block, step })));
            reads.extend(inst.args.iter().map(|&var| (var, Point { block, step })));
        }
    }
    let mut assigned_at = SecondaryMap::<Var, Option<Point>>::new();
    for (var, point) in assignments {
        require!(assigned_at[var].replace(point).is_none(), "`{}` is assigned twice", function.vars[var]);
    }
    let dominators = Dominators::of(&cfg);
    for (var, read) in reads {
        require!(
            assigned_at[var].is_some_and(|assignment| assignment.strictly_dominates(read, &dominators)),
            "in {}, `{}` is read where no assignment dominates",
            describe(function, read.block),
            function.vars[var]
        );
    }
    Ok(())
}

fn describe(function: &Function, block: Block) -> String {
    function.blocks[block].label.as_ref().map_or_else(|| block.to_string(), |label| format!(".{label}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::parse;

    const DIAMOND: &str = "@main(c: bool) {
        .top: a: int = const 1; br c .left .join;
        .left: b: int = add a a;
        .join: x: int = phi a b .top .left; print x; }";
    const LEFT: Block = Block::numbered(1);
    const JOIN: Block = Block::numbered(2);

    fn verdict(invariants: Invariants, damage: fn(&mut Function)) -> String {
        let mut module = Module::from_program(&parse(DIAMOND)).unwrap();
        module.functions.values_mut().for_each(damage);
        verify_module(&module, invariants).map_or_else(|error| error.to_string(), |()| "sound".into())
    }

    type Case = (fn(&mut Function), &'static str);

    #[test]
    fn each_basic_invariant_can_fail() {
        let cases: [Case; 14] = [
            (|_| {}, "sound"),
            (|f| f.blocks[LEFT].body[0].args[0] = Var::from_u32(99), "var99 does not exist"),
            (|f| f.blocks[LEFT].targets[0] = Block::from_u32(9), "block9 does not exist"),
            (|f| f.blocks[LEFT].body[0].immediate = Immediate::Callee(crate::ir::FuncId::from_u32(1)), "is called"),
            (|f| f.blocks[LEFT].targets[0] = ENTRY, "the entry block is a target"),
            (|f| f.blocks[ENTRY].phis = f.blocks[JOIN].phis.clone(), "the entry block has a phi"),
            (|f| f.blocks[LEFT].body[0].args.clear(), "in .left, `add` has 0 operands"),
            (|f| f.blocks[LEFT].body[0].dest = None, "`add` has no destination"),
            (|f| f.blocks[ENTRY].body[0].immediate = Immediate::None, "`const` has the immediate"),
            (|f| f.blocks[LEFT].body.push(Inst::effect(Op::Ret, &[])), "`ret` is in the body"),
            (|f| f.blocks[ENTRY].targets.truncate(1), "`br` with 1 targets"),
            (|f| f.blocks[JOIN].exit.op = Op::Nop, "`nop` with 0 targets"),
            (|f| f.blocks[ENTRY].go_to(LEFT), "an edge that does not exist"),
            (|f| f.blocks[JOIN].phis[0].inputs[0].0 = LEFT, "two inputs for one edge"),
        ];
        for (damage, expected) in cases {
            assert!(verdict(Invariants::Basic, damage).contains(expected), "{expected}");
        }
    }

    #[test]
    fn each_invariant_of_strict_ssa_can_fail() {
        let cases: [Case; 9] = [
            (|_| {}, "sound"),
            (|f| f.blocks[ENTRY].go_to(JOIN), ".left is unreachable"),
            (|f| f.blocks[LEFT].body.push(Inst::effect(Op::Commit, &[])), "speculation"),
            (|f| f.blocks[LEFT].body[0].become_op(Op::Get, &[]), "a `get`"),
            (|f| f.blocks[JOIN].phis[0].inputs.truncate(1), "lacks an input"),
            (|f| f.blocks[LEFT].body[0].dest = f.blocks[ENTRY].body[0].dest, "`a` is assigned twice"),
            (|f| f.blocks[JOIN].body[0].args[0] = f.blocks[LEFT].body[0].dest.unwrap(), "in .join, `b` is read"),
            (|f| f.blocks[LEFT].body[0].args[0] = f.blocks[LEFT].body[0].dest.unwrap(), "in .left, `b` is read"),
            (|f| f.blocks[JOIN].phis[0].inputs[0].1 = f.blocks[LEFT].body[0].dest.unwrap(), "in .top, `b` is read"),
        ];
        for (damage, expected) in cases {
            assert_eq!(verdict(Invariants::Basic, damage), "sound");
            assert!(verdict(Invariants::StrictSsa, damage).contains(expected), "{expected}");
        }
    }
}
