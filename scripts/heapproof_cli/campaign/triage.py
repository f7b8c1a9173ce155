"""Takes the inputs that broke a rule, one at a time, through confirming, shrinking and filing."""
import shutil
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable, Iterable

from ..builder.programs import Programs
from ..errors import CannotRun
from ..findings.decode import decode_finding
from ..findings.model import Finding
from ..findings.needed import note_needed_options
from ..findings.repro import complete_repro
from ..findings.store import Filed, Store
from ..findings.suspects.explain import Explainer
from ..harness_tool import ToolRun
from ..tables import RULES
from .folders import Folders

SHRINK_SECONDS = 8.0
REPEAT_SHRINK_SECONDS = 3.0  # for a rule that has been seen before
MOST_PER_SIGNATURE = 4


@dataclass(frozen=True)
class Unconfirmed:
    """Named by the harness's unconfirmed.c, or by an engine after a crash that it missed."""

    path: Path
    programs: Programs
    rule: str = "any"
    signature: str = ""
    calls: int = 0
    own_build: Programs | None = None  # to try next, while `programs` is the default build


class Job:
    """One run of triage, with the folder that it writes to."""

    def __init__(
        self, saved: Unconfirmed, triage: "Triage", seconds: float, passed_over: Iterable[int] = ()
    ) -> None:
        """An input may break its rule at several sites. Those to pass over are taken last."""
        self.saved, self.seconds, self.passed_over = saved, seconds, tuple(passed_over)
        self.site, self.has_more = 0, False  # the one that it took, and whether others are left
        self.scratch = Path(tempfile.mkdtemp(dir=triage.folders.work))
        self.draft = self.scratch / "draft"
        self.draft.mkdir()
        arguments = ["triage", saved.rule, str(self.draft), str(seconds)]
        arguments += map(str, self.passed_over)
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
        self.triage.explainer.explain(finding, record, self.saved.programs,
                                      self.draft / "trace.txt")
        complete_repro(self.draft, finding, self.saved.programs)
        note_needed_options(self.draft / "trace.txt", self.saved.programs, finding)
        return finding

    def discard(self) -> None:
        wait(filter(None, [self.result]))
        self.run.cancel()
        shutil.rmtree(self.scratch, ignore_errors=True)


class Triage:
    def __init__(
        self,
        variants: list[Programs],
        folders: Folders,
        store: Store,
        announce: Callable[[Finding, Filed], None],
    ) -> None:
        self.variants, self.folders, self.store, self.announce = variants, folders, store, announce
        self.started_at = 0.0  # the time of day, to compare with files
        self.tried: Counter[str] = Counter()  # by rule, and by signature
        self.sites: defaultdict[tuple[str, str], set[int]] = defaultdict(set)  # by build and rule
        self.explainer, self.background = Explainer(), ThreadPoolExecutor(1)
        self.job: Job | None = None
        self.never_replayed: tuple[Finding, Job] | None = None

    def waiting_inputs(self) -> list[Unconfirmed]:
        found = [
            Unconfirmed(p, self.variants[0], "crash" if p.name.startswith("crash-") else "any")
            for p in self.folders.unconfirmed_inputs.glob("*-*") if p.is_file()
        ]
        for programs in self.variants:
            for path in (self.folders.unconfirmed_inputs / programs.variant.name).glob("*.raw"):
                rule, signature, calls = path.name.split(".")[:3]
                saved = Unconfirmed(path, programs, rule, f"{rule}.{signature}", int(calls))
                # A bug that the default build has too is best shown there.
                if programs is not self.variants[0] and rule != "race":
                    saved = replace(saved, programs=self.variants[0], own_build=programs)
                found.append(saved)
        return found

    def is_settled(self, saved: Unconfirmed) -> bool:
        noted = any(note.rule == saved.rule for note in self.store.notes)
        return noted or self.tried[saved.signature] >= MOST_PER_SIGNATURE

    def is_unexplained(self, saved: Unconfirmed) -> bool:
        return self.tried[saved.rule] == 0 or (
            self.tried[saved.signature] == 0 and not self.store.findings
        )

    def urgency(self, saved: Unconfirmed) -> tuple[int, ...]:
        rule = RULES.get(saved.rule, RULES["crash"])
        is_last = rule.severity == "NOTE" or saved.rule == "hang"
        rank = 0 if "TELLING" in rule.traits else 2 if is_last else 1
        seen_before = self.tried[saved.rule] > 0
        return (
            seen_before,
            self.tried[saved.signature],
            rank,
            self.tried[saved.rule],
            saved.calls,
        )

    def start_next(self, wanted: Callable[[Unconfirmed], bool], haste: float) -> None:
        waiting = []
        for saved in self.waiting_inputs():
            if self.is_settled(saved):
                saved.path.unlink()
            elif wanted(saved):
                waiting.append(saved)
        if waiting:
            saved = min(waiting, key=self.urgency)
            seconds = REPEAT_SHRINK_SECONDS if self.tried[saved.rule] else SHRINK_SECONDS
            self.job = Job(saved, self, seconds / haste, self.known_sites(saved))

    def known_sites(self, saved: Unconfirmed) -> set[int]:
        return self.sites[saved.programs.variant.name, saved.rule]

    def file(self, finding: Finding, job: Job) -> None:
        self.announce(finding, self.store.file(finding, job.draft))
        job.discard()

    def conclude(self, job: Job) -> None:
        saved = job.saved
        killed = job.was_killed  # by someone else; the input gets another turn
        finding = None if killed else job.finding()
        if saved.own_build and (finding is None or not finding.is_confirmed):
            job.discard()
            own = replace(saved, programs=saved.own_build, own_build=None)
            self.job = Job(own, self, job.seconds, self.known_sites(own))
            return
        # The input may have been saved for one of its other sites, so it gets a turn for each.
        has_more = job.has_more and job.site not in self.known_sites(saved)
        self.known_sites(saved).add(job.site)
        self.tried.update({saved.rule} if has_more else {saved.rule, saved.signature})
        if finding is not None:
            finding.seconds = max(0.0, saved.path.stat().st_mtime - self.started_at)
        if finding is not None and finding.is_confirmed:
            self.file(finding, job)
        elif finding is not None and self.never_replayed is None:
            self.never_replayed = (finding, job)
        else:
            job.discard()
        if not killed and not has_more:
            saved.path.unlink()

    def advance(
        self, wanted: Callable[[Unconfirmed], bool] = lambda _: True, haste: float = 1
    ) -> bool:
        """Never waits. Returns whether there is work in hand."""
        if self.job is not None and self.job.is_done:
            job, self.job = self.job, None
            self.conclude(job)
        if self.job is None:
            self.start_next(wanted, haste)
        return self.job is not None

    def drop_if_explained(self) -> None:
        if self.job is not None and not self.is_unexplained(self.job.saved):
            self.job.discard()
            self.job = None

    def close(self) -> None:
        """What never replayed is most often an echo of a finding, so it is kept only alone."""
        if self.job is not None:
            self.job.discard()
        if self.never_replayed is not None and not self.store.findings:
            self.file(*self.never_replayed)
