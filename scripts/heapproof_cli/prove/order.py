"""Refuses an expression whose result may depend on an order that C leaves open.

Frama-C picks one order for the operands and arguments, and a compiler may pick another.
"""
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import permutations

from .constructs import Refusals
from .program import Program
from .syntax import (Node, ShippedSource, bare, callee_of, descendants, escaping_variables,
                     place_of)

ANYWHERE = "*"
PRIVATE = "#"  # starts the name of a local variable to which no pointer leads
UNORDERED = ("CallExpr", "BinaryOperator", "CompoundAssignOperator", "ArraySubscriptExpr",
             "InitListExpr")


@dataclass
class Effects:
    reads: set[str] = field(default_factory=set)
    writes: set[str] = field(default_factory=set)


def overlap(places: set[str], others: set[str]) -> bool:
    return any(one == other or (ANYWHERE in (one, other) and PRIVATE not in one + other)
               for one in places for other in others)


def is_store(node: Node) -> bool:
    return node.get("opcode") in ("=", "++", "--") or node.get("kind") == "CompoundAssignOperator"


class Order:
    def __init__(self, source: ShippedSource, program: Program) -> None:
        self.source, self.program = source, program
        self.private = {
            node["id"] for function in source.functions.values() for node in descendants(function)
            if node.get("kind") in ("VarDecl", "ParmVarDecl") and "storageClass" not in node
        }.difference(*map(escaping_variables, source.functions.values()))
        self.writers: dict[str, bool] = {}

    def place(self, lvalue: Node) -> str:
        """A variable, a member of any struct, or anywhere."""
        node = bare(lvalue)
        if node["kind"] == "DeclRefExpr" and node["referencedDecl"]["id"] in self.private:
            return PRIVATE + str(node["referencedDecl"]["id"])
        if node["kind"] == "MemberExpr" and not node["isArrow"]:
            if (whole := self.place(node["inner"][0])).startswith(PRIVATE):
                return whole
        if node["kind"] == "ArraySubscriptExpr":
            if node["inner"][0].get("castKind") == "ArrayToPointerDecay":
                array = self.place(node["inner"][0])
                return ANYWHERE if self.source.is_record(node) and PRIVATE not in array else array
        if self.source.is_record(node) and "[" not in node["type"]["qualType"]:
            return ANYWHERE
        if node["kind"] == "DeclRefExpr":
            return str(node["referencedDecl"]["name"])
        return f".{node['name']}" if node["kind"] == "MemberExpr" else ANYWHERE

    def may_write(self, name: str) -> bool:
        if name not in self.writers:
            self.writers[name] = True  # while a recursive function is looked at
            function = self.program.functions.get(name)
            contract = function.contract.partition(" behavior ")[0] if function else ""
            if assigned := re.findall(r"\bassigns (.*?)(?: \\from .*?)?;", contract):
                self.writers[name] = not set(assigned) <= {"\\nothing", "\\result"}
            elif name in self.source.functions:
                self.writers[name] = overlap(self.effects(self.source.functions[name]).writes,
                                             {ANYWHERE})
        return self.writers[name]

    def effects(self, top: Node, with_calls: bool = True) -> Effects:
        found = Effects()
        for node in (top, *descendants(top)):
            if node.get("castKind") == "LValueToRValue":
                found.reads.add(self.place(node["inner"][0]))
            elif is_store(node):
                found.writes.add(self.place(node["inner"][0]))
            elif node.get("kind") == "CallExpr" and with_calls:
                found.reads.add(ANYWHERE)
                found.writes |= {ANYWHERE} if self.may_write(callee_of(node)) else set()
        return found

    def is_open(self, node: Node) -> bool:
        operands = [self.effects(operand) for operand in node.get("inner", [])]
        if is_store(node):
            target = {self.place(node["inner"][0])}
            operands[0].reads |= target if node["opcode"] != "=" else set()
            # The store follows the calls in its operands, but not their other stores.
            if any(overlap(target, self.effects(operand, with_calls=False).writes)
                   for operand in node["inner"]):
                return True
        return any(overlap(one.writes, other.reads | other.writes)
                   for one, other in permutations(operands, 2))

    def open_expressions(self, function: Node) -> Iterator[Node]:
        return (node for node in descendants(function) if node.get("kind") in UNORDERED
                and node.get("opcode") not in ("&&", "||", ",") and self.is_open(node))


def open_orders(source: ShippedSource, program: Program) -> Refusals:
    order = Order(source, program)
    for name, function in source.functions.items():
        for node in order.open_expressions(function):
            yield name, (f"{place_of(node)}: one part of this expression may change what another "
                         "uses, and C leaves their order open: make them separate statements")
