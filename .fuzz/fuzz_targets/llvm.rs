//! Any input is refused, or parsed and verified.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| {
    std::hint::black_box(brilkit::llvm::read::parse(input).is_ok());
});
