"""Findings of the shapes that are hard to draw."""
from heapproof_cli.findings.model import Finding, Place, Step
from heapproof_cli.report.summary import FileCoverage, Line, Sample, Summary
from heapproof_cli.status import Totals

HEAP = 0x7F00_0000_0000
GIB = 1 << 30


class Run:
    """Writes steps as the harness would. Addresses are offsets from HEAP."""

    def __init__(self):
        self.steps, self.number, self.variables = [], 0, {}

    def call(self, op, text, name, offset=None, size=0):
        self.number += 1
        where, address = ("NULL", 0) if offset is None else (f"heap{offset:+}", HEAP + offset)
        variable = self.variables.setdefault(name, len(self.variables))
        self.steps.append(
            Step(op, self.number, address, size, text, where, variable, op == "malloc", name))
        return self

    def malloc(self, name, size, offset):
        return self.call("malloc", f"{name} = malloc {size}", name, offset, size)

    def realloc(self, name, size, offset):
        return self.call("realloc", f"{name} = realloc {name} {size}", name, offset, size)

    def free(self, name):
        return self.call("free", f"free {name}", name)

    def memory(self, op, offset, size):
        self.steps.append(Step(op, self.number, HEAP + offset, size, where=f"heap{offset:+}"))
        return self

    def finding(self, offset=0, size=0, **fields):
        return Finding(**{
            "kind": "overlap", "rule": "overlap", "counts": True, "fatal": True,
            "headline": f"call {self.number} returned memory that is still in use",
            "remark": "its bytes lie in another block", "call": self.number,
            "bad": (HEAP + offset, size), "needs": [], "places": [], "environment": [],
            "steps": self.steps, "seconds": 0.5, "folder": "findings/overlap-1", **fields})


def overlap(**fields):
    run = Run().malloc("a", 24, 8).memory("granted", 0, 8192).malloc("b", 24, 40).free("a")
    return run.malloc("c", 40, 8).finding(40, 8, **fields)


def tiny_beside_huge():
    run = Run().malloc("a", 8, 8).memory("granted", 0, 4 * GIB + 64).malloc("b", 4 * GIB, 24)
    run.malloc("c", 8, 1 << 38).memory("granted", 1 << 38, 4096).memory("foreign", 5 * GIB, 13)
    return run.malloc("d", 8, 4 * GIB + 32).finding(4 * GIB + 23, 1)


def impossible_size():
    size = 2**64 - 9
    return Run().malloc("a", 8, 8).memory("granted", 0, 64).malloc("b", size, 24).finding(24, size)


def many_calls(count):
    run = Run().memory("granted", 0, 32 * count)
    for i in range(count - 1):
        if i % 7 == 6:
            run.free(f"p{i // 7 * 7 // 2 // 7 * 7 + i // 7 % 2}")
        else:
            run.malloc(f"p{i}", 24, 8 + 32 * i)
    return run.malloc("last", 24, 24 + 32 * 11).finding(24 + 32 * 11, 8)


def crash_in_init():
    return Run().finding(kind="crash", headline="init crashed", places=[Place("mm.c", 7, "init")])


def campaign(*findings, **fields):
    return Summary(**{
        "target": "mm.c", "engine": "libfuzzer", "seed": 7, "seconds": 2.0,
        "totals": Totals({"calls": 1234567}),
        "description": [("target", "mm.c")], "findings": list(findings),
        "samples": [Sample(1.0, 500000, 80), Sample(2.0, 1234567, 91)],
        "coverage": [FileCoverage("mm.c", 50, [Line(7, "\treturn NULL;"), Line(8, "}")], 20,
                                  [Line(6, "if (a < b) {")])], **fields})
