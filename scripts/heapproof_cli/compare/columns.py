"""The figures as people read them, in the terminal and on the page."""
from ..costs.worst import COSTS, figure_of
from ..text import size_text
from .results import Comparison, Row

HEADINGS = ["footprint", "utilisation", "internal", "external", "source calls", "ns a call",
            "most steps", "worst ratio", "kept"]


def cells_of(row: Row) -> list[str]:
    shares = (row.utilisation, row.internal_fragmentation, row.external_fragmentation)
    return [
        "" if row.peak_footprint is None else size_text(row.peak_footprint),
        *("" if share is None else f"{share:.1%}" for share in shares),
        "" if row.source_calls is None else f"{row.source_calls:,}",
        "" if row.ns_per_call is None else f"{row.ns_per_call:,.1f}",
        *map(figure_of, COSTS, (row.call_steps, row.worst_footprint, row.kept_bytes)),
    ]


def facts_of(comparison: Comparison) -> str:
    if comparison.calls is None or comparison.peak_payload is None:
        return "no target ran it"
    text = f"{comparison.calls:,} calls, peak payload {size_text(comparison.peak_payload)}"
    text += f" at call {comparison.peak_call:,}"
    if comparison.left_out:
        text += f"; {comparison.left_out:,} left out, such as probes and impossible sizes"
    return text


def footnotes(rows: list[Row]) -> list[str]:
    """What a reader must know to set one row against another."""
    used = [row.target for row in rows if row.footprint_basis == "used"]
    loops = [row.loop_ns_per_call for row in rows if row.loop_ns_per_call is not None]
    notes = ["The last three are the most steps in one call, the most bytes held for each live "
             "byte, and what is held after everything is freed."]
    if used:
        notes.append(f"Footprint is the memory used, not all that is held, for {', '.join(used)}.")
    if loops:
        notes.append(f"Each time includes about {min(loops):.1f} ns for the replay loop.")
    return notes
