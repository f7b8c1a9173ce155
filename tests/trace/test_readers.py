"""The readers on real mtrace logs, on the seeds and the manual, and under libFuzzer."""
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
HERE = Path(__file__).parent
SEEDS = sorted((ROOT / "corpus/seeds").glob("*.txt"))
EXAMPLES = re.findall(r"```trace\n(.*?)```", (ROOT / "docs/traces.md").read_text(), re.DOTALL)


def build(program, main, *flags):
    sources = [source for name in ("operations", "trace", "loops", "raw", "read*", "write")
               for source in (ROOT / "fuzz/trace").glob(f"{name}.c")]
    subprocess.run(["clang", "-std=gnu11", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror", *flags,
                    "-Wno-missing-field-initializers",
                    f"-I{ROOT}/fuzz", HERE / main, *sources, "-o", program], check=True)
    return program


@pytest.fixture(scope="module", params=["-m64", "-m32"])
def clean(request, tmp_path_factory):
    """Turns the bytes of a trace, given through a pipe, into the text form."""
    program = build(tmp_path_factory.mktemp("reader") / "print", "print_trace.c", request.param)
    return lambda trace: subprocess.run([program, "/dev/stdin"], input=trace, check=True,
                                        stdout=subprocess.PIPE).stdout.decode()


def test_a_real_mtrace_log(clean, tmp_path):
    program, log = tmp_path / "odd [name] #1", tmp_path / "log"
    subprocess.run(["clang", "-fno-builtin", HERE / "mtraced.c", "-o", program], check=True)
    subprocess.run([program], check=True,
                   env={"MALLOC_TRACE": str(log), "LD_PRELOAD": "libc_malloc_debug.so.0"})
    assert {*re.findall(r"\] ([-+<>!]) ", log.read_text())} == {*"-+<>!"}
    assert clean(log.read_bytes()).splitlines() == [
        "a = malloc 3000", "b = malloc 24", "c = malloc 100", "b = realloc b 5000",
        "d = malloc 7", "free d", "free b", "b = malloc 0"]


def test_numbers_have_64_bits_at_either_word_size(clean):
    assert clean(b"a = calloc 2^32+8 SIZE_MAX-8") == "a = calloc 0x100000008 SIZE_MAX-8\n"


def test_the_manual_has_only_valid_examples(clean):
    assert EXAMPLES
    for example in EXAMPLES:
        assert clean(example.encode())


def test_the_seeds_use_every_kind_of_line(clean):
    words = {word for seed in SEEDS for word in clean(seed.read_bytes()).split()}
    assert words >= {
        "malloc", "calloc", "memalign", "posix_memalign", "aligned_alloc", "realloc", "free",
        "NULL", "trim", "region", "refuse", "jump", "after", "exhaust", "largest", "free-all",
        "thread", "pool", "offset", "limit", "break", "dirt", "contents", "choice", "spare-slack",
        "repeat"}


def test_fuzzing_the_readers(tmp_path):
    fuzzer = build(tmp_path / "fuzzer", "fuzz_readers.c", "-g", "-O1",
                   "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all")
    corpus = tmp_path / "corpus"
    corpus.mkdir()
    for number, text in enumerate(EXAMPLES + [seed.read_text() for seed in SEEDS]):
        (corpus / str(number)).write_text(text)
    run = subprocess.run([fuzzer, "-seed=1", "-runs=20000", "-max_len=512", corpus], cwd=tmp_path,
                         stderr=subprocess.PIPE, text=True, errors="replace")
    assert run.returncode == 0 and "Done 20000 runs" in run.stderr, run.stderr[-4000:]
