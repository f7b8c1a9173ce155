"""What a campaign prints."""
import shlex

from rich.live import Live
from rich.text import Text

from ..console import console, say, say_all, show_description
from ..costs.worst import TRACE_FILES
from ..findings.model import Finding
from ..findings.store import Filed
from ..findings.terminal import finding_lines
from ..report.summary import Summary, reproduce_hint
from ..text import plural
from .folders import Folders
from .plan import Plan

FIRST_LOG_SECONDS = 1.0
LONGEST_LOG_PAUSE = 60.0


def progress_text(summary: Summary) -> str:
    totals, edges = summary.totals, summary.totals["edges"]
    rate = totals.calls / max(summary.seconds, 0.01) / 1e6
    parts = [f"{summary.seconds:.0f} s", plural(totals.inputs, "input")]
    parts += [f"{plural(totals.calls, 'call')} ({rate:.2f} M/s)"]
    parts += [plural(edges, "edge")] if edges else []
    return "  ".join([*parts, plural(len(summary.findings), "finding")])


def why_it_passes(finding: Finding) -> str:
    if not finding.is_confirmed:
        return "unconfirmed"
    if not finding.counts:
        return f"note ({finding.kind})"
    return "old" if finding.is_old else "accepted"


class Display:
    """On a terminal one line changes in place. A log gets lines, ever more rarely."""

    def __init__(self, folders: Folders) -> None:
        self.folders = folders
        self.live = Live(
            console=console,
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self.next_log = FIRST_LOG_SECONDS

    def close(self) -> None:
        self.live.stop()

    def begin(self, summary: Summary, plan: Plan, builds: int) -> None:
        jobs = plural(plan.jobs or builds, "job")
        workers = plural(len(plan.hosts), "host") if plan.hosts else jobs
        text = f"{plan.engine}, {plan.limits}, {workers}, seed {plan.seed}"
        show_description([*summary.description, ("campaign", text)])

    def tell(self, text: str) -> None:
        say(text, "yellow")

    def progress(self, summary: Summary) -> None:
        if console.is_terminal:
            self.live.start()
            self.live.update(Text(progress_text(summary)), refresh=True)
        elif summary.seconds >= self.next_log:
            say(progress_text(summary))
            self.next_log += min(self.next_log, LONGEST_LOG_PAUSE)

    def stopping(self) -> None:
        say("stopping; Ctrl-C again stops at once", "dim")

    def announce(self, finding: Finding, filed: Filed) -> None:
        if filed is Filed.KNOWN or not finding.fails:
            return
        if filed is Filed.SIMPLER:
            say(f"a plainer trace for an earlier finding, now {finding.folder}:")
        is_shrunk = finding.shrunk_from > finding.calls
        shrunk = f"shrunk from {plural(finding.shrunk_from, 'call')}; " if is_shrunk else ""
        say_all(finding_lines(finding, shrunk + reproduce_hint(finding, self.folders.shown)))

    def cost_lines(self, summary: Summary) -> list[str]:
        lines = [f"  {cost.line}: {self.folders.path_to(TRACE_FILES[cost.name])}"
                 for cost in summary.costs if cost.value]
        return ["the worst costs that it saw:", *lines] if lines else []

    def end(self, summary: Summary, plan: Plan) -> None:
        self.close()
        say(progress_text(summary), "bold")
        for host in summary.hosts:
            work = f"{plural(host.jobs, 'job')}, {plural(host.calls, 'call')}" if host.jobs else ""
            text = ", ".join(filter(None, [work, host.problem]))
            say(f"  host {host.host}: {text}", "yellow" if host.problem else "")
        for finding in summary.findings:
            say(f"  {finding.folder}: {finding.message}", "red")
            for symptom in finding.also:
                say(f"    also shows as {symptom.message} [{symptom.name}]")
            if finding.repair_line:
                say(f"    {finding.repair_line}")
        for finding in summary.accepted + summary.old + summary.unconfirmed + summary.notes:
            say(f"  {finding.folder}: {why_it_passes(finding)}: {finding.message}", "yellow")
        for name in summary.accepted_but_unseen:
            say(f"  accepted, but not seen in this campaign: {name}", "dim")
        for finding in summary.fixed:
            say(f"  {finding.folder}: no longer shows; its trace stays as a regression", "green")
        for finding, why in summary.not_retested:
            say(f"  {finding.folder}: not retested: {why}", "yellow")
        for line in [*(summary.depth_lines if summary.totals["blocks"] and not plan.first else []),
                     *summary.coverage_lines, *self.cost_lines(summary),
                     *(summary.against.lines if summary.against else [])]:
            say(line)
        waiting = "" if plan.first else summary.untriaged_line
        for line in filter(None, [waiting, summary.coverage_problem, summary.costs_problem,
                                  *summary.cut_lines]):
            say(line, "yellow")
        for line in summary.untested_lines:
            say(f"untested, {line}", "yellow")
        if summary.findings and plan.target_arguments:
            words = f"{self.folders.path_to('findings')} {shlex.join(plan.target_arguments)}"
            say(f"replay them all: heapproof replay {words}")
        for finding in summary.findings[:1]:
            folder = self.folders.path_to(finding.folder)
            say(f"open one in gdb: make -C {folder} debug")
        if (self.folders.out / "report.html").exists():
            say(f"report: {self.folders.path_to('report.html')}")
