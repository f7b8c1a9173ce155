"""The line at which a pull request shows a finding."""
from pathlib import Path

from ...builder.programs import Programs
from ...tables import OPERATIONS
from ..model import Finding, Place


def repository_of(folder: Path) -> Path | None:
    return next((f for f in (folder, *folder.parents) if (f / ".git").exists()), None)


class Locator:
    def __init__(self, programs: Programs) -> None:
        self.programs = programs
        self.files = [*programs.target.units, *filter(None, [programs.target.library])]
        roots = map(repository_of, [Path.cwd(), *(file.resolve().parent for file in self.files)])
        self.root = next(filter(None, roots), Path.cwd())

    def within_repository(self, place: Place) -> Path | None:
        path = Path(place.file).resolve()
        return path.relative_to(self.root) if path.is_relative_to(self.root) else None

    def entry_of(self, finding: Finding) -> list[Place]:
        step = finding.step_at_fault
        called = [OPERATIONS[step.op].needs] if step else []
        members = [*called, "free" if finding.kind == "lost-memory" else "malloc", "malloc"]
        functions = filter(None, map(self.programs.bound.get, members))
        return [Place(each.path, each.line, each.name) for each in functions if each.line][:1]

    def place_of(self, finding: Finding) -> Place:
        """The first suspect, else where it was noticed, else the function that was called."""
        suspected = [suspect.place for suspect in finding.suspects]
        places = [place for place in suspected + finding.places if place.line]
        if not any(map(self.within_repository, places)):
            places += self.entry_of(finding)
        places.append(Place(str(self.files[0]), 1))
        return next(filter(self.within_repository, places), places[0])
