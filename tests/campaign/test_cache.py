"""A cache or a tool that is out of order is mended or named, and never blamed on the target."""
import json
import os
from pathlib import Path

import pytest

from heapproof_cli.builder.harness import Harness
from heapproof_cli.errors import CannotRun
from heapproof_cli.target import objects
from heapproof_cli.target.database import read_database


def cut_in_half(files):
    assert files
    for file in files:
        os.truncate(file, file.stat().st_size // 2)


def test_a_damaged_object_is_compiled_again(tmp_path, monkeypatch):
    def compiled():
        for job in harness.jobs(["marks"]):
            job()
        return [file.stat().st_size for file in harness.objects("marks")]

    monkeypatch.setenv("HEAPPROOF_CACHE", str(tmp_path))
    harness = Harness(64)
    sizes = compiled()
    assert harness.jobs(["marks"]) == []
    cut_in_half(harness.objects("marks"))
    assert compiled() == sizes


def test_damaged_bytecode_is_compiled_again(heapproof, tmp_path):
    environment = os.environ | {"HEAPPROOF_CACHE": str(tmp_path / "cache")}
    heapproof("prove", "--help", env=environment)
    cut_in_half([*tmp_path.glob("cache/**/commands/*.pyc")])
    assert heapproof("prove", "--help", env=environment).status == 0


def test_a_cache_that_cannot_be_written_names_the_variable(heapproof, tmp_path):
    (tmp_path / "file").touch()
    run = heapproof("fuzz", env=os.environ | {"HEAPPROOF_CACHE": str(tmp_path / "file/cache")})
    assert run.status == 2 and "set HEAPPROOF_CACHE" in run.output


def test_a_deeply_nested_database_is_an_error(tmp_path):
    (tmp_path / "deep.json").write_text("[" * 100_000 + json.dumps(None) + "]" * 100_000)
    with pytest.raises(CannotRun, match="no list of entries"):
        read_database(str(tmp_path / "deep.json"))


def test_a_failure_of_readelf_is_no_empty_list_of_symbols(monkeypatch):
    monkeypatch.setattr("heapproof_cli.tools.require", lambda _: "/bin/false")
    with pytest.raises(CannotRun, match="readelf"):
        objects.read_contents({Path("/bin/true"): "true"}, 64)
