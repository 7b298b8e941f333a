"""Who could meet a move, for a critic that sees all hands."""

from chinchon_env.core.jit import inlined
from chinchon_env.core.state import WORDS
from chinchon_env.games.sasaki.actions import (
    ANSWERS,
    KICK,
    KIND,
    LENGTH,
    RANK,
    WEAKEST_SPECIAL,
    as_words,
)
from chinchon_env.games.sasaki.cards import RANK_BITS, SEATS, size
from chinchon_env.games.sasaki.scoring import is_red
from chinchon_env.games.sasaki.state import State

from ...networks.base import Array

_ORDINARY = as_words(KIND < WEAKEST_SPECIAL)


@inlined
def answers_among(game: State, plays: Array, play: int) -> tuple[bool, bool]:
    """Whether a set of `plays` has an ordinary one that beats `play`, and whether a special."""
    ordinary = special = 0
    for word in range(WORDS):
        answers = ANSWERS[game.pair_sequences, play, word] & plays[word]
        ordinary |= answers & _ORDINARY[word]
        special |= answers & ~_ORDINARY[word]
    return ordinary != 0, special != 0


@inlined
def write_replies(game: State, plays: Array, action: int, kicks: bool, out: Array) -> None:
    """Whether what `action` leaves to be beaten can be met by an ordinary play, by a special and,
    with `kicks`, by a kick: first by any opponent, then by each other seat.

    `plays` has a set for each seat, from the mover's on.
    """
    standing, ways = action if action < KICK else game.to_beat, 2 + kicks
    for steps in range(1, SEATS if standing >= 0 else 1):
        seat, own = (game.player + steps) % SEATS, out[ways * steps :]
        own[0], own[1] = answers_among(game, plays[steps * WORDS :], standing)
        if kicks and action < KICK and LENGTH[action] == 1:
            own[2] = size(game.hands[seat] & RANK_BITS[RANK[action]]) > 1
        if is_red(game, seat) != is_red(game, game.player):
            for way in range(ways):
                out[way] = max(out[way], own[way])
