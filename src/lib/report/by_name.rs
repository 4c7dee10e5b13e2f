//! The table that every report is made of.

use std::collections::BTreeMap;
use std::ops::Index;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::{Serialize, Serializer};

use crate::syntax::Name;

/// A value for each of some functions, blocks or variables, in the order of the program.
///
/// It serialises as a map with sorted keys. Indexing it with a name that it lacks panics.
#[derive(Clone, Debug, PartialEq)]
pub struct ByName<T>(pub(super) IndexMap<Name, T, FxBuildHasher>);

impl<T> ByName<T> {
    pub(super) fn new(entries: impl IntoIterator<Item = (Name, T)>) -> Self {
        Self(entries.into_iter().collect())
    }

    /// The value for `name`, which has no `@` or leading dot.
    pub fn get(&self, name: &str) -> Option<&T> {
        self.0.get(name)
    }

    /// Each name with its value.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Name, &T)> {
        self.0.iter()
    }
}

impl<T> Index<&str> for ByName<T> {
    type Output = T;

    fn index(&self, name: &str) -> &T {
        &self.0[name]
    }
}

impl<T: Serialize> Serialize for ByName<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.iter().collect::<BTreeMap<_, _>>().serialize(serializer)
    }
}
