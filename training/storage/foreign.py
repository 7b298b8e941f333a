"""Telling other libraries' model files from ours. None of them is ever unpickled."""

import re
import zipfile
from pathlib import Path

from chinchon_env.errors import InputError

from .outputs import MODEL

_WRAP = (
    "write a factory (env, seed) that loads it and returns an object with act(obs), "
    "and give that as module:name (see docs/agents.md)"
)


def is_onnx(path: Path) -> bool:
    """Whether `path` is a file that is named, or begins, as an ONNX model does."""
    if not path.is_file():
        return False
    return path.suffix.lower() == ".onnx" or bool(re.match(MODEL.start, _start(path), re.DOTALL))


def refuse_foreign(path: Path) -> None:
    """If `path` is a known kind of model that is not a checkpoint, say so, and what to do."""
    if not path.is_file():
        return
    if is_onnx(path):
        raise InputError(f"{path} is an ONNX model, which can only play: this needs a checkpoint")
    start = _start(path)
    names = _zipped_names(path) if start.startswith(b"PK\x03\x04") else set()
    if names & {"_stable_baselines3_version", "policy.pth"}:
        raise InputError(
            f"{path} is a Stable-Baselines3 (SB3) model, not one of our checkpoints: to wrap it, "
            + _WRAP
        )
    is_pickle = re.match(rb"\x80[\x02-\x05]", start) and start[8:10] != b'{"'
    if is_pickle or any(name.endswith("data.pkl") for name in names):
        raise InputError(
            f"{path} is a pickle, such as torch.save writes, and not a checkpoint: store the "
            f"weights with chinchon_training.save_checkpoint, or {_WRAP}"
        )


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(32)


def _zipped_names(path: Path) -> set[str]:
    try:
        with zipfile.ZipFile(path) as archive:
            return set(archive.namelist())
    except (zipfile.BadZipFile, NotImplementedError):
        return set()
