//! The heap that every engine uses.
//!
//! A pointer is a handle and an offset. The low half of a handle indexes the table of regions, and the high half is
//! the generation of that row. Freeing a region starts a new generation, so the row can be used again at once while
//! every old pointer to it stays invalid. Row 0 is the null region, which has no cells.
//!
//! A cell is all zeros until it is stored to, so a large region costs nothing until it is used, and a load needs one
//! test of the word that it has read anyway. To keep that apart from a stored zero, a cell holds its value disguised:
//!
//! | Cells of | Hold |
//! |---|---|
//! | `bool` | A byte: the value plus 1 |
//! | `int`, `float`, `char` | A word: the payload xor [`DISGUISE`] |
//! | Pointers, `any` | Two words: the head xor [`DISGUISE`], and the payload |
//!
//! That leaves one value, [`DISGUISE`] itself, that looks as if it had never been stored. A region lists the cells
//! that it has been stored to.

#![allow(unsafe_code)]

use std::alloc::{self, Layout};

use rustc_hash::FxHashSet;

use super::limits::{self, StackUse};
use super::restart::Surprise;
use super::tag::Tag;
use super::trap::{Site, Trap};
use super::value::{Kind, TaggedValue};

/// A place in a region, or any distance from it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pointer {
    pub(super) handle: u64,
    pub(crate) offset: i64,
}

impl Pointer {
    /// The row of the table that the pointer refers to; 0 for null. Rows are used again after `free`.
    #[inline]
    pub fn region(self) -> usize {
        self.handle as u32 as usize
    }

    /// The distance in cells from the start of the region.
    pub fn offset(self) -> i64 {
        self.offset
    }

    #[inline]
    pub(super) fn from_words([handle, offset]: [u64; 2]) -> Self {
        Self { handle, offset: offset as i64 }
    }

    #[inline]
    pub(super) fn advanced(self, cells: i64) -> Self {
        Self { offset: self.offset.wrapping_add(cells), ..self }
    }
}

const NEXT_GENERATION: u64 = 1 << 32;

/// An unremarkable integer that is no code point, and as a float a signalling NaN, which arithmetic never gives.
pub(super) const DISGUISE: u64 = 0x7ff4_9d2c_f1a9_37c5;

#[inline]
pub(super) const fn cell_bytes(element: Kind) -> usize {
    match element {
        Kind::Bool => 1,
        Kind::Int | Kind::Float | Kind::Char => 8,
        Kind::Pointer | Kind::Any => 16,
    }
}

/// What the cells of a region hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Element {
    /// What the `alloc` says, which decides the charge and what may be stored.
    pub declared: Kind,
    /// What they are laid out for. It differs only where a fast engine has guessed at a missing annotation.
    pub layout: Kind,
}

impl From<Kind> for Element {
    fn from(kind: Kind) -> Self {
        Self { declared: kind, layout: kind }
    }
}

/// Mixes a layout into a handle, so that one comparison checks both the generation of a row and the width of its cells.
#[inline]
pub(super) const fn key_of(handle: u64, layout: Kind) -> u64 {
    handle ^ layout as u64
}

/// A row of the table. Compiled code reads it too.
#[repr(C)]
pub(super) struct Region {
    /// The [`key_of`] the one handle that is valid for this row.
    pub key: u64,
    /// 0 while the row is vacant.
    pub cells: u64,
    pub start: *mut u8,
    element: Element,
    allocated_at: Site,
    /// The cells that [`DISGUISE`] has been stored to. Boxed, to keep the rows small.
    #[allow(clippy::box_collection)]
    lookalikes: Option<Box<FxHashSet<usize>>>,
}

pub(super) struct Heap {
    regions: Vec<Region>,
    vacant: Vec<u32>,
    /// The bytes that the limit leaves for frames and further regions.
    room: u64,
}

// SAFETY: the heap owns what its raw pointers point to, as a `Vec` does.
unsafe impl Send for Heap {}

impl Heap {
    pub fn new(max_memory: u64) -> Self {
        Self { regions: vec![Region::vacant(0)], vacant: Vec::new(), room: max_memory.min(limits::HIGHEST_MAX_MEMORY) }
    }

    #[inline]
    pub fn room(&self) -> u64 {
        self.room
    }

    pub fn allocate(&mut self, element: Element, cells: i64, stack: StackUse, site: Site) -> Result<Pointer, Trap> {
        match cells {
            ..0 => return Err(Trap::NegativeSize(cells)),
            0 => return Ok(Pointer::default()),
            1.. => {}
        }
        let charge = limits::region_bytes(element.declared, cells as u64);
        if charge > self.room - stack.bytes() {
            return Err(Trap::NoRoomForRegion(cells));
        }
        let row = self.vacant_row().ok_or(Trap::HostOutOfMemory)?;
        let region = &mut self.regions[row];
        region.fill(element, cells as u64).ok_or(Trap::HostOutOfMemory)?;
        region.allocated_at = site;
        self.room -= charge;
        Ok(Pointer { handle: region.handle(), offset: 0 })
    }

    fn vacant_row(&mut self) -> Option<usize> {
        if let Some(row) = self.vacant.pop() {
            return Some(row as usize);
        }
        let row = u32::try_from(self.regions.len()).ok()?;
        self.regions.try_reserve(1).ok()?;
        // Now, so that `free` never has to grow the list.
        self.vacant.try_reserve(self.regions.len()).ok()?;
        self.regions.push(Region::vacant(row.into()));
        Some(row as usize)
    }

    pub fn free(&mut self, pointer: Pointer) -> Result<(), Trap> {
        let region = &mut self.regions[pointer.region()];
        if region.handle() != pointer.handle {
            return Err(Trap::DoubleFree);
        }
        if pointer.offset != 0 {
            return Err(Trap::FreeAtOffset(pointer.offset));
        }
        if pointer.handle == 0 {
            return Ok(());
        }
        self.room += limits::region_bytes(region.element.declared, region.cells);
        // A row that has run out of generations is retired, under the handle of null, which no pointer to it has.
        let next = pointer.handle.checked_add(NEXT_GENERATION);
        *region = Region::vacant(next.unwrap_or(0));
        self.vacant.extend(next.map(|handle| handle as u32));
        Ok(())
    }

    pub fn check_for_leaks(&self) -> Result<(), Trap> {
        let mut live = self.regions.iter().filter(|region| region.cells > 0);
        live.next().map_or(Ok(()), |first| Err(Trap::Leak { allocated_at: first.allocated_at, others: live.count() }))
    }

    /// The region and index of the cell at `pointer`, or why there is none.
    #[inline]
    fn cell(&self, pointer: Pointer) -> Result<(&Region, usize), Trap> {
        let region = &self.regions[pointer.region()];
        if pointer.handle == 0 {
            Err(Trap::NullAccess)
        } else if region.handle() != pointer.handle {
            Err(Trap::UseAfterFree)
        } else if pointer.offset as u64 >= region.cells {
            Err(Trap::OutOfBounds { offset: pointer.offset, cells: region.cells })
        } else {
            Ok((region, pointer.offset as usize))
        }
    }

    pub fn load(&self, pointer: Pointer) -> Result<TaggedValue, Trap> {
        let (region, index) = self.cell(pointer)?;
        let layout = region.element.layout;
        // SAFETY: `cell` has checked the index, and the layout is the region's own.
        let ([first, second], looks_stored) = unsafe { region.read(index, layout) };
        if !looks_stored && !region.lookalikes.as_ref().is_some_and(|cells| cells.contains(&index)) {
            return Err(Trap::NeverStored(pointer.offset));
        }
        Ok(TaggedValue::from_pair(if layout.is_pair() {
            [first, second]
        } else {
            [Tag::of_kind(layout).head(), first]
        }))
    }

    pub fn store(&mut self, pointer: Pointer, value: TaggedValue) -> Result<(), Trap> {
        let (region, index) = self.cell(pointer)?;
        let Element { declared, layout } = region.element;
        if !declared.admits(value) {
            return Err(Trap::WrongType { operand: 1, wanted: declared, found: value.kind() });
        }
        if !layout.admits(value) {
            return Err(Surprise::Cell.into());
        }
        let [head, payload] = value.to_pair();
        let words = if layout.is_pair() { [head, payload] } else { [payload, 0] };
        // SAFETY: `cell` has checked the index, and the layout is the region's own.
        unsafe { region.write(index, layout, words) };
        if words[0] == DISGUISE {
            self.regions[pointer.region()].lookalikes.get_or_insert_default().insert(index);
        }
        Ok(())
    }

    /// The region and index of the cell at `pointer`, if there is one and it has this layout.
    #[inline(always)]
    fn expected_cell(&self, pointer: Pointer, layout: Kind) -> Option<(&Region, usize)> {
        let region = self.regions.get(pointer.region())?;
        (region.key == key_of(pointer.handle, layout) && (pointer.offset as u64) < region.cells)
            .then_some((region, pointer.offset as usize))
    }

    /// A load that expects a layout, and gives the word or two of it. If it fails,
    /// [`load_fault`](Self::load_fault) says why.
    #[inline(always)]
    pub fn load_words(&self, pointer: Pointer, layout: Kind) -> Option<[u64; 2]> {
        let (region, index) = self.expected_cell(pointer, layout)?;
        // SAFETY: the index and the layout have just been checked.
        let (words, looks_stored) = unsafe { region.read(index, layout) };
        looks_stored.then_some(words)
    }

    /// Likewise, with [`store_fault`](Self::store_fault).
    #[inline(always)]
    pub fn store_words(&mut self, pointer: Pointer, layout: Kind, words: [u64; 2]) -> Option<()> {
        let (region, index) = self.expected_cell(pointer, layout).filter(|_| words[0] != DISGUISE)?;
        // SAFETY: the index and the layout have just been checked.
        unsafe { region.write(index, layout, words) };
        Some(())
    }

    #[cold]
    pub fn load_fault(&self, pointer: Pointer) -> Trap {
        self.load(pointer).err().unwrap_or(Surprise::Cell.into())
    }

    #[cold]
    pub fn store_fault(&self, pointer: Pointer) -> Trap {
        self.cell(pointer).err().unwrap_or(Surprise::Cell.into())
    }

    /// The table, which `allocate` may move.
    #[cfg(feature = "jit")]
    pub fn table(&self) -> &[Region] {
        &self.regions
    }
}

impl Region {
    fn vacant(handle: u64) -> Self {
        let (key, element) = (key_of(handle, Kind::Int), Kind::Int.into());
        Self { key, cells: 0, start: std::ptr::null_mut(), element, allocated_at: Site::default(), lookalikes: None }
    }

    #[inline]
    fn handle(&self) -> u64 {
        key_of(self.key, self.element.layout)
    }

    fn allocation(layout: Kind, cells: u64) -> Option<Layout> {
        let bytes = usize::try_from(cells).ok()?.checked_mul(cell_bytes(layout))?;
        Layout::from_size_align(bytes, align_of::<u64>()).ok().filter(|_| bytes > 0)
    }

    /// Gives a vacant row its cells, of which there must be some.
    fn fill(&mut self, element: Element, cells: u64) -> Option<()> {
        /// Below this size, asking for zeroed memory would miss the allocator's cache of small blocks.
        const LARGE: usize = 1 << 10;
        let allocation = Self::allocation(element.layout, cells)?;
        let is_large = allocation.size() >= LARGE;
        // SAFETY: the size is not zero.
        let start = unsafe { if is_large { alloc::alloc_zeroed(allocation) } else { alloc::alloc(allocation) } };
        if start.is_null() {
            return None;
        }
        if !is_large {
            // SAFETY: this is the allocation. Hiding it keeps the compiler from making the two calls one again.
            unsafe { std::hint::black_box(start).write_bytes(0, allocation.size()) };
        }
        (self.key, self.start, self.cells, self.element) =
            (key_of(self.handle(), element.layout), start, cells, element);
        Some(())
    }

    /// The address of a cell.
    ///
    /// # Safety
    /// `index` is below `self.cells`, and `layout` is the region's. It is passed so that it can be a constant.
    #[inline(always)]
    unsafe fn address(&self, index: usize, layout: Kind) -> *mut u8 {
        debug_assert!((index as u64) < self.cells && layout == self.element.layout);
        // SAFETY: the caller vouches for the bounds.
        unsafe { self.start.add(index * cell_bytes(layout)) }
    }

    /// The word or two of a cell, and whether it looks as if it has been stored to.
    ///
    /// # Safety
    /// As for [`address`](Self::address).
    #[inline(always)]
    unsafe fn read(&self, index: usize, layout: Kind) -> ([u64; 2], bool) {
        // SAFETY: the caller vouches for the bounds, and every cell starts zeroed.
        unsafe {
            let cell = self.address(index, layout);
            if layout == Kind::Bool {
                return ([u64::from(cell.read() >> 1), 0], cell.read() != 0);
            }
            let words = cell.cast::<u64>();
            ([words.read() ^ DISGUISE, if layout.is_pair() { words.add(1).read() } else { 0 }], words.read() != 0)
        }
    }

    /// # Safety
    /// As for [`address`](Self::address).
    #[inline(always)]
    unsafe fn write(&self, index: usize, layout: Kind, [first, second]: [u64; 2]) {
        // SAFETY: the caller vouches for the bounds, and no reference to a cell ever exists.
        unsafe {
            let cell = self.address(index, layout);
            match layout {
                Kind::Bool => cell.write(first as u8 + 1),
                Kind::Int | Kind::Float | Kind::Char => cell.cast::<u64>().write(first ^ DISGUISE),
                Kind::Pointer | Kind::Any => cell.cast::<[u64; 2]>().write([first ^ DISGUISE, second]),
            }
        }
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        if let Some(allocation) = Self::allocation(self.element.layout, self.cells) {
            // SAFETY: `fill` allocated just this.
            unsafe { alloc::dealloc(self.start, allocation) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Constant;

    fn allocate(heap: &mut Heap, element: Kind, cells: i64) -> Pointer {
        heap.allocate(element.into(), cells, StackUse::default(), Site::default()).unwrap()
    }

    #[test]
    fn a_million_pairs_use_one_row_and_old_pointers_stay_invalid() {
        let mut heap = Heap::new(1000);
        let first = allocate(&mut heap, Kind::Int, 4);
        heap.free(first).unwrap();
        for _ in 0..1_000_000 {
            let pointer = allocate(&mut heap, Kind::Int, 4);
            heap.free(pointer).unwrap();
        }
        allocate(&mut heap, Kind::Int, 4);
        assert_eq!(heap.regions.len(), 2);
        assert!(matches!(heap.load(first), Err(Trap::UseAfterFree)));
        assert!(matches!(heap.free(first), Err(Trap::DoubleFree)));
    }

    #[test]
    fn a_row_is_retired_before_its_generation_wraps() {
        let mut heap = Heap::new(1000);
        let first = allocate(&mut heap, Kind::Int, 1);
        let last = Pointer { handle: first.handle | u64::MAX << 32, offset: 0 };
        heap.regions[1].key = key_of(last.handle, Kind::Int);
        heap.free(last).unwrap();
        assert_eq!(allocate(&mut heap, Kind::Int, 1).region(), 2);
        assert!(matches!(heap.load(first), Err(Trap::UseAfterFree)));
        assert!(matches!(heap.load(last), Err(Trap::UseAfterFree)));
    }

    #[test]
    fn every_kind_of_value_survives_a_cell_of_its_own_kind_and_of_any() {
        let mut heap = Heap::new(10_000);
        let pointer = TaggedValue::Pointer(allocate(&mut heap, Kind::Int, 1).advanced(i64::MIN));
        let constants = [
            Constant::Int(-1),
            Constant::Int(0),
            Constant::Int(DISGUISE as i64),
            Constant::Float(f64::from_bits(DISGUISE)),
            Constant::Bool(false),
            Constant::Bool(true),
            Constant::Float(-0.0),
            Constant::Char('é'),
        ];
        for value in constants.map(TaggedValue::Plain).into_iter().chain([pointer]) {
            for element in [value.kind(), Kind::Any] {
                let start = allocate(&mut heap, element, 3);
                heap.store(start.advanced(2), value).unwrap();
                assert_eq!(heap.load(start.advanced(2)).unwrap(), value);
                assert!(matches!(heap.load(start.advanced(1)), Err(Trap::NeverStored(1))));
                assert!(matches!(heap.load(start.advanced(3)), Err(Trap::OutOfBounds { offset: 3, cells: 3 })));
            }
        }
    }
}
