//! Coalescing: give a phi and its inputs one variable wherever their lives do not overlap, so that no copy is needed.
//!
//! ```bril
//! @main(n: int) {
//! .top:
//!   i: int = const 1;
//! .loop:
//!   i.1: int = phi i .top i.2 .loop;
//!   i.2: int = add i.1 i.1;
//!   more: bool = lt i.2 n;
//!   br more .loop .end;
//! .end:
//!   print i.2;
//! }
//! ```
//!
//! Each version of `i` is dead by the time that the next is assigned, so `from-ssa` gives:
//!
//! ```bril
//! @main(n: int) {
//! .top:
//!   i: int = const 1;
//! .loop:
//!   i: int = add i i;
//!   more: bool = lt i n;
//!   br more .loop .end;
//! .end:
//!   print i;
//! }
//! ```
//!
//! Two variables *conflict* if one is live where the other is assigned. If they do not, no assignment to one can
//! destroy a value of the other that is still wanted, so one variable can serve as both (Boissinot, Darte, Rastello,
//! Dupont de Dinechin and Guillon, *Revisiting Out-of-SSA Translation*, 2009). The variables that might be merged, one
//! with the next, form a *web*, and conflicts are looked for only within each.
//!
//! Versions straight from `to-ssa` never conflict, so they all merge back. After an optimisation some may, and then the
//! pairs that would save the most copies at run time get the first choice. Last, versions that no phi connects are
//! merged too, just to get their old name back.

use std::cmp::Reverse;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashSet;

use super::interference::Interference;
use super::placeholders::is_placeholder;
use super::versions::Families;
use crate::analysis::{Cfg, Dominators, Groups, Loops, UnionFind, VarTypes};
use crate::ir::{Function, Op, Var};
use crate::syntax::Name;

/// One constant can feed any number of phis, but merge with few of them. To try all would tie their webs into one
/// huge web, which is slow to search for conflicts.
const MAX_UNRELATED_PARTNERS: u8 = 4;

/// Takes strict SSA, and leaves phis that may no longer be in SSA but mean the same. `undefined` merge with nothing.
pub(super) fn coalesce(function: &mut Function, cfg: &Cfg, families: &Families, undefined: &EntitySet<Var>) {
    let (dominators, types) = (Dominators::of(cfg), VarTypes::declared(function));
    let mut pairs = phi_pairs(function, families, &Loops::of(cfg, &dominators));
    // Merging must not give a variable two types, unless the program did that itself and a copy is the alternative.
    pairs.retain(|&(a, b)| types.get(a) == types.get(b) || families.head(a) == families.head(b));
    let versions = function.assignments().map(|(var, _)| (families.head(var), var));
    pairs.extend(versions.filter(|&(a, b)| types.get(a) == types.get(b)));
    pairs.retain(|&(a, b)| a != b && !undefined.contains(a) && !undefined.contains(b));

    let mut same_web = UnionFind::default();
    pairs.iter().for_each(|&(a, b)| same_web.merge(b, a));
    let webs: Groups<Var, Var> = function.assignments().map(|(var, _)| (same_web.root(var), var)).collect();
    let webs = function.vars.keys().map(|root| &webs[root]).filter(|web| web.len() > 1);
    let mut classes = Classes::new(Interference::within(webs, function, cfg, &dominators));
    pairs.into_iter().for_each(|(a, b)| classes.try_merge(a, b));

    name_classes(function, &mut classes.sets, families);
    function.replace_vars(|var| classes.sets.root(var));
}

/// Each phi's result with each of its inputs, the most valuable first: those of the deepest loop, where a copy would
/// run most often. An input is *unrelated* if it is not a version of the phi's own variable, as in `x.2 = phi y x.1`.
fn phi_pairs(function: &Function, families: &Families, loops: &Loops) -> Vec<(Var, Var)> {
    let mut constants = EntitySet::new();
    constants.extend(function.insts().filter(|inst| inst.op == Op::Const).filter_map(|inst| inst.dest));
    let mut ranked = Vec::new();
    for (block, data) in function.blocks.iter() {
        for phi in &data.phis {
            for &(from, input) in &phi.inputs {
                let is_unrelated = families.head(input) != families.head(phi.dest);
                // One `zero` may start several counters, and stay live after the first has begun. Merged with `i.1`, it
                // would conflict with `i.2` and so force a copy on every trip, to save one before the loop.
                let is_shared = is_unrelated && (constants.contains(input) || is_placeholder(&function.vars[input]));
                let depth = loops.depth(from).min(loops.depth(block));
                ranked.push(((is_shared, Reverse(depth), is_unrelated), phi.dest, input));
            }
        }
    }
    ranked.sort_by_key(|&(rank, ..)| rank);
    // For each input, how many unrelated phis it has been paired with, and the latest. A phi that reads it on several
    // edges counts once.
    let mut partners = SecondaryMap::<Var, (u8, Option<Var>)>::new();
    ranked.retain(|&((.., is_unrelated), dest, input)| {
        let (count, latest) = &mut partners[input];
        if is_unrelated && latest.replace(dest) != Some(dest) {
            *count = count.saturating_add(1);
        }
        !is_unrelated || *count <= MAX_UNRELATED_PARTNERS
    });
    ranked.into_iter().map(|(_, dest, input)| (dest, input)).collect()
}

/// Sets of variables, none of which conflicts with another of its set.
struct Classes {
    sets: UnionFind<Var>,
    /// At the root of each set, the variables that conflict with a member.
    enemies: SecondaryMap<Var, Vec<Var>>,
    unknown: EntitySet<Var>,
}

impl Classes {
    fn new(Interference { conflicts, unknown }: Interference) -> Self {
        let mut enemies = SecondaryMap::<Var, Vec<Var>>::new();
        for (a, b) in conflicts {
            enemies[a].push(b);
            enemies[b].push(a);
        }
        Self { sets: UnionFind::default(), enemies, unknown }
    }

    fn try_merge(&mut self, a: Var, b: Var) {
        let mut roots = [self.sets.root(a), self.sets.root(b)];
        let enemies = &self.enemies;
        roots.sort_by_key(|&root| Reverse(enemies[root].len()));
        let [larger, smaller] = roots;
        if larger == smaller
            || roots.iter().any(|&root| self.unknown.contains(root))
            || enemies[smaller].iter().any(|&enemy| self.sets.root(enemy) == larger)
        {
            return;
        }
        self.sets.merge(smaller, larger);
        if !enemies[smaller].is_empty() {
            let mut inherited = std::mem::take(&mut self.enemies[smaller]);
            self.enemies[larger].append(&mut inherited);
        }
    }
}

/// Names each class after its parameter, or else its phi, or else its first member. The old name goes to a class
/// that already has it, or else to the first that wants it.
fn name_classes(function: &mut Function, classes: &mut UnionFind<Var>, families: &Families) {
    let mut namesakes = SecondaryMap::<Var, Option<Var>>::new();
    let by_preference = function.params.iter().map(|param| param.var).chain(function.phis().map(|phi| phi.dest));
    for var in by_preference.chain(function.assignments().map(|(var, _)| var)) {
        let namesake = namesakes[classes.root(var)].get_or_insert(var);
        let name = &function.vars[var];
        if families.head(var) == families.head(*namesake) && families.old_name(var, name) == name.as_str() {
            *namesake = var;
        }
    }
    let namesakes = || namesakes.iter().filter_map(|(root, namesake)| Some((root, (*namesake)?)));
    let old_name = |var: Var| families.old_name(var, &function.vars[var]);
    let mut claimed = FxHashSet::default();
    claimed.extend(namesakes().filter(|&(_, var)| function.vars[var] == old_name(var)).map(|it| families.head(it.1)));
    let name = |(root, var): (Var, Var)| {
        (root, if claimed.insert(families.head(var)) { old_name(var).into() } else { function.vars[var].clone() })
    };
    for (root, name) in namesakes().map(name).collect::<Vec<(Var, Name)>>() {
        function.vars[root] = name;
    }
}
