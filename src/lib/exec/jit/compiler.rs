//! Cranelift itself: its settings, and the memory that holds the machine code.

#![allow(unsafe_code)]

use std::mem::ManuallyDrop;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::isa::{OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CodegenResult, Context};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITMemoryProvider, JITModule};
use cranelift_module::Module;

use super::carried_cells::carry_cells;
use super::idioms::find_rounding;
use super::native::{Code, Failure, Shared};
use super::polish::{chill_failures, join_blocks, regroup_sums};
use super::rows::place_lookups;
use super::translate::{self, Surroundings, Translation, Unit};
use crate::analysis::Groups;
use crate::exec::bytecode::Machine;
use crate::exec::lowered::Lowerer;
use crate::ir::{self, FuncId, Inst};

/// Compiled code and Rust call each other with a pair of words as the result. These hosts return it in registers.
pub fn is_available() -> bool {
    cfg!(all(unix, any(target_arch = "x86_64", target_arch = "aarch64")))
}

pub struct Compiler {
    module: ManuallyDrop<JITModule>,
    /// The host again, but with Cranelift's optimiser on. The module has it off, so that it does not undo our polish.
    optimizer: OwnedTargetIsa,
    context: Context,
    builder_context: FunctionBuilderContext,
    changes_regions: Vec<bool>,
    rounding: Option<u32>,
    has_memory: bool,
}

impl Compiler {
    pub fn new(program: &Lowerer<'_>, memory: impl JITMemoryProvider + Send + 'static) -> Option<Self> {
        let mut builder = JITBuilder::with_isa(host("none")?, cranelift_module::default_libcall_names());
        builder.memory_provider(Box::new(memory));
        let module = JITModule::new(builder);
        Some(Self {
            optimizer: host("speed")?,
            context: module.make_context(),
            module: ManuallyDrop::new(module),
            builder_context: FunctionBuilderContext::new(),
            changes_regions: functions_that_change_regions(&program.module),
            rounding: find_rounding(program.source),
            has_memory: true,
        })
    }

    /// False once the host has refused executable memory, as a hardened one does. Asking again would waste time.
    pub fn has_memory(&self) -> bool {
        self.has_memory
    }

    /// `None` if the host refuses executable memory.
    pub fn compile(
        &mut self,
        unit: &Unit,
        machine: &Machine<'_>,
        compiled: &[Option<Code>],
        shared: &Shared,
        failures: &mut Vec<Failure>,
    ) -> Option<Code> {
        let Self { module, optimizer, context, builder_context, changes_regions, rounding, has_memory } = self;
        let routine = machine.loaded_routine(unit.function);
        module.clear_context(context);
        let words = if unit.write_back.is_some() { 1 } else { routine.param_words as usize };
        context.func.signature = translate::signature(module.isa().default_call_conv(), translate::call_width(words));
        let id = module.declare_anonymous_function(&context.func.signature).ok()?;
        let itself = module.declare_func_in_func(id, &mut context.func);

        let mut builder = FunctionBuilder::new(&mut context.func, builder_context);
        let routines = &|function| machine.routine(function);
        let program = machine.program;
        let surroundings =
            Surroundings { routines, compiled, changes_regions, rounding: *rounding, shared, program, itself };
        let translation = translate::translate(unit, &mut builder, surroundings, failures);
        builder.finalize(module.target_config());
        let reach = translation.reach;
        let optimized = optimize(context, &**optimizer, translation, shared);
        debug_assert!(optimized.is_ok(), "{optimized:?}");
        optimized.ok()?;

        let defined = module.define_function(id, context);
        debug_assert!(!matches!(defined, Err(cranelift_module::ModuleError::Compilation(_))), "{defined:?}");
        *has_memory = defined.is_ok() && module.finalize_definitions().is_ok();
        if !*has_memory {
            return None;
        }
        let native_frame = context.compiled_code()?.buffer.frame_layout()?.frame_to_fp_offset;
        shared.allow_for(reach, routine.frame, native_frame.into());
        if changes_regions[unit.function as usize] && program.assumptions.memory_is_ample {
            shared.promise_room(reach);
        }
        // SAFETY: the code has the signature of a unit, and the runtime drops it together with this compiler.
        Some(unsafe { Code::new(module.get_finalized_function(id)) })
    }
}

fn host(opt_level: &str) -> Option<OwnedTargetIsa> {
    let mut flags = settings::builder();
    flags.set("opt_level", opt_level).ok()?;
    flags.set("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }).ok()?;
    flags.set("unwind_info", "false").ok()?;
    cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()
}

/// Cranelift's optimiser, with our own passes before and after it.
fn optimize(context: &mut Context, isa: &dyn TargetIsa, unit: Translation, shared: &Shared) -> CodegenResult<()> {
    context.flowgraph();
    context.eliminate_unreachable_code(isa)?;
    join_blocks(context);
    if unit.lookups.is_empty() {
        // Cranelift deletes no load, so make each of these a constant.
        for table in unit.tables {
            let load = context.func.dfg.value_def(table).unwrap_inst();
            if context.func.layout.inst_block(load).is_some() {
                context.func.replace(load).iconst(I64, 0);
            }
        }
    } else {
        context.remove_constant_phis(isa)?;
        context.compute_loop_analysis();
        place_lookups(context, &unit.lookups, shared);
    }
    context.optimize(isa, &mut ControlPlane::default())?;
    context.flowgraph();
    context.compute_loop_analysis();
    regroup_sums(context);
    carry_cells(context);
    context.flowgraph();
    chill_failures(context, unit.fail);
    context.flowgraph();
    context.loop_analysis.clear();
    Ok(())
}

impl Drop for Compiler {
    fn drop(&mut self) {
        // SAFETY: the run is over, so none of the code is running or will run, and the module is not used again.
        unsafe { ManuallyDrop::take(&mut self.module).free_memory() }
    }
}

/// For each function, whether a call of it may reach an `alloc` or a `free`.
fn functions_that_change_regions(module: &ir::Module) -> Vec<bool> {
    let (mut calls, mut pending) = (Vec::new(), Vec::new());
    for (id, function) in module.functions.iter() {
        calls.extend(function.insts().filter_map(|inst| Some((inst.callee()?, id))));
        let changes_them_itself = |inst: &Inst| inst.callee().is_none() && inst.op.info().changes_regions;
        pending.extend(function.insts().any(changes_them_itself).then_some(id));
    }
    let callers = Groups::<FuncId, FuncId>::from(calls);
    let mut changes = vec![false; module.functions.len()];
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut changes[id.as_u32() as usize], true) {
            pending.extend(&callers[id]);
        }
    }
    changes
}
