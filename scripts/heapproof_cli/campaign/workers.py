"""The engines' processes: started, watched, and started again if they die."""
import subprocess
import time
from contextlib import ExitStack

from .. import processes
from ..builder.programs import Programs
from ..errors import CannotRun
from ..report.summary import HostResult
from ..status import PAUSE_AT, STATUS, Totals, totals_from
from .engines import AflHarvest, engine_launch, keep_stalled_input, status_file
from .folders import Folders
from .plan import Plan

TURN_SECONDS = 0.2
FRUITLESS_STARTS = 3
LOG_LINES = 12
# The harness's own watchdog ends a call long before a worker has stood still for this long.
STALL_SECONDS, STARTING_SECONDS = 5.0, 30.0
BUSY_SECONDS = 0.3  # a worker that has counted an input since then is known to be at work
LONGEST_LOOK = 0.1  # if this process was held up for longer, the worker may have been too


class Worker:
    def __init__(self, plan: Plan, programs: Programs, folders: Folders, number: int) -> None:
        self.plan, self.engine, self.programs, self.folders = plan, plan.engine, programs, folders
        self.name = f"worker{number}"
        self.seed = plan.seed + 7919 * number
        self.status = status_file(folders, self.name)
        self.log = folders.work / f"{self.name}.log"
        self.status.write_bytes(bytes(STATUS.size))
        self.process: subprocess.Popen[bytes] | None = None
        self.inputs_at_start = 0
        self.fruitless_starts = 0
        self.is_paused = False
        self.mishaps = Totals()  # inputs that it could not count itself
        self.last_look, self.last_status, self.still_seconds = time.monotonic(), b"", 0.0
        self.lost_seconds = 0.0

    @property
    def totals(self) -> Totals:
        return totals_from(self.status.read_bytes()) + self.mishaps

    @property
    def is_done(self) -> bool:
        """It has run its count of inputs, and waits."""
        return self.plan.inputs is not None and self.totals["finished_inputs"] >= self.plan.inputs

    def has_stalled(self) -> bool:
        now, status = time.monotonic(), self.status.read_bytes()[:PAUSE_AT]
        if status != self.last_status:
            self.still_seconds = 0.0
        elif not self.is_paused and not self.is_done:
            self.still_seconds += min(now - self.last_look, LONGEST_LOOK)
        self.last_look, self.last_status = now, status
        is_starting = self.totals.inputs == self.inputs_at_start
        return self.still_seconds > (STARTING_SECONDS if is_starting else STALL_SECONDS)

    def end_stall(self, process: "subprocess.Popen[bytes]") -> None:
        """Triage decides whether the input at hand hangs."""
        processes.stop(process, grace=0)
        self.lost_seconds += self.still_seconds
        for announced in self.folders.work.glob(f"{self.status.name}.input"):
            keep_stalled_input(self.folders, self.programs.variant.name, announced.read_bytes())

    def pause(self, is_paused: bool) -> None:
        """The worker waits by itself. One that a signal had stopped could outlive this process."""
        if is_paused != self.is_paused:
            self.is_paused = is_paused
            with self.status.open("r+b") as status:
                status.seek(PAUSE_AT)
                status.write(bytes([is_paused]))

    def keep_running(self) -> None:
        inputs = self.totals.inputs
        if self.process is not None:
            is_alive = self.process.poll() is None
            if is_alive and not self.has_stalled():
                return
            if is_alive:
                self.end_stall(self.process)
            processes.stop(self.process)
            self.mishaps += Totals({"stalled" if is_alive else "killed": 1})
        self.still_seconds = 0.0
        self.fruitless_starts = self.fruitless_starts + 1 if inputs == self.inputs_at_start else 1
        if self.fruitless_starts > FRUITLESS_STARTS:
            lines = self.log.read_text(errors="replace").splitlines()[-LOG_LINES:]
            raise CannotRun("\n".join([f"{self.engine} stops before it runs an input:", *lines]))
        self.inputs_at_start = inputs
        self.seed += 104729  # or it would die in the same way
        # libFuzzer takes 0 to mean the time of day.
        seed = self.seed % (2**31 - 1) + 1
        command, settings = engine_launch(
            self.engine, self.programs, self.folders, str(seed), self.name
        )
        (self.folders.unconfirmed_inputs / self.programs.variant.name).mkdir(exist_ok=True)
        environment = self.programs.environment | settings | self.plan.settings
        with self.log.open("wb") as log:
            self.process = processes.start(
                command, env=environment, cwd=self.programs.folder, stdout=log, stderr=log
            )

    def stop(self) -> None:
        if self.process is not None:
            processes.stop(self.process)


class LocalWorkers:
    """Every build gets a worker, and further jobs go round them. With too few they take turns."""

    def __init__(
        self, plan: Plan, variants: list[Programs], folders: Folders, seed_runs: int
    ) -> None:
        self.jobs, self.seed_runs = plan.jobs or len(variants), seed_runs
        self.workers = [
            Worker(plan, variants[number % len(variants)], folders, number)
            for number in range(max(self.jobs, len(variants)))
        ]
        self.results: list[HostResult] = []
        self.harvest = AflHarvest(folders)
        if plan.engine == "afl":
            self.harvest.seed_from_corpus()

    @property
    def totals(self) -> Totals:
        return sum((worker.totals for worker in self.workers), Totals())

    @property
    def has_run_seeds(self) -> bool:
        return all(worker.totals.inputs >= self.seed_runs for worker in self.workers)

    @property
    def is_at_work(self) -> bool:
        return all(worker.still_seconds < BUSY_SECONDS for worker in self.workers)

    @property
    def stalled_seconds(self) -> float:
        """Of the worker that lost the most time. One that froze as it started is still there."""
        return max(worker.lost_seconds
                   + (worker.still_seconds if worker.still_seconds > STALL_SECONDS else 0)
                   for worker in self.workers)

    @property
    def are_done(self) -> bool:
        return all(worker.is_done for worker in self.workers)

    def keep_running(self, is_wanted: bool = True) -> None:
        turn = int(time.monotonic() / TURN_SECONDS)
        for number, worker in enumerate(self.workers):
            worker.pause(not is_wanted or (number - turn) % len(self.workers) >= self.jobs)
            worker.keep_running()

    def gather(self) -> None:
        self.harvest.gather()

    def stop(self) -> None:
        with ExitStack() as stack:
            for worker in self.workers:
                stack.callback(worker.stop)
                stack.callback(worker.pause, False)
