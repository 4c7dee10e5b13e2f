//! Any input is refused, or is a program that can be written in both formats and read back from JSON.

#![no_main]

use brilkit::Program;

libfuzzer_sys::fuzz_target!(|input: &str| {
    if let Ok(program) = Program::from_json(input) {
        std::hint::black_box(program.to_string());
        assert_eq!(Program::from_json(&program.to_json()), Ok(program));
    }
});
