"""One seat at each of many games, as a native Gymnasium vector environment."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from chinchon_env.agents.protocol import action_numbers
from chinchon_env.errors import InputError, WrongTypeError, brief
from chinchon_env.memory import require_memory
from chinchon_env.spec import checks
from chinchon_env.spec.info import GameInfo
from chinchon_env.spec.registry import find_game

from .batch import MAX_GAMES, bytes_a_game
from .dealing import seeds_for
from .registration import id_of
from .rendering import Renderer
from .single_seat import Seat
from .versus import Versus, row_of

Array = np.ndarray
Info = dict[str, Any]

# At the peak: a batched space's bounds and flags, and the observations of two steps.
_OBSERVATIONS_HELD = 5


class SingleSeatVectorEnv(GameInfo, VectorEnv):
    """What `gymnasium.make_vec` gives, in place of a `SyncVectorEnv` of `SingleSeatEnv`.

    Each game has the cards, seats and line-ups that its own seed gives in that environment. An
    opponent moves in all its games in one call, unless [its memory forbids
    that](agents.md#as-an-opponent-in-training-or-gymnasium). `game`, `opponents`, `seat`,
    `illegal`, `extras`, `rewards`, `render_mode`, `render_seat` and `rules` are `SingleSeatEnv`'s.

    Args:
        num_envs: the number of games, n.
        autoreset_mode: any of Gymnasium's three, or its value, such as "SameStep".
        max_episode_steps: truncates an episode after so many of the learner's steps.
        copy: as `SyncVectorEnv` takes it. Arrays are fresh either way.
        observation_mode: likewise; all games have one space.
        disable_env_checker: as `gymnasium.make` takes it. No checker is added either way.
    """

    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        *,
        opponents: Any = "greedy",
        seat: int | None = None,
        illegal: str = "forfeit",
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        extras: Sequence[str] = (),
        rewards: str = "final",
        render_mode: str | None = None,
        render_seat: int | None = None,
        copy: bool = True,
        observation_mode: str = "same",
        disable_env_checker: bool | None = None,
        **rules: Any,
    ) -> None:
        found = find_game(game)
        super().__init__(found, options := found.options.of(rules))
        self.num_envs = checks.whole("num_envs", num_envs, 1, MAX_GAMES)
        mode, modes = getattr(autoreset_mode, "value", autoreset_mode), list(AutoresetMode)
        mode = checks.one_of("autoreset_mode", mode, [each.value for each in modes])
        self.autoreset_mode, self._max_steps = AutoresetMode(mode), None
        if max_episode_steps not in (None, -1):  # to `gymnasium.make`, -1 is no limit too
            self._max_steps = checks.whole("max_episode_steps", max_episode_steps, 1, 2**62)
        self.copy = checks.one_of("copy", copy, (True, False))
        self.observation_mode = checks.one_of(
            "observation_mode", observation_mode, ("same", "different")
        )
        self._renderer = Renderer(found, options, render_mode, render_seat)
        each = bytes_a_game(found, options, _OBSERVATIONS_HELD, found.extras_in(extras, options))
        require_memory(self.num_envs * each, f"num_envs={self.num_envs:,} of {found.name}")

        self._versus = Versus(
            found, options, self.num_envs, opponents, seat, illegal, extras, rewards
        )
        self._settings = {"opponents": opponents, "seat": seat, "illegal": illegal, **rules}
        self._settings |= {"rewards": rewards}
        self._settings |= {"extras": extras, "render_mode": render_mode, "render_seat": render_seat}
        self.render_mode = render_mode
        self.metadata = Seat.metadata | {"autoreset_mode": self.autoreset_mode}
        self.single_observation_space = self._versus.observation_space()
        self.single_action_space = Discrete(len(found.actions))
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    @property
    def seat(self) -> Array:
        """[n]: the learner's seat in each game."""
        with self._versus.lock:
            self._versus.simulator.require_deal()
            return self._versus.seats.copy()

    @property
    def lineup(self) -> Array:
        """[n, seats]: each player's place in its episode's `opponents`; -1 for the learner."""
        with self._versus.lock:
            self._versus.simulator.require_deal()
            return self._versus.opponents.lineup.copy()

    def reset(self, *, seed: Any = None, options: Info | None = None) -> tuple[Any, Info]:
        """Begin an episode in each game.

        Args:
            seed: None, for the next episodes; a list with a number or None for each game; or a
                number, which is game 0's seed and decides the others'. Two numbers share no game.
            options: may hold `episode` and `deal`, for every game, and `reset_mask`, n bools
                that say which games to reset.

        Returns:
            The observations, [n, size], and an info that holds `action_mask`, [n, actions].
        """
        with self._versus.lock:
            rows, seeds = self._rows_to_reset(options), seeds_for(seed, self.num_envs)
            self._versus.start(rows, [seeds[row] for row in rows], options)
            if "envs" in vars(self):
                for row in rows:
                    self.envs[row]._seed_generator(seeds[row])
            observations, info = self._show()
        if self.autoreset_mode is AutoresetMode.DISABLED:  # only those that were reset have an info
            info = _info_of(np.isin(np.arange(self.num_envs), rows), info["action_mask"][rows])
        return observations, info

    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, Info]:
        """Make the learner's move in each game, and the replies.

        In the mode `NEXT_STEP`, a game that ended in the step before ignores its action, and deals.

        Args:
            actions: n integers, as a list, an array or a tensor, of shape [n] or [n, 1].

        Returns:
            The observations; the rewards, terminated and truncated, each [n]; and the info.
        """
        if getattr(actions, "shape", None) == (self.num_envs, 1):
            actions = actions[:, 0]
        versus, numbers = self._versus, action_numbers(actions, self.num_envs)
        rewards, (terminated, truncated) = np.zeros(len(numbers)), np.zeros((2, len(numbers)), bool)
        with versus.lock:
            ended, endings = self._ended(), {}
            if self.autoreset_mode is AutoresetMode.DISABLED and ended.any():
                raise RuntimeError(
                    f"game {ended.argmax()} has no episode under way, and autoreset is disabled: "
                    'call reset() before step(), with options={"reset_mask": ...} for some games'
                )
            playing = np.flatnonzero(~ended)
            rewards[playing], terminated[playing] = versus.move(playing, numbers[playing])
            if self._max_steps:
                versus.steps[playing] += 1
                truncated[playing] = versus.steps[playing] >= self._max_steps
            if self.autoreset_mode is AutoresetMode.SAME_STEP:
                ended = self._ended()
                endings = self._endings(ended) if ended.any() else {}
            if ended.any():
                versus.start(np.flatnonzero(ended))
            observations, info = self._show()
        return observations, rewards, terminated, truncated, info | endings

    def set_opponents(self, opponents: Any) -> None:
        """Change who plays the other seats, in the episodes that begin from now on.

        Args:
            opponents: as when the environment was made. If it is refused, nothing changes.
        """
        with self._versus.lock:
            self._versus.opponents.replace(self._versus.simulator.all, opponents)

    def action_masks(self) -> Array:
        """[n, actions] int8: 1 for each legal action; all zero in a game that is over."""
        with self._versus.lock:
            return self._versus.observe(self._versus.simulator.all)[1]

    def state(self) -> Array:
        """[n, state size] float32: each game's full-information vector."""
        with self._versus.lock:
            return self._versus.simulator.global_state(self._versus.simulator.all)

    def render(self) -> tuple[Any, ...]:
        """A frame for each game. The window of the mode `human` shows the first."""
        with self._versus.lock:
            draw = partial(self._renderer.render, self._versus.simulator)
            if self.render_mode in (None, "human"):
                return (draw(0),) * self.num_envs
            return tuple(map(draw, range(self.num_envs)))

    def close_extras(self, **kwargs: Any) -> None:
        """Close the window, if the mode `human` has opened one."""
        if hasattr(self, "_renderer"):  # Gymnasium also closes one whose arguments were refused
            self._renderer.close()

    @cached_property
    def envs(self) -> list[Seat]:
        """Each game as an environment of its own, which shows and moves that very game."""
        simulator, spec = self._versus.simulator, gymnasium.registry.get(id_of(self.game_name))
        spaces = self.single_observation_space, self.single_action_space, self._game.state.space()
        envs = [Seat(self._versus, row, self._renderer, spaces) for row in range(self.num_envs)]
        if spec:
            settings = {
                "kwargs": spec.kwargs | self._settings,
                "max_episode_steps": self._max_steps,
            }
            spec = dataclasses.replace(spec, **settings)  # type: ignore[arg-type]
        for env, seed in zip(envs, simulator.states["seed"].tolist(), strict=True):
            env.spec = spec
            gymnasium.Env.reset(env, seed=seed if simulator.is_dealt else None)
        return envs

    @property
    def env_fns(self) -> list[Callable[[], gymnasium.Env]]:
        """For each game, a function that makes a new single environment with its settings."""
        settings: Info = self._settings | {"max_episode_steps": self._max_steps}
        return [partial(gymnasium.make, id_of(self.game_name), **settings)] * self.num_envs

    @property  # type: ignore[misc]
    def np_random(self) -> tuple[np.random.Generator, ...]:  # type: ignore[override]
        """Each game's generator, for wrappers. The cards do not come from it."""
        return self.get_attr("np_random")

    @property
    def np_random_seed(self) -> tuple[int, ...]:  # type: ignore[override]
        """Each game's seed, as of its last `reset`."""
        return self.get_attr("np_random_seed")

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Call a method of each of `envs`, or read an attribute, and give the n results.

        Args:
            name: of the method or the attribute, such as "action_masks" or "seat".
            args: for the method.
            kwargs: likewise.
        """
        if name == "set_opponents":  # one pool for all, so that each agent still moves in one call
            self.set_opponents(*args, **kwargs)
            return (None,) * self.num_envs
        with self._versus.lock:
            found = (getattr(env, name) for env in self.envs)
            return tuple(each(*args, **kwargs) if callable(each) else each for each in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """The same as `call(name)`.

        Args:
            name: of an attribute of each of `envs`.
        """
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Set an attribute of each of `envs`.

        Args:
            name: of the attribute.
            values: a list or a tuple with one for each game, or else one value for all.
        """
        if not isinstance(values, list | tuple):
            values = [values] * self.num_envs
        if len(values) != self.num_envs:
            raise InputError(f"set_attr takes one value or {self.num_envs}, not {len(values)}")
        for env, value in zip(self.envs, values, strict=True):
            setattr(env, name, value)

    def _rows_to_reset(self, options: Any) -> Array:
        if not (isinstance(options, Mapping) and "reset_mask" in options):
            return self._versus.simulator.all
        mask = np.asarray(options["reset_mask"])
        if mask.shape != (self.num_envs,) or mask.dtype != bool or not mask.any():
            raise (InputError if mask.dtype == bool else WrongTypeError)(
                f"reset_mask must be {self.num_envs} bools, one at least true, not {brief(mask)}"
            )
        if not mask.all():
            self._versus.simulator.require_deal()
        return np.flatnonzero(mask)

    def _ended(self) -> Array:
        over = self._versus.ended
        return over | (self._versus.steps >= self._max_steps) if self._max_steps else over.copy()

    def _endings(self, ended: Array) -> Info:
        """What the games that have `ended` look like, in the form of Gymnasium's `SAME_STEP`."""
        rows, last = np.flatnonzero(ended), np.full(self.num_envs, None, object)
        observations, masks = self._versus.observe(rows)
        for i, row in enumerate(rows):
            last[row] = row_of(observations, i)
        return {
            "final_obs": last,
            "_final_obs": ended.copy(),
            "final_info": _info_of(ended.copy(), masks),
            "_final_info": ended.copy(),
        }

    def _show(self) -> tuple[Any, Info]:
        if self.render_mode == "human":
            self.render()
        observations, masks = self._versus.observe(self._versus.simulator.all)
        return observations, {"action_mask": masks, "_action_mask": np.ones(self.num_envs, bool)}


def _info_of(games: Array, masks: Array) -> Info:
    """The info in which only the `games` that are true have their `masks`."""
    all_masks = np.zeros((len(games), masks.shape[1]), np.int8)
    all_masks[games] = masks
    return {"action_mask": all_masks, "_action_mask": games}
