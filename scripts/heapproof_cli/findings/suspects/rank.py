"""Weighs the clues against each function, and picks the line in it that most of them point at."""
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict

from ..model import Place, Suspect
from ..source import text_at
from .clues import Clue

MOST_SUSPECTS = 5
MOST_RARE_LINES = 40
# For each sort of clue: how much it speaks against its function, how much against the functions
# that called that one, and how much against its own line among the others of the function. The
# first two are rounded from a fit to planted faults.
SORTS = {
    "noticed": (3.0, 0.5, 3.0),
    "paused": (4.0, 0.0, 4.0),
    "misled": (-2.5, 0.0, 0.0),
    "wrote": (1.0, 0.3, 6.0),
    "narrowed": (2.0, 1.9, 4.0),
    "wrapped": (0.3, 1.4, 3.0),
    "beside": (1.7, 0.0, 3.0),
    "stale": (0.1, 0.6, 2.0),
    "stored": (0.1, 0.1, 1.0),
    "system": (1.5, 0.2, 1.5),
    "usable": (3.0, 3.0, 3.0),
    "branch": (0.0, 0.0, 1.5),
    "runs": (2.1, 0.0, 0.6),
    "unusual": (1.3, 0.0, 0.5),
    "flow": (1.8, 0.0, 0.3),
    "entry": (1.0, 0.0, 0.8),
    "size": (2.8, 0.0, 0.0),
    "adapter": (-3.5, 0.0, 0.0),
}
CALLERS_SHARE = 0.5  # of a line's weight
WEIGHTS = {sort: own for sort, (own, _, _) in SORTS.items()} | {
    f"{sort}-caller": caller for sort, (_, caller, _) in SORTS.items()}
LINE_WEIGHTS = {sort: line for sort, (_, _, line) in SORTS.items()} | {
    f"{sort}-caller": line * CALLERS_SHARE for sort, (_, _, line) in SORTS.items()}

Strongest = dict[str, Clue]  # by sort


def strongest(clues: Iterable[Clue]) -> dict[Place, Strongest]:
    lines: dict[Place, Strongest] = defaultdict(dict)
    for clue in clues:
        keep_stronger(lines[clue.place], clue)
    return lines


def keep_stronger(kept: Strongest, clue: Clue) -> None:
    if clue.strength > (kept[clue.sort].strength if clue.sort in kept else 0):
        kept[clue.sort] = clue


def by_function(lines: dict[Place, Strongest]) -> dict[tuple[str, str], Strongest]:
    functions: dict[tuple[str, str], Strongest] = defaultdict(dict)
    for place, clues in lines.items():
        for clue in clues.values():
            keep_stronger(functions[place.file, place.function], clue)
    return functions


def weight_of(clue: Clue) -> float:
    return WEIGHTS[clue.sort] * clue.strength


def weight_on_its_line(clue: Clue) -> float:
    return LINE_WEIGHTS[clue.sort] * clue.strength


def ranked(lines: dict[Place, Strongest]) -> list[Suspect]:
    functions = by_function(lines)
    best_lines: dict[tuple[str, str], Place] = {}
    weights = {place: sum(map(weight_on_its_line, each.values())) for place, each in lines.items()}
    for place in sorted(filter(weights.get, lines),
                        key=lambda place: (text_at(place) in ("{", "}"), -weights[place])):
        best_lines.setdefault((place.file, place.function), place)
    order = sorted(best_lines, key=lambda key: -sum(map(weight_of, functions[key].values())))
    best = [max(lines[best_lines[key]].values(), key=weight_on_its_line) for key in order]
    return [Suspect(**asdict(clue.place), why=clue.why, call=clue.call)
            for clue in best[:MOST_SUSPECTS]]


def rare_lines(lines: dict[Place, Strongest]) -> dict[str, float]:
    """Ordinary traces are the better contrast, unless a shallow fault fails them all."""
    sort = "unusual" if any("unusual" in each for each in lines.values()) else "runs"
    weights = sorted(((each[sort].strength**4, f"{place.file}:{place.line}")
                      for place, each in lines.items() if sort in each), reverse=True)
    return {line: weight for weight, line in weights[:MOST_RARE_LINES]}
