"""Puts the evidence in order: a repair, the writer of the bad bytes, the contrast and the stack."""
from ...edits.edit import KINDS
from ...target.binding import is_of_adapter
from ...text import plural
from ..model import Finding, Suspect
from .repairs import Cure

MOST_SUSPECTS = 5
MOST_REPAIRED = 3  # functions


def best_repairs(cures: list[Cure]) -> list[Cure]:
    """The one that cures the most and changes the least comes first."""
    return sorted((cure for cure in cures if cure.is_repair), key=lambda cure: (
        -cure.cured, cure.skipped, cure.changed, is_of_adapter(cure.edit.function.name),
        KINDS.index(cure.edit.kind), len(cure.edit.new)))


def repaired_by(cure: Cure) -> Suspect:
    others = f", and so do {plural(cure.kept, 'other input')}" if cure.kept else ""
    why = f"can be repaired: {cure.edit.words}, {cure.cured} failing traces pass{others}"
    return Suspect.at(cure.place, why, repair=cure.edit.words)


def avoided_by(cures: list[Cure]) -> list[Suspect]:
    """The edit that is no repair, but steers round the bug most narrowly."""
    steering = [cure for cure in cures
                if not (cure.is_repair or is_of_adapter(cure.edit.function.name))]
    steering.sort(key=lambda cure: (cure.misses_many, cure.skipped, -cure.cured, cure.changed))
    return [Suspect.at(cure.place, f"leads to the finding: {cure.edit.words} the trace passes, "
                                   "though that is no repair") for cure in steering[:1]]


def on_the_stack(finding: Finding) -> list[Suspect]:
    if finding.is_race:
        return [Suspect.at(place, "makes one of the two accesses that race")
                for place in finding.places]
    stack = [Suspect.at(place, f"was {'on the stack' if depth else 'running'} when "
                               f"{finding.headline}", finding.call)
             for depth, place in enumerate(finding.places)]
    return sorted(stack, key=lambda suspect: suspect.is_in_system_header)


def at_pauses(finding: Finding) -> list[Suspect]:
    """Shrinking has left only the pauses without which the finding does not show."""
    return [Suspect.at(step.stopped_at, f"is where call {step.number} must be paused for this "
                                        "finding to show", step.number)
            for step in finding.steps
            if step.stopped_at and step.stop.startswith("pauses") and not finding.is_race]


def one_for_each_function(suspects: list[Suspect]) -> list[Suspect]:
    kept: dict[tuple[str, str], Suspect] = {}
    for suspect in suspects:
        kept.setdefault((suspect.file, suspect.function), suspect)
    return list(kept.values())


def ranked(finding: Finding, cures: list[Cure], writer: list[Suspect],
           contrast: list[Suspect]) -> list[Suspect]:
    repairs = one_for_each_function(list(map(repaired_by, best_repairs(cures))))[:MOST_REPAIRED]
    stack = on_the_stack(finding)
    # A sanitizer's report that the run goes on from is most often that line's own doing.
    leading = stack[:1] if finding.rule in ("undefined", "bad-index") else []
    return one_for_each_function([
        *repairs, *writer[:1], *at_pauses(finding), *leading, *contrast[:1], *avoided_by(cures),
        *stack[:1], *writer[1:2], *contrast, *stack])[:MOST_SUSPECTS]
