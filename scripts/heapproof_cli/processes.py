"""Child processes that never outlive this one, even if it is killed."""
import os
import signal
import subprocess
from contextlib import suppress
from typing import Any

from .tools import require

GRACE_SECONDS = 3


def start(command: list[str], **arguments: Any) -> "subprocess.Popen[bytes]":
    """In a group of its own, so that Ctrl-C reaches only this process. Call it from the main
    thread: the child's signal comes when the thread that started it ends."""
    guarded = [require("setpriv"), "--pdeathsig", "TERM", "--", *command]
    arguments.setdefault("stdin", subprocess.DEVNULL)
    return subprocess.Popen(guarded, process_group=0, **arguments)


def stop(process: "subprocess.Popen[bytes]", grace: float = GRACE_SECONDS) -> None:
    """AFL++ needs the chance to remove its shared memory."""
    if process.poll() is None:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(grace)
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
