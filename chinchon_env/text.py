"""The games in plain English, for a language model or a person: rules, prompts and answers."""

import re
from typing import Any

from .display.presenter import presenter_of, rules_in_force
from .errors import InputError, WrongTypeError, brief
from .spec.game import Game, View
from .spec.info import game_of
from .spec.registry import GAMES, find_game

__all__ = ["parse", "prompt", "rules"]

_IN_BRACKETS = re.compile(r"\[([^\[\]]{1,200})\]")


def rules(env: Any) -> str:
    """The rules in force, as `chinchon play` shows them.

    Args:
        env: any environment of the game.
    """
    return rules_in_force(*game_of(env))


def prompt(view: View, legal: bool = True) -> str:
    """The moves so far, the position, and how to answer. It needs `rules`, and no earlier prompt.

    Args:
        view: a seat's view, from `env.view(agent)` or an agent's `obs["view"]`.
        legal: whether to list the legal moves. Otherwise it says how moves are named.
    """
    presenter = presenter_of(_game_of(view))
    if not view["legal"]:
        request = ["The game is over." if view["phase"] == "over" else "It is not your turn."]
    else:
        moves = ", ".join(f"[{move}]" for move in view["legal"])
        request = [
            presenter.question(view),
            "End your answer with the name of one move, in square brackets.",
            f"Your legal moves: {moves}" if legal else presenter.notation,
        ]
    return "\n".join([*presenter.account(view), "", *request])


def parse(answer: str, view: View) -> str:
    """The name of the last move that an answer has in square brackets.

    Letter case, punctuation and the order of a move's cards do not matter.

    Args:
        answer: a reply to `prompt`.
        view: the view that it is about.

    Raises:
        ValueError: if there is no such move, or it is not legal. The message is fit for the player.
    """
    if not isinstance(answer, str):
        raise WrongTypeError(f"an answer must be text, not {brief(answer)}")
    names = {_words(name): name for name in _game_of(view).actions}
    verbs, bracketed = {words[0] for words in names}, _IN_BRACKETS.findall(answer)
    if not bracketed:
        raise InputError("the answer has no move in square brackets")
    last = ([text for text in bracketed if _words(text)[0] in verbs] or bracketed)[-1]
    if (name := names.get(_words(last))) is None:
        raise InputError(f"{brief(last)} is not the name of a move")
    if name not in view["legal"]:
        raise InputError(f"{name} is not legal now")
    return name


def _words(move: str) -> tuple[str, ...]:
    verb, *cards = re.findall(r"[^\W_]+", move.lower()) or [""]
    return verb, *sorted(cards)


def _game_of(view: View) -> Game:
    """A view does not name its game, but has every option of it."""
    options = set(view.get("rules", ())) if isinstance(view, dict) else None
    for game in map(find_game, GAMES):
        if game.ui and set(game.options().as_dict()) == options:
            return game
    raise WrongTypeError(f"view must be a seat's view, as env.view gives it, not {brief(view)}")
