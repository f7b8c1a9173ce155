"""heapproof doctor. It imports nothing that may be missing."""
import argparse
import importlib.metadata
import importlib.util
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from .. import VERSION
from ..errors import CannotRun, Exit
from ..paths import ROOT, cache_dir
from ..prove.runner import frama_c_release
from ..target.libraries import LIBRARIES, find_library
from ..toolchain import afl_file, installed_file, require_runtime
from ..tools import PACKAGE_OF_MODULE, TOOLS, Missing, clang_major, missing, reply, require

Found = tuple[str, object]  # its version, and where it is


@dataclass(frozen=True)
class Need:
    name: str
    package: str  # that goes with Debian's default clang
    find: Callable[[], Found]


def program(name: str) -> Need:
    def find() -> Found:
        path = require(name)
        number = re.compile(r"\d+(\.\d+)+\w*|\b20\d{6}\b")
        question = TOOLS[name].question
        version = number.search(reply(path, *question)) or number.search(reply(path, "--version"))
        if version is None:
            raise CannotRun(f"{path} does not tell its version: does it run?")
        if name == "frama-c":
            frama_c_release(version[0])
        return version[0], path

    return Need(name, TOOLS[name].package.removesuffix("-{major}"), find)


def module(name: str) -> Need:
    package = PACKAGE_OF_MODULE[name]

    def find() -> Found:
        spec = importlib.util.find_spec(name)
        if spec is None:
            raise missing(name, package)
        return importlib.metadata.version(package.removeprefix("python3-")), spec.origin

    return Need(f"Python's {name}", package, find)


def link_file(name: str, package: str) -> Need:
    def find() -> Found:
        if path := installed_file(name, 64):
            return "", path
        raise missing(name, package)

    return Need(name, package, find)


def runtime(bits: int) -> Found:
    return str(clang_major()), require_runtime(bits)


def library(name: str) -> Found:
    return "", find_library(name, 64)


def writable_cache() -> Found:
    try:
        cache_dir().mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=cache_dir()).close()
    except OSError as error:
        raise CannotRun(f"{cache_dir()}: {error.strerror}; set HEAPPROOF_CACHE") from error
    return "", cache_dir()


def programs(names: str) -> list[Need]:
    return [program(name) for name in names.split()]


ESSENTIAL = {
    "every command": [Need("cache", "", writable_cache), program("clang"), module("rich")],
    "fuzz, replay, compare and build": [
        Need("sanitizers", "libclang-rt-dev", partial(runtime, 64)),
        link_file("libc.so", "libc6-dev"), link_file("libstdc++.so", "g++"),
        *programs("clang++ llvm-cov llvm-profdata llvm-symbolizer"),
        *programs("nm objcopy objdump readelf setpriv make"),
        module("jinja2"),
    ],
}
OPTIONAL = {
    "--engine afl": [*programs("afl-fuzz afl-clang-fast"),
                     Need("AFL++'s driver", "afl++", lambda: ("", afl_file("libAFLDriver.a")))],
    "prove": programs("frama-c why3 z3 cvc5 gcc"),
    "--bits 32, and the 2002 malloc lab": [Need("32-bit", "g++-multilib", partial(runtime, 32))],
    "Rust targets": programs("rustc cargo"),
    "--hosts": programs("parallel ssh"),
    "installed allocators as targets": [Need(name, "", partial(library, name))
                                        for name in LIBRARIES],
    "shell completion": [module("argcomplete")],
}


def examine(need: Need) -> tuple[bool, str]:
    """Prints its row. Returns whether it is there, and the package that would bring it."""
    try:
        version, place = need.find()
    except Missing as error:
        # The error names clang's package if clang is needed to look for this one.
        package = need.package if error.package == TOOLS["clang"].package else error.package
        remedy = f"install {package}" if package else error.remedy
        print(f"  {need.name:22}{'missing':10}{remedy}")
        return False, package
    except CannotRun as error:
        print(f"  {need.name:22}{'unusable':10}{error}")
        return False, ""
    print(f"  {need.name:22}{version or 'found':9} {place}")
    return True, ""


def examine_all(groups: dict[str, list[Need]], remark: str) -> tuple[bool, list[str]]:
    results = []
    for title, needs in groups.items():
        print(f"\n{title}{remark}")
        results += [examine(need) for need in needs]
    return all(found for found, _ in results), sorted({name for _, name in results if name})


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exits with 2 if anything is missing that is not marked optional."


def run(args: argparse.Namespace) -> Exit:
    print(f"heapproof {VERSION} in {ROOT}")
    is_ready, needed = examine_all(ESSENTIAL, "")
    _, wanted = examine_all(OPTIONAL, " (optional)")
    print("\nall that is needed is there" if is_ready else "\nnot ready")
    if needed:
        print(f"needed:    sudo apt-get install {' '.join(needed)}")
    if extras := [name for name in wanted if name not in needed]:
        print(f"optional:  sudo apt-get install {' '.join(extras)}")
    return Exit.CLEAN if is_ready else Exit.CANNOT_RUN
