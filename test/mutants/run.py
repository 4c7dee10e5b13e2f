#!/usr/bin/env python3
"""Show that the tests can fail: break one line of the source at a time, and demand that they notice.

Each `[[mutant]]` in test/mutants/*.toml has a `name`, a `file`, the text `old`, which must occur there exactly once,
and the text `new` that replaces it. `tests`, in a mutant or at the top of its table, gives the arguments for
`cargo test`, as a string or a list; the default is `--lib`.

The work is done in one scratch copy, so the checkout is never touched and each build is incremental.
"""

import argparse
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import tomllib
from dataclasses import dataclass
from pathlib import Path

TABLES = Path(__file__).resolve().parent
ROOT = TABLES.parent.parent
CARGO_TEST = ["cargo", "test", "--no-default-features", "--locked", "--color", "never"]


@dataclass(frozen=True)
class Mutant:
    name: str
    file: str
    old: str
    new: str
    tests: tuple[str, ...]


def read_table(path: Path) -> list[Mutant]:
    table = tomllib.loads(path.read_text(encoding="utf-8"))
    mutants = []
    for entry in table["mutant"]:
        tests = entry.get("tests", table.get("tests", "--lib"))
        arguments = tuple(shlex.split(tests) if isinstance(tests, str) else tests)
        mutants.append(Mutant(f"{path.stem}: {entry['name']}", entry["file"], entry["old"], entry["new"], arguments))
    return mutants


def why_inapplicable(mutant: Mutant) -> str | None:
    path = ROOT / mutant.file
    if not path.is_file():
        return f"there is no file {mutant.file}"
    count = path.read_text(encoding="utf-8").count(mutant.old)
    return None if count == 1 else f"`old` occurs {count} times in {mutant.file}"


class Scratch:
    """A copy of the package, and the Cargo commands that run in it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # Plain copies are newer than any earlier build, which may have been of a mutant.
        skipped = shutil.ignore_patterns(".git", "target", ".venv")
        shutil.copytree(ROOT, folder, ignore=skipped, copy_function=shutil.copy)
        # Kept between runs, so that the dependencies are built once.
        target = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve() / "mutants"
        self.environment = os.environ | {"CARGO_TARGET_DIR": str(target), "CARGO_INCREMENTAL": "1"}

    def cargo_test(self, arguments: list[str], seconds: float | None = None) -> tuple[bool, str]:
        """Whether the command succeeded in time, and what it wrote."""
        with subprocess.Popen(
            CARGO_TEST + arguments,
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        ) as process:
            try:
                log = process.communicate(timeout=seconds)[0]
            except subprocess.TimeoutExpired:
                return False, "test for a hang ... FAILED"
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
        return process.returncode == 0, log

    def build(self, tests: tuple[str, ...]) -> tuple[bool, str]:
        return self.cargo_test(["--no-run", *tests])

    def time_unmutated(self, tests: tuple[str, ...]) -> float:
        """How long the tests take. Unless they pass here, their failure on a mutant would show nothing."""
        passed, log = self.build(tests)
        start = time.monotonic()
        if passed:
            passed, log = self.cargo_test(list(tests))
        if not passed:
            sys.exit(f"{log}\nerror: `cargo test {shlex.join(tests)}` fails with no mutant")
        return time.monotonic() - start

    def judge(self, mutant: Mutant, seconds: float) -> tuple[bool, str]:
        """Whether the tests caught the mutant, and the verdict in words."""
        path = self.folder / mutant.file
        original = path.read_text(encoding="utf-8")
        path.write_text(original.replace(mutant.old, mutant.new), encoding="utf-8")
        try:
            compiled, log = self.build(mutant.tests)
            if not compiled:
                return False, f"DOES NOT COMPILE\n{log}"
            passed, log = self.cargo_test(list(mutant.tests), seconds)
        finally:
            path.write_text(original, encoding="utf-8")
        if passed:
            return False, "SURVIVED"
        failed = (line for line in log.splitlines() if line.startswith("test ") and line.endswith(" FAILED"))
        return True, "caught by " + next(failed, "a test that crashed").removesuffix(" ... FAILED")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("filter", nargs="?", default="", help="only the mutants whose table or name contains this")
    parser.add_argument("--check", action="store_true", help="only check that each mutant still applies")
    options = parser.parse_args()

    every = [mutant for table in sorted(TABLES.glob("*.toml")) for mutant in read_table(table)]
    mutants = [mutant for mutant in every if options.filter in mutant.name]
    if not mutants:
        sys.exit("error: no mutant matches")
    stale = [f"error: {mutant.name}: {reason}" for mutant in mutants if (reason := why_inapplicable(mutant))]
    if stale:
        sys.exit("\n".join(stale))
    if options.check:
        print(f"all {len(mutants)} mutants apply")
        return 0

    caught = 0
    with tempfile.TemporaryDirectory() as folder:
        scratch = Scratch(Path(folder) / "brilkit")
        usual = {tests: scratch.time_unmutated(tests) for tests in dict.fromkeys(mutant.tests for mutant in mutants)}
        for mutant in mutants:
            start = time.monotonic()
            # A mutant can turn a loop into an endless one, which counts as caught.
            is_caught, verdict = scratch.judge(mutant, seconds=20 + 5 * usual[mutant.tests])
            caught += is_caught
            print(f"{mutant.name}: {verdict} ({time.monotonic() - start:.0f} s)", flush=True)
    print(f"{caught} of {len(mutants)} mutants caught")
    return int(caught < len(mutants))


if __name__ == "__main__":
    sys.exit(main())
