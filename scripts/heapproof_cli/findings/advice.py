"""What a reader should know about a finding besides its calls."""
from ..tables import STIMULI
from .model import Finding

ADVICE = {
    word: f"needs {need}; if {condition}, use --without {word}"
    for word, (need, condition) in STIMULI.items()
} | {
    "pool-address": "needs a pool at this address; if init demands an alignment, use "
    "--pool-align N",
    "pool-size": "needs a pool of this size; if init demands a range, use --pool MIN..MAX",
}
ACCEPT_FIRST = "if this bug is known, give its name to --accept, since --without hides others too"
BUILDS = {
    "release": "shows only in a build with -DNDEBUG, in which an unset local holds 0",
    "zeroed": "shows only if an unset local holds 0",
    "own": "shows as your own compiler builds the code, and not in the default build",
}


def advice_for(finding: Finding) -> list[str]:
    shown, runs = finding.replays
    if not finding.is_confirmed:  # so nothing is known of what it needs
        return [f"unconfirmed: the campaign saw this once, and none of {runs} replays did"]
    lines = [ADVICE[need] for need in finding.shared_needs]
    if finding.fails and STIMULI.keys() & finding.shared_needs:
        lines.insert(0, ACCEPT_FIRST)
    if finding.build in BUILDS:
        lines.append(BUILDS[finding.build])
    if not finding.is_steady:
        lines.append(f"flaky: it replays only sometimes ({shown} of {runs} runs)")
    if finding.accepted:
        lines.append("old: the version of --against has it too" if finding.is_old
                     else "accepted: the file of --accept lists it")
    if not finding.counts:
        lines.append("C allows this; --strict counts it as a finding")
    return lines
