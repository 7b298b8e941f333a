"""A record as a series of scenes, for those who watch it."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from chinchon_env.agents.resolve import find_agent
from chinchon_env.display.presenter import presenter_of
from chinchon_env.display.scene import Scene
from chinchon_env.envs.rendering import scene_of
from chinchon_env.records import Record
from chinchon_env.records.playback import dealt, play_back
from chinchon_env.spec.registry import find_game

from ..agents import spec_of
from .opinions import Adviser, Opinion
from .review import Cost

Viewer = int | None
"""A seat; or None, who sees every hand."""


class Move(NamedTuple):
    number: int
    """Its place among the record's actions, from 1."""
    seat: int
    action: str
    wordings: dict[str, str]
    """Each legal action in words."""
    opinion: Opinion | None

    @property
    def cost(self) -> Cost | None:
        return self.opinion.cost if self.opinion else None

    @property
    def judgement(self) -> str:
        """What its cost amounts to, if it has one and is not the search's own choice."""
        if not (self.opinion and self.cost and any(self.cost)):
            return ""
        best = self.wordings[next(iter(self.opinion.ranking))]
        if self.cost.is_mistake:
            return f"A mistake: it costs {self.cost}. Better: {best}."
        return f"Not shown to be worse than {best}: it costs {self.cost}."


class Frame(NamedTuple):
    scenes: dict[Viewer, Scene]
    """The table, for each viewer who knows of this moment."""
    move: Move | None
    """What is played next. There is none in a deal's result, or where the record ends."""


def advisers(agent: str, loader: str | None) -> Callable[[Record], Adviser]:
    """Seats an agent afresh for each record, and reads it only once."""
    source_for = cache(partial(find_agent, spec_of(agent, loader=loader)))

    def adviser_for(record: Record) -> Adviser:
        game = find_game(record.game)
        return Adviser(source_for(game), game, game.options.of(record.rules))

    return adviser_for


def frames(record: Record, viewers: Sequence[Viewer], adviser: Adviser | None) -> Iterator[Frame]:
    """A seat gets no frame for another's unseen move, and no opinion on another's decision."""
    simulator, deals = dealt(record), 0
    game, state = simulator.game, simulator.state(0)

    def still(*, result: bool) -> Frame:
        return Frame({v: scene_of(simulator, 0, v, result=result) for v in viewers}, None)

    for number, (seat, action) in enumerate(play_back(record, simulator), 1):
        if state.deals > deals:
            deals += 1
            yield still(result=True)
        insiders = [viewer for viewer in viewers if viewer in (None, seat)]
        if witnesses := viewers if game.engine.is_public(action) else insiders:
            is_asked = adviser and insiders and adviser.seat in (None, seat)
            opinion = adviser.opinion(simulator, action) if adviser and is_asked else None
            view = simulator.view(0, seat)
            wordings = {legal: presenter_of(game).wording(legal, view) for legal in view["legal"]}
            move = Move(number, seat, game.actions[action], wordings, opinion)
            yield Frame({viewer: scene_of(simulator, 0, viewer) for viewer in witnesses}, move)
    if state.deals > deals:
        yield still(result=True)
    if not state.over:
        yield still(result=False)
