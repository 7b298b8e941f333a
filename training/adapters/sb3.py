"""Stable-Baselines3: many games as one `VecEnv`, a policy on any of our networks, and a loader."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from chinchon_env.envs.vector import SingleSeatVectorEnv
from chinchon_env.errors import InputError
from chinchon_env.optional import explain_missing_library
from chinchon_env.spec.info import game_of

with explain_missing_library():
    import torch
    from sb3_contrib.common.maskable.distributions import MaskableCategoricalDistribution
    from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
    from stable_baselines3.common.policies import BasePolicy
    from stable_baselines3.common.save_util import load_from_zip_file
    from stable_baselines3.common.vec_env import VecEnv
    from torch import Tensor, nn
    from torch.distributions import Categorical

from ..networks.model import Model
from ..networks.plain import Hooks
from ..policy import Policy
from . import inputs_of

__all__ = ["NetworkPolicy", "VecGames", "load"]

Array = np.ndarray


class VecGames(VecEnv):
    """The learner's seat in many games, which are stepped together in compiled code.

    An observation is a dict of `observation`, `action_mask` and any extras.

    Args:
        game: "chinchon" or "sasaki".
        num_envs: the number of games.
        settings: those of `gymnasium.make_vec`, such as `opponents`, `rewards` and the game's
            options. Here an illegal action raises, unless `illegal="forfeit"`.

    Attributes:
        games: the Gymnasium vector environment.
    """

    def __init__(self, game: str, num_envs: int, **settings: Any) -> None:
        settings = {"illegal": "raise"} | settings
        self.games = games = SingleSeatVectorEnv(
            game, num_envs, autoreset_mode="SameStep", **settings
        )
        seen, actions = games.single_observation_space, games.single_action_space
        parts = dict(seen) if isinstance(seen, spaces.Dict) else {"observation": seen}
        parts["action_mask"] = spaces.Box(0, 1, (len(games.action_features),), np.int8)
        super().__init__(games.num_envs, spaces.Dict(parts), actions)

    def set_opponents(self, opponents: Any) -> None:
        """Change who plays the other seats, in the episodes that begin from now on.

        Args:
            opponents: any form that Gymnasium's `opponents` takes, or networks, which draw their
                moves. For self-play, give the very network that learns. A `copy.deepcopy` of it
                is a past self.
        """
        entries = opponents if isinstance(opponents, list | tuple) else [opponents]
        self.games.set_opponents([self._as_agent(entry) for entry in entries])

    def _as_agent(self, entry: Any) -> Any:
        if not isinstance(entry, nn.Module) or hasattr(entry, "act"):
            return entry
        inputs_of(entry, self.games.game_name)
        model = Model(entry, self.games, Hooks.of(entry).config)
        return lambda env, seed: Policy(model, env, seed, sample=True)

    def reset(self) -> Any:
        """Begin an episode in each game. Two seeds share no game."""
        seen, info = self.games.reset(seed=self._seeds[0], options=self._options[0])
        self._reset_seeds()
        self._reset_options()
        return self._show(seen, info)

    def step_async(self, actions: Array) -> None:
        """Note the learner's [num_envs] `actions`."""
        self._actions = actions

    def step_wait(self) -> Any:
        """Make those moves and the replies, and deal again where an episode ends."""
        seen, rewards, terminated, truncated, info = self.games.step(self._actions)
        done = terminated | truncated
        infos: list[dict[str, Any]] = [{} for _ in done]
        for row in done.nonzero()[0]:
            last = _joined(info["final_obs"][row], info["final_info"]["action_mask"][row])
            infos[row] = {"terminal_observation": last, "TimeLimit.truncated": not terminated[row]}
        return self._show(seen, info), rewards.astype(np.float32), done, infos

    def _show(self, seen: Any, info: dict[str, Any]) -> dict[str, Array]:
        self._masks = info["action_mask"]
        return _joined(seen, self._masks)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        """Call `method_name(*args, **kwargs)` of each game, or of the games `indices`."""
        if method_name == "action_masks":
            return self._masks[self._get_indices(indices)]
        if method_name == "set_opponents" and indices is None:
            return [self.set_opponents(*args, **kwargs)] * self.num_envs  # type: ignore[func-returns-value]
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        """The attribute `attr_name` of each game, or of the games `indices`."""
        return [getattr(self.games.envs[row], attr_name) for row in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        """Set `attr_name` to `value` in each game, or in the games `indices`."""
        for row in self._get_indices(indices):
            setattr(self.games.envs[row], attr_name, value)

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        """No game of `indices` is in a `wrapper_class`."""
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Array | None]:
        """A frame for each game."""
        return self.games.render()

    def close(self) -> None:
        """Close the window, if there is one."""
        self.games.close()


def _joined(seen: Any, masks: Array) -> dict[str, Array]:
    return (seen if isinstance(seen, dict) else {"observation": seen}) | {"action_mask": masks}


class NetworkPolicy(MaskableActorCriticPolicy):
    """A policy for `MaskablePPO` on `VecGames`. It reads the mask from the observation.

    Args:
        observation_space: SB3 gives it, as it does `action_space` and `lr_schedule`.
        network: from `make_network` or `load_agent`; give it in `policy_kwargs`. That very module
            learns, and is the policy's attribute `network`.
        optimizer_class: as in SB3's policies, with its `optimizer_kwargs`.
    """

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Space,
        lr_schedule: Callable[[float], float],
        network: nn.Module | None = None,
        optimizer_class: Any = torch.optim.Adam,
        optimizer_kwargs: dict[str, Any] | None = None,
    ) -> None:
        inputs_of(network)
        settings = {"optimizer_class": optimizer_class, "optimizer_kwargs": optimizer_kwargs}
        BasePolicy.__init__(self, observation_space, action_space, **settings)
        self.network: Any = network
        self.optimizer = optimizer_class(
            self.parameters(), lr=lr_schedule(1), **self.optimizer_kwargs
        )

    def _run(self, obs: Any, action_masks: Any) -> tuple[Categorical, Tensor]:
        logits, values = self.network(obs)
        if action_masks is not None:  # a user may forbid more than the rules do
            is_legal = torch.as_tensor(action_masks, device=logits.device).reshape(logits.shape)
            logits = torch.where(is_legal.bool(), logits, -1e9)
        # Given the logits, it would take their exp, which on masked ones is many times slower.
        policy = Categorical(logits.softmax(1), validate_args=False)
        policy.logits = logits.log_softmax(1)
        return policy, values[:, None]

    def forward(self, obs: Any, deterministic: bool = False, action_masks: Any = None) -> Any:
        """For `obs` and any further `action_masks`: the actions, drawn or if `deterministic` the
        likeliest; the values; and the actions' log-probabilities."""
        policy, values = self._run(obs, action_masks)
        actions = policy.mode if deterministic else policy.sample([2])[0]  # one draw is slower
        return actions, values, policy.log_prob(actions)

    def evaluate_actions(self, obs: Any, actions: Tensor, action_masks: Any = None) -> Any:
        """For `obs` and `action_masks`: the values, the log-probabilities of `actions`, and the
        entropies."""
        policy, values = self._run(obs, action_masks)
        return values, policy.log_prob(actions), policy.entropy()

    def predict_values(self, obs: Any) -> Tensor:
        """[n, 1]: the values of `obs`."""
        return self.network(obs)[1][:, None]

    def get_distribution(self, obs: Any, action_masks: Any = None) -> Any:
        """SB3's distribution of the actions, for `obs` and any further `action_masks`."""
        logits = self._run(obs, action_masks)[0].logits
        return MaskableCategoricalDistribution(logits.shape[1]).proba_distribution(logits)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        names = (
            "observation_space",
            "action_space",
            "network",
            "optimizer_class",
            "optimizer_kwargs",
        )
        return {name: getattr(self, name) for name in names} | {"lr_schedule": self._dummy_schedule}


def load(path: str | Path, env: Any, seed: int = 0) -> Any:
    """The loader of what `model.save` writes. It unpickles the file, which can run code.

    The agent plays the legal move that a `MaskablePPO`, `PPO`, `A2C` or `DQN` rates highest. The
    model must have been trained on the observations as they are, without `VecNormalize`.

    Args:
        path: the `.zip` file.
        env: any environment of the game.
        seed: is not used, as the agent draws nothing.
    """
    return _Agent(_policy_in(Path(path), Path(path).stat().st_mtime_ns), env)


@lru_cache(maxsize=4)
def _policy_in(path: Path, modified: int) -> Any:
    saved: Any
    weights: Any
    saved, weights, _ = load_from_zip_file(path, device="cpu")
    its_spaces = saved["observation_space"], saved["action_space"]
    policy = saved["policy_class"](*its_spaces, lambda progress: 0.0, **saved["policy_kwargs"])
    if hasattr(policy, "lstm_actor"):
        raise InputError("it is recurrent, and needs a loader of your own that keeps its memory")
    policy.load_state_dict(weights["policy"])
    return policy.eval()


class _Agent:
    stateless = True

    def __init__(self, policy: Any, env: Any) -> None:
        game, seen, self._policy = game_of(env)[0], policy.observation_space, policy
        self._parts = list(seen) if isinstance(seen, spaces.Dict) else None
        size = (seen["observation"] if self._parts else seen).shape
        self.extras = [
            name for name in self._parts or () if name not in ("observation", "action_mask")
        ]
        self.waits = policy.action_space.n == len(game.actions) + 1
        if (size, policy.action_space.n - self.waits) != (
            (game.observation.size,),
            len(game.actions),
        ):
            raise InputError(
                f"it has observations of {size} and {policy.action_space.n} actions, which are not "
                f"those of {game.name}: say which game it plays, with --game"
            )

    def act(self, obs: dict[str, Array]) -> Any:
        seen = {name: obs[name] for name in self._parts} if self._parts else obs["observation"]
        inputs, is_batch = self._policy.obs_to_tensor(seen)
        with torch.no_grad():
            if hasattr(self._policy, "q_net"):
                ratings = self._policy.q_net(inputs)
            else:
                ratings = self._policy.get_distribution(inputs).distribution.logits
        actions = np.where(obs["action_mask"], ratings.numpy(), -np.inf).argmax(1)
        return actions if is_batch else int(actions[0])
