"""What the scheduler and the race detector do, on one build each."""
import random
import re
from collections import Counter
from pathlib import Path

import pytest

from heapproof_cli.builder.checked import built
from heapproof_cli.harness_tool import ToolRun
from heapproof_cli.target.options import Options
from heapproof_cli.target.resolve import resolve

HERE = Path(__file__).parent


def replays(build, folder, traces):
    paths = [folder / f"{number}.txt" for number in range(len(traces))]
    for path, trace in zip(paths, traces):
        path.write_text(trace.replace("; ", "\n") + "\n")
    return ToolRun(build.variants[-1], ["replay", "steps"], paths).records()


def rules_of(record):
    return [finding["rule"] for finding in record["findings"]]


def any_schedule(chance, environment):
    lines, live, threads = [environment], [], chance.sample(range(64), 3)
    for number in range(12):
        thread = f"thread {chance.choice(threads)}:"
        pause = chance.choice(["", f"pause {chance.randint(1, 20)}",
                               f"pause {chance.randint(100, 600)}"])
        if live and chance.random() < 0.3:
            lines.append(f"{thread} free {live.pop(chance.randrange(len(live)))} {pause}")
        elif chance.random() < 0.3:  # the target has no memalign, so that call is skipped
            lines.append(f"{thread} {chance.choice(['goes on', 'exit', 'memalign 64 8'])} {pause}")
        else:
            live.append(f"b{number}")
            size = chance.choice([2, 9, 12, 13, 31, 50])
            lines.append(f"{thread} b{number} = malloc {size} {pause}")
    return "; ".join(lines)


def recorded_lines(record):
    return "; ".join(re.sub(r"\bb\d+", f"v{step.get('variable')}", step["text"])
                     for step in record["steps"] if "text" in step)


def results(record):
    return [(step["number"], step.get("where")) for step in record["steps"] if "creates" in step]


@pytest.fixture(scope="module")
def busy():
    with built(resolve([str(HERE / "busy.c")], Options(threads=64))) as build:
        yield build


@pytest.mark.parametrize("settings", ["", "any-thread; seek-aba", "pct {}", "any-thread; pct {}"])
def test_the_recorded_lines_repeat_the_schedule_unaided(busy, tmp_path, settings):
    chance = random.Random(1)
    traces = [any_schedule(chance, settings.format(seed)) for seed in range(1, 41)]
    first = replays(busy, tmp_path, traces)
    second = replays(busy, tmp_path, list(map(recorded_lines, first)))
    for trace, one, other in zip(traces, first, second):
        assert results(one) == results(other) != [] and not one["findings"], trace


def test_addresses_are_the_same_in_every_process(assembly, tmp_path):
    [first], [second] = (replays(assembly, tmp_path, ["thread 1: malloc 6"]) for _ in range(2))
    assert first["findings"][0]["remark"] == second["findings"][0]["remark"]


def test_pct_pauses_calls_that_the_lines_do_not(busy, tmp_path):
    lines = "; ".join(f"thread {n % 3}: malloc 1" for n in range(12))
    records = replays(busy, tmp_path, [f"pct {seed}; {lines}" for seed in range(20)])
    pauses = [sum(" pause " in step.get("text", "") for step in each["steps"]) for each in records]
    assert pauses[0] == 0 and sum(map(bool, pauses)) >= 5


def stops_under_pct(build, folder, lines):
    records = replays(build, folder, [f"pct {seed}; {lines}" for seed in range(1, 150)])
    return Counter(step["where"] for record in records for step in record["steps"]
                   if step["op"] == "stopped")


def test_pct_favours_the_second_use_of_a_word(busy, tmp_path):
    stops = stops_under_pct(busy, tmp_path, "thread 1: malloc 0; thread 2: malloc 0")
    assert stops["pauses before the atomic subtract"] > 3 * stops["pauses before the atomic add"]


def test_pct_takes_a_long_call_for_a_spin_only_if_it_uses_nothing_new(busy, tmp_path):
    lines = "thread 1: malloc 0 pause 1; thread 2: malloc {}"
    assert stops_under_pct(busy, tmp_path, lines.format(12))["spins"] > 0
    assert stops_under_pct(busy, tmp_path, lines.format(13))["spins"] == 0


@pytest.fixture(scope="module")
def assembly():
    with built(resolve([str(HERE / "assembly.c")], Options(threads=3))) as build:
        yield build


MEETING = "thread 1: malloc {size} pause {}; thread 2: malloc {size}; thread 1: goes on"


@pytest.mark.parametrize("size, races", [(1, True), (2, True), (3, False)],
                         ids=["counter in assembly", "atomic maximum", "lock in assembly"])
def test_unseen_atomics_hide_no_race_and_make_up_none(assembly, tmp_path, size, races):
    traces = [MEETING.format(pause, size=size) for pause in range(1, 8)]
    found = {rule for record in replays(assembly, tmp_path, traces) for rule in rules_of(record)}
    assert found == ({"race"} if races else set())


def test_threads_share_processors_and_move(assembly, tmp_path):
    two = "thread 1: malloc 4; thread 2: malloc 4"
    traces = [two, f"same-cpu; {two}", "malloc 5", "migrate 1; malloc 5"]
    records = replays(assembly, tmp_path, traces)
    assert list(map(rules_of, records)) == [[], ["race"], [], ["assertion"]]


def test_it_says_when_it_cannot_detect_races(heapproof, tmp_path):
    (tmp_path / "t.txt").write_text(MEETING.format(2, size=2).replace("; ", "\n"))
    run = heapproof("replay", "t.txt", HERE / "assembly.c", "--threads", 3, "-DWHOLE_FUNCTION")
    assert run.status == 0 and "data races, since the atomic instructions in bump" in run.output
