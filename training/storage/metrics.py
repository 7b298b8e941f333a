"""A run's metrics: one JSON line an update, and the same numbers for TensorBoard."""

import json
import logging
import math
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.summary.writer.record_writer import RecordWriter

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
        self._events: Any = None
        self._kept = [line for line in read_metrics(folder) if line["update"] <= updates]
        self.last = self._kept[-1] if self._kept else {}
        self.seconds = self.last.get("seconds", 0.0)

    def write(self, line: Line) -> None:
        if self._events is None:
            self._begin()
        line = {"format": FORMAT, **line}
        with (self._folder / METRICS).open("ab") as file:
            file.write(_as_json(line))
        self._log([_as_event(line)])

    def _begin(self) -> None:
        """TensorBoard reads event files in the order of their names, and at a `START` forgets what
        came from that step on. So a resumed run adds a file, and leaves the old ones."""
        path = self._folder / METRICS
        if not all(_lines(path)):
            copy = shutil.copy(path, f"{path}.{time.time_ns()}.damaged")
            _log.warning("some lines of %s cannot be read, so it is kept as %s", path, copy)
        write_atomically(path, b"".join(map(_as_json, self._kept)))
        self._kept.clear()
        folder = self._folder / TENSORBOARD
        folder.mkdir(exist_ok=True)
        older = (path.name.split(".")[3] for path in folder.glob("events.out.tfevents.*.chinchon"))
        stamp = max([int(time.time()), *(int(each) + 1 for each in older if each.isdecimal())])
        self._events = folder / f"events.out.tfevents.{stamp}.chinchon"
        start = Event(wall_time=time.time(), step=self.last.get("steps", 0) + 1)
        start.session_log.status = SessionLog.START
        self._log([Event(wall_time=time.time(), file_version="brain.Event:2"), start])

    def _log(self, events: list[Any]) -> None:
        # TensorBoard's own writer has a thread, in which a full disk would go unnoticed.
        with self._events.open("ab") as file:
            for event in events:
                RecordWriter(file).write(event.SerializeToString())


def _as_json(line: Line) -> bytes:
    return json.dumps(line).encode() + b"\n"


def _as_event(line: Line) -> Any:
    event = Event(wall_time=time.time(), step=line.get("steps", 0))
    for name, value in line.items():
        if isinstance(value, float):
            event.summary.value.add(tag=name, simple_value=value)
    return event
