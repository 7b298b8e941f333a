import re

import pytest

from chinchon_env.records import read_records
from chinchon_env.records.playback import dealt, play_back
from tests.recording import command

FIRST_MOVES = "1\n" * 2000


@pytest.fixture
def play(capsys, tmp_path):
    def run(arguments, typed):
        path = tmp_path / "games.jsonl"
        path.unlink(missing_ok=True)
        defaults = ["--hint", "greedy", "--seed", 1, "--record", path]
        defaults += [] if "--against" in arguments else ["--against", "greedy"]
        status, out, err = command(capsys, "play", *defaults, *arguments.split(), typed=typed)
        return status, out + err, list(read_records(path)) if path.exists() else []

    return run


def test_a_match_is_played_to_its_end_and_recorded(play):
    status, out, [record] = play("--rule num_players=3 --rule limit=60 --seat 2", FIRST_MOVES)
    assert status == 0
    assert record.agents == ["greedy", "greedy", "human"]
    assert "result of deal 1" in out
    assert f"your reward is {record.rewards[2]:g}." in out
    assert "\x1b" not in out


def test_sasaki_shows_the_public_moves_and_no_more(play):
    arguments = "--game sasaki --games 4 --against random"
    _, out, records = play(arguments, FIRST_MOVES)
    moves = [
        (seat, record.actions[i].partition(":")[0])
        for record in records
        for i, (seat, _) in enumerate(play_back(record, dealt(record)))
    ]
    seen = [(seat, verb) for seat, verb in moves if seat == 0 or verb != "decline"]
    reported = re.findall(r"^(?:> )*player_(\d) (play|pass|kick|stab|run|stop|decline)", out, re.M)
    assert len(seen) < len(moves)
    assert [(int(seat), verb) for seat, verb in reported] == seen
    assert "<-" not in out
    assert not re.search(r"^  player_[123] .*[0-9JQKA][CSDH]\b", out, re.M)


def test_a_wrong_entry_is_asked_again_and_quitting_keeps_the_game_so_far(play):
    typed = "fold\nrules\nhint\nstock\nquit\n"
    status, out, [record] = play("--hint tests.recording:Eager", typed)
    assert status == 0
    assert "'fold' is not one of your moves" in out
    assert "10 follows 7" in " ".join(out.split())
    assert re.search(r"take \w+ from the pile +66.7%", out)
    assert re.search(r"player_0 draws from the stock: you get \w+", out)
    assert (record.actions[-1], record.rewards) == ("draw:stock", None)


def test_the_end_of_input_is_a_quit(play):
    status, out, _ = play("--game sasaki", "")
    assert (status, out.splitlines()[-1]) == (0, "For the same cards again: --seed 1")


def test_agents_with_a_memory_can_play_and_give_hints(play):
    agent = "tests.recording:Counting"
    _, out, [record] = play(f"--game sasaki --against {agent} --hint {agent}", "hint\n1\n" * 99)
    assert "Counting would:" in out
    assert record.rewards is not None


def test_cards_are_coloured_on_request(play, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert re.search(r"\x1b\[91m\d+c\x1b\[0m", play("", "")[1])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--seat 2", "--seat must be a whole number from 0 to 1"),
        ("--games 0", "--games must be"),
        ("--against greedy --against random", "this table has 1"),
        ("--hint nobody", "unknown agent 'nobody'"),
    ],
)
def test_a_mistake_in_the_arguments_is_one_line(play, arguments, cause):
    status, out, records = play(arguments, "")
    assert (status, out.count("\n"), records) == (2, 1, [])
    assert cause in out


def test_ctrl_c_keeps_the_game_so_far_and_gives_the_seed(play, monkeypatch):
    entries = ["robar", "reglas"]

    def keyboard(prompt):
        if not entries:
            raise KeyboardInterrupt
        return entries.pop(0)

    monkeypatch.setattr("builtins.input", keyboard)
    status, out, [record] = play("--rule preset=Argentina", "")
    assert (status, record.actions[-1], record.rules["deck"]) == (130, "draw:stock", 50)
    assert "loose cards worth 5 or less in all. A wild may not be" in " ".join(out.split())
    assert "--seed 1" in out


def test_a_person_who_is_out_sees_the_match_to_its_end(play):
    _, out, [record] = play("--rule preset=argentina --rule num_players=4", FIRST_MOVES)
    assert re.search(r"player_0 \(you\) +\d+ points, out", out)
    assert record.rewards[0] == pytest.approx(-1 / 3)
