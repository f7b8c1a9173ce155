"""Decides whether two shrunk findings have one cause. docs/campaigns.md gives the reasoning."""
from collections import Counter

from ..tables import operations_with
from .model import MEMORY_EVENTS, Finding

# A damaged heap shows in any of these ways. A lower tier says more about the cause.
TIERS = {"impossible-size": 0, "overlap": 2, "corrupted": 2, "out-of-bounds": 3, "checker": 4,
         "crash": 4, "hang": 5}
# These are mostly faults of their own, but follow too where a stimulus has set off the damage.
STIMULATED_TIERS = TIERS | {"misaligned": 1, "usable-size": 3, "realloc-contents": 3}
# In these kinds, each rule stands for a different mistake.
SEPARATE_RULES = ("contract", "lost-memory", "lock", "impossible-size")
ALIGNED_CALLS = operations_with("ALIGNS")
# Shrinking removes these only by chance, so only their presence in both says something.
INCIDENTAL_NEEDS = {"dirt", "pool-size", "pool-address"}
SPARE_CALLS = 5


def family(op: str) -> str:
    return "memalign" if op in ALIGNED_CALLS else op


def triggers(finding: Finding) -> set[str]:
    """What the trace needs beyond plain malloc and free."""
    found = {family(step.op) for step in finding.steps} | set(finding.needs)
    if "refusal" in found:  # a huge size is then only a way to be refused
        found.discard("huge")
    return found - {"malloc", "free", "refuse", *MEMORY_EVENTS} - INCIDENTAL_NEEDS


def call_at_fault(finding: Finding) -> str:
    step = finding.step_at_fault
    return family(step.op) if step else ""


def function_at_fault(finding: Finding) -> str:
    return finding.places[0].function if finding.places else ""


def calls_of(finding: Finding) -> list[str]:
    return [family(step.op) for step in finding.steps if step.is_call]


def is_mild(finding: Finding) -> bool:
    """A fault that does the heap no harm, and that any call may show. A block that lacks an
    alignment which was asked for is not one: it is that call's own."""
    if finding.kind == "misaligned":
        return finding.rule != "misaligned" or call_at_fault(finding) != "memalign"
    return not (finding.fatal or triggers(finding))


def is_variation(known: Finding, new: Finding) -> bool:
    """For two findings of one kind."""
    ours, theirs = triggers(known), triggers(new)
    own_rule = new.kind in SEPARATE_RULES or "zero-shared" in (known.rule, new.rule)
    if own_rule and known.rule != new.rule:
        return False
    if not new.counts or new.rule == known.rule == "usable-too-large":
        return True
    if not (ours <= theirs or theirs <= ours):
        return False
    if new.kind in ("lost-memory", "race", "checker"):
        return ours == theirs or new.kind == "race"
    if not TIERS.get(new.kind):
        return call_at_fault(known) == call_at_fault(new) or (
            is_mild(known) and is_mild(new) and bool(known.places or new.places))
    if not known.places and not new.places:
        return True
    if function_at_fault(known) == function_at_fault(new) and ours != theirs:
        return False
    # Faults in two places share a cause only if something before can have done the damage.
    return min(known.calls, new.calls) > 1 or (ours == theirs and bool(ours))


def is_consequence(known: Finding, new: Finding) -> bool:
    """Whether `new` is the damage of `known`, seen as another kind."""
    ours, theirs = triggers(known), triggers(new)
    shared_needs = set(known.needs) & set(new.needs)
    tiers = STIMULATED_TIERS if shared_needs - INCIDENTAL_NEEDS else TIERS
    if known.kind not in tiers or tiers.get(new.kind, -1) < tiers[known.kind]:
        return False
    if new.kind == "hang" and new.calls == 1:
        return False
    if known.kind == "impossible-size":  # it does its damage whatever else the trace has
        return "huge" in new.needs and ours <= theirs | {"huge"}
    if ours != theirs:
        return False
    if ours or shared_needs:
        return True
    setup = Counter(calls_of(known)[:-1])
    is_alike = setup <= Counter(calls_of(new)) and new.calls <= known.calls + SPARE_CALLS
    return setup["free"] > 0 and is_alike


def share_a_line(known: Finding, new: Finding) -> bool:
    return bool(known.places) and known.places[:1] == new.places[:1]


def burden(finding: Finding) -> int:
    """The least stands for its group: a trace that needs a stimulus may be waved away."""
    return finding.calls + SPARE_CALLS * len(set(finding.needs) - INCIDENTAL_NEEDS)


def same_cause(known: Finding, new: Finding) -> bool:
    if known.counts != new.counts:
        return False
    # What shows in a first call needs no earlier damage, so it explains no other rule on its line.
    is_apart = any(is_mild(finding) and finding.calls <= 1 for finding in (known, new))
    is_comparable = known.rule == new.rule or not is_apart
    if share_a_line(known, new) and is_comparable:
        return True
    return is_variation(known, new) if known.kind == new.kind else is_consequence(known, new)
