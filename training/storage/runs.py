"""A run's folder: its config, checkpoints and metrics."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from math import inf
from pathlib import Path

from filelock import FileLock, Timeout

from chinchon_env.errors import InputError

from ..config import Config, load_config
from .checkpoint import IN_A_RUN, Checkpoint, DamagedCheckpointError, header_in, read_checkpoint
from .metrics import METRICS, TENSORBOARD, read_metrics
from .outputs import PARTIAL, write_atomically

CONFIG, CHECKPOINTS = "config.toml", "checkpoints"
DIVERGED = "diverged"
"""An empty file that marks a run whose loss has turned NaN."""
_PARTS = (CONFIG, CHECKPOINTS, METRICS, TENSORBOARD)
_KEPT, _NEWEST_KEPT = 12, 3
_log = logging.getLogger(__name__)


def own_checkpoints(folder: Path) -> list[Path]:
    """Those that a trainer wrote into this run, oldest first."""
    return sorted(folder.glob(IN_A_RUN))


def checkpoint_paths(folder: Path) -> list[Path]:
    """A run's checkpoints, or those that lie in the folder itself, oldest first."""
    is_run = (folder / CHECKPOINTS).is_dir()
    if (
        paths := own_checkpoints(folder)
        if is_run
        else sorted(folder.glob("*.safetensors"), key=_age)
    ):
        return paths
    for pattern, whole in (("seed_*", "a sweep's variant"), ("*/seed_*", "a whole sweep")):
        if runs := sorted(folder.glob(f"{pattern}/{CHECKPOINTS}")):
            raise InputError(
                f"{folder} is {whole}, and not one agent: name a run, such as {runs[0].parent}. "
                "Only compare and crossplay take a variant"
            )
    raise InputError(f"{folder} holds no checkpoint")


def _age(path: Path) -> tuple[float, list[str]]:
    """By what the file says, then by name, where 9 is before 10. What says nothing comes last, so
    that it is reported."""
    steps, parts = header_in(path).get("steps"), re.split(r"(\d+)", path.name)
    return steps if isinstance(steps, int) else inf, [part.zfill(30) for part in parts]


def good_checkpoints(folder: Path) -> dict[Path, int]:
    """The steps of all that are whole, oldest first. Any other is reported."""
    found = {}
    for path in checkpoint_paths(folder):
        try:
            found[path] = read_checkpoint(path).steps
        except DamagedCheckpointError as error:
            _log.warning("%s; it is left out", error)
    return found or {path: read_checkpoint(path).steps}


def newest_checkpoint(folder: Path) -> Checkpoint:
    """The newest that is whole. Any that it passes over is reported."""
    paths = checkpoint_paths(folder)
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
        self.folder, self._kept_on_purpose = folder, set[Path]()

    def newest(self) -> Checkpoint | None:
        """The checkpoint to resume from, if the run got as far as one."""
        if own_checkpoints(self.folder):
            return newest_checkpoint(self.folder)
        if any(read_metrics(self.folder)):
            raise InputError(f"{self.folder} has metrics, but no checkpoint to resume from")
        return None

    def set_aside_damaged(self, resumed: Checkpoint | None) -> None:
        for leftover in self.folder.glob(f"{CHECKPOINTS}/*{PARTIAL}"):
            leftover.unlink()
        for path in own_checkpoints(self.folder):
            if resumed and path > resumed.path:
                path.replace(path.with_suffix(".damaged"))

    def write_config(self, config: Config) -> None:
        write_atomically(self.folder / CONFIG, config.as_toml())

    def is_milestone(self, steps: int, every: int) -> bool:
        """Whether another multiple of `every` steps has passed since the newest checkpoint."""
        return bool(every) and steps // every > _steps(own_checkpoints(self.folder)[-1]) // every

    def write_checkpoint(self, steps: int, content: bytes) -> None:
        """It then thins out the older ones, but for those that were kept on purpose."""
        (self.folder / CHECKPOINTS).mkdir(exist_ok=True)
        write_atomically(self.folder / CHECKPOINTS / f"step_{steps:015d}.safetensors", content)
        (self.folder / DIVERGED).unlink(missing_ok=True)
        paths = own_checkpoints(self.folder)
        for before, path in pairwise(paths[:-1]):
            if path not in self._kept_on_purpose and _has_a_purpose(path, _steps(before)):
                self._kept_on_purpose.add(path)
        paths = [path for path in paths if path not in self._kept_on_purpose]
        while len(paths) > _KEPT:  # drop the older one that leaves the smallest gap
            at = [*map(_steps, paths)]
            gaps = [a + b for a, b in pairwise(b - a for a, b in pairwise(at))][: 1 - _NEWEST_KEPT]
            paths.pop(1 + gaps.index(min(gaps))).unlink()


def _has_a_purpose(path: Path, steps_before: int) -> bool:
    """Whether, by the config that it was written under, it is a milestone or the end of a run; or
    it has been given a belief."""
    header, steps = header_in(path), _steps(path)
    try:
        config = Config.of(header["config"])
    except (LookupError, TypeError, ValueError):
        return False
    every, is_last = config.checkpoint_steps, config.is_finished_at(steps, header.get("seconds"))
    return is_last or "belief" in header or bool(every and steps // every > steps_before // every)


def _steps(own_checkpoint: Path) -> int:
    return int(own_checkpoint.stem.removeprefix("step_"))


@contextmanager
def locked(path: Path, patience: float = 0) -> Iterator[None]:
    """Hold the lock at `path`, waiting some seconds for it. Most systems free a dead holder's."""
    lock = FileLock(path)
    try:
        lock.acquire(timeout=patience)
    except Timeout:
        raise InputError(
            f"another trainer is using {path.parent}. If none is, on any machine, a killed one "
            f"has left its lock behind: delete {path}, and try again"
        ) from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def open_run(folder: Path, resume: bool) -> Iterator[RunFolder]:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; a run needs a folder")
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder / ".lock"):
        if not resume and any((folder / name).exists() for name in _PARTS):
            raise InputError(
                f"{folder} already holds a run; resume it (--resume) or choose another"
            )
        yield RunFolder(folder)
