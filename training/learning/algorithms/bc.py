"""Behavioural cloning (Pomerleau 1991): the policy learns to make the moves in a file of games."""

import hashlib
from pathlib import Path

import numpy as np
from torch import Tensor

from chinchon_env.errors import InputError
from chinchon_env.simulator import Simulator
from chinchon_env.spec.fields import as_text
from chinchon_env.spec.registry import find_game

from ...config import MAX_TABLES, Config
from ...networks.decisions import LegalPolicy
from ...seeds import learnt_from
from ..algorithm import Algorithm, Run
from ..demonstrations import Demonstrations, read_demonstrations
from ..episodes import replay
from ..rollout import Rollout
from . import register_algorithm
from .ppo import PPO_KEYS, squared_error


def cross_entropy(policy: LegalPolicy, choices: Tensor) -> Tensor:
    """[n] losses: -log pi(a | s), for the moves that were made."""
    return -policy.log_prob(choices)


def imitate(algorithm: Algorithm, rollout: Rollout | None) -> None:
    """Teach the run's network a rollout's moves, and its value what their deals paid."""
    config = algorithm.config
    if rollout is not None:
        rollout.decisions["payoff"] = rollout.returns()
    for batch in algorithm.minibatches(rollout):
        policy, values = algorithm.model(batch)
        payoffs = batch["payoff"].where(~batch["payoff"].isnan(), values.detach())  # or unfinished
        policy_loss = cross_entropy(policy, batch["choice"])
        value_loss = squared_error(values, payoffs, config.reward_scale)
        algorithm.descend(policy_loss + config.value_weight * value_loss)
        algorithm.log(policy_loss=policy_loss, value_loss=value_loss, entropy=policy.entropy())


@register_algorithm("bc")
class BehaviouralCloning(Algorithm):
    """It imitates every seat of `records`, or only those that `agent` played."""

    def __init__(self, run: Run, records: str = "", agent: str = "") -> None:
        super().__init__(run)
        self.episodes, rules, self._deals = _demonstrations(self.config)
        self._blanks = Simulator(self.model.game, rules, len(rules))
        with Path(records).expanduser().open("rb") as file:
            self.inputs[records] = hashlib.file_digest(file, "sha256").hexdigest()
        seeds, numbers = self.episodes.seeds.view(np.uint64), self.episodes.numbers
        self.learnt_deals = learnt_from(zip(seeds.tolist(), numbers.tolist(), strict=True))

    @staticmethod
    def unused_keys(config: Config) -> tuple[str, ...]:
        return (*PPO_KEYS, "gae_lambda", "opponents", "rules", "tables")

    @staticmethod
    def completed_config(config: Config) -> Config:
        """The run has the rules of its records."""
        tables = _demonstrations(config).commonest_rules(min(MAX_TABLES, config.games))
        return config.changed({"rules": tables[0], "tables": tables if tables[1:] else []})

    def update(self) -> None:
        drawn = self.episodes.draw(self.config.games * self.config.horizon, self.rng)
        deals = {row: self._deals[k] for row, k in enumerate(drawn) if k in self._deals}
        rollout = replay(self._blanks, self.episodes.select(drawn), self.model, deals)
        if rollout is None:
            raise InputError("the records hold next to no decision of the seats to imitate")
        self.steps += len(rollout)
        imitate(self, rollout)


def _demonstrations(config: Config) -> Demonstrations:
    records, agent = (as_text(k, config.algorithm_args.get(k, "")) for k in ("records", "agent"))
    if not records:
        raise InputError("bc needs a record file or a data set: --set algorithm_args.records=FILE")
    return read_demonstrations(Path(records).expanduser(), find_game(config.game), agent)
