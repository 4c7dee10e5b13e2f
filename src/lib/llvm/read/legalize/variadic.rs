//! Functions that read a variable number of arguments.
//!
//! Clang expands `va_arg` into code that takes the next argument from the saved registers, or from the caller's stack
//! once those are used up. So here all the arguments go on the stack, and `va_start` says that the registers are used
//! up. The caller stores them in its own frame, each in whole 8-byte slots, and leaves the address in a global, which
//! the callee reads before anything else. The call keeps its arguments too, since a pointer may lead to `printf`.

use super::memory::displace;
use super::splitter::{Splitter, intrinsic_stem};
use crate::llvm::read::instruction::{Argument, BinaryOp, CastOp, Flags, Operand, Operation, ScaledIndex};
use crate::llvm::read::intrinsic;
use crate::llvm::read::module::{ConstantKind, Global, Module};
use crate::llvm::read::target::VaList;
use crate::llvm::read::types::TypeId;

const SLOT: u64 = 8;

pub fn reads_variadic_arguments(module: &Module) -> bool {
    module.functions.values().any(|function| intrinsic::stem(&function.name) == Some("va_start"))
}

/// The global through which the address passes.
fn mailbox(code: &mut Splitter) -> Operand {
    let initializer = Some(code.editor.intern(TypeId::PTR, ConstantKind::Null));
    let name = "variadic.arguments".into();
    let global =
        code.editor.add_global(Global { name, ty: TypeId::PTR, initializer, constant: false, align: 8, line: 0 });
    code.constant(TypeId::PTR, ConstantKind::Global(global))
}

fn load(code: &mut Splitter, base: Operand, offset: u64, ty: TypeId) -> Operand {
    let pointer = displace(code, base, offset);
    code.emit(Operation::Load { pointer, align: SLOT, noundef: false }, ty)
}

fn store(code: &mut Splitter, base: Operand, offset: u64, value: Operand) -> Operand {
    let pointer = displace(code, base, offset);
    code.emit(Operation::Store { value, pointer, align: SLOT }, TypeId::VOID)
}

pub fn receive(code: &mut Splitter) -> Operand {
    let mailbox = mailbox(code);
    load(code, mailbox, 0, TypeId::PTR)
}

/// Stores the variadic arguments of a call that may reach a definition.
pub fn pass(code: &mut Splitter, callee: Operand, arguments: &[Argument]) {
    let module = &code.editor.module;
    if module.as_function(callee).is_some_and(|id| module.functions[id].is_declaration()) {
        return check_alignment(code, callee, arguments);
    }
    let mut end = 0_u64;
    for &Argument { mut value, attributes, .. } in arguments.iter().filter(|argument| argument.variadic) {
        let ty = attributes.byval.unwrap_or(code.type_of(value));
        let size = code.types().size(ty);
        let start = end.next_multiple_of(code.types().align(ty).clamp(SLOT, 2 * SLOT));
        end = start.saturating_add(size).min(1 << 60).next_multiple_of(SLOT);
        let area = code.scratch(end);
        if attributes.byval.is_some() {
            let operands =
                [displace(code, area, start), value, code.int(TypeId::I64, size.into()), code.int(TypeId::I1, 0)];
            code.call("llvm.memcpy", &operands, TypeId::VOID);
        } else {
            if ty.is_int() && size < SLOT {
                value = code.cast(CastOp::SExt, value, TypeId::I64);
            }
            store(code, area, start, value);
        }
    }
    if end > 0 {
        let (mailbox, area) = (mailbox(code), code.scratch(end));
        store(code, mailbox, 0, area);
    }
}

/// On x86-64, clang may pass an `__int128` as two `i64`s, and then nothing tells the caller to align them on the
/// stack. What gives it away is the callee, which rounds the pointer up to 16 with `llvm.ptrmask`.
fn check_alignment(code: &mut Splitter, callee: Operand, arguments: &[Argument]) {
    let module = &code.editor.module;
    if module.target.va_list == Some(VaList::X86_64)
        && intrinsic_stem(module, callee) == Some("ptrmask")
        && arguments.last().and_then(|mask| module.as_signed(mask.value)) == Some(-16)
    {
        code.refuse(TypeId::VOID, "on x86-64, `va_arg` of a type that is aligned to 16 bytes");
    }
}

/// `llvm.va_start`, `llvm.va_copy` or `llvm.va_end`.
pub fn intrinsic(code: &mut Splitter, stem: &str, lists: &[Operand]) -> Option<Operand> {
    let form =
        code.editor.module.target.va_list.filter(|_| lists.iter().all(|&list| code.type_of(list) == TypeId::PTR))?;
    for (offset, word) in (0..).step_by(SLOT as usize).zip(form.words()) {
        let value = match (stem, lists, *word) {
            ("va_start", [_], None) => code.variadic_arguments?,
            ("va_start", [_], Some(bits)) => code.int(TypeId::I64, bits.into()),
            ("va_copy", &[_, from], _) => load(code, from, offset, word.map_or(TypeId::PTR, |_| TypeId::I64)),
            ("va_end", ..) => continue,
            _ => return None,
        };
        store(code, lists[0], offset, value);
    }
    Some(code.nothing())
}

/// The instruction `va_arg`, which clang leaves unexpanded where the list is only a pointer.
pub fn next_argument(code: &mut Splitter, list: Operand, ty: TypeId) -> Operand {
    let Some(form) = code.editor.module.target.va_list else { return code.refuse(ty, "on this target, `va_arg`") };
    let mut base = load(code, list, form.pointer_offset(), TypeId::PTR);
    if code.types().align(ty) > SLOT {
        let address = code.cast(CastOp::PtrToInt, base, TypeId::I64);
        let scaled = vec![ScaledIndex { index: code.binary_int(BinaryOp::And, address, SLOT.into()), stride: 1 }];
        let padded = Operation::GetElementPtr { source: TypeId::I8, flags: Flags::NONE, base, offset: 0, scaled };
        base = code.emit(padded, TypeId::PTR);
    }
    let next = displace(code, base, code.types().size(ty).next_multiple_of(SLOT));
    store(code, list, form.pointer_offset(), next);
    load(code, base, 0, ty)
}
