"""Training in bfloat16. Where the processor lacks it, it is emulated, so these runs are small."""

import pytest
import torch
from torch import nn

import tests.own  # noqa: F401
from chinchon_training import load_config, train
from chinchon_training.evaluation.arena import Arena
from chinchon_training.learning import learner
from chinchon_training.storage.metrics import read_metrics
from chinchon_training.storage.runs import newest_checkpoint

SMALL = {"games": 8, "horizon": 8, "width": 16, "move_width": 8, "steps": 200}


@pytest.fixture
def processor(monkeypatch):
    return lambda has_bfloat16: monkeypatch.setattr(learner, "has_bfloat16", lambda _: has_bfloat16)


@pytest.fixture
def products():
    """The dtypes that linear layers have given: with gradients, and without."""
    found = {True: set(), False: set()}

    def note(module, inputs, outputs):
        if isinstance(module, nn.Linear):
            found[torch.is_grad_enabled()].add(outputs.dtype)

    with nn.modules.module.register_module_forward_hook(note):
        yield found


@pytest.mark.parametrize(
    ("network", "dtype", "is_native", "expected"),
    [
        ("move_scorer", "auto", True, torch.bfloat16),
        ("mlp", "auto", True, torch.bfloat16),
        ("move_scorer", "auto", False, torch.float32),
        ("move_scorer", "float32", True, torch.float32),
        ("recurrent", "auto", True, torch.float32),
        ("recurrent", "bfloat16", True, torch.bfloat16),
        ("test_everything", "auto", True, torch.float32),
        ("test_everything", "bfloat16", True, torch.bfloat16),
    ],
)
def test_what_a_run_computes_in(
    tiny, tmp_path, processor, products, network, dtype, is_native, expected
):
    processor(is_native)

    def forget_the_trials(metrics, _):
        if metrics["update"] == 1:
            products[True].clear()

    config = tiny("sasaki", network=network, dtype=dtype, **SMALL)
    run = train(config, tmp_path, quiet=True, callbacks=[forget_the_trials])
    assert products[True] == {expected}
    assert torch.bfloat16 not in {each.dtype for each in newest_checkpoint(run).tensors.values()}


def test_the_monitor_scores_in_float32(tiny, tmp_path, products, monkeypatch):
    scored = set()

    def score(self, games, score=Arena.score):
        products[False].clear()
        found = score(self, games)
        scored.update(products[False])
        return found

    monkeypatch.setattr(Arena, "score", score)
    config = tiny("sasaki", dtype="bfloat16", monitor="random", monitor_games=4, **SMALL)
    train(config.changed({"steps": 1}), tmp_path, quiet=True)
    assert scored == {torch.float32}


@pytest.mark.parametrize("is_native", [False, True])
def test_emulation_is_announced_first(tiny, tmp_path, processor, caplog, is_native):
    processor(is_native)
    said = []
    config = tiny(dtype="bfloat16", **SMALL)
    train(config, tmp_path, quiet=True, callbacks=[lambda *_: bool(said.append(caplog.text))])
    assert ("only emulates" in said[0]) != is_native


@pytest.mark.parametrize(
    ("game", "changes"),
    [
        ("chinchon", {"network": "lookahead_scorer", "opponents": ["self", "past"]}),
        ("sasaki", {"network": "gated_scorer", "algorithm": "action_critic"}),
        ("sasaki", {"algorithm": "nfsp"}),
    ],
)
def test_it_resumes_exactly_and_on_another_processor(tiny, tmp_path, processor, game, changes):
    config = tiny(game, **SMALL | changes)

    def trained(name, *processors):
        for place, has_bfloat16 in enumerate(processors, 1):
            processor(has_bfloat16)
            callbacks = [lambda *_: False] * (place < len(processors))
            run = train(config, tmp_path / name, resume=True, quiet=True, callbacks=callbacks)
        checkpoint = newest_checkpoint(run)
        assert checkpoint.is_finished
        assert torch.bfloat16 not in {each.dtype for each in checkpoint.tensors.values()}
        return checkpoint.sha256

    assert (
        trained("whole", True)
        == trained("broken", True, True)
        != trained("moved", True, False, True)
    )


@pytest.mark.parametrize("game", ["chinchon", "sasaki"])
def test_an_update_is_nearly_that_of_float32(tiny, tmp_path, game):
    def first_update(dtype):
        config = tiny(game, init="pretrained", dtype=dtype, games=256, horizon=8, steps=1)
        return next(
            read_metrics(train(config.changed({"learning_rate": 0}), tmp_path / dtype, quiet=True))
        )

    full, short = first_update("float32"), first_update("bfloat16")
    assert short["entropy"] == pytest.approx(full["entropy"], rel=0.05)
    assert short["approx_kl"] < 2e-3  # the weights stand still, so this is all rounding


def test_another_dtype_is_refused():
    with pytest.raises(ValueError, match=r"dtype.*float16"):
        load_config("sasaki", dtype="float16")
