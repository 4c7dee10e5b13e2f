//! Bril's `@main`: it sets up flat memory if any is used, calls the module's entry function, and ends the run.

use super::builder::Builder;
use super::c::layout::state;
use super::flat::{Memory, STACK_ALIGN};
use super::output::Output;
use super::{Refusal, flat};
use crate::ir::{Op, Var};
use crate::llvm::read::types::TypeId;
use crate::syntax::Type;

const PROGRAM_NAME: &[u8] = b"a.out\0";

/// Room for the digits of any `int`, a sign and a terminator.
const ARGUMENT_BYTES: u64 = 24;

pub fn write(output: &mut Output) -> Result<(), Refusal> {
    let reach = output.reach;
    let (source, entry) = (&reach.module.functions[reach.entry], output.lifted(reach.entry));
    let types: Vec<TypeId> = source.parameters.iter().map(|parameter| parameter.ty).collect();
    let own_count: u64 = types.iter().map(|&ty| reach.module.types.scalar_count(ty)).sum();
    let function = &mut output.module.functions[entry];
    let (context, own) = function.params.split_at(function.params.len() - own_count as usize);
    if reach.is_bril && context.is_empty() {
        return Ok(());
    }
    let has_memory = context.iter().any(|param| param.ty != Type::Int);
    let has_stack = context.iter().any(|param| param.ty == Type::Int);
    let own: Vec<_> = own.iter().map(|param| (function.vars[param.var].clone(), param.ty.clone())).collect();
    let returns = function.return_type.clone();
    if reach.is_bril {
        function.name = "bril.main".into();
    } else if ![TypeId::I32, TypeId::PTR, TypeId::PTR].starts_with(&types)
        || returns.as_ref().is_some_and(|ty| *ty != Type::Int)
    {
        return Err(Refusal("`@main` does not have one of the types that C allows".into()));
    }

    let id = output.declare();
    let mut code = Builder::without_parameters(output, "main");
    let parameters: Vec<Var> = if reach.is_bril {
        own.into_iter().map(|(name, ty)| code.parameter(&name, ty)).collect()
    } else {
        (1..=code.output.options.int_args).map(|number| code.parameter(&format!("arg{number}"), Type::Int)).collect()
    };
    let arguments = if reach.is_bril { 0 } else { parameters.len() as u64 };
    // The name, the arguments and a null; then a null for the environment.
    let argv = code.output.layout.reserve(8 * (arguments + 3), 8);
    let texts = code.output.layout.reserve(ARGUMENT_BYTES * (arguments + 1), 8);
    let takes_argv = has_memory && !reach.is_bril && types.len() > 1;
    if takes_argv {
        code.output.layout.write(argv, &texts.to_le_bytes());
        code.output.layout.write(texts, PROGRAM_NAME);
    }

    let stack = code.output.layout.end.next_multiple_of(STACK_ALIGN);
    let whole = has_memory.then(|| create_memory(&mut code, stack, has_stack));
    let mut passed: Vec<Var> = whole.map(|_| code.memory.cells).into_iter().collect();
    passed.extend(has_stack.then(|| code.int(stack as i64)));
    if reach.is_bril {
        passed.extend(parameters);
        code.call(entry, &passed, returns);
        whole.into_iter().for_each(|whole| _ = code.library("region.finish", &[whole]));
    } else {
        for (number, value) in (1..).zip(parameters).filter(|_| takes_argv) {
            let [slot, end] =
                [argv + 8 * number, texts + ARGUMENT_BYTES * (number + 1) - 1].map(|address| code.int(address as i64));
            let text = code.library_value("start.decimal", &[end, value]);
            flat::store_value(&mut code, slot, TypeId::PTR, &[text], 8);
        }
        passed.extend(
            [arguments + 1, argv, argv + 8 * (arguments + 2)]
                .map(|number| code.int(number as i64))
                .iter()
                .take(types.len()),
        );
        let status = code.call(entry, &passed, returns).unwrap_or_else(|| code.int(0));
        code.suggest_name(status, "status".into());
        // C may leak, and `exit` does not mind.
        code.effect(Op::Exit, &[status]);
    }
    code.finish(id);
    Ok(())
}

/// Allocates flat memory and fills in all below the stack. Gives the pointer that can be freed.
fn create_memory(code: &mut Builder, stack: u64, has_stack: bool) -> Var {
    let options = code.output.options;
    let size_if = |is_used, size: u32| if is_used { u64::from(size).next_multiple_of(STACK_ALIGN) } else { 0 };
    let stack_end = stack + size_if(has_stack, options.stack_size);
    // An access that straddles cells may touch the one after the stack, and blocks start after a header.
    let heap = stack_end + 8;
    let heap_end = heap + 8 + size_if(code.output.has_linked("libc.malloc"), options.heap_size);
    code.output.layout.cells.extend([
        (state::STACK_READY, stack),
        (state::STACK_END, stack_end),
        (state::HEAP_TOP, heap),
        (state::HEAP_END, heap_end),
        (state::LONG_BITS, (64 + code.output.reach.module.target.long_bits()).into()),
        (state::STDERR_SHOWN, options.show_stderr.into()),
    ]);

    let count = code.int((heap_end / 8 - state::FIRST) as i64);
    let whole = code.produce(Op::Alloc, Type::Int.pointer_to(), &[count]);
    let cells = code.op_int(Op::PtrAdd, whole, -(state::FIRST as i64));
    code.suggest_name(whole, "region".into());
    code.suggest_name(cells, "mem".into());
    code.memory = Memory::new(cells, Var::default());
    let clear = [state::FIRST * 8, stack + 8, 0].map(|number| code.int(number as i64));
    code.library("mem.fill", &clear);

    let (mut cursor, mut position) = (whole, state::FIRST);
    for (index, word) in std::mem::take(&mut code.output.layout.cells) {
        cursor = code.op_int(Op::PtrAdd, cursor, (index - position) as i64);
        position = index;
        code.suggest_name(cursor, "cell".into());
        let word = code.int(word as i64);
        code.effect(Op::Store, &[cursor, word]);
    }
    whole
}
