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

from rich.table import Table
from rich.text import Text

from .. import processes
from ..errors import CannotRun, Exit
from ..findings.ci.files import CI_FILES, has_ci_files, join_ci_files, write_ci_files
from ..findings.ci.suite import failed_suite
from ..findings.terminal import make_console, say
from ..output import remove_results, require_folder, write_whole
from ..text import csv_of, for_spreadsheets, printable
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
        narrowing += [f"--seed={plan.seed}", f"--time={plan.seconds}"]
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
            lines = output.rpartition("heapproof: ")[2].splitlines() or ["it did not finish"]
            details = [line.rpartition("/")[2] for line in lines[1:] if "error" in line]
            row.message = " ".join([lines[0], *details[:1]])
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


def table_of(rows: list[Row]) -> Table:
    table = Table(box=None, pad_edge=False)
    scores = ["utilisation", "Kops/s"] if any(row.utilisation for row in rows) else []
    for heading in ("target", "result", *scores, "calls", "kinds", "first finding, or error"):
        is_number = heading in (*scores, "calls")
        table.add_column(heading, overflow="fold", justify="right" if is_number else "left")
    for row in rows:
        figures = [f"{row.utilisation:.1%}" if row.utilisation else "",
                   f"{1e6 / row.ns_per_call:,.0f}" if row.ns_per_call else ""]
        table.add_row(
            Text(printable(row.target)),
            Text(row.result, style=STYLES.get(row.result, "yellow")),
            *figures[:len(scores)],
            f"{row.calls:,}",
            row.kinds,
            Text(printable(row.message)),
        )
    return table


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
    console = make_console()
    waiting, done = list(rows), 0
    running: list[RowRun] = []
    jobs = plan.jobs or len(os.sched_getaffinity(0))
    say(console, f"{len(rows)} targets, {plan.engine}, {plan.seconds:g} s each, seed {plan.seed}")
    try:
        while waiting or running:
            if waiting and len(running) < jobs:
                running.append(RowRun(waiting.pop(0), folders, plan))
            for run in [run for run in running if run.is_done]:
                running.remove(run)
                run.conclude()
                done += 1
                say(console, f"[{done}/{len(rows)}] {run.row.target}: {run.row.result}", "dim")
                write_tables(rows, folders, plan)
            time.sleep(POLL_SECONDS)
        for row in (row for row in rows if row.result != "error"):
            score(row)  # only now, so that no campaign disturbs the timing
    except KeyboardInterrupt:
        say(console, "interrupted: the same command resumes")
    finally:
        for run in running:
            run.conclude()
    write_tables(rows, folders, plan)
    join_rows_for_ci(rows, folders)
    if not console.is_terminal:
        console.width = 1000  # a log gets one line for each row
    console.print(table_of(rows), soft_wrap=False)
    say(console, f"in {folders.shown}: each.csv, each.json, and each row's report under targets/")
    results = {row.result for row in rows}
    return (
        Exit.FINDING
        if "findings" in results
        else Exit.CLEAN
        if results == {"clean"}
        else Exit.CANNOT_RUN
    )
