"""Finds the programs that heapproof launches, and names the Debian package of a missing one."""
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .errors import CannotRun
from .machine import PROCESSOR, machine
from .paths import ROOT

OLDEST_CLANG = 14
PROVERS = ("frama-c", "why3", "z3", "cvc5")
UNPACKED_PROVERS = "/opt/heapproof/provers"  # by scripts/setup, where Debian has no Frama-C 25


@dataclass(frozen=True)
class Tool:
    package: str
    own: tuple[str, ...] = ()  # variables that name this tool: a wrong value is an error
    shared: tuple[str, ...] = ()  # may be set for gcc or a cross build: a wrong value is skipped
    question: tuple[str, ...] = ("--version",)
    answer: str = ""  # what a fitting program prints; {major} is the chosen clang's version
    fitting: str = ""  # the same, in words

    @property
    def follows_clang(self) -> bool:
        return "{major}" in self.package


def llvm(*own: str, question: tuple[str, ...] = ("--version",)) -> Tool:
    return Tool("llvm-{major}", own, (), question, r"LLVM version {major}\.", "of LLVM {major}")


def binutil(variable: str) -> Tool:
    return Tool("binutils", (), (variable,), ("--help",),
                "supported targets:.* {machine.object_format}")


FOR_THIS_MACHINE = r".*\nTarget: {machine.name}\S*-linux"
TOOLS = {
    "clang": Tool("clang", ("CLANG",), ("CC", "CXX"), answer=r"clang version " + FOR_THIS_MACHINE,
                  fitting=f"a clang for {PROCESSOR} Linux, version {OLDEST_CLANG} or later"),
    "clang++": Tool("clang-{major}", (), ("CXX",),
                    answer=r"clang version {major}\." + FOR_THIS_MACHINE),
    "llvm-cov": llvm("LLVM_COV"),
    "llvm-profdata": llvm("LLVM_PROFDATA", question=("merge", "--version")),
    # Any version reads any clang's debug information. ASan also takes an addr2line.
    "llvm-symbolizer": Tool("llvm-{major}", ("LLVM_SYMBOLIZER",), ("ASAN_SYMBOLIZER_PATH",),
                            answer="llvm-symbolizer", fitting="an llvm-symbolizer"),
    "afl-clang-fast": Tool("afl++", question=("-h",)),
    "afl-clang-fast++": Tool("afl++", question=("-h",)),
    "afl-fuzz": Tool("afl++", question=("-h",)),
    "nm": binutil("NM"),
    "objcopy": binutil("OBJCOPY"),
    "objdump": binutil("OBJDUMP"),
    "c++filt": Tool("binutils"),
    "readelf": Tool("binutils", (), ("READELF",), answer="GNU readelf"),
    "frama-c": Tool("frama-c-base", ("FRAMAC",), question=("-no-autoload-plugins", "--version")),
    "why3": Tool("why3", ("WHY3",)),
    "z3": Tool("z3", ("Z3",)),
    "cvc5": Tool("cvc5", ("CVC5",)),
    "rustc": Tool("rustc", ("RUSTC",)),
    "cargo": Tool("cargo", ("CARGO",)),
    "gcc": Tool("gcc"),
    "git": Tool("git"),
    "make": Tool("make"),
    "parallel": Tool("parallel"),
    "setpriv": Tool("util-linux"),
    "ssh": Tool("openssh-client", question=("-V",)),
}
PACKAGE_OF_MODULE = {
    "jinja2": "python3-jinja2",
    "rich": "python3-rich",
    "argcomplete": "python3-argcomplete",
    "build_manpages": "python3-argparse-manpage",
}


class Missing(CannotRun):
    def __init__(self, what: str, remedy: str, package: str = "") -> None:
        super().__init__(f"{what} is missing: {remedy}")
        self.remedy = remedy
        self.package = package


def missing(what: str, package: str) -> Missing:
    return Missing(what, f"install the Debian package {package}", package)


@cache
def reply(program: str, *question: str) -> str:
    """Empty if the program does not start."""
    try:
        return subprocess.run(
            [program, *question], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, errors="replace", env=os.environ | {"LC_ALL": "C"},
        ).stdout
    except OSError:
        return ""


def output_of(name: str, *arguments: str | Path, given: str = "", may_fail: bool = False) -> str:
    """Of a program of TOOLS, with that text for its input. Raises CannotRun if it fails."""
    done = subprocess.run([require(name), *arguments], input=given.encode(), capture_output=True,
                          env=os.environ | {"LC_ALL": "C"})
    if done.returncode != 0 and not may_fail:
        raise CannotRun(f"{name} failed:\n{done.stderr.decode(errors='replace')}".strip())
    return os.fsdecode(done.stdout)


def major_version(clang: str) -> int:
    version = re.search(r"clang version (\d+)", reply(clang, "--version"))
    return int(version[1]) if version else 0


def clang_major() -> int:
    return major_version(require("clang"))


def fits(name: str, program: str) -> bool:
    tool = TOOLS[name]
    if not tool.answer:
        return True
    answer = tool.answer.format(major=clang_major() if tool.follows_clang else 0, machine=machine())
    if not re.search(answer, reply(program, *tool.question)):
        return False
    # AFL++'s compilers call themselves clang, and instrument all that they see.
    if name.startswith("clang") and Path(program).name.startswith("afl-"):
        return False
    return name != "clang" or major_version(program) >= OLDEST_CLANG


def named_by(variable: str, name: str) -> list[str]:
    """A value may be a path with spaces, or a command such as `ccache clang -O2`."""
    value = os.environ.get(variable, "")
    words = [value, *value.split()]
    if name == "clang" and variable == "CXX":
        words = ["clang".join(word.rsplit("clang++", 1)) for word in words if "clang++" in word]
    return words


def usual_places(name: str) -> Iterator[str]:
    if name.startswith("afl-") and os.environ.get("AFL_PATH"):
        yield os.path.join(os.environ["AFL_PATH"], name)
    if name in PROVERS:  # before PATH, whose Why3 may not go with this Frama-C
        yield os.path.join(os.environ.get("HEAPPROOF_PROVERS") or UNPACKED_PROVERS, "bin", name)
    if TOOLS[name].follows_clang:
        yield str(Path(require("clang")).resolve().with_name(name))
        yield f"{name}-{clang_major()}"
    yield name
    if name == "clang":
        numbered = {file.name for folder in os.get_exec_path()
                    for file in Path(folder).glob("clang-[0-9][0-9]")}
        yield from sorted(numbered, reverse=True)


def first_fitting(name: str, candidates: Iterable[str]) -> str | None:
    # Absolute, since tools run in other folders; not resolved, since a link's name picks the tool.
    found = (os.path.abspath(path) for word in candidates if (path := shutil.which(word)))
    return next((path for path in found if fits(name, path)), None)


@cache
def require(name: str) -> str:
    """The path of a program of TOOLS. Raises CannotRun if there is none."""
    tool = TOOLS[name]
    major = clang_major() if tool.follows_clang else 0
    for variable in filter(os.environ.get, tool.own):
        if found := first_fitting(name, named_by(variable, name)):
            return found
        wanted = tool.fitting.format(major=major) or "a program"
        raise CannotRun(f"{variable}={os.environ[variable]} is not {wanted}: change or unset it")
    named = [word for variable in tool.shared for word in named_by(variable, name)]
    if found := first_fitting(name, named) or first_fitting(name, usual_places(name)):
        return found
    if name in PROVERS:
        raise Missing(name, f"run {shlex.quote(str(ROOT / 'scripts/setup'))} prove")
    raise missing(name, tool.package.format(major=major))
