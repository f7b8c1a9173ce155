"""Takes the inputs that broke a rule, one at a time, through confirming, shrinking and filing."""
import shutil
import tempfile
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Callable

from ..builder.programs import Programs
from ..errors import CannotRun
from ..findings.decode import decode_finding, variable_at
from ..findings.model import Finding
from ..findings.needed import note_needed_options
from ..findings.repro import complete_repro
from ..findings.store import Filed, Store
from ..findings.suspects.explain import Explainer
from ..harness_tool import ToolRun
from ..tables import RULES
from .against import EarlierVersion
from .folders import Folders
from .sightings import Replay, Sighting, in_default_first, saved_inputs

SHRINK_SECONDS = 8.0
REPEAT_SHRINK_SECONDS = 3.0  # for a rule that has been seen before
REPLAYED_AT_ONCE = 32
MOST_TURNS = 4  # for sightings that look alike
MOST_KILLS = 2


def described(rule: str, finding: Finding | None) -> str:
    return f"{rule} at {finding.places[0]}" if finding and finding.places else rule


class Job:
    """One run of triage, with the folder that it writes to."""

    def __init__(self, saved: Sighting, triage: "Triage", seconds: float) -> None:
        self.saved = saved
        self.site, self.has_more = 0, False  # the one that it took, and whether others are left
        self.scratch = Path(tempfile.mkdtemp(dir=triage.folders.work))
        self.draft = self.scratch / "draft"
        self.draft.mkdir()
        arguments = ["triage", saved.rule, str(self.draft), str(seconds)]
        arguments += map(str, saved.other_sites)
        self.run = ToolRun(saved.programs, arguments, [saved.path])
        self.triage = triage
        self.result: Future[Finding | None] | None = None

    @property
    def is_done(self) -> bool:
        """Explaining takes a second, in which the workers must still be looked after."""
        if self.result is None and self.run.is_done and not self.was_killed:
            self.result = self.triage.background.submit(self.explained)
        return self.result.done() if self.result else self.run.is_done and self.was_killed

    @property
    def was_killed(self) -> bool:
        return self.run.process.returncode < 0

    def finding(self) -> Finding | None:
        """Waits for the end."""
        return self.result.result() if self.result else self.explained()

    def explained(self) -> Finding | None:
        [record] = self.run.records()
        if "error" in record and self.saved.path.suffix == ".txt":
            raise CannotRun(record["error"])
        if not record or "error" in record:
            return None
        self.site, self.has_more = record["site"], bool(record.get("has_more"))
        finding = decode_finding(record, self.saved.programs)
        self.triage.explainer.explain(finding, self.saved.programs, self.draft / "trace.txt")
        if self.triage.earlier:
            self.triage.earlier.judge(finding, self.saved.programs, self.draft / "trace.txt")
        if finding.is_race and not self.saved.programs.target.library:
            finding.variable = variable_at(finding.bad[0], self.saved.programs)
        complete_repro(self.draft, finding, self.saved.programs)
        note_needed_options(self.draft / "trace.txt", self.saved.programs, finding)
        return finding

    def discard(self) -> None:
        wait(filter(None, [self.result]))
        self.run.cancel()
        shutil.rmtree(self.scratch, ignore_errors=True)


class Triage:
    """A saved input is deleted only after a replay. What is left waits for the next campaign."""

    def __init__(
        self,
        variants: list[Programs],
        folders: Folders,
        store: Store,
        announce: Callable[[Finding, Filed], None],
        earlier: EarlierVersion | None = None,
    ) -> None:
        self.earlier = earlier
        variants = variants + ([earlier.new] if earlier and earlier.new not in variants else [])
        self.variants, self.folders, self.store, self.announce = variants, folders, store, announce
        self.started_at = 0.0  # the time of day, to compare with files
        self.tried: Counter[str] = Counter()  # by rule, and by look
        self.kills: Counter[Path] = Counter()
        self.explainer, self.background = Explainer(), ThreadPoolExecutor(1)
        self.inherited = {saved.path for saved in self.saved_inputs()}
        self.taken: set[Path] = set()  # the inputs that the waiting sightings come from
        self.waiting: list[Sighting] = []
        self.replay: Replay | None = None
        self.job: Job | None = None
        self.never_replayed: dict[str, tuple[Finding, Job]] = {}  # by rule

    @property
    def may_excuse(self) -> bool:
        """Whether a finding may turn out not to fail the campaign."""
        return bool(self.store.accepted_names or self.earlier)

    def saved_inputs(self) -> list[Sighting]:
        return saved_inputs(self.folders.unconfirmed_inputs, self.variants)

    def is_settled(self, sighting: Sighting) -> bool:
        if any(note.rule == sighting.rule for note in self.store.notes):
            return True
        if sighting.shown is None or self.tried[sighting.look] < MOST_TURNS:
            return False
        # Without a place, very different bugs look alike, and one of them may not be accepted.
        return bool(sighting.shown.places or self.store.findings)

    def is_new(self, sighting: Sighting) -> bool:
        return self.tried[sighting.look] == 0

    def urgency(self, sighting: Sighting) -> tuple[int, ...]:
        rule = RULES.get(sighting.rule, RULES["crash"])
        is_last = rule.severity == "NOTE" or sighting.rule == "hang"
        rank = 0 if "TELLING" in rule.traits else 2 if is_last else 1
        return (self.tried[sighting.rule] > 0, self.tried[sighting.look], rank,
                self.tried[sighting.rule], sighting.calls)

    def strike_off(self, done: list[Sighting]) -> None:
        identities = set(map(id, done))
        self.waiting = [each for each in self.waiting if id(each) not in identities]
        for path in {each.path for each in done} - {each.path for each in self.waiting}:
            path.unlink()
            self.taken.remove(path)

    def take_saved_inputs(self) -> None:
        if self.replay is not None and self.replay.is_done:
            replay, self.replay = self.replay, None
            self.waiting += replay.sightings(trusts_fatal=not self.may_excuse)
        if self.replay is not None:
            return
        fresh = [saved for saved in self.saved_inputs() if saved.path not in self.taken]
        slow = [saved for saved in fresh if saved.is_slow]
        quick = sorted((saved for saved in fresh if not saved.is_slow), key=self.urgency)
        quick = [saved for saved in quick if saved.programs is quick[0].programs][:REPLAYED_AT_ONCE]
        self.waiting += [in_default_first(saved, self.variants[0]) for saved in slow]
        self.taken.update(saved.path for saved in slow + quick)
        self.replay = Replay(quick, self.variants[0]) if quick else None

    def start_next(self, wanted: Callable[[Sighting], bool], speedup: float) -> None:
        self.strike_off(list(filter(self.is_settled, self.waiting)))
        due = [each for each in self.waiting if wanted(each) and self.kills[each.path] < MOST_KILLS]
        if due:
            sighting = min(due, key=self.urgency)
            seconds = REPEAT_SHRINK_SECONDS if self.tried[sighting.rule] else SHRINK_SECONDS
            self.job = Job(sighting, self, seconds / speedup)

    def file(self, finding: Finding, job: Job) -> None:
        self.announce(finding, self.store.file(finding, job.draft))
        job.discard()

    def conclude(self, job: Job) -> None:
        saved = job.saved
        if job.was_killed:  # most likely by someone else, so the input gets another turn
            self.kills[saved.path] += 1
            job.discard()
            return
        finding = job.finding()
        if saved.own_build and (finding is None or not finding.is_confirmed):
            job.discard()
            self.waiting.append(replace(saved, programs=saved.own_build, own_build=None))
            self.strike_off([saved])
            return
        self.tried.update({saved.rule, saved.look})
        if finding is not None:
            finding.seconds = max(0.0, saved.path.stat().st_mtime - self.started_at)
        if finding is not None and finding.is_confirmed:
            self.file(finding, job)
        # The code may have been fixed since an earlier campaign saved the input.
        elif finding and saved.path not in self.inherited and saved.rule not in self.never_replayed:
            self.never_replayed[saved.rule] = (finding, job)
        else:
            job.discard()
        self.strike_off([saved])

    def advance(
        self, wanted: Callable[[Sighting], bool] = lambda _: True, speedup: float = 1
    ) -> bool:
        """Never waits. Returns whether there is work in hand."""
        self.take_saved_inputs()
        if self.job is not None and self.job.is_done:
            job, self.job = self.job, None
            self.conclude(job)
        if self.job is None:
            self.start_next(wanted, speedup)
        return self.job is not None or self.replay is not None

    @property
    def has_sure_finding(self) -> bool:
        """Whether the job at hand is one that has replayed, and that will fail the campaign."""
        shown = self.job.saved.shown if self.job else None
        return bool(shown and shown.counts and not self.may_excuse)

    def drop_job(self) -> None:
        if self.job is not None:
            self.job.discard()
            self.job = None

    def left_over(self) -> list[str]:
        """What the inputs that still wait may show, besides what has been reported."""
        replayed = {each.path for each in self.waiting}
        unseen = [*self.waiting, *(s for s in self.saved_inputs() if s.path not in replayed)]
        texts = {described(each.rule, each.shown) for each in unseen if not self.is_settled(each)
                 and (self.is_new(each) or not self.store.findings)}
        return sorted(texts - {described(each.rule, each) for each in self.store.findings
                               if each.places})

    def close(self) -> None:
        self.drop_job()
        if self.replay is not None:
            self.replay.cancel()
        # What never replayed is most often an echo of a finding of its rule.
        for rule in sorted(self.never_replayed.keys() - {f.rule for f in self.store.findings}):
            self.file(*self.never_replayed[rule])
        if self.store.findings:
            self.strike_off([each for each in self.waiting if each.shown and not self.is_new(each)])
        for folder in [*self.folders.unconfirmed_inputs.iterdir(), self.folders.unconfirmed_inputs]:
            with suppress(OSError):  # something is left in it
                folder.rmdir()
