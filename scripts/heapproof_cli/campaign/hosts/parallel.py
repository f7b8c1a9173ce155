"""One run of GNU parallel: it gives the bundle to every host, and passes on what each prints."""
import os
import re
import shlex
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from ... import processes
from ...errors import CannotRun
from ...tools import require
from .logins import Login

# Unless the user names another. No one is there to type a password.
SSH = "ssh -o BatchMode=yes -o ConnectTimeout=15"
UNPACK_AND_RUN = (
    'folder=$(mktemp -d --tmpdir heapproof.XXXXXX) && cd "$folder" || exit; folder=$PWD; '
    # One signal can follow another, and must end neither rm nor the shell before it.
    "clean_up() { trap '' HUP INT TERM PIPE; rm -rf \"$folder\"; }; "
    "trap clean_up EXIT; trap 'clean_up; exit 1' HUP INT TERM PIPE; "
    'tar -xzmf - && sh host.sh "$1"'
)
CLEANUP_SECONDS = 3  # between parallel's TERM and its KILL, here and on the hosts
PRINTED = re.compile(rb"host (\d+) \d+\t(.*)", re.DOTALL)
LOGGED = re.compile(rb"(\d+)\t")  # a row of --joblog, which starts with the job's number


@dataclass(frozen=True)
class Event:
    host: int
    line: bytes | None  # None when the host's job has ended


class Parallel:
    def __init__(
        self, logins: list[Login], jobs: list[int], bundle: Path, environment: dict[str, str]
    ) -> None:
        """`jobs` has each host's number of workers, or 0 for its number of cores."""
        # A group for each host ties one job to it. One "core" saves parallel a login to count them.
        entries = [f"@host{n}/1/{it.text}\n".replace(",", ",,") for n, it in enumerate(logins)]
        listing = bundle.with_name("logins")
        listing.touch(0o600)
        listing.write_text("".join(entries), errors="surrogateescape")
        command = [require("parallel"), "--plain", "--sshloginfile", str(listing), "--hostgroups"]
        command += ["--jobs", "1", "--pipepart", "--tee", "--arg-file", str(bundle)]
        command += ["--line-buffer", "--tagstring", "host {}", "--joblog", "-"]
        command += ["--termseq", f"TERM,{1000 * CLEANUP_SECONDS},KILL,25"]
        command += [f"exec sh -c {shlex.quote(UNPACK_AND_RUN)} heapproof {{}}", ":::"]
        command += [f"{number} {count}@host{number}" for number, count in enumerate(jobs)]
        settings = {"PARALLEL_SSH": SSH} | environment
        # Newer versions refuse a home whose path has characters that are special to the shell.
        self.home = os.open(bundle.parent, os.O_PATH)
        settings |= {"PARALLEL_HOME": f"/proc/{os.getpid()}/fd/{self.home}",
                     "PARALLEL_SHELL": "/bin/sh"}
        self.output, writing_end = os.pipe()
        os.set_blocking(self.output, False)
        self.process = processes.start(
            command, "TERM", env=settings, stdout=writing_end, stderr=subprocess.STDOUT
        )
        os.close(writing_end)
        self.unread = bytearray()
        self.complaints: list[str] = []

    def lines(self) -> list[bytes]:
        start = len(self.unread)
        with suppress(BlockingIOError):
            while chunk := os.read(self.output, 1 << 20):
                self.unread += chunk
        end = self.unread.rfind(b"\n", start) + 1
        lines = bytes(self.unread[:end]).split(b"\n")[:-1]
        del self.unread[:end]
        return lines

    def events(self) -> Iterator[Event]:
        """Never waits."""
        status = self.process.poll()
        for line in self.lines():
            if printed := PRINTED.fullmatch(line):
                yield Event(int(printed[1]), printed[2])
            elif logged := LOGGED.match(line):
                yield Event(int(logged[1]) - 1, None)
            elif line.startswith(b"parallel: Error"):
                self.complaints.append(line.decode(errors="replace"))
        if status is not None and self.complaints:
            raise CannotRun("\n".join(self.complaints))

    def stop(self) -> None:
        """Again and again, since parallel ignores the signal while it starts."""
        deadline = time.monotonic() + 2 * CLEANUP_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            self.process.terminate()
            self.lines()  # or it could wait for room in the pipe
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(0.1)
        processes.stop(self.process)
        os.close(self.output)
        os.close(self.home)
