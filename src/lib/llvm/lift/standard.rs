//! Keeps a program within standard Bril where that is cheap.
//!
//! LLVM's optimiser turns branches into `select`, `smin`, `smax` and `abs`. If those are the only extension opcodes in
//! the program, they become branches again, and Bril's own interpreters can run it.

use smallvec::smallvec;

use crate::ir::{Block, BlockData, Constant, Function, Inst, Module, Op, Var};
use crate::syntax::Type;

fn is_choice(inst: &Inst) -> bool {
    matches!(inst.op, Op::Select | Op::SMin | Op::SMax | Op::Abs)
}

/// The functions must be out of SSA.
pub fn prefer_standard_opcodes(module: &mut Module) {
    if module.functions.values().flat_map(Function::insts).all(|inst| is_choice(inst) || !inst.op.info().is_extension) {
        module.functions.values_mut().filter(|function| function.insts().any(is_choice)).for_each(branch_instead);
    }
}

fn branch_instead(function: &mut Function) {
    let mut order = Vec::new();
    for mut block in function.blocks.keys() {
        order.push(block);
        for inst in std::mem::take(&mut function.blocks[block].body) {
            if is_choice(&inst) {
                block = expand(function, block, &inst, &mut order);
            } else {
                function.blocks[block].body.push(inst);
            }
        }
    }
    function.arrange(&order);
}

/// Ends `block` with the choice, and gives the block that carries on after it.
fn expand(function: &mut Function, block: Block, choice: &Inst, order: &mut Vec<Block>) -> Block {
    let dest = choice.dest.expect("a choice has a destination");
    let copy = |source: Var| Inst { op: Op::Id, args: smallvec![source], ..choice.clone() };
    let mut before = Vec::new();
    let (condition, mut if_true, mut if_false) = match (choice.op, &choice.args[..]) {
        (Op::Select, &[condition, yes, no]) => (condition, copy(yes), copy(no)),
        (Op::Abs, &[number]) => {
            let [zero, negative] = ["c0", "negative"].map(|name| function.vars.push(name.into()));
            before.extend([
                Inst::constant(zero, Constant::Int(0)),
                Inst::assign(negative, Type::Bool, Op::Lt, &[number, zero]),
            ]);
            (negative, Inst::assign(dest, Type::Int, Op::Sub, &[zero, number]), copy(number))
        }
        (op, args) => {
            let first = function.vars.push("first".into());
            before.push(Inst::assign(first, Type::Bool, if op == Op::SMin { Op::Lt } else { Op::Gt }, args));
            (first, copy(args[0]), copy(args[1]))
        }
    };

    // One side runs before the branch, and the other overwrites it. The first must not destroy what is still needed.
    let swapped = if_true.args.contains(&dest) && if_true.op == Op::Id;
    if swapped {
        std::mem::swap(&mut if_true, &mut if_false);
    }
    let condition = if condition == dest {
        let saved = function.new_version(condition);
        before.push(Inst::assign(saved, Type::Bool, Op::Id, &[condition]));
        saved
    } else {
        condition
    };
    before.extend(Some(if_false).filter(|default| default.args[0] != dest));

    let after = function.blocks.push(BlockData { label: Some("chosen".into()), ..BlockData::default() });
    let other = BlockData { label: Some("choose".into()), body: vec![if_true], ..BlockData::leading_to(after) };
    let other = function.blocks.push(other);
    let data = &mut function.blocks[block];
    data.body.append(&mut before);
    let exit = std::mem::replace(&mut data.exit, Inst::effect(Op::Br, &[condition]));
    let targets =
        std::mem::replace(&mut data.targets, if swapped { smallvec![after, other] } else { smallvec![other, after] });
    (function.blocks[after].exit, function.blocks[after].targets) = (exit, targets);
    order.extend([other, after]);
    after
}
