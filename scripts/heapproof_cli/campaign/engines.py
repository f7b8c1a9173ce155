"""How each engine is started, and where it leaves what it found."""
import hashlib
import os
import shutil
from pathlib import Path

from ..builder.programs import Programs
from ..tools import require
from .folders import Folders

ENGINES = ("libfuzzer", "afl")
LARGEST_INPUT = 32 + 2048 * 20  # RAW_MAX_SIZE
STALL_SECONDS = 30  # the harness's own watchdog comes long before this
WORKER_MEGABYTES = 900
AFL_CALIBRATION_RUNS = 8  # of each seed, at most

AFL_SETTINGS = {
    # AFL++ would refuse to start on many machines as they are set up.
    "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1",
    "AFL_SKIP_CPUFREQ": "1",
    "AFL_NO_AFFINITY": "1",
    "AFL_NO_UI": "1",
    "AFL_AUTORESUME": "1",
    "AFL_FAST_CAL": "1",
    "AFL_SYNC_TIME": "1",
    # Changes to bytes would only wreck the calls.
    "AFL_CUSTOM_MUTATOR_ONLY": "1",
    "AFL_DISABLE_TRIM": "1",
    # Its own default would end the process at the first undefined behaviour.
    "UBSAN_OPTIONS": "symbolize=0",
}


def libfuzzer_command(programs: Programs, folders: Folders, seed: int) -> list[str]:
    # The limit takes a thread, and a process that forks for each input must have only one.
    forks = programs.target.library or programs.variant.has_threads
    settings = {
        "seed": seed,
        "max_len": LARGEST_INPUT,
        "timeout": STALL_SECONDS,
        "rss_limit_mb": 0 if forks else WORKER_MEGABYTES,
        "report_slow_units": STALL_SECONDS,
        "entropic": 0,  # its bookkeeping takes a tenth of the time
        "artifact_prefix": f"{folders.suspects}/",
        "close_fd_mask": 3,
        "detect_leaks": 0,
        "print_funcs": 0,
        "verbosity": 0,
    }
    flags = [f"-{name}={value}" for name, value in settings.items()]
    return [str(programs.program("libfuzzer")), *flags, str(folders.corpus), str(folders.seeds)]


def afl_command(programs: Programs, folders: Folders, seed: int, name: str) -> list[str]:
    return [
        require("afl-fuzz"),
        "-i",
        str(folders.seeds),
        "-o",
        str(afl_folder(programs, folders)),
        "-S",
        name,
        "-s",
        str(seed),
        "-t",
        str(1000 * STALL_SECONDS),
        "-m",
        "none",
        "--",
        str(programs.program("afl")),
    ]


def afl_folder(programs: Programs, folders: Folders) -> Path:
    return folders.work / f"afl-{programs.variant.name}"


def engine_launch(
    engine: str, programs: Programs, folders: Folders, seed: int, name: str
) -> tuple[list[str], dict[str, str]]:
    """The command and its environment."""
    environment = programs.environment | {"TMPDIR": str(folders.work)}
    if engine == "libfuzzer":
        return libfuzzer_command(programs, folders, seed), environment
    mutator = {"AFL_CUSTOM_MUTATOR_LIBRARY": str(programs.afl_mutator)}
    return afl_command(programs, folders, seed, name), environment | AFL_SETTINGS | mutator


class AflHarvest:
    """AFL++ keeps folders of its own. This moves their contents to where libFuzzer puts them."""

    def __init__(self, folders: Folders) -> None:
        self.folders = folders
        self.taken: set[Path] = set()

    def seed_from_corpus(self) -> None:
        for entry in self.folders.corpus.iterdir():
            if entry.is_file():
                shutil.copyfile(entry, self.folders.seeds / entry.name)

    def gather(self) -> None:
        for file in set(self.folders.work.glob("afl-*/*/*/id:*")) - self.taken:
            content = file.read_bytes()
            if not content:
                continue  # it is being written
            self.taken.add(file)
            name = hashlib.sha1(content, usedforsecurity=False).hexdigest()
            in_queue = file.parent.name == "queue"
            kept = (
                self.folders.corpus / name if in_queue else self.folders.suspects / f"crash-{name}"
            )
            if not kept.exists():
                partial = self.folders.work / "gathered"
                partial.write_bytes(content)
                os.replace(partial, kept)
