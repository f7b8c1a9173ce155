"""Decides whether two shrunk findings have one cause. docs/campaigns.md gives the reasoning."""
from collections import Counter

from .model import MEMORY_EVENTS, Finding

# A damaged heap shows in any of these ways. The first ones say most about the cause.
DAMAGE = ("impossible-size", "overlap", "corrupted", "out-of-bounds", "checker", "crash", "hang")
# A huge size or alignment that is taken for a small one also shows in these.
WRAPS = ("impossible-size", "misaligned", *DAMAGE[1:4], "usable-size", *DAMAGE[4:6])
ALIGNED_CALLS = ("memalign", "posix_memalign", "aligned_alloc")
# Shrinking removes these only by luck, so they say little about the cause.
INCIDENTAL = {"malloc", "free", "dirt", "refuse", "pool-size", *MEMORY_EVENTS}
SPARE_CALLS = 3


def family(op: str) -> str:
    return "memalign" if op in ALIGNED_CALLS else op


def triggers(finding: Finding) -> set[str]:
    """What the trace needs beyond plain malloc and free."""
    return ({family(step.op) for step in finding.steps} | set(finding.needs)) - INCIDENTAL


def call_at_fault(finding: Finding) -> str:
    step = finding.step_at_fault
    return family(step.op) if step else ""


def function_at_fault(finding: Finding) -> str:
    return finding.places[0].function if finding.places else ""


def damage_done_by(finding: Finding) -> Counter[str]:
    """The calls before the one at which the damage showed."""
    return Counter(family(step.op) for step in finding.steps[:-1] if step.is_call)


def same_kind_same_cause(known: Finding, new: Finding) -> bool:
    ours, theirs = triggers(known), triggers(new)
    if known.places and known.places[0] in new.places[:1]:
        return True
    if not (ours <= theirs or theirs <= ours):
        return False
    if new.kind in ("lost-memory", "race", "checker") or not new.counts:
        return ours == theirs or new.kind == "race" or not new.counts
    if new.kind not in DAMAGE or new.kind == "impossible-size":
        same_call = call_at_fault(known) == call_at_fault(new)
        return same_call or "misaligned-access" in (known.rule, new.rule)
    if function_at_fault(known) == function_at_fault(new):
        return ours == theirs or not new.places
    # Faults in two places share a cause only if an earlier call can have done the damage.
    return min(known.calls, new.calls) > 1 or (ours == theirs and bool(ours))


def is_consequence(known: Finding, new: Finding) -> bool:
    """Whether `new` is the damage of `known`, seen in another way."""
    if known.places and known.places[:1] == new.places[:1]:
        return True
    symptoms = WRAPS if "huge" in new.needs else DAMAGE
    if known.kind not in symptoms or new.kind not in symptoms[symptoms.index(known.kind):]:
        return False
    if triggers(known) != triggers(new):
        return False
    if triggers(known):
        return True
    calls = Counter(family(step.op) for step in new.steps if step.is_call)
    setup = damage_done_by(known)
    return setup["free"] > 0 and setup <= calls and new.calls <= known.calls + SPARE_CALLS


def same_cause(known: Finding, new: Finding) -> bool:
    if known.counts != new.counts:
        return False
    if known.kind != new.kind:
        return is_consequence(known, new)
    separate_rules = new.kind in ("contract", "lost-memory", "lock", "impossible-size")
    if known.rule != new.rule and (separate_rules or "zero-shared" in (known.rule, new.rule)):
        return False
    return same_kind_same_cause(known, new)
