"""An ONNX model, from `export` or not, as the back end of a policy. It needs no torch."""

import hashlib
import json
from pathlib import Path
from typing import Any, Self

import numpy as np
import onnxruntime

from chinchon_env.errors import InputError
from chinchon_env.spec.game import Game
from chinchon_env.spec.registry import find_game

from ..policy import Origin

Array = np.ndarray
FORMAT, MAX_BYTES = 2, 2**31
OUTPUTS = {"probs": "probabilities", "memory": "next_memory"}
_OTHERWISE = "Give any other model a --loader"
_NUMPY_NAMES = {"float": "float32", "double": "float64"}


def session_of(raw: bytes) -> onnxruntime.InferenceSession:
    """A model's bytes, ready to run on one core."""
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads, settings.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(raw, settings, ["CPUExecutionProvider"])


def is_export(path: Path) -> bool:
    """Whether `export` wrote the file at `path`."""
    try:
        return ExportedModel(path).origin is not None
    except InputError:
        return False


class ExportedModel:
    """The file at `path`, read once. A pickle of it holds the file's bytes, `raw`.

    A model that lacks our metadata has no `origin`, and no `game` until `check_game`.
    """

    game: Game
    origin: Origin | None = None

    def __init__(self, path: Path, raw: bytes | None = None, game: Game | None = None) -> None:
        if raw is None and path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is not an ONNX model of at most 2 GiB")
        self.path, self.name, self._raw = path, str(path), raw or path.read_bytes()
        self.details = {"file": path.name, "sha256": hashlib.sha256(self._raw).hexdigest()}
        try:
            self._session = session_of(self._raw)
        except Exception as error:  # onnxruntime's errors have no base of their own
            cause = str(error)[:200]
            raise InputError(f"{path} is damaged or is not an ONNX model: {cause}") from None
        metadata = self._session.get_modelmeta().custom_metadata_map
        if metadata.get("format", "1") not in ("1", str(FORMAT)) and "game" in metadata:
            raise InputError(f"{path} needs a newer version of chinchon-env")
        try:
            self._read_inputs(metadata)
            if "game" in metadata and "rules" in metadata:
                self._read_description(metadata)
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(
                f"{path} is not a model as docs/pipelines.md describes it ({error!r}). {_OTHERWISE}"
            ) from None
        if game:
            self.check_game(game)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.path, self._raw, getattr(self, "game", None))

    def _read_description(self, metadata: dict[str, str]) -> None:
        """Version 1 has only the first of the tables, and says nothing of deals or of its play."""
        self._version = metadata["game"]
        self.game = find_game(self._version.rpartition("_v")[0])
        stored = json.loads(metadata.get("tables", f"[{metadata['rules']}]"))
        tables = [self.game.options.read(table).as_dict() for table in stored]
        learnt, samples = (
            json.loads(metadata.get("learnt", "{}")),
            metadata.get("plays") == "sample",
        )
        self.origin = Origin(self.game.name, tables[0], tables, dict(learnt), samples)

    def _read_inputs(self, metadata: dict[str, str]) -> None:
        inputs = {each.name: each for each in self._session.get_inputs()}
        self.rows_at_once = 1 if any(each.shape[:1] == [1] for each in inputs.values()) else 256
        kinds = {name: each.type.rpartition("(")[2].rstrip(")") for name, each in inputs.items()}
        self._types = {name: np.dtype(_NUMPY_NAMES.get(kind, kind)) for name, kind in kinds.items()}
        self.reads = tuple(n for n in inputs if n not in ("observation", "action_mask", "memory"))
        self.is_recurrent = "memory" in inputs
        if self.is_recurrent:
            row = np.array(json.loads(metadata["initial_memory"]), self._types["memory"])
            self._blank = row.reshape(inputs["memory"].shape[1:])

    def check_game(self, game: Game) -> None:
        if self.origin is None:
            self._check_shapes(game)
            self.game = game
        elif self._version != game.version:
            raise InputError(f"{self.path} is a model for {self._version}, not for {game.version}")

    def _check_shapes(self, game: Game) -> None:
        spaces = game.extras_under(game.options())
        wanted = {name: list(space.shape) for name, space in spaces.items()}
        wanted |= {"observation": [game.observation.size], "action_mask": [len(game.actions)]}
        found = {each.name: each.shape[1:] for each in self._session.get_inputs()}
        outputs = {each.name: each.shape[1:] for each in self._session.get_outputs()}
        needed = [*OUTPUTS.values()][: 1 + self.is_recurrent]
        if (
            "observation" not in found
            or {*found} - {*wanted, "memory", "hands"}
            or {*needed} - {*outputs}
        ):
            raise InputError(
                f"{self.path} takes {', '.join(found)} and gives {', '.join(outputs)}, but must "
                f"take observation and action_mask, and give probabilities. {_OTHERWISE}"
            )
        wanted["probabilities"] = wanted["action_mask"]
        for name, shape in (found | {"probabilities": outputs["probabilities"]}).items():
            if name in wanted and {*map(type, shape)} == {int} and shape != wanted[name]:
                raise InputError(
                    f"{self.path} has {name} of {shape} a row, and {game.name} has "
                    f"{wanted[name]}: say which game it plays, with --game"
                )

    def blank_memory(self) -> Array:
        return self._blank

    def infer(self, obs: dict[str, Array]) -> dict[str, Array]:
        feed = {name: np.asarray(obs[name], kind) for name, kind in self._types.items()}
        outputs = self._session.run([*OUTPUTS.values()][: 1 + self.is_recurrent], feed)
        found = dict(zip(OUTPUTS, outputs, strict=False))
        if not np.isfinite(found["probs"]).all():
            raise InputError(f"{self.path} gave probabilities that are not numbers")
        probs = found["probs"] * (obs["action_mask"] != 0)
        if (probs < 0).any() or not probs.any(1).all():
            raise InputError(f"{self.path} gave probabilities below 0, or none for a legal move")
        return found | {"probs": probs / probs.sum(1, keepdims=True)}
