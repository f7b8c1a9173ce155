"""heapproof compare, against figures that are worked out by hand."""
import codecs
import csv
import json
import os
import re
import subprocess

import pytest
from report.conftest import browser  # noqa: F401
from selenium.webdriver.common.by import By

from heapproof_cli.paths import CORPUS, ROOT

SHARES = ("utilisation", "internal_fragmentation", "external_fragmentation")
FIGURES = ("rank", "peak_footprint", *SHARES, "source_calls", "ns_per_call")


def parts_of(row):
    return [round(row[share] * row["peak_footprint"]) for share in SHARES]


def test_the_figures_of_a_heap_on_sbrk(compared):
    row = compared.rows["hole", "plain.c"]
    assert (row["peak_footprint"], row["footprint_basis"]) == (1280, "held")
    assert parts_of(row) == [1100, 28 + 24, 128]
    assert row["source_calls"] == 3 + 2 and row["ns_per_call"] >= row["loop_ns_per_call"]


def test_a_pool_counts_as_far_as_it_is_used(compared):
    row = compared.rows["hole", compared.hostile]
    assert (row["footprint_basis"], row["source_calls"]) == ("used", 0)
    assert 1280 - 28 <= row["peak_footprint"] <= 1280 and parts_of(row)[:2] == [1100, 52]


def test_a_library_has_its_headers_measured(compared):
    row = compared.rows["hole", "glibc"]
    assert parts_of(row)[:2] == [1100, 12 + 8]


def test_missing_calls_have_fallbacks_and_refusals_are_left_out(compared):
    row = compared.rows["lacking", "plain.c"]
    assert (row["peak_footprint"], parts_of(row)) == (2144, [2001, 79 + 16, 48])
    assert all(call in row["message"] for call in ("calloc", "realloc", "memalign"))
    assert [compared.content["traces"][1][key] for key in ("calls", "left_out")] == [5, 2]


@pytest.mark.parametrize("target, status, words", [
    ("small.c", "out of memory", "call 4 got NULL for 1,000 bytes"),
    ("overlaps.c", "broke a rule", "out-of-bounds: call 1"),
    ("hangs.c", "broke a rule", "hang: call 4"),
    ("typo.c", "does not build", "error: expected"),
])
def test_a_target_that_fails_has_no_figures(compared, target, status, words):
    row = compared.rows["hole", target]
    assert row["status"] == status and words in row["message"]
    assert [row[figure] for figure in FIGURES] == [None] * len(FIGURES)
    assert re.search(rf"- +{target} +{status}", compared.output) and compared.status == 1


def test_a_folder_is_scored_as_the_lab_does(compared):
    overall = {row["target"]: row for row in compared.content["targets"]}
    assert overall["plain.c"]["utilisation"] == pytest.approx((1100 / 1280 + 2001 / 2144) / 2, 1e-5)
    scores = [row["utilisation"] for row in overall.values() if row["rank"]]
    assert len(scores) == 3 and scores == sorted(scores, reverse=True)


def test_the_csv_has_the_same_rows_and_no_formula(compared):
    assert (compared.out / "compare.csv").read_bytes().startswith(codecs.BOM_UTF8)
    with (compared.out / "compare.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [(row["target"].lstrip("'"), row["peak_footprint"]) for row in rows] == [
        (target, str(row["peak_footprint"] or "")) for (_, target), row in compared.rows.items()]
    assert not any(cell.startswith("=") for row in rows for cell in row.values())


@pytest.mark.parametrize("width", [360, 1200])
def test_the_page(compared, browser, width):  # noqa: F811
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
        "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False})
    browser.get((compared.out / "compare.html").as_uri())
    assert browser.get_log("browser") == [] and not browser.find_elements(By.TAG_NAME, "img")
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width
    trace = browser.find_element(By.ID, "trace-1")
    assert compared.hostile in trace.text and "out of memory" in trace.text
    assert len(trace.find_elements(By.CSS_SELECTOR, "path.line")) == 3
    [heap] = [figure for figure in trace.find_elements(By.CSS_SELECTOR, ".maps figure")
              if "plain.c" in figure.text]
    # Two bytes a column: the hole, then b's payload from byte 144, then its padding.
    assert browser.execute_script("""
        const paths = [...arguments[0].querySelectorAll("path")];
        return [30, 90, 126].map(x =>
            paths.findLast(path => path.isPointInFill(new DOMPoint(x, 8))).classList[0])""",
                                  heap) == ["free", "payload", "overhead"]


def test_files_that_need_each_other_are_one_target(heapproof, tmp_path):
    (tmp_path / "traces").mkdir()
    (tmp_path / "traces/good.txt").write_text("a = malloc 8\n")
    (tmp_path / "traces/wrong.txt").write_text("a = malloc 8\nfree b\n")
    (tmp_path / "traces/empty.txt").write_text("")
    run = heapproof("compare", "traces", *sorted((ROOT / "examples/pool").glob("*.[ch]")))
    [row] = json.loads((run.out / "compare.json").read_text())["targets"]
    assert row["status"] == "ok" and run.status == 2
    assert "wrong.txt:2: 'b' was never" in run.output and "empty.txt: it allocates no" in run.output


def test_a_trace_ends_where_it_says(heapproof, tmp_path):
    (tmp_path / "traces").mkdir()
    (tmp_path / "traces/plain.txt").write_text("stop-after 2\n" + "malloc 8\n" * 5)
    (tmp_path / "traces/loops.txt").write_text("stop-after 3\n" + "1000 times: " * 6 + "malloc 8")
    run = heapproof("compare", "traces", "buddy", "--time", 20)
    traces = json.loads((run.out / "compare.json").read_text())["traces"]
    assert run.status == 0 and sorted(trace["calls"] for trace in traces) == [2, 3]


def test_a_mistyped_target_is_an_error(heapproof):
    run = heapproof("compare", CORPUS / "recorded", "refrence")
    assert run.status == 2 and "refrence: there is no such file" in run.output


def test_the_manuals_example(tmp_path):
    script = re.search(r"```sh\n(.*?)```", (ROOT / "docs/compare.md").read_text(), re.S)[1]
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, check=True, stdout=subprocess.DEVNULL,
                   env=os.environ | {"PATH": f"{ROOT}/scripts:{os.environ['PATH']}"})
    rows = json.loads((tmp_path / "heapproof-out/compare.json").read_text())["targets"]
    rows = {row["target"]: row for row in rows}
    assert rows.keys() == {"best-fit", "buddy", "arena", "glibc"}
    assert all(row[figure] is not None for row in rows.values() for figure in FIGURES), rows
    assert rows["buddy"]["utilisation"] < rows["best-fit"]["utilisation"]
    assert rows["glibc"]["source_calls"] > 0
