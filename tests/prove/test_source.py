"""What --source takes the user's folder for."""
import shutil

import pytest

from heapproof_cli.paths import PROOFS, ROOT
from heapproof_cli.prove.tree import Tree


@pytest.fixture
def copy(tmp_path):
    for part in ("allocator", "proofs"):
        shutil.copytree(ROOT / part, tmp_path / "copy" / part)
    for name in ("allocator/heap/bins.h", "proofs/heap/model.h"):
        (tmp_path / "copy" / name).write_text("edited")
    return tmp_path / "copy"


@pytest.mark.parametrize("given, code_edited, proofs_edited", [
    (".", True, True),
    ("allocator", True, False),
    ("allocator/heap", True, False),
    ("proofs", False, True),
])
def test_each_kind_of_copy(copy, tmp_path, given, code_edited, proofs_edited):
    tree = Tree(ROOT, copy / given, tmp_path / "stage")
    assert (tree.read("allocator/heap/bins.h") == "edited") == code_edited
    assert (tree.read("proofs/heap/model.h") == "edited") == proofs_edited
    assert tree.edited() == ["allocator/heap/bins.h"] * code_edited
    assert "hp_malloc" in tree.read("allocator/include/heapproof/heap.h")


def test_a_deleted_file_is_not_filled_in_from_the_shipped_heap(copy, tmp_path):
    (copy / "allocator/heap/check.c").unlink()
    tree = Tree(ROOT, copy / "allocator/heap", tmp_path / "stage")
    assert not tree.glob("allocator/heap/check.c")


def test_the_cache_may_lie_inside_the_copy(copy):
    source = copy / "allocator/heap"
    (source / "cache/run").mkdir(parents=True)
    assert Tree(ROOT, source, source / "cache/run").edited() == ["allocator/heap/bins.h"]


def test_every_allocator_has_the_same_file_names_in_proofs():
    needed = {"plan.toml", "unit.c", "model.h", "contracts.h", "public.h", "clients.h"}
    optional = {"lemmas.h", "annotations.h", "trusted.h"}
    allocators = {path.name for path in (ROOT / "allocator").iterdir()} - {"include", "dropin"}
    assert {path.name for path in PROOFS.glob("[!.]*")} == allocators | {"common"}
    for allocator in allocators:
        # A file that has grown large includes the files in a folder of its own name.
        names = {path.name + ".h" * path.is_dir() for path in (PROOFS / allocator).iterdir()}
        assert needed <= names <= needed | optional, allocator
