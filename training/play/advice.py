"""An agent's view of one position, typed or taken from a record."""

from collections.abc import Mapping, Sequence
from itertools import islice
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
    last = len(record.actions) + (record.rewards is None)
    if not 1 <= move <= last:
        raise InputError(f"--move must be from 1 to {last} in this episode, not {move}")
    asked, simulator = _seat_to_make(record, move), dealt(record)
    for number, (seat, _) in enumerate(play_back(record, simulator), 1):
        if number == move:
            break
        if adviser.has_memory and seat == asked:
            adviser.opinion(simulator)
    _advise(adviser, simulator, [])
    if move <= len(record.actions):
        view = simulator.view(0, int(simulator.states["player"][0]))
        words = presenter_of(simulator.game).wording(record.actions[move - 1], view)
        print(f"\nIn the record, {told(view['seat'], words)}.")


def _seat_to_make(record: Record, move: int) -> int:
    simulator = dealt(record)
    for _ in islice(play_back(record, simulator), move):
        pass
    return int(simulator.states["player"][0])


def _advise(adviser: Adviser, simulator: Simulator, assumed: Sequence[str]) -> None:
    presenter, seat = presenter_of(simulator.game), int(simulator.states["player"][0])
    terminal, view = Terminal(presenter), simulator.view(0, seat)
    opinion = adviser.opinion(simulator)
    terminal.show(scene_of(simulator, 0, seat)._replace(news=""))
    print(f"\n{short_name(adviser.name)} would:")
    terminal.ranking(opinion, view)
    if unranked := [action for action in view["legal"] if action not in dict(opinion.ranking)]:
        others = ", ".join(presenter.wording(action, view) for action in unranked)
        terminal.say(f"It gives no probabilities, so the other moves are in no order: {others}.")
    if opinion.guesses:
        print("\nFrom their moves, it believes that the others hold (in brackets, by luck alone):")
        print(*(f"  {terminal.move(line)}" for line in opinion.guesses), sep="\n")
    print("\nAssumed:" if assumed else "\nNothing was assumed: this is what the seat knew.")
    for assumption in assumed:
        terminal.say(assumption, "  - ")
