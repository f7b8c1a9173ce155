"""heapproof fuzz --against"""
import shutil
import subprocess
from pathlib import Path

import pytest

from heapproof_cli.costs.earlier import EarlierSources

LISTED, SLOTS = (Path(__file__).with_name(name) for name in ("listed.c", "slots.c"))
BRIEF = ("--inputs", 60, "--seed", 1)
NO_MERGING = ("    merge_with_next(before);\n", "")


def edited(source, place, *edits):
    text = source.read_text()
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    place.parent.mkdir(parents=True, exist_ok=True)
    place.write_text(text)
    return place


def git(folder, *words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    subprocess.run(["git", *identity, "-C", folder, *words], check=True, capture_output=True)


def test_a_refactoring_into_two_files_changes_no_result(heapproof, tmp_path):
    source = edited(LISTED, tmp_path / "src/heap.c")
    for words in (["init"], ["add", "src"], ["commit", "-m", "A heap"]):
        git(tmp_path, *words)
    text = source.read_text()
    start, end = text.index("static size_t room_for"), text.index("static void merge_with_next")
    source.write_text(f"{text[:start]}size_t room_for(size_t size);\n{text[end:]}")
    (tmp_path / "src/room.c").write_text(
        "#include <stddef.h>\nsize_t room_for(size_t size) { return (size + 31) & ~(size_t)15; }\n")
    run = heapproof("fuzz", "src", "--against", "HEAD", *BRIEF)
    assert run.status == 0 and "against HEAD: no result differs" in run.output
    assert run.summary["against"]["inputs"] > 50


@pytest.mark.parametrize("name", ["target/heap.c", "unshipped/heap.c", "link.c"])
def test_no_file_of_the_earlier_version_is_passed_over(tmp_path, name):
    old, new = tmp_path / "old", tmp_path / "new"
    for file in ("target/heap.c", "unshipped/heap.c"):
        edited(LISTED, new / file)
    (new / "link.c").symlink_to("target/heap.c")
    (new / "outward.h").symlink_to(tmp_path / "absent.h")
    (new / ".gitattributes").write_text("unshipped export-ignore\n")
    shutil.copytree(new, old, symlinks=True)
    for words in (["init"], ["add", "."], ["commit", "-m", "A heap"]):
        git(new, *words)
    edited(LISTED, new / name, NO_MERGING)
    index = (new / ".git/index").read_bytes()
    of_folder, of_revision = (EarlierSources(tmp_path / each) for each in ("a", "b"))
    of_folder.take_folder(old, [new / name])
    of_revision.take_revision("HEAD", [new / name])
    for earlier in (of_folder, of_revision):
        assert earlier.place_of(new / name).read_text() == LISTED.read_text()
        assert not earlier.place_of(new / "outward.h").is_symlink()
    assert (new / ".git/index").read_bytes() == index


def test_a_heap_that_stops_merging_is_a_regression(heapproof, tmp_path):
    source = edited(LISTED, tmp_path / "heap.c", NO_MERGING)
    run = heapproof("fuzz", source, "--against", LISTED, *BRIEF)
    [finding] = run.summary["findings"]
    names = [finding["name"], *finding["also_named"]]
    assert (run.status, finding["kind"]) == (1, "regression")
    assert any(name.startswith("more-memory:") for name in names)
    assert finding["suspects"][0]["function"] == "insert"
    assert heapproof("replay", run.out / "regressions", source).status == 1
    assert heapproof("replay", run.out / "regressions", LISTED).status == 0

    (tmp_path / "known.txt").write_text("\n".join(names))
    assert heapproof("replay", run.out / "regressions", source, "--accept", "known.txt").status == 0


def test_moved_addresses_are_no_regression_and_an_improvement_is_listed(heapproof, tmp_path):
    old = edited(SLOTS, tmp_path / "old/slots.c", ("SLOTS = 1024", "SLOTS = 512"))
    new = edited(SLOTS, tmp_path / "new/slots.c", ("&slots[used++]", "&slots[SLOTS - ++used]"))
    run = heapproof("fuzz", new, "--against", old.parent, *BRIEF)
    against = run.summary["against"]
    assert run.status == 0 and against["differing"] > 0
    assert [text.split(",")[0] for text in against["improvements"]] == ["fewer requests fail"]


@pytest.mark.parametrize("edit, rule", [
    (("SLOTS = 1024", "SLOTS = 700"), "more-failures"),
    (("    spare = slot->next;", "    for (spare = slot->next; slot->next; slot = slot->next)\n"
      "        slot->bytes[99] = 0;\n    slot = taken;"), "more-steps"),
])
def test_a_smaller_or_slower_heap_is_a_regression(heapproof, tmp_path, edit, rule):
    source = edited(SLOTS, tmp_path / "slots.c", edit,
                    ("*slot = spare;", "*slot = spare, *taken = slot;"))
    run = heapproof("fuzz", source, "--against", SLOTS, "--first", "--seed", 1)
    assert (run.status, run.summary["findings"][0]["rule"]) == (1, rule)


def test_memory_that_no_longer_goes_back_is_a_regression(heapproof, tmp_path):
    tags = LISTED.parents[1] / "faults/tags/tags.c"
    source = edited(tags, tmp_path / "tags.c", ("TRIM_ABOVE = 64", "TRIM_ABOVE = 640000"))
    run = heapproof("fuzz", source, "-DNDEBUG", "--against", tags, *BRIEF)
    assert [finding["rule"] for finding in run.summary["findings"]] == ["more-kept"]


def test_a_finding_of_both_versions_is_old_and_hides_no_new_one(heapproof, tmp_path):
    old = edited(SLOTS, tmp_path / "old/heap.c", ("count > SLOT || size > SLOT ? NULL : ", ""))
    same = heapproof("fuzz", edited(old, tmp_path / "heap.c"), "--against", old, *BRIEF)
    assert same.status == 0 and same.summary["old"] and ": old: " in same.output

    new = edited(old, tmp_path / "heap.c", ("used < SLOTS", "used <= SLOTS"))
    run = heapproof("fuzz", new, "--against", old, *BRIEF)
    assert run.status == 1 and run.summary["old"]
    assert "used <= SLOTS" in new.read_text().splitlines()[
        run.summary["findings"][0]["suspects"][0]["line"] - 1]


@pytest.mark.parametrize("against, cause", [
    ("v9", "no file, no folder, and no revision"),
    ("empty", "holds none of the target's files"),
    ("broken.c", "in that version, listed.c does not compile"),
])
def test_a_wrong_version_is_refused(heapproof, tmp_path, against, cause):
    (tmp_path / "empty").mkdir()
    (tmp_path / "broken.c").write_text("not C")
    run = heapproof("fuzz", edited(LISTED, tmp_path / "listed.c"), "--against", against)
    assert run.status == 2 and cause in run.output


def test_a_known_mild_finding_does_not_stop_the_comparison(heapproof, tmp_path):
    source = edited(SLOTS, tmp_path / "slots.c", ("SLOTS = 1024", "SLOTS = 700"))
    run = heapproof("fuzz", source, "--against", SLOTS, "--align", 1 << 20, "--first", "--seed", 1)
    assert [finding["rule"] for finding in run.summary["findings"]] == ["more-failures"]
    assert run.summary["old"]
