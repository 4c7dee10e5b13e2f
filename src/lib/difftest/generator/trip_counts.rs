//! Loops for the passes that count trips: unrolling, exit values, and deleting a loop that does nothing.
//!
//! The start, step, test and limit are drawn blindly, also from next to where integers wrap. The generator then counts
//! the trips by running the counter, and draws again if there are too many.

use super::arithmetic::show;
use super::builder::Escape;
use super::loops::MAX_REPEATS;
use super::{Builder, Feature, memory};
use crate::ir::{Constant, Op, evaluate};
use crate::syntax::{Name, Type};

/// `counter = start; while comparison(counter, limit) == runs_while { counter = op(counter, step) }`, and its variants.
struct Counter {
    start: Constant,
    op: Op,
    step: Constant,
    comparison: Op,
    limit: Constant,
    is_limit_first: bool,
    runs_while: bool,
    test: Test,
}

/// Where the test stands, and which value of the counter it sees.
#[derive(Clone, Copy, PartialEq)]
enum Test {
    Top,
    BottomOfNew,
    BottomOfOld,
}

impl Counter {
    fn random(b: &mut Builder, most: i64) -> Self {
        let is_float = b.has(Feature::Float) && b.random.chance(15);
        let random = &mut *b.random;
        let trips = random.between(0, most);
        let (start, op, step, limit, comparisons);
        if is_float {
            let (first, stride) = (random.pick(&[0.0, 1.0, -0.0, 0.3, 1e16]), random.pick(&[1.0, 0.5, 0.1, -1.0, 2.0]));
            [start, step, limit] = [first, stride, first + stride * trips as f64].map(Constant::Float);
            (op, comparisons) =
                (random.pick(&[Op::FAdd, Op::FAdd, Op::FMul]), [Op::FLt, Op::FLe, Op::FGt, Op::FGe, Op::FEq]);
        } else {
            let stride: i64 = random.pick(&[1, 1, 1, 1, -1, -1, 2, 3, -2, -3, 7, 1 << 62]);
            let span = stride.wrapping_mul(trips).wrapping_add(random.pick(&[0, 0, 0, 1, -1]));
            let anchor =
                random.pick(&[0, 0, 0, 0, i64::MAX]).wrapping_add(random.pick(&[0, 0, 0, 1, 1, 2, -1, -2, 4, -5]));
            let first = if random.chance(60) { anchor } else { anchor.wrapping_sub(span) };
            op = random.pick(&[Op::Add, Op::Add, Op::Add, Op::Add, Op::Sub, Op::Mul]);
            let stride = if op == Op::Sub { -stride } else { stride };
            [start, step, limit] = [first, stride, first.wrapping_add(span)].map(Constant::Int);
            comparisons = [Op::Lt, Op::Le, Op::Gt, Op::Ge, Op::Eq];
        }
        let (comparison, is_limit_first, runs_while) =
            (random.pick(&comparisons), random.chance(30), random.chance(70));
        let test = random.pick(&[Test::Top, Test::Top, Test::BottomOfNew, Test::BottomOfOld]);
        Self { start, op, step, comparison, limit, is_limit_first, runs_while, test }
    }

    /// How often the body runs, if that is no more than `most`.
    fn trips(&self, most: i64) -> Option<i64> {
        let values = std::iter::successors(Some(self.start), |&value| evaluate(self.op, &[value, self.step]).ok());
        let stops = |value| {
            let operands = if self.is_limit_first { [self.limit, value] } else { [value, self.limit] };
            evaluate(self.comparison, &operands).ok() != Some(Constant::Bool(self.runs_while))
        };
        let mut tested = values.skip(usize::from(self.test == Test::BottomOfNew)).take(most as usize);
        Some(tested.position(stops)? as i64 + i64::from(self.test != Test::Top))
    }

    fn branch(&self, b: &mut Builder, [counter, limit]: [&Name; 2], body: &Name, exit: &Name) {
        let operands = if self.is_limit_first { [limit, counter] } else { [counter, limit] };
        let outcome = b.unused_name();
        b.assign(&outcome, &Type::Bool, self.comparison.name(), &operands);
        if self.runs_while { b.branch(&outcome, body, exit) } else { b.branch(&outcome, exit, body) }
    }
}

/// A variable with this value, which may be hidden from the optimiser.
fn value(b: &mut Builder, constant: Constant, percent_hidden: usize) -> Name {
    match constant {
        Constant::Int(number) if b.random.chance(percent_hidden) => b.opaque(number),
        Constant::Int(number) => b.integer(number),
        _ => b.literal(&constant.ty(), constant.to_literal()),
    }
}

pub(super) fn counted_loop(b: &mut Builder) {
    let most = b.random.pick(&[4, 9, 9, 14, 45, 150]).min(MAX_REPEATS / b.repeats);
    // Most blind draws never start or never end.
    let mut draws = std::iter::repeat_with(|| Counter::random(b, most)).take(12).enumerate();
    let Some((counter, trips)) = draws.find_map(|(draw, counter)| {
        let trips = counter.trips(most).filter(|trips| *trips > 1 || draw == 3)?;
        Some((counter, trips))
    }) else {
        return;
    };
    let ty = counter.start.ty();
    let [start, limit, step] =
        [(counter.start, 25), (counter.limit, 50), (counter.step, 5)].map(|(it, hidden)| value(b, it, hidden));
    let (totals, index) = ([b.accumulator(&ty), b.operand(&ty)], b.temporary(&ty, "id", &[&start]));
    let [header, body, exit] = [(); 3].map(|()| b.new_label());
    if counter.test == Test::Top {
        b.continue_at(&header);
        counter.branch(b, [&index, &limit], &body, &exit);
    }
    b.place(&body);
    let outer = (b.repeats, b.is_quiet);
    (b.repeats, b.is_quiet) = (b.repeats * trips.max(1), b.is_quiet || trips > 9);
    b.escapes.push(Escape { label: exit.clone(), regions: b.regions.len() });
    b.scoped(|b| {
        (0..b.random.pick(&[0, 1, 1, 1, 2])).for_each(|_| body_statement(b, &ty, &index, &totals));
        let tested = if counter.test == Test::BottomOfOld { b.temporary(&ty, "id", &[&index]) } else { index.clone() };
        b.assign(&index, &ty, counter.op.name(), &[&index, &step]);
        if counter.test == Test::Top { b.jump(&header) } else { counter.branch(b, [&tested, &limit], &body, &exit) }
    });
    b.escapes.pop();
    (b.repeats, b.is_quiet) = outer;
    b.place(&exit);
    show(b, &[&totals[0], &index]);
}

/// Mostly a sum that has a closed form.
fn body_statement(b: &mut Builder, ty: &Type, index: &Name, [total, factor]: &[Name; 2]) {
    let [add, sub, mul] = if *ty == Type::Float { ["fadd", "fsub", "fmul"] } else { ["add", "sub", "mul"] };
    let term = match b.random.below(11) {
        0..=1 => index.clone(),
        2 => factor.clone(),
        3 => b.temporary(ty, mul, &[index, index]),
        4 => b.temporary(ty, mul, &[index, factor]),
        5..=6 => return memory::update_cell(b),
        7 => return counted_loop(b),
        8 => {
            // `total, other = other, total + other`, as for Fibonacci's numbers.
            let other = b.find(|it| it.is_assignable && it.ty == *ty && it.name != *total);
            let Some(other) = other.map(|variable| variable.name) else { return };
            let sum = b.temporary(ty, add, &[total, &other]);
            b.assign(total, ty, "id", &[&other]);
            return b.assign(&other, ty, "id", &[&sum]);
        }
        _ => return b.block(2),
    };
    let op = b.random.pick(&[add, add, add, sub, mul]);
    b.assign(total, ty, op, &[total, &term]);
}
