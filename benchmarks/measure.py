"""What the benchmark commands share: running a command under measurement, and printing a table."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path


class Failed(Exception):
    """A command did not end with status 0."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int


def measure(command: list[str], stdin: Path, stdout: Path, timeout: float) -> Cost:
    """Run a command between two files, and return its wall time and its peak resident memory.

    Linux counts the memory from before the command starts, so the peak is never below that of this script.
    """
    with stdin.open("rb") as source, stdout.open("wb") as sink, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdin=source, stdout=sink, stderr=errors)
        watchdog = threading.Timer(timeout, process.kill)
        watchdog.start()
        try:
            # Only `wait4` gives the memory of one child rather than the greatest of all so far.
            _, status, usage = os.wait4(process.pid, 0)
        finally:
            watchdog.cancel()
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            errors.seek(0)
            complaint = errors.read().decode(errors="replace").strip().partition("\n")[0]
            cause = f"took over {timeout:g} s" if seconds >= timeout else f"ended with {process.returncode}"
            raise Failed(f"`{' '.join(command)}` {cause}. {complaint}")
    return Cost(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))


def best_of(runs: int, command: list[str], stdin: Path, stdout: Path, timeout: float) -> Cost:
    """The fastest of several runs, since whatever else the machine does can only slow one down."""
    return min((measure(command, stdin, stdout, timeout) for _ in range(runs)), key=lambda cost: cost.seconds)


def print_row(cells: list[str]) -> None:
    """A row of a Markdown table, at once, so that a long run shows its progress."""
    print("| " + " | ".join(cells) + " |", flush=True)


def print_header(titles: list[str]) -> None:
    print_row(titles)
    print_row(["---"] * len(titles))
