//! The faults that show in the text of a function: names, shapes and types.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Callees, Report, signature_of};
use crate::analysis::Signature;
use crate::analysis::type_rules::{Mismatch, Typing, signature_faults};
use crate::ir::Op;
use crate::syntax::suggestion::did_you_mean;
use crate::syntax::{Code, Function, Instruction, Literal, Type};

pub(super) fn check(function: &Function, callees: &Callees, report: &mut Report) {
    let mut scope = Scope {
        function,
        own: signature_of(function),
        callees,
        vars: FxHashMap::default(),
        labels: FxHashSet::default(),
        shadows_set: FxHashSet::default(),
    };
    report.faults.extend(scope.declare_parameters().into_iter().map(|fault| (None, fault)));
    for (index, code) in function.instrs.iter().enumerate() {
        report.faults.extend(scope.declare(code).map(|fault| (Some(index), fault)));
    }
    for (index, code) in function.instrs.iter().enumerate() {
        if let Code::Instruction(instruction) = code {
            report.faults.extend(scope.faults(instruction).into_iter().map(|fault| (Some(index), fault)));
        }
    }
}

struct Scope<'a> {
    function: &'a Function,
    own: Signature,
    callees: &'a Callees<'a>,
    /// Every variable that is assigned, with the first type that it is given.
    vars: FxHashMap<&'a str, Option<&'a Type>>,
    labels: FxHashSet<&'a str>,
    shadows_set: FxHashSet<&'a str>,
}

impl<'a> Scope<'a> {
    fn declare_parameters(&mut self) -> Vec<String> {
        let function = self.function;
        let mut faults = Vec::new();
        for parameter in &function.args {
            if self.vars.insert(&parameter.name, Some(&parameter.ty)).is_some() {
                faults.push(format!("parameter `{}` is declared twice", parameter.name));
            }
            faults.extend(unknown_type(&parameter.ty));
            if function.name == "main" && parameter.ty == Type::Any {
                faults.push(format!("parameter `{}` of @main cannot have type any", parameter.name));
            }
        }
        if let Some(ty) = &function.return_type {
            faults.extend(unknown_type(ty));
            faults.extend((function.name == "main").then(|| format!("@main cannot return a value, but returns {ty}")));
        }
        faults
    }

    fn declare(&mut self, code: &'a Code) -> Option<String> {
        let instruction = match code {
            Code::Instruction(instruction) => instruction,
            Code::Label(label) => {
                return (!self.labels.insert(&label.name)).then(|| format!("label .{} is defined twice", label.name));
            }
        };
        self.shadows_set.extend(instruction.args.first().filter(|_| instruction.op == "set").map(|it| it.as_str()));
        let dest = instruction.dest.as_ref()?;
        let known = self.vars.entry(dest).or_default();
        let new = instruction.ty.as_ref()?;
        let old = *known.get_or_insert(new);
        if *new == Type::Any {
            *known = Some(new);
        }
        (!old.is_compatible_with(new)).then(|| format!("`{dest}` is given type {new} here, but already has type {old}"))
    }

    fn faults(&self, instruction: &Instruction) -> Vec<String> {
        let op = Op::named(&instruction.op);
        let mut faults = match op {
            Some(op) => op.shape_faults(instruction),
            None => vec![Op::unknown(&instruction.op)],
        };
        match (&instruction.dest, &instruction.ty) {
            (Some(dest), None) => faults.push(format!("`{dest}` has no type")),
            (_, Some(ty)) => faults.extend(unknown_type(ty)),
            (None, None) => {}
        }
        self.undefined_names(instruction, op, &mut faults);
        if let Some(op) = op {
            self.type_faults(instruction, op, &mut faults);
        }
        faults
    }

    fn undefined_names(&self, instruction: &Instruction, op: Option<Op>, faults: &mut Vec<String>) {
        // The first argument of `set` is a shadow variable, which it writes.
        for name in instruction.args.iter().skip((op == Some(Op::Set)).into()) {
            if !self.vars.contains_key(name.as_str()) {
                let hint = did_you_mean("", name, self.vars.keys().copied());
                faults.push(format!("`{name}` is read but assigned nowhere{hint}"));
            }
        }
        for label in instruction.labels.iter().filter(|label| !self.labels.contains(label.as_str())) {
            let hint = did_you_mean(".", label, self.labels.iter().copied());
            faults.push(format!("label .{label} is not defined{hint}"));
        }
        for callee in instruction.funcs.iter().filter(|callee| !self.callees.contains_key(callee.as_str())) {
            let hint = did_you_mean("@", callee, self.callees.keys().copied());
            faults.push(format!("function @{callee} is not defined{hint}"));
        }
        if let (Some(Op::Get), Some(dest)) = (op, &instruction.dest)
            && !self.shadows_set.contains(dest.as_str())
        {
            faults.push(format!("there is no `set` for the shadow of `{dest}`"));
        }
    }

    fn type_faults(&self, instruction: &Instruction, op: Op, faults: &mut Vec<String>) {
        let Instruction { args, dest, ty, .. } = instruction;
        let (name, signature) = match (op, instruction.funcs.first()) {
            (Op::Call, Some(callee)) => (callee, self.callees.get(callee.as_str()).and_then(Option::as_ref)),
            (op, _) => (&self.function.name, (op == Op::Ret).then_some(&self.own)),
        };
        if let Some(signature) = signature {
            faults.extend(signature_faults(op, name, signature, args.len(), dest.is_some()));
        }
        if let (Op::Const, Some(literal), Some(ty)) = (op, &instruction.value, ty)
            && !literal_fits(literal, ty)
        {
            faults.push(format!("the literal {literal} is not of type {ty}"));
        }
        let operands = args.iter().map(|name| self.vars.get(name.as_str()).copied().flatten()).collect();
        let typing = Typing { op, result: ty.as_ref(), operands, signature };
        let user = || if op == Op::Call { format!("@{name}") } else { format!("`{}`", op.name()) };
        faults.extend(typing.mismatches().into_iter().map(|mismatch| match mismatch {
            Mismatch::Result { found, due } => format!("the result of {} is {due}, not {found}", user()),
            Mismatch::Operand { index, found, due } => {
                format!("`{}` has type {found}, but argument {} of {} must be {due}", args[index], index + 1, user())
            }
        }));
    }
}

fn unknown_type(ty: &Type) -> Option<String> {
    let hint = || did_you_mean("", &ty.innermost().to_string(), ["int", "bool", "float", "char"]);
    matches!(ty.innermost(), Type::Custom(_)).then(|| format!("unknown type {ty}{}", hint()))
}

fn literal_fits(literal: &Literal, ty: &Type) -> bool {
    match (literal, ty) {
        // That the type is unknown has been reported.
        (_, Type::Custom(_)) => true,
        (Literal::Custom(_), _) => false,
        (_, Type::Any) | (Literal::Bool(_), Type::Bool) | (Literal::Char(_), Type::Char) => true,
        (Literal::Int(_), Type::Int) | (Literal::Int(_) | Literal::Float(_), Type::Float) => true,
        // JSON has one kind of number, so `2.0` is as good an integer as `2`.
        (Literal::Float(number), Type::Int) => number.fract() == 0.0,
        _ => false,
    }
}
