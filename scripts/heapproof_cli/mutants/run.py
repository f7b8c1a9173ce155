"""One run of heapproof mutants, from drawing the edits to the page."""
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from pathlib import Path

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from ..builder.checked import build_checked
from ..builder.programs import Built
from ..campaign.folders import Folders
from ..campaign.plan import Plan
from ..console import console, say
from ..edits.changes import slips_of
from ..edits.edit import Edit
from ..edits.own_code import own_functions
from ..edits.switching import compilable, in_order, with_edits
from ..edits.syntax import Function
from ..errors import CannotRun
from ..output import write_whole
from .judge import Judge
from .results import KILLED, Mutant, Results, drawn, mutant_of

# A mutant is searched for longer in a larger allocator, which is slower and has more states.
LINES_A_SECOND, FEWEST_SECONDS, MOST_SECONDS = 300, 2.0, 5.0
LOGGED_STEPS = 10


def default_seconds(functions: list[Function]) -> float:
    lines = sum(each.source.text.count("\n", *each.body.span or (0, 0)) for each in functions)
    return round(min(max(lines / LINES_A_SECOND, FEWEST_SECONDS), MOST_SECONDS), 1)


def build_with(built: Built, edits: list[Edit], engine: str, folder: Path) -> Built:
    """Only the build for threads runs code that the default build does not."""
    target = with_edits(built.variants[0], edits, folder / "sources")
    return build_checked(target, engine, folder,
                         [each.variant for each in built.variants if each.variant.has_threads])


def tried(judge: Judge, mutants: dict[int, Mutant], jobs: int) -> Iterator[Mutant]:
    with ThreadPoolExecutor(jobs) as pool:
        futures = [pool.submit(judge.tried, *numbered) for numbered in mutants.items()]
        try:
            yield from filter(None, (future.result() for future in as_completed(futures)))
        finally:
            judge.stop.set()
            pool.shutdown(cancel_futures=True)


class Run:
    def __init__(self, built: Built, results: Results, folders: Folders, scratch: Path) -> None:
        self.built, self.results, self.folders, self.scratch = built, results, folders, scratch
        self.waiting: dict[Edit, Mutant] = {}

    def draw(self, count: int, seconds: float | None) -> None:
        """Keeps the earlier results that still hold."""
        results, programs = self.results, self.built.variants[0]
        functions = own_functions(programs)
        edits = compilable(programs, (edit for each in functions for edit in slips_of(each)),
                           self.scratch / "trial")
        if not edits:
            raise CannotRun(f"{results.target} has no C or C++ of its own that could be edited")
        chosen = dict(islice(drawn(edits, results.seed).items(), count))
        results.count, results.possible = len(chosen), len(edits)
        results.seconds_each = seconds or default_seconds(functions)
        kept = {each.name: each for each in results.mutants if each.name in chosen
                and (each.result == KILLED or each.seconds >= results.seconds_each)}
        results.mutants = [replace(each, file=mutant_of(name, chosen[name]).file)
                           for name, each in kept.items()]
        self.waiting = {edit: mutant_of(name, edit) for name, edit in chosen.items()
                        if name not in kept}

    def save(self) -> None:
        write_whole(self.folders.out / "mutants.json", self.results.as_json())

    def try_all(self, plan: Plan) -> None:
        results, edits = self.results, in_order(self.waiting)
        columns = [BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(),
                   TextColumn("{task.description}")]
        progress = Progress(*columns, console=console, transient=True)
        task = progress.add_task("building", total=results.count, completed=len(results.mutants))
        with ExitStack() as stack:
            if console.is_terminal:
                stack.enter_context(progress)
            build = build_with(self.built, edits, plan.engine, self.scratch / "build")
            judge = Judge(build, len(edits), plan, self.scratch)
            progress.update(task, description="searching the unedited allocator")
            judge.search_unedited(self.folders.corpus)
            results.already_broken = sorted(judge.already_broken)
            numbered = {edits.index(edit) + 1: mutant for edit, mutant in self.waiting.items()}
            for mutant in tried(judge, numbered, plan.jobs or 1):
                results.mutants.append(mutant)
                self.save()
                progress.update(task, advance=1, description=results.tally)
                if not console.is_terminal and len(results.mutants) % LOGGED_STEPS == 0:
                    say(f"{len(results.mutants)} of {results.count}: {results.tally}")
