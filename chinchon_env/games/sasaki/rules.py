"""The course of a deal of Sasaki. The rules, with their sources, are in docs/sasaki.md."""

import numpy as np

from chinchon_env.core.bits import count
from chinchon_env.core.chance import open_deal, shuffle
from chinchon_env.core.jit import compiled, kernel, stack_array
from chinchon_env.core.state import allow, ask, count_legal, seat_after, steps_between

from . import memory, scoring
from .actions import (
    ANSWERS,
    CARDS,
    DECLINE,
    KICK,
    KICKS,
    KIND,
    LEADS,
    PASS,
    RANK,
    RUN,
    SINGLE,
    STAB,
    STABS,
    STOP,
    keep_held,
)
from .cards import (
    DAY_THREE,
    HAND,
    NIGHT_THREE,
    RANK_BITS,
    RED_TEN,
    RED_TENS,
    SEATS,
    faces_of,
    held,
    size,
)
from .state import KICKING, NOBODY, NOTHING, PLAYING, RUNNING, STABBING, STOPPING, State

_pack = stack_array(SEATS * HAND)
_EVERYONE = (1 << SEATS) - 1


@compiled
def begin(game: State) -> None:
    open_deal(game)
    pack = _pack()
    for card in range(len(pack)):
        pack[card] = card
    shuffle(game, pack, len(pack))
    for seat in range(SEATS):
        game.dealt[seat] = 0
        for place in range(HAND):
            game.dealt[seat] |= 1 << pack[HAND * seat + place]
    _begin_with_dealt(game)


@kernel
def begin_with_dealt(games: np.ndarray) -> None:
    _begin_with_dealt(games[0])


@compiled
def _begin_with_dealt(game: State) -> None:
    for seat in range(SEATS):
        game.played[seat] = 0
        if game.dealt[seat] & leading_three(game):
            game.first = seat
    pick_up_cards(game)
    memory.forget(game)
    game.runner = game.stopper = NOBODY
    game.shown = game.passes = 0
    game.still_in, game.to_beat, game.owner = _EVERYONE, NOTHING, game.first
    _offer_stake(game, RUNNING, 0)


@compiled
def leading_three(game: State) -> int:
    return NIGHT_THREE if game.night else DAY_THREE


@compiled
def pick_up_cards(game: State) -> None:
    """Work out the hands and the teams from what was dealt and what has been played."""
    game.reds = 0
    for seat in range(SEATS):
        game.hands[seat] = faces_of(game.dealt[seat]) - game.played[seat]
        game.reds |= int(game.dealt[seat] & RED_TENS != 0) << seat


@compiled
def apply(game: State, action: int) -> None:
    memory.remember(game, action)
    if action < PASS:
        _put_down(game, action)
    elif action == PASS:
        _pass(game)
    elif action == RUN:
        _run(game)
    elif action == STOP:
        game.stopper = game.player
        _lead(game)
    elif game.phase == KICKING:
        _follow(game, game.owner)
    elif game.phase == STABBING:
        _lead(game)
    else:
        _offer_stake(game, game.phase, steps_between(game, game.first, game.player) + 1)


@compiled
def ask_for(game: State, seat: int, phase: int, rank: int) -> None:
    """Give a seat a decision. `rank` is that of the card to kick or stab."""
    ask(game, seat)
    game.phase = phase
    if phase in (RUNNING, STOPPING):
        allow(game, RUN if phase == RUNNING else STOP)
    elif phase != PLAYING:
        keep_held(KICKS[rank] if phase == KICKING else STABS[rank], game.hands[seat], game.legal)
    elif game.to_beat == NOTHING:
        keep_held(LEADS[game.pair_sequences], game.hands[seat], game.legal)
        return
    else:
        keep_held(ANSWERS[game.pair_sequences, game.to_beat], game.hands[seat], game.legal)
    allow(game, PASS if phase == PLAYING else DECLINE)


@compiled
def _offer_stake(game: State, phase: int, from_step: int) -> None:
    """Ask the next red to run, or black to stop, counting from the leader; or begin the play."""
    for steps in range(from_step, SEATS):
        seat = seat_after(game, game.first, steps)
        if scoring.is_red(game, seat) == (phase == RUNNING):
            ask_for(game, seat, phase, 0)
            return
    _lead(game)


@compiled
def _run(game: State) -> None:
    game.runner, game.shown = game.player, game.reds
    for seat in range(SEATS):
        if count(game.dealt[seat] & RED_TENS) == 1:
            game.dealt[seat] ^= RED_TENS  # partners swap
    _offer_stake(game, STOPPING, 0)


@compiled
def _put_down(game: State, action: int) -> None:
    """Play, kick or stab."""
    seat, cards = game.player, CARDS[action]
    game.hands[seat] -= cards
    game.played[seat] += cards
    game.shown |= int(held(cards, RED_TEN) > 0) << seat
    game.owner, game.passes = seat, 0
    game.to_beat = action if action < KICK else NOTHING
    if game.hands[seat] == 0:
        game.still_in ^= 1 << seat
        game.outcome[seat] = SEATS - count(game.still_in)

    if count(game.still_in) == 1:
        scoring.score_deal(game)
    elif action < KICK:
        if not (KIND[action] == SINGLE and _offer_out_of_turn(game, KICKING, RANK[action])):
            _follow(game, seat)
    elif not (action < STAB and _offer_out_of_turn(game, STABBING, RANK[action])):
        _lead(game)


@compiled
def _offer_out_of_turn(game: State, phase: int, rank: int) -> bool:
    """Ask whoever can kick or stab. At most one can, as a rank has four cards."""
    for steps in range(1 if phase == KICKING else 0, SEATS):
        seat = seat_after(game, game.owner, steps)
        ask_for(game, seat, phase, rank)
        if count_legal(game) > 1:
            return True
    return game.asks_blind and _unplayed(game, rank) >= (2 if phase == KICKING else 1)


@compiled
def _unplayed(game: State, rank: int) -> int:
    cards = 4
    for seat in range(SEATS):
        cards -= size(game.played[seat] & RANK_BITS[rank])
    return cards


@compiled
def _pass(game: State) -> None:
    game.passes += 1
    if game.passes == count(game.still_in & ~(1 << game.owner)):
        _lead(game)
    else:
        _follow(game, game.player)


@compiled
def _follow(game: State, last: int) -> None:
    ask_for(game, next_in(game, seat_after(game, last, 1)), PLAYING, 0)


@compiled
def _lead(game: State) -> None:
    game.to_beat, game.passes = NOTHING, 0
    ask_for(game, next_in(game, game.owner), PLAYING, 0)


@compiled
def next_in(game: State, seat: int) -> int:
    """This seat, or if it is out, the next on its right that is still in."""
    while not game.still_in >> seat & 1:
        seat = seat_after(game, seat, 1)
    return seat
