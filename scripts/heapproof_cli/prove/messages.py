"""Frama-C's messages: a tag in brackets, then text that may go on over indented lines."""
import re
from collections.abc import Iterator

from .program import squeeze

ROUTINE = (
    "No goal generated",  # the reports show whether one is missing
    "Ignoring unknown attribute", "Accessing union fields",  # constructs.py refuses what matters
    # Later versions say in every run what no version checks. A call through a pointer needs a
    # `calls` clause, which is proved.
    "Skipped RTE guards: unaligned pointers", "Skipped RTE guards: invalid function pointer calls",
)


def warnings_in(log: str) -> Iterator[str]:
    """Each warning or error, as "FILE:LINE: text" where it has a place."""
    for message in re.findall(r"^\[[\w:-]+\] (.*(?:\n +.*)*)", log, re.M):
        text = squeeze(message)
        marker = re.match(r"(.+?:\d+: )?(?:Warning|User Error|Failure): ", text)
        if marker and not any(routine in text for routine in ROUTINE):
            yield (marker[1] or "") + text[marker.end():]
