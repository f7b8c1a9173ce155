"""Which function gets which role, for signatures as people write them."""
import subprocess

import pytest

from heapproof_cli.attaching.adapter import Adapter
from heapproof_cli.attaching.reading import read_allocator
from heapproof_cli.attaching.survey import functions_of
from heapproof_cli.paths import PUBLIC_HEADERS
from heapproof_cli.target.options import Options
from heapproof_cli.target.target import Target

TYPES = """#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
typedef struct heap { char *at, *end; size_t used; } heap;
typedef void *zone;
enum result { R_FAILED, R_OK };
"""
# Signatures, and either each role's call or a part of the doubt.
CASES = [
    ("void *kmalloc(size_t n); void kfree(void *p); void *krealloc(void *p, size_t n);"
     "void *kcalloc(size_t n, size_t size); size_t kusable_size(void *p)",
     "kmalloc(size) kfree(block) kcalloc(count,size) krealloc(block,size) kusable_size(block)"),
    ("zone z_create(void *mem); zone z_create_in(void *mem, size_t bytes); void z_destroy(zone z);"
     "void *z_malloc(zone z, size_t n); void z_free(zone z, void *p); zone z_get_zone(zone z);"
     "void *z_memalign(zone z, size_t n, size_t align); int z_check(zone z)",
     "z_malloc(handle,size) z_create_in(memory,size) z_free(handle,block) "
     "z_memalign(handle,size,alignment)"),
    ("enum result h_open(heap **out, void *start, void *end); bool h_is_valid(const heap *h);"
     "enum result h_alloc(heap *h, size_t size, void **out);"
     "void h_free(heap *h, void *p, size_t size)",
     "h_alloc(handle,size,&block) h_open(&handle,memory,end) h_free(handle,block,size) "
     "h_is_valid(handle)"),
    ("heap arena_make(void *buffer, size_t length); void arena_rewind(heap *a, void *to);"
     "void *arena_push(heap *a, size_t size, size_t align); void arena_reset(heap *a)",
     "arena_push(handle,size,alignment) arena_make(memory,size) arena_push(handle,size,alignment) "
     "arena_reset(handle)"),
    ("heap *pool_new(size_t block_size, size_t count); void *pool_get(heap *p);"
     "void pool_put(heap *p, void *b); void pool_delete(heap *p)",
     "pool_get(handle) pool_new(BLOCK_SIZE,BLOCK_COUNT) pool_put(handle,block)"),
    ("void rt_init(void); void rt_add_region(void *start, uint32_t size); void rt_free(void *p);"
     "void *rt_alloc(uint32_t size, unsigned flags); void *rt_alloc_fast(uint32_t size);"
     "void *rt_realloc(void *p, size_t new_size, size_t old_size);"
     "void *rt_trim(void *p, size_t n)",
     "rt_alloc(size,0) rt_init() rt_add_region(memory,size) rt_free(block) "
     "rt_realloc(block,size,old_size)"),
    ("void free_list_init(void *pool, size_t size); void *free_list_alloc(void *pool, size_t size);"
     "void free_list_free(void *pool, void *ptr); size_t free_list_size(void *pool)",
     "free_list_alloc(handle,size) free_list_init(memory,size) free_list_free(handle,block)"),
    ("heap *zork(size_t capacity); void *frob(heap *h, size_t n); void quux(heap *h, void *q);"
     "void bye(heap *h)", "frob(handle,size) zork(size) quux(handle,block)"),
    ("void *a_alloc(heap *a, size_t n); void *a_memdup(heap *a, void *data, size_t size);"
     "size_t a_strlen(const char *s); void a_peak_reset(heap *a)", "a_alloc(handle,size)"),
    ("void my_init(uintptr_t start, uintptr_t end); void *my_malloc(size_t n)",
     "my_malloc(size) my_init(memory,end)"),
    ("void *a_alloc(heap *a, size_t n); bool a_check_available(heap *a)", "a_alloc(handle,size)"),
    ("void *m_alloc(size_t size); void *m_calloc(size_t size, enum result fit);"
     "void *m_realloc(void *p, size_t new_size, size_t tag)", "m_alloc(size)"),
    ("void *m_alloc(size_t size); void *m_calloc(size_t n, size_t width);"
     "void *m_realloc(void *p, size_t old_size, size_t wanted)",
     "m_alloc(size) m_calloc(count,size) m_realloc(block,old_size,size)"),
    ("void *heap_take(size_t a, size_t b)", "what to pass as b of heap_take"),
    ("void h_init(void *mem, size_t words); void *h_alloc(size_t n)", "whether words of h_init"),
    ("void *red_alloc(size_t n); void *blue_alloc(size_t n)", "that allocates, or"),
    ("void *page_alloc(unsigned order)", "whether order of page_alloc counts bytes"),
    ("void *slot_take(heap *h)", "how large the blocks of slot_take are"),
    ("void t_init(void *base, size_t size, int depth); void *t_alloc(size_t n)",
     "what to pass as depth of t_init"),
    ("void *z_alloc(zone z, size_t n)", "where the z of z_alloc comes from"),
]


@pytest.mark.parametrize("signatures, expected", CASES, ids=lambda text: text[:20])
def test_the_reading(tmp_path, signatures, expected):
    source = tmp_path / "mine.c"
    source.write_text(TYPES + "".join(f"{head} {{}}\n" for head in signatures.split(";")))
    reading = read_allocator(list(functions_of(Target("mine", Options(), 64, (source,)))))
    calls = [f"{call.function.name}({','.join(call.arguments)})" for call in reading.calls.values()]
    if "(" in expected:
        assert (" ".join(calls), reading.doubts) == (expected, [])
    else:
        assert expected in " ".join(reading.doubts)
    command = ["clang", "-fsyntax-only", "-Wall", "-Werror", f"-I{PUBLIC_HEADERS}", "-xc", "-"]
    text = Adapter(reading, 64).text()
    subprocess.run(command, input=text, text=True, check=True)
    assert "size += size == 0;\n    if (size == 0" not in text


def test_static_functions_of_a_header_count(tmp_path):
    header = tmp_path / "mine.h"
    header.write_text("#include <stdlib.h>\nstatic inline void *grab(size_t n) { return 0; }\n")
    [function] = functions_of(Target("mine", Options(), 64, (header,)))
    assert function.name == "grab"


@pytest.mark.parametrize("compiler", ["clang++ -gdwarf-4", "clang++ -gdwarf-5", "g++ -g -O2"])
def test_a_prebuilt_object_gives_its_signatures(tmp_path, compiler):
    source, built = tmp_path / "mé ne.cpp", tmp_path / "mine.o"
    source.write_text("#include <stdlib.h>\nenum result { BAD = -1, R_OK = 300 }; "
                      "__thread int cache;\n"
                      "namespace n { result get(unsigned short size, void **out) { abort(); } }\n")
    subprocess.run([*compiler.split(), "-c", source, "-o", built], check=True)
    functions = functions_of(Target("mine", Options(), 64, (built,)))
    [function] = [each for each in functions if each.parameters]
    assert (function.name, function.path, function.line) == ("get", str(source), 3)
    assert function.result.success == 300
    assert [(each.c_type, each.is_output) for each in function.parameters] == [
        ("uint16_t", False), ("void *", True)]


def test_a_calloc_of_one_size_and_an_option_is_not_bound_by_its_name(heapproof, tmp_path):
    (tmp_path / "mine.c").write_text("""
#include <stdlib.h>
void *my_malloc(size_t size) { return malloc(size); }
void my_free(void *block) { free(block); }
void *my_calloc(size_t size, int bank) { return calloc(1, size); }
""")
    (tmp_path / "t.txt").write_text("a = calloc 4 8\n")
    run = heapproof("replay", "t.txt", "mine.c")
    assert run.status == 0, run.output
