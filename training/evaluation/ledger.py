"""The games of an evaluation in a file of records, from which it can be resumed or scored again."""

import hashlib
import json
import logging
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from math import isfinite
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from chinchon_env.errors import InputError, brief
from chinchon_env.records import Record, RecordError
from chinchon_env.records.files import numbered_records
from chinchon_env.records.playback import dealt, play_back
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options

from .duel import AGENT, Figures, Finished, MatchUp, outcomes
from .entrants import as_played

_IDENTITY = ("sha256", "sample", "search", "budget", "loader")
_log = logging.getLogger(__name__)


class Place(NamedTuple):
    """A record's `scoring`, which docs/records.md describes."""

    match_up: str
    seating: str
    deal: int
    replay: int
    roles: list[int]
    figures: list[Figures]

    @classmethod
    def of(cls, record: Record) -> Self | None:
        """None if the `record` has none, or it has been edited into nonsense."""
        try:
            place = cls(*((record.scoring or {})[name] for name in cls._fields))
            numbers = [number for own in place.figures for number in own.values()]
            is_sound = (
                list(map(type, place[:4])) == [str, str, int, int]
                and 0 <= place.deal <= record.episode
                and 0 <= place.replay < place.replays
                and len(place.roles) == len(record.agents)
                and {AGENT} <= set(place.roles) <= {0, 1, 2}
                and len(place.figures) <= 3
                and all(map(isfinite, numbers))
            )
        except (AttributeError, KeyError, OverflowError, TypeError):
            return None
        return place if is_sound and record.rewards is not None else None

    @property
    def replays(self) -> int:
        return 2 if self.seating == "team" else len(self.roles)


def keys_of(match_ups: Sequence[MatchUp]) -> Iterator[str]:
    """What records call each match-up. It changes with any agent's name, file or way of playing."""
    seen = Counter[str]()
    for match_up in match_ups:
        agents = [[each.name, *map(each.details.get, _IDENTITY)] for each in match_up.sources]
        seen[identity := json.dumps([match_up.seating, agents])] += 1
        yield hashlib.sha256(f"{identity} {seen[identity]}".encode()).hexdigest()[:16]


def final_states(record: Record) -> np.ndarray:
    """An array of one state: that in which the `record` ends."""
    for _ in play_back(record, simulator := dealt(record)):
        pass
    return simulator.states


def surviving_records(path: str | os.PathLike[str]) -> Iterator[tuple[int, Record]]:
    """A file's records by line, but for any that a crash cut off as it was being written."""

    def on_error(error: RecordError) -> None:
        if ": it is cut off at " not in str(error):
            raise error
        _log.warning("%s; it is left out", error)

    return numbered_records(path, on_error=on_error)


class Ledger:
    """The games that the file at `path` holds of some `match_ups`. It must hold no others."""

    def __init__(
        self, path: Path, game: Game, options: Options, seed: int, match_ups: Sequence[MatchUp]
    ) -> None:
        self._games = defaultdict[str, dict[tuple[int, int], tuple]](dict)
        keys, wanted = set(keys_of(match_ups)), {"game": game.name, "seed": seed}
        names = {as_played(s.name, s.details) for each in match_ups for s in each.sources}
        if path.exists() and not path.is_file():
            raise InputError(f"--resume must read {path}, which is not a plain file")
        for line, record in surviving_records(path) if path.exists() else ():
            found = {"game": record.game, "seed": record.seed, **record.rules}
            causes = [
                f"its {name} is {brief(found.get(name))}, and not {value!r}"
                for name, value in (wanted | options.as_dict()).items()
                if found.get(name) != value
            ]
            causes += [f"it has another agent, {brief(n)}" for n in record.agents if n not in names]
            if not (place := Place.of(record)):
                causes.append("it has no `scoring`, which the scoring commands write")
            elif place.match_up not in keys:
                causes.append("its agents had other files, settings or roles")
            if causes or not place:
                raise InputError(f"cannot resume from {path}, line {line}: {causes[0]}")
            is_agents = np.array([place.roles]) == AGENT
            outcome = outcomes(final_states(record), is_agents, place.seating == "team")
            entry = *outcome, place.figures
            self._games[place.match_up].setdefault((record.episode, place.replay), entry)

    def finished(
        self, key: str, first_episode: int, deals: range, seatings: int
    ) -> Finished | None:
        """Those of the match-up `key` on these `deals`, which count from `first_episode`."""
        own = {
            (episode - first_episode) * seatings + replay: entry
            for (episode, replay), entry in self._games[key].items()
            if episode - first_episode in deals
        }
        if not own:
            return None
        rewards, tallies, figures = zip(*own.values(), strict=True)
        gains = {game: each for game, each in zip(own, figures, strict=True) if each}
        return Finished(np.array([*own]), np.concatenate(rewards), np.vstack(tallies), gains, [])
