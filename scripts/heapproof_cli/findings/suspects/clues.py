"""The facts that speak against a line. Each has a sort, a strength from 0 to 1, and its words."""
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple

from ...text import plural
from ..model import Finding, Place
from .evidence import Contrast, Event, Evidence
from .flow import WIDEST_WORD, Flow

# The offending bytes of these rules hold what the allocator wrote, or failed to write.
WRITTEN_RULES = ("corrupted", "failed-realloc", "realloc-contents", "wrote-outside")
FOR_EACH_CALLER = 0.6
SAME_RECORD = 16  # bytes
HUGE = 1 << 24
DIRECTLY = 0.88  # blame that has passed through at most two variables
LONG_FUNCTION = 16  # lines that ran
ANSWERS = {"granted": "got memory from the system", "refused": "was refused memory",
           "released": "gave memory back to the system"}


class Clue(NamedTuple):
    sort: str
    strength: float
    place: Place
    why: str
    call: int | None = None


def during(call: int) -> str:
    return f"call {call}" if call else "init"


def number_in(word: str) -> int:
    """Of a step's text, in which the harness writes a huge number in one of these two ways."""
    if below := re.fullmatch(r"SIZE_MAX(-\d+)?", word):
        return 2**64 - 1 + int(below[1] or 0)
    return int(word, 16) if re.fullmatch(r"0x[0-9a-f]+", word) else 0


def with_callers(clue: Clue, callers: tuple[Place, ...]) -> Iterator[Clue]:
    """A helper often only does as it is told."""
    yield clue
    for depth, caller in enumerate(callers):
        yield Clue(f"{clue.sort}-caller", clue.strength * FOR_EACH_CALLER**depth, caller,
                   f"leads to line {clue.place.line} in {clue.place.function}, which {clue.why}",
                   clue.call)


def stack_clues(finding: Finding) -> Iterator[Clue]:
    if finding.rule == "race":
        yield from (Clue("noticed", 1, place, "makes one of the two accesses that race")
                    for place in finding.places)
    elif finding.places:
        why = f"was running when {finding.headline}"
        yield from with_callers(Clue("noticed", 1, finding.places[0], why, finding.call),
                                tuple(finding.places[1:]))


def pause_clues(finding: Finding) -> Iterator[Clue]:
    """Shrinking has left only the pauses without which the finding does not show."""
    for step in finding.steps:
        if step.stopped_at and step.stop.startswith("pauses") and finding.rule != "race":
            why = f"is where call {step.number} must be paused for this finding to show"
            yield Clue("paused", 1, step.stopped_at, why, step.number)


class Clues:
    def __init__(self, finding: Finding, evidence: Evidence) -> None:
        self.finding, self.evidence, self.log = finding, evidence, evidence.log
        self.flow = Flow(evidence.log)
        self.last_call = self.log[-1].call if self.log else 0
        self.writer = self.writer_of_bad_bytes()
        self.blame = self.flow.blame_from(self.last_values())

    def writer_of_bad_bytes(self) -> int | None:
        if self.evidence.rule not in WRITTEN_RULES:
            return None
        writer = self.flow.writer_of(self.evidence.bad[0])
        return writer if writer is not None and self.log[writer].call == self.last_call else None

    def last_values(self) -> list[int]:
        """Those by which the fault showed."""
        if self.writer is not None:
            return [self.writer]
        if len(self.flow.frames) > 1:
            return self.flow.unfinished
        if self.finding.kind == "usable-size":
            return self.usable_size_answer()
        values = [value for index, value in self.flow.results
                  if self.log[index].call == self.last_call]
        return values[-1 if self.evidence.in_checker else 0] if values and self.finding.call else []

    def usable_size_answer(self) -> list[int]:
        """It is asked for straight after a call, so it is that call's second result."""
        answers = [later[1] for earlier, later in pairwise(self.flow.results)
                   if self.log[earlier[0]].call == self.log[later[0]].call]
        return answers[-1] if answers else []

    def at(self, index: int, sort: str, strength: float, why: str) -> Iterator[Clue]:
        if place := self.log[index].place:
            yield from with_callers(Clue(sort, strength, place, why, self.log[index].call),
                                    self.flow.callers[index])

    def of_the_write(self) -> Iterator[Clue]:
        if self.writer is not None:
            why = f"wrote the offending bytes during {during(self.last_call)}"
            yield from self.at(self.writer, "wrote", 1, why)

    def of_the_entry(self) -> Iterator[Clue]:
        """The function that the harness called, at the last line that it ran."""
        own = [event.place for event, callers in zip(self.log, self.flow.callers)
               if event.call == self.last_call and event.place and not callers
               and event.action not in ("enter", "return")]
        # After other calls, a wrong size more often comes from the records that they left.
        if self.finding.kind == "usable-size" and self.finding.calls <= 2:
            for index in self.usable_size_answer()[-1:]:
                yield from self.at(index, "usable", 1, "gave the usable size")
        if own:
            last = [place for place in own if place.function == own[0].function][-1]
            why = f"is the last line to run in the function that {during(self.last_call)} entered"
            yield Clue("entry", 1, last, why, self.last_call)

    def is_users(self, load: Event, writer: Event) -> bool:
        """Whether the bytes have been in a block since the allocator wrote them."""
        return any(step.is_call and writer.call <= step.number < load.call
                   and 0 <= load.address - step.address < step.size for step in self.evidence.steps)

    def is_stale(self, index: int) -> bool:
        load, sources = self.log[index], self.flow.sources[index]
        if load.action != "load" or load.size > WIDEST_WORD or not self.evidence.is_whole:
            return False
        if sources:
            return self.is_users(load, self.log[sources[0][0]])
        return load.value != 0 and any(
            step.op == "granted" and 0 <= load.address - step.address < step.size
            for step in self.evidence.steps)

    def of_the_flow(self) -> Iterator[Clue]:
        last = during(self.last_call)
        stale = {index for index in self.blame if self.is_stale(index)}
        first_stale = min((index for index in stale if not self.flow.sources[index]), default=None)
        for index, blame in self.blame.items():
            event = self.log[index]
            if event.place is None:
                continue
            why = f"works out a value that the outcome of {last} depends on"
            yield Clue("flow", blame, event.place, why, event.call)
            if event.action == "store" and index != self.writer:
                why = (f"last wrote, during {during(event.call)}, "
                       f"{plural(event.size, 'byte')} that {last} then depended on")
                yield from self.at(index, "stored", blame, why)
            elif index in stale:
                why = (f"read {event.value:#x} during {during(event.call)}, "
                       "from bytes that the allocator had not set")
                yield from self.at(index, "stale", blame, why)
                if index == first_stale:
                    yield from self.of_the_neighbour(index)

    def of_the_neighbour(self, load: int) -> Iterator[Clue]:
        """Who sets some fields of a record may have forgotten another."""
        unset = self.log[load]
        for index in range(load - 1, -1, -1):
            event = self.log[index]
            gap = max(event.address - unset.address - unset.size,
                      unset.address - event.address - event.size)
            if event.action == "store" and 0 <= gap < SAME_RECORD:
                why = f"wrote next to bytes that were never set, and that {during(unset.call)} read"
                yield from self.at(index, "beside", 1, why)
                return

    def suspicion(self, contrast: Contrast) -> float:
        """1 if all the failing runs did it, and none of the passing ones."""
        every, these = self.evidence.runs, contrast.runs
        if not every.passing:
            return 0
        return (these.failing / every.failing) ** 2 * (1 - these.passing / every.passing)

    def tally(self, contrast: Contrast) -> str:
        every, these = self.evidence.runs, contrast.runs
        return (f"in {these.failing} of {plural(every.failing, 'similar trace')} with this finding,"
                f" and in {these.passing or 'none'} of {every.passing} without it")

    def of_the_contrast(self) -> Iterator[Clue]:
        first = {(event.action, event.place): index
                 for index, event in reversed([*enumerate(self.log)])}
        on_entry: dict[str, float] = {}
        for contrast in self.evidence.contrasts:
            place, call, strength = contrast.place, contrast.call, self.suspicion(contrast)
            gain = strength - on_entry.setdefault(place.function, strength)
            index = first.get((contrast.action, place))
            callers = () if index is None else self.flow.callers[index]
            if contrast.action == "wrap":
                why = f"computes a number that does not fit its type {self.tally(contrast)}"
                yield from with_callers(Clue("wrapped", strength**2, place, why, call), callers)
            elif contrast.action in ANSWERS:
                why = f"{ANSWERS[contrast.action]} {self.tally(contrast)}"
                yield from with_callers(Clue("system", strength, place, why, call), callers)
            elif contrast.action not in ("enter", "return"):
                why = f"runs {self.tally(contrast)}"
                yield Clue("runs", strength, place, why, call)
                yield Clue("branch", gain, place, why, call)

    def of_ordinary_traces(self) -> Iterator[Clue]:
        """Code that long and varied traces run without harm is seldom at fault."""
        every = self.evidence.runs
        for contrast in self.evidence.contrasts if every.ordinary else []:
            these = contrast.runs
            if contrast.action in ("enter", "return", "wrap", *ANSWERS):
                continue
            strength = (these.failing / every.failing * (1 - these.ordinary / every.ordinary)) ** 2
            why = (f"runs in {these.failing} of {plural(every.failing, 'similar trace')} with this "
                   f"finding, and in {these.ordinary or 'none'} of {every.ordinary} ordinary ones")
            yield Clue("unusual", strength, contrast.place, why, contrast.call)

    def of_narrowing(self) -> Iterator[Clue]:
        """The first statement that made a small number of a huge argument. Unlike a sanitizer,
        this also sees a cast or a mask."""
        if self.finding.stimuli != {"huge"}:
            return
        for index in sorted(self.blame):
            load = self.log[index]
            if not load.action.startswith("load") or load.value > HUGE:
                continue
            for store, _ in self.flow.sources[index]:
                operands = [source for source, share in self.flow.sources[store]
                            if share == 1 and self.log[source].value in self.huge_numbers]
                if operands and store not in self.flow.without_operands:
                    why = f"turns {self.log[operands[0]].value:#x} into {load.value}"
                    yield from self.at(operands[0], "narrowed", 1, why)
                    return

    @cached_property
    def huge_numbers(self) -> set[int]:
        words = (word for step in self.evidence.steps for word in step.text.split())
        return {number for word in words if (number := number_in(word)) > HUGE}

    def of_the_functions(self) -> Iterator[Clue]:
        """More code has more room for a fault. These have no words, since they are no evidence."""
        lines: dict[tuple[str, str], set[Place]] = defaultdict(set)
        ran = {event.place for event in self.log if event.place}
        for place in ran.union(contrast.place for contrast in self.evidence.contrasts):
            lines[place.file, place.function].add(place)
        for (_, function), places in lines.items():
            place = min(places, key=lambda place: place.line)
            yield Clue("size", min(1, math.log(len(places), LONG_FUNCTION)), place, "")
            yield Clue("adapter", function.startswith("target_"), place, "")
        # A line that fails on what it has just read from the heap is more often the victim.
        if self.finding.places and any(self.log[index].action == "load" and blame > DIRECTLY
                                       for index, blame in self.blame.items()):
            yield Clue("misled", self.finding.fatal, self.finding.places[0], "")


def clues_of(finding: Finding, evidence: Evidence | None) -> Iterator[Clue]:
    yield from chain(stack_clues(finding), pause_clues(finding))
    if evidence is not None:
        run = Clues(finding, evidence)
        yield from chain(run.of_the_write(), run.of_the_entry(), run.of_the_flow(),
                         run.of_the_contrast(), run.of_ordinary_traces(), run.of_narrowing(),
                         run.of_the_functions())
