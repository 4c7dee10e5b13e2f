//! Guesses at what was meant, to end an error message with. Each is empty when there is no good guess.

use super::{Instruction, Spelled};

/// "; did you mean `.loop`?", for the candidate nearest to `name`. The sigil is `@`, `.` or nothing.
pub(crate) fn did_you_mean<'a>(sigil: &str, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    nearest(name, candidates).map_or_else(String::new, |it| format!("; did you mean `{sigil}{}`?", Spelled(it)))
}

/// The candidate that the fewest slips of the keyboard turn into `name`, allowing one slip in three letters.
fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // A checker may have a fault to explain on every line of a huge function, so the work for each is bounded.
    const MOST_CANDIDATES: usize = 500;
    const LONGEST_NAME: usize = 64;
    if name.len() > LONGEST_NAME {
        return None;
    }
    let (allowed, lowered) = ((name.chars().count() + 1) / 3, name.to_lowercase());
    let candidates = candidates.into_iter().take(MOST_CANDIDATES);
    let plausible = candidates.filter(|it| *it != name && it.len().abs_diff(name.len()) <= allowed);
    let distances = plausible.map(|it| (strsim::osa_distance(&lowered, &it.to_lowercase()), it));
    distances.filter(|(distance, _)| *distance <= allowed).min().map(|(_, it)| it)
}

/// Explains `jmp loop;` and `call f x;`, where a label without its dot or a function without its `@` was read as a
/// variable. `labels` and `funcs` are how many of each the operation takes.
pub(crate) fn missing_sigil(instruction: &Instruction, labels: usize, funcs: usize) -> String {
    let missing_labels = labels.saturating_sub(instruction.labels.len());
    let first_label = instruction.args.len().checked_sub(missing_labels).and_then(|index| instruction.args.get(index));
    match (first_label, instruction.args.first()) {
        (Some(name), _) => format!("; a label is written with a dot, as in `.{}`", Spelled(name)),
        (_, Some(name)) if instruction.funcs.len() < funcs => {
            format!("; a function is written with `@`, as in `@{}`", Spelled(name))
        }
        _ => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_near_name_is_suggested() {
        let names = ["count", "counter", "total", "i", "N"];
        assert_eq!(did_you_mean("", "cuont", names), "; did you mean `count`?");
        assert_eq!(did_you_mean(".", "totals", names), "; did you mean `.total`?");
        assert_eq!(nearest("n", names), Some("N"));
        for far in ["j", "sum", "i"] {
            assert_eq!(nearest(far, names), None);
        }
    }

    #[test]
    fn a_forgotten_sigil_is_explained() {
        assert!(missing_sigil(&Instruction::effect("br", ["c", "yes", "no"]), 2, 0).ends_with("`.yes`"));
        assert!(missing_sigil(&Instruction::effect("call", ["f", "x"]), 0, 1).ends_with("`@f`"));
        assert_eq!(missing_sigil(&Instruction::effect("br", ["c"]), 2, 0), "");
        assert_eq!(missing_sigil(&Instruction::effect("add", ["x"]), 0, 0), "");
    }
}
