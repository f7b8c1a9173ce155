"""Shows a call that stops, and goes on later, at the lines where each part of it happens."""
from dataclasses import replace
from pathlib import Path

from .model import GOES_ON, Place, Step


def with_stops(steps: list[Step], places: dict[int, Place | None]) -> list[Step]:
    """The harness gives a call with its result where it begins, and each stop as a step. Here a
    stop becomes part of its line, and the result moves to the line at which the call returns."""
    shown: list[Step] = []
    latest: dict[int, int] = {}  # for each call, the place in `shown` of its latest line
    for step in steps:
        at = latest.get(step.number)
        if step.op == "stopped":
            if at is not None:
                place = places.get(step.address)
                line = f" at {Path(place.file).name}:{place.line}" if place else ""
                shown[at] = replace(shown[at], stop=f"{step.where}{line}", stopped_at=place)
            continue
        if step.op == GOES_ON and at is not None and shown[at].has_result:
            call = shown[at]
            shown[at] = Step(GOES_ON, call.number, 0, 0, call.text, stop=call.stop,
                             stopped_at=call.stopped_at)
            step = replace(call, text=step.text, stop="", stopped_at=None)
        if step.is_call or step.op == GOES_ON:
            latest[step.number] = len(shown)
        shown.append(step)
    return shown
