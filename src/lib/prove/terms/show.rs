//! A term in words, for a report: `2*i + 1`, `load(ptradd(a, i))`. Deep and long parts are left out.

use rustc_hash::FxHashMap;

use super::{Head, Term, Terms};
use crate::ir::{Constant, Op};

const MAX_DEPTH: usize = 4;
const MAX_LENGTH: usize = 160;

impl Terms {
    /// `names` says what to call the unknowns.
    pub fn show(&self, term: Term, names: &FxHashMap<Term, String>) -> String {
        let mut text = self.spell(term, names, 0);
        if text.len() > MAX_LENGTH {
            text.truncate(text.floor_char_boundary(MAX_LENGTH));
            text.push('…');
        }
        text
    }

    fn spell(&self, term: Term, names: &FxHashMap<Term, String>, depth: usize) -> String {
        let (head, operands) = self.parts(term);
        let inner = |term: Term| self.spell(term, names, depth + 1);
        let list = |terms: &[Term], gap| terms.iter().map(|&it| inner(it)).collect::<Vec<_>>().join(gap);
        match head {
            Head::Constant(Constant::Float(number)) => format!("{number:?}"),
            Head::Constant(constant) => constant.to_literal().to_string(),
            Head::Unassigned => "nothing".into(),
            Head::Undef => "undef".into(),
            Head::Null => "null".into(),
            Head::Dangling => "a freed pointer".into(),
            Head::Input(..) | Head::Symbol(..) | Head::Region(..) | Head::Returned(_) if names.contains_key(&term) => {
                names[&term].clone()
            }
            Head::Input(..) | Head::Symbol(..) => format!("?{}", term.0),
            Head::Region(..) => format!("region?{}", term.0),
            Head::Returned(_) => format!("result?{}", term.0),
            Head::Cast(_) => self.spell(operands[0], names, depth),
            _ if depth > MAX_DEPTH => "…".into(),
            Head::Sum => {
                let mut monomials: Vec<_> = self.monomials(operands).collect();
                monomials.sort_by_key(|&(monomial, coefficient)| (monomial == Term::ONE, coefficient < 0));
                let spelled = monomials.into_iter().map(|monomial| match monomial {
                    (Term::ONE, number) => number.to_string(),
                    (monomial, 1) => inner(monomial),
                    (monomial, -1) => format!("-{}", inner(monomial)),
                    (monomial, times) => format!("{times}*{}", inner(monomial)),
                });
                spelled.collect::<Vec<_>>().join(" + ").replace("+ -", "- ")
            }
            Head::Product => list(operands, "*"),
            Head::Op(Op::Load) => format!("load({}) from memory?{}", inner(operands[1]), operands[0].0),
            Head::Op(op) => format!("{}({})", op.name(), list(operands, ", ")),
            Head::Has(_) => format!("{} is defined and of the right type", inner(operands[0])),
            Head::SameType => format!("{} have one type", list(operands, " and ")),
            Head::IsCharacter => format!("{} is a code point", inner(operands[0])),
            Head::Returns => "the call returns".into(),
            Head::Readable => format!("{} can be read", inner(operands[1])),
            Head::Called(_) | Head::Splice => format!("memory?{}", term.0),
        }
    }
}
