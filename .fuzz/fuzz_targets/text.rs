//! Any input is refused, or is a program that survives both formats.

#![no_main]

use brilkit::Program;

libfuzzer_sys::fuzz_target!(|input: &str| {
    if let Ok(mut program) = Program::from_text_with_positions(input) {
        program.clear_positions();
        assert_eq!(Program::from_text(&program.to_string()).as_ref(), Ok(&program));
        assert_eq!(Program::from_json(&program.to_json()), Ok(program));
    }
});
