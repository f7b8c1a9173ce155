"""amalgamate.py FOLDER: writes the reference heap into FOLDER/amalgamation as one .c and one .h,
and into FOLDER/reading as one file without the prover's comments."""
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from heapproof_cli import VERSION
from heapproof_cli.paths import ALLOCATOR, ROOT
from heapproof_cli.prove.amalgamation import HEADER, MODEL, SOURCE, code_and_model

PUBLIC = ALLOCATOR / "include"
INCLUDE = re.compile(r'#include (?:"(.+?)"|<(heapproof/.+?)>)')
PROVER_ONLY = f'''
#ifdef __FRAMAC__ /* the prover reads its model here; a compiler reads nothing */
#include "{MODEL}"
#endif
'''


class Joiner:
    """Puts each file in the place of its first #include. Public headers are set aside."""

    def __init__(self) -> None:
        self.seen: set[Path] = set()
        self.public: list[str] = []

    def text(self, file: Path) -> str:
        if file in self.seen:
            return ""
        self.seen.add(file)
        text = f"\n/* ---- {file.relative_to(ROOT)} */\n\n" + "".join(self.lines(file))
        if file.is_relative_to(PUBLIC):
            self.public.append(text)
            return ""
        return text

    def lines(self, file: Path) -> Iterator[str]:
        for line in file.read_text().splitlines(keepends=True):
            if found := INCLUDE.match(line):
                inner = self.text(file.parent / found[1] if found[1] else PUBLIC / found[2])
                yield inner and f"{inner}\n/* ---- {file.relative_to(ROOT)}, continued */\n"
            elif line != "#pragma once\n":
                yield line


def banner(name: str, use: str) -> str:
    licence = (ROOT / "LICENSE").read_text().splitlines()
    lines = [f"{name}: the reference heap of heapproof {VERSION}, joined by `make amalgamation`.",
             use, "", *licence]
    return "/*" + "\n *".join(f" {line}".rstrip() for line in lines) + " */\n"


def without_annotations(text: str) -> str:
    text = re.sub(r"^ *//@.*\n", "", text, flags=re.M)
    return re.sub(r" *//@.*| */\*@.*?\*/| Comments that start with @.*\.", "", text)


def write(folder: Path) -> None:
    before_model, _, after_model = code_and_model(ROOT)
    joiner = Joiner()
    before = "".join(map(joiner.text, before_model))
    after = "".join(map(joiner.text, [*after_model, *sorted(ALLOCATOR.glob("heap/*.c"))]))
    header = "".join(joiner.public)
    pair = f"Compile {SOURCE} as C11, and include {HEADER}."
    for file, use, text in [
        (folder / "amalgamation" / HEADER, pair, header),
        (folder / "amalgamation" / SOURCE, pair,
         f'#include "{HEADER}"\n{before}{PROVER_ONLY}{after}'),
        (folder / "reading/heap.c", "It is for reading. Start at hp_malloc and hp_free.",
         without_annotations(header + before + after)),
    ]:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(re.sub(r"\n{3,}", "\n\n", banner(file.name, use) + text))


if __name__ == "__main__":
    write(Path(sys.argv[1]))
