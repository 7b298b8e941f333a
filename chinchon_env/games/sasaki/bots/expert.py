"""Sasaki's `expert`, and what `search` borrows from it.

It scores each legal move by what it does to the hand's plan, by how likely it is to stand, and by
whom it helps. A pass or a decline scores 0. The weights were fitted by playing.
"""

from typing import NamedTuple

import numpy as np

from chinchon_env.core.bits import count, lowest, without_lowest
from chinchon_env.core.jit import compiled, stack_array
from chinchon_env.core.state import WORDS, count_legal, nth_legal

from ..actions import (
    ANSWERS,
    CARDS,
    DECLINE,
    KIND,
    LEADS,
    LENGTH,
    PASS,
    RANK,
    SINGLE,
    WEAKEST_SPECIAL,
    keep_held,
)
from ..cards import BLACK_TEN, FACES, RED_TEN, SEATS, held
from ..hidden import cards_left, partner_chance, unseen_by
from ..memory import times
from ..plans import KEY_OF_ACTION, key_of, plan
from ..state import NOTHING, PLAYING, RUNNING, STOPPING, State


class Weights(NamedTuple):
    keen: float
    shed: float  # the burden that the hand is rid of, / 10
    plays: float  # the plays that it is rid of
    length: float
    rank: float
    special: float
    stands: float  # the chance that nobody can beat it
    sets_up: float  # that chance, over the number of plays then left
    last_but_one: float  # that chance, if one play is then left
    goes_out: float
    kickable: float
    partner: float  # the chance that the play to beat is a partner's
    partner_close: float  # that chance, over the partner's cards left
    threat: float  # the chance that it is an opponent's, over that seat's cards left
    lets_out: float  # it may be beaten by an opponent's whole hand
    helps_out: float  # or by a partner's
    strength: float  # the hand's burden now, / 10


class Judgment(NamedTuple):
    run_below: float  # the burden under which a red ten with a partner runs
    run_alone_below: float
    stop_below: float
    a_play: float  # counts as this much more burden
    passing: float  # log odds of partnership, each time a seat lets another's play stand
    beating: float  # and each time it does not


# fmt: off
LEADING = Weights(
    keen=0.0, shed=2.3, plays=0.1, length=0.33, rank=-1.2, special=-0.5, stands=0.0,
    sets_up=1.9, last_but_one=7.7, goes_out=16.5, kickable=0.5, partner=0.0, partner_close=0.0,
    threat=0.0, lets_out=-6.8, helps_out=1.2, strength=0.0,
)
FOLLOWING = Weights(
    keen=0.9, shed=4.9, plays=1.4, length=-0.4, rank=1.3, special=-0.6, stands=1.4, sets_up=1.6,
    last_but_one=9.0, goes_out=4.5, kickable=0.5, partner=-2.1, partner_close=0.6, threat=14.5,
    lets_out=-3.0, helps_out=1.0, strength=-1.2,
)
OUT_OF_TURN = Weights(
    keen=3.3, shed=4.7, plays=-0.8, length=-0.46, rank=-0.7, special=0.0, stands=-0.3,
    sets_up=1.8, last_but_one=3.9, goes_out=8.2, kickable=0.0, partner=-4.0, partner_close=-1.3,
    threat=1.4, lets_out=0.0, helps_out=0.0, strength=0.1,
)
# fmt: on
JUDGMENT = Judgment(
    run_below=31.55, run_alone_below=25.46, stop_below=13.42, a_play=0.5, passing=0.55, beating=0.95
)

_actions = stack_array(WORDS)
_per_seat = stack_array(SEATS, np.float64)
_scores = stack_array(8, np.float64)
_WORTH_A_LOOK = 6.0  # how much worse a move may seem, and still be searched


@compiled
def _weights(game: State) -> Weights:
    if game.phase != PLAYING:
        return OUT_OF_TURN
    return LEADING if game.to_beat == NOTHING else FOLLOWING


@compiled
def _guess_partners(game: State, unseen: int, chances: np.ndarray) -> None:
    """Start from the cards, and lean towards seats that have been gentle with this one."""
    j, me = JUDGMENT, game.player
    for seat in range(SEATS):
        chance = 1.0 if seat == me else partner_chance(game, me, seat, unseen)
        odds = (1 + j.passing * times(game.passed_on[seat], me)) / (
            1 + j.beating * times(game.overplayed[seat], me)
        )
        chances[seat] = chance * odds / (chance * odds + 1 - chance)


@compiled
def _chance_to_stand(game: State, action: int, unplayed: np.ndarray) -> float:
    """A rough one, from how many of the plays that the unseen cards allow would beat it."""
    if game.phase != PLAYING:
        return 1.0
    answers = 0
    for word in range(WORDS):
        answers += count(ANSWERS[game.pair_sequences, action, word] & unplayed[word])
    return 1 / (1 + 0.25 * answers)


@compiled
def _can_be_kicked(action: int, unseen: int) -> bool:
    face = lowest(CARDS[action]) // 4
    if face in (BLACK_TEN, RED_TEN):
        return held(unseen, BLACK_TEN) + held(unseen, RED_TEN) >= 2
    return held(unseen, min(face, FACES - 1)) >= 2


@compiled
def _score(
    game: State, action: int, key: int, unseen: int, unplayed: np.ndarray, partners: np.ndarray
) -> float:
    if action >= PASS:
        return (
            _score_stake(game, key)
            if game.phase in (RUNNING, STOPPING) and action != DECLINE
            else 0
        )
    w = _weights(game)
    burden, plays = plan(game, key)
    burden_after, plays_after = plan(game, key - KEY_OF_ACTION[action])
    stands = _chance_to_stand(game, action, unplayed)
    score = (
        w.keen
        + w.strength * burden / 10
        + w.shed * (burden - burden_after) / 10
        + w.plays * (plays - plays_after)
        + w.length * LENGTH[action]
        + w.rank * RANK[action] / 12
        + w.special * (KIND[action] >= WEAKEST_SPECIAL)
        + w.goes_out * (plays_after == 0)
        + w.kickable * (KIND[action] == SINGLE and _can_be_kicked(action, unseen))
        + stands
        * (w.stands + w.sets_up / max(plays_after, 1) + w.last_but_one * (plays_after == 1))
    )
    partner, closeness = partners[game.owner], 1 / max(cards_left(game, game.owner), 1)
    if game.to_beat != NOTHING or game.phase != PLAYING:
        score += partner * (w.partner + w.partner_close * closeness)
        score += (1 - partner) * w.threat * closeness
    for seat in range(SEATS):
        if seat != game.player and cards_left(game, seat) == LENGTH[action]:
            risk = (1 - stands) * (1 - RANK[action] / 12) / LENGTH[action]
            score += risk * (partners[seat] * w.helps_out + (1 - partners[seat]) * w.lets_out)
    return score


@compiled
def _score_stake(game: State, key: int) -> float:
    j = JUDGMENT
    if game.phase == STOPPING:
        bar = j.stop_below
    else:
        bar = j.run_alone_below if held(game.hands[game.player], RED_TEN) == 2 else j.run_below
    burden, plays = plan(game, key)
    return (bar - burden - j.a_play * plays) / 10


@compiled
def shortlist(game: State, moves: np.ndarray) -> int:
    """The best few moves, best first."""
    moves[0] = nth_legal(game, 0)
    if count_legal(game) == 1:
        return 1
    unseen, key = unseen_by(game, game.player), key_of(game.hands[game.player])
    unplayed, partners, scores = _actions(), _per_seat(), _scores()
    keep_held(LEADS[game.pair_sequences], unseen, unplayed)
    _guess_partners(game, unseen, partners)
    size = 0
    for word in range(WORDS):
        legal = game.legal[word]
        while legal:
            action, legal = 64 * word + lowest(legal), without_lowest(legal)
            score = _score(game, action, key, unseen, unplayed, partners)
            place, size = size, min(size + 1, len(moves))
            while place > 0 and scores[place - 1] < score:
                if place < size:
                    moves[place], scores[place] = moves[place - 1], scores[place - 1]
                place -= 1
            if place < size:
                moves[place], scores[place] = action, score
    while scores[size - 1] < scores[0] - _WORTH_A_LOOK:
        size -= 1
    return size


_one_move = stack_array(1)


@compiled
def expert(game: State) -> int:
    best = _one_move()
    shortlist(game, best)
    return best[0]
