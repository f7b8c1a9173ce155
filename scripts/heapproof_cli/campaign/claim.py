"""Takes --out for a campaign, unless another campaign or a file of the user's is in the way."""
import re
import shutil
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Iterator

from ..builder.workspace import locked
from ..costs.worst import TRACE_FILES
from ..errors import CannotRun
from ..findings.ci.files import CI_FILES
from ..findings.store import require_replaceable_findings
from ..output import make_folder, remove_results, require_folder, require_only
from .folders import Folders

RESULTS = ("summary.json", "report.html", *CI_FILES, *TRACE_FILES.values())
# All that a killed campaign may leave in .suspects and in .work, as patterns.
SHA1 = "[0-9a-f]{40}"
UNCONFIRMED_FILES = rf"[a-z-]+-{SHA1}|[a-z]+/[a-z-]+\.\d+\.\d+\.[\d-]+\.raw(\.partial)?"
WORK_FILES = (
    rf"seeds/(\d{{4,}}|{SHA1})|worker\d+\.[\w.-]+|afl-worker[\d-]+/.*|exchange|partial"
    r"|[a-z]+\.(prof(raw|data)|blocks)|tmp\w{8}/((draft|whole)/.*|former\.txt)"
    r"|bundle\.tar\.gz|logins|tmp/sshlogin/.*"
)


def make_way(out: Path) -> None:
    """Removes an earlier campaign's results, and refuses if this one would harm a user's file.
    The corpus may hold any, since the engines only add to it."""
    folders = Folders(out)
    remove_results(out, RESULTS)
    require_folder(out / folders.corpus.name)
    require_replaceable_findings(out)
    require_only(out / folders.unconfirmed_inputs.name, UNCONFIRMED_FILES)
    copied = [re.escape(f"seeds/{file.name}") for file in folders.corpus.glob("*")
              if not re.fullmatch(SHA1, file.name)]
    require_only(out / folders.work.name, "|".join([WORK_FILES, *copied]))


@contextmanager
def reserved(out: Path) -> Iterator[Folders]:
    """No other campaign runs there meanwhile."""
    make_folder(out)
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(out))
        except BlockingIOError as error:
            raise CannotRun(f"another campaign is running in {out}: use another --out") from error
        yield Folders(out)


@contextmanager
def claimed(out: Path) -> Iterator[Folders]:
    """Ready for one campaign."""
    with reserved(out) as folders:
        make_way(out)
        shutil.rmtree(folders.work, ignore_errors=True)
        try:
            yield folders
        finally:
            shutil.rmtree(folders.work, ignore_errors=True)
