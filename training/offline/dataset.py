"""Making a data set, by playing or from a file of games."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from chinchon_env.agents.spec import Spec
from chinchon_env.errors import InputError
from chinchon_env.records.format import to_line
from chinchon_env.spec import checks
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options
from chinchon_env.spec.registry import find_game

from ..agents import game_for, source_of, spec_of
from ..evaluation.entrants import entrant_of
from ..interrupts import uninterrupted
from ..progress import progress
from ..storage.games import read_games
from ..storage.loaded import Loader
from ..storage.outputs import DATA_SET, DATA_SET_RECORDS, STOPS, Output, require_distinct
from ..workers import MAX_JOBS, one_torch_thread, share
from .playing import Played, Schedule
from .rows import rows_of

File = str | os.PathLike[str]
Add = Callable[[Sequence[Played]], None]
DEFAULT_GAMES, _MAX_GAMES = 10_000, 10**10
_KINDS = {".parquet": DATA_SET, ".jsonl": DATA_SET_RECORDS}
_ROWS_IN_A_GROUP = 16_384


class _Source(NamedTuple):
    """What is known of some games beforehand. `pour` gives them, in order, to its argument."""

    game: Game
    options: Options
    agents: list[str]
    deals: dict[int, Any]
    games: int
    pour: Callable[[Add], None]
    unfinished: int = 0


def dataset(
    agents: Spec | Sequence[Spec] = (),
    *,
    out: File,
    source: File | None = None,
    game: str | None = None,
    rules: Mapping[str, Any] | None = None,
    games: int | None = None,
    seed: int | None = None,
    state: bool = False,
    loader: Loader | None = None,
    jobs: int = 1,
    quiet: bool = True,
) -> dict[str, int]:
    """Make a [data set](datasets.md). If it is stopped, the file has the games so far.

    Args:
        agents: one for every seat, or a list with one for each.
        out: a `.parquet` file, or a `.jsonl` file for records. It replaces only a data set.
        source: a file whose finished games are taken, in place of `agents`.
        game: its name; by default a checkpoint's, or chinchon.
        rules: its options; by default a checkpoint's.
        games: how many are played; 10,000 by default.
        seed: of the deals and of the agents' draws; 0 by default.
        state: whether to add the column `state`.
        loader: as in `load_agent`.
        jobs: the processes that play. The file does not depend on their number.
        quiet: whether to hide the progress bar.

    Returns:
        The numbers of `games` and `decisions` written, and of `unfinished` games left out.
    """
    given: Any = agents
    agents = list(given) if isinstance(given, list | tuple) else [given]
    if (kind := _KINDS.get(Path(out).suffix.lower())) is None:
        raise InputError(f"the name of a data set ends in .parquet or .jsonl, unlike {out}")
    if state and kind is not DATA_SET:
        raise InputError("only a .parquet file has the column state")
    require_distinct({"--from": source, "--out": out})
    output, jobs = Output(out, kind), checks.whole("jobs", jobs, 1, MAX_JOBS)
    if source is None:
        found = _played(agents, game, rules, games, seed, loader, jobs)
    elif agents or rules or (game, games, seed, loader) != (None,) * 4:
        raise InputError("--from takes its games as they are: give no agent, game, rule or seed")
    else:
        found = _stored(Path(source).expanduser())

    counts = {"games": 0, "decisions": 0, "unfinished": found.unfinished}
    writing = partial(_as_rows, found, state) if kind is DATA_SET else _as_records

    def add(write: Add, tick: Callable[[int], object], played: Sequence[Played]) -> None:
        with uninterrupted():
            write(played)
            counts["games"] += len(played)
            counts["decisions"] += sum(len(each.record.actions) for each in played)
        tick(len(played))

    try:
        bar = progress("dataset", found.games, quiet, "games")
        with output.streamed() as file, writing(file) as write, bar as tick:
            found.pour(partial(add, write, tick))
    except STOPS as error:
        if counts["games"]:
            error.add_note(f"{output.path} has the first {counts['games']:,} games.")
        raise
    return counts


def _played(
    agents: list[Spec],
    game: str | None,
    rules: Mapping[str, Any] | None,
    games: int | None,
    seed: int | None,
    loader: Loader | None,
    jobs: int,
) -> _Source:
    games = checks.whole("games", DEFAULT_GAMES if games is None else games, 1, _MAX_GAMES)
    seed = checks.whole("seed", seed or 0, 0, checks.MAX_SEED)
    specs = [spec_of(agent, loader=loader) for agent in agents]
    found, options = game_for(specs, game, rules)
    if len(specs) not in (1, seats := options.seats):
        raise InputError(f"name one agent, or one for each of {seats} seats, or give --from FILE")
    entrants = [entrant_of(source_of(spec, found), found, options) for spec in specs]
    lineup = [seat % len(specs) for seat in range(seats)]
    schedule = Schedule(found, options, entrants, lineup, seed, games)
    return _Source(found, options, schedule.names, {}, games, partial(_in_order, schedule, jobs))


def _in_order(schedule: Schedule, jobs: int, add: Add) -> None:
    """A block that ends early waits for those before it."""
    waiting, done = dict[int, list[Played]](), 0

    def take(block: tuple[int, list[Played]]) -> None:
        nonlocal done
        waiting.update([block])
        while played := waiting.pop(done, None):
            add(played)
            done += len(played)

    with one_torch_thread():
        share(schedule, take, jobs)


def _stored(path: Path) -> _Source:
    """The file is read twice, so that a fault anywhere in it is found before any is written."""
    agents, deals, games, unfinished, first = dict[str, None](), dict[int, Any](), 0, 0, None
    for record in read_games(path):
        if record.rewards is None:
            unfinished += 1
            continue
        first = first or record
        if (record.game, record.rules) != (first.game, first.rules):
            raise InputError(
                f"a data set has one game and one set of rules, but in {path} "
                f"game {games + unfinished + 1} has others than the first"
            )
        agents |= dict.fromkeys(record.players)
        deals |= {} if record.deal is None else {games: record.deal}
        games += 1
    if first is None:
        raise InputError(f"{path} has no finished game")

    def pour(add: Add) -> None:
        finished = (record for record in read_games(path) if record.rewards is not None)
        for record in islice(finished, games):  # the file may have grown since
            add([Played(record)])

    game = find_game(first.game)
    return _Source(game, game.options.of(first.rules), [*agents], deals, games, pour, unfinished)


@contextmanager
def _as_records(file: BinaryIO) -> Iterator[Add]:
    def write(played: Sequence[Played]) -> None:
        file.write("".join(to_line(each.record) + "\n" for each in played).encode())
        file.flush()

    yield write


@contextmanager
def _as_rows(source: _Source, state: bool, file: BinaryIO) -> Iterator[Add]:
    from ..storage.parquet import ParquetWriter

    writer = ParquetWriter(file, source.game, source.options, source.agents, source.deals)
    group, rows, written = list[Played](), 0, 0

    def flush() -> None:
        nonlocal group, rows, written
        if group:
            writer.write(rows_of(group, written, source.game, source.options, state))
        group, rows, written = [], 0, written + len(group)

    def write(played: Sequence[Played]) -> None:
        nonlocal rows
        for each in played:
            group.append(each)
            if (rows := rows + len(each.record.actions)) >= _ROWS_IN_A_GROUP:
                flush()

    try:
        yield write
    finally:
        with uninterrupted():
            flush()
            writer.close()
