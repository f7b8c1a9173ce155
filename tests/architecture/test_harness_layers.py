"""Each folder of fuzz/ includes only itself and those below it."""
import re

from heapproof_cli.paths import FUZZ

CORE = ["base", "trace", "target", "verdict", "system", "model", "run", "drivers"]
BELOW = {folder: {"heapproof", *CORE[:level]} for level, folder in enumerate(CORE)} | {
    "mutator": set(CORE[:3]),
    "shrink": set(CORE[:3]),
    "programs": {*CORE, "mutator", "shrink"},
    "include": set(),
    "adapters": set(),
}


def test_no_folder_includes_a_higher_one():
    assert {folder.name for folder in FUZZ.iterdir()} == set(BELOW)
    wrong = [
        f"{file.relative_to(FUZZ)} includes {folder}/"
        for file in FUZZ.rglob("*.[ch]")
        for own in [file.relative_to(FUZZ).parts[0]]
        for folder in re.findall(r'^#include "(\\w+)/', file.read_text(), re.MULTILINE)
        if folder not in {own, *BELOW[own]}
    ]
    assert wrong == []


def test_no_program_includes_another():
    for file in FUZZ.glob("programs/*/*.[ch]"):
        included = re.findall(r'#include "programs/(\\w+)/', file.read_text())
        assert set(included) <= {file.parent.name}


def test_no_code_tells_an_operation_by_its_number():
    compared = re.compile(r"[<>]=? *OP_(?!COUNT)|\bOP_(?!COUNT)\w+ *[<>]")
    assert [file.name for file in FUZZ.rglob("*.[ch]") if compared.search(file.read_text())] == []
