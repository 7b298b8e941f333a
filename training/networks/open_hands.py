"""A critic for Sasaki that sees all hands, and values each legal move. No policy is given these."""

import numpy as np
import torch
from torch import Tensor, nn

from chinchon_env.core.bits import count
from chinchon_env.core.jit import inlined, kernel, stack_array
from chinchon_env.core.state import WORDS
from chinchon_env.games.sasaki.actions import (
    ANSWERS,
    KICK,
    KIND,
    LEADS,
    LENGTH,
    RANK,
    WEAKEST_SPECIAL,
    as_words,
    keep_held,
)
from chinchon_env.games.sasaki.cards import FACES, RANK_BITS, SEATS, held, size
from chinchon_env.games.sasaki.plans import key_of, plan
from chinchon_env.games.sasaki.scoring import is_red, stake
from chinchon_env.games.sasaki.state import State

from .base import Array, output_layer, two_layers
from .decisions import Decisions
from .move_features import MOVE_SIZE

_SEAT_SIZE, _REPLIES_SIZE = 2 * FACES + 14, 3 * SEATS
_TABLE_SIZE = SEATS * _SEAT_SIZE + 20
_ORDINARY = as_words(KIND < WEAKEST_SPECIAL)
_sets_of_plays = stack_array(SEATS * WORDS)


class OpenHandsCritic(nn.Module):
    """It needs `move_scorer`'s features, and the columns that `show_hands` adds."""

    def __init__(self, width: int, move_width: int, unit: float) -> None:
        super().__init__()
        self.context, self.advice = two_layers(_TABLE_SIZE, width), nn.Linear(width, move_width)
        self.move_in = nn.Linear(MOVE_SIZE + _REPLIES_SIZE, move_width, bias=False)
        self.by_table, self.by_move = output_layer(width, 1), output_layer(move_width, 1)
        self.unit = unit

    def forward(self, batch: Decisions, choice: Tensor | None = None) -> Tensor:
        """The mover's expected reward after each of the [m] moves, or after each [n] `choice`."""
        context = self.context(batch["table"])
        scale = self.unit * batch["obs.stake"] * batch["share"].abs()
        by_table = [self.advice(context), self.by_table(context), scale]
        by_move = [batch.moves["obs.moves"], batch.moves["replies"]]
        if choice is None:
            by_table = [part.index_select(0, batch.rows) for part in by_table]
        else:
            by_move = [part.index_select(0, batch.starts + choice) for part in by_move]
        advice, values, scale = by_table
        hidden = advice.addmm(torch.cat(by_move, 1), self.move_in.weight.T).relu_()
        return (values + self.by_move(hidden))[:, 0] * scale


def show_hands(batch: Decisions, games: Array) -> None:
    """Add what the critic reads to `batch`, whose decisions are now due in some of `games`.

    Every reward is a multiple of what each seat without a red ten pays. The column `share` has the
    mover's: -1 for such a seat, 1 for a red partner, and 3 for a lone player.
    """
    tables, shares = np.zeros((len(batch), _TABLE_SIZE), "f4"), np.empty(len(batch), "f4")
    replies = np.zeros((len(batch.rows), _REPLIES_SIZE), "f4")
    given = (batch["slot"] // SEATS, batch["legal"], batch.moves["action"])
    rows, counts, actions = (each.cpu().numpy() for each in given)
    _write_all(games, rows, counts, actions, tables, shares, replies)
    batch["table"], batch["share"] = tables, shares
    batch.moves["replies"] = torch.as_tensor(replies, device=batch.device)


@kernel
def _write_all(
    games: Array,
    rows: Array,
    counts: Array,
    actions: Array,
    tables: Array,
    shares: Array,
    replies: Array,
) -> None:
    plays, move = _sets_of_plays(), 0
    for i in range(len(rows)):
        game = games[rows[i]]
        shares[i] = -1 if not is_red(game, game.player) else 3 if count(game.reds) == 1 else 1
        for steps in range(SEATS):
            seat = (game.player + steps) % SEATS
            _write_seat(game, seat, tables[i, steps * _SEAT_SIZE :])
            keep_held(LEADS[game.pair_sequences], game.hands[seat], plays[steps * WORDS :])
        _write_trick(game, tables[i, SEATS * _SEAT_SIZE :])
        for _ in range(counts[i]):
            _write_replies(game, plays, actions[move], replies[move])
            move += 1


@inlined
def _write_seat(game: State, seat: int, out: Array) -> None:
    hand, is_opponent = game.hands[seat], is_red(game, seat) != is_red(game, game.player)
    for face in range(FACES):
        out[face], out[FACES + face] = min(held(hand, face), 1), held(hand, face) // 2
    (burden, plays), rest = plan(game, key_of(hand)), out[2 * FACES :]
    rest[0], rest[1], rest[2] = size(hand) / 8, plays / 4, burden / 20
    for n in range(4):
        rest[3 + n] = plays <= n
    rest[7], rest[8], rest[9] = is_red(game, seat), is_opponent, game.shown >> seat & 1
    rest[10], rest[11] = game.outcome[seat] == 1, game.outcome[seat] == 2
    rest[12], rest[13] = game.owner == seat, -rest[2] if is_opponent else rest[2]


@inlined
def _write_trick(game: State, out: Array) -> None:
    out[game.phase] = out[5 + game.pair_sequences] = 1
    out[8], out[9], out[10] = game.passes / 2, stake(game) / 2, count(game.reds) == 1
    if game.to_beat >= 0:
        out[11], out[12] = RANK[game.to_beat] / 12, LENGTH[game.to_beat] / 6
        out[13 + KIND[game.to_beat]] = 1


@inlined
def _write_replies(game: State, plays: Array, action: int, out: Array) -> None:
    """Whether what `action` leaves to be beaten can be met by an ordinary play, a special or a
    kick: first by any opponent, then by each other seat. `plays` are each seat's possible leads."""
    standing = action if action < KICK else game.to_beat
    for steps in range(1, SEATS if standing >= 0 else 1):
        seat, own = (game.player + steps) % SEATS, out[3 * steps :]
        ordinary = special = 0
        for word in range(WORDS):
            answers = ANSWERS[game.pair_sequences, standing, word] & plays[steps * WORDS + word]
            ordinary |= answers & _ORDINARY[word]
            special |= answers & ~_ORDINARY[word]
        own[0], own[1] = ordinary != 0, special != 0
        is_single = action < KICK and LENGTH[action] == 1
        own[2] = is_single and size(game.hands[seat] & RANK_BITS[RANK[action]]) > 1
        for kind in range(3 * (is_red(game, seat) != is_red(game, game.player))):
            out[kind] = max(out[kind], own[kind])
