"""What is collected, whom it is credited to, and who sits at the table."""

from collections import Counter, defaultdict
from itertools import combinations

import numpy as np
import pytest
import torch

from chinchon_env import chinchon_v0, make_agent, sasaki_v0
from chinchon_env.agents.resolve import find_agent
from chinchon_env.spec.registry import find_game
from chinchon_training import Config, seeds, train
from chinchon_training.learning import opponents
from chinchon_training.learning.distributed import Distributed
from chinchon_training.learning.learner import Learner
from chinchon_training.learning.rollout import Rollout
from chinchon_training.learning.saved_games import restore_games, save_games
from chinchon_training.networks.decisions import Decisions
from tests.playing import MODULES


def learner_for(config, rank=0, **agents):
    sources = {name: find_agent(given, find_game(config.game)) for name, given in agents.items()}
    return Learner(config, Distributed(rank, 1, torch.device("cpu")), sources)


def test_returns_of_a_short_game_worked_by_hand():
    columns = {"slot": [0, 1, 0, 1, 1], "deal": [0, 0, 0, 1, 1], "legal": [2] * 5}
    decisions = Decisions({name: torch.tensor(rows) for name, rows in columns.items()}, {})
    rollout = Rollout(decisions, np.float32([[1, -1], [np.nan, np.nan]]))
    values = torch.tensor([0.1, 0.2, 0.4, 0.3, 0.5])
    # The loser pays, though the last move was not its own.
    expected = [0.4 + 0.5 * (1 - 0.4), -1, 1, 0.5, np.nan]
    np.testing.assert_allclose(rollout.returns(values, 0.5), expected, rtol=1e-6)
    np.testing.assert_allclose(rollout.returns(), [1, -1, 1, np.nan, np.nan])
    cut = rollout.returns(values, torch.tensor([1.0, 1, 0, 1, 1]))
    assert cut[0] == pytest.approx(0.4)


def test_returns_across_seats_worked_by_hand():
    columns = {"slot": [0, 1, 0, 1, 0], "deal": [0, 0, 0, 1, 1], "legal": [2] * 5}
    decisions = Decisions({name: torch.tensor(rows) for name, rows in columns.items()}, {})
    rollout = Rollout(decisions, np.float32([[3, -1], [np.nan, np.nan]]))
    values, chosen, shares = torch.tensor(
        [[0.0, -0.2, 1.2, 0.3, 0.5], [0.0, -0.1, 1.8, 0.7, 0.9], [3, -1, 3, 1, -1]]
    )
    second = -(1.2 + 0.5 * (3 - 1.8)) / 3
    expected = [-3 * (-0.2 + 0.5 * (second + 0.1)), second, 3, -0.5, np.nan]
    found = rollout.returns_across_seats(values, chosen, shares, 0.5)
    np.testing.assert_allclose(found, expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("game", "rules"), [("chinchon", {"max_turns": 3, "first_turn_close": False}), ("sasaki", {})]
)
def test_what_a_seat_s_deals_pay_adds_up_to_its_reward(tiny, game, rules):
    learner = learner_for(tiny(game, games=3, horizon=200, rules=rules, seed=4))
    rollout = learner.algorithm.collect()
    for row, episode in enumerate(seeds.training_episodes(0, 3)):
        env = MODULES[game].env(**rules)
        env.reset(seed=4, options={"episode": episode})
        start = MODULES[game].batch(1, **rules)
        start._simulator.start(start._simulator.all, 4, episode)
        paid = defaultdict(dict)
        for i in np.flatnonzero(rollout["episode"] == episode):
            while (mask := env.last()[0]["action_mask"]).sum() == 1:
                env.step(mask.argmax())
            seat = env.possible_agents.index(env.agent_selection)
            assert rollout["slot"][i] == row * len(env.agents) + seat
            paid[seat][int(rollout["deal"][i])] = rollout.payoffs[i]
            env.step(rollout.decisions.actions[i].item())
        while not env.terminations["player_0"]:
            env.step(env.last()[0]["action_mask"].argmax())
        for seat, deals in paid.items():
            total = start.potential()[0, seat] + sum(deals.values())
            assert total == pytest.approx(env.rewards[f"player_{seat}"], abs=1e-5)
        assert game == "sasaki" or len(paid[0]) > 1


@pytest.mark.parametrize("algorithm", ["ppo", "dmc"])
def test_every_decision_is_learnt_from_once_and_forced_ones_are_not_made(tiny, algorithm):
    learner, learnt = learner_for(tiny("sasaki", algorithm=algorithm)), []

    def note(model, inputs):
        batch = inputs[0].select(np.arange(inputs[0].real[0]))
        assert batch["legal"].min() > 1
        learnt.extend(zip(batch["episode"].tolist(), batch["turn"].tolist(), strict=True))

    learner.model.register_forward_pre_hook(note)
    made = sum(learner.improve()[0] for _ in range(8))
    ahead = min(len(learner.algorithm.carried_over), 4 * 32)
    assert len(learnt) == len(set(learnt)) == made - ahead
    assert len(learnt) + len(learner.algorithm.carried_over) == 8 * 16 * 32


def test_decisions_that_are_dropped_in_a_long_deal_are_not_counted(tiny):
    config = tiny(algorithm="dmc", games=4, rules={"close_limit": 0, "wild_ace": False})
    learner, learnt = learner_for(config), []
    learner.model.register_forward_pre_hook(lambda _, inputs: learnt.append(inputs[0].real[0]))
    counted = sum(learner.improve()[0] for _ in range(30))
    assert 0 < sum(learnt) <= counted <= sum(learnt) + 2 * 4 < 30 * 16 * 4 / 2


def test_ranks_play_different_deals(tiny):
    one, other = (learner_for(tiny(), rank).algorithm.collect()["episode"] for rank in (0, 1))
    assert not set(one.tolist()) & set(other.tolist())


def test_the_learner_takes_each_seat_in_turn_against_opponents_by_their_weights(tiny):
    config = tiny("sasaki", games=64, horizon=400, opponents={"self": 3, "greedy": 1})
    rollout = learner_for(config, greedy="greedy").algorithm.collect()
    seats = defaultdict(set)
    for episode, slot in zip(rollout["episode"].tolist(), rollout["slot"].tolist(), strict=True):
        seats[episode].add(slot % 4)
    alone = [own.pop() for own in seats.values() if len(own) == 1]
    assert len(alone) / len(seats) == pytest.approx(0.25, abs=0.05)
    assert np.bincount(alone) / len(alone) == pytest.approx([0.25] * 4, abs=0.08)


def test_an_episode_meets_one_past_self(tiny, monkeypatch):
    monkeypatch.setattr(opponents, "_UPDATES_A_SNAPSHOT", 1)
    monkeypatch.setattr(opponents, "_SNAPSHOTS", 2)
    met, act = defaultdict(set), opponents.PastSelf.act

    def note(self, simulator, rows, seen):
        for episode in simulator.states["episode"][rows]:
            met[episode].add(self.model.network.card_in.bias.numpy().tobytes())
        return act(self, simulator, rows, seen)

    monkeypatch.setattr(opponents.PastSelf, "act", note)
    rules = {"max_turns": 25, "episode": "deal"}
    learner = learner_for(tiny(games=8, opponents=["past"], rules=rules, steps=10**6))
    for _ in range(14):
        learner.improve()
    assert {len(weights) for weights in met.values()} == {1}
    assert len(set().union(*met.values())) > 4
    assert len(learner.collector.pool.past) < 8


class Attentive:
    """Has a memory, and fails if one of its public moves was made for it."""

    forced = 0

    def __init__(self, env, seed):
        self.env, self.greedy = env, make_agent("greedy", env)

    def reset(self):
        self.made = []

    def act(self, obs):
        view = obs["view"]
        assert [move for seat, move in view["history"] if seat == view["seat"]] == self.made
        Attentive.forced += len(view["legal"]) == 1
        move = self.env.action_name(self.greedy.act(obs))
        self.made += [move] * (move != "decline")
        return move


def test_an_opponent_with_a_memory_is_asked_at_forced_moves(tiny, tmp_path):
    config = tiny("sasaki", games=4, steps=100, opponents=[f"{__name__}:Attentive"])
    train(config, tmp_path, quiet=True)
    assert Attentive.forced > 0


class Watchful:
    """Plays as `greedy`, and notes how many public moves lie between two seats of one call."""

    extras = ("slot", "first", "history")

    def __init__(self):
        env = sasaki_v0.env()
        self.greedy, self.decline = make_agent("greedy", env), env.action_id("decline")
        self.episodes, self.leads, self.offers = Counter(), defaultdict(set), set()

    def act(self, obs):
        if obs["action_mask"][:, self.decline].any():
            self.offers.add(len(obs["slot"]))
        self.episodes.update(obs["slot"][obs["first"]].tolist())
        seats = [(slot, self.episodes[slot]) for slot in obs["slot"].tolist()]
        moves = (obs["history"][:, :, 0] >= 0).sum(1)
        for one, other in combinations(range(len(seats)), 2):
            self.leads[seats[one], seats[other]].add(moves[one] - moves[other])
        return self.greedy.act(obs)


def test_no_game_gains_on_another_in_a_watchful_opponent_s_calls(tiny):
    """In lockstep, a secret `decline` would cost its game a call, and a forced pass save it one."""
    watchful, pool = Watchful(), {"self": 1, "greedy": 1, "watchful": 4}
    config = tiny("sasaki", games=8, horizon=8, opponents=pool)
    learner = learner_for(config, greedy="greedy", watchful=watchful)
    for _ in range(15):
        learner.algorithm.collect()
    assert {len(leads) for leads in watchful.leads.values()} == {1}
    assert watchful.offers == {1}
    assert max(watchful.episodes.values()) > 1


def test_games_against_a_watchful_opponent_are_saved_as_they_stand(tiny):
    config = tiny("sasaki", games=8, horizon=80, opponents=["watchful"])
    one, other = (learner_for(config, watchful=Watchful()).collector for _ in range(2))
    for batch in one.play(0, np.random.default_rng(0), ()):
        batch["choice"] = torch.zeros(len(batch), dtype=torch.int64)
    restore_games(other, save_games(one, None), ())
    rows = one.simulator.all
    assert (one.simulator.global_state(rows) == other.simulator.global_state(rows)).all()
    assert (one.simulator.states["public_moves"] == other.simulator.states["public_moves"]).all()


def test_a_config_stores_a_factory_by_its_name_or_says_that_it_cannot():
    assert Config(opponents=[make_agent]).opponents == {
        "chinchon_env.agents.baseline:make_agent": 1
    }
    for agent in (lambda env, seed: None, make_agent("greedy", chinchon_v0.env())):
        with pytest.raises(ValueError, match=r"cannot store.*agents="):
            Config(opponents=[agent])
