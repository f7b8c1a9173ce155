"""A finding, as fuzz/programs/triage/explain.c describes it."""
import os
import re
from dataclasses import dataclass, field, replace
from typing import Any

from ..tables import operations_with

# A loop's calls are left out. Where they would be, "state" starts a list of what there is.
LOOP, STATE_EVENTS = "loop", ("state", "still granted", "still live")
MEMORY_EVENTS = ("granted", "released", "refused", "foreign", *STATE_EVENTS)
# Any damage may happen to need these in order to show.
INCIDENTAL_NEEDS = {"dirt", "pool-size", "pool-address"}
SYSTEM_LINES = operations_with("EVENT")
ALIGNED_CALLS = operations_with("ALIGNS")
GOES_ON = "goes on"
SYSTEM_HEADER = re.compile(r"^/usr/include/|/lib(64)?/(clang|gcc)/.*/include/")
ANSWERING = operations_with("ANSWERS", "ALLOCATES")


@dataclass(frozen=True)
class Place:
    file: str
    line: int  # 0 in a library without debug information
    function: str = ""

    def __str__(self) -> str:
        position = f"{self.file}:{self.line}" if self.line else self.file
        return f"{position} in {self.function}" if self.function else position

    @property
    def is_in_system_header(self) -> bool:
        return bool(SYSTEM_HEADER.search(os.path.normpath(self.file)))


@dataclass(frozen=True)
class Step:
    """A line of a trace with its result, or memory that changed hands.

    A memory event follows the call that caused it and has that call's number; init's have 0.
    """

    op: str  # the word in the trace, or one of MEMORY_EVENTS
    number: int
    address: int  # 0 for NULL and for calls without a result
    size: int  # of the memory, or the block's usable size
    text: str = ""  # "a = malloc 24"; empty for a memory event
    where: str | None = None  # "heap+8", "pool+0", "0x7f..." or "NULL"; None if it never returned
    variable: int | None = None  # the block that the call makes, resizes or frees
    creates: bool = False
    name: str = ""
    stop: str = ""  # "pauses before the atomic load at pool.c:33", if the call does not return here
    stopped_at: Place | None = None
    in_loop: bool = False  # it is one of the last calls before the finding, and not a line

    @property
    def is_call(self) -> bool:
        return self.op not in (*MEMORY_EVENTS, LOOP) and self.op not in SYSTEM_LINES

    @property
    def is_numbered(self) -> bool:
        """It is a call, or a part of one."""
        return self.is_call or self.op == GOES_ON

    @property
    def has_result(self) -> bool:
        return self.op in ANSWERING


@dataclass(frozen=True)
class Suspect(Place):
    """A line at which the fault may be."""

    why: str = ""  # what the line was seen to do: "wrote the offending bytes during call 3"
    call: int | None = None  # in which it did so, if that is known; 0 for init
    repair: str | None = None  # "with `a < b` in place of `a <= b`"

    @classmethod
    def at(cls, place: Place, why: str, call: int | None = None,
           repair: str | None = None) -> "Suspect":
        return cls(place.file, place.line, place.function, why, call, repair)

    @property
    def place(self) -> Place:
        return Place(self.file, self.line, self.function)


@dataclass(frozen=True)
class Write:
    """Bytes that the allocator itself wrote."""

    call: int
    address: int
    size: int
    place: str


@dataclass(frozen=True)
class Variable:
    """A global or static one."""

    name: str
    address: int
    size: int


@dataclass(frozen=True)
class Symptom:
    """Another way in which the cause of a finding shows."""

    message: str
    rule: str
    trace: str  # a file in the finding's folder
    name: str = ""
    needs: list[str] | None = None  # None in a record of release 0.1.0
    cures: list[str] = field(default_factory=list)


@dataclass
class Finding:
    kind: str
    rule: str
    headline: str  # "call 4 returned memory that is still in use"
    remark: str  # "bytes 32..39 lie in b (call 2)"
    counts: bool  # otherwise it is a note
    fatal: bool  # the sequence could not go on
    call: int  # the number of the call at fault; 0 for init, or for the sequence as a whole
    bad: tuple[int, int]  # address and size of the offending bytes; size 0 if there are none
    needs: list[str]  # stimuli that a platform may rule out: the keys of advice.ADVICE
    places: list[Place]  # the target's stack, innermost first; for a race, the two accesses
    environment: list[str]  # the lines above the first call
    steps: list[Step]
    build: str = "default"  # or "release" or "threads"
    shrunk_from: int = 0
    replays: tuple[int, int] = (1, 1)  # showed in so many of so many
    seconds: float = 0.0  # into the campaign, when the engine first met it
    folder: str = ""  # relative to --out
    also: list[Symptom] = field(default_factory=list)
    name: str = ""  # the same in every campaign: see accepted.py
    accepted: bool = False  # by its name, or as an old one
    is_old: bool = False  # the version of --against has it too
    suspects: list[Suspect] = field(default_factory=list)  # the best first
    writes: list[Write] = field(default_factory=list)
    # Edits, each as its place and its words: all under which its trace passes and no other trace
    # breaks, and those of them that are offered as a repair, the best first.
    cures: list[str] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)
    variable: Variable | None = None  # in which the offending bytes lie

    @property
    def fails(self) -> bool:
        return self.counts and not self.accepted

    @property
    def is_race(self) -> bool:
        return self.rule == "race"

    @property
    def noticed_at(self) -> list[Place]:
        """Its places, less the callers. A line of std::atomic says little without its caller."""
        own = (n for n, place in enumerate(self.places, 1) if not place.is_in_system_header)
        return self.places[:2 if self.is_race else next(own, 1)]

    @property
    def names(self) -> list[str]:
        return [self.name, *(other.name for other in self.also)]

    @property
    def repair_line(self) -> str:
        """What its best repair does for its symptoms."""
        first = next((suspect for suspect in self.suspects if suspect.repair), None)
        if not (self.repairs and first):
            return ""
        count = 1 + sum(self.repairs[0] in other.cures for other in self.also)
        passing = f"these {count} findings pass" if count > len(self.also) else (
            f"{count} of these {1 + len(self.also)} findings pass")
        return f"{first.repair} at {first.file}:{first.line}, {passing}" if count > 1 else ""

    @property
    def calls(self) -> int:
        return max((step.number for step in self.steps), default=0)

    @property
    def shared_needs(self) -> list[str]:
        """Those of every way in which its cause shows."""
        return [need for need in self.needs
                if all(other.needs is None or need in other.needs for other in self.also)]

    @property
    def stimuli(self) -> set[str]:
        """The needs that tell of the cause. A call that is refused may have any size."""
        sizes = {"huge", "zero"} if "refusal" in self.needs else set()
        return set(self.needs) - INCIDENTAL_NEEDS - sizes

    @property
    def triggers(self) -> set[str]:
        """What the trace needs beyond malloc and free. Shrinking has removed all that it could."""
        calls = {"memalign" if step.op in ALIGNED_CALLS else step.op
                 for step in self.steps if step.is_call}
        return (calls - {"malloc", "free"}) | self.stimuli

    @property
    def is_confirmed(self) -> bool:
        return self.replays[0] > 0

    @property
    def is_steady(self) -> bool:
        return self.replays[0] == self.replays[1]

    @property
    def message(self) -> str:
        place = f" at {self.places[0]}" if self.places else ""
        return f"{self.headline}: {self.remark}{place}"

    @property
    def step_at_fault(self) -> Step | None:
        return next((s for s in self.steps if s.is_call and s.number == self.call), None)

    @property
    def line_at_fault(self) -> Step | None:
        """The last part of that call."""
        parts = (s for s in reversed(self.steps) if s.is_numbered and s.number == self.call)
        return next(parts, None)


def step_from_stored(record: dict[str, Any]) -> Step:
    place = record.get("stopped_at")
    return replace(Step(**record), stopped_at=Place(**place) if place else None)


def finding_from_stored(record: dict[str, Any]) -> Finding:
    """The inverse of dataclasses.asdict."""
    parts: dict[str, Any] = {
        "bad": tuple(record["bad"]),
        "replays": tuple(record["replays"]),
        "places": [Place(**place) for place in record["places"]],
        "steps": [step_from_stored(step) for step in record["steps"]],
        "suspects": [Suspect(**suspect) for suspect in record.get("suspects", [])],
        "writes": [Write(**write) for write in record.get("writes", [])],
        "also": [Symptom(**symptom) for symptom in record["also"]],
        "variable": record.get("variable") and Variable(**record["variable"]),
    }
    kept = {name: value for name, value in record.items() if name != "rare_lines"}  # of old records
    return Finding(**(kept | parts))
