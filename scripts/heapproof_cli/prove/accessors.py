"""Finds any shipped function that reaches heap memory without an accessor.

WP's \\valid cannot have holes, so it is the accessor's precondition that keeps the heap
out of memory that is not its own. A plain p[i] would pass the proof.
"""
from collections.abc import Iterator

from .plan import Accessor
from .pointers import ARITHMETIC
from .program import words
from .syntax import Node, ShippedSource, descendants, place_of, type_of

REINTERPRETING = {"BitCast", "IntegralToPointer", "PointerToIntegral"}


def bypasses(source: ShippedSource, accessor: Accessor) -> Iterator[str]:
    names = source.names_of_type(accessor.type)
    for name, function in source.functions.items():
        for node in descendants(function) if name not in accessor.functions else ():
            if how := bypass(node, accessor, names):
                yield f"{place_of(node)}: {name} bypasses the accessor: it {how}"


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
