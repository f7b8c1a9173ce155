"""What the chosen clang needs around it: its runtimes, and AFL++'s."""
import os
import re
from pathlib import Path

from .machine import machine
from .tools import clang_major, missing, reply, require


def runtime_file(name: str, suffix: str, bits: int) -> Path | None:
    """Debian's builds put the machine in the file's name; LLVM's own put it in the folder's."""
    stem = f"libclang_rt.{name}"
    for file in (f"lib/linux/{stem}-{machine(bits).name}{suffix}", stem + suffix):
        if found := installed_file(file, bits):
            return found
    return None


def installed_file(name: str, bits: int, *flags: str) -> Path | None:
    """Where the compiler would find it."""
    path = Path(reply(require("clang"), f"-m{bits}", *flags, f"-print-file-name={name}").strip())
    return path.resolve() if path.is_absolute() and path.is_file() else None


def installed_library(name: str, bits: int) -> Path | None:
    """This machine's. A compiler's own sysroot may have another glibc, which would not load."""
    return installed_file(name, bits, "--sysroot=/")


def run_path_flags() -> list[str]:
    """A clang from outside the system may bring its own libstdc++, which programs must find."""
    folder = Path(require("clang")).resolve().parents[1] / "lib"
    return [f"-Wl,-rpath,{folder}"] if (folder / "libstdc++.so.6").exists() else []


def runtime_package() -> str:
    return f"libclang-rt-{clang_major()}-dev"


def require_runtime(bits: int) -> Path:
    runtime = runtime_file("asan", ".a", bits)
    if runtime is None:
        raise missing(f"the sanitizer runtime of clang {clang_major()}", runtime_package())
    if bits == 32 and not installed_file("libc.so", bits):
        raise missing("the 32-bit C library", "g++-multilib")
    return runtime


def afl_has_chosen_clang() -> bool:
    """afl-clang-fast works only with the clang that it was built for, 14 on Debian 12. Any other
    instruments by itself, so that one compiler still builds all programs of a target."""
    built_for = re.search(r"LLVM version (\d+)", reply(require("afl-clang-fast"), "-hh"))
    return built_for is not None and int(built_for[1]) == clang_major()


def afl_file(name: str) -> str:
    programs = Path(require("afl-fuzz")).resolve().parent
    for folder in (Path(os.environ.get("AFL_PATH") or programs), programs.parent / "lib/afl"):
        if (folder / name).is_file():
            return os.path.abspath(folder / name)
    raise missing(f"AFL++'s {name}", "afl++")


def afl_compiler(cxx: bool) -> list[str]:
    suffix = "++" if cxx else ""
    if afl_has_chosen_clang():
        return [require(f"afl-clang-fast{suffix}")]
    return [require(f"clang{suffix}"), "-fsanitize-coverage=trace-pc-guard"]


def afl_driver() -> list[str]:
    """Linker arguments for AFL++'s main() and runtime."""
    if afl_has_chosen_clang():
        return ["-fsanitize=fuzzer"]
    return [afl_file("libAFLDriver.a"), afl_file("afl-compiler-rt.o"),
            "-Xlinker", f"--dynamic-list={afl_file('dynamic_list.txt')}"]


def build_environment() -> dict[str, str]:
    """The user's AFL_ settings are meant for other builds. attach.sh reads the names of tools."""
    kept = {name: value for name, value in os.environ.items()
            if not name.startswith(("AFL_", "SIMULATED")) or name == "AFL_PATH"}
    tools = {name.upper(): require(name) for name in ("nm", "objcopy", "readelf")}
    return kept | tools | {"AFL_QUIET": "1", "AFL_DONT_OPTIMIZE": "1"}
