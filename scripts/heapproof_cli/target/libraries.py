"""The installed allocators that have a name."""
from dataclasses import dataclass
from pathlib import Path

from ..builder.toolchain import installed_file, runtime_file, runtime_package
from ..tools import missing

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
    "scudo": KnownLibrary("libclang_rt.scudo_standalone.so", "libclang-rt-dev"),
    "avutil": KnownLibrary("libavutil.so.57", "libavutil57", prefix="av_"),
}


def find_library(name: str, bits: int) -> Path:
    known = LIBRARIES[name]
    if name == "scudo":  # it comes with the chosen clang, for both word sizes
        path, package = runtime_file("scudo_standalone", ".so", bits), runtime_package()
    else:
        path = installed_file(known.file, bits)
        package = known.package + (":i386" if bits == 32 else "")
    if path is None:
        raise missing(known.file, package)
    return path
