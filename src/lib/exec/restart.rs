//! Starting a run again.
//!
//! The fast engines assume a few things that hold of almost every run, such as that a `ptr<int>` points to integers,
//! and check them as they go. When one does not hold, they need not recover. A Bril program has no input but its
//! arguments, so a second run will do just what the first did: it starts from the top without that assumption, and
//! as many bytes of its output are dropped as have been printed already.
//!
//! There are three kinds of [`Surprise`] and each can happen once, so a run starts at most four times.

use std::io::{self, Write};

/// Something that a fast engine had assumed would not happen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Surprise {
    /// A cell is not of the kind that the annotations suggest, or it holds the one value that the heap must list.
    /// The next run asks the heap about every access.
    Cell,
    /// The heap has come so near the memory limit that an inlined call may not fit. The next run checks each of them.
    #[cfg(feature = "jit")]
    TightMemory,
    /// A malformed instruction is about to run, or one that breaks the rules of calls or of speculation. That is
    /// nearly always an error. The next run is on the reference engine, which has the words for it.
    Irregular,
}

/// What a fast engine still assumes.
#[derive(Clone, Copy)]
pub struct Assumptions {
    pub cells_are_as_annotated: bool,
    #[cfg(feature = "jit")]
    pub memory_is_ample: bool,
}

impl Assumptions {
    pub const ALL: Self = Self {
        cells_are_as_annotated: true,
        #[cfg(feature = "jit")]
        memory_is_ample: true,
    };

    /// `None` if only the reference engine is left.
    pub fn after(mut self, surprise: Surprise) -> Option<Self> {
        match surprise {
            Surprise::Cell => self.cells_are_as_annotated = false,
            #[cfg(feature = "jit")]
            Surprise::TightMemory => self.memory_is_ample = false,
            Surprise::Irregular => return None,
        }
        Some(self)
    }
}

/// A writer that passes on only what no earlier start of the run has written.
pub struct Resumable<'a> {
    writer: &'a mut (dyn Write + Send),
    /// How many bytes the writer has had, and how many this start has produced.
    written: u64,
    produced: u64,
}

impl<'a> Resumable<'a> {
    pub fn new(writer: &'a mut (dyn Write + Send)) -> Self {
        Self { writer, written: 0, produced: 0 }
    }

    pub fn rewind(&mut self) {
        self.produced = 0;
    }
}

impl Write for Resumable<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = match self.written - self.produced {
            0 => self.writer.write(bytes)?,
            repeated => repeated.min(bytes.len() as u64) as usize,
        };
        self.produced += taken as u64;
        self.written = self.written.max(self.produced);
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}
