"""heapproof prove FILE.c: anyone's files, and programs that use the heap."""
import re

import pytest

from heapproof_cli.paths import ROOT
from heapproof_cli.prove import wp
from heapproof_cli.prove.own_files import Request, open_own_proof
from heapproof_cli.prove.runner import Configuration
from prove.first_goal import first_open_goal

HEAP = """
#include <heapproof/heap.h>
#include <string.h>
struct point { int x; long long y; };
static char buffer[4096];
static hp_heap one;
"""


def write(folder, name, text):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text)
    return name


def opened(result):
    return {name for name, function in result.summary["functions"].items() if function["open"]}


def test_files_headers_macros_and_functions_without_a_contract(prove, tmp_path):
    write(tmp_path, "my, headers/limit.h",
          "#define LIMIT (SCALE * 2)\r\n#ifdef FAST\r\n#error\r\n#endif\r\nint half(int n);\r\n")
    first = write(tmp_path, "my code/a b.c", """\ufeff#include <limit.h>
        /*@ requires 0 <= n <= LIMIT; assigns \\nothing; ensures \\result <= SCALE; */
        int half(int n) { return n / 2; }""")
    second = write(tmp_path, "other.c", """#include <limit.h>
        static int table[LIMIT];
        static int nothing(void) { return 1; }
        int last(void) { return table[LIMIT - 1] / 2 + half(2) / 2; }""")
    options = [first, second, "-I", "my, headers", "-DSCALE=4"]
    assert "limit.h:2: code that depends on FAST" in prove(*options).stdout
    result = prove(*options, "-UFAST")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "run-time errors only, since they have no contract: last, nothing" in result.stdout
    assert {name: function["has_contract"] for name, function in
            result.summary["functions"].items()} == {"half": True, "nothing": False, "last": False}
    result = prove(*options, "-UFAST", "-DSCALE=0x7fffffff")
    assert result.returncode != 0


def test_the_guards_hold_for_anyone(prove, tmp_path):
    name = write(tmp_path, "a space/mine.c", """
        int total;
        /*@ assigns \\nothing; ensures \\result > 0; */ int outside(void);
        /*@ ensures \\result > 0; */ int calls(void) { return outside(); }
        /*@ ensures \\false; */ void spins(void) { for (;;) {} }
        void helper(void) { for (;;) {} }
        /*@ ensures \\true; */ void calls_helper(void) { helper(); }
        void may_spin(void) { for (;;) {} }
        /*@ terminates \\false; */ void says_so(void) { }
        /*@ ensures \\true; */ void admits(void) { /*@ admit \\false; */ }
        int reads(int *p) { return *p; }
        /*@ assigns \\nothing; */ int *casts(short *p) { return (int *)p; }
        /*@ requires \\valid(p); ensures total == \\old(total); */ void aliases(int *p) { *p = 1; }
    """)
    result = prove(name)
    assert result.returncode == 1 and opened(result) == {"spins", "helper", "reads", "aliases"}
    assert f"{name}:11: mem_access" in result.stdout and f"{name}:12: Cast with" in result.stdout
    for text in ("calls outside, which is neither", "says_so lets it run", "admits assumes"):
        assert text in result.stdout
    result = prove(name, "--trust", "outside", "--function", "calls")
    assert "outside" not in "".join(result.summary["problems"])
    assert "outside: Named with --trust." in result.summary["trusted"]


@pytest.mark.parametrize("name, text, cause", [
    ("none.c", None, "no such file"),
    ("mine.cpp", "", "only C"),
    ("empty.c", "int x;", "no function to prove"),
    ("broken.c", "\nint f(void) { return }", "broken.c:2"),
    ("missing.c", '#include "gone.h"', "gone.h"),
    ('a"b.c', "", "a name with a quote"),
])
def test_bad_files_name_their_cause(prove, tmp_path, name, text, cause):
    if text is not None:
        write(tmp_path, name, text)
    result = prove(name)
    assert result.returncode == 2 and cause in result.stderr


def test_true_claims_about_blocks_are_proved_and_false_ones_are_not(tmp_path):
    bodies = {
        "survives": "p->x = 7; char *q = hp_malloc(heap, 8); /*@ assert q != \\null ==> "
                    "\\valid(q + (0 .. 7)) && \\separated(p, q + (0 .. 7)); */"
                    "hp_free(heap, q); /*@ assert p->x == 7; */",
        "after_free": "hp_free(heap, p); p->x = 1;",
        "remembers": "p->x = 7; hp_free(heap, p); /*@ assert p->x == 7; */",
        "twice": "hp_free(heap, p); hp_free(heap, p);",
        "beyond": "p[1].x = 1;",
        "too_small": "p = hp_malloc(heap, sizeof *p - 1); if (p) p->y = 1;",
        "elsewhere": "hp_free(heap, p); struct point *q = hp_malloc(heap, sizeof *q);"
                     "/*@ assert p != q; */",
    }
    name = write(tmp_path, "mine.c", HEAP + "".join(
        f"/*@ requires hp_ready(heap); */ void {name}(hp_heap *heap) "
        f"{{ struct point *p = hp_malloc(heap, sizeof *p); if (p) {{ {body} }} }}\n"
        for name, body in bodies.items())
        + "/*@ requires !hp_started; */ void no_heap(void) { hp_init_buffer(0, buffer, 99); }")
    request = Request([tmp_path / name], [], [], [], [])
    with open_own_proof(ROOT, request, Configuration(steps=1_500_000)) as proof:
        assert list(proof.problems()) == []
        del proof.runner.provers[1:]  # each would take all its steps on each false goal
        found = {name: first_open_goal(proof.runner, task) for name, task in proof.tasks.items()}
    assert found.keys() == {*bodies, "no_heap"}
    assert [name for name, goal in found.items() if goal is None] == ["survives"]


def test_dead_code_beside_the_heap_is_no_crash_of_the_prover(tmp_path):
    name = write(tmp_path, "mine.c", HEAP + """/*@ requires hp_ready(heap) && n > 0; */
        int dead(hp_heap *heap, int n) { hp_free(heap, NULL); if (n < 0) return 1; return 0; }""")
    with open_own_proof(ROOT, Request([tmp_path / name], [], [], [], []), Configuration()) as proof:
        [(_, _, [failure])] = wp.smoke(proof.runner, [proof.tasks["dead"]])
    assert failure.endswith("dead fails a smoke test: dead code")


def test_what_the_model_cannot_express_is_refused(prove, tmp_path):
    cases = {
        "void a(hp_heap *h, char *memory) { hp_init_buffer(h, memory, 99); }": "a static array",
        "void b(void) { hp_init_buffer(&one, buffer, sizeof buffer); }": None,
        "void c(hp_heap *h, hp_heap *other) {}": "a second heap",
        "static hp_heap two;": "a second heap",
        "char d(struct point *p) { return *(char *)p; }": "through one type",
        "void e(struct point *p) { memset(p, 0, sizeof *p); }": "through one type",
        "void u(unsigned char *p) { memset(p, 0, 1); }": "through one type",
        "void f(void) { void *v = hp_malloc(&one, 8); int *p = v; }": "through one type",
        "char *g(uintptr_t address) { return (char *)address; }": "made from a number",
        "void h(void) { hp_trim((void *)0); }": "hp_trim has no contract for programs",
        "void i(void) { char *p = hp_malloc(&one, 8); memset(p, 0, 8); hp_free(&one, p); }": None,
    }
    name = write(tmp_path, "mine.c", HEAP + "\n".join(cases) + """
        void wrecks(void) { buffer[0] = 99; }
        /*@ ensures buffer[0] == \\old(buffer[0]); */ void watches(void) {}
        /*@ ensures *(char *)p == 0; */ void hp_puns(int *p) {}
        /*@ ensures one.hp_private.top == 0; */ void peeks(void) {}
        /*@ requires \\valid_read(&hp_blocks); */ void points(void) {}
        void pretends(void) { /*@ ghost hp_blocks = 0; */ }
    """)
    with open_own_proof(ROOT, Request([tmp_path / name], [], [], [], []), Configuration()) as proof:
        problems = list(proof.problems())
    for line, cause in enumerate(cases.values(), HEAP.count("\n") + 1):
        found = [text for text in problems if f"mine.c:{line}:" in text]
        assert cause in "".join(found) if cause else not found, (line, problems)
    for text in ("wrecks names the heap's buffer", "watches names the heap's buffer",
                 "puns has the cast", "peeks names the fields", "pretends uses hp_model",
                 "points takes the address"):
        assert text in "\n".join(problems)


def test_the_manual(prove, tmp_path):
    page = (ROOT / "docs/prove-your-own.md").read_text()
    plain, comments, client = re.findall(r"```c\n(.*?)```", page, re.S)
    annotated = plain
    for passage in comments.split("\n\n"):
        annotated = annotated.replace(passage.splitlines()[-1], passage)
    assert re.sub(r"/\*@.*?\*/|#define SlotOf[^\n]*", "", annotated, flags=re.S).split() == \
        plain.split()
    result = prove(write(tmp_path, "pool.c", plain))
    shown = re.findall(r"^ +(pool\.c:\d+: .*)", page, re.M)
    assert len(shown) == 2 and [line for line in shown if line not in result.stdout] == []
    assert prove(write(tmp_path, "pool.c", annotated), "--steps", "3000000").returncode == 0
    broken = write(tmp_path, "pool.c", annotated.replace("is_live[slot] = 1;", ""))
    assert "postcondition only_that" in prove(broken).stdout
    assert prove(write(tmp_path, "seven.c", client), "--steps", "3000000").returncode == 0
