//! What the unit tests of several layers share: random control-flow graphs, the definitions of dominance taken
//! literally, and short ways to write and run a program.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::difftest::Random;
use crate::exec::{self, Engine, ErrorKind, Options};
use crate::syntax::Program;

pub fn parse(text: &str) -> Program {
    Program::from_text(text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// Compares as text, so that a difference can be read.
#[track_caller]
pub fn assert_program(actual: &Program, expected: &str) {
    let (actual, expected) = (actual.to_string(), parse(expected).to_string());
    assert!(actual == expected, "expected:\n{expected}\nbut got:\n{actual}");
}

/// What the reference engine prints, and the instruction count or the kind of error.
pub fn run(program: &Program, args: &[&str], options: Options) -> (String, Result<u64, ErrorKind>) {
    let mut output = Vec::new();
    let result = exec::run(program, args, &Options { engine: Some(Engine::Reference), ..options }, &mut output);
    (String::from_utf8(output).unwrap(), result.map(|outcome| outcome.instruction_count).map_err(|error| error.kind()))
}

/// The code of each Rust file under a path of the library, without its comments.
pub fn sources(path: &str) -> Vec<(String, String)> {
    let mut pending = vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("src/lib").join(path)];
    let mut sources = Vec::new();
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let text = fs::read_to_string(&path).unwrap();
            let code = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
            sources.push((path.display().to_string().replace('\\', "/"), code));
        }
    }
    assert!(!sources.is_empty(), "no code in {path}");
    sources
}

/// Whether the code has a path through, or imports, a module of this name.
pub fn mentions(code: &str, module: &str) -> bool {
    let in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    code.match_indices(module).any(|(start, _)| {
        let (before, after) = (&code[..start], &code[start + module.len()..]);
        let whole_word = !before.ends_with(in_name) && !after.starts_with(in_name);
        whole_word && (after.starts_with("::") || (before.ends_with("::") && !after.starts_with('(')))
    })
}

pub type Blocks = BTreeSet<usize>;

/// Block 0 is the entry. Any block may be unreachable, and any cycle may have several ways in.
#[derive(Debug)]
pub struct Graph {
    pub successors: Vec<Vec<usize>>,
}

impl Graph {
    pub fn random(random: &mut Random, max_blocks: usize) -> Self {
        let count = 2 + random.below(max_blocks - 1);
        let successors_of = |block: usize| {
            let degree = if block + 1 == count { random.pick(&[0, 0, 2]) } else { random.pick(&[1, 1, 1, 2, 2, 2, 2]) };
            let goes_on = |random: &mut Random, edge| block + 1 < count && random.chance([75, 15][edge]);
            let target = |edge| if goes_on(random, edge) { block + 1 } else { 1 + random.below(count - 1) };
            (0..degree).map(target).collect()
        };
        Self { successors: (0..count).map(successors_of).collect() }
    }

    /// `@main(seed: int)`, whose block `.bN` holds `body(N)`. Branches test `c`.
    pub fn program(&self, mut body: impl FnMut(usize) -> String) -> Program {
        let block = |(block, successors): (usize, &Vec<usize>)| {
            let exit = match successors[..] {
                [] => "ret;".into(),
                [next] if next == block + 1 && block % 2 == 0 => String::new(),
                [target] => format!("jmp .b{target};"),
                _ => format!("br c .b{} .b{};", successors[0], successors[1]),
            };
            format!(".b{block}: {} {exit}\n", body(block))
        };
        parse(&format!("@main(seed: int) {{ {} }}", self.successors.iter().enumerate().map(block).collect::<String>()))
    }

    /// The blocks that `start` reaches without entering `avoided`.
    pub fn reached_from(&self, start: usize, avoided: Option<usize>) -> Blocks {
        let mut reached = Blocks::new();
        let mut pending = vec![start];
        while let Some(block) = pending.pop() {
            if Some(block) != avoided && reached.insert(block) {
                pending.extend(&self.successors[block]);
            }
        }
        reached
    }

    pub fn reachable(&self) -> Blocks {
        self.reached_from(0, None)
    }

    /// The reachable ones.
    pub fn predecessors(&self, block: usize) -> Blocks {
        self.reachable().into_iter().filter(|&from| self.successors[from].contains(&block)).collect()
    }

    /// The blocks that would be out of reach without `block`.
    pub fn dominated_by(&self, block: usize) -> Blocks {
        &self.reachable() - &self.reached_from(0, Some(block))
    }

    pub fn frontier(&self, block: usize) -> Blocks {
        let dominated = self.dominated_by(block);
        let successors = dominated.iter().flat_map(|&from| self.successors[from].iter().copied());
        successors.filter(|&to| to == block || !dominated.contains(&to)).collect()
    }

    pub fn iterated_frontier(&self, blocks: &Blocks) -> Blocks {
        let mut joins = Blocks::new();
        let mut pending = Vec::from_iter(blocks.iter().copied());
        while let Some(block) = pending.pop() {
            pending.extend(self.frontier(block).into_iter().filter(|&join| joins.insert(join)));
        }
        joins
    }

    /// Whether a cycle remains once the back edges are gone.
    pub fn is_irreducible(&self) -> bool {
        let forward_edges = |(from, successors): (usize, &Vec<usize>)| {
            successors.iter().copied().filter(|&to| !self.dominated_by(to).contains(&from)).collect()
        };
        let forward = Self { successors: self.successors.iter().enumerate().map(forward_edges).collect() };
        let is_on_cycle = |&block: &usize| {
            forward.successors[block].iter().any(|&next| forward.reached_from(next, None).contains(&block))
        };
        self.reachable().iter().any(is_on_cycle)
    }
}
