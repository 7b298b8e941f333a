"""Training on a GPU. Where there is none, these are skipped."""

import numpy as np
import pytest
import torch

import tests.own  # noqa: F401
from chinchon_training import evaluate, train
from chinchon_training.storage.metrics import read_metrics
from chinchon_training.storage.runs import newest_checkpoint

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


def train_by_turns(config, folder):
    """An update on the GPU, one on the CPU, and the rest on the GPU. A CPU then plays it."""
    for device, callbacks in (
        ("cuda", [lambda *_: False]),
        ("cpu", [lambda *_: False]),
        ("cuda", []),
    ):
        on_device = config.changed({"device": device})
        train(on_device, folder, resume=True, quiet=True, callbacks=callbacks)
    result = evaluate(folder, "greedy", games=4)
    assert result["details"]["finished"]
    assert np.isfinite(result["results"][0]["mean_reward"])


@pytest.mark.parametrize("network", ["move_scorer", "test_everything"])
@pytest.mark.parametrize("algorithm", ["ppo", "mmd", "dmc", "nfsp", "bc"])
def test_every_algorithm_moves_between_devices(tiny, records, tmp_path, algorithm, network):
    arguments = {"ppo": {"critic": True}, "bc": {"records": records}}.get(algorithm, {})
    settings = {"steps": 3_000, "opponents": ["self", "past", "random"], "network": network}
    config = tiny("sasaki", algorithm=algorithm, algorithm_args=arguments, **settings)
    train_by_turns(config, tmp_path)


def test_the_critic_of_actions_moves_between_devices(tiny, tmp_path):
    config = tiny("sasaki", algorithm="action_critic", network="gated_scorer", steps=3_000)
    train_by_turns(config, tmp_path)


@pytest.mark.parametrize(
    "network", ["card_scorer", "lookahead_scorer", "mlp", "recurrent", "attention"]
)
def test_every_network_moves_between_devices(tiny, tmp_path, network):
    config = tiny(network=network, steps=3_000, monitor="greedy", monitor_games=4)
    train_by_turns(config, tmp_path)
    assert "score" in [*read_metrics(tmp_path)][-1]


@pytest.mark.parametrize("game", ["chinchon", "sasaki"])
def test_an_update_is_the_same_as_on_the_cpu(tiny, tmp_path, game):
    def first_update(device):
        config = tiny(game, init="pretrained", steps=1, device=device)
        run = train(config, tmp_path / device, quiet=True)
        weights = newest_checkpoint(run).weights.values()
        return next(read_metrics(run)), torch.cat([weight.flatten() for weight in weights])

    (cpu, cpu_weights), (gpu, gpu_weights) = first_update("cpu"), first_update("cuda")
    for measure in ("steps", "value_loss", "entropy", "explained_variance"):
        assert gpu[measure] == pytest.approx(cpu[measure], rel=1e-2)
    assert (gpu_weights - cpu_weights).norm() < 1e-2 * cpu_weights.norm()


def test_the_callers_generator_is_left_as_it_was(tiny, tmp_path):
    before = torch.cuda.get_rng_state()
    train(tiny(network="test_everything", device="cuda"), tmp_path, quiet=True)
    assert torch.equal(torch.cuda.get_rng_state(), before)


def test_a_run_that_cannot_fit_is_refused_first(tiny, tmp_path, monkeypatch):
    config = tiny("sasaki", games=8_192, steps=300_000, device="cuda")
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    train(config, tmp_path / "fits", quiet=True)
    taken = torch.cuda.max_memory_allocated() - before

    torch.cuda.empty_cache()
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (taken // 2, 0))
    with pytest.raises(ValueError, match=r"games=8192.* is available on cuda"):
        train(config, tmp_path / "refused", quiet=True)
    assert not (tmp_path / "refused").exists()
