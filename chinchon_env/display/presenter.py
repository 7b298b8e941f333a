"""What a game provides so that people can watch it, play it and ask about it."""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any, NamedTuple, Protocol

import numpy as np

from chinchon_env.errors import InputError
from chinchon_env.spec.game import Game, View
from chinchon_env.spec.options import Options
from chinchon_env.spec.words import Words

from .scene import Group, Scene
from .shapes import Drawing


class Table(Protocol):
    """What `pose` may do with a simulator of one game."""

    seats: int
    all: np.ndarray
    states: np.ndarray

    def start_with(self, row: int, seed: int, episode: int, deal: Mapping[str, Any]) -> None: ...
    def advance(self, rows: np.ndarray, actions: np.ndarray) -> Any: ...
    def state(self, row: int) -> Any: ...
    def legal(self, row: int) -> list[int]: ...


class Presenter(NamedTuple):
    """A scene is made from the view of each seat whose cards may be shown, and nothing else.

    The viewer's comes first. Each also holds the seat's vector, as `observation`, and the game's
    `details`.
    """

    scene: Callable[[Sequence[View]], Scene]
    """The table as it is."""
    result: Callable[[Sequence[View]], Scene]
    """The deal that has just ended."""
    face: Callable[[str], Drawing]
    """A card's art."""
    colour: Callable[[str], str]
    """A card's colour in a terminal: red, green, yellow, blue, magenta, or empty."""
    wording: Callable[[str, View], str]
    """An action in words, verb first, given any seat's view of the table before it."""
    question: Callable[[View], str]
    """What the seat to act is asked."""
    read_cards: Callable[[str], list[set[str]]]
    """For each card in a word from `words`, the names that moves may give it; else empty."""
    guide: Callable[[Mapping[str, Any]], str]
    """The rules in brief, under these options."""
    account: Callable[[View], list[str]]
    """All that a seat knows, in lines of text, from its plain view."""
    notation: str
    """How the moves are named."""
    pose: Callable[[Table, str, str, Mapping[str, Any]], list[str]]
    """Set a table up from seat 0's hand, the cards on view and other facts; list assumptions."""
    cards: Sequence[str]
    """Every name that a scene may give a card."""
    arrangements: Callable[[View], dict[str, list[Group]]]
    """Ways to hold a seat's hand, by name. The cards have the names that moves give them."""
    notes: Callable[[View, bool], list[str]]
    """The rules that have just come into play, given a view and whether a deal has just ended."""
    offers: Callable[[View, bool], int]
    """Given the same, the most offers that others can have declined since the last public move."""
    words: Words = Words({}, {})
    """What else people call its cards and moves."""
    details: Callable[[Any], View] = lambda state: {}
    """What everyone at a table has seen, and a view leaves out."""


def presenter_of(game: Game) -> Presenter:
    if game.ui is None:
        raise InputError(
            f"{game.name} has no pictures or words: only the built-in games can be shown"
        )
    return import_module(game.ui).PRESENTER


def rules_in_force(game: Game, options: Options) -> str:
    """The rules of `game` under `options`, a paragraph a line."""
    open_hands = "\nAt this table all hands lie open: everyone sees everyone's cards."
    return presenter_of(game).guide(options.as_dict()) + open_hands * options.shows_hands
