"""SARIF 2.1.0, with what GitHub's code scanning asks for besides."""
import json
import os
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ... import VERSION
from ...tables import KINDS
from ...text import printable
from ..model import Finding, Place
from ..terminal import finding_text
from .locate import Locator
from .suite import Case, Suite

SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
Json = dict[str, Any]


def message(text: str) -> Json:
    """In a message, {0} would be a placeholder and [a](b) a link."""
    return {"text": printable(text).replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def location(place: Place, locator: Locator) -> Json:
    relative = locator.within_repository(place)
    artifact = (
        {"uri": quote(os.fsencode(relative)), "uriBaseId": "SRCROOT"}
        if relative
        else {"uri": Path(place.file).resolve().as_uri()}
    )
    return {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": place.line}}}


def result(finding: Finding, case: Case, target: str, locator: Locator) -> Json:
    place = locator.place_of(finding)
    related = {other: str(other) for other in finding.places}
    related |= {suspect.place: f"{suspect} {suspect.why}" for suspect in finding.suspects}
    others = [other for other in related if other.line and other != place]
    return {
        "ruleId": finding.kind,
        "level": "error" if finding.fails else "note",
        "partialFingerprints": {"heapproofName/v1": finding.name},
        "message": message(finding_text(finding, case.hint)),
        "locations": [location(place, locator)],
        "relatedLocations": [
            location(other, locator) | {"id": number, "message": message(related[other])}
            for number, other in enumerate(others, start=1)
        ],
        "properties": {"target": printable(target), "name": printable(case.name),
                       "rule": finding.rule},
    }


def sarif_run(suite: Suite, locator: Locator | None) -> Json:
    """A target that does not build has no locator, and no findings."""
    notifications = [
        {"level": "error" if case.error else "warning",
         "message": message(f"{suite.target}: {case.name}: {case.error or case.skipped}")}
        for case in suite.cases
        if case.error or case.skipped
    ]
    invocation = {
        "executionSuccessful": not any(case.error for case in suite.cases),
        "toolExecutionNotifications": notifications,
    }
    if locator is None:
        return {"invocations": [invocation], "results": []}
    return {
        "originalUriBaseIds": {"SRCROOT": {"uri": locator.root.as_uri().removesuffix("/") + "/"}},
        "invocations": [invocation],
        "results": [
            result(finding, case, suite.target, locator)
            for case in suite.cases
            for finding in case.findings
            if not finding.accepted  # GitHub ignores suppressions, and would keep it open
        ],
    }


def rule(kind: str, description: str) -> Json:
    sentence = {"text": f"{description}."}
    help_text = "The message lists the calls that show it, and the command that runs them again."
    return {"id": kind, "shortDescription": sentence, "fullDescription": sentence,
            "help": {"text": help_text}}


def sarif_text(runs: list[Json]) -> str:
    """As one run, since GitHub takes only one of each tool from a file."""
    rules = [rule(kind, description) for kind, description in KINDS.items()]
    joined: Json = {"tool": {"driver": {"name": "heapproof", "version": VERSION, "rules": rules}}}
    for name in ("invocations", "results"):
        joined[name] = [entry for run in runs for entry in run[name]]
    bases = [run["originalUriBaseIds"] for run in runs if "originalUriBaseIds" in run]
    if bases and all(base == bases[0] for base in bases):
        joined["originalUriBaseIds"] = bases[0]
    return json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [joined]}, indent=1) + "\n"
