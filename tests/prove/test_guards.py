"""Each way round the prover is reported."""
import re

import pytest

from heapproof_cli.errors import CannotRun
from heapproof_cli.paths import ROOT
from heapproof_cli.prove import plan, program

CONTRACT = "/*@ terminates \\true; assigns \\nothing; */"


def expect(problems, *sentences):
    assert [sentence for sentence in sentences if sentence not in problems] == [], problems


def test_honest_variations_are_no_problem(tiny):
    tiny.append(tiny.code, f"""
        #ifndef LIMIT
        #define LIMIT 4
        #endif
        #if HP_ALIGN == 16 /* not NDEBUG */
        #define WIDE
        #endif
        typedef struct __attribute__((may_alias)) pair {{ int a[2]; int (*hook)(void); }} pair;
        int (*hook)(pair *);
        {CONTRACT} static inline __attribute__((noinline)) char brace(void) {{ return '}}'; }}
        /*@ ghost /@ terminates \\true; assigns \\nothing; @/ void step(int n) {{}} */
        {CONTRACT} void ghostly(int n) /*@ ghost (int m) */ {{ int admit = n; (void)admit; }}
    """)
    with tiny.open() as proof:
        assert list(proof.problems()) == []
        assert set(proof.tasks) == {"slot_at", "twice", "store", "brace", "step", "ghostly"}


def test_assumed_facts(tiny):
    tiny.edit(tiny.code, "return n + n;", "//@ admit n == 0;\n    return n + n;")
    tiny.edit(tiny.code, "ensures six", "admit ensures six")
    tiny.append(tiny.unit, """
        #define QUIETLY admit
        /*@ axiomatic Magic { axiom anything: \\false; } */
        /*@ QUIETLY lemma granted: 1 == 2; */
        /*@ inductive Odd(integer n) { case one: Odd(1); } */
        /*@ logic integer Endless(integer n) = Endless(n) + 1; */
        /*@ ghost /@ terminates \\true; assigns \\nothing; @/
            void haunted(void) { /@ admit \\false; @/ } */
    """)
    expect(tiny.problems(), "twice assumes n == 0", "store assumes six", "Magic uses `axiomatic`",
           "granted is an axiom", "anything is an axiom", "Odd uses `inductive`",
           "Endless is recursive", "haunted assumes")


def test_functions_without_a_proof(tiny):
    tiny.edit(tiny.plan, '["choose"]', '["chose"]')
    tiny.append(tiny.code, """
        /*@ assigns \\nothing; */ void may_spin(void) {}
        /*@ terminates n > 0; assigns \\nothing; */ void may_spin_too(int n) {}
        /*@ terminates \\true; */ void may_write(void) {}
        static inline void dropped_by_frama_c(void) {}
    """)
    (tiny.root / "allocator/tiny/more.c").write_text("void forgotten(void) {}\n")
    (tiny.root / "allocator/tiny/stray.h").write_text("#define LIMIT 5\n")
    expect(tiny.problems(), "store calls choose, which is neither", "names chose, which no unit",
           "may_spin lacks `terminates", "may_spin_too lacks `terminates",
           "may_write lacks an `assigns`", "dropped_by_frama_c", "forgotten ships, but is neither",
           "more.c ships, but no unit", "stray.h is new or edited, but no proof reads it")


@pytest.mark.parametrize("code, unit", [
    ("#ifndef __FRAMAC__\nn++;\n#endif", ""),
    ("#ifdef __FRAMAC__\nn = 0;\n#endif", ""),
    ("choose();", "#define choose(nothing) choose_not\nint choose_not;"),
])
def test_code_that_the_prover_reads_differently(tiny, code, unit):
    tiny.edit(tiny.code, "    return n + n;", f"{code}\nreturn n + n;")
    tiny.edit(tiny.code, "/*@ terminates \\true; assigns \\nothing; ensures 0 <=", "/* ")
    tiny.edit(tiny.unit, "#include", f"{unit}\n#include")
    expect(tiny.problems(), "the prover does not see the code that a compiler sees")


def test_code_behind_an_unlisted_switch(tiny):
    tiny.edit(tiny.code, "    return n + n;",
              "#if HP_ALIGN == 8 && \\\n defined(NDEBUG)\nn++;\n#elif __arm__\nn--;\n#endif\n"
              "return n + n;")
    expect(tiny.problems(), "tiny.c:24: code that depends on NDEBUG", "depends on __arm__")


def test_no_text_or_comment_hides_a_switch(tiny):
    tiny.append(tiny.code, """
        #define OPENING "/*"
        #ifdef __arm__
        #endif
        #if HP_ALIGN == 8 /* and on the
            next line */ && defined(NDEBUG)
        #endif
    """)
    (tiny.root / tiny.code).write_text(
        "\ufeff#ifdef __riscv\n#endif\n" + (tiny.root / tiny.code).read_text())
    expect(tiny.problems(), "depends on __arm__", "depends on NDEBUG", "depends on __riscv")


def test_accesses_that_bypass_the_accessor(tiny):
    tiny.edit(tiny.code, "    int value;", "    int value, words[2];")
    tiny.append(tiny.code, """
        typedef slot *handle;
        void member(table *t) { t->slots->value = 0; }
        void indexes(table *t) { slot_at(t, 0)[1].value = 0; }
        void steps(table *t) { handle s = slot_at(t, 0); s++; }
        void casts(table *t) { *(int *)slot_at(t, 0) = 0; }
        void forges(unsigned long address) { ((slot *)address)->value = 0; }
        int *points(table *t) { return &slot_at(t, 0)->value; }
        int *decays(table *t) { return slot_at(t, 0)->words; }
        int honest(table *t) { return slot_at(t, 0)->words[1] & slot_at(t, 1)->value; }
    """)
    bypassing = {line.split()[1] for line in tiny.problems().splitlines() if "bypasses" in line}
    assert bypassing == {"member", "indexes", "steps", "casts", "forges", "points", "decays"}


def test_an_edited_trusted_function(tiny):
    tiny.append(tiny.code, "int choose(void)\n{\n    return 3;\n}")
    tiny.edit(tiny.plan, '["choose"]', '["choose"]\ndigest = "unknown"')
    [digest] = re.findall(r'choose is trusted, and has been edited.* = "(\w+)"', tiny.problems())
    tiny.edit(tiny.plan, "unknown", digest)
    tiny.edit(tiny.code, "return 3;", "return /* the last */\n3;")
    assert tiny.problems() == ""
    tiny.edit(tiny.code, "int choose(void)\n{", "#define return return 1 +\nint choose(void)\n{")
    expect(tiny.problems(), "choose is trusted, and has been edited")


def test_each_trusted_function_that_ships_has_a_digest():
    plans = plan.joined([plan.load(path, path.name) for path in ROOT.glob(plan.PLANS)])
    in_c = [entry for entry in plans.trusted if any(map(str.islower, entry.functions))]
    assert len(in_c) >= 8 and all(entry.digest for entry in in_c)


def test_code_that_writes_what_only_a_trusted_contract_may(tiny):
    tiny.append(tiny.plan, '[[ghost]]\nvariables = ["refused", "typo"]\nfunctions = ["allowed"]')
    tiny.append(tiny.code, """
        //@ ghost int refused;
        /*@ ghost void helper(void) { refused = 1; } */
        void direct(void) { /*@ ghost refused = 1; */ }
        void indirect(void) { /*@ ghost helper(); */ }
        void aliased(void) { /*@ ghost int \\ghost *alias = &refused; */ }
        void allowed(void) { /*@ ghost refused = 1; */ }
        void asserts(void) { /*@ assert refused == refused; */ }
    """)
    problems = tiny.problems()
    assert set(re.findall(r"code of (\w+) uses", problems)) == {"direct", "helper", "aliased"}
    expect(problems, "names typo")


def test_accesses_without_the_lock(tiny):
    tiny.append(tiny.plan, '[[lock]]\ntypes = ["pool"]\nconstant = ["size"]\n'
                           'unlocked = ["twice", "store", "init"]')
    tiny.append(tiny.code, """
        typedef struct pool { int lock, used, size; } pool;
        void hp_lock_acquire(int *lock), hp_lock_release(int *lock);
        #define TAKE hp_lock_acquire(&p->lock)
        #define GIVE hp_lock_release(&p->lock)
        static void bump(pool *p) { p->used++; }
        void init(pool *p) { p->used = 0; }
        int honest(pool *p) { if (!p->size) return 0; TAKE; bump(p); GIVE; return p->size; }
        void calls_honest(pool *p) { honest(p); }
        void before(pool *p) { p->used++; TAKE; GIVE; }
        void after(pool *p) { TAKE; GIVE; bump(p); }
        void sometimes(pool *p, int n) { if (n) TAKE; bump(p); if (n) GIVE; }
        void early(pool *p, int n) { TAKE; if (n) GIVE; bump(p); if (!n) GIVE; }
        void wrong(pool *p, pool *q) { hp_lock_acquire(&q->lock); bump(p); GIVE; }
        void again(pool *p) { TAKE; GIVE; TAKE; bump(p); GIVE; }
        void jumps(pool *p) { goto in; TAKE; in: bump(p); GIVE; }
        void copies(pool *p) { pool copy = *p; (void)copy; }
        void calls_init(pool *p) { init(p); }
    """)
    assert set(re.findall(r"(\w+) does not hold", tiny.problems())) == {
        "before", "after", "sometimes", "early", "wrong", "again", "jumps", "copies", "calls_init"}


def test_bounds_on_steps(tiny):
    loop = "(void) {{ /*@ loop variant {0} - i; */ for ({1} i = 0; i < {0}; i++) twice(1); }}"
    tiny.append(tiny.code, f"""
        unsigned length;
        void few{loop.format(3, "unsigned")}
        void many{loop.format(98, "unsigned")}
        void linear{loop.format("length", "unsigned")}
        void from_below{loop.format(3, "int")}
        void calls_linear(void) {{ few(); linear(); }}
        void excuses_linear(void) {{ few(); linear(); }}
        void recurs(void) {{ recurs(); }}
    """)
    for name in ("few", "many", "from_below", "calls_linear", "recurs", "excuses_linear"):
        tiny.append(tiny.plan, f'[[bound]]\nfunction = "{name}"')
    tiny.append(tiny.plan, 'exceptions = ["linear"]')
    with tiny.open() as proof:
        unbounded = re.findall(r"steps of (\w+) have no bound", "\n".join(proof.problems()))
        steps = proof.most_steps
    assert unbounded == ["from_below", "calls_linear", "recurs"]
    assert steps["many"] == 20 * steps["few"] and 3 * 3 < steps["few"] < steps["excuses_linear"]


def test_units_must_agree_and_may_not_recur_through_each_other(tiny):
    tiny.append(tiny.plan, '[[unit]]\nname = "client"\nsource = "proofs/client.c"')
    tiny.append(tiny.unit, f"{CONTRACT} void pong(void);\n{CONTRACT} void ping(void) {{ pong(); }}")
    tiny.append("proofs/client.c", f"""
        /*@ predicate Inside(integer index) = \\true; */
        /*@ terminates \\true; assigns \\nothing; ensures \\false; */ int twice(int n);
        {CONTRACT} void ping(void);
        {CONTRACT} void pong(void) {{ ping(); twice(1); }}
    """)
    expect(tiny.problems(), "the contract of twice is not the same",
           "the definition of Inside is not the same", "ping and pong call each other")


def test_a_warning_while_parsing(tiny):
    tiny.append(tiny.unit, f"{CONTRACT} void old_style(void) {{ undeclared(); }}")
    expect(tiny.problems(), "Calling undeclared function undeclared")


def test_an_uninitialised_local(tiny):
    tiny.edit(tiny.code, "return n + n;", "int unset;\n    return n + n + 0 * unset;")
    with pytest.raises(CannotRun, match="uninitialized"):
        tiny.problems()


@pytest.mark.parametrize("old, new, cause", [
    ("[[accessor]]", "[[accesor]]", "unknown key accesor"),
    ('reason = "The user supplies it."', "", "lacks the key reason"),
    ('["choose"]', '"choose"', "functions must be a list"),
    ("[[unit]]", "[[unit]", "line 4"),
])
def test_a_wrong_plan_names_its_fault(tiny, old, new, cause):
    tiny.edit(tiny.plan, old, new)
    with pytest.raises(CannotRun, match=cause):
        plan.load(tiny.root / tiny.plan, tiny.plan)


def test_an_array_whose_length_uses_sizeof_is_no_function():
    parsed = program.parse("int table[sizeof(long)];\nvoid f(int a[2]) { table[0] = 1; }")
    assert list(parsed.functions) == ["f"] and parsed.declarations == ["int table[sizeof(long)];"]
