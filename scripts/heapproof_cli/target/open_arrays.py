"""Arrays at the end of a struct. C programs often allocate such a struct longer than it is
declared, and compilers allow that, so an index past the declared length is no fault."""
import re
from dataclasses import dataclass, field
from pathlib import Path

from ..tools import reply, require

# In readelf's listing, which is far quicker to read than pyelftools' tree.
ENTRY = re.compile(r"^ <(\d+)><(\w+)>: .*\(DW_TAG_(\w+)\)\n((?:    .*\n)*)", re.M)
ATTRIBUTE = re.compile(r"DW_AT_(name|type|count) *: (?:\(.*?\):? )*<?(.*?)>?(?:, .*)?$", re.M)
QUALIFIERS = ("typedef", "const_type", "volatile_type", "atomic_type")


@dataclass(eq=False)
class Entry:
    tag: str
    attributes: dict[str, str]
    children: list["Entry"] = field(default_factory=list)


class Types:
    def __init__(self, file: Path) -> None:
        self.entries: dict[str, Entry] = {}
        parents: list[Entry] = []
        listing = reply(require("readelf"), "--debug-dump=info", str(file))
        for depth, offset, tag, text in ENTRY.findall(listing):
            entry = self.entries[f"0x{offset}"] = Entry(tag, dict(ATTRIBUTE.findall(text)))
            parents[int(depth):] = [entry]
            if len(parents) > 1:
                parents[-2].children.append(entry)

    def type_of(self, entry: Entry, passing: tuple[str, ...] = QUALIFIERS) -> Entry:
        found = self.entries.get(entry.attributes.get("type", ""), Entry("", {"name": "void"}))
        return self.type_of(found, passing) if found.tag in passing else found

    def element_name(self, entry: Entry) -> str:
        return entry.attributes.get("name") or self.element_name(self.type_of(entry, ()))

    def open_arrays(self) -> set[tuple[str, int]]:
        members = {entry: [child for child in entry.children if child.tag == "member"]
                   for entry in self.entries.values()
                   if entry.tag in ("structure_type", "class_type")}
        # A struct cannot be longer if it is a variable, or has something right behind it.
        fixed = [each for each in self.entries.values() if each.tag in ("array_type", "variable")]
        fixed += [member for each in members.values() for member in each[:-1]]
        closed = set(map(self.type_of, fixed))
        last = [self.type_of(each[-1]) for entry, each in members.items()
                if each and entry not in closed]
        return {(self.element_name(array), int(array.children[0].attributes.get("count", "0"), 0))
                for array in last if array.tag == "array_type" and len(array.children) == 1}


def open_arrays(objects: list[Path]) -> list[tuple[str, int]]:
    """The name of each one's element type, and its declared length."""
    arrays = {array for file in objects for array in Types(file).open_arrays()}
    return sorted((element, length) for element, length in arrays if length > 1)
