//! Runs the examples in the headers of the files under `passes/`, so that they stay true.
//!
//! An example is a `bril` block, then prose with a command in backquotes, then a `bril` block with the exact result.

use std::path::Path;

use walkdir::WalkDir;

use crate::Program;
use crate::passes::{Form, Pass, Placement, dce, from_ssa, run_passes, to_ssa};
use crate::testing::parse;

const TOOLS: [&str; 4] = ["bril-opt", "to-ssa", "from-ssa", "dce"];

/// The input, the command and the output of each example in a source file.
fn examples(source: &str) -> Vec<[String; 3]> {
    let header: Vec<&str> = source.lines().map_while(|line| line.strip_prefix("//!")).collect();
    let header = header.join("\n");
    let blocks: Vec<(&str, &str)> = header.split("```bril").skip(1).map(|it| it.split_once("```").unwrap()).collect();
    let example = |pair: &[(&str, &str)]| {
        let &[(input, prose), (output, _)] = pair else { panic!("an example has no result:\n{}", pair[0].0) };
        let mut quoted = prose.split('`').skip(1).step_by(2);
        let command = quoted.find(|it| it.split_whitespace().next().is_some_and(|tool| TOOLS.contains(&tool)));
        [input, command.unwrap_or_else(|| panic!("no command in:{prose}")), output].map(String::from)
    };
    blocks.chunks(2).map(example).collect()
}

/// Notes the pass that the command is an example of: any that changes something.
fn apply(program: Program, command: &str, shown: &mut Vec<&'static str>) -> Program {
    let result = match command.split_whitespace().collect::<Vec<_>>()[..] {
        ["to-ssa"] => to_ssa(program, Form::Phi, Placement::Pruned),
        ["to-ssa", "--form", "set-get"] => to_ssa(program, Form::SetGet, Placement::Pruned),
        ["from-ssa"] => from_ssa(program),
        ["dce"] => dce(program),
        ["bril-opt", "--passes", names] => {
            let passes: Vec<_> = names.split(',').map(|name| Pass::named(name).unwrap()).collect();
            run_passes(program, &passes, |step| shown.extend((step.changes() > 0).then(|| step.pass().name())))
        }
        _ => panic!("this test does not know `{command}`"),
    };
    result.unwrap()
}

#[test]
fn every_example_is_true_and_every_pass_has_one() {
    let (mut shown, mut wrong, mut files) = (Vec::new(), String::new(), Vec::new());
    for entry in WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("src/lib/passes")) {
        let path = entry.unwrap().into_path();
        if path.extension().is_none_or(|it| it != "rs") {
            continue;
        }
        for [input, command, output] in examples(&std::fs::read_to_string(&path).unwrap()) {
            let actual = command.split('|').fold(parse(&input), |program, stage| apply(program, stage, &mut shown));
            if actual.to_string() != parse(&output).to_string() {
                wrong += &format!("in {}, `{command}` gives:\n{actual}\n", path.display());
            }
            files.push(path.file_stem().unwrap().to_string_lossy().into_owned());
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
    // A row of the table names its file, as in `sccp::propagate`.
    let table = include_str!("../pipeline.rs");
    for name in Pass::all().iter().map(Pass::name) {
        let row = table.lines().find(|line| line.trim().starts_with(&format!("pass(\"{name}\", Run::"))).unwrap();
        let has_example = files.iter().any(|file| row.split(['(', ' ']).any(|it| it.starts_with(&format!("{file}::"))));
        assert!(
            has_example && shown.contains(&name),
            "the header of `{name}` has no example in which it does anything"
        );
    }
}
