//! Recognises the names that SSA made: `x.1` and `x.2` are versions of `x`, and may take that name back.

use cranelift_entity::{EntitySet, SecondaryMap};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::ir::{Function, Var, split_version};

/// Whether each variable is assigned just once, and some are named as versions of others.
pub(super) fn is_versioned(function: &Function) -> bool {
    let mut assigned = EntitySet::new();
    function.assignments().all(|(var, _)| assigned.insert(var)) && {
        let families = Families::of(function, &vars_in_phis(function));
        function.assignments().any(|(var, _)| families.head(var) != var)
    }
}

/// The results and inputs of the phis.
pub(super) fn vars_in_phis(function: &Function) -> EntitySet<Var> {
    let mut vars = EntitySet::new();
    vars.extend(function.phis().flat_map(|phi| phi.inputs.iter().map(|(_, var)| *var).chain([phi.dest])));
    vars
}

/// The variables of one function, grouped by the name that they had before SSA.
pub(super) struct Families {
    /// One variable that stands for each family.
    heads: SecondaryMap<Var, Var>,
    /// The variables whose names are their family's with a number added.
    numbered: EntitySet<Var>,
}

impl Families {
    /// People number their own variables too, so a name such as `x.1` is not proof enough. It counts as a version
    /// of `x` only if all of these hold. A wrong guess changes a name, and never what the program does.
    /// - It is not a parameter.
    /// - There is no `x.1.1` or the like, which would show that `x.1` was there before SSA.
    /// - There is a plain `x`, or some numbered `x` is read or assigned by a phi.
    pub fn of(function: &Function, in_phi: &EntitySet<Var>) -> Self {
        // File `x` and `x.1` under `x`, and `x.1.1` under `x.1`.
        let mut known = IndexMap::<&str, Known, FxBuildHasher>::default();
        let mut filed = Vec::new();
        for (var, _) in function.assignments() {
            let stem = split_version(&function.vars[var]);
            let entry = known.entry(stem.unwrap_or(&function.vars[var]));
            filed.push((var, entry.index(), stem.is_some()));
            let family = entry.or_default();
            family.is_evident |= stem.is_none() || in_phi.contains(var);
        }
        // If anything was filed under `x.1`, move `x.1` itself there.
        for (var, index, has_number) in filed.iter_mut().filter(|(.., has_number)| *has_number) {
            if let Some((own_index, _, own)) = known.get_full_mut(function.vars[*var].as_str()) {
                (*index, *has_number, own.is_evident) = (own_index, false, true);
            }
        }

        let mut families = Self { heads: SecondaryMap::with_capacity(function.vars.len()), numbered: EntitySet::new() };
        for (place, (var, index, has_number)) in filed.into_iter().enumerate() {
            let family = &mut known[index];
            let is_version = has_number && family.is_evident && place >= function.params.len();
            families.numbered.extend(is_version.then_some(var));
            families.heads[var] = if has_number && !is_version { var } else { *family.head.get_or_insert(var) };
        }
        families
    }

    /// Equal for the variables of one family, and one of them.
    pub fn head(&self, var: Var) -> Var {
        self.heads[var]
    }

    /// The name that `var` had before SSA, given its name now.
    pub fn old_name<'a>(&self, var: Var, name: &'a str) -> &'a str {
        split_version(name).filter(|_| self.numbered.contains(var)).unwrap_or(name)
    }
}

#[derive(Default)]
struct Known {
    /// A variable has this very name, or a version of it is part of a phi.
    is_evident: bool,
    head: Option<Var>,
}
