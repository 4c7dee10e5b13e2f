//! What the testing tools share: the command under test, interruption, progress bars, and files of programs with their
//! arguments.

mod brench;
mod commands;

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use signal_hook::consts::TERM_SIGNALS;

pub use self::commands::{Chosen, CommandOptions, refuse_if_it_cannot_start};
use super::{Failure, OutputFile, Source};
use crate::difftest::Case;

/// A flag that Ctrl-C and its like set, in place of ending the process. A tool that runs commands must end them first.
pub fn stop_flag() -> Result<Arc<AtomicBool>, Failure> {
    let flag = Arc::new(AtomicBool::new(false));
    let hang_up = cfg_select! { unix => [signal_hook::consts::SIGHUP], _ => [] };
    for &signal in TERM_SIGNALS.iter().chain(&hang_up) {
        let registered = signal_hook::flag::register(signal, flag.clone());
        registered.map_err(|error| Failure::new(format_args!("cannot watch for interrupts: {error}")))?;
    }
    Ok(flag)
}

/// A bar on standard error if that is a terminal, or a spinner if the length is unknown. It vanishes when dropped.
pub fn progress_bar(length: Option<u64>, template: &str) -> ProgressBar {
    let (bar, start) = match length {
        Some(length) => (ProgressBar::new(length), "{bar:30} "),
        None => (ProgressBar::no_length(), "{spinner} "),
    };
    let style =
        ProgressStyle::with_template(&format!("{start}{template}, {{elapsed}}")).expect("the templates are ours");
    let bar = bar.with_style(style).with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(200));
    bar
}

/// Parses a flag that is a number of seconds.
pub fn seconds(text: &str) -> Result<Duration, String> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or_else(|| "expected a number of seconds, such as 30 or 0.5".into())
}

/// The number of jobs asked for, or else one for each processor.
pub fn jobs(asked: Option<u16>) -> usize {
    asked.map_or_else(|| std::thread::available_parallelism().map_or(1, NonZeroUsize::get), usize::from)
}

/// Reads a program with the arguments in its `# ARGS:` comment.
pub fn read_case(path: &Path) -> Result<Case, Failure> {
    let source = Source::read(Some(path))?;
    Ok(Case::from_source(source.parse()?, source.text()))
}

/// The `.bril` files in a folder and those below it, in order of name.
pub fn programs_under(folder: &Path) -> Result<Vec<PathBuf>, Failure> {
    let entries: Result<Vec<_>, _> = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().collect();
    let paths = entries.map_err(Failure::new)?.into_iter().map(walkdir::DirEntry::into_path);
    Ok(paths.filter(|path| super::input::is_named_as_text(path) && !path.is_dir()).collect())
}

/// Writes to standard output. A closed pipe is no error, and must not hide the tool's finding behind a status of 0.
pub fn write_verdict(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    match super::write_stdout(|out| write(out)) {
        Ok(_) | Err(Failure::ClosedPipe) => Ok(()),
        Err(failure) => Err(failure),
    }
}

/// Replaces a file whole or not at all, and names it if that fails.
pub fn write_file(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Failure> {
    OutputFile::replace(path, contents)
}
