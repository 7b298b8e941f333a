"""A person's seat at a table of agents."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from chinchon_env.agents.player import Player
from chinchon_env.agents.runner import Runner
from chinchon_env.display.presenter import presenter_of, rules_in_force
from chinchon_env.display.scene import Scene, seat_name, told
from chinchon_env.envs.rendering import scene_of
from chinchon_env.records import Record
from chinchon_env.records.playback import with_rewards
from chinchon_env.simulator import Observations, Simulator
from chinchon_env.spec.game import Game, View
from chinchon_env.spec.options import Options

from .menu import Menu
from .opinions import Adviser, Opinion
from .terminal import Terminal, own_verdict, short_name

_HELP = (
    "Type a move's number, or its cards, or the first letters of its verb. "
    "You may also type hint, rules or quit."
)
_HINTED = 5  # the most moves in a hint


class Quit(Exception):
    """The person has left the table."""


class InteractiveGame:
    """The person's `Player`. All that is printed comes from their own view and public moves."""

    name, has_memory, is_watchful = "human", True, False

    def __init__(
        self, game: Game, options: Options, seat: int, others: Mapping[int, Player], helper: Adviser
    ) -> None:
        self._game, self._options, self._presenter = game, options, presenter_of(game)
        self._seat, self._others, self._helper = seat, others, helper
        self._simulator, self._terminal = Simulator(game, [options], 1), Terminal(self._presenter)
        self._actions, self._is_hinted = list[str](), False
        self._seats = range(options.seats)
        players = [others.get(seat, self) for seat in self._seats]
        self._runner = Runner(self._simulator, players, self._moved)
        self._runner.lineup[0] = self._seats
        company = "".join(f", {seat_name(s)} is {short_name(p.name)}" for s, p in others.items())
        self._terminal.say(f"You are {seat_name(seat)}{company}. {_HELP}")

    def play(self, seed: int, episode: int) -> None:
        """Play an episode to its end, unless `Quit` is raised."""
        simulator = self._simulator
        self._actions, self._is_hinted = [], False
        simulator.start(simulator.all, seed, episode)
        state = simulator.state(0)
        print()
        self._before = int(state.player), 0, simulator.view(0, self._seat)
        self._runner.play(simulator.all)
        verdict = own_verdict(state.rewards[: self._options.seats], self._seat)
        print(self._terminal.styled(verdict, "bold"))

    def _moved(self, rows: np.ndarray, actions: np.ndarray) -> None:
        simulator, state = self._simulator, self._simulator.state(0)
        seat, deals, view = self._before
        self._actions.append(self._game.actions[actions[0]])
        self._report(seat, self._actions[-1], view, same_deal=state.deals == deals)
        if state.deals > deals:
            self._show(scene_of(simulator, 0, self._seat, result=True))
            print()
        self._before = int(state.player), int(state.deals), simulator.view(0, self._seat)

    def record(self) -> Record:
        """The latest episode, as far as it has come."""
        state, options = self._simulator.state(0), self._options
        agents = [self._others.get(seat, self).name for seat in self._seats]
        place = int(state.seed), int(state.episode)
        record = Record(self._game.name, options.as_dict(), *place, agents, self._actions, None)
        # After a Ctrl-C the table may be a move ahead of the list, so the list is played again.
        return with_rewards(replace(record, hinted=(self._seat,) * self._is_hinted))

    def _show(self, scene: Scene) -> None:
        scene = scene._replace(seats=[seat._replace(turn="") for seat in scene.seats])
        print()
        self._terminal.show(scene, ["" if s in self._others else "you" for s in self._seats])

    def act(self, simulator: Simulator, rows: np.ndarray, seen: Observations) -> np.ndarray:
        return np.array([self._game.action_id(self._own_move(simulator.view(0, self._seat)))])

    def _report(self, seat: int, action: str, before: View, *, same_deal: bool) -> None:
        """Print a move, if the person sees it made, and any card that it brings them."""
        if seat == self._seat or self._game.engine.is_public(self._game.action_id(action)):
            words = told(seat, self._presenter.wording(action, before))
            hand = self._simulator.view(0, self._seat)["hand"] if same_deal else []
            new = [card for card in hand if card not in before["hand"] + words.split()]
            gain = f": you get {' '.join(map(self._terminal.card, new))}" if new else ""
            print(self._terminal.move(words) + gain)

    def _own_move(self, view: View) -> str:
        terminal, question = self._terminal, self._presenter.question(view)
        hint = self._helper.opinion(self._simulator) if self._helper.has_memory else None
        menu = Menu(self._game, view)
        if menu.is_idle:
            terminal.say(question)
            return view["legal"][0]
        self._show(scene_of(self._simulator, 0, self._seat)._replace(news=""))
        terminal.say(question)
        terminal.menu(menu.entries)
        while True:
            entry = _read_entry()
            command = " ".join(self._presenter.words.read(entry))
            if command == "quit":
                raise Quit
            if command in ("hint", "h"):
                hint = hint or self._helper.opinion(self._simulator)
                self._show_hint(hint, view)
            elif command in ("rules", "rule"):
                for paragraph in rules_in_force(self._simulator.game, self._options).splitlines():
                    terminal.say(paragraph, "- ")
            elif command in ("help", "?"):
                terminal.say(_HELP)
                terminal.menu(menu.entries)
            else:
                try:
                    return menu.choose(entry)
                except ValueError as mistake:
                    terminal.say(str(mistake))

    def _show_hint(self, hint: Opinion, view: View) -> None:
        self._is_hinted = True
        print(f"{short_name(self._helper.name)} would:")
        self._terminal.ranking(hint, view, _HINTED)


def _read_entry() -> str:
    try:
        return input("> ")
    except EOFError:
        print()
        raise Quit from None
    except UnicodeDecodeError:
        return ""
