"""How each engine is started, and where it leaves what it found."""
import hashlib
from functools import cache
from pathlib import Path

from ..builder.programs import Programs
from ..tables import LARGEST_INPUT
from ..tools import require
from .folders import Folders

ENGINES = ("libfuzzer", "afl")
STALL_SECONDS = 30  # the watchdog and workers.py both come long before this
WORKER_MEGABYTES = 900
AFL_CALIBRATION_RUNS = 8  # of each seed, at most
AFL_LIMITS = ["-t", str(1000 * STALL_SECONDS), "-m", "none"]

AFL_SETTINGS = {
    # AFL++ would refuse to start on many machines as they are set up.
    "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1",
    "AFL_SKIP_CPUFREQ": "1",
    "AFL_NO_AFFINITY": "1",
    "AFL_AUTORESUME": "1",
    "AFL_FAST_CAL": "1",
    # Changes to bytes would only wreck the calls.
    "AFL_CUSTOM_MUTATOR_ONLY": "1",
    "AFL_DISABLE_TRIM": "1",
    # Its own default would end the process at the first undefined behaviour.
    "UBSAN_OPTIONS": "symbolize=0",
}


@cache
def afl_settings() -> dict[str, str]:
    """From 4.40c on, a further stage changes bytes. Before, its switch would cost a warning and a
    sleep of two seconds."""
    switch = "AFL_FRAMESHIFT_DISABLE"
    has_stage = switch.encode() in Path(require("afl-fuzz")).read_bytes()
    return AFL_SETTINGS | ({switch: "1"} if has_stage else {})


def libfuzzer_command(programs: Programs, folders: Folders, seed: str) -> list[str]:
    settings = {
        "seed": seed,
        "max_len": LARGEST_INPUT,
        "timeout": STALL_SECONDS,
        "rss_limit_mb": WORKER_MEGABYTES,
        "report_slow_units": STALL_SECONDS,
        "reload": 1,  # seconds between looks at what other workers have added to the corpus
        "reduce_inputs": 0,  # it would rewrite the corpus for every call that it saves
        "entropic": 0,  # its bookkeeping takes a tenth of the time
        "artifact_prefix": f"{folders.unconfirmed_inputs}/",
        "close_fd_mask": 3,
        "handle_term": 0,  # its handler calls new, which within a call is the simulated one
        "detect_leaks": 0,
        "print_funcs": 0,
        "verbosity": 0,
    }
    flags = [f"-{name}={value}" for name, value in settings.items()]
    return [str(programs.program("libfuzzer")), *flags, str(folders.corpus), str(folders.seeds)]


def afl_command(programs: Programs, folders: Folders, seed: str, name: str) -> list[str]:
    """Each start has a new folder. In an old one, AFL++ would rename and delete files while they
    are gathered, and give up on any that a kill left half written. Workers share inputs through
    the custom mutator."""
    command = [require("afl-fuzz"), "-i", str(folders.seeds), "-s", seed]
    command += ["-o", str(folders.work / f"afl-{name}-{seed}")]
    return [*command, *AFL_LIMITS, "--", str(programs.program("afl"))]


def status_file(folders: Folders, name: str) -> Path:
    return folders.work / f"{name}.status"


def engine_launch(
    engine: str, programs: Programs, folders: Folders, seed: str, name: str
) -> tuple[list[str], dict[str, str]]:
    """A worker's command, and what it needs in its environment."""
    settings = {
        "TMPDIR": str(folders.work),
        "HEAPPROOF_STATUS": str(status_file(folders, name)),
        "HEAPPROOF_UNCONFIRMED": str(folders.unconfirmed_inputs / programs.variant.name),
    }
    if engine == "libfuzzer":
        return libfuzzer_command(programs, folders, seed), settings
    settings["AFL_CUSTOM_MUTATOR_LIBRARY"] = str(programs.afl_mutator)
    settings["AFL_NO_UI"] = "1"
    settings["HEAPPROOF_EXCHANGE"] = str(folders.work / "exchange")
    return afl_command(programs, folders, seed, name), settings | afl_settings()


def keep_input(folders: Folders, content: bytes, is_crash: bool) -> None:
    """Where libFuzzer would have put it."""
    name = hashlib.sha1(content, usedforsecurity=False).hexdigest()
    path = folders.unconfirmed_inputs / f"crash-{name}" if is_crash else folders.corpus / name
    if not path.exists():
        folders.put(path, content)


def keep_stalled_input(folders: Folders, build: str, announced: bytes) -> None:
    """Takes what announce_input wrote."""
    if content := announced[4:][: int.from_bytes(announced[:4], "little")]:
        folders.save_for_triage(build, "hang", content)


class AflHarvest:
    """AFL++ keeps folders of its own. This moves their contents to where libFuzzer puts them."""

    def __init__(self, folders: Folders) -> None:
        self.folders = folders
        self.taken: set[Path] = set()

    def seed_from_corpus(self) -> None:
        for entry in self.folders.corpus.iterdir():
            seed = self.folders.seeds / entry.name
            if not seed.exists() and entry.is_file():
                self.folders.put(seed, entry.read_bytes())

    def gather(self) -> None:
        fresh = set(self.folders.work.glob("afl-*/*/*/id:*")) - self.taken
        for file in fresh:
            content = file.read_bytes()
            if not content:
                continue  # it is being written
            self.taken.add(file)
            keep_input(self.folders, content, is_crash=file.parent.name != "queue")
        if fresh:
            self.seed_from_corpus()  # for a worker that must start again
