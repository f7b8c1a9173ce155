"""The planted faults: reads each allocator's faults.toml and writes faulty copies.

An allocator is a folder NAME with NAME.c or NAME.cpp, any other sources, and a faults.toml, which
gives the `options` that attach it and a list of faults. A fault has

    name, row   its own name, and its sort: a key of rows.toml
    kinds       the kinds of finding that describe it; "damage" stands for DAMAGE
    note        for a fault of policy, the rule of the note that describes it
    edits       pairs of old and new text for NAME.c; the old text occurs once, spacing aside
    options     further options for heapproof, if any
"""
import re
import shutil
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path

HERE = Path(__file__).resolve().parent
HEAPPROOF = HERE.parents[1] / "scripts" / "heapproof"
ROWS = tomllib.loads((HERE / "rows.toml").read_text())

# Once an allocator has damaged its own records, any of these may be the first symptom.
DAMAGE = {"overlap", "corrupted", "out-of-bounds", "misaligned", "usable-size", "impossible-size",
          "realloc-contents", "checker", "crash", "hang"}
# The allocators here start a definition in the first column, and put its braces there too.
FUNCTION = re.compile(r"^\w[^;{}()=]*?(\w+)\([^;{}]*\)\n\{.*?^\}", re.M | re.S)


@dataclass(frozen=True)
class Variant:
    """An allocator with one fault, or with none."""
    name: str
    folder: Path
    options: tuple
    row: str = ""
    kinds: frozenset = frozenset()
    note: str = ""
    edits: tuple = ()

    @property
    def file(self):
        return next(self.folder.glob(f"{self.folder.name}.c*"))

    def source(self):
        text = self.file.read_text()
        for old, new in self.edits:
            pattern = r"\s+".join(map(re.escape, old.split()))
            matches = list(re.finditer(pattern, text))
            if len(matches) != 1:
                raise ValueError(f"{self.name}: {old!r} occurs {len(matches)} times")
            text = text[:matches[0].start()] + new + text[matches[0].end():]
        return text

    def changed_functions(self):
        before, after = ({match[1]: match[0].split() for match in FUNCTION.finditer(each.source())}
                         for each in (replace(self, edits=()), self))
        return {name for name in after if after[name] != before.get(name)}

    def write(self, directory):
        """Copies the allocator, edited, into `directory` and returns its sources."""
        shutil.copytree(self.folder, directory, dirs_exist_ok=True)
        (directory / self.file.name).write_text(self.source())
        return sorted(directory.glob("*.c*"))


def _tables():
    for path in sorted(HERE.glob("*/faults.toml")):
        yield path.parent, tomllib.loads(path.read_text())


def _kinds(names):
    return frozenset(set(names) - {"damage"} | (DAMAGE if "damage" in names else set()))


def allocators():
    return [Variant(folder.name, folder, tuple(table["options"])) for folder, table in _tables()]


def faults():
    return [Variant(f"{folder.name}/{fault['name']}", folder,
                    (*table["options"], *fault.get("options", ())),
                    fault["row"], _kinds(fault.get("kinds", ())), fault.get("note", ""),
                    tuple(map(tuple, fault["edits"])))
            for folder, table in _tables() for fault in table["fault"]]
