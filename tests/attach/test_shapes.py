"""Allocators of a known shape need no adapter, and a guess never becomes a finding."""
import shutil
import subprocess
from pathlib import Path

import pytest

SHAPES = Path(__file__).with_name("shapes")
QUICK = ("-UNDEBUG", "--time", 0.3, "--seed", 1)
FIRST = ("-UNDEBUG", "--time", 120, "--first")


def edited(tmp_path, name, old, new):
    """A copy of the shapes, with one change in one of them."""
    folder = shutil.copytree(SHAPES, tmp_path / "my shapes")
    text = (folder / name).read_text()
    assert old in text
    (folder / name).write_text(text.replace(old, new))
    return folder


@pytest.mark.parametrize("name, says", [
    ("handle.c", "larder_slice as malloc, larder_stock as init, larder_shelve as free"),
    ("global.c", "HeapGet as malloc, HeapSetup as init, HeapPut as free"),
    ("status.c", "0 from bank_allocate and bank_create means failure"),
    ("arena.c", "scratch_reset as reset"),
    ("class.cpp", "store::Pool::acquire as malloc, store::Pool::release as free"),
    ("resource.cpp", "Resource::allocate as memalign"),
])
def test_a_correct_allocator_of_each_shape_is_clean(heapproof, name, says):
    run = heapproof("fuzz", SHAPES / name, *QUICK)
    assert run.status == 0 and says in run.output, run.output
    assert run.summary["blocks"] > 100 and run.summary["untested"] == []


@pytest.mark.parametrize("name, adapter", [("handle.c", "adapter.c"), ("class.cpp", "adapter.cpp")])
def test_a_fault_is_found_and_the_adapter_can_be_passed_back(heapproof, tmp_path, name, adapter):
    run = heapproof("fuzz", SHAPES / name, "-DFAULT", *FIRST)
    assert run.status == 1, run.output
    mine = (run.out / adapter).rename(tmp_path / adapter)
    again = heapproof("replay", run.out / "findings", SHAPES / name, mine, "-DFAULT")
    assert again.status == 1 and f"from {adapter}" in again.output
    assert "as malloc" not in again.output
    if name.endswith(".c"):
        [folder] = (run.out / "findings").iterdir()
        made = subprocess.run(["make", "-C", folder], capture_output=True, text=True)
        assert made.returncode != 0 and ": call " in made.stdout + made.stderr


@pytest.mark.parametrize("name, old, new, doubt", [
    ("handle.c", "lists_give(larder, slice);", "larder->next = (char *)slice - STEP;",
     "in the right way"),
    ("handle.c", "void larder_shelve",
     "void larder_spoil(struct lists *l, void *p) {}\nvoid larder_shelve",
     "that frees, or larder_"),
    ("arena.c", "scratch->used = 0;", "scratch->start = NULL;", "in the right way"),
])
def test_what_may_be_a_wrong_guess_is_a_draft(heapproof, tmp_path, name, old, new, doubt):
    run = heapproof("fuzz", edited(tmp_path, name, old, new) / name, *FIRST)
    assert run.status == 2 and doubt in run.output and "heapproof-out/adapter.c" in run.output
    assert "TO BE SETTLED" in (run.out / "adapter.c").read_text()
    assert not (run.out / "summary.json").exists()


def test_libcs_names_get_the_init_that_they_need(heapproof, tmp_path):
    (tmp_path / "mine.c").write_text(
        '#include "lists.h"\nstatic struct lists all;\n'
        "void boot_heap_init(void *base, size_t size) { lists_start(&all, base, size); }\n"
        "void *malloc(size_t size) { return lists_take(&all, size); }\n")
    (tmp_path / "one.txt").write_text("a = malloc 8\n")
    run = heapproof("replay", "one.txt", "mine.c", "-I", SHAPES, "-UNDEBUG")
    assert run.status == 0 and "boot_heap_init as init" in run.output and "-> pool+" in run.output


def test_a_lower_alignment_must_be_stated_and_an_edited_adapter_is_kept(heapproof, tmp_path):
    source = edited(tmp_path, "global.c", "memory, sizeof memory", "memory + 4, 999") / "global.c"
    arguments = ("fuzz", source, "-fno-sanitize=alignment", *QUICK)
    run = heapproof(*arguments)
    assert run.status == 2 and "state that with --align N" in run.output
    assert heapproof(*arguments, "--align", 4).status == 0
    (run.out / "adapter.c").write_text("/* corrected */")
    assert "adapter.c is in the way" in heapproof(*arguments, "--align", 4).output


ARENA = """
#include <stdbool.h>
#include <stddef.h>
typedef struct { char *top, *end; } heap;
static void *bump(heap *h, size_t room)
{
    return room > (size_t)(h->end - h->top) ? NULL : (h->top += room) - room;
}
void heap_init(heap *h, void *memory, size_t n) { h->top = memory, h->end = h->top + UNIT * n; }
void *heap_alloc(heap *h, size_t n) { return n >> 20 ? NULL : bump(h, ROOM); }
"""
USUAL = {"UNIT": "1", "ROOM": "(n + 7) / 8 * 8"}


@pytest.mark.parametrize("macros, more, doubt", [
    ({}, "void heap_release(heap *h, void *p) { h->top = p; }", "one block or all that follow"),
    ({}, "bool heap_check(heap *h) { return h->end - h->top > 64; }", "or asks for room"),
    ({"UNIT": "8"}, "", "the pool's size in bytes or in larger units"),
    ({"ROOM": "n * 8"}, "", "takes a size in bytes or in larger units"),
    ({"ROOM": "64"}, "", "how large a size heap_alloc takes"),
])
def test_what_another_reading_explains_is_a_draft(heapproof, tmp_path, macros, more, doubt):
    (tmp_path / "heap.c").write_text(ARENA + more)
    flags = [f"-D{name}={value}" for name, value in (USUAL | macros).items()]
    run = heapproof("fuzz", "heap.c", *flags, *QUICK)
    assert run.status == 2 and doubt in run.output, run.output


def test_an_init_that_can_say_no_gets_bad_pools(heapproof, tmp_path):
    check = "if ((size_t)memory % 16 || bytes < 100) return NULL; lists_start("
    source = edited(tmp_path, "handle.c", "lists_start(", check) / "handle.c"
    run = heapproof("fuzz", source, *FIRST)
    assert run.status == 1 and "pool-size" in run.summary["findings"][0]["needs"], run.output


def test_an_adapter_includes_the_copy_that_is_named(heapproof, tmp_path):
    folder = edited(tmp_path, "class.cpp", "namespace store", "#error the copy\nnamespace store")
    (tmp_path / "one.txt").write_text("a = malloc 8\n")
    assert heapproof("replay", "one.txt", SHAPES / "class.cpp", "--out", ".").status == 0
    assert str(SHAPES) not in (tmp_path / "adapter.cpp").read_text()
    assert "the copy" in heapproof("replay", "one.txt", folder / "class.cpp", "adapter.cpp").output


def test_a_stop_on_a_refusal_casts_no_doubt_on_the_adapter(heapproof, tmp_path):
    (tmp_path / "chunks.c").write_text("""
#include <stdlib.h>
struct arena { char *chunk; size_t used; };
void *arena_alloc(struct arena *arena, size_t size)
{
    if (size > 4096) return NULL;
    if (arena->chunk == NULL || arena->used + size > 8192)
        *arena = (struct arena){malloc(8192), 0};
    if (arena->chunk == NULL) abort();
    size = (size + 15) / 16 * 16;
    return arena->chunk + (arena->used += size) - size;
}
void arena_reset(struct arena *arena) { arena->used = 0; }
""")
    (tmp_path / "t.txt").write_text("refuse\na = malloc 8\n")
    run = heapproof("replay", "t.txt", "chunks.c")
    assert run.status == 1 and "stopped the program" in run.output, run.output


def test_an_init_that_is_named_after_malloc_is_called(heapproof, tmp_path):
    (tmp_path / "mine.c").write_text("""
#include <stddef.h>
static struct { char *next, *end; } *state;
void init_malloc(void *memory, size_t size)
{
    state = memory;
    state->next = (char *)memory + 16;
    state->end = (char *)memory + size;
}
void *malloc(size_t size)
{
    if (size > 4096 || (size = size / 16 * 16 + 16) > (size_t)(state->end - state->next))
        return NULL;
    return (state->next += size) - size;
}
""")
    (tmp_path / "t.txt").write_text("a = malloc 8\n")
    run = heapproof("replay", "t.txt", "mine.c")
    assert run.status == 0 and "init_malloc as init" in run.output, run.output


def test_a_header_of_cxx_with_a_constructor_and_other_plain_methods(heapproof, tmp_path):
    (tmp_path / "arena.h").write_text("""
#include <cstdlib>
class Arena {
    char *next, *end;
public:
    explicit Arena(std::size_t size) : next((char *)std::malloc(size)), end(next + size) {}
    void *allocate(std::size_t size)
    {
        size = size > 64 ? ~0u : size / 16 * 16 + 16;
        return size > std::size_t(end - next) ? nullptr : (next += size) - size;
    }
    void beginFrame() {}
    void endFrame() {}
};
""")
    (tmp_path / "t.txt").write_text("a = malloc 8\n")
    run = heapproof("replay", "t.txt", "arena.h")
    assert run.status == 2 and "-x c++" in run.output
    run = heapproof("replay", "t.txt", "arena.h", "-std=c++17")
    assert run.status == 0 and "Frame" not in run.output, run.output


def test_a_limit_on_the_alignment_is_a_draft(heapproof, tmp_path):
    (tmp_path / "mine.c").write_text("""
#include <assert.h>
#include <stddef.h>
static _Alignas(16) char memory[1 << 16];
static size_t used;
void *arena_alloc(size_t size, size_t align)
{
    assert(align <= 16);
    if (size > 4096 || (size = size / 16 * 16 + 16) > sizeof memory - used) return NULL;
    return memory + (used += size) - size;
}
""")
    run = heapproof("fuzz", "mine.c", *QUICK)
    assert run.status == 2 and "how large an alignment arena_alloc takes" in run.output, run.output
