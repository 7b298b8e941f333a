"""Seating an agent at many tables, whether or not it has a memory, and holding it to the rules."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .aec import action_number
from .agents import Agent
from .errors import AgentError, brief
from .tables import Sight, Tables

Array = np.ndarray


class Player:
    """One kind of agent, which makes the moves of any seats at some `Tables`.

    An agent with a `reset` method has a memory. It is made once for each seat of each table that
    it plays, reset before each episode, and given its seat's view.
    """

    def __init__(self, name: str, make: Callable[[int], Agent]) -> None:
        """`make(k)` gives the `k`th agent of this kind, from 0."""
        self.name, self._make = name, make
        self._first = make(0)
        self.has_memory = callable(getattr(self._first, "reset", None))
        self._seated: dict[tuple[int, int], Any] = {}
        self._episode_of: dict[tuple[int, int], int] = {}

    def act(self, tables: Tables, rows: Array, sight: Sight) -> Array:
        """Legal int64 actions for the seats to act in `rows`, which see `sight`."""
        if self.has_memory:
            moves = zip(rows.tolist(), *sight, strict=True)
            actions = np.array([self._act_alone(tables, *move) for move in moves], np.int64)
        else:
            actions = self._act_together(tables, rows, sight)
        if (i := tables.first_illegal(rows, actions)) is not None:
            raise self._fault(tables, rows[i], str(tables.refusal(rows[i], actions[i])))
        return actions

    def _act_together(self, tables: Tables, rows: Array, sight: Sight) -> Array:
        try:
            answer = self._first.act(_obs(sight.observation, sight.action_mask))
            actions = np.asarray(answer)
        except Exception as error:
            row = rows[self._row_that_raises(sight)]
            raise self._fault(tables, row, f"it raised {error!r}") from error
        if actions.shape != rows.shape or actions.dtype.kind not in "iu":
            cause = f"it gave {brief(answer)} for {len(rows)} rows, not one integer a row"
            raise self._fault(tables, rows[0], cause)
        return actions.astype(np.int64)

    def _row_that_raises(self, sight: Sight) -> int:
        for i in range(len(sight.seats)):
            try:
                self._first.act(_obs(sight.observation[i : i + 1], sight.action_mask[i : i + 1]))
            except Exception:
                return i
        return 0

    def _act_alone(
        self, tables: Tables, row: int, seat: int, observation: Array, mask: Array
    ) -> int:
        place, episode = (row, int(seat)), int(tables.states["starts"][row])
        if place not in self._seated:
            self._seated[place] = self._make(len(self._seated)) if self._seated else self._first
        agent = self._seated[place]
        obs = _obs(observation.copy(), mask.copy()) | {"view": tables.view(*place)}
        try:
            if self._episode_of.get(place) != episode:
                self._episode_of[place] = episode
                agent.reset()
            answer = agent.act(obs)
        except Exception as error:
            raise self._fault(tables, row, f"it raised {error!r}") from error
        try:
            action = (
                tables.game.action_id(answer) if isinstance(answer, str) else action_number(answer)
            )
        except ValueError:
            action = -1
        if action < 0:
            raise self._fault(tables, row, str(tables.refusal(row, answer)))
        return action

    def _fault(self, tables: Tables, row: int, cause: str) -> AgentError:
        state = tables.record(row)
        return AgentError(
            f"agent {self.name!r} failed in seat {state.player} at move {state.moves + 1} of deal "
            f"{state.deals + 1}, seed {state.seed}, episode {state.episode}: {cause}"
        )


def _obs(observation: Array, mask: Array) -> dict[str, Any]:
    return {"observation": observation, "action_mask": mask}


def pick(sight: Sight, which: Array) -> Sight:
    """Some rows of a sight."""
    return Sight(*(array[which] for array in sight))
