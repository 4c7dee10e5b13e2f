//! Dense code over a few variables, a few expressions and a few cells.
//!
//! Most bugs in a dataflow pass need a coincidence: the same expression twice with an operand overwritten between, a
//! variable assigned both in a loop and before it, two pointers to one cell. In a large vocabulary those are rare. In
//! a tiny one nearly every order of events comes up, in straight lines, around branches and around loops.

use super::functions::{self, Role};
use super::loops::{self, Counting};
use super::{Builder, memory};
use crate::syntax::{Instruction, Literal, Name, Type};

/// Integers all. Only the pool's own steps assign them.
struct Pool {
    variables: Vec<Name>,
    /// Never assigned again, and never zero, so what is computed from them alone is invariant.
    steady: [Name; 2],
    zero: Name,
    expressions: Vec<(&'static str, [Name; 2])>,
    /// Each points to one of two cells, as `cells` do for good.
    pointers: Vec<Name>,
    cells: Vec<Name>,
    /// It points to no cell, so only code that never runs may load through it.
    wild: Option<Name>,
    /// Each step, as many times as it is likely in this pool.
    steps: Vec<Step>,
}

type Step = fn(&mut Builder, &Pool);

/// Each step that needs no memory, with how often it is chosen.
const STEPS: &[(usize, Step)] =
    &[(8, compute), (3, copy), (3, constant), (3, increment), (1, swap), (3, print), (2, call), (1, hazard)];

const MEMORY_STEPS: &[(usize, Step)] = &[(6, load), (6, store), (3, bump), (1, repoint), (1, scratch_regions)];

fn pointer_type() -> Type {
    Type::Int.pointer_to()
}

pub(super) fn values(b: &mut Builder) {
    let pool = Pool::new(b, &[STEPS]);
    pool.write(b);
}

pub(super) fn cells(b: &mut Builder) {
    memory::owning(b, |b| {
        let mut pool = Pool::new(b, &[&STEPS[..4], MEMORY_STEPS, MEMORY_STEPS]);
        let first = memory::allocate(b, &pointer_type(), 2);
        let offsets = [1, 2].map(|offset| b.integer(offset));
        let second = b.temporary(&pointer_type(), "ptradd", &[&first, &offsets[0]]);
        let wild = b.unused_name();
        b.assign(&wild, &pointer_type(), "ptradd", &[&first, &offsets[1]]);
        // A pass that follows copies is not fooled by one, but may be by a sum.
        let alias = b.temporary(&pointer_type(), "ptradd", &[&first, &pool.zero]);
        (pool.pointers, pool.cells, pool.wild) =
            (vec![first.clone(), first.clone(), alias], vec![first, second], Some(wild));
        pool.steps.push(hazard);
        pool.write(b);
    });
}

impl Pool {
    fn new(b: &mut Builder, tables: &[&[(usize, Step)]]) -> Self {
        // A parameter or a result is unknown to a folder, and a literal is known. Both matter.
        let known = b.find(|variable| variable.is_assignable && variable.ty == Type::Int);
        let mut variables: Vec<Name> = known.into_iter().map(|variable| variable.name).collect();
        for _ in variables.len()..b.random.pick(&[2, 2, 3]) {
            let variable = b.declare_new(&Type::Int, true);
            small_constant(b, &variable);
            variables.push(variable);
        }
        let steady = [b.random.between(1, 3), b.random.between(4, 9)].map(|value| b.integer(value));
        let expression = |b: &mut Builder| {
            let op = b.random.pick(&["add", "add", "sub", "mul", "div"]);
            let operand = |b: &mut Builder, percent_varying| {
                let choices = if b.random.chance(percent_varying) { &variables[..] } else { &steady[..] };
                b.random.pick(choices)
            };
            (op, [operand(b, 70), operand(b, if op == "div" { 0 } else { 60 })])
        };
        let expressions = (0..b.random.between(1, 2)).map(|_| expression(b)).collect();
        let mut steps = Vec::new();
        for &(weight, step) in tables.iter().copied().flatten() {
            steps.extend(std::iter::repeat_n(step, weight * b.random.pick(&[1, 1, 2])));
        }
        let (zero, pointers, cells) = (b.integer(0), Vec::new(), Vec::new());
        Self { variables, steady, zero, expressions, pointers, cells, wild: None, steps }
    }

    fn write(&self, b: &mut Builder) {
        let length = b.random.between(6, 12);
        b.statements_left = b.statements_left.saturating_sub(4);
        self.run(b, length, 0);
        show(b, &self.variables.iter().collect::<Vec<_>>());
        for cell in &self.cells {
            let value = b.temporary(&Type::Int, "load", &[cell]);
            show(b, &[&value]);
        }
    }

    /// Writes `length` steps, of which some are branches and loops around further steps.
    fn run(&self, b: &mut Builder, length: i64, depth: usize) {
        for _ in 0..length {
            if !b.random.chance([22, 22, 0][depth]) {
                b.random.pick(&self.steps)(b, self);
                continue;
            }
            let inner = |b: &mut Builder| {
                let length = b.random.between(1, 4 - depth as i64);
                self.run(b, length, depth + 1);
            };
            match b.random.below(if b.repeats * 3 <= loops::MAX_REPEATS { 7 } else { 3 }) {
                kind @ 0..=2 => {
                    let condition = self.condition(b);
                    if kind < 2 { b.when(&condition, true, inner) } else { b.either(&condition, |b, _| inner(b)) }
                }
                3 => loops::twice(b, inner),
                kind => {
                    let trips = if kind == 4 { 0 } else { b.random.between(2, 3) };
                    let counting = Counting::constant(b, 0, 1, trips);
                    let was_dead = b.is_dead;
                    b.is_dead |= trips == 0;
                    loops::repeat(b, &counting, |b, _| inner(b));
                    b.is_dead = was_dead;
                }
            }
        }
    }

    fn condition(&self, b: &mut Builder) -> Name {
        let (op, left, right) = (b.random.pick(&["lt", "gt"]), self.variable(b), b.random.pick(&self.steady));
        b.temporary(&Type::Bool, op, &[&left, &right])
    }

    fn variable(&self, b: &mut Builder) -> Name {
        b.random.pick(&self.variables)
    }

    /// Has `write` assign one of the variables, or a new one that is then printed.
    fn result(&self, b: &mut Builder, write: impl FnOnce(&mut Builder, &Name)) {
        let is_new = b.random.chance(40);
        let dest = if is_new { b.unused_name() } else { self.variable(b) };
        write(b, &dest);
        if is_new || b.random.chance(25) {
            show(b, &[&dest]);
        }
    }
}

/// Prints, or where output is not wanted, adds to a variable that will be.
fn show(b: &mut Builder, names: &[&Name]) {
    if !b.is_quiet {
        return b.effect("print", names);
    }
    let total = b.accumulator(&Type::Int);
    names.iter().for_each(|name| b.assign(&total, &Type::Int, "add", &[&total, name]));
}

/// Seldom the same twice, so that a stale value shows.
fn small_constant(b: &mut Builder, dest: &Name) {
    let value = Literal::Int(b.random.between(-9, 30));
    b.emit(Instruction::constant(dest.clone(), Type::Int, value));
}

fn compute(b: &mut Builder, pool: &Pool) {
    let (op, [left, right]) = b.random.pick(&pool.expressions);
    let is_swapped = op != "div" && b.random.chance(15);
    pool.result(b, |b, dest| {
        b.assign(dest, &Type::Int, op, &if is_swapped { [&right, &left] } else { [&left, &right] })
    });
}

fn copy(b: &mut Builder, pool: &Pool) {
    let (dest, source) = (pool.variable(b), pool.variable(b));
    b.assign(&dest, &Type::Int, "id", &[&source]);
}

fn constant(b: &mut Builder, pool: &Pool) {
    let dest = pool.variable(b);
    small_constant(b, &dest);
}

fn increment(b: &mut Builder, pool: &Pool) {
    let dest = pool.variable(b);
    b.assign(&dest, &Type::Int, "add", &[&dest, &pool.steady[0]]);
}

fn swap(b: &mut Builder, pool: &Pool) {
    let (first, second, saved) = (&pool.variables[0], &pool.variables[1], b.unused_name());
    for (dest, source) in [(&saved, first), (first, second), (second, &saved)] {
        b.assign(dest, &Type::Int, "id", &[source]);
    }
}

fn print(b: &mut Builder, pool: &Pool) {
    let variable = pool.variable(b);
    show(b, &[&variable]);
}

/// Calls the function that has this role, if there is one. Every call has the same argument, and yet its own effect.
fn call_role(b: &mut Builder, pool: &Pool, role: Role, argument: &Name) {
    let callee = b.callees.iter().find(|callee| callee.role == role);
    if let Some(callee) = callee.filter(|callee| functions::may_call(b, callee)) {
        pool.result(b, |b, dest| functions::emit_call(b, callee, vec![argument.clone()], Some(dest)));
    }
}

fn call(b: &mut Builder, pool: &Pool) {
    call_role(b, pool, Role::Echo, &pool.steady[1]);
}

fn bump(b: &mut Builder, pool: &Pool) {
    call_role(b, pool, Role::Counter, &pool.pointers[0]);
}

/// An invariant instruction that would fail, where no run reaches it. It must not be hoisted or folded.
fn hazard(b: &mut Builder, pool: &Pool) {
    let fail = |b: &mut Builder| {
        let dest = b.unused_name();
        match &pool.wild {
            Some(wild) => b.assign(&dest, &Type::Int, "load", &[wild]),
            None => b.assign(&dest, &Type::Int, "div", &[&pool.steady[0], &pool.zero]),
        }
        show(b, &[&dest]);
    };
    let guarded = |b: &mut Builder| {
        let never = b.temporary(&Type::Bool, "eq", &[&pool.steady[0], &pool.zero]);
        b.when(&never, true, fail);
    };
    match b.random.below(3) {
        _ if b.is_dead => fail(b),
        _ if b.repeats > 1 => guarded(b),
        0 => loops::twice(b, guarded),
        _ => {
            let counting = Counting::constant(b, 0, 1, 0);
            loops::repeat(b, &counting, |b, _| fail(b));
        }
    }
}

fn load(b: &mut Builder, pool: &Pool) {
    let pointer = b.random.pick(&pool.pointers);
    pool.result(b, |b, dest| b.assign(dest, &Type::Int, "load", &[&pointer]));
}

fn store(b: &mut Builder, pool: &Pool) {
    let (pointer, value) = (b.random.pick(&pool.pointers), b.unused_name());
    if b.random.chance(50) {
        small_constant(b, &value);
    } else {
        b.assign(&value, &Type::Int, "load", &[&pointer]);
        b.assign(&value, &Type::Int, "add", &[&value, &pool.steady[0]]);
    }
    b.effect("store", &[&pointer, &value]);
}

/// Stores through a pointer, moves it, and stores again: one name, but two cells.
fn repoint(b: &mut Builder, pool: &Pool) {
    let (pointer, value) = (&pool.pointers[2], pool.variable(b));
    b.effect("store", &[pointer, &value]);
    let target = b.random.pick(&pool.cells);
    b.assign(pointer, &pointer_type(), "id", &[&target]);
    b.effect("store", &[pointer, &pool.steady[1]]);
}

/// Allocations that look alike, and are not the same region.
fn scratch_regions(b: &mut Builder, pool: &Pool) {
    let regions: Vec<Name> = (0..b.random.between(1, 2)).map(|_| b.unused_name()).collect();
    regions.iter().for_each(|region| b.assign(region, &pointer_type(), "alloc", &[&pool.steady[0]]));
    regions.iter().zip(&pool.variables).for_each(|(region, value)| b.effect("store", &[region, value]));
    pool.result(b, |b, dest| b.assign(dest, &Type::Int, "load", &[&regions[0]]));
    regions.iter().for_each(|region| b.effect("free", &[region]));
}
