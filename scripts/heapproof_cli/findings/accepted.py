"""The name of a finding, and the file in which a project lists the names that it accepts."""
import argparse
import hashlib
import re
from dataclasses import replace
from pathlib import Path

from ..errors import CannotRun
from ..tables import RULES
from ..text import lines_of_list
from .model import LOOP, Finding, Place
from .source import lines_of

NAME = re.compile(r"(?P<rule>[a-z-]+):[\w+]+:[0-9a-f]{8}")


def identity_of(place: Place) -> str:
    """It stays the same when the file moves, or when other lines change."""
    lines = lines_of(place.file)[:place.line]
    if not lines:
        return f"{place.function} {Path(place.file).name}"
    # Equal lines are told apart by their order within the function.
    head = re.compile(rf"\b{re.escape(place.function)}\s*\(")
    start = max((number for number, line in enumerate(lines) if head.search(line)), default=0)
    texts = ["".join(line.split()) for line in lines[start:]]
    return f"{place.function} {texts[-1]} {texts.count(texts[-1])}"


def name_of(finding: Finding, blamed: Place | None = None) -> str:
    """A finding's identity: its rule, its line, and what it takes to break the rule there. Many
    bugs can end on one line, and they mostly differ in the calls and stimuli that they need.
    `blamed` is the line of a finding that has no place, since the model noticed it."""
    places = finding.noticed_at
    if finding.rule == "max-steps":  # its line is just one of a loop's
        places = [replace(place, line=0) for place in places]
    needed = finding.triggers if finding.fatal or not places else finding.stimuli
    facts = [] if finding.is_race else sorted(needed)
    if finding.kind == "regression":  # it holds against one earlier version, on one workload
        facts += [*finding.environment, *(step.text for step in finding.steps if step.op == LOOP)]
    called = [step.op for step in [finding.step_at_fault] if step]
    if not places:
        places = [blamed] if blamed else []
        facts += [*called, *{finding.build} & {"threads"}]
    words = [place.function for place in places] or called
    label = "+".join(sorted({re.sub(r"\W+", "_", word, flags=re.ASCII) for word in words if word}))
    digest = hashlib.sha256(ascii(sorted(map(identity_of, places)) + facts).encode()).hexdigest()
    return f"{finding.rule}:{label or 'heap'}:{digest[:8]}"


def add_accept_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--accept", type=Path, metavar="FILE",
                        help="a list of known findings, one name a line, which do not fail the run")


def read_accepted(file: Path | None) -> frozenset[str]:
    if file is None:
        return frozenset()
    names = set()
    for number, line in enumerate(lines_of_list(file, "accepted findings"), start=1):
        if not (name := line.partition("#")[0].strip()):
            continue
        match = NAME.fullmatch(name)
        if not match or match["rule"] not in RULES:
            raise CannotRun(f"{file}:{number}: {name[:80]!r} is not the name of a finding, such as "
                            "overlap:split:1f0c93ab; a comment starts with #")
        names.add(name)
    return frozenset(names)
