"""Reads a file in the syntax of GNU parallel's --sshloginfile."""
import re
from dataclasses import dataclass
from pathlib import Path

from ...errors import CannotRun
from ...text import lines_of_list

MOST_HOSTS = 200  # parallel holds five files open for each
MOST_JOBS = 1024

ENTRY = re.compile(r"(?:@(?P<groups>[^/]+)/?)?(?:(?P<cores>\d{1,9})/)?(?P<login>.*)")
# parallel would give up on all hosts for one that it cannot parse.
ADDRESS = re.compile(
    r"([^@]+@)?(\w[\w.-]*([:#]\w+)?|\[[\da-f:]+\]([:p.#]\w+)?|[\da-f]*:[\da-f]*:[\da-f:]*"
    r"([p.#]\w+)?)|:",
    re.ASCII | re.IGNORECASE,
)


@dataclass(frozen=True)
class Login:
    text: str  # [ssh command and options] [user[:password]@]host
    cores: int | None = None

    @property
    def name(self) -> str:
        """Without the password."""
        if self.text == ":":
            return "local"
        return re.sub(r"(^| )([^ @:]+):[^ @]*@(?=\S+$)", r"\1\2@", self.text)


def entries_in(line: str) -> list[str]:
    line = re.sub(r"(^|\s)#.*", "", line).replace("\t", " ")
    entries = re.sub(r"\\,|,,", "\n", line).split(",")
    return [entry.replace("\n", ",").strip() for entry in entries if entry.strip()]


def read_logins(path: Path) -> tuple[Login, ...]:
    logins: dict[str, Login] = {}
    groups_of: dict[str, set[str]] = {}
    chosen_groups: set[str] = set()
    for number, line in enumerate(lines_of_list(path, "hosts"), start=1):
        for match in filter(None, map(ENTRY.fullmatch, entries_in(line))):
            text, groups = match["login"].strip(), set((match["groups"] or "").split("+")) - {""}
            cores = int(match["cores"]) if match["cores"] else None
            if groups and not text and cores is None:
                chosen_groups |= groups
                continue
            if "\0" in text or not ADDRESS.fullmatch(text.rpartition(" ")[2]):
                raise CannotRun(f"{path}:{number}: expected [CORES/][ssh OPTION...] [USER@]HOST")
            if cores is not None and not 1 <= cores <= MOST_JOBS:
                raise CannotRun(f"{path}:{number}: {cores} cores are not from 1 to {MOST_JOBS}")
            if cores or text not in logins:
                logins[text] = Login(text, cores)
            groups_of.setdefault(text, {text}).update(groups)
    chosen = [logins[t] for t in logins if not chosen_groups or groups_of[t] & chosen_groups]
    if not 1 <= len(chosen) <= MOST_HOSTS:
        raise CannotRun(f"--hosts {path}: it names {len(chosen)} hosts, not 1 to {MOST_HOSTS}")
    return tuple(chosen)
