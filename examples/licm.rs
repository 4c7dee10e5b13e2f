//! Loop-invariant code motion, from JSON to JSON: what a loop computes anew on every trip, from operands that do not
//! change, is computed once before it.
//!
//! ```sh
//! cargo build --release --example licm
//! bril-fuzz --pass target/release/examples/licm
//! ```

use std::collections::HashSet;
use std::error::Error;
use std::io;

use brilkit::Program;
use brilkit::passes::{self, Form, Placement};
use brilkit::syntax::{Function, Name};
use brilkit::toolkit::{ControlFlow, Effects, Graph};

fn main() -> Result<(), Box<dyn Error>> {
    let program = Program::from_json(&io::read_to_string(io::stdin())?)?;
    // In SSA a variable has one assignment, so moving that can overwrite nothing. And in the phi form every operand
    // has a value, so an instruction cannot fail by running where it would not have.
    let mut program = passes::to_ssa(program, Form::Phi, Placement::Pruned)?;
    program.functions.iter_mut().try_for_each(hoist_invariants)?;
    let program = passes::from_ssa(passes::dce(program)?)?;
    Ok(program.write_json(io::BufWriter::new(io::stdout()))?)
}

fn hoist_invariants(function: &mut Function) -> Result<(), brilkit::Error> {
    let mut graph = Graph::with_preheaders(function)?;
    let flow = ControlFlow::of(&graph)?;
    // Inner loops come first, so what leaves one gets its chance to leave the next.
    for each in flow.loops() {
        let Some(preheader) = each.preheader else { continue };
        let instructions = each.blocks.iter().flat_map(|&block| graph.blocks[block].instructions());
        let mut varying: HashSet<Name> = instructions.filter_map(|it| it.dest.clone()).collect();
        // In this order an assignment comes before its readers, so one sweep finds a whole chain of invariants.
        for &block in &each.blocks {
            // To move what only some trips run could make the program slower.
            if !each.latches.iter().all(|&latch| flow.dominates(block, latch)) {
                continue;
            }
            for instruction in std::mem::take(&mut graph.blocks[block].body) {
                // The loop may make no trip at all, so a `div` or a `load`, which can fail, has to stay.
                let is_invariant =
                    Effects::of(&instruction).is_pure && !instruction.args.iter().any(|arg| varying.contains(arg));
                if is_invariant && let Some(dest) = &instruction.dest {
                    varying.remove(dest);
                }
                graph.blocks[if is_invariant { preheader } else { block }].body.push(instruction);
            }
        }
    }
    function.instrs = graph.into_instrs();
    Ok(())
}
