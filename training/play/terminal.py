"""Printing a game for a person."""

import io
import os
import shutil
import sys
import textwrap
from collections.abc import Sequence

from chinchon_env.display.presenter import Presenter
from chinchon_env.display.scene import BACK, Scene, labelled, seat_name
from chinchon_env.display.text import describe
from chinchon_env.errors import printable
from chinchon_env.records import Record
from chinchon_env.spec.game import View

from .opinions import Opinion

_CODES = {"bold": 1, "dim": 2, "red": 91, "green": 92, "yellow": 93, "blue": 94, "magenta": 95}
_LONGEST_NAME, _WIDEST = 24, 100


def short_name(name: str) -> str:
    """A user's name for an agent, fit to print. A path keeps its end."""
    name = printable(name[-4 * _LONGEST_NAME :])
    return name if len(name) <= _LONGEST_NAME else "..." + name[3 - _LONGEST_NAME :]


def verdict(record: Record) -> str:
    """Who won: the seats with the highest reward. Every seat is told so."""
    if (rewards := record.rewards) is None:
        return "The episode was left unfinished"
    best = [seat for seat, reward in enumerate(rewards) if reward == max(rewards) > min(rewards)]
    names = [f"{seat_name(seat)} ({short_name(record.agents[seat])})" for seat in best]
    return f"{' and '.join(names)} {'win' if names[1:] else 'wins'}" if names else "A draw"


def own_verdict(rewards: Sequence[float], seat: int) -> str:
    """How a game has ended for the person in `seat`."""
    reward, best = rewards[seat], max(rewards)
    outcome = (
        "It is a draw" if best == min(rewards) else "You win" if reward == best else "You lose"
    )
    return f"{outcome}: your reward is {round(reward, 3):g}."


class Terminal:
    """Uses colour if standard output is a terminal, subject to NO_COLOR and FORCE_COLOR."""

    def __init__(self, presenter: Presenter) -> None:
        self._presenter = presenter
        is_able = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
        is_wanted = is_able or bool(os.environ.get("FORCE_COLOR"))
        self._has_colour = is_wanted and not os.environ.get("NO_COLOR")
        self._width = min(shutil.get_terminal_size().columns, _WIDEST) - 1
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")

    def styled(self, text: str, style: str) -> str:
        return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if style and self._has_colour else text

    def card(self, name: str) -> str:
        return self.styled(name, "dim" if name == BACK else self._presenter.colour(name))

    def move(self, words: str, width: int = 0) -> str:
        """A move's wording with its cards in colour, padded to `width`."""
        inked = (self.card(w) if self._presenter.read_cards(w) else w for w in words.split(" "))
        return " ".join(inked) + " " * (width - len(words))

    def show(self, scene: Scene, players: Sequence[str] = ()) -> None:
        if players:
            scene = labelled(scene, [short_name(name) for name in players])
        print(describe(scene._replace(title=self.styled(scene.title, "bold")), self.card))

    def say(self, paragraph: str, bullet: str = "") -> None:
        indents = {"initial_indent": bullet, "subsequent_indent": " " * len(bullet)}
        print(textwrap.fill(paragraph, max(self._width, 20), **indents))  # type: ignore[arg-type]

    def menu(self, entries: Sequence[tuple[int, str]]) -> None:
        width = max(len(words) for _, words in entries) + 1
        columns = max(self._width // (width + 5), 1)
        cells = [f"{number:>3}) {self.move(words, width)}" for number, words in entries]
        for start in range(0, len(cells), columns):
            print("".join(cells[start : start + columns]).rstrip())

    def ranking(self, opinion: Opinion, view: View, most: int | None = None) -> None:
        moves = [(self._presenter.wording(a, view), p) for a, p in opinion.ranking.items()][:most]
        width = max(len(words) for words, _ in moves)
        for words, p in moves:
            share = "" if p is None else f"{p:7.1%} {'#' * round(20 * min(p, 1))}"
            print(f"  {self.move(words, width)} {share}".rstrip())
        if opinion.value:
            print(f"  value {opinion.value}")
        if opinion.guesses:
            print("\nFrom the others' moves, it believes:")
            self.belief(opinion, "  ")

    def belief(self, opinion: Opinion, prefix: str) -> None:
        for seat, cards in opinion.guesses.items():
            for card, believed, uniform in cards:
                odds = f"with probability {believed} ({uniform} by chance)"
                print(f"{prefix}{seat}: holds {self.card(card)} {odds}")
            if not cards:
                print(f"{prefix}{seat}: no card is much likelier than by chance")
