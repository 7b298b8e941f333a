"""Many games of one kind, any of which can be dealt, moved or observed.

Every adapter and runner stands on this class. It is internal: `rows` (an int64 array that picks
games) and `seats` are trusted, and only actions are checked.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from .core.history import LOG_DTYPE
from .core.state import unpack_move
from .errors import IllegalActionError, InputError, brief
from .spec.checks import MAX_EPISODE, one_of
from .spec.game import Game, View
from .spec.options import Options

Array = np.ndarray


class Observations(NamedTuple):
    """What one seat of each picked game sees."""

    seats: Array
    observation: Array
    action_mask: Array


class Outcomes(NamedTuple):
    """What a move brought in each picked game. Rewards and outcome are 0 unless it is done."""

    rewards: Array
    done: Array
    outcome: Array


def pays_deals(rewards: Any) -> bool:
    """Whether an adapter's argument `rewards` asks for those of `Simulator.pay`."""
    return one_of("rewards", rewards, ("final", "deal")) == "deal"


class Simulator:
    """`states` has one record a game, and `logs` the public moves of its deal."""

    def __init__(self, game: Game, options: Sequence[Options], count: int) -> None:
        """`count` games, not yet dealt, that take their rules from `options` in rotation."""
        self.game, self.options = game, tuple(options)
        self.seats = max(rules.seats for rules in options)
        self.all = np.arange(count, dtype=np.int64)
        self._most_secret = min(options, key=lambda rules: rules.shows_hands)
        blanks = np.zeros(len(options), game.dtype)
        for blank, rules in zip(blanks.view(np.recarray), options, strict=True):
            blank.seats, blank.forfeit, blank.over = rules.seats, rules.forfeit, True
            game.configure(blank, rules)
        self.states = blanks[self.all % len(options)]
        self.logs = np.zeros((count, max(rules.longest_deal for rules in options)), LOG_DTYPE)
        self.is_dealt = False

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved)
        # Numba knows a dtype by its identity, and an unpickled array may be read-only.
        self.states = self.states.astype(self.game.dtype)
        self.logs, self.all = self.logs.copy(), self.all.copy()

    def start(self, rows: Array, seeds: Array | int, episodes: Array | int) -> None:
        """Deal these episodes of these seeds."""
        self.states["seed"][rows] = seeds
        self.states["episode"][rows] = episodes
        self.game.kernels.start(self.states, rows)
        self.is_dealt = True

    def start_next(self, rows: Array) -> None:
        """Deal the next episode of each game's seed."""
        episodes = (self.states["episode"][rows] + 1) & MAX_EPISODE
        self.start(rows, self.states["seed"][rows], episodes)

    def start_with(self, row: int, seed: int, episode: int, deal: Mapping[str, Any]) -> None:
        """Begin an episode whose first deal is chosen. A bad deal changes nothing."""
        if self.game.set_deal is None:
            raise InputError(f"{self.game.name} has no chosen deals")
        trial = self.states[row : row + 1].copy()
        trial["seed"], trial["episode"] = seed, episode
        self.game.kernels.start(trial, self.all[:1])
        self.game.set_deal(trial, deal)
        self.states[row], self.is_dealt = trial[0], True

    def require_deal(self) -> None:
        """Raise if no game has been dealt."""
        if not self.is_dealt:
            raise RuntimeError("no cards have been dealt: call reset() first")

    def first_illegal(self, rows: Array, actions: Array) -> int | None:
        """The position of the first of the int64 `actions` that is not legal."""
        position = self.game.kernels.first_illegal(self.states, rows, actions)
        return None if position < 0 else position

    def refusal(self, row: int, action: Any, where: str = "") -> IllegalActionError:
        """The error for an illegal action, which lists the legal ones."""
        names = self.game.actions
        is_number = isinstance(action, int | np.integer) and not isinstance(action, bool)
        named = brief(int(action) if is_number else action)
        if is_number and 0 <= action < len(names):
            named += f" ({names[action]})"
        legal = ", ".join(f"{a} ({names[a]})" for a in self.legal(row))
        player = self.states["player"][row]
        return IllegalActionError(
            f"action {named} is not legal for player_{player}{where}; legal actions: {legal}"
        )

    def advance(
        self,
        rows: Array,
        actions: Array,
        *,
        restart: bool = False,
        skip_forced: bool = False,
        out: Outcomes | None = None,
    ) -> Outcomes:
        """Make one move in each game, from int64 `actions`. An illegal one forfeits.

        With `restart`, a game that ends goes on to its next episode. With `skip_forced`, the
        moves that follow are made too, for as long as only one is legal.
        """
        out = out or self.new_outcomes(len(rows))
        self.game.kernels.advance(self.states, self.logs, rows, actions, restart, skip_forced, *out)
        return out

    def observe(
        self, rows: Array, seats: Array | int = -1, out: Observations | None = None
    ) -> Observations:
        """What `seats` see; by default, the seats that are to act."""
        self.require_deal()
        out = out or self.new_observations(len(rows))
        out.seats[:] = seats
        self.game.kernels.observe(self.states, rows, *out)
        return out

    def new_outcomes(self, count: int) -> Outcomes:
        """Unset arrays for `count` games."""
        by_seat = (count, self.seats)
        return Outcomes(np.empty(by_seat, "f4"), np.empty(count, bool), np.empty(by_seat, "i8"))

    def new_observations(self, count: int) -> Observations:
        """Unset arrays for `count` games."""
        observation = np.empty((count, self.game.observation.size), np.float32)
        mask = np.empty((count, len(self.game.actions)), np.int8)
        return Observations(np.empty(count, np.int64), observation, mask)

    def global_state(self, rows: Array) -> Array:
        """[rows, state size] float32: the full-information vectors."""
        self.require_deal()
        out = np.zeros((len(rows), self.game.state.size), np.float32)
        self.game.kernels.global_state(self.states, rows, out)
        return out

    def extra(self, name: str, rows: Array, seats: Array) -> Array:
        """One of the extras that all its games offer, as `seats` see it."""
        self.require_deal()
        game, kernels = self.game, self.game.kernels
        shape = (len(rows), *game.extras_under(self._most_secret)[name].shape)
        if name == "history":
            kernels.history(self.states, self.logs, rows, seats, out := np.full(shape, -1, "i2"))
        elif name == "house":
            kernels.house(self.states, rows, seats, out := np.zeros(shape, np.float32))
        else:
            spare, hand = np.empty(game.observation.size, "f4"), game.observation.blocks["hand"]
            out = np.zeros((len(rows), self.seats - 1, *hand.shape), np.float32)
            kernels.hands(self.states, rows, seats, spare, hand.slice.start, out)
        return out

    def extras(self, names: Sequence[str], rows: Array, seats: Array) -> dict[str, Array]:
        """Each of the extras `names`, as `seats` see it."""
        return {name: self.extra(name, rows, seats) for name in names}

    def select(self, rows: Array) -> Self:
        """Exact copies of some games, which must all have the same rules."""
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        other.states, other.logs = self.states[rows], self.logs[rows]
        other.all = np.arange(len(rows), dtype=np.int64)
        return other

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Copies of all the games of `parts`, which must have the same rules."""
        whole = parts[0].select(parts[0].all[:0])
        whole.states = np.concatenate([part.states for part in parts], dtype=whole.game.dtype)
        whole.logs = np.concatenate([part.logs for part in parts])
        whole.all = np.arange(len(whole.states), dtype=np.int64)
        return whole

    def potential(self, rows: Array) -> Array:
        """Each seat's likely final reward, from the scores alone; where over, the reward."""
        out = np.zeros((len(rows), self.seats))
        self.game.kernels.potential(self.states, rows, out)
        over = self.states["over"][rows]
        out[over] = self.states["rewards"][rows[over], : self.seats]
        return out

    def pay(self, rows: Array) -> Array:
        """[rows, seats]: the change in each seat's potential since the last call.

        The first deal pays the whole potential, so that an episode's payments add up to its reward.
        """
        self.game.kernels.pay(self.states, rows, out := np.zeros((len(rows), self.seats)))
        return out

    def state(self, row: int) -> Any:
        """One game's record, whose fields read and write as attributes."""
        return self.states.view(np.recarray)[row]

    def masks(self, rows: Array) -> Array:
        """[rows, 256] uint8: 1 for each action that is legal. It builds no observation."""
        words = self.states["legal"][rows].astype("<i8")
        return np.unpackbits(words.view(np.uint8), axis=-1, bitorder="little")

    def legal(self, row: Any) -> list[int]:
        """The legal actions in one game, in order."""
        return self.masks(row).nonzero()[0].tolist()

    def view(self, row: int, seat: int) -> View:
        """What a seat knows of one game, as JSON-ready data."""
        state, names = self.state(row), self.game.actions
        log = self.logs[row, : state.moves].tolist()
        history = [[mover, names[action]] for mover, action in map(unpack_move, log)]
        view = {"seat": seat, **self.game.view(state, seat, history)}
        to_act = seat == state.player and not state.over
        if not to_act:
            view["phase"] = "over" if state.over else "wait"
        view["legal"] = [names[action] for action in self.legal(row)] if to_act else []
        view["history"] = history
        rules = self.options[row % len(self.options)]
        if rules.shows_hands:
            view["hands"] = [self.game.view(state, s, history)["hand"] for s in range(state.seats)]
        return view | {"rules": rules.as_dict()}
