//! Exit values: a counted loop that only adds things up is entered at its last trip, with its variables worked out
//! by formula.
//!
//! ```bril
//! @main {
//!   one: int = const 1;
//!   n: int = const 1000000;
//!   i: int = const 0;
//!   sum: int = const 0;
//! .top:
//!   sum: int = add sum i;
//!   i: int = add i one;
//!   more: bool = lt i n;
//!   br more .top .end;
//! .end:
//!   print sum;
//! }
//! ```
//!
//! The bound need not be a constant, but here it is, so `bril-opt --passes exit-values,sccp,dce,simplify-cfg` gives:
//!
//! ```bril
//! @main {
//!   sum: int = const 499999500000;
//!   print sum;
//! }
//! ```
//!
//! A *chain of recurrences* `{a, b, c}` is a value that starts at `a` and on each trip grows by `{b, c}`. An
//! invariant is `{a}`; above, `i` is `{0, 1}` and so `sum` is `{0, 0, 1}`. After `k` trips the value is
//! `a + b·C(k, 1) + c·C(k, 2)`, with binomial coefficients. That is an identity of sums and products, so it survives
//! wrapping, provided that the divisions inside `C` are done with care.
//!
//! Only trips that are sure to go round again are skipped. The last one runs as written, so it makes whatever else is
//! read afterwards, and a loop that would have wrapped around and gone on for ever still does.
//!
//! Bachmann, Wang and Zima, *Chains of recurrences*, 1994. LLVM calls it scalar evolution.

use rustc_hash::{FxHashMap, FxHashSet};

use super::copying::Arithmetic;
use super::trip_count::{CountedLoop, Test};
use crate::analysis::Definitions;
use crate::ir::{BlockData, Constant, Function, Inst, Op, Var};
use crate::passes::context::Context;
use crate::passes::scalar::dce::is_observable;

/// A sum of squares has four terms.
const MAX_TERMS: usize = 4;
const MAX_LOOP_SIZE: usize = 32;

/// The number that gives 1 when multiplied by 3, with wrapping, in two parts that `brili` can read.
const THIRD: [i64; 2] = [0xAAAA_AAAA_AAAA_A800_u64 as i64, 0x2AB];

type Chain = Vec<Var>;

/// A number of trips. One that is too great for an `int` looks negative, which is harmless until it is divided.
struct Count {
    var: Var,
    fits: bool,
}

pub(crate) fn skip_to_last_trip(function: &mut Function, context: &mut Context) -> usize {
    let graph = context.graph_with_preheaders(function);
    if graph.loops().all.is_empty() {
        return 0;
    }
    let definitions = Definitions::of(function);
    let is_idle = |inst: &Inst| !is_observable(inst, inst.args.last().and_then(|&var| definitions[var].constant));
    let mut changes = 0;
    for id in graph.innermost_loops() {
        let &[block] = graph.parts(id) else { continue };
        let data = &function.blocks[block];
        if data.phis.len() + data.body.len() > MAX_LOOP_SIZE || !data.body.iter().all(is_idle) {
            continue;
        }
        let Some(counted) = CountedLoop::of(function, &graph, &definitions, id) else { continue };
        let (data, is_guarded) = (data.clone(), counted.is_guarded(function, &graph, &definitions));
        let mut code = Arithmetic::new(function, "formula");
        let Some(chains) = chains_of_phis(&data, &counted, &definitions, &mut code) else { continue };
        let terms = chains.iter().map(Vec::len).max().unwrap_or(0);
        let Some(skipped) = trips_to_skip(&counted, is_guarded, &definitions, &mut code) else { continue };
        let binomials = binomials(skipped, terms, &mut code);
        let value_of = |chain: &Chain| {
            chain[1..].iter().zip(&binomials).fold(chain[0], |sum, (&factor, &binomial)| {
                let term = code.op(Op::Mul, factor, binomial);
                code.op(Op::Add, sum, term)
            })
        };
        let values: Vec<Var> = chains.iter().map(value_of).collect();
        let mut code = code.code;
        function.blocks[counted.preheader].body.append(&mut code);
        for (phi, value) in function.blocks[block].phis.iter_mut().zip(values) {
            phi.inputs.iter_mut().filter(|(from, _)| *from == counted.preheader).for_each(|input| input.1 = value);
        }
        if counted.surely_ends(&definitions) {
            function.blocks[block].go_to(counted.exit);
        }
        changes += 1;
    }
    if changes > 0 {
        function.remove_unreachable_blocks();
    }
    changes
}

/// How many trips pass the test before one fails it or the counter wraps.
fn trips_to_skip(
    counted: &CountedLoop,
    is_guarded: bool,
    definitions: &Definitions,
    code: &mut Arithmetic,
) -> Option<Count> {
    if let Some(trips) = counted.trips(definitions) {
        return (trips > 1 && Constant::Int(trips - 1).is_portable())
            .then(|| Count { var: code.int(trips - 1), fits: true });
    }
    let [low, high] = counted.ascending(counted.start, counted.bound);
    let (stride, tests_next) = (counted.step.abs(), counted.lead != 0);
    let fits = is_guarded && definitions.int(low).is_some_and(|low| low >= 0);
    let is_known = match counted.test {
        Test::Short => is_guarded,
        Test::ShortOrAt => is_guarded && tests_next,
        Test::NotAt => stride == 1,
    };
    if !is_known || !fits && stride > 1 {
        return None;
    }
    let distance = code.op(Op::Sub, high, low);
    let farthest_passing = code.op_int(Op::Sub, distance, (counted.test != Test::ShortOrAt).into());
    let steps = code.op_int(Op::Div, farthest_passing, stride);
    Some(Count { var: code.op_int(Op::Add, steps, (!tests_next).into()), fits })
}

/// `C(k, 1)`, `C(k, 2)` and so on, as many as a chain of this many terms needs.
fn binomials(Count { var: k, fits }: Count, terms: usize, code: &mut Arithmetic) -> Vec<Var> {
    let mut binomials = vec![k];
    if terms > 2 {
        // `k·(k - 1)` may wrap, so whichever is even is halved first. The other is `2·(k - k/2) - 1`.
        let half = if fits {
            code.op_int(Op::Div, k, 2)
        } else {
            // `k - 2^63` does fit.
            let lowered = code.op_int(Op::Add, k, i64::MIN);
            let half = code.op_int(Op::Div, lowered, 2);
            code.op_int(Op::Add, half, 1 << 62)
        };
        let rest = code.op(Op::Sub, k, half);
        let even = code.op(Op::Add, rest, rest);
        let odd = code.op_int(Op::Sub, even, 1);
        let mut pairs = code.op(Op::Mul, half, odd);
        if !fits {
            // Halving a negative number rounds up. Just then `odd` is `k - 2`, and the product is one too few.
            let gap = code.op(Op::Sub, k, odd);
            let missing = code.op_int(Op::Div, gap, 2);
            pairs = code.op(Op::Add, pairs, missing);
        }
        binomials.push(pairs);
    }
    if terms > 3 {
        let factor = code.op_int(Op::Sub, k, 2);
        let (thrice, high) = (code.op(Op::Mul, binomials[1], factor), code.int(THIRD[0]));
        let third = code.op_int(Op::Add, high, THIRD[1]);
        binomials.push(code.op(Op::Mul, thrice, third));
    }
    binomials
}

/// A chain for each phi of a loop of one block. Each sweep finds those that depend only on the ones found before.
fn chains_of_phis(
    data: &BlockData,
    counted: &CountedLoop,
    definitions: &Definitions,
    code: &mut Arithmetic,
) -> Option<Vec<Chain>> {
    let inside: FxHashSet<Var> =
        data.phis.iter().map(|phi| phi.dest).chain(data.body.iter().filter_map(|it| it.dest)).collect();
    let invariants = data.body.iter().flat_map(|inst| inst.args.iter()).filter(|var| !inside.contains(var));
    let mut chains: FxHashMap<Var, Chain> = invariants.map(|&var| (var, vec![var])).collect();
    for _ in 1..MAX_TERMS {
        for (inst, dest) in data.body.iter().filter_map(|inst| Some((inst, inst.dest?))) {
            let chain = match (inst.as_constant(), &inst.args[..]) {
                _ if chains.contains_key(&dest) => None,
                (Some(Constant::Int(number)), _) => Some(vec![code.int(number)]),
                (_, [a, b]) => chains.get(a).zip(chains.get(b)).and_then(|(a, b)| combine(inst.op, a, b, code)),
                _ => None,
            };
            chains.extend(chain.map(|chain| (dest, chain)));
        }
        for phi in &data.phis {
            if !chains.contains_key(&phi.dest)
                && let Some(growth) = growth(phi.dest, phi.input_from(counted.latch)?, &chains, definitions, code)
            {
                chains.insert(phi.dest, [&[phi.input_from(counted.preheader)?], &growth[..]].concat());
            }
        }
    }
    data.phis.iter().map(|phi| chains.remove(&phi.dest).filter(|chain| chain.len() <= MAX_TERMS)).collect()
}

/// `next - current`, if `next` is made from `current` by adding and subtracting chains.
fn growth(
    current: Var,
    mut next: Var,
    chains: &FxHashMap<Var, Chain>,
    definitions: &Definitions,
    code: &mut Arithmetic,
) -> Option<Chain> {
    let mut total = vec![code.int(0)];
    for _ in 0..MAX_LOOP_SIZE {
        let made = &definitions[next];
        let (op, earlier, added) = match (made.op?, made.args) {
            (Op::Add, [a, b]) if chains.contains_key(&a) => (Op::Add, b, a),
            (op @ (Op::Add | Op::Sub), [a, b]) => (op, a, b),
            _ => return None,
        };
        total = combine(op, &total, chains.get(&added)?, code)?;
        if earlier == current {
            return Some(total);
        }
        next = earlier;
    }
    None
}

/// The chain of `op a b`.
fn combine(op: Op, a: &[Var], b: &[Var], code: &mut Arithmetic) -> Option<Chain> {
    Some(match (op, a, b) {
        (Op::Add | Op::Sub, ..) => {
            let zero = code.int(0);
            let term = |chain: &[Var], index: usize| chain.get(index).copied().unwrap_or(zero);
            (0..a.len().max(b.len())).map(|index| code.op(op, term(a, index), term(b, index))).collect()
        }
        (Op::Mul, &[factor], chain) | (Op::Mul, chain, &[factor]) => {
            chain.iter().map(|&term| code.op(Op::Mul, factor, term)).collect()
        }
        // (a + bk)(c + dk) = ac + (ad + bc + bd)·k + 2bd·C(k, 2)
        (Op::Mul, &[a, b], &[c, d]) => {
            let [ac, ad, bc, bd] = [(a, c), (a, d), (b, c), (b, d)].map(|(x, y)| code.op(Op::Mul, x, y));
            let mixed = code.op(Op::Add, ad, bc);
            vec![ac, code.op(Op::Add, mixed, bd), code.op(Op::Add, bd, bd)]
        }
        _ => return None,
    })
}
