"""A shipped source as clang reads it."""
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .program import words
from .runner import Runner

Node = dict[str, Any]
QUALIFIER = re.compile(r"\b(const|volatile|restrict)\b")


@dataclass
class Place:
    file: str = ""
    line: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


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


def place_of(node: Node, end: str = "begin") -> Place:
    location = node.get("range", {}).get(end, {})
    location = location.get("expansionLoc", location)
    return Place(location.get("file", ""), location.get("line", 0))


def descendants(node: Node) -> Iterator[Node]:
    for child in node.get("inner", []):
        yield child
        yield from descendants(child)


def type_of(node: Node) -> str:
    return " ".join(map(str, node.get("type", {}).values()))


def bare(node: Node) -> Node:
    """The expression without the parentheses and implicit conversions around it."""
    while node.get("kind") in ("ImplicitCastExpr", "ParenExpr"):
        node = node["inner"][0]
    return node


def name_in(node: Node) -> str:
    """The variable or function that the expression is, if any."""
    return str(bare(node).get("referencedDecl", {}).get("name", ""))


def callee_of(node: Node) -> str:
    return name_in(node["inner"][0]) if node.get("kind") == "CallExpr" else ""


def parts_of(node: Node, kind: str) -> list[Node]:
    return [child for child in node.get("inner", []) if child.get("kind") == kind]


def pointers_taken(top: Node) -> Iterator[tuple[Node, Node]]:
    """Each pointer made by & or from an array, with its object. Indexing an array makes none."""
    for node in (top, *descendants(top)):
        for part in node.get("inner", []):
            decays = part.get("castKind") == "ArrayToPointerDecay"
            if (decays and node["kind"] != "ArraySubscriptExpr") \
                    or (part.get("kind") == "UnaryOperator" and part["opcode"] == "&"):
                yield part, part["inner"][0]


def escaping_variables(function: Node) -> set[str]:
    """The ids of the variables into which it takes a pointer."""
    found = set()
    for _, lvalue in pointers_taken(function):
        while lvalue.get("castKind") != "LValueToRValue" and "inner" in lvalue:
            lvalue = lvalue["inner"][0]
        found.add(lvalue.get("referencedDecl", {}).get("id", ""))
    return found


class ShippedSource:
    def __init__(self, runner: Runner, source: str) -> None:
        # WP reads an uninitialised local as any value; in C it is undefined behaviour.
        self.top = json.loads(runner.output([
            "clang", "-std=c11", "-ffreestanding", f"-m{runner.configuration.bits}",
            "-Werror=uninitialized", "-Werror=conditional-uninitialized", *runner.compiler_flags,
            "-fsyntax-only", "-Xclang", "-ast-dump=json", source,
        ]))
        fill_places(self.top, Place())
        self.functions = {
            node["name"]: node for node in self.top["inner"]
            if node["kind"] == "FunctionDecl" and not place_of(node).file.startswith("/")
            and parts_of(node, "CompoundStmt")
        }
        self.typedefs = [node for node in descendants(self.top)
                         if node.get("kind") == "TypedefDecl"]
        self.meanings = {node["name"]: node["type"]["qualType"] for node in self.typedefs}

    def own_declarations(self) -> list[tuple[str, Node]]:
        """The functions by name, and the global variables without one."""
        return [*self.functions.items(),
                *(("", node) for node in self.top["inner"]
                  if node["kind"] == "VarDecl" and not place_of(node).file.startswith("/"))]

    def resolved(self, written: str) -> str:
        """The type without typedefs and qualifiers."""
        def meaning(word: re.Match[str]) -> str:
            return self.resolved(self.meanings[word[0]]) if word[0] in self.meanings else word[0]

        return " ".join(re.sub(r"(?:(?:struct|union|enum) )?\w+", meaning,
                               QUALIFIER.sub("", written)).replace("*", " *").split())

    def type_behind(self, node: Node) -> str:
        return self.resolved(node.get("type", {}).get("qualType", ""))

    def pointee(self, node: Node) -> str:
        """Empty for what is no pointer."""
        written = self.type_behind(node)
        return written.removesuffix("*").strip() if "*" in written else ""

    def is_record(self, node: Node) -> bool:
        return bool(re.match(r"(struct|union) [^*]*$", self.type_behind(node)))

    def is_aggregate(self, node: Node) -> bool:
        return self.is_record(node) or self.type_behind(node).endswith("]")

    def names_of_type(self, name: str) -> set[str]:
        names = {name}
        for node in self.typedefs:
            written = node["type"]["qualType"]
            if node["name"] == name and written.startswith("struct "):
                names.add(written.split()[1])
            elif words(written) & names and "(" not in written:
                names.add(node["name"])
        return names
