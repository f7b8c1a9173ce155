"""A short campaign on a build with edits, with one of them on or none."""
import os
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event

from ..builder.programs import Programs
from ..campaign.campaign import POLL_SECONDS
from ..campaign.folders import Folders
from ..campaign.plan import Plan
from ..campaign.sightings import Sighting, saved_inputs
from ..campaign.workers import LocalWorkers
from ..tables import RULES

TRIES_PER_SIGNATURE = 3


def processor_seconds(process: int) -> dict[int, float]:
    """For the process and for each of its descendants, with their children that have ended."""
    used = {}
    with suppress(OSError):
        facts = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
        used[process] = sum(map(int, facts[11:15])) / os.sysconf("SC_CLK_TCK")
        for child in Path(f"/proc/{process}/task/{process}/children").read_text().split():
            used |= processor_seconds(int(child))
    return used


class Search:
    """It counts processor time, so that a busy machine lets no more mutants survive."""

    def __init__(self, plan: Plan, variants: list[Programs], folders: Folders,
                 inputs: Iterable[Path]) -> None:
        self.plan, self.variants, self.folders = plan, variants, folders
        folders.create()
        for file in inputs:
            (folders.corpus / file.name).symlink_to(file)
        self.workers = LocalWorkers(plan, variants, folders, 0)
        self.used: dict[int, float] = {}  # by the process that was started
        self.tried = Counter[str]()

    @property
    def seconds(self) -> float:
        for process in filter(None, (worker.process for worker in self.workers.workers)):
            now = sum(processor_seconds(process.pid).values())
            self.used[process.pid] = max(self.used.get(process.pid, 0), now)
        return sum(self.used.values())

    def fresh_inputs(self) -> list[Sighting]:
        """A hang comes last, since it takes seconds to confirm."""
        def is_wanted(saved: Sighting) -> bool:
            is_note = saved.rule in RULES and RULES[saved.rule].severity == "NOTE"
            counts = not is_note or saved.programs.target.options.strict
            return counts and self.tried[saved.look] < TRIES_PER_SIGNATURE

        found = saved_inputs(self.folders.unconfirmed_inputs, self.variants)
        return sorted(filter(is_wanted, found), key=lambda saved: (saved.is_slow, saved.calls))

    def suspicious_inputs(self, stop: Event) -> Iterator[Sighting]:
        """Until the time is used. The workers wait while the caller looks at one."""
        while not stop.is_set():
            if fresh := self.fresh_inputs():
                for worker in self.workers.workers:
                    worker.pause(True)
                self.tried[fresh[0].look] += 1
                yield fresh[0]
                fresh[0].path.unlink()
            elif self.seconds >= self.plan.seconds and (
                    self.workers.is_at_work or self.seconds >= 2 * self.plan.seconds):
                return
            else:
                self.workers.keep_running()
                time.sleep(POLL_SECONDS)


@contextmanager
def searching(plan: Plan, variants: list[Programs], folder: Path,
              inputs: Iterable[Path]) -> Iterator[Search]:
    search = Search(plan, variants, Folders(folder), inputs)
    try:
        yield search
    finally:
        search.workers.stop()
        search.workers.gather()
