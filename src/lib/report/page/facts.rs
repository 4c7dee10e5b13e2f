//! The results of `bril-analyze` for the page's overlays, with blocks and lines by number.

use serde::Serialize;

use super::functions::{FunctionView, Library, Strings, Text};
use crate::report::{self, ByName, Constants, Counts, InOut, Reaching};
use crate::syntax::{Error, Name, Program};

/// What can grow as variables times blocks is left out of a function's overlay beyond this many entries.
const MAX_ENTRIES: usize = 200_000;

/// It is not even worked out for a function whose blocks times instructions exceed this.
const MAX_AREA: usize = 4_000_000;

/// An analysis's result for each function, or why there is none.
type ByFunction<T> = Vec<Found<T>>;

#[derive(Serialize)]
#[serde(untagged)]
enum Found<T> {
    Result(T),
    Excuse(String),
}

/// Lists of something for the start and the end of each block.
type AtEnds = Vec<[Vec<usize>; 2]>;

#[derive(Serialize)]
pub struct Facts {
    /// The immediate dominator of each block.
    dominators: ByFunction<Vec<Option<usize>>>,
    frontiers: ByFunction<Vec<Vec<usize>>>,
    loops: ByFunction<Vec<LoopView>>,
    live: ByFunction<AtEnds>,
    reaching: ByFunction<ReachingView>,
    constants: ByFunction<ConstantsView>,
    /// Variables, with their trailing zero bits.
    divisibility: ByFunction<Vec<(Text, u32)>>,
    /// How often each block ran.
    counts: ByFunction<Vec<u64>>,
}

#[derive(Serialize)]
struct LoopView {
    header: usize,
    depth: u32,
    blocks: Vec<usize>,
    latches: Vec<usize>,
}

#[derive(Serialize)]
struct ReachingView {
    /// The variable and line of each. A parameter has no line.
    definitions: Vec<(Text, Option<usize>)>,
    blocks: AtEnds,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ConstantsView {
    /// Lines, with their results.
    values: Vec<(usize, Text)>,
    never_run: Vec<usize>,
}

impl Facts {
    /// `program` is the first in `library`.
    pub fn of(program: &Program, counts: Option<&Counts>, library: &mut Library) -> Self {
        let mut strings = std::mem::take(&mut library.strings);
        let views: Vec<&FunctionView> = library.functions_of(0).map(|(_, view)| view).collect();
        let count = |(source, view): (&crate::syntax::Function, &&FunctionView)| {
            let Some(counts) = counts.and_then(|counts| counts.get(&source.name)) else {
                return Found::Excuse("no run was counted".into());
            };
            Found::Result(view.labels.iter().map(|label| counts.get(label).copied().unwrap_or(0)).collect())
        };
        let mut small = program.clone();
        for (function, _) in small.functions.iter_mut().zip(&views).filter(|(_, view)| is_vast(view)) {
            function.instrs.clear();
        }
        let facts = Self {
            dominators: by_function(&views, report::dominators(program), |view, tree| {
                Some(by_block(view, tree, |it| it.idom.as_ref().map(|label| block(view, label))))
            }),
            frontiers: by_function(&views, report::frontiers(program), |view, frontiers| {
                fits(frontiers.iter().map(|(_, it)| it.len())).then(|| by_block(view, frontiers, |it| blocks(view, it)))
            }),
            loops: by_function(&views, report::loops(&small), |view, found| {
                loops(view, found).filter(|_| !is_vast(view))
            }),
            live: by_function(&views, report::liveness(&small), |view, live| {
                at_ends(view, live, |name| strings.name(name))
            }),
            reaching: by_function(&views, report::reaching_definitions(&small), |view, found| {
                reaching(view, found, &mut strings)
            }),
            constants: by_function(&views, report::constants(program), |view, found| {
                Some(constants(view, found, &mut strings))
            }),
            divisibility: by_function(&views, report::divisibility(program), |_, zeros| {
                Some(zeros.iter().map(|(name, &zeros)| (strings.name(name), zeros)).collect())
            }),
            counts: program.functions.iter().zip(&views).map(count).collect(),
        };
        library.strings = strings;
        facts
    }
}

/// `convert` gives `None` for a result that is too large.
fn by_function<T, View>(
    views: &[&FunctionView],
    results: Result<ByName<T>, Error>,
    mut convert: impl FnMut(&FunctionView, &T) -> Option<View>,
) -> ByFunction<View> {
    let too_large = || Found::Excuse("the result is too large for a page; bril-analyze prints it".into());
    match results {
        Ok(results) => {
            let converted = views.iter().zip(results.iter()).map(|(view, (_, result))| convert(view, result));
            converted.map(|it| it.map_or_else(too_large, Found::Result)).collect()
        }
        Err(error) => views.iter().map(|_| Found::Excuse(error.to_string())).collect(),
    }
}

/// The analyses leave out unreachable blocks, which get the default.
fn by_block<T, View: Default>(
    view: &FunctionView,
    table: &ByName<T>,
    mut convert: impl FnMut(&T) -> View,
) -> Vec<View> {
    view.labels.iter().map(|label| table.get(label).map(&mut convert).unwrap_or_default()).collect()
}

fn is_vast(view: &FunctionView) -> bool {
    view.labels.len() * view.lines.len() > MAX_AREA
}

fn fits(sizes: impl Iterator<Item = usize>) -> bool {
    sizes.sum::<usize>() <= MAX_ENTRIES
}

fn block(view: &FunctionView, label: &Name) -> usize {
    view.labels.get_index_of(label).expect("the graph and the analyses label blocks alike")
}

fn blocks(view: &FunctionView, labels: &[Name]) -> Vec<usize> {
    labels.iter().map(|label| block(view, label)).collect()
}

fn loops(view: &FunctionView, loops: &ByName<report::Loop>) -> Option<Vec<LoopView>> {
    let convert = |(header, it): (&Name, &report::Loop)| LoopView {
        header: block(view, header),
        depth: it.depth,
        blocks: blocks(view, &it.blocks),
        latches: blocks(view, &it.latches),
    };
    fits(loops.iter().map(|(_, it)| it.blocks.len())).then(|| loops.iter().map(convert).collect())
}

fn at_ends<T>(view: &FunctionView, table: &ByName<InOut<T>>, mut number: impl FnMut(&T) -> usize) -> Option<AtEnds> {
    let convert = |it: &InOut<T>| [&it.at_start, &it.at_end].map(|items| items.iter().map(&mut number).collect());
    let sizes = table.iter().map(|(_, it)| it.at_start.len() + it.at_end.len());
    (fits(sizes) && !is_vast(view)).then(|| by_block(view, table, convert))
}

fn reaching(view: &FunctionView, found: &Reaching, strings: &mut Strings) -> Option<ReachingView> {
    let blocks = at_ends(view, &found.blocks, |&definition| definition)?;
    let definitions = found.definitions.iter().map(|it| (strings.name(&it.variable), it.index)).collect();
    Some(ReachingView { definitions, blocks })
}

fn constants(view: &FunctionView, found: &Constants, strings: &mut Strings) -> ConstantsView {
    let values = found.definitions.iter().filter_map(|it| Some((it.definition.index?, strings.add(&it.value))));
    ConstantsView { values: values.collect(), never_run: blocks(view, &found.never_run) }
}
