"""The traces of the findings alone, for a project to commit."""
import hashlib
import os
from pathlib import Path

from ..output import write_whole
from .model import Finding

REGRESSIONS = "regressions"


def write_regressions(out: Path, findings: list[Finding]) -> None:
    """Each is named for its content, so the traces of many campaigns can share a folder."""
    for finding in findings:
        traces = [(finding.rule, "trace.txt"), *((each.rule, each.trace) for each in finding.also)]
        for rule, name in traces:
            if (trace := out / finding.folder / name).is_file():
                text = trace.read_text(errors="replace")
                digest = hashlib.sha256(text.encode()).hexdigest()[:8]
                (out / REGRESSIONS).mkdir(exist_ok=True)
                if not os.path.lexists(path := out / REGRESSIONS / f"{rule}-{digest}.txt"):
                    write_whole(path, text, within=out)
