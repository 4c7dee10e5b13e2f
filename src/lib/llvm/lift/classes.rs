//! Classes of pointers that must have one Bril type, kept by union-find.
//!
//! A class remembers what its pointers are used to load and store. Merging two classes merges what they point to, as
//! unification does in type inference. Where that fails, the class joins [`FLAT`], the class of pointers that are
//! addresses in flat memory. `FLAT` points to `FLAT`, so whatever is kept in flat memory becomes flat too.

use cranelift_entity::{PrimaryMap, entity_impl};

use crate::llvm::read::types::TypeId;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Node(u32);
entity_impl!(Node, "node");

pub const FLAT: Node = Node(0);

/// A Bril type may nest 64 deep.
const MAX_POINTER_DEPTH: usize = 63;

/// What each cell of a region holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Cell {
    Number(TypeId),
    Pointer(Node),
}

impl Cell {
    /// Its size in LLVM's memory, unless that is not a power of two.
    pub fn width(self) -> Option<u64> {
        match self {
            Self::Pointer(_) => Some(8),
            Self::Number(TypeId::I1) => Some(1),
            Self::Number(ty) => {
                ty.scalar_bits().filter(|bits| matches!(bits, 8 | 16 | 32 | 64)).map(|bits| u64::from(bits / 8))
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Class {
    parent: Node,
    cell: Option<Cell>,
    /// What to take for the cell if nothing is ever loaded or stored.
    guess: Option<TypeId>,
    /// The width that its regions were allocated with.
    width: Option<u64>,
    /// Every offset and length in bytes has at least this many trailing zeros.
    trailing_zeros: u32,
    /// Its cells are filled with bytes that could be no typed pointer.
    holds_numbers: bool,
}

pub struct Classes {
    nodes: PrimaryMap<Node, Class>,
    /// Pairs that are yet to be merged. A chain of pointers can be longer than the stack is deep.
    pending: Vec<(Node, Node)>,
}

impl Default for Classes {
    fn default() -> Self {
        Self::new()
    }
}

impl Classes {
    pub fn new() -> Self {
        let mut classes = Self { nodes: PrimaryMap::new(), pending: Vec::new() };
        classes.add();
        classes.nodes[FLAT].cell = Some(Cell::Pointer(FLAT));
        classes
    }

    pub fn add(&mut self) -> Node {
        let parent = self.nodes.next_key();
        self.nodes.push(Class {
            parent,
            cell: None,
            guess: None,
            width: None,
            trailing_zeros: u64::BITS,
            holds_numbers: false,
        })
    }

    pub fn unify(&mut self, first: Node, second: Node) {
        self.pending.push((first, second));
        while let Some((first, second)) = self.pending.pop() {
            let (first, second) = (self.find(first), self.find(second));
            if first == second {
                continue;
            }
            // The lower id stays the root, so `FLAT` always is one.
            let (root, absorbed) = (first.min(second), first.max(second));
            self.nodes[absorbed].parent = root;
            let Class { cell, guess, width, trailing_zeros, holds_numbers, .. } = self.nodes[absorbed];
            let class = &mut self.nodes[root];
            class.guess = class.guess.or(guess);
            class.holds_numbers |= holds_numbers;
            class.trailing_zeros = class.trailing_zeros.min(trailing_zeros);
            if width.is_some_and(|width| *class.width.get_or_insert(width) != width) {
                self.pending.push((root, FLAT));
            }
            if let Some(cell) = cell {
                self.merge_cell(root, cell);
            }
        }
    }

    /// Notes that the pointer is used to load or store `cell`.
    pub fn access(&mut self, pointer: Node, cell: Cell) {
        let node = self.add();
        self.nodes[node].cell = Some(cell);
        self.unify(pointer, node);
    }

    /// Notes that the pointer comes from a region whose cells have this width.
    pub fn allocate(&mut self, pointer: Node, width: u64) {
        let node = self.add();
        self.nodes[node].width = Some(width);
        self.unify(pointer, node);
    }

    /// Notes that the pointer moves by a number of bytes with this many trailing zeros.
    pub fn step(&mut self, pointer: Node, trailing_zeros: u32) {
        let root = self.find(pointer);
        self.nodes[root].trailing_zeros = self.nodes[root].trailing_zeros.min(trailing_zeros);
    }

    pub fn forbid_pointers(&mut self, pointer: Node) {
        let root = self.find(pointer);
        self.nodes[root].holds_numbers = true;
    }

    pub fn suggest(&mut self, pointer: Node, ty: TypeId) {
        let root = self.find(pointer);
        self.nodes[root].guess.get_or_insert(ty);
    }

    /// Gives every class a cell, and makes flat those that Bril's types cannot describe.
    pub fn settle_all(&mut self) {
        for node in self.nodes.keys() {
            if self.find(node) == node && !self.settle(node) {
                self.unify(node, FLAT);
            }
        }
    }

    /// Points every node straight at its root, for [`cell`](Self::cell).
    pub fn finish(&mut self) {
        for node in self.nodes.keys() {
            self.nodes[node].parent = self.find(node);
        }
    }

    /// What a typed pointer points to, or `None` for a flat one. The classes must be finished, or the pointer a root.
    pub fn cell(&self, pointer: Node) -> Option<Cell> {
        let root = self.nodes[pointer].parent;
        self.nodes[root].cell.filter(|_| root != FLAT)
    }

    pub fn find(&mut self, mut node: Node) -> Node {
        while self.nodes[node].parent != node {
            let grandparent = self.nodes[self.nodes[node].parent].parent;
            self.nodes[node].parent = grandparent;
            node = grandparent;
        }
        node
    }

    fn merge_cell(&mut self, root: Node, cell: Cell) {
        use Cell::{Number, Pointer};
        let known = self.nodes[root].cell.get_or_insert(cell);
        match (*known, cell) {
            (Pointer(first), Pointer(second)) => self.pending.push((first, second)),
            (first, second) if first == second => {}
            // LLVM copies a double as an integer when it does nothing else with it.
            (Number(TypeId::I64), Number(TypeId::DOUBLE)) => *known = cell,
            (Number(TypeId::DOUBLE), Number(TypeId::I64)) => {}
            (_, Pointer(pointee)) => self.pending.extend([(root, FLAT), (pointee, FLAT)]),
            (_, Number(_)) => self.pending.push((root, FLAT)),
        }
    }

    /// Chooses the cell of a class, and says whether all that is done with it respects the cell.
    fn settle(&mut self, root: Node) -> bool {
        let class = &mut self.nodes[root];
        let (declared, trailing_zeros) = (class.width, class.trailing_zeros);
        let suits = |cell: Cell| {
            cell.width().is_some_and(|width| width.ilog2() <= trailing_zeros && declared.unwrap_or(width) == width)
        };
        let guesses = class.guess.into_iter().chain([TypeId::I64, TypeId::I32, TypeId::I1]);
        class.cell = class.cell.or_else(|| guesses.map(Cell::Number).find(|&cell| suits(cell)));
        let forges_pointers = class.holds_numbers && matches!(class.cell, Some(Cell::Pointer(_)));
        class.cell.is_some_and(suits) && !forges_pointers && self.bottoms_out(root)
    }

    /// Whether the class's type is finite, unlike that of a list's links, and not too deep.
    fn bottoms_out(&mut self, mut root: Node) -> bool {
        for _ in 0..=MAX_POINTER_DEPTH {
            match self.nodes[root].cell {
                Some(Cell::Pointer(pointee)) if root != FLAT => root = self.find(pointee),
                _ => return true,
            }
        }
        false
    }
}
