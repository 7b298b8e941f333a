"""Checkpoints: safetensors files that say all that is needed to use them and make them again.

The format is described in docs/formats.md.
"""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load, save
from torch import Tensor, nn

from chinchon_env.errors import InputError, brief
from chinchon_env.spec import checks
from chinchon_env.spec.game import Game
from chinchon_env.spec.info import game_of

from ..config import Config
from ..networks import NETWORKS
from ..networks.model import Architecture, Model
from ..versions import versions
from .outputs import CHECKPOINT, Output

FORMAT = 2
MAX_BYTES = 2**31
_KEY, _NETWORK, _RESUME, _BELIEF = "chinchon", "network.", "resume.", "belief."


class DamagedCheckpointError(InputError):
    """A file that is cut off, altered, or not one of our checkpoints."""


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    raw: bytes
    header: dict[str, Any]
    tensors: dict[str, Tensor]
    config: Config

    @property
    def game(self) -> str:
        return self.config.game

    @property
    def rules(self) -> dict[str, Any]:
        return self.config.options()[0].as_dict()

    @property
    def steps(self) -> int:
        return self.header["steps"]

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.raw).hexdigest()

    @property
    def weights(self) -> dict[str, Tensor]:
        return self._under(_NETWORK)

    @property
    def resume(self) -> dict[str, Tensor]:
        return self._under(_RESUME)

    @property
    def belief(self) -> dict[str, Tensor]:
        return self._under(_BELIEF)

    def with_belief(
        self, weights: Mapping[str, Tensor], about: dict[str, Any], resumable: bool
    ) -> bytes:
        """This file, with a belief's `weights` in place of any that it had."""
        dropped = (_BELIEF,) if resumable else (_BELIEF, _RESUME)
        kept = {k: v for k, v in self.tensors.items() if not k.startswith(dropped)}
        header = self.header | {"format": FORMAT, "belief": about}
        header["network"] = Architecture.of(self.config)._asdict()
        return _encode(header, kept | {_BELIEF + k: v for k, v in weights.items()})

    def check_game(self, game: Game) -> None:
        if self.game != game.name:
            raise InputError(f"{self.path} is a checkpoint for {self.game}, not for {game.name}")
        if self.header.get("observation") != _layout_of(game):
            raise InputError(
                f"{self.path} was trained on another observation than {game.version}'s"
            )

    def network_for(self, game: Game) -> Model:
        self.check_game(game)
        try:
            with torch.random.fork_rng(devices=[]):
                model = Model.build(self.config)
        except ValueError as error:
            raise InputError(f"{self.path}: {error}") from error
        self.load_into(model)
        return model.eval()

    def load_into(self, model: Model) -> None:
        """The whole network, or an error: nothing is ever loaded in part."""
        _check_fit(self.weights, model, f"the weights in {self.path}")
        model.network.load_state_dict(self.weights)
        model.value_unit = self.header["value_unit"]

    def _under(self, prefix: str) -> dict[str, Tensor]:
        return {k.removeprefix(prefix): v for k, v in self.tensors.items() if k.startswith(prefix)}


def save_checkpoint(
    path: str | os.PathLike[str], network: nn.Module, env: Any, /, **network_args: Any
) -> Path:
    """Save weights that any loop has trained, for `init`, `eval`, `export` and `load_agent`.

    Args:
        path: the `.safetensors` file to write. It replaces only another checkpoint.
        network: an instance of a class that has been given to `register_network`. Its values are
            taken to be in units of reward.
        env: any environment with the game and the rules that it was made for.
        network_args: the other arguments that it was made with, as plain data.

    Returns:
        The path.
    """
    Path(path).expanduser().parent.mkdir(parents=True, exist_ok=True)
    output, (game, options) = Output(path, CHECKPOINT), game_of(env)
    network = getattr(network, "_orig_mod", network)  # as torch.compile wraps it
    if isinstance(network, nn.parallel.DistributedDataParallel | nn.DataParallel):
        network = network.module
    name = NETWORKS.name_of(type(network))
    config = Config(game.name, options.as_dict(), network=name, network_args=network_args)
    with torch.random.fork_rng(devices=[]):
        model = Model.build(config)
    _check_fit(network.state_dict(), model, "the weights to save")
    progress = {"updates": 0, "steps": 0, "seconds": None}
    output.write(encode_checkpoint(model, progress, network.state_dict(), {}))
    return output.path


def _check_fit(weights: Mapping[str, Tensor], model: Model, what: str) -> None:
    given, wanted = _kinds(weights), _kinds(model.network.state_dict())
    for name in wanted | given:
        if given.get(name) != wanted.get(name):
            raise InputError(
                f"{what} do not fit {model.name} with network_args = {model.config.network_args}: "
                f"{name} is {given.get(name, 'missing')}, "
                f"and the network's is {wanted.get(name, 'missing')}"
            )
        if weights[name].isnan().any():
            raise InputError(f"{what} are not numbers: {name} has a NaN")


def encode_checkpoint(
    model: Model, progress: dict[str, Any], weights: Mapping[str, Tensor], resume: dict[str, Tensor]
) -> bytes:
    named = {_NETWORK + k: v for k, v in weights.items()} | {
        _RESUME + k: v for k, v in resume.items()
    }
    header = {
        "format": FORMAT,
        "game": model.game.name,
        "rules": model.config.options()[0].as_dict(),
        "observation": _layout_of(model.game),
        "network": Architecture.of(model.config)._asdict(),
        "value_unit": model.value_unit,
        "config": model.config.as_dict(),
        "versions": versions(),
        **progress,
    }
    return _encode(header, named)


def _encode(header: dict[str, Any], named: Mapping[str, Tensor]) -> bytes:
    tensors = {name: value.detach().cpu().contiguous().clone() for name, value in named.items()}
    return save(tensors, {_KEY: json.dumps(header | {"checksum": _checksum(header, tensors)})})


def steps_in(path: Path) -> int | None:
    """What a file's header says, unchecked; None if it has none of ours."""
    try:
        with safe_open(path, "pt") as file:
            return int(json.loads(file.metadata()[_KEY])["steps"])
    except (SafetensorError, OSError, LookupError, TypeError, ValueError):
        return None


def read_checkpoint(path: Path) -> Checkpoint:
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise DamagedCheckpointError(f"{path} is not a checkpoint file of at most 2 GiB")
    return decode_checkpoint(path, path.read_bytes())


def decode_checkpoint(path: Path, raw: bytes) -> Checkpoint:
    def damaged(cause: str) -> DamagedCheckpointError:
        return DamagedCheckpointError(f"{path} is damaged or is not a checkpoint: {cause}")

    try:
        tensors = load(raw)
        length = int.from_bytes(raw[:8], "little")
        header = json.loads(json.loads(raw[8 : 8 + length])["__metadata__"][_KEY])
        version = checks.whole("its format", header["format"], 1, 2**31)
    except SafetensorError as error:
        raise damaged(f"safetensors cannot read it ({str(error)[:100]})") from None
    except (LookupError, TypeError, ValueError, RuntimeError):
        raise damaged("it has no description that we can read") from None
    if version > FORMAT:
        raise InputError(
            f"{path} has format {brief(version)}, which needs a newer version of chinchon-env"
        )
    try:
        if header.pop("checksum", None) != _checksum(header, tensors):
            raise InputError("its checksum does not match")
        for count in ("steps", "updates"):
            checks.whole(count, header.get(count), 0, 2**63)
        if version == 1:
            _upgrade_format_1(header, tensors)
        checks.real("value_unit", header.get("value_unit"), 0, 1e9)
    except (LookupError, TypeError, ValueError) as error:
        raise damaged(str(error)) from None
    try:
        return Checkpoint(path, raw, header, tensors, Config.of(header.get("config")))
    except (TypeError, ValueError) as error:  # it is whole, so whatever wrote it knew more
        raise InputError(f"{path} needs a newer version of chinchon-env: {error}") from None


def _upgrade_format_1(header: dict[str, Any], tensors: dict[str, Tensor]) -> None:
    """It had the value's unit among the weights, one optimiser, and past selves as flat rows."""
    header["value_unit"] = float(tensors.pop(_NETWORK + "value_unit"))
    if (pool := tensors.pop(_RESUME + "pool", None)) is None:
        return
    moved = {f"past.{place}.flat": weights for place, weights in enumerate(pool)}
    moved["past.born"] = torch.full([len(pool)], header["updates"])
    moved["algorithm.model.memories"] = torch.zeros(0)
    for name in ("mean", "square", "count"):
        moved[f"algorithm._optimisers.0.{name}"] = tensors.pop(f"{_RESUME}optimiser.{name}")
    tensors |= {_RESUME + name: tensor for name, tensor in moved.items()}


def _layout_of(game: Game) -> dict[str, Any]:
    blocks = [[name, *block.shape] for name, block in game.observation.blocks.items()]
    return {"version": game.version, "blocks": blocks, "actions": len(game.actions)}


def _kinds(tensors: Mapping[str, Tensor]) -> dict[str, Any]:
    return {name: f"{tensor.dtype} {list(tensor.shape)}" for name, tensor in tensors.items()}


def _checksum(header: dict[str, Any], tensors: dict[str, Tensor]) -> str:
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name in sorted(tensors):
        tensor = tensors[name]
        array = (tensor.view(torch.int16) if tensor.dtype == torch.bfloat16 else tensor).numpy()
        digest.update(f"{name}{array.dtype}{array.shape}".encode() + array.tobytes())
    return digest.hexdigest()
