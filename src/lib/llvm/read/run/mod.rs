//! Runs a module by LLVM's rules, and stops at undefined behaviour instead of getting lucky.
//!
//! The module is first decoded into a flat list of simple operations on numbered registers
//! ([`decode`]), which one loop then runs with an explicit call stack ([`machine`]). Each value
//! knows whether it is poison ([`word`]), and each pointer which object it came from ([`memory`]).

mod arithmetic;
mod code;
mod decode;
mod failure;
mod frame;
mod image;
mod intrinsics;
mod libc;
mod machine;
mod memory;
#[cfg(test)]
mod tests;
mod word;

use std::io::Write;

use self::failure::Stop;
pub use self::failure::{Failure, RunError};
use self::image::Image;
use self::libc::Process;
use self::memory::Memory;
use super::Module;

/// Bounds on one run.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// How many steps may run, where an instruction is about one step. Unbounded by default.
    pub max_steps: Option<u64>,
    /// How many calls may be in progress: 10 million by default.
    pub max_frames: usize,
    /// How many bytes memory and frames may take together: 4 GiB by default. A byte of the
    /// program's memory counts as two, because its state is kept beside it.
    pub max_memory: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_steps: None, max_frames: 10_000_000, max_memory: 4 << 30 }
    }
}

/// Calls the module's `main` and gives its exit status. `argv` starts with the program's name.
///
/// ```
/// use brilkit::llvm::read::{Limits, parse, run};
///
/// let module = parse("define i32 @main(i32 %argc, ptr %argv) { ret i32 %argc }")?;
/// let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
/// assert_eq!(run(&module, &["program", "-5"], &mut stdout, &mut stderr, Limits::default())?, 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If the program does not end by returning or calling `exit`. [`RunError::failure`] tells why.
/// What it printed until then has been written.
pub fn run(
    module: &Module,
    argv: &[impl AsRef<str>],
    stdout: &mut dyn Write,
    stderr: &mut dyn Write,
    limits: Limits,
) -> Result<u8, RunError> {
    let argv: Vec<_> = argv.iter().map(AsRef::as_ref).collect();
    let stop = start(module, &argv, stdout, stderr, limits).unwrap_or_else(|stop| stop);
    let flushed = stdout.flush().map_err(Stop::from).err();
    match (stop, flushed) {
        (Stop::Failed(error), _) | (_, Some(Stop::Failed(error))) => Err(*error),
        (Stop::Exit(status), _) => Ok(status),
    }
}

fn start(
    module: &Module,
    argv: &[&str],
    stdout: &mut dyn Write,
    stderr: &mut dyn Write,
    limits: Limits,
) -> Result<Stop, Stop> {
    let mut memory = Memory::new(limits.max_memory);
    let image = Image::load(module, &mut memory)?;
    let code = decode::decode(module, &image, image::main_arguments(argv, &mut memory)?)?;
    Ok(machine::run(module, &code, Process::new(memory, module.target, stdout, stderr)?, limits))
}
