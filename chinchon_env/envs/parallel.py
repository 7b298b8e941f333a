"""One game as a PettingZoo Parallel environment.

Every seat sees each step go by, so a step may exist only for reasons that are public. The engine
therefore asks blind: it stops wherever a seat might kick, stab or lay off, whether or not one can.
If none can, all seats wait, and the refusal is made for them.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from pettingzoo import ParallelEnv

from chinchon_env.agents.protocol import action_number, as_integer
from chinchon_env.core.jit import kernel
from chinchon_env.core.layout import Block
from chinchon_env.core.state import MAX_SEATS, WORDS, count_legal, mark, nth_legal
from chinchon_env.errors import ActionTypeError, IllegalActionError, brief, no_episode, unknown
from chinchon_env.simulator import Simulator
from chinchon_env.spec import checks
from chinchon_env.spec.game import Game, View

from .locking import exclusive
from .one_game import FLOAT32, INT8, Observation, OneGame

Array = np.ndarray
Infos = dict[str, dict[str, Any]]
Results = tuple[dict[str, Observation], dict[str, float], dict[str, bool], dict[str, bool], Infos]
WAIT = "wait"
_NOBODY = _NO_ACTION = -1


class ParallelGameEnv(OneGame, ParallelEnv):
    """What `parallel_env()` gives: every seat acts in every step, most of them with `wait`.

    Args:
        game: what is played.
        state_with_seat: if true, `state()` ends with a block `seat`, which says from which seat
            the rest is counted. A critic that values every seat from one state needs it.
        settings: those of `env()`.
    """

    _own_actions = (WAIT,)

    def __init__(self, game: Game, /, *, state_with_seat: bool = False, **settings: Any) -> None:
        super().__init__(game, **settings)
        self._simulator.states["asks_blind"] = True
        self.metadata["is_parallelizable"] = True
        self._state_with_seat = checks.one_of("state_with_seat", state_with_seat, (True, False))
        if self._state_with_seat:
            low, high = self.state_space.low, self.state_space.high
            bounds = np.pad(low, (0, MAX_SEATS)), np.pad(high, (0, MAX_SEATS), constant_values=1)
            self.state_space = Box(*bounds, dtype=np.float32)
        self._wait = len(game.actions)
        secret = (action for action in range(self._wait) if not game.engine.is_public(action))
        self._decline = next(secret, _NO_ACTION)
        self._offers = [game.action_id(name) for name in game.asked_together]
        self._unfinished = dict.fromkeys(self._seats, False)

        self._asked: dict[int, Simulator | None] = {}
        """The seats that decide in this step, in the rules' order. Each but the first has a copy
        of the game as it will be if those before it decline."""
        self._masks = b""
        """Every seat's, in a form that a caller cannot change and that is quick to read."""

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
        action = checks.whole("an action", action, 0, self._wait)
        return WAIT if action == self._wait else super().action_name(action)

    def action_id(self, name: str) -> int:
        """An action's number.

        Args:
            name: as `action_name` gives it, in any letter case.
        """
        is_wait = isinstance(name, str) and name.strip().lower() == WAIT
        return self._wait if is_wait else super().action_id(name)

    @exclusive
    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[dict[str, Observation], Infos]:
        """Begin an episode, with the cards that the AEC game would have.

        Args:
            seed: begins that seed's first episode; None begins the next one.
            options: may hold `episode`, its number, and `deal`, the cards of its first deal.

        Returns:
            By agent, the observations and the infos, which are empty.
        """
        self._deal(seed, options)
        return self._show()

    @exclusive
    def step(self, actions: Mapping[str, Any]) -> Results:
        """Take every seat's action. Of several that may run or stop, the first in turn does.

        If any action is illegal or missing, none is played, and the lowest such seat offends.

        Args:
            actions: by agent, an integer, alone or in a one-element array or tensor.

        Returns:
            By agent, the observations, rewards, terminations, truncations and infos.
        """
        if not self.agents:
            raise no_episode("step")
        numbers, offender = self._read(actions)
        if offender == _NOBODY:
            is_over = self._play(numbers)
        elif self._may_forfeit:
            is_over = self._forfeit(offender)
        else:
            raise self._refusal(offender, actions)
        if is_over:
            rewards, terminations = self._rewards(), dict.fromkeys(self.agents, True)
            self.agents = []
        else:
            rewards, terminations = self._unpaid.copy(), self._unfinished.copy()
        observations, infos = self._show()
        return observations, rewards, terminations, self._unfinished.copy(), infos

    @exclusive
    def state(self) -> Array:
        """Every hand, and the teams, counted from the seat whose turn it is: float32."""
        simulator = self._simulator
        state = simulator.global_state(simulator.all)[0]
        if self._state_with_seat:
            return np.append(state, np.arange(MAX_SEATS) == simulator.states["player"])
        return state

    @exclusive
    def view(self, agent: str) -> View:
        """What a seat knows, as in the AEC game: one that waits has no `legal` move.

        Args:
            agent: any seat's name.
        """
        seat = self._seat_of(agent)
        return self._position_of(seat).view(0, seat)

    @exclusive
    def render(self) -> Any:
        """Text, a uint8 [height, width, 3] picture, or None after drawing in the window."""
        return self._renderer.render(self._position_of(self.render_seat), 0)

    def _read(self, actions: Any) -> tuple[list[int], int]:
        """Each seat's action, and the lowest seat whose action is not legal."""
        if not isinstance(actions, dict) and not isinstance(actions, Mapping):  # the first is quick
            raise ActionTypeError(f"actions must be a dict by agent, not {brief(actions)}")
        numbers, offender, masks, width = [], _NOBODY, self._masks, self._actions
        for agent, seat in self._seats.items():
            number = action_number(actions[agent]) if agent in actions else _NO_ACTION
            if not (0 <= number < width and masks[seat * width + number]) and offender == _NOBODY:
                offender = seat
            numbers.append(number)
        if offender != _NOBODY or len(actions) > len(numbers):
            for agent in actions.keys() - self._seats.keys():
                raise IllegalActionError(unknown("agent", agent, self._seats))
        return numbers, offender

    def _play(self, numbers: list[int]) -> bool:
        """Make the moves of this step, and say whether the episode is over."""
        for seat in self._asked:
            is_over = self._move(self._simulator, numbers[seat]) < 0
            if numbers[seat] != self._decline:
                break
        return is_over if self._asked else self._move(self._simulator, self._decline) < 0

    def _move(self, game: Simulator, action: int) -> int:
        """Gives the seat that the engine asks next, or a negative number at the end."""
        return self._game.kernels.advance_one(game.states, game.logs, action, True)

    def _forfeit(self, offender: int) -> bool:
        players = self._simulator.states["player"]
        player, players[0] = players[0], offender
        self._move(self._simulator, _NO_ACTION)
        players[0] = player
        return True

    def _refusal(self, seat: int, actions: Mapping[str, Any]) -> IllegalActionError:
        agent, mask = self.possible_agents[seat], self._masks[seat * self._actions :]
        named = [f"{action} ({self.action_name(action)})" for action in range(self._actions)]
        legal = ", ".join(name for name, is_legal in zip(named, mask, strict=False) if is_legal)
        if agent not in actions:
            return IllegalActionError(f"no action was given for {agent}; legal actions: {legal}")
        number = as_integer(actions[agent])
        given = named[number] if 0 <= number <= self._wait else brief(number)
        return IllegalActionError(
            f"action {given} is not legal for {agent}; legal actions: {legal}"
        )

    def _show(self) -> tuple[dict[str, Observation], Infos]:
        """Open the next step: find who decides in it, and what every seat sees."""
        game, simulator, seats = self._game, self._simulator, len(self._seats)
        vectors = np.empty((seats, game.observation.size), FLOAT32)
        masks = np.empty((seats, self._actions), INT8)
        player = _table_observer(game)(simulator.states, vectors, masks)
        self._asked, self._masks = {} if player == _NOBODY else {player: None}, masks.tobytes()
        for offer in self._offers:
            if self._asked and self._masks[player * self._actions + offer]:
                self._ask_the_others(offer, vectors, masks)

        observations: dict[str, Observation] = {}
        infos: Infos = {}
        for agent, seat in self._seats.items():
            observations[agent] = {"observation": vectors[seat], "action_mask": masks[seat]}
            infos[agent] = {}
        for name in self._extras:
            rows = simulator.extra(name, np.zeros(seats, np.int64), np.arange(seats))
            for obs, row in zip(observations.values(), rows, strict=True):
                obs[name] = row
        if self.render_mode == "human":
            self._renderer.render(self._position_of(self.render_seat), 0)
        return observations, infos

    def _ask_the_others(self, offer: int, vectors: Array, masks: Array) -> None:
        """Add each seat that would get this offer if those before it declined."""
        position = self._simulator
        while True:
            position = position.select(position.all)
            seat = self._move(position, self._decline)
            if position.first_illegal(position.all, np.array([offer])) is not None:
                break
            self._asked[seat], vectors[seat] = position, 0
            self._game.kernels.observe_one(position.states, seat, vectors[seat], masks[seat])
        self._masks = masks.tobytes()

    def _position_of(self, seat: int | None) -> Simulator:
        """The game in which a seat is to act just if it decides in this step."""
        if self._asked or not self.agents:
            return (seat is not None and self._asked.get(seat)) or self._simulator
        waiting = self._simulator.select(self._simulator.all)
        waiting.states["player"] = _NOBODY
        return waiting


@cache
def _table_observer(game: Game) -> Callable[[Array, Array, Array], int]:
    observe, add_hints = game.engine.observe, game.engine.add_hints
    is_public = game.engine.is_public

    @kernel
    def observe_table(games: Array, vectors: Array, masks: Array) -> int:
        """Write what each seat sees, and give the one that has a decision, if any."""
        state, player = games[0], games[0].player
        can_only_decline = count_legal(state) == 1 and not is_public(nth_legal(state, 0))
        asked = state.player = _NOBODY if state.over or can_only_decline else player
        for seat in range(len(vectors)):
            vectors[seat].fill(0)
            masks[seat].fill(0)
            observe(state, seat, vectors[seat])
            add_hints(state, seat, vectors[seat])
            masks[seat, -1] = seat != asked
        if asked != _NOBODY:
            for word in range(WORDS):
                mark(masks[asked], 64 * word, state.legal[word])
        state.player = player
        return asked

    return observe_table
