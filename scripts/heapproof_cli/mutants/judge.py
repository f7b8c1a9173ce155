"""Decides what becomes of each mutant, beside a campaign on the unedited allocator."""
import shutil
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from threading import Event, Lock

from ..builder.programs import Built, Programs
from ..campaign.plan import Plan
from ..campaign.sightings import Sighting
from ..campaign.verdict import NEVER_GRANTED
from ..costs.versions import Comparison, Version
from ..edits.switching import Edited, Run
from ..errors import CannotRun
from ..seeds import write_seeds
from ..status import Totals
from ..text import plural
from .results import KILLED, SURVIVED, UNREACHED, Mutant
from .search import searching

BASELINE_FACTOR = 4  # times a mutant's seconds
CONFIRMING_SECONDS = 30.0
COMPARING_SECONDS = 0.3
COMPARED_BLOCKS = 200


def new_rules(unedited: Run, edited: Run) -> list[str]:
    """What follows a finding of the unedited allocator may be only another symptom of it."""
    is_earlier = unedited.finished or not unedited.broken or edited.calls < unedited.calls
    return [rule for rule in edited.broken if rule not in unedited.broken and is_earlier]


def left_untested(unedited: Totals, edited: Totals) -> str | None:
    """Why a campaign on the mutant would end without a clean verdict, although it broke no rule."""
    if not edited["blocks"]:
        return "it never grants a block"
    if edited["declined_size"] and not unedited["declined_size"]:
        return "it declines a pool within the promised range"
    lost = edited.never_succeeded & unedited.succeeded
    return f"{min(lost)} never succeeds" if lost else None


def visible_change(pairs: list[tuple[Run, Run]]) -> str | None:
    pairs = [pair for pair in pairs if all(run.finished for run in pair)]
    nulls = [edited.failed - unedited.failed for unedited, edited in pairs]
    # A run that its budget ends sooner holds less for that reason alone.
    held = [edited.held - unedited.held for unedited, edited in pairs
            if edited.calls == unedited.calls]
    for noun, words, changes in [("request", "fail", nulls), ("byte", "are held", held)]:
        worse = [each for each in changes if each > 0]
        if amounts := worse or [-each for each in changes if each < 0]:
            return (f"up to {max(amounts):,} {'more' if worse else 'fewer'} {noun}s {words}, in "
                    f"{len(amounts)} of {plural(len(pairs), 'input')}")
    return None


class Judge:
    def __init__(self, built: Built, edits: int, plan: Plan, folder: Path) -> None:
        self.built, self.edits, self.plan, self.folder = built, edits, plan, folder
        self.stop, self.fitting_workloads = Event(), Lock()
        self.inputs: list[Path] = []
        self.reached, self.totals = b"", Totals()
        self.known_signatures: set[str] = set()
        self.already_broken: set[str] = set()

    def switched(self, folder: Path, number: int) -> list[Programs]:
        folder.mkdir()
        return [Edited.on(each, folder / "marks", self.edits, number)
                for each in self.built.variants]

    def replayed(self, saved: Sighting, numbers: list[int]) -> dict[int, Run]:
        name = saved.programs.variant.name
        [build] = [each for each in self.built.variants if each.variant.name == name]
        edited = Edited.on(build, self.folder / f"marks{numbers}", self.edits)
        return edited.trials("full", CONFIRMING_SECONDS, numbers, [saved.path])[0].runs

    def search_unedited(self, corpus: Path) -> None:
        """`corpus` is that of an earlier campaign, if there was one."""
        folder, seeds = self.folder / "unedited", self.folder / "seeds"
        variants = self.switched(folder, 0)
        seeds.mkdir()
        write_seeds(variants[0], seeds)
        inputs = {file.name: file for file in [*corpus.glob("*"), *seeds.iterdir()]
                  if file.is_file()}
        plan = replace(self.plan, seconds=BASELINE_FACTOR * self.plan.seconds)
        with searching(plan, variants, folder, inputs.values()) as search:
            for saved in search.suspicious_inputs(self.stop):
                broken = {saved.rule} & self.already_broken or {
                    rule for run in self.replayed(saved, []).values() for rule in run.broken}
                self.already_broken |= broken
                self.known_signatures.update([saved.look] if broken else [])
        self.totals = search.workers.totals
        if self.totals["blocks"] == 0 and not self.stop.is_set():
            raise CannotRun(NEVER_GRANTED)
        self.inputs = sorted(search.folders.corpus.iterdir())
        self.reached = (folder / "marks").read_bytes()

    def change_in(self, number: int) -> str | None:
        edited = Edited.on(self.built.variants[0], self.folder / f"marks{[number]}", self.edits)
        trials = edited.trials("quick", COMPARING_SECONDS, [number], self.inputs)
        return visible_change([(each.runs[0], each.runs[number]) for each in trials
                               if number in each.runs])

    def version(self, number: int) -> Version:
        marks = self.folder / f"compared{number}"
        edited = Edited.on(self.built.variants[0], marks, self.edits, number)
        return Version(edited, COMPARED_BLOCKS)

    def regression_in(self, number: int) -> str | None:
        """As --against would find it."""
        with self.fitting_workloads:  # the first survivor's thread does it for all
            if not self.unedited_version.workloads:
                return None
        for each in Comparison(self.unedited_version, self.version(number)).confirmed():
            return f"{each.rule}, in {each.workload.name}: {each.remark}"
        return None

    @cached_property
    def unedited_version(self) -> Version:
        return self.version(0)

    def objection(self, number: int, folder: Path) -> tuple[str | None, float]:
        plan = replace(self.plan, jobs=1, seed=self.plan.seed + number)
        with searching(plan, self.switched(folder, number), folder, self.inputs) as search:
            search.tried.update(dict.fromkeys(self.known_signatures, 1 << 30))
            for saved in search.suspicious_inputs(self.stop):
                runs = self.replayed(saved, [number])
                for rule in new_rules(runs[0], runs[number]) if number in runs else []:
                    return rule, search.seconds
            return left_untested(self.totals, search.workers.totals), search.seconds

    def tried(self, number: int, mutant: Mutant) -> Mutant | None:
        """None if it was stopped before it had a result."""
        if not self.reached[number]:
            return replace(mutant, result=UNREACHED, seconds=self.plan.seconds)
        objection, seconds = self.objection(number, self.folder / str(number))
        shutil.rmtree(self.folder / str(number))
        if self.stop.is_set():
            return None
        mutant = replace(mutant, killed_by=objection, seconds=round(seconds, 2))
        if objection:
            return replace(mutant, result=KILLED)
        return replace(mutant, result=SURVIVED, changes=self.change_in(number),
                       regression=self.regression_in(number))
