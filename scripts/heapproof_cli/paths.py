"""Where the project's own files and the user's cache are."""
import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ALLOCATOR = ROOT / "allocator"
CORPUS = ROOT / "corpus"
FUZZ = ROOT / "fuzz"
PROOFS = ROOT / "proofs"


def cache_dir() -> Path:
    chosen = os.environ.get("HEAPPROOF_CACHE")
    if chosen:
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "heapproof"
