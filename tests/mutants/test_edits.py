"""A build with every edit in it does what the sources do with one edit, or with none."""
import subprocess

import pytest

from heapproof_cli.builder.programs import Programs
from heapproof_cli.builder.recipe import DEFAULT, Recipe
from heapproof_cli.edits.changes import repairs_of, slips_of
from heapproof_cli.edits.switching import compilable, with_edits
from heapproof_cli.edits.syntax import read_functions
from heapproof_cli.target.options import Options
from heapproof_cli.target.target import Target

START = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
"""
C = START + r"""
#define BARE 1 + 2
#define TWICE(x) ((x) + (x))
#define LIKELY(x) __builtin_expect(!!(x), 1)
#define BOTH(x) x += 2; x *= 3
#define SET(x) do { x = 7; } while (0)
#define PASTE(x) (x + x##0)
static char *find(size_t n) { static char text[64]; return n < 9 ? text : NULL; }
size_t work(size_t n) /* é */
{
    size_t sum = n * BARE, other = TWICE(n + 1);
    if (LIKELY(n < 5)) // a comment
        sum += 4;
    else
        SET(other);
    BOTH(sum);
    switch (n & 1) { case 2 - 1: sum = sum /* within */
        + 10; break; default: other++; }
    sum += PASTE(6);
    if (n > 99)
        abort();
    char *found = find(n & 7);
    memset(found, 0, n);
    return sum * 100 + other;
}
"""
CXX = START + r"""
constexpr size_t rounded(size_t n) { return (n + 7) & ~size_t(7); }
template <class T> struct Box {
    T value;
    explicit operator bool() const { return value > 3; }
    T more() { if constexpr (sizeof(T) > 1) value += 2; return value; }
};
size_t work(size_t n)
{
    const size_t length = 2 * 4;
    static_assert(rounded(length) % 1 == 0);
    Box<size_t> box{n};
    auto twice = [](size_t x) { return x * 2; };
    if (box)
        box.more();
    struct { unsigned low : 5, high : 3; } bits = {};
    bits.low += n;
    for (int i = 0; i < 2; bits.high ^= 1, ++bits.high)
        i++;
    return rounded(n) + twice(box.value) + length + bits.low;
}
"""
MAIN = r"""
int heapproof_edit_is_on(unsigned first, unsigned n) { return atoi(getenv("EDIT")) - first < n; }
int heapproof_edit_drops(unsigned edit, unsigned n) { return heapproof_edit_is_on(edit, 1); }
int main(void) { for (size_t n = 0; n < 8; n++) printf("%zu ", work(n)); }
"""


def output_of(program, edit=0):
    return subprocess.run([program], env={"EDIT": str(edit)}, capture_output=True).stdout


def compiled(source, *flags):
    subprocess.run(["clang", "-w", *["-std=c++17"] * (source.suffix == ".cpp"), *flags, source,
                    "-o", source.with_suffix("")], check=True)
    return source.with_suffix("")


@pytest.mark.parametrize("name, code, wanted, unwanted", [
    ("work.c", C, ["`n <= 5` in place", "without `SET(other)`", "`n - 1` in place", "`sum - 10`",
                   "`if (!found) return 0;`", "`n < sum ? n : sum`", "n > SIZE_MAX / 2 ?"],
     ["of `BARE`", "BOTH", "> 99", "of `2 - 1`"]),
    ("work.cpp", CXX, ["`n - 7`", "`value >= 3`", "`value -= 2`", "`x + 2`", "of `box`",
                       "`bits.low -= n`"],
     ["2 * 4", "sizeof(T)"]),
], ids=["c", "c++"])
def test_the_switch_agrees_with_the_source(name, code, wanted, unwanted, tmp_path, monkeypatch):
    source = tmp_path / name
    source.write_text(code + MAIN)
    target = Target(name, Options(), 64, (source,))
    programs = Programs(target, DEFAULT, tmp_path, {"tool": Recipe(target, DEFAULT)})
    monkeypatch.setattr(Programs, "files_read", [source])
    functions = [each for each in read_functions(programs, [source])
                 if not each.name.startswith(("main", "heapproof_"))]
    edits = compilable(programs, repairs_of(functions), tmp_path / "edits")
    assert set(edits) & {edit for each in functions for edit in slips_of(each)}
    assert [edit.words for edit in edits if any(text in edit.words for text in unwanted)] == []

    unedited = output_of(compiled(source))
    options = with_edits(programs, edits, tmp_path / "edits").options
    switched = compiled(source, *options.compiler_flags)
    assert output_of(switched) == unedited
    outputs = set()
    for text in wanted:
        edit = next(edit for edit in edits if text in edit.words)
        copy = source.with_stem("edited")
        copy.write_bytes(edit.applied())
        assert copy.read_text().count("\n") == source.read_text().count("\n")
        outputs.add(output := output_of(switched, edits.index(edit) + 1))
        assert output == output_of(compiled(copy)), edit.words
    assert len(outputs - {unedited}) >= 4
