"""The trusted edits to the provers' drivers agree with C."""
import pytest

from heapproof_cli.prove import wp


@pytest.mark.parametrize("prover", ["z3quick", "cvc5"])
def test_division_truncates_towards_zero(tiny, prover):
    # The bounds keep WP's own simplifier from computing the answer.
    cases = [(7, 2, 3, 1), (-7, 2, -3, -1), (7, -2, -3, 1), (-7, -2, 3, -1), (-8, 2, -4, 0)]
    for number, (a, b, quotient, rest) in enumerate(cases):
        given = f"\\forall integer a; {3 * a - 1} <= 3 * a <= {3 * a + 1} ==>"
        tiny.append(tiny.unit, f"/*@ check lemma c_{number}: {given} "
                               f"a / {b} == {quotient} && a % {b} == {rest}; */")
    tiny.append(tiny.unit, "/*@ check lemma euclid: \\forall integer a; a % 2 >= 0; */")
    with tiny.open(steps=200_000) as proof:
        proof.runner.provers = [prover]
        [(_, outcome)] = wp.prove(proof.runner, [proof.tasks["tiny-lemmas"]])
    assert [goal.clause for goal in outcome.open] == ["check_lemma_euclid"]
    assert outcome.goals == len(cases) + 1 and "[Qed]" not in outcome.log
