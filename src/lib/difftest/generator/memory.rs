//! Templates that use the heap.
//!
//! Every pointer in scope has an initialised cell at offset 0, and at the other offsets in its bounds. Regions are
//! freed when the statement that allocated them ends, so a pointer is copied only into a variable or a region that
//! will not outlive its target.

use super::arithmetic::{fresh_constant, show};
use super::builder::{Bounds, Variable};
use super::functions::{self, Role};
use super::loops::{Counting, affordable_trips, repeat};
use super::{Builder, Feature};
use crate::syntax::{Name, Type};

pub(super) fn pointer(b: &mut Builder) -> Option<Variable> {
    b.find(|variable| variable.ty.pointee().is_some())
}

pub(super) fn offsets(pointer: &Variable) -> Bounds {
    pointer.bounds.unwrap_or((0, 0))
}

fn cell_type(pointer: &Type) -> &Type {
    pointer.pointee().expect("it is a pointer")
}

/// Something to store: any plain value, or a pointer into a region among the first `regions`.
fn storable(b: &mut Builder, ty: &Type, regions: usize) -> Option<Name> {
    if ty.pointee().is_none() {
        // A store shows only if it changes the cell.
        return Some(if b.random.chance(40) { fresh_constant(b, ty) } else { b.operand(ty) });
    }
    b.find(|variable| variable.ty == *ty && variable.regions <= regions).map(|variable| variable.name)
}

/// Allocates and fills a region, which the caller must free or return. If its cells hold pointers, one of that type
/// must be in scope.
pub(super) fn allocate(b: &mut Builder, ty: &Type, cells: i64) -> Name {
    let makes_it =
        |role, result: &Option<Type>, size| role == Role::Allocator && result.as_ref() == Some(ty) && size >= cells;
    let maker = b.callees.iter().find(|callee| makes_it(callee.role, &callee.result, callee.cells));
    let region = b.new_name(ty);
    match maker.filter(|maker| functions::may_call(b, maker)) {
        Some(maker) => {
            let args = functions::arguments(b, maker);
            functions::emit_call(b, maker, args, Some(&region));
        }
        None => {
            let size = b.integer(cells);
            b.assign(&region, ty, "alloc", &[&size]);
            fill(b, &region, ty, cells);
        }
    }
    b.regions.push(region.clone());
    b.declare(&region, ty, false);
    b.set_bounds(&region, Some((0, cells - 1)));
    region
}

fn fill(b: &mut Builder, region: &Name, ty: &Type, cells: i64) {
    let store_at = |b: &mut Builder, index: Option<&Name>| {
        let value = storable(b, cell_type(ty), usize::MAX).expect("the caller has such a pointer");
        let mut cell = region.clone();
        if let Some(index) = index {
            cell = b.new_name(ty);
            b.assign(&cell, ty, "ptradd", &[region, index]);
        }
        b.effect("store", &[&cell, &value]);
    };
    let filled = cells - i64::from(b.takes_risk() && b.random.chance(30));
    if filled > 3 {
        let counting = Counting::constant(b, 0, 1, filled);
        return repeat(b, &counting, |b, index| store_at(b, Some(index)));
    }
    for index in 0..filled {
        let index = (index > 0).then(|| b.integer(index));
        store_at(b, index.as_ref());
    }
}

/// Runs `write`, and then frees in any order the regions that it allocated.
pub(super) fn owning(b: &mut Builder, write: impl FnOnce(&mut Builder)) {
    let kept = b.regions.len();
    b.scoped(|b| {
        let outer = b.scope.len();
        write(b);
        b.observe(outer);
        let mut owned = b.regions.split_off(kept);
        b.random.shuffle(&mut owned);
        owned.iter().for_each(|region| release(b, region));
    });
}

/// Taking a risk, it leaks the region.
fn release(b: &mut Builder, region: &Name) {
    if b.takes_risk() {
        return;
    }
    let ty = b.variable_mut(region).expect("a live region is in scope").ty.clone();
    let releaser = b.callees.iter().find(|callee| callee.role == Role::Releaser && callee.params[0] == ty);
    match releaser.filter(|releaser| functions::may_call(b, releaser)) {
        Some(releaser) => functions::emit_call(b, releaser, vec![region.clone()], None),
        None => b.effect("free", &[region]),
    }
}

pub(super) fn allocate_any(b: &mut Builder) {
    let cell = match pointer(b) {
        Some(pointer) if b.random.chance(25) => pointer.ty,
        Some(pointer) if b.random.chance(50) => cell_type(&pointer.ty).innermost().clone(),
        _ => b.scalar_type(),
    };
    let cells = b.random.pick(&[1, 1, 2, 2, 3, 4, 5, 8]);
    allocate(b, &cell.pointer_to(), cells);
}

pub(super) fn regions(b: &mut Builder) {
    owning(b, |b| {
        (0..b.random.between(1, 2)).for_each(|_| allocate_any(b));
        access(b);
        b.statements(5);
        access(b);
    });
}

/// An offset within the bounds, with the values that it can have. Taking a risk, it may lie outside.
fn index(b: &mut Builder, (low, high): Bounds) -> (Name, Bounds) {
    if b.takes_risk() && b.random.chance(50) {
        let wild = b.random.pick(&[high + 1, high + 1, low - 1, 1 << 32, 1 << 61, i64::MIN]);
        return (b.integer(wild), (low, high));
    }
    let width = |(from, to): Bounds| to.saturating_sub(from);
    let fits = |bounds: Bounds| (1..=high - low).contains(&width(bounds)) && bounds.0.unsigned_abs() < 100;
    let varying = b.find(|variable| variable.ty == Type::Int && variable.bounds.is_some_and(fits));
    match varying.and_then(|variable| Some((variable.name, variable.bounds?))).filter(|_| b.random.chance(70)) {
        Some((name, (from, to))) if low <= from && to <= high && b.random.chance(70) => (name, (from, to)),
        Some((name, (from, to))) => {
            let shift = b.random.between(low - from, high - to);
            (b.with_constant("add", &name, shift), (from + shift, to + shift))
        }
        None if high > 0 && b.random.chance(15) => (b.bounded(high), (0, high)),
        None => {
            let offset = b.random.between(low, high);
            (b.integer(offset), (offset, offset))
        }
    }
}

/// A pointer to some cell of the same region.
fn cell(b: &mut Builder, base: &Variable) -> Name {
    if b.random.chance(35) {
        return base.name.clone();
    }
    let (low, high) = offsets(base);
    let (offset, (least, greatest)) = index(b, (low, high));
    let cell = b.temporary(&base.ty, "ptradd", &[&base.name, &offset]);
    b.set_bounds(&cell, Some((low - least, high - greatest)));
    cell
}

pub(super) fn load(b: &mut Builder, cell: &Name, pointer_type: &Type) {
    let ty = cell_type(pointer_type);
    if ty.pointee().is_some() {
        b.temporary(ty, "load", &[cell]);
    } else {
        let value = b.compute(ty, "load", &[cell]);
        show(b, &[&value]);
    }
}

pub(super) fn store(b: &mut Builder, cell: &Name, pointer_type: &Type) {
    // Only a region's own variable says how long a stored pointer must last.
    let owner = b.regions.iter().position(|region| region == cell);
    let ty = cell_type(pointer_type);
    if let Some(value) = owner.or(ty.pointee().is_none().then_some(0)).and_then(|older| storable(b, ty, older)) {
        b.effect("store", &[cell, &value]);
    }
}

pub(super) fn load_or_store(b: &mut Builder, cell: &Name, pointer_type: &Type) {
    if b.random.chance(55) { load(b, cell, pointer_type) } else { store(b, cell, pointer_type) }
}

pub(super) fn access(b: &mut Builder) {
    if let Some(base) = pointer(b) {
        let cell = cell(b, &base);
        load_or_store(b, &cell, &base.ty);
    }
}

/// Two accesses to one cell, around a store, call or other statement that may change it.
pub(super) fn access_around_clobber(b: &mut Builder) {
    let Some(base) = pointer(b) else { return };
    let watched = cell(b, &base);
    load_or_store(b, &watched, &base.ty);
    match b.random.below(6) {
        0 => functions::call(b),
        1 => b.statements(2),
        2 => store(b, &watched, &base.ty),
        _ => {
            let other = b.find(|variable| variable.ty == base.ty).expect("the base is one");
            let other = cell(b, &other);
            store(b, &other, &base.ty);
        }
    }
    load(b, &watched, &base.ty);
}

/// `*p += x`. In a loop, the cell could be kept in a variable.
pub(super) fn update_cell(b: &mut Builder) {
    let pointer = b.find(|variable| matches!(variable.ty.pointee(), Some(Type::Int | Type::Float)));
    let Some(Variable { name: pointer, ty, .. }) = pointer else { return };
    let ty = cell_type(&ty);
    let (old, term) = (b.temporary(ty, "load", &[&pointer]), b.operand(ty));
    let new = b.temporary(ty, if *ty == Type::Int { "add" } else { "fadd" }, &[&old, &term]);
    b.effect("store", &[&pointer, &new]);
}

/// A region that a collector must keep, though all that leads to it is another region, or a pointer into its middle.
pub(super) fn last_reference(b: &mut Builder) {
    let ty = Type::Int.pointer_to();
    let [pointer, table] = [(); 2].map(|()| b.unused_name());
    let [one, two, back] = [1, 2, -1].map(|value| b.integer(value));
    let (value, is_in_table) = (b.operand(&Type::Int), b.random.chance(60));
    b.assign(&pointer, &ty, "alloc", &[&two]);
    b.effect("store", &[&pointer, &value]);
    b.assign(&pointer, &ty, "ptradd", &[&pointer, &one]);
    if is_in_table {
        b.assign(&table, &ty.clone().pointer_to(), "alloc", &[&one]);
        b.effect("store", &[&table, &pointer]);
        b.assign(&pointer, &ty, "alloc", &[&one]);
    }
    if let Some(trips) = affordable_trips(b) {
        let (counting, garbage) = (Counting::constant(b, 0, 1, trips), b.unused_name());
        repeat(b, &counting, |b, index| {
            b.assign(&garbage, &ty, "alloc", &[&two]);
            b.effect("store", &[&garbage, index]);
        });
    }
    b.statements(2);
    if is_in_table {
        b.assign(&pointer, &ty, "load", &[&table]);
    }
    b.assign(&pointer, &ty, "ptradd", &[&pointer, &back]);
    load(b, &pointer, &ty);
}

/// A second name for a cell, or a variable that points now here and now there.
pub(super) fn alias(b: &mut Builder) {
    let Some(source) = pointer(b) else { return };
    let (ty, (low, high)) = (&source.ty, offsets(&source));
    let can_hold_it = |variable: &Variable| {
        let (needs_low, needs_high) = offsets(variable);
        variable.ty == *ty && variable.regions >= source.regions && low <= needs_low && needs_high <= high
    };
    if let Some(dest) = b.find(|variable| variable.is_assignable && can_hold_it(variable)) {
        return b.assign(&dest.name, ty, "id", &[&source.name]);
    }
    let other = b.find(|variable| variable.ty == *ty).expect("the source is one");
    let (condition, dest) = (b.condition(), b.new_name(ty));
    if b.has(Feature::Math) && b.random.chance(50) {
        b.assign(&dest, ty, "select", &[&condition, &source.name, &other.name]);
    } else {
        b.assign(&dest, ty, "id", &[&source.name]);
        b.when(&condition, true, |b| b.assign(&dest, ty, "id", &[&other.name]));
    }
    b.declare(&dest, ty, true);
}

pub(super) fn swap_cells(b: &mut Builder) {
    let Some(base) = pointer(b) else { return };
    let cells = [cell(b, &base), cell(b, &base)];
    let values = cells.each_ref().map(|cell| b.temporary(cell_type(&base.ty), "load", &[cell]));
    b.effect("store", &[&cells[0], &values[1]]);
    b.effect("store", &[&cells[1], &values[0]]);
}

/// A region whose size may be zero. Its pointer is never declared, since it may have no cell.
pub(super) fn null(b: &mut Builder) {
    if !b.has(Feature::Mem) {
        return;
    }
    let (cell, is_always_null) = (b.scalar_type(), b.random.chance(50));
    let ty = cell.clone().pointer_to();
    let size = if is_always_null { b.integer(0) } else { b.bounded(1) };
    let (region, moved, offset) = (b.new_name(&ty), b.new_name(&ty), b.operand(&Type::Int));
    b.assign(&region, &ty, "alloc", &[&size]);
    b.assign(&moved, &ty, "ptradd", &[&region, &offset]);
    if b.takes_risk() {
        if b.random.chance(50) { b.effect("free", &[&moved]) } else { store(b, &region, &ty) }
    }
    for _ in 0..if is_always_null { b.random.between(0, 2) } else { 1 } {
        b.effect("free", &[&region]);
    }
}

/// Each way to fail that a wrong offset does not cover. A result is never used, to tempt a pass to delete the cause.
pub(super) fn misuse(b: &mut Builder) {
    if !(b.is_dead || b.has(Feature::Traps)) {
        return;
    }
    let cell = b.scalar_type();
    let ty = cell.clone().pointer_to();
    let (region, value, unused) = (b.new_name(&ty), b.operand(&cell), b.new_name(&cell));
    let size = b.random.pick(&[2, 2, 2, 2, 2, 2, -1, i64::MIN]);
    let size = b.integer(size);
    b.assign(&region, &ty, "alloc", &[&size]);
    let steps: &[&str] = b.random.pick(&[
        &["store"][..],
        &["load", "free"],
        &["free", "free"],
        &["store", "free", "load"],
        &["store", "load", "free", "load"],
        &["free", "store"],
        &["store", "free", "reuse", "load"],
        &["move", "free"],
    ]);
    for step in steps {
        match *step {
            "store" => b.effect("store", &[&region, &value]),
            "load" => b.assign(&unused, &cell, "load", &[&region]),
            "free" => b.effect("free", &[&region]),
            "reuse" => {
                let successor = b.new_name(&ty);
                b.assign(&successor, &ty, "alloc", &[&size]);
                b.effect("store", &[&successor, &value]);
            }
            _ => {
                let one = b.integer(1);
                b.assign(&region, &ty, "ptradd", &[&region, &one]);
            }
        }
    }
}
