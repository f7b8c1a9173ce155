"""Decides whether two shrunk findings have one cause. docs/suspects.md gives the reasoning."""
import math

from ..tables import RULES
from .model import Finding

LEAST_SIMILARITY = 0.7
# What any damage may come to, from the kind that says the most about its cause to the least. A
# rule of another kind, or in EXACT_RULES, names the mistake itself.
VAGUE_KINDS = ("corrupted", "overlap", "checker", "out-of-bounds", "misaligned", "crash", "hang")
EXACT_RULES = ("failed-realloc", "released-live", "released-foreign", "misaligned")


def share_a_line(known: Finding, new: Finding) -> bool:
    lines = 2 if new.rule == "race" else 1
    return not set(known.places[:lines]).isdisjoint(new.places[:lines])


def may_follow_damage(finding: Finding) -> bool:
    is_damage = "DAMAGE" in RULES[finding.rule].traits and finding.kind != "race"
    return is_damage or finding.kind in ("misaligned", "usable-size")


def similarity(ours: dict[str, float], theirs: dict[str, float]) -> float:
    """The cosine, from 0 to 1."""
    shared = sum(weight * theirs.get(line, 0) for line, weight in ours.items())
    return shared / math.hypot(*ours.values()) / math.hypot(*theirs.values())


def seem_alike(known: Finding, new: Finding) -> bool:
    """For findings that have only their stacks and their pauses for evidence."""
    if share_a_line(known, new):
        return known.rule == new.rule or (known.fatal and new.fatal)
    ours, theirs = ([suspect.place for suspect in each.suspects[:1]] for each in (known, new))
    return ours == theirs and (
        bool(ours) or (known.kind, known.triggers) == (new.kind, new.triggers))


def same_cause(known: Finding, new: Finding) -> bool:
    if not (known.counts and new.counts):
        return known.counts == new.counts and known.rule == new.rule
    if known.rule != new.rule and not (may_follow_damage(known) and may_follow_damage(new)):
        return False
    # What a sanitizer reports and goes on from is the line's own doing.
    is_one_report = known.rule == new.rule and not new.fatal and share_a_line(known, new)
    if is_one_report or not (known.rare_lines and new.rare_lines):
        return seem_alike(known, new)
    return known.stimuli == new.stimuli and (
        similarity(known.rare_lines, new.rare_lines) >= LEAST_SIMILARITY)


def burden(finding: Finding) -> tuple[int, ...]:
    """The least stands for its group. A trace that needs a stimulus may be waved away."""
    is_vague = finding.kind in VAGUE_KINDS and finding.rule not in EXACT_RULES
    vagueness = VAGUE_KINDS.index(finding.kind) if is_vague else -1
    return len(finding.stimuli), vagueness, len(finding.needs), finding.calls
