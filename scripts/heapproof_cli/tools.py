"""The programs that heapproof launches, and the Debian package of each."""
import shutil

from .errors import CannotRun

PACKAGE_OF = {
    "afl-clang-fast": "afl++",
    "afl-clang-fast++": "afl++",
    "afl-fuzz": "afl++",
    "clang": "clang",
    "clang++": "clang",
    "cvc5": "cvc5",
    "frama-c": "frama-c-base",
    "gcc": "gcc",
    "llvm-cov": "llvm",
    "llvm-profdata": "llvm",
    "llvm-symbolizer": "llvm",
    "objcopy": "binutils",
    "objdump": "binutils",
    "setpriv": "util-linux",
    "why3": "why3",
    "z3": "z3",
}


def missing(what: str, package: str) -> CannotRun:
    return CannotRun(f"{what} is missing: install the Debian package {package}")


def require(program: str) -> str:
    found = shutil.which(program)
    if found is None:
        raise missing(program, PACKAGE_OF[program])
    return found
