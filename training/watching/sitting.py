"""A person's seat at a table of agents."""

from collections.abc import Mapping

import numpy as np

from chinchon_env.display.scene import Scene, seat_name, told
from chinchon_env.game import Game, View
from chinchon_env.options import Options
from chinchon_env.records import Record
from chinchon_env.rendering import presenter_of, scene_of
from chinchon_env.seating import Player
from chinchon_env.tables import Tables

from .menu import Menu
from .opinions import Adviser, Opinion
from .terminal import Terminal, short_name

_HELP = (
    "Type a move's number, or its cards, or the first letters of its verb. "
    "You may also type hint, rules or quit."
)
_HINTED = 5  # the most moves in a hint


class Quit(Exception):
    """The person has left the table."""


class Sitting:
    """All that is printed comes from the person's own view and from public moves."""

    def __init__(
        self, game: Game, options: Options, seat: int, others: Mapping[int, Player], helper: Adviser
    ) -> None:
        self._game, self._options, self._presenter = game, options, presenter_of(game)
        self._seat, self._others, self._helper = seat, others, helper
        self._tables, self._terminal = Tables(game, [options], 1), Terminal(self._presenter)
        self._actions: list[str] = []
        self._seats = range(options.seats)
        company = "".join(f", {seat_name(s)} is {short_name(p.name)}" for s, p in others.items())
        self._terminal.say(f"You are {seat_name(seat)}{company}. {_HELP}")

    def play(self, seed: int, episode: int) -> None:
        """Play an episode to its end, unless `Quit` is raised."""
        tables = self._tables
        self._actions = []
        tables.start(tables.all, seed, episode)
        state = tables.record(0)
        print()
        while not state.over:
            seat, deals, view = int(state.player), int(state.deals), tables.view(0, self._seat)
            action = self._own_move(view) if seat == self._seat else self._move_of(seat)
            number = self._game.action_id(action)
            tables.advance(tables.all, np.array([number]))
            self._actions.append(action)
            self._report(seat, action, view, same_deal=state.deals == deals)
            if state.deals > deals:
                self._show(scene_of(tables, 0, self._seat, result=True))
                print()
        reward = state.rewards[self._seat]
        verdict = "You win" if reward > 0 else "You lose" if reward < 0 else "It is a draw"
        print(self._terminal.styled(f"{verdict}: your reward is {round(reward, 3):g}.", "bold"))

    def record(self) -> Record:
        """The latest episode, as far as it has come."""
        state, options = self._tables.record(0), self._options
        rewards = state.rewards[: options.seats].tolist() if state.over else None
        agents = [self._others[s].name if s in self._others else "human" for s in self._seats]
        place = int(state.seed), int(state.episode)
        return Record(self._game.name, options.as_dict(), *place, agents, self._actions, rewards)

    def _show(self, scene: Scene) -> None:
        scene = scene._replace(seats=[seat._replace(turn="") for seat in scene.seats])
        print()
        self._terminal.show(scene, ["" if s in self._others else "you" for s in self._seats])

    def _move_of(self, seat: int) -> str:
        tables = self._tables
        [action] = self._others[seat].act(tables, tables.all, tables.look(tables.all))
        return self._game.actions[action]

    def _report(self, seat: int, action: str, before: View, *, same_deal: bool) -> None:
        """Print a move, if the person sees it made, and any card that it brings them."""
        if seat == self._seat or self._game.engine.is_public(self._game.action_id(action)):
            words = told(seat, self._presenter.wording(action, before))
            hand = self._tables.view(0, self._seat)["hand"] if same_deal else []
            new = [card for card in hand if card not in before["hand"] + words.split()]
            gain = f": you get {' '.join(map(self._terminal.card, new))}" if new else ""
            print(self._terminal.move(words) + gain)

    def _own_move(self, view: View) -> str:
        terminal, question = self._terminal, self._presenter.question(view)
        hint = self._helper.opinion(self._tables) if self._helper.has_memory else None
        menu = Menu(self._game, view)
        if menu.is_idle:
            terminal.say(question)
            return view["legal"][0]
        self._show(scene_of(self._tables, 0, self._seat)._replace(news=""))
        terminal.say(question)
        terminal.menu(menu.entries)
        while True:
            entry = _read_entry()
            if entry in ("hint", "h"):
                hint = hint or self._helper.opinion(self._tables)
                self._show_hint(hint, view)
            elif entry in ("rules", "rule"):
                for paragraph in self._presenter.guide(view["rules"]).splitlines():
                    terminal.say(paragraph, "- ")
            elif entry in ("help", "?"):
                terminal.say(_HELP)
                terminal.menu(menu.entries)
            else:
                try:
                    return menu.choose(entry)
                except ValueError as mistake:
                    terminal.say(str(mistake))

    def _show_hint(self, hint: Opinion, view: View) -> None:
        print(f"{short_name(self._helper.name)} would:")
        self._terminal.ranking(hint, view, _HINTED)


def _read_entry() -> str:
    try:
        entry = input("> ").strip().lower()
    except EOFError:
        print()
        raise Quit from None
    except UnicodeDecodeError:
        return ""
    if entry in ("quit", "exit"):
        raise Quit
    return entry
