//! Calls and returns, and the rules that tie a call to its function's signature.

use smallvec::SmallVec;

use super::numbering::Line;
use super::{Event, Flow, Frame, Machine, ill_typed, malformed, wrong_count};
use crate::exec::trap::{Halt, Site, Trap};
use crate::exec::value::{Kind, TaggedValue};
use crate::syntax::suggestion::{did_you_mean, missing_sigil};
use crate::syntax::{Name, Program, Type};

impl<'a> Machine<'a, '_> {
    pub(super) fn prepare_call(&self, line: &Line<'_>) -> Result<Flow, Trap> {
        self.forbid_speculation("`call` is not allowed during speculation")?;
        let Some(name) = line.source.funcs.first() else {
            return Err(malformed(format!("`call` needs a function{}", missing_sigil(line.source, 0, 1))));
        };
        let callee = line.callee.ok_or_else(|| malformed(why_not_callable(self.world.program, name)))?;
        let parameters = &self.routines[callee as usize].source.args;
        if parameters.len() != line.args.len() {
            return Err(ill_typed(wrong_count(format!("@{name}"), parameters.len(), line.args.len())));
        }
        let mut args = SmallVec::new();
        for (operand, parameter) in parameters.iter().enumerate() {
            args.push(self.read_as(line, operand, kind_of(&parameter.ty)?)?);
        }
        Ok(Flow::Call(callee, args))
    }

    pub(super) fn enter(&mut self, function: u32, args: &[TaggedValue]) -> Result<(), Trap> {
        let routine = &self.routines[function as usize];
        let is_first = self.stack.depth() == 0;
        self.stack = self.stack.push(routine.frame, self.world.heap.room())?;
        let reserved = self.variables.try_reserve(routine.variable_count);
        reserved
            .and(self.shadows.try_reserve(routine.shadow_count))
            .and(self.callers.try_reserve(1))
            .map_err(|_| Trap::HostOutOfMemory)?;
        if !is_first {
            self.callers.push(self.frame);
        }
        let (first_variable, first_shadow) = (self.variables.len(), self.shadows.len());
        self.frame = Frame { site: Site { function, index: 0 }, first_variable, first_shadow, ..Frame::default() };
        self.variables.resize(first_variable + routine.variable_count, None);
        self.shadows.resize(first_shadow + routine.shadow_count, None);
        for (parameter, value) in routine.params.iter().zip(args) {
            self.variables[first_variable + *parameter as usize] = Some(*value);
        }
        self.report(Event::Entered { function: function as usize })
    }

    pub(super) fn prepare_return(&self, line: &Line<'_>) -> Result<Option<TaggedValue>, Trap> {
        self.forbid_speculation("`ret` is not allowed during speculation")?;
        let value = match line.args.len() {
            0 => None,
            1 => Some(self.read(line, 0)?),
            many => return Err(malformed(format!("`ret` takes at most 1 argument, not {many}"))),
        };
        self.check_return(value)?;
        Ok(value)
    }

    /// The value, the function's signature and the call must all agree. The first call of `@main` expects nothing.
    pub(super) fn check_return(&self, value: Option<TaggedValue>) -> Result<(), Trap> {
        let Some(call) = self.callers.last().map(|caller| self.call_at(caller).source) else { return Ok(()) };
        let function = self.routine().source;
        let name = &function.name;
        let complaint = match (value, &function.return_type, &call.dest) {
            (None, None, None) => return Ok(()),
            (None, Some(_), _) => return Err(Trap::MissingReturn),
            (None, None, Some(dest)) => format!("@{name} returns nothing, but the call assigns to `{dest}`"),
            (Some(_), None, _) => format!("@{name} returns a value, but declares no return type"),
            (Some(_), Some(_), None) => format!("@{name} returns a value, but the call has no destination"),
            (Some(value), Some(declared), Some(_)) => {
                let expected = call.ty.as_ref().unwrap_or(declared);
                if !expected.is_compatible_with(declared) {
                    format!("@{name} is declared to return {declared}, but the call expects {expected}")
                } else if !kind_of(expected)?.admits(value) {
                    format!("@{name} returns {}, but the call expects {expected}", value.kind())
                } else {
                    return Ok(());
                }
            }
        };
        Err(ill_typed(complaint))
    }

    pub(super) fn leave(&mut self, value: Option<TaggedValue>) -> Result<(), Halt> {
        let caller = self.callers.pop().ok_or(Halt::Finished)?;
        self.stack = self.stack.pop(self.routine().frame);
        self.variables.truncate(self.frame.first_variable);
        self.shadows.truncate(self.frame.first_shadow);
        self.frame = caller;
        self.frame.site.index += 1;
        if let Some(value) = value {
            self.assign(self.call_at(&caller), value);
            let (function, index) = (caller.site.function as usize, caller.site.index as usize);
            self.report(Event::Returned { function, index, value })?;
        }
        Ok(())
    }

    fn call_at(&self, caller: &Frame) -> &'a Line<'a> {
        let line = &self.routines[caller.site.function as usize].lines[caller.site.index as usize];
        line.as_ref().expect("a caller waits at a call")
    }
}

fn kind_of(ty: &Type) -> Result<Kind, Trap> {
    Kind::of(ty).ok_or_else(|| ill_typed(format!("unknown type {ty}")))
}

fn why_not_callable(program: &Program, name: &Name) -> String {
    if program.functions.iter().any(|function| function.name == *name) {
        return format!("function @{name} is defined twice");
    }
    match program.imports.iter().find(|import| import.functions.iter().any(|it| it.local_name() == name)) {
        Some(import) => format!("@{name} is imported from {:?}, but not linked; run bril-link first", import.path),
        None => {
            let guess = did_you_mean("@", name, program.functions.iter().map(|function| function.name.as_str()));
            format!("function @{name} is not defined{guess}")
        }
    }
}
