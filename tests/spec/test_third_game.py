"""Kuhn poker gets the adapters, the trainer and the evaluator free, and has known answers."""

from itertools import permutations, product

import numpy as np
import pytest
from pettingzoo.test import api_test

from chinchon_env.envs.aec import CardGameEnv
from chinchon_env.envs.batch import Batch
from chinchon_env.spec import registry
from chinchon_training import Config, evaluate, exploit, load_agent, train
from tests.kuhn import BET, CHECK, GAME

DECISIONS = [(), (CHECK,), (BET,), (CHECK, BET)]
QUICK = {"games": 512, "horizon": 8, "width": 32, "monitor": ""}


@pytest.fixture(autouse=True)
def _registered(monkeypatch):
    monkeypatch.setitem(registry.GAMES, "kuhn", "tests.kuhn")


def chances_of_betting(agent):
    chances = {}
    for card, moves in product(range(3), DECISIONS):
        seen = np.zeros(9, np.float32)
        seen[[card, *(3 + 2 * turn + move for turn, move in enumerate(moves))]] = 1
        chances[card, moves] = agent.probs({"observation": seen, "action_mask": [1, 1]})[BET]
    return chances


def first_seats_value(first, second):
    def after(cards, moves):
        if moves in DECISIONS:
            bets = (first, second)[len(moves) % 2][cards[len(moves) % 2], moves]
            return bets * after(cards, (*moves, BET)) + (1 - bets) * after(cards, (*moves, CHECK))
        if moves[-2:] == (BET, CHECK):
            return 1 if len(moves) == 2 else -1
        return (1 + moves[-1]) * (1 if cards[0] > cards[1] else -1)

    return np.mean([after(cards, ()) for cards in permutations(range(3), 2)])


def exploitability(policy):
    """What the best of all pure responses wins, over both seats."""

    def pure(decisions):
        places = list(product(range(3), decisions))
        return [dict(zip(places, bets, strict=True)) for bets in product((0, 1), repeat=6)]

    as_first = max(first_seats_value(reply, policy) for reply in pure([(), (CHECK, BET)]))
    as_second = max(-first_seats_value(policy, reply) for reply in pure([(CHECK,), (BET,)]))
    return (as_first + as_second) / 2


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_it_is_a_pettingzoo_game():
    api_test(CardGameEnv(GAME), num_cycles=50)


def test_its_batch_pays_for_a_fold():
    games = Batch(GAME, 8)
    games.reset(seed=0)
    games.step([BET] * 8)
    step = games.step([CHECK] * 8)
    assert step.done.all()
    assert step.rewards.tolist() == [[1, -1]] * 8


def test_self_play_nears_the_value_of_the_game(tmp_path):
    config = Config("kuhn", steps=600_000, entropy=0.3, final_entropy=0.15, **QUICK)
    policy = chances_of_betting(load_agent(train(config, tmp_path, quiet=True), CardGameEnv(GAME)))
    assert first_seats_value(policy, policy) == pytest.approx(-1 / 18, abs=0.015)
    assert exploitability(policy) < 0.07


def test_exploit_finds_the_true_exploitability_of_random_play():
    truth = exploitability(dict.fromkeys(product(range(3), DECISIONS), 0.5))
    assert truth == pytest.approx(11 / 24)
    settings = QUICK | {"steps": 100_000, "entropy": 0.2}
    result = exploit("random", game="kuhn", settings=settings, games=40_000)
    assert result["results"][0]["mean_reward"] == pytest.approx(truth, abs=0.025)
    assert truth - 0.04 < result["lower_bound"] <= truth


class AlwaysBets:
    def __init__(self, env, seed):
        pass

    def act(self, obs):
        return np.full(len(obs["action_mask"]), BET)


def test_intervals_hold_the_true_mean_95_times_in_100():
    bets, coin = (dict.fromkeys(product(range(3), DECISIONS), p) for p in (1, 0.5))
    truth = (first_seats_value(bets, coin) - first_seats_value(coin, bets)) / 2
    results = [evaluate(AlwaysBets, "random", game="kuhn", games=400, seed=s) for s in range(400)]
    held = [r["results"][0]["ci95"][0] <= truth <= r["results"][0]["ci95"][1] for r in results]
    assert 0.93 <= np.mean(held) <= 0.97
