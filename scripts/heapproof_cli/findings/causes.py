"""Decides whether two shrunk findings have one cause. docs/suspects.md gives the reasoning."""
from ..tables import RULES, operations_with
from .model import Finding

ALIGNED_CALLS = operations_with("ALIGNS")
LEADING_SUSPECTS = 3
# What any damage may come to, from the kind that says the most about its cause to the least. A
# rule of another kind, or in EXACT_RULES, names the mistake itself.
VAGUE_KINDS = ("corrupted", "overlap", "checker", "out-of-bounds", "misaligned", "crash", "hang")
EXACT_RULES = ("failed-realloc", "released-live", "released-foreign", "misaligned")


def triggers(finding: Finding) -> set[str]:
    """What the trace needs beyond malloc and free. Shrinking has removed all that it could."""
    calls = {"memalign" if step.op in ALIGNED_CALLS else step.op
             for step in finding.steps if step.is_call}
    return (calls - {"malloc", "free"}) | finding.stimuli


def leading_suspects(finding: Finding) -> list[tuple[str, str]]:
    return [(suspect.file, suspect.function) for suspect in finding.suspects[:LEADING_SUSPECTS]]


def share_a_line(known: Finding, new: Finding) -> bool:
    lines = 2 if new.rule == "race" else 1
    return not set(known.places[:lines]).isdisjoint(new.places[:lines])


def may_follow_damage(finding: Finding) -> bool:
    is_damage = "DAMAGE" in RULES[finding.rule].traits and finding.kind != "race"
    return is_damage or finding.kind in ("misaligned", "usable-size")


def suspects_agree(known: Finding, new: Finding) -> bool:
    """The less that their traces have in common, the closer the suspects must agree."""
    ours, theirs = leading_suspects(known), leading_suspects(new)
    needs_the_same = triggers(known) == triggers(new)
    if not ours or not theirs:
        return needs_the_same and known.kind == new.kind and ours == theirs
    # What shows in a first call follows from no earlier damage.
    has_history = min(known.calls, new.calls) > 1
    has_no_line = not (known.places or new.places)
    is_one_mistake = known.rule == new.rule and has_no_line and new.kind not in VAGUE_KINDS
    if needs_the_same and (new.stimuli or (triggers(new) and (has_history or is_one_mistake))):
        return ours[0] in theirs and theirs[0] in ours
    are_nested = triggers(known) <= triggers(new) or triggers(new) <= triggers(known)
    return ours[0] == theirs[0] and are_nested and (has_history or (needs_the_same and has_no_line))


def same_cause(known: Finding, new: Finding) -> bool:
    if not (known.counts and new.counts):
        return known.counts == new.counts and known.rule == new.rule
    both_damage = may_follow_damage(known) and may_follow_damage(new)
    if share_a_line(known, new):
        is_one_access = both_damage and (known.kind, triggers(known)) == (new.kind, triggers(new))
        return known.rule == new.rule or (known.fatal and new.fatal) or is_one_access
    is_placeless_twin = known.rule == new.rule and not (known.places or new.places)
    if is_placeless_twin or both_damage:
        return known.name == new.name or suspects_agree(known, new)
    return False


def burden(finding: Finding) -> tuple[int, ...]:
    """The least stands for its group. A trace that needs a stimulus may be waved away."""
    is_vague = finding.kind in VAGUE_KINDS and finding.rule not in EXACT_RULES
    vagueness = VAGUE_KINDS.index(finding.kind) if is_vague else -1
    return len(finding.stimuli), vagueness, len(finding.needs), finding.calls
