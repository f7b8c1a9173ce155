"""Each rule is tripped by a broken allocator, and is silent on the same calls without the fault."""
import re
from pathlib import Path

import pytest

from heapproof_cli.builder.checked import built
from heapproof_cli.harness_tool import ToolRun
from heapproof_cli.paths import ROOT
from heapproof_cli.tables import RULES
from heapproof_cli.target.options import Options
from heapproof_cli.target.resolve import resolve

BROKEN = Path(__file__).with_name("broken.c")
FAULTS = re.findall(r"(\w+),", re.search(r"enum fault \{(.*?)\}", BROKEN.read_text(), re.S)[1])

ONE = "a = malloc 32"
TWO = f"{ONE}; b = malloc 32"
CASES = [
    ("overlap", "HANDS_OUT_TWICE", f"{ONE}; free a; b = malloc 32; c = malloc 32"),
    ("overlap", "ENCLOSES_A_BLOCK", f"{TWO}; c = malloc 400; free c; free a; d = malloc 200"),
    ("zero-shared", "ZERO_TAKES_NO_ROOM", "a = malloc 0; b = malloc 32"),
    ("misaligned", "MISALIGNS", "a = malloc 8"),
    ("misaligned", "IGNORES_ALIGNMENT", "a = memalign 64 8"),
    ("misaligned-access", "STORES_MISALIGNED", ONE),
    ("corrupted", "WRITES_INTO_NEIGHBOUR", TWO),
    ("corrupted", "WRITES_MID_BLOCK", "a = malloc 100000; b = malloc 8"),
    ("corrupted", "SWAPS_CONTENTS", f"{TWO}; c = malloc 32"),
    ("failed-realloc", "FAILED_REALLOC_SCRIBBLES", f"{ONE}; refuse; a = realloc a 64"),
    ("released-live", "TRIMS_LIVE_BLOCKS", f"{ONE}; trim"),
    ("block-outside", "ASKS_TOO_LITTLE", "a = malloc 128"),
    ("block-outside", "IGNORES_REFUSAL", "refuse; a = malloc 262144"),
    ("read-outside", "READS_PAST_BREAK", ONE),
    ("wrote-outside", "WRITES_PAST_BREAK", ONE),
    ("wrote-outside", "WRITES_BELOW_ODD_BREAK", f"break 3; {ONE}"),
    ("released-foreign", "TRIMS_PAST_A_JUMP", f"{ONE}; free a; jump 64; trim"),
    ("bad-index", "INDEXES_PAST_TABLE", "a = malloc 40"),
    ("impossible-size", "SIZE_WRAPS", "a = malloc SIZE_MAX"),
    ("product-wraps", "PRODUCT_WRAPS", "a = calloc 0x8000000000000001 2"),
    ("realloc-contents", "COPIES_TOO_LITTLE", f"{ONE}; a = realloc a 64"),
    ("calloc-dirty", "CLEARS_TOO_LITTLE", "dirt 0x80; a = calloc 3 8"),
    ("usable-too-small", "UNDERSTATES_USABLE", ONE),
    ("usable-too-large", "OVERSTATES_USABLE", ONE),
    ("usable-too-large", "USABLE_COVERS_HEADER", f"{TWO}; free a; c = malloc 32; free b"),
    ("lost-memory", "FORGETS_FREED_BLOCKS", f"repeat; {ONE}; free a"),
    ("error-code", "ACCEPTS_ANY_ALIGNMENT", "a = posix_memalign 24 8"),
    ("error-output", "WRITES_OUTPUT_ON_FAILURE", "refuse; a = posix_memalign 32 8"),
    ("checker", "MISCOUNTS", f"{ONE}; free a"),
    ("own-failure", "CALLS_FAIL", ONE),
    ("lock-held", "KEEPS_LOCK", f"refuse; {ONE}"),
    ("lock-not-held", "UNLOCKS_TWICE", ONE),
    ("lock-twice", "RELOCKS_MUTEX", ONE),
    ("unlocked-growth", "GROWS_UNLOCKED", ONE),
    ("crash", "FOLLOWS_NULL", ONE),
    ("crash", "RECURSES", ONE),
    ("undefined", "OVERRUNS_IN_LIBC", ONE),
    ("assertion", "ASSERTS", ONE),
    ("undefined", "OVERFLOWS_INT", ONE),
    ("undefined", "COPIES_OVERLAPPING", "a = malloc 8"),
    ("hang", "SPINS", ONE),
    ("hang", "SLEEPS", ONE),
    ("errno", "LEAVES_ERRNO", "a = malloc SIZE_MAX"),
    ("nulled-output", "NULLS_OUTPUT_ON_FAILURE", "refuse; a = posix_memalign 32 8"),
    ("not-reused", "FORGETS_FREED_BLOCKS", f"{TWO}; free a; refuse; c = malloc 32"),
    ("not-merged", "FORGETS_FREED_BLOCKS", f"limit 100; {ONE}; free a; trim; {ONE}"),
]
# These need another kind of build, and have their tests in tests/campaign and tests/system.
ELSEWHERE = {"race", "runaway", "lab-null", "lab-driver", "deadlock", "exception",
             "bad-system-call", "lost-pool", "free-errno", "endless-growth"}
ELSEWHERE |= {"kept-after-destroy", "wrong-count", "count-drifts", "needless-null",
              "kept-until-reset", "unused-pool"}  # in test_accounting.py
ELSEWHERE |= {"max-steps", "more-failures", "more-memory", "more-kept", "more-steps"}  # tests/costs


@pytest.fixture(scope="module")
def broken():
    with built(resolve([str(BROKEN)], Options())) as build:
        yield build.variants[0]


@pytest.mark.parametrize("rule, fault, lines", CASES, ids=[f"{r}-{f}" for r, f, _ in CASES])
def test_the_rule_trips_with_the_fault_and_only_with_it(broken, tmp_path, rule, fault, lines):
    traces = [tmp_path / "faulty.txt", tmp_path / "sound.txt"]
    for trace, choice in zip(traces, (FAULTS.index(fault), 0)):
        trace.write_text(f"choice {choice}\n" + lines.replace("; ", "\n"))
    faulty, sound = ToolRun(broken, ["replay", "findings"], traces).records()
    assert [finding["rule"] for finding in faulty["findings"]] == [rule]
    assert sound["findings"] == [] and sound["calls"] > 0


def test_a_refusal_by_the_harness_is_no_failure_to_merge(broken, tmp_path):
    trace = tmp_path / "refused.txt"
    lines = f"choice {FAULTS.index('FORGETS_FREED_BLOCKS')}; {ONE}; free a; trim; refuse; {ONE}"
    trace.write_text(lines.replace("; ", "\n"))
    [record] = ToolRun(broken, ["replay", "findings"], [trace]).records()
    assert record["failed"] == 1 and record["findings"] == []


def test_every_rule_has_a_case_and_is_in_the_manual():
    assert {rule for rule, _, _ in CASES} | ELSEWHERE == set(RULES)
    manual = (ROOT / "docs/rules.md").read_text()
    assert [rule for rule in RULES if f"`{rule}`" not in manual] == []
