"""Games with one seat kept for a learner, in which opponents play all the others.

Both Gymnasium environments are subclasses of this one.
"""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from chinchon_env.agents.resolve import find_agent
from chinchon_env.agents.runner import Runner
from chinchon_env.core.chance import scramble
from chinchon_env.core.kernels import EXTERNAL
from chinchon_env.simulator import Observations, Simulator
from chinchon_env.spec import checks
from chinchon_env.spec.info import GameInfo
from chinchon_env.spec.registry import find_game

from .aec import seat_agent

Array = np.ndarray

_FORFEIT_WARNING = (
    "an illegal action forfeits the episode. Choose among the legal ones, which "
    'info["action_mask"] and env.unwrapped.action_masks() mark, or make the environment with '
    'illegal="raise" to find the fault.'
)


class Versus(GameInfo):
    def __init__(
        self,
        name: str,
        count: int,
        opponents: Any,
        seat: Any,
        illegal: Any,
        extras: Any,
        rules: Any,
    ) -> None:
        game = find_game(name)
        super().__init__(game, options := game.options.of(rules))
        self._seat = seat if seat is None else checks.whole("seat", seat, 0, options.seats - 1)
        self._may_forfeit = checks.one_of("illegal", illegal, ("raise", "forfeit")) == "forfeit"
        self._extras = game.extras_in(extras)
        entries = opponents if isinstance(opponents, list | tuple) else [opponents]
        if not entries:
            raise ValueError("opponents is an empty list: give at least one")
        self._players = [
            seat_agent(find_agent(entry, game), game, options, 0, place)
            for place, entry in enumerate(entries)
        ]
        self._simulator = Simulator(game, [options], count)
        skip_forced = not any(player.has_memory for player in self._players)
        self._runner = Runner(self._simulator, self._players, skip_forced)
        self._seats = np.zeros(count, np.int64)
        """The learner's seat in each game."""
        self._is_playable = self._warned = False

    def _start(self, rows: Array, seeds: Array | None, options: Any) -> None:
        """Begin the first episodes of `seeds`, or else the next ones."""
        simulator, options = self._simulator, {} if options is None else options
        if not isinstance(options, Mapping):
            raise TypeError(f"options must be a dict, not {type(options).__name__}")
        episodes = (simulator.states["episode"][rows] + 1) & checks.MAX_EPISODE
        if seeds is not None:
            episodes[:] = 0
        if "episode" in options:
            episodes[:] = checks.whole("episode", options["episode"], 0, checks.MAX_EPISODE)
        stream_seeds = simulator.states["seed"][rows] if seeds is None else seeds
        if options.get("deal") is None:
            simulator.start(rows, stream_seeds, episodes)
        else:
            for row, seed, episode in zip(rows, stream_seeds, episodes, strict=True):
                simulator.start_with(int(row), int(seed), int(episode), options["deal"])
        if seeds is not None:
            for place, player in enumerate(self._players):
                player.reseed(int(seeds[0]), place)
        self._bring_to_learner(rows)

    def _start_next(self, rows: Array) -> None:
        self._simulator.start_next(rows)
        self._bring_to_learner(rows)

    def _move(self, rows: Array, actions: Array, given: Any) -> tuple[Array, Array]:
        """Make the learner's moves and the replies; give its rewards, and which games are over.

        `actions` are int64, one for each of `rows`; `given[row]` is how the user wrote one.
        """
        simulator = self._simulator
        if not self._is_playable:
            raise RuntimeError("no episode is under way: call reset() before step()")
        if (i := simulator.first_illegal(rows, actions)) is not None:
            if not self._may_forfeit:
                where = f" in game {rows[i]}" if len(simulator.all) > 1 else ""
                raise simulator.refusal(rows[i], given[rows[i]], where)
            if not self._warned:
                self._warned = True
                warnings.warn(_FORFEIT_WARNING, stacklevel=3)
        simulator.advance(rows, actions)
        self._play_opponents(rows)
        over = simulator.states["over"][rows]
        return simulator.states["rewards"][rows, self._seats[rows]] * over, over

    def _observe(self, rows: Array) -> Observations:
        """What the learner sees."""
        return self._simulator.observe(rows, self._seats[rows])

    def _single_space(self) -> spaces.Space:
        vector = self._game.observation.space()
        extras = {name: self.extra_spaces[name] for name in self._extras}
        return spaces.Dict(observation=vector, **extras) if extras else vector

    def _observation(self, rows: Array, seen: Observations) -> Any:
        """The learner's vectors; with extras, a dict of them and those."""
        extras = self._simulator.extras(self._extras, rows, seen.seats)
        return {"observation": seen.observation, **extras} if extras else seen.observation

    def _bring_to_learner(self, rows: Array) -> None:
        """Play new episodes up to the learner's first decision. One with none is dealt again."""
        while True:
            self._draw_places(rows)
            self._play_opponents(rows)
            rows = rows[self._simulator.states["over"][rows]]
            if not len(rows):
                return
            self._simulator.start_next(rows)

    def _draw_places(self, rows: Array) -> None:
        states, seats = self._simulator.states, self._simulator.seats
        draws = _random_numbers(states["seed"][rows], states["episode"][rows], 1 + seats)
        self._seats[rows] = draws[:, 0] % seats if self._seat is None else self._seat
        self._runner.lineup[rows] = draws[:, 1:] % len(self._players)
        self._runner.lineup[rows, self._seats[rows]] = EXTERNAL

    def _play_opponents(self, rows: Array) -> None:
        self._is_playable = False  # if an opponent raises, the move is not the learner's to make
        for _ in self._runner.play(rows):
            pass
        self._is_playable = True


def _random_numbers(seeds: Array, episodes: Array, count: int) -> Array:
    """`count` for each game, that depend on its seed and episode alone."""
    words = scramble(scramble(~seeds) + episodes.astype(np.uint64))
    return (scramble(words[:, None] + np.arange(count, dtype=np.uint64)) >> 1).astype(np.int64)


def row_of(observations: Any, row: int) -> Any:
    """One game's part of what `Versus._observation` gives."""
    if isinstance(observations, dict):
        return {key: rows[row] for key, rows in observations.items()}
    return observations[row]
