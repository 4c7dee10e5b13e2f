//! The types of variables: declared where the program says, and inferred where it does not.
//!
//! A variable's type is that of all its assignments, or `any` if they differ. Inference runs forward from operands
//! to results. Only a variable that this leaves unknown, such as the result of an unannotated `alloc`, takes the
//! type that its readers expect.
//!
//! That is a guess, and for an `alloc` a wrong guess does harm: a region with no annotation takes any value, where a
//! `store` of a `bool` into a `ptr<int>` fails. So the guess stands only if it gives the whole program consistent
//! types, since the pointer may travel anywhere. Otherwise such regions are `ptr<any>`.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use smallvec::SmallVec;

use super::Groups;
use super::type_rules::{Mismatch, Typing, signature_faults};
use crate::ir::{FuncId, Function, Immediate, Inst, Module, Op, Phi, Var};
use crate::syntax::suggestion::did_you_mean;
use crate::syntax::{Error, Type};

/// What a caller needs to know of a function.
#[derive(Clone, Debug)]
pub struct Signature {
    pub params: Vec<Type>,
    pub result: Option<Type>,
}

/// What typing one function needs to know of the others.
#[derive(Clone, Debug, Default)]
pub struct Signatures {
    all: PrimaryMap<FuncId, Signature>,
    /// A region with no annotation may come to hold values of several types.
    regions_may_mix: bool,
}

impl Signatures {
    /// For a function that calls none.
    pub fn new() -> Self {
        Self::default()
    }
}

impl std::ops::Deref for Signatures {
    type Target = PrimaryMap<FuncId, Signature>;

    fn deref(&self) -> &Self::Target {
        &self.all
    }
}

impl Signature {
    fn of(function: &Function) -> Self {
        let params = function.params.iter().map(|param| param.ty.clone()).collect();
        Self { params, result: function.return_type.clone() }
    }
}

pub fn signatures(module: &Module) -> Signatures {
    let mut signatures =
        Signatures { all: module.functions.values().map(Signature::of).collect(), ..Default::default() };
    signatures.regions_may_mix = module.functions.values().flat_map(Function::insts).any(is_unannotated_alloc)
        && module.functions.keys().any(|id| may_mix_regions(module, id, &signatures));
    signatures
}

fn is_unannotated_alloc(inst: &Inst) -> bool {
    inst.op == Op::Alloc && inst.ty.is_none()
}

/// Whether the function breaks a type rule, or lets a pointer or what it points to pass as `any`.
fn may_mix_regions(module: &Module, id: FuncId, signatures: &Signatures) -> bool {
    let function = &module.functions[id];
    let types = VarTypes::of(function, signatures);
    let context = Context { own: signatures[id].clone(), callees: signatures };
    Node::all(function).any(|node| {
        let typing = types.typing(node, &context);
        let due: Vec<Type> = typing.operands_due().flatten().chain(typing.result_given()).collect();
        let held = node.dest().and_then(|(var, _)| types.get(var));
        let involved = || typing.operands.iter().copied().chain([typing.result, held]).flatten().chain(&due);
        let has_pointer = typing.op == Op::Alloc || involved().any(|ty| ty.pointee().is_some());
        let is_loose = typing.op == Op::Unknown || involved().any(|ty| *ty.innermost() == Type::Any);
        has_pointer && is_loose || first_fault(module, id, node, &typing).is_some()
    })
}

/// The type of each variable of one function.
#[derive(Clone, Debug, Default)]
pub struct VarTypes(SecondaryMap<Var, Option<Type>>);

/// An instruction or a phi, as far as types go.
#[derive(Clone, Copy)]
enum Node<'a> {
    Inst(&'a Inst),
    Phi(&'a Phi),
}

impl<'a> Node<'a> {
    fn all(function: &'a Function) -> impl Iterator<Item = Self> {
        function.phis().map(Self::Phi).chain(function.insts().map(Self::Inst))
    }

    fn dest(self) -> Option<(Var, Option<&'a Type>)> {
        match self {
            Self::Inst(inst) => Some((inst.dest?, inst.ty.as_ref())),
            Self::Phi(phi) => Some((phi.dest, phi.ty.as_ref())),
        }
    }

    fn operands(self) -> SmallVec<[Var; 4]> {
        match self {
            Self::Inst(inst) => inst.shadow().into_iter().chain(inst.args.iter().copied()).collect(),
            Self::Phi(phi) => phi.inputs.iter().map(|(_, var)| *var).collect(),
        }
    }
}

/// The signatures that one function's instructions refer to.
struct Context<'a> {
    own: Signature,
    callees: &'a Signatures,
}

impl VarTypes {
    /// What the annotations say, with nothing inferred.
    pub fn declared(function: &Function) -> Self {
        let mut types = Self(SecondaryMap::with_capacity(function.vars.len()));
        for (var, ty) in function.assignments() {
            types.widen(var, ty);
        }
        types
    }

    pub fn of(function: &Function, signatures: &Signatures) -> Self {
        let mut types = Self::declared(function);
        if function.assignments().any(|(_, ty)| ty.is_none()) || function.reads().any(|var| types.0[var].is_none()) {
            types.infer(function, &Context { own: Signature::of(function), callees: signatures });
        }
        types
    }

    /// Takes the type from `fallback` for each variable that has none.
    pub fn or(mut self, mut fallback: Self) -> Self {
        for (var, ty) in fallback.0.iter_mut() {
            self.0[var] = self.0[var].take().or(ty.take());
        }
        self
    }

    /// `None` if nothing in the function says.
    pub fn get(&self, var: Var) -> Option<&Type> {
        self.0[var].as_ref()
    }

    /// Records that `var` can hold a `ty`, and says whether that is news.
    fn widen(&mut self, var: Var, ty: Option<&Type>) -> bool {
        self.0[var] = Some(match (&self.0[var], ty) {
            (None, Some(ty)) => ty.clone(),
            (Some(known), Some(ty)) if known != ty && *known != Type::Any => Type::Any,
            _ => return false,
        });
        true
    }

    fn typing<'a>(&'a self, node: Node<'a>, context: &'a Context) -> Typing<'a> {
        let (op, callee) = match node {
            Node::Inst(inst) => (inst.op, inst.callee()),
            Node::Phi(_) => (Op::Phi, None),
        };
        Typing {
            op,
            result: node.dest().and_then(|(var, ty)| ty.or(self.get(var))),
            operands: node.operands().into_iter().map(|var| self.get(var)).collect(),
            signature: Some(callee.map_or(&context.own, |callee| &context.callees[callee])),
        }
    }

    fn result_of(&self, node: Node, context: &Context) -> Option<Type> {
        match node {
            Node::Inst(Inst { immediate: Immediate::Constant(value), .. }) => Some(value.ty()),
            Node::Inst(inst) if is_unannotated_alloc(inst) && context.callees.regions_may_mix => {
                Some(Type::Any.pointer_to())
            }
            _ => self.typing(node, context).result_given(),
        }
    }

    fn infer(&mut self, function: &Function, context: &Context) {
        let nodes: Vec<Node> = Node::all(function).collect();
        let mentions = |(index, node): (usize, &Node)| {
            node.operands().into_iter().chain(node.dest().map(|it| it.0)).map(move |var| (var, index))
        };
        let mentioned_by: Groups<Var, usize> = nodes.iter().enumerate().flat_map(mentions).collect();
        for guessing in [false, true] {
            // Phis come last, so that one with many inputs is not visited again for each.
            let mut pending: std::collections::VecDeque<usize> = (0..nodes.len()).collect();
            pending.rotate_left(function.phis().count());
            let mut is_pending = vec![true; nodes.len()];
            while let Some(index) = pending.pop_front() {
                is_pending[index] = false;
                for var in self.learn_from(nodes[index], context, guessing) {
                    pending
                        .extend(mentioned_by[var].iter().filter(|&&it| !std::mem::replace(&mut is_pending[it], true)));
                }
            }
        }
    }

    /// The variables whose types changed.
    fn learn_from(&mut self, node: Node, context: &Context, guessing: bool) -> Vec<Var> {
        let mut news = Vec::new();
        if let Some((dest, None)) = node.dest() {
            news.push((dest, self.result_of(node, context)));
        }
        // An unannotated `get` gives whatever was `set`, which need not be what its variable holds elsewhere.
        if let Node::Inst(inst) = node {
            news.extend(inst.shadow().map(|shadow| (shadow, self.get(inst.args[0]).cloned())));
        }
        if guessing {
            let typing = self.typing(node, context);
            let due = node.operands().into_iter().zip(typing.operands_due());
            news.extend(due.filter(|(var, _)| self.get(*var).is_none()));
        }
        // A guess such as `p: ptr<type of p>` could otherwise grow for ever.
        let is_modest = |ty: &Type| std::iter::successors(Some(ty), |ty| ty.pointee()).count() <= 64;
        let changed = news.into_iter().filter(|(var, ty)| self.widen(*var, ty.as_ref().filter(|ty| is_modest(ty))));
        changed.map(|(var, _)| var).collect()
    }
}

/// Annotates each assignment that has no type, where one can be inferred.
pub fn infer_types(function: &mut Function, signatures: &Signatures) {
    if function.assignments().all(|(_, ty)| ty.is_some()) {
        return;
    }
    let types = VarTypes::of(function, signatures);
    let context = Context { own: Signature::of(function), callees: signatures };
    let infer = |node: Node| {
        let (dest, declared) = node.dest()?;
        declared.cloned().or_else(|| types.result_of(node, &context)).or_else(|| types.get(dest).cloned())
    };
    function.phis_mut().for_each(|phi| phi.ty = infer(Node::Phi(phi)));
    function.insts_mut().for_each(|inst| inst.ty = infer(Node::Inst(inst)));
}

/// The types of a function's variables, if each has one standard type other than `any`, every opcode is known, and
/// no instruction breaks a rule. Only a variable that is never assigned can then be without a type.
pub fn static_types(module: &Module, id: FuncId, signatures: &Signatures) -> Result<VarTypes, Error> {
    let function = &module.functions[id];
    let types = VarTypes::of(function, signatures);
    let context = Context { own: signatures[id].clone(), callees: signatures };
    for inst in function.insts() {
        if let Immediate::Foreign(foreign) = &inst.immediate {
            return Err(module.error_at(id, inst, why_unknown(module, &foreign.opcode, &foreign.funcs)));
        }
    }
    let is_static = |ty: &Type| !matches!(ty.innermost(), Type::Any | Type::Custom(_));
    if let Some(ty) = function.return_type.as_ref().filter(|ty| !is_static(ty)) {
        return Err(function.error(format!("the return type {ty} is not a standard static type")));
    }
    if let Some((var, declared)) = function.assignments().find(|(var, _)| !types.get(*var).is_some_and(is_static)) {
        let name = &function.vars[var];
        return Err(function.error(match (types.get(var), declared) {
            (None, _) => format!("the type of `{name}` is not given and cannot be inferred"),
            (Some(ty), Some(declared)) if ty == declared => {
                format!("`{name}` has type {ty}, which is not a standard static type")
            }
            _ => format!("`{name}` has more than one type"),
        }));
    }
    for node in Node::all(function) {
        if let Some(fault) = first_fault(module, id, node, &types.typing(node, &context)) {
            return Err(match node {
                Node::Inst(inst) => module.error_at(id, inst, fault),
                Node::Phi(_) => function.error(fault),
            });
        }
    }
    Ok(types)
}

fn why_unknown(module: &Module, opcode: &str, funcs: &[crate::syntax::Name]) -> String {
    let mut imported = module.imports.iter().flat_map(|import| &import.functions);
    match (opcode, funcs) {
        ("call", [callee]) if imported.any(|it| it.local_name() == callee) => {
            format!("@{callee} is imported; run bril-link first")
        }
        ("call", [callee]) if module.functions.values().any(|it| it.name == *callee) => {
            format!("@{callee} is defined more than once")
        }
        ("call", [callee]) => {
            let names = module.functions.values().map(|it| it.name.as_str());
            format!("@{callee} is not defined{}", did_you_mean("@", callee, names))
        }
        ("const", _) => "the literal is not of a standard type".into(),
        _ => Op::unknown(opcode),
    }
}

fn first_fault(module: &Module, id: FuncId, node: Node, typing: &Typing) -> Option<String> {
    let op = typing.op.name();
    if let Node::Inst(inst) = node {
        let name = &module.functions[inst.callee().unwrap_or(id)].name;
        let faults = signature_faults(inst.op, name, typing.signature?, inst.args.len(), inst.dest.is_some());
        if let Some(fault) = faults.into_iter().next() {
            return Some(fault);
        }
        if let Some((value, ty)) = inst.as_constant().zip(typing.result).filter(|(value, ty)| value.ty() != **ty) {
            return Some(format!("the literal {} is not of type {ty}", value.to_literal()));
        }
    }
    typing.mismatches().into_iter().next().map(|mismatch| match mismatch {
        Mismatch::Result { found, due } => format!("the result of `{op}` is {due}, not {found}"),
        Mismatch::Operand { index, found, due } => {
            format!("`{}` has type {found}, but `{op}` needs {due}", module.functions[id].vars[node.operands()[index]])
        }
    })
}
