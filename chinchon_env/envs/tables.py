"""Steps in which every seat acts at once, for `parallel_env` and `parallel_batch`.

Every seat sees each step go by, so a step may exist only for reasons that are public. The engine
therefore asks blind: it stops wherever a seat might kick, stab or lay off, whether or not one can.
If none can, all seats wait, and the refusal is made for them. An offer that the rules make to
several seats in turn is one step: each is shown the game as it will be if those before it decline.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box

from chinchon_env.core.bits import lowest
from chinchon_env.core.jit import compiled, kernel
from chinchon_env.core.layout import Block
from chinchon_env.core.prefetch import prefetch
from chinchon_env.core.state import (
    MAX_SEATS,
    WORDS,
    BaseState,
    count_legal,
    is_legal,
    mark,
    nth_legal,
)
from chinchon_env.errors import IllegalActionError, brief
from chinchon_env.simulator import Simulator
from chinchon_env.spec import checks
from chinchon_env.spec.game import Game
from chinchon_env.spec.info import GameInfo

Array = np.ndarray
WAIT = "wait"
NOBODY = NO_ACTION = -1


class AllSeats(GameInfo):
    """What `parallel_env` and `parallel_batch` share. Their last action is `wait`."""

    _simulator: Simulator
    state_space: Box

    def _ask_all_seats(self, state_with_seat: bool) -> None:
        self._simulator.states["asks_blind"] = True
        self._state_with_seat = checks.one_of("state_with_seat", state_with_seat, (True, False))
        space, more = self._game.state.space(), (0, MAX_SEATS * self._state_with_seat)
        low, high = np.pad(space.low, more), np.pad(space.high, more, constant_values=1)
        self.state_space = Box(low, high, dtype=np.float32)

    @property
    def action_features(self) -> Array:
        """An [actions, k] array that describes each action. The row of `wait` is all zero."""
        return np.pad(super().action_features, [(0, 1), (0, 0)])

    @property
    def state_layout(self) -> dict[str, Block]:
        """The blocks of `state()`, by name."""
        start = self._game.state.size
        doc = "1 for the seat from which the other blocks are counted"
        seat = Block(slice(start, start + MAX_SEATS), (MAX_SEATS,), doc, 0, 1)
        return super().state_layout | ({"seat": seat} if self._state_with_seat else {})

    def action_name(self, action: int) -> str:
        """An action's name, such as "close:7o" or "wait".

        Args:
            action: its number.
        """
        action = checks.whole("an action", action, 0, wait := len(self._game.actions))
        return WAIT if action == wait else super().action_name(action)

    def action_id(self, name: str) -> int:
        """An action's number.

        Args:
            name: as `action_name` gives it, in any letter case.
        """
        is_wait = isinstance(name, str) and name.strip().lower() == WAIT
        return len(self._game.actions) if is_wait else super().action_id(name)

    def _states(self) -> Array:
        states = self._simulator.global_state(self._simulator.all)
        if not self._state_with_seat:
            return states
        return np.hstack([states, self._simulator.states["player"][:, None] == range(MAX_SEATS)])

    def _extra_of_all(self, name: str) -> Array:
        """[games, seats, ...]."""
        simulator, shape = self._simulator, (len(self._simulator.all), self._simulator.seats)
        rows = simulator.extra(name, *np.indices(shape, np.int64).reshape(2, -1))
        return rows.reshape(*shape, *rows.shape[1:])

    def _spare(self) -> Array:
        """One state to work in, which no other thread has."""
        return np.empty(1, self._game.dtype)

    def _write_tables(self, states: Array, vectors: Array, masks: Array) -> None:
        """Write what every seat of these games sees, and may do."""
        _kernels(self._game).observe(states, self._spare(), vectors, masks)

    def _resolve(self, actions: Array, may_forfeit: bool, moves: Array) -> int:
        """Reduce [games, seats] int64 `actions` to the one move that is left to make in each game.

        Offers that are declined before it are declined now. With `may_forfeit`, the lowest seat
        with an illegal action gets the move `NO_ACTION`.

        Returns:
            `NOBODY`; or, with no game changed, the place of the first illegal action.
        """
        states, spare = self._simulator.states, self._spare()
        return _kernels(self._game).resolve(states, spare, actions, may_forfeit, moves)

    def _refusal(self, row: int, seat: int, action: int | None, where: str = "") -> Exception:
        """The error for a seat's illegal or missing action, which lists the legal ones."""
        names, who = [*self._game.actions, WAIT], f"player_{seat}{where}"
        masks = np.empty((1, self._simulator.seats, len(names)), np.int8)
        vectors = np.empty((*masks.shape[:2], self._game.observation.size), np.float32)
        self._write_tables(self._simulator.states[row : row + 1], vectors, masks)
        named = [f"{number} ({name})" for number, name in enumerate(names)]
        legal = ", ".join(named[number] for number in masks[0, seat].nonzero()[0])
        if action is None:
            return IllegalActionError(f"no action was given for {who}; legal actions: {legal}")
        given = named[action] if 0 <= action < len(names) else brief(action)
        return IllegalActionError(f"action {given} is not legal for {who}; legal actions: {legal}")

    def _position_of(self, seat: int | None) -> Simulator:
        """A copy of the first game, in which a seat is to act just if it decides in this step."""
        position = self._simulator.select(self._simulator.all[:1])
        seat = NOBODY if seat is None else seat
        _kernels(self._game).turn_to(position.states, self._spare(), seat)
        return position


class _Kernels(NamedTuple):
    """Each takes the games, and then a `spare` array of one state to work in."""

    observe: Callable[..., None]
    resolve: Callable[..., int]
    turn_to: Callable[..., None]


def _offer_passer(game: Game, decline: int) -> Callable[[Any], bool]:
    """A function that declines an offer which several seats may get, and says if another does."""
    apply, offers = game.engine.apply, tuple(map(game.action_id, game.asked_together))

    @compiled
    def passes_on(state: BaseState) -> bool:
        for offer in offers:
            if is_legal(state, offer):
                apply(state, decline)
                return is_legal(state, offer)
        return False

    return passes_on if offers else compiled(lambda state: False)


@cache
def _kernels(game: Game) -> _Kernels:
    observe, add_hints, is_public = (
        game.engine.observe,
        game.engine.add_hints,
        game.engine.is_public,
    )
    wait = len(game.actions)
    decline = next((action for action in range(wait) if not is_public(action)), NO_ACTION)
    passes_on = _offer_passer(game, decline)

    @compiled
    def has_decision(state: BaseState) -> bool:
        return not state.over and (count_legal(state) > 1 or is_public(nth_legal(state, 0)))

    @compiled
    def show(state: BaseState, seat: int, vectors: Array, masks: Array, row: int) -> None:
        """Writing is most of the work, so it fetches the next game's place as it goes."""
        vector, mask, width = vectors[row, seat], masks[row, seat], vectors.strides[1]
        vector.fill(0)
        prefetch(vectors, row + 1, seat * width, seat * width + width // 2)
        observe(state, seat, vector)
        prefetch(vectors, row + 1, seat * width + width // 2, (seat + 1) * width)
        add_hints(state, seat, vector)
        prefetch(masks, row + 1, seat * len(mask), (seat + 1) * len(mask))
        mask.fill(0)
        mask[wait] = seat != state.player
        for word in range(WORDS if seat == state.player else 0):
            mark(mask, 64 * word, state.legal[word])

    @kernel
    def observe_tables(games: Array, spare: Array, vectors: Array, masks: Array) -> None:
        for row in range(len(games)):
            spare[0] = games[row]
            state = spare[0]
            state.player = state.player if has_decision(state) else NOBODY
            for seat in range(vectors.shape[1]):
                show(state, seat, vectors, masks, row)
            while passes_on(state):
                show(state, state.player, vectors, masks, row)

    @compiled
    def offender(state: BaseState, actions: Array) -> int:
        """The lowest seat with an illegal action. It spoils the state."""
        faults, is_asked = 0, has_decision(state)
        for seat in range(len(actions)):
            faults |= int(actions[seat] != wait and not state.over) << seat
        while is_asked:
            faults &= ~(1 << state.player)
            faults |= int(not is_legal(state, actions[state.player])) << state.player
            is_asked = passes_on(state)
        return lowest(faults) if faults else NOBODY

    @kernel
    def resolve(games: Array, spare: Array, actions: Array, may_forfeit: bool, moves: Array) -> int:
        for row in range(len(games)):
            spare[0] = games[row]
            moves[row] = offender(spare[0], actions[row])
            if moves[row] != NOBODY and not may_forfeit:
                return row * actions.shape[1] + moves[row]
        for row in range(len(games)):
            state = games[row]
            if moves[row] != NOBODY:
                state.player, moves[row] = moves[row], NO_ACTION
            elif has_decision(state):
                spare[0] = games[row]
                while actions[row, state.player] == decline and passes_on(spare[0]):
                    games[row] = spare[0]
                moves[row] = actions[row, state.player]
            else:
                moves[row] = decline
        return NOBODY

    @kernel
    def turn_to(games: Array, spare: Array, seat: int) -> None:
        spare[0] = games[0]
        if not (games[0].over or has_decision(games[0])):
            games[0].player = NOBODY
        while games[0].player != seat and passes_on(spare[0]):
            if spare[0].player == seat:
                games[0] = spare[0]

    return _Kernels(observe_tables, resolve, turn_to)
