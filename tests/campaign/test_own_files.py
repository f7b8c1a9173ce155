"""No command harms a file of the user's, and none that fails leaves an earlier result standing."""
import shutil
from pathlib import Path

import pytest

from heapproof_cli import output
from heapproof_cli.campaign.claim import make_way
from heapproof_cli.errors import CannotRun
from heapproof_cli.main import main
from heapproof_cli.paths import CORPUS

MINE = "my own work\n"
TRACE = next(CORPUS.glob("*/*.txt"))
FUZZ = ("fuzz", "my_malloc.c", "-UNDEBUG", "--time", 0.1)
EACH = (*FUZZ, "--each")
REPLAY = ("replay", TRACE, "my_malloc.c", "-UNDEBUG", "--out", "heapproof-out")
COMPARE = ("compare", "small.txt", "my_malloc.c", "-UNDEBUG")
BUILD = ("build", "my_malloc.c", "-UNDEBUG")
IN_THE_WAY = [
    *((FUZZ, name) for name in ("report.html", "summary.json", "junit.xml", "results.sarif",
                                ".work/notes.txt", ".work/seeds/mine", ".work", "corpus",
                                ".suspects/default/mine.raw", "findings")),
    (EACH, "each.csv"), (EACH, "targets/my_malloc.c/output.txt"),
    (EACH, "targets/my_malloc.c/report.html"), (REPLAY, "junit.xml"), (COMPARE, "compare.csv"),
    (BUILD, "my_malloc-afl"), (BUILD, "my_malloc_seed_corpus.zip"), (("prove",), "proofs.json"),
    (("record", "-o", "heapproof-out/notes.txt", "--", "true"), "notes.txt"),
]


def plant(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(MINE)
    return path


def files_in(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("command, name", IN_THE_WAY, ids=lambda value: value[0])
def test_a_file_in_the_way_is_named_before_any_work(heapproof, allocator, tmp_path, command, name):
    allocator()
    mine = plant(tmp_path / "heapproof-out" / name)
    run = heapproof(*command)
    assert run.status == 2 and f"heapproof-out/{name} is in the way" in run.output
    assert files_in(run.out) == {mine} and mine.read_text() == MINE


@pytest.mark.parametrize("name", ["report.html", ".work", ".suspects"])
def test_a_link_is_neither_followed_nor_replaced(heapproof, tmp_path, name):
    (tmp_path / "heapproof-out").mkdir()
    (tmp_path / "mine").mkdir()
    (link := tmp_path / "heapproof-out" / name).symlink_to("../mine")
    run = heapproof(*FUZZ)
    assert run.status == 2 and f"{name} is in the way" in run.output and link.is_symlink()


def test_an_edit_is_kept_and_files_beside_ours_stay(heapproof, allocator, tmp_path):
    allocator("DIRTY")
    names = ("corpus/mine", f"corpus/{'0' * 40}", "findings/calloc-dirty-1/repro.c", "notes.md")
    mine = [plant(tmp_path / "heapproof-out" / name) for name in names]
    first = heapproof(*FUZZ, "--time", 20, "--first")
    assert first.status == 1 and all(file.read_text() == MINE for file in mine)
    repro = first.out / "findings/calloc-dirty-2/repro.c"
    repro.write_text(edited := repro.read_text() + "/* a remark */\n")
    second = heapproof(*FUZZ)
    assert second.status == 2 and "repro.c is in the way, and it has changed" in second.output
    assert repro.read_text() == edited


@pytest.mark.parametrize("command", [EACH, REPLAY, COMPARE], ids=lambda command: command[0])
def test_a_failure_leaves_no_earlier_result(heapproof, allocator, tmp_path, command):
    allocator()
    (tmp_path / "small.txt").write_text("a = malloc 8\n")
    out = heapproof(*command).out
    assert files_in(out)
    for ledger in out.rglob(output.LEDGER):  # a copy may leave hidden files out
        ledger.unlink()
    run = heapproof(*command, "-I", "absent")
    assert run.status == 2 and "-I absent" in run.output
    assert [file for file in files_in(out) if file.parent.name != "corpus"] == []


def test_a_killed_campaign_of_the_release_resumes(heapproof, allocator, tmp_path):
    out = shutil.copytree(Path(__file__).with_name("stored-killed"), tmp_path / "heapproof-out")
    finding = out / "findings/calloc-dirty-1"
    (finding / "repro.c.txt").rename(finding / "repro.c")  # stored where no linter compiles it
    allocator("DIRTY")
    run = heapproof(*FUZZ, "--first")
    assert [entry["folder"] for entry in run.summary["findings"]] == ["findings/calloc-dirty-1"]

    (tmp_path / "my_malloc.c").write_text("does not compile")
    assert heapproof(*FUZZ).status == 2
    assert [file.name for file in out.iterdir() if file.is_file()] == [output.LEDGER]
    assert (finding / "trace.txt").exists()


@pytest.mark.parametrize("name", ["default.profraw", "threads.blocks", "logins", "tmp/sshlogin/a"])
def test_what_a_killed_campaign_leaves_is_not_in_the_way(tmp_path, name):
    plant(tmp_path / ".work" / name)
    make_way(tmp_path)
    plant(tmp_path / ".work" / f"my {name}")
    with pytest.raises(CannotRun, match="is in the way"):
        make_way(tmp_path)


def test_programs_and_recordings_of_ours_are_replaced(heapproof, allocator):
    allocator()
    for _ in range(2):
        assert heapproof(*BUILD, "--engine", "afl").status == 0
        assert heapproof("record", "-o", "trace.txt", "--", "ls").status == 0


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    output.write_whole(tmp_path / "summary.json", "{}")
    plant(tmp_path / "summary.json")
    with pytest.raises(CannotRun, match="summary.json is in the way"):
        output.write_whole(tmp_path / "summary.json", "{}")
    assert {file.name for file in files_in(tmp_path)} == {"summary.json", output.LEDGER}


@pytest.mark.parametrize("error", [KeyError("ours"), ModuleNotFoundError(name="ours")])
def test_a_fault_of_ours_is_not_a_finding(capsys, error):
    def job():
        raise error

    assert main(job) == 2 and "heapproof: internal error" in capsys.readouterr().err
