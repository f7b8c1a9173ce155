"""An edit forgets exactly the proofs that could depend on it."""
import shutil

import pytest

from heapproof_cli.paths import PROOFS

EVERYTHING = {"slot_at", "twice", "store"}


def entries(tiny, **configuration):
    with tiny.open(**configuration) as proof:
        return {name: proof.cache.entry(proof.programs[task.unit.source], task)
                for name, task in proof.tasks.items()}


def forgotten(before, after):
    return {name for name in before if before[name] != after[name]}


@pytest.mark.parametrize("file, old, new, expected", [
    ("code", "/* The smallest", "\n\n/* A small", set()),
    ("code", "n + n", "n - n", {"twice"}),
    ("code", "n < 100", "n < 2", {"twice", "store"}),
    ("code", "\\result < 4", "\\result < 5", {"store"}),
    ("code", "int value;", "char value;", EVERYTHING),
    ("code", "return n + n;", "int store(table *);\nreturn store(0);", {"twice", "store"}),
    ("unit", "index < 4", "index < 3", {"slot_at", "store"}),
    ("unit", "/*@ predicate", "/*@ lemma new: 1 < 2; predicate", EVERYTHING),
    ("plan", 'name = "tiny"', 'name = "tiny"\nmodel = "Typed+cast"', EVERYTHING),
])
def test_edits(tiny, file, old, new, expected):
    before = entries(tiny)
    tiny.edit(getattr(tiny, file), old, new)
    assert forgotten(before, entries(tiny)) == expected


def test_settings_and_taken_addresses_forget_everything(tiny):
    tiny.edit(tiny.code, "typedef struct slot", "int counter;\ntypedef struct slot")
    tiny.edit(tiny.code, "return n + n;", "return counter;")
    before = entries(tiny)
    for setting in ({"bits": 32}, {"steps": 5}):
        assert forgotten(before, entries(tiny, **setting)) == EVERYTHING
    assert forgotten(before, entries(tiny, align=16)) == set()  # tiny does not use it
    tiny.edit(tiny.code, "return counter;", "int *alias = &counter;\nreturn *alias;")
    aliased = entries(tiny)
    assert forgotten(before, aliased) == EVERYTHING
    shutil.copytree(PROOFS / "common/provers", tiny.root / "proofs/common/provers")
    tiny.append("proofs/common/provers/lean.gen", "(* edited *)")
    assert forgotten(aliased, entries(tiny)) == EVERYTHING


def test_a_damaged_cache_only_costs_time(tiny, monkeypatch):
    monkeypatch.setenv("HEAPPROOF_CACHE", str(tiny.folder / "cache"))
    assert tiny.prove("--function", "store").returncode == 0
    assert "cached" not in tiny.prove("--function", "store", "--no-cache").stdout
    stored = [path for path in (tiny.folder / "cache/prove").rglob("*") if path.is_file()]
    assert {path.parent.name for path in stored} == {"functions"}
    for path in stored:
        path.write_text('{"goals": ')
    result = tiny.prove("--function", "store")
    assert result.returncode == 0 and "cached" not in result.stdout


def test_a_goal_that_ran_out_of_steps_is_tried_again_with_more(tiny):
    tiny.edit(tiny.code, "\\result < 4", "\\result < 2")
    assert tiny.prove("--function", "store", "--steps", "100").returncode == 1
    assert tiny.prove("--function", "store").returncode == 0
