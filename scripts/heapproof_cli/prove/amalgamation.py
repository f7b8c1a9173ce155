"""Makes the heap's proof read the one .c and one .h of `make amalgamation`."""
import re
from pathlib import Path

from ..target.builtins import AMALGAMATION
from .plan import PLANS

SOURCE, HEADER = AMALGAMATION
MODEL = "hp_heap_model.h"  # SOURCE includes it, for the prover alone
UNIT = "proofs/heap/unit.c"
INCLUDE = re.compile(r'^#include ["<](.+?)[">].*\n', re.M)


def code_and_model(home: Path) -> tuple[list[Path], list[str], list[Path]]:
    """What the unit includes from its first file of code to its last: code, the model, code."""
    before: list[Path] = []
    model: list[str] = []
    after: list[Path] = []
    for name in INCLUDE.findall((home / UNIT).read_text()):
        places = (home / "allocator" / folder / name for folder in ("heap", "include"))
        if code := next(filter(Path.is_file, places), None):
            (after if model else before).append(code)
        elif before and not after:
            model.append(name)
    return before, model, after


def adapt(home: Path, top: Path) -> None:
    """`top` is a private copy of `home` in which the amalgamation stands for allocator/heap."""
    before, model, after = code_and_model(home)
    replaced = {*model, *(file.name for file in before + after)}
    first = iter([f'#include "{SOURCE}"\n'])  # stands for all the replaced lines

    def adapted(line: re.Match[str]) -> str:
        return next(first, "\n") if line[1].removeprefix("heapproof/") in replaced else line[0]

    (top / UNIT).write_text(INCLUDE.sub(adapted, (top / UNIT).read_text()))
    (top / UNIT).with_name(MODEL).write_text("".join(f'#include "{name}"\n' for name in model))
    for plan in top.glob(PLANS):  # the other allocators are not in it
        if plan.parent.name not in ("common", "heap"):
            plan.unlink()
    for file in (top / "allocator/heap").rglob("*.[ch]"):  # nor are the user's other files
        if file.name not in (SOURCE, HEADER):
            file.unlink()
