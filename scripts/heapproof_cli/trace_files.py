"""From the TRACE word of a command line to the files that it means."""
import argparse
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from .builder.workspace import workspace
from .errors import CannotRun

# What a campaign's folder holds besides traces, and what people keep beside theirs.
NOT_TRACES = {
    ".c", ".h", ".json", ".html", ".csv", ".md", ".png", ".xml", ".sarif", ".pl", ".py", ".sh"
}
NOT_TRACE_NAMES = {"Makefile", "README", "README.txt", "output.txt", "Thumbs.db"}
LARGEST_TRACE = 4 << 30  # the reader refuses what goes past it
OWN_DESCRIPTORS = ("/dev/stdin", "/dev/fd/", "/proc/self/")


def add_trace_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "trace",
        type=Path,
        metavar="TRACE",
        help="a text trace, a .rep file, an mtrace log, an engine's input, or a folder of them",
    )


def traces_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if (path / "repro.c").exists():  # a finding, with its copy of the harness
        return sorted(path.glob("*.txt"))
    return [
        trace
        for entry in sorted(path.iterdir())
        if not (entry.name.startswith(".") or entry.name in NOT_TRACE_NAMES)
        if entry.is_dir() or entry.suffix not in NOT_TRACES
        for trace in traces_in(entry)
    ]


def find_traces(path: Path) -> list[Path]:
    """At least one."""
    if not path.exists():
        raise CannotRun(f"{path}: there is no such file")
    traces = traces_in(path)
    if not traces:
        raise CannotRun(f"{path}: this folder holds no traces")
    return traces


@contextmanager
def rereadable(traces: list[Path]) -> Iterator[list[Path]]:
    """The same, but a pipe is copied: each build reads the trace, in a process of its own."""
    if len(traces) > 1 or (traces[0].is_file() and not str(traces[0]).startswith(OWN_DESCRIPTORS)):
        yield traces
        return
    with workspace() as folder:
        with traces[0].open("rb") as source, (folder / "trace").open("wb") as copy:
            while copy.tell() <= LARGEST_TRACE and (piece := source.read(1 << 20)):
                copy.write(piece)
        yield [folder / "trace"]
