"""Every algorithm learns, and resumes exactly."""

import numpy as np
import pytest

import tests.own  # noqa: F401
from chinchon_env import sasaki_v0
from chinchon_env.records import read_episodes
from chinchon_training import Algorithm, Config, evaluate, load_agent, register_algorithm, train
from chinchon_training.storage.runs import newest_checkpoint
from examples import kuhn_poker as kuhn
from tests.recording import KICKABLE, opening, recorded, saved

KUHN = {"games": 512, "horizon": 8, "width": 32, "monitor": ""}
RESUMED = {"games": 12, "horizon": 16, "steps": 600, "opponents": ["self", "past", "random"]}
RESUMED |= {"width": 32, "move_width": 16}


def assert_resumes_exactly(config, folder):
    """Stopped after every update, a run ends as an unbroken one does."""
    whole = newest_checkpoint(train(config, folder / "whole", quiet=True))
    for _ in range(whole.header["updates"]):
        train(config, folder / "broken", resume=True, quiet=True, callbacks=[lambda *_: False])
    assert whole.header["updates"] > 3
    assert newest_checkpoint(folder / "broken").raw == whole.raw


@pytest.mark.parametrize("network", ["move_scorer", "test_everything"])
@pytest.mark.parametrize(
    ("algorithm", "arguments"),
    [
        ("ppo", {"critic": True}),
        ("mmd", {"magnet_every": 2}),
        ("dmc", {}),
        ("nfsp", {"reservoir": 1_000, "anticipation": 0.5}),
        ("bc", {}),
    ],
)
def test_it_resumes_exactly(tiny, records, tmp_path, algorithm, arguments, network):
    arguments = arguments | ({"records": records} if algorithm == "bc" else {})
    config = tiny(
        "sasaki", algorithm=algorithm, algorithm_args=arguments, network=network, **RESUMED
    )
    assert_resumes_exactly(config, tmp_path)


@pytest.mark.parametrize("splits", [False, True])
def test_the_critic_of_actions_resumes_exactly(tiny, tmp_path, splits):
    config = tiny("sasaki", algorithm="action_critic", network="gated_scorer", **RESUMED)
    assert_resumes_exactly(config.changed({"algorithm_args": {"splits": splits}}), tmp_path)


def test_the_critic_of_actions_teaches_the_policy(tiny, tmp_path):
    config = tiny("sasaki", algorithm="action_critic", games=256, width=32, steps=60_000)
    run = train(config, tmp_path, quiet=True)
    assert evaluate(run, "random", games=400)["results"][0]["ci95"][0] > 0.5


@pytest.mark.parametrize(("algorithm", "most"), [("mmd", 0.15), ("nfsp", 0.2)])
def test_kuhn_poker_becomes_harder_to_exploit(small_games, tmp_path, algorithm, most):
    config = Config("kuhn_poker", algorithm=algorithm, steps=500_000, **KUHN)
    agent = load_agent(train(config, tmp_path, quiet=True), kuhn.kuhn_poker.env(), sample=True)
    assert kuhn.exploitability(kuhn.policy_of(agent)) < most


@pytest.mark.parametrize("algorithm", ["dmc", "nfsp"])
def test_the_value_based_ones_find_the_best_response(small_games, tmp_path, algorithm):
    arguments = {"anticipation": 0.5} if algorithm == "nfsp" else {}
    settings = {"opponents": ["random"], "algorithm_args": arguments, "steps": 100_000}
    run = train(Config("kuhn_poker", algorithm=algorithm, **settings, **KUHN), tmp_path, quiet=True)
    result = evaluate(f"{run}+best", "random", games=40_000)["results"][0]
    assert result["mean_reward"] == pytest.approx(11 / 24, abs=0.04)


def test_cloning_learns_the_moves_of_the_agent_that_it_is_told_to(tiny, records, tmp_path):
    def agreement(agent):
        arguments = {"records": records, "agent": agent}
        config = tiny("sasaki", algorithm="bc", algorithm_args=arguments, games=128, steps=20_000)
        clone, agrees = load_agent(train(config, tmp_path / agent, quiet=True), sasaki_v0.env()), []
        for episode in read_episodes(records):
            own = np.array(episode.record.agents)[episode.players] == "greedy"
            own &= episode.action_masks.sum(1) > 1
            obs = {
                "observation": episode.observations[own],
                "action_mask": episode.action_masks[own],
            }
            agrees += [*(clone.act(obs) == episode.actions[own])]
        return np.mean(agrees)

    assert agreement("greedy") > 0.9 > agreement("expert") + 0.1


def test_cloning_takes_chosen_deals_other_rules_and_unfinished_games(tiny, tmp_path):
    games = opening(KICKABLE, "run", "stop"), recorded("sasaki", seed=2**64 - 1, night=True)
    path = saved(tmp_path / "games.jsonl", *games)
    config = tiny("sasaki", algorithm="bc", algorithm_args={"records": path}, steps=4_000)
    env = sasaki_v0.env()
    env.reset(options={"deal": {"hands": KICKABLE}})
    clone = load_agent(train(config, tmp_path / "run", quiet=True), env)
    assert env.action_name(clone.act(env.last()[0])) == "run"

    saved(path, recorded("sasaki"))
    with pytest.raises(ValueError, match=r"games\.jsonl has changed"):
        train(config, tmp_path / "run", resume=True)
    with pytest.raises(ValueError, match="of sasaki, not of chinchon"):
        train(tiny(algorithm="bc", algorithm_args={"records": path}), tmp_path / "other")
    with pytest.raises(ValueError, match="did you mean 'greedy'"):
        train(config.changed({"algorithm_args.agent": "gredy"}), tmp_path / "other")


def test_an_algorithm_that_plays_nothing_is_named(tiny, tmp_path):
    register_algorithm("test_idle")(type("Idle", (Algorithm,), {"update": lambda self: None}))
    with pytest.raises(ValueError, match=r"'test_idle' must call collect"):
        train(tiny(algorithm="test_idle"), tmp_path, quiet=True)
    with pytest.raises(ValueError, match="built-in"):
        register_algorithm("PPO")(type("Mine", (Algorithm,), {}))
