import io
import re
import shutil

import pytest

from tests.recording import KICKABLE, SAMPLE, UNKICKABLE, Eager, command, opening, recorded, saved

EAGER = "tests.recording:Eager"
NAMES = ["</script><script>hacked=1</script>", "<img src=x onerror=hacked=1>", "\x1b[2J\n", "$art"]


class Unlucky(Eager):
    """Always happens to draw its least likely move."""

    def act(self, obs):
        return obs["action_mask"].argmax(axis=-1)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "games.jsonl"


def test_a_transcript_has_every_move_and_result(capsys, path):
    record = recorded("chinchon", limit=30)
    status, out, _ = command(capsys, "replay", saved(path, record))
    numbers = re.findall(r"^ *(\d+)  player_", out, re.M)
    assert status == 0
    assert numbers == [str(move + 1) for move in range(len(record.actions))]
    assert out.count("Chinchón: deal ") == out.count("Chinchón: result of deal ") > 1


def test_an_agent_is_marked_where_it_differs(capsys):
    assert (
        "differs (marked !) at 0 of"
        in command(capsys, "replay", SAMPLE, "--line", 1, "--agent", "greedy")[1]
    )
    _, out, _ = command(capsys, "replay", SAMPLE, "--line", 4, "--agent", EAGER)
    assert "        decline (66.7%), run (33.3%); value +0.25" in out
    assert re.search(r"^      ! play .*, play 3 \(0.0%\); value", out, re.M)
    assert "at 1 of 2 choices" in out


@pytest.mark.parametrize("as_page", [False, True])
def test_one_seat_is_shown_nothing_of_the_other_hands_or_their_declines(capsys, tmp_path, as_page):
    def shown(name, record):
        page = tmp_path / f"{name}.html"
        options = ["--seat", 0, "--agent", EAGER, *(["--html", page] if as_page else [])]
        status, out, _ = command(capsys, "replay", saved(tmp_path / name, record), *options)
        assert status == 0
        return page.read_bytes() if as_page else out

    declined = opening(KICKABLE, "decline", "play:3", "decline", "pass")
    assert shown("a", declined) == shown("b", opening(UNKICKABLE, "decline", "play:3", "pass"))


def test_names_stay_text_in_the_terminal(capsys, path):
    _, out, _ = command(capsys, "replay", saved(path, recorded("sasaki", agents=NAMES)))
    assert "\x1b" not in out
    assert r"player_2 (\x1b[2J\n)" in out


def test_the_episodes_before_a_bad_line_are_still_shown(capsys, path):
    path.write_bytes(SAMPLE.read_bytes().rstrip()[:-5])
    status, out, err = command(capsys, "replay", path)
    assert (status, re.findall(r"^Line (\d)", out, re.M)) == (2, ["1", "2", "3"])
    assert "line 4: it is cut off at move 2" in err
    status, out, _ = command(capsys, "replay", path, "--html", path.with_suffix(".html"))
    assert (status, out[:18]) == (2, "Wrote lines 1 to 3")


def test_a_page_never_replaces_a_record(capsys, path):
    shutil.copy(SAMPLE, path)
    assert command(capsys, "replay", path, "--html", path)[0] == 2
    assert path.read_bytes() == SAMPLE.read_bytes()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([SAMPLE, "--line", 7], "has no episode on those lines"),
        ([SAMPLE, "--seat", 3], "--seat, for line 1, must be a whole number from 0 to 2"),
        ([SAMPLE.with_name("none")], "No such file"),
    ],
)
def test_a_mistake_is_one_line(capsys, arguments, cause):
    status, out, err = command(capsys, "replay", *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_a_move_that_ties_with_the_agent_s_choice_is_no_disagreement(capsys, tmp_path):
    arguments = "replay", SAMPLE, "--line", 4, "--agent", "tests.recording:Torn"
    assert "at 0 of 2 choices" in command(capsys, *arguments)[1]
    command(capsys, *arguments, "--html", page := tmp_path / "page.html")
    assert '"differs":true' not in page.read_text("utf-8")


def test_a_transcript_tells_of_re_entries_and_of_seats_that_are_out(capsys, path):
    record = recorded("chinchon", preset="spain", num_players=4, limit=70)
    _, out, _ = command(capsys, "replay", saved(path, record), "--agent", "greedy")
    assert re.search(r"\+\d+, re-enters with \d+", out)
    assert re.search(r"\+\d+, total \d+, out", out)
    assert re.search(r"points, 1 re-entry left .*points, re-entered ", out, re.S)
    assert "differs (marked !) at 0 of" in out


def test_a_transcript_names_the_one_winner_of_a_single_deal(capsys, path):
    record = recorded("chinchon", num_players=4, episode="deal")
    _, out, _ = command(capsys, "replay", saved(path, record))
    assert f"\nplayer_{record.rewards.index(max(record.rewards))} (greedy) wins.\n" in out


def test_an_agent_that_draws_its_moves_is_judged_by_its_likeliest(capsys):
    arguments = "replay", SAMPLE, "--line", 4, "--agent"
    drawing, eager = (command(capsys, *arguments, a)[1] for a in (f"{__name__}:Unlucky", EAGER))
    assert drawing.splitlines()[:-2] == eager.splitlines()[:-2]


def test_a_belief_is_told_in_words_at_each_move_and_repeats(capsys, path):
    record = recorded("chinchon", episode="deal")
    arguments = "replay", saved(path, record), "--seat", 0, "--agent", "pretrained"
    _, out, _ = command(capsys, *arguments)
    assert len(re.findall(r"; value \S+\n +believes of player_1: ", out)) == out.count("; value ")
    assert re.search(r"holds \w+ with probability \d+% \(\d+% by chance\)", out)
    assert command(capsys, *arguments)[1] == out


def test_a_page_that_cannot_be_written_is_refused_before_the_work(capsys, tmp_path):
    status, _, err = command(capsys, "replay", SAMPLE, "--html", tmp_path, "--agent", "nobody")
    assert (status, "is a folder" in err) == (2, True)


@pytest.mark.parametrize(
    "arguments",
    [
        ["replay", SAMPLE, "--line", 3],
        ["replay", SAMPLE, "--line", 3, "--html", "señor.html"],
        ["advise", "greedy", "--record", SAMPLE, "--line", 3, "--move", 1],
        ["play", "--against", "greedy", "--hint", "greedy"],
    ],
)
def test_a_terminal_that_cannot_show_an_accent_is_no_failure(
    capsys, monkeypatch, tmp_path, arguments
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdout", screen := io.TextIOWrapper(io.BytesIO(), "cp949"))
    assert command(capsys, *arguments)[0] == 0
    screen.flush()
    assert re.search(rb"Chinch\S+n|se\S+or.html", screen.buffer.getvalue())
