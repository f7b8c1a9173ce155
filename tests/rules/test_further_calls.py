"""The calls beyond malloc's own, and the preconditions that a user may state."""
import re
import subprocess
from pathlib import Path

import pytest

from heapproof_cli.builder.checked import built
from heapproof_cli.findings.decode import decode_finding
from heapproof_cli.harness_tool import ToolRun
from heapproof_cli.report.history import history_of
from heapproof_cli.target.options import Options
from heapproof_cli.target.resolve import resolve

SCOPED, STRICT = Path(__file__).with_name("scoped.c"), Path(__file__).with_name("strict.c")
FAULTS = re.findall(r"(\w+),", re.search(r"enum fault \{(.*?)\}", SCOPED.read_text(), re.S)[1])
CASES = [
    ("overlap", "REWINDS_TOO_FAR",
     "a = malloc 12; mark; b = malloc 8; mark; rewind 1; c = malloc 8"),
    ("lost-memory", "RESET_KEEPS_A_HEADER", "repeat; a = malloc 8"),
    ("overlap", "RESIZES_ANY_BLOCK", "a = malloc 8; b = malloc 8; resize a 16"),
    ("failed-realloc", "FAILED_RESIZE_SCRIBBLES", "a = malloc 8; b = malloc 8; resize a 16"),
    ("misaligned", "IGNORES_OFFSET", "a = memalign_at 64 24 100"),
    ("misaligned", "REALLOC_FORGETS_ALIGNMENT", "a = memalign 64 8; a = realloc_aligned a 16"),
    ("block-outside", "EXTENDS_TOO_FAR", "pool 64; extend 64; a = malloc 128; b = malloc 8"),
    ("released-live", "TRUNCATES_A_BLOCK", "a = malloc 8; truncate; extend 8; b = malloc 8"),
    ("released-foreign", "TRUNCATES_PAST_THE_END", "truncate; extend 64; a = malloc 8"),
    ("corrupted", "INSPECTION_SCRIBBLES", "a = malloc 8; inspect"),
    ("product-wraps", "ARRAY_WRAPS", "a = reallocarray NULL 2 0x8000000000000004"),
]
ONE_BUILD = ("--prefix", "my_", "-UNDEBUG")


def replayed(programs, tmp_path, *traces):
    files = [tmp_path / f"{number}.txt" for number in range(len(traces))]
    for file, lines in zip(files, traces):
        file.write_text(lines.replace("; ", "\n"))
    return ToolRun(programs, ["replay", "findings"], files).records()


def rules_in(record):
    return [finding["rule"] for finding in record["findings"]]


@pytest.fixture(scope="module")
def scoped():
    with built(resolve([str(SCOPED)], Options())) as build:
        yield build.variants[0]


@pytest.mark.parametrize("rule, fault, lines", CASES, ids=[fault for _, fault, _ in CASES])
def test_the_rule_trips_with_the_fault_and_only_with_it(scoped, tmp_path, rule, fault, lines):
    faulty, sound = replayed(scoped, tmp_path, f"choice {FAULTS.index(fault)}; {lines}", lines)
    assert rules_in(faulty) == [rule]
    assert (rules_in(sound), sound["skipped"], sound["cut_short"]) == ([], 0, "")


def test_the_picture_ends_the_blocks_that_a_rewind_ends(scoped, tmp_path):
    [record] = replayed(scoped, tmp_path, f"choice {FAULTS.index(CASES[0][1])}; {CASES[0][2]}")
    history = history_of(decode_finding(record["findings"][0], scoped))
    rewind = [text for _, text, *_ in history["rows"]].index("rewind 1")
    gone = {name: row for kind, _, _, _, row, name, _ in history["spans"] if kind == "block"}
    assert gone["b"] == rewind < gone["a"]


def test_a_campaign_makes_every_call_and_blames_none(heapproof):
    run = heapproof("fuzz", SCOPED, "-DFAULT=NONE", "--time", 1)
    assert run.status == 2 and "--without reallocarray" in run.output  # it never resizes a block
    assert run.summary["untested"] == ["target_reallocarray"]
    run = heapproof("fuzz", SCOPED, "-DFAULT=NONE", "--without", "reallocarray", "--time", 1)
    assert run.status == 0, run.output


def test_a_rewind_is_found_shrunk_and_reproduced(heapproof):
    run = heapproof("fuzz", SCOPED, "-DFAULT=REWINDS_TOO_FAR", "--first", "--time", 120)
    [finding] = run.summary["findings"]
    folder = run.out / finding["folder"]
    assert finding["calls"] <= 5 and "\nrewind" in (folder / "trace.txt").read_text()
    made = subprocess.run(["make", "-C", folder], capture_output=True, text=True)
    assert f"{finding['kind']}: call " in made.stderr


@pytest.mark.parametrize("macros, options, expected", [
    ("CHANGES_ERRNO", {}, {"a = malloc 8; free a": ["free-errno"]}),
    ("WANTS_A_MULTIPLE EXPECTS_THE_SLOTS_SIZE", {}, {
        "a = aligned_alloc 16 24": ["assertion"],
        "a = malloc 8; free a": [],
        "a = malloc 8; free_sized a": ["assertion"],
        "a = aligned_alloc 16 32; free_sized a": ["assertion"]}),
    ("TRUSTS", {"misuse": True}, {
        "a = malloc 8; b = malloc 8; free a; free b; free_again 1; exhaust 8": ["overlap"],
        "free_foreign": ["wrote-outside"]}),
    ("ASSERTS_EARLY", {"stops_when_full": True}, {"a = malloc 24": ["assertion"]}),
], ids=lambda value: value if isinstance(value, str) else "")
def test_newer_standards_and_promises(tmp_path, macros, options, expected):
    flags = ("-UNDEBUG", *(f"-D{macro}" for macro in macros.split()))
    with built(resolve([str(STRICT)], Options(flags, prefix="my_", **options))) as build:
        records = replayed(build.variants[0], tmp_path, *expected)
    assert list(map(rules_in, records)) == list(expected.values())


@pytest.mark.parametrize("arguments", [
    "-DDEMANDING --sizes 16..48 --stack-order --stops-when-full",
    "-DSTOPS_AT_MISUSE --misuse",
    "-DIGNORES_MISUSE --misuse --sizes 64",
])
def test_what_is_stated_is_kept_to(heapproof, arguments):
    run = heapproof("fuzz", STRICT, *ONE_BUILD, *arguments.split(), "--time", 0.7)
    assert run.status == 0 and run.summary["untested"] == [], run.output


def test_a_sanitizers_report_leaves_errno_alone(heapproof, tmp_path):
    (tmp_path / "odd.c").write_text("""
#include <errno.h>
#include <stddef.h>
static _Alignas(16) char pool[64];
void *malloc(size_t size) { return size <= 16 ? pool + 16 : (errno = ENOMEM, NULL); }
void free(void *block) { *(long *)((char *)block - 9) = 0; }
""")
    (tmp_path / "t.txt").write_text("a = malloc 8\nfree a\n")
    run = heapproof("replay", "t.txt", "odd.c")
    assert "misaligned" in run.output and "errno" not in run.output, run.output
