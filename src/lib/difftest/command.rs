//! Runs a user's shell command, and leaves nothing of it behind.
//!
//! The command gets a process group of its own, which is killed as a whole when it ends, runs out of time or is
//! interrupted. Each of its three streams has a thread, so that none can block another.

use std::io::{self, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::Case;

/// As much as any tool reads.
const MAX_STDOUT: u64 = 1 << 30;

/// How much of the end of standard error is kept.
const MAX_STDERR: usize = 1 << 16;

/// A command line for `sh`. `{args}` in it stands for the arguments of the program at hand.
#[derive(Clone, Debug)]
pub struct Shell {
    pub line: String,
    pub timeout: Duration,
    /// Once set, a running command is killed.
    pub stop: Arc<AtomicBool>,
}

pub(super) struct Finished {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

pub(super) enum Unfinished {
    TimedOut,
    Stopped,
    Broken(io::Error),
}

impl Shell {
    pub(super) fn run(&self, case: &Case, input: String) -> Result<Finished, Unfinished> {
        let mut command = Command::new("sh");
        command.arg("-c").arg(self.line.replace("{args}", &case.quoted_args()));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command.spawn().map_err(Unfinished::Broken)?;
        let started = Instant::now();

        let piped = "it was asked for";
        let mut stdin = child.stdin.take().expect(piped);
        let (stdout, stderr) = (child.stdout.take().expect(piped), child.stderr.take().expect(piped));
        // A command is free not to read its input.
        thread::spawn(move || stdin.write_all(input.as_bytes()));
        let stdout = thread::spawn(move || {
            let mut bytes = Vec::new();
            stdout.take(MAX_STDOUT).read_to_end(&mut bytes).map(|_| bytes)
        });
        let stderr = thread::spawn(move || read_tail(stderr));

        let status = self.poll(started, || child.try_wait().transpose());
        kill_group(&mut child);
        let status = status?.map_err(Unfinished::Broken)?;
        let (stdout, stderr) = (self.collect(started, stdout)?, self.collect(started, stderr)?);
        Ok(Finished { status, stdout, stderr: String::from_utf8_lossy(&stderr).into_owned() })
    }

    /// Asks until there is an answer, less and less often.
    fn poll<T>(&self, started: Instant, mut ask: impl FnMut() -> Option<T>) -> Result<T, Unfinished> {
        let first_asked = Instant::now();
        loop {
            if self.stop.load(Ordering::Relaxed) {
                return Err(Unfinished::Stopped);
            }
            if let Some(answer) = ask() {
                return Ok(answer);
            }
            if started.elapsed() > self.timeout {
                return Err(Unfinished::TimedOut);
            }
            thread::sleep((first_asked.elapsed() / 16).clamp(Duration::from_micros(100), Duration::from_millis(20)));
        }
    }

    /// A process that has left the group may hold a pipe open, so this too is timed.
    fn collect(&self, started: Instant, reader: JoinHandle<io::Result<Vec<u8>>>) -> Result<Vec<u8>, Unfinished> {
        self.poll(started, || reader.is_finished().then_some(()))?;
        reader.join().expect("reading does not panic").map_err(Unfinished::Broken)
    }
}

fn read_tail(mut stream: impl Read) -> io::Result<Vec<u8>> {
    let mut tail = Vec::new();
    while stream.by_ref().take(MAX_STDERR as u64).read_to_end(&mut tail)? > 0 {
        tail.drain(..tail.len().saturating_sub(MAX_STDERR));
    }
    Ok(tail)
}

/// Each of these fails only if there is nothing left to kill.
fn kill_group(child: &mut Child) {
    #[cfg(unix)]
    let _ = rustix::process::kill_process_group(rustix::process::Pid::from_child(child), rustix::process::Signal::KILL);
    let _ = child.kill();
    let _ = child.wait();
}

/// `word` as one word for a shell. No command line can hold a NUL, so any is left out.
pub(super) fn quote(word: &str) -> String {
    shlex::try_quote(&word.replace('\0', "")).expect("only a NUL cannot be quoted").into_owned()
}
