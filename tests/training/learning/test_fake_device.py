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
    load_agent,
    load_config,
    make_network,
    register_algorithm,
    train,
)
from chinchon_training.learning.algorithms import ALGORITHMS
from chinchon_training.networks import NETWORKS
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


@register_algorithm("test_logging")
class Logging(Algorithm):
    def update(self):
        self.log(either=1.0)
        self.log(either=3 + 0 * self.collect()["value"])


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
