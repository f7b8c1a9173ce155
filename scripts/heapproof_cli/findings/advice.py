"""What a reader should know about a finding besides its calls."""
from .model import Finding

ADVICE = {
    "jump": "needs someone else to move the break; if nothing can, use --without jump",
    "odd-break": "needs a break that is not a multiple of 16; if it always is, use "
    "--without odd-break",
    "refusal": "needs the system to refuse memory; if it never does, use --without refusal",
    "huge": "needs a size or alignment above 16 MiB; if there are none, use --without huge",
    "zero": "needs size 0; if that is never asked for, use --without zero",
    "null": "needs a NULL argument; if that is never passed, use --without null",
    "dirt": "needs fresh memory that is not zeroed; if it always is, use --without dirt",
    "pool-address": "needs a pool at this address; if init demands an alignment, use "
    "--pool-align N",
    "pool-size": "needs a pool of this size; if init demands a range, use --pool MIN..MAX",
}
BUILDS = {"release": "shows only in a build with -DNDEBUG"}


def advice_for(finding: Finding) -> list[str]:
    lines = [ADVICE[need] for need in finding.needs]
    if finding.build in BUILDS:
        lines.append(BUILDS[finding.build])
    shown, runs = finding.replays
    if not finding.is_confirmed:
        lines.append(f"unconfirmed: the campaign saw this once, and none of {runs} replays did")
    elif not finding.is_steady:
        lines.append(f"flaky: it replays only sometimes ({shown} of {runs} runs)")
    if not finding.counts:
        lines.append("C allows this; --strict counts it as a finding")
    return lines
