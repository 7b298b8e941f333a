"""One episode that is cheap to copy, and remembers what each seat has seen: a node of a search."""

import copy
import json
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from chinchon_env.agents.protocol import action_number, as_integer
from chinchon_env.core.kernels import ILLEGAL, OVER
from chinchon_env.simulator import Simulator
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options

from .dealing import redeal
from .determinization import determinize

Array = np.ndarray
_EVERYONE = -1


class Node:
    """The game that a simulator of one has just begun, or has been given."""

    def __init__(self, simulator: Simulator) -> None:
        self._simulator, self.player = simulator, int(simulator.states["player"][0])
        """The seat to act, or `OVER`."""
        self._events: list[tuple[int, str]] = []
        """Who saw what, oldest first."""
        self._note_deal()

    @classmethod
    def dealt(cls, game: Game, options: Options, seed: int) -> Self:
        """The first episode of a seed."""
        simulator = Simulator(game, [options], 1)
        simulator.start(simulator.all, seed, 0)
        return cls(simulator)

    @classmethod
    def imagined(cls, env: Any, obs: Mapping[str, Any], seed: int) -> Self:
        """The game that `determinize` makes of one row of `obs`."""
        return cls(determinize(env, obs, 1, seed)._simulator)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        other = copy.copy(self)
        other._simulator = self._simulator.select(self._simulator.all)
        other._events = self._events.copy()
        return other

    @property
    def seats(self) -> int:
        """The number of players."""
        return self._simulator.seats

    def legal(self) -> list[int]:
        """The legal actions of `player`, in order."""
        return self._simulator.legal(0)

    def rewards(self) -> list[float]:
        """Each seat's; 0 until the end."""
        return self._simulator.states["rewards"][0, : self.seats].tolist()

    def pay(self) -> list[float]:
        """The change in each seat's potential since the last call."""
        return self._simulator.pay(self._simulator.all)[0].tolist()

    def paid(self) -> list[float]:
        """The sum of what `pay` has given."""
        return self._simulator.states["paid"][0, : self.seats].tolist()

    def play(self, action: Any) -> None:
        """Make a move. An illegal one raises, and changes nothing."""
        simulator, game, mover = self._simulator, self._simulator.game, self.player
        states, number = simulator.states, action_number(action)
        deals = states["deals"][0]
        player = game.kernels.advance_one(states, simulator.logs, number, False)
        if player == ILLEGAL:
            raise simulator.refusal(0, as_integer(action))
        self.player, is_public = player, game.engine.is_public(number)
        self._events.append((_EVERYONE if is_public else mover, f"{mover} {game.actions[number]}"))
        if is_public and (card := states["drawn"][0]) >= 0:
            witness = _EVERYONE if simulator.options[0].shows_hands else mover
            self._events.append((witness, f"card {card}"))
        if player != OVER and states["deals"][0] != deals:
            self._note_deal()

    def resampled(self, seed: int) -> Self:
        """A copy in which all that `player` has not seen is dealt afresh, and forgotten."""
        other = copy.deepcopy(self)
        redeal(other._simulator, seed)
        other._events = [event for event in self._events if event[0] in (_EVERYONE, self.player)]
        return other

    def observe(self, seat: int, out: Array) -> None:
        """Write a seat's vector."""
        game = self._simulator.game
        out.fill(0)
        game.kernels.observe_one(
            self._simulator.states, seat, out, np.empty(len(game.actions), np.int8)
        )

    def hands(self, seat: int) -> Array:
        """A seat's extra `hands`."""
        return self._simulator.extra("hands", self._simulator.all, np.array([seat]))[0]

    def describe(self, seat: int) -> str:
        """What a seat sees now, as one line of JSON."""
        view = self._simulator.view(0, seat)
        del view["rules"]
        return json.dumps(view, separators=(",", ":"))

    def recall(self, seat: int) -> str:
        """All that a seat has seen and done in this episode, and what it sees now."""
        seen = [text for witness, text in self._events if witness in (_EVERYONE, seat)]
        return "\n".join([*seen, self.describe(seat)])

    def _note_deal(self) -> None:
        self._events += [(seat, self.describe(seat)) for seat in range(self.seats)]
