"""A data set's Parquet file: writing its rows, and reading its games back."""

import json
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from chinchon_env.core.layout import Layout
from chinchon_env.errors import InputError, brief
from chinchon_env.optional import explain_missing_library
from chinchon_env.records import Record
from chinchon_env.records.playback import finished
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options
from chinchon_env.spec.registry import find_game

with explain_missing_library():
    import pyarrow as pa
    import pyarrow.parquet as pq

VERSION, _KEY = 1, b"chinchon_env"
_OF_A_RECORD = ["game", "seat", "agent", "seed", "episode", "action"]


class ParquetWriter:
    """Each `write` makes a row group. The `file` opens only after `close`.

    Args:
        agents: their names.
        deals: by a game's number, its chosen first deal, if it had one.
    """

    def __init__(
        self, file: BinaryIO, game: Game, options: Options, agents: list[str], deals: dict[int, Any]
    ) -> None:
        self._file, self._writer = file, None
        self._about = {
            "version": VERSION,
            "software": f"chinchon-env {version('chinchon-env')}",
            "game": game.name,
            "rules": options.as_dict(),
            "agents": agents,
            "layout": game.version,
            "actions": game.actions,
            "observation": _places(game.observation),
            "state": _places(game.state),
            "deals": deals,
        }

    def write(self, columns: Mapping[str, np.ndarray]) -> None:
        arrays = {name: _arrow(values) for name, values in columns.items()}
        table = pa.table(arrays, metadata={_KEY: json.dumps(self._about)})
        plain = [name for name, values in columns.items() if values.ndim == 1]
        self._writer = self._writer or pq.ParquetWriter(
            self._file, table.schema, compression="zstd", write_statistics=plain
        )
        self._writer.write_table(table)  # type: ignore[attr-defined]

    def close(self) -> None:
        if self._writer:
            self._writer.close()


def _places(layout: Layout) -> dict[str, Any]:
    return {name: {"start": b.slice.start, "shape": b.shape} for name, b in layout.blocks.items()}


def _arrow(values: np.ndarray) -> Any:
    """Each further dimension becomes a list of fixed size. In a plain column, NaN becomes null."""
    array = pa.array(values.reshape(-1), from_pandas=values.ndim == 1)
    for size in reversed(values.shape[1:]):
        array = pa.FixedSizeListArray.from_arrays(array, size)
    return array


def read_parquet(path: Path) -> Iterator[Record]:
    """The games of a data set, each checked move by move on the engine."""
    try:
        with pq.ParquetFile(path) as file:
            yield from _records(file)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, LookupError, TypeError, OSError, pa.ArrowException) as error:
        raise InputError(f"{path} is damaged, or is no data set: {error!r}") from None


def _records(file: Any) -> Iterator[Record]:
    if (text := (file.metadata.metadata or {}).get(_KEY)) is None:
        raise InputError("it does not say its game and rules, as a file of chinchon dataset does")
    if (about := json.loads(text))["version"] != VERSION:
        raise InputError(
            f"this release reads version 1 of data sets, not {brief(about['version'])}"
        )
    game = find_game(about["game"])
    options = game.options.read(about["rules"])
    if missing := [name for name in _OF_A_RECORD if name not in file.schema_arrow.names]:
        raise InputError(f"the column {missing[0]!r} is missing")
    batches = file.iter_batches(4_096, columns=_OF_A_RECORD)
    for number, group in groupby((r for b in batches for r in b.to_pylist()), itemgetter("game")):
        first, *_ = rows = list(group)
        names = {row["seat"]: str(row["agent"]) for row in rows}
        try:
            record = Record(
                game=game.name,
                rules=options.as_dict(),
                seed=first["seed"],
                episode=first["episode"],
                agents=[names.get(seat, "") for seat in range(options.seats)],
                actions=[game.action_name(row["action"]) for row in rows],
                rewards=None,
                deal=about["deals"].get(str(number)),
            )
            yield finished(record)
        except ValueError as error:
            raise InputError(f"game {number}: {error}. Keep each game's rows whole") from None
