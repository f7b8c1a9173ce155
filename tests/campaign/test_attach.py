"""Targets of other shapes, and those that cannot be run."""
import codecs
import csv
import json
import os
import re
import subprocess

import pytest

from heapproof_cli.paths import CORPUS, ROOT

BUMP = """
#include <stddef.h>
#include <stdint.h>
_Alignas(64) static %s char heap[4096];
static size_t top;
static void *take(size_t size, size_t alignment)
{
    size_t start = (top + alignment - 1) / alignment * alignment;
    if (alignment > 64 || size >= sizeof heap || start + size + 1 > sizeof heap + %d)
        return NULL;
    top = start + size + 1;
    return heap + start;
}
"""
MALLOC = "void *my_malloc(size_t size) { return take(size, 16); }\n"


def write(folder, text, name="target.c"):
    (folder / name).write_text(text)
    return name


@pytest.mark.parametrize("storage", ["", "_Thread_local"])
def test_a_static_array_is_the_granted_memory(heapproof, tmp_path, storage):
    sound = write(tmp_path, BUMP % (storage, 0) + MALLOC)
    assert heapproof("fuzz", sound, "--prefix", "my_", "--time", 1).status == 0
    generous = write(tmp_path, BUMP % (storage, 200) + MALLOC)
    assert heapproof("fuzz", generous, "--prefix", "my_", "--first").kinds == {"out-of-bounds"}


def test_declared_signatures_are_followed(heapproof, tmp_path):
    source = write(
        tmp_path,
        BUMP % ("", 0)
        + """
void *my_malloc(uint16_t size) { return take(size, 16); }
void *my_memalign(size_t bytes, size_t alignment) { return take(bytes, alignment); }
void *my_realloc(void *block, size_t size, int flags) { return NULL; }
""",
    )
    run = heapproof("fuzz", source, "--prefix", "my_", "--time", 1)
    assert run.status == 0
    assert "takes the size before the alignment" in run.output
    assert "my_realloc(block, size, flags) is not tested" in run.output


@pytest.mark.parametrize(
    "text, options, advice",
    [
        ("void *malloc(size_t size) { return nothing; }", [], "does not compile"),
        ("int answer(void) { return 42; }", [], "target_malloc"),
        (BUMP % ("", 0) + MALLOC, ["--prefix", "your_"], "use --prefix my_"),
        ("void *malloc(void *heap, unsigned long size) { return heap; }", [], "correct the draft"),
        (
            "void *more(void); void *malloc(unsigned long n) { return more(); }",
            [],
            "uses more, which",
        ),
        ("void *malloc(unsigned long size) { return 0; }", ["--time", 1], "never granted a block"),
        ("", ["--bits", 32, "--engine", "afl"], "use --engine libfuzzer"),
        ("", ["--pool", "9..3"], "MIN..MAX"),
        ("", ["missing.c"], "no such file"),
    ],
)
def test_a_target_that_cannot_run_says_what_to_do(heapproof, tmp_path, text, options, advice):
    run = heapproof("fuzz", write(tmp_path, text), *options)
    assert run.status == 2 and advice in run.output


def test_a_shared_library_calls_its_own_malloc(heapproof, allocator, reproduce, tmp_path):
    def build(*bugs):
        command = ["cc", "-shared", "-fPIC", "-fno-builtin", allocator(*bugs), "-o", "libmine.so"]
        subprocess.run(command, cwd=tmp_path, check=True)

    build("OVERLAP")
    run = heapproof("fuzz", "libmine.so", "--first", "--time", 120)
    assert run.kinds == {"overlap"}
    assert reproduce(run.out / "findings/overlap-1").returncode != 0
    build()
    assert reproduce(run.out / "findings/overlap-1").returncode == 0
    assert heapproof("fuzz", "libmine.so", "--time", 1).status == 0


def test_a_lab_fails_null_within_its_heap_limit(heapproof, tmp_path):
    source = write(
        tmp_path,
        """
#include "memlib.h"
#include "mm.h"
bool mm_init(void) { return true; }
void *mm_malloc(size_t size)
{
    void *block = size > 5000 ? (void *)-1 : mem_sbrk(size / 16 * 16 + 16);
    return block == (void *)-1 ? NULL : block;
}
void mm_free(void *block) {}
void *mm_realloc(void *block, size_t size) { return NULL; }
bool mm_checkheap(int line) { return true; }
""",
    )
    run = heapproof("fuzz", source, "--first", "--allow", "lost-memory", "--without", "realloc")
    assert "malloc lab 2016" in run.output
    assert [finding["rule"] for finding in run.summary["findings"]] == ["lab-null"]


def test_each_gives_a_row_to_every_hand_in(heapproof, allocator, tmp_path):
    allocator(name="class/zoë/mm.c")
    allocator("HANG", name="-bob.c")
    write(tmp_path, "not C", "=1+1.c")
    run = heapproof(
        "fuzz", "--each", "--time", 1, "--jobs", 2, "--", "class/zoë", "-bob.c", "=1+1.c"
    )
    rows = json.loads((run.out / "each.json").read_text())["targets"]
    assert run.status == 1
    assert [row["result"] for row in rows] == ["clean", "findings", "error"]
    assert "does not compile" in rows[2]["message"]
    assert (run.out / "each.csv").read_bytes().startswith(codecs.BOM_UTF8)
    with (run.out / "each.csv").open(newline="", encoding="utf-8-sig") as table:
        cells = [(row["target"], row["kinds"]) for row in csv.DictReader(table)]
    assert cells == [("class/zoë", ""), ("./-bob.c", "hang"), ("'=1+1.c", "")]


def test_each_scores_a_lab_hand_in(heapproof, tmp_path):
    trace = write(tmp_path, "a = malloc 100000\n", "trace.txt")
    run = heapproof("fuzz", "--each", ROOT / "tests/targets/lab/2016", "--time", 0.1,
                    "--score-on", trace)
    [row] = json.loads((run.out / "each.json").read_text())["targets"]
    assert 0.5 < row["utilisation"] < 1 and row["ns_per_call"] is not None
    assert f"{row['utilisation']:.1%}" in run.output and "Kops/s" in run.output


@pytest.mark.parametrize("options", [[], ["--align", 16], ["--bits", 32], ["glibc"]])
def test_the_corpus_replays_clean(heapproof, options):
    run = heapproof("replay", CORPUS, *options)
    assert run.status == 0 and "0 with findings" in run.output


@pytest.mark.parametrize("engine", ["libfuzzer", "afl"])
def test_the_reference_heap_is_silent_even_under_strict(heapproof, engine):
    run = heapproof("fuzz", "--engine", engine, "--strict", "--time", 3)
    assert run.status == 0, run.output
    assert run.summary["most_live"] >= 200


def test_replay_explains_a_trace_and_refuses_a_wrong_one(heapproof, tmp_path):
    buggy = ROOT / "examples/buggy/my_malloc.c"
    trace = write(tmp_path, "x = malloc 8\nfree x\ny = malloc 8\nz = malloc 8\n", "trace.txt")
    run = heapproof("replay", trace, buggy)
    assert run.status == 1 and "bytes 0..7 lie in y (call 3)" in run.output
    assert "z = malloc 8         -> heap+24" in heapproof("replay", trace).output
    wrong = heapproof("replay", write(tmp_path, "x = malloc 8\nfree y\n", "wrong.txt"), buggy)
    assert wrong.status == 2 and "wrong.txt:2:" in wrong.output
    assert heapproof("replay", write(tmp_path, "# nothing\n", "empty.txt"), buggy).status == 2


def test_a_slow_call_that_touches_new_memory_is_no_hang(heapproof, tmp_path):
    source = write(tmp_path, """
#include <stddef.h>
#include <time.h>
_Alignas(16) static char heap[64 << 20];
void *malloc(size_t size)
{
    for (size_t at = 0; clock() < 3 * CLOCKS_PER_SEC; at = (size_t)clock() * 16 % sizeof heap)
        heap[at] = 1;
    return heap;
}
""")
    run = heapproof("replay", write(tmp_path, "a = malloc 8", "trace.txt"), source)
    assert run.status == 0, run.output


POISONING = """
#include <sanitizer/asan_interface.h>
#include <stdbool.h>
#include <stdlib.h>
static char *pool, *end;
bool target_init(void *memory, size_t size)
{
    pool = memory, end = pool + size;
    ASAN_UNPOISON_MEMORY_REGION(pool, size + 64);
    ASAN_POISON_MEMORY_REGION(pool + 64, size - 64);
    return true;
}
void *target_malloc(size_t size)
{
    if (size == 1)
        return pool + *(volatile char *)(end + 32);
    if (size == 2)
        return pool + *(volatile char *)(pool + 64);
    char *piece = malloc(256);
    ASAN_POISON_MEMORY_REGION(piece + 64, 64);
    return realloc(piece, 512);
}
"""


@pytest.mark.parametrize("size, words", [
    (1, "reads 1 byte at pool+4128\n"), (2, "at pool+64, which it has poisoned"), (3, "no finding"),
])
def test_the_targets_own_poison_is_kept_apart(heapproof, tmp_path, size, words):
    trace = write(tmp_path, f"pool 4096\na = malloc {size}", "trace.txt")
    assert words in heapproof("replay", trace, write(tmp_path, POISONING)).output


def test_machine_and_feature_flags_reach_the_compiler(heapproof, allocator, reproduce):
    source = allocator("DIRTY")
    source.write_text("#if !defined __POPCNT__ || !defined __CHAR_UNSIGNED__\n#error\n#endif\n"
                      + source.read_text())
    run = heapproof("fuzz", source, "-mpopcnt", "-funsigned-char", "--first")
    assert "calloc-dirty: " in reproduce(run.out / "findings/calloc-dirty-1").stderr
    assert "contradicts -m32" in heapproof("fuzz", source, "-m32", "--bits", 64).output


def test_random_numbers_follow_from_the_input(heapproof, tmp_path):
    source = ROOT / "tests/targets/silent/reserves_terabytes.c"
    traces = [write(tmp_path, f"choice {choice}\na = malloc 8", f"{number}.txt")
              for number, choice in enumerate([1, 1, 2])]
    first, again, other = (re.findall(r"reserved\+\d+", heapproof("replay", trace, source).output)
                           for trace in traces)
    assert first == again != other


LAZY_FLAG = """
#include <pthread.h>
#include <stddef.h>
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static volatile int has_freed;
void *target_malloc(size_t size)
{
    static _Alignas(16) char heap[4096];
    static size_t used;
    pthread_mutex_lock(&mutex);
    char *block = size > 64 || used == sizeof heap ? NULL : heap + (used += 64) - 64;
    pthread_mutex_unlock(&mutex);
    return block;
}
void target_free(void *block) { has_freed = 1; }
"""


def test_a_race_that_the_lock_hides_in_most_orders_shows_on_one_core(heapproof, tmp_path):
    calls = ["a = malloc 8", "b = malloc 8", "free a", "free b", "c = malloc 8", "d = malloc 8"]
    trace = "".join(f"thread {number % 2}: {call}\n" for number, call in enumerate(calls))
    run = heapproof("replay", write(tmp_path, trace, "trace.txt"), write(tmp_path, LAZY_FLAG),
                    "--threads", 2,
                    preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]))
    assert "race: call 4 raced" in run.output


def test_a_local_that_is_not_initialised_has_no_lucky_value(heapproof, tmp_path):
    source = write(tmp_path, """
#include <stddef.h>
_Alignas(16) static char heap[64];
void *malloc(size_t size)
{
    char *block;
    if (size <= 8)
        block = heap;
    return block;
}
""")
    assert heapproof("replay", write(tmp_path, "a = malloc 8", "trace.txt"), source).status == 0
    assert heapproof("replay", write(tmp_path, "a = malloc 16", "trace.txt"), source).status == 1


def test_thousands_of_globals_are_each_put_back(heapproof, tmp_path):
    names = [f"setting_{number}" for number in range(1000)]
    (tmp_path / "many.c").write_text(
        "#include <stdlib.h>\n"
        + "".join(f"int {name} = 1, zero_{name};\n" for name in names)
        + "void target_start(void) { if (setting_999++ != 1 || zero_setting_999++) abort(); }\n"
        + "void *target_malloc(size_t size) { return malloc(size); }\n")
    run = heapproof("fuzz", "many.c", "--time", 0.1)
    assert run.status == 0 and run.summary["inputs"] > 1, run.output


@pytest.mark.parametrize("lab, name", [(2002, "free"), (2002, "realloc"), (2016, "checkheap")])
def test_a_hand_in_must_define_what_its_driver_calls(heapproof, tmp_path, lab, name):
    text = (ROOT / f"tests/targets/lab/{lab}/mm.c").read_text()
    (tmp_path / "mm.c").write_text(text.replace(f"mm_{name}", f"forgotten_{name}"))
    run = heapproof("fuzz", "mm.c")
    assert run.status == 2 and f"does not define mm_{name} " in run.output


def test_old_c_that_newer_compilers_refuse(heapproof, tmp_path):
    write(tmp_path, BUMP % ("", 0) + """
        static count;
        static int note(long *total) { if (!*total) return; return *total; }
        void *my_malloc(size_t size) {
            void (*hook)(char) = note;
            char *nowhere = size;
            int *narrow = &top;
            return count++ < getpid() ? take(size, 16) : NULL;
        }""")
    (tmp_path / "t.txt").write_text("a = malloc 8\n")
    run = heapproof("replay", "t.txt", "target.c", "--prefix", "my_")
    assert run.status == 0, run.output
