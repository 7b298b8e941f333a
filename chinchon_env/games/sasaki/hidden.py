"""What a seat has not seen: how likely each partner is, and dealing the cards afresh."""

from chinchon_env.core.bits import count
from chinchon_env.core.chance import random_subset
from chinchon_env.core.jit import compiled, inlined, stack_array
from chinchon_env.core.state import Array, unscaled

from .cards import ALL_FACES, CARDS_OF, FACES, HAND, PACK, RED_TEN, RED_TENS, SEATS, held, size
from .rules import leading_three, pick_up_cards
from .scoring import is_red
from .state import NOBODY, State

_per_seat = stack_array(SEATS)


@compiled
def unseen_by(game: State, seat: int) -> int:
    unseen = ALL_FACES - game.hands[seat]
    for other in range(SEATS):
        unseen -= game.played[other]
    return unseen


@compiled
def cards_left(game: State, seat: int) -> int:
    return HAND - size(game.played[seat])


@inlined
def partner_chance(game: State, seat: int, other: int, unseen: int) -> float:
    """The chance that `other` is on the team of `seat`, were the unseen cards dealt at random."""
    missing = held(unseen, RED_TEN) if game.runner == NOBODY else 0
    black = 0.0 if game.shown >> other & 1 else 1.0
    for found in range(missing):
        black *= 1 - cards_left(game, other) / (size(unseen) - found)
    return 1 - black if is_red(game, seat) else black


@compiled
def redeal(game: State) -> None:
    """Deal the other seats new first hands that hold all they are known to have held."""
    others = ~(1 << game.player)
    for seat in range(SEATS):
        if others >> seat & 1:
            game.dealt[seat] = leading_three(game) if seat == game.first else 0
            game.tally[seat].fill(0)  # it counts offers, which are secret
    for seat in range(SEATS):
        if game.runner != NOBODY and game.shown >> seat & 1:
            _top_up(game, seat, RED_TENS, 2 // count(game.shown))
        for face in range(FACES):
            _top_up(game, seat, CARDS_OF[face], held(game.played[seat], face))
    for seat in range(SEATS):
        _top_up(game, seat, PACK, HAND)
    pick_up_cards(game)


@compiled
def deal_around(game: State, hands: Array) -> bool:
    """Nothing else is unseen. Hands that are already right keep their suits."""
    wanted = _per_seat()
    wanted.fill(0)
    wanted[game.player] = game.hands[game.player]
    for steps in range(1, SEATS):
        for face in range(FACES):
            copies = unscaled(hands[steps - 1, face], 4, 0, 4)
            wanted[(game.player + steps) % SEATS] |= copies << 4 * face
    if not _holds(game, wanted):
        for seat in range(SEATS):
            if seat != game.player:
                game.dealt[seat] = leading_three(game) if seat == game.first else 0
        for seat in range(SEATS):
            for face in range(FACES):
                _top_up(game, seat, CARDS_OF[face], held(wanted[seat] + game.played[seat], face))
        pick_up_cards(game)
    return _holds(game, wanted)


@compiled
def _holds(game: State, hands: Array) -> bool:
    fits = True
    for seat in range(SEATS):
        fits &= game.hands[seat] == hands[seat] and count(game.dealt[seat]) == HAND
    return fits


@compiled
def _top_up(game: State, seat: int, cards: int, wanted: int) -> None:
    """Deal a seat more of `cards`, until it has as many as wanted."""
    short = wanted - count(game.dealt[seat] & cards)
    if short > 0:
        for other in range(SEATS):
            cards &= ~game.dealt[other]
        game.dealt[seat] |= random_subset(game, cards, short)
