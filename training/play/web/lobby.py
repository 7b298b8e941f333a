"""All the tables of one server: opening them, reviewing them, and letting them go."""

import asyncio
import secrets
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from itertools import count
from typing import Any

from chinchon_env.agents.spec import BUILT_IN, AgentSpec
from chinchon_env.errors import InputError, printable, unknown
from chinchon_env.records import RecordWriter
from chinchon_env.spec import checks
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options
from chinchon_env.spec.registry import GAMES, find_game

from ...agents import source_of, spec_of
from ...evaluation.entrants import entrant_of
from ..opinions import Adviser
from ..page import Page
from .roster import Roster
from .table import Table

MAX_TABLES, MAX_NAME, IDLE_SECONDS = 200, 40, 2 * 3600


@dataclass
class Sitting:
    """A `table`, with when it was last `used`, and its `review` once that has been made."""

    table: Table
    used: float = field(default_factory=time.monotonic)
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    is_recorded: bool = False
    review: str | None = None


class Lobby:
    """The arguments are those of `chinchon play`, and give the first choices on the page.

    `new_table` and `review` are slow, and may run in any thread. The rest belongs to one.
    """

    def __init__(
        self,
        game: Game,
        options: Options,
        seat: int,
        against: Sequence[AgentSpec],
        hint: AgentSpec,
        seed: int | None,
        games: int | None,
        writer: RecordWriter | None,
    ) -> None:
        shown = [each for each in map(find_game, GAMES) if each.ui]
        rules = {each.name: each.options() for each in shown} | {game.name: options}
        self._rosters = {each.name: Roster(each, rules[each.name]) for each in shown}
        self._seed, self._episodes, self._writer = seed, count(), writer
        self._helpers = {each.name: source_of(spec_of(BUILT_IN + "expert"), each) for each in shown}
        self._helpers[game.name] = entrant_of(source_of(hint, game), game, options).source
        self._searchers = {game.name: self._helpers[game.name]} if hint.play == "search" else {}
        self.sittings: dict[str, Sitting] = {}
        names = [self._rosters[game.name].add(spec) for spec in against]
        self.setup: dict[str, Any] = {
            "game": game.name,
            "seat": seat,
            "against": names,
            "length": games,
            "recorded": bool(writer),
            "games": {each.name: self._choices(each, rules[each.name]) for each in shown},
        }

    def _choices(self, game: Game, options: Options) -> dict[str, Any]:
        """What the page's form offers. A field's check has its choices, or its bounds."""
        return {
            "agents": self._rosters[game.name].names,
            "seats": options.seats,
            "rules": options.as_dict(),
            "presets": {"default": game.options().as_dict()}
            | {name: game.options.of({"preset": name}).as_dict() for name in options.presets},
            "options": [
                {"name": each.name, "doc": each.metadata["doc"], **each.metadata["check"].keywords}
                for each in fields(options)
            ],
        }

    def new_table(self, asked: dict[str, Any]) -> Table:
        """The table that a visitor's form has `asked` for, before its first step."""
        if not isinstance(name := asked.get("game"), str) or name not in self._rosters:
            raise InputError(unknown("game", name, self._rosters))
        game, roster = find_game(name), self._rosters[name]
        options = game.options.read(asked.get("rules"))
        seat = checks.whole("seat", asked.get("seat"), 0, options.seats - 1)
        seats, against = [s for s in range(options.seats) if s != seat], asked.get("against")
        if not isinstance(against, list) or len(against) != len(seats):
            raise InputError(f"choose an opponent for each of the {len(seats)} other seats")
        others = dict(zip(seats, map(roster.find, against), strict=True))
        visitor = _visitor(asked.get("name"), [*roster.names, *(o.name for o in others.values())])
        is_seeded = self._seed is not None
        deal = checks.seed_or_entropy(self._seed), next(self._episodes) if is_seeded else 0
        return Table(
            game, options, visitor, others, Adviser(self._helpers[name], game, options), deal
        )

    def review(self, table: Table) -> str:
        """The replay page of a finished game, with what the visitor's moves cost."""
        game, source = table.game, self._searchers.get(table.game.name)
        if source is None and self._rosters[game.name].has_pretrained:
            source = source_of(spec_of(f"{BUILT_IN}pretrained+search"), game)
            self._searchers[game.name] = source
        adviser = Adviser(source or self._helpers[game.name], game, table.options, table.seat)
        page = Page(None, tells_seed=False)
        page.add(1, table.record(), adviser)
        return page.rendered()

    def admit(self, table: Table) -> str:
        """The secret by which the visitor reaches it. An ended game makes room for a new one."""
        if len(self.sittings) >= MAX_TABLES:
            ended = [key for key, sitting in self.sittings.items() if sitting.table.has_ended]
            if not ended:
                raise InputError(f"all {MAX_TABLES} tables are in use: try again later")
            self.release(min(ended, key=lambda key: self.sittings[key].used))
        self.sittings[key := secrets.token_urlsafe(16)] = Sitting(table)
        return key

    def record(self, sitting: Sitting) -> None:
        """Add its game to the record file, once. A full disk does not end the games in play."""
        if self._writer and not sitting.is_recorded and (game := sitting.table.record()).actions:
            try:
                self._writer.write(game)
                sitting.is_recorded = True
            except OSError as error:
                print(f"A game could not be recorded: {error}", file=sys.stderr, flush=True)

    def release(self, key: str) -> None:
        if sitting := self.sittings.pop(key, None):
            self.record(sitting)

    def release_idle(self, seconds: float) -> None:
        """Let go of each table that has not been used for so many `seconds`."""
        for key, sitting in list(self.sittings.items()):
            if time.monotonic() - sitting.used >= seconds:
                self.release(key)


def _visitor(name: object, agents: list[str]) -> str:
    """`score` tells players apart by their names, so a visitor cannot take an agent's."""
    name = " ".join(name.split()) if isinstance(name, str) else ""
    if len(name) > MAX_NAME or printable(name) != name:
        raise InputError(f"a name has at most {MAX_NAME} printable characters")
    if name in agents or name.startswith("pretrained-"):
        raise InputError(f"{name} is an agent's name: choose another")
    return name or "human"
