"""A run's metrics: one JSON line an update, and the same numbers for TensorBoard."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

from .outputs import write_atomically

FORMAT = 1
METRICS, TENSORBOARD = "metrics.jsonl", "tensorboard"
Line = dict[str, Any]


def read_metrics(folder: Path) -> Iterator[Line]:
    """The whole lines. A crash may have cut the last one off."""
    if (folder / METRICS).is_file():
        with (folder / METRICS).open("rb") as file:
            for raw in file:
                try:
                    line = json.loads(raw)
                except ValueError:
                    continue
                if isinstance(line, dict) and isinstance(line.get("update"), int):
                    if line.get("format", FORMAT) != FORMAT:
                        raise ValueError(f"{folder / METRICS} needs a newer chinchon-env")
                    yield line


class MetricsWriter:
    def __init__(self, folder: Path, updates: int) -> None:
        """Keep the lines of the first `updates` updates: later ones are about to be made again."""
        kept = [line for line in read_metrics(folder) if line["update"] <= updates]
        self.seconds = kept[-1].get("seconds", 0.0) if kept else 0.0
        self._lines = folder / METRICS
        write_atomically(self._lines, b"".join(map(_as_json, kept)))

        (folder / TENSORBOARD).mkdir(exist_ok=True)
        for old in (folder / TENSORBOARD).glob("events.out.tfevents.*.chinchon"):
            old.unlink()
        self._events = folder / TENSORBOARD / f"events.out.tfevents.{int(time.time())}.chinchon"
        self._log(
            [Event(wall_time=time.time(), file_version="brain.Event:2"), *map(_as_event, kept)]
        )

    def write(self, line: Line) -> None:
        line = {"format": FORMAT, **line}
        with self._lines.open("ab") as file:
            file.write(_as_json(line))
        self._log([_as_event(line)])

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
