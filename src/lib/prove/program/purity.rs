//! Which functions do nothing but compute their result.
//!
//! Such a function may still fail, or never end. But once a call of it has returned, another with the same arguments
//! and memory is sure to return the same, so a pass may drop that one.

use super::Routine;
use crate::ir::Op;

/// For each function, whether neither it nor any that it calls writes output or changes memory.
pub(super) fn pure_functions(routines: &[Routine]) -> Vec<bool> {
    let mut callers = vec![Vec::new(); routines.len()];
    let mut impure = Vec::new();
    for (function, routine) in routines.iter().enumerate() {
        for (line, op) in routine.lines.iter().filter_map(|line| Some((line, line.op()?))) {
            match (op, line.callee, op.info()) {
                (Op::Call, Some(callee), _) => callers[callee].push(function),
                (_, _, info) if info.writes_output || info.writes_memory || info.changes_regions => {
                    impure.push(function);
                }
                _ => {}
            }
        }
    }
    let mut is_pure = vec![true; routines.len()];
    while let Some(function) = impure.pop() {
        if std::mem::take(&mut is_pure[function]) {
            impure.append(&mut callers[function]);
        }
    }
    is_pure
}
