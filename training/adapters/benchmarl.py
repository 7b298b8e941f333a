"""BenchMARL: the games as a task, and any of our networks as the seats' shared model."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from chinchon_env.errors import InputError
from chinchon_env.optional import explain_missing_library
from chinchon_env.spec.registry import find_game

with explain_missing_library():
    from benchmarl.environments import TaskClass
    from benchmarl.experiment import Callback, Experiment
    from benchmarl.models import Model, ModelConfig
    from tensordict import TensorDictBase
    from torch import Tensor, autograd, nn
    from torchrl.data import Composite

from . import inputs_of
from .torchrl import GROUP, GamesEnv, has_choice

__all__ = ["GameTask", "NetworkConfig", "run_for"]
_TARGETS, _VALUE_WEIGHT = (GROUP, "value_target"), 0.25


class GameTask(TaskClass):
    """A game in which every seat learns. The seats' rewards are opposed, so give each a critic of
    its own, with `share_param_critic = False`.

    Args:
        game: "chinchon" or "sasaki".
        settings: those of `GamesEnv`, such as `rewards`, and the game's options.
    """

    def __init__(self, game: str, **settings: Any) -> None:
        super().__init__(find_game(game).name, {"state": True} | settings)

    def get_env_fun(
        self, num_envs: int, continuous_actions: bool, seed: int | None, device: Any
    ) -> Callable[[], GamesEnv]:
        return partial(_seeded, self.name, num_envs, seed, device=device, **self.config)

    def supports_continuous_actions(self) -> bool:
        return False

    def supports_discrete_actions(self) -> bool:
        return True

    def max_steps(self, env: Any) -> int:
        return 1_000

    def has_render(self, env: Any) -> bool:
        return False

    def group_map(self, env: Any) -> dict[str, list[str]]:
        return env.group_map

    def observation_spec(self, env: Any) -> Composite:
        return _seats_spec(env, {*env.observation_spec[GROUP].keys()} - {"action_mask"})

    def action_mask_spec(self, env: Any) -> Composite:
        return _seats_spec(env, {"action_mask"})

    def state_spec(self, env: Any) -> Composite | None:
        spec = env.observation_spec_unbatched
        return Composite(state=spec["state"]) if self.config["state"] else None

    def action_spec(self, env: Any) -> Composite:
        return env.full_action_spec_unbatched

    def info_spec(self, env: Any) -> None:
        return None

    @staticmethod
    def env_name() -> str:
        return "chinchon_env"


def _seats_spec(env: GamesEnv, names: set[str]) -> Composite:
    """The spec of these parts of what the seats of one game see."""
    seats = env.observation_spec_unbatched[GROUP]
    return Composite({GROUP: Composite({n: seats[n] for n in sorted(names)}, shape=seats.shape)})


def _seeded(game: str, count: int, seed: int | None, **settings: Any) -> GamesEnv:
    env = GamesEnv(game, count, **settings)
    if seed is not None:
        env.set_seed(seed)
    return env


class _WithLoss(autograd.Function):
    """The same logits. Whoever descends a loss of theirs descends the other `loss` too."""

    @staticmethod
    def forward(ctx: Any, logits: Tensor, loss: Tensor) -> Tensor:
        return logits.clone()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        return gradient, gradient.new_ones(())


class NetworkModel(Model):
    """It runs the network only for the seats that have a choice.

    BenchMARL's critic is another model, so no loss of its own would teach the network its value.
    Sasaki's scorers need that to know when to double the stake.
    """

    def __init__(self, network: nn.Module, **settings: Any) -> None:
        super().__init__(**settings)
        if self.is_critic or not self.share_params:
            raise InputError(
                "NetworkConfig is the policy that all seats share: keep share_policy_params, and "
                "give the experiment a critic_model_config, such as an MlpConfig"
            )
        self.network = network.to(self.device)
        self.in_keys = [(GROUP, key) for key in inputs_of(network)]

    def _forward(self, games: TensorDictBase) -> TensorDictBase:
        masks = games[GROUP, "action_mask"]
        asked = has_choice(masks)
        logits, values = self.network(games.select(*self.in_keys, strict=False)[GROUP][asked])
        if values.requires_grad and (targets := games.get(_TARGETS, None)) is not None:
            errors = (values - targets[asked][:, 0]).square().sum() / asked.numel()
            logits = _WithLoss.apply(logits, _VALUE_WEIGHT * errors)
        return games.set(self.out_key, logits.new_zeros(masks.shape).index_put_((asked,), logits))


@dataclass
class NetworkConfig(ModelConfig):
    """The model of the policy that all seats share. Its own value learns the critics' targets.

    Args:
        network: from `make_network` or `load_agent`. That very module learns.
    """

    network: nn.Module

    def get_model(self, model_index: int = 0, **settings: Any) -> Model:
        # BenchMARL's own would give the model a deep copy.
        return NetworkModel(
            self.network, model_index=model_index, is_critic=self.is_critic, **settings
        )

    @staticmethod
    def associated_class() -> type[Model]:
        return NetworkModel


class _Finished(BaseException):
    """It is no `Exception`, which BenchMARL would report as a failure."""


def run_for(experiment: Experiment, rounds: Iterable[float]) -> None:
    """Run an experiment for some rounds, each with its own share of the learning rate.

    Args:
        experiment: it also stops at its own `max_n_frames` or `max_n_iters`.
        rounds: the shares, such as those of `countdown`.
    """
    shares = iter(rounds)

    class Budget(Callback):
        def on_batch_collected(self, batch: TensorDictBase) -> None:
            if (share := next(shares, None)) is None:
                raise _Finished
            for optimiser in experiment.optimizers[GROUP].values():
                optimiser.param_groups[0]["lr"] = share * experiment.config.lr

    experiment.callbacks.append(Budget())
    try:
        experiment.run()
    except _Finished:
        experiment.close()
