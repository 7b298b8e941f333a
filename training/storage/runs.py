"""A run's folder: its config, checkpoints and metrics."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from math import inf
from pathlib import Path

import tomli_w
from filelock import FileLock, Timeout

from chinchon_env.errors import InputError

from ..config import Config, load_config
from ..networks.model import Architecture
from .checkpoint import Checkpoint, DamagedCheckpointError, read_checkpoint, steps_in
from .metrics import METRICS, TENSORBOARD, read_metrics
from .outputs import PARTIAL, write_atomically

CONFIG, CHECKPOINTS = "config.toml", "checkpoints"
_PARTS = (CONFIG, CHECKPOINTS, METRICS, TENSORBOARD)
_OWN_NAME = f"step_{'[0-9]' * 15}.safetensors"
_KEPT, _NEWEST_KEPT = 12, 3
_FIXED = (
    *("game", "rules", "tables", "seed", "init", "games", "reward_scale"),
    *("algorithm", "algorithm_args", "optimiser", *Architecture._fields),
)
_log = logging.getLogger(__name__)


def own_checkpoints(folder: Path) -> list[Path]:
    """Those that a trainer wrote into this run, oldest first."""
    return sorted(folder.glob(f"{CHECKPOINTS}/{_OWN_NAME}"))


def checkpoint_paths(folder: Path) -> list[Path]:
    """A run's checkpoints, or those that lie in the folder itself, oldest first."""
    if (folder / CHECKPOINTS).is_dir():
        return own_checkpoints(folder)
    return sorted(folder.glob("*.safetensors"), key=_age)


def _age(path: Path) -> tuple[float, list[str]]:
    """By what the file says, then by name, where 9 is before 10. What says nothing comes last, so
    that it is reported."""
    steps = steps_in(path)
    return inf if steps is None else steps, [
        part.zfill(30) for part in re.split(r"(\d+)", path.name)
    ]


def good_checkpoints(folder: Path) -> list[Checkpoint]:
    """All that are whole, oldest first. Any other is reported."""
    found = []
    for path in checkpoint_paths(folder):
        try:
            found.append(read_checkpoint(path))
        except DamagedCheckpointError as error:
            _log.warning("%s; it is left out", error)
    return found or [newest_checkpoint(folder)]


def newest_checkpoint(folder: Path) -> Checkpoint:
    """The newest that is whole. Any that it passes over is reported."""
    paths = checkpoint_paths(folder)
    if not paths:
        raise InputError(f"{folder} holds no checkpoint")
    for path in reversed(paths[1:]):
        try:
            return read_checkpoint(path)
        except DamagedCheckpointError as error:
            _log.warning("%s; using the one before it", error)
    return read_checkpoint(paths[0])


def stored_config(folder: Path) -> Config | None:
    return load_config(folder / CONFIG) if (folder / CONFIG).is_file() else None


class RunFolder:
    """A folder that this process alone may write."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def newest(self) -> Checkpoint | None:
        """The checkpoint to resume from, if the run got as far as one."""
        if own_checkpoints(self.folder):
            return newest_checkpoint(self.folder)
        if any(read_metrics(self.folder)):
            raise InputError(f"{self.folder} has metrics, but no checkpoint to resume from")
        return None

    def check_same_run(self, stored: Config, asked: Config) -> None:
        for name in _FIXED:
            if (was := getattr(stored, name)) != (now := getattr(asked, name)):
                raise InputError(
                    f"{self.folder} was trained with {name} = {was!r}, so it cannot resume with "
                    f"{now!r}; to go on from its weights, start a new run with init"
                )

    def set_aside_damaged(self, resumed: Checkpoint | None) -> None:
        for leftover in self.folder.glob(f"{CHECKPOINTS}/*{PARTIAL}"):
            leftover.unlink()
        for path in own_checkpoints(self.folder):
            if resumed and path > resumed.path:
                path.replace(path.with_suffix(".damaged"))

    def write_config(self, config: Config) -> None:
        settings = config.as_dict()
        if config.seed >= 2**63:
            settings["seed"] = str(config.seed)
        write_atomically(self.folder / CONFIG, tomli_w.dumps(settings).encode())

    def is_milestone(self, steps: int, every: int) -> bool:
        """Whether another multiple of `every` steps has passed since the newest checkpoint."""
        return bool(every) and steps // every > _steps(own_checkpoints(self.folder)[-1]) // every

    def write_checkpoint(self, steps: int, content: bytes, every: int = 0) -> None:
        """The first at or after each multiple of `every` steps is kept, beside the usual few."""
        (self.folder / CHECKPOINTS).mkdir(exist_ok=True)
        write_atomically(self.folder / CHECKPOINTS / f"step_{steps:015d}.safetensors", content)
        first, *later = paths = own_checkpoints(self.folder)
        if every:
            later = [b for a, b in pairwise(paths) if _steps(a) // every == _steps(b) // every]
        paths = [first, *later]
        while len(paths) > _KEPT:  # drop the older one that leaves the smallest gap
            at = [*map(_steps, paths)]
            gaps = [a + b for a, b in pairwise(b - a for a, b in pairwise(at))][: 1 - _NEWEST_KEPT]
            paths.pop(1 + gaps.index(min(gaps))).unlink()


def _steps(own_checkpoint: Path) -> int:
    return int(own_checkpoint.stem.removeprefix("step_"))


@contextmanager
def open_run(folder: Path, resume: bool) -> Iterator[RunFolder]:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; a run needs a folder")
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")  # the system frees it when its holder dies
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(f"another trainer is using {folder}") from None
    try:
        if not resume and any((folder / name).exists() for name in _PARTS):
            raise InputError(
                f"{folder} already holds a run; resume it (--resume) or choose another"
            )
        yield RunFolder(folder)
    finally:
        lock.release()
