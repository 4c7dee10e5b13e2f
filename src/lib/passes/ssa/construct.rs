//! SSA construction: give each assignment a variable of its own, and where assignments meet, let a phi choose.
//!
//! ```bril
//! @main(c: bool) {
//! .top:
//!   x: int = const 1;
//!   br c .then .join;
//! .then:
//!   x: int = const 2;
//! .join:
//!   print x;
//! }
//! ```
//!
//! `to-ssa` gives:
//!
//! ```bril
//! @main(c: bool) {
//! .top:
//!   x: int = const 1;
//!   br c .then .join;
//! .then:
//!   x.1: int = const 2;
//! .join:
//!   x.2: int = phi x .top x.1 .then;
//!   print x.2;
//! }
//! ```
//!
//! The textbook does it in two steps, placing phis and then renaming (Cytron, Ferrante, Rosen, Wegman and Zadeck,
//! *Efficiently Computing Static Single Assignment Form*, 1991). Here `analysis/phi_placement.rs` does the first, and
//! `analysis/value_graph.rs` uses it to say which assignment or *merge* each read sees. What is left is to write that
//! down: a variable for each value, and a phi for each merge. It is right because every read then names the very
//! value that it would have found in the old variable.
//!
//! `set` and `get` are copies to and from a shadow variable. They are *folded*: their readers read the source
//! instead, and the merges of the shadow become the phis that the two stood for.

use cranelift_entity::{EntitySet, SecondaryMap};
use indexmap::IndexMap;

use super::speculation::{self, Originals};
use super::{Placement, placeholders};
use crate::analysis::{
    Cfg, Dominators, Groups, Invariants, Signatures, Source, SsaValue, ValueGraph, VarTypes, infer_types, verify,
};
use crate::ir::{Block, ENTRY, Function, Inst, Op, Phi, Var};
use crate::syntax::{Error, Type};

/// Converts any function to strict SSA, and says how many `undef`s now open its entry block.
pub(crate) fn construct(
    function: &mut Function,
    signatures: &Signatures,
    placement: Placement,
) -> Result<usize, Error> {
    // A variable that is read may be declared only in a block that nothing reaches.
    let declared = VarTypes::declared(function);
    function.remove_unreachable_blocks();
    let types = VarTypes::of(function, signatures).or(declared);
    let originals = speculation::rewrite(function)?;
    let stand_ins = rename(function, placement, &originals, &types, |function| infer_types(function, signatures));
    debug_assert_eq!(verify(function, Invariants::StrictSsa), Ok(()), "in @{}", function.name);
    Ok(stand_ins)
}

/// Restores strict SSA after a pass has copied code, so that some variables are assigned twice.
pub(crate) fn repair(function: &mut Function) {
    // Inference has run already, so a new phi is left without a type only if its variable has none or `any`.
    let keep_dynamic =
        |function: &mut Function| function.phis_mut().for_each(|phi| _ = phi.ty.get_or_insert(Type::Any));
    rename(function, Placement::Pruned, &Originals::new(), &VarTypes::declared(function), keep_dynamic);
}

fn rename(
    function: &mut Function,
    placement: Placement,
    originals: &Originals,
    types: &VarTypes,
    complete_types: impl FnOnce(&mut Function),
) -> usize {
    let cfg = Cfg::of(function);
    let dominators = Dominators::of(&cfg);
    let graph = match placement {
        Placement::Pruned => ValueGraph::of(function, &cfg, &dominators),
        Placement::Minimal => ValueGraph::unpruned(function, &cfg, &dominators),
    };

    // The graph now keeps speculative drafts apart, so they can go by the name and type of their originals again.
    let original = |var: Var| originals[var].unwrap_or(var);
    if !originals.is_empty() {
        function.replace_vars(original);
    }

    let mut renamer = Renamer { graph: &graph, cfg: &cfg, names: SecondaryMap::new() };
    let merges = renamer.merges_to_keep(function, placement, original);
    renamer.name_values(function, &merges);
    renamer.name_copies(function, &dominators);
    let mut stand_ins = StandIns::default();
    // Which stand-in a phi needs depends on its type, which may be known only after renaming.
    let undefined = function.vars.push("undefined".into());
    for block in function.blocks.keys() {
        renamer.rewrite_phis(function, block, &merges[block], types, undefined);
        renamer.rewrite_insts(function, block, types, &mut stand_ins);
    }
    complete_types(function);
    stand_ins.define(function, undefined)
}

struct Renamer<'a> {
    graph: &'a ValueGraph,
    cfg: &'a Cfg,
    /// The variable that holds each value, or `None` if the value is undefined.
    names: SecondaryMap<SsaValue, Option<Var>>,
}

/// `speculate` and `commit` are by now the copies to and from drafts.
fn is_folded(inst: &Inst) -> bool {
    matches!(inst.op, Op::Set | Op::Get | Op::Undef | Op::Speculate | Op::Commit)
}

impl Renamer<'_> {
    /// A merge that only a folded copy reads may have no reader left. A `get` keeps its merge, as a phi stays a phi.
    fn merges_to_keep(
        &self,
        function: &Function,
        placement: Placement,
        original: impl Fn(Var) -> Var,
    ) -> Groups<Block, (SsaValue, Var)> {
        let stays = |&value: &SsaValue| match self.graph.instruction(value, function) {
            Some(inst) => inst.op == Op::Get || !is_folded(inst),
            None => placement == Placement::Minimal || matches!(self.graph.source(value), Source::Phi(..)),
        };
        let needed = self.graph.needed_by(self.graph.values().filter(stays));
        let merge = |value| match self.graph.source(value) {
            Source::Merge(block, var) if needed.contains(value) => Some((block, (value, original(var)))),
            _ => None,
        };
        self.graph.values().filter_map(merge).collect()
    }

    /// The first assignment in the text keeps its variable, and each later one gets a new version.
    fn name_values(&mut self, function: &mut Function, merges: &Groups<Block, (SsaValue, Var)>) {
        let graph = self.graph;
        let mut assignments: Vec<(SsaValue, Var)> =
            function.params.iter().enumerate().map(|(index, param)| (graph.param(index), param.var)).collect();
        for (block, data) in function.blocks.iter() {
            assignments.extend(&merges[block]);
            assignments.extend(data.phis.iter().enumerate().map(|(index, phi)| (graph.phi(block, index), phi.dest)));
            let kept = data.insts().enumerate().filter(|(_, inst)| !is_folded(inst));
            assignments.extend(kept.filter_map(|(index, inst)| Some((graph.inst(block, index), inst.dest?))));
        }
        let mut taken = EntitySet::with_capacity(function.vars.len());
        for (value, var) in assignments {
            self.names[value] = Some(if taken.insert(var) { var } else { function.new_version(var) });
        }
        for (index, param) in function.params.iter_mut().enumerate() {
            param.var = self.names[graph.param(index)].unwrap_or(param.var);
        }
    }

    /// A folded copy goes by the name of its source, which in this order has been named already.
    fn name_copies(&mut self, function: &Function, dominators: &Dominators) {
        for &block in dominators.preorder() {
            for (index, inst) in function.blocks[block].body.iter().enumerate() {
                if is_folded(inst) {
                    let value = self.graph.inst(block, index);
                    self.names[value] = self.graph.inputs(value).first().and_then(|&source| self.names[source]);
                }
            }
        }
    }

    fn rewrite_phis(
        &self,
        function: &mut Function,
        block: Block,
        merges: &[(SsaValue, Var)],
        types: &VarTypes,
        undefined: Var,
    ) {
        let name = |value: SsaValue| self.names[value].unwrap_or(undefined);
        let predecessors = self.cfg.predecessors(block);
        let phis = &mut function.blocks[block].phis;
        for (index, phi) in phis.iter_mut().enumerate() {
            let value = self.graph.phi(block, index);
            phi.dest = name(value);
            phi.inputs.iter_mut().zip(self.graph.inputs(value)).for_each(|((_, var), &input)| *var = name(input));
            if phi.inputs.len() < predecessors.len() {
                let given: rustc_hash::FxHashSet<Block> = phi.inputs.iter().map(|(from, _)| *from).collect();
                let missing = predecessors.iter().filter(|from| !given.contains(from));
                phi.inputs.extend(missing.map(|&from| (from, undefined)));
            }
        }
        let new_phi = |&(value, var): &(SsaValue, Var)| {
            let inputs = predecessors.iter().zip(self.graph.inputs(value)).map(|(&from, &input)| (from, name(input)));
            // A variable with two types may have just one here, which inference will find.
            Phi::new(name(value), types.get(var).filter(|ty| **ty != Type::Any).cloned(), inputs.collect())
        };
        phis.reserve_exact(merges.len());
        phis.splice(..0, merges.iter().map(new_phi));
    }

    fn rewrite_insts(&self, function: &mut Function, block: Block, types: &VarTypes, stand_ins: &mut StandIns) {
        let Function { blocks, vars, .. } = function;
        let mut values = (0..).map(|index| self.graph.inst(block, index));
        let mut rewrite = |inst: &mut Inst| {
            let value = values.next().expect("the range has no end");
            if is_folded(inst) {
                return false;
            }
            inst.dest = self.names[value];
            for (arg, &input) in inst.args.iter_mut().zip(self.graph.inputs(value)) {
                *arg = self.names[input].unwrap_or_else(|| stand_ins.of_type(types.get(*arg), vars));
            }
            true
        };
        blocks[block].body.retain_mut(&mut rewrite);
        rewrite(&mut blocks[block].exit);
    }
}

/// One `undef` variable for each type that needs one.
#[derive(Default)]
struct StandIns(IndexMap<Type, Var, rustc_hash::FxBuildHasher>);

impl StandIns {
    fn of_type(&mut self, ty: Option<&Type>, vars: &mut cranelift_entity::PrimaryMap<Var, crate::syntax::Name>) -> Var {
        let ty = ty.unwrap_or(&Type::Any);
        *self.0.entry(ty.clone()).or_insert_with(|| vars.push(placeholders::name_for(ty)))
    }

    /// Passes a stand-in wherever a phi has `undefined` as an input, and defines them all.
    fn define(mut self, function: &mut Function, undefined: Var) -> usize {
        for phi in function.blocks.values_mut().flat_map(|block| &mut block.phis) {
            for (_, input) in phi.inputs.iter_mut().filter(|(_, input)| *input == undefined) {
                *input = self.of_type(phi.ty.as_ref(), &mut function.vars);
            }
        }
        let count = self.0.len();
        function.blocks[ENTRY]
            .body
            .splice(..0, self.0.into_iter().map(|(ty, var)| Inst::assign(var, ty, Op::Undef, &[])));
        count
    }
}
