//! Merges that are already written with phis, or with `set` and `get`, as other people's passes leave them.

use super::arithmetic::show;
use super::{Builder, branches, loops};
use crate::syntax::{Code, Instruction, Name, Type};

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Phi,
    SetGet,
}

/// Variables that take their values from the edge that control arrives by.
struct Merge {
    form: Form,
    ty: Type,
    dests: Vec<Name>,
    /// The label of each predecessor, and what it passes to each variable.
    edges: Vec<(Name, Vec<Name>)>,
}

impl Merge {
    fn new(b: &mut Builder, form: Form, most: i64) -> Self {
        let dests = (0..b.random.between(1, most)).map(|_| b.unused_name()).collect();
        Self { form, ty: b.scalar_type(), dests, edges: Vec::new() }
    }

    fn operands(&self, b: &mut Builder) -> Vec<Name> {
        self.dests.iter().map(|_| b.operand(&self.ty)).collect()
    }

    /// Passes `values` from the current block.
    fn send(&mut self, b: &mut Builder, values: Vec<Name>) {
        if self.form == Form::SetGet {
            self.dests.iter().zip(&values).for_each(|(dest, value)| b.effect("set", &[dest, value]));
        }
        self.edges.push((b.last_label.clone().expect("every predecessor has a label"), values));
    }

    fn receivers(&self) -> impl Iterator<Item = Code> {
        self.dests.iter().enumerate().map(|(index, dest)| {
            let (op, edges) = if self.form == Form::Phi { ("phi", &self.edges[..]) } else { ("get", &[][..]) };
            let args = edges.iter().map(|(_, values)| values[index].clone());
            let labels = edges.iter().map(|(label, _)| label.clone()).collect();
            Instruction { labels, ..Instruction::assign(dest.clone(), self.ty.clone(), op, args) }.into()
        })
    }

    fn declare(&self, b: &mut Builder) {
        for dest in &self.dests {
            let is_assignable = b.random.chance(20);
            b.declare(dest, &self.ty, is_assignable);
        }
    }
}

fn start_block(b: &mut Builder) {
    let label = b.new_label();
    b.continue_at(&label);
}

fn diamond(b: &mut Builder, form: Form) {
    let mut merge = Merge::new(b, form, 3);
    let condition = b.condition();
    if b.random.chance(40) {
        return triangle(b, merge, &condition);
    }
    b.either(&condition, |b, _| {
        b.statements(2);
        let values = merge.operands(b);
        merge.send(b, values);
    });
    b.code.extend(merge.receivers());
    merge.declare(b);
}

/// A merge across a critical edge, which may carry no value.
fn triangle(b: &mut Builder, mut merge: Merge, condition: &Name) {
    let condition = b.temporary(&Type::Bool, "id", &[condition]);
    let partial = b.random.chance(40).then(|| b.unused_name());
    start_block(b);
    let mut values = merge.operands(b);
    if let Some(partial) = &partial {
        if merge.form == Form::SetGet {
            b.assign(partial, &merge.ty, "undef", &[]);
        }
        values[0] = partial.clone();
    }
    merge.send(b, values);
    b.when(&condition, true, |b| {
        b.statements(2);
        let mut values = merge.operands(b);
        if let Some(partial) = &partial {
            b.assign(partial, &merge.ty, "id", &[&values[0]]);
            values[0] = partial.clone();
        }
        merge.send(b, values);
    });
    b.code.extend(merge.receivers());
    if partial.is_some() {
        let dest = merge.dests.remove(0);
        b.when(&condition, true, |b| branches::use_partial(b, &dest, &merge.ty));
    }
    merge.declare(b);
}

/// A loop whose variables may feed each other in a cycle (the swap problem) and are read after the back edge has
/// passed their next values (the lost-copy problem).
fn carried_loop(b: &mut Builder, form: Form) {
    let Some(trips) = loops::affordable_trips(b) else { return };
    let mut carried = Merge::new(b, form, 4);
    let mut counter = Merge { form, ty: Type::Int, dests: vec![b.unused_name()], edges: Vec::new() };
    let (header, exit) = (b.new_label(), b.new_label());
    start_block(b);
    let (values, zero) = (carried.operands(b), b.integer(0));
    carried.send(b, values);
    counter.send(b, vec![zero]);
    b.continue_at(&header);
    let head = b.code.len();
    carried.declare(b);
    b.declare(&counter.dests[0], &Type::Int, false);
    b.set_bounds(&counter.dests[0], Some((0, trips - 1)));

    b.repeats *= trips;
    b.statements(3);
    show(b, &carried.dests.iter().collect::<Vec<_>>());
    let mut values = carried.dests.clone();
    b.random.shuffle(&mut values);
    if b.random.chance(60) {
        values[0] = b.operand(&carried.ty);
    }
    let next = b.with_constant("add", &counter.dests[0], 1);
    let goes_on = b.with_constant("lt", &next, trips);
    carried.send(b, values);
    counter.send(b, vec![next]);
    b.branch(&goes_on, &header, &exit);
    b.repeats /= trips;

    b.code.splice(head..head, carried.receivers().chain(counter.receivers()));
    b.place(&exit);
    show(b, &carried.dests.iter().collect::<Vec<_>>());
}

pub(super) fn phi_diamond(b: &mut Builder) {
    diamond(b, Form::Phi);
}

pub(super) fn set_get_diamond(b: &mut Builder) {
    diamond(b, Form::SetGet);
}

pub(super) fn phi_loop(b: &mut Builder) {
    carried_loop(b, Form::Phi);
}

pub(super) fn set_get_loop(b: &mut Builder) {
    carried_loop(b, Form::SetGet);
}
