//! What `interp --trace` and `interp --block-counts` write. A trace is made of the reference engine's events. Blocks
//! are counted from those too, or by the fast engines themselves.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::json;

use super::output::write_value;
use super::{Event, TaggedValue};
use crate::ir::{Block, Constant, ENTRY, Function, Module, Op};
use crate::syntax::{Code, Error, Name, Program};

#[derive(Serialize)]
struct TraceLine<'a> {
    depth: usize,
    function: &'a str,
    index: usize,
    instr: &'a Code,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<serde_json::Value>,
}

/// Writes one line of JSON if the event is an executed instruction.
pub fn write_trace_line(program: &Program, event: Event, out: &mut impl Write) -> io::Result<()> {
    let Event::Executed { function, index, depth, value } = event else { return Ok(()) };
    let function = &program.functions[function];
    let line =
        TraceLine { depth, function: &function.name, index, instr: &function.instrs[index], value: value.map(to_json) };
    serde_json::to_writer(&mut *out, &line)?;
    out.write_all(b"\n")
}

fn to_json(value: TaggedValue) -> serde_json::Value {
    match value {
        TaggedValue::Plain(Constant::Int(number)) => json!(number),
        TaggedValue::Plain(Constant::Bool(truth)) => json!(truth),
        TaggedValue::Plain(Constant::Float(number)) if number.is_finite() => json!(number),
        TaggedValue::Pointer(pointer) => json!({ "region": pointer.region(), "offset": pointer.offset() }),
        // A character, or what JSON has no other way to say.
        _ => {
            let mut text = Vec::new();
            write_value(&mut text, value);
            json!(String::from_utf8_lossy(&text))
        }
    }
}

/// How often each basic block has been entered.
pub struct BlockCounts {
    module: Module,
    /// By function and index: the block that starts at a label, or after a guard that passes.
    starts: FxHashMap<(usize, usize), Block>,
    /// Atomic only so that compiled code may write them on its own thread.
    counts: Vec<Vec<AtomicU64>>,
}

impl BlockCounts {
    /// Fails if the program cannot be cut into blocks.
    pub fn new(program: &Program) -> Result<Self, Error> {
        let mut module = Module::from_program(program)?;
        let mut starts = FxHashMap::default();
        for (index, function) in module.functions.values_mut().enumerate() {
            for (block, data) in function.blocks.iter() {
                starts.extend(data.origin.index().filter(|_| block != ENTRY).map(|label| ((index, label), block)));
                if data.exit.op == Op::Guard {
                    starts.extend(data.exit.origin.index().map(|guard| ((index, guard), data.targets[1])));
                }
            }
            function.make_labels_unique(|_| true);
        }
        let counts = module
            .functions
            .values()
            .map(|function| function.blocks.keys().map(|_| AtomicU64::new(0)).collect())
            .collect();
        Ok(Self { module, starts, counts })
    }

    /// Counts the block that the event starts, if it starts one.
    pub fn record(&mut self, event: Event) {
        let (function, block) = match event {
            Event::Entered { function } => (function, Some(&ENTRY)),
            Event::Label { function, index }
            | Event::Executed { function, index, value: Some(TaggedValue::Plain(Constant::Bool(true))), .. } => {
                (function, self.starts.get(&(function, index)))
            }
            _ => return,
        };
        if let Some(block) = block {
            self.add_one(function as u32, block.as_u32());
        }
    }

    /// The counter of a block, by the numbers that the IR gives functions and blocks.
    #[inline]
    pub(super) fn counter(&self, function: u32, block: u32) -> &AtomicU64 {
        &self.counts[function as usize][block as usize]
    }

    /// Only one thread runs at a time, so this need not lock the counter.
    #[inline]
    pub(super) fn add_one(&self, function: u32, block: u32) {
        let counter = self.counter(function, block);
        counter.store(counter.load(Relaxed) + 1, Relaxed);
    }

    pub(super) fn reset(&mut self) {
        self.counts.iter_mut().flatten().for_each(|counter| *counter.get_mut() = 0);
    }

    /// The counts by function and block.
    pub(crate) fn by_name(&self) -> BTreeMap<Name, BTreeMap<Name, u64>> {
        let of_function = |(function, counts): (&Function, &Vec<AtomicU64>)| {
            let labels = function.blocks.values().filter_map(|block| block.label.clone());
            (function.name.clone(), labels.zip(counts.iter().map(|counter| counter.load(Relaxed))).collect())
        };
        self.module.functions.values().zip(&self.counts).map(of_function).collect()
    }

    /// Writes `{"FUNCTION": {"BLOCK": COUNT}}`.
    pub fn write_json(&self, out: &mut impl Write) -> io::Result<()> {
        serde_json::to_writer_pretty(&mut *out, &self.by_name())?;
        out.write_all(b"\n")
    }
}
