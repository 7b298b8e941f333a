"""Nothing mixes devices. `tests/fake_device.py` stands in for a GPU, in a process of its own."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from chinchon_env import chinchon_v0, sasaki_v0
from chinchon_training import (
    Algorithm,
    evaluate,
    load_agent,
    load_config,
    make_network,
    register_algorithm,
    train,
)
from chinchon_training.learning.algorithms import ALGORITHMS
from chinchon_training.networks import NETWORKS
from chinchon_training.networks.decisions import Decisions, LegalPolicy
from chinchon_training.storage.metrics import read_metrics


@pytest.mark.skipif(
    not hasattr(torch.utils.backend_registration, "_setup_privateuseone_for_python_backend"),
    reason="this torch cannot have a device that is written in Python",
)
def test_all_built_in_training_runs_on_a_second_device(records, tmp_path):
    code = f"import tests.fake_device, sys, {__name__} as here; here.on_the_device(*sys.argv[1:])"
    done = subprocess.run(
        [sys.executable, "-c", code, tmp_path, records], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert {run.name for run in tmp_path.iterdir()} > {*ALGORITHMS.built_in, *NETWORKS.built_in}


@pytest.mark.parametrize(
    "command",
    ["eval", "exploit", "curve", "compare random", "tournament random", "crossplay random"],
)
def test_scoring_names_a_device_that_is_not_there(chinchon, command):
    status, _, errors = chinchon(*command.split(), "pretrained", "--device", "abacus")
    assert status == 2
    assert "the device 'abacus' cannot be used here" in errors


@register_algorithm("test_logging")
class Logging(Algorithm):
    def update(self):
        self.log(either=1.0)
        self.log(either=3 + 0 * self.collect()["value"])


@register_algorithm("test_diverging")
class Diverging(Algorithm):
    def update(self):
        for batch in self.minibatches(self.collect()):
            self.descend(self.model(batch)[1].mean() / 0)


def draws_follow_their_weights():
    decisions = Decisions.of_masks(np.ones((20_000, 5), np.int8)).to(torch.device("fake"))
    weights = torch.tensor([0, 0.25, 0, 0.7, 0.05]).repeat(20_000).to("fake")
    choices = LegalPolicy(weights, decisions).draw(weights, np.random.default_rng(0))
    counts = choices.cpu().bincount(minlength=5).tolist()
    assert counts == pytest.approx([0, 5_000, 0, 14_000, 1_000], rel=0.1)


def scoring_is_as_on_the_cpu(run):
    from tests.fake_device import COSTS

    here, waits = evaluate(run, "random", games=8), COSTS["waits"]
    there = evaluate(run, "random", games=8, device="fake")
    assert COSTS["waits"] > waits + 10
    assert there["results"] == here["results"]
    assert there["details"] == here["details"] | {"device": "fake"}
    with pytest.raises(ValueError, match="jobs cannot share a device"):
        evaluate(run, "random", games=8, device="fake", jobs=2)


def on_the_device(folder, records):
    with pytest.raises(RuntimeError, match="two devices"):
        torch.ones(2).to("fake") + torch.ones(2)

    def run(name, game="sasaki", **changes):
        """One update, and then the rest after resuming."""
        small = {"games": 4, "horizon": 24, "steps": 150, "width": 16, "move_width": 8}
        others = {"opponents": ["self", "past", "random"], "monitor": "", "device": "fake"}
        config = load_config(game).changed(small | others | changes)
        for callbacks in ([lambda *_: False], []):
            train(config, Path(folder, name), resume=True, quiet=True, callbacks=callbacks)
        return [*read_metrics(Path(folder, name))][-1]

    arguments = {"ppo": {"critic": True}, "bc": {"records": records}}
    for name in ALGORITHMS.built_in:
        run(name, algorithm=name, algorithm_args=arguments.get(name, {}))
    for name, module in NETWORKS.built_in.items():
        game = "chinchon" if ".chinchon." in module else "sasaki"
        run(name, game, network=name, steps=60)
    assert "score" in run(
        "monitored", network="recurrent", steps=1, monitor="greedy", monitor_games=4
    )
    assert run("logging", algorithm="test_logging")["either"] == 2

    from tests.fake_device import costs_of_an_update

    for game in ("chinchon", "sasaki"):
        costs = costs_of_an_update(game, Path(folder, game))
        assert 16 <= costs["waits"] <= 40, costs  # the engine needs each of the 16 turns' moves
        assert costs["copies"] <= 60 and costs["launches"] <= 5_500, costs
    draws_follow_their_weights()
    scoring_is_as_on_the_cpu(Path(folder, "move_scorer"))
    with pytest.raises(OSError, match="the loss is no longer a number"):
        run("diverged", algorithm="test_diverging")

    obs = sasaki_v0.batch(4).reset(seed=0)._asdict() | {"slot": np.arange(4), "first": [False] * 4}
    for name in ("move_scorer", "recurrent"):
        agent = load_agent(Path(folder, name), sasaki_v0.env())
        agent.act(obs)
        before = agent.probs(obs)
        agent.network.to("fake")
        np.testing.assert_allclose(agent.probs(obs), before, atol=1e-5)

    for module in (chinchon_v0, sasaki_v0):
        step = (games := module.parallel_batch(4)).reset(seed=0)
        obs = {key: torch.from_numpy(getattr(step, key)) for key in ("observation", "action_mask")}
        network = make_network(games)
        before = [rows.detach() for rows in network(obs)]
        after = network.to("fake")({key: rows.to("fake") for key, rows in obs.items()})
        torch.testing.assert_close([rows.cpu() for rows in after], before)
