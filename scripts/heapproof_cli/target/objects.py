"""What compiled objects and libraries define and need, from their symbols and debug information."""
import os
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Iterator

from elftools.common.exceptions import ELFError  # type: ignore[import]
from elftools.elf.elffile import ELFFile  # type: ignore[import]

from ..errors import CannotRun
from ..tools import require

BOOLEAN, SIGNED, SIGNED_CHAR = 2, 5, 6  # DW_ATE_*
MOST_CONSTANTS = 512
SMALLEST_HEAP = 256


@dataclass(frozen=True)
class Value:
    """A parameter or a result."""

    c_type: str  # void, bool, "void *" or an exact-width integer
    name: str = ""

    @property
    def is_pointer(self) -> bool:
        return self.c_type == "void *"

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


@dataclass
class Contents:
    functions: dict[str, Function] = field(default_factory=dict)
    needed: set[str] = field(default_factory=set)
    declared_alignment: int | None = None
    array_sizes: set[int] = field(default_factory=set)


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


def value_of(entry: Any) -> Value:
    name = attribute(entry, "DW_AT_name") or ""
    kind = attribute(entry, "DW_AT_type")
    while kind is not None and kind.tag not in ("DW_TAG_pointer_type", "DW_TAG_base_type"):
        if kind.tag in ("DW_TAG_structure_type", "DW_TAG_class_type", "DW_TAG_union_type"):
            return Value("struct", name)
        kind = attribute(kind, "DW_AT_type")
    if kind is None or kind.tag == "DW_TAG_pointer_type":
        return Value("void" if kind is None else "void *", name)
    encoding, bits = attribute(kind, "DW_AT_encoding"), 8 * attribute(kind, "DW_AT_byte_size")
    sign = "" if encoding in (SIGNED, SIGNED_CHAR) else "u"
    return Value("bool" if encoding == BOOLEAN else f"{sign}int{bits}_t", name)


def subprograms(scope: Any) -> Iterator[Any]:
    for entry in scope.iter_children():
        if entry.tag == "DW_TAG_namespace":
            yield from subprograms(entry)
        elif entry.tag == "DW_TAG_subprogram" and "DW_AT_low_pc" in entry.attributes:
            yield entry


def place_of(entry: Any) -> tuple[str, int]:
    number, unit = attribute(entry, "DW_AT_decl_file"), entry.cu
    if not number:
        return "", 0
    header = unit.dwarfinfo.line_program_for_CU(unit).header
    file = header.file_entry[number - 1]
    folder = [b"", *header.include_directory][file.dir_index]
    path = Path(attribute(unit.get_top_DIE(), "DW_AT_comp_dir"), os.fsdecode(folder))
    return str(path / os.fsdecode(file.name)), attribute(entry, "DW_AT_decl_line") or 0


def described_functions(elf: Any, file: str, exported: set[str]) -> Iterator[Function]:
    for unit in elf.get_dwarf_info(relocate_dwarf_sections=False).iter_CUs():
        for entry in subprograms(unit.get_top_DIE()):
            name = attribute(entry, "DW_AT_name")
            symbol = attribute(entry, "DW_AT_linkage_name") or name
            if name and symbol in exported and "DW_AT_object_pointer" not in entry.attributes:
                parameters = [
                    c for c in entry.iter_children() if c.tag == "DW_TAG_formal_parameter"
                ]
                yield Function(name, symbol, file, value_of(entry),
                               tuple(map(value_of, parameters)), *place_of(entry))


def initial_value(elf: Any, symbol: Any) -> int:
    section = elf.get_section(symbol["st_shndx"])
    start = symbol["st_value"] - section["sh_addr"]
    return int.from_bytes(section.data()[start:][: elf.elfclass // 8], "little")


def read_file(path: Path, label: str, bits: int, contents: Contents, signatures: bool) -> None:
    with path.open("rb") as stream:
        elf = ELFFile(stream)
        if elf.elfclass != bits:
            raise CannotRun(f"{label} is a {elf.elfclass}-bit library: use --bits {elf.elfclass}")
        is_object = elf["e_type"] == "ET_REL"
        table = elf.get_section_by_name(".symtab" if is_object else ".dynsym")
        exported = set()
        for symbol in table.iter_symbols() if table else ():
            kind, bind = symbol["st_info"]["type"], symbol["st_info"]["bind"]
            if symbol["st_shndx"] == "SHN_UNDEF":
                contents.needed.add(symbol.name)
            elif symbol.name == "target_alignment":
                contents.declared_alignment = initial_value(elf, symbol)
            elif kind == "STT_OBJECT" and is_object and symbol["st_size"] >= SMALLEST_HEAP:
                contents.array_sizes.add(symbol["st_size"])
            elif kind in ("STT_FUNC", "STT_LOOS") and bind != "STB_LOCAL":
                exported.add(symbol.name)
        contents.functions |= {name: Function(name, name, label) for name in exported}
        if is_object and signatures:
            for function in described_functions(elf, label, exported):
                contents.functions[function.name] = function


def read_contents(files: dict[Path, str], bits: int, signatures: bool = True) -> Contents:
    """Takes each file with the name that users know it by."""
    contents = Contents()
    for path, label in files.items():
        try:
            read_file(path, label, bits, contents, signatures)
        except ELFError as error:
            raise CannotRun(f"{label} is not a shared library: {error}") from error
    contents.needed -= {function.symbol for function in contents.functions.values()}
    return contents


def compared_constants(objects: list[Path]) -> list[int]:
    """Thresholds and exact sizes. Reading them once is cheaper than tracing every comparison."""
    command = [require("objdump"), "-d", "--no-show-raw-insn", *map(str, objects)]
    code = subprocess.run(command, capture_output=True, check=True).stdout.decode(errors="replace")
    compared = re.findall(r"\b(?:cmp[lqw]?|movabs)\s+\$(0x\w+),", code)
    # A test for a range starts by subtracting its lower end.
    subtracted = re.findall(r"\blea\s+-(0x\w+)\(%(?![re][sb]p)", code)
    added = re.findall(r"\badd\s+\$0xffff(?:ffffffff)?(\w{4}),", code)
    numbers = {int(n, 16) for n in compared + subtracted} | {0x10000 - int(n, 16) for n in added}
    return sorted(number for number in numbers if number > 8)[:MOST_CONSTANTS]
