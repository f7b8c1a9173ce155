"""The lines that differ from an earlier version's, as suspects."""
from collections.abc import Callable
from difflib import SequenceMatcher
from pathlib import Path

from ...builder.programs import Programs
from ...edits.syntax import Source, read_functions
from ...paths import shown_path
from ..model import Suspect
from .rank import MOST_SUSPECTS

FEW_CHANGES = 3


def code_lines(file: Path) -> dict[int, str]:
    lines = ("".join(line.split()) for line in Source(file).code.split("\n"))
    return {number: line for number, line in enumerate(lines, start=1) if line}


def changed_lines(old: Path, new: Path) -> list[int]:
    """The first of each passage. Where lines are gone, it is the one that followed them."""
    before, after = code_lines(old), code_lines(new)
    numbers = [*after, max(after, default=1)]
    matcher = SequenceMatcher(None, [*before.values()], [*after.values()], autojunk=False)
    return [numbers[start] for tag, _, _, start, _ in matcher.get_opcodes() if tag != "equal"]


def changes_in(programs: Programs, place_of: Callable[[Path], Path], name: str) -> list[Suspect]:
    files = [file for file in programs.files_read if file.suffix not in (".a", ".o")
             and place_of(file).is_file() and file.read_bytes() != place_of(file).read_bytes()]
    functions = read_functions(programs, files) if files and not programs.target.compiler else []
    names = {(each.source.path, line): each.name for each in functions if each.body.span
             for line in range(each.source.line_at(each.body.span[0]),
                               each.source.line_at(each.body.span[1]) + 1)}
    return [Suspect(shown_path(file), line, names.get((file.resolve(), line), ""),
                    f"has changed since {name}")
            for file in files for line in changed_lines(place_of(file), file)]


def with_changes_first(suspects: list[Suspect], changes: list[Suspect]) -> list[Suspect]:
    """Among many changes, only those that other evidence points at say more than that evidence."""
    def changes_near(suspect: Suspect) -> list[Suspect]:
        near = [each for each in changes
                if (each.file, each.function) == (suspect.file, suspect.function)]
        return sorted(near, key=lambda each: abs(each.line - suspect.line))

    ordered = [*(each for each in suspects if each.repair and changes_near(each)),
               *(change for each in suspects for change in changes_near(each)[:1]),
               *(changes if len(changes) <= FEW_CHANGES else []), *suspects, *changes]
    places = [each.place for each in ordered]
    return [ordered[places.index(place)] for place in dict.fromkeys(places)][:MOST_SUSPECTS]
