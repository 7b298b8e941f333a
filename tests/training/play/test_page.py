"""The replay page and the reports, in a real browser."""

import re
import shutil
from itertools import pairwise

import pytest

from chinchon_training.cli import main
from tests.recording import KICKABLE, Eager, opening, recorded, saved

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
SASAKI, CHINCHON, DECLINED_KICK, MATCH, DEAL, KNOCKOUT = range(6)
PHONE, LANDSCAPE, DESK = (
    {"width": width, "height": height} for width, height in [(390, 844), (844, 390), (1280, 720)]
)


class Modest(Eager):
    """Its value would be 0.13 if it were rounded to three places first."""

    def value(self, obs):
        return [0.1249]


def written(folder, agent, *records):
    page = folder / "replay.html"
    main(["replay", str(saved(folder / "games", *records)), "--html", str(page), "--agent", agent])
    return page.as_uri()


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    return written(
        tmp_path_factory.mktemp("page"),
        f"{__name__}:Modest",
        recorded("sasaki", 2**64 - 1, agents=NAMES),
        recorded("chinchon", num_players=4, limit=1),
        opening(KICKABLE, "decline", "play:3", "decline", "pass"),
        recorded("chinchon", agents=RUNS, preset="spain", num_players=4, limit=50),
        recorded("chinchon", num_players=4, episode="deal"),
        recorded("chinchon", preset="spain", num_players=4, limit=70),
    )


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
    tab.set_viewport_size(DESK)
    tab.goto(address)
    yield tab
    assert (complaints, requests) == ([], [address])


def position(page):
    return [int(number) for number in page.inner_text("#position").split("/")]


def at_each_step(page, expression, stride=1):
    """The values of some JavaScript, in which `one`, `all`, `box` and `shows` are defined."""
    return page.evaluate(
        """(stride) => {
          const one = (selector) => document.querySelector(selector);
          const all = (selector) => [...document.querySelectorAll(selector)];
          const box = (element) => element.getBoundingClientRect();
          const shows = (part, frame) => box(part).top >= Math.max(box(frame).top, 0) - 1
            && box(part).bottom <= Math.min(box(frame).bottom, innerHeight) + 1
            && box(part).left >= box(frame).left && box(part).right <= box(frame).right;
          return Array.from({ length: one("#slider").max / stride + 1 }, (_, count) => {
            one("#slider").value = count * stride;
            one("#slider").dispatchEvent(new Event("input"));
            return EXPRESSION;
          });
        }""".replace("EXPRESSION", expression),
        stride,
    )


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


def test_an_agent_shows_its_probabilities_its_value_rounded_once_and_its_disagreements(page):
    page.select_option("#episode", index=DECLINED_KICK)
    opinion = f"{__name__}:Modest agrees value +0.12 decline 66.7% run 33.3%"
    assert page.inner_text("#opinion").split() == opinion.split()
    assert page.locator("#marks i").count() == 1
    page.keyboard.press("d")
    assert "disagrees" in page.inner_text("#opinion")
    assert page.inner_text(".played").startswith("play 3")


FITS = """all(".slot svg, .plate").every((part) => shows(part, one("#table")))
  && all("#table use").every((face) => face.getBBox().width)
  && document.documentElement.scrollWidth <= innerWidth
  && (box(one("#table")).bottom <= box(one("aside")).top
    || box(one("#table")).right <= box(one("aside")).left)"""


@pytest.mark.parametrize("screen", [PHONE | {"width": 320}, LANDSCAPE, DESK], ids=str)
def test_every_card_is_drawn_on_the_screen_and_clear_of_the_panel(page, screen):
    page.set_viewport_size(screen)
    for episode in (SASAKI, CHINCHON):
        page.select_option("#episode", index=episode)
        assert set(at_each_step(page, FITS)) == {True}


@pytest.mark.parametrize("screen", [PHONE, LANDSCAPE], ids=str)
def test_each_step_shows_its_move_and_its_best_row_wherever_the_panel_was_scrolled(page, screen):
    page.set_viewport_size(screen)
    look_then_scroll = """[
      all("#move, .choice:nth-child(2)").slice(0, 2).every((part) => shows(part, one("aside"))),
      all("aside, aside *").forEach((part) => { part.open = true; part.scrollTop = 999; }),
    ][0]"""
    assert set(at_each_step(page, look_then_scroll)) == {True}


@pytest.mark.parametrize("screen", [PHONE, LANDSCAPE, DESK], ids=str)
def test_the_button_for_the_next_disagreement_stays_under_the_pointer(page, screen):
    page.set_viewport_size(screen)
    button, marks = page.locator("#difference").bounding_box(), page.locator("#marks i").count()
    for _ in range(5):
        page.mouse.click(button["x"] + 5, button["y"] + 5)
        assert page.locator("#difference").bounding_box() == button
    assert button["y"] + button["height"] <= screen["height"]
    assert page.inner_text("#difference-count") == f"5 of {marks}"
    page.click("#previous-difference")
    assert page.inner_text("#difference-count") == f"4 of {marks}"
    assert "disagrees" in page.inner_text("#opinion")


def test_a_key_and_a_button_jump_between_the_results(page):
    page.select_option("#episode", index=MATCH)
    for key in ("r", "r", "r", "Shift+R"):
        page.keyboard.press(key)
    assert page.inner_text("#facts") == "result of deal 2"
    page.click("#result")
    assert page.inner_text("#facts") == "result of deal 3"
    assert page.inner_text("#result-count") == "3 of 7"


def test_the_numbers_of_the_deals_do_not_overlap(page):
    page.set_viewport_size(PHONE)
    page.select_option("#episode", index=KNOCKOUT)
    boxes = [tick.bounding_box() for tick in page.locator("#deals i:not(:empty)").all()]
    assert len(boxes) > 3
    assert all(left["x"] + left["width"] < right["x"] for left, right in pairwise(boxes))


def test_a_single_deal_is_won_by_the_highest_reward_alone(page):
    rewards = recorded("chinchon", num_players=4, episode="deal").rewards
    assert sum(reward > 0 for reward in rewards) > 1
    page.select_option("#episode", index=DEAL)
    page.keyboard.press("End")
    assert page.inner_text("#verdict") == f"player_{rewards.index(max(rewards))} (greedy) wins"


def test_a_seat_says_whether_it_has_re_entered_and_looks_different_once_out(page):
    page.select_option("#episode", index=KNOCKOUT)
    assert all(plate.count("1 re-entry left") for plate in page.locator(".plate").all_inner_texts())
    plates = 'all(".plate").map((p) => [p.textContent, getComputedStyle(p).backgroundColor])'
    seen = [plate for step in at_each_step(page, plates, stride=20) for plate in step]
    assert any("re-entered" in text for text, _ in seen)
    out, still_in = ({c for text, c in seen if ("out" in text) == is_out} for is_out in (1, 0))
    assert out
    assert out.isdisjoint(still_in)


@pytest.mark.parametrize(
    ("place", "missing"),
    [("line=9", "line 9"), ("line=3&move=99", "move 99"), ("line=3&seat=<b>", "seat <b>")],
)
def test_a_link_to_what_is_not_there_says_so(page, place, missing):
    page.evaluate(
        "(place) => new Promise((done) => { onhashchange = done; location.hash = place; })", place
    )
    assert f"There is no {missing} here" in page.inner_text("body")
    page.keyboard.press("ArrowRight")
    assert "There is no" not in page.inner_text("body")


def test_the_link_is_copied_or_else_shown(page, address):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.click("#forward")
    page.click("#link")
    assert page.evaluate("navigator.clipboard.readText()") == f"{address}#line=1&move=2"
    page.evaluate("() => { navigator.clipboard.writeText = () => Promise.reject(); }")
    page.click("#link")
    assert page.inner_text("#notice").endswith(f"{address}#line=1&move=2")


def test_the_belief_is_on_a_phone_s_screen_in_words_at_every_move(tab, tmp_path):
    tab.set_viewport_size(PHONE)
    tab.goto(written(tmp_path, "pretrained", recorded("chinchon", episode="deal")))
    on_screen = 'all(".guess").filter((row) => shows(row, one("aside"))).map((r) => r.innerText)'
    beliefs = [" ".join(" ".join(rows).split()) for rows in at_each_step(tab, on_screen)[:-1]]
    cards = r"( \w+ ?\d+% \d+% by chance)+"
    nothing = " no card is much likelier than by chance"
    found = [re.fullmatch(rf"player_\d holds(?:{cards}|{nothing})", text) for text in beliefs]
    assert all(found), beliefs
    assert {match[1] is None for match in found} == {True, False}


def test_the_page_names_its_generator(page):
    assert page.locator("head meta[name=generator][content=chinchon-env]").count() == 1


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
    assert "gold outline" in page.text_content("#legend")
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
