"""The engines' processes: started, watched, and started again if they die."""
import struct
import subprocess
from dataclasses import dataclass

from .. import processes
from ..builder.programs import Programs
from ..errors import CannotRun
from .engines import engine_launch
from .folders import Folders

STATUS = struct.Struct("=5Q")  # struct status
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


class Worker:
    def __init__(
        self, engine: str, programs: Programs, folders: Folders, number: int, seed: int
    ) -> None:
        self.engine, self.programs, self.folders = engine, programs, folders
        self.name = f"worker{number}"
        self.seed = seed + 7919 * number
        self.status = folders.work / f"{self.name}.status"
        self.log = folders.work / f"{self.name}.log"
        self.status.write_bytes(bytes(STATUS.size))
        self.process: subprocess.Popen[bytes] | None = None
        self.inputs_at_start = 0
        self.fruitless_starts = 0

    @property
    def totals(self) -> Totals:
        return Totals(*STATUS.unpack(self.status.read_bytes()))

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
        command, environment = engine_launch(
            self.engine, self.programs, self.folders, seed, self.name
        )
        suspects = self.folders.suspects / self.programs.variant.name
        suspects.mkdir(exist_ok=True)
        environment |= {"HEAPPROOF_STATUS": str(self.status), "HEAPPROOF_SUSPECTS": str(suspects)}
        with self.log.open("wb") as log:
            self.process = processes.start(
                command, env=environment, cwd=self.folders.work, stdout=log, stderr=log
            )

    def stop(self) -> None:
        if self.process is not None:
            processes.stop(self.process)
