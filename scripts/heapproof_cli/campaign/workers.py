"""The engines' processes: started, watched, and started again if they die."""
import subprocess
import time
from contextlib import ExitStack
from dataclasses import dataclass

from .. import processes
from ..builder.programs import Programs
from ..errors import CannotRun
from .engines import PAUSE_AT, STATUS, AflHarvest, engine_launch, status_file
from .folders import Folders
from .plan import Plan
from .summary import HostResult

TURN_SECONDS = 0.2
FRUITLESS_STARTS = 3
LOG_LINES = 12


@dataclass(frozen=True)
class Totals:
    inputs: int = 0
    calls: int = 0
    blocks: int = 0
    edges: int = 0
    most_live: int = 0

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(
            self.inputs + other.inputs,
            self.calls + other.calls,
            self.blocks + other.blocks,
            max(self.edges, other.edges),
            max(self.most_live, other.most_live),
        )


def totals_from(statuses: bytes, start: int = 0) -> Totals:
    *counts, _is_paused = STATUS.unpack_from(statuses, start)
    return Totals(*counts)


class Worker:
    def __init__(
        self, engine: str, programs: Programs, folders: Folders, number: int, seed: int
    ) -> None:
        self.engine, self.programs, self.folders = engine, programs, folders
        self.name = f"worker{number}"
        self.seed = seed + 7919 * number
        self.status = status_file(folders, self.name)
        self.log = folders.work / f"{self.name}.log"
        self.status.write_bytes(bytes(STATUS.size))
        self.process: subprocess.Popen[bytes] | None = None
        self.inputs_at_start = 0
        self.fruitless_starts = 0
        self.is_paused = False

    @property
    def totals(self) -> Totals:
        return totals_from(self.status.read_bytes())

    def pause(self, is_paused: bool) -> None:
        """The worker waits by itself. One that a signal had stopped could outlive this process."""
        if is_paused != self.is_paused:
            self.is_paused = is_paused
            with self.status.open("r+b") as status:
                status.seek(PAUSE_AT)
                status.write(bytes([is_paused]))

    def keep_running(self) -> None:
        if self.process is not None and self.process.poll() is None:
            return
        inputs = self.totals.inputs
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
        (self.folders.suspects / self.programs.variant.name).mkdir(exist_ok=True)
        environment = self.programs.environment | settings
        with self.log.open("wb") as log:
            self.process = processes.start(
                command, env=environment, cwd=self.folders.work, stdout=log, stderr=log
            )

    def stop(self) -> None:
        if self.process is not None:
            processes.stop(self.process)


class LocalCrew:
    """Every build gets a worker, and further jobs go round them. With too few they take turns."""

    def __init__(
        self, plan: Plan, variants: list[Programs], folders: Folders, seed_runs: int
    ) -> None:
        self.jobs, self.seed_runs = plan.jobs or len(variants), seed_runs
        self.workers = [
            Worker(plan.engine, variants[number % len(variants)], folders, number, plan.seed)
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

    def keep_running(self) -> None:
        turn = int(time.monotonic() / TURN_SECONDS)
        for number, worker in enumerate(self.workers):
            worker.pause((number - turn) % len(self.workers) >= self.jobs)
            worker.keep_running()

    def gather(self) -> None:
        self.harvest.gather()

    def stop(self) -> None:
        with ExitStack() as stack:
            for worker in self.workers:
                stack.callback(worker.stop)
                stack.callback(worker.pause, False)
