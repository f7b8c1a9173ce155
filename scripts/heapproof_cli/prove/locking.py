"""Checks that a public call touches its allocator only while it holds that allocator's lock.

WP proves that the lock is taken once and released, but has no obligation for reading a field. So
this follows each access, and each function that makes one, up to a critical section.
"""
from collections.abc import Iterator

from .plan import Lock
from .program import words
from .syntax import (Node, ShippedSource, bare, callee_of, descendants, name_in, parts_of, place_of,
                     type_of)

ACQUIRE, RELEASE = "hp_lock_acquire", "hp_lock_release"
FIELD = "lock"


def names_own_lock(call: Node, function: Node) -> bool:
    """The argument is `&first->lock`, where `first` is the function's first parameter."""
    address = bare(call["inner"][1])
    member = bare(address["inner"][0]) if address.get("opcode") == "&" else {}
    first = [parameter.get("name") for parameter in parts_of(function, "ParmVarDecl")[:1]]
    return member.get("name") == FIELD and [name_in(member["inner"][0])] == first


def outside_critical_sections(function: Node) -> Iterator[Node]:
    """A section is the statements between two calls at the top level of the body. A goto could
    jump into it, and the allocator could change between two, so those do not count."""
    may_begin = all(node.get("kind") != "LabelStmt" for node in descendants(function))
    held = False
    for statement in parts_of(function, "CompoundStmt")[0].get("inner", []):
        nodes = [statement, *descendants(statement)]
        if RELEASE in map(name_in, nodes):
            held = False
        elif callee_of(statement) == ACQUIRE:
            held, may_begin = may_begin and names_own_lock(statement, function), False
        if not held:
            yield from nodes


def access_in(node: Node, lock: Lock, types: set[str]) -> str | None:
    def is_guarded(operand: Node) -> bool:
        return bool(words(type_of(operand)) & types)

    if node.get("kind") == "MemberExpr" and node["name"] not in (FIELD, *lock.constant):
        return f"the member {node['name']}" if is_guarded(node["inner"][0]) else None
    if node.get("kind") == "ArraySubscriptExpr" or node.get("opcode") == "*":
        return f"a whole {node['type']['qualType']}" if is_guarded(node) else None
    return None


def is_on_own_block(call: Node, caller: Node, lock: Lock) -> bool:
    """Its second argument is the block of a pointer, or the one that `caller` was given."""
    if callee_of(call) not in lock.on_own_block:
        return bool(lock.own_block) and callee_of(call) == lock.own_block
    block = bare(call["inner"][2])
    if block.get("opcode") == "+" and bare(block["inner"][1]).get("value") == "1":  # its payload
        block = bare(block["inner"][0])
    if callee_of(block) == lock.own_block:
        return bool(name_in(block["inner"][-1]))
    return [name_in(block)] == [each["name"] for each in parts_of(caller, "ParmVarDecl")[1:2]]


def foreign_read(node: Node, lock: Lock, types: set[str]) -> str | None:
    """What such a function writes is bounded by its proved `assigns` clause."""
    read = bare(node) if node.get("castKind") == "LValueToRValue" else {}
    return None if read.get("name") in lock.own_members else access_in(read, lock, types)


def unlocked_accesses(sources: list[ShippedSource], lock: Lock) -> Iterator[str]:
    functions = {name: node for source in sources for name, node in source.functions.items()}
    types = {name for source in sources for each in lock.types
             for name in source.names_of_type(each)}
    exposed = {name: list(outside_critical_sections(node)) for name, node in functions.items()}

    def first_access(name: str, seen: set[tuple[str, bool]], is_own: bool = False) -> str | None:
        """`is_own` says that the function was given the caller's own block."""
        seen.add((name, is_own))
        own_calls = {id(part) for node in exposed[name]
                     if is_on_own_block(node, functions[name] if is_own else {}, lock)
                     for part in (node["inner"][0], *descendants(node["inner"][0]))}
        for node in exposed[name]:
            if what := (foreign_read if is_own else access_in)(node, lock, types):
                return f"{what} at {place_of(node)}"
            other, stays_own = name_in(node), id(node) in own_calls
            if other in exposed and (other, stays_own) not in seen \
                    and (what := first_access(other, seen, stays_own)):
                return what
        return None

    for name, function in functions.items():
        if function.get("storageClass") != "static" and name not in lock.unlocked:
            if what := first_access(name, set()):
                yield f"{name} does not hold its allocator's lock when it touches {what}"
