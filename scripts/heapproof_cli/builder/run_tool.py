"""Runs compilers and linkers, several at a time."""
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Callable, Iterable, TypeVar

from ..errors import CannotRun
from ..toolchain import build_environment

BUILD_SECONDS = 300
SHOWN_LINES = 24
T = TypeVar("T")


class ToolFailed(CannotRun):
    def __init__(self, failure: str, output: str) -> None:
        super().__init__("\n".join([f"{failure}:", *output.splitlines()[:SHOWN_LINES]]))
        self.output = output


def run_tool(command: list[str], folder: Path, failure: str) -> str:
    """Returns what it printed. `failure` heads the message if the command fails."""
    environment = build_environment() | {"TMPDIR": str(folder), "LC_MESSAGES": "C"}
    try:
        done = subprocess.run(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, timeout=BUILD_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise CannotRun(f"{failure}: {command[0]} took over {BUILD_SECONDS} seconds") from error
    if done.returncode != 0:
        raise ToolFailed(failure, done.stdout.decode(errors="replace"))
    return os.fsdecode(done.stdout)


def in_parallel(jobs: Iterable[Callable[[], T]]) -> list[T]:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        try:
            return [future.result() for future in [pool.submit(job) for job in jobs]]
        finally:
            pool.shutdown(cancel_futures=True)
