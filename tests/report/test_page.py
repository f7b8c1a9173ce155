"""report.html in Chromium, opened from a file."""
from dataclasses import replace
from pathlib import Path

import pytest
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from heapproof_cli.findings.model import Place, Symptom
from heapproof_cli.report.html import write_report
from heapproof_cli.report.summary import FileCoverage, Line
from report.examples import (Run, campaign, crash_in_init, impossible_size, many_calls, overlap,
                             tiny_beside_huge)

BUGGY = Path(__file__).resolve().parents[2] / "examples/buggy/my_malloc.c"
NARROW, WIDE = 360, 1200
HOSTILE = '</script><img src=x onerror="document.title=1"><!-- {{ 7*7 }} \'&amp;'


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report, and fails the test if the page logs an error or a blocked request."""
    def open_report(summary, width=WIDE, scheme="light", scripts=True):
        write_report(tmp_path / "report.html", summary)
        browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": not scripts})
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})
        resize(browser, width)
        browser.get((tmp_path / "report.html").as_uri())
        return browser

    yield open_report
    assert browser.get_log("browser") == []


def resize(page, width):
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
        "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False})


def text(page, selector):
    return page.find_element(By.CSS_SELECTOR, selector).text


def boxes(page, selector):
    """The left and right of each shape, by its tooltip."""
    return page.execute_script("""
        return Object.fromEntries([...document.querySelectorAll(arguments[0])].map(shape => {
            const box = shape.getBBox();
            return [shape.textContent, [box.x, box.x + box.width]];
        }))""", selector)


def test_the_offending_bytes_are_where_the_blocks_overlap(show):
    page = show(campaign(overlap()))
    assert len(page.find_elements(By.CSS_SELECTOR, "li:not(.scale) > .strip > svg")) == 4
    assert text(page, ".fault .call").split() == "4 c = malloc 40 → heap+8".split()
    blocks = boxes(page, ".fault rect.block")
    b, c = blocks.pop("b: 24 B at heap+40"), blocks.pop("c: 40 B at heap+8")
    assert blocks == {} and c[0] < b[0] < c[1] < b[1]
    assert boxes(page, ".strip rect.bad") == {
        "offending bytes: 8 B at heap+40": pytest.approx([b[0], c[1]], abs=0.01)}


def test_a_block_of_size_0_shows(show):
    page = show(campaign(Run().malloc("a", 8, 8).malloc("b", 0, 8).finding(8, 1)))
    left, right = boxes(page, ".fault rect.new")["b: 0 B at heap+8"]
    assert right - left >= 15


@pytest.mark.parametrize("width", [NARROW, WIDE])
def test_tiny_huge_and_far_blocks_are_all_visible(show, width):
    page = show(campaign(tiny_beside_huge()), width)
    blocks = sorted(boxes(page, ".fault rect.block").values())
    assert len(blocks) == 4
    assert all(right - left >= 15 for left, right in blocks)
    assert all(a[1] + 4 < b[0] for a, b in zip(blocks, blocks[1:]))
    (left, right), = boxes(page, ".strip rect.bad").values()
    assert right - left >= 10


def test_thousands_of_calls_stay_small_and_reachable_by_keyboard(show, tmp_path):
    page = show(campaign(many_calls(4000)))
    assert (tmp_path / "report.html").stat().st_size < 500_000
    assert len(page.find_elements(By.CSS_SELECTOR, ".strip rect")) < 1000
    left, right = boxes(page, ".fault rect.block")["p11: 24 B at heap+360"]
    assert right - left >= 15

    page.switch_to.active_element.send_keys(Keys.TAB)
    page.switch_to.active_element.send_keys(Keys.HOME, Keys.RIGHT)
    assert text(page, ".heap li .call").split()[:2] == ["1", "p0"]
    page.switch_to.active_element.send_keys(Keys.END)
    assert text(page, ".fault .number") == "4000"


def test_nothing_overflows_when_the_window_narrows(show):
    long = overlap(places=[Place("x" * 300, 1)])
    page = show(campaign(long, impossible_size(), many_calls(100), crash_in_init(),
                         target="y" * 300))
    resize(page, NARROW)
    assert page.execute_async_script("""
        const fits = node => node.scrollWidth <= node.clientWidth;
        const frames = count => count ? requestAnimationFrame(() => frames(count - 1))
            : arguments[0]([...document.querySelectorAll("html, .strip")].every(fits));
        frames(4);""")


def test_the_place_of_a_pause_stays_clear_of_the_picture(show):
    finding = overlap()
    finding.steps[0] = replace(finding.steps[0], stop=f"pauses before the write at {'x' * 80}.c:9")
    call = show(campaign(finding)).find_element(By.CSS_SELECTOR, "li:not(.scale) > .call")
    assert "x.c:9" in call.text
    assert call.get_property("scrollWidth") <= call.get_property("clientWidth")


def luminance(colour):
    channels = [int(part) / 255 for part in colour.partition("(")[2].rstrip(")").split(",")[:3]]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_the_contrast_that_wcag_asks(show, scheme):
    page = show(campaign(overlap()), scheme=scheme)

    def shade(selector, name):
        return luminance(page.find_element(By.CSS_SELECTOR, selector).value_of_css_property(name))

    card = shade("article", "background-color")
    assert (card < 0.5) == (scheme == "dark")
    for front, back in [(shade(".remark", "color"), card), (shade(".kind", "color"), card),
                        (shade(".fault .result", "color"), shade(".fault", "background-color")),
                        (shade("text.new", "fill"), shade("rect.new", "fill")),
                        (shade("text.live", "fill"), shade("rect.live", "fill"))]:
        assert (max(front, back) + 0.05) / (min(front, back) + 0.05) >= 4.5


def test_names_and_messages_stay_text(show):
    finding = Run().malloc(HOSTILE, 8, 8).finding(
        8, 1, headline=HOSTILE, remark=HOSTILE, places=[Place(HOSTILE, 1, HOSTILE)],
        environment=[HOSTILE], also=[Symptom(HOSTILE, "crash", HOSTILE)], folder=HOSTILE)
    coverage = [FileCoverage(HOSTILE, 2, [Line(1, HOSTILE)], 2, [Line(2, HOSTILE)])]
    page = show(campaign(finding, target=HOSTILE, description=[(HOSTILE, HOSTILE)], problem=HOSTILE,
                         notes=[finding], fixed=[finding], coverage=coverage))
    assert page.find_elements(By.TAG_NAME, "img") == []
    for selector in ["title", "h1", ".problem", ".facts dd", "article h3", ".remark", ".places",
                     ".call", "rect.new", "#fixed", "#coverage h3", ".source"]:
        assert HOSTILE in page.find_element(By.CSS_SELECTOR, selector).get_property("textContent")


def test_control_characters_and_undecodable_names_are_spelt_out(show):
    page = show(campaign(target="é\u202e\x1b\udcff.c"))
    assert text(page, "h1") == r"No findings in é\u202e\x1b\udcff.c"


def test_the_campaign_is_described(show, tmp_path):
    folder = tmp_path / "findings/overlap-1"
    folder.mkdir(parents=True)
    (folder / "trace.txt").touch()
    (folder / "Makefile").touch()
    page = show(campaign(overlap(needs=["jump"], replays=(2, 5), shrunk_from=212),
                         notes=[overlap(counts=False, folder="notes/errno-1")]))
    assert text(page, "h1") == "1 finding in mm.c"
    for part in ["--without jump", "2 of 5", "shrunk from 212", "make -C findings/overlap-1"]:
        assert part in text(page, "#findings")
    assert "--strict" in text(page, "#notes")
    links = page.find_elements(By.CSS_SELECTOR, "footer a")
    assert [link.get_property("href") for link in links] == [(folder / "trace.txt").as_uri()]
    assert "1,234,567" in text(page, "#progress") and "taken 91" in text(page, "#progress")
    assert "Reached 48 of 50 lines" in text(page, "#coverage")
    assert text(page, ".source").split() == ["7", "return", "NULL;", "8}"]


def test_a_campaign_that_could_not_run_claims_nothing(show):
    page = show(campaign(problem="no allocation succeeded", samples=[], coverage=None))
    assert text(page, "h1") == "No verdict in mm.c"
    assert "not measured" in text(page, "#coverage")


def test_what_is_not_simulated_is_named_even_if_all_else_has_a_verdict(show):
    assert "not cover: fork" in text(show(campaign(not_simulated=["fork"])), "#untested")


def test_the_calls_show_without_scripts(show):
    page = show(campaign(overlap()), scripts=False)
    assert "c = malloc 40" in page.find_element(By.CSS_SELECTOR, ".heap pre").get_property(
        "textContent")


def test_the_report_of_a_real_campaign(browser, heapproof):
    run = heapproof("fuzz", BUGGY, "--first", "--jobs", 1, "--seed", 1)
    browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": False})
    browser.get((run.out / "report.html").as_uri())
    finding = run.summary["findings"][0]
    assert text(browser, "#finding-1 .kind") == finding["kind"]
    assert text(browser, "#finding-1 .fault .number") == str(finding["calls"])
    assert len(boxes(browser, "#finding-1 .fault rect.bad")) == 1
    assert text(browser, "#finding-1 .command") == f"make -C {finding['folder']}"
    assert browser.get_log("browser") == []
