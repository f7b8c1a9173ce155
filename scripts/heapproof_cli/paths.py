"""Where the project's own files and the user's cache are."""
import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ALLOCATOR = ROOT / "allocator"
CORPUS = ROOT / "corpus"
FUZZ = ROOT / "fuzz"
PROOFS = ROOT / "proofs"
# Each path into fuzz/ is named once: here, or in the lists of builder/harness.py.
PUBLIC_HEADERS = FUZZ / "include"
ATTACH = FUZZ / "system/linking/attach.sh"
COMPILE_FOR_THREADS = FUZZ / "system/threads/compile.sh"
SIMULATED = ATTACH.with_name("simulated.txt")
EDIT_SWITCH = FUZZ / "run/edit_switch.h"
LAB_FILES = FUZZ / "adapters/lab"
OWN_ADAPTERS = FUZZ / "adapters"


def cache_dir() -> Path:
    chosen = os.environ.get("HEAPPROOF_CACHE")
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "heapproof"
    return Path(chosen or usual).absolute()


def shown_path(path: str | Path) -> str:
    """Relative, if it lies below the current folder. Places are compared by it, so a file that is
    reached through `..` gets the same name as otherwise."""
    path = os.path.realpath(path) if os.pardir in Path(path).parts else path
    relative = os.path.relpath(path)
    return str(path) if relative.startswith("..") else relative
