"""A campaign's exit status. It is 0 only if the target was really tested."""
from ..errors import Exit
from ..report.summary import Summary
from ..status import Totals
from ..tables import CUTS

CUT_SHORT_ONE_IN = 20  # at most, in a clean campaign
FAIR_SAMPLE = 200  # inputs

NEVER_GRANTED = (
    "the target never granted a block, so nothing was checked. If it must be set up first, define "
    "target_init or target_start in an adapter; if its init takes only certain pools, give "
    "--pool MIN..MAX and --pool-align N"
)


def needs_more_inputs(totals: Totals) -> bool:
    """The seeds come first, and try the extremes, so a few of them cut short say little."""
    inputs = totals.inputs - totals["searches"]
    share = sum(totals.cut_short.values()) / max(inputs, 1)
    return inputs < FAIR_SAMPLE and 1 / CUT_SHORT_ONE_IN < share < 1 / 4


def why_not_clean(summary: Summary, interrupted: bool, stalled_seconds: float) -> str | None:
    """For a campaign without a finding."""
    totals = summary.totals
    cut = sum(totals.cut_short.values())
    cause = next(iter(totals.cut_short), "")
    inputs = totals.inputs - totals["searches"]  # those for lost memory have a count of their own
    is_mostly_cut = cut * CUT_SHORT_ONE_IN > inputs
    if summary.hosts and totals.inputs == 0:
        return "no host ran"
    if totals["blocks"] == 0 and (not is_mostly_cut or cause == "declined"):
        return "interrupted before anything was checked" if interrupted else NEVER_GRANTED
    if is_mostly_cut:
        return (f"{cut:,} of {inputs:,} inputs ended without a verdict, most of them for "
                f"this cause ({cause}): {CUTS[cause]}")
    if size := totals["declined_size"]:
        return (f"init declined a pool of {size:,} bytes, which is within the "
                "promised range, so such pools were not tested. Mend init, or say what it accepts "
                "with --pool MIN..MAX and --pool-align N")
    for word in sorted(totals.never_succeeded):
        way_out = ("--sizes MIN..MAX says which sizes it serves" if word == "malloc"
                   else f"to leave it out, add --without {word}")
        return f"{word} never succeeded, so it was not tested; {way_out}"
    for finding in summary.unconfirmed:
        return (f"an input broke the rule {finding.rule} once, and in no replay, so there is no "
                f"verdict. It is kept in {finding.folder}")
    if summary.untriaged:
        return summary.untriaged_line
    if 2 * stalled_seconds > summary.seconds:
        return f"a worker stood still for {stalled_seconds:.0f} of {summary.seconds:.0f} seconds"
    return None


def verdict(summary: Summary, interrupted: bool, stalled_seconds: float, has_first: bool) -> Exit:
    """Also sets the summary's problem."""
    if has_first or any(each.fatal or summary.totals["blocks"] for each in summary.findings):
        return Exit.FINDING
    summary.problem = summary.problem or why_not_clean(summary, interrupted, stalled_seconds)
    return Exit.CANNOT_RUN if summary.problem else Exit.CLEAN
