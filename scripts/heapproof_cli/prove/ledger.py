"""Frama-C's own list of a unit's properties: what it assumes, and what it has proved."""
import os
import re
from dataclasses import dataclass

GLOBAL = re.compile(r"^\[[^]\n]*\] ([A-Z][A-Za-z ]*?) '(.*)'", re.M)
# A precondition is a goal of each caller, an assumption only names a case, and WP neither proves
# nor uses \from.
NO_GOALS = {"precondition", "behavior assumption", "from clause"}


@dataclass(frozen=True)
class Property:
    file: str
    line: int
    function: str
    kind: str
    status: str
    text: str

    @property
    def is_assumed(self) -> bool:
        return self.status == "Considered valid"

    @property
    def is_proved(self) -> bool:
        """Perhaps given other properties, which have rows of their own."""
        return self.status in ("Valid", "Partially proven", "Dead", "Unreachable")


def read_table(table: str) -> list[Property]:
    """What -report-csv wrote. A long property goes on in lines that have no tab."""
    rows = [line.split("\t", 6) for line in table.splitlines()[1:] if "\t" in line]
    return [Property(os.path.normpath(f"{folder}/{file}"), int(line), function, kind, status,
                     text.rstrip(";"))
            for folder, file, line, function, kind, status, text in rows]


def global_properties(report: str) -> list[tuple[str, str]]:
    """The kind and name of each property that belongs to no function, from -report."""
    section = re.search(r"^--- Global Properties\n-+\n(.*?)^---", report, re.M | re.S)
    return GLOBAL.findall(section[1]) if section else []
