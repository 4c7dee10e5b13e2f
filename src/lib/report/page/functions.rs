//! The functions that a page shows, as text and as graphs. A pass leaves most lines and many functions as they were,
//! so each is stored once and referred to by number.

use std::fmt::Display;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;
use serde::{Serialize, Serializer};

use crate::ir::{self, Module};
use crate::report::graph::{Graph, Node, Picture, instructions, signature, visible};
use crate::report::svg::layout::{Layouts, Rectangle, columns};
use crate::syntax::{self, Error, Name, Program, Spelled};

/// A line of a node is cut short here. The text beside the graph has all of it.
const MAX_COLUMNS: usize = 46;

/// The room in a node's heading for an overlay's remark.
const REMARK_COLUMNS: usize = 13;

/// The index of a string in [`Strings`].
pub type Text = usize;

#[derive(Default)]
pub struct Strings(IndexSet<String, FxBuildHasher>);

impl Strings {
    pub fn add(&mut self, text: impl Display) -> Text {
        self.0.insert_full(visible(&text.to_string())).0
    }

    /// A name, spelled as it is in the lines of code.
    pub fn name(&mut self, name: &str) -> Text {
        self.add(Spelled(name))
    }
}

impl Serialize for Strings {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(&self.0)
    }
}

#[derive(Default, Serialize)]
pub struct FunctionView {
    pub name: Text,
    pub signature: Text,
    /// One for each of `instrs`.
    pub lines: Vec<Text>,
    /// The label of each block, and the line that it starts at.
    blocks: Vec<(Text, usize)>,
    unreachable: Vec<usize>,
    /// From, to, the condition, and whether it is a back edge.
    edges: Vec<(usize, usize, Option<bool>, bool)>,
    drawing: Option<Drawing>,
    /// Why there is no drawing.
    note: String,
    /// The blocks' labels, as the analyses give them.
    #[serde(skip)]
    pub labels: IndexSet<Name, FxBuildHasher>,
}

#[derive(Serialize)]
struct Drawing {
    width: i32,
    height: i32,
    /// Left, top, width and height.
    nodes: Vec<[i32; 4]>,
    /// Where each edge starts, and its path from there.
    routes: Vec<(i32, i32, Text)>,
}

pub struct Library {
    pub strings: Strings,
    pub layouts: Layouts,
    /// By signature and lines.
    functions: IndexMap<(Text, Vec<Text>), FunctionView, FxBuildHasher>,
    programs: IndexSet<Vec<usize>, FxBuildHasher>,
}

impl Library {
    /// `allowance` is for laying out graphs.
    pub fn new(allowance: usize) -> Self {
        let layouts = Layouts::new(allowance);
        Self { strings: Strings::default(), layouts, functions: IndexMap::default(), programs: IndexSet::default() }
    }

    /// Stores the program, unless it is here already, and gives its number.
    pub fn add_program(&mut self, program: &Program) -> usize {
        let mut functions: Vec<_> = program.functions.iter().zip(Module::functions_of(program)).enumerate().collect();
        // The page opens at `main`, so it comes first if there is not time to draw them all well.
        functions.sort_by_key(|(_, (source, _))| source.name != "main");
        let mut numbers = vec![0; functions.len()];
        for (index, (source, function)) in functions {
            numbers[index] = self.add_function(source, function);
        }
        self.programs.insert_full(numbers).0
    }

    /// The functions of a stored program, each with its number.
    pub fn functions_of(&self, program: usize) -> impl Iterator<Item = (usize, &FunctionView)> {
        self.programs[program].iter().map(|&number| (number, &self.functions[number]))
    }

    pub fn into_parts(self) -> (Strings, Vec<FunctionView>, Vec<Vec<usize>>) {
        (self.strings, self.functions.into_values().collect(), self.programs.into_iter().collect())
    }

    fn add_function(&mut self, source: &syntax::Function, function: Result<ir::Function, Error>) -> usize {
        let lines: Vec<Text> = source.instrs.iter().map(|code| self.strings.add(code)).collect();
        let key = (self.strings.add(signature(source)), lines);
        if let Some(number) = self.functions.get_index_of(&key) {
            return number;
        }
        let name = self.strings.name(&source.name);
        let mut view = FunctionView { name, signature: key.0, lines: key.1.clone(), ..FunctionView::default() };
        match function {
            Ok(mut function) => {
                function.make_labels_unique(|_| true);
                self.add_graph(&mut view, source, &Graph::of(&function, source, Picture::ControlFlow));
            }
            Err(error) => view.note = format!("This function cannot be cut into blocks: {error}."),
        }
        self.functions.insert_full(key, view).0
    }

    fn add_graph(&mut self, view: &mut FunctionView, source: &syntax::Function, Graph { nodes, edges }: &Graph) {
        view.labels = nodes.iter().map(|node| node.label.clone()).collect();
        view.blocks = nodes.iter().map(|node| (self.strings.name(&node.label), node.lines.start)).collect();
        view.unreachable = (0..nodes.len()).filter(|&node| !nodes[node].is_reachable).collect();
        view.edges = edges.iter().map(|edge| (edge.from, edge.to, edge.condition, edge.is_back)).collect();

        let size = |node: &Node| {
            let widths = view.lines[node.lines.clone()].iter().map(|&line| columns(&self.strings.0[line]));
            let widest = widths.fold(columns(&node.label) + REMARK_COLUMNS, usize::max);
            Rectangle::for_text(widest.min(MAX_COLUMNS), instructions(source, node).count())
        };
        let ends: Vec<_> = edges.iter().map(|edge| (edge.from, edge.to)).collect();
        match self.layouts.lay_out(nodes.iter().map(size).collect(), &ends) {
            Ok(layout) => {
                let nodes = layout.nodes.iter().map(|node| [node.left, node.top, node.width, node.height]).collect();
                let routes =
                    layout.routes.iter().map(|it| (it.start.0, it.start.1, self.strings.add(&it.path))).collect();
                view.drawing = Some(Drawing { width: layout.width, height: layout.height, nodes, routes });
            }
            Err(note) => view.note = note.into(),
        }
    }
}
