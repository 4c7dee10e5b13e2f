//! What gets compiled, and what happens when nothing can be.

#![allow(unsafe_code)]

use std::fmt::Write;
use std::io;

use cranelift_jit::{BranchProtection, JITMemoryKind, JITMemoryProvider};
use cranelift_module::{ModuleError, ModuleResult};

use super::*;
use crate::Program;
use crate::exec::Options;
use crate::exec::restart::Assumptions;

/// Which functions, and how many loops, a default run compiles; and its count.
fn compiled_into(memory: impl JITMemoryProvider + Send + 'static, text: &str) -> ((Vec<bool>, usize), u64) {
    let (program, options, mut out) = (Program::from_text(text).unwrap(), Options::default(), Vec::new());
    let lowerer = Lowerer::new(&program, &options, Assumptions::ALL, None);
    let mut machine = Machine::new(World::new(&program, &options, &mut out), &lowerer, THRESHOLD);
    let mut activation = Activation::default();
    activation.start(0, &[], Default::default());
    let compiler = is_available().then(|| Compiler::new(&lowerer, memory)).flatten();
    let mut runtime = Runtime::new(&mut machine, compiler, false);
    runtime.drive(&mut activation).unwrap();
    let functions = runtime.functions.iter().map(Option::is_some).collect();
    ((functions, runtime.loops.iter().flatten().count()), runtime.machine.count)
}

fn compiled(text: &str) -> (Vec<bool>, usize) {
    compiled_into(SystemMemoryProvider::new(), text).0
}

fn calling_in_a_loop(iterations: u32) -> String {
    format!(
        "@main {{ i: int = const 0; n: int = const {iterations};
         .top: i: int = call @next i; more: bool = lt i n; br more .top .done; .done: }}
         @next(i: int): int {{ one: int = const 1; i: int = add i one; ret i; }}"
    )
}

#[test]
fn a_short_run_compiles_nothing() {
    assert_eq!(compiled(&calling_in_a_loop(100)), (vec![false, false], 0));
}

#[test]
fn a_hot_loop_is_compiled_without_the_function_that_runs_once() {
    // The loop gets hot first and inlines its callee, which is then never called again.
    assert_eq!(compiled(&calling_in_a_loop(100_000)), (vec![false, false], is_available().into()));
}

#[test]
fn a_hot_function_is_compiled() {
    let text = "@main { n: int = const 20000; call @down n; }
        @down(n: int) { one: int = const 1; n: int = sub n one; more: bool = ge n one; br more .on .end;
        .on: call @down n; .end: }";
    assert_eq!(compiled(text), (vec![false, is_available()], 0));
}

#[test]
fn a_loop_that_carries_many_variables_past_many_checks_is_not_worth_compiling() {
    let carrying = |variables: usize| {
        let (mut before, mut body) = (String::new(), String::new());
        for index in 0..variables {
            write!(before, "v{index}: int = const 5;").unwrap();
            write!(body, "v{index}: int = div v{index} i;").unwrap();
        }
        format!(
            "@main {{ one: int = const 1; i: int = const 7000; {before}
             .top: {body} i: int = sub i one; more: bool = ge i one; br more .top .done; .done: }}"
        )
    };
    assert_eq!(compiled(&carrying(8)).1, usize::from(is_available()));
    assert_eq!(compiled(&carrying(100)).1, 0);
}

/// A host that gives no memory for code, or will not let it be executed.
struct Refusing {
    memory: SystemMemoryProvider,
    gives_memory: bool,
}

impl JITMemoryProvider for Refusing {
    fn allocate(&mut self, size: usize, align: u64, kind: JITMemoryKind) -> io::Result<*mut u8> {
        if self.gives_memory { self.memory.allocate(size, align, kind) } else { Err(io::ErrorKind::OutOfMemory.into()) }
    }

    unsafe fn free_memory(&mut self) {
        // SAFETY: the caller's promise holds of the memory that this wraps.
        unsafe { self.memory.free_memory() }
    }

    fn finalize(&mut self, _: BranchProtection) -> ModuleResult<()> {
        Err(ModuleError::Backend(io::Error::from(io::ErrorKind::PermissionDenied).into()))
    }
}

#[test]
fn without_executable_memory_the_run_carries_on_in_bytecode() {
    for gives_memory in [false, true] {
        let host = Refusing { memory: SystemMemoryProvider::new(), gives_memory };
        assert_eq!(compiled_into(host, &calling_in_a_loop(100_000)), ((vec![false, false], 0), 2 + 6 * 100_000));
    }
}

#[test]
fn a_function_is_an_idiom_only_if_its_text_is() {
    let module = crate::llvm::read::parse(
        "define i32 @main(i32 %n) { %x = sitofp i32 %n to float
        %y = fmul float %x, %x
        %z = fptosi float %y to i32
        ret i32 %z }",
    );
    let lifted = crate::llvm::read::lift(&module.unwrap(), Default::default()).unwrap();
    assert!(idioms::find_rounding(&lifted).is_some(), "{lifted}");
    let other = Program::from_text(&crate::ir::IDIOMS.replace("smin", "smax")).unwrap();
    assert_eq!(idioms::find_rounding(&other), None);
}
