"""A worker's running totals: struct status of fuzz/search/status.h."""
import operator
import struct
from dataclasses import dataclass, field
from typing import Callable

from .tables import CUTS, OPERATIONS, table

COMBINE: dict[str, Callable[[int, int], int]] = {
    "sum": operator.add, "max": max, "or": operator.or_
}
FIELDS = {name: COMBINE[how] for name, how in table("counters")} | dict.fromkeys(CUTS, operator.add)
STATUS = struct.Struct(f"={len(FIELDS)}Q8x")
PAUSE_AT, STALLED_AT = 8 * len(FIELDS), 8 * list(FIELDS).index("stalled")


@dataclass(frozen=True)
class Totals:
    counts: dict[str, int] = field(default_factory=dict)

    def __getitem__(self, name: str) -> int:
        return self.counts.get(name, 0)

    def __add__(self, other: "Totals") -> "Totals":
        return Totals({name: combine(self[name], other[name]) for name, combine in FIELDS.items()})

    @property
    def inputs(self) -> int:
        return self["inputs"]

    @property
    def calls(self) -> int:
        return self["calls"]

    @property
    def cut_short(self) -> dict[str, int]:
        """The commonest cause first."""
        return {cause: self[cause] for cause in sorted(CUTS, key=self.__getitem__, reverse=True)
                if self[cause]}

    @property
    def succeeded(self) -> set[str]:
        return self.operations("succeeded")

    @property
    def never_succeeded(self) -> set[str]:
        """Operations that many inputs have tried."""
        return self.operations("tried") - self.succeeded

    def operations(self, counter: str) -> set[str]:
        return {op.word for op in OPERATIONS.values() if self[counter] >> op.number & 1}


def totals_from(statuses: bytes, start: int = 0) -> Totals:
    return Totals(dict(zip(FIELDS, STATUS.unpack_from(statuses, start))))
