"""Runs the program of fuzz/programs/triage/tool.c."""
import ctypes
import json
import os
import subprocess
from contextlib import ExitStack
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, Any, Iterable

from . import processes
from .builder.programs import Programs
from .errors import CannotRun

ERROR_BYTES = 2000
Trace = Path | str  # a file, or the text itself


def file_in_memory() -> IO[bytes]:
    """It works on a full disk. Python that was built for an old glibc has no os.memfd_create."""
    close_on_exec = 1
    return open(ctypes.CDLL(None).memfd_create(b"tool", close_on_exec), "w+b")


class ToolRun:
    """It runs in the build's folder, since an allocator may write files there."""

    def __init__(
        self,
        programs: Programs,
        arguments: list[str],
        traces: Iterable[Trace],
        program: Path | None = None,
        **settings: str,
    ) -> None:
        self.files = ExitStack()
        self.output, self.errors = (self.files.enter_context(file_in_memory()) for _ in range(2))
        self.start = os.path.join(os.getcwd(), ".", "")  # of relative paths, and of no others
        with file_in_memory() as paths:
            for trace in traces:
                if isinstance(trace, str):
                    file = self.files.enter_context(NamedTemporaryFile("w", dir=programs.folder))
                    print(trace, file=file, flush=True)
                    trace = file.name
                paths.write(os.fsencode(os.path.join(self.start, trace)) + b"\0")
            paths.seek(0)
            self.process = processes.start(
                [str(program or programs.tool), *arguments],
                stdin=paths,
                stdout=self.output,
                stderr=self.errors,
                cwd=programs.folder,
                env=programs.environment | settings,
            )

    @property
    def is_done(self) -> bool:
        return self.process.poll() is not None

    def cancel(self) -> None:
        processes.stop(self.process)
        self.files.close()

    def record_from(self, line: bytes) -> Any:
        record = json.loads(line.decode(errors="replace"))
        if "error" in record:
            record["error"] = record["error"].removeprefix(self.start)
        return record

    def records(self, seconds: float | None = None) -> list[Any]:
        """Waits for the end, and returns each line of JSON."""
        try:
            if self.process.wait(seconds) != 0:
                self.errors.seek(0)
                cause = self.errors.read()[-ERROR_BYTES:].decode(errors="replace").strip()
                raise CannotRun(
                    cause.removeprefix("tool: ")
                    or f"the harness ended with {self.process.returncode}"
                )
            self.output.seek(0)
            return [self.record_from(line) for line in self.output]
        except subprocess.TimeoutExpired as error:
            raise CannotRun(f"the harness took over {seconds} seconds") from error
        finally:
            self.cancel()
