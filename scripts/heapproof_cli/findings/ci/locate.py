"""The line at which a pull request shows a finding."""
import re
import subprocess
from functools import cached_property
from pathlib import Path

from ...builder.programs import Programs
from ...tools import require
from ..decode import is_the_targets, symbolize
from ..model import Finding, Place

BOUND = re.compile(r'\bown_(\w+)\(.*\) __asm__\("(.*)"\);')  # in binding.c
MEMBER_OF_OP = {"region": "add_region", "free-all": "free"}


def repository_of(folder: Path) -> Path | None:
    return next((f for f in (folder, *folder.parents) if (f / ".git").exists()), None)


class Locator:
    def __init__(self, programs: Programs) -> None:
        self.programs = programs
        self.files = [*programs.target.sources, *filter(None, [programs.target.library])]
        roots = map(repository_of, [Path.cwd(), *(file.resolve().parent for file in self.files)])
        self.root = next(filter(None, roots), Path.cwd())

    def within_repository(self, place: Place) -> Path | None:
        path = Path(place.file).resolve()
        return path.relative_to(self.root) if path.is_relative_to(self.root) else None

    @cached_property
    def entries(self) -> dict[str, Place]:
        """Where the function behind each member of struct target starts."""
        symbols = dict(BOUND.findall((self.programs.folder / "binding.c").read_text()))
        command = [require("nm"), "--defined-only", str(self.programs.tool)]
        table = subprocess.run(command, capture_output=True, errors="replace").stdout
        rows = re.findall(r"^([0-9a-f]+) . (.*)", table, re.MULTILINE)
        address_of = {symbol: int(address, 16) for address, symbol in rows}
        members = [member for member, symbol in symbols.items() if symbol in address_of]
        if not members:
            return {}
        addresses = [address_of[symbols[member]] for member in members]
        stacks = symbolize(str(self.programs.tool), addresses, "StartLine")
        return {m: stack[-1] for m, stack in zip(members, stacks) if is_the_targets(stack[-1])}

    def entry_of(self, finding: Finding) -> list[Place]:
        step = finding.step_at_fault
        called = [MEMBER_OF_OP.get(step.op, step.op)] if step else []
        members = [*called, "free" if finding.kind == "lost-memory" else "malloc", "malloc"]
        return [self.entries[member] for member in members if member in self.entries][:1]

    def place_of(self, finding: Finding) -> Place:
        """The model finds most faults after a call has returned, and so without a stack."""
        places = [place for place in finding.places if place.line]
        if not any(map(self.within_repository, places)):
            places += self.entry_of(finding)
        places.append(Place(str(self.files[0]), 1))
        return next(filter(self.within_repository, places), places[0])
