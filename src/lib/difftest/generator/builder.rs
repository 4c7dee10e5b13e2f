//! The function being written, and what is certain at the point that it has reached.

use super::functions::Signature;
use super::layout::jump;
use super::names::Names;
use super::{Feature, Plan, literals};
use crate::difftest::Random;
use crate::syntax::{Code, Instruction, Literal, Name, Type};

/// How deep statements nest.
const MAX_DEPTH: usize = 4;

/// The least and greatest of some integers.
pub(super) type Bounds = (i64, i64);

/// A variable that is assigned on every path to here.
#[derive(Clone)]
pub(super) struct Variable {
    pub name: Name,
    pub ty: Type,
    /// Whether any statement may overwrite it. A template keeps to itself what its safety rests on.
    pub is_assignable: bool,
    /// The values that an integer can have, or the offsets at which a pointer has initialised cells.
    pub bounds: Option<Bounds>,
    /// How many of the function's own regions were live when it was declared. It points into no later one.
    pub regions: usize,
    pub is_unread: bool,
}

/// Somewhere to jump to out of the statement being written.
#[derive(Clone)]
pub(super) struct Escape {
    pub label: Name,
    /// How many regions are live there. Any others must be freed first.
    pub regions: usize,
}

pub(super) struct Builder<'a> {
    pub random: &'a mut Random,
    pub plan: &'a Plan,
    pub signature: &'a Signature,
    pub callees: &'a [Signature],
    pub code: Vec<Code>,
    pub scope: Vec<Variable>,
    /// The variables that hold the live regions of this function, oldest first.
    pub regions: Vec<Name>,
    /// The exits and latches of the enclosing loops.
    pub escapes: Vec<Escape>,
    /// Where a guard goes, while speculating.
    pub recovery: Option<Escape>,
    /// Earlier operations that cannot fail, to be repeated.
    pub expressions: Vec<Instruction>,
    pub last_label: Option<Name>,
    /// Whether no run gets here, so that anything goes.
    pub is_dead: bool,
    /// Whether to do without `print`, which pins code down and hides what an optimiser does to the rest.
    pub is_quiet: bool,
    /// The most times that the current point can run in one call.
    pub repeats: i64,
    /// The most instructions that the code so far can run in one call.
    pub cost: i64,
    /// How many more statements may be written.
    pub statements_left: usize,
    depth: usize,
    /// Variables that have left the scope. Using their names again gives a pass assignments to tell apart.
    retired: Vec<(Name, Type)>,
    variable_names: Names,
    label_names: Names,
}

impl<'a> Builder<'a> {
    pub fn new(random: &'a mut Random, plan: &'a Plan, signature: &'a Signature, callees: &'a [Signature]) -> Self {
        Self {
            random,
            plan,
            signature,
            callees,
            code: Vec::new(),
            scope: Vec::new(),
            regions: Vec::new(),
            escapes: Vec::new(),
            recovery: None,
            expressions: Vec::new(),
            last_label: None,
            is_dead: false,
            is_quiet: false,
            repeats: 1,
            cost: 0,
            statements_left: 0,
            depth: 0,
            retired: Vec::new(),
            variable_names: Names::new(plan.style, "v"),
            label_names: Names::new(plan.style, "l"),
        }
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.plan.features.has(feature)
    }

    /// Whether to write something that may fail.
    pub fn takes_risk(&mut self) -> bool {
        if self.is_dead { self.random.chance(60) } else { self.has(Feature::Traps) && self.random.chance(12) }
    }

    // Statements

    /// Writes up to `most` statements.
    pub fn statements(&mut self, most: usize) {
        self.depth += 1;
        for _ in 0..self.random.between(most as i64 / 2, most as i64) {
            if self.statements_left == 0 || self.depth > MAX_DEPTH {
                break;
            }
            let before = self.code.len();
            self.statements_left -= 1;
            // The template that cannot decline is always among them.
            while self.code.len() == before {
                self.random.pick(&self.plan.templates)(self);
            }
        }
        self.depth -= 1;
    }

    /// Runs `write`, and then forgets the variables that it declared.
    pub fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.len();
        let result = write(self);
        self.retired.extend(self.scope.drain(outer..).map(|variable| (variable.name, variable.ty)));
        result
    }

    /// Writes statements that not every path runs, and makes use of their results.
    pub fn block(&mut self, most: usize) {
        self.scoped(|this| {
            let outer = this.scope.len();
            this.statements(most);
            this.observe(outer);
        });
    }

    /// Lets most of the unread values in `scope[from..]` reach the output. The rest are dead code.
    pub fn observe(&mut self, from: usize) {
        let mut printed = Vec::new();
        for variable in self.scope.split_at(from).1.to_vec() {
            if !variable.is_unread || variable.ty.pointee().is_some() || self.random.chance(10) {
                continue;
            }
            self.mark_read(&variable.name);
            if !self.is_quiet {
                printed.push(variable.name);
                continue;
            }
            let op = match variable.ty {
                Type::Int => self.random.pick(&["add", "sub"]),
                Type::Float => "fadd",
                Type::Bool => self.random.pick(&["and", "or"]),
                _ => continue,
            };
            let mut outer = self.scope[..from].iter().rev();
            if let Some(total) = outer.find(|total| total.is_assignable && total.ty == variable.ty) {
                let total = total.name.clone();
                self.assign(&total, &variable.ty, op, &[&total, &variable.name]);
            }
        }
        for line in printed.chunks(3) {
            self.effect("print", &line.iter().collect::<Vec<_>>());
        }
    }

    // Instructions

    pub fn emit(&mut self, instruction: Instruction) {
        instruction.args.iter().for_each(|name| self.mark_read(name));
        if let Some(variable) = instruction.dest.as_ref().and_then(|dest| self.variable_mut(dest)) {
            variable.is_unread = true;
        }
        self.cost += self.repeats;
        self.code.push(instruction.into());
    }

    pub fn effect(&mut self, op: &str, args: &[&Name]) {
        self.emit(Instruction::effect(op, args.iter().copied().cloned()));
    }

    pub fn assign(&mut self, dest: &Name, ty: &Type, op: &str, args: &[&Name]) {
        self.emit(Instruction::assign(dest.clone(), ty.clone(), op, args.iter().copied().cloned()));
    }

    /// Computes into any variable, new or old.
    pub fn compute(&mut self, ty: &Type, op: &str, args: &[&Name]) -> Name {
        let dest = self.destination(ty);
        self.assign(&dest, ty, op, args);
        dest
    }

    /// Computes into a new variable, which keeps its value for as long as it is in scope.
    pub fn temporary(&mut self, ty: &Type, op: &str, args: &[&Name]) -> Name {
        let dest = self.declare_new(ty, false);
        self.assign(&dest, ty, op, args);
        dest
    }

    /// A new variable that keeps this value.
    pub fn literal(&mut self, ty: &Type, value: Literal) -> Name {
        let dest = self.declare_new(ty, false);
        self.emit(Instruction::constant(dest.clone(), ty.clone(), value));
        dest
    }

    /// A variable that keeps this value. One that `brili` would round is computed from two halves.
    pub fn integer(&mut self, value: i64) -> Name {
        let known = self.find(|variable| variable.ty == Type::Int && variable.bounds == Some((value, value)));
        if let Some(known) = known.filter(|_| self.random.chance(80)) {
            return known.name;
        }
        let name = if value.unsigned_abs() <= literals::LARGEST_PORTABLE as u64 || self.has(Feature::Wide) {
            self.literal(&Type::Int, Literal::Int(value))
        } else {
            let [high, scale, low] = [value >> 32, 1 << 32, value & 0xffff_ffff].map(|part| self.integer(part));
            let shifted = self.temporary(&Type::Int, "mul", &[&high, &scale]);
            self.temporary(&Type::Int, "add", &[&shifted, &low])
        };
        self.set_bounds(&name, Some((value, value)));
        name
    }

    /// Like [`integer`](Self::integer), but no optimiser sees the value: `x * x + x` is even, whatever `x` is.
    pub fn opaque(&mut self, value: i64) -> Name {
        let first = self.scope.iter().find(|variable| variable.ty == Type::Int).map(|variable| variable.name.clone());
        // The oldest variable is the likeliest to be a parameter.
        let unknown = first.unwrap_or_else(|| self.operand(&Type::Int));
        let square = self.temporary(&Type::Int, "mul", &[&unknown, &unknown]);
        let even = self.temporary(&Type::Int, "add", &[&square, &unknown]);
        let zero = self.remainder(&even, 2);
        let name = if value == 0 { zero } else { self.with_constant("add", &zero, value) };
        self.set_bounds(&name, Some((value, value)));
        name
    }

    /// `op` on an integer and a constant, into a new variable that keeps its value.
    pub fn with_constant(&mut self, op: &str, left: &Name, right: i64) -> Name {
        let right = self.integer(right);
        let ty = if ["eq", "lt", "le", "gt", "ge"].contains(&op) { Type::Bool } else { Type::Int };
        let is_swapped = ["add", "mul", "eq", "bitand"].contains(&op) && self.random.chance(30);
        self.temporary(&ty, op, &if is_swapped { [&right, left] } else { [left, &right] })
    }

    // Control flow

    pub fn new_label(&mut self) -> Name {
        self.label_names.fresh(self.random)
    }

    pub fn place(&mut self, label: &Name) {
        self.code.push(Code::label(label.clone()));
        self.last_label = Some(label.clone());
    }

    pub fn jump(&mut self, target: &Name) {
        self.emit(jump(target));
    }

    /// Goes on to `label`, mostly by falling through.
    pub fn continue_at(&mut self, label: &Name) {
        if self.random.chance(30) {
            self.jump(label);
        }
        self.place(label);
    }

    pub fn branch(&mut self, condition: &Name, if_true: &Name, if_false: &Name) {
        let labels = vec![if_true.clone(), if_false.clone()];
        self.emit(Instruction { labels, ..Instruction::effect("br", [condition.clone()]) });
    }

    /// Runs the code of `write` only if `condition` has the value `wanted`.
    pub fn when(&mut self, condition: &Name, wanted: bool, write: impl FnOnce(&mut Self)) {
        let (inside, after) = (self.new_label(), self.new_label());
        let (if_true, if_false) = if wanted { (&inside, &after) } else { (&after, &inside) };
        self.branch(condition, if_true, if_false);
        self.place(&inside);
        self.scoped(write);
        self.continue_at(&after);
    }

    /// Branches to two arms, which `write` tells apart by the value of the condition.
    pub fn either(&mut self, condition: &Name, mut write: impl FnMut(&mut Self, bool)) {
        let mut arms = [(self.new_label(), true), (self.new_label(), false)];
        let after = self.new_label();
        self.branch(condition, &arms[0].0, &arms[1].0);
        self.random.shuffle(&mut arms);
        self.place(&arms[0].0);
        self.scoped(|this| write(this, arms[0].1));
        self.jump(&after);
        self.place(&arms[1].0);
        self.scoped(|this| write(this, arms[1].1));
        self.continue_at(&after);
    }

    /// Frees the regions that are not live where a jump is about to go.
    pub fn free_regions_after(&mut self, kept: usize) {
        for region in self.regions.split_at(kept).1.to_vec() {
            self.effect("free", &[&region]);
        }
    }

    // Variables

    /// A name that no variable in scope has.
    pub fn new_name(&mut self, ty: &Type) -> Name {
        if !self.retired.is_empty() && self.random.chance(40) {
            let index = self.random.below(self.retired.len());
            if self.retired[index].1 == *ty || self.has(Feature::Untidy) {
                return self.retired.swap_remove(index).0;
            }
        }
        self.unused_name()
    }

    /// A name that no variable has had.
    pub fn unused_name(&mut self) -> Name {
        self.variable_names.fresh(self.random)
    }

    pub fn declare(&mut self, name: &Name, ty: &Type, is_assignable: bool) {
        let (name, ty, regions) = (name.clone(), ty.clone(), self.regions.len());
        self.scope.push(Variable { name, ty, is_assignable, bounds: None, regions, is_unread: true });
    }

    /// Declares a variable that the caller must assign at once.
    pub fn declare_new(&mut self, ty: &Type, is_assignable: bool) -> Name {
        let name = self.new_name(ty);
        self.declare(&name, ty, is_assignable);
        name
    }

    pub fn variable_mut(&mut self, name: &Name) -> Option<&mut Variable> {
        self.scope.iter_mut().rev().find(|variable| variable.name == *name)
    }

    pub fn set_bounds(&mut self, name: &Name, bounds: Option<Bounds>) {
        self.variable_mut(name).expect("it was just declared").bounds = bounds;
    }

    fn mark_read(&mut self, name: &Name) {
        if let Some(variable) = self.variable_mut(name) {
            variable.is_unread = false;
        }
    }

    /// Some variable in scope that is `suitable`, most likely a recent one.
    pub fn find(&mut self, suitable: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let found: Vec<&Variable> = self.scope.iter().filter(|variable| suitable(variable)).collect();
        self.random.pick_recent(&found).cloned()
    }

    pub fn scalar_type(&mut self) -> Type {
        match self.random.below(10) {
            0..=1 if self.has(Feature::Float) => Type::Float,
            2 if self.has(Feature::Char) => Type::Char,
            3..=4 => Type::Bool,
            _ => Type::Int,
        }
    }

    /// A variable to read, of a type other than a pointer. Getting one overwrites nothing.
    pub fn operand(&mut self, ty: &Type) -> Name {
        // Templates leave many small constants about, which would crowd out the values that vary.
        let is_choosy = self.random.chance(75);
        let is_constant = |variable: &Variable| variable.bounds.is_some_and(|(low, high)| low == high);
        match self.find(|variable| variable.ty == *ty && !(is_choosy && is_constant(variable))) {
            Some(variable) if self.random.chance(90) => variable.name,
            _ => {
                let dest = self.declare_new(ty, true);
                self.assign_literal(&dest, ty);
                dest
            }
        }
    }

    pub fn assign_literal(&mut self, dest: &Name, ty: &Type) {
        let value = literals::literal(self.random, self.plan.features, ty);
        self.emit(Instruction::constant(dest.clone(), ty.clone(), value));
    }

    /// A variable that the caller must assign at once, of a type other than a pointer.
    pub fn destination(&mut self, ty: &Type) -> Name {
        let percent = if self.depth > 1 { 55 } else { 30 };
        match self.find(|variable| variable.is_assignable && variable.ty == *ty) {
            Some(variable) if self.random.chance(if variable.is_unread { percent / 2 } else { percent }) => {
                variable.name
            }
            _ => self.declare_new(ty, true),
        }
    }

    /// A variable that may be both read and overwritten.
    pub fn accumulator(&mut self, ty: &Type) -> Name {
        self.find(|variable| variable.is_assignable && variable.ty == *ty).map(|found| found.name).unwrap_or_else(
            || {
                let dest = self.declare_new(ty, true);
                self.assign_literal(&dest, ty);
                dest
            },
        )
    }

    /// A truth value: a new comparison, or one that an earlier branch may have tested.
    pub fn condition(&mut self) -> Name {
        if self.random.chance(35) {
            return self.operand(&Type::Bool);
        }
        if self.random.chance(10) {
            let (op, left, right) = (self.random.pick(&["and", "or"]), self.comparison(), self.comparison());
            return self.temporary(&Type::Bool, op, &[&left, &right]);
        }
        self.comparison()
    }

    fn comparison(&mut self) -> Name {
        let (ty, ops) = match self.scalar_type() {
            Type::Float => (Type::Float, ["feq", "flt", "fle", "fgt", "fge"]),
            Type::Char => (Type::Char, ["ceq", "clt", "cle", "cgt", "cge"]),
            _ => (Type::Int, ["eq", "lt", "le", "gt", "ge"]),
        };
        let (op, left, right) = (self.random.pick(&ops), self.operand(&ty), self.operand(&ty));
        let condition = self.temporary(&Type::Bool, op, &[&left, &right]);
        self.remember_expression();
        condition
    }

    /// Offers the last instruction, which cannot fail, for repetition.
    pub fn remember_expression(&mut self) {
        if let Some(Code::Instruction(last)) = self.code.last() {
            self.expressions.push(last.clone());
        }
    }

    /// An integer in `0..=most` that depends on the program's data.
    pub fn bounded(&mut self, most: i64) -> Name {
        let value = self.operand(&Type::Int);
        let name = if self.has(Feature::Bits) && self.random.chance(60) {
            self.with_constant("bitand", &value, most)
        } else {
            // A remainder has the sign of its dividend, so shift it up and take another.
            let signed = self.remainder(&value, most + 1);
            let positive = self.with_constant("add", &signed, most + 1);
            self.remainder(&positive, most + 1)
        };
        self.set_bounds(&name, Some((0, most)));
        name
    }

    pub fn remainder(&mut self, value: &Name, divisor: i64) -> Name {
        let quotient = self.with_constant("div", value, divisor);
        let multiple = self.with_constant("mul", &quotient, divisor);
        self.temporary(&Type::Int, "sub", &[value, &multiple])
    }
}
