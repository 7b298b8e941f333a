"""Padding to fixed sizes, and oneDNN's layers, change how quickly things are found and no more."""

import numpy as np
import pytest
import torch
from torch import nn

from chinchon_training import Algorithm, register_algorithm, train
from chinchon_training.learning.algorithms.ppo import PPO
from chinchon_training.networks import layers
from chinchon_training.networks.padding import fixed_size
from chinchon_training.storage.metrics import read_metrics
from chinchon_training.storage.runs import newest_checkpoint


def test_there_are_few_sizes_and_little_waste():
    counts = np.arange(1, 70_000)
    sizes = np.array([fixed_size(int(count)) for count in counts])
    assert (counts <= sizes).all() and (sizes <= 1.125 * counts + 16).all()
    assert all(fixed_size(size) == size for size in set(sizes.tolist()))
    assert len(set(sizes[4_096:8_192])) <= 9


@pytest.mark.skipif(not layers._HAS_ONEDNN, reason="oneDNN is for x86")
@pytest.mark.parametrize("relu", [False, True])
@pytest.mark.parametrize(("adds", "bias"), [(False, True), (True, True), (True, False)])
@pytest.mark.parametrize("rows", [[1_040], [1_040, 2]])
def test_a_fused_layer_has_the_plain_one_s_gradients(relu, adds, bias, rows):
    layer, inputs = nn.Linear(11, 7, bias), torch.randn(*rows, 11, requires_grad=True)
    added = [torch.randn(*rows, 7, requires_grad=True)] * adds
    leaves = [inputs, *added, *layer.parameters()]

    def derivatives(outputs):
        first = torch.autograd.grad(outputs.sin().mean(), leaves, create_graph=True)
        return outputs, first, torch.autograd.grad(sum(g.square().sum() for g in first), leaves)

    fused, plain = layers.dense(layer, inputs, *added, relu=relu), layer(inputs) + sum(added)
    assert "Fused" in fused.grad_fn.name()
    torch.testing.assert_close(derivatives(fused), derivatives(plain.relu() if relu else plain))


def test_a_layer_that_is_hooked_or_transformed_is_called_as_usual():
    layer, inputs = nn.Linear(4, 4), torch.randn(2, 1_040, 4)
    torch.testing.assert_close(torch.vmap(lambda x: layers.dense(layer, x))(inputs), layer(inputs))
    layer.register_forward_hook(lambda _, __, outputs: 0 * outputs)
    assert not layers.dense(layer, inputs[0]).any()


@register_algorithm("test_unpadded")
class Unpadded(PPO):
    def act(self, batch):
        assert batch.dummies == (0, 0)
        return super().act(batch)

    def regulariser(self, policy, batch):
        assert batch.dummies == (0, 0)
        return super().regulariser(policy, batch)


@pytest.mark.parametrize(
    ("game", "network"),
    [("sasaki", "gated_scorer"), ("chinchon", "card_scorer"), ("sasaki", "mlp")],
)
def test_dummies_change_neither_the_weights_nor_the_metrics(
    tiny, tmp_path, monkeypatch, game, network
):
    def first_of(self, weights, rng):  # a draw that the number of rows cannot move
        return torch.zeros_like(self._decisions["legal"])

    monkeypatch.setattr("chinchon_training.networks.decisions.LegalPolicy.draw", first_of)
    found = []
    for algorithm in ("ppo", "test_unpadded"):
        settings = {"optimiser": "adam", "learning_rate": 1e-3, "dtype": "float32", "games": 1_100}
        config = tiny(game, network=network, algorithm=algorithm, steps=1, horizon=8, **settings)
        run = train(config, tmp_path / algorithm, quiet=True)
        line = {k: v for k, v in next(read_metrics(run)).items() if "second" not in k}
        found.append((line, newest_checkpoint(run).resume["algorithm._optimisers.0.mean"]))
    assert found[0][0] == pytest.approx(found[1][0], rel=1e-3, abs=1e-5)
    torch.testing.assert_close(found[0][1], found[1][1], rtol=1e-2, atol=1e-5)


@pytest.mark.parametrize("game", ["chinchon", "sasaki"])
def test_from_the_features_to_the_loss_all_sizes_are_fixed(tiny, tmp_path, monkeypatch, game):
    shapes, descend = set(), Algorithm.descend

    def note(self, loss):
        nodes = [loss.grad_fn]
        for node in nodes:
            shapes.update(tuple(each.shape) for each in node._input_metadata)
            nodes += {after for after, _ in node.next_functions if after and after not in nodes}
        descend(self, loss)

    monkeypatch.setattr(Algorithm, "descend", note)
    train(
        tiny(game, games=2_048, horizon=8, steps=60_000, width=8, move_width=8),
        tmp_path,
        quiet=True,
    )
    sizes = {shape[0] for shape in shapes if len(shape) == 1 and shape[0] > 1_024}
    fixed = {size for size in sizes if size == fixed_size(size)}
    assert len(fixed) >= 2
    assert sizes - fixed <= {4 * size for size in fixed}  # Chinchón's table has four outputs
