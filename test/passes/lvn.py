"""Local value numbering and dead code elimination for Bril, with bugs that can be switched on.

Usage: python3 lvn.py [BUG] < program.json

With no argument the pass is correct. Each bug is one that people really write, and the tests
demand that bril-fuzz finds it.
"""

import json
import sys

BUGS = [
    "commutative-div",
    "commutative-lt",
    "load-across-store",
    "load-across-call",
    "stale-copy",
    "floor-division",
    "no-wrap",
    "deleted-call",
    "float-self-equal",
    "float-add-zero",
]
BUG = sys.argv[1] if len(sys.argv) > 1 else None

COMMUTATIVE = {"add", "mul", "eq", "and", "or", "fadd", "fmul", "feq"}
PURE = COMMUTATIVE | {"const", "id", "sub", "lt", "le", "gt", "ge", "not", "ptradd"}
PURE |= {"fsub", "fdiv", "flt", "fle", "fgt", "fge"}
# These can fail, so they may be reused but not deleted.
REUSABLE = PURE | {"div", "load"}


def wrap(number):
    return number if BUG == "no-wrap" else (number + 2**63) % 2**64 - 2**63


def divide(a, b):
    if BUG == "floor-division":
        return a // b
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


FOLDERS = {
    "add": lambda a, b: wrap(a + b),
    "sub": lambda a, b: wrap(a - b),
    "mul": lambda a, b: wrap(a * b),
    "div": lambda a, b: wrap(divide(a, b)) if b else None,
    "eq": lambda a, b: a == b,
    "lt": lambda a, b: a < b,
}


class Numbering:
    """What is known at one point of a basic block."""

    def __init__(self):
        self.number_of = {}  # by variable
        self.holders = []  # the variables that hold each number, oldest first
        self.constants = {}  # by number
        self.expressions = {}  # the number of each (op, operand numbers...)

    def new_number(self):
        self.holders.append([])
        return len(self.holders) - 1

    def read(self, variable):
        if variable not in self.number_of:
            self.assign(variable, self.new_number())
        return self.number_of[variable]

    def assign(self, variable, number):
        if variable in self.number_of and BUG != "stale-copy":
            self.holders[self.number_of[variable]].remove(variable)
        self.number_of[variable] = number
        self.holders[number].append(variable)

    def forget_loads(self):
        self.expressions = {key: n for key, n in self.expressions.items() if key[0] != "load"}

    def simplify(self, instr, operands):
        """Turns the instruction into a constant or a copy, if it is one."""
        op = instr["op"]
        values = [self.constants.get(number) for number in operands]
        value = None
        if op in FOLDERS and None not in values:
            value = FOLDERS[op](*values)
        elif op == "eq" or (op == "feq" and BUG == "float-self-equal"):
            value = True if operands[0] == operands[1] else None
        elif op == "fadd" and BUG == "float-add-zero" and values[1] == 0:
            instr.update(op="id", args=instr["args"][:1])
        if value is not None:
            instr.update(op="const", value=value, args=[])

    def key(self, instr, operands):
        op = instr["op"]
        if op == "const":
            # As text, because Python holds 1, 1.0 and True equal, and also 0.0 and -0.0.
            return (op, instr["type"], repr(instr["value"]))
        if op in COMMUTATIVE or BUG == f"commutative-{op}":
            operands = sorted(operands)
        return (op, *operands)

    def rewrite(self, instr):
        operands = [self.read(arg) for arg in instr.get("args", [])]
        instr["args"] = [self.holders[number][0] for number in operands]
        if instr["op"] in ("store", "free", "call") and BUG != f"load-across-{instr['op']}":
            self.forget_loads()
        if "dest" not in instr:
            return
        self.simplify(instr, operands)
        key = self.key(instr, operands)
        number = operands[0] if instr["op"] == "id" else self.expressions.get(key)
        if number is None:
            number = self.new_number()
        elif self.holders[number] and instr["op"] != "const":
            instr.update(op="id", args=self.holders[number][:1])
        if instr["op"] in REUSABLE:
            self.expressions[key] = number
        if instr["op"] == "const":
            self.constants[number] = instr["value"]
        self.assign(instr["dest"], number)


def number_values(instrs):
    numbering = Numbering()
    for instr in instrs:
        if "op" in instr:
            numbering.rewrite(instr)
        if "label" in instr or instr["op"] in ("jmp", "br", "ret"):
            numbering = Numbering()


def without_dead_code(instrs):
    deletable = PURE | {"call"} if BUG == "deleted-call" else PURE
    while True:
        read = {arg for instr in instrs for arg in instr.get("args", [])}
        kept = [i for i in instrs if "dest" not in i or i["dest"] in read or i["op"] not in deletable]
        if len(kept) == len(instrs):
            return kept
        instrs = kept


def main():
    if BUG not in [None, *BUGS]:
        sys.exit(f"the bugs are: {' '.join(BUGS)}")
    program = json.load(sys.stdin)
    for function in program["functions"]:
        number_values(function["instrs"])
        function["instrs"] = without_dead_code(function["instrs"])
    sys.stdout.write(json.dumps(program))


if __name__ == "__main__":
    main()
