//! A pass of one's own, from JSON to JSON: `x + 0` and `x * 1` become `x`.
//!
//! ```sh
//! cargo build --release --example fold_identities
//! bril-fuzz --pass target/release/examples/fold_identities
//! ```

use std::collections::HashMap;
use std::error::Error;
use std::io;

use brilkit::Program;
use brilkit::passes::{self, Form, Placement};
use brilkit::syntax::{Function, Literal, Name};

fn main() -> Result<(), Box<dyn Error>> {
    let program = Program::from_json(&io::read_to_string(io::stdin())?)?;
    // In SSA a variable that is assigned a constant holds that constant everywhere.
    let mut program = passes::to_ssa(program, Form::SetGet, Placement::Pruned)?;
    program.functions.iter_mut().for_each(fold_identities);
    let program = passes::from_ssa(passes::dce(program)?)?;
    Ok(program.write_json(io::BufWriter::new(io::stdout()))?)
}

fn fold_identities(function: &mut Function) {
    let constants: HashMap<Name, Literal> = function
        .instructions()
        .filter_map(|instruction| instruction.dest.clone().zip(instruction.value.clone()))
        .collect();
    for instruction in function.instructions_mut() {
        let identity = match instruction.op.as_str() {
            "add" => Literal::Int(0),
            "mul" => Literal::Int(1),
            _ => continue,
        };
        if let Some(index) = instruction.args.iter().position(|arg| constants.get(arg) == Some(&identity)) {
            instruction.args.remove(index);
            instruction.op = "id".into();
        }
    }
}
