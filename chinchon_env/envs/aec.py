"""One game as a PettingZoo AEC environment."""

import copy
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from chinchon_env.agents.player import AgentPlayer
from chinchon_env.agents.protocol import action_number
from chinchon_env.agents.resolve import AgentSource
from chinchon_env.core.kernels import ILLEGAL, OVER
from chinchon_env.errors import unknown
from chinchon_env.simulator import Simulator
from chinchon_env.spec import checks
from chinchon_env.spec.game import Game, View
from chinchon_env.spec.info import GameInfo
from chinchon_env.spec.options import Options

from .rendering import RENDER_FPS, RENDER_MODES, Renderer

Observation = dict[str, np.ndarray]


class CardGameEnv(GameInfo, AECEnv):
    """It makes the checks of PettingZoo's wrappers itself, at a fraction of their cost."""

    def __init__(
        self,
        game: Game,
        /,
        *,
        render_mode: str | None = None,
        render_seat: int | None = None,
        illegal: str = "raise",
        extras: Sequence[str] = (),
        **rules: Any,
    ) -> None:
        options = game.options.of(rules)
        super().__init__(game, options)
        self._renderer = Renderer(game, options, render_mode, render_seat)
        self.render_mode, self.render_seat = self._renderer.mode, self._renderer.seat
        self._may_forfeit = checks.one_of("illegal", illegal, ("raise", "forfeit")) == "forfeit"
        self._extras = game.extras_in(extras)
        self._simulator = Simulator(game, [options], 1)

        self.metadata = {
            "name": game.version,
            "render_modes": list(RENDER_MODES),
            "render_fps": RENDER_FPS,
            "is_parallelizable": False,
        }
        self.possible_agents = [f"player_{seat}" for seat in range(options.seats)]
        self.agents: list[str] = []
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self.state_space = game.state.space()
        self.action_spaces = {agent: spaces.Discrete(len(game.actions)) for agent in self._seats}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=game.observation.space(),
                action_mask=spaces.Box(0, 1, (len(game.actions),), np.int8),
                **{name: self.extra_spaces[name] for name in self._extras},
            )
            for agent in self._seats
        }

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Begin the next episode, or a seed's first. `options` may hold `episode` and `deal`."""
        simulator, options = self._simulator, options or {}
        if not isinstance(options, Mapping):
            raise TypeError(f"options must be a dict, not {type(options).__name__}")
        if seed is None and simulator.is_dealt:
            seed = int(simulator.states["seed"][0])
            episode = (int(simulator.states["episode"][0]) + 1) & checks.MAX_EPISODE
        else:
            seed, episode = checks.seed_or_entropy(seed), 0
        episode = checks.whole("episode", options.get("episode", episode), 0, checks.MAX_EPISODE)
        if options.get("deal") is None:
            simulator.start(simulator.all, seed, episode)
        else:
            simulator.start_with(0, seed, episode, options["deal"])

        self.agents = self.possible_agents.copy()
        self.agent_selection = self.possible_agents[simulator.states["player"][0]]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._skip_agent_selection = None
        if self.render_mode == "human":
            self.render()

    def step(self, action: Any) -> None:
        if not self.agents:
            raise RuntimeError("no episode is under way: call reset() before step()")
        if self.terminations[self.agent_selection]:
            self._was_dead_step(action)
            return
        simulator, number = self._simulator, action_number(action)
        seat = self._game.kernels.advance_one(
            simulator.states, simulator.logs, number, self._may_forfeit
        )
        if seat == ILLEGAL:
            raise simulator.refusal(0, action if number < 0 else number)
        if seat == OVER:
            self._pay()
        else:
            self.agent_selection = self.possible_agents[seat]
        if self.render_mode == "human":
            self.render()

    def _pay(self) -> None:
        rewards = self._simulator.states["rewards"][0].tolist()
        self.rewards = dict(zip(self.agents, rewards, strict=False))
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(self.agents, True)

    def observe(self, agent: str) -> Observation:
        game = self._game
        observation = np.zeros(game.observation.size, _FLOAT32)
        mask = np.empty(len(game.actions), _INT8)
        game.kernels.observe_one(self._simulator.states, self._seat_of(agent), observation, mask)
        obs: Observation = {"observation": observation, "action_mask": mask}
        for name in self._extras:
            seats = np.array([self._seats[agent]])
            obs[name] = self._simulator.extra(name, self._simulator.all, seats)[0]
        return obs

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.agents:
            raise RuntimeError("no episode is under way: call reset() before last()")
        agent = self.agent_selection
        observation = self.observe(agent) if observe else None
        reward, terminated = self._cumulative_rewards[agent], self.terminations[agent]
        return observation, reward, terminated, self.truncations[agent], self.infos[agent]

    def state(self) -> np.ndarray:
        """Every hand, and the teams, relative to the seat that is to act."""
        return self._simulator.global_state(self._simulator.all)[0]

    def view(self, agent: str) -> View:
        """What a seat knows, as plain JSON-ready data."""
        return self._simulator.view(0, self._seat_of(agent))

    def resample(self, agent: str, seed: int | None = None) -> Self:
        """A new game, the same to `agent`, with all that it has not seen dealt afresh."""
        seat, seed = self._seat_of(agent), checks.seed_or_entropy(seed)
        state = self._simulator.state(0)
        if self._game.engine.redeal is None:
            raise ValueError(f"{self._game.name} cannot be resampled")
        if state.over or state.player != seat:
            raise ValueError(f"resample is for the seat that is to act, and {agent} is not")
        other = copy.deepcopy(self)
        other._simulator.states["seed"] = seed
        self._game.kernels.resample(other._simulator.states)
        self._game.kernels.forget_secret_draws(other._simulator.states, other._simulator.logs)
        return other

    def render(self) -> Any:
        return self._renderer.render(self._simulator, 0)

    def close(self) -> None:
        self._renderer.close()

    def _seat_of(self, agent: str) -> int:
        self._simulator.require_deal()
        try:
            return self._seats[agent]
        except (KeyError, TypeError):
            raise ValueError(unknown("agent", agent, self._seats)) from None


_FLOAT32, _INT8 = np.dtype(np.float32), np.dtype(np.int8)


def seat_agent(source: AgentSource, game: Game, options: Options, *seeds: int) -> AgentPlayer:
    """An agent, ready to play under these rules with random numbers that `seeds` decide."""
    return AgentPlayer(source, partial(CardGameEnv, game, **options.as_dict()), *seeds)
