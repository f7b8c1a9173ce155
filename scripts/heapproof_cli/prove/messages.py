"""Frama-C's messages: a tag in brackets, then text that may go on over indented lines."""
import re
from collections.abc import Iterator

from .program import squeeze


def warnings_in(log: str) -> Iterator[str]:
    """Each warning or error, as "FILE:LINE: text" where it has a place."""
    for message in re.findall(r"^\[[\w:-]+\] (.*(?:\n +.*)*)", log, re.M):
        text = squeeze(message)
        marker = re.match(r"(.+?:\d+: )?(?:Warning|User Error|Failure): ", text)
        # A damaged entry only means that the prover runs again.
        if marker and "invalid cache entry" not in text:
            yield (marker[1] or "") + text[marker.end():]
