"""Refuses pointers that WP's typed memory model gets wrong without a warning.

The model keeps one memory for each scalar type, and counts a struct's scalars, not its bytes.
"""
import re
from collections.abc import Iterator

from .constructs import Refusals
from .program import Program
from .syntax import Node, ShippedSource, bare, callee_of, descendants, place_of, pointers_taken

ARITHMETIC = {"+", "-", "+=", "-=", "++", "--"}
ANNOTATED_CAST = re.compile(r"\(([\w ]+\*[ *]*)\)(?!0\b)")


def moved_pointers(node: Node) -> Iterator[Node]:
    """The pointers to which this expression adds. An array's own index has a goal of its own."""
    is_subscript = node.get("kind") == "ArraySubscriptExpr"
    if is_subscript or node.get("opcode") in ARITHMETIC:
        yield from (operand for operand in node["inner"] if not (
            is_subscript and operand.get("castKind") == "ArrayToPointerDecay"))


def is_in_member(lvalue: Node) -> bool:
    node = bare(lvalue)
    if node["kind"] == "ArraySubscriptExpr":
        array = node["inner"][0]
        return array.get("castKind") == "ArrayToPointerDecay" and is_in_member(array)
    return bool(node["kind"] == "MemberExpr")


def uncasted(node: Node) -> Node:
    while node.get("castKind") in ("BitCast", "NoOp") or node["kind"] == "ParenExpr":
        node = node["inner"][0]
    return node


def pointers_to_members(source: ShippedSource, program: Program, proved: set[str]) -> Refusals:
    nodes = [node for name in proved & source.functions.keys()
             for node in descendants(source.functions[name])]
    moved = [pointer for node in nodes for pointer in moved_pointers(node)]
    moved += [uncasted(argument) for node in nodes if callee_of(node) in program.library
              and not callee_of(node).startswith("hp_") for argument in node["inner"][1:]]
    types = set(map(source.pointee, moved)) - {""}
    for name, top in source.own_declarations():
        for pointer, lvalue in pointers_taken(top):
            if is_in_member(lvalue) and source.pointee(pointer) in types:
                yield name, (
                    f"{place_of(pointer)}: this points into a struct, and the program adds to such "
                    "pointers or gives them to libc. WP would not see one leave its member: index "
                    "the member itself, or make it an object of its own")


def converted_types(source: ShippedSource, node: Node) -> set[str]:
    """What a pointer points to before and after this conversion, if it is one."""
    if node.get("castKind") != "BitCast" or uncasted(node).get("castKind") == "NullToPointer":
        return set()
    return {source.pointee(node), source.pointee(node["inner"][0])}


def types_behind_void(source: ShippedSource, program: Program) -> set[str]:
    """All that pointers are converted to or from. While that is one type, void * just stands
    for it."""
    types = set()
    for node in (node for _, top in source.own_declarations() for node in descendants(top)):
        types |= converted_types(source, node)
        callee = program.functions[callee_of(node)] if callee_of(node) in program.library else None
        if (callee and re.search(r"void[ \w]*\*", callee.signature)) \
                or "void" in map(source.pointee, moved_pointers(node)):
            types.add("char")  # as libc's contracts and arithmetic see it
    for name in (program.functions.keys() | program.logic.keys()) - program.library:
        for cast in ANNOTATED_CAST.findall(program.logic.get(name) or program.annotations(name)):
            types.add(source.resolved(cast).removesuffix("*").strip())
    return types - {"void"}


def punned_pointers(source: ShippedSource, program: Program) -> Refusals:
    """WP warns only of a cast between types whose scalars differ, and all pointers are one."""
    types = types_behind_void(source, program)
    for name, top in source.own_declarations():
        for node in descendants(top):
            if len(types) > 1 and converted_types(source, node) - {"void", "char"}:
                yield name, (f"{place_of(node)}: the program converts pointers to {len(types)} "
                             "types, and WP would not see a store through one change another: keep "
                             "to one type, or make the cast in a function, and trust that")
            # It is harmless as a void * that nothing reads or writes through.
            elif node.get("castKind") == "IntegralToPointer" \
                    and (types or source.pointee(node) != "void"):
                yield name, (f"{place_of(node)}: WP cannot tell which type a pointer made from a "
                             "number leads to: make it in a function, and trust that")
