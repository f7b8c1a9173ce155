"""One target on one trace: measured in the optimised build, and judged in the checked one."""
import subprocess
from dataclasses import fields
from pathlib import Path
from typing import Any

from ..costs.measure import Limits
from ..costs.measure import measure as measure_costs
from ..costs.worst import costs_in
from ..errors import CannotRun
from ..harness_tool import ToolRun
from ..tables import CUTS
from ..text import size_text
from . import results
from .contenders import Contender, Unbuilt
from .results import Comparison, Row, Shape

FALLBACKS = {
    "calloc": "malloc and memset stand in for calloc",
    "realloc": "malloc, memcpy and free stand in for realloc",
    "memalign": "a larger malloc stands in for memalign",
    "free": "it has no free",
}


def first_finding(contender: Contender, trace: Path, figures: Any, seconds: float) -> Any:
    """The one that `heapproof replay` would show, or None."""
    pool, is_unmeasured = figures["pool"], figures.keys() & {"failed_call", "kind", "cut_short"}
    arguments = ["replay", "findings", *([str(pool)] if pool else [])]
    for programs in contender.checked.variants:
        [record] = ToolRun(programs, arguments, [trace]).records(seconds)
        if record.get("driver") == "passes" and not programs.target.options.strict:
            return None
        for finding in record.get("findings", []):
            if finding["counts"]:
                return finding
        if record.get("cut_short", "") not in ("", "declined") and not is_unmeasured:
            raise CannotRun(f"its check was cut short: {CUTS[record['cut_short']]}")
    return None


def why_unranked(name: str, figures: dict[str, Any], finding: Any) -> Row | None:
    kind = finding["kind"] if finding else figures.get("kind")
    ran_out = "failed_call" in figures and not (finding and not finding["rule"].startswith("lab-"))
    if ran_out:
        pool = f", in a pool of {size_text(figures['pool'])}" if figures["pool"] else ""
        text = f"call {figures['failed_call']:,} got NULL for {figures['failed_size']:,} bytes"
        return Row(name, results.OUT_OF_MEMORY, kind=kind, message=text + pool)
    if finding:
        text = f"{kind}: {finding['headline']}"
        text += f" ({finding['remark']})" if finding["rule"] == "lab-driver" else ""
        return Row(name, results.BROKE_A_RULE, kind=kind, message=text)
    if kind:
        text = f"{kind}: {figures['fault']}, in the optimised build"
        return Row(name, results.BROKE_A_RULE, kind=kind, message=text)
    if "cut_short" in figures:
        return Row(name, results.NOT_MEASURED, message=CUTS[figures["cut_short"]])
    return None


def measured_row(name: str, figures: dict[str, Any]) -> Row:
    row, notes = Row(name), [FALLBACKS[call] for call in figures["lacks"]]
    if "seconds" in figures:
        row.ns_per_call = 1e9 * figures["seconds"] / figures["calls"]
        row.loop_ns_per_call = 1e9 * figures["loop_seconds"] / figures["calls"]
    if "footprint" in figures:
        footprint, payload = figures["footprint"], figures["peak_payload"]
        row.peak_footprint, row.source_calls = footprint, figures["source_calls"]
        row.utilisation = payload / footprint
        row.footprint_basis = "used" if figures["by_use"] else "held"
        row.shape = Shape(**{each.name: figures[each.name] for each in fields(Shape)})
    else:
        notes.append("a library's footprint needs ptrace, which is not allowed here")
    if "rooms" in figures:
        row.internal_fragmentation = (figures["rooms"] - payload) / footprint
        row.external_fragmentation = (footprint - figures["rooms"]) / footprint
    elif "footprint" in figures:
        notes.append("no two of its largest blocks fit, so their room is unknown")
    row.message = "; ".join(notes)
    return row


def measure(contender: Contender, trace: Path, comparison: Comparison, seconds: float) -> Row:
    """Also fills in what the comparison says of the trace."""
    try:
        [figures] = ToolRun(contender.optimised, [], [trace]).records(seconds)
        if "error" in figures:
            comparison.error = figures["error"].replace(str(trace), comparison.trace, 1)
            return Row(contender.name, results.NOT_MEASURED)
        for key in ("calls", "peak_payload", "peak_call", "left_out"):
            setattr(comparison, key, figures[key])
        comparison.payloads = figures.get("payloads", comparison.payloads)
        finding = first_finding(contender, trace, figures, seconds)
        if unranked := why_unranked(contender.name, figures, finding):
            return unranked
        row = measured_row(contender.name, figures)
        if contender.measured:
            runs = measure_costs(contender.measured, [trace], Limits(pool=figures["pool"]), seconds)
            costs = costs_in([run for run in runs if run.finished])
            row.call_steps, row.worst_footprint, row.kept_bytes = (cost.value for cost in costs)
        return row
    except CannotRun as error:
        if isinstance(error.__cause__, subprocess.TimeoutExpired):
            text = f"it took over {seconds:g} seconds (--time allows more)"
            return Row(contender.name, results.TOO_SLOW, message=text)
        return Row(contender.name, results.NOT_MEASURED, message=str(error))


def row_of(target: Contender | Unbuilt, file: Path, comparison: Comparison, seconds: float) -> Row:
    if isinstance(target, Unbuilt):
        return Row(target.name, results.DOES_NOT_BUILD, message=target.cause)
    return measure(target, file, comparison, seconds)
