"""What the user asked of a campaign."""
import math
from dataclasses import dataclass
from pathlib import Path

from ..text import plural
from .hosts.logins import Login


@dataclass(frozen=True)
class Plan:
    engine: str
    seconds: float
    jobs: int | None  # None is one for each build here, and one for each core on a host
    seed: int
    first: bool
    hosts: tuple[Login, ...] = ()
    target_arguments: tuple[str, ...] = ()  # the words that a replay needs too
    accepted: frozenset[str] = frozenset()  # the names of known findings
    inputs: int | None = None  # for each worker
    prefix: Path | None = None  # the trace of --from
    against: str | None = None  # a file, a folder or a revision

    @property
    def limits(self) -> str:
        limits = [f"{self.seconds:g} s"] if math.isfinite(self.seconds) else []
        return " or ".join(limits + ([plural(self.inputs, "input")] if self.inputs else []))

    @property
    def settings(self) -> dict[str, str]:
        """What a worker needs to know of this."""
        values = {"HEAPPROOF_INPUTS": self.inputs, "HEAPPROOF_FROM": self.prefix}
        return {name: str(value) for name, value in values.items() if value is not None}
