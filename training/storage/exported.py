"""An ONNX model from `export` as an agent. It needs onnxruntime, and not torch."""

import copy
import hashlib
import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import onnxruntime

from chinchon_env.agents.protocol import as_rows, no_legal_action
from chinchon_env.agents.resolve import Factory
from chinchon_env.errors import InputError
from chinchon_env.spec.game import Game
from chinchon_env.spec.info import game_of

Array = np.ndarray
MAX_BYTES = 2**31
_ROWS_AT_ONCE = 256  # which bounds the memory, and the wait after Ctrl-C
_ALWAYS, _MEMORY = ("observation", "action_mask"), "memory"
_NUMPY_NAMES = {"float": "float32", "double": "float64"}


class ExportedModel:
    """The file at `path`, read once. Any number of policies can share it."""

    def __init__(self, path: Path) -> None:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is not an ONNX model of at most 2 GiB")
        raw, settings = path.read_bytes(), onnxruntime.SessionOptions()
        settings.intra_op_num_threads, settings.log_severity_level = 1, 4
        self.path, self.sha256 = path, hashlib.sha256(raw).hexdigest()
        try:
            self._session = onnxruntime.InferenceSession(raw, settings, ["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors have no base of their own
            cause = str(error)[:200]
            raise InputError(f"{path} is damaged or is not an ONNX model: {cause}") from None
        try:
            self._read_description()
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(
                f"{path} is not a model from chinchon export: its description is lacking "
                f"({error!r}). Give another model as a factory, module:name"
            ) from None

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def _read_description(self) -> None:
        metadata = self._session.get_modelmeta().custom_metadata_map
        self._version, self.rules = metadata["game"], dict(json.loads(metadata["rules"]))
        self.game = self._version.rpartition("_v")[0]
        kinds = {each.name: each.type[len("tensor(") : -1] for each in self._session.get_inputs()}
        self._types = {name: np.dtype(_NUMPY_NAMES.get(kind, kind)) for name, kind in kinds.items()}
        self.extras = tuple(name for name in kinds if name not in (*_ALWAYS, _MEMORY))
        self.initial_memory: Array | None = None
        if _MEMORY in kinds:
            shape = next(each.shape for each in self._session.get_inputs() if each.name == _MEMORY)
            row = np.array(json.loads(metadata["initial_memory"]), self._types[_MEMORY])
            self.initial_memory = row.reshape(shape[1:])

    def factory_for(self, game: Game, sample: bool) -> Factory:
        """What makes this model's policy for `game`. With `sample`, it draws its moves."""
        if self._version != game.version:
            raise InputError(f"{self.path} is a model for {self._version}, not for {game.version}")
        return partial(ExportedPolicy, self, sample=sample)

    def run(self, inputs: Mapping[str, Array]) -> list[Array]:
        """For n rows of `inputs`, [n, actions] probabilities, and then any next memory."""
        outputs = ["probabilities"] + ["next_memory"] * (self.initial_memory is not None)
        feed = {name: np.asarray(inputs[name], kind) for name, kind in self._types.items()}
        starts = range(0, max(len(feed["observation"]), 1), _ROWS_AT_ONCE)
        pieces = ({k: v[at : at + _ROWS_AT_ONCE] for k, v in feed.items()} for at in starts)
        found = [self._session.run(outputs, piece) for piece in pieces]
        return [np.concatenate(parts) for parts in zip(*found, strict=True)]


class ExportedPolicy:
    """Each method takes one row of `obs`, or n rows.

    A recurrent model keeps a memory for each `slot`, and starts it anew where `first` is true.
    """

    def __init__(self, model: ExportedModel, env: Any, seed: int, *, sample: bool = False) -> None:
        (self._game, self._options), self._model, self.sample = game_of(env), model, sample
        self.extras = model.extras + (() if model.initial_memory is None else ("slot", "first"))
        self._rng = np.random.default_rng(seed)
        self._memories: dict[int, Array] = {}

    def act(self, obs: Mapping[str, Any]) -> Any:
        """The likeliest move, or with `sample`, one drawn by the probabilities."""
        inputs, single = self._inputs(obs)
        probs, *memory = self._run(inputs)
        if memory:
            self._memories.update(zip(inputs["slot"].tolist(), memory[0], strict=True))
        actions = probs.argmax(1)
        if self.sample:
            free = np.count_nonzero(inputs["action_mask"], axis=1) > 1
            totals = probs[free].cumsum(1)
            aim = (1 - self._rng.random((len(totals), 1), np.float32)) * totals[:, -1:]
            actions[free] = (totals < aim).sum(1)
        return int(actions[0]) if single else actions

    def probs(self, obs: Mapping[str, Any]) -> Array:
        """The probability of each action. The memory stays as it was."""
        inputs, single = self._inputs(obs)
        probs = self._run(inputs)[0]
        return probs[0] if single else probs

    def branched(self, slots: Array, new_slots: Array) -> Self:
        """Another policy, whose `new_slots` have copies of the memories of `slots`."""
        other, pairs = copy.copy(self), zip(slots.tolist(), new_slots.tolist(), strict=True)
        other._memories = {new: self._memories[old] for old, new in pairs if old in self._memories}
        return other

    def _inputs(self, obs: Mapping[str, Any]) -> tuple[dict[str, Array], bool]:
        observations, masks, single = as_rows(self._game, obs)
        if not (has_move := masks.any(axis=1)).all():
            raise no_legal_action(int(has_move.argmin()))
        if not np.isfinite(observations).all():
            raise InputError("the observation holds NaN or infinity")
        inputs = {"observation": observations, "action_mask": masks}
        for name in self.extras:
            if name in obs:
                inputs[name] = np.asarray(obs[name])[None] if single else np.asarray(obs[name])
            elif name == "house":
                inputs[name] = self._game.house_from(self._options, observations)
            else:
                raise InputError(f"{self._model.path} needs the extra {name!r} in obs")
        if (blank := self._model.initial_memory) is not None:
            seats = zip(inputs["slot"].tolist(), inputs["first"].tolist(), strict=True)
            rows = [blank if first else self._memories.get(slot, blank) for slot, first in seats]
            inputs[_MEMORY] = np.array(rows).reshape(len(masks), *blank.shape)
        return inputs, single

    def _run(self, inputs: dict[str, Array]) -> list[Array]:
        probs, *memory = self._model.run(inputs)
        if not np.isfinite(probs).all():
            raise InputError(f"{self._model.path} gave probabilities that are not numbers")
        return [probs * (inputs["action_mask"] != 0), *memory]
