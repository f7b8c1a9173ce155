"""Decides whether two shrunk findings have one cause. docs/suspects.md gives the reasoning."""
import re

from ..tables import RULES
from .model import Finding

# What any damage may come to, from the kind that says the most about its cause to the least. A
# rule of another kind, or in EXACT_RULES, names the mistake itself.
VAGUE_KINDS = ("corrupted", "overlap", "checker", "out-of-bounds", "misaligned", "crash",
               "lost-memory", "hang")
EXACT_RULES = ("failed-realloc", "released-live", "released-foreign", "misaligned")


def share_a_repair(known: Finding, new: Finding) -> bool:
    return bool({*known.repairs} & {*new.cures} or {*new.repairs} & {*known.cures})


def share_a_function(known: Finding, new: Finding) -> bool:
    """In which they were noticed, or else in which they are suspected."""
    ours, theirs = ({(place.file, place.function) for place in each.noticed_at or each.suspects[:1]}
                    for each in (known, new))
    return bool(ours & theirs)


def damages_the_heap(finding: Finding) -> bool:
    is_damage = finding.fatal and "DAMAGE" in RULES[finding.rule].traits
    return is_damage and finding.kind != "lost-memory" or finding.kind in ("race", "checker")


def may_follow_damage(finding: Finding) -> bool:
    return "DAMAGE" in RULES[finding.rule].traits or finding.kind in (
        *VAGUE_KINDS, "usable-size", "race")


def conditions(finding: Finding) -> set[str]:
    """Damage may show in one pool by chance, but init sees nothing else."""
    return finding.stimuli if finding.calls else set(finding.needs)


def surely_differ(known: Finding, new: Finding) -> bool:
    """For findings without a common repair. Damage that needs no stimulus may show with any, but
    hardly without the calls that it needs, and not in the first call."""
    if known.repairs and new.repairs or (known.build == "threads") != (new.build == "threads"):
        return True
    plainer, other = sorted((known, new), key=lambda finding: len(conditions(finding)))
    fewer, more = conditions(plainer), conditions(other)
    may_be_its_damage = (fewer < more and damages_the_heap(plainer)
                         and plainer.triggers <= other.triggers and other.calls > 1)
    return fewer != more and bool(known.repairs or new.repairs or not may_be_its_damage)


def same_cause(known: Finding, new: Finding) -> bool:
    if not (known.counts and new.counts):
        return known.counts == new.counts and known.rule == new.rule
    # What a sanitizer reports and goes on from is the line's own doing.
    is_one_report = known.rule == new.rule and not new.fatal and known.places[:1] == new.places[:1]
    # One misaligned object is used on many lines, and under several names of its type.
    addresses = [re.findall(r"0x\w+", each.remark) for each in (known, new)]
    is_one_object = known.rule == new.rule == "misaligned-access" and addresses[0] == addresses[1]
    if share_a_repair(known, new) or is_one_report and new.places or is_one_object:
        return True
    if known.is_race and new.is_race:
        ours, theirs = ([step.text for step in each.steps] for each in (known, new))
        return share_a_function(known, new) or ours == theirs
    if surely_differ(known, new):
        return False
    if may_follow_damage(known) and may_follow_damage(new) and (
            damages_the_heap(known) or damages_the_heap(new)):
        return True
    return known.kind == new.kind and (
        share_a_function(known, new) or not new.places and known.triggers == new.triggers)


def burden(finding: Finding) -> tuple[int, ...]:
    """The least stands for its group. A trace that needs a stimulus may be waved away."""
    is_vague = finding.kind in VAGUE_KINDS and finding.rule not in EXACT_RULES
    vagueness = VAGUE_KINDS.index(finding.kind) if is_vague else -1
    return len(conditions(finding)), vagueness, len(finding.needs), finding.calls
