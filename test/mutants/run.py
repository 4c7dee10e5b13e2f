#!/usr/bin/env python3
"""Show that the tests can fail: break one expression of the source at a time, and demand that they notice.

Each `[[mutant]]` in test/mutants/*.toml has a `name`, a `file`, the Rust expression `old`, and the expression `new`
that replaces it. `old` must occur there exactly once, or else be the first after the text `after`, which must. `tests`,
in a mutant or at the top of its table, is `--lib` and the names or prefixes of the library tests that must notice.

A build for each mutant would take an hour. So a scratch copy is built once, with every `old` turned into
`if chosen(N) { new } else { old }`, and the tests are run once for each N (Untch, Offutt and Harrold, "Mutation
analysis using mutant schemata", 1993).
"""

import argparse
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
import tomllib
from dataclasses import dataclass
from pathlib import Path

TABLES = Path(__file__).resolve().parent
ROOT = TABLES.parent.parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
SCRATCH = TARGET / "mutants"

SWITCH = """
fn is_chosen_mutant(number: usize) -> bool {
    static CHOSEN: std::sync::LazyLock<Option<usize>> =
        std::sync::LazyLock::new(|| std::env::var("MUTANT").ok()?.parse().ok());
    *CHOSEN == Some(number)
}
"""


@dataclass(frozen=True)
class Mutant:
    name: str
    file: str
    after: str | None
    old: str
    new: str
    tests: tuple[str, ...]

    def span(self) -> tuple[int, int]:
        """Where `old` starts and ends in the file."""
        path = ROOT / self.file
        if not path.is_file():
            raise LookupError(f"there is no file {self.file}")
        text = path.read_text(encoding="utf-8")
        anchor = self.after or self.old
        if text.count(anchor) != 1:
            raise LookupError(f"`{anchor}` occurs {text.count(anchor)} times in {self.file}")
        start = text.find(self.old, text.index(anchor) + len(self.after or ""))
        if start < 0:
            raise LookupError(f"`{self.old}` does not follow `{anchor}` in {self.file}")
        return start, start + len(self.old)


def read_table(path: Path) -> list[Mutant]:
    table = tomllib.loads(path.read_text(encoding="utf-8"))
    mutants = []
    for entry in table["mutant"]:
        tests = entry.get("tests", table.get("tests", "--lib"))
        words = shlex.split(tests) if isinstance(tests, str) else tests
        filters = tuple(word for word in words if word not in ("--lib", "--"))
        name = f"{path.stem}: {entry['name']}"
        mutants.append(Mutant(name, entry["file"], entry.get("after"), entry["old"], entry["new"], filters))
    return mutants


def why_inapplicable(mutant: Mutant) -> str | None:
    try:
        mutant.span()
    except LookupError as error:
        return str(error)
    return None


def with_switches(file: str, mutants: list[Mutant]) -> str:
    """The file with its mutants in it. Expressions nest, so each needs only text before it and text after it."""
    insertions = []
    for number, mutant in enumerate(mutants):
        if mutant.file == file:
            start, end = mutant.span()
            insertions.append((start, -end, f"(if crate::is_chosen_mutant({number}) {{ {mutant.new} }} else {{ "))
            insertions.append((end, -sys.maxsize, " })"))
    text = (ROOT / file).read_text(encoding="utf-8")
    for offset, _, inserted in sorted(insertions, reverse=True):
        text = text[:offset] + inserted + text[offset:]
    return text


def build(mutants: list[Mutant]) -> Path:
    """The library's tests, with all the mutants in them."""
    shutil.rmtree(SCRATCH, ignore_errors=True)
    skipped = shutil.ignore_patterns(".git", "target", ".venv", "node_modules")
    shutil.copytree(ROOT, SCRATCH, ignore=skipped, copy_function=shutil.copy)
    for file in {mutant.file for mutant in mutants}:
        (SCRATCH / file).write_text(with_switches(file, mutants), encoding="utf-8")
    with (SCRATCH / "src/lib/lib.rs").open("a", encoding="utf-8") as root:
        root.write(SWITCH)
    command = ["cargo", "rustc", "--lib", "--profile", "test", "--locked", "--target-dir", str(TARGET)]
    # The dependencies are shared with the checkout's own build, and a setting of its own keeps the library apart.
    command += ["--config", "profile.test.package.brilkit.codegen-units=255"]
    command += ["--message-format", "json-render-diagnostics", "--", "--allow", "warnings"]
    built = subprocess.run(command, cwd=SCRATCH, stdout=subprocess.PIPE, encoding="utf-8", check=False)
    if built.returncode != 0:
        sys.exit("error: the mutants do not compile; `old` and `new` must be whole expressions of one type")
    messages = map(json.loads, built.stdout.splitlines())
    return next(Path(message["executable"]) for message in messages if message.get("executable"))


def run_tests(binary: Path, tests: tuple[str, ...], chosen: int | None, seconds: float | None) -> tuple[bool, str]:
    """Whether the tests passed in time, and what they wrote."""
    with subprocess.Popen(
        [binary, "--color", "never", *tests],
        cwd=SCRATCH,
        env=os.environ | {"MUTANT": str(chosen)},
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


def time_unmutated(binary: Path, tests: tuple[str, ...]) -> float:
    """How long the tests take. Unless they pass here, their failure on a mutant would show nothing."""
    start = time.monotonic()
    passed, log = run_tests(binary, tests, None, None)
    if not passed:
        sys.exit(f"{log}\nerror: the tests `{shlex.join(tests)}` fail with no mutant")
    return time.monotonic() - start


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

    binary = build(mutants)
    usual = {tests: time_unmutated(binary, tests) for tests in dict.fromkeys(mutant.tests for mutant in mutants)}
    caught = 0
    for number, mutant in enumerate(mutants):
        start = time.monotonic()
        # A mutant can turn a loop into an endless one, which counts as caught.
        passed, log = run_tests(binary, mutant.tests, number, seconds=20 + 5 * usual[mutant.tests])
        failed = (line for line in log.splitlines() if line.startswith("test ") and line.endswith(" FAILED"))
        catcher = next(failed, "a test that crashed").removesuffix(" ... FAILED")
        verdict = "SURVIVED" if passed else f"caught by {catcher}"
        caught += not passed
        print(f"{mutant.name}: {verdict} ({time.monotonic() - start:.0f} s)", flush=True)
    print(f"{caught} of {len(mutants)} mutants caught")
    return int(caught < len(mutants))


if __name__ == "__main__":
    sys.exit(main())
