//! Runs a user's shell command, and leaves nothing of it behind.
//!
//! The command gets a session of its own, all of which is killed when it ends, runs out of time or is interrupted. A
//! process group would not do, since programs such as `timeout` start a new one. Each of the command's three streams
//! has a thread, so that none can block another.

use std::io::{self, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use super::Case;
use super::oracle::excerpt;

/// As much as any tool reads.
const MAX_STDOUT: u64 = 1 << 30;

/// How much of the end of standard error is kept.
const MAX_STDERR: usize = 1 << 16;

/// How long to wait for the last of a killed command's standard error.
const LAST_WORDS: Duration = Duration::from_millis(200);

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

impl Finished {
    /// Whether the status is one by which a shell says that a command is not there, or cannot be executed.
    pub fn could_not_start(&self) -> bool {
        matches!(self.status.code(), Some(126 | 127))
    }
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Unfinished {
    #[error("the command was still running after {limit:?}{}", excerpt(.stderr))]
    TimedOut { limit: Duration, stderr: String },
    #[error("the command wrote more than 1 GiB, which is the limit on its output{}", excerpt(.stderr))]
    Flooded { stderr: String },
    #[error("interrupted")]
    Stopped,
    #[error("cannot run `sh`: {0}")]
    Broken(#[from] io::Error),
}

impl Shell {
    pub(super) fn takes_args(&self) -> bool {
        self.line.contains("{args}")
    }

    pub(super) fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    pub(super) fn run(&self, case: &Case, input: String) -> Result<Finished, Unfinished> {
        let mut command = Command::new("sh");
        command.arg("-c").arg(self.line.replace("{args}", &case.quoted_args()));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(unix)]
        session::start_with(&mut command);
        let mut child = command.spawn()?;
        let started = Instant::now();

        let piped = "it was asked for";
        let mut stdin = child.stdin.take().expect(piped);
        let (stdout, mut stderr) = (child.stdout.take().expect(piped), child.stderr.take().expect(piped));
        // A command is free not to read its input.
        thread::spawn(move || stdin.write_all(input.as_bytes()));
        let is_flooded = Arc::new(AtomicBool::new(false));
        let stdout = thread::spawn({
            let is_flooded = is_flooded.clone();
            move || read_up_to_limit(stdout, &is_flooded)
        });
        let tail = Tail::default();
        let stderr = thread::spawn({
            let mut tail = tail.clone();
            move || io::copy(&mut stderr, &mut tail)
        });

        let status = self.poll(started, || match is_flooded.load(Ordering::Relaxed) {
            true => Some(Err(Unfinished::Flooded { stderr: String::new() })),
            false => child.try_wait().map_err(Unfinished::Broken).transpose(),
        });
        kill_all(&mut child);
        let mut result = status.and_then(|status| {
            let status = status?;
            // A process that has left the session may hold a pipe open, so this too is timed.
            self.poll(started, || (stdout.is_finished() && stderr.is_finished()).then_some(()))?;
            Ok(Finished { status, stdout: stdout.join().expect("reading does not panic")?, stderr: tail.text() })
        });
        if let Err(Unfinished::TimedOut { stderr: text, .. } | Unfinished::Flooded { stderr: text }) = &mut result {
            let killed = Instant::now();
            while !stderr.is_finished() && killed.elapsed() < LAST_WORDS {
                thread::sleep(Duration::from_millis(1));
            }
            *text = tail.text();
        }
        result
    }

    /// Asks until there is an answer, less and less often.
    fn poll<T>(&self, started: Instant, mut ask: impl FnMut() -> Option<T>) -> Result<T, Unfinished> {
        let first_asked = Instant::now();
        loop {
            if self.is_stopped() {
                return Err(Unfinished::Stopped);
            }
            if let Some(answer) = ask() {
                return Ok(answer);
            }
            if started.elapsed() > self.timeout {
                return Err(Unfinished::TimedOut { limit: self.timeout, stderr: String::new() });
            }
            thread::sleep((first_asked.elapsed() / 16).clamp(Duration::from_micros(100), Duration::from_millis(20)));
        }
    }
}

fn read_up_to_limit(mut stream: impl Read, is_flooded: &AtomicBool) -> Result<Vec<u8>, Unfinished> {
    let mut bytes = Vec::new();
    if stream.by_ref().take(MAX_STDOUT).read_to_end(&mut bytes)? as u64 == MAX_STDOUT && stream.read(&mut [0])? > 0 {
        is_flooded.store(true, Ordering::Relaxed);
        return Err(Unfinished::Flooded { stderr: String::new() });
    }
    Ok(bytes)
}

/// The end of standard error. It is shared, so that it can be read even if the stream is never closed.
#[derive(Clone, Default)]
struct Tail(Arc<Mutex<Vec<u8>>>);

impl Tail {
    fn text(&self) -> String {
        String::from_utf8_lossy(&self.0.lock().expect("writing does not panic")).into_owned()
    }
}

impl Write for Tail {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut kept = self.0.lock().expect("reading does not panic");
        kept.extend(bytes);
        let excess = kept.len().saturating_sub(MAX_STDERR);
        kept.drain(..excess);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Killing fails only if there is nothing left to kill.
fn kill_all(child: &mut Child) {
    #[cfg(unix)]
    session::kill(child);
    let _ = child.kill();
    let _ = child.wait();
}

#[cfg(unix)]
mod session {
    use std::os::unix::process::CommandExt;
    use std::process::{Child, Command};

    use rustix::process::{Pid, Signal, kill_process, kill_process_group, setsid};

    /// Makes the command the leader of a new session and process group, both numbered as the process is.
    #[allow(unsafe_code)]
    pub fn start_with(command: &mut Command) {
        // SAFETY: between `fork` and `exec` the closure makes one system call, and neither allocates nor locks.
        unsafe { command.pre_exec(|| Ok(setsid().map(drop)?)) };
    }

    pub fn kill(leader: &Child) {
        let session = Pid::from_child(leader);
        let _ = kill_process_group(session, Signal::KILL);
        // A member may fork before it dies, and may still be listed after.
        let mut killed = Vec::new();
        loop {
            let living: Vec<Pid> = members(session).filter(|member| !killed.contains(member)).collect();
            if living.is_empty() {
                return;
            }
            for member in living {
                let _ = kill_process(member, Signal::KILL);
                killed.push(member);
            }
        }
    }

    /// No system call lists a session. On a system with no `/proc`, only the leader's own group is found.
    fn members(session: Pid) -> impl Iterator<Item = Pid> {
        // Members are younger than their leader, and so have higher numbers unless the numbers have started over.
        let load = std::fs::read_to_string("/proc/loadavg").unwrap_or_default();
        let latest: i32 = load.split_whitespace().last().and_then(|number| number.parse().ok()).unwrap_or(0);
        let lowest = Some(session.as_raw_nonzero().get()).filter(|&leader| leader <= latest).unwrap_or(1);
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        entries.filter_map(move |entry| {
            let process = Pid::from_raw(entry.file_name().to_str()?.parse().ok().filter(|&it| it >= lowest)?)?;
            // After the name in brackets come the state, the parent, the group and the session.
            let status = std::fs::read(entry.path().join("stat")).ok()?;
            let status = String::from_utf8_lossy(&status);
            // A process that is being reaped has the session -1.
            let its_session: i32 = status.rsplit_once(')')?.1.split_whitespace().nth(3)?.parse().ok()?;
            (its_session == session.as_raw_nonzero().get()).then_some(process)
        })
    }
}

/// `word` as one word for a shell. No command line can hold a NUL, so any is left out.
pub fn quote(word: &str) -> String {
    shlex::try_quote(&word.replace('\0', "")).expect("only a NUL cannot be quoted").into_owned()
}
