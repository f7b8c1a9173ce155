"""One campaign from start to end."""
import shutil
import signal
import subprocess
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any

from ..builder.programs import Built
from ..errors import CannotRun, Exit
from ..findings.store import Origin, Store, write_whole
from ..harness_tool import ToolRun
from ..paths import CORPUS
from ..report.html import write_report
from .coverage import measure_coverage
from .display import Display
from .engines import AFL_CALIBRATION_RUNS, AflHarvest
from .folders import Folders
from .resume import resume
from .summary import Sample, Summary, summary_json
from .triage import Triage
from .workers import Totals, Worker

POLL_SECONDS = 0.02
UPDATE_SECONDS = 0.25
SAVE_SECONDS = 2.0
LATE_TRIAGE_SECONDS = 3.0  # for variations of what is known; a new rule is always triaged
STARTUP_SECONDS = 30.0  # however short a campaign is, it gets this long to run its seeds
HOPELESS_SECONDS, HOPELESS_INPUTS = 4.0, 5000
MOST_SAMPLES = 600

NEVER_GRANTED = (
    "the target never granted a block, so nothing was checked. If it must be set up first, define "
    "target_init or target_start in an adapter; if its init takes only certain pools, give "
    "--pool MIN..MAX and --pool-align N"
)


@dataclass(frozen=True)
class Plan:
    engine: str
    seconds: float
    jobs: int
    seed: int
    first: bool


class Campaign:
    def __init__(self, built: Built, plan: Plan, folders: Folders, display: Display) -> None:
        self.built, self.plan, self.folders, self.display = built, plan, folders, display
        self.summary = Summary(built.target.name, plan.engine, plan.seed, built.description)
        self.store = Store(folders.out, Origin(built.target.name, built.fingerprint))
        self.triage = Triage(built.variants, folders, self.store, display.announce)
        self.harvest = AflHarvest(folders)
        self.workers: list[Worker] = []
        self.least_inputs = 0
        self.interrupted = False

    def interrupt(self, *_: Any) -> None:
        """The first signal ends the campaign in good order, and the second at once."""
        if self.interrupted:
            raise KeyboardInterrupt
        self.interrupted = True

    @property
    def has_its_first(self) -> bool:
        return self.plan.first and bool(self.store.findings)

    @property
    def is_hopeless(self) -> bool:
        summary = self.summary
        tried_enough = summary.seconds > HOPELESS_SECONDS and summary.inputs > HOPELESS_INPUTS
        return summary.blocks == 0 and tried_enough

    def prepare(self) -> None:
        self.folders.create()
        traces = sorted([*CORPUS.rglob("*.txt"), *self.folders.out.glob("findings/*/trace.txt")])
        for record in ToolRun(
            self.built.variants[0], ["encode", str(self.folders.seeds)], traces
        ).records():
            raise CannotRun(record["error"])
        if self.plan.engine == "afl":
            self.harvest.seed_from_corpus()
        resume(self.triage)
        # Every build gets a worker, and further jobs go round them.
        variants = self.built.variants
        for number in range(max(self.plan.jobs, len(variants))):
            programs = variants[number % len(variants)]
            self.workers.append(
                Worker(self.plan.engine, programs, self.folders, number, self.plan.seed)
            )
        runs_of_each = AFL_CALIBRATION_RUNS if self.plan.engine == "afl" else 1
        self.least_inputs = runs_of_each * len(traces) * len(self.workers)

    def take_stock(self, seconds: float) -> None:
        summary = self.summary
        totals = sum((worker.totals for worker in self.workers), Totals())
        summary.seconds, summary.inputs, summary.calls = seconds, totals.inputs, totals.calls
        summary.blocks, summary.most_live = totals.blocks, totals.most_live
        summary.findings, summary.notes = self.store.findings, self.store.notes
        summary.fixed = self.store.fixed
        summary.samples.append(Sample(seconds, totals.calls, totals.edges))
        if len(summary.samples) > MOST_SAMPLES:
            summary.samples = thinned(summary.samples)

    def save(self) -> None:
        self.harvest.gather()
        write_whole(self.folders.out / "summary.json", summary_json(self.summary))

    def is_over(self, seconds: float) -> bool:
        past_seeds = self.summary.calls > 0 and self.summary.inputs >= self.least_inputs
        limit = self.plan.seconds if past_seeds else max(self.plan.seconds, STARTUP_SECONDS)
        return seconds >= limit or self.interrupted or self.has_its_first or self.is_hopeless

    def fuzz(self) -> None:
        start, self.triage.started_at = time.monotonic(), time.time()
        next_update, next_save = 0.0, SAVE_SECONDS
        with ExitStack() as stack:
            for worker in self.workers:
                stack.callback(worker.stop)
            stack.callback(lambda: self.take_stock(time.monotonic() - start))
            while not self.is_over(seconds := time.monotonic() - start):
                for worker in self.workers:
                    worker.keep_running()
                self.triage.advance()
                if seconds >= next_update:
                    next_update = seconds + UPDATE_SECONDS
                    self.take_stock(seconds)
                    self.display.progress(self.summary)
                if seconds >= next_save:
                    next_save = seconds + SAVE_SECONDS
                    self.save()
                time.sleep(POLL_SECONDS)

    def finish_triage(self) -> None:
        triage = self.triage
        if self.interrupted:
            self.display.stopping()
            triage.drop_if_explained()
        deadline = time.monotonic() + (0 if self.interrupted else LATE_TRIAGE_SECONDS)
        while not self.has_its_first and triage.advance(
            lambda suspect: triage.is_unexplained(suspect)
            or (time.monotonic() < deadline and triage.tried[suspect.signature] == 0),
            haste=4 if self.interrupted else 1,
        ):
            time.sleep(POLL_SECONDS)
        triage.close()
        if not self.interrupted:
            shutil.rmtree(self.folders.suspects)

    def add_coverage(self) -> None:
        """A target that wrecks the process which measures it still has its findings reported."""
        if not (self.built.target.library or self.interrupted or self.has_its_first):
            with suppress(CannotRun, subprocess.CalledProcessError):
                self.summary.coverage = measure_coverage(self.built.variants[0], self.folders)

    def verdict(self) -> Exit:
        summary = self.summary
        if (
            summary.blocks == 0
            and not any(f.fatal for f in summary.findings)
            and not self.has_its_first
        ):
            summary.problem = summary.problem or (
                "interrupted before anything was checked" if self.interrupted else NEVER_GRANTED
            )
            return Exit.CANNOT_RUN
        if summary.findings:
            return Exit.FINDING
        return Exit.CANNOT_RUN if summary.problem else Exit.CLEAN

    def run(self) -> Exit:
        summary = self.summary
        self.display.begin(summary, self.plan.seconds, self.plan.jobs)
        self.prepare()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, self.interrupt)
        try:
            self.fuzz()
            self.save()
            self.finish_triage()
            self.add_coverage()
        except (CannotRun, OSError) as error:
            summary.problem = f"the campaign ended early: {error}"
        self.take_stock(summary.seconds)
        shutil.rmtree(self.folders.seeds, ignore_errors=True)  # room for the results on a full disk
        status = self.verdict()
        try:
            write_whole(self.folders.out / "summary.json", summary_json(summary))
            write_report(self.folders.out / "report.html", summary)
        except OSError as error:
            summary.problem = summary.problem or f"the results were not all written: {error}"
            status = self.verdict()
        self.display.end(summary)
        return status


def thinned(samples: list[Sample]) -> list[Sample]:
    """About half of them, evenly spaced in time."""
    spacing = 2 * samples[-1].seconds / MOST_SAMPLES
    return list({int(sample.seconds / spacing): sample for sample in samples}.values())
