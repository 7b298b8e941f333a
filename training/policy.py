"""A trained network as an agent, whether torch or onnxruntime runs it."""

import copy
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from chinchon_env.agents.player import RUNNER_EXTRAS
from chinchon_env.agents.protocol import as_rows, no_legal_action
from chinchon_env.errors import InputError
from chinchon_env.spec.game import Game
from chinchon_env.spec.info import game_of

from .seeds import Learnt

Array = np.ndarray
Obs = dict[str, Array]

_ROUNDING = 2e-5
"""Probabilities within this share of each other differ only by a matrix product's rounding."""


class Origin(NamedTuple):
    """What a trained agent keeps of its training, however it is handed over.

    Attributes:
        game: its game's name.
        rules: the options that it plays under, where no others are asked for.
        tables: every set of options that it was trained under.
        learnt: the deals on which it must not be scored.
        samples: whether it draws its moves, unless it is told otherwise.
    """

    game: str
    rules: dict[str, Any]
    tables: list[dict[str, Any]]
    learnt: Learnt
    samples: bool


class Backend(Protocol):
    """What runs a network. Any number of policies can share one."""

    name: str
    game: Game
    reads: tuple[str, ...]
    """The extras that the network is given."""
    is_recurrent: bool
    rows_at_once: int
    """It bounds the memory, and the wait after Ctrl-C."""

    def blank_memory(self) -> Array:
        """A recurrent network's memory of one seat, at the start of an episode."""

    def infer(self, obs: Obs) -> Obs:
        """For n rows, with any `memory` among them: `probs`, any `value`, and the next `memory`."""


class BasePolicy:
    """What `load_agent` gives for an `.onnx` file: a `Policy` without a value or a network."""

    def __init__(
        self, model: Backend, env: Any, seed: int, sample: bool, origin: Origin | None = None
    ) -> None:
        self._model, self._options, self.sample = model, game_of(env)[1], sample
        self.extras = tuple(dict.fromkeys(model.reads + RUNNER_EXTRAS * model.is_recurrent))
        model.game.extras_in(self.extras, self._options, *RUNNER_EXTRAS)
        is_default = self._options == model.game.options()
        rules = self._options.as_dict()
        self.origin = origin._replace(rules=rules) if origin and not is_default else origin
        self._rng = np.random.default_rng(seed)
        self._memories: dict[int, Array] = {}  # by slot

    @property
    def stateless(self) -> bool:
        """Whether it keeps nothing between calls, beyond the memory of each `slot`."""
        return not set(RUNNER_EXTRAS) & set(self._model.reads)

    def act(self, obs: Mapping[str, Any]) -> Any:
        """The likeliest move in `obs`, or with `sample` a drawn one: an int, or [n]."""
        return self.choose(obs)[0]

    def choose(self, obs: Mapping[str, Any]) -> tuple[Any, Any]:
        """As `act` in `obs`, with the probability of each choice: 1, unless it was drawn."""
        rows, single = self._rows(obs)
        is_legal = rows["action_mask"] != 0
        actions, asked = is_legal.argmax(1), is_legal.sum(1) > ("slot" not in self.extras)
        chances = np.ones(len(actions))
        if asked.any():
            rows = rows if asked.all() else {key: column[asked] for key, column in rows.items()}
            probs = (found := self._infer(rows))["probs"]
            if "memory" in found:
                self._memories.update(zip(rows["slot"].tolist(), found["memory"], strict=True))
            actions[asked] = self._draw(probs) if self.sample else probs.argmax(1)
            if self.sample:
                chances[asked] = probs[np.arange(len(probs)), actions[asked]]
        return (int(actions[0]), float(chances[0])) if single else (actions, chances)

    def probs(self, obs: Mapping[str, Any]) -> Array:
        """The probability of each action in `obs`: float32 [actions], or [n, actions]."""
        rows, single = self._rows(obs)
        if not len(rows["action_mask"]):
            return np.zeros(rows["action_mask"].shape, np.float32)
        return self._infer(rows)["probs"][0 if single else slice(None)]

    def branched(self, slots: Array, new_slots: Array) -> Self:
        """Another policy, whose `new_slots` have copies of the memories of `slots`."""
        other, pairs = copy.copy(self), zip(slots.tolist(), new_slots.tolist(), strict=True)
        other._memories = {new: self._memories[old] for old, new in pairs if old in self._memories}
        return other

    def _draw(self, probs: Array) -> Array:
        totals = probs.cumsum(1)
        aims = (1 - self._rng.random((len(totals), 1), np.float32)) * totals[:, -1:]
        return (totals < aims).sum(1)

    def _infer(self, rows: Obs) -> Obs:
        if self._model.is_recurrent:
            blank = self._model.blank_memory()
            seats = zip(rows["slot"].tolist(), rows["first"].tolist(), strict=True)
            kept = [blank if first else self._memories.get(slot, blank) for slot, first in seats]
            rows = rows | {"memory": np.array(kept)}
        size = self._model.rows_at_once
        parts = [
            self._model.infer({key: column[start : start + size] for key, column in rows.items()})
            for start in range(0, len(rows["observation"]), size)
        ]
        found = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
        _level_ties(found["probs"])
        return found

    def _rows(self, obs: Mapping[str, Any]) -> tuple[Obs, bool]:
        observations, masks, single = as_rows(self._model.game, obs)
        if not (has_move := masks.any(axis=1)).all():
            raise no_legal_action(int(has_move.argmin()))
        if not (is_finite := np.isfinite(observations).all(axis=1)).all():
            raise InputError(f"the observation in row {is_finite.argmin()} has a NaN or infinity")
        extras = {name: self._extra(name, obs, observations, single) for name in self.extras}
        return {"observation": observations, "action_mask": masks, **extras}, single

    def _extra(self, name: str, obs: Mapping[str, Any], observations: Array, single: bool) -> Array:
        if name == "house":
            return self._model.game.house_in(obs, self._options, observations)
        if name == "hands" and name in obs:
            return self._model.game.hands_in(obs, len(observations))
        dtype: Any
        if space := self._model.game.extras_under(self._options).get(name):
            dtype, shape = space.dtype, space.shape
            source = f"make the environment with extras=[{name!r}]"
        else:
            dtype, shape = bool if name == "first" else np.int64, ()
            source = "give each seat a number, `slot`, and mark its `first` decision of an episode"
        if name not in obs:
            raise InputError(f"{self._model.name} needs obs[{name!r}]: {source}")
        rows = np.array(obs[name], dtype)[(None,) * single]
        if rows.shape != (len(observations), *shape):
            raise InputError(f"obs[{name!r}] must have the shape {shape} a row, not {rows.shape}")
        return rows


def _level_ties(probs: Array) -> None:
    """Make the likeliest moves exactly equal, so that the first is played.

    Two cards often look alike to a network. Rounding would choose between them, and it depends on
    the other rows of the batch and on the processor.
    """
    is_best = probs >= probs.max(1, keepdims=True) * (1 - _ROUNDING)
    rows = np.flatnonzero(is_best.sum(1) > 1)
    tied, is_best = probs[rows], is_best[rows]
    probs[rows] = np.where(is_best, tied.mean(1, keepdims=True, where=is_best), tied)


class Policy(BasePolicy):
    """What `load_agent` gives for a checkpoint. It has all the methods of `BasePolicy`.

    Each method takes `obs`: one row, or n rows, of `observation`, `action_mask` and the `extras`.
    A recurrent network has a memory for each `slot`. Only `act` moves it on, so ask `probs` and
    `value` about a decision before `act`.

    Args:
        model: the network, with its checkpoint's settings.
        env: any environment of the game and rules.
        seed: of the moves that it draws.
        sample: whether `act` draws its moves.
        origin: its rules, and the deals that it has learnt from.
        belief: makes the belief, given `env`.

    Attributes:
        network: the `torch.nn.Module`, which is called like one from `make_network`.
        extras: the names of the extras that it needs.
        sample: whether `act` draws its moves.
        belief: its checkpoint's `Belief` about the unseen cards, or None.
    """

    stateless = BasePolicy.stateless

    def __init__(
        self,
        model: Any,
        env: Any,
        seed: int,
        sample: bool = False,
        origin: Origin | None = None,
        belief: Callable[[Any], Any] | None = None,
    ) -> None:
        super().__init__(model, env, seed, sample, origin)
        self.network, self.belief = model.network, belief and belief(env)

    def value(self, obs: Mapping[str, Any]) -> Any:
        """What the seat of `obs` expects this deal to add to its reward, against its training
        opponents: a float, or [n]."""
        rows, single = self._rows(obs)
        values = self._infer(rows)["value"] if len(rows["action_mask"]) else np.zeros(0, np.float32)
        return float(values[0]) if single else values


def playing(policy: Any, sample: bool) -> Any:
    """One of our policies, drawing its moves or not as `sample` says. Any other stays as it is."""
    if isinstance(policy, BasePolicy) and policy.sample != sample:
        policy = copy.copy(policy)
        policy.sample = sample
    return policy
