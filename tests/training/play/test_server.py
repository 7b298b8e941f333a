"""What the server lets a visitor do, and what it keeps."""

import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from chinchon_env.records import read_records
from chinchon_training import score
from tests.training.play.serving import SASAKI, Visitor, ask, served

pytest.importorskip("starlette")
FAILING = f"{__name__}:Failing"


class Failing:
    def __init__(self, env, seed):
        self.moves = 0

    def act(self, obs):
        self.moves += 1
        assert self.moves < 3, "a private matter"
        return obs["action_mask"].argmax(-1)


@pytest.fixture(scope="module")
def link():
    with served("--game=sasaki", "--against", FAILING) as server:
        yield server.link


def test_visitors_play_at_once_and_a_kill_loses_no_finished_game(tmp_path):
    with served("--record", tmp_path / "games", "--seed=1") as server:
        visitors = [Visitor(server.link, name="<b>Ana", seat=n) for n in range(4)]
        assert visitors[1].play_until("decide").ask("/hint", {})[1]["by"] == "expert"
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda visitor: visitor.play_until("over"), visitors))
        server.kill()
    games = sorted(read_records(tmp_path / "games"), key=lambda game: game.episode)
    names = [game.players[seat] for seat, game in enumerate(games)]
    assert names == ["<b>Ana", "<b>Ana+hints", "<b>Ana", "<b>Ana"]
    assert games[1].agents[1] == "<b>Ana"
    [result] = score(tmp_path / "games", "<b>Ana")["results"]
    unhinted = [games[seat].rewards[seat] for seat in (0, 2, 3)]
    assert (result["games"], result["mean_reward"]) == (3, pytest.approx(sum(unhinted) / 3))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_game_that_is_left_or_cut_off_is_recorded_once(tmp_path, stop):
    with served("--record", tmp_path / "games") as server:
        leaving, staying = (Visitor(server.link, name=n).play_until("decide") for n in "ab")
        leaving.step(), staying.step()
        assert leaving.ask("/leave", {})[0] == 200 and leaving.ask("")[0] == 404
        server.send_signal(stop)
        assert server.communicate()[1] == ""
    games = [(game.agents[0], game.rewards) for game in read_records(tmp_path / "games")]
    assert games == [("a", None), ("b", None)]


def test_an_illegal_repeated_or_stale_move_changes_nothing(link):
    visitor = Visitor(link).play_until("decide")
    step, action = visitor.frame["step"], visitor.frame["moves"][0]["action"]
    for asked in [
        (step, "play:2"),
        (step, None),
        (step, [action]),
        (step - 1, action),
        ({}, action),
    ]:
        assert visitor.ask("/step", dict(zip(("step", "action"), asked, strict=True)))[0] == 409
    assert visitor.ask("") == (200, visitor.frame) and visitor.ask("/review")[0] == 409
    with ThreadPoolExecutor(2) as pool:
        twice = pool.map(visitor.ask, ["/step"] * 2, [{"step": step, "action": action}] * 2)
        assert sorted(status for status, _ in twice) == [200, 409]
    assert visitor.ask("")[1]["step"] == step + 1


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"against": ["tests.own:Agent"] * 3}, "unknown opponent"),
        ({"against": ["search:1000000"] * 3}, "unknown opponent"),
        ({"against": [[], {}, 1]}, "unknown opponent"),
        ({"against": ["greedy"]}, "each of the 3"),
        ({"game": ["sasaki"]}, "unknown game"),
        ({"seat": 4}, "seat"),
        ({"rules": {"night": 7}}, "night"),
        ({"rules": {"deck": 40}}, "deck"),
        ({"rules": 5}, "rules must be"),
        ({"name": "x" * 41}, "at most 40"),
        ({"name": "\x1b[2J"}, "printable"),
        ({"name": "expert"}, "an agent's name"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(link, asked, cause):
    status, answer = ask(link, "tables", SASAKI | asked)
    assert (status, cause in answer["error"]) == (400, True), answer


def test_bad_messages_and_other_sites_are_refused(link):
    assert [ask(link, "tables", m)[0] for m in (b"[", b"[]", b"\xff", b" " * 5_000)] == [
        400
    ] * 3 + [413]
    assert ask(link, "tables/guess")[0] == 404
    assert ask(link, "", Host="localhost")[0] == 200
    assert ask(link, "", Host="games.example")[0] == ask(link, "", Host="192.0.2.1")[0] == 403
    for origin in ("http://games.example", "http://127.0.0.1:1", "null"):
        assert ask(link, "tables", SASAKI, Origin=origin)[0] == 403


def test_beyond_loopback_the_link_s_secret_is_needed():
    with served("--host=0.0.0.0") as server:
        root, secret, _ = server.link.rsplit("/", 2)
        assert len(secret) > 20 and Visitor(server.link).play_until("decide")
        assert ask(f"{root}/", "")[0] == ask(f"{root}/{secret[1:]}/", "tables", SASAKI)[0] == 404
        assert ask(server.link, "", Host="192.0.2.1")[0] == 200
        assert ask(server.link, "", Host="games.example")[0] == 403


def test_an_agent_that_fails_ends_its_own_table_alone(link):
    other = Visitor(link)
    frame = Visitor(link, against=[FAILING] * 3).play_until("failed", "over").frame
    assert frame["state"] == "failed" and "private" not in str(frame) and "seed" not in str(frame)
    assert other.play_until("over", "failed").frame["state"] == "over"


def test_a_port_in_use_or_a_missing_extra_gets_one_line(link, chinchon, monkeypatch):
    status, _, error = chinchon("play", "--web", "--port", link.split(":")[2].strip("/"))
    assert (status, error.count("\n"), "in use" in error) == (2, 1, True)
    monkeypatch.delitem(sys.modules, "chinchon_training.play.web.server")
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    status, _, error = chinchon("play", "--web")
    assert (status, error.count("\n"), "[web]" in error) == (2, 1, True)
