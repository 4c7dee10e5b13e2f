#!/usr/bin/env python3
"""Write a Bril program of a given control-flow shape and about a given size, in the text format.

Each takes one integer, ends quickly if that is small, and prints one number. Each has an SSA form of linear size.
"""

import argparse
import sys
from collections.abc import Callable, Iterator


def main_function(body: Iterator[str]) -> Iterator[str]:
    yield "@main(n: int) { step: int = const 1; total: int = id n;"
    yield from body
    yield "print total; }"


def straight(size: int) -> Iterator[str]:
    """A single block, half of it a chain that nothing reads."""
    yield "unused0: int = id n;"
    for k in range(size // 2):
        yield f"total: int = add total n; unused{k + 1}: int = mul unused{k} total;"


def diamonds(size: int) -> Iterator[str]:
    """One if-else after another, each assigning a new variable in both arms."""
    for k in range(size // 6):
        yield f"test: bool = gt total n; br test .then{k} .else{k};"
        yield f".then{k}: arm{k}: int = sub total n; jmp .join{k};"
        yield f".else{k}: arm{k}: int = add total step;"
        yield f".join{k}: total: int = add arm{k} step;"


def loops(size: int) -> Iterator[str]:
    """One counting loop after another."""
    for k in range(size // 6):
        yield f"count{k}: int = id n;"
        yield f".head{k}: test: bool = ge count{k} step; br test .body{k} .after{k};"
        yield f".body{k}: total: int = add total count{k}; count{k}: int = sub count{k} step; jmp .head{k};"
        yield f".after{k}:"


def nested(size: int) -> Iterator[str]:
    """Each `if` inside the one before."""
    levels = range(size // 4)
    for k in levels:
        yield f"test: bool = ge n step; br test .inside{k} .outside{k}; .inside{k}: total: int = add total n;"
    for k in reversed(levels):
        yield f".outside{k}: total: int = sub total step;"


def exits(size: int) -> Iterator[str]:
    """Every block can leave for the same last one."""
    for k in range(size // 3):
        yield f"total: int = add total step; test: bool = ge total n; br test .stay{k} .leave; .stay{k}:"
    yield ".leave:"


def irreducible(size: int) -> Iterator[str]:
    """One loop after another, each of which can be entered at either of its blocks."""
    for k in range(size // 7):
        yield f"count: int = id n; test: bool = gt total n; br test .first{k} .second{k};"
        yield f".first{k}: total: int = add total count;"
        yield f".second{k}: count: int = sub count step; test: bool = ge count step; br test .first{k} .after{k};"
        yield f".after{k}:"


def wide(size: int) -> Iterator[str]:
    """Many variables, all live from start to end, and each reassigned in one branch of a long chain."""
    variables = range(size // 5)
    for k in variables:
        yield f"kept{k}: int = add n step;"
    for k in variables:
        yield f"test: bool = gt kept{k} n; br test .change{k} .next{k};"
        yield f".change{k}: kept{k}: int = mul kept{k} n; .next{k}:"
    for k in variables:
        yield f"total: int = add total kept{k};"


def functions(size: int) -> Iterator[str]:
    """One call each to many small functions."""
    for k in range(size // 4):
        yield f"total: int = call @part{k} total;"


SHAPES: dict[str, Callable[[int], Iterator[str]]] = {
    shape.__name__: shape for shape in (straight, diamonds, loops, nested, exits, irreducible, functions, wide)
}


def program(shape: str, size: int) -> Iterator[str]:
    """The lines of the program."""
    yield from main_function(SHAPES[shape](size))
    if shape == "functions":
        for k in range(size // 4):
            yield f"@part{k}(x: int): int {{ offset: int = const {k}; x: int = sub x offset; ret x; }}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="\n".join(f"{name:12} {shape.__doc__}" for name, shape in SHAPES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("shape", choices=SHAPES)
    parser.add_argument("instructions", type=int)
    options = parser.parse_args()
    sys.stdout.writelines(f"{line}\n" for line in program(options.shape, options.instructions))
