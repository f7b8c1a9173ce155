"""The functions of a target, from clang's syntax tree, with the text that each part stands for."""
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from ..builder.call_graph import compiled_sources, front_end_output
from ..builder.programs import Programs
from ..builder.run_tool import in_parallel
from ..c_text import without_comments

Json = dict[str, Any]
DEEPEST_TREE = 10_000
TOP_DECLARATION = "\n    {\n"
# clang names a file only where it differs from that of the place before.
FILE_CHANGE = re.compile(r'"file": (".*"),\n')
FUNCTIONS = ("FunctionDecl", "CXXMethodDecl", "CXXConstructorDecl", "CXXDestructorDecl",
             "CXXConversionDecl")
UNWRITTEN = ("ImplicitCastExpr", "ExprWithCleanups", "MaterializeTemporaryExpr",
             "CXXBindTemporaryExpr")


@dataclass(frozen=True, eq=False)
class Source:
    path: Path

    @cached_property
    def text(self) -> str:
        """A character for each byte, since clang counts bytes."""
        return self.path.read_bytes().decode("latin-1")

    @cached_property
    def code(self) -> str:
        return without_comments(self.text)

    def line_at(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def end_of_macro(self, end_of_name: int) -> int:
        if not re.compile(r"\s*\(").match(self.code, end_of_name):
            return end_of_name
        depth = 0
        for bracket in re.compile(r"[()]").finditer(self.code, end_of_name):
            if (depth := depth + (1 if bracket[0] == "(" else -1)) == 0:
                return bracket.end()
        return end_of_name


class Token(NamedTuple):
    """Where it is in the function's file. One that a macro made stands for that whole macro."""

    start: int
    end: int
    spelling: tuple[str, int, int] | None = None  # of one that a macro made: file, start and end
    is_argument: bool = False  # it is written between that macro's brackets


@dataclass
class Node:
    record: Json
    type: str  # as its parent gets it, without typedefs
    first: Token | None
    last: Token | None
    children: list["Node"]
    # The text that is this node and nothing else. A part of a macro's body has none.
    span: tuple[int, int] | None = None
    is_in_macro: bool = False

    @property
    def kind(self) -> str:
        return str(self.record.get("kind", ""))

    @property
    def operator(self) -> str:
        return str(self.record.get("opcode", ""))

    @property
    def name(self) -> str:
        """Of what it declares or refers to."""
        return str(self.record.get("referencedDecl", self.record).get("name", ""))

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @cached_property
    def is_macro_argument(self) -> bool:
        parts = [(child.first, child.last) for child in self.children]
        return (all(token and token.is_argument for token in (self.first, self.last))
                and all(child.is_macro_argument for child in self.children)
                and all(before and after and (before.spelling or ()) < (after.spelling or ())
                        for (_, before), (after, _) in pairwise(parts)))


@dataclass(frozen=True)
class Function:
    name: str
    symbol: str
    source: Source
    result: str  # its type, as it is written
    size_type: str  # what size_t stands for
    parameters: list[Node] = field(compare=False)
    body: Node = field(compare=False)


class Reader:
    """Makes the nodes of one function."""

    def __init__(self, file: str, source: Source) -> None:
        self.file, self.source = file, source

    def token(self, place: Json) -> Token | None:
        used, spelled = place.get("expansionLoc", place), place.get("spellingLoc")
        if used.get("file") != self.file:
            return None
        start, end = used["offset"], used["offset"] + used["tokLen"]
        if not spelled:
            return Token(start, end)
        end, at = self.source.end_of_macro(end), spelled["offset"]
        return Token(start, end, (spelled["file"], at, at + spelled["tokLen"]),
                     spelled["file"] == self.file and start < at < end)

    def node(self, record: Json) -> Node:
        kind = record.get("type", {})
        while record.get("kind") in UNWRITTEN:
            record = record["inner"][0]
        ends = record.get("range", {})
        return Node(record, kind.get("desugaredQualType") or kind.get("qualType", ""),
                    self.token(ends.get("begin", {})), self.token(ends.get("end", {})),
                    [self.node(child) for child in record.get("inner", [])])

    def find_spans(self, node: Node, shared: frozenset[int] = frozenset()) -> None:
        """`shared` has the start of each macro that also makes code outside this node."""
        first, last = node.first, node.last
        if first and last and first.spelling and last.spelling and node.is_macro_argument:
            start, end = first.spelling[1], last.spelling[2]
            if is_one_argument(self.source.code[start:end]):
                node.span, node.is_in_macro = (start, end), True
        elif first and last and first.start < last.end and not shared & {first.start, last.start}:
            node.span = (first.start, last.end)
        for child in node.children:
            others = [token for other in node.children if other is not child
                      for token in (other.first, other.last)]
            others += [own for own, its in ((first, child.first), (last, child.last)) if own != its]
            self.find_spans(child, shared | {token.start for token in others
                                             if token and token.spelling})


def is_one_argument(code: str) -> bool:
    while (flatter := re.sub(r"\([^()]*\)", "", code)) != code:
        code = flatter
    return code != "" and not re.search(r"[(),]", code)


def functions_in(record: Json, sources: dict[Path, Source], bits: int) -> Iterator[Function]:
    inner = record.get("inner", [])
    bodies = [child for child in inner if child.get("kind") == "CompoundStmt"]
    if record.get("kind") not in FUNCTIONS:
        for child in inner:
            yield from functions_in(child, sources, bits)
    elif bodies and "mangledName" in record and "file" in bodies[0]["range"]["begin"]:
        file = bodies[0]["range"]["begin"]["file"]
        if source := sources.get(real_path(file)):
            reader = Reader(file, source)
            body = reader.node(bodies[0])
            reader.find_spans(body)
            parameters = [reader.node(child) for child in inner if child["kind"] == "ParmVarDecl"]
            yield Function(record["name"], record["mangledName"].removeprefix("\1"), source,
                           record["type"]["qualType"].partition("(")[0].strip(),
                           "unsigned long" if bits == 64 else "unsigned int", parameters, body)


@cache
def real_path(file: str) -> Path:
    return Path(os.path.realpath(file))


def functions_of_unit(programs: Programs, index: int,
                      sources: dict[Path, Source]) -> list[Function]:
    """Most of the tree is the system's headers, so only the declarations that matter are parsed."""
    tree = front_end_output(programs, index, "-fsyntax-only", "-Xclang", "-ast-dump=json")
    found, file = list[Function](), ""

    def name_the_file(record: Json) -> Json:
        nonlocal file
        if "offset" in record:
            file = record.setdefault("file", file)
        return record

    decoder = json.JSONDecoder(object_hook=name_the_file)
    for text in tree.split(TOP_DECLARATION)[1:]:
        files = [file, *map(json.loads, FILE_CHANGE.findall(text))]
        if '"CompoundStmt"' in text and any(real_path(each) in sources for each in set(files)):
            found += functions_in(decoder.raw_decode("{" + text)[0], sources, programs.target.bits)
        file = files[-1]
    return found


def read_functions(programs: Programs, files: Iterable[Path]) -> list[Function]:
    """Those of the target that are written in these files, each once."""
    sys.setrecursionlimit(DEEPEST_TREE)
    sources = {file.resolve(): Source(file.resolve()) for file in files}
    units = in_parallel(partial(functions_of_unit, programs, index, sources)
                        for index in compiled_sources(programs))
    return list(dict.fromkeys(function for unit in units for function in unit))
