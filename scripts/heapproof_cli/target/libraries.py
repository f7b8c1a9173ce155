"""The installed allocators that have a name."""
import subprocess
from dataclasses import dataclass
from pathlib import Path

from ..tools import missing, require

# jemalloc and scudo have more static thread-local state than dlopen allows by default.
LIBRARY_ENVIRONMENT = {"GLIBC_TUNABLES": "glibc.rtld.optional_static_tls=16384"}


@dataclass(frozen=True)
class KnownLibrary:
    file: str
    package: str
    prefix: str | None = None


LIBRARIES = {
    "glibc": KnownLibrary("libc.so.6", "libc6"),
    "jemalloc": KnownLibrary("libjemalloc.so.2", "libjemalloc2"),
    "mimalloc": KnownLibrary("libmimalloc.so.2", "libmimalloc2.0"),
    "tcmalloc": KnownLibrary("libtcmalloc_minimal.so.4", "libtcmalloc-minimal4"),
    "scudo": KnownLibrary("libclang_rt.scudo_standalone-{machine}.so", "libclang-rt-dev"),
    "avutil": KnownLibrary("libavutil.so.57", "libavutil57", prefix="av_"),
}


def installed_file(name: str, bits: int) -> Path | None:
    """Where the compiler would find it."""
    command = [require("clang"), f"-m{bits}", f"-print-file-name={name}"]
    path = Path(subprocess.run(command, capture_output=True, text=True).stdout.strip())
    return path.resolve() if path.is_absolute() and path.is_file() else None


def find_library(name: str, bits: int) -> Path:
    known = LIBRARIES[name]
    file = known.file.format(machine="x86_64" if bits == 64 else "i386")
    path = installed_file(file, bits) or installed_file(f"lib/linux/{file}", bits)
    if path is None:
        raise missing(file, known.package + (":i386" if bits == 32 else ""))
    return path
