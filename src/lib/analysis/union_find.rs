//! Disjoint sets of ids.

use cranelift_entity::{EntityRef, SecondaryMap};

/// Every id starts in a set of its own. One member, the root, stands for each set.
///
/// The caller chooses which root survives a merge, so this also records "replace that by this" along chains.
#[derive(Clone, Debug)]
pub struct UnionFind<Id: EntityRef> {
    parents: SecondaryMap<Id, Option<Id>>,
}

impl<Id: EntityRef> Default for UnionFind<Id> {
    fn default() -> Self {
        Self { parents: SecondaryMap::new() }
    }
}

impl<Id: EntityRef> UnionFind<Id> {
    pub fn root(&mut self, mut id: Id) -> Id {
        while let Some(parent) = self.parents[id] {
            // Halving the path keeps later searches short.
            let grandparent = self.parents[parent].unwrap_or(parent);
            self.parents[id] = Some(grandparent);
            id = grandparent;
        }
        id
    }

    /// Merges the set of `absorbed` into the set of `survivor`, whose root stays the root.
    pub fn merge(&mut self, absorbed: Id, survivor: Id) {
        let (absorbed, survivor) = (self.root(absorbed), self.root(survivor));
        if absorbed != survivor {
            self.parents[absorbed] = Some(survivor);
        }
    }
}
