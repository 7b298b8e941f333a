"""Checkpoints: safetensors files that say all that is needed to use them and make them again.

The format is described in docs/formats.md.
"""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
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
from chinchon_env.spec.registry import UnknownGameError, find_game

from ..config import Config
from ..machine import versions
from ..networks import NETWORKS
from ..networks.model import Architecture, Model
from ..networks.plain import Hooks
from ..networks.trial import try_model
from ..policy import Origin
from ..upgrade import CHECKPOINT_STEPS
from .outputs import CHECKPOINT, Output
from .tensors import prefixed, under

FORMAT = 3
MAX_BYTES = 2**31
IN_A_RUN = f"checkpoints/step_{'[0-9]' * 15}.safetensors"
_KEY, _NETWORK, _RESUME, _BELIEF = "chinchon", "network.", "resume.", "belief."
_OF_HANDS = "open_hands."


class DamagedCheckpointError(InputError):
    """A file that is cut off, altered, or not one of our checkpoints."""


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    raw: bytes
    header: dict[str, Any]
    tensors: dict[str, Tensor]
    config: Config

    @cached_property
    def origin(self) -> Origin:
        tables = [options.as_dict() for options in self.config.options()]
        samples = self.header["plays"] == "sample"
        return Origin(self.config.game, tables[0], tables, self.header["learnt"], samples)

    @property
    def details(self) -> dict[str, Any]:
        """What a result says of it."""
        details = {"file": self.path.name, "sha256": self.sha256, "steps": self.steps}
        if self.path.match(IN_A_RUN):
            details |= {"run": str(self.path.parent.parent), "finished": self.is_finished}
        return details

    @property
    def steps(self) -> int:
        return self.header["steps"]

    @property
    def is_finished(self) -> bool:
        return self.config.is_finished_at(self.steps, self.header.get("seconds"))

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.raw).hexdigest()

    @property
    def weights(self) -> dict[str, Tensor]:
        return under(_NETWORK, self.tensors)

    @property
    def resume(self) -> dict[str, Tensor]:
        return under(_RESUME, self.tensors)

    @property
    def belief(self) -> dict[str, Tensor]:
        return under(_BELIEF, self.tensors)

    def with_belief(
        self, weights: Mapping[str, Tensor], about: dict[str, Any], resumable: bool
    ) -> bytes:
        """This file, with a belief's `weights` in place of any that it had."""
        dropped = (_BELIEF,) if resumable else (_BELIEF, _RESUME)
        kept = {k: v for k, v in self.tensors.items() if not k.startswith(dropped)}
        header = self.header | _description(self.config) | {"belief": about}
        return _encode(header, kept | prefixed(_BELIEF, weights))

    def check_game(self, game: Game) -> None:
        if (own := self.config.game) != game.name:
            raise InputError(f"{self.path} is a checkpoint for {own}, not for {game.name}")
        if self.header.get("observation") != _layout_of(game):
            raise InputError(
                f"{self.path} was trained on another observation than {game.version}'s"
            )

    def network_for(self, game: Game) -> Model:
        self.check_game(game)
        try:
            with torch.random.fork_rng(devices=[]):
                model = Model.build(self.config).eval()
            self.load_into(model)
            if self.config.network not in NETWORKS.built_in:
                try_model(model)
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from error
        return model

    def load_into(self, model: Model) -> None:
        """The whole network, or an error. Only if the `model` plays with open hands, and this did
        not, do the layers that read those stay as they are: at zero."""
        weights, own = self.weights, model.network.state_dict()
        if not self.config.options()[0].shows_hands:
            weights = {k: v for k, v in own.items() if k.startswith(_OF_HANDS)} | weights
        elif "hands" not in model.reads and any(k.startswith(_OF_HANDS) for k in weights):
            raise InputError(f"{self.path.name} reads the hands: set rules.open_hands=true")
        _check_fit(weights, model, f"the weights in {self.path.name}")
        model.network.load_state_dict(weights)
        model.hooks.value_unit, model.hooks.learnt = self.header["value_unit"], self.origin.learnt


def checkpoint_path(path: str | os.PathLike[str]) -> Path:
    """Raise now what `save_checkpoint` would raise of this `path`, before there is work to lose.

    Returns:
        The path, whose folder now exists.
    """
    Path(path).expanduser().parent.mkdir(parents=True, exist_ok=True)
    return Output(path, CHECKPOINT).path


def save_checkpoint(
    path: str | os.PathLike[str], network: nn.Module, env: Any, /, **network_args: Any
) -> Path:
    """Save weights that any loop has trained, for `init`, `eval`, `export` and `load_agent`.

    Args:
        path: the `.safetensors` file to write. It replaces only another checkpoint.
        network: one from `make_network` or `load_agent`, or any instance of a class that has been
            given to `register_network`. Its values are taken to be in units of reward.
        env: any environment with the game and the rules that it was made for.
        network_args: if you made it yourself, its other arguments, as plain data.

    Returns:
        The path.
    """
    output, (game, options) = Output(checkpoint_path(path), CHECKPOINT), game_of(env)
    network = getattr(network, "_orig_mod", network)  # as torch.compile wraps it
    if isinstance(network, nn.parallel.DistributedDataParallel | nn.DataParallel):
        network = network.module
    if hooks := Hooks.on(network):
        hooks.check_game(game.name)
        made = Architecture.of(hooks.config)
    else:
        made = Architecture(
            NETWORKS.name_of(type(network)), 0, 0, {}, hints=True, reads_rules=False
        )
    made = made._replace(network_args=made.network_args | network_args)
    with torch.random.fork_rng(devices=[]):
        model = Model.build(Config(game.name, options.as_dict(), **made._asdict()))
    _check_fit(network.state_dict(), model, "the weights to save")
    hooks = hooks or model.hooks
    progress: dict[str, Any] = {"updates": 0, "steps": 0, "seconds": None, "plays": "best"}
    progress |= {"learnt": hooks.learnt, "value_unit": hooks.value_unit}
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
    header = _description(model.config)
    header |= {"value_unit": model.hooks.value_unit, "versions": versions()}
    return _encode(header | progress, prefixed(_NETWORK, weights) | prefixed(_RESUME, resume))


def _description(config: Config) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "game": config.game,
        "rules": config.options()[0].as_dict(),
        "observation": _layout_of(find_game(config.game)),
        "network": Architecture.of(config)._asdict(),
        "config": config.as_dict(),
    }


def _encode(header: dict[str, Any], named: Mapping[str, Tensor]) -> bytes:
    tensors = {name: value.detach().cpu().contiguous().clone() for name, value in named.items()}
    return save(tensors, {_KEY: json.dumps(header | {"checksum": _checksum(header, tensors)})})


def header_in(path: Path) -> dict[str, Any]:
    """What a file says of itself, unchecked; empty if it has no description of ours."""
    try:
        with safe_open(path, "pt") as file:
            return dict(json.loads(file.metadata()[_KEY]))
    except (SafetensorError, OSError, LookupError, TypeError, ValueError):
        return {}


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
        for upgrade in CHECKPOINT_STEPS[version - 1 :]:
            upgrade(header, tensors)
        checks.one_of("plays", header["plays"], ("best", "sample"))
        header["learnt"] = {seed: int(last) for seed, last in header["learnt"].items()}
        checks.real("value_unit", header.get("value_unit"), 0, 1e9)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise damaged(str(error)) from None
    try:
        return Checkpoint(path, raw, header, tensors, Config.of(header.get("config")))
    except UnknownGameError as error:
        raise InputError(f"{path}: {error}") from None
    except (TypeError, ValueError) as error:  # it is whole, so whatever wrote it knew more
        raise InputError(f"{path} needs a newer version of chinchon-env: {error}") from None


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
