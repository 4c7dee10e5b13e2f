//! Loops. Each has a counter that its body cannot assign, so each ends.

use super::arithmetic::show;
use super::builder::{Bounds, Escape};
use super::{Builder, branches, memory};
use crate::syntax::{Literal, Name, Type};

/// The most times that one instruction runs in one call.
pub(super) const MAX_REPEATS: i64 = 160;

/// How a counter moves, and when its loop goes on.
pub(super) struct Counting {
    start: Name,
    step: i64,
    /// The loop runs while `counter comparison limit` has the value `runs_while`.
    comparison: &'static str,
    limit: Name,
    runs_while: bool,
    most_trips: i64,
    may_be_empty: bool,
    /// The values that the body can see.
    bounds: Option<Bounds>,
}

impl Counting {
    /// Exactly `trips` trips from a constant.
    pub fn constant(b: &mut Builder, start: i64, step: i64, trips: i64) -> Self {
        let (end, last) = (start + step * trips, start + step * (trips - 1));
        let (comparison, limit, runs_while) = b.random.pick(&match step > 0 {
            true => {
                [("lt", end, true), ("lt", last + 1, true), ("le", last, true), ("ge", end, false), ("eq", end, false)]
            }
            false => {
                [("gt", end, true), ("gt", last - 1, true), ("ge", last, true), ("le", end, false), ("eq", end, false)]
            }
        });
        let bounds = (trips > 0).then(|| (start.min(last), start.max(last)));
        let (start, limit) = (b.integer(start), b.integer(limit));
        Self { start, step, comparison, limit, runs_while, most_trips: trips, may_be_empty: trips == 0, bounds }
    }

    /// Up to `trips` trips, as the program's data decides.
    fn variable(b: &mut Builder, trips: i64) -> Self {
        // An outer loop's counter makes a triangular nest.
        let fits = |(low, high): Bounds| 0 <= low && low < high && high <= trips;
        let known = b.find(|variable| variable.ty == Type::Int && variable.bounds.is_some_and(fits));
        let (count, zero) = (known.map_or_else(|| b.bounded(trips), |variable| variable.name), b.integer(0));
        let (start, step, comparison, limit, bounds) = match b.random.chance(65) {
            true => (zero, 1, "lt", count, (0, trips - 1)),
            false => (count, -1, "gt", zero, (1, trips)),
        };
        let bounds = Some(bounds);
        Self { start, step, comparison, limit, runs_while: true, most_trips: trips, may_be_empty: true, bounds }
    }

    /// From any value to one that is `trips` steps on, which may lie across the wrap.
    fn relative(b: &mut Builder, step: i64, trips: i64) -> Self {
        let start = if b.random.chance(30) { b.integer(i64::MAX - 1) } else { b.operand(&Type::Int) };
        let limit = b.with_constant("add", &start, step * trips);
        let (most_trips, may_be_empty) = (trips, false);
        Self { start, step, comparison: "eq", limit, runs_while: false, most_trips, may_be_empty, bounds: None }
    }

    /// Away from zero, until overflow changes the sign.
    fn overflowing(b: &mut Builder, step: i64, trips: i64) -> Self {
        let (edge, comparison) = if step > 0 { (i64::MAX, "gt") } else { (i64::MIN, "lt") };
        let (start, limit) = (b.integer(edge - step * (trips - 1)), b.integer(0));
        Self { start, step, comparison, limit, runs_while: true, most_trips: trips, may_be_empty: false, bounds: None }
    }

    fn test(&self, b: &mut Builder, counter: &Name, body: &Name, exit: &Name) {
        let (op, args) = match (self.comparison, b.random.chance(25)) {
            ("lt", true) => ("gt", [&self.limit, counter]),
            ("gt", true) => ("lt", [&self.limit, counter]),
            ("le", true) => ("ge", [&self.limit, counter]),
            ("ge", true) => ("le", [&self.limit, counter]),
            (op, _) => (op, [counter, &self.limit]),
        };
        b.scoped(|b| {
            let (mut outcome, mut runs_while) = (b.temporary(&Type::Bool, op, &args), self.runs_while);
            if b.random.chance(15) {
                (outcome, runs_while) = (b.temporary(&Type::Bool, "not", &[&outcome]), !runs_while);
            }
            if runs_while { b.branch(&outcome, body, exit) } else { b.branch(&outcome, exit, body) }
        });
    }
}

/// Where a loop tests its counter.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    While,
    DoWhile,
    /// A do-while loop that is skipped if it would make no trip.
    Guarded,
    /// The test stands below the body, and is jumped to first.
    TestBelow,
}

/// Writes a loop around the code of `write`, which is given the counter.
pub(super) fn repeat(b: &mut Builder, counting: &Counting, write: impl FnOnce(&mut Builder, &Name)) {
    let shapes = [Shape::While, Shape::While, Shape::Guarded, Shape::TestBelow, Shape::DoWhile, Shape::DoWhile];
    let shape = b.random.pick(if counting.may_be_empty { &shapes[..4] } else { &shapes });
    let [header, body, latch, exit] = [(); 4].map(|()| b.new_label());
    let counter = b.temporary(&Type::Int, "id", &[&counting.start]);
    let step = b.random.chance(60).then(|| b.integer(counting.step));
    let outer = (b.repeats, b.escapes.len());
    b.repeats *= counting.most_trips.max(1);
    match shape {
        Shape::While => {
            b.continue_at(&header);
            counting.test(b, &counter, &body, &exit);
        }
        Shape::Guarded => counting.test(b, &counter, &body, &exit),
        Shape::TestBelow => b.jump(&header),
        Shape::DoWhile => {}
    }
    b.place(&body);
    b.set_bounds(&counter, counting.bounds);
    b.escapes.push(Escape { label: exit.clone(), regions: b.regions.len() });
    let has_latch = b.random.chance(40);
    b.escapes.extend(has_latch.then(|| Escape { label: latch.clone(), regions: b.regions.len() }));
    b.scoped(|b| write(b, &counter));
    if has_latch {
        b.continue_at(&latch);
    }
    b.set_bounds(&counter, None);
    b.scoped(|b| {
        let (op, step) = step.map_or_else(|| ("sub", b.integer(-counting.step)), |step| ("add", step));
        b.assign(&counter, &Type::Int, op, &[&counter, &step]);
    });
    match shape {
        Shape::While => b.jump(&header),
        Shape::TestBelow => {
            b.place(&header);
            counting.test(b, &counter, &body, &exit);
        }
        Shape::DoWhile | Shape::Guarded => counting.test(b, &counter, &body, &exit),
    }
    b.place(&exit);
    b.repeats = outer.0;
    b.escapes.truncate(outer.1);
    b.variable_mut(&counter).expect("it was declared outside the loop").is_unread = b.random.chance(40);
}

/// The shortest loop there is: a flag that is turned over twice. It may be entered from two places.
pub(super) fn twice(b: &mut Builder, write: impl FnOnce(&mut Builder)) {
    let (again, body, exit) = (b.literal(&Type::Bool, Literal::Bool(false)), b.new_label(), b.new_label());
    if b.random.chance(50) {
        let (condition, detour) = (b.condition(), b.new_label());
        b.branch(&condition, &body, &detour);
        b.place(&detour);
    }
    b.place(&body);
    b.repeats *= 2;
    b.scoped(write);
    b.repeats /= 2;
    b.assign(&again, &Type::Bool, "not", &[&again]);
    b.branch(&again, &body, &exit);
    b.place(&exit);
}

/// A number of trips that keeps the run short, if there is room for a loop.
pub(super) fn affordable_trips(b: &mut Builder) -> Option<i64> {
    let most = b.random.pick(&[3, 4, 4, 5, 6, 9, 40]).min(MAX_REPEATS / b.repeats);
    (most >= 2).then(|| b.random.between(1, most))
}

pub(super) fn counted(b: &mut Builder) {
    let Some(trips) = affordable_trips(b) else { return };
    let step = b.random.pick(&[1, 1, 1, 1, -1, -1, 2, 3, 4, 8, -2, -4, 1 << 32]);
    let start = b.random.pick(&[0, 0, 0, 1, -3, 8, trips]);
    let counting = match b.random.below(12) {
        0 => Counting::constant(b, start, step, 0),
        1..=3 => Counting::variable(b, trips),
        4 => Counting::relative(b, step, trips),
        5 => Counting::overflowing(b, step, trips),
        _ => Counting::constant(b, start, step, trips),
    };
    let was_quiet = b.is_quiet;
    b.is_quiet |= trips > 9 || b.random.chance(30);
    b.accumulator(&Type::Int);
    repeat(b, &counting, |b, _| if counting.most_trips == 0 { branches::dead_block(b) } else { b.block(5) });
    b.is_quiet = was_quiet;
}

/// Induction variables: a linear function of a counter, or a variable that takes steps of its own.
pub(super) fn use_of_counter(b: &mut Builder) {
    if b.repeats == 1 {
        return;
    }
    let total = b.accumulator(&Type::Int);
    let factor = b.random.pick(&[2, 3, 4, 8, -1, -5, 1 << 62]);
    let factor = if b.random.chance(30) { b.operand(&Type::Int) } else { b.integer(factor) };
    let counter = b.find(|variable| variable.ty == Type::Int && variable.bounds.is_some_and(|(low, high)| low < high));
    let term = match counter.filter(|_| b.random.chance(70)) {
        Some(counter) => {
            let (scaled, offset) = (b.temporary(&Type::Int, "mul", &[&counter.name, &factor]), b.operand(&Type::Int));
            b.temporary(&Type::Int, "add", &[&scaled, &offset])
        }
        None => factor,
    };
    b.assign(&total, &Type::Int, "add", &[&total, &term]);
    show(b, &[&term]);
}

/// Visits the cells of a region by index or by a moving pointer. Taking a risk, it goes one cell too far.
pub(super) fn over_array(b: &mut Builder) {
    let Some(array) = memory::pointer(b) else { return };
    let (mut low, mut high) = memory::offsets(&array);
    if b.takes_risk() {
        (low, high) = b.random.pick(&[(low - 1, high), (low, high + 1)]);
    }
    let has_neighbour = high > low && b.random.chance(30);
    high -= i64::from(has_neighbour);
    let trips = high - low + 1;
    if b.repeats * trips > MAX_REPEATS {
        return;
    }
    let (start, step) = b.random.pick(&[(low, 1), (low, 1), (high, -1)]);
    let mut counting = Counting::constant(b, start, step, trips);
    if b.random.chance(40) {
        // Then only a test at run time can tell that every index is in bounds.
        let zero = b.opaque(0);
        counting.limit = b.temporary(&Type::Int, "add", &[&counting.limit, &zero]);
    }
    b.accumulator(&Type::Int);
    b.scoped(|b| {
        // The cursor is not declared, since it has no cell once the loop ends.
        let cursor = b.random.chance(30).then(|| b.new_name(&array.ty));
        if let Some(cursor) = &cursor {
            b.assign(cursor, &array.ty, "ptradd", &[&array.name, &counting.start]);
        }
        repeat(b, &counting, |b, index| {
            let outer = b.scope.len();
            let cell = match &cursor {
                Some(cursor) => {
                    let (cell, step) = (b.temporary(&array.ty, "id", &[cursor]), b.integer(step));
                    b.assign(cursor, &array.ty, "ptradd", &[cursor, &step]);
                    cell
                }
                None => b.temporary(&array.ty, "ptradd", &[&array.name, index]),
            };
            for _ in 0..b.random.between(1, 2) {
                memory::load_or_store(b, &cell, &array.ty);
                if has_neighbour && b.random.chance(70) {
                    let next = b.with_constant("add", index, 1);
                    let neighbour = b.temporary(&array.ty, "ptradd", &[&array.name, &next]);
                    memory::load_or_store(b, &neighbour, &array.ty);
                }
                b.statements(1);
            }
            b.observe(outer);
        });
    });
}

/// Blocks that jump to each other at random until their fuel runs out. Most such loops are irreducible.
pub(super) fn tangle(b: &mut Builder) {
    let Some(trips) = affordable_trips(b) else { return };
    let labels: Vec<Name> = (0..b.random.between(2, 4)).map(|_| b.new_label()).collect();
    let (exit, trips) = (b.new_label(), trips.min(8) + 1);
    let (initial, one, entry) = (b.integer(trips), b.integer(1), b.condition());
    let fuel = b.temporary(&Type::Int, "id", &[&initial]);
    b.branch(&entry, &labels[0], &labels[1]);
    let outer_repeats = b.repeats;
    b.repeats *= trips;
    for (index, label) in labels.iter().enumerate() {
        b.place(label);
        b.block(2);
        b.scoped(|b| {
            b.assign(&fuel, &Type::Int, "sub", &[&fuel, &one]);
            let is_spent = b.temporary(&Type::Bool, "lt", &[&fuel, &one]);
            let next = &labels[(index + 1) % labels.len()];
            if b.random.chance(50) {
                return b.branch(&is_spent, &exit, next);
            }
            let (choose, other) = (b.new_label(), b.random.pick(&labels));
            b.branch(&is_spent, &exit, &choose);
            b.place(&choose);
            let condition = b.condition();
            b.branch(&condition, next, &other);
        });
    }
    b.repeats = outer_repeats;
    b.place(&exit);
}
