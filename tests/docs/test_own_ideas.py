"""The examples that extend the trainer."""

import numpy as np
import pytest

import examples.reinforce  # noqa: F401
from chinchon_env import sasaki_v0
from chinchon_training import Config, dataset, evaluate, load_agent, load_config, train
from examples import kuhn_poker, off_policy, psro  # noqa: F401 (it registers its game)


def test_reinforce_learns(tmp_path):
    settings = {"opponents": ["random"], "games": 512, "width": 32, "monitor": ""}
    settings["algorithm_args"] = {"entropy": 0.6}  # with little, it soon settles on always betting
    run = train(
        Config("kuhn_poker", algorithm="reinforce", steps=100_000, **settings), tmp_path, quiet=True
    )
    assert evaluate(run, "random", games=20_000)["results"][0]["mean_reward"] > 0.42


def test_psro_solves_its_matrix_and_trains_against_the_mixture(tmp_path):
    rock_paper_scissors = np.array([[0, -1, 2], [1, 0, -1], [-2, 1, 0]])
    assert psro.equilibrium(rock_paper_scissors) == pytest.approx([0.25, 0.5, 0.25], abs=0.02)
    mixture = psro.psro(tmp_path, rounds=2, steps=200, games=40)
    assert mixture == {"greedy": 1}  # which two such short runs do not beat
    assert load_config(tmp_path / "round_1" / "config.toml").opponents == mixture


def test_importance_sampling_finds_what_eval_does(tmp_path):
    path, settings = tmp_path / "games.parquet", {"game": "sasaki", "games": 3_000}
    # The weights have a long tail, so the agent is one that no release replaces.
    dataset(["pretrained-2+sample", *["greedy"] * 3], out=path, **settings)
    for name in ("pretrained-2+sample", "pretrained-2"):
        weights, returns = off_policy.weighted_returns(
            path, load_agent(name, sasaki_v0.env()), 3_000
        )
        mean, margin, effective = off_policy.estimate(weights, returns)
        assert (effective > 2_999) == name.endswith("sample")
        assert weights.mean() == pytest.approx(1, abs=0.15)
    [played] = evaluate("pretrained-2", "greedy", **settings)["results"]
    assert played["ci95"][0] - margin < mean < played["ci95"][1] + margin
