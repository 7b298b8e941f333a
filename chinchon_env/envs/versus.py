"""Games with one seat kept for a learner, in which opponents play all the others.

Both Gymnasium environments are faces of this class, and hold its `lock` while they use it.
"""

import copy
import warnings
from typing import Any

import numpy as np
from gymnasium import spaces

from chinchon_env.core.chance import scramble
from chinchon_env.core.state import as_words
from chinchon_env.errors import no_episode
from chinchon_env.simulator import Simulator, pays_deals
from chinchon_env.spec import checks
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options

from .dealing import Seeds, begin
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
        rewards: Any,
    ) -> None:
        self._seat = seat if seat is None else checks.whole("seat", seat, 0, options.seats - 1)
        self._may_forfeit = checks.one_of("illegal", illegal, ("raise", "forfeit")) == "forfeit"
        self._last_action = as_words([name == game.actions[-1] for name in game.actions])
        self.extras, self._pays_deals = game.extras_in(extras, options), pays_deals(rewards)
        self.simulator, self.lock = Simulator(game, [options], count), Lock()
        self.opponents = Opponents(self.simulator, opponents)
        self.seats = np.zeros(count, np.int64)
        """The learner's seat in each game."""
        self.steps = np.zeros(count, np.int64)
        """For a time limit to count in. Each episode starts it at 0."""
        self.ended = np.ones(count, bool)
        """Whether the learner has been paid, or there is no episode yet."""
        self._is_playable = self._warned = False

    def __getstate__(self) -> dict[str, Any]:
        with self.lock:  # a snapshot, as the copying itself comes later
            simulator = self.simulator.select(self.simulator.all)
            copies = {name: vars(self)[name].copy() for name in ("seats", "steps", "ended")}
            opponents = self.opponents.moved_to(simulator)
            return vars(self) | copies | {"simulator": simulator, "opponents": opponents}

    def start(self, rows: Array, seeds: Seeds = (), options: Any = None) -> None:
        """Begin an episode in these games, as `begin` does, and play up to the learner's turn."""
        simulator, states, is_first = (
            self.simulator,
            self.simulator.states,
            not self.simulator.is_dealt,
        )
        begin(simulator, rows, seeds, options)
        everywhere = len(rows) == len(simulator.all)
        is_playable, self._is_playable = self._is_playable or everywhere, False
        draws = _random_numbers(states["seed"][rows], states["episode"][rows], 1 + simulator.seats)
        self.seats[rows] = draws[:, 0] % simulator.seats if self._seat is None else self._seat
        self.steps[rows], self.ended[rows] = 0, False
        self.opponents.take_seats(rows, draws[:, 1:], self.seats[rows])
        given = [seed for seed in seeds if seed is not None]
        if given or is_first:
            self.opponents.reseed(given[0] if given else int(states["seed"][0]), everywhere)
        self.opponents.play(rows)
        for row in rows[states["over"][rows]]:
            # The learner has had no turn, and only a step can pay it: allow it the last action.
            states["player"][row] = self.seats[row]
            states["legal"][row] = self._last_action
        self._is_playable = is_playable

    def move(self, rows: Array, actions: Array) -> tuple[Array, Array]:
        """Make the learner's int64 moves and the replies; give its rewards, and what is over."""
        simulator, over = self.simulator, self.simulator.states["over"]
        if not self._is_playable:
            raise no_episode("step")
        is_unplayed = over[rows]
        if has_unplayed := np.count_nonzero(is_unplayed):  # any other action is illegal there too
            over[rows] = is_unplayed & (actions == len(simulator.game.actions) - 1)
        try:
            if (i := simulator.first_illegal(rows, actions)) is not None:
                self._object_to(rows[i], actions[i])
        except Exception:
            over[rows] = is_unplayed
            raise
        if has_unplayed:
            simulator.states["legal"][rows[is_unplayed]] = 0
        self._is_playable = False  # if an opponent raises, its move is not the learner's to make
        simulator.advance(rows, actions)
        self.opponents.play(rows)
        self._is_playable = True
        if not (np.count_nonzero(ended := over[rows]) or self._pays_deals):
            return np.zeros(len(rows)), ended
        self.ended[rows] = ended
        if self._pays_deals:
            return simulator.pay(rows)[np.arange(len(rows)), self.seats[rows]], ended
        return simulator.states["rewards"][rows, self.seats[rows]] * ended, ended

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
        offered = game.extras_under(self.simulator.options[0])
        extras: dict[str, Any] = {name: copy.deepcopy(offered[name]) for name in self.extras}
        return spaces.Dict(observation=game.observation.space(), **extras)

    def _object_to(self, row: int, action: int) -> None:
        if not self._may_forfeit:
            where = f" in game {row}" if len(self.seats) > 1 else ""
            raise self.simulator.refusal(row, action, where)
        if not self._warned:
            self._warned = True
            warnings.warn(_FORFEIT_WARNING, stacklevel=4)


def _random_numbers(seeds: Array, episodes: Array, count: int) -> Array:
    """`count` for each game, that depend on its seed and episode alone."""
    words = scramble(scramble(~seeds) + episodes.astype(np.uint64))
    return (scramble(words[:, None] + np.arange(count, dtype=np.uint64)) >> 1).astype(np.int64)


def row_of(observations: Any, row: int) -> Any:
    """One game's part of the observations that `Versus.observe` gives."""
    if isinstance(observations, dict):
        return {key: rows[row] for key, rows in observations.items()}
    return observations[row]
