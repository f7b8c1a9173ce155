"""The signatures of functions, from their debug information."""
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from .debug_info import DebugInfo, Entry

BOOLEAN, FLOAT, SIGNED, SIGNED_CHAR = 2, 4, 5, 6  # DW_ATE_*
POINTERS = ("pointer_type", "reference_type")
STRUCTS = ("structure_type", "class_type", "union_type")
SUCCESS = re.compile(r"((^|_)(?i:ok|success|no_?err(or)?|err(or)?_none)|Ok|Success|NoError)$")


@dataclass(frozen=True)
class Value:
    """A parameter or a result."""

    c_type: str  # void, bool, "void *" or an exact-width integer; "struct" or "other" for the rest
    name: str = ""
    points_to: str = ""  # a struct's name, or that of a typedef for void *
    is_bytes: bool = False  # it points to void or to characters
    is_output: bool = False  # it points to a pointer, which the two fields above describe
    size: int = 0  # of the struct, if it is known
    success: int | None = None  # of an enum that has a value such as OK
    has_default: bool = False
    spelling: str = ""  # in C++, the type to cast an argument to

    @property
    def is_pointer(self) -> bool:
        return self.c_type == "void *"

    @property
    def is_number(self) -> bool:
        return self.c_type == "bool" or self.c_type.endswith("_t")

    @property
    def largest(self) -> int:
        bits = int(re.sub(r"\D", "", self.c_type) or 64)
        return (1 << (bits - self.c_type.startswith("int"))) - 1


@dataclass(frozen=True)
class Function:
    name: str
    symbol: str  # differs in C++
    file: str
    result: Value | None = None  # these two are None without debug information
    parameters: tuple[Value, ...] | None = None
    path: str = ""  # where it is defined, which may be a header
    line: int = 0
    owner: str = ""  # the C++ class of a method
    is_constructor: bool = False
    is_resource: bool = False  # of a std::pmr::memory_resource
    is_empty: bool = False  # it is known to do nothing

    @property
    def full_name(self) -> str:
        return f"{self.owner}::{self.name}" if self.owner and not self.is_constructor else self.name


def pointer_of(pointer: Entry, pointer_alias: str, name: str) -> Value:
    kind, alias = pointer.type_behind()
    if kind.tag in POINTERS:
        return replace(pointer_of(kind, alias, name), is_output=True)
    size = kind.number("byte_size")
    if kind.tag != "void" and (size != 1 or kind.tag in STRUCTS):
        return Value("void *", name, kind["name"] or alias or "function",
                     size=size if kind.tag in STRUCTS else 0)
    return Value("void *", name, pointer_alias, is_bytes=True)


def value_of(entry: Entry) -> Value:
    name, success = entry["name"], None
    kind, alias = entry.type_behind()
    if kind.tag == "void" or kind.tag in POINTERS:
        return Value("void", name) if kind.tag == "void" else pointer_of(kind, alias, name)
    size = kind.number("byte_size")
    if kind.tag == "enumeration_type":
        success = next((each.number("const_value") for each in kind.children
                        if SUCCESS.search(each["name"])), None)
        kind = kind.type_behind()[0] if kind["type"] else kind
    elif kind.tag != "base_type" or kind.number("encoding") == FLOAT:
        return Value("struct", name, kind["name"] or alias, size=size)
    encoding = kind.number("encoding")
    sign = "" if encoding in (SIGNED, SIGNED_CHAR) else "u"
    return Value("bool" if encoding == BOOLEAN else f"{sign}int{8 * size}_t", name, success=success)


def is_plain_function(entry: Entry) -> bool:
    """Not a method, and not an optimised copy, which may have other parameters than its origin."""
    return (entry.tag == "subprogram" and all(each.tag == "namespace" for each in entry.parents[1:])
            and not {"declaration", "abstract_origin", "object_pointer"} & entry.own.keys())


def described_functions(info: DebugInfo, file: str, exported: set[str]) -> Iterator[Function]:
    for entry in filter(is_plain_function, info.entries.values()):
        symbol = entry["linkage_name"] or entry["name"]
        if entry["name"] and symbol in exported:
            parameters = (each for each in entry.children if each.tag == "formal_parameter")
            yield Function(entry["name"], symbol, file, value_of(entry),
                           tuple(map(value_of, parameters)), entry.path, entry.number("decl_line"))
