"""Which shrunk findings are taken to have one cause, and which of them stands for it."""
from dataclasses import replace

import pytest

from heapproof_cli.findings.accepted import name_of
from heapproof_cli.findings.advice import advice_for
from heapproof_cli.findings.causes import same_cause
from heapproof_cli.findings.model import Finding, Place, Step, Suspect
from heapproof_cli.findings.store import Origin, Store
from heapproof_cli.findings.suspects.rank import on_the_stack
from heapproof_cli.tables import RULES, table

KINDS = {rule: kind.lower().replace("_", "-") for _, rule, kind, *_ in table("rules")}
OVERLAP = ("overlap", "malloc free malloc malloc", "merge split")


def finding(rule, calls, repairs, needs="", *lines):
    steps = [Step(op, number, 0, 0, op) for number, op in enumerate(calls.split(), start=1)]
    places = [Place("a.c", line, f"function{line}") for line in lines]
    made = Finding(KINDS[rule], rule, "", "", True, RULES[rule].severity == "FATAL", len(steps),
                   (0, 0), needs.split(), places, [], steps,
                   suspects=[Suspect("a.c", place.line, place.function) for place in places],
                   cures=repairs.split(), repairs=repairs.split())
    return replace(made, name=name_of(made, Place("a.c", 0, repairs)))


@pytest.mark.parametrize("known, new", [
    (OVERLAP, ("calloc-dirty", "malloc free calloc", "split copy", "refusal")),
    (OVERLAP, ("crash", "malloc free malloc free malloc", "", "", 7)),
    (("overlap", "malloc malloc", ""), ("hang", "malloc realloc", "", "refusal")),
    (("corrupted", "malloc realloc", "", "refusal huge"),
     ("overlap", "malloc realloc malloc", "", "refusal")),
    (("undefined", "malloc", "take", "", 7), ("undefined", "calloc", "clear", "huge", 7)),
    (("race", "malloc free", "", "", 7, 9), ("race", "free malloc", "", "", 8, 7)),
    (("race", "malloc free", "", "", 7, 7), ("race", "malloc free", "", "", 8, 8)),
])
def test_symptoms_of_one_bug_are_grouped(known, new):
    assert same_cause(finding(*known), finding(*new))


@pytest.mark.parametrize("known, new", [
    (OVERLAP, ("overlap", "malloc free malloc malloc", "shrink")),
    (OVERLAP, ("calloc-dirty", "malloc free calloc", "")),
    (OVERLAP, ("crash", "malloc", "", "refusal", 7)),
    (("crash", "malloc", "", "huge", 7), ("crash", "malloc", "", "jump", 9)),
    (("wrote-outside", "", "", "pool-size", 7), ("lost-memory", "memalign realloc", "")),
    (("block-outside", "memalign realloc", ""), ("crash", "malloc", "", "refusal", 7)),
    (("overlap", "malloc malloc", ""), ("crash", "malloc", "", "refusal", 7)),
    (("misaligned", "malloc", ""), ("misaligned", "memalign", "")),
    (("misaligned", "memalign", ""), ("crash", "malloc", "", "refusal", 7)),
    (("race", "malloc free", "", "", 7, 7), ("race", "realloc free", "", "", 8, 8)),
])
def test_separate_bugs_are_not(known, new):
    assert not same_cause(finding(*known), finding(*new))
    assert not same_cause(finding(*new), finding(*known))


def filed(tmp_path, *findings):
    store = Store(tmp_path, Origin("a.c", ""), frozenset())
    for number, each in enumerate(findings):
        draft = tmp_path / f"job{number}/draft"
        draft.mkdir(parents=True)
        (draft / "trace.txt").write_text(f"# {each.kind}: \n")
        store.file(each, draft)
    [leader] = store.findings
    return leader


def test_the_most_exact_symptom_leads_and_names_the_folder(tmp_path):
    leader = filed(tmp_path, finding("overlap", "malloc realloc", "realloc", "refusal"),
                   finding("failed-realloc", "malloc malloc realloc", "realloc", "refusal"))
    assert (leader.rule, [other.rule for other in leader.also]) == ("failed-realloc", ["overlap"])
    assert [folder.name for folder in tmp_path.glob("findings/*")] == ["corrupted-1"]


def test_a_cause_needs_only_what_all_its_symptoms_need(tmp_path):
    leader = filed(tmp_path, finding(*OVERLAP, "dirt"),
                   finding("crash", "malloc free malloc", "merge split", "", 7))
    assert leader.needs == ["dirt"] and advice_for(leader) == []


def test_a_name_is_listed_once(tmp_path):
    crashes = [finding("crash", calls, repair, "", 7) for calls, repair in [
        ("malloc malloc malloc", "merge"), ("malloc malloc", "split"), ("malloc", "grow")]]
    assert filed(tmp_path, *crashes).names == [crashes[0].name]


def test_a_symptom_that_takes_the_lead_is_no_longer_a_symptom(tmp_path):
    long, short = (finding("crash", calls, "merge", "", 7) for calls in ("malloc " * 3, "malloc"))
    other = finding("crash", "malloc malloc", "merge", "", 9)
    assert filed(tmp_path, other, long, short).names == [short.name, other.name]


def test_every_symptom_is_kept(tmp_path):
    crashes = [finding("crash", "malloc", "merge", "", line) for line in range(1, 12)]
    leader = filed(tmp_path, *crashes)
    assert leader.names == [each.name for each in crashes]
    assert len([*tmp_path.glob("findings/*/also-*.txt")]) == 10


def test_a_repair_counts_the_symptoms_that_it_cures(tmp_path):
    first = replace(finding(*OVERLAP), suspects=[Suspect("a.c", 60, "merge", repair="with `<`")])
    leader = filed(tmp_path, first, finding("crash", "malloc", "merge", "", 7),
                   finding("crash", "malloc", "", "", 8))
    assert leader.repair_line == "with `<` at a.c:60, 2 of these 3 findings pass"


def test_one_misaligned_object_is_one_finding_on_whatever_line():
    def access(line, remark):
        return replace(finding("misaligned-access", "malloc", "", "", line), remark=remark)

    assert same_cause(access(7, "tree at 0x9"), access(9, "tree_t at 0x9"))
    assert not same_cause(access(7, "tree at 0x9"), access(9, "block at 0x21"))


def test_a_crash_in_a_system_header_is_known_by_its_caller():
    def crash(line):
        made = finding("crash", "malloc", "", "", line)
        made.places.insert(0, Place("/usr/lib/gcc/../../include/c++/12/atomic", 271, "store"))
        return made

    assert name_of(crash(7)) != name_of(crash(9))
    assert [suspect.line for suspect in on_the_stack(crash(7))] == [7, 271]
