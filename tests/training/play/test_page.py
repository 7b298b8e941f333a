"""The replay page and the reports, in a real browser."""

import re
import shutil

import pytest

from chinchon_training.cli import main
from tests.recording import KICKABLE, opening, recorded, saved

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="there is no chromium on PATH")

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
NAMES = ["</script><script>hacked=1</script>", "<img src=x onerror=hacked=1>", "<!--", "$art" * 99]
RUNS = [f"runs/experiments/a-long-name/seed_{seed}" for seed in range(4)]
SASAKI, CHINCHON, DECLINED_KICK, MATCH = range(4)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    records = saved(
        folder / "games.jsonl",
        recorded("sasaki", 2**64 - 1, agents=NAMES),
        recorded("chinchon", num_players=4, limit=1),
        opening(KICKABLE, "decline", "play:3", "decline", "pass"),
        recorded("chinchon", agents=RUNS, preset="spain", num_players=4, limit=50),
    )
    page = folder / "replay.html"
    main(["replay", str(records), "--html", str(page), "--agent", "tests.recording:Eager"])
    return page.as_uri()


@pytest.fixture(scope="module")
def tab():
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        yield browser.new_page()
        browser.close()


@pytest.fixture
def page(tab, address):
    """The page, freshly opened. It must neither complain nor fetch anything."""
    complaints, requests = [], []
    tab.on("pageerror", lambda error: complaints.append(error))
    tab.on("console", lambda message: complaints.append(message.text))
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto(address)
    yield tab
    assert (complaints, requests) == ([], [address])


def position(page):
    return [int(number) for number in page.inner_text("#position").split("/")]


def test_keys_buttons_and_the_slider_step(page):
    for key in ("ArrowLeft", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    assert position(page)[0] == 3
    page.click("#back")
    assert page.inner_text("#move").startswith("Move 2: ")
    page.fill("#slider", "9")
    page.keyboard.press("ArrowRight")  # once, though the slider has the focus
    assert position(page)[0] == 11
    page.keyboard.press("End")
    assert page.inner_text("#move") == "The episode is over"


def test_names_and_seeds_stay_text(page):
    assert page.locator(".agent").all_text_contents() == [name[:200] for name in NAMES]
    assert page.evaluate("[window.hacked, document.images.length]") == [None, 0]
    assert page.inner_text("#source") == "seed 18446744073709551615, episode 0"


def test_one_seat_sees_backs_and_no_declined_kick(page):
    page.select_option("#episode", index=DECLINED_KICK)
    assert (position(page)[1], page.locator(".down").count()) == (5, 0)
    page.select_option("#viewer", label="As player_0")
    assert (position(page)[1], page.locator(".down").count()) == (4, 36)
    page.fill("#slider", "2")
    assert page.inner_text("#move") == "Next: player_1 passes"
    assert page.inner_text("#opinion") == ""


def test_an_agent_shows_its_probabilities_and_its_disagreements(page):
    page.select_option("#episode", index=DECLINED_KICK)
    opinion = "tests.recording:Eager agrees value +0.25 decline 66.7% run 33.3%"
    assert page.inner_text("#opinion").split() == opinion.split()
    assert page.locator("#marks i").count() == 1
    page.keyboard.press("d")
    assert "disagrees" in page.inner_text("#opinion")
    assert page.inner_text(".played").startswith("play 3")


MISFITS = """() => {
  const slider = document.getElementById("slider"), misfits = [];
  for (let step = 0; step <= slider.max; step++) {
    slider.value = step;
    slider.dispatchEvent(new Event("input"));
    const table = document.getElementById("table").getBoundingClientRect();
    const isOff = [...document.querySelectorAll(".slot svg, .plate")].some((part) => {
      const { left, right } = part.getBoundingClientRect();
      return left < table.left || right > table.right;
    });
    const faces = [...document.querySelectorAll("#table use")];
    const isBlank = faces.some((face) => !face.getBBox().width);
    if (isOff || isBlank || document.documentElement.scrollWidth > innerWidth) misfits.push(step);
  }
  return misfits;
}"""


@pytest.mark.parametrize("width", [320, 1280])
def test_every_card_is_drawn_and_fits(page, width):
    page.set_viewport_size({"width": width, "height": 720})
    for episode in (SASAKI, CHINCHON):
        page.select_option("#episode", index=episode)
        assert page.evaluate(MISFITS) == []


def test_the_view_outlives_a_change_of_episode_and_the_place_a_reload(tab, address):
    tab.goto(address)
    tab.select_option("#viewer", label="As player_1")
    tab.select_option("#episode", index=CHINCHON)
    tab.click("#forward")
    tab.keyboard.press("ArrowRight")
    tab.reload()
    assert (tab.input_value("#episode"), tab.input_value("#viewer")) == ("Line 2", "As player_1")
    assert (position(tab)[0], tab.locator(".seat .down").count() > 14) == (3, True)
    tab.goto(f"{address}#line=4&move=17")
    tab.wait_for_selector("#move:has-text('Move 17: ')")
    assert tab.get_attribute("#link", "href") == "#line=4&move=17"
    tab.goto("about:blank")


def test_a_match_shows_its_deals_its_lay_offs_and_its_winner(page):
    page.select_option("#episode", index=MATCH)
    record = recorded("chinchon", preset="spain", num_players=4, limit=50)
    assert page.locator("#deals i").all_text_contents() == [*"1234567"]
    laid = next(at for at, action in enumerate(record.actions) if action.startswith("lay:"))
    page.fill("#slider", str(laid + 1))
    assert re.fullmatch(
        rf"{record.actions[laid][4:]} laid off by player_\d", page.inner_text(".laid")
    )
    assert page.locator(".middle .meld").count() == page.locator(".owner").count() > 1
    page.keyboard.press("End")
    winner = record.rewards.index(1)
    assert re.fullmatch(rf"player_{winner} \(.*seed_{winner}\) wins", page.inner_text("#verdict"))


LAST_LETTER_SHOWS = """(name) => {
  const text = name.firstChild.firstChild, range = new Range();
  range.setStart(text, text.length - 1);
  range.setEnd(text, text.length);
  return range.getBoundingClientRect().right <= name.getBoundingClientRect().right + 1;
}"""


def test_on_a_phone_the_move_the_odds_and_the_end_of_a_name_are_on_the_screen(page):
    page.set_viewport_size({"width": 390, "height": 664})
    for part in ("#move", ".choice"):
        box = page.locator(part).first.bounding_box()
        assert box["y"] + box["height"] <= 664
    assert "gold outline" in page.inner_text("#legend")
    page.select_option("#episode", index=MATCH)
    assert page.locator(".agent").first.evaluate(LAST_LETTER_SHOWS)


SMALLEST_LABEL = """Math.min(...[...document.querySelectorAll("svg text")].map(
  (label) => parseFloat(getComputedStyle(label).fontSize) * label.getScreenCTM().a))"""


def test_on_a_phone_a_report_s_labels_can_be_read_and_nothing_sticks_out(tab, tmp_path):
    report, agents = tmp_path / "report.html", ["random", "greedy", "expert"]
    main(["tournament", *agents, "--game", "sasaki", "--games", "8", "--report", str(report)])
    phone = tab.context.browser.new_page(viewport={"width": 390, "height": 664})
    phone.goto(report.as_uri())
    assert 11 <= phone.evaluate(SMALLEST_LABEL) < 20
    assert phone.evaluate("document.documentElement.scrollWidth") <= 390
    phone.close()
