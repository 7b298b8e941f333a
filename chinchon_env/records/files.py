"""Reading and writing record files."""

import codecs
import io
import json
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Self, TextIO

import numpy as np

from chinchon_env.errors import InputError

from .format import MAX_LINE, Record, from_line, to_line
from .playback import dealt, finished, play_back, with_rewards

File = str | os.PathLike[str]
_REWARD_TOLERANCE = 1e-3
_NOT_UNICODE = "it is not UTF-8, or UTF-16 with a byte-order mark: save it as UTF-8"


class RecordError(InputError):
    """A line of a record file is not an episode. The message names the line, and any move."""


OnError = Callable[[RecordError], object]


@dataclass(frozen=True, eq=False)
class Episode:
    """A record played again: one row for each decision, as the seat to act saw it.

    Attributes:
        record: what was played.
        players: [moves] int64, the seat that acted.
        observations: [moves, observation size] float32.
        action_masks: [moves, actions] int8.
        actions: [moves] int64.
        returns: [moves] float32, the final reward of that seat; NaN if the episode is unfinished.
    """

    record: Record
    players: np.ndarray
    observations: np.ndarray
    action_masks: np.ndarray
    actions: np.ndarray
    returns: np.ndarray


class RecordWriter:
    """Adds episodes to the end of a file. Each has left the process when `write` returns.

    Args:
        path: a new file, an empty one or a record file. Any other is refused.
    """

    def __init__(self, path: File) -> None:
        self.path = Path(path).expanduser()
        self._gap = _gap_after(self.path) if self.path.is_file() else b""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._file = self.path.open("ab")

    def write(self, record: Record) -> None:
        """Add one line.

        Args:
            record: the episode.
        """
        self._file.write(self._gap + to_line(record).encode() + b"\n")
        self._file.flush()
        self._gap = b""

    def close(self) -> None:
        """Close the file, as leaving a `with` block does."""
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _gap_after(path: Path) -> bytes:
    """What must follow a file's last byte for a new line to begin. It must be a record file."""
    with path.open("rb") as file:
        start = file.read(MAX_LINE).removeprefix(codecs.BOM_UTF8).lstrip().lower()
        if not start:
            return b""
        first = start.splitlines()[0]
        is_ours = re.match(rb'{"version":\d+,"game":', first) or b'"actions"' in first
        if not (first.startswith(b"{") and is_ours):
            raise InputError(f"{path} exists and is not a record file in UTF-8: name another")
        file.seek(-1, os.SEEK_END)
        return b"" if file.read() == b"\n" else b"\n"


def read_records(path: File, *, on_error: OnError | None = None) -> Iterator[Record]:
    """A file's records, one at a time, each checked move by move on the engine.

    Args:
        path: a record file.
        on_error: is given the `RecordError` of each bad line, which is then skipped. Without
            it, that error is raised.
    """
    return (record for _, record in numbered_records(path, on_error=on_error))


def read_episodes(path: File, *, on_error: OnError | None = None) -> Iterator[Episode]:
    """Like `read_records`, with the arrays that offline RL and imitation learn from.

    Args:
        path: a record file.
        on_error: as in `read_records`.
    """
    return map(_episode, read_records(path, on_error=on_error))


def numbered_records(
    path: File, first: int = 1, last: int | None = None, *, on_error: OnError | None = None
) -> Iterator[tuple[int, Record]]:
    """The checked records on lines `first` to `last`, with their line numbers."""
    with open_text(path) as file:
        for number, line in _lines(file, first, last):
            try:
                record = _checked(line)
            except ValueError as cause:
                error = RecordError(f"{os.fspath(path)}, line {number}: {cause}")
                if on_error is None:
                    raise error from None
                on_error(error)
            else:
                yield number, record


def decode(raw: bytes) -> str:
    """The text of a user's file: UTF-8, or UTF-16 with a byte-order mark. No other is guessed."""
    try:
        return raw.decode(_encoding_of(raw))
    except UnicodeDecodeError as error:
        raise InputError(f"{_NOT_UNICODE} (see byte {error.start + 1})") from None


def open_text(path: File) -> TextIO:
    """A file that `decode` would take, to be read by lines. Bad UTF-8 stays as surrogates."""
    path = Path(path).expanduser()
    file = path.open("rb")
    try:
        encoding = _encoding_of(file.peek(4))
    except InputError as error:
        file.close()
        raise RecordError(f"{path}: {error}") from None
    return io.TextIOWrapper(file, encoding, "replace" if "16" in encoding else "surrogateescape")


def _encoding_of(start: bytes) -> str:
    if (encoding := json.detect_encoding(start)) not in ("utf-8", "utf-8-sig", "utf-16"):
        raise InputError(_NOT_UNICODE)
    return encoding


def _lines(file: TextIO, first: int, last: int | None) -> Iterator[tuple[int, str | None]]:
    """The lines that are not blank. One that is too long is never held: it comes as None."""
    for number in count(1) if last is None else range(1, last + 1):
        line = file.readline(MAX_LINE + 1)
        if not line:
            return
        if len(line.removesuffix("\n")) > MAX_LINE:
            if number >= first:
                yield number, None
            while line and not line.endswith("\n"):
                line = file.readline(MAX_LINE)
        elif number >= first and (line := line.lstrip("\ufeff").strip()):
            yield number, line


def _checked(line: str | None) -> Record:
    if line is None:
        raise InputError(f"it is longer than the limit of {MAX_LINE:,} characters")
    record = from_line(decode(line.encode(errors="surrogateescape")))
    if record.rewards is None:
        if with_rewards(record).rewards is not None:
            raise InputError("'rewards' is null, but its moves finish the episode")
    else:
        pairs = zip(record.rewards, paid := finished(record).rewards or (), strict=True)
        if not all(abs(given - due) <= _REWARD_TOLERANCE for given, due in pairs):
            raise InputError(f"its rewards are {record.rewards}, but its moves give {paid}")
    return record


def _episode(record: Record) -> Episode:
    simulator, moves = dealt(record), len(record.actions)
    game = simulator.game
    players, actions = np.empty((2, moves), np.int64)
    observations = np.zeros((moves, game.observation.size), np.float32)
    masks = np.empty((moves, len(game.actions)), np.int8)
    for row, (seat, action) in enumerate(play_back(record, simulator)):
        players[row], actions[row] = seat, action
        game.kernels.observe_one(simulator.states, seat, observations[row], masks[row])
    returns = simulator.states["rewards"][0, players].astype(np.float32)
    if record.rewards is None:
        returns.fill(np.nan)
    return Episode(record, players, observations, masks, actions, returns)
