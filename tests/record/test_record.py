"""heapproof record on programs that make it hard."""
import os
import re
import resource
import shutil
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from heapproof_cli.paths import CORPUS, ROOT

RECORD = [ROOT / "scripts/heapproof", "record"]


def build(program, *flags):
    source = Path(__file__).with_name("subject.c")
    subprocess.run(["gcc", "-D_GNU_SOURCE", "-fno-builtin", "-w", *flags, source, "-o", program],
                   check=True)
    return program


@pytest.fixture(scope="module")
def subject(tmp_path_factory):
    return build(tmp_path_factory.mktemp("record") / "subject")


@pytest.fixture
def record(tmp_path):
    """The finished process, with the trace's calls as its `lines`."""

    def run(*command, to="trace.txt", **settings):
        done = subprocess.run([*RECORD, "-o", to, "--", *command], cwd=tmp_path, text=True,
                              capture_output=True, timeout=120, **settings)
        trace = tmp_path / "trace.txt"
        done.lines = re.findall(r"^[^#\n].*", trace.read_text(), re.M) if trace.exists() else None
        return done

    return run


@pytest.mark.parametrize("bits", ["-m64", "-m32"])
def test_every_kind_of_call(record, tmp_path, bits):
    done = record(build(tmp_path / "subject", bits), "calls")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.lines == [
        "a = malloc 24", "b = calloc 3 8", "c = memalign 32 100", "d = aligned_alloc 64 128",
        "e = posix_memalign 16 7", "f = memalign 4096 5", "g = memalign 4096 4096",
        "a = realloc a 5000", "h = realloc NULL 9", "free h", "free b"]


def test_threads_that_swap_blocks_lose_no_call(record, subject, heapproof):
    lines = record(subject, "threads").lines
    calls = Counter(re.sub(r"(\w+ = )?([a-z]+).*", r"\2", line.partition(": ")[2])
                    for line in lines if line.startswith("thread"))
    assert calls == {"malloc": 80000, "realloc": 80000, "free": 80000}
    assert sum("realloc NULL" in line for line in lines) == 8  # the shelves start empty
    assert {line[:9] for line in lines if line.startswith("thread")} == {
        f"thread {n}:" for n in (1, 2, 3, 4)}
    assert heapproof("replay", "trace.txt").status == 0


def test_each_child_has_a_heap_of_its_own(record, subject):
    assert record(subject, "forks").lines == [
        "a = malloc 11", "b = malloc 12", "free a",
        "free-all", "a = realloc NULL 20", "free-all", "a = realloc NULL 21"]


def test_children_with_an_environment_of_their_own(record, subject):
    assert record(subject, "children").lines.count("a = malloc 77") == 3


def test_closed_descriptors_another_directory_and_sigkill(record, subject):
    done = record(subject, "wrecks")
    assert done.returncode == -signal.SIGKILL
    assert done.lines == ["a = malloc 33", "free a"] * 100000 + ["a = malloc 44"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_reaches_the_command_and_leaves_a_trace(subject, tmp_path, number):
    with subprocess.Popen([*RECORD, "-o", tmp_path / "trace.txt", subject], stdout=subprocess.PIPE,
                          preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
        assert process.stdout.read(1) == b"!"
        process.send_signal(number)
        assert process.wait(60) == -number
    assert "a = malloc 55" in (tmp_path / "trace.txt").read_text()


def test_the_command_sees_and_leaves_what_it_would_have(record, tmp_path):
    script = ('cat; printf "<%s>" "$@"; ls . /proc/self/fd; grep "^Sig[BI]" /proc/self/status; '
              "env | grep -v -e ^LD_PRELOAD= -e ^HEAPPROOF_RECORD= | sort; echo oh >&2; exit 3")
    command = ["sh", "-c", script, "sh", "--", "-o", ""]
    bare = {name: os.environ[name] for name in ("PATH", "HOME", "HEAPPROOF_CACHE")
            if name in os.environ}
    settings = {"input": "typed\n", "env": bare}
    plain = subprocess.run(command, cwd=tmp_path, text=True, capture_output=True, **settings)
    done = record(*command, **settings)
    assert (done.returncode, done.stdout, done.stderr) == (3, plain.stdout, "oh\n")


def test_a_preloaded_allocator_stays_in_charge(record, subject):
    script = f"{subject} leaf && grep -c jemalloc /proc/self/maps"
    for done in (record("sh", "-c", script, env=os.environ | {"LD_PRELOAD": "libjemalloc.so.2"}),
                 record("env", "LD_PRELOAD=libjemalloc.so.2", "sh", "-c", script)):
        assert (done.returncode, done.stderr) == (0, "")
        assert any(line.endswith("= malloc 77") for line in done.lines)


def test_a_cache_that_ld_preload_cannot_name(record, subject, tmp_path):
    done = record(subject, "children", env=os.environ | {"HEAPPROOF_CACHE": f"{tmp_path}/a b:c"})
    assert (done.stderr, done.lines.count("a = malloc 77")) == ("", 3)


def test_what_cannot_be_recorded_is_refused_and_the_old_trace_kept(record, tmp_path):
    static = build(tmp_path / "static", "-static")
    (tmp_path / "script").write_text(f"#!{static}\n")
    (tmp_path / "trace.txt").write_text("# Recorded by heapproof.\nold\n")
    (tmp_path / "script").chmod(0o755)
    own = "void *malloc(unsigned long size) { return 0; } int main(void) { return 0; }"
    subprocess.run(["gcc", "-xc", "-", "-o", tmp_path / "own"], input=own.encode(), check=True)
    causes = {"./static": "statically linked", "absent": "command not found",
              "./trace.txt": "not executable", "./script": "nothing was recorded",
              "./own": "malloc of its own"}
    for command, cause in causes.items():
        done = record(command, "leaf")
        assert (done.returncode, done.lines) == (2, ["old"]) and cause in done.stderr


def test_a_setuid_program_is_refused(record, subject, tmp_path):
    program = "su"
    if os.getuid() == 0:
        program = shutil.copy(subject, tmp_path)
        os.chown(program, 65534, 0)
        os.chmod(program, 0o4755)
    done = record(program, "--version", "leaf")
    assert done.returncode == 2 and "setuid" in done.stderr


def test_a_trace_that_cannot_be_written(record, subject, tmp_path):
    full = record(subject, "leaf", to="/dev/full")
    assert full.returncode == 2 and "No space left" in full.stderr
    nowhere = record("touch", "ran", to="absent/trace.txt")
    assert nowhere.returncode == 2 and "absent/trace.txt: No such file" in nowhere.stderr
    (tmp_path / "trace.txt").write_text("# Recorded by heapproof.\nold\n")
    cut = record(subject, "wrecks",
                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999)))
    assert (cut.returncode, cut.lines) == (2, ["old"]) and "File too large" in cut.stderr
    assert os.listdir(tmp_path) == ["trace.txt"]


def test_the_corpus_can_be_made_again_and_replays(heapproof, tmp_path):
    script = re.search(r"```sh\n(.*?)```", (CORPUS / "recorded/README.md").read_text(), re.S)[1]
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "corpus").symlink_to(CORPUS)
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, check=True, stdout=subprocess.DEVNULL,
                   env=os.environ | {"PATH": f"{ROOT}/scripts:{os.environ['PATH']}"})
    (tmp_path / "examples").unlink()
    assert "cc1" in (tmp_path / "gcc.txt").read_text()
    run = heapproof("replay", ".")
    assert run.status == 0 and f"{len(list(CORPUS.glob('*/*.txt'))) + 3} traces" in run.output
