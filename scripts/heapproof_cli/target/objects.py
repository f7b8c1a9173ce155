"""What compiled objects and libraries define and need."""
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import CannotRun
from ..tools import output_of
from .debug_info import DebugInfo
from .open_arrays import open_arrays
from .signatures import Function, described_functions

SMALLEST_HEAP = 256
SETTINGS = ("target_alignment", "target_pool_min", "target_pool_max", "target_pool_alignment")
RUST_LABEL = "the Rust code"  # which is all in one object
# Address, size, type, binding, section and name, as readelf lists them. A version follows an @.
SYMBOL_ROW = re.compile(
    r"^ *\d+: (\w+) +(\w+) (\w+) +(\w+) +\w+(?: +\[.*?\])? +(\w+) ([^@\n]+)", re.MULTILINE)
# Number, name, address, offset and size, of a section that the file holds.
SECTION_ROW = re.compile(r"\[ *(\d+)\] (\S+) +PROGBITS +(\w+) (\w+) (\w+)")
RUST_SYMBOL = re.compile(r"_R|_ZN.*17h[0-9a-f]{16}E|__r(ust|g)_|told_")


@dataclass
class Contents:
    functions: dict[str, Function] = field(default_factory=dict)
    needed: set[str] = field(default_factory=set)
    defined: set[str] = field(default_factory=set)  # global symbols
    strong: set[str] = field(default_factory=set)  # those of them that are not weak
    declared: dict[str, int] = field(default_factory=dict)  # an adapter's SETTINGS
    array_sizes: set[int] = field(default_factory=set)
    open_arrays: set[tuple[str, int]] = field(default_factory=set)

    @property
    def declared_alignment(self) -> int | None:
        return self.declared.get("target_alignment")


def elf_header(path: Path) -> tuple[int | None, bool]:
    """Its word size, or None if it is no ELF file, and whether it is an object."""
    with path.open("rb") as file:
        header = file.read(18)
    return {b"\x7fELF\1": 32, b"\x7fELF\2": 64}.get(header[:5]), header[16:] == b"\1\0"


def sections_of(path: Path) -> Iterator[tuple[str, str, int, memoryview]]:
    """The number, name, address and content of each."""
    content = memoryview(path.read_bytes())
    for number, name, *digits in SECTION_ROW.findall(output_of("readelf", "-SW", path)):
        address, offset, size = (int(each, 16) for each in digits)
        yield number, name, address, content[offset:offset + size]


def initial_value(path: Path, section: str, address: int, size: int) -> int:
    return sum(int.from_bytes(content[address - start:][:size], "little")
               for number, _, start, content in sections_of(path) if number == section)


def read_symbols(path: Path, contents: Contents, with_static: bool) -> set[str]:
    """Adds to the contents, and returns the symbols of its functions."""
    is_object, functions = elf_header(path)[1], set()
    listing = output_of("readelf", "--wide", "--symbols" if is_object else "--dyn-syms", path)
    for address, size, kind, bind, section, name in SYMBOL_ROW.findall(listing):
        if section == "UND":
            contents.needed.add(name)
            continue
        contents.defined.update([name] if bind != "LOCAL" else [])
        contents.strong.update([name] if bind == "GLOBAL" else [])
        if name in SETTINGS:
            contents.declared[name] = initial_value(path, section, int(address, 16), int(size, 0))
        elif kind == "OBJECT" and is_object and int(size, 0) >= SMALLEST_HEAP:
            contents.array_sizes.add(int(size, 0))
        elif kind in ("FUNC", "IFUNC") and (with_static or bind != "LOCAL"):
            functions.add(name)
    return {name for name in functions if not RUST_SYMBOL.match(name)}


def read_contents(files: dict[Path, str], bits: int, with_signatures: bool = False,
                  with_static: bool = False) -> Contents:
    """Takes each file with the name that users know it by. Of two definitions the first counts."""
    contents = Contents()
    for path, label in reversed(files.items()):
        if (own := elf_header(path)[0]) != bits:
            raise CannotRun(f"{label} is a {own}-bit library: use --bits {own}" if own
                            else f"{label} is not a shared library")
        symbols = read_symbols(path, contents, with_static)
        contents.functions |= {name: Function(name, name, label) for name in sorted(symbols)}
        if with_signatures and label != RUST_LABEL:
            info = DebugInfo(path)
            contents.functions |= {each.name: each
                                   for each in described_functions(info, label, symbols)}
            contents.open_arrays |= open_arrays(info)
    contents.needed -= contents.defined
    return contents
