"""Arrays at the end of a struct. C programs often allocate such a struct longer than it is
declared, and compilers allow that, so an index past the declared length is no fault."""
from .debug_info import DebugInfo, Entry


def element_name(entry: Entry) -> str:
    """Less a template's arguments, which UBSan may spell in another way."""
    name = entry["name"].partition("<")[0]
    return name or ("void" if entry.tag == "void" else element_name(entry.type))


def open_arrays(info: DebugInfo) -> set[tuple[str, int]]:
    """The name of each one's element type, and its declared length."""
    entries = info.entries.values()
    members = {entry: [child for child in entry.children if child.tag == "member"]
               for entry in entries if entry.tag in ("structure_type", "class_type")}
    # A struct cannot be longer if it is a variable, or has something right behind it.
    fixed = [each for each in entries if each.tag in ("array_type", "variable")]
    fixed += [member for each in members.values() for member in each[:-1]]
    closed = {each.type_behind()[0] for each in fixed}
    last = [each[-1].type_behind()[0] for entry, each in members.items()
            if each and entry not in closed]
    return {(element_name(array), length) for array in last
            if array.tag == "array_type" and len(array.children) == 1
            and (length := array.children[0].number("count")) > 1}
