"""A record as a series of scenes, for those who watch it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from chinchon_env.display.scene import Scene
from chinchon_env.game import View
from chinchon_env.records import Record, dealt, play_back
from chinchon_env.registry import find_game
from chinchon_env.rendering import scene_of

from ..agents import Source, find_agent
from .opinions import Adviser, Opinion

Viewer = int | None
"""A seat; or None, who sees every hand."""


class Move(NamedTuple):
    number: int
    """Its place among the record's actions, from 1."""
    view: View
    """That of the seat that makes it."""
    action: str
    opinion: Opinion | None


class Frame(NamedTuple):
    scenes: dict[Viewer, Scene]
    """The table, for each viewer who knows of this moment."""
    move: Move | None
    """What is played next. There is none in a deal's result, or where the record ends."""


class Advisers:
    """An agent that is read once, and then seated afresh for each record."""

    def __init__(self, spec: str) -> None:
        self._spec = spec
        self._sources: dict[str, Source] = {}

    def for_record(self, record: Record) -> Adviser:
        game = find_game(record.game)
        if game.name not in self._sources:
            self._sources[game.name] = find_agent(self._spec, game)
        return Adviser(self._sources[game.name], game, game.options.of(record.rules))


def frames(record: Record, viewers: Sequence[Viewer], adviser: Adviser | None) -> Iterator[Frame]:
    """A seat gets no frame for another's unseen move, and no opinion on another's decision."""
    tables, deals = dealt(record), 0
    game, state = tables.game, tables.record(0)

    def still(*, result: bool) -> Frame:
        return Frame({v: scene_of(tables, 0, v, result=result) for v in viewers}, None)

    for number, (seat, action) in enumerate(play_back(record, tables), 1):
        if state.deals > deals:
            deals += 1
            yield still(result=True)
        insiders = [viewer for viewer in viewers if viewer in (None, seat)]
        if witnesses := viewers if game.engine.is_public(action) else insiders:
            opinion = adviser.opinion(tables) if adviser and insiders else None
            move = Move(number, tables.view(0, seat), game.actions[action], opinion)
            yield Frame({viewer: scene_of(tables, 0, viewer) for viewer in witnesses}, move)
    if state.deals > deals:
        yield still(result=True)
    if not state.over:
        yield still(result=False)
