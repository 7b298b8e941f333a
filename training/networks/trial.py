"""Trying a network on a few real positions, so that a mistake costs no work and leaks no card."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from chinchon_env.agents.player import Inputs
from chinchon_env.errors import InputError
from chinchon_env.memory import require_memory
from chinchon_env.simulator import Simulator

from ..config import PAST
from .decisions import Decisions
from .model import Model

Obs = dict[str, np.ndarray]
_GAMES, _TURNS = 13, 4
_COPIES_OF_WEIGHTS, _COPIES_OF_ROLLOUT, _COPIES_OF_ACTIVATIONS = 14, 1.8, 2.5


def positions(model: Model, games: int, turns: int) -> Iterator[Obs]:
    """The network's inputs in each turn of some random games, with any `memory` that it has."""
    simulator, rng = Simulator(model.game, model.config.options(), games), np.random.default_rng(0)
    inputs, rows = Inputs(model.env, model.with_slots), simulator.all
    simulator.start(rows, 0, rows)
    blank = model.blank_memory() if model.is_recurrent else np.zeros(0)
    memories = np.array([blank] * games * simulator.seats)
    for _ in range(turns):
        obs = inputs(simulator, rows, simulator.observe(rows))
        if model.is_recurrent:
            obs["memory"] = memories[obs["slot"]]
            memories[obs["slot"]] = model.infer(obs)["memory"]
        yield obs
        moves = (obs["action_mask"] * (1 + rng.random(obs["action_mask"].shape))).argmax(1)
        simulator.advance(rows, moves.astype(np.int64), restart=True)


def try_model(model: Model) -> None:
    """Refuse a `model`, in `eval()` mode, that fails or lets one row of a batch see another."""
    try:
        for obs in positions(model, _GAMES, _TURNS):
            _refuse_mixing(model, obs)
    except FloatingPointError:
        raise InputError(
            f"{model.name} gives a NaN or an infinity on the first positions"
        ) from None
    except Exception as error:
        if model.name in str(error):
            raise
        raise InputError(f"{model.name} fails on the first positions: {error!r}") from error


def _refuse_mixing(model: Model, obs: Obs) -> None:
    """The row alone is repeated, as a batch of another size may be rounded in another way."""
    row, answers = _GAMES // 2, []
    for batch in (obs, {key: column[[row] * _GAMES] for key, column in obs.items()}):
        with torch.random.fork_rng(devices=[]):
            answers.append(model.infer(batch))
    among_others, alone = answers
    for key, outputs in among_others.items():
        if np.abs(outputs[row] - alone[key][row]).max() > 2e-5 * np.abs(outputs).max() + 1e-7:
            raise InputError(
                f"{model.name} mixes the rows of a batch, and so reads other games' hands: its "
                "answer for one row changes with the others. Does a layer lack batch_first=True?"
            )


def require_room(model: Model) -> None:
    """Refuse a run that would not fit into the memory of its device, as estimated by a trial."""
    config, held = model.config, {}

    def note(tensor: Tensor) -> Tensor:
        held[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor

    decisions = Decisions.join([model.prepare(obs) for obs in positions(model, _GAMES, _TURNS)])
    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        model(decisions)
    weights = sum(weight.nbytes for weight in model.parameters())
    activations = max(sum(held.values()) - weights, 0) / len(decisions)
    inputs = sum(c.nbytes for c in (*decisions.columns.values(), *decisions.moves.values()))
    inputs += len(decisions) * (model.initial_memory(1).nbytes if model.is_recurrent else 0)
    a_game = _COPIES_OF_ROLLOUT * config.horizon * inputs / len(decisions)
    a_game += _COPIES_OF_ACTIVATIONS * activations + 8 * model.game.observation.size
    copies = _COPIES_OF_WEIGHTS + 24 * (PAST in config.opponents)
    sizes = {key: getattr(config, key) for key in ("games", "horizon", "width", "move_width")}
    settings = ", ".join(f"{key}={value}" for key, value in (sizes | config.network_args).items())
    needed = int(config.games * a_game + weights * copies)
    require_memory(needed, f"training with {settings}", _room_on(model.device))


def _room_on(device: torch.device) -> tuple[int, str] | None:
    """None for a device that uses main memory."""
    if device.type != "cuda":
        return None
    cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device)[0] + cached, f"on {device}"
