"""The installed allocators that have a name."""
from dataclasses import dataclass
from pathlib import Path

from ..toolchain import installed_library, runtime_file, runtime_package
from ..tools import missing, reply


@dataclass(frozen=True)
class KnownLibrary:
    files: dict[str, str]  # by package: Debian 12's, then Debian 13's if it has another name
    prefix: str | None = None

    @property
    def package(self) -> str:
        """The one that this machine's apt has."""
        names = list(self.files)
        return next((name for name in names if reply("apt-cache", "madison", name)), names[0])


LIBRARIES = {
    "glibc": KnownLibrary({"libc6": "libc.so.6"}),
    "jemalloc": KnownLibrary({"libjemalloc2": "libjemalloc.so.2"}),
    "mimalloc": KnownLibrary({"libmimalloc2.0": "libmimalloc.so.2",
                              "libmimalloc3": "libmimalloc.so.3"}),
    "tcmalloc": KnownLibrary({"libtcmalloc-minimal4": "libtcmalloc_minimal.so.4",
                              "libtcmalloc-minimal4t64": "libtcmalloc_minimal.so.4"}),
    "scudo": KnownLibrary({"libclang-rt-dev": "libclang_rt.scudo_standalone.so"}),
    "avutil": KnownLibrary({"libavutil57": "libavutil.so.57", "libavutil59": "libavutil.so.59"},
                           prefix="av_"),
}


def is_glibc(library: Path) -> bool:
    return library.name.startswith("libc.so")


def find_library(name: str, bits: int) -> Path:
    known = LIBRARIES[name]
    if name == "scudo":  # it comes with the chosen clang, for both word sizes
        if path := runtime_file("scudo_standalone", ".so", bits):
            return path
        raise missing(known.files[known.package], runtime_package())
    for file in known.files.values():
        if path := installed_library(file, bits):
            return path
    raise missing(known.files[known.package], known.package + (":i386" if bits == 32 else ""))
