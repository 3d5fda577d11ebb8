"""The HTML report of a comparison, in headless Chromium."""

import os
import shutil

import numpy as np
import pytest

from deepbleu.analysis import compare
from deepbleu.scorer import shared_scorer

webdriver = pytest.importorskip("selenium.webdriver")
CHROMIUM, DRIVER = shutil.which("chromium") or shutil.which("chromium-browser"), shutil.which("chromedriver")
pytestmark = pytest.mark.skipif(not (CHROMIUM and DRIVER), reason="needs chromium and chromedriver")

MARKUP = "<script>document.title = 'ran'</script> <img src=x> </td></table> <!-- a | b &amp; =SUM(A1) $script"
NAMED = '"><i>new</i> & $key'
LINES = [
    ("The museum opens again in March.", "The museum reopens in March.", "The zoo closes in October."),
    ("Take 5 drops and do not shake it.", "", "Take 5 drops and don't shake it."),
    (f"Type {MARKUP} to go on.", f"Enter {MARKUP} to continue.", f"😀 Bananas {MARKUP} forever"),
    *[("It is late.", "It's late.", "It's late.")] * 6,
    ("她每天早上骑车去学校。", "她每天早晨骑车去学校。", "他晚上走路回家。"),
]
REFS, OLD, NEW = map(list, zip(*LINES, strict=True))
SOURCES = [f"Quelle <b>{line}</b>" for line in range(1, 11)]


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in ("headless", "disable-gpu", "disable-background-networking", "disable-component-update"):
        options.add_argument(f"--{flag}")
    # The page is a local file, so the browser has no host to look up.
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium does not start as root without it
    with webdriver.Chrome(options, webdriver.ChromeService(DRIVER)) as driver:
        yield driver


@pytest.fixture(scope="module")
def comparison():
    return compare(
        REFS, {"old</title>": OLD, NAMED: NEW}, metrics=["chrf", "deepbleu"], model="fast", resamples=50
    )


@pytest.fixture
def show(browser, tmp_path):
    def load(page):
        (tmp_path / "report.html").write_text(page, encoding="utf-8")
        browser.get((tmp_path / "report.html").as_uri())
        return browser

    yield load
    # Script errors, malformed SVG and anything that the page's policy refuses all land here.
    assert browser.get_log("browser") == []


def find(scope, selector):
    return scope.find_elements("css selector", selector)


def texts(scope, selector):
    return [element.get_property("textContent") for element in find(scope, selector)]


def shown_lines(page):
    return [int(cell.text) for cell in find(page, "#segments td:first-child") if cell.is_displayed()]


def test_users_text_stays_text(show, comparison):
    page = show(comparison.to_html(sources=SOURCES))
    assert page.title == "Comparison with old</title>"
    assert texts(page, "#summary td:first-child") == texts(page, ".key li") == ["old</title>", NAMED]
    row = find(page, "#segments tbody tr")[shown_lines(page).index(3)]
    assert texts(row, "p") == [OLD[2], REFS[2], SOURCES[2], NEW[2], REFS[2], SOURCES[2]]
    assert len(find(page, "script")) == 1 and not find(page, "i, [src], [href]")


def test_differing_segments_are_listed_by_their_gap_with_the_explanations_marks(show, comparison):
    old, new = (results["DeepBLEU"].score.segments for results in comparison.results.values())
    by_gap = sorted([1, 2, 3, 10], key=lambda line: -abs(new - old)[line - 1])
    assert shown_lines(show(comparison.to_html(segments=2))) == by_gap[:2]
    page = show(comparison.to_html())
    assert shown_lines(page) == by_gap
    assert texts(page, "#segments td:nth-child(3)") == [f"{(new - old)[line - 1]:+.2f}" for line in by_gap]
    for line, row in zip(by_gap, find(page, "#segments tbody tr"), strict=True):
        for column, hyps in ((5, OLD), (7, NEW)):
            explanation = shared_scorer("fast").explain(REFS[line - 1], hyps[line - 1])
            for kind, marks in (("hyp", explanation.wrong), ("ref", explanation.missing)):
                expected = [mark.text for mark in sorted(marks, key=lambda mark: mark.start)]
                assert texts(row, f"td:nth-child({column}) .{kind} mark") == expected
    assert find(page, "#segments mark")


def test_a_heading_sorts_by_number_and_then_in_reverse(show, comparison):
    page = show(comparison.to_html())
    line = find(page, "#segments th button")[0]
    line.click()
    assert shown_lines(page) == [1, 2, 3, 10]
    line.click()
    assert shown_lines(page) == [10, 3, 2, 1]
    by_chrf = sorted(comparison.results, key=lambda system: comparison.results[system]["chrF"].score)
    for expected in by_chrf, by_chrf[::-1]:
        find(page, "#summary th button")[1].click()
        assert texts(page, "#summary td:first-child") == expected


@pytest.mark.parametrize(
    ("query", "lines"), [("ZOO closes", [1]), ("<script>", [3]), ("=SUM(", [3]), ("骑车", [10]), (".*", [])]
)
def test_search_keeps_the_rows_that_hold_the_text(show, comparison, query, lines):
    page = show(comparison.to_html())
    find(page, "#search")[0].send_keys(query)
    assert shown_lines(page) == lines
    assert texts(page, "#count") == [f"{len(lines)} of 4 shown"]


def test_the_charts_place_each_system_by_its_scores(show):
    refs = ["a door", "the red door", "the door that we painted red"]
    page = show(compare(refs, {"silent": [""] * 3, "perfect": refs}, metrics="bleu", resamples=10).to_html())
    distribution, by_length = (
        [
            np.array([p.split(",") for p in line.get_attribute("points").split()], float)[:, 1]
            for line in lines
        ]
        for lines in (find(chart, "polyline") for chart in find(page, ".chart"))
    )
    # In SVG, y grows downwards.
    assert [heights.argmin() for heights in distribution] == [0, 19]
    assert len(by_length[0]) == 3 and (by_length[1] < by_length[0]).all()


def test_identical_empty_systems_make_a_page_that_says_so(show):
    page = show(
        compare(["a", "b"], {"one": ["", ""], "two": ["", ""]}, metrics="nist", resamples=10).to_html()
    )
    assert texts(page, "#count") == ["No translation differs from the baseline's."]
    assert not any(mark.is_displayed() for mark in find(page, "mark"))
