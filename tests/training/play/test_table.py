"""A visitor's frames, and their timing, hold only what their seat knows."""

import time

import pytest

from chinchon_env import make_agent
from chinchon_env.envs.dealing import redeal
from chinchon_env.games.sasaki.cards import NAMES
from chinchon_env.records import RecordWriter, read_records
from chinchon_env.spec.registry import find_game
from chinchon_training.agents import spec_of
from chinchon_training.play.web import lobby as lobbies
from chinchon_training.play.web.lobby import Lobby

TABLES = [("sasaki", {}), ("chinchon", {"preset": "spain", "num_players": 4, "limit": 60})]


class Declining:
    """It refuses every offer, and otherwise makes its first move. Each decision takes a while."""

    seconds = 0.0

    def __init__(self, env, seed):
        self.refusal = env.action_id("decline" if env.game_name == "sasaki" else "done")

    def act(self, obs):
        time.sleep(self.seconds)
        masks = obs["action_mask"].copy()
        masks[:, self.refusal] *= 2
        return masks.argmax(1)


def lobby_of(game, against, writer=None):
    found = find_game(game)
    return Lobby(found, found.options(), 0, [spec_of(against)], spec_of("expert"), 0, None, writer)


def table_at(lobby, **rules):
    game, seats = lobby.setup["game"], rules.get("num_players", 4)
    against = lobby.setup["against"] * (seats - 1)
    return lobby.new_table({"game": game, "rules": rules, "seat": 0, "against": against})


def step(table):
    """Gives the seconds for which its frame is held back."""
    moves = [move["action"] for move in table.frame.get("moves", ())]
    closes = [action for action in moves if action.startswith("close")]
    return table.step(next(iter(closes + moves), None))


@pytest.mark.parametrize(("game", "rules"), TABLES)
def test_a_frame_is_the_same_with_the_unseen_cards_moved(game, rules):
    lobby, compared = lobby_of(game, "expert"), 0
    for _ in range(4):
        table = table_at(lobby, **rules)
        while not table.has_ended:
            step(table)
            if table.frame["state"] == "decide":
                real, table._simulator = table._simulator, table._simulator.select([0])
                redeal(table._simulator, compared := compared + 1)
                view = table._simulator.view(0, 0) | table._presenter.details(
                    table._simulator.state(0)
                )
                assert table._framed(view, False) | {"step": table.frame["step"]} == table.frame
                table._simulator = real
    assert compared > 30


def test_neither_frames_nor_their_times_show_a_declined_run_or_kick(monkeypatch):
    """Seat 0 leads 3H. In one deal seat 2 has a pair of threes, and two seats have a red ten."""
    monkeypatch.setattr(Declining, "seconds", 0.05)
    lobby, pack = lobby_of("sasaki", Declining), [c for c in NAMES if c[0] != "3" and c[:2] != "10"]
    runs = []
    for heads in (
        [["3H"], ["3C", "10C", "10D"], ["3S", "3D", "10S"], ["10H"]],
        [["3H"], ["3C", "10D", "10H"], ["3S", "10C", "10S"], ["3D"]],
    ):
        rest, table = iter(pack), table_at(lobby)
        hands = [head + [next(rest) for _ in range(12 - len(head))] for head in heads]
        table._simulator.start_with(0, 0, 0, {"hands": hands})
        steps = []
        for _ in range(2):
            began = time.monotonic()
            steps.append((step(table) + time.monotonic() - began, table.frame))
        runs.append((table._actions.count("decline"), *zip(*steps, strict=True)))
    (offers, times, frames), (fewer_offers, other_times, other_frames) = runs
    assert (offers, fewer_offers) == (3, 1) and frames == other_frames
    assert min(times[0], other_times[0]) >= 3 * 0.075 and min(times[1], other_times[1]) >= 0.125


@pytest.mark.parametrize(("game", "rules"), TABLES)
def test_time_is_allowed_for_every_offer_that_is_declined(game, rules):
    class Closing(Declining):
        def __init__(self, env, seed):
            super().__init__(env, seed)
            self.greedy = make_agent("greedy", env)

        def act(self, obs):
            return super().act(obs) if obs["action_mask"][0, self.refusal] else self.greedy.act(obs)

    lobby, declined = lobby_of(game, Closing), 0
    for _ in range(10):
        table = table_at(lobby, **rules)
        while not table.has_ended:
            known = len(table._actions) + bool(table.frame.get("moves"))
            step(table)
            offers = sum(action in ("decline", "done") for action in table._actions[known:])
            is_result = table.frame["state"] in ("result", "over")
            assert offers <= table._presenter.offers(table._simulator.view(0, 0), is_result)
            assert not {"declines", "stops laying off"} & {
                line.split(" ", 1)[1] for line in table.frame["log"] if "player_0" not in line
            }
            declined += offers
    assert declined > 20


def test_tables_are_limited_and_idle_ones_let_go(tmp_path, monkeypatch):
    monkeypatch.setattr(lobbies, "MAX_TABLES", 2)
    with RecordWriter(tmp_path / "games") as writer:
        lobby = lobby_of("sasaki", "greedy", writer)
        first, second = (lobby.admit(table_at(lobby)) for _ in range(2))
        with pytest.raises(ValueError, match="all 2 tables"):
            lobby.admit(table_at(lobby))
        while not lobby.sittings[first].table.has_ended:
            step(lobby.sittings[first].table)
        third = lobby.admit(table_at(lobby))
        step(lobby.sittings[second].table), step(lobby.sittings[second].table)
        lobby.sittings[second].used -= 100
        lobby.release_idle(100)
    assert list(lobby.sittings) == [third]
    assert [game.rewards is None for game in read_records(tmp_path / "games")] == [False, True]
