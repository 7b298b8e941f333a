"""The games in a file of either kind: records, or a data set."""

from collections.abc import Iterator
from pathlib import Path

from chinchon_env.errors import InputError
from chinchon_env.records import Record, read_records


def read_games(path: Path) -> Iterator[Record]:
    """Each is checked move by move on the engine."""
    if not path.is_file():
        raise InputError(f"there is no record file or data set at {path}")
    with path.open("rb") as file:
        if file.read(4) != b"PAR1":
            return read_records(path)
    from .parquet import read_parquet

    return read_parquet(path)
