//! The ways in which a proof of one function is attempted, in order. They differ only in what they guess.

pub struct Tactic {
    /// Where values are equal only because a loop's first trips had small numbers in them, trust how they were
    /// computed: `i * i` is not `i`, though it is for 0 and 1.
    pub trusts_recipes: bool,
    /// Guess that values which change steadily keep in step with a counter, and restate facts about them.
    pub relates: bool,
    /// Go straight through branches whose way is known, as a pass that unrolls loops has.
    pub unrolls: bool,
    /// Step into a call that AFTER may yet make.
    pub steps_in_early: bool,
}

const PLAIN: Tactic = Tactic { trusts_recipes: true, relates: false, unrolls: false, steps_in_early: false };

pub const TACTICS: &[Tactic] = &[
    PLAIN,
    Tactic { relates: true, steps_in_early: true, ..PLAIN },
    Tactic { trusts_recipes: false, ..PLAIN },
    Tactic { unrolls: true, ..PLAIN },
    Tactic { trusts_recipes: false, relates: true, unrolls: true, steps_in_early: true },
];
