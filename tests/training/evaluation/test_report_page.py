"""The reports, in a real browser."""

import shutil

import pytest

from chinchon_training import compare, crossplay, evaluate, tournament
from chinchon_training.evaluation.report.page import as_page

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="there is no chromium on PATH")

FEW = {"game": "sasaki", "games": 40}
NINE = {f"runs/rates/learning_rate=0.01,entropy=0.1/seed_{k}": "random" for k in range(9)}
BROKEN_WORDS = """() => [...document.querySelectorAll("th")].flatMap(cell => [...cell.childNodes])
    .filter(node => node.nodeType == Node.TEXT_NODE)
    .flatMap(node => [...node.data.matchAll(/\\w+/g)].filter(word => {
        const range = new Range();
        range.setStart(node, word.index);
        range.setEnd(node, word.index + word[0].length);
        return range.getClientRects().length > 1;
    }).map(word => word[0]))"""


@pytest.fixture(scope="module")
def show():
    offline = ["--disable-background-networking", "--disable-component-update", "--no-first-run"]
    with playwright.sync_playwright() as driver:
        tab = driver.chromium.launch(executable_path=CHROMIUM, args=offline).new_page()

        def shown(result, width, height=700):
            tab.set_viewport_size({"width": width, "height": height})
            tab.set_content(as_page(result))
            assert tab.evaluate("document.documentElement.scrollWidth") <= width
            return tab

        yield shown


@pytest.fixture(scope="module")
def nine():
    return tournament(NINE, game="sasaki", games=8)


@pytest.mark.parametrize("width", [390, 1280])
def test_names_break_between_their_words(show, nine, width):
    assert show(nine, width).evaluate(BROKEN_WORDS) == []


def test_a_wide_screen_shows_all_nine_columns(show, nine):
    table = show(nine, 1280).locator(".scroll").last
    assert table.evaluate("box => box.scrollWidth - box.clientWidth") == 0


def test_the_heads_of_a_long_table_stay_in_sight(show, nine):
    table = show(nine, 390, 500).locator(".scroll").last
    table.evaluate("box => box.scrollTo(999, 999)")
    head, frame = table.get_by_text("vs I").bounding_box(), table.bounding_box()
    assert table.evaluate("box => box.scrollTop") > 50
    assert head["y"] == pytest.approx(frame["y"], abs=2)


def test_the_winner_is_named_on_a_phone_s_first_screen(show, runs):
    tab = show(compare(runs["sasaki"], "expert", "greedy", games=400, curves=True), 390)
    assert tab.get_by_text("expert is better.").bounding_box()["y"] < 600
    marks = tab.locator("figure.curves").first.locator("circle").count()
    assert marks == len(list(runs["sasaki"].glob("checkpoints/*")))


def test_crossplay_marks_the_diagonal_and_gives_each_column_s_mean(show):
    tab = show(crossplay(["expert", "greedy", "random"], **FEW), 390)
    assert tab.locator("td.own").count() == 3
    assert tab.locator("tr", has_text="mean of the column").locator("td small").count() == 3


def test_an_evaluation_explains_its_figures_and_names_its_monitor(show, runs):
    tab = show(evaluate(runs["sasaki"], "greedy", games=4), 1280)
    text = tab.locator("body").inner_text()
    for words in ("against greedy, its monitor", "run rate: share of offers", "A dash means"):
        assert words in text
    ticks = tab.locator('figure[aria-label="Win rate"] text').all_text_contents()
    assert ticks and all(tick.endswith("%") for tick in ticks)
