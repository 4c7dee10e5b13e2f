//! The page of `bril-view`: one HTML file that shows a program, what passes did to it, and a run.
//!
//! Everything that needs to know Bril is worked out here: blocks, layouts, facts, diffs and the effect of each executed
//! instruction. It goes into the page as JSON, whose form `script/data.js` describes, and the script only displays it.
//! The script builds elements and never parses HTML, so no name or message can become markup.

mod facts;
mod functions;
mod log;
mod recording;
mod steps;
#[cfg(test)]
mod tests;

use serde::Serialize;

use super::graph::{escaped, visible};
use super::svg::layout::WORK_LIMIT;
use crate::syntax::Program;
use facts::Facts;
use functions::{FunctionView, Library, Strings};
use recording::Recording;
pub(crate) use recording::{was_cut_short, without_flags};
use steps::StepView;
pub use steps::{Change, Grade, Outcome, Step, Verdict};

const STYLE: &str =
    concat!(include_str!("style/base.css"), include_str!("style/code.css"), include_str!("style/views.css"));

/// The files share one scope, and only the last does anything as it loads.
const SCRIPT: &str = concat!(
    include_str!("script/data.js"),
    include_str!("script/elements.js"),
    include_str!("script/code.js"),
    include_str!("script/graph.js"),
    include_str!("script/overlays.js"),
    include_str!("script/program.js"),
    include_str!("script/diff.js"),
    include_str!("script/passes.js"),
    include_str!("script/replay.js"),
    include_str!("script/state.js"),
    include_str!("script/run.js"),
    include_str!("script/main.js"),
);

/// What a page is to show.
pub struct Page<'a> {
    /// The name of the program's file.
    pub title: &'a str,
    /// The program before any pass.
    pub program: &'a Program,
    /// The arguments to run it with.
    pub args: &'a [String],
    /// How many instructions it executes, if a run has been seen to end.
    pub executed: Option<u64>,
    /// Whether a run has been seen to reach the limit on steps or output, so that another would be no use.
    pub is_cut_short: bool,
    /// Each pass is given what the last one that wrote a program wrote.
    pub steps: &'a [Step],
    /// How many instructions of a run can be stepped through.
    pub recorded_steps: usize,
}

#[derive(Serialize)]
struct Data<'a> {
    strings: Strings,
    functions: Vec<FunctionView>,
    /// Each version of the program, as indices into `functions`. The first is the input.
    programs: Vec<Vec<usize>>,
    facts: Facts,
    steps: Vec<StepView<'a>>,
    /// The first is the input's. The others show where a pass went wrong.
    runs: Vec<Recording>,
}

impl Page<'_> {
    /// The default for [`recorded_steps`](Self::recorded_steps), which keeps a run to some 150 KB.
    pub const RECORDED_STEPS: usize = 10_000;

    /// How many instructions a run may execute, on the fast engines, before it is cut short.
    pub(crate) const MAX_STEPS: u64 = 1_000_000_000;

    /// How many bytes it may print. One step can print any number, so the limit on steps is none on time.
    pub(crate) const MAX_OUTPUT: usize = 16 << 20;

    /// The whole file.
    pub fn to_html(&self) -> String {
        let json = serde_json::to_string(&self.data()).expect("the data has no map");
        // In JSON a `<` can only be inside a string. Without any, nothing can end the element or open a comment.
        let json = json.replace('<', r"\u003c");
        let title = escaped(&visible(self.title));
        format!(include_str!("page.html"), title = title, style = STYLE, data = json, script = SCRIPT)
    }

    fn data(&self) -> Data<'_> {
        let mut library = Library::new(2 * WORK_LIMIT);
        let input = library.add_program(self.program);
        let mut run = Recording::of(self.program, input, self.args, self.recorded_steps, &mut library.strings);
        if !self.is_cut_short {
            run.carry_on(self.program);
        }
        let facts = Facts::of(self.program, run.counts.as_ref(), &mut library);
        let mut runs = vec![run];
        let steps = steps::views(self, &mut library, &mut runs);
        let (strings, functions, programs) = library.into_parts();
        Data { strings, functions, programs, facts, steps, runs }
    }
}
