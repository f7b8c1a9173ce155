"""The name of a finding, and the file in which a project lists the names that it accepts."""
import argparse
import hashlib
import re
from pathlib import Path

from ..errors import CannotRun
from ..tables import RULES
from ..text import lines_of_list
from .model import Finding, Place
from .source import lines_of

NAME = re.compile(r"(?P<rule>[a-z-]+):[\w+]+:[0-9a-f]{8}")


def identity_of(place: Place) -> str:
    """It stays the same when the file moves, or when other lines change."""
    lines = ["".join(line.split()) for line in lines_of(place.file)[:place.line]]
    if not lines:
        return f"{place.function} {Path(place.file).name}"
    return f"{place.function} {lines[-1]} {lines.count(lines[-1])}"


def name_of(finding: Finding) -> str:
    places = finding.places[:2 if finding.rule == "race" else 1]
    if places:
        words, facts = [place.function for place in places], sorted(map(identity_of, places))
    else:
        step = finding.step_at_fault
        called = [step.op] if step else []
        words = [suspect.function for suspect in finding.suspects[:1]] or called
        facts = [*words, *called, *sorted(finding.stimuli), *{finding.build} & {"threads"}]
    label = "+".join(sorted({re.sub(r"\W+", "_", word, flags=re.ASCII) for word in words if word}))
    digest = hashlib.sha256(ascii(facts).encode()).hexdigest()[:8]
    return f"{finding.rule}:{label or 'heap'}:{digest}"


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
