//! What each instruction did in one run on the reference engine.

use std::io;

use super::Case;
use crate::exec::{self, Event, Options, Value};
use crate::ir::Constant;
use crate::syntax::Code;

/// What is known of one instruction.
#[derive(Clone, Copy, Default)]
pub(super) struct Observation {
    pub last_value: Option<Constant>,
    /// Whether it ever gave or tested `false`, and `true`.
    pub truths: [bool; 2],
}

#[derive(Default)]
pub(super) struct Observations {
    /// By function, and by index in its `instrs`.
    pub instructions: Vec<Vec<Observation>>,
    pub steps: u64,
    /// Tiers may rightly differ on such a run.
    pub took_bits_of_nan: bool,
    /// `brili` refuses such a run.
    pub allocated_null: bool,
    /// Counted in bytes, such an offset may wrap around and land in bounds.
    pub made_huge_offset: bool,
}

impl Observations {
    pub fn of(case: &Case, max_steps: u64) -> Self {
        let functions = &case.program.functions;
        let instructions = functions.iter().map(|function| vec![Observation::default(); function.instrs.len()]);
        let mut seen = Self { instructions: instructions.collect(), ..Self::default() };
        let options = Options { max_steps: Some(max_steps), ..Options::default() };
        // What came before an error is just as good.
        let _ = exec::run_observed(&case.program, &case.args, &options, &mut io::sink(), &mut |event| {
            seen.steps += u64::from(matches!(event, Event::Executed { .. }));
            if let Event::Executed { function, index, value: Some(value), .. }
            | Event::Returned { function, index, value } = event
            {
                seen.record(&functions[function].instrs[index], function, index, value);
            }
            Ok(())
        });
        seen
    }

    fn record(&mut self, code: &Code, function: usize, index: usize, value: Value) {
        let observation = &mut self.instructions[function][index];
        match value {
            Value::Plain(constant) => observation.last_value = Some(constant),
            Value::Pointer(pointer) => self.made_huge_offset |= pointer.offset.unsigned_abs() >= 1 << 40,
            Value::Undef => {}
        }
        match (value, code) {
            (Value::Pointer(pointer), Code::Instruction(instruction)) if instruction.op == "alloc" => {
                self.allocated_null |= pointer.region() == 0;
            }
            (Value::Plain(Constant::Bool(truth)), _) => observation.truths[usize::from(truth)] = true,
            (Value::Plain(Constant::Int(bits)), Code::Instruction(instruction)) if instruction.op == "float2bits" => {
                self.took_bits_of_nan |= f64::from_bits(bits as u64).is_nan();
            }
            _ => {}
        }
    }
}
