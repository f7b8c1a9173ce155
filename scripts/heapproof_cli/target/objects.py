"""What compiled objects and libraries define and need."""
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable

from elftools.common.exceptions import DWARFError, ELFError  # type: ignore[import]
from elftools.elf.elffile import ELFFile  # type: ignore[import]

from ..errors import CannotRun
from ..tools import output_of
from .signatures import Function, described_functions

SMALLEST_HEAP = 256
SETTINGS = ("target_alignment", "target_pool_min", "target_pool_max", "target_pool_alignment")
RUST_LABEL = "the Rust code"  # which is all in one object
# Address, size, type, binding, section and name, as readelf lists them. A version follows an @.
SYMBOL_ROW = re.compile(
    r"^ *\d+: (\w+) +(\w+) (\w+) +(\w+) +\w+(?: +\[.*?\])? +(\w+) ([^@\n]+)", re.MULTILINE)
RUST_SYMBOL = re.compile(r"_R|_ZN.*17h[0-9a-f]{16}E|__r(ust|g)_|told_")


@dataclass
class Contents:
    functions: dict[str, Function] = field(default_factory=dict)
    needed: set[str] = field(default_factory=set)
    defined: set[str] = field(default_factory=set)  # global symbols
    strong: set[str] = field(default_factory=set)  # those of them that are not weak
    declared: dict[str, int] = field(default_factory=dict)  # an adapter's SETTINGS
    array_sizes: set[int] = field(default_factory=set)

    @property
    def declared_alignment(self) -> int | None:
        return self.declared.get("target_alignment")


def initial_value(elf: Any, section_number: int, address: int) -> int:
    section = elf.get_section(section_number)
    start = address - section["sh_addr"]
    return int.from_bytes(section.data()[start:][: elf.elfclass // 8], "little")


def read_symbols(elf: Any, path: Path, contents: Contents, with_static: bool) -> set[str]:
    """Returns those of its functions. pyelftools is too slow for the sanitizers' many symbols."""
    is_object, functions = elf["e_type"] == "ET_REL", set()
    listing = output_of("readelf", "--wide", "--symbols" if is_object else "--dyn-syms", path)
    for address, size, kind, bind, section, name in SYMBOL_ROW.findall(listing):
        if section == "UND":
            contents.needed.add(name)
            continue
        contents.defined.update([name] if bind != "LOCAL" else [])
        contents.strong.update([name] if bind == "GLOBAL" else [])
        if name in SETTINGS:
            contents.declared[name] = initial_value(elf, int(section), int(address, 16))
        elif kind == "OBJECT" and is_object and int(size, 0) >= SMALLEST_HEAP:
            contents.array_sizes.add(int(size, 0))
        elif kind in ("FUNC", "IFUNC") and (with_static or bind != "LOCAL"):
            functions.add(name)
    return {name for name in functions if not RUST_SYMBOL.match(name)}


def identifiers_in(symbol: str) -> list[str]:
    """C++ mangles each as its length and its letters."""
    if not symbol.startswith("_Z"):
        return [symbol]
    return [symbol[match.end():][:int(match[0])] for match in re.finditer(r"\d+", symbol)]


def functions_in(elf: Any, label: str, symbols: set[str], relocate: bool) -> list[Function]:
    """With their signatures, as far as its debug information gives them."""
    has_debug_information = elf["e_type"] == "ET_REL" and elf.get_section_by_name(".debug_info")
    if not has_debug_information or label == RUST_LABEL:
        return []
    # Our own objects are compiled so that they need no relocating, which is slow.
    is_prebuilt = relocate or label.endswith((".o", ".a"))
    try:
        return list(described_functions(elf.get_dwarf_info(is_prebuilt), label, symbols))
    except (ELFError, DWARFError, LookupError):
        if is_prebuilt:  # by any compiler, with relocations and forms that pyelftools may lack
            return []
        raise


def read_contents(
    files: dict[Path, str], bits: int, wanted: Callable[[str], bool] | None = None,
    with_static: bool = False, relocate: bool = False
) -> Contents:
    """Takes each file with the name that users know it by. Of two definitions the first counts.
    Signatures are slow to read, so a file gives them only if one of its names is wanted."""
    contents = Contents()
    for path, label in reversed(files.items()):
        try:
            with path.open("rb") as stream:
                elf = ELFFile(stream)
                if elf.elfclass != bits:
                    raise CannotRun(
                        f"{label} is a {elf.elfclass}-bit library: use --bits {elf.elfclass}")
                symbols = read_symbols(elf, path, contents, with_static)
                names = (name for symbol in symbols for name in identifiers_in(symbol))
                is_wanted = wanted is not None and any(map(wanted, names))
                described = functions_in(elf, label, symbols, relocate) if is_wanted else []
        except ELFError as error:
            raise CannotRun(f"{label} is not a shared library: {error}") from error
        contents.functions |= {name: Function(name, name, label) for name in sorted(symbols)}
        contents.functions |= {function.name: function for function in described}
    contents.needed -= contents.defined
    return contents
