"""Programs that WP proves although they are wrong, and correct ones that look like them."""
import re
import shutil

import pytest

from heapproof_cli.errors import CannotRun
from heapproof_cli.paths import ALLOCATOR, PROOFS, ROOT
from heapproof_cli.prove import wp
from heapproof_cli.prove.own_files import Request, open_own_proof
from heapproof_cli.prove.proof import open_proof
from heapproof_cli.prove.runner import Configuration
from prove.first_goal import first_open_goal

START = """#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
static int n, table[4];
struct mixed { long first[1]; char rest[56]; int count; short slots[4]; };
static struct mixed v;
static void done(int *p) { n = 2; }
static int next(void) { return ++n; }
/*@ assigns \\nothing; */ static int less(int a, int b) { return a < b; }
static int peek(void) { return n; }
"""
ORDER, MEMBER = "leaves their order open", "points into a struct"
BY_LINE = {
    "void a(void) { int x __attribute__((unused, cleanup(done))) = 0; }": "attribute `cleanup`",
    "__attribute__((__pure__)) int b(void) { return n++; }": "attribute `pure`",
    "__attribute__((noinline, aligned(sizeof(long)))) void c(void) {}": None,
    'void d(void) { __asm__ volatile("ud2"); }': "assembly",
    "void e(int *restrict p, int *restrict q) {}": "`restrict`",
    "#pragma weak e": "this pragma",
    "#pragma GCC diagnostic push": None,
    "int f(void) { static jmp_buf here; return setjmp(here); }": "returns twice",
    "/* @ ensures \\result == 2; */ int g(void) { return 1; }": "skips this comment",
    "// @ assert n == 2;": "skips this comment",
    '/** @param x is read; */ const char *h(int x) { return "/* @ requires x; */"; }': None,
    "int i(void) { int x; done(&x); return x; }": "give x an initial value",
    "int j(void) { int xs[2]; return xs[0]; }": "give xs an initial value",
    "int k(void) { struct mixed m; return m.count; }": "give m an initial value",
    "int l(void) { int x, y = 0; done(&y); x = y; return x; }": None,
    "int m(void) { return less(next(), next()); }": ORDER,
    "int o(void) { return table[n] + next(); }": ORDER,
    "int p(int x) { x = x++ + 1; return x; }": ORDER,
    "void q(void) { n += next(); }": ORDER,
    "int r(void) { return peek() - next(); }": ORDER,
    "void s(int x) { n = next() + x; table[n++] = less(x, 1) * 0; }": ORDER,
    "void t(int x) { n = next() + x; table[n++] = x; v.slots[v.count++] = 1; }": None,
    "int u(int *to, int *from) { *to++ = *from++; return (peek() + peek()) && next(); }": None,
    "void w(void) { long *beyond = v.first; beyond[50] = -1; }": MEMBER,
    "void x(void) { memset(v.rest, 0, 57); }": MEMBER,
    "short y(void) { short *one = &v.slots[1]; return v.first[0] ? *one : 0; }": None,
    "void z(int *at) { *(char *)(uintptr_t)at = 1; }": "made from a number",
    "void zz(int *at) { static short other; *(short **)&at = &other; }": "converts pointers",
}
BY_TEXT = {
    "/*@ global invariant small: n < 10; */": "does not check the global invariant small",
    "/*@ type invariant some(struct mixed m) = m.count > 0; */": "the type invariant some",
    "/*@ logic set<integer> Up(integer i) = Up(i); */": "Up is recursive",
    "union slot { union slot *next; long payload; } pool; "
    "void pun(void) { pool.next = &pool; pool.payload = 8; }": "through next and payload",
    "/*@ allocates \\result; */ int *makes(void) { return 0; }": "clauses of makes",
    "/*@ ensures \\result == 2; */ int dies(void) { abort(); }": "dies calls abort",
    "/*@ ensures \\false; */ size_t strlen(const char *s); "
    "int measures(void) { return strlen(\"\") > 0; }": "found two contracts",
}
HONEST = """
union aligned { long long unused; char bytes[8]; } honest_union;
/*@ exits \\true; */ void honest_exit(void) { honest_union.bytes[0] = 1; abort(); }
"""


def open_files(folder, steps=100_000, **files):
    for name, text in files.items():
        (folder / f"{name}.c").write_text(text)
    request = Request([folder / f"{name}.c" for name in files], [], [], [], [])
    return open_own_proof(ROOT, request, Configuration(steps=steps))


def test_what_wp_would_get_wrong_is_refused(tmp_path):
    with open_files(tmp_path, mine=START + "\n".join([*BY_LINE, *BY_TEXT]) + HONEST) as proof:
        problems = list(proof.problems())
    for line, cause in enumerate(BY_LINE.values(), START.count("\n") + 1):
        found = [text for text in problems if f"mine.c:{line}:" in text]
        assert cause in "".join(found) if cause else not found, (line, cause, found)
    assert [cause for cause in BY_TEXT.values() if cause not in "\n".join(problems)] == []
    assert [text for text in problems if re.search("honest|union aligned", text)] == []


def test_files_that_would_mean_something_else_alone(tmp_path):
    with open_files(tmp_path, one="#define N 4\nstatic int used;\nint f(void) { return used; }",
                    two="#ifndef N\n#define N 8\n#endif\nstatic int used;\n"
                        "int g(void) { return used / N; }") as proof:
        problems = "\n".join(proof.problems())
    assert re.search("two.c:5: .* a macro of an earlier file", problems)
    assert "two.c:4: two files have a static used" in problems


def test_false_claims_leave_a_goal_open(prove, tmp_path):
    (tmp_path / "mine.c").write_text("""#include <stddef.h>
        /*@ lemma after_libc: \\forall integer n; 0 <= n ==> n + 8 <= 100; */
        int f(void) { return 1; }""")
    assert "lemma_after_libc" in prove("mine.c").stdout
    (tmp_path / "mine.c").write_text("""
        struct node { struct node *next; int size; };
        static struct node start, first;
        static int ready;
        /*@ requires \\valid(previous); */ int unlink_after(struct node *previous)
        { start.next = &first; previous->next = 0; return start.next->size; }
        int haunted(int n) { /*@ ghost while (n <= 0) { /@ assert n == n; @/ } */ return 1 / n; }
        /*@ requires n > 0 && n < 0; */ int uncallable(int n) { return 1 / (n - n); }
        /*@ requires ready == 1; */ int main(void) { return 1 / ready; }""")
    result = prove("mine.c", "--steps", "20000")
    assert {name for name, function in result.summary["functions"].items()
            if function["open"]} == {"unlink_after", "haunted", "main"}
    assert "uncallable fails a smoke test: its preconditions contradict" in result.stdout


def test_no_goal_is_no_proof(prove, tmp_path):
    (tmp_path / "mine.c").write_text("int f(void) { return 1; }")
    result = prove("mine.c")
    assert result.returncode == 1 and "nothing is proved" in result.stdout


def test_a_clause_that_wp_passes_over_stays_open(tiny, monkeypatch):
    stage = wp.stage
    monkeypatch.setattr(wp, "stage", lambda *given: [*stage(*given), "-wp-prop=-doubled"])
    with tiny.open() as proof:
        [(_, outcome)] = wp.prove(proof.runner, [proof.tasks["twice"]])
    assert [goal.clause.split(":")[0] for goal in outcome.open] == ["postcondition doubled"]
    assert outcome.proved == outcome.goals - 1


def test_a_precondition_that_gets_no_smoke_test_is_no_pass(tmp_path, monkeypatch):
    stage = wp.stage
    monkeypatch.setattr(wp, "stage", lambda *given: [*stage(*given), "-wp-no-smoke-tests"])
    with open_files(tmp_path, mine="/*@ requires n > 0; */ void f(int n) {}") as proof:
        with pytest.raises(CannotRun, match="no smoke test of the preconditions"):
            list(wp.smoke(proof.runner, [proof.smoke_task(proof.tasks["f"], False)]))


def test_correct_programs_are_proved(prove, tmp_path):
    (tmp_path / "mine.c").write_text("""#include <assert.h>
        #include <stddef.h>
        #include <stdint.h>
        /*@ requires x > 0; assigns \\nothing; */ int asserts(int x) { assert(x > 0); return x; }
        /*@ requires n < 4096; ensures n <= \\result < n + 8 && \\result % 8 == 0; */
        size_t round_up(size_t n) { return (n + 7) & ~(size_t)7; }
        static union { long long for_alignment; char bytes[8]; } padded;
        /*@ ensures padded.bytes[0] == 0; */ void clear(void) { padded.bytes[0] = 0; }
        static uint8_t memory[256];
        /*@ requires at < 256; ensures \\valid((uint8_t *)\\result); */
        void *take(size_t at) { return memory + at; }""")
    result = prove("mine.c", "--steps", "1000000")
    assert result.returncode == 0, result.stdout + result.stderr
    with open(tmp_path / "mine.c", "a") as file:
        file.write("\nvoid second_type(void) { int *other = take(0); }")
    with open_own_proof(ROOT, Request([tmp_path / "mine.c"], [], [], [], []),
                        Configuration()) as proof:
        assert "converts pointers to 2 types" in "".join(proof.problems())


def test_the_rules_for_masks_are_true():
    text = (PROOFS / "common/masks.h").read_text().replace("\\\n", "")
    rules = re.findall(r"integer x; (.*?) ==>(.*?);", text)
    units = list(map(int, re.findall(r"HP_MASKS\((\d+)\)", text)))
    assert len(rules) == text.count("axiom hp_") == 4 and len(units) == 12
    edges = [base + step for base in (0, 4096, 2**31, 2**32, 2**64) for step in range(-9, 10)]
    for condition, claim in rules:
        assert all(eval(f"not ({condition}) or ({claim})", {"x": x, "unit": unit})
                   for unit in units for x in edges), claim


def test_wrong_edits_of_the_heap_are_refused(tmp_path):
    copy = shutil.copytree(ALLOCATOR / "heap", tmp_path / "heap")
    for name, old, new in [
        ("blocks.h", "void split(", "__attribute__((pure)) void split("),
        ("payload.c", "(size_t)(cells_in(heap, block_of(heap, payload)) - 1)",
         "(size_t)(cells_in(heap, block_of(heap, payload) + 2) - 1)"),
        ("payload.c", "count = cells_in(heap, b) - 1", "count = header(heap, b)->tag"),
    ]:
        assert old in (copy / name).read_text()
        (copy / name).write_text((copy / name).read_text().replace(old, new))
    with open_proof(ROOT, copy, Configuration()) as proof:
        problems = "\n".join(proof.problems())
    assert "attribute `pure`" in problems
    assert re.findall(r"(\w+) does not hold", problems) == ["hp_usable_size", "hp_calloc"]


@pytest.mark.parametrize("function, clause, old, new", [
    ("relocate", "policy", "block moved = allocate(heap, cells);",
     "block moved = find_quickly(heap, cells); if (moved != NO_BLOCK) { bin_remove(heap, moved); "
     "release_tail(heap, moved, cells); } else moved = allocate(heap, cells);"),
    ("hp_free", "stopped", "stop_misuse(heap, payload);\n}", "stop_misuse(heap, NULL);\n}"),
], ids=["realloc ignores the policy", "the hook gets NULL"])
def test_wrong_edits_of_the_heap_leave_a_goal_open(tmp_path, monkeypatch, function, clause, old,
                                                   new):
    code = shutil.copytree(ALLOCATOR / "heap", tmp_path / "heap") / "heap.c"
    stage = wp.stage  # the other clauses would take 20 seconds
    monkeypatch.setattr(wp, "stage", lambda *given: [*stage(*given), f"-wp-prop={clause}"])

    def is_open():
        with open_proof(ROOT, code.parent, Configuration(steps=500_000)) as proof:
            del proof.runner.provers[1:]
            return first_open_goal(proof.runner, proof.tasks[function]) is not None

    assert not is_open()
    code.write_text(code.read_text().replace(old, new))
    assert is_open()
