"""Many games in which every seat acts at once, stepped together in compiled code."""

from typing import Any, NamedTuple

import numpy as np

from chinchon_env.agents.protocol import action_numbers
from chinchon_env.errors import ActionTypeError, IllegalActionError, InputError, brief
from chinchon_env.spec.game import Game

from .batch import BaseBatch
from .tables import NOBODY, AllSeats

Array = np.ndarray


class ParallelStep(NamedTuple):
    """One row a game. With autoreset, the first two show a `done` game's next episode.

    Attributes:
        observation: [n, seats, size] float32, what each seat sees.
        action_mask: [n, seats, actions + 1] int8. A seat with no decision has only `wait`.
        rewards: [n, seats] float32; 0 unless the game is done, or with `rewards="deal"` a deal is.
        done: [n] bool, whether the step ended an episode.
        outcome: [n, seats] int64, the final totals, or places from 1; 0 unless the game is done.
    """

    observation: Array
    action_mask: Array
    rewards: Array
    done: Array
    outcome: Array


class ParallelBatch(AllSeats, BaseBatch[ParallelStep]):
    """What `parallel_batch()` gives: many games, each the `parallel_env` of its own seed.

    Args:
        game: what is played.
        num_games: n.
        state_with_seat: as in `parallel_env`.
        settings: those of `BaseBatch`.
    """

    def __init__(
        self, game: Game, /, num_games: int, *, state_with_seat: bool = False, **settings: Any
    ) -> None:
        if "skip_forced" in settings:
            raise InputError(
                "parallel_batch has no skip_forced: the skipped steps would show cards"
            )
        super().__init__(game, num_games, **settings)
        self._ask_all_seats(state_with_seat)

    def state(self) -> Array:
        """[n, state size] float32: each game's full-information vector."""
        with self._lock:
            return self._states()

    def extra(self, name: str) -> Array:
        """An input beside the vector, for every seat: [n, seats, *extra_spaces[name].shape].

        Args:
            name: "history"; in Chinchón "house"; or under `open_hands`, "hands".
        """
        [name] = self._game.extras_in([name], self._options)
        with self._lock:
            return self._extra_of_all(name)

    def _shapes_seen(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        seats, game = self._options.seats, self._game
        return (seats, game.observation.size), (seats, len(game.actions) + 1)

    def _step_of(self, *arrays: Array) -> ParallelStep:
        return ParallelStep(*arrays)

    def _moves_of(self, actions: Any) -> Array:
        numbers, moves = self._read(actions), np.empty(self.num_games, np.int64)
        if (place := self._resolve(numbers, self._may_forfeit, moves)) != NOBODY:
            row, seat = divmod(place, self.num_players)
            raise self._refusal(row, seat, int(numbers[row, seat]), f" in game {row}")
        return moves

    def _read(self, actions: Any) -> Array:
        shape = self.num_games, self.num_players
        wanted = f"actions must be integers of the shape {shape}, one for each seat of each game"
        given = actions if hasattr(actions, "shape") else np.array(actions, object)
        if tuple(given.shape) != shape:
            raise IllegalActionError(f"{wanted}, not of the shape {tuple(given.shape)}")
        try:
            return action_numbers(given.reshape(-1), shape[0] * shape[1]).reshape(shape)
        except ActionTypeError:
            raise ActionTypeError(f"{wanted}, not {brief(actions)}") from None

    def _show(self, part: slice, step: ParallelStep) -> None:
        states = self._simulator.states[part]
        self._write_tables(states, step.observation[part], step.action_mask[part])
