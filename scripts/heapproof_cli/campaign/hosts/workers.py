"""The workers on other machines. They work in rounds, each of which starts from the merged corpus
and tries every host again."""
import re
import time
from dataclasses import dataclass, field
from typing import Callable

from ...builder.programs import Programs
from ...errors import CannotRun
from ...report.summary import HostResult
from ...status import Totals
from ...tools import require
from ..folders import Folders
from ..plan import Plan
from ..workers import STALL_SECONDS
from .bundle import write_bundle
from .logins import Login
from .parallel import Parallel
from .reports import REPORT, merge_report

FIRST_ROUND_SECONDS, LONGEST_ROUND_SECONDS = 15.0, 600.0
FIRST_REPORT_SECONDS = 60.0  # for the login and the transfer
SILENCE_SECONDS = 10.0
HANG_UP_SECONDS = 1.0  # a host notices at its next report


class NoHostLeft(CannotRun):
    pass


@dataclass
class Host:
    login: Login
    earlier: Totals = Totals()  # of the rounds that are over
    workers: list[Totals] = field(default_factory=list)  # in this round
    jobs: int = 0
    deadline: float | None = None  # for its next report; None while it is out
    last_words: str = ""
    has_moved: bool = True  # in its last report, as many workers as it has jobs
    problem: str | None = None

    @property
    def totals(self) -> Totals:
        return sum(self.workers, self.earlier)

    @property
    def has_run(self) -> bool:
        return any(worker.inputs for worker in self.workers)


class HostWorkers:
    def __init__(
        self,
        plan: Plan,
        variants: list[Programs],
        folders: Folders,
        seed_runs: int,
        tell: Callable[[str], None],
    ) -> None:
        require("parallel")
        if any(login.text != ":" for login in plan.hosts):
            require("ssh")
        self.plan, self.variants, self.folders = plan, variants, folders
        self.seed_runs, self.tell = seed_runs, tell
        self.hosts = [Host(login) for login in plan.hosts]
        self.parallel: Parallel | None = None
        self.rounds = 0
        self.started = self.round_ends = time.monotonic()

    @property
    def totals(self) -> Totals:
        return sum((host.totals for host in self.hosts), Totals())

    @property
    def results(self) -> list[HostResult]:
        return [HostResult(h.login.name, h.jobs, h.totals.calls, h.problem) for h in self.hosts]

    @property
    def is_under_way(self) -> bool:
        """Whether every host that is still in this round is past its seeds."""
        return all(
            host.workers and all(worker.inputs >= self.seed_runs for worker in host.workers)
            for host in self.hosts
            if host.deadline is not None
        )

    @property
    def has_run_seeds(self) -> bool:
        return self.rounds > 1 or self.is_under_way

    @property
    def is_at_work(self) -> bool:
        return all(host.has_moved for host in self.hosts if host.deadline is not None)

    @property
    def stalled_seconds(self) -> float:
        return STALL_SECONDS * self.totals["stalled"] / max(1, sum(h.jobs for h in self.hosts))

    def start_round(self) -> None:
        now, plan = time.monotonic(), self.plan
        length = min(FIRST_ROUND_SECONDS * 2 ** min(self.rounds, 10), LONGEST_ROUND_SECONDS)
        remaining = self.started + plan.seconds - now
        is_last = remaining < 1.5 * length
        self.round_ends = float("inf") if is_last else now + length
        bundle = self.folders.work / "bundle.tar.gz"
        lifetime = (max(remaining, 0) if is_last else length) + 2 * FIRST_REPORT_SECONDS
        seed = plan.seed + 104729 * self.rounds
        write_bundle(bundle, plan.engine, self.variants, self.folders, seed, lifetime)
        for host in self.hosts:
            host.earlier, host.workers, host.last_words = host.totals, [], ""
            host.deadline = now + FIRST_REPORT_SECONDS
        jobs = [plan.jobs or login.cores or 0 for login in plan.hosts]
        self.parallel = Parallel(list(plan.hosts), jobs, bundle, self.variants[0].environment)
        self.rounds += 1

    def end_round(self) -> None:
        parallel, self.parallel = self.parallel, None
        if parallel is not None:
            parallel.stop()

    def lose(self, host: Host, reason: str) -> None:
        host.deadline = None
        if host.problem is None:
            seconds = time.monotonic() - self.started
            fate = f"lost after {seconds:.0f} s" if host.totals.inputs else "did not run"
            host.problem = f"{fate}: {reason}"
            self.tell(f"host {host.login.name}: {host.problem}")

    def hear(self, host: Host, line: bytes) -> None:
        if not line.startswith(REPORT):
            plain = re.sub(rb"\x1b[\[(][\d;?]*[A-Za-z]|[\x0e\x0f]", b"", line)  # AFL++'s colours
            host.last_words = plain.decode(errors="replace").strip() or host.last_words
            return
        jobs, workers = merge_report(line, self.folders)
        if workers:
            still = sum(now == before for now, before in zip(workers, host.workers))
            host.has_moved = len(workers) - still >= jobs
            host.workers, host.jobs, host.last_words = workers, jobs, ""
            host.deadline = time.monotonic() + SILENCE_SECONDS
            if host.problem and host.has_run:
                host.problem = None
                self.tell(f"host {host.login.name}: running again")

    def listen(self, parallel: Parallel) -> None:
        now, has_ended = time.monotonic(), parallel.process.poll() is not None
        ended = set(range(len(self.hosts))) if has_ended else set()
        for event in parallel.events():
            if event.line is None:
                ended.add(event.host)
            else:
                self.hear(self.hosts[event.host], event.line)
        for number, host in enumerate(self.hosts):
            if number in ended:
                self.lose(host, host.last_words or "the connection ended")
            elif host.deadline is not None and now > host.deadline:
                self.lose(host, "it does not answer")

    are_done = False

    def keep_running(self, _is_wanted: bool) -> None:
        if self.parallel is None:
            self.start_round()
            return
        self.listen(self.parallel)
        all_are_out = all(host.deadline is None for host in self.hosts)
        if all_are_out and not any(host.has_run for host in self.hosts):
            raise NoHostLeft("every host was lost" if self.totals.inputs else "no host ran")
        if all_are_out or (time.monotonic() > self.round_ends and self.is_under_way):
            self.end_round()

    def gather(self) -> None:
        """Reports are merged as they come."""

    def stop(self) -> None:
        self.end_round()
        time.sleep(HANG_UP_SECONDS)
        for host in self.hosts:
            if not host.totals.inputs:
                self.lose(host, "the campaign ended before it answered")
