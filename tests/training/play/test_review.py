"""What a review says that a move cost, where the truth is known."""

import re
from types import SimpleNamespace

import numpy as np
import pytest

from chinchon_env import sasaki_v0
from chinchon_training import Search, evaluate
from chinchon_training.play.review import Cost, totals


@pytest.mark.parametrize("gap", [0, 0.5])
def test_a_cost_is_unbiased_and_noise_is_no_mistake(gap):
    """The two moves' values are noise, but for a `gap` in favour of the first."""
    (env := sasaki_v0.env()).reset(seed=0)
    obs, rng = env.observe(env.agent_selection), np.random.default_rng(0)

    def evaluator(games):
        return rng.normal(size=len(games)) + gap * (np.arange(len(games)) < len(games) // 2)

    search = Search(
        SimpleNamespace(probs=lambda obs: obs["action_mask"]), env, worlds=64, evaluator=evaluator
    )
    best, other = np.flatnonzero(obs["action_mask"])[:2]
    costs = [Cost(*search.cost(obs, other, best)) for _ in range(200)]
    rewards, errors = np.array(costs).T
    assert rewards.mean() == pytest.approx(gap, abs=0.035)
    assert errors.mean() == pytest.approx(rewards.std(), rel=0.15)
    share = np.mean([cost.is_mistake for cost in costs])
    assert share > 0.5 if gap else share <= 0.01


def test_a_total_counts_noise_both_ways():
    costs = [(1, Cost(0.5, 0.04)), (1, Cost(-0.1, 0.03)), (1, Cost(0, 0)), (0, Cost(9, np.inf))]
    assert totals(costs) == {
        0: "player_0 made 0 mistakes in 1 choice. In all, its choices cost 9.000 ± inf.",
        1: "player_1 made 1 mistake in 3 choices. In all, its choices cost 0.400 ± 0.150.",
    }


def test_replay_lists_a_seat_s_mistakes_worst_first(chinchon, tmp_path):
    evaluate("random", "random", game="sasaki", games=4, record=tmp_path / "games")
    line = ["replay", tmp_path / "games", "--line=1-3", "--seat=1", "--agent"]
    reviews = chinchon(*line, "pretrained+search:48")[1].split("In all, its choices cost")[1:]
    listed = [
        re.findall(r"player_(\d).*A mistake: it costs (\S+) ± (\S+)\.", each.split("Line")[0])
        for each in reviews
    ]
    assert len(reviews) == 3 and any(listed)
    for mistakes in listed:
        costs = [float(cost) for _, cost, _ in mistakes]
        assert costs == sorted(costs, reverse=True)
        assert all(seat == "1" and float(cost) >= float(margin) for seat, cost, margin in mistakes)
    assert "mistake" not in chinchon(*line, "pretrained")[1]
