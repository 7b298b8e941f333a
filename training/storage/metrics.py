"""A run's metrics: one JSON line an update, and the same numbers for TensorBoard."""

import json
import logging
import math
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from chinchon_env.errors import InputError
from chinchon_env.records.files import open_text

from .outputs import write_atomically

FORMAT = 1
METRICS, TENSORBOARD = "metrics.jsonl", "tensorboard"
Line = dict[str, Any]
_log = logging.getLogger(__name__)


def read_metrics(folder: Path) -> Iterator[Line]:
    """The lines that can be read. A crash may have cut the last one off."""
    return filter(None, _lines(folder / METRICS))


def _lines(path: Path) -> Iterator[Line | None]:
    """None stands for a line that is not one of metrics."""
    if not path.is_file():
        return
    with open_text(path) as file:
        for text in filter(str.strip, file):
            try:
                line = json.loads(text)
            except ValueError:
                line = None
            version = line.get("format") if isinstance(line, dict) else None
            if isinstance(version, int) and version > FORMAT:
                raise InputError(f"{path} needs a newer version of chinchon-env")
            if _is_line(line):
                yield line
            elif text.endswith("\n") or not text.startswith("{"):  # else a crash cut it off
                yield None


def _is_line(line: Any) -> bool:
    return (
        isinstance(line, dict)
        and all(isinstance(line.get(count), int) for count in ("update", "steps"))
        and isinstance(line.get("seconds"), int | float)
        and math.isfinite(line["seconds"])
    )


class MetricsWriter:
    def __init__(self, folder: Path, updates: int) -> None:
        """The lines after the first `updates` updates are about to be made again."""
        self._folder = folder
        self._board: Any = None
        self._kept = [line for line in read_metrics(folder) if line["update"] <= updates]
        self.last = self._kept[-1] if self._kept else {}
        self.seconds = self.last.get("seconds", 0.0)

    def write(self, line: Line) -> None:
        if self._board is None:
            self._begin()
        with (self._folder / METRICS).open("ab") as file:
            file.write(_as_json({"format": FORMAT, **line}))
        for name, value in line.items():
            if isinstance(value, float):
                self._board.add_scalar(name, value, line["steps"])

    def close(self) -> None:
        if self._board is not None:
            self._board.close()

    def _begin(self) -> None:
        from torch.utils.tensorboard import SummaryWriter

        path = self._folder / METRICS
        if not all(_lines(path)):
            copy = shutil.copy(path, f"{path}.{time.time_ns()}.damaged")
            _log.warning("some lines of %s cannot be read, so it is kept as %s", path, copy)
        write_atomically(path, b"".join(map(_as_json, self._kept)))
        self._kept.clear()
        start = self.last.get("steps", 0) + 1  # TensorBoard forgets what older files have from here
        self._board = SummaryWriter(self._folder / TENSORBOARD, purge_step=start, flush_secs=5)


def _as_json(line: Line) -> bytes:
    return json.dumps(line).encode() + b"\n"
