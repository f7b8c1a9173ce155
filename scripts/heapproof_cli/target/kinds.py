"""How a lab's hand-in, a prebuilt library and Rust differ from a target in C or C++."""
from dataclasses import dataclass
from pathlib import Path

from ..paths import LAB_FILES
from .lab import Lab
from .objects import RUST_LABEL
from .rust import RustCode
from .target import Target


@dataclass(frozen=True, kw_only=True)
class HandIn(Target):
    may_need_adapter = False
    harness_headers = (*Target.harness_headers, LAB_FILES)
    timing_flags = ()  # the lab's Makefile keeps the assertions

    lab: Lab

    @property
    def description(self) -> list[tuple[str, str]]:
        lines = [("target", f"{self.name} ({self.bits}-bit, malloc lab {self.lab.generation})")]
        if self.bits == 32 and not self.options.bits:
            lines.append(
                ("assumed", "-m32, as in that lab's Makefile; if yours differs, use --bits 64"))
        return [*lines, *self.remarks]

    @property
    def known_alignment(self) -> int:
        return self.lab.alignment

    def profile_members(self, prefix: str) -> dict[str, int]:
        return {
            "lab_heap_limit": self.lab.heap_limit,
            "frees_null": self.lab.frees_null,
            "machine.allows_misaligned_access": True,  # as the lab's driver does
            "has_fresh_pages": False,
            "sets_errno": False,
        }


@dataclass(frozen=True, kw_only=True)
class Library(Target):
    may_need_adapter = False
    # jemalloc and scudo have more static thread-local state than dlopen allows by default.
    environment = {"GLIBC_TUNABLES": "glibc.rtld.optional_static_tls=16384"}

    library: Path

    @property
    def has_coverage(self) -> bool:
        return False

    def profile_members(self, prefix: str) -> dict[str, int]:
        return {
            "calls_outside": True,
            "machine.may_pause": False,  # it may spin, unseen, on a paused thread's lock
            "machine.asks_page_size": False,  # it may have been built for one size of page
            "sets_errno": prefix == "",  # POSIX demands it of a replacement for libc's malloc
        }


@dataclass(frozen=True, kw_only=True)
class RustTarget(Target):
    """It may have sources in C too. All the Rust becomes its last unit."""

    rust: RustCode

    @property
    def units(self) -> list[Path]:
        return [*self.sources, self.rust.named[0]]

    @property
    def labels(self) -> list[str]:
        return [*super().labels, RUST_LABEL]

    @property
    def source_files(self) -> list[Path]:
        return [*self.sources, *self.rust.sources]
