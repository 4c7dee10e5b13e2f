//! The normal form against real evaluation: build a random term and work out its value step by step, then work out
//! the value of what the rules made of it.

use crate::difftest::Random;
use crate::ir::Constant::{Bool, Char, Float, Int};
use crate::ir::{Constant, Op, evaluate};
use crate::prove::terms::{Head, Sort, Substitution, Term, Terms};

const INTS: [i64; 12] = [0, 1, -1, 2, -2, 63, 64, 97, i64::MAX, i64::MIN, 1 << 32, i64::MIN + 1];
const FLOATS: [f64; 9] = [0.0, -0.0, 1.0, 2.0, 0.1, 1e308, 5e-324, f64::NEG_INFINITY, f64::NAN];

fn extreme(random: &mut Random, kind: usize) -> Constant {
    match kind % 6 {
        0 | 1 => Int(random.pick(&INTS)),
        2 | 3 => Float(random.pick(&FLOATS)),
        4 => Bool(random.chance(50)),
        _ => Char(random.pick(&['\0', 'a', '\u{10ffff}'])),
    }
}

/// What a term means, worked out with no help from the rules.
fn value_of(terms: &Terms, term: Term, symbols: &[(Term, Constant)]) -> Constant {
    let (head, operands) = terms.parts(term);
    let values: Vec<Constant> = operands.iter().map(|&it| value_of(terms, it, symbols)).collect();
    let apply = |op, a, b| evaluate(op, &[a, b]).unwrap();
    match head {
        Head::Constant(constant) => constant,
        Head::Symbol(..) => symbols.iter().find(|(symbol, _)| *symbol == term).unwrap().1,
        Head::Sum => values.chunks(2).fold(Int(0), |sum, it| apply(Op::Add, sum, apply(Op::Mul, it[0], it[1]))),
        Head::Product => values.iter().fold(Int(1), |product, &it| apply(Op::Mul, product, it)),
        Head::Op(op) => evaluate(op, &values).unwrap(),
        other => panic!("no plain operation gives {other:?}"),
    }
}

/// Which bits a computed NaN has is unspecified.
fn canonical(value: Constant) -> Constant {
    if matches!(value, Float(number) if number.is_nan()) { Float(f64::NAN) } else { value }
}

#[test]
fn the_normal_form_has_the_value_of_the_term() {
    let mut checked = std::collections::HashSet::new();
    for seed in 0..1200 {
        let (random, mut terms) = (&mut Random::new(seed, 0), Terms::new());
        let (mut pool, mut substitution) = (Vec::new(), Substitution::default());
        for kind in 0..12 {
            let value = extreme(random, kind);
            let constant = terms.constant(value);
            let term = if kind < 6 { terms.symbol(Sort::of(&value.ty())) } else { constant };
            substitution.bind(&terms, term, constant);
            pool.push((term, value));
        }
        let symbols = pool[..6].to_vec();
        // A few operations, used again and again, meet their own results more often than all of them would.
        let ops = [(); 5].map(|()| random.pick(Op::ALL));
        for _ in 0..24 {
            let op =
                if random.chance(70) { random.pick(&ops) } else { random.pick(&[Op::Add, Op::Sub, Op::Mul, Op::Not]) };
            let t = random.pick(&pool).1.ty();
            let operand = |slot: &crate::ir::Slot| {
                let ty = slot.resolve(Some(&t));
                random.pick_recent(&pool.iter().copied().filter(|it| Some(it.1.ty()) == ty).collect::<Vec<_>>())
            };
            let operands: Option<Vec<_>> = op.info().operands.unwrap_or_default().iter().map(operand).collect();
            let (operands, values): (Vec<_>, Vec<_>) = operands.unwrap_or_default().into_iter().unzip();
            let shows_nan = op == Op::FloatToBits && matches!(values[0], Float(number) if number.is_nan());
            let Some(expected) = evaluate(op, &values).ok().filter(|_| op != Op::Id && !shows_nan) else { continue };
            let term = terms.operation(op, &operands);
            let substituted = substitution.apply(&mut terms, term);
            for actual in [term, substituted].map(|term| value_of(&terms, term, &symbols)) {
                assert_eq!(canonical(actual), canonical(expected), "seed {seed}: {op:?} {values:?}");
            }
            pool.push((term, expected));
            checked.insert(op);
        }
    }
    let is_plain = |op: &&Op| op.info().result.is_some_and(|slot| slot.resolve(None).is_some());
    assert_eq!(Op::ALL.iter().filter(is_plain).find(|op| !checked.contains(op)), None);
}
