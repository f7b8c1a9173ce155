import json
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from heapproof_cli.paths import ROOT

HOSTILE = "=<img src=x onerror=é()>.c"
HABITS = {"plain.c": "", HOSTILE: "IN_POOL", "small.c": "SMALL", "overlaps.c": "OVERLAPS",
          "hangs.c": "HANGS"}
TRACES = {
    # Rooms of 128, 128 and 1024, and a hole where a was.
    "hole.txt": "a = malloc 100\nb = malloc 100\nfree a\nc = malloc 1000\nfree c\nfree b\n",
    # Rooms of 48, 80 and 2016, and a hole where a was.
    "lacking.txt": "a = calloc 3 8; b = memalign 64 1; malloc SIZE_MAX; a = realloc a 2000;"
                   "refuse; free-all",
}


@pytest.fixture(scope="session")
def compared(tmp_path_factory):
    """One comparison of every kind of target, since building them is most of the cost."""
    folder = tmp_path_factory.mktemp("compare")
    source = Path(__file__).with_name("bump.c").read_text()
    for name, habit in HABITS.items():
        (folder / name).write_text(f"#define {habit or 'PLAIN'}\n{source}")
    (folder / "typo.c").write_text("void *malloc(")
    (folder / "traces").mkdir()
    for name, text in TRACES.items():
        (folder / "traces" / name).write_text(text)
    done = subprocess.run(
        [ROOT / "scripts/heapproof", "compare", "traces", *HABITS, "typo.c", "glibc"],
        cwd=folder, text=True, capture_output=True, timeout=600)
    assert done.stderr == ""
    out = folder / "heapproof-out"
    content = json.loads((out / "compare.json").read_text())
    rows = {(Path(trace["trace"]).stem, row["target"]): row
            for trace in content["traces"] for row in trace["targets"]}
    return SimpleNamespace(status=done.returncode, output=done.stdout, out=out, content=content,
                           rows=rows, hostile=HOSTILE)
