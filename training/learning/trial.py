"""Trying a network and its size before a run, so that a mistake costs no work."""

import numpy as np
import torch
from torch import Tensor

from chinchon_env.agents.player import Inputs
from chinchon_env.errors import InputError
from chinchon_env.memory import require_memory
from chinchon_env.simulator import Simulator

from ..config import PAST
from ..networks.decisions import Decisions
from ..networks.model import Model

_GAMES, _TURNS = 13, 4
_COPIES_OF_WEIGHTS, _COPIES_OF_ROLLOUT, _COPIES_OF_ACTIVATIONS = 14, 1.8, 2.5


def try_model(model: Model) -> None:
    """Run it on a few real positions, and estimate from those the memory that training takes."""
    config, held = model.config, {}

    def note(tensor: Tensor) -> Tensor:
        held[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor

    try:
        decisions = _play_a_little(model.sharing_weights().eval())
        with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
            model(decisions)
    except FloatingPointError:
        raise InputError(f"{model.name} gives a NaN or an infinity, before any training") from None
    except Exception as error:
        if model.name in str(error):
            raise
        raise InputError(f"{model.name} fails on the first positions: {error!r}") from error

    weights = sum(weight.nbytes for weight in model.parameters())
    activations = max(sum(held.values()) - weights, 0) / len(decisions)
    inputs = sum(c.nbytes for c in (*decisions.columns.values(), *decisions.moves.values()))
    a_game = _COPIES_OF_ROLLOUT * config.horizon * inputs / len(decisions)
    a_game += _COPIES_OF_ACTIVATIONS * activations + 8 * model.game.observation.size
    needed = config.games * a_game + weights * (
        _COPIES_OF_WEIGHTS + 24 * (PAST in config.opponents)
    )
    sizes = {key: getattr(config, key) for key in ("games", "horizon", "width", "move_width")}
    settings = ", ".join(f"{key}={value}" for key, value in (sizes | config.network_args).items())
    require_memory(int(needed), f"training with {settings}", _room_on(model.memories.device))


def _room_on(device: torch.device) -> tuple[int, str] | None:
    """None for a device that uses main memory."""
    if device.type != "cuda":
        return None
    cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device)[0] + cached, f"on {device}"


def _play_a_little(model: Model) -> Decisions:
    simulator = Simulator(model.game, model.config.options(), _GAMES)
    inputs, parts, rng = Inputs(model.game, model.with_slots), [], np.random.default_rng(0)
    simulator.start(simulator.all, 0, simulator.all)
    for _ in range(_TURNS):
        parts.append(
            part := model.prepare(
                inputs(simulator, simulator.all, simulator.observe(simulator.all))
            )
        )
        part["choice"] = model.step(part)[0].sample(rng)
        simulator.advance(simulator.all, part.actions.cpu().numpy(), restart=True)
    return Decisions.join(parts)
