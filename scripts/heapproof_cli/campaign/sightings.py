"""Replays the inputs that the engines have saved, to learn which of them show something new.
A replay takes milliseconds, and shrinking and explaining take seconds."""
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..builder.programs import Programs
from ..findings.decode import decode_finding, look_up_frames
from ..findings.model import Finding
from ..harness_tool import ToolRun
from ..tables import RULES


@dataclass(frozen=True)
class Sighting:
    """A rule that an input broke."""

    path: Path
    programs: Programs
    rule: str = "any"
    look: str = ""  # equal for sightings that cannot be told apart before shrinking
    calls: int = 0
    other_sites: tuple[int, ...] = ()  # at which the input breaks the same rule
    shown: Finding | None = None  # by a replay
    own_build: Programs | None = None  # to try next, while `programs` is the default build

    @property
    def is_slow(self) -> bool:
        """Even a replay takes seconds."""
        return self.rule not in RULES or "SLOW" in RULES[self.rule].traits


def saved_inputs(folder: Path, variants: list[Programs]) -> list[Sighting]:
    """Named by the harness's unconfirmed.c, or by an engine after a crash that it missed."""
    found = [Sighting(path, variants[0], "crash" if path.name.startswith("crash-") else "any")
             for path in folder.glob("*-*") if path.is_file()]
    for programs in variants:
        for path in (folder / programs.variant.name).glob("*.raw"):
            rule, signature, calls = path.name.split(".")[:3]
            found.append(Sighting(path, programs, rule, f"{rule}.{signature}", int(calls)))
    return found


def in_default_first(saved: Sighting, default: Programs) -> Sighting:
    """A bug that the default build has too is best shown there."""
    if saved.programs is default or saved.rule == "race":
        return saved
    return replace(saved, programs=default, own_build=saved.programs)


def sightings_in(record: dict[str, Any], saved: Sighting, programs: Programs) -> list[Sighting]:
    sightings: dict[tuple[str, int], Sighting] = {}
    entries = record.get("findings", [])
    for entry in entries:
        shown = decode_finding(entry, programs)
        called = [step.op for step in [shown.step_at_fault] if step and not shown.is_race]
        places = sorted(map(str, shown.noticed_at))
        look = " ".join([shown.rule, *places, *called, *sorted(shown.stimuli)])
        # Triage concludes this from the rule that broke first.
        rule = saved.rule if shown.rule == "usable-too-large" else shown.rule
        sites = {other["site"] for other in entries if other["rule"] == rule} - {entry["site"]}
        sightings.setdefault((rule, entry["site"]), Sighting(
            saved.path, programs, rule, look, shown.call, tuple(sites), replace(shown, steps=[])))
    return list(sightings.values())


def is_explained_by(own: Sighting, default: Sighting, trusts_fatal: bool) -> bool:
    if default.shown and default.shown.fatal and trusts_fatal and own.rule != "race":
        return True
    places = [each.shown.places[:1] for each in (own, default) if each.shown]
    return own.rule == default.rule and places[0] == places[-1]


class Replay:
    """Of some inputs that one build saved, in the default build and in that one."""

    def __init__(self, inputs: list[Sighting], default: Programs) -> None:
        self.inputs = inputs
        own = inputs[0].programs
        self.builds = [default] if own is default else [default, own]
        self.runs = [ToolRun(programs, ["replay", "findings"], [each.path for each in inputs])
                     for programs in self.builds]

    @property
    def is_done(self) -> bool:
        return all(run.is_done for run in self.runs)

    def cancel(self) -> None:
        for run in self.runs:
            run.cancel()

    def sightings(self, trusts_fatal: bool) -> list[Sighting]:
        """An input that shows nothing stays as it is, since triage tries it more often.
        `trusts_fatal` says that a fatal finding fails the campaign, so it can hide no other."""
        if any(run.process.returncode != 0 for run in self.runs):
            self.cancel()
            return self.inputs
        results = [run.records() for run in self.runs]
        for programs, records in zip(self.builds, results):
            look_up_frames([entry for each in records for entry in each.get("findings", [])],
                           programs)
        found = []
        for saved, *records in zip(self.inputs, *results, strict=True):
            seen: list[Sighting] = []
            for programs, record in zip(self.builds, records):
                seen += [each for each in sightings_in(record, saved, programs)
                         if not any(is_explained_by(each, other, trusts_fatal) for other in seen)]
            # A thorough run may end at an earlier call than the engine's quick one did.
            is_shown = any(each.rule == saved.rule or each.shown and each.shown.fatal
                           for each in seen)
            found += seen if is_shown else [*seen, saved]
        return found
