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


def nested_variables(size: int) -> Iterator[str]:
    """Each `if` inside the one before, and each reassigning a variable that is read only at its own join."""
    levels = range(size // 5)
    for k in levels:
        yield f"own{k}: int = id n;"
    for k in levels:
        yield f"test: bool = ge n step; br test .inside{k} .outside{k}; .inside{k}: own{k}: int = add own{k} step;"
    for k in reversed(levels):
        yield f".outside{k}: total: int = add total own{k};"


def late_variables(size: int) -> Iterator[str]:
    """Many variables, each assigned on two paths, and on one of them only after a long chain of blocks."""
    variables = range(size // 4)
    yield "test: bool = gt n step; br test .chain0 .shortcut; .shortcut:"
    for k in variables:
        yield f"late{k}: int = id n;"
    yield "jmp .together;"
    for k in variables:
        yield f".chain{k}: total: int = add total n;"
    for k in variables:
        yield f"late{k}: int = add total step;"
    yield ".together:"
    for k in variables:
        yield f"total: int = add total late{k};"


def loop_nest(size: int) -> Iterator[str]:
    """Each loop inside the one before, and each making one trip."""
    levels = range(size // 5)
    for k in levels:
        yield f"left{k}: int = id n; .head{k}: test: bool = ge left{k} step; br test .body{k} .after{k}; .body{k}:"
    for k in reversed(levels):
        yield f"left{k}: int = sub left{k} n; jmp .head{k}; .after{k}:"


def guards(size: int) -> Iterator[str]:
    """One speculation with many guards, and a new variable changed before each."""
    variables = range(size // 3)
    for k in variables:
        yield f"saved{k}: int = id n;"
    yield "test: bool = ge n step; speculate;"
    for k in variables:
        yield f"saved{k}: int = add saved{k} step; guard test .abort;"
    yield "commit; .abort:"


def hot_loop(size: int) -> Iterator[str]:
    """One loop, hot enough to compile, that carries many variables past many checks."""
    variables = range(size // 2)
    for k in variables:
        yield f"carried{k}: int = id n;"
    yield "trips: int = const 4000; .again:"
    for k in variables:
        yield f"carried{k}: int = div carried{k} n;"
    yield "trips: int = sub trips step; test: bool = ge trips step; br test .again .done; .done:"


def functions(size: int) -> Iterator[str]:
    """One call each to many small functions."""
    for k in range(size // 4):
        yield f"total: int = call @part{k} total;"


SHAPES: dict[str, Callable[[int], Iterator[str]]] = {
    shape.__name__: shape
    for shape in (straight, diamonds, loops, nested, exits, irreducible, functions, wide)
    + (nested_variables, late_variables, loop_nest, guards, hot_loop)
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
        epilog="\n".join(f"{name:17} {shape.__doc__}" for name, shape in SHAPES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("shape", choices=SHAPES)
    parser.add_argument("instructions", type=int)
    options = parser.parse_args()
    sys.stdout.writelines(f"{line}\n" for line in program(options.shape, options.instructions))
