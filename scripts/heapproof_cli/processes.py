"""Child processes that never outlive this one, even if it is killed."""
import os
import signal
import subprocess
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from .tools import require

GRACE_SECONDS = 3


def start(command: list[str], ending: str = "KILL", **arguments: Any) -> "subprocess.Popen[bytes]":
    """In a group of its own, so that Ctrl-C reaches only this process. Call it from the main
    thread: the child gets the signal `ending` when the thread that started it ends. Only a program
    that runs no allocator under test can be trusted to obey any other than KILL."""
    guarded = [require("setpriv"), "--pdeathsig", ending, "--", *command]
    arguments.setdefault("stdin", subprocess.DEVNULL)
    return subprocess.Popen(guarded, process_group=0, **arguments)


def stop(process: "subprocess.Popen[bytes]", grace: float = GRACE_SECONDS) -> None:
    """An engine gets the chance to write what it has found."""
    if process.poll() is None:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(grace)
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def on_being_ended(handler: Callable[..., object]) -> None:
    """For the signals other than Ctrl-C. One that is ignored, as under nohup, stays so."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, handler)
