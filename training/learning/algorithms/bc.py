"""Behavioural cloning (Pomerleau 1991): the policy learns to make the moves of a record file."""

import hashlib
from pathlib import Path

from torch import Tensor

from chinchon_env.errors import InputError
from chinchon_env.simulator import Simulator
from chinchon_env.spec.fields import as_text

from ...networks.decisions import LegalPolicy
from ..algorithm import Algorithm, Run
from ..episodes import read_episodes, replay
from ..rollout import Rollout
from . import register_algorithm
from .ppo import squared_error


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
        algorithm.descend((policy_loss + config.value_weight * value_loss).mean())
        algorithm.log(policy_loss=policy_loss, value_loss=value_loss, entropy=policy.entropy())


@register_algorithm("bc")
class BehaviouralCloning(Algorithm):
    """It imitates every seat of `records`, or only those that `agent` played."""

    def __init__(self, run: Run, records: str = "", agent: str = "") -> None:
        super().__init__(run)
        if not as_text("records", records):
            raise InputError("name a record file: --set algorithm_args.records=FILE")
        path, agent = Path(records).expanduser(), as_text("agent", agent)
        with path.open("rb") as file:
            self.inputs[records] = hashlib.file_digest(file, "sha256").hexdigest()
        self.episodes, rules, self._deals = read_episodes(path, self.model.game, agent)
        self._blanks = Simulator(self.model.game, rules, len(rules))

    def update(self) -> None:
        drawn = self.episodes.draw(self.config.games * self.config.horizon, self.rng)
        deals = {row: self._deals[k] for row, k in enumerate(drawn) if k in self._deals}
        rollout = replay(self._blanks, self.episodes.select(drawn), self.model, deals)
        if rollout is None:
            raise InputError("the records hold next to no decision of the seats to imitate")
        self.steps += len(rollout)
        imitate(self, rollout)
