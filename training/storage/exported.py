"""An ONNX model from `export`, as the back end of a policy. It needs onnxruntime, and not torch."""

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
_NUMPY_NAMES = {"float": "float32", "double": "float64"}


def session_of(raw: bytes) -> onnxruntime.InferenceSession:
    """A model's bytes, ready to run on one core."""
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads, settings.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(raw, settings, ["CPUExecutionProvider"])


class ExportedModel:
    """The file at `path`, read once. A pickle of it holds the file's bytes, `raw`."""

    rows_at_once = 256

    def __init__(self, path: Path, raw: bytes | None = None) -> None:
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
            self._read_description(metadata)
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(
                f"{path} is not a model from chinchon export: its description is lacking "
                f"({error!r}). Give another model as a factory, module:name"
            ) from None

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.path, self._raw)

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

        inputs = {each.name: each for each in self._session.get_inputs()}
        kinds = {name: each.type[len("tensor(") : -1] for name, each in inputs.items()}
        self._types = {name: np.dtype(_NUMPY_NAMES.get(kind, kind)) for name, kind in kinds.items()}
        self.reads = tuple(n for n in inputs if n not in ("observation", "action_mask", "memory"))
        self.is_recurrent = "memory" in inputs
        if self.is_recurrent:
            row = np.array(json.loads(metadata["initial_memory"]), self._types["memory"])
            self._blank = row.reshape(inputs["memory"].shape[1:])

    def check_game(self, game: Game) -> None:
        if self._version != game.version:
            raise InputError(f"{self.path} is a model for {self._version}, not for {game.version}")

    def blank_memory(self) -> Array:
        return self._blank

    def infer(self, obs: dict[str, Array]) -> dict[str, Array]:
        feed = {name: np.asarray(obs[name], kind) for name, kind in self._types.items()}
        outputs = self._session.run([*OUTPUTS.values()][: 1 + self.is_recurrent], feed)
        found = dict(zip(OUTPUTS, outputs, strict=False))
        if not np.isfinite(found["probs"]).all():
            raise InputError(f"{self.path} gave probabilities that are not numbers")
        return found | {"probs": found["probs"] * (obs["action_mask"] != 0)}
