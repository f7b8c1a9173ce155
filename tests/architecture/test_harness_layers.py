"""Each folder of fuzz/ includes only itself and those below it."""
import re

from heapproof_cli.paths import FUZZ

CORE = ["base", "trace", "target", "verdict", "system", "model", "run", "drivers"]
BELOW = {folder: {"heapproof", *CORE[:level]} for level, folder in enumerate(CORE)} | {
    "mutator": set(CORE[:3]),
    "shrink": set(CORE[:3]),
    "search": {*CORE, "mutator"},
    "programs": {*CORE, "mutator", "shrink", "search"},
    "include": set(),
    "adapters": set(),
}


def includes(files, pattern):
    """Each file, with each folder that it includes from."""
    found = [(file, folder) for file in files
             for folder in re.findall(rf'^#include "{pattern}(\w+)/', file.read_text(), re.M)]
    assert len(found) > 20
    return found


def test_no_folder_includes_a_higher_one():
    assert {folder.name for folder in FUZZ.iterdir()} == set(BELOW)
    wrong = [
        f"{file.relative_to(FUZZ)} includes {folder}/"
        for file, folder in includes(FUZZ.rglob("*.[ch]"), "")
        for own in [file.relative_to(FUZZ).parts[0]]
        if folder not in {own, *BELOW[own]}
    ]
    assert wrong == []


def test_no_program_includes_another():
    found = includes(FUZZ.glob("programs/*/*.[ch]"), "programs/")
    assert [(file.name, folder) for file, folder in found if folder != file.parent.name] == []


def test_no_code_tells_an_operation_by_its_number():
    compared = re.compile(r"[<>]=? *OP_(?!COUNT)|\bOP_(?!COUNT)\w+ *[<>]")
    assert compared.search("op >= OP_FREE") and compared.search("OP_FREE < op")
    assert [file.name for file in FUZZ.rglob("*.[ch]") if compared.search(file.read_text())] == []
