"""Kuhn poker gets the adapters, the trainer and the evaluator free, and has known answers."""

from itertools import product

import numpy as np
import pytest
from pettingzoo.test import api_test

from chinchon_training import Config, evaluate, exploit, load_agent, train
from chinchon_training.storage.metrics import read_metrics
from examples.kuhn_poker import (
    BET,
    CHECK,
    DECISIONS,
    exploitability,
    first_seats_value,
    kuhn_poker,
    policy_of,
)

QUICK = {"games": 512, "horizon": 8, "width": 32, "monitor": ""}


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_it_is_a_pettingzoo_game():
    api_test(kuhn_poker.env(), num_cycles=50)


def test_its_batch_pays_for_a_fold():
    games = kuhn_poker.batch(8)
    games.reset(seed=0)
    games.step([BET] * 8)
    step = games.step([CHECK] * 8)
    assert step.done.all()
    assert step.rewards.tolist() == [[1, -1]] * 8


def test_it_is_monitored_and_scored_against_random(tmp_path):
    run = train(Config("kuhn_poker", steps=1_000, games=32), tmp_path, quiet=True)
    assert any("score" in line for line in read_metrics(run))
    assert [each["against"] for each in evaluate(run, games=4)["results"]] == ["random"]
    best, drawn = (policy_of(load_agent(run, kuhn_poker.env(), sample=s)) for s in (False, True))
    assert best == {place: bets > 0.5 for place, bets in drawn.items()}


def test_self_play_nears_the_value_of_the_game(tmp_path):
    """PPO circles the equilibrium, so where one run ends is partly luck. Entropy damps that."""
    settings = {"steps": 800_000, "learning_rate": 0.003, "entropy": 0.3, "final_entropy": 0.11}
    found = []
    for seed in range(3):
        config = Config("kuhn_poker", seed=seed, **settings, **QUICK)
        run = train(config, tmp_path / str(seed), quiet=True)
        policy = policy_of(load_agent(run, kuhn_poker.env(), sample=True))
        found.append((first_seats_value(policy, policy), exploitability(policy)))
    value, gain = np.median(found, 0)
    assert value == pytest.approx(-1 / 18, abs=0.015)
    assert gain < 0.07


def test_exploitability_is_what_openspiel_computes():
    pyspiel = pytest.importorskip("pyspiel")
    from open_spiel.python.algorithms.exploitability import exploitability as theirs
    from open_spiel.python.policy import TabularPolicy

    game, rng = pyspiel.load_game("kuhn_poker"), np.random.default_rng(0)
    for _ in range(10):
        ours, table = (
            {key: rng.random() for key in product(range(3), DECISIONS)},
            TabularPolicy(game),
        )
        for (card, moves), bets in ours.items():
            table.policy_for_key(f"{card}{''.join('pb'[move] for move in moves)}")[:] = (
                1 - bets,
                bets,
            )
        assert exploitability(ours) == pytest.approx(theirs(game, table))


def test_exploit_finds_the_true_exploitability_of_random_play():
    truth = exploitability(dict.fromkeys(product(range(3), DECISIONS), 0.5))
    assert truth == pytest.approx(11 / 24)
    settings = QUICK | {"steps": 100_000, "entropy": 0.2}
    result = exploit("random", game="kuhn_poker", settings=settings, games=40_000)
    assert result["results"][0]["mean_reward"] == pytest.approx(truth, abs=0.025)
    assert truth - 0.04 < result["lower_bound"] <= truth


class AlwaysBets:
    def __init__(self, env, seed):
        pass

    def act(self, obs):
        return np.full(len(obs["action_mask"]), BET)


def test_eval_finds_the_true_mean():
    bets, coin = (dict.fromkeys(product(range(3), DECISIONS), p) for p in (1, 0.5))
    truth = (first_seats_value(bets, coin) - first_seats_value(coin, bets)) / 2
    [result] = evaluate(AlwaysBets, "random", game="kuhn_poker", games=160_000)["results"]
    assert result["mean_reward"] == pytest.approx(truth, abs=0.01)


def test_intervals_hold_the_true_mean_95_times_in_100():
    results = (evaluate("random", game="kuhn_poker", games=400, seed=s) for s in range(2_000))
    held = [low <= 0 <= high for low, high in (each["results"][0]["ci95"] for each in results)]
    assert 0.93 <= np.mean(held) <= 0.97
