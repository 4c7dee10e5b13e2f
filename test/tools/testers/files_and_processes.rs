//! The tools lose no file, leave no process behind, and do not take a broken command for a bug.

use std::fs;
use std::process::Command;
use std::time::Duration;

use super::{COUNTDOWN, Folder, Ran, SUB_TO_ADD};

#[test]
fn large_streams_do_not_deadlock() {
    let long = format!("@main {{\n  x: int = const 1;\n{}}}\n", "  print x;\n".repeat(5000));
    let noisy = "head -c 1000000 /dev/zero >&2; head -c 1000000 /dev/zero | tr '\\0' ' '; cat";
    Folder::with(&[("a.bril", &long)])
        .run(&["bril-compare", "--timeout", "600", "--pass", noisy, "a.bril"])
        .expect(0, "1 of 1 right");
}

/// A command that leaves a grandchild running. That holds the pipe `alive` open for as long as it lives.
const LINGERING: &str = "(echo started; sleep 600) > alive & wait";

/// Starts a tool, calls `meanwhile` once [`LINGERING`] runs, and returns only when all of that command has gone.
fn run_lingering(folder: &Folder, words: &[&str], meanwhile: impl FnOnce(u32)) -> Ran {
    use std::io::{BufRead, BufReader};
    folder.run(&["mkfifo", "alive"]).expect(0, "");
    let tool = folder.command(words).spawn().unwrap();
    let mut lines = BufReader::new(fs::File::open(folder.0.path().join("alive")).unwrap()).lines();
    assert_eq!(lines.next().unwrap().unwrap(), "started");
    meanwhile(tool.id());
    let (sender, gone) = std::sync::mpsc::channel();
    std::thread::spawn(move || sender.send(lines.count()));
    gone.recv_timeout(Duration::from_secs(120)).expect("the command outlived the tool");
    tool.wait_with_output().unwrap().into()
}

fn interrupt(process: u32) {
    assert!(Command::new("sh").arg("-c").arg(format!("kill -INT {process}")).status().unwrap().success());
}

#[test]
fn a_timeout_kills_the_whole_command() {
    let words = ["bril-compare", "--timeout", "2", "--pass", LINGERING, "a.bril"];
    run_lingering(&Folder::with(&[("a.bril", COUNTDOWN)]), &words, |_| {}).expect(1, "timeout");
}

#[test]
fn an_interrupt_kills_the_whole_command() {
    let fuzz = ["bril-fuzz", "-j1", "--timeout", "600", "--pass", LINGERING];
    let compare = ["bril-compare", "--timeout", "600", "--pass", LINGERING, "a.bril"];
    for words in [fuzz, compare] {
        run_lingering(&Folder::with(&[("a.bril", COUNTDOWN)]), &words, interrupt).expect(2, "error: interrupted");
    }
}

#[test]
fn an_interrupted_reduction_gives_the_smallest_so_far() {
    let test = format!("echo >> calls; [ $(wc -l < calls) -le 2 ] || {{ {LINGERING}; }}");
    let words = ["bril-reduce", "--timeout", "600", "--test", &test, "a.bril"];
    let ran = run_lingering(&Folder::with(&[("a.bril", COUNTDOWN)]), &words, interrupt).expect(0, "# ARGS: 3\n");
    assert_eq!(ran.instructions(), 5);
}

#[test]
#[cfg(target_os = "linux")]
fn a_process_group_of_the_commands_own_is_killed_too() {
    // `timeout` moves to a new process group. One command waits for it, and the other leaves it running.
    let lingering = "timeout 600 sh -c 'echo started; : > ready; sleep 600' > alive";
    let leaving = format!("{lingering} 2> /dev/null & until [ -e ready ]; do sleep 0.01; done; cat");
    let words = |pass| ["bril-compare", "--timeout", "600", "--pass", pass, "a.bril"];
    run_lingering(&Folder::with(&[("a.bril", COUNTDOWN)]), &words(&leaving), |_| {}).expect(0, "1 of 1 right");
    let waiting = format!("{lingering}; cat");
    run_lingering(&Folder::with(&[("a.bril", COUNTDOWN)]), &words(&waiting), interrupt).expect(2, "interrupted");
}

#[test]
fn an_interrupt_ends_a_run_in_progress() {
    // The first program tells us that the tool has started, and the second would run for centuries.
    let folder = Folder::with(&[("a.bril", COUNTDOWN), ("b.bril", "@main { .again: jmp .again; }")]);
    let for_ever = u64::MAX.to_string();
    let pass = "echo started > alive; cat";
    let words = ["bril-compare", "-j1", "--max-steps", &for_ever, "--pass", pass, "a.bril", "b.bril"];
    let interrupt_later = |process| {
        std::thread::sleep(Duration::from_millis(300));
        interrupt(process);
    };
    run_lingering(&folder, &words, interrupt_later).expect(2, "error: interrupted");

    for (goal, status, words) in [("--pass", 2, "error: interrupted"), ("--test", 0, "jmp .again")] {
        let tool = folder.command(&["bril-reduce", "--max-steps", &for_ever, goal, "cat", "b.bril"]).spawn().unwrap();
        wait_until_it_catches_interrupts(tool.id());
        interrupt_later(tool.id());
        Ran::from(tool.wait_with_output().unwrap()).expect(status, words);
    }
}

/// Where the system does not say, this returns at once.
fn wait_until_it_catches_interrupts(process: u32) {
    let caught = || {
        let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        u64::from_str_radix(status.lines().find_map(|line| line.strip_prefix("SigCgt:"))?.trim(), 16).ok()
    };
    const SIGINT: u64 = 1 << 1;
    while caught().is_some_and(|signals| signals & SIGINT == 0) {
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn a_command_that_cannot_start_is_an_error_except_among_submissions() {
    let folder = Folder::with(&[("a.bril", COUNTDOWN), ("not-executable", "")]);
    for (command, complaint) in [("no-such-pass", "not found"), ("./not-executable", "ermission denied")] {
        for role in ["--pass", "--backend", "--analysis live"] {
            folder
                .sh(&format!("bril-fuzz {role} {command}"))
                .expect(2, "cannot start")
                .expect(2, complaint)
                .lacks("@main");
        }
        folder.run(&["bril-reduce", "--pass", command, "a.bril"]).expect(2, "cannot start").expect(2, complaint);
    }
    folder.sh("bril-fuzz --tiers text --lli no-such-lli").expect(2, "error: `lli` cannot start");
    folder.sh("tool=$(command -v bril-fuzz); PATH=/nowhere $tool --pass cat").expect(2, "cannot run `sh`");
    let ran = folder.sh("bril-compare --csv --pass no-such-pass --pass cat a.bril");
    ran.expect(1, "a,no-such-pass,incorrect\r\na,cat,6").expect(1, "`no-such-pass` cannot start");
}

#[test]
fn a_command_that_fails_on_every_program_is_said_to() {
    let folder = Folder::with(&[("a.bril", COUNTDOWN), ("b.bril", "@main {}")]);
    folder.sh("bril-fuzz --pass 'ls mistyped.py'").expect(1, "# crash").expect(1, "on every program");
    folder.sh("bril-reduce --pass 'ls mistyped.py' a.bril").expect(0, "on every program");
    folder.sh("bril-compare --pass 'ls mistyped.py' .").expect(1, "on every program");

    // This one fails on the empty program, but not on all.
    let picky = "'grep -q print && exit 0 || exit 1'";
    folder.sh(&format!("bril-reduce --pass {picky} b.bril")).expect(0, "# crash").lacks("every program");
    folder.sh(&format!("bril-compare --pass {picky} .")).expect(1, "crash").lacks("every program");
}

#[test]
fn a_flood_of_output_names_the_limit() {
    let line = "bril-compare --timeout 600 --pass 'echo starting >&2; cat /dev/zero' a.bril";
    let ran = Folder::with(&[("a.bril", COUNTDOWN)]).sh(line);
    ran.expect(1, "more than 1 GiB, which is the limit").expect(1, "its stderr:").lacks("crash");
}

#[test]
fn a_failed_write_leaves_the_old_file() {
    let folder = Folder::with(&[("a.bril", COUNTDOWN), ("old.svg", "old")]);
    let with_no_room = |line: &str| folder.sh(&format!("trap '' XFSZ; ulimit -f 0; {line}"));
    with_no_room(&format!("bril-reduce --pass \"{}\" -o a.bril a.bril", SUB_TO_ADD.replace('"', "\\\"")))
        .expect(2, "error: cannot write a.bril");
    with_no_room("bril-compare --pass cat --plot old.svg a.bril").expect(2, "error: cannot write old.svg");
    assert_eq!([folder.read("a.bril"), folder.read("old.svg")], [COUNTDOWN, "old"]);
    assert_eq!(folder.names_in(""), ["a.bril", "old.svg"]);
}

#[test]
fn an_input_is_not_overwritten() {
    let folder = Folder::with(&[("a.bril", COUNTDOWN)]);
    for line in ["bril-compare --pass cat --plot ./a.bril .", "bril-reduce --pass false --page a.bril a.bril"] {
        folder.sh(line).expect(2, "a.bril is an input");
    }
    assert_eq!(folder.read("a.bril"), COUNTDOWN);
}
