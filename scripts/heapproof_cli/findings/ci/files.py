"""junit.xml and results.sarif in a folder."""
import json
from pathlib import Path
from xml.etree import ElementTree

from ...builder.programs import Programs
from ...output import write_whole
from .junit import junit_suite, junit_text
from .locate import Locator
from .sarif import sarif_run, sarif_text
from .suite import Suite

CI_FILES = JUNIT, SARIF = "junit.xml", "results.sarif"


def has_ci_files(folder: Path) -> bool:
    return (folder / JUNIT).exists() and (folder / SARIF).exists()


def write_ci_files(folder: Path, suite: Suite, programs: Programs | None = None) -> None:
    write_whole(folder / JUNIT, junit_text([junit_suite(suite)]))
    locator = Locator(programs) if programs else None
    write_whole(folder / SARIF, sarif_text([sarif_run(suite, locator)]))


def join_ci_files(folder: Path, parts: list[Path]) -> None:
    suites = [suite for part in parts for suite in ElementTree.parse(part / JUNIT).getroot()]
    runs = [run for part in parts for run in json.loads((part / SARIF).read_bytes())["runs"]]
    write_whole(folder / JUNIT, junit_text(suites))
    write_whole(folder / SARIF, sarif_text(runs))
