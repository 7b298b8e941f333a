"""Checkpoints: safetensors files that say all that is needed to use them and make them again.

The format is described in docs/formats.md.
"""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from chinchon_env.errors import brief
from chinchon_env.spec import checks
from chinchon_env.spec.game import Game

from ..config import Config
from ..networks import Network, Shape
from ..versions import versions

FORMAT = 1
MAX_BYTES = 2**31
_KEY, _NETWORK, _RESUME = "chinchon", "network.", "resume."


class DamagedCheckpointError(ValueError):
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
    def resume(self) -> dict[str, Tensor]:
        return self._under(_RESUME)

    def network_for(self, game: Game) -> Network:
        """The whole network, or an error: nothing is ever loaded in part."""
        if self.game != game.name:
            raise ValueError(f"{self.path} is a checkpoint for {self.game}, not for {game.name}")
        if self.header.get("observation") != _layout_of(game):
            raise ValueError(
                f"{self.path} was trained on another observation than {game.version}'s"
            )
        with torch.random.fork_rng(devices=[]):
            network = Shape.of(self.config).build(game)
        weights = self._under(_NETWORK)
        if _kinds(weights) != _kinds(network.state_dict()):
            raise DamagedCheckpointError(f"{self.path} has weights that do not fit its network")
        if not all(weight.isfinite().all() for weight in weights.values()):
            raise DamagedCheckpointError(f"{self.path} has weights that are not numbers")
        network.load_state_dict(weights)
        return network.eval()

    def _under(self, prefix: str) -> dict[str, Tensor]:
        return {k.removeprefix(prefix): v for k, v in self.tensors.items() if k.startswith(prefix)}


def encode_checkpoint(
    game: Game,
    config: Config,
    network: Network,
    progress: dict[str, Any],
    resume: dict[str, Tensor],
) -> bytes:
    named = {_NETWORK + k: v for k, v in network.state_dict().items()}
    named |= {_RESUME + k: v for k, v in resume.items()}
    tensors = {name: value.detach().cpu().clone() for name, value in named.items()}
    header = {
        "format": FORMAT,
        "game": game.name,
        "rules": config.options()[0].as_dict(),
        "observation": _layout_of(game),
        "network": Shape.of(config)._asdict(),
        "config": config.as_dict(),
        "versions": versions(),
        **progress,
    }
    header["checksum"] = _checksum(header, tensors)
    return save(tensors, {_KEY: json.dumps(header)})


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
        raise ValueError(f"{path} has format {brief(version)}, which needs a newer chinchon-env")
    try:
        if header.pop("checksum", None) != _checksum(header, tensors):
            raise ValueError("its checksum does not match")
        for count in ("steps", "updates"):
            checks.whole(count, header.get(count), 0, 2**63)
        return Checkpoint(path, raw, header, tensors, Config.of(header.get("config")))
    except (TypeError, ValueError) as error:
        raise damaged(str(error)) from None


def _layout_of(game: Game) -> dict[str, Any]:
    blocks = [[name, *block.shape] for name, block in game.observation.blocks.items()]
    return {"version": game.version, "blocks": blocks, "actions": len(game.actions)}


def _kinds(tensors: dict[str, Tensor]) -> dict[str, Any]:
    return {name: (tensor.dtype, tensor.shape) for name, tensor in tensors.items()}


def _checksum(header: dict[str, Any], tensors: dict[str, Tensor]) -> str:
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name in sorted(tensors):
        array = tensors[name].numpy()
        digest.update(f"{name}{array.dtype}{array.shape}".encode() + array.tobytes())
    return digest.hexdigest()
