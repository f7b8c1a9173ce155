"""Finds the shipped functions, and any that reaches heap memory without an accessor.

WP's \\valid cannot have holes, so it is the accessor's precondition that keeps the heap
out of memory that is not its own. A plain p[i] would pass the proof.
"""
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .plan import Accessor
from .program import words
from .workshop import Workshop

Node = dict[str, Any]
ARITHMETIC = {"+", "-", "+=", "-=", "++", "--"}
REINTERPRETING = {"BitCast", "IntegralToPointer", "PointerToIntegral"}


@dataclass
class Place:
    file: str = ""
    line: int = 0


def fill_places(value: Any, last: Place) -> None:
    """clang leaves out a file or line that is the same as the last one it printed."""
    if isinstance(value, dict):
        if "offset" in value:
            last.file = value.setdefault("file", last.file)
            last.line = value.setdefault("line", last.line)
        value = list(value.values())
    if isinstance(value, list):
        for child in value:
            fill_places(child, last)


def place_of(node: Node) -> Place:
    begin = node.get("range", {}).get("begin", {})
    begin = begin.get("expansionLoc", begin)
    return Place(begin.get("file", ""), begin.get("line", 0))


def descendants(node: Node) -> Iterator[Node]:
    for child in node.get("inner", []):
        yield child
        yield from descendants(child)


def type_of(node: Node) -> str:
    return " ".join(map(str, node.get("type", {}).values()))


class ShippedSource:
    def __init__(self, shop: Workshop, source: str) -> None:
        # WP reads an uninitialised local as any value; in C it is undefined behaviour.
        self.top = json.loads(shop.output([
            "clang", "-std=c11", "-ffreestanding", f"-m{shop.configuration.bits}",
            "-Werror=uninitialized", *shop.compiler_flags, "-fsyntax-only",
            "-Xclang", "-ast-dump=json", source,
        ]))
        fill_places(self.top, Place())
        self.functions = {
            node["name"]: node for node in self.top["inner"]
            if node["kind"] == "FunctionDecl" and not place_of(node).file.startswith("/")
            and any(child["kind"] == "CompoundStmt" for child in node.get("inner", []))
        }

    def names_of_type(self, name: str) -> set[str]:
        names = {name}
        for node in descendants(self.top):
            if node.get("kind") == "TypedefDecl":
                written = node["type"]["qualType"]
                if node["name"] == name and written.startswith("struct "):
                    names.add(written.split()[1])
                elif words(written) & names and "(" not in written:
                    names.add(node["name"])
        return names

    def bypasses(self, accessor: Accessor) -> Iterator[str]:
        names = self.names_of_type(accessor.type)
        for name, function in self.functions.items():
            for node in descendants(function) if name not in accessor.functions else ():
                if how := bypass(node, accessor, names):
                    place = place_of(node)
                    yield f"{place.file}:{place.line}: {name} bypasses the accessor: it {how}"


def bypass(node: Node, accessor: Accessor, names: set[str]) -> str | None:
    def is_pointer(operand: Node) -> bool:
        return "*" in type_of(operand) and bool(words(type_of(operand)) & names)

    kind, operands = node.get("kind"), node.get("inner", [])
    if kind == "MemberExpr" and node["name"] == accessor.field:
        return f"uses the member {accessor.field}"
    if kind == "ArraySubscriptExpr" or node.get("opcode") in ARITHMETIC:
        if any(map(is_pointer, operands)):
            return f"does arithmetic on a pointer to {accessor.type}"
    if node.get("castKind") in REINTERPRETING and any(map(is_pointer, [node, *operands])):
        return f"casts to or from a pointer to {accessor.type}"
    # Only word[i] on the spot gets a bounds check; a pointer to a word could go anywhere.
    escaping = [operand for operand in operands if kind != "ArraySubscriptExpr"
                and operand.get("castKind") == "ArrayToPointerDecay"]
    for operand in operands if node.get("opcode") == "&" and len(operands) == 1 else escaping:
        if any(part.get("isArrow") and is_pointer(part["inner"][0])
               for part in [operand, *descendants(operand)]):
            return f"takes a pointer into a {accessor.type}"
    return None
