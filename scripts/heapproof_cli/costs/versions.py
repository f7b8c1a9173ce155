"""Finds the workloads on which one version of an allocator is clearly worse than another. The
harness judges each, given the other version's figures: see fuzz/drivers/costs.c."""
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from math import isqrt

from ..builder.programs import Programs
from ..errors import CannotRun
from .measure import Limits, Measurement, measure
from .workloads import MOST_BYTES, Workload, filling_workloads, roomy_workloads, typical_workload
from .worst import KEPT

FAILURES, MEMORY, KEEPING, STEPS = "more-failures", "more-memory", "more-kept", "more-steps"
# What each is called when the new version is the better one.
IMPROVEMENTS = {FAILURES: "fewer requests fail", MEMORY: "less memory is held",
                KEEPING: "less memory is kept", STEPS: "calls take fewer steps"}
WORK_PER_BLOCK = 1 << 16
TRIAL_FACTOR = 8  # of blocks, that a typical workload must be able to afford
SLOWER_FACTOR = 4  # of work, so that a version can show that it takes twice the steps
FEWEST_BLOCKS = 8
FEWEST_SHOWN_BLOCKS = 400  # with fewer, a trace might fail by chance after the fix
HEADROOM = 1.25  # by which a heap must be able to take more, before a failure counts
NOTICEABLE = 1.1  # well below what the harness calls a regression
LONGER = 4
BISECTIONS = 7
FEWEST_WORKLOADS = 2  # a change of placement may well lose on one
MOST_TRIED = 8  # workloads, for each rule


def is_clean(run: Measurement) -> bool:
    return bool(run.finished and not (run.ran_out_of_work or run.failed))


def may_be_worse(run: Measurement, base: Measurement) -> bool:
    pairs = (run.memory, base.memory), (run.most(KEPT), base.most(KEPT)), (run.steps, base.steps)
    return not is_clean(run) or any(own > NOTICEABLE * other for own, other in pairs)


def figures_of(run: Measurement) -> dict[str, str]:
    """The line of a trace for each rule."""
    return {FAILURES: "earlier-served", MEMORY: f"earlier-memory {run.memory}",
            KEEPING: f"earlier-kept {max(run.most(KEPT), 1)}", STEPS: f"earlier-steps {run.steps}"}


class Version:
    """A measured build. `blocks` is how many its workloads have at first."""

    def __init__(self, programs: Programs, blocks: int) -> None:
        self.programs, self.blocks = programs, blocks
        self.known: dict[Workload, Measurement] = {}
        self.is_stopped = False  # by another thread

    def run(self, texts: list[str], work: int) -> list[Measurement]:
        if self.is_stopped:
            raise CannotRun("the comparison was stopped")
        limits = Limits(work=work * WORK_PER_BLOCK * self.blocks)
        return measure(self.programs, texts, limits) if texts else []

    def measured(self, workloads: list[Workload]) -> list[Measurement]:
        new = [each for each in dict.fromkeys(workloads) if each not in self.known]
        self.known.update(zip(new, self.run([each.text() for each in new], 1)))
        return [self.known[each] for each in workloads]

    def serves(self, workloads: list[Workload]) -> list[bool]:
        return list(map(is_clean, self.measured(workloads)))

    def fitted(self, workloads: list[Workload]) -> list[Workload]:
        """With fewer blocks where the heap is too small or too slow for them."""
        fits = dict(zip(workloads, self.serves(workloads)))
        smaller = [each.scaled(1 / LONGER) for each in workloads
                   if not fits[each] and each.blocks >= LONGER * FEWEST_BLOCKS]
        return [*filter(fits.get, workloads), *(self.fitted(smaller) if smaller else [])]

    def nearly_full(self, workloads: list[Workload]) -> list[Workload]:
        bounds = [(FEWEST_BLOCKS, LONGER ** 2 * each.blocks) for each in workloads]
        for _ in range(BISECTIONS):
            tried = [replace(each, blocks=isqrt(low * high))
                     for each, (low, high) in zip(workloads, bounds)]
            bounds = [(each.blocks, high) if fits else (low, each.blocks)
                      for each, fits, (low, high) in zip(tried, self.serves(tried), bounds)]
        return [replace(each, blocks=int(low / HEADROOM))
                for each, (low, _) in zip(workloads, bounds)]

    def affordable_blocks(self) -> int:
        """So that few of a slow allocator's workloads run out of work, which takes the longest."""
        trial = typical_workload(TRIAL_FACTOR * self.blocks)
        while trial.blocks > self.blocks // 2 and self.measured([trial])[0].ran_out_of_work:
            trial = trial.scaled(1 / 2)
        return trial.blocks // TRIAL_FACTOR

    @cached_property
    def workloads(self) -> list[Workload]:
        blocks = self.affordable_blocks()
        roomy = self.fitted(roomy_workloads(blocks))
        if not any(run.is_fixed for run in self.known.values()):
            return roomy
        return roomy + self.nearly_full(filling_workloads(blocks))


@dataclass(frozen=True)
class Difference:
    rule: str
    workload: Workload
    remark: str


@dataclass(frozen=True)
class Comparison:
    """Of what `other` does worse than `base`."""

    base: Version
    other: Version

    def verdicts(self, workloads: list[Workload]) -> list[dict[str, str] | None]:
        """The rules that each breaks, with their remarks. None if the base does not serve it."""
        served = {each: run for each, run in zip(workloads, self.base.measured(workloads))
                  if is_clean(run)}
        texts = {each: each.text(*figures_of(served[each]).values())
                 for each, run in zip(served, self.other.measured([*served]))
                 if may_be_worse(run, served[each])}
        verdicts: dict[Workload, dict[str, str]] = {each: {} for each in served}
        for each, run in zip(texts, self.other.run([*texts.values()], SLOWER_FACTOR)):
            # Under --stops-when-full, a base that made fewer calls may have had no room.
            if run.failed or run.calls <= served[each].calls:
                verdicts[each] = {rule: text for rule, text in run.broken.items()
                                  if rule in IMPROVEMENTS}
        failing = [each for each in verdicts if FAILURES in verdicts[each]]
        for each, has_room in zip(failing, self.base.serves([w.scaled(HEADROOM) for w in failing])):
            if not has_room:
                del verdicts[each][FAILURES]
        return [verdicts.get(each) for each in workloads]

    def first_look(self) -> dict[str, list[Difference]]:
        found = defaultdict[str, list[Difference]](list)
        for workload, verdict in zip(self.base.workloads, self.verdicts(self.base.workloads)):
            for rule, remark in (verdict or {}).items():
                found[rule].append(Difference(rule, workload, remark))
        return found

    def holds(self, difference: Difference) -> bool:
        """With other sizes, and when it runs longer. A cost that is only paid once fades."""
        first = difference.workload
        others = [replace(first, choice=1), replace(first, choice=2, least=first.least * 5 // 4)]
        longer = [replace(first, passes=LONGER * first.passes),
                  *(each for each in (first.scaled(LONGER), first.scaled(LONGER ** 2))
                    if each.payload <= LONGER ** 2 * MOST_BYTES)]
        for workloads in (others, longer):
            verdicts = [each for each in self.verdicts(workloads) if each is not None]
            if not verdicts or any(difference.rule not in each for each in verdicts):
                return False
        return True

    def confirmed(self) -> list[Difference]:
        """At most one for each rule."""
        found = self.first_look()
        held = ([*islice(filter(self.holds, spread_over(found[rule])), FEWEST_WORKLOADS)]
                for rule in IMPROVEMENTS if len(found[rule]) >= FEWEST_WORKLOADS)
        return [each[0] for each in held if len(each) == FEWEST_WORKLOADS]

    def shrunk_trace(self, difference: Difference) -> str:
        workload = difference.workload
        while True:
            lines = workload.lines
            smaller = [workload.scaled(1 / part) for part in (16, 4, 2)
                       if workload.blocks >= part * FEWEST_SHOWN_BLOCKS]
            smaller += [replace(workload, lines=lines[:end]) for end in range(1, len(lines))]
            holding = [each for each, verdict in zip(smaller, self.verdicts(smaller))
                       if difference.rule in (verdict or {})]
            if not holding:
                return workload.text(figures_of(self.base.known[workload])[difference.rule])
            workload = holding[0]


def spread_over(differences: list[Difference]) -> list[Difference]:
    return differences[::1 + (len(differences) - 1) // MOST_TRIED]


def regressions_and_improvements(old: Version, new: Version) -> tuple[dict[str, str], list[str]]:
    """A trace for each rule that the new version breaks, and what it does better."""
    worse, better = Comparison(old, new), Comparison(new, old)
    return ({each.rule: worse.shrunk_trace(each) for each in worse.confirmed()},
            [f"{IMPROVEMENTS[each.rule]}, as in {each.workload.name}"
             for each in better.confirmed()])
