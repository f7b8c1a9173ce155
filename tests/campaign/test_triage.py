"""No saved input vanishes between the engine and the report."""
import shutil
from contextlib import ExitStack

import pytest
from campaign.waiting import wait_until

from heapproof_cli.builder.checked import built
from heapproof_cli.campaign.folders import Folders
from heapproof_cli.campaign.resume import resume
from heapproof_cli.campaign.triage import Triage
from heapproof_cli.findings.store import Origin, Store
from heapproof_cli.target.options import Options
from heapproof_cli.target.resolve import resolve

SOURCE = """
#include <assert.h>
#include <stdlib.h>
static _Alignas(16) char shared[64];
void *target_malloc(size_t size)
{
    if (size > 100 && size < 200)
        abort();
    if (size == 300)
        abort();
    assert(size != 64);
    return size == 64 ? shared : size >> 20 ? NULL : malloc(size);
}
"""


@pytest.fixture(scope="module")
def variants(tmp_path_factory):
    source = tmp_path_factory.mktemp("triage") / "heap.c"
    source.write_text(SOURCE + "#ifdef NDEBUG\nint is_release;\n#endif\n")
    with built(resolve([str(source)], Options())) as build:
        yield build.variants


@pytest.fixture
def start(variants, tmp_path):
    def make(*accepted):
        folders = Folders(tmp_path)
        folders.create()
        store = Store(tmp_path, Origin("heap.c", ""), frozenset(accepted))
        triage = Triage(variants, folders, store, lambda *_: None)
        stack.callback(triage.drop_job)
        return triage

    with ExitStack() as stack:
        yield make


def save(triage, rule, number, text, build="default"):
    """All get one signature, as they may in an engine."""
    path = triage.folders.unconfirmed_inputs / build / f"{rule}.1.{number}.1-1.raw"
    triage.folders.put(path, text.encode())
    return path


def finish(triage, wanted=lambda _: True):
    wait_until(lambda: not triage.advance(wanted))
    triage.close()
    return triage.store


def test_a_new_place_goes_before_many_sightings_of_a_known_one(start):
    triage = start()
    for size in range(101, 140):
        save(triage, "assertion", 1, f"malloc {size}")
    save(triage, "assertion", 2, "malloc 8\nmalloc 300")
    store = finish(triage, triage.is_new)
    [finding] = store.findings
    assert "heap.c:8 " in finding.message and "heap.c:10 " in finding.also[0].message
    assert triage.tried["assertion"] == 2 and not triage.folders.unconfirmed_inputs.exists()


def test_an_input_without_a_turn_is_listed_and_left_for_the_next_campaign(start):
    triage = start()
    save(triage, "assertion", 1, "malloc 300")
    assert finish(triage, lambda _: False).findings == []
    [text] = triage.left_over()
    assert text.startswith("assertion at ") and text.endswith("heap.c:10 in target_malloc")
    assert len(finish(start()).findings) == 1


def test_what_never_replays_is_kept_beside_a_finding_unless_it_is_from_older_code(start):
    save(start(), "corrupted", 1, "malloc 8")
    triage = start()
    save(triage, "overlap", 1, "malloc 8")
    save(triage, "assertion", 1, "malloc 300")
    store = finish(triage)
    assert [each.rule for each in store.findings + store.unconfirmed] == ["assertion", "overlap"]


def test_an_accepted_assertion_hides_no_bug_of_the_release_build(start):
    triage = start()
    save(triage, "overlap", 2, "malloc 64\nmalloc 64", "release")
    [assertion] = finish(triage).findings
    triage = start(assertion.name)
    save(triage, "overlap", 2, "malloc 64\nmalloc 64", "release")
    assert [(each.rule, each.build) for each in finish(triage).findings] == [("overlap", "release")]


def test_resuming_lists_a_name_once(start, tmp_path):
    triage = start()
    save(triage, "assertion", 1, "malloc 300")
    finish(triage)
    shutil.copytree(tmp_path / "findings/crash-1", tmp_path / "findings/crash-2")
    triage = start()
    resume(triage)
    assert len(triage.store.findings) == 1 and triage.store.fixed == []
