"""The folders of a campaign under --out."""
import fcntl
import os
import shutil
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from ..errors import CannotRun


@dataclass(frozen=True)
class Folders:
    shown: Path  # as the user wrote it

    @property
    def out(self) -> Path:
        return self.shown.absolute()

    @property
    def corpus(self) -> Path:
        return self.out / "corpus"

    @property
    def suspects(self) -> Path:
        """Inputs that broke a rule and wait for triage. They outlast a campaign that is killed."""
        return self.out / ".suspects"

    @property
    def work(self) -> Path:
        return self.out / ".work"

    @property
    def seeds(self) -> Path:
        return self.work / "seeds"


@contextmanager
def claimed(out: Path) -> Iterator[Folders]:
    folders = Folders(out)
    try:
        folders.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise CannotRun(f"--out {out}: cannot make this folder ({error.strerror})") from error
    handle = os.open(folders.out, os.O_RDONLY)
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise CannotRun(f"another campaign is running in {out}: choose another --out") from error
        shutil.rmtree(folders.work, ignore_errors=True)
        for folder in (folders.corpus, folders.suspects, folders.seeds, folders.out / "findings"):
            folder.mkdir(parents=True, exist_ok=True)
        try:
            yield folders
        finally:
            shutil.rmtree(folders.work, ignore_errors=True)
    finally:
        os.close(handle)
