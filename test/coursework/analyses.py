"""The analyses of a compilers course, with bugs that can be switched on.

Usage: python3 analyses.py WHAT [BUG] < program.json

They share nothing with brilkit's own, and have the habits that `bril-fuzz --analysis` must put up
with: an added entry block, unreachable blocks that are listed, and three layouts of output.
"""

import json
import sys

WHAT = sys.argv[1]
BUG = sys.argv[2] if len(sys.argv) > 2 else None
ENTRY = "my.entry"
VARIES = "?"


def blocks_of(function):
    blocks = {ENTRY: []}
    current = None
    for line in function["instrs"]:
        if "label" in line or current is None:
            current = blocks[line.get("label", f"my.block{len(blocks)}")] = []
        if "op" in line:
            current.append(line)
            if line["op"] in ("jmp", "br", "ret"):
                current = None
    return blocks


def successors_of(blocks):
    names = list(blocks)
    successors = {}
    for index, (name, block) in enumerate(blocks.items()):
        if block and block[-1]["op"] in ("jmp", "br", "ret"):
            successors[name] = block[-1].get("labels", [])
        else:
            successors[name] = [] if BUG == "no-fall-through" else names[index + 1 : index + 2]
    return successors


def inverse(edges):
    return {name: [other for other in edges if name in edges[other]] for name in edges}


def solve(sources, start, merge, transfer):
    """What holds before and after each block, where `sources` gives the blocks that flow into it."""
    before, after = {}, dict.fromkeys(sources, start)
    while True:
        old = dict(after)
        for name in sources:
            before[name] = merge([after[source] for source in sources[name]])
            after[name] = transfer(name, before[name])
        if after == old or BUG == "one-round":
            return before, after


def union(sets):
    return set().union(*sets)


def dominators(successors):
    predecessors = inverse(successors)
    everything = set(successors)

    def merge(sets):
        return everything.intersection(*sets)

    def transfer(name, above):
        starts = name == ENTRY or (BUG == "unreachable-predecessor" and not predecessors[name])
        return {name} if starts else above | {name}

    return solve(predecessors, everything, merge, transfer)[1]


def immediate_dominators(successors):
    dom = dominators(successors)
    choose = min if BUG == "farthest" else max
    return {name: choose(sorted(dom[name] - {name}), key=lambda it: len(dom[it]), default=None) for name in dom}


def frontiers(successors):
    dom = dominators(successors)

    def frontier(name):
        reached = union(successors[other] for other in dom if name in dom[other])
        return {it for it in reached if name not in dom[it] or (it == name and BUG != "not-strict")}

    return {name: frontier(name) for name in dom}


def live(function, blocks, successors):
    def transfer(name, after):
        variables = set(after)
        for line in reversed(blocks[name]):
            variables = (variables - {line.get("dest")}) | set(line.get("args", []))
            if BUG == "kill-after-gen":
                variables -= {line.get("dest")}
        return variables

    return solve(successors, set(), union, transfer)[::-1]


def reaching(function, blocks, successors):
    def transfer(name, before):
        lines = blocks[name] if name != ENTRY else [{"dest": arg["name"]} for arg in function.get("args", [])]
        assigned = {line["dest"] for line in lines if "dest" in line}
        kept = {it for it in before if it[0] not in assigned or BUG == "no-kill"}
        return kept | {(variable, name) for variable in assigned}

    return solve(inverse(successors), set(), union, transfer)


FOLDERS = {
    "id": lambda a: a,
    "not": lambda a: not a,
    "add": lambda a, b: (a + b + 2**63) % 2**64 - 2**63,
    "lt": lambda a, b: a < b,
}


def constants(function, blocks, successors):
    """Values are kept as JSON text, so that 0.0 and -0.0 differ."""

    def merge(tables):
        merged = {}
        for table in tables:
            for variable, value in table.items():
                merged[variable] = value if merged.get(variable, value) == value else VARIES
        return merged

    def transfer(name, before):
        table = dict(before)
        if name == ENTRY and BUG != "no-parameters":
            table = {arg["name"]: VARIES for arg in function.get("args", [])}
        for line in (line for line in blocks[name] if "dest" in line):
            operands = [table.get(arg) for arg in line.get("args", [])]
            if line["op"] == "const":
                table[line["dest"]] = json.dumps(line["value"])
            elif line["op"] not in FOLDERS or VARIES in operands:
                table[line["dest"]] = VARIES
            elif None in operands:
                table.pop(line["dest"], None)
            else:
                table[line["dest"]] = json.dumps(FOLDERS[line["op"]](*map(json.loads, operands)))
        return table

    return solve(inverse(successors), {}, merge, transfer)


def main():
    by_function = {}
    for function in json.load(sys.stdin)["functions"]:
        blocks = blocks_of(function)
        successors = successors_of(blocks)
        of_graph = {"cfg": dict, "dom": dominators, "idom": immediate_dominators, "frontier": frontiers}
        if WHAT in of_graph:
            print(json.dumps(of_graph[WHAT](successors), default=sorted))
            continue
        analysis = {"live": live, "reaching": reaching, "const-blocks": constants}[WHAT]
        before, after = analysis(function, blocks, successors)
        if WHAT == "live":
            for name in blocks:
                print(f"{name}:\n  in: {', '.join(sorted(before[name]))}\n  out: {', '.join(sorted(after[name]))}")
        else:
            by_function[function["name"]] = {name: {"in": before[name], "out": after[name]} for name in blocks}
    if by_function:
        print(json.dumps(by_function, default=sorted))


if __name__ == "__main__":
    main()
