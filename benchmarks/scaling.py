#!/usr/bin/env python3
"""Measure how each filter's time and memory grow with the program, and print a Markdown table.

Tools come from PATH, and the programs from shapes.py. `Growth` is the time at the larger size over that at the
smaller, so at the default sizes 10 is linear and 100 quadratic. `Over bril2txt` compares, at the larger size, with a
tool that only reads the program and writes it.
"""

import argparse
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measure import Cost, Failed, best_of, measure, print_header, print_row
from shapes import SHAPES, program

BASELINE = "bril2txt"


@dataclass(frozen=True)
class Filter:
    command: str
    # The filter whose output it reads, or None for the program's text.
    after: str | None = "bril2json"


FILTERS = {
    "bril2json": Filter("bril2json", after=None),
    "bril2txt": Filter("bril2txt"),
    "bril-check": Filter("bril-check"),
    "bril-link": Filter("bril-link"),
    "dce": Filter("dce"),
    "to-ssa": Filter("to-ssa"),
    "from-ssa": Filter("from-ssa", after="to-ssa"),
    "bril-opt": Filter("bril-opt"),
    "emit-llvm": Filter("emit-llvm"),
    "read-llvm": Filter("read-llvm", after="emit-llvm"),
    "interp": Filter("interp 2"),
}


class Subject:
    """One generated program, and what the filters make of it, in a folder."""

    def __init__(self, folder: Path, shape: str, size: int, timeout: float) -> None:
        self.folder, self.timeout = folder, timeout
        self.finished: set[str] = set()
        with (folder / "text").open("w", encoding="utf-8") as text:
            text.writelines(f"{line}\n" for line in program(shape, size))

    def input_of(self, name: str) -> Path:
        earlier = FILTERS[name].after
        if earlier and earlier not in self.finished:
            measure(FILTERS[earlier].command.split(), self.input_of(earlier), self.folder / earlier, self.timeout)
            self.finished.add(earlier)
        return self.folder / (earlier or "text")

    def cost_of(self, name: str, runs: int) -> Cost:
        cost = best_of(runs, FILTERS[name].command.split(), self.input_of(name), self.folder / name, self.timeout)
        self.finished.add(name)
        return cost


def report(shape: str, options: argparse.Namespace) -> bool:
    """Print the rows of one shape, and say whether every filter finished."""
    all_finished = True
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        subjects = [Subject(Path(it), shape, size, options.timeout) for it, size in zip((first, second), options.sizes)]
        baseline = subjects[1].cost_of(BASELINE, options.runs)
        for name in options.filters:
            try:
                small = subjects[0].cost_of(name, options.runs)
                large = baseline if name == BASELINE else subjects[1].cost_of(name, options.runs)
            except (Failed, OSError) as failure:
                print(f"{shape}: {failure}", file=sys.stderr)
                print_row([shape, name, *["failed"] * 6])
                all_finished = False
                continue
            costs = [cell for it in (small, large) for cell in (f"{it.seconds:.2f}", f"{it.peak_bytes / 2**20:.0f}")]
            ratios = [f"{large.seconds / other.seconds:.1f}" for other in (small, baseline)]
            print_row([shape, name, *costs, *ratios])
    return all_finished


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sizes", nargs=2, type=int, default=[100_000, 1_000_000], metavar=("SMALL", "LARGE"))
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--filters", nargs="+", choices=FILTERS, default=list(FILTERS))
    parser.add_argument("--runs", type=int, default=1, help="report the best of this many")
    parser.add_argument("--timeout", type=float, default=120, help="seconds that one run may take")
    options = parser.parse_args()

    columns = [f"{unit} at {size:,}" for size in options.sizes for unit in ("s", "MiB")]
    print_header(["Shape", "Filter", *columns, "Growth", f"Over {BASELINE}"])
    finished = [report(shape, options) for shape in options.shapes]
    return int(not all(finished))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Failed, OSError) as error:
        sys.exit(f"error: {error}")
