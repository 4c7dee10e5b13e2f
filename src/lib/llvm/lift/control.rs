//! Writes the control structures that translations need: conditionals, counted loops and searches.

use super::builder::Builder;
use crate::ir::{Block, Op, Var};
use crate::syntax::Type;

/// Runs what `body` writes only if the condition holds.
pub fn when(code: &mut Builder, condition: Var, label: &str, body: impl FnOnce(&mut Builder)) {
    let (inside, after) = (code.new_block(label), code.new_block(&format!("{label}.done")));
    let scope = code.scope;
    code.branch(condition, inside, after);
    code.start(inside);
    body(code);
    code.jump(after);
    code.start(after);
    code.scope = scope;
}

/// `usual`, unless the condition holds, and then what a routine of the library makes of the argument.
pub fn unless(code: &mut Builder, condition: Var, usual: Var, routine: &str, argument: Var) -> Var {
    let result = code.undefined("result", code.type_of(usual).clone());
    code.write(result, usual);
    when(code, condition, "unusual", |inner| {
        let value = inner.library_value(routine, &[argument]);
        inner.write(result, value);
    });
    code.read(result)
}

/// Runs what `body` writes for each index below `count`.
pub fn repeat(code: &mut Builder, count: Var, label: &str, mut body: impl FnMut(&mut Builder, Var)) {
    const MOST_UNROLLED: i64 = 4;
    if let Some(count @ 0..=MOST_UNROLLED) = code.as_int(count) {
        for index in 0..count {
            let index = code.int(index);
            body(code, index);
        }
        return;
    }
    let (inside, after) = (code.new_block(label), code.new_block(&format!("{label}.done")));
    let (counter, zero) = (code.undefined("index", Type::Int), code.int(0));
    code.write(counter, zero);
    let any = code.op(Op::Lt, &[zero, count]);
    code.branch(any, inside, after);
    code.start(inside);
    let index = code.read(counter);
    body(code, index);
    let next = code.op_int(Op::Add, index, 1);
    code.write(counter, next);
    let more = code.op(Op::Lt, &[next, count]);
    code.branch(more, inside, after);
    code.start(after);
}

/// Ends the block by going to the block of the case that equals `value`. The cases are sorted.
/// `left` hears of each block that the search may leave from.
pub fn search(code: &mut Builder, value: Var, cases: &[(i64, Block)], default: Block, left: &mut Vec<Block>) {
    const MOST_IN_SEQUENCE: usize = 3;
    left.push(code.block);
    match *cases {
        [] => code.jump(default),
        [(only, target)] => {
            let found = code.op_int(Op::Eq, value, only);
            code.branch(found, target, default);
        }
        [(first, target), ..] if cases.len() <= MOST_IN_SEQUENCE => {
            let (found, other) = (code.op_int(Op::Eq, value, first), code.new_block("case"));
            code.branch(found, target, other);
            code.start(other);
            search(code, value, &cases[1..], default, left);
        }
        _ => {
            let (lower, upper) = cases.split_at(cases.len() / 2);
            let (below, above) = (code.new_block("case"), code.new_block("case"));
            let is_below = code.op_int(Op::Lt, value, upper[0].0);
            code.branch(is_below, below, above);
            for (block, half) in [(below, lower), (above, upper)] {
                code.start(block);
                search(code, value, half, default, left);
            }
        }
    }
}
