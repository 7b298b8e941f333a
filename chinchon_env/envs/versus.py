"""Games with one seat kept for a learner, in which opponents play all the others.

Both Gymnasium environments are faces of this class, and hold its `lock` while they use it.
"""

import copy
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from chinchon_env.core.chance import scramble
from chinchon_env.errors import no_episode
from chinchon_env.simulator import Simulator
from chinchon_env.spec import checks
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options

from .locking import Lock
from .opponents import Opponents

Array = np.ndarray

_FORFEIT_WARNING = (
    "an illegal action forfeits the episode. Choose among the legal ones, which "
    'info["action_mask"] and env.unwrapped.action_masks() mark, or make the environment with '
    'illegal="raise" to find the fault.'
)


class Versus:
    """`count` games. The other arguments are those of `SingleSeatEnv`."""

    def __init__(
        self,
        game: Game,
        options: Options,
        count: int,
        opponents: Any,
        seat: Any,
        illegal: Any,
        extras: Any,
    ) -> None:
        self._seat = seat if seat is None else checks.whole("seat", seat, 0, options.seats - 1)
        self._may_forfeit = checks.one_of("illegal", illegal, ("raise", "forfeit")) == "forfeit"
        self.extras = game.extras_in(extras)
        self.simulator, self.lock = Simulator(game, [options], count), Lock()
        self.opponents = Opponents(self.simulator, opponents)
        self.seats = np.zeros(count, np.int64)
        """The learner's seat in each game."""
        self.steps = np.zeros(count, np.int64)
        """For a time limit to count in. Each episode starts it at 0."""
        self._is_playable = self._warned = False

    def __getstate__(self) -> dict[str, Any]:
        with self.lock:  # a snapshot, as the copying itself comes later
            simulator = self.simulator.select(self.simulator.all)
            copies = {"seats": self.seats.copy(), "steps": self.steps.copy()}
            opponents = self.opponents.moved_to(simulator)
            return vars(self) | copies | {"simulator": simulator, "opponents": opponents}

    def start(self, rows: Array, seeds: Sequence[int | None], options: Any) -> None:
        """Begin in each game the first episode of its checked seed, or else its next episode."""
        simulator, options = self.simulator, {} if options is None else options
        if not isinstance(options, Mapping):
            raise TypeError(f"options must be a dict, not {type(options).__name__}")
        streams, episodes = simulator.states["seed"][rows], simulator.states["episode"][rows]
        episodes = (episodes + 1) & checks.MAX_EPISODE
        seeded = [i for i, seed in enumerate(seeds) if seed is not None]
        streams[seeded], episodes[seeded] = np.array([seeds[i] for i in seeded], np.uint64), 0
        if "episode" in options:
            episodes[:] = checks.whole("episode", options["episode"], 0, checks.MAX_EPISODE)
        if options.get("deal") is None:
            simulator.start(rows, streams, episodes)
        else:
            for row, seed, episode in zip(rows, streams, episodes, strict=True):
                simulator.start_with(int(row), int(seed), int(episode), options["deal"])

        everywhere = len(rows) == len(simulator.all)
        is_playable, self._is_playable = self._is_playable or everywhere, False
        self._draw_places(rows)
        if seeded:
            self.opponents.reseed(int(streams[seeded[0]]), everywhere)
        self._bring_to_learner(rows)
        self._is_playable = is_playable

    def start_next(self, rows: Array) -> None:
        """Begin each game's next episode, after a `move`."""
        self._is_playable = False
        self.simulator.start_next(rows)
        self._draw_places(rows)
        self._bring_to_learner(rows)
        self._is_playable = True

    def move(self, rows: Array, actions: Array) -> tuple[Array, Array]:
        """Make the learner's int64 moves and the replies; give its rewards, and what is over."""
        simulator = self.simulator
        if not self._is_playable:
            raise no_episode("step")
        if (i := simulator.first_illegal(rows, actions)) is not None:
            if not self._may_forfeit:
                where = f" in game {rows[i]}" if len(simulator.all) > 1 else ""
                raise simulator.refusal(rows[i], actions[i], where)
            if not self._warned:
                self._warned = True
                warnings.warn(_FORFEIT_WARNING, stacklevel=3)
        self._is_playable = False  # if an opponent raises, its move is not the learner's to make
        simulator.advance(rows, actions)
        self.opponents.play(rows)
        self._is_playable = True
        over = simulator.states["over"][rows]
        if not np.count_nonzero(over):
            return np.zeros(len(rows)), over
        return simulator.states["rewards"][rows, self.seats[rows]] * over, over

    def observe(self, rows: Array) -> tuple[Any, Array]:
        """The learner's vectors, or with extras a dict of them and those; and its masks."""
        seats, vectors, masks = self.simulator.observe(rows, self.seats[rows])
        if not self.extras:
            return vectors, masks
        return {"observation": vectors, **self.simulator.extras(self.extras, rows, seats)}, masks

    def observation_space(self) -> spaces.Space:
        """The space of one game's part of what `observe` gives."""
        game = self.simulator.game
        if not self.extras:
            return game.observation.space()
        extras: dict[str, Any] = {name: copy.deepcopy(game.extras[name]) for name in self.extras}
        return spaces.Dict(observation=game.observation.space(), **extras)

    def _bring_to_learner(self, rows: Array) -> None:
        """Play new episodes up to the learner's first decision. One with none is dealt again."""
        self.steps[rows] = 0
        self.opponents.play(rows)
        while len(rows := rows[self.simulator.states["over"][rows]]):
            self.simulator.start_next(rows)
            self._draw_places(rows)
            self.opponents.play(rows)

    def _draw_places(self, rows: Array) -> None:
        states, seats = self.simulator.states, self.simulator.seats
        draws = _random_numbers(states["seed"][rows], states["episode"][rows], 1 + seats)
        self.seats[rows] = draws[:, 0] % seats if self._seat is None else self._seat
        self.opponents.take_seats(rows, draws[:, 1:], self.seats[rows])


def _random_numbers(seeds: Array, episodes: Array, count: int) -> Array:
    """`count` for each game, that depend on its seed and episode alone."""
    words = scramble(scramble(~seeds) + episodes.astype(np.uint64))
    return (scramble(words[:, None] + np.arange(count, dtype=np.uint64)) >> 1).astype(np.int64)


def row_of(observations: Any, row: int) -> Any:
    """One game's part of the observations that `Versus.observe` gives."""
    if isinstance(observations, dict):
        return {key: rows[row] for key, rows in observations.items()}
    return observations[row]
