"""A trained network as an agent."""

import copy
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from chinchon_env.agents.protocol import as_rows, no_legal_action
from chinchon_env.errors import InputError
from chinchon_env.spec.info import game_of

from .decisions import Decisions, LegalPolicy
from .model import Model

Array = np.ndarray
_ROWS_AT_ONCE = 4_096


class Policy:
    """What `load_agent` gives for a trained agent.

    Each method takes `obs`: one row, or n rows, of `observation`, `action_mask` and the `extras`.
    A recurrent network has a memory for each `slot`. Only `act` moves it on, so ask `probs` and
    `value` about a decision before `act`.

    Args:
        model: the network, with its checkpoint's settings.
        env: any environment of the game and rules.
        seed: of the moves that it draws.
        belief: makes the belief, given `env`.

    Attributes:
        network: the `torch.nn.Module`.
        extras: the names of the extras that it needs.
        sample: whether `act` draws its moves.
        belief: its checkpoint's `Belief` about the unseen cards, or None.
    """

    def __init__(
        self,
        model: Model,
        env: Any,
        seed: int,
        *,
        sample: bool = False,
        belief: Callable[[Any], Any] | None = None,
    ) -> None:
        self.belief = belief and belief(env)
        self._model, self._options = model.sharing_weights(), game_of(env)[1]
        self.network, self.extras, self.sample = model.network, model.extras, sample
        self._rng = np.random.default_rng(seed)
        self._places: dict[int, int] = {}  # of each slot's memory

    def act(self, obs: Mapping[str, Any]) -> Any:
        """The likeliest move in `obs`, or with `sample` a drawn one: an int, or [n]."""
        rows, single = self._rows(obs)
        actions = (rows["action_mask"] != 0).argmax(1)
        asked = np.count_nonzero(rows["action_mask"], axis=1) > ("slot" not in self.extras)
        for which, decisions, policy, _ in self._run(rows, asked, remember=True):
            if self.sample:
                decisions["choice"] = policy.sample(self._rng)
                actions[which] = decisions.actions.cpu().numpy()
            else:
                actions[which] = self._spread(decisions, policy).argmax(1)
        return int(actions[0]) if single else actions

    def probs(self, obs: Mapping[str, Any]) -> Array:
        """The probability of each action in `obs`: float32 [actions], or [n, actions]."""
        rows, single = self._rows(obs)
        probs = np.zeros(rows["action_mask"].shape, np.float32)
        for which, decisions, policy, _ in self._run(rows):
            probs[which] = self._spread(decisions, policy)
        return probs[0] if single else probs

    def value(self, obs: Mapping[str, Any]) -> Any:
        """What the seat of `obs` expects this deal to add to its reward, against its training
        opponents: a float, or [n]."""
        rows, single = self._rows(obs)
        values = np.zeros(len(rows["observation"]), np.float32)
        for which, _, _, found in self._run(rows):
            values[which] = found.cpu().numpy()
        return float(values[0]) if single else values

    def branched(self, slots: Array, new_slots: Array) -> "Policy":
        """Another policy, whose `new_slots` have copies of the memories of `slots`."""
        other = copy.copy(self)
        other._model = self._model.sharing_weights()
        other._places = {slot: place for place, slot in enumerate(new_slots.tolist())}
        if self._model.is_recurrent and self._places:
            # A slot that has never acted has none, but it is `first`, and so any will do.
            places = [self._places.get(slot, 0) for slot in slots.tolist()]
            other._model.memories = self._model.memories[places]
        else:
            other._places = {}
        return other

    def _rows(self, obs: Mapping[str, Any]) -> tuple[dict[str, Array], bool]:
        observations, masks, single = as_rows(self._model.game, obs)
        if not (has_move := masks.any(axis=1)).all():
            raise no_legal_action(int(has_move.argmin()))
        if not (is_finite := np.isfinite(observations).all(axis=1)).all():
            raise InputError(
                f"the observation in row {is_finite.argmin()} has a NaN or an infinity"
            )
        extras = {name: self._extra(name, obs, observations, single) for name in self.extras}
        return {"observation": observations, "action_mask": masks, **extras}, single

    def _extra(self, name: str, obs: Mapping[str, Any], observations: Array, single: bool) -> Array:
        game = self._model.game
        if name == "house":
            return game.house_in(obs, self._options, observations)
        if name not in obs:
            source = f"make the environment with extras=[{name!r}]"
            if name not in game.extras:
                source = (
                    "give each seat a number, `slot`, and mark its `first` decision of an episode"
                )
            raise InputError(f"{self._model.name} needs obs[{name!r}]: {source}")
        space = game.extras.get(name)
        dtype, shape = (
            (space.dtype, space.shape) if space else (bool if name == "first" else "i8", ())
        )
        rows = np.array(obs[name], dtype)[(None,) * single]
        if rows.shape != (len(observations), *shape):
            raise InputError(f"obs[{name!r}] must have the shape {shape} a row, not {rows.shape}")
        return rows

    def _run(
        self, rows: dict[str, Array], asked: Array | None = None, remember: bool = False
    ) -> Iterator[tuple[Array, Decisions, LegalPolicy, Tensor]]:
        numbers = np.arange(len(rows["observation"])) if asked is None else np.flatnonzero(asked)
        for start in range(0, len(numbers), _ROWS_AT_ONCE):
            which = numbers[start : start + _ROWS_AT_ONCE]
            is_all = len(which) == len(rows["observation"])
            decisions = self._model.prepare(
                rows if is_all else {k: v[which] for k, v in rows.items()}
            )
            if self._model.is_recurrent:
                slots = rows["slot"][which].tolist()
                places = [self._places.setdefault(slot, len(self._places)) for slot in slots]
                decisions["slot"] = torch.tensor(places)
            yield which, decisions, *self._model.step(decisions, remember)

    def _spread(self, decisions: Decisions, policy: LegalPolicy) -> Array:
        probs = np.zeros((len(decisions), len(self._model.game.actions)), np.float32)
        places = decisions.rows.cpu().numpy(), decisions.moves["action"].cpu().numpy()
        probs[places] = policy.log_probs.exp().cpu().numpy()
        return probs
