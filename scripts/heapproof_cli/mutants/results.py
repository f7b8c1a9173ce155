"""The mutants that were drawn and what became of each, as mutants.json."""
import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..edits.edit import Edit
from ..paths import shown_path

FORMAT = 1
KILLED, SURVIVED, UNREACHED = "killed", "survived", "unreached"


@dataclass(frozen=True)
class Mutant:
    name: str
    file: str
    line: int
    column: int
    function: str
    kind: str
    edit: str
    result: str = ""  # empty until it has been tried
    killed_by: str | None = None  # a rule, or why a campaign would have no verdict
    changes: str | None = None  # what a caller can see of a survivor
    seconds: float = 0.0  # of processor time, for which it was searched
    regression: str | None = None  # that a survivor would be under --against

    @property
    def rank(self) -> tuple[int, str, int]:
        """The survivors that a caller can tell from the original come first."""
        order = [SURVIVED, UNREACHED, KILLED].index(self.result)
        harm = 0 if self.regression else 1 if self.changes else 2
        return 3 * order + harm, self.file, self.line


def named(edits: Iterable[Edit]) -> Iterator[tuple[str, Edit]]:
    """A name stays the same when the file moves, or when other functions change."""
    seen = Counter[str]()
    for edit in edits:
        text = f"{edit.function.name}: {edit.words}"
        seen[text] += 1
        yield text + (f" #{seen[text]}" if seen[text] > 1 else ""), edit


def drawn(edits: Iterable[Edit], seed: int) -> dict[str, Edit]:
    """All of them, shuffled, so that a larger count only adds to a smaller one."""
    return dict(sorted(named(edits), key=lambda pair: hashlib.sha256(
        f"{seed} {pair[0]}".encode()).digest()))


def mutant_of(name: str, edit: Edit) -> Mutant:
    return Mutant(name, shown_path(edit.source.path), edit.line, edit.column, edit.function.name,
                  edit.kind, edit.words)


@dataclass
class Results:
    target: str
    fingerprint: str  # of the code and the options
    seed: int
    count: int = 0  # of the mutants that were drawn
    possible: int = 0  # edits, from which they were drawn
    seconds_each: float = 0.0
    already_broken: list[str] = field(default_factory=list)  # rules, by the unedited allocator
    mutants: list[Mutant] = field(default_factory=list)  # those that have a result

    def having(self, result: str) -> list[Mutant]:
        return sorted((each for each in self.mutants if each.result == result),
                      key=lambda each: each.rank)

    @property
    def tally(self) -> str:
        return ", ".join(f"{len(self.having(result))} {result}"
                         for result in (KILLED, SURVIVED, UNREACHED))

    def as_json(self) -> str:
        mutants = [asdict(each) for each in sorted(self.mutants, key=lambda each: each.rank)]
        return json.dumps({"format": FORMAT, **asdict(self), "mutants": mutants}, indent=1) + "\n"


def earlier_results(path: Path, fingerprint: str) -> Results | None:
    """Only those of the same code under the same options."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        record = dict(json.loads(path.read_bytes()))
        if record.pop("format") == FORMAT and record["fingerprint"] == fingerprint:
            record["mutants"] = [Mutant(**each) for each in record["mutants"]]
            return Results(**record)
    return None
