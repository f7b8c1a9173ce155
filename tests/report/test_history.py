"""What the pictures are drawn from."""
from dataclasses import replace

from heapproof_cli.findings.model import Step, Variable
from heapproof_cli.report.charts import round_top
from heapproof_cli.report.history import MOST_ROWS, Area, history_of
from report.examples import HEAP, Run, impossible_size, many_calls, overlap


def present(finding, kind):
    """For each row, the spans of that kind as "start..end"."""
    history = history_of(finding)
    labels = [label.removeprefix("heap+") for _, label in history["edges"]]
    return [[f"{labels[start]}..{labels[end]}"
             for its, start, end, born, gone, *_ in history["spans"]
             if its == kind and born <= row < gone]
            for row in range(len(history["rows"]))]


def test_a_realloc_keeps_its_block_only_if_it_fails():
    run = Run().malloc("a", 8, 8).realloc("a", 100, None).realloc("a", 16, 32).realloc("a", 0, None)
    assert present(run.finding(), "block") == [["8..16"], ["8..16"], ["32..48"], []]


def test_a_block_outlives_the_reuse_of_its_name():
    run = Run().malloc("a", 8, 8).malloc("a", 8, None).free("a").malloc("a", 8, 24).free("a")
    assert present(run.finding(), "block")[2:] == [["8..16"], ["8..16", "24..32"], ["8..16"]]


def test_released_memory_leaves_what_is_around_it():
    run = Run().memory("granted", 0, 100).memory("granted", 100, 100).memory("granted", 300, 10)
    run.free("a").memory("released", 50, 100).free("a").memory("released", 20, 10)
    run.free("a").memory("refused", 0, 500).memory("granted", 0, 200)
    assert present(run.finding(), "granted") == [
        ["0..100", "100..200", "300..310"],
        ["0..50", "150..200", "300..310"],
        ["0..20", "30..50", "150..200", "300..310"],
        ["0..200", "300..310"]]


def test_a_region_appears_with_its_own_call():
    run = Run().free("a").memory("granted", 0, 64)
    run.steps.append(Step("region", 2, HEAP, 0, "region 64", "heap+0"))
    assert present(run.finding(), "granted") == [[], ["0..64"]]
    assert present(run.finding(), "block") == [[], []]


def test_memory_and_its_blocks_count_from_one_origin():
    run = Run()
    run.steps.append(Step("granted", 0, HEAP, 64, where="mapped+4096"))
    assert present(run.malloc("a", 8, 8).finding(), "granted") == [["0..64"], ["0..64"]]


def test_addresses_beyond_53_bits_stay_exact():
    assert present(impossible_size(), "block")[1] == ["8..16", "24..2^64+15"]


def test_offending_bytes_far_from_the_heap_get_their_address():
    history = history_of(Run().malloc("a", 8, 8).finding(16 - HEAP, 4))
    assert [history["edges"][edge][1] for edge in history["bad"]] == ["0x10", "0x14"]


def test_rows_that_are_left_out_still_leave_their_blocks():
    history = history_of(many_calls(MOST_ROWS + 1000))
    assert len(history["rows"]) == MOST_ROWS
    assert history["rows"][history["fault"]][1] == "last = malloc 24"
    assert "p11" in {span[5] for span in history["spans"]}


def test_a_chart_ends_at_a_round_number():
    assert [round_top(value) for value in (1, 3, 10, 91, 100, 1234567)] == [
        2, 4, 20, 100, 200, 2000000]


def test_a_large_offset_is_readable():
    assert [Area("mapped", 0).label(offset) for offset in (4096, 2**64 + 16815, 3 << 32)] == [
        "mapped+4096", "mapped+2^64+16815", "mapped+0x300000000"]


def test_a_race_on_a_global_is_drawn_at_that_global():
    history = history_of(
        replace(overlap(), bad=(0x9008, 1), variable=Variable("counts", 0x9000, 16)))
    assert history["edges"][history["bad"][0]][1] == "counts+8"
    assert ["counts+0", "counts+16"] in [[history["edges"][edge][1] for edge in span[1:3]]
                                         for span in history["spans"]]
