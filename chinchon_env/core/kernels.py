"""The loops that run a game's compiled rules, written once for all games.

They trust their arguments, bar the actions; `Simulator` and the adapters are what users reach.
"""

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from .chance import open_stream
from .history import CARD_SHIFT, draws_in_secret, history_kernels
from .jit import compiled, inlined, kernel
from .prefetch import prefetch
from .state import (
    WORDS,
    BaseState,
    count_legal,
    finish,
    is_legal,
    mark,
    nth_legal,
    pack_move,
    seat_after,
    seats_seen_by,
)

Array = np.ndarray
ILLEGAL, OVER = -2, -1
EXTERNAL = -1
"""In a line-up, a seat whose moves come from outside."""
S = TypeVar("S", bound=BaseState)
_BYTES_OFTEN_READ = 640  # at the start of a state


@compiled
def no_potential(game: BaseState, out: Array) -> None:
    """The potential in a game whose episode is one deal."""


@compiled
def no_hints(game: BaseState, seat: int, out: Array) -> None:
    """For a game whose observation has none."""


class Engine(NamedTuple, Generic[S]):
    """A game's `@compiled` functions. Those that fill `out` find it zeroed."""

    begin: Callable[[S], None]
    """Deal a new episode, after `open_deal`, and `ask` for its first decision."""
    apply: Callable[[S, int], None]
    """Make a legal move; then `ask` for the next decision, or set rewards and `finish`."""
    is_public: Callable[[int], bool]
    """Whether the other seats see this action."""
    observe: Callable[[S, int, Array], None]
    """Write what a seat knows."""
    global_state: Callable[[S, Array], None]
    """Write the full-information state."""
    redeal: Callable[[S], None] | None = None
    """Deal afresh, from `game.rng`, all that the seat to act has not seen."""
    deal_around: Callable[[S, Array], bool] | None = None
    """Give the other seats the cards of the extra `hands`, and deal afresh what is still unseen.
    False if they cannot hold those."""
    potential: Callable[[S, Array], None] = no_potential
    """Estimate each seat's final reward from the score alone, for potential-based shaping."""
    draws_openly: Callable[[int], bool] = draws_in_secret
    """Whether all seats see the card that this action leaves in `game.drawn`."""
    observe_house: Callable[[S, int, Array], None] | None = None
    """Write the extra `house`, for a seat."""
    add_hints: Callable[[S, int, Array], None] = no_hints
    """Complete what `observe` wrote with the `hint_*` blocks."""


@compiled
def _clear(game: BaseState) -> None:
    game.over = False
    game.deals = game.absent = 0
    game.starts += 1
    for seat in range(game.seats):
        game.rewards[seat] = game.paid[seat] = game.outcome[seat] = 0
        game.tally[seat].fill(0)


@compiled
def _forfeit(game: BaseState) -> None:
    game.rewards[game.player] = game.forfeit
    finish(game)


@compiled
def _write_mask(game: BaseState, seat: int, mask: Array) -> None:
    mask.fill(0)
    if seat == game.player:
        for word in range(WORDS):
            mark(mask, 64 * word, game.legal[word])


@inlined
def _prefetch_game(games: Array, rows: Array, i: int) -> None:
    if i < len(rows):
        prefetch(games, rows[i], 0, _BYTES_OFTEN_READ)


@inlined
def _prefetch_log(games: Array, logs: Array, rows: Array, i: int) -> None:
    if i < len(rows):
        end = games[rows[i]].moves * logs.itemsize
        prefetch(logs, rows[i], end, end + 1)


class Kernels:
    """One game's entry points. `rows` picks games; other arrays have one row for each pick."""

    def __init__(self, engine: Engine) -> None:
        begin, apply, is_public, observe, global_state, redeal, deal_around, potential, *_ = engine
        house, add_hints = engine.observe_house, engine.add_hints

        @inlined
        def make_move(game: BaseState, log: Array, action: int) -> None:
            is_seen, place, move = is_public(action), game.moves, pack_move(game.player, action)
            if is_seen:
                game.moves, game.drawn = place + 1, -1
                game.public_moves += 1
            apply(game, action)
            if is_seen:
                log[place] = move | (game.drawn + 1) << CARD_SHIFT

        @kernel
        def start(games: Array, rows: Array) -> None:
            for row in rows:
                _clear(games[row])
                begin(games[row])

        @kernel
        def first_illegal(games: Array, rows: Array, actions: Array) -> int:
            for i in range(len(rows)):
                if not (games[rows[i]].over or is_legal(games[rows[i]], actions[i])):
                    return i
            return -1

        @kernel
        def advance(
            games: Array,
            logs: Array,
            rows: Array,
            actions: Array,
            restart: bool,
            skip_forced: bool,
            rewards: Array,
            done: Array,
            outcome: Array,
        ) -> None:
            for i in range(len(rows)):
                _prefetch_game(games, rows, i + 4)
                _prefetch_log(games, logs, rows, i + 2)
                game, action = games[rows[i]], actions[i]
                if not game.over and not is_legal(game, action):
                    _forfeit(game)
                while not game.over:
                    make_move(game, logs[rows[i]], action)
                    if not skip_forced or count_legal(game) != 1:
                        break
                    action = nth_legal(game, 0)
                done[i] = game.over
                for seat in range(rewards.shape[1]):
                    rewards[i, seat] = game.rewards[seat] if game.over else 0
                    outcome[i, seat] = game.outcome[seat] if game.over else 0
                if game.over and restart:
                    game.episode += 1
                    _clear(game)
                    begin(game)

        @kernel
        def to_decision(
            games: Array, logs: Array, rows: Array, lineup: Array, asked: Array, out: Array
        ) -> int:
            """Make the forced moves of players that are not `asked` at those. Write the rows in
            which a player must then decide, and give their number."""
            count = 0
            for row in rows:
                game = games[row]
                while not game.over and lineup[row, game.player] != EXTERNAL:
                    if asked[lineup[row, game.player]] or count_legal(game) > 1:
                        out[count] = row
                        count += 1
                        break
                    make_move(game, logs[row], nth_legal(game, 0))
            return count

        @kernel
        def observe_all(games: Array, rows: Array, seats: Array, out: Array, masks: Array) -> None:
            """A negative seat stands for the seat to act, and is replaced by it."""
            width = out.strides[0]
            for i in range(len(rows)):
                _prefetch_game(games, rows, i + 1)
                prefetch(masks, i + 1, 0, masks.strides[0])
                game = games[rows[i]]
                if seats[i] < 0:
                    seats[i] = game.player
                out[i].fill(0)
                prefetch(out, i + 1, 0, width // 2)  # all at once, it would fill the CPU's queue
                observe(game, seats[i], out[i])
                prefetch(out, i + 1, width // 2, width)
                add_hints(game, seats[i], out[i])
                _write_mask(game, seats[i], masks[i])

        @kernel
        def advance_one(games: Array, logs: Array, action: int, may_forfeit: bool) -> int:
            """Gives the seat to act, OVER or ILLEGAL. Few arguments make a quick call."""
            game = games[0]
            if is_legal(game, action):
                make_move(game, logs[0], action)
            elif may_forfeit:
                _forfeit(game)
            else:
                return ILLEGAL
            return OVER if game.over else game.player

        @kernel
        def observe_one(games: Array, seat: int, zeros: Array, mask: Array) -> None:
            observe(games[0], seat, zeros)
            add_hints(games[0], seat, zeros)
            _write_mask(games[0], seat, mask)

        @kernel
        def global_states(games: Array, rows: Array, zeros: Array) -> None:
            for i in range(len(rows)):
                global_state(games[rows[i]], zeros[i])

        @kernel
        def estimate(games: Array, rows: Array, zeros: Array) -> None:
            for i in range(len(rows)):
                potential(games[rows[i]], zeros[i])

        @kernel
        def pay(games: Array, rows: Array, zeros: Array) -> None:
            for i in range(len(rows)):
                game = games[rows[i]]
                if game.deals and not game.over:
                    potential(game, zeros[i])
                for seat in range(game.seats):
                    worth = game.rewards[seat] if game.over else zeros[i, seat]
                    zeros[i, seat], game.paid[seat] = worth - game.paid[seat], worth

        @kernel
        def write_house(games: Array, rows: Array, seats: Array, zeros: Array) -> None:
            for i in range(len(rows)):
                house(games[rows[i]], seats[i], zeros[i])  # type: ignore[misc]

        @kernel
        def write_hands(
            games: Array, rows: Array, seats: Array, spare: Array, start: int, zeros: Array
        ) -> None:
            """Each is the block at `start` of its holder's own vector, made in `spare`."""
            for i in range(len(rows)):
                game = games[rows[i]]
                for steps in range(1, seats_seen_by(game, seats[i])):
                    spare.fill(0)
                    observe(game, seat_after(game, seats[i], steps), spare)
                    for place in range(zeros.shape[2]):
                        zeros[i, steps - 1, place] = spare[start + place]

        @kernel
        def keep_hands(games: Array, hands: Array) -> int:
            """Each row of `hands` is for an equal share of the games. Gives the first row that
            does not fit them, or -1."""
            for i in range(len(games)):
                row = i // (len(games) // len(hands))
                open_stream(games[i])
                is_whole = hands.shape[1] >= seats_seen_by(games[i], games[i].player) - 1
                if not (is_whole and deal_around(games[i], hands[row])):  # type: ignore[misc]
                    return row
            return -1

        @kernel
        def resample(games: Array) -> None:
            open_stream(games[0])
            redeal(games[0])  # type: ignore[misc]

        self.start, self.first_illegal, self.advance = start, first_illegal, advance
        self.observe, self.advance_one, self.observe_one = observe_all, advance_one, observe_one
        self.global_state, self.potential, self.resample = global_states, estimate, resample
        self.to_decision, self.house, self.pay = to_decision, write_house, pay
        self.hands, self.keep_hands = write_hands, keep_hands
        self.history, self.forget_secret_draws = history_kernels(engine.draws_openly)
