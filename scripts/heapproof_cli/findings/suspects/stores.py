"""What the allocator wrote on the way to a finding, from fuzz/programs/triage/evidence.c."""
from typing import Any

from ...builder.programs import Programs
from ...tables import operations_with
from ..decode import places_by_site
from ..model import Finding, Step, Suspect, Write

# The offending bytes of these rules hold what the allocator wrote.
WRITTEN_RULES = ("corrupted", "failed-realloc", "realloc-contents")
MOST_WRITES = 500
DRAWN = {"granted", *operations_with("GIVES_BLOCK")}


def writer_of(finding: Finding, record: dict[str, Any], watched: Programs) -> list[Suspect]:
    """The line that wrote the offending bytes in the call at fault, and then its callers."""
    call = record["writer_call"]
    if finding.rule not in WRITTEN_RULES or call != finding.call:
        return []
    places = places_by_site(set(record["writer"]), watched)
    stack = [place for site in record["writer"] if (place := places[site])]
    wrote = f"wrote the offending bytes during call {call}"
    return [Suspect.at(place, f"calls {stack[0].function}, which {wrote}" if depth else wrote, call)
            for depth, place in enumerate(stack)]


def writes_of(finding: Finding, record: dict[str, Any], watched: Programs) -> list[Write]:
    """The last of each call to each address. The watched run had its memory elsewhere, so each is
    moved as far as the nearest block or grant was."""
    ours, theirs = ([step for step in steps if step.address and step.op in DRAWN]
                    for steps in (finding.steps, [Step(**step) for step in record["steps"]]))
    if not ours or [(s.op, s.size) for s in ours] != [(s.op, s.size) for s in theirs]:
        return []
    pairs = list(zip(ours, theirs))[-MOST_WRITES:]

    def moved(address: int) -> int:
        own, other = min(pairs, key=lambda pair: max(
            pair[1].address - address, address - pair[1].address - pair[1].size, 0))
        return address + own.address - other.address

    places = places_by_site({site for site, *_ in record["stores"]}, watched)
    last = {(call, address): (size, places[site]) for site, call, address, size in record["stores"]
            if size and places[site]}
    return [Write(call, moved(address), size, str(place))
            for (call, address), (size, place) in list(last.items())[-MOST_WRITES:]]
