#!/usr/bin/env python3
"""Time interp's engines beside brilirs, brilift and native code, and print a Markdown table of seconds.

Tools and peers come from PATH, and one that is not there is left out. Every output must equal the first runner's.
Times include start-up and any compiling at run time. Native code is built first, by `emit-llvm | clang -O2`.
"""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from measure import Failed, best_of, measure, print_header, print_row

# Each reads the program's JSON on standard input, and takes its arguments last.
INTERPRETERS = {
    "interp": ["interp"],
    "bytecode": ["interp", "--engine", "bytecode"],
    "jit": ["interp", "--engine", "jit"],
    "reference": ["interp", "--engine", "reference"],
    "block-counts": ["interp", "--block-counts", os.devnull],
    "brilirs": ["brilirs"],
    "brilift": ["brilift", "-j", "-O", "speed", "--"],
}
PEERS = ["brilirs", "brilift"]
NATIVE = "native"
CLANG = shutil.which("clang") or "clang-19"


def is_installed(runner: str) -> bool:
    programs = ["emit-llvm", CLANG] if runner == NATIVE else INTERPRETERS[runner][:1]
    return all(shutil.which(program) for program in programs)


def read_workloads(table: Path, folder: Path) -> list[tuple[Path, list[str]]]:
    rows = (line.split() for line in table.read_text(encoding="utf-8").splitlines())
    return [(folder / row[0], row[1:]) for row in rows if row and not row[0].startswith("#")]


def build_native(program: Path, timeout: float) -> list[str]:
    module, binary = program.with_suffix(".ll"), program.with_suffix(".bin")
    measure(["emit-llvm"], program, module, timeout)
    clang = [CLANG, "-O2", "-Wno-override-module", "-x", "ir", "-", "-lm", "-o", str(binary)]
    measure(clang, module, program.with_suffix(".log"), timeout)
    return [str(binary)]


def time_workload(source: Path, args: list[str], runners: list[str], runs: int, timeout: float) -> dict[str, float]:
    """The seconds that each runner took. One that fails, or prints something else, is reported and left out."""
    times: dict[str, float] = {}
    expected = None
    with tempfile.TemporaryDirectory() as folder:
        program, output = Path(folder, "program.json"), Path(folder, "output")
        measure(["bril2json"], source, program, timeout)
        for runner in runners:
            try:
                command = build_native(program, timeout) if runner == NATIVE else INTERPRETERS[runner]
                cost = best_of(runs, command + args, program, output, timeout)
                expected = output.read_bytes() if expected is None else expected
                if output.read_bytes() != expected:
                    raise Failed(f"{runner} printed something else")
                times[runner] = cost.seconds
            except Failed as failure:
                print(f"{source.name}: {failure}", file=sys.stderr)
    return times


def speedup(results: list[dict[str, float]], runner: str, baseline: str) -> str:
    """The geometric mean over the workloads that both finished."""
    ratios = [times[baseline] / times[runner] for times in results if runner in times and baseline in times]
    if not ratios:
        return "-"
    return f"{statistics.geometric_mean(ratios):.2f}x" + ("" if len(ratios) == len(results) else f" (on {len(ratios)})")


def main() -> int:
    every = [*INTERPRETERS, NATIVE]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    default_table = Path(__file__).with_name("workloads.tsv")
    parser.add_argument("--workloads", type=Path, default=default_table, help="lines of a program and its arguments")
    parser.add_argument("--programs", type=Path, help="the folder that those lines refer to; by default the list's own")
    parser.add_argument("--runners", nargs="+", choices=every, default=every)
    parser.add_argument("--runs", type=int, default=3, help="report the best of this many")
    parser.add_argument("--timeout", type=float, default=120, help="seconds that one run may take")
    options = parser.parse_args()

    runners = [runner for runner in options.runners if is_installed(runner)]
    for runner in options.runners:
        if runner not in runners:
            print(f"{runner} is left out, since it is not on PATH", file=sys.stderr)
    if not runners or not shutil.which("bril2json"):
        sys.exit("error: put brilkit's tools on PATH")

    results = []
    print_header(["Program", *runners])
    for source, args in read_workloads(options.workloads, options.programs or options.workloads.parent):
        times = time_workload(source, args, runners, options.runs, options.timeout)
        results.append(times)
        print_row([source.stem, *(f"{times[runner]:.3f}" if runner in times else "failed" for runner in runners)])
    for baseline in [peer for peer in PEERS if peer in runners] or runners[:1]:
        print_row([f"Speed-up over {baseline}", *(speedup(results, runner, baseline) for runner in runners)])
    ours = set(runners) - set(PEERS)
    return int(any(ours - times.keys() for times in results))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Failed, OSError) as error:
        sys.exit(f"error: {error}")
