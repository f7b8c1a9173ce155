"""Which edits make a failing trace pass, and what they do to other traces."""
from dataclasses import dataclass
from functools import reduce
from operator import or_
from statistics import median_high

from ...edits.edit import Edit
from ...edits.switching import Run, Trial
from ...paths import shown_path
from ..model import Place

FEWEST_CURED = 2
FEWEST_TRIED = 20  # traces
MISSED_ONE_IN = 10
CHANGED_ONE_IN = 4
MOST_SKIPPED = 2  # statements that ran only in failing traces
REFUSING_ONE_IN = 4  # traces, at most, since a block that moves can leave another without room
REUSE_PAIRS = 2  # see fuzz/programs/triage/neighbours.c
SPARE_ONE_IN = 8  # calls, which another edit may serve by chance
SPARE_BYTES = 1 << 16


@dataclass(frozen=True)
class Cure:
    """An edit under which the finding's trace passes, and no other trace breaks a further rule."""

    edit: Edit
    cured: int  # traces that failed, the finding's own included
    missed: int  # traces that are like the finding's, and still fail as it does
    missed_ordinary: int
    kept: int  # traces that pass with it and without it
    changed: int  # those of them in which it makes other statements run, or moves a block
    skipped: int  # statements that no longer run in any trace
    skips_good_code: bool  # one of those ran in a trace that passed
    is_wasteful: bool  # it refuses ordinary requests, or holds far more memory for them

    @property
    def misses_many(self) -> bool:
        """Other traces may fail for another bug, so an edit that leaves alone all that worked may
        miss some. One that moves blocks about can hide a bug from most traces by chance."""
        if self.changed:
            return self.missed + self.missed_ordinary > 0
        return self.missed * MISSED_ONE_IN > self.cured

    @property
    def changes_the_policy(self) -> bool:
        """Many traces pass as it is, and it disturbs them. A size that is put right does so too."""
        return (self.edit.kind not in ("size", "constant") and 2 * self.kept > self.cured
                and self.changed * CHANGED_ONE_IN > self.kept)

    @property
    def is_repair(self) -> bool:
        """Otherwise it only steers round the bug."""
        is_tried = self.cured >= FEWEST_CURED and self.cured + self.kept >= FEWEST_TRIED
        return is_tried and self.skipped <= MOST_SKIPPED and not (
            self.misses_many or self.changes_the_policy or self.skips_good_code or self.is_wasteful)

    @property
    def place(self) -> Place:
        return Place(shown_path(self.edit.source.path), self.edit.line, self.edit.function.name)

    @property
    def name(self) -> str:
        return f"{self.place}, column {self.edit.column}: {self.edit.words}"


def rules_at_fault(trials: list[Trial], rule: str) -> set[str]:
    """Without the optimiser, the same damage may well show under another rule."""
    broken = set(trials[0].runs[0].broken) if trials else set()
    return {rule} & broken or broken


def passes(run: Run, rules: set[str]) -> bool:
    return bool(run.finished) and rules.isdisjoint(run.broken)


def stops_reuse(ordinary: list[tuple[Run, Run]]) -> bool:
    """The first ordinary traces come in pairs: one malloc and free, and then many. Each trace has
    its run without the edit and with it."""
    def grows(once: Run, often: Run) -> bool:
        return bool(once.finished and often.finished) and (
            often.held > once.held or often.failed > 0 == once.failed)

    first = ordinary[:2 * REUSE_PAIRS]
    return any(grows(once[1], often[1]) and not grows(once[0], often[0])
               for once, often in zip(first[::2], first[1::2]))


def is_wasteful(ordinary: list[tuple[Run, Trial]]) -> bool:
    """Where the unedited allocator does not finish a trace, beside what other edits do. Most of
    those may get through only by refusing, so the one that refuses least sets the standard."""
    refusing = 0
    for run, trial in ordinary:
        others = [trial.runs[0]] if trial.runs[0].finished else [
            other for other in trial.runs.values() if other.finished]
        spare = 0 if trial.runs[0].finished else run.calls // SPARE_ONE_IN
        refusing += run.failed > min(other.failed for other in others) + spare
        if run.held > 2 * median_high(other.held for other in others) + SPARE_BYTES:
            return True
    return refusing * REFUSING_ONE_IN > len(ordinary)


def cure_of(edit: Edit, number: int, trials: list[Trial], rules: set[str]) -> Cure | None:
    runs = [(trial.runs[0], trial.runs.get(number, trial.runs[0]), trial) for trial in trials]
    if not passes(runs[0][1], rules) or any(before.finished and {*after.broken} - {*before.broken}
                                            for before, after, _ in runs):
        return None
    passing = [(before, after) for before, after, _ in runs if passes(before, rules)]
    missed = [trial for before, after, trial in runs
              if not rules.isdisjoint(before.broken) and not passes(after, rules)]
    ordinary = [(before, after, trial) for before, after, trial in runs if trial.is_ordinary]
    skipped = (reduce(or_, (before.statements for before, _, _ in runs))
               & ~reduce(or_, (after.statements for _, after, _ in runs)))
    return Cure(
        edit,
        cured=sum(bool(after.finished) and len(after.broken) < len(before.broken)
                  for before, after, _ in runs),
        missed=sum(not trial.is_ordinary for trial in missed),
        missed_ordinary=sum(trial.is_ordinary for trial in missed),
        kept=len(passing),
        changed=sum((before.ran, before.places) != (after.ran, after.places)
                    for before, after in passing),
        skipped=skipped.bit_count(),
        skips_good_code=any(before.statements & skipped for before, _ in passing),
        is_wasteful=not any(after.places for _, after, _ in runs)
        or stops_reuse([(before, after) for before, after, _ in ordinary])
        or is_wasteful([(after, trial) for _, after, trial in ordinary
                        if number in trial.runs and after.finished]))


def cures_in(trials: list[Trial], edits: list[Edit], rule: str) -> list[Cure]:
    rules = rules_at_fault(trials, rule)
    numbers = sorted(trials[0].runs.keys() - {0}) if rules else []
    return list(filter(None, (cure_of(edits[each - 1], each, trials, rules) for each in numbers)))
