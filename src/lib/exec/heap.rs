//! The heap that every engine uses.
//!
//! A pointer is a handle and an offset. The low half of a handle indexes the table of regions, and the high half is
//! the generation of that row. Freeing a region starts a new generation, so the row can be used again at once while
//! every old pointer to it stays invalid. Row 0 is the null region, which has no cells.
//!
//! A cell is a tag byte and up to two words. The tag says whether the cell has been stored to, and with what kind of
//! value. A `bool` is all tag.

#![allow(unsafe_code)]

use std::alloc::{self, Layout};

use super::limits::{self, StackUse};
use super::trap::{Site, Trap};
use super::value::{Kind, Value};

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

/// The tag of a cell that has never been stored to.
pub(super) const NEVER_STORED: u8 = 0;

/// The tag of a cell that holds a value of this kind. `true` is the one after `false`.
#[inline]
pub(super) const fn tag_of(kind: Kind) -> u8 {
    match kind {
        Kind::Bool => 1,
        Kind::Int => 3,
        Kind::Float => 4,
        Kind::Char => 5,
        Kind::Pointer => 6,
        Kind::Any => 7,
    }
}

const KIND_OF_TAG: [Kind; 8] =
    [Kind::Any, Kind::Bool, Kind::Bool, Kind::Int, Kind::Float, Kind::Char, Kind::Pointer, Kind::Any];

#[inline]
pub(super) const fn words_per_cell(element: Kind) -> usize {
    match element {
        Kind::Bool => 0,
        Kind::Int | Kind::Float | Kind::Char => 1,
        Kind::Pointer | Kind::Any => 2,
    }
}

/// A row of the table. Compiled code reads it too.
#[repr(C)]
pub(super) struct Region {
    /// The one handle that is valid for this row.
    pub handle: u64,
    /// 0 while the row is vacant.
    pub cells: u64,
    /// The start of the allocation, which holds the words of every cell and then the tags.
    pub words: *mut u64,
    pub tags: *mut u8,
    element: Kind,
    allocated_at: Site,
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

    pub fn allocate(&mut self, element: Kind, cells: i64, stack: StackUse, site: Site) -> Result<Pointer, Trap> {
        match cells {
            ..0 => return Err(Trap::NegativeSize(cells)),
            0 => return Ok(Pointer::default()),
            1.. => {}
        }
        let charge = limits::region_bytes(element, cells as u64);
        if charge > self.room - stack.bytes() {
            return Err(Trap::NoRoomForRegion(cells));
        }
        let row = self.vacant_row().ok_or(Trap::HostOutOfMemory)?;
        let region = &mut self.regions[row];
        region.fill(element, cells as u64).ok_or(Trap::HostOutOfMemory)?;
        region.allocated_at = site;
        self.room -= charge;
        Ok(Pointer { handle: region.handle, offset: 0 })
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
        if region.handle != pointer.handle {
            return Err(Trap::DoubleFree);
        }
        if pointer.offset != 0 {
            return Err(Trap::FreeAtOffset(pointer.offset));
        }
        if pointer.handle == 0 {
            return Ok(());
        }
        self.room += limits::region_bytes(region.element, region.cells);
        // A row that has run out of generations is retired, under the handle of null, which no pointer to it has.
        let next = region.handle.checked_add(NEXT_GENERATION);
        *region = Region::vacant(next.unwrap_or(0));
        self.vacant.extend(next.map(|handle| handle as u32));
        Ok(())
    }

    pub fn check_for_leaks(&self) -> Result<(), Trap> {
        let mut live = self.regions.iter().filter(|region| region.cells > 0);
        live.next().map_or(Ok(()), |first| Err(Trap::Leak { allocated_at: first.allocated_at, others: live.count() }))
    }

    /// The region and index of the cell at `pointer`, if there is one.
    #[inline(always)]
    fn cell(&self, pointer: Pointer) -> Option<(&Region, usize)> {
        let region = self.regions.get(pointer.region())?;
        (region.handle == pointer.handle && (pointer.offset as u64) < region.cells)
            .then_some((region, pointer.offset as usize))
    }

    /// Why a load or store at `pointer` failed.
    #[cold]
    pub fn access_fault(&self, pointer: Pointer) -> Trap {
        let region = &self.regions[pointer.region()];
        if pointer.handle == 0 {
            Trap::NullAccess
        } else if region.handle != pointer.handle {
            Trap::UseAfterFree
        } else if pointer.offset as u64 >= region.cells {
            Trap::OutOfBounds { offset: pointer.offset, cells: region.cells }
        } else {
            Trap::NeverStored(pointer.offset)
        }
    }

    pub fn load(&self, pointer: Pointer) -> Result<Value, Trap> {
        let loaded = self.cell(pointer).and_then(|(region, index)| {
            // SAFETY: `cell` has checked the index, and the kind is the region's own.
            let (tag, words) = unsafe { region.read(index, region.element) }?;
            Some(match KIND_OF_TAG[usize::from(tag)] {
                Kind::Bool => Value::from_words(Kind::Bool, [u64::from(tag - tag_of(Kind::Bool)), 0]),
                kind => Value::from_words(kind, words),
            })
        });
        loaded.ok_or_else(|| self.access_fault(pointer))
    }

    pub fn store(&mut self, pointer: Pointer, value: Value) -> Result<(), Trap> {
        let (region, index) = self.cell(pointer).ok_or_else(|| self.access_fault(pointer))?;
        if !region.element.admits(value) {
            return Err(Trap::WrongType { operand: 1, wanted: region.element, found: value.kind() });
        }
        // SAFETY: `cell` has checked the index, and the kind is the region's own.
        unsafe { region.write(index, region.element, value.kind(), value.to_words()) };
        Ok(())
    }

    /// A load of untagged words. If it fails, [`access_fault`](Self::access_fault) says why.
    ///
    /// # Safety
    /// If the pointer is to a live region, its cells are as wide as those of `kind`.
    #[inline(always)]
    pub unsafe fn load_words(&self, pointer: Pointer, kind: Kind) -> Option<[u64; 2]> {
        let (region, index) = self.cell(pointer)?;
        // SAFETY: `cell` has checked the index, and the caller vouches for the width.
        let (tag, words) = unsafe { region.read(index, kind) }?;
        Some(if kind == Kind::Bool { [u64::from(tag - tag_of(Kind::Bool)), 0] } else { words })
    }

    /// # Safety
    /// As for [`load_words`](Self::load_words).
    #[inline(always)]
    pub unsafe fn store_words(&mut self, pointer: Pointer, kind: Kind, words: [u64; 2]) -> Option<()> {
        let (region, index) = self.cell(pointer)?;
        // SAFETY: `cell` has checked the index, and the caller vouches for the width.
        unsafe { region.write(index, kind, kind, words) };
        Some(())
    }

    /// The start of the table, which `allocate` may move.
    #[cfg(feature = "jit")]
    pub fn table(&self) -> *const Region {
        self.regions.as_ptr()
    }
}

impl Region {
    fn vacant(handle: u64) -> Self {
        let (words, tags) = (std::ptr::null_mut(), std::ptr::null_mut());
        Self { handle, cells: 0, words, tags, element: Kind::Any, allocated_at: Site::default() }
    }

    fn layout(element: Kind, cells: u64) -> Option<Layout> {
        let bytes = usize::try_from(cells).ok()?.checked_mul(words_per_cell(element) * 8 + 1)?;
        Layout::from_size_align(bytes, align_of::<u64>()).ok()
    }

    /// Gives a vacant row its cells, of which there must be some.
    fn fill(&mut self, element: Kind, cells: u64) -> Option<()> {
        /// From this size, the system has zeroed pages that cost nothing until they are touched.
        const LARGE: usize = 1 << 17;
        let layout = Self::layout(element, cells).filter(|layout| layout.size() > 0)?;
        let is_large = layout.size() >= LARGE;
        // SAFETY: the size is not zero.
        let start = unsafe { if is_large { alloc::alloc_zeroed(layout) } else { alloc::alloc(layout) } };
        if start.is_null() {
            return None;
        }
        // SAFETY: the last `cells` bytes of the allocation are the tags.
        unsafe {
            self.tags = start.add(layout.size() - cells as usize);
            if !is_large {
                self.tags.write_bytes(NEVER_STORED, cells as usize);
            }
        }
        (self.words, self.cells, self.element) = (start.cast(), cells, element);
        Some(())
    }

    /// The tag and words of a cell, unless it has never been stored to.
    ///
    /// # Safety
    /// `index` is below `self.cells`, and cells of `element` are as wide as this region's.
    #[inline(always)]
    unsafe fn read(&self, index: usize, element: Kind) -> Option<(u8, [u64; 2])> {
        let width = words_per_cell(element);
        // SAFETY: the caller vouches for the bounds. Tags start zeroed, and words are written whenever a tag is.
        unsafe {
            let tag = self.tags.add(index).read();
            let word = |at: usize| if at < width { self.words.add(index * width + at).read() } else { 0 };
            (tag != NEVER_STORED).then(|| (tag, [word(0), word(1)]))
        }
    }

    /// # Safety
    /// As for [`read`](Self::read).
    #[inline(always)]
    unsafe fn write(&self, index: usize, element: Kind, kind: Kind, words: [u64; 2]) {
        let width = words_per_cell(element);
        let tag = tag_of(kind) + if kind == Kind::Bool { words[0] as u8 } else { 0 };
        // SAFETY: the caller vouches for the bounds, and no reference to a cell ever exists.
        unsafe {
            self.tags.add(index).write(tag);
            for (at, word) in words.into_iter().enumerate().take(width) {
                self.words.add(index * width + at).write(word);
            }
        }
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        if let Some(layout) = Self::layout(self.element, self.cells).filter(|_| self.cells > 0) {
            // SAFETY: `fill` allocated it with this layout.
            unsafe { alloc::dealloc(self.words.cast(), layout) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Constant;

    fn allocate(heap: &mut Heap, element: Kind, cells: i64) -> Pointer {
        heap.allocate(element, cells, StackUse::default(), Site::default()).unwrap()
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
        heap.regions[1].handle = last.handle;
        heap.free(last).unwrap();
        assert_eq!(allocate(&mut heap, Kind::Int, 1).region(), 2);
        assert!(matches!(heap.load(first), Err(Trap::UseAfterFree)));
        assert!(matches!(heap.load(last), Err(Trap::UseAfterFree)));
    }

    #[test]
    fn every_kind_of_value_survives_a_cell_of_its_own_kind_and_of_any() {
        let mut heap = Heap::new(10_000);
        let pointer = Value::Pointer(allocate(&mut heap, Kind::Int, 1).advanced(i64::MIN));
        let constants = [
            Constant::Int(-1),
            Constant::Bool(false),
            Constant::Bool(true),
            Constant::Float(-0.0),
            Constant::Char('é'),
        ];
        for value in constants.map(Value::Plain).into_iter().chain([pointer]) {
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
