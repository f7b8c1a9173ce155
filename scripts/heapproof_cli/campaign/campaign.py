"""One campaign from start to end."""
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache
from typing import Any

from ..builder.checked import measured_build
from ..builder.programs import Built
from ..costs.worst import TRACE_FILES, worst_costs
from ..errors import CannotRun, Exit
from ..findings.ci.files import write_ci_files
from ..findings.regressions import write_regressions
from ..findings.store import Origin, Store
from ..output import make_folder, write_whole
from ..processes import on_being_ended
from ..report.html import write_report
from ..report.summary import Sample, Summary, summary_json, summary_suite, title_of
from ..seeds import encode_traces, write_seeds
from .against import EarlierVersion
from .coverage import measure_coverage
from .display import Display
from .engines import AFL_CALIBRATION_RUNS
from .folders import Folders
from .hosts.workers import HostWorkers, NoHostLeft
from .plan import Plan
from .resume import resume
from .sightings import Sighting
from .triage import Triage
from .untested import untested
from .verdict import needs_more_inputs, verdict
from .workers import STALL_SECONDS, LocalWorkers

POLL_SECONDS = 0.02
UPDATE_SECONDS = 0.25
SAVE_SECONDS = 2.0
# After the search, for new places of a known rule. A new rule is always triaged.
LATE_TRIAGE_SECONDS, LATE_TRIAGE_SHARE = 3.0, 0.5
LATE_REPLAY_SECONDS = 20.0
STARTUP_SECONDS = 30.0  # however short a campaign is, it gets this long to run its seeds
HOPELESS_SECONDS, HOPELESS_INPUTS = 4.0, 5000
MOST_SAMPLES = 600
COST_SHRINKING_SHARE, MOST_COST_SHRINKING_SECONDS = 0.04, 8.0


class Campaign:
    def __init__(self, built: Built, plan: Plan, folders: Folders, display: Display) -> None:
        self.built, self.plan, self.folders, self.display = built, plan, folders, display
        self.summary = Summary(built.target.name, plan.engine, plan.seed, built.description,
                               title_of(built.target))
        origin = Origin(built.target.name, built.fingerprint, list(plan.target_arguments))
        self.store = Store(folders.out, origin, plan.accepted)
        self.earlier = EarlierVersion(plan.against, built) if plan.against else None
        self.triage = Triage(built.variants, folders, self.store, display.announce, self.earlier)
        self.background = ThreadPoolExecutor(1)
        self.measured_build = cache(
            lambda: self.earlier.new if self.earlier else measured_build(built))
        self.workers: LocalWorkers | HostWorkers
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
        totals = self.summary.totals
        tried_enough = self.summary.seconds > HOPELESS_SECONDS and totals.inputs > HOPELESS_INPUTS
        return totals["blocks"] == 0 and tried_enough

    def prepare(self) -> None:
        self.folders.create()
        plan, variants, folders = self.plan, self.built.variants, self.folders
        seeds = write_seeds(variants[0], folders.seeds, folders.out.glob("findings/*/trace.txt"))
        if plan.prefix:
            encode_traces(variants[0], [plan.prefix], folders.work)  # to refuse a wrong one
        resume(self.triage)
        if self.earlier:
            self.earlier.start_search()
        if not plan.first:  # which most often ends without its costs
            self.background.submit(self.measured_build)
        seed_runs = seeds * (AFL_CALIBRATION_RUNS if plan.engine == "afl" else 1)
        if plan.hosts:
            self.workers = HostWorkers(plan, variants, folders, seed_runs, self.display.tell)
        else:
            self.workers = LocalWorkers(plan, variants, folders, seed_runs)

    def take_stock(self, seconds: float) -> None:
        summary, totals = self.summary, self.workers.totals
        summary.seconds, summary.totals = seconds, totals
        summary.not_retested, summary.unconfirmed = self.store.not_retested, self.store.unconfirmed
        summary.findings, summary.notes = self.store.findings, self.store.notes
        summary.accepted, summary.old = self.store.accepted, self.store.old
        summary.accepted_but_unseen = sorted(self.plan.accepted - self.store.seen_names)
        summary.not_simulated = self.built.not_simulated
        summary.fixed, summary.hosts = self.store.fixed, self.workers.results
        summary.samples.append(Sample(seconds, totals.calls, totals["edges"]))
        if len(summary.samples) > MOST_SAMPLES:
            summary.samples = thinned(summary.samples)

    def save(self) -> None:
        self.workers.gather()
        write_whole(self.folders.out / "summary.json", summary_json(self.summary))

    def is_over(self, seconds: float) -> bool:
        if self.interrupted or self.has_its_first or self.is_hopeless or self.workers.are_done:
            return True
        # A worker that stands still at the end is either a hang or about to go on.
        may_end = self.workers.is_at_work or seconds >= self.plan.seconds + 2 * STALL_SECONDS
        has_begun = self.summary.totals.inputs > 0 and self.workers.has_run_seeds
        has_begun = has_begun and not needs_more_inputs(self.summary.totals)
        return seconds >= self.plan.seconds and may_end and (
            has_begun or seconds >= STARTUP_SECONDS)

    def fuzz(self) -> None:
        start, self.triage.started_at = time.monotonic(), time.time()
        next_update, next_save = 0.0, SAVE_SECONDS
        with ExitStack() as stack:
            stack.callback(self.workers.stop)
            stack.callback(lambda: self.take_stock(time.monotonic() - start))
            while not self.is_over(seconds := time.monotonic() - start):
                if self.earlier:
                    self.earlier.hand_over_regressions(self.folders)
                self.triage.advance()
                is_explaining = self.plan.first and self.triage.has_sure_finding
                self.workers.keep_running(not is_explaining)
                if seconds >= next_update:
                    next_update = seconds + UPDATE_SECONDS
                    self.take_stock(seconds)
                    self.display.progress(self.summary)
                if seconds >= next_save:
                    next_save = seconds + SAVE_SECONDS
                    self.save()
                time.sleep(POLL_SECONDS)

    def finish_triage(self) -> None:
        """There is a time limit only once the campaign has failed, so none can let it pass."""
        while self.earlier and self.earlier.search and not (self.interrupted or self.has_its_first):
            self.earlier.hand_over_regressions(self.folders)
            time.sleep(POLL_SECONDS)
        triage, start = self.triage, time.monotonic()
        late_seconds = max(LATE_TRIAGE_SECONDS, self.summary.seconds * LATE_TRIAGE_SHARE)

        def has_time(seconds: float) -> bool:
            return not self.interrupted and time.monotonic() < start + seconds

        def is_wanted(sighting: Sighting) -> bool:
            return (not self.store.findings or triage.tried[sighting.rule] == 0
                    or (triage.is_new(sighting) and has_time(late_seconds)))

        if self.interrupted:
            self.display.stopping()
        if triage.job and not is_wanted(triage.job.saved):
            triage.drop_job()
        while not self.has_its_first and triage.advance(is_wanted, 4 if self.interrupted else 1):
            if self.store.findings and not triage.job and not has_time(LATE_REPLAY_SECONDS):
                break
            time.sleep(POLL_SECONDS)
        triage.close()

    def add_costs(self) -> None:
        summary, traces = self.summary, self.folders.traces
        seconds = min(summary.seconds * COST_SHRINKING_SHARE, MOST_COST_SHRINKING_SECONDS)
        try:
            summary.costs = worst_costs(self.measured_build(), traces, summary.totals.calls,
                                        seconds)
        except CannotRun as error:
            summary.costs_problem = f"costs were not measured: {error}"
        for cost in (cost for cost in summary.costs if cost.trace):
            make_folder((file := self.folders.out / TRACE_FILES[cost.name]).parent)
            write_whole(file, cost.trace, within=self.folders.out)
        if self.earlier:
            summary.against = self.earlier.compared_on(traces)

    def add_coverage(self) -> None:
        """A target that wrecks the process which measures it still has its findings reported."""
        summary, called = self.summary, None
        if self.built.target.has_coverage:
            try:
                summary.coverage, called = measure_coverage(self.built, self.folders)
            except CannotRun as error:
                summary.coverage_problem = f"coverage was not measured: {error}"
        summary.untested = untested(self.built.interface, summary.totals.succeeded, called)

    def verdict(self) -> Exit:
        stalled_seconds = self.workers.stalled_seconds
        return verdict(self.summary, self.interrupted, stalled_seconds, self.has_its_first)

    def run(self) -> Exit:
        summary = self.summary
        self.display.begin(summary, self.plan, len(self.built.variants))
        self.prepare()
        signal.signal(signal.SIGINT, self.interrupt)
        on_being_ended(self.interrupt)
        try:
            try:
                self.fuzz()
            except NoHostLeft as error:  # what they sent is still triaged
                summary.problem = str(error)
            self.save()
            self.finish_triage()
            if not (self.interrupted or self.has_its_first or summary.totals.inputs == 0):
                costs = self.background.submit(self.add_costs)
                self.add_coverage()
                costs.result()
        except (CannotRun, OSError) as error:
            summary.problem = f"the campaign ended early: {error}"
        self.background.shutdown()
        if self.earlier:
            self.earlier.stop_search()
        self.take_stock(summary.seconds)
        summary.untriaged = self.triage.left_over()
        shutil.rmtree(self.folders.seeds, ignore_errors=True)  # room for the results on a full disk
        status = self.verdict()
        try:
            write_whole(self.folders.out / "summary.json", summary_json(summary))
            write_regressions(self.folders.out, summary.findings)
            suite = summary_suite(summary, self.folders.shown)
            write_ci_files(self.folders.out, suite, self.built.variants[0])
            write_report(self.folders.out / "report.html", summary)
        except OSError as error:
            summary.problem = summary.problem or f"the results were not all written: {error}"
            status = self.verdict()
        self.display.end(summary, self.plan)
        return status


def thinned(samples: list[Sample]) -> list[Sample]:
    """About half of them, evenly spaced in time."""
    spacing = 2 * samples[-1].seconds / MOST_SAMPLES
    return list({int(sample.seconds / spacing): sample for sample in samples}.values())
