"""An agent's view of one position, typed or taken from a record."""

from collections.abc import Mapping, Sequence
from typing import Any

from chinchon_env.display.presenter import presenter_of
from chinchon_env.display.scene import told
from chinchon_env.envs.rendering import scene_of
from chinchon_env.errors import InputError
from chinchon_env.records import Record
from chinchon_env.records.playback import dealt, play_back
from chinchon_env.simulator import Simulator
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options

from .opinions import Adviser
from .terminal import Terminal, short_name


def advise_on_account(
    adviser: Adviser, game: Game, options: Options, hand: str, table: str, facts: Mapping[str, Any]
) -> None:
    simulator = Simulator(game, [options], 1)
    assumed = presenter_of(game).pose(simulator, hand, table, facts)
    rules = ", ".join(f"{key}={value}" for key, value in options.as_dict().items())
    _advise(adviser, simulator, [*assumed, f"the rules are {rules}"])


def advise_on_record(adviser: Adviser, record: Record, move: int) -> None:
    """`move` counts from 1. In an unfinished episode it may be the one that comes next."""
    simulator = dealt(record)
    seats = [seat for seat, _ in play_back(record, simulator)]
    if record.rewards is None:
        seats.append(int(simulator.states["player"][0]))
    if not 1 <= move <= len(seats):
        raise InputError(f"--move must be from 1 to {len(seats)} in this episode, not {move}")
    asked, simulator = seats[move - 1], dealt(record)
    for number, (seat, _) in enumerate(play_back(record, simulator), 1):
        if number == move:
            break
        if adviser.has_memory and seat == asked:
            adviser.opinion(simulator)
    _advise(adviser, simulator, [])
    if move <= len(record.actions):
        action, view = record.actions[move - 1], simulator.view(0, asked)
        words = presenter_of(simulator.game).wording(action, view)
        print(f"\nIn the record, {told(asked, words)}.")


def _advise(adviser: Adviser, simulator: Simulator, assumed: Sequence[str]) -> None:
    presenter, seat = presenter_of(simulator.game), int(simulator.states["player"][0])
    terminal, view = Terminal(presenter), simulator.view(0, seat)
    opinion = adviser.opinion(simulator)
    terminal.show(scene_of(simulator, 0, seat)._replace(news=""))
    print(f"\n{short_name(adviser.name)} would:")
    terminal.ranking(opinion, view)
    if unranked := [action for action in view["legal"] if action not in opinion.ranking]:
        others = ", ".join(presenter.wording(action, view) for action in unranked)
        terminal.say(f"It gives no probabilities, so the other moves are in no order: {others}.")
    print("\nAssumed:" if assumed else "\nNothing was assumed: this is what the seat knew.")
    for assumption in assumed:
        terminal.say(assumption, "  - ")
