//! Whole functions, and the calls between them.
//!
//! A function calls only those written before it, so its cost is known. Recursion is a role of its own, in which the
//! first parameter counts down.

use super::names::Names;
use super::{Builder, Feature, Plan, arithmetic, literals, memory};
use crate::difftest::{Case, Random};
use crate::syntax::{Function, Instruction, Name, Parameter, Program, Type};

/// The most instructions that one call site may run, over all its repeats.
const MAX_CALL_COST: i64 = 3000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Ordinary,
    /// A statement or two with no output, which invites inlining.
    Small,
    /// It calls itself or its partner until its first parameter is zero.
    Recursive,
    /// It jumps back to its first instruction until its first parameter is zero.
    LoopsToEntry,
    /// It returns a new region, which the caller frees.
    Allocator,
    /// It frees its parameter.
    Releaser,
    /// It stores through its first parameter, which may alias what its caller has loaded.
    Writer,
    /// It prints its parameter and returns it, so a call of it only looks pure.
    Echo,
    /// It returns the cell that its parameter points to, after adding one to it.
    Counter,
}

#[derive(Clone)]
pub(super) struct Signature {
    pub name: Name,
    pub role: Role,
    pub params: Vec<Type>,
    pub result: Option<Type>,
    /// How many cells its pointer parameters have, or the region that it returns.
    pub cells: i64,
    /// The greatest value of the first parameter, if that counts down.
    countdown: Option<i64>,
    /// The most instructions that a call runs.
    cost: i64,
}

impl Signature {
    fn new(random: &mut Random, plan: &Plan, name: Name, role: Role) -> Self {
        let mut signature = Self { name, role, params: vec![], result: None, cells: 1, countdown: None, cost: 0 };
        let (is_main, has_memory) = (signature.name == "main", plan.features.has(Feature::Mem));
        let mut b = Builder::new(random, plan, &signature, &[]);
        // The long list overflows the registers of a native calling convention.
        let count = b.random.pick(&[0, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5, 11]);
        let mut params: Vec<Type> = (0..count).map(|_| b.scalar_type()).collect();
        let pointer = b.scalar_type().pointer_to();
        let mut result = (!is_main && b.random.chance(75)).then(|| b.scalar_type());
        match role {
            Role::Allocator => result = Some(pointer),
            Role::Releaser => (params, result) = (vec![pointer], None),
            Role::Writer => params.insert(0, pointer),
            Role::Echo => (params, result) = (vec![Type::Int], Some(Type::Int)),
            Role::Counter => (params, result) = (vec![Type::Int.pointer_to()], Some(Type::Int)),
            _ if has_memory && !is_main && random.chance(45) => {
                params.extend(std::iter::repeat_n(pointer.clone(), random.pick(&[1, 1, 2])));
                params.extend(random.chance(15).then(|| pointer.clone().pointer_to()));
                random.shuffle(&mut params);
                result = if random.chance(25) { Some(pointer) } else { result };
            }
            _ => {}
        }
        if matches!(role, Role::Recursive | Role::LoopsToEntry) {
            params.insert(0, Type::Int);
            signature.countdown = Some(random.pick(&[2, 3, 3, 5, 12]));
        }
        let cells =
            if matches!(role, Role::Releaser | Role::Writer | Role::Counter) { 1 } else { random.between(1, 4) };
        Self { params, result, cells, ..signature }
    }
}

pub(super) fn program(random: &mut Random, plan: &Plan) -> Case {
    let mut names = Names::new(plan.style, "f");
    let (mut functions, mut callees) = (Vec::new(), Vec::new());
    let mut roles = vec![Role::Ordinary, Role::Ordinary, Role::Small, Role::Small, Role::Recursive, Role::Recursive];
    roles.push(Role::LoopsToEntry);
    if plan.features.has(Feature::Mem) {
        roles.extend([Role::Allocator, Role::Releaser, Role::Writer, Role::Writer]);
    }
    let mut chosen = Vec::from_iter(random.chance(30).then_some(Role::Echo));
    chosen.extend((plan.features.has(Feature::Mem) && random.chance(30)).then_some(Role::Counter));
    chosen.extend((0..random.pick(&[0, 0, 1, 1, 1, 2, 2, 3])).map(|_| random.pick(&roles)));
    for role in chosen {
        let name = names.fresh(random);
        let mut group = vec![Signature::new(random, plan, name, role)];
        if role == Role::Recursive && random.chance(25) {
            group.push(Signature { name: names.fresh(random), ..group[0].clone() });
        }
        let mut cost = 0;
        for (signature, partner) in group.iter().zip(group.iter().rev()) {
            let mut b = Builder::new(random, plan, signature, &callees);
            b.statements_left = if matches!(role, Role::Small | Role::Writer) { 2 } else { b.random.pick(&[2, 3, 5]) };
            b.is_quiet = role == Role::Small || b.random.chance(30);
            functions.push(function(&mut b, partner));
            cost += b.cost;
        }
        callees.extend(group.into_iter().map(|signature| Signature { cost, ..signature }));
    }

    let role = if random.chance(88) { Role::Ordinary } else { random.pick(&[Role::LoopsToEntry, Role::Recursive]) };
    let main = Signature::new(random, plan, "main".into(), role);
    let mut b = Builder::new(random, plan, &main, &callees);
    b.statements_left = b.random.pick(&[4, 6, 9, 12, 16, 24]);
    functions.push(function(&mut b, &main));
    let mut args: Vec<String> = main.params.iter().map(|ty| literals::argument(random, plan.features, ty)).collect();
    if let Some(most) = main.countdown {
        args[0] = random.between(1, most).to_string();
    }
    Case { program: Program { functions, ..Program::default() }, args }
}

/// Writes the builder's function. If it is recursive, `partner` is what it calls.
fn function(b: &mut Builder, partner: &Signature) -> Function {
    let signature = b.signature;
    let mut args = Vec::new();
    for (index, ty) in signature.params.iter().enumerate() {
        let countdown = signature.countdown.filter(|_| index == 0);
        let name = b.declare_new(ty, countdown.is_none() && signature.role != Role::Releaser);
        b.set_bounds(&name, countdown.or(ty.pointee().map(|_| signature.cells - 1)).map(|most| (0, most)));
        args.push(Parameter::new(name, ty.clone()));
    }
    match signature.role {
        Role::Ordinary | Role::Small => {
            memory::access(b);
            body(b);
            finish(b);
        }
        Role::Writer => {
            memory::store(b, &args[0].name, &args[0].ty);
            body(b);
            finish(b);
        }
        Role::Echo => ["print", "ret"].iter().for_each(|op| b.effect(op, &[&args[0].name])),
        Role::Counter => {
            let old = b.temporary(&Type::Int, "load", &[&args[0].name]);
            let new = b.with_constant("add", &old, 1);
            b.effect("store", &[&args[0].name, &new]);
            b.effect("ret", &[&new]);
        }
        Role::Recursive => recursive(b, &args[0].name, partner),
        Role::LoopsToEntry => loop_to_entry(b, &args[0].name),
        Role::Allocator => {
            let region = memory::allocate(b, signature.result.as_ref().expect("it has one"), signature.cells);
            body(b);
            b.effect("ret", &[&region]);
        }
        Role::Releaser => {
            body(b);
            b.effect("free", &[&args[0].name]);
        }
    }
    let (name, return_type, instrs) = (signature.name.clone(), signature.result.clone(), std::mem::take(&mut b.code));
    Function { name, args, return_type, instrs, ..Function::default() }
}

fn body(b: &mut Builder) {
    let write = |b: &mut Builder| {
        // Left to chance, too many functions would never be called.
        let callees = if b.signature.name == "main" { b.callees } else { &[] };
        for callee in callees {
            b.statements(2);
            call_to(b, callee);
        }
        b.statements(2 * b.statements_left);
    };
    if b.has(Feature::Mem) && b.signature.name == "main" && b.random.chance(60) {
        memory::owning(b, |b| {
            memory::allocate_any(b);
            write(b);
        });
    } else {
        write(b);
    }
    b.observe(0);
}

fn recursive(b: &mut Builder, depth: &Name, partner: &Signature) {
    let most = partner.countdown.expect("recursion counts down");
    let calls = if most <= 3 && b.random.chance(30) { 2 } else { 1 };
    b.repeats = if calls == 2 { 2 << most } else { most + 1 };
    b.statements(1);
    let (base, step, is_done) = (b.new_label(), b.new_label(), b.with_constant("le", depth, 0));
    b.branch(&is_done, &base, &step);
    b.place(&base);
    b.scoped(leave);
    b.place(&step);
    body(b);
    let mut result = None;
    for _ in 0..calls {
        let mut args = arguments(b, &Signature { countdown: None, ..partner.clone() });
        args[0] = b.with_constant("sub", depth, 1);
        result = partner.result.as_ref().map(|ty| b.declare_new(ty, false));
        emit_call(b, partner, args, result.as_ref());
    }
    if let Some(partial) = result.clone().filter(|_| partner.result == Some(Type::Int) && b.random.chance(50)) {
        // `ret n * f(n - 1)`, which becomes a tail call only by carrying the product along.
        let (op, other) = (b.random.pick(&["add", "mul", "sub"]), b.operand(&Type::Int));
        let mut operands = [b.random.pick(&[depth, &other]), &partial];
        b.random.shuffle(&mut operands);
        let whole = b.temporary(&Type::Int, op, &operands);
        return b.effect("ret", &[&whole]);
    }
    if b.random.chance(50) {
        // A tail call.
        return b.effect("ret", &result.iter().collect::<Vec<_>>());
    }
    arithmetic::operation(b);
    b.observe(0);
    finish(b);
}

fn loop_to_entry(b: &mut Builder, count: &Name) {
    let (entry, exit) = (b.new_label(), b.new_label());
    b.repeats = b.signature.countdown.expect("the loop counts down") + 1;
    b.place(&entry);
    body(b);
    let one = b.integer(1);
    b.assign(count, &Type::Int, "sub", &[count, &one]);
    b.set_bounds(count, None);
    let goes_on = b.with_constant("gt", count, 0);
    b.branch(&goes_on, &entry, &exit);
    b.place(&exit);
    finish(b);
}

/// Returns, or runs off the end.
fn finish(b: &mut Builder) {
    if b.signature.result.is_some() || b.random.chance(40) {
        leave(b);
    }
}

pub(super) fn may_return(b: &mut Builder) -> bool {
    !matches!(b.signature.role, Role::Allocator | Role::Releaser) && (b.recovery.is_none() || b.takes_risk())
}

/// Frees the function's regions and returns.
pub(super) fn leave(b: &mut Builder) {
    let result = b.signature.result.as_ref().map(|ty| match ty.pointee() {
        Some(_) => b.find(|variable| variable.ty == *ty && variable.regions == 0).expect("a parameter is one").name,
        None => b.operand(ty),
    });
    b.free_regions_after(0);
    b.effect("ret", &result.iter().collect::<Vec<_>>());
}

pub(super) fn may_call(b: &mut Builder, callee: &Signature) -> bool {
    (b.repeats == 1 || b.repeats * callee.cost <= MAX_CALL_COST) && (b.recovery.is_none() || b.takes_risk())
}

pub(super) fn call(b: &mut Builder) {
    if !b.callees.is_empty() {
        let callee = &b.callees[b.random.below(b.callees.len())];
        call_to(b, callee);
    }
}

fn suitable_pointer(b: &mut Builder, ty: &Type, cells: i64) -> Option<Name> {
    b.find(|variable| variable.ty == *ty && memory::offsets(variable).1 >= cells - 1).map(|variable| variable.name)
}

fn call_to(b: &mut Builder, callee: &Signature) {
    if !may_call(b, callee) {
        return;
    }
    // A table of pointers needs something to point at, so it comes last.
    let mut pointers: Vec<&Type> = callee.params.iter().filter(|ty| ty.pointee().is_some()).collect();
    pointers.sort_by_key(|ty| ty.pointee().and_then(Type::pointee).is_some());
    match (callee.role, &callee.result) {
        (Role::Releaser, _) => memory::owning(b, |b| drop(memory::allocate(b, pointers[0], 1))),
        (Role::Allocator, Some(ty)) => memory::owning(b, |b| {
            memory::allocate(b, ty, callee.cells);
            memory::access(b);
        }),
        _ if pointers.iter().all(|ty| suitable_pointer(b, ty, callee.cells).is_some()) => call_here(b, callee),
        _ => memory::owning(b, |b| {
            pointers.dedup();
            pointers.iter().for_each(|ty| drop(memory::allocate(b, ty, callee.cells)));
            call_here(b, callee);
            memory::access(b);
        }),
    }
}

/// Calls a function whose pointer arguments are in scope, sometimes twice alike, and looks at what it may
/// have stored.
fn call_here(b: &mut Builder, callee: &Signature) {
    let args = arguments(b, callee);
    let pointer =
        args.iter().zip(&callee.params).find(|(_, ty)| ty.pointee().is_some()).filter(|_| b.random.chance(70));
    if let Some((pointer, ty)) = pointer {
        memory::load_or_store(b, pointer, ty);
    }
    for _ in 0..b.random.pick(&[1, 1, 1, 2]) {
        let dest = callee.result.as_ref().map(|ty| match ty.pointee() {
            Some(_) => b.declare_new(ty, false),
            // Nothing can read it, so only the callee's effects keep the call alive.
            None if b.random.chance(25) => b.unused_name(),
            None => b.destination(ty),
        });
        emit_call(b, callee, args.clone(), dest.as_ref());
    }
    if let Some((pointer, ty)) = pointer {
        memory::load(b, pointer, ty);
    }
}

pub(super) fn arguments(b: &mut Builder, callee: &Signature) -> Vec<Name> {
    let argument = |(index, ty): (usize, &Type)| match callee.countdown {
        Some(most) if index == 0 && b.random.chance(25) => b.bounded(most),
        Some(most) if index == 0 => {
            let depth = b.random.between(1, most);
            b.integer(depth)
        }
        _ if ty.pointee().is_some() => suitable_pointer(b, ty, callee.cells).expect("the caller has seen to it"),
        _ => b.operand(ty),
    };
    callee.params.iter().enumerate().map(argument).collect()
}

pub(super) fn emit_call(b: &mut Builder, callee: &Signature, args: Vec<Name>, dest: Option<&Name>) {
    let (dest, ty, funcs) = (dest.cloned(), callee.result.clone(), vec![callee.name.clone()]);
    b.cost += b.repeats * callee.cost;
    b.emit(Instruction { dest, ty, funcs, ..Instruction::effect("call", args) });
}
