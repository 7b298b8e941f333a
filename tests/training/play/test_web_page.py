"""Whole games in a real browser, by touch on a phone and by keyboard at a desk."""

import pytest

from chinchon_env.records import read_records
from tests.training.play.serving import served
from tests.training.play.test_page import CHROMIUM, OFFLINE, playwright, pytestmark  # noqa: F401

pytest.importorskip("starlette")
NAME = "<img src=x onerror=alert(1)>"
IS_DUE = """() => frame && !isBusy && frame.state !== "wait"
    && !(frame.moves.length === 1 && !frame.moves[0].cards.length)"""
FITS = """() => [document.documentElement, byId("table")].every((part) =>
    part.scrollWidth <= part.clientWidth && part.scrollHeight <= part.clientHeight + 1)"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    path = tmp_path_factory.mktemp("study") / "games.jsonl"
    with served("--seed=5", "--record", path) as server, playwright.sync_playwright() as driver:
        server.path = path
        server.browser = driver.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        yield server
        server.browser.close()


@pytest.fixture
def seated(server):
    """Opens a table. The page must neither complain nor reach another server."""
    complaints, contexts = [], []

    def sit_down(game, width=1280, **rules):
        size = {"width": width, "height": 720}
        contexts.append(server.browser.new_context(viewport=size, has_touch=width < 500))
        page = contexts[-1].new_page()
        page.set_default_timeout(180_000)  # a first game may have to compile
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("request", lambda r: r.url.startswith(server.link) or complaints.append(r.url))
        page.goto(server.link)
        page.evaluate("byId('speed').value = localStorage.speed = 0")
        page.fill("#name", NAME)
        page.select_option("#game", game)
        page.click("#setup summary")
        for name, value in rules.items():
            field = page.locator("#preset" if name == "preset" else f"[name={name}]")
            (field.fill if name == "limit" else field.select_option)(str(value))
        page.click("#deal")
        return page

    yield sit_down
    for context in contexts:
        context.close()
    assert complaints == []


def due(page):
    page.wait_for_function(IS_DUE)
    return page.evaluate("frame")


def touch(page, frame):
    """Pick a move's cards where they show, then press its button."""
    move = max(frame["moves"], key=lambda m: (m["action"].startswith("close"), len(m["cards"])))
    if move["action"] == "draw:stock":
        return page.locator(".stack").first.tap()
    for card in move["cards"]:
        page.locator(f'.near [data-card="{card}"][aria-pressed=false]').first.tap(
            position={"x": 8, "y": 30}
        )
    page.get_by_role("button", name=move["words"], exact=True).tap()


def type_in(page, frame):
    """Take every hint; and where there is no choice, pick the card."""
    if len(frame["moves"]) > 1:
        page.keyboard.press("h")
        page.wait_for_selector("#moves .advised")
    else:
        page.keyboard.press("ArrowRight")
        while page.locator(".slot.dull:focus").count():
            page.keyboard.press("ArrowRight")
        page.keyboard.press("Space")
    page.keyboard.press("Enter")


@pytest.mark.parametrize(("width", "move"), [(390, touch), (1280, type_in)])
@pytest.mark.parametrize(
    ("game", "rules"),
    [("sasaki", {}), ("chinchon", {"preset": "spain", "num_players": 3, "limit": 40})],
)
def test_a_game_is_played_to_its_end(server, seated, game, rules, width, move):
    page, results = seated(game, width, **rules), 0
    while (frame := due(page))["state"] != "over":
        assert page.evaluate(FITS)
        if frame["state"] == "result":
            results += 1
            assert page.locator("#sheet tr").count() == 1 + results
            page.keyboard.press("Enter")
        else:
            move(page, frame)
        page.wait_for_function(f"() => frame.step > {frame['step']}")
    *_, record = read_records(server.path)
    assert f"your reward is {round(record.rewards[0], 3):g}" in page.inner_text("#question")
    assert (record.agents[0], bool(record.hinted)) == (NAME, move is type_in)
    assert NAME in page.inner_text(".near") and page.evaluate(FITS)
    if game == "chinchon":
        assert results and (record.rules["reentries"], record.rules["limit"]) == (1, 40)
    elif width == 390:
        page.goto(server.link + page.get_attribute("#moves a", "href"), timeout=300_000)
        assert "In all, its choices cost" in page.inner_text("#review")
        page.locator(".mistake").first.tap()
        assert "A mistake" in page.inner_text("#opinion")


def test_a_reload_or_a_lost_connection_finds_the_game_where_it_was(seated):
    page = seated("chinchon")
    frame = due(page)
    page.reload()
    assert due(page) == frame
    page.context.set_offline(True)
    page.keyboard.press("1")
    page.wait_for_selector("#notice:has-text('does not answer')")
    page.context.set_offline(False)
    page.wait_for_selector("#notice", state="hidden")
    assert due(page) == frame


def test_the_hand_is_sorted_and_the_rules_are_shown(seated):
    page = seated("chinchon", limit=70)
    due(page)
    page.select_option("#sort", "rank")
    ranks = [int(card[:-1]) for card in page.evaluate("hand().map((slot) => slot.dataset.card)")]
    assert len(ranks) == 7 and ranks == sorted(ranks)
    page.click("#show-rules")
    assert "reaches 70" in page.inner_text("#guide")
