"""The inputs beside the vector, in every adapter and runner."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from chinchon_env import chinchon_v0, make_agent
from chinchon_training import evaluate
from tests.playing import GAMES, MODULES, mixed_player, start
from tests.released import IDS
from tests.varied import varied_games

LENGTH = {"chinchon": 128, "sasaki": 200}


@pytest.mark.parametrize("game", GAMES)
def test_history_is_the_public_moves_and_the_cards_that_the_observer_saw(game):
    for table, player in varied_games(game, 12, extras=["history"]):
        drawn = []
        while not table.over:
            before, move = table.view(), player(table)
            table.play(move)
            history = table.view()["history"]
            drawn = drawn[: max(len(history) - (len(history) > len(before["history"])), 0)]
            if len(history) > len(drawn):
                new = set(table.view(before["seat"])["hand"]) - set(before["hand"])
                is_draw = move.startswith("draw")
                drawn.append(table.env.action_id(f"discard:{new.pop()}") - 2 if is_draw else -1)
            for seat in table.seats:
                if table.view().get("out"):
                    continue  # who counts as a seat then has tests of its own
                rows = [
                    [
                        (mover - seat) % len(table.seats),
                        table.env.action_id(name),
                        card if mover == seat or name == "draw:discard" else -1,
                    ]
                    for (mover, name), card in zip(history, drawn, strict=True)
                ]
                obs = table.observe(seat)
                assert obs["history"].tolist() == rows + [[-1] * 3] * (LENGTH[game] - len(rows))
                assert obs in table.env.observation_space(f"player_{seat}")


def test_a_long_deal_keeps_its_latest_moves():
    table = start("chinchon", extras=["history"])
    for _ in range(70):
        table.play("draw:stock").play(table.legal[0])
    expected = [table.env.action_id(name) for _, name in table.view()["history"][-128:]]
    assert table.observe()["history"][:, 1].tolist() == expected


def test_a_resampled_game_does_not_remember_what_the_others_really_drew():
    table = start("chinchon", extras=["history"])
    for _ in range(4):
        table.play("draw:stock").play(table.legal[0])
    own, other = table.env.agent_selection, f"player_{1 - table.player}"
    world = table.env.resample(own, seed=1)
    assert np.array_equal(world.observe(own)["history"], table.observe()["history"])
    assert table.env.observe(other)["history"][:, 2].max() >= 0
    assert world.observe(other)["history"][:, 2].max() == -1


@pytest.mark.parametrize("game", GAMES)
def test_the_batch_and_gymnasium_give_what_the_aec_game_gives(game):
    table, games = start(game, 5, extras=["history"]), MODULES[game].batch(1)
    single = gymnasium.make(IDS[game], seat=1, extras=["history"])
    greedy, (obs, _) = make_agent("greedy", games), single.reset(seed=5)
    games.reset(seed=5)
    while not table.over:
        seen = table.observe()
        action = greedy.act(seen)
        assert np.array_equal(games.extra("history")[0], seen["history"])
        if table.player == 1:
            assert data_equivalence(obs, {key: seen[key] for key in ("observation", "history")})
            assert obs in single.observation_space
            obs = single.step(action)[0]
        table.env.step(action)
        games.step([action])


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_the_vector_environment_gives_what_gymnasium_s_own_loop_gives(mode):
    mode, name = gymnasium.vector.AutoresetMode(mode), IDS["sasaki"]
    native = gymnasium.make_vec(name, 3, autoreset_mode=mode, extras=["history"])
    looped = gymnasium.make_vec(name, 3, "sync", {"autoreset_mode": mode}, extras=["history"])
    assert native.observation_space == looped.observation_space
    ours, theirs = native.reset(seed=[0, 1, 2]), looped.reset(seed=0)
    for _ in range(40):
        assert data_equivalence(ours, theirs, exact=True)
        actions = ours[-1]["action_mask"].argmax(1)
        ours, theirs = native.step(actions), looped.step(actions)


class Counter:
    """Counts its cards by slot, which works only if it is told of every decision of a seat."""

    extras = ("history", "slot", "first")

    def __init__(self, env=None, seed=None):
        self.public, self.forced, self.widest = {}, 0, 0

    def act(self, obs):
        actions = obs["action_mask"].argmax(1)
        self.widest = max(self.widest, len(actions))
        self.forced += int((obs["action_mask"].sum(1) == 1).sum())
        for slot, first, history, action in zip(
            obs["slot"], obs["first"], obs["history"], actions, strict=True
        ):
            made = self.public[slot] = [] if first else self.public[slot]
            assert history[history[:, 0] == 0, 1].tolist() == made
            made += [action] * bool(action != 243)  # a decline is not public
        return actions


def test_an_agent_with_slots_plays_many_games_and_is_asked_at_every_decision():
    counter = Counter()
    envs = gymnasium.make_vec(IDS["sasaki"], 8, opponents=counter)
    _, info = envs.reset(seed=0)
    for _ in range(60):
        info = envs.step(info["action_mask"].argmax(1))[-1]
    assert counter.forced > 0
    assert counter.widest > 1
    assert evaluate(Counter, Counter, game="sasaki", games=40)["results"][0]["mean_reward"] == 0


@pytest.mark.parametrize(
    ("extras", "words"), [(["histroy"], "did you mean 'history'"), (["slot"], "slot"), (3, "list")]
)
def test_an_unknown_extra_is_named(extras, words):
    with pytest.raises(ValueError, match=words):
        chinchon_v0.env(extras=extras)


def test_an_agent_s_unknown_extra_is_named():
    greedy = type("Nosy", (Counter,), {"extras": ("hands",)})
    with pytest.raises(ValueError, match=r"Nosy.*'hands'"):
        evaluate(greedy, "greedy", games=4)


def test_without_extras_the_observation_is_as_released():
    table = start("sasaki")
    assert set(table.play(mixed_player(table, 0)(table)).observe()) == {
        "observation",
        "action_mask",
    }
