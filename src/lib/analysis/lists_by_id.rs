//! A list for each id, all in one allocation.

use std::marker::PhantomData;
use std::ops::Index;

use cranelift_entity::EntityRef;

/// Items grouped by a dense key, such as the predecessors of each block. A key with none has an empty list.
#[derive(Clone, Debug)]
pub struct Groups<Key, Item> {
    /// The items of key `k` are `items[starts[k]..starts[k + 1]]`.
    starts: Vec<u32>,
    items: Vec<Item>,
    key: PhantomData<Key>,
}

/// A counting sort, so each group keeps the order in which its items came.
impl<Key: EntityRef, Item: Copy> From<Vec<(Key, Item)>> for Groups<Key, Item> {
    fn from(pairs: Vec<(Key, Item)>) -> Self {
        let mut starts = vec![0; pairs.iter().map(|(key, _)| key.index() + 2).max().unwrap_or(0)];
        for (key, _) in &pairs {
            starts[key.index()] += 1;
        }
        for index in 1..starts.len() {
            starts[index] += starts[index - 1];
        }
        let mut items: Vec<Item> = pairs.iter().map(|(_, item)| *item).collect();
        for (key, item) in pairs.into_iter().rev() {
            starts[key.index()] -= 1;
            items[starts[key.index()] as usize] = item;
        }
        Self { starts, items, key: PhantomData }
    }
}

impl<Key: EntityRef, Item: Copy> FromIterator<(Key, Item)> for Groups<Key, Item> {
    fn from_iter<Pairs: IntoIterator<Item = (Key, Item)>>(pairs: Pairs) -> Self {
        Vec::from_iter(pairs).into()
    }
}

impl<Key: EntityRef, Item> Index<Key> for Groups<Key, Item> {
    type Output = [Item];

    fn index(&self, key: Key) -> &[Item] {
        match self.starts.get(key.index()..key.index() + 2) {
            Some(&[start, end]) => &self.items[start as usize..end as usize],
            _ => &[],
        }
    }
}
