"""A critic for Sasaki that sees all hands, and values each legal move. No policy is given these."""

import numpy as np
import torch
from torch import Tensor, nn

from chinchon_env.core.bits import count
from chinchon_env.core.jit import inlined, kernel, stack_array
from chinchon_env.core.state import WORDS
from chinchon_env.games.sasaki.actions import KIND, LEADS, LENGTH, RANK, keep_held
from chinchon_env.games.sasaki.cards import FACES, SEATS, held, size
from chinchon_env.games.sasaki.plans import key_of, plan
from chinchon_env.games.sasaki.scoring import is_red, stake
from chinchon_env.games.sasaki.state import State

from ...devices import sent
from ...networks.base import Array, layout_of
from ...networks.decisions import Decisions
from ...networks.layers import TwoLayers, dense, output_layer
from .features import MOVE
from .replies import write_replies
from .splits import SPLITS_BY_MOVE, SPLITS_BY_TABLE, write_splits

SEAT = layout_of(
    **dict.fromkeys(("faces", "pairs"), FACES),
    **dict.fromkeys(("cards", "turns", "burden"), 1),
    turns_at_most=4,
    **dict.fromkeys(("red", "opponent", "shown", "first", "second", "owner", "signed_burden"), 1),
)
TRICK = layout_of(phase=5, pair_sequences=3, passes=1, stake=1, lone=1, rank=1, length=1, kind=7)
_SEAT, _TRICK, _SEAT_SIZE = SEAT.starts(), TRICK.starts(), SEAT.size
_TABLE_SIZE, _REPLIES_SIZE = SEATS * SEAT.size + TRICK.size, 3 * SEATS
_sets_of_plays = stack_array(SEATS * WORDS)


class OpenHandsCritic(nn.Module):
    """It needs `move_scorer`'s features, and the columns that `show_hands` adds."""

    def __init__(self, width: int, move_width: int, unit: float, splits: bool = False) -> None:
        super().__init__()
        table_size, replies_size = _sizes(splits)
        self.context, self.advice = TwoLayers(table_size, width), nn.Linear(width, move_width)
        self.move_in = nn.Linear(MOVE.size + replies_size, move_width, bias=False)
        self.by_table, self.by_move = output_layer(width, 1), output_layer(move_width, 1)
        self.unit = unit

    def forward(self, batch: Decisions, choice: Tensor | None = None) -> Tensor:
        """The mover's expected reward after each of the [m] moves, or after each [n] `choice`."""
        context = self.context(batch["table"])
        scale = self.unit * batch["obs.stake"] * batch["share"].abs()
        by_table = [dense(self.advice, context), self.by_table(context).float(), scale]
        by_move = [batch.moves["obs.moves"], batch.moves["replies"]]
        if choice is None:
            by_table = [part.index_select(0, batch.rows) for part in by_table]
        else:
            by_move = [part.index_select(0, batch.starts + choice) for part in by_move]
        advice, values, scale = by_table
        hidden = dense(self.move_in, torch.cat(by_move, 1), advice, relu=True)
        return (values + self.by_move(hidden))[:, 0] * scale


def _sizes(splits: bool) -> tuple[int, int]:
    return _TABLE_SIZE + splits * SPLITS_BY_TABLE, _REPLIES_SIZE + splits * SPLITS_BY_MOVE


def show_hands(batch: Decisions, games: Array, splits: bool = False) -> None:
    """Add what the critic reads to `batch`, whose decisions are now due in some of `games`.

    Every reward is a multiple of what each seat without a red ten pays. The column `share` has the
    mover's: -1 for such a seat, 1 for a red partner, and 3 for a lone player.
    """
    table_size, replies_size = _sizes(splits)
    tables, shares = np.zeros((len(batch), table_size), "f4"), np.empty(len(batch), "f4")
    replies = np.zeros((len(batch.rows), replies_size), "f4")
    given = torch.cat([batch["slot"] // SEATS, batch["legal"], batch.moves["action"]])
    rows, counts, actions = np.split(given.cpu().numpy(), [len(batch), 2 * len(batch)])
    _write_all(games, rows, counts, actions, (tables, shares, replies))
    if splits:  # a dummy's move may be of cards that are not held
        rooms = tables[:, _TABLE_SIZE:], replies[:, _REPLIES_SIZE:]
        write_splits(games, rows[: batch.real[0]], counts, actions, rooms)
    made = [torch.from_numpy(each) for each in (tables, shares, replies)]
    batch["table"], batch["share"], batch.moves["replies"] = sent(made, batch.device)


@kernel
def _write_all(
    games: Array, rows: Array, counts: Array, actions: Array, out: tuple[Array, Array, Array]
) -> None:
    tables, shares, replies = out
    leads, move = _sets_of_plays(), 0
    for i in range(len(rows)):
        game = games[rows[i]]
        shares[i] = -1 if not is_red(game, game.player) else 3 if count(game.reds) == 1 else 1
        for steps in range(SEATS):
            seat = (game.player + steps) % SEATS
            _write_seat(game, seat, tables[i, steps * _SEAT_SIZE :])
            keep_held(LEADS[game.pair_sequences], game.hands[seat], leads[steps * WORDS :])
        _write_trick(game, tables[i, SEATS * _SEAT_SIZE :])
        for _ in range(counts[i]):
            write_replies(game, leads, actions[move], True, replies[move])
            move += 1


@inlined
def _write_seat(game: State, seat: int, out: Array) -> None:
    hand, is_opponent = game.hands[seat], is_red(game, seat) != is_red(game, game.player)
    for face in range(FACES):
        out[_SEAT.faces + face] = min(held(hand, face), 1)
        out[_SEAT.pairs + face] = held(hand, face) // 2
    burden, turns = plan(game, key_of(hand))
    out[_SEAT.cards], out[_SEAT.turns], out[_SEAT.burden] = size(hand) / 8, turns / 4, burden / 20
    for n in range(4):
        out[_SEAT.turns_at_most + n] = turns <= n
    out[_SEAT.red], out[_SEAT.opponent] = is_red(game, seat), is_opponent
    out[_SEAT.shown], out[_SEAT.owner] = game.shown >> seat & 1, game.owner == seat
    out[_SEAT.first], out[_SEAT.second] = game.outcome[seat] == 1, game.outcome[seat] == 2
    out[_SEAT.signed_burden] = -out[_SEAT.burden] if is_opponent else out[_SEAT.burden]


@inlined
def _write_trick(game: State, out: Array) -> None:
    out[_TRICK.phase + game.phase] = out[_TRICK.pair_sequences + game.pair_sequences] = 1
    out[_TRICK.passes], out[_TRICK.stake] = game.passes / 2, stake(game) / 2
    out[_TRICK.lone] = count(game.reds) == 1
    play = game.to_beat
    if play >= 0:
        out[_TRICK.rank], out[_TRICK.length] = RANK[play] / 12, LENGTH[play] / 6
        out[_TRICK.kind + KIND[play]] = 1
