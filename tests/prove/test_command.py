"""heapproof prove as a user runs it."""
import hashlib
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from heapproof_cli.paths import ALLOCATOR, ROOT
from heapproof_cli.tools import require

CONTRACT = "/*@ terminates \\true; assigns \\nothing; */"


def line_of(path, text):
    return path.read_text().partition(text)[0].count("\n") + 1


def test_a_proof_passes_and_writes_only_its_report_and_cache(tiny, monkeypatch, shared_cache):
    elsewhere = tiny.folder / "elsewhere"
    elsewhere.mkdir()
    monkeypatch.setenv("HOME", str(elsewhere))
    monkeypatch.setenv("TMPDIR", str(elsewhere))
    monkeypatch.setenv("CPP", "false")
    before = set(tiny.folder.rglob("*"))
    result = tiny.prove("--smoke")
    assert result.returncode == 0, result.stdout + result.stderr
    assert {path.name for path in set(tiny.folder.rglob("*")) - before} == {
        "heapproof-out", "proofs.json", ".heapproof-digests"}
    assert not list(shared_cache.glob("target-*"))

    summary = tiny.summary()
    assert summary["format"] == 1 and summary["passed"] and summary["complete"]
    assert set(summary["functions"]) == {"slot_at", "twice", "store"}
    assert summary["proved"] == summary["goals"] == sum(
        function["goals"] for function in summary["functions"].values())
    assert summary["smoke_tests"] >= 3
    assert "choose: The user supplies it." in summary["trusted"]
    assert set(summary["provers"]) == {"frama-c", "why3", "z3", "cvc5"}
    assert summary["sources"][tiny.code] == hashlib.sha256(
        (tiny.root / tiny.code).read_bytes()).hexdigest()
    assert "proofs/common/provers/lean.gen" in summary["sources"]


def test_an_open_goal_is_located_and_can_be_retried(tiny):
    assert tiny.prove().returncode == 0
    tiny.edit(tiny.code, "return n + n;", "//@ assert odd: n == 1;\n    return n * 4;")
    result = tiny.prove()
    assert result.returncode == 1
    source = tiny.root / tiny.code
    assert f"tiny.c:{line_of(source, 'doubled:')}: postcondition doubled:" in result.stdout
    assert f"tiny.c:{line_of(source, 'odd:')}: user assertion odd:" in result.stdout
    assert result.stdout.count("cached") == 2
    goal = tiny.summary()["functions"]["twice"]["open"][0]
    assert tiny.folder / goal["file"] == source
    assert "Prove:" in (tiny.folder / "heapproof-out/open-goals/twice.log").read_text()

    retry = shlex.split(result.stdout.partition("retry with: ")[2].splitlines()[0])
    tiny.edit(tiny.code, "//@ assert odd: n == 1;\n    return n * 4;", "return n * 2;")
    assert subprocess.run(retry, cwd=tiny.folder, capture_output=True).returncode == 0
    assert list(tiny.summary()["functions"]) == ["twice"] and not tiny.summary()["complete"]
    assert not (tiny.folder / "heapproof-out/open-goals/twice.log").exists()


def test_run_time_errors_termination_lemmas_and_warnings_are_obligations(tiny):
    tiny.append(tiny.code, f"""
        {CONTRACT} unsigned wraps(unsigned n) {{ return n + 1; }}
        {CONTRACT} char narrows(int n) {{ return (char)n; }}
        {CONTRACT} int reads(const int *p) {{ return *p; }}
        {CONTRACT} void spins(int n) {{ /*@ loop assigns \\nothing; */ while (n) {{}} }}
        {CONTRACT} void recurs(int n) {{ recurs(n); }}
        {CONTRACT} int *casts(short *p) {{ return (int *)p; }}
        {CONTRACT} int *listed(short *p) {{ return (int *)p; }}
    """)
    tiny.append(tiny.plan, '[[warning]]\ntext = "Cast with"\nfunctions = ["listed"]\nreason = "-"')
    assert tiny.prove().returncode == 1
    summary = tiny.summary()
    opened = {name: function["open"][0]["clause"].split()[0]
              for name, function in summary["functions"].items() if function["open"]}
    assert opened == {"wraps": "unsigned_overflow", "narrows": "signed_downcast",
                      "reads": "mem_access", "spins": "termination", "recurs": "termination"}
    casts = [text for text in summary["problems"] if "Cast with" in text]
    assert len(casts) == 1 and "a warning in casts" in casts[0]
    assert tiny.prove("--function", "casts").returncode == 1


def test_a_false_lemma_fails_even_when_one_function_is_asked_for(tiny):
    tiny.append(tiny.unit, "/*@ lemma wrong: \\forall integer i; Inside(i); */")
    result = tiny.prove("--function", "twice")
    assert result.returncode == 1 and "lemma_wrong" in result.stdout


def test_smoke_tests_find_a_contradiction_and_dead_code(tiny):
    tiny.edit(tiny.code, "return n + n;", "if (n < 0)\n        return 7;\n    return n + n;")
    tiny.edit(tiny.code, "requires \\valid(t) &&", "requires t == \\null && \\valid(t) &&")
    result = tiny.prove("--smoke")
    assert result.returncode == 1
    line = line_of(tiny.root / tiny.code, "return 7")
    assert f"tiny.c:{line}: twice fails a smoke test: dead code" in result.stdout
    assert "store fails a smoke test: its preconditions contradict" in result.stdout


def replace_z3(tiny, monkeypatch, script):
    stub = tiny.folder / "bin/z3"
    stub.parent.mkdir()
    stub.write_text(f'#!/bin/sh\n[ "$1" = --version ] && exec {require("z3")} "$1"\n'
                    f"{script}\n")
    stub.chmod(0o755)
    monkeypatch.setenv("Z3", str(stub))


@pytest.mark.parametrize("crash", ["kill -SEGV $$", "exit 0"])
def test_a_prover_that_crashes_on_a_smoke_test_is_no_pass(tiny, monkeypatch, crash):
    # In the shared cache, another test may have passed these smoke tests.
    monkeypatch.setenv("HEAPPROOF_CACHE", str(tiny.folder / "cache"))
    assert tiny.prove("--function", "twice").returncode == 0
    replace_z3(tiny, monkeypatch, crash)
    result = tiny.prove("--function", "twice", "--smoke")
    assert result.returncode == 2 and "of the smoke tests of twice" in result.stderr
    assert not (tiny.folder / "heapproof-out/proofs.json").exists()


def test_a_crash_on_a_goal_is_no_verdict_and_is_not_remembered(tiny, monkeypatch):
    tiny.edit(tiny.code, "\\result < 4", "\\result < 3")
    replace_z3(tiny, monkeypatch, "kill -KILL $$")
    result = tiny.prove("--function", "store")
    assert result.returncode == 2 and "a goal of store" in result.stderr
    monkeypatch.delenv("Z3")
    assert tiny.prove("--function", "store").returncode == 0


def test_bits_and_align_reach_the_prover(tiny):
    tiny.append(tiny.unit, "//@ ghost short larger_than_32_bits[16][1 << 28];")
    tiny.edit(tiny.code, "return n + n;", "return n * (int)(HP_ALIGN / sizeof(long) - 2);")
    assert tiny.prove("--function", "twice", "--bits", "32", "--align", "16").returncode == 0
    assert tiny.summary()["configuration"]["bits"] == 32
    result = tiny.prove("--function", "twice", "--bits", "32")
    assert result.returncode == 1 and "--bits 32" in result.stdout


def test_an_edited_copy_of_the_real_heap_is_what_gets_proved(tiny):
    tiny.root = Path(shutil.copytree(ALLOCATOR / "heap", tiny.folder / "my heap"))
    tiny.edit("source.h", "2 * HP_ALIGN - CELL", "2 * HP_ALIGN - 1")
    result = tiny.prove("--function", "padding_at")
    assert result.returncode == 1 and "open in padding_at" in result.stdout


@pytest.mark.parametrize("options, cause", [
    (["--function", "twise"], "did you mean twice?"),
    (["--function", "choose"], "trusted list"),
    (["mine.c"], "not for your own files"),
    (["-DX"], "none is named"),
    (["--jobs", "0"], "not a number from 1"),
    (["--source", "nowhere"], "no such folder"),
    (["--source", ROOT / "scripts"], "not a copy of"),
])
def test_bad_options_name_their_cause(tiny, options, cause):
    result = tiny.prove(*options)
    assert result.returncode == 2 and cause in result.stderr


def test_a_syntax_error_names_the_users_file_and_leaves_no_old_report(tiny):
    report = tiny.folder / "heapproof-out/proofs.json"
    report.parent.mkdir()
    report.write_text('{"format": 1, "passed": true, "complete": true}')
    tiny.edit(tiny.code, "n + n;", "n + ;")
    result = tiny.prove()
    assert result.returncode == 2 and f"{tiny.root.name}/{tiny.code}:" in result.stderr
    assert not report.exists()


def test_a_missing_tool_says_how_to_get_it(tiny, monkeypatch):
    monkeypatch.setenv("PATH", str(tiny.folder))
    monkeypatch.setenv("HEAPPROOF_PROVERS", str(tiny.folder))
    monkeypatch.delenv("FRAMAC", raising=False)
    result = tiny.prove()
    assert result.returncode == 2 and "frama-c is missing: run " in result.stderr


def living_in(session):
    listing = subprocess.run(["ps", "-o", "stat=,comm=", "--sid", str(session)],
                             capture_output=True, text=True).stdout
    return [line.split()[1] for line in listing.splitlines() if not line.startswith("Z")]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_child(tiny, monkeypatch, ending):
    replace_z3(tiny, monkeypatch, "exec sleep 1000")
    with subprocess.Popen(tiny.command("--no-cache"), cwd=tiny.folder,
                          start_new_session=True, stdout=subprocess.DEVNULL,
                          preexec_fn=lambda: signal.signal(ending, signal.SIG_DFL)) as process:
        wait_until(lambda: "sleep" in living_in(process.pid))
        process.send_signal(ending)
        assert process.wait(120) == 2
    wait_until(lambda: not living_in(process.pid))


@pytest.mark.parametrize("version, status, says", [
    ("24.0 (Chromium)", 2, "need Frama-C 25 or later"),
    ("26.1 (Iron)", 1, "with Frama-C 26, which is untested"),
])
def test_another_version_of_frama_c(tiny, monkeypatch, version, status, says):
    """Version 26 differs from 25 in the name of one option."""
    installed = subprocess.check_output([require("frama-c"), "-no-autoload-plugins", "--version"])
    if not installed.startswith(b"25."):
        pytest.skip("only Frama-C 25 can stand in for 26")
    wrapper = tiny.folder / "frama-c"
    wrapper.write_text(f"""#!/bin/bash
        [ "$2" = --version ] && exec echo "{version}"
        exec {require("frama-c")} "${{@/#-wp-deprecated-report/-wp-report}}"\n""")
    wrapper.chmod(0o755)
    monkeypatch.setenv("FRAMAC", str(wrapper))
    tiny.edit(tiny.code, "n + n", "n")
    result = tiny.prove("--function", "twice")
    assert result.returncode == status and says in result.stdout + result.stderr
    assert status == 2 or tiny.summary()["tested_version"] is False
