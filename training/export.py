"""A checkpoint's policy as an ONNX model, which runs without torch or this package."""

import json
import logging
import warnings
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxscript  # noqa: F401 (torch's exporter needs it, and would ask for it less clearly)
import torch
from torch import Tensor, nn

from chinchon_env.agents.spec import Spec
from chinchon_env.errors import InputError

from .agents import checkpoint_of, game_for
from .networks.model import Model
from .networks.trial import positions
from .storage.exported import FORMAT, OUTPUTS, session_of
from .storage.outputs import MODEL, Output

__all__ = ["export"]

Inputs = dict[str, Tensor]
OPSET = 18
TOLERANCE = 1e-4


def export(spec: Spec, out: str | Path, game: str | None = None) -> float:
    """Write a trained policy as ONNX, once onnxruntime is seen to agree with torch.

    Args:
        spec: `pretrained`, a run's folder or a checkpoint file.
        out: the `.onnx` file. It replaces only another model of ours.
        game: which game's `pretrained` is meant.

    Returns:
        The largest difference between the two's outputs, on real positions.
    """
    found, _ = game_for([spec], game)
    checkpoint = checkpoint_of(spec, found)
    if Path(out).suffix == ".safetensors" or Path(out).resolve() == checkpoint.path.resolve():
        raise InputError(f"{out} is a checkpoint's name: give the model another, ending in .onnx")
    output = Output(out, MODEL)
    model = checkpoint.network_for(found)
    policy, inputs = _Probabilities(model).eval(), _positions(model)
    exported = _traced(policy, inputs)
    if "house" in model.hooks.optional:
        _make_house_optional(exported, model.network.get_buffer("usual_house").numpy())
    details = {
        "format": str(FORMAT),
        "game": found.version,
        "actions": json.dumps(found.actions),
        "rules": json.dumps(checkpoint.origin.rules),
        "tables": json.dumps(checkpoint.origin.tables),
        "learnt": json.dumps(checkpoint.origin.learnt),
        "plays": checkpoint.header["plays"],
        "checkpoint_sha256": checkpoint.sha256,
    }
    if model.is_recurrent:
        details["initial_memory"] = json.dumps(model.initial_memory(1)[0].tolist())
    onnx.helper.set_model_props(exported, details)
    content = exported.SerializeToString()
    difference = _difference(content, policy, inputs)
    if not difference <= TOLERANCE:
        raise InputError(f"onnxruntime differs from torch by {difference:.2g}: nothing is written")
    output.write(content)
    return difference


class _Probabilities(nn.Module):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self.network, self.name, self.is_recurrent = model.network, model.name, model.is_recurrent
        self._hooks = model.hooks
        is_seen = torch.ones(model.game.observation.size, dtype=torch.bool)
        for block in model.hooks.unseen:
            is_seen[block] = False
        self.is_seen = None if is_seen.all() else is_seen

    def forward(self, inputs: Inputs) -> tuple[Tensor, ...]:
        obs, legal = dict(inputs), inputs["action_mask"] != 0
        memory = [obs.pop("memory")] if self.is_recurrent else []
        if self.is_seen is not None:
            obs["observation"] = torch.where(self.is_seen, obs["observation"], 0)
        logits, _, *memory = self.network(self._hooks.bare(obs), *memory)
        # The product makes a seat that is not to act get zeros, and not an even spread.
        return torch.where(legal, logits.float(), -1e9).softmax(1) * legal, *memory


def _positions(model: Model) -> Inputs:
    steps = list(positions(model, 16, 64))
    keys = ("observation", "action_mask", *model.reads, *["memory"] * model.is_recurrent)
    inputs = {key: torch.tensor(np.concatenate([step[key] for step in steps])) for key in keys}
    if model.is_recurrent:
        inputs["memory"] = inputs["memory"].to(model.initial_memory(1).dtype)
    return inputs


def _traced(policy: _Probabilities, inputs: Inputs) -> onnx.ModelProto:
    rows = {0: torch.export.Dim("rows", max=2**24)}  # without a bound, torch 2.6 fixes the size
    levels = {log: log.level for log in map(logging.getLogger, ("torch.onnx", "onnx_ir"))}
    try:
        for log in levels:
            log.setLevel(logging.ERROR)
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                policy,
                kwargs={"inputs": inputs},
                input_names=list(inputs),
                output_names=[*OUTPUTS.values()][: 1 + policy.is_recurrent],
                dynamic_shapes={"inputs": dict.fromkeys(inputs, rows)},
                opset_version=OPSET,
                dynamo=True,
                verbose=False,
            )
    except Exception as error:
        cause = str(error.__cause__ or error).strip().splitlines()[0][:300]
        raise InputError(f"torch cannot export {policy.name}: {cause}") from error
    finally:
        for log, level in levels.items():
            log.setLevel(level)
    assert program is not None
    model = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, with the paths of the machine that exports
    del model.graph.value_info[:]  # torch 2.6 gives these and the outputs the example's rows
    for output in model.graph.output:
        output.type.tensor_type.shape.dim[0].dim_param = "rows"
    return model


def _make_house_optional(model: onnx.ModelProto, usual: np.ndarray) -> None:
    """Where the input is left out, the one `usual` row stands for all."""
    graph, size = model.graph, usual.shape[1]
    choice = onnx.parser.parse_graph(f"""
        choice (optional(float[rows, {size}]) house) => (float[rows, {size}] house_read) {{
            house_is_given = OptionalHasElement(house)
            house_read = If(house_is_given) <
                then_branch = given () => (float[rows, {size}] house_given) {{
                    house_given = OptionalGetElement(house)
                }},
                else_branch = usual () => (float[rows, {size}] house_assumed) {{
                    house_rows = Shape<end = 1>(observation)
                    house_size = Constant<value_ints = [{size}]>()
                    house_shape = Concat<axis = 0>(house_rows, house_size)
                    house_assumed = Expand(house_usual, house_shape)
                }}>
        }}""")
    graph.initializer.append(onnx.numpy_helper.from_array(usual, "house_usual"))
    next(each for each in graph.input if each.name == "house").CopyFrom(choice.input[0])
    for node in graph.node:
        node.input[:] = ["house_read" if name == "house" else name for name in node.input]
    for node in reversed(choice.node):
        graph.node.insert(0, node)


@torch.no_grad()
def _difference(content: bytes, policy: _Probabilities, inputs: Inputs) -> float:
    """On all the rows, and on one, which shows a network that has had its batch size fixed."""
    differences = []
    for rows in (slice(None), slice(1)):
        part = {name: tensor[rows] for name, tensor in inputs.items()}
        try:
            outputs = session_of(content).run(None, {k: v.numpy() for k, v in part.items()})
        except Exception as error:
            raise InputError(f"onnxruntime cannot run {policy.name}: {str(error)[:300]}") from None
        pairs = zip(outputs, policy(part), strict=True)
        differences += [np.abs(theirs - ours.numpy()).max() for theirs, ours in pairs]
    return float(np.max(differences))
