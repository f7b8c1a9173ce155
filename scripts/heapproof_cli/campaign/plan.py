"""What the user asked of a campaign."""
from dataclasses import dataclass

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
