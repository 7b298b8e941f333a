"""A checkpoint's policy as an ONNX model, which runs without torch or this package."""

import json
import logging
import warnings
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import onnxscript  # noqa: F401 (torch's exporter needs it, and would ask for it less clearly)
import torch
from torch import Tensor, nn

from chinchon_env import make_agent
from chinchon_env.agents.resolve import Spec
from chinchon_env.envs.batch import Batch
from chinchon_env.errors import brief
from chinchon_env.spec.game import Game

from .agents import checkpoint_of, game_for
from .networks import Network
from .storage.outputs import MODEL, Output

__all__ = ["export"]

INPUTS, OUTPUT = ("observation", "action_mask"), "probabilities"
OPSET = 18
TOLERANCE = 1e-4


def export(spec: Spec, out: str | Path, game: str | None = None) -> float:
    """Write the policy that `spec` names to `out`, once onnxruntime is seen to agree with torch.

    Gives the largest difference between their probabilities, on real positions.
    """
    found, _ = game_for([spec], game)
    checkpoint = checkpoint_of(spec, found)
    if checkpoint is None:
        raise ValueError(
            f"{brief(str(spec))} is not a trained policy: "
            "give pretrained, a run's folder or a checkpoint file"
        )
    if Path(out).suffix == ".safetensors" or Path(out).resolve() == checkpoint.path.resolve():
        raise ValueError(f"{out} is a checkpoint's name: give the model another, ending in .onnx")
    output = Output(out, MODEL)
    policy = _Probabilities(checkpoint.network_for(found)).eval()
    inputs = _positions(found, checkpoint.rules)
    model = _traced(policy, inputs)
    details = {
        "game": found.version,
        "actions": json.dumps(found.actions),
        "rules": json.dumps(checkpoint.rules),
        "checkpoint_sha256": checkpoint.sha256,
    }
    onnx.helper.set_model_props(model, details)
    content = model.SerializeToString()
    difference = _difference(content, policy, inputs)
    if not difference <= TOLERANCE:
        raise ValueError(f"onnxruntime differs from torch by {difference:.2g}: nothing is written")
    output.write(content)
    return difference


class _Probabilities(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, observation: Tensor, action_mask: Tensor) -> Tensor:
        # The product makes a seat that is not to act get zeros, and not an even spread.
        return self.network.probabilities(observation, action_mask) * (action_mask != 0)


def _positions(game: Game, rules: dict[str, object]) -> tuple[Tensor, Tensor]:
    """Observations and masks from random play."""
    games = Batch(game, 16, **rules)  # type: ignore[arg-type]
    agent, steps = make_agent("random", games), [games.reset(seed=0)]
    for _ in range(63):
        steps.append(games.step(agent.act(steps[-1]._asdict())))
    observations = np.concatenate([step.observation for step in steps])
    masks = np.concatenate([step.action_mask for step in steps])
    return torch.from_numpy(observations), torch.from_numpy(masks)


def _traced(policy: nn.Module, inputs: tuple[Tensor, Tensor]) -> onnx.ModelProto:
    rows = {0: torch.export.Dim("rows")}
    chatter = logging.getLogger("torch.onnx")
    level = chatter.level
    try:
        chatter.setLevel(logging.ERROR)
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                policy,
                inputs,
                input_names=INPUTS,
                output_names=[OUTPUT],
                dynamic_shapes=(rows, rows),
                opset_version=OPSET,
                dynamo=True,
                verbose=False,
            )
    finally:
        chatter.setLevel(level)
    assert program is not None
    model = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, with the paths of the machine that exports
    return model


@torch.no_grad()
def _difference(content: bytes, policy: nn.Module, inputs: tuple[Tensor, Tensor]) -> float:
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(content, settings, providers=["CPUExecutionProvider"])
    feed = {name: tensor.numpy() for name, tensor in zip(INPUTS, inputs, strict=True)}
    return float(np.abs(session.run([OUTPUT], feed)[0] - policy(*inputs).numpy()).max())
