"""The signatures of functions, from their debug information."""
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Iterator

BOOLEAN, FLOAT, SIGNED, SIGNED_CHAR = 2, 4, 5, 6  # DW_ATE_*
POINTERS = ("DW_TAG_pointer_type", "DW_TAG_reference_type")
STRUCTS = ("DW_TAG_structure_type", "DW_TAG_class_type", "DW_TAG_union_type")
ALIASES = ("DW_TAG_typedef", "DW_TAG_const_type", "DW_TAG_volatile_type", "DW_TAG_restrict_type",
           "DW_TAG_atomic_type")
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


def attribute(entry: Any, name: str) -> Any:
    """A definition may leave its attributes to a declaration or to an inline original."""
    while name not in entry.attributes:
        links = [
            a for a in ("DW_AT_specification", "DW_AT_abstract_origin") if a in entry.attributes
        ]
        if not links:
            return None
        entry = entry.get_DIE_from_attribute(links[0])
    if name == "DW_AT_type":
        return entry.get_DIE_from_attribute(name)
    value = entry.attributes[name].value
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def type_behind(entry: Any) -> tuple[Any, str]:
    """Its type without qualifiers and typedefs, and the name of the innermost typedef."""
    kind, alias = attribute(entry, "DW_AT_type"), ""
    while kind is not None and kind.tag in ALIASES:
        kind, alias = attribute(kind, "DW_AT_type"), attribute(kind, "DW_AT_name") or alias
    return kind, alias


def pointer_of(pointer: Any, pointer_alias: str, name: str) -> Value:
    kind, alias = type_behind(pointer)
    if kind is not None and kind.tag in POINTERS:
        return replace(pointer_of(kind, alias, name), is_output=True)
    size = 1 if kind is None else attribute(kind, "DW_AT_byte_size") or 0
    if kind is not None and (size != 1 or kind.tag in STRUCTS):
        return Value("void *", name, attribute(kind, "DW_AT_name") or alias or "function",
                     size=size if kind.tag in STRUCTS else 0)
    return Value("void *", name, pointer_alias, is_bytes=True)


def value_of(entry: Any) -> Value:
    name, success = attribute(entry, "DW_AT_name") or "", None
    kind, alias = type_behind(entry)
    if kind is None or kind.tag in POINTERS:
        return Value("void", name) if kind is None else pointer_of(kind, alias, name)
    size = attribute(kind, "DW_AT_byte_size") or 0
    if kind.tag == "DW_TAG_enumeration_type":
        success = next((attribute(each, "DW_AT_const_value") for each in kind.iter_children()
                        if SUCCESS.search(attribute(each, "DW_AT_name"))), None)
        kind = type_behind(kind)[0] or kind
    elif kind.tag != "DW_TAG_base_type" or attribute(kind, "DW_AT_encoding") == FLOAT:
        return Value("struct", name, attribute(kind, "DW_AT_name") or alias, size=size)
    encoding = attribute(kind, "DW_AT_encoding")
    sign = "" if encoding in (SIGNED, SIGNED_CHAR) else "u"
    return Value("bool" if encoding == BOOLEAN else f"{sign}int{8 * size}_t", name, success=success)


def subprograms(scope: Any) -> Iterator[Any]:
    for entry in scope.iter_children():
        if entry.tag == "DW_TAG_namespace":
            yield from subprograms(entry)
        # An optimised copy of a function may have other parameters than its origin.
        elif entry.tag == "DW_TAG_subprogram" and not (
                {"DW_AT_declaration", "DW_AT_abstract_origin"} & entry.attributes.keys()):
            yield entry


def place_of(entry: Any) -> tuple[str, int]:
    number, unit = attribute(entry, "DW_AT_decl_file"), entry.cu
    if not number:
        return "", 0
    header = unit.dwarfinfo.line_program_for_CU(unit).header
    first = int(header.version < 5)  # before that, both lists count from 1
    file = header.file_entry[number - first]
    folder = [*[b""] * first, *header.include_directory][file.dir_index]
    path = Path(attribute(unit.get_top_DIE(), "DW_AT_comp_dir"), os.fsdecode(folder))
    return str(path / os.fsdecode(file.name)), attribute(entry, "DW_AT_decl_line") or 0


def described_functions(dwarf: Any, file: str, exported: set[str]) -> Iterator[Function]:
    for unit in dwarf.iter_CUs():
        for entry in subprograms(unit.get_top_DIE()):
            name = attribute(entry, "DW_AT_name")
            symbol = attribute(entry, "DW_AT_linkage_name") or name
            if name and symbol in exported and "DW_AT_object_pointer" not in entry.attributes:
                parameters = [
                    c for c in entry.iter_children() if c.tag == "DW_TAG_formal_parameter"
                ]
                yield Function(name, symbol, file, value_of(entry),
                               tuple(map(value_of, parameters)), *place_of(entry))
