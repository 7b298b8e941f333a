"""A run's folder: its config, checkpoints and metrics."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import tomli_w
from filelock import FileLock, Timeout

from ..config import Config, load_config
from ..networks import Shape
from .checkpoint import Checkpoint, DamagedCheckpointError, read_checkpoint
from .metrics import METRICS, TENSORBOARD, read_metrics
from .outputs import PARTIAL, write_atomically

CONFIG, CHECKPOINTS = "config.toml", "checkpoints"
_PARTS = (CONFIG, CHECKPOINTS, METRICS, TENSORBOARD)
_OWN_NAME = f"step_{'[0-9]' * 15}.safetensors"
_KEPT, _NEWEST_KEPT = 12, 3
_FIXED = ("game", "rules", "tables", "seed", "init", "games", "reward_scale", *Shape._fields)
_log = logging.getLogger(__name__)


def own_checkpoints(folder: Path) -> list[Path]:
    """Those that a trainer wrote into this run, oldest first."""
    return sorted(folder.glob(f"{CHECKPOINTS}/{_OWN_NAME}"))


def checkpoint_paths(folder: Path) -> list[Path]:
    """A run's checkpoints, oldest first; or those that lie in the folder itself, by name."""
    if (folder / CHECKPOINTS).is_dir():
        return own_checkpoints(folder)
    return sorted(folder.glob("*.safetensors"))


def newest_checkpoint(folder: Path) -> Checkpoint:
    """The newest that is whole. Any that it passes over is reported."""
    paths = checkpoint_paths(folder)
    if not paths:
        raise ValueError(f"{folder} holds no checkpoint")
    for path in reversed(paths[1:]):
        try:
            return read_checkpoint(path)
        except DamagedCheckpointError as error:
            _log.warning("%s; using the one before it", error)
    return read_checkpoint(paths[0])


def stored_config(folder: Path) -> Config | None:
    return load_config(folder / CONFIG) if (folder / CONFIG).is_file() else None


class Run:
    """A folder that this process alone may write."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def last_state(self, config: Config) -> Checkpoint | None:
        """The checkpoint to resume from, if the run got as far as one."""
        for leftover in self.folder.glob(f"{CHECKPOINTS}/*{PARTIAL}"):
            leftover.unlink()
        paths = own_checkpoints(self.folder)
        if not paths:
            if any(read_metrics(self.folder)):
                raise ValueError(f"{self.folder} has metrics, but no checkpoint to resume from")
            return None
        checkpoint = newest_checkpoint(self.folder)
        for name in _FIXED:
            was, now = getattr(checkpoint.config, name), getattr(config, name)
            if was != now:
                raise ValueError(
                    f"{self.folder} was trained with {name} = {was!r}, so it cannot resume with "
                    f"{now!r}; to go on from its weights, start a new run with init"
                )
        for path in paths:
            if path > checkpoint.path:
                path.replace(path.with_suffix(".damaged"))
        return checkpoint

    def write_config(self, config: Config) -> None:
        settings = config.as_dict()
        if config.seed >= 2**63:
            settings["seed"] = str(config.seed)
        write_atomically(self.folder / CONFIG, tomli_w.dumps(settings).encode())

    def write_checkpoint(self, steps: int, content: bytes) -> None:
        (self.folder / CHECKPOINTS).mkdir(exist_ok=True)
        write_atomically(self.folder / CHECKPOINTS / f"step_{steps:015d}.safetensors", content)
        paths = own_checkpoints(self.folder)
        while len(paths) > _KEPT:  # drop the older one that leaves the smallest gap
            at = [int(path.stem.removeprefix("step_")) for path in paths]
            gaps = [a + b for a, b in pairwise(b - a for a, b in pairwise(at))][: 1 - _NEWEST_KEPT]
            paths.pop(1 + gaps.index(min(gaps))).unlink()


@contextmanager
def open_run(folder: Path, resume: bool) -> Iterator[Run]:
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file; a run needs a folder")
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")  # the system frees it when its holder dies
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise ValueError(f"another trainer is using {folder}") from None
    try:
        if not resume and any((folder / name).exists() for name in _PARTS):
            raise ValueError(
                f"{folder} already holds a run; resume it (--resume) or choose another"
            )
        yield Run(folder)
    finally:
        lock.release()
