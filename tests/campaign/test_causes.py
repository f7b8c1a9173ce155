"""Which shrunk findings are taken to have one cause."""
from dataclasses import replace

import pytest

from heapproof_cli.findings.causes import burden, same_cause
from heapproof_cli.findings.model import Finding, Place, Step

OVERLAP = ("overlap", "malloc free malloc malloc")


def finding(kind, calls, needs="", line=0, function="malloc"):
    steps = [Step(op, number, 0, 0) for number, op in enumerate(calls.split(), start=1)]
    places = [Place("a.c", line, function)] if line else []
    return Finding(kind, kind, "", "", True, True, len(steps), (0, 0), needs.split(), places, [],
                   steps)


@pytest.mark.parametrize("known, new", [
    (OVERLAP, ("overlap", "malloc free malloc realloc", "zero")),
    (OVERLAP, ("crash", "malloc free malloc free malloc", "", 7)),
    (("impossible-size", "malloc", "huge"), ("crash", "malloc", "huge jump", 7)),
    (("corrupted", "malloc realloc", "refusal huge"), ("overlap", "malloc realloc", "refusal")),
    (("out-of-bounds", "calloc", "refusal", 7), ("crash", "calloc", "huge", 7)),
])
def test_symptoms_of_one_bug_are_grouped(known, new):
    assert same_cause(finding(*known), finding(*new))


@pytest.mark.parametrize("known, new", [
    (OVERLAP, ("calloc-dirty", "malloc free calloc")),
    (OVERLAP, ("crash", "malloc", "", 7)),
    (OVERLAP, ("crash", "malloc realloc", "", 7)),
    (("crash", "malloc", "", 7), ("crash", "malloc", "", 9)),
    (("crash", "", "refusal", 7, "init"), ("crash", "malloc", "", 9)),
    (("misaligned", "malloc", "odd-break", 7), ("out-of-bounds", "malloc", "refusal", 7)),
    (("misaligned", "malloc"), ("misaligned", "memalign")),
    (("impossible-size", "malloc", "huge"), ("hang", "malloc", "huge")),
    (("crash", "malloc", "huge", 7), ("impossible-size", "malloc", "huge")),
    (("overlap", "malloc malloc", "jump"), ("overlap", "malloc realloc malloc")),
])
def test_separate_bugs_are_not(known, new):
    assert not same_cause(finding(*known), finding(*new))


def test_a_trace_without_a_stimulus_stands_for_its_group_unless_it_is_far_longer():
    stimulated = burden(finding("misaligned", "malloc", "odd-break"))
    assert burden(finding("misaligned", "malloc malloc", "dirt")) < stimulated
    assert burden(finding("misaligned", "malloc " * 20)) > stimulated


def test_undefined_behaviour_in_every_call_explains_no_crash_on_its_line():
    shift = replace(finding("crash", "malloc", "", 7), rule="undefined", fatal=False)
    assert not same_cause(shift, finding("crash", "malloc", "odd-break", 7))


def test_a_misaligned_header_does_not_explain_a_wrong_memalign():
    access = replace(finding("misaligned", "malloc", "", 7), rule="misaligned-access")
    assert not same_cause(access, finding("misaligned", "memalign"))
    assert same_cause(access, finding("misaligned", "malloc realloc"))
