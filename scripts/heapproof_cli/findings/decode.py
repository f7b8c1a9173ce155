"""Turns the harness's JSON into findings, with source lines in place of addresses."""
import json
import os
import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from ..builder.programs import Programs
from ..builder.rust import RUST_FILES
from ..paths import FUZZ, OWN_ADAPTERS, shown_path
from ..tables import RULES
from ..tools import output_of
from .accepted import name_of
from .model import Finding, Place, Step, Variable
from .schedule import with_stops

SHOWN_FRAMES = 6
# A function that only stops the program, for whichever check has failed.
STOPPING_HELPER = re.compile(
    r"(assert|fail(ed|ure)?|abort|panic|fatal|die|err(or)?|bug|expect|require|ensure)"
    r"_?(handler|hook|func|called|msg|exit|f)?_*$", re.IGNORECASE)
# The sources of Rust's standard library, where they are installed, and our own beside it.
RUNTIME = re.compile(rf"/rust(c-[\d.]+)?/library/|^{re.escape(str(RUST_FILES))}/")


def ask_symbolizer(module: Path, questions: list[str], *options: str) -> list[Any]:
    answers = output_of("llvm-symbolizer", "--output-style=JSON", f"--obj={module}", *options,
                        given="".join(f"{question}\n" for question in questions))
    return [json.loads(line) for line in answers.split("\n")[:-1]]


def symbolize(module: Path, offsets: list[int], is_library: bool = False) -> list[list[Place]]:
    """For each offset, its place and then the places that it was inlined into."""
    # Names as the source has them, where there is debug information to give them.
    options = [] if is_library else ["--functions=short"]
    return [[Place(symbol["FileName"], symbol["Line"], symbol["FunctionName"])
             for symbol in answer.get("Symbol", [])]
            for answer in ask_symbolizer(module, list(map(hex, offsets)), *options)]


def is_the_targets(place: Place) -> bool:
    file = Path(os.path.normpath(place.file))
    in_harness = file.is_relative_to(FUZZ) and file.parent != OWN_ADAPTERS
    is_runtime = file.name == "binding.c" or RUNTIME.search(str(file))
    return place.line > 0 and file.is_file() and not (in_harness or is_runtime)


@cache
def known_places(tool: Path, built_at: int) -> dict[int, list[Place]]:
    """By offset, as far as they have been looked up."""
    return {}


def places_of(frames: list[dict[str, Any]], programs: Programs) -> list[Place]:
    library = programs.target.library
    known = known_places(programs.tool, programs.tool.stat().st_mtime_ns)
    offsets = [f["offset"] for f in frames if f["offset"] and f["module"] == str(library or "")]
    if new := list(set(offsets) - known.keys()):
        stacks = symbolize(library or programs.tool, new, is_library=library is not None)
        for offset, inlined in zip(new, stacks):
            places = [replace(p, file=shown_path(p.file)) for p in inlined if is_the_targets(p)]
            if library and not places:
                places = [Place(f"{library.name}+{offset:#x}", 0, inlined[0].function)]
            known[offset] = places
    return [place for offset in offsets for place in known[offset]]


def look_up_frames(records: list[dict[str, Any]], programs: Programs) -> None:
    """For many findings at once, since starting the symbolizer takes longer than a replay."""
    places_of([frame for record in records for frame in record["frames"]], programs)


def places_in(record: dict[str, Any], programs: Programs) -> list[Place]:
    frames = record["frames"]
    if record["rule"] == "race":  # the two accesses
        return [place for frame in frames for place in places_of([frame], programs)[:1]]
    places = places_of(frames, programs)
    if record["line"]:
        function = places[0].function if places else ""
        places[:1] = [Place(shown_path(record["file"]), record["line"], function)]
    elif "STOPS" in RULES[record["rule"]].traits:
        while len(places) > 1 and STOPPING_HELPER.search(places[0].function):
            del places[0]
    return places[:SHOWN_FRAMES]


def places_by_site(sites: set[int], programs: Programs) -> dict[int, Place | None]:
    """A site is a return address, so the instruction before it has the line."""
    stacks = symbolize(programs.tool, [site - 1 for site in sites]) if sites else []
    shown = {place: replace(place, file=shown_path(place.file))
             for place in {place for stack in stacks for place in stack}
             if is_the_targets(place) and not place.is_in_system_header}
    return {site: next((shown[place] for place in stack if place in shown), None)
            for site, stack in zip(sites, stacks)}


def steps_from(record: dict[str, Any], programs: Programs) -> list[Step]:
    steps = [Step(**step) for step in record.get("steps", [])]
    stops = {step.address for step in steps if step.op == "stopped"}
    return with_stops(steps, places_by_site(stops, programs))


def variable_at(address: int, programs: Programs) -> Variable | None:
    [answer] = ask_symbolizer(programs.tool, [f"DATA {address:#x}"])
    found = answer.get("Data", {})
    start, size = (int(found.get(key) or "0", 16) for key in ("Start", "Size"))
    name = found.get("Name", "").removeprefix("subject_")
    return Variable(name, start, size) if start <= address < start + size else None


def decode_finding(record: dict[str, Any], programs: Programs) -> Finding:
    bad_start, bad_size = record["bad"]
    sightings, runs = record.get("replays", (1, 1))
    finding = Finding(
        kind=record["kind"],
        rule=record["rule"],
        headline=record["headline"],
        remark=record["remark"],
        counts=bool(record["counts"]),
        fatal=bool(record["fatal"]),
        call=record["call"],
        bad=(bad_start, bad_size),
        needs=record["needs"],
        places=places_in(record, programs),
        environment=record["environment"].splitlines(),
        steps=steps_from(record, programs),
        build=programs.variant.name,
        shrunk_from=record.get("shrunk_from", 0),
        replays=(sightings, runs),
    )
    finding.name = name_of(finding)
    return finding
