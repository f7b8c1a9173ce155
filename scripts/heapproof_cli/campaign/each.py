"""fuzz --each: a campaign for every file or folder, and one table."""
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from typing import Any

from rich.text import Text

from .. import processes
from ..console import say, show_table, styled
from ..errors import CannotRun, Exit
from ..findings.ci.files import CI_FILES, has_ci_files, join_ci_files, write_ci_files
from ..findings.ci.suite import failed_suite
from ..output import remove_results, require_folder, write_whole
from ..text import csv_of, for_spreadsheets, in_one_line
from .campaign import POLL_SECONDS
from .claim import make_way
from .folders import Folders
from .plan import Plan

OVERTIME_SECONDS = 400  # for building and triage, beyond the campaign's own time
RESULTS: dict[int | None, str] = {Exit.CLEAN: "clean", Exit.FINDING: "findings"}
STYLES = {"clean": "green", "findings": "red"}


@dataclass
class Row:
    target: str
    folder: str
    result: str = "not run"  # or clean, findings, error
    calls: int = 0
    findings: list[dict[str, Any]] = field(default_factory=list)
    message: str = ""
    utilisation: float | None = None  # these two only for a hand-in of the malloc lab
    ns_per_call: float | None = None

    @property
    def kinds(self) -> str:
        return " ".join(dict.fromkeys(finding["kind"] for finding in self.findings))


def folder_names(words: list[str]) -> list[str]:
    """Readable, distinct, and the same when the command is given again."""
    names: list[str] = []
    for word in words:
        base = re.sub(r"[^\w.-]+", "_", word).strip("._-")[-80:] or "target"
        name, number = base, 1
        while name in names:
            number += 1
            name = f"{base}-{number}"
        names.append(name)
    return [f"targets/{name}" for name in names]


class RowRun:
    """The same command line, narrowed to one row. In its own process it cannot harm another."""

    def __init__(self, row: Row, folders: Folders, plan: Plan) -> None:
        self.row, self.out = row, folders.out / row.folder
        self.out.mkdir(parents=True, exist_ok=True)
        narrowing = [f"--row={row.target}", f"--out={folders.shown / row.folder}", "--jobs=1"]
        narrowing += [f"--seed={plan.seed}"]
        self.deadline = time.monotonic() + plan.seconds + OVERTIME_SECONDS
        with (self.out / "output.txt").open("wb") as log:
            command = [sys.executable, "-B", *sys.argv, *narrowing]
            self.process = processes.start(command, "TERM", stdout=log, stderr=subprocess.STDOUT)

    @property
    def is_done(self) -> bool:
        return self.process.poll() is not None or time.monotonic() > self.deadline

    def conclude(self) -> None:
        processes.stop(self.process, grace=10)
        row, summary = self.row, self.out / "summary.json"
        row.result = RESULTS.get(self.process.returncode, "error") if summary.exists() else "error"
        if summary.exists():
            content = json.loads(summary.read_bytes())
            row.calls, row.findings = content["calls"], content["findings"]
            row.result = "findings" if row.findings and self.process.returncode < 0 else row.result
        if row.result == "error":
            output = (self.out / "output.txt").read_text(errors="replace")
            row.message = in_one_line(output.rpartition("heapproof: ")[2] or "it did not finish")
        elif row.findings:
            row.message = row.findings[0]["message"]


def write_tables(rows: list[Row], folders: Folders, plan: Plan) -> None:
    records = [{"target": row.target, "result": row.result, "calls": row.calls,
                "findings": len(row.findings), "kinds": row.kinds, "message": row.message,
                "folder": row.folder, "utilisation": row.utilisation,
                "ns_per_call": row.ns_per_call} for row in rows]
    write_whole(folders.out / "each.csv", for_spreadsheets(csv_of(records)))
    content = {
        "format": 1,
        "engine": plan.engine,
        "seed": plan.seed,
        "targets": [asdict(r) for r in rows],
    }
    write_whole(folders.out / "each.json", json.dumps(content, indent=1) + "\n")


def join_rows_for_ci(rows: list[Row], folders: Folders) -> None:
    for row in rows:
        out = folders.out / row.folder
        if not has_ci_files(out):
            out.mkdir(parents=True, exist_ok=True)
            write_ci_files(out, failed_suite(row.target, row.message or row.result))
    join_ci_files(folders.out, [folders.out / row.folder for row in rows])


def show_rows(rows: list[Row]) -> None:
    scores = ["utilisation", "Kops/s"] if any(row.utilisation for row in rows) else []

    def cells_of(row: Row) -> list[Text]:
        figures = [f"{row.utilisation:.1%}" if row.utilisation else "",
                   f"{1e6 / row.ns_per_call:,.0f}" if row.ns_per_call else ""]
        return [styled(row.target), styled(row.result, STYLES.get(row.result, "yellow")),
                *map(styled, [*figures[:len(scores)], f"{row.calls:,}", row.kinds, row.message])]

    words = ["target", "result", "kinds", "first finding, or error"]
    show_table([*words[:2], *scores, "calls", *words[2:]], words, map(cells_of, rows))


def prepare_rows(words: list[str], folders: Folders) -> list[Row]:
    """Removes the results of an earlier run, and refuses if a user's file is in the way."""
    rows = [Row(word, folder) for word, folder in zip(words, folder_names(words))]
    with ExitStack() as stack:  # every step is taken, even if one before it refuses
        for row in rows:
            stack.callback(make_way, folders.shown / row.folder)
            stack.callback(remove_results, folders.shown / row.folder, ["output.txt"])
            stack.callback(require_folder, folders.shown / row.folder)
        stack.callback(require_folder, folders.shown / "targets")
        remove_results(folders.shown, ["each.csv", "each.json", *CI_FILES])
    if not rows:
        raise CannotRun("--each needs the files or folders to test, such as hand-ins/*")
    return rows


def run_each(rows: list[Row], plan: Plan, folders: Folders, score: Callable[[Row], None]) -> Exit:
    waiting, done = list(rows), 0
    running: list[RowRun] = []
    jobs = plan.jobs or len(os.sched_getaffinity(0))
    say(f"{len(rows)} targets, {plan.engine}, {plan.limits} each, seed {plan.seed}")
    try:
        while waiting or running:
            if waiting and len(running) < jobs:
                running.append(RowRun(waiting.pop(0), folders, plan))
            for run in [run for run in running if run.is_done]:
                running.remove(run)
                run.conclude()
                done += 1
                say(f"[{done}/{len(rows)}] {run.row.target}: {run.row.result}", "dim")
                write_tables(rows, folders, plan)
            time.sleep(POLL_SECONDS)
        for row in (row for row in rows if row.result != "error"):
            score(row)  # only now, so that no campaign disturbs the timing
    except KeyboardInterrupt:
        say("interrupted: the same command resumes")
    finally:
        for run in running:
            run.conclude()
    write_tables(rows, folders, plan)
    join_rows_for_ci(rows, folders)
    show_rows(rows)
    say(f"in {folders.shown}: each.csv, each.json, and each row's report under targets/")
    results = {row.result for row in rows}
    if "findings" in results:
        return Exit.FINDING
    return Exit.CLEAN if results == {"clean"} else Exit.CANNOT_RUN
