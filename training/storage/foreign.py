"""Telling other libraries' model files from ours. None of them is ever unpickled."""

import re
import zipfile
from pathlib import Path

from chinchon_env.errors import InputError
from chinchon_env.optional import explain_missing_library

_ONNX = re.compile(rb"\x08.\x12\x07pytorch", re.DOTALL)
_OUR_FOLDERS = [
    f"{folder}*.safetensors"
    for folder in ("", "checkpoints/", "seed_*/checkpoints/", "*/seed_*/checkpoints/")
]
_WRAP = (
    "write a function (path, env, seed) that loads it and returns an object with act(obs), "
    "and give that as --loader module:name (see docs/agents.md)"
)


def is_onnx(path: Path) -> bool:
    """Whether `path` is a file that is named, or begins, as an ONNX model does."""
    return path.is_file() and (path.suffix.lower() == ".onnx" or bool(_ONNX.match(_start(path))))


def is_ours(path: Path) -> bool:
    """Whether `path` is a checkpoint or an export of ours, or a folder that holds some."""
    if path.is_dir():
        return any(any(map(is_ours, path.glob(pattern))) for pattern in _OUR_FOLDERS)
    with explain_missing_library():
        if is_onnx(path):
            from .exported import is_export

            return is_export(path)
        if path.is_file() and _start(path)[8:10] == b'{"':  # as safetensors begins
            from .checkpoint import header_in

            return bool(header_in(path))
    return False


def refuse_foreign(path: Path) -> None:
    """If `path` is a known kind of model that is not ours, say so, and what to do."""
    start = _start(path) if path.is_file() else b""
    names = _zipped_names(path) if start.startswith(b"PK\x03\x04") else set()
    is_pickle = re.match(rb"\x80[\x02-\x05]", start) and start[8:10] != b'{"'
    if names & {"_stable_baselines3_version", "policy.pth"}:
        raise InputError(
            f"{path} is a Stable-Baselines3 (SB3) model, not a checkpoint. It holds pickles, which "
            "can run code: if you trust it, give --loader chinchon_training.adapters.sb3:load"
        )
    if any(name.endswith(("archive_format", "serialized_exported_program.json")) for name in names):
        kind = "a program from torch.export"
    elif is_pickle or any(name.endswith("data.pkl") for name in names):
        kind = "a pickle, such as torch.save writes"
    elif names:
        kind = "a zip archive"
    else:
        return
    raise InputError(
        f"{path} is {kind}, and not a checkpoint: store the weights with "
        f"chinchon_training.save_checkpoint, or {_WRAP}"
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
