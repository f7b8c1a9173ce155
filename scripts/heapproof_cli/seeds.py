"""The project's readable traces, as inputs for an engine."""
from pathlib import Path
from typing import Iterable

from .builder.programs import Programs
from .errors import CannotRun
from .harness_tool import ToolRun
from .paths import CORPUS


def encode_traces(programs: Programs, traces: list[Path], folder: Path) -> None:
    for record in ToolRun(programs, ["encode", str(folder)], traces).records():
        raise CannotRun(record["error"])


def write_seeds(programs: Programs, folder: Path, more: Iterable[Path] = ()) -> int:
    """Returns how many there are."""
    traces = sorted([*CORPUS.rglob("*.txt"), *more])
    encode_traces(programs, traces, folder)
    return len(traces)
