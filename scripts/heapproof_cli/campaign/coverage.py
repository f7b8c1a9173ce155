"""Which of the target's lines and branches a campaign reached, by llvm-cov on its corpus. Only the
code that the bound functions can lead to counts."""
import json
import re
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..builder.call_graph import call_graph
from ..builder.programs import COVER, Built, Programs
from ..errors import CannotRun
from ..findings.decode import is_the_targets, symbolize
from ..findings.model import Place
from ..harness_tool import ToolRun
from ..paths import FUZZ, shown_path
from ..report.summary import FileCoverage, Line
from ..target.target import language_of
from ..tools import output_of
from .folders import Folders

COVER_SECONDS = 120
Coverage = tuple[list[FileCoverage], set[str]]  # with the symbols of the functions that ran


def export(tools: list[Path], profile: Path, form: str) -> str:
    return output_of("llvm-cov", "export", f"-format={form}", f"-instr-profile={profile}",
                     tools[0], *(f"-object={tool}" for tool in tools[1:]))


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


def lines_within_reach(functions: list[dict[str, Any]], programs: Programs) -> dict[str, set[int]]:
    """By file. A function that has run is within reach, even if only a prebuilt object calls it."""
    def symbol(function: dict[str, Any]) -> str:
        return str(re.split("[:;]", function["name"])[-1])  # a static one comes after its file

    roots = [function.symbol for function in programs.bound.values()]
    roots += [symbol(function) for function in functions if function["count"] > 0]
    reachable, lines = call_graph(programs).reachable(roots), defaultdict[str, set[int]](set)
    for function in (each for each in functions if symbol(each) in reachable):
        for first, _, last, _, _, file, *_ in function["regions"]:
            lines[function["filenames"][file]].update(range(first, last + 1))
    return lines


def merged_profile(raw: list[Path]) -> Path:
    merged = raw[0].with_suffix(".profdata")
    output_of("llvm-profdata", "merge", *raw, "-o", merged)
    return merged


def lines_not_run(programs: Programs, trace: Path) -> set[tuple[str, int]]:
    """Empty for a target without clang's coverage."""
    raw = programs.folder / "one.profraw"
    with suppress(CannotRun):
        ToolRun(programs, ["cover"], [trace], LLVM_PROFILE_FILE=raw.name).records()
        counts = line_counts(export([programs.tool], merged_profile([raw]), "lcov"))
        return {(shown, line) for file, lines in counts.items() for shown in [shown_path(file)]
                for line, count in lines.items() if count == 0}
    return set()


def clang_coverage(programs: Programs, tools: list[Path], raw: list[Path]) -> Coverage:
    merged = merged_profile(raw)
    lines = line_counts(export(tools, merged, "lcov"))
    data = json.loads(export(tools, merged, "text"))["data"][0]
    within_reach, files = lines_within_reach(data["functions"], programs), []
    for file in data["files"]:
        name, kept = file["filename"], within_reach[file["filename"]]
        if kept and not Path(name).is_relative_to(FUZZ):
            file["branches"] = [branch for branch in file["branches"] if branch[0] in kept]
            files.append(file_coverage(file, {n: c for n, c in lines[name].items() if n in kept}))
    return files, {function["name"] for function in data["functions"] if function["count"] > 0}


def rust_coverage(programs: Programs, listing: Path) -> Coverage:
    """Of the lines at which a basic block starts. The listing has each one's address and mark."""
    blocks = {int(address): int(ran)
              for address, ran in map(str.split, listing.read_text().splitlines())}
    lines: dict[str, Counter[int]] = {}
    called = set()
    for places, ran in zip(symbolize(programs.tool, list(blocks)), blocks.values()):
        for place in (place for place in places if place.line):
            lines.setdefault(place.file, Counter())[place.line] += ran
            called |= {place.function} if ran else set()
    files = [file_coverage({"filename": file, "branches": []}, dict(sorted(counts.items())))
             for file, counts in sorted(lines.items())
             if is_the_targets(Place(file, 1))]
    return files, called


def measure_coverage(built: Built, folders: Folders) -> Coverage:
    """Of the default build, and of the one for threads."""
    builds = [built.variants[0], *(each for each in built.variants if COVER in each.recipes)]
    tools = [each.program(COVER) if COVER in each.recipes else each.tool for each in builds]
    raw = [each.folder / "all.profraw" for each in builds]
    traces = folders.traces
    # A relative name, since the runtime would expand a % in the path.
    for programs, tool, file in zip(builds, tools, raw):
        ToolRun(programs, ["cover"], traces, tool, LLVM_PROFILE_FILE=file.name,
                HEAPPROOF_BLOCKS=file.with_suffix(".blocks").name).records(COVER_SECONDS)
    target = built.target
    has_clang = any(map(language_of, target.sources))
    parts = [clang_coverage(builds[0], tools, raw)] if has_clang else []
    parts += [rust_coverage(builds[0], raw[0].with_suffix(".blocks"))] if target.rust else []
    return [file for files, _ in parts for file in files], set().union(*(ran for _, ran in parts))
