"""An object's debug information, as readelf lists it."""
import os
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..tools import output_of

ENTRY = re.compile(r"^ <(\d+)><(\w+)>: .*\(DW_TAG_(\w+)\)\n((?:    .*\n)*)", re.M)
# What stands in brackets before a text says where that is stored.
VALUE = r"(?:\((?:in|alt ).*?\): )?([^\t\n]*)"
ATTRIBUTE = re.compile(rf"DW_AT_(\w+) *: {VALUE}")
FOLDER_ROW = re.compile(rf"^  (\d+)\t{VALUE}$", re.M)
FILE_ROW = re.compile(rf"^  (\d+)\t(\d+)\b.*\t{VALUE}$", re.M)
QUALIFIERS = ("typedef", "const_type", "volatile_type", "restrict_type", "atomic_type")


@dataclass(eq=False)
class Entry:
    info: "DebugInfo"
    parents: list["Entry"]  # its compilation unit first
    tag: str
    text: str = ""
    children: list["Entry"] = field(default_factory=list)

    @cached_property
    def own(self) -> dict[str, str]:
        return dict(ATTRIBUTE.findall(self.text))

    def __getitem__(self, name: str) -> str:
        """A definition may leave its attributes to a declaration or to an inline original."""
        origin = self.own.get("specification") or self.own.get("abstract_origin")
        return self.own.get(name) or (self.info.entry_at(origin)[name] if origin else "")

    def number(self, name: str) -> int:
        """0 if it is absent, or an expression."""
        return int(self[name], 0) if re.fullmatch(r"-?\w+", self[name]) else 0

    @property
    def type(self) -> "Entry":
        return self.info.entry_at(self["type"])

    def type_behind(self) -> tuple["Entry", str]:
        """Its type without qualifiers and typedefs, and the name of the innermost typedef."""
        kind, alias = self.type, ""
        while kind.tag in QUALIFIERS:
            kind, alias = kind.type, kind["name"] or alias
        return kind, alias

    @property
    def path(self) -> str:
        """Of the file that declares it."""
        unit = self.parents[0]
        file = self.info.files.get((unit.number("stmt_list"), self["decl_file"]))
        return os.path.join(unit["comp_dir"], file) if file else ""


class DebugInfo:
    def __init__(self, file: Path) -> None:
        # Another compiler's object may have forms that readelf lacks. What it can read counts.
        listing = output_of("readelf", "--debug-dump=info,rawline", file, may_fail=True)
        self.entries: dict[str, Entry] = {}
        line: list[Entry] = []  # from a unit down to the latest entry
        for depth, offset, tag, text in ENTRY.findall(listing):
            entry = self.entries[f"<0x{offset}>"] = Entry(self, line[:int(depth)], tag, text)
            line = [*entry.parents, entry]
            if entry.parents:
                entry.parents[-1].children.append(entry)
        self.files: dict[tuple[int, str], str] = {}  # by the offset of their table, and by number
        for table in listing.split("\n  Offset: ")[1:]:
            folders = dict(FOLDER_ROW.findall(table))
            self.files |= {(int(table.split(maxsplit=1)[0], 0), number):
                           os.path.join(folders.get(folder, ""), name)
                           for number, folder, name in FILE_ROW.findall(table)}

    def entry_at(self, reference: str) -> Entry:
        return self.entries.get(reference) or Entry(self, [], "void")
