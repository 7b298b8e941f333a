"""What the critic may be told of each hand's best split: which of its plays the other team can
beat, and whether a move can be met without breaking a split up."""

from chinchon_env.core.jit import inlined, kernel, stack_array
from chinchon_env.core.state import WORDS, add_action
from chinchon_env.games.sasaki.actions import (
    CARDS,
    KIND,
    LEADS,
    PAIR,
    RANK,
    WEAKEST_SPECIAL,
    keep_held,
)
from chinchon_env.games.sasaki.cards import SEATS
from chinchon_env.games.sasaki.plans import KEY_OF_ACTION, key_of, lowest_play
from chinchon_env.games.sasaki.scoring import is_red
from chinchon_env.games.sasaki.state import State

from ...networks.base import Array, layout_of
from .replies import answers_among, write_replies

# The counts are of singles, pairs, sequences and specials; the ranks, of singles and pairs.
SPLIT = layout_of(plays=4, beatable=4, beatable_at_most=3, lowest=2, highest=2)
_SPLIT, _SIZE = SPLIT.starts(), SPLIT.size
SPLITS_BY_TABLE, SPLITS_BY_MOVE = SEATS * _SIZE, _SIZE + 2 * SEATS
_one_set, _set_by_team, _set_by_seat = (stack_array(sets * WORDS) for sets in (1, 2, SEATS))


@kernel
def write_splits(
    games: Array, rows: Array, counts: Array, actions: Array, out: tuple[Array, Array]
) -> None:
    """By table: each seat's split. By move: the split that it leaves, and the replies to it."""
    tables, moves = out
    plays, threats, splits, move = _one_set(), _set_by_team(), _set_by_seat(), 0
    for i in range(len(rows)):
        game = games[rows[i]]
        threats.fill(0)
        for seat in range(SEATS):
            keep_held(LEADS[game.pair_sequences], game.hands[seat], plays)
            for word in range(WORDS):
                threats[WORDS * (not is_red(game, seat)) + word] |= plays[word]
        for steps in range(SEATS):
            seat, row = (game.player + steps) % SEATS, tables[i, steps * _SIZE :]
            against = threats[WORDS * is_red(game, seat) :]
            _write_split(game, game.hands[seat], against, splits[steps * WORDS :], row)
        hand, against = game.hands[game.player], threats[WORDS * is_red(game, game.player) :]
        for _ in range(counts[i]):
            _write_split(game, hand - CARDS[actions[move]], against, plays, moves[move])
            write_replies(game, splits, actions[move], False, moves[move, _SIZE:])
            move += 1


@inlined
def _write_split(game: State, hand: int, against: Array, split: Array, out: Array) -> None:
    """`against` are the plays that the other team holds, and `split` gets the hand's own. An
    ordinary play counts as beatable only by an ordinary one, as any special beats them all."""
    split[:WORDS].fill(0)
    key, beatable = key_of(hand), 0
    while hand:
        play = lowest_play(game, hand, key)
        hand, key = hand - CARDS[play], key - KEY_OF_ACTION[play]
        add_action(split, play)
        ordinary, special = answers_among(game, against, play)
        kind = min(KIND[play], WEAKEST_SPECIAL)
        is_beatable = ordinary or (special and kind == WEAKEST_SPECIAL)
        out[_SPLIT.plays + kind] += 1 / 2
        out[_SPLIT.beatable + kind] += is_beatable / 2
        beatable += is_beatable
        if kind <= PAIR:
            out[_SPLIT.lowest + kind] = max(out[_SPLIT.lowest + kind], 1 - RANK[play] / 12)
            out[_SPLIT.highest + kind] = (RANK[play] + 1) / 12
    for n in range(3):
        out[_SPLIT.beatable_at_most + n] = beatable <= n
