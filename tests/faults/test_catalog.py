"""The planted faults stay in step with the allocators that they are planted in."""
import subprocess

import pytest

from faults import catalog

INCLUDE = catalog.HERE.parents[1] / "fuzz" / "include"


def test_every_row_has_a_fault():
    assert {fault.row for fault in catalog.faults()} == set(catalog.ROWS)


def test_every_fault_is_distinct():
    variants = catalog.allocators() + catalog.faults()
    assert len({variant.name for variant in variants}) == len(variants)
    assert len({variant.source() for variant in variants}) == len(variants)


def test_an_edit_that_no_longer_applies_is_an_error():
    stale = catalog.Variant("stale", catalog.HERE / "tags", (), edits=(("no such text", ""),))
    with pytest.raises(ValueError, match="occurs 0 times"):
        stale.source()


@pytest.mark.parametrize("allocator", catalog.allocators(), ids=lambda variant: variant.name)
def test_every_fault_compiles(allocator, tmp_path):
    sources = []
    for fault in catalog.faults():
        if fault.folder == allocator.folder:
            fault.write(tmp_path / fault.name)
            sources.append(tmp_path / fault.name / allocator.file.name)
    standard = "-std=c11" if allocator.file.suffix == ".c" else "-std=c++17"
    subprocess.run(["clang", standard, "-fsyntax-only", f"-I{INCLUDE}", *sources], check=True)
