"""Which of the target's lines and branches a campaign reached, by llvm-cov on its corpus."""
import json
import re
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

from ..builder.programs import Programs
from ..findings.decode import shown_path
from ..harness_tool import ToolRun
from ..paths import FUZZ
from ..report.summary import FileCoverage, Line
from ..tools import require
from .folders import Folders

COVER_SECONDS = 120


def export(programs: Programs, profile: Path, form: str) -> str:
    command = [require("llvm-cov"), "export", f"-format={form}", f"-instr-profile={profile}"]
    done = subprocess.run([*command, str(programs.tool)], capture_output=True, check=True)
    return done.stdout.decode(errors="surrogateescape")


def line_counts(lcov: str) -> dict[str, dict[int, int]]:
    counts: dict[str, dict[int, int]] = {}
    for record in lcov.split("end_of_record\n")[:-1]:
        file = re.findall(r"^SF:(.*)", record, re.MULTILINE)[0]
        counts[file] = {int(n): int(c) for n, c in re.findall(r"^DA:(\d+),(\d+)", record, re.M)}
    return counts


def branch_counts(file: dict[str, Any]) -> Counter[tuple[int, ...]]:
    """By position and direction, so that the copies of an inline function count together."""
    counts: Counter[tuple[int, ...]] = Counter()
    for branch in file["branches"]:
        for direction in (0, 1):
            counts[(*branch[:4], direction)] += branch[4 + direction]
    return counts


def file_coverage(file: dict[str, Any], lines: dict[int, int]) -> FileCoverage:
    text = dict(enumerate(Path(file["filename"]).read_bytes().splitlines(), start=1))

    def line(number: int) -> Line:
        return Line(number, text.get(number, b"").decode(errors="replace").rstrip())

    branches = branch_counts(file)
    unreached = [line(number) for number, count in lines.items() if count == 0]
    untaken = [line(place[0]) for place, count in sorted(branches.items()) if count == 0]
    return FileCoverage(shown_path(file["filename"]), len(lines), unreached, len(branches), untaken)


def measure_coverage(programs: Programs, folders: Folders) -> tuple[list[FileCoverage], set[str]]:
    """Also returns the symbols of the functions that ran."""
    raw, merged = folders.work / "coverage.profraw", folders.work / "coverage.profdata"
    inputs = {path.name: path for path in [*folders.seeds.iterdir(), *folders.corpus.iterdir()]}
    traces = [*inputs.values(), *folders.out.glob("findings/*/*.txt")]
    traces = [trace for trace in traces if not trace.parent.name.startswith("hang-")]
    # A relative name, since the runtime would expand a % in the path.
    ToolRun(programs, ["cover"], traces, folders.work, LLVM_PROFILE_FILE=raw.name).records(
        COVER_SECONDS
    )
    merge = [require("llvm-profdata"), "merge", str(raw), "-o", str(merged)]
    subprocess.run(merge, capture_output=True, check=True)
    lines = line_counts(export(programs, merged, "lcov"))
    data = json.loads(export(programs, merged, "text"))["data"][0]
    files = [
        file_coverage(file, lines[file["filename"]])
        for file in data["files"]
        if not Path(file["filename"]).is_relative_to(FUZZ)
    ]
    return files, {function["name"] for function in data["functions"] if function["count"] > 0}
