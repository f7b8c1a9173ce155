"""Follows values back through the log of a run.

Without the optimiser, a statement loads its operands and then stores its result. So a store depends
on the loads before it on its line, and a load on the latest store to its bytes. Loads that no store
follows were a condition.
"""
from dataclasses import dataclass, field

from .evidence import Event
from ..model import Place

WIDEST_WORD = 16  # a wider store is a copy or a fill
# How much of the blame passes over each kind of dependence.
THROUGH_VARIABLE, THROUGH_MEMORY, THROUGH_CONDITION = 0.95, 0.85, 0.5
NEGLIGIBLE = 0.02


@dataclass
class Frame:
    callers: tuple[Place, ...] = ()  # innermost first
    arguments: list[int] = field(default_factory=list)  # these three are indexes into the log
    operands: list[int] = field(default_factory=list)
    condition: list[int] = field(default_factory=list)
    place: Place | None = None

    def move_to(self, place: Place | None) -> None:
        if place is not None and place != self.place:
            self.condition, self.operands = self.operands or self.condition, []
            self.place = place


class Flow:
    def __init__(self, log: list[Event]) -> None:
        self.log = log
        self.frames = [Frame()]
        self.callers: list[tuple[Place, ...]] = []
        self.sources: list[list[tuple[int, float]]] = []
        self.results: list[tuple[int, list[int]]] = []  # each return to the harness, with its value
        self.byte_writers: dict[int, int] = {}
        self.wide_writers: list[int] = []
        self.without_operands: set[int] = set()  # stores of a parameter or of a constant
        for index, event in enumerate(log):
            self.sources.append(self.follow(index, event))
            self.callers.append(self.frames[-1].callers)

    def writer_of(self, address: int) -> int | None:
        """The latest so far."""
        narrow = self.byte_writers.get(address)
        for index in reversed(self.wide_writers):
            if narrow is not None and index < narrow:
                break
            if 0 <= address - self.log[index].address < self.log[index].size:
                return index
        return narrow

    def enter(self, event: Event) -> None:
        outer = self.frames[-1]
        outer.move_to(event.caller)
        callers = (event.caller, *outer.callers) if event.caller else outer.callers
        self.frames.append(Frame(callers, list(outer.operands), [], outer.condition))

    def leave(self, index: int) -> None:
        inner = self.frames.pop()
        value = inner.operands or inner.condition
        if len(self.frames) > 1:
            self.frames[-1].operands += value
        else:
            self.frames = [Frame()]
            self.results.append((index, value))

    def store(self, index: int, event: Event) -> list[tuple[int, float]]:
        frame = self.frames[-1]
        sources = [(source, 1.0) for source in frame.operands or frame.arguments]
        if not frame.operands:
            self.without_operands.add(index)
        frame.operands = []
        if event.size > WIDEST_WORD:
            self.wide_writers.append(index)
        else:
            self.byte_writers.update(dict.fromkeys(
                range(event.address, event.address + event.size), index))
        return sources + [(source, THROUGH_CONDITION) for source in frame.condition]

    def load(self, index: int, event: Event) -> list[tuple[int, float]]:
        self.frames[-1].arguments = []  # they are all stored before the first load
        self.frames[-1].operands.append(index)
        writer = self.writer_of(event.address)
        share = THROUGH_MEMORY if event.action == "load" else THROUGH_VARIABLE
        return [] if writer is None else [(writer, share)]

    def follow(self, index: int, event: Event) -> list[tuple[int, float]]:
        """Returns what the event depends on."""
        if event.action == "enter":
            self.enter(event)
        elif event.action == "return":
            self.leave(index)
        elif event.action.startswith(("load", "store")):
            self.frames[-1].move_to(event.place)
            return (self.load if event.action.startswith("load") else self.store)(index, event)
        return []

    @property
    def unfinished(self) -> list[int]:
        """What the statement at hand had loaded when the log ended within a function."""
        frame = self.frames[-1]
        return frame.operands or frame.condition or frame.arguments

    def blame_from(self, starts: list[int]) -> dict[int, float]:
        """For each event that these depend on, how closely: from 1 down."""
        blame = dict.fromkeys(starts, 1.0)
        for index in range(max(starts, default=-1), -1, -1):
            if blame.get(index, 0) > NEGLIGIBLE:
                for source, share in self.sources[index]:
                    blame[source] = max(blame.get(source, 0), blame[index] * share)
        return blame
