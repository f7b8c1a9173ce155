"""What fuzz/programs/triage/evidence.c saw, with source lines in place of addresses."""
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...builder.programs import Programs
from ...tables import table
from ..decode import places_by_site
from ..model import Place, Step

ACTIONS = [name for _, name in table("actions")]


class Event(NamedTuple):
    action: str
    place: Place | None  # None in a system header, and for code that the compiler added
    call: int
    address: int
    size: int
    value: int
    caller: Place | None = None  # of a function that is entered


class Runs(NamedTuple):
    failing: int  # traces that are similar to the finding's
    passing: int
    ordinary: int  # traces of common calls and sizes that pass


class Contrast(NamedTuple):
    """Something that the failing run did, and how many similar runs did so too."""

    action: str
    place: Place
    call: int
    runs: Runs


@dataclass(frozen=True)
class Evidence:
    rule: str
    bad: tuple[int, int]
    in_checker: bool
    steps: list[Step]
    log: list[Event]
    is_whole: bool  # the log has every store since the start
    runs: Runs
    contrasts: list[Contrast]  # in the order in which they first happened


def decode_evidence(record: dict[str, Any], watched: Programs) -> Evidence:
    enter = ACTIONS.index("enter")
    sites = {entry["site"] for entry in record["contrast"]} | {row[1] for row in record["log"]}
    places = places_by_site(sites | {row[3] for row in record["log"] if row[0] == enter}, watched)
    log = [Event(ACTIONS[action], places[site], call, address, size, value,
                 places[address] if action == enter else None)
           for action, site, call, address, size, value in record["log"]]
    contrasts = [Contrast(ACTIONS[entry["action"]], place, entry["call"], Runs(*entry["runs"]))
                 for entry in record["contrast"] if (place := places[entry["site"]])]
    start, size = record["bad"]
    steps = [Step(**step) for step in record.get("steps", [])]
    return Evidence(record["rule"], (start, size), bool(record["in_checker"]), steps,
                    log, bool(record["is_whole"]), Runs(*record["runs"]), contrasts)
