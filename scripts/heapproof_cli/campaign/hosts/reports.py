"""Merges what host.sh prints into this campaign's folders."""
import base64
import io
import re
import tarfile
import zlib
from pathlib import PurePosixPath

from ...status import STATUS, Totals, totals_from
from ..engines import keep_input, keep_stalled_input
from ..folders import Folders

REPORT = b"report "
UNCONFIRMED = re.compile(r"\.suspects/([a-z]+/[a-z-]+\.\d+\.\d+\.[\d-]+\.raw)")
STALLED = re.compile(r"\.suspects/([a-z]+)/stalled-\d+")


def unpack(line: bytes) -> dict[str, bytes]:
    """Empty for a report that the end of a connection cut short."""
    try:
        packed = io.BytesIO(base64.b64decode(line.removeprefix(REPORT)))
        with tarfile.open(fileobj=packed, mode="r:gz") as archive:
            return {
                entry.name.removeprefix("./"): file.read()
                for entry in archive
                if entry.isfile() and (file := archive.extractfile(entry))
            }
    except (ValueError, EOFError, OSError, tarfile.TarError, zlib.error):
        return {}


def merge_report(line: bytes, folders: Folders) -> tuple[int, list[Totals]]:
    """Returns the host's number of jobs, and the totals of each of its workers."""
    files = unpack(line)
    jobs, totals = files.pop("jobs", b""), files.pop("totals", b"")
    for name, content in files.items():
        if saved := UNCONFIRMED.fullmatch(name):
            folders.put(folders.unconfirmed_inputs / saved[1], content)
        elif stalled := STALLED.fullmatch(name):
            keep_stalled_input(folders, stalled[1], content)
        else:
            folder = PurePosixPath(name).parent.name
            keep_input(folders, content, is_crash=folder not in ("corpus", "queue"))
    starts = range(0, len(totals) - STATUS.size + 1, STATUS.size)
    return int(jobs or 0), [totals_from(totals, start) for start in starts]
