//! Recognises the names that SSA made: `x.1` and `x.2` are versions of `x`, and may take that name back.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::ir::{Function, Var, split_version};

/// Whether each variable is assigned just once, and some are named as versions of others.
pub(super) fn is_versioned(function: &Function) -> bool {
    let mut assigned = EntitySet::new();
    function.assignments().all(|(var, _)| assigned.insert(var)) && {
        let families = Families::of(function);
        function.assignments().any(|(var, _)| families.head(var) != var)
    }
}

/// The variables of one function, grouped by the name that they had before SSA.
pub(super) struct Families {
    /// One variable that stands for each family.
    heads: SecondaryMap<Var, Var>,
    /// The variables whose names are their family's with a number added.
    numbered: EntitySet<Var>,
}

impl Families {
    /// People number their own variables too. So `x.1` counts as a version only if it has none of its own, it is
    /// not a parameter, and either there is an `x` or a phi is involved.
    pub fn of(function: &Function) -> Self {
        let vars: Vec<Var> = function.assignments().map(|(var, _)| var).collect();
        let mut in_phi = EntitySet::new();
        in_phi.extend(function.phis().flat_map(|phi| phi.inputs.iter().map(|(_, var)| *var).chain([phi.dest])));

        let mut known = FxHashMap::<&str, Known>::default();
        for &var in &vars {
            if let Some(stem) = split_version(&function.vars[var]) {
                let stem = known.entry(stem).or_default();
                stem.has_versions = true;
                stem.is_evident |= in_phi.contains(var);
            }
        }
        for &var in &vars {
            known.entry(&function.vars[var]).or_default().is_evident = true;
        }

        let mut families = Self { heads: SecondaryMap::new(), numbered: EntitySet::new() };
        for (index, &var) in vars.iter().enumerate() {
            let name = function.vars[var].as_str();
            let is_version = |stem: &&str| known[stem].is_evident && !known[name].has_versions;
            let stem = split_version(name).filter(is_version).filter(|_| index >= function.params.len());
            families.numbered.extend(stem.map(|_| var));
            families.heads[var] = *known.entry(stem.unwrap_or(name)).or_default().head.get_or_insert(var);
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
    has_versions: bool,
    /// A variable has this very name, or a version of it is part of a phi.
    is_evident: bool,
    head: Option<Var>,
}
