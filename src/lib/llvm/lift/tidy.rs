//! Turns what a builder wrote into code with nothing needless in it.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::analysis::{Cfg, Dominators, Loops, Signatures, UnionFind};
use crate::ir::{Block, Constant, ENTRY, Function, Inst, Op, Var};
use crate::passes::Placement;
use crate::passes::control::simplify_cfg;
use crate::passes::scalar::{copy_propagation, dce};
use crate::passes::ssa::{construct, destruct};

/// How far up the dominator tree a constant is moved, before it settles for the entry. This keeps the time linear.
const MAX_CLIMB: usize = 64;

/// Leaves strict SSA with few copies, no dead code and no `undef`.
pub fn clean(function: &mut Function) {
    construct(function, &Signatures::new(), Placement::Pruned).expect("a builder writes no speculation");
    fold_copies(function);
    dce::eliminate_dead_code(function);
    define_the_undefined(function);
}

pub fn leave_ssa(function: &mut Function) {
    sink_constants(function);
    destruct(function);
    copy_propagation::restore_constants(function);
    hand_labels_on(function);
    simplify_cfg::skip_empty_blocks(function);
    function.remove_unreachable_blocks();
}

/// An empty block is about to go, so the block that it leads to takes its label, if that has none.
fn hand_labels_on(function: &mut Function) {
    for block in function.blocks.keys() {
        let data = &function.blocks[block];
        if let Some(next) =
            data.jump_target().filter(|&next| data.body.is_empty() && function.blocks[next].label.is_none())
        {
            function.blocks[next].label = function.blocks[block].label.take();
        }
    }
}

/// A copy from one phi to another stays. Without it their lives would overlap, which costs more copies than it saves.
fn fold_copies(function: &mut Function) {
    let (mut merged, mut merging) = (EntitySet::new(), EntitySet::new());
    for phi in function.phis().filter(|phi| phi.inputs.len() > 1) {
        merged.insert(phi.dest);
        merging.extend(phi.inputs.iter().map(|&(_, input)| input));
    }
    let mut sources = UnionFind::default();
    for block in Cfg::of(function).reverse_postorder() {
        function.blocks[*block].body.retain(|inst| {
            let (Op::Id, Some(dest)) = (inst.op, inst.dest) else { return true };
            let stays = merging.contains(dest) && merged.contains(sources.root(inst.args[0]));
            if !stays {
                sources.merge(dest, inst.args[0]);
            }
            stays
        });
    }
    function.replace_reads(|var| sources.root(var));
}

/// LLVM may compute with an undefined value and discard the result, where Bril would stop.
fn define_the_undefined(function: &mut Function) {
    let mut body = Vec::new();
    for inst in std::mem::take(&mut function.blocks[ENTRY].body) {
        let (Op::Undef, Some(dest), Some(ty)) = (inst.op, inst.dest, &inst.ty) else {
            body.push(inst);
            continue;
        };
        function.vars[dest] = "unset".into();
        match Constant::zero(ty) {
            Some(zero) => body.push(Inst::constant(dest, zero)),
            // Bril's own interpreters have no null.
            None => {
                let one = function.vars.push("c1".into());
                let region = Inst::assign(dest, ty.clone(), Op::Alloc, &[one]);
                body.extend([Inst::constant(one, Constant::Int(1)), region, Inst::effect(Op::Free, &[dest])]);
            }
        }
    }
    function.blocks[ENTRY].body = body;
}

/// Moves each constant from the entry to the latest place that is before all its uses and in no loop.
fn sink_constants(function: &mut Function) {
    let mut waiting = SecondaryMap::<Var, Option<Inst>>::new();
    for constant in function.blocks[ENTRY].body.extract_if(.., |inst| inst.op == Op::Const) {
        let dest = constant.dest.expect("a constant has a destination");
        waiting[dest] = Some(constant);
    }
    let homes = homes_of(function, |var| waiting[var].is_some());
    let mut arrivals = SecondaryMap::<Block, Vec<Var>>::new();
    homes.iter().filter_map(|(var, home)| Some((var, (*home)?))).for_each(|(var, home)| arrivals[home].push(var));

    for (block, data) in function.blocks.iter_mut().filter(|(block, _)| !arrivals[*block].is_empty()) {
        for inst in std::mem::take(&mut data.body) {
            let at_home = inst.args.iter().filter(|&&var| homes[var] == Some(block));
            data.body.extend(at_home.filter_map(|&var| waiting[var].take()));
            data.body.push(inst);
        }
        data.body.extend(arrivals[block].iter().filter_map(|&var| waiting[var].take()));
    }
}

fn homes_of(function: &Function, is_constant: impl Fn(Var) -> bool) -> SecondaryMap<Var, Option<Block>> {
    let cfg = Cfg::of(function);
    let dominators = Dominators::of(&cfg);
    let loops = Loops::of(&cfg, &dominators);
    let mut outside_loops = SecondaryMap::<Block, Block>::new();
    for &block in dominators.preorder() {
        let above = dominators.immediate(block).filter(|_| loops.depth(block) > 0);
        outside_loops[block] = above.map_or(block, |above| outside_loops[above]);
    }

    let mut homes = SecondaryMap::<Var, Option<Block>>::new();
    for (block, data) in function.blocks.iter() {
        let inputs = data.phis.iter().flat_map(|phi| phi.inputs.iter().copied());
        let args = data.insts().flat_map(|inst| inst.args.iter().map(|&var| (block, var)));
        for (user, var) in inputs.chain(args).filter(|&(_, var)| is_constant(var)) {
            let candidates = std::iter::successors(homes[var].or(Some(user)), |&home| dominators.immediate(home));
            let home = candidates.take(MAX_CLIMB).find(|&home| dominators.dominates(home, user));
            homes[var] = Some(outside_loops[home.unwrap_or(ENTRY)]);
        }
    }
    homes
}
