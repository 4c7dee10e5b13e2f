#!/usr/bin/env python3
"""Time the C programs of test/c natively and as Bril, and print a Markdown table of seconds and ratios.

Both start from `clang -O2`. The lifted program is run by `interp`, and its time includes start-up and the JIT.
Tools come from PATH. The two outputs must be equal.
"""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from measure import Failed, best_of, measure, print_header, print_row

SOURCES = Path(__file__).resolve().parent.parent / "test" / "c"
CLANG = shutil.which("clang") or "clang-19"

# The argument that makes each native run last a few tenths of a second.
SCALES = {
    "avl_tree": 400,
    "big_numbers": 60,
    "compression": 4000,
    "digests": 6000,
    "graphs": 600,
    "interpreter": 1500,
    "matrices": 440,
    "nbody": 20000,
    "puzzles": 100,
    "ray_tracer": 6000,
    "sorting": 700,
    "word_count": 800,
}


def time_program(name: str, runs: int, timeout: float) -> tuple[float, float]:
    """The seconds that the native build took, and the seconds that the lifted program took."""
    source, scale, nothing = str(SOURCES / f"{name}.c"), str(SCALES[name]), Path(os.devnull)
    with tempfile.TemporaryDirectory() as folder:
        binary, module, program, expected, output = (Path(folder, it) for it in ("bin", "ll", "json", "want", "got"))
        measure([CLANG, "-O2", source, "-lm", "-o", str(binary)], nothing, nothing, timeout)
        emit = [CLANG, "-O2", "-S", "-emit-llvm", source, "-o", "-"]
        measure(emit, nothing, module, timeout)
        measure(["read-llvm", "--int-args", "1"], module, program, timeout)
        native = best_of(runs, [str(binary), scale], nothing, expected, timeout)
        lifted = best_of(runs, ["interp", scale], program, output, timeout)
        if output.read_bytes() != expected.read_bytes():
            raise Failed(f"{name} printed something else when lifted")
    return native.seconds, lifted.seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("programs", nargs="*", default=list(SCALES), help="by default, all of them")
    parser.add_argument("--runs", type=int, default=3, help="report the best of this many")
    parser.add_argument("--timeout", type=float, default=120, help="seconds that one run may take")
    parser.add_argument("--at-most", type=float, help="exit 1 if the geometric mean of the ratios is higher")
    options = parser.parse_args()
    for name in set(options.programs) - SCALES.keys():
        parser.error(f"there is no program {name}; choose from {', '.join(SCALES)}")

    ratios = []
    print_header(["Program", "native", "lifted", "ratio"])
    for name in options.programs:
        native, lifted = time_program(name, options.runs, options.timeout)
        ratios.append(lifted / native)
        print_row([name, f"{native:.3f}", f"{lifted:.3f}", f"{ratios[-1]:.1f}x"])
    mean = statistics.geometric_mean(ratios)
    print_row(["Geometric mean", "", "", f"{mean:.1f}x"])
    return int(options.at_most is not None and mean > options.at_most)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Failed, OSError) as error:
        sys.exit(f"error: {error}")
