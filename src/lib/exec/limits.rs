//! What a run is charged for memory. The charges depend on the program alone, never on how an engine lays things
//! out, so that every engine reaches a limit at the same instruction.

use rustc_hash::FxHashSet;

use super::trap::Trap;
use super::value::Kind;
use crate::syntax::Function;

pub const DEFAULT_MAX_MEMORY: u64 = 4 << 30;

/// A higher limit counts as this one, so that a [`StackUse`] fits a word.
pub const HIGHEST_MAX_MEMORY: u64 = 1 << 39;

pub const MAX_FRAMES: u64 = 10_000_000;

/// What a frame costs before its variables.
pub const FRAME_BYTES: u64 = 48;
const VARIABLE_BYTES: u64 = 16;
const REGION_BYTES: u64 = 48;

/// The charge for a region, saturating.
pub fn region_bytes(element: Kind, cells: u64) -> u64 {
    let cell_bytes = if element.is_pair() { 16 } else { 8 };
    cells.saturating_mul(cell_bytes).saturating_add(REGION_BYTES)
}

/// The parameters of a function, and then the destination of each instruction.
pub fn assigned_names(function: &Function) -> impl Iterator<Item = &str> {
    let parameters = function.args.iter().map(|parameter| parameter.name.as_str());
    parameters.chain(function.instructions().filter_map(|instruction| instruction.dest.as_deref()))
}

/// A number of frames and their charge, packed so that one addition accounts for a call. The bytes are the high
/// part, so comparing two of these compares their bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(transparent)]
pub struct StackUse(pub u64);

impl StackUse {
    const DEPTH_BITS: u32 = 24;

    /// One frame of `function`.
    pub fn of_frame(function: &Function) -> Self {
        let variables = assigned_names(function).collect::<FxHashSet<_>>().len() as u64;
        Self((FRAME_BYTES + variables * VARIABLE_BYTES) << Self::DEPTH_BITS | 1)
    }

    /// So many frames like this one.
    pub fn times(self, count: u32) -> Self {
        Self(self.0 * u64::from(count))
    }

    #[inline]
    pub fn plus(self, frames: Self) -> Self {
        Self(self.0 + frames.0)
    }

    /// Lower than any stack of this many bytes, and higher than any of fewer.
    #[cfg(feature = "jit")]
    pub fn least_with(bytes: u64) -> Self {
        Self(bytes << Self::DEPTH_BITS)
    }

    #[inline]
    pub fn depth(self) -> u64 {
        self.0 & ((1 << Self::DEPTH_BITS) - 1)
    }

    #[inline]
    pub fn bytes(self) -> u64 {
        self.0 >> Self::DEPTH_BITS
    }

    /// Adds a frame, given how many bytes the heap leaves for frames.
    #[inline]
    pub fn push(self, frame: Self, room: u64) -> Result<Self, Trap> {
        let total = self.plus(frame);
        if total.depth() > MAX_FRAMES {
            return Err(Trap::TooManyFrames);
        }
        if total.bytes() > room {
            return Err(Trap::NoRoomForFrame);
        }
        Ok(total)
    }

    #[inline]
    pub fn pop(self, frame: Self) -> Self {
        Self(self.0 - frame.0)
    }
}
