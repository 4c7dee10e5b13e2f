//! Calls through function pointers.
//!
//! Bril calls only by name. So each type of indirect call gets a *dispatcher*: a function that compares the pointer
//! with the address of every function that suits the type and has its address taken, and calls the one it finds.

use indexmap::IndexMap;

use super::builder::Builder;
use super::calls::CallType;
use super::output::Output;
use super::shapes::plain_type;
use super::{Vars, calls, control};
use crate::ir::{FuncId, Var};
use crate::llvm::read::Error;
use crate::llvm::read::types::TypeId;
use crate::syntax::Type;

pub type Dispatchers = IndexMap<CallType, FuncId, rustc_hash::FxBuildHasher>;

impl Output<'_> {
    fn dispatcher(&mut self, ty: CallType) -> FuncId {
        let id = self.dispatchers.get(&ty).copied().unwrap_or_else(|| self.declare());
        *self.dispatchers.entry(ty).or_insert(id)
    }
}

pub fn call_indirectly(code: &mut Builder, target: Var, ty: CallType, args: &[Vars]) -> Vars {
    let passed: Vec<Var> = code.context().into_iter().chain([target]).chain(args.iter().flatten().copied()).collect();
    let (result, dispatcher) = (ty.result, code.output.dispatcher(ty));
    let returned = code.call(dispatcher, &passed, scalar_type(result));
    calls::returned_value(code, result, returned)
}

fn scalar_type(ty: TypeId) -> Option<Type> {
    ty.scalar_bits().map(|_| plain_type(ty))
}

pub fn write_dispatchers(output: &mut Output) -> Result<(), Error> {
    std::mem::take(&mut output.dispatchers).into_iter().try_for_each(|(ty, id)| write_dispatcher(output, &ty, id))
}

fn write_dispatcher(output: &mut Output, ty: &CallType, id: FuncId) -> Result<(), Error> {
    let (reach, module) = (output.reach, output.reach.module);
    let mut code = Builder::new(output, "call.indirect");
    code.function.return_type = scalar_type(ty.result);
    let target = code.parameter("target", Type::Int);
    let mut parameters = |&argument: &TypeId| -> Vars {
        module
            .types
            .scalars(argument)
            .into_iter()
            .map(|(_, scalar)| code.parameter("argument", plain_type(scalar)))
            .collect()
    };
    let args: Vec<Vars> = ty.arguments.iter().map(&mut parameters).collect();

    let callees: Vec<_> =
        reach.address_taken.iter().copied().filter(|&callee| ty.suits(&module.functions[callee])).collect();
    let mut cases = Vec::new();
    for &callee in &callees {
        cases.push((code.output.layout.function_address(callee) as i64, code.new_block(&code.output.name_of(callee))));
    }
    let (mut sorted, invalid) = (cases.clone(), code.new_block("invalid"));
    sorted.sort_unstable();
    control::search(&mut code, target, &sorted, invalid, &mut Vec::new());
    for (callee, (_, block)) in callees.into_iter().zip(cases) {
        code.start(block);
        let result = calls::call_function(&mut code, callee, ty, &args)
            .map_err(|refusal| refusal.on_line(module.functions[callee].line))?;
        calls::return_value(&mut code, ty.result, &result);
    }
    code.start(invalid);
    code.library("error.call_through_a_bad_function_pointer", &[]);
    code.dead_end();
    code.finish(id);
    Ok(())
}
