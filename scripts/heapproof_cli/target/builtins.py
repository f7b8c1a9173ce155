"""This project's own allocators, as targets."""
from dataclasses import dataclass
from pathlib import Path

from ..errors import CannotRun
from ..paths import ALLOCATOR, OWN_ADAPTERS

AMALGAMATION = "hp_heap.c", "hp_heap.h"  # of `make amalgamation`


@dataclass(frozen=True)
class Builtin:
    folders: tuple[str, ...]  # of allocator/
    adapter: str  # its files in OWN_ADAPTERS start with this
    adapter_flags: tuple[str, ...] = ()  # kept apart, so that targets share the other objects
    flags: tuple[str, ...] = ()

    @property
    def adapter_sources(self) -> list[Path]:
        return sorted(OWN_ADAPTERS.glob(f"{self.adapter}*.c"))


BUILTINS = {
    "reference": Builtin(("heap",), "reference"),
    "first-fit": Builtin(("heap",), "reference", ("-DREFERENCE_FIT=HP_FIRST_FIT",)),
    "best-fit": Builtin(("heap",), "reference", ("-DREFERENCE_FIT=HP_BEST_FIT",)),
    "worst-fit": Builtin(("heap",), "reference", ("-DREFERENCE_FIT=HP_WORST_FIT",)),
    "arena": Builtin(("arena",), "arena"),
    "buddy": Builtin(("buddy",), "buddy"),
    "aligned": Builtin(("aligned", "heap"), "aligned"),
    "dropin": Builtin(("dropin",), "dropin", flags=("-DDROPIN_TARGET",)),
}


def is_amalgamation(folder: Path) -> bool:
    return (folder / AMALGAMATION[0]).is_file()


def library_files(builtin: Builtin, copy: Path | None) -> tuple[list[Path], Path]:
    """The allocator's sources, and its include folder. `copy` is the user's copy of the checkout,
    of allocator/ or of the allocator's own folder; what it lacks comes from ours."""
    tree = (copy or ALLOCATOR).absolute()
    tree = tree / "allocator" if (tree / "allocator").is_dir() else tree

    def folder(name: str, otherwise: Path) -> Path:
        return tree / name if (tree / name).is_dir() else otherwise

    own, *others = builtin.folders
    sources = sorted(folder(own, tree).glob("*.c"))
    if not sources:
        raise CannotRun(f"--source {copy}: it holds no copy of allocator/{own}")
    for name in others:
        sources += sorted(folder(name, ALLOCATOR / name).glob("*.c"))
    return sources, folder("include", ALLOCATOR / "include")
