"""What a learning algorithm is given, and what it must do."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from chinchon_env.errors import InputError

from ..config import Config
from ..networks.batches import Recording, minibatch
from ..networks.decisions import Decisions
from ..networks.model import Model
from ..networks.registry import is_ours
from ..seeds import Learnt
from .collector import Collector
from .distributed import Distributed
from .episodes import Episodes
from .optimiser import Optimiser
from .rollout import Rollout

_WARM_UP = 0.01
_MOST_WAITING = 32  # decisions a game; beyond that, the oldest are dropped


@dataclass(frozen=True)
class Run:
    """What an algorithm is made with."""

    config: Config
    model: Model
    distributed: Distributed
    collector: Collector


class Algorithm(nn.Module):
    """A way to learn. A subclass writes `update`, and perhaps `act`.

    Every module and buffer among its attributes goes to the device, is saved and is resumed, and
    every weight that needs a gradient gets an optimiser. Keep no other state, and draw random
    numbers from `rng` or torch's generator: then a killed run resumes exactly.

    Args:
        run: what the trainer passes. Hand it to `super().__init__`.

    Attributes:
        config: the run's `Config`.
        model: the network that the run's checkpoints play with. `model(batch)` gives a
            `LegalPolicy` and [n] values, in units of reward.
        progress: how far the run has come, from 0 to 1.
        rng: a NumPy generator, seeded anew for each update and rank.
        needs: what else to collect: `"state"`, a column that shows all hands, and `"episodes"`.
        draws_moves: whether it learns a mixed policy, so that its checkpoints draw their moves.
    """

    steps: int
    needs: tuple[str, ...] = ()
    draws_moves = False

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.config, self.model, self._distributed = run.config, run.model, run.distributed
        self.collector, self._models = run.collector, 1
        self.inputs: dict[str, str] = {}
        """The SHA-256 of each file that it reads. Resuming refuses a change."""
        self.learnt_deals: Learnt = {}
        """The evaluation deals among what it reads."""
        self.carried_over: Decisions | None = None
        """Decisions whose targets were not yet known. The next rollout begins with them."""
        self._pads = is_ours(self) and self.model.takes_padding
        self._weights: Tensor | None = None  # of the rows of a padded minibatch, in a mean
        self._latest: Rollout | None = None
        self._uncounted = 0  # of the latest rollout's decisions
        self.begin_update(0, 0.0, np.random.default_rng(0))

    @staticmethod
    def unused_keys(config: Config) -> tuple[str, ...]:
        """The keys of a `config` that make no difference to it, and so cannot be varied in a sweep.

        A subclass does not inherit them.
        """
        return ()

    @staticmethod
    def completed_config(config: Config) -> Config:
        """A new run's `config`, with any keys that the algorithm sets itself."""
        return config

    def update(self) -> None:
        """Gather decisions, usually with `collect`, and learn from them with `descend`."""
        raise NotImplementedError(f"{type(self).__name__} needs a method update(self)")

    def act(self, batch: Decisions) -> Tensor:
        """Choose among the legal moves of n decisions, and note in `batch` what `update` needs.

        By default it samples from the policy, and notes `log_prob` and `value`.

        Returns:
            [n] choices, each the place of a move among its decision's legal ones.
        """
        policy, batch["value"] = self.model.step(batch)
        choice = policy.sample(self.rng)
        batch["log_prob"] = policy.log_prob(choice)
        return choice

    def collect(self) -> Rollout:
        """Play `horizon` moves in each of the `games`, and give the learner's decisions."""
        collector, waiting, self.carried_over, self._latest = (
            self.collector,
            self.carried_over,
            None,
            None,
        )
        recording = Recording(len(waiting or ()) + self.config.games * self.config.horizon)
        if waiting:
            waiting["deal"] = waiting["slot"] // collector.simulator.seats
            recording.add(waiting)
        self.eval()
        with torch.no_grad(), collector.clock("policy"):
            into = recording if self._pads else None
            for batch in collector.play(self.updates, self.rng, self.needs, into):
                batch["choice"] = self.act(batch)
                recording.add(batch)
        self.train()
        self._latest = Rollout(recording.decisions(), collector.ledger.paid())
        self.steps += len(self._latest) - self._counted_ahead(waiting)
        self._uncounted = 0
        return self._latest

    def finished_episodes(self) -> Episodes:
        """Those that the latest `collect` finished, if `needs` names `episodes`."""
        return Episodes.join(self.collector.finished)

    def minibatches(self, rollout: Rollout | None, **targets: Tensor) -> Iterator[Decisions]:
        """`epochs` passes over a rollout, in `horizon` random parts each.

        Args:
            rollout: from `collect`. If one rank gives None, no rank gets a batch.
            targets: [n] columns to add. A decision whose target is NaN, as its deal is not over,
                is carried into the next rollout.
        """
        ready, units = np.zeros(0, np.int64), 0
        if rollout is not None:
            ready = self._set_aside_unknown(rollout, targets)
            rollout.decisions.columns |= targets
            is_recurrent = self.model.is_recurrent
            units = len(rollout["slot"][ready].unique()) if is_recurrent else len(ready) // 2
        count = self._distributed.least(min(units, self.config.horizon))
        for _ in range(self.config.epochs if count else 0):
            assert rollout is not None
            for rows in rollout.parts(ready, count, self.rng, whole=self.model.is_recurrent):
                if self._pads:
                    batch = minibatch(rollout.decisions, rows)
                    self._weights = batch["weight"]
                else:
                    batch = rollout.decisions.select(rows)
                yield batch
        self._weights = None

    def descend(self, loss: Tensor) -> None:
        """One step down the gradient of the mean of `loss`, averaged over the ranks."""
        weights = [weight for optimiser in self._optimisers for weight in optimiser.weights]
        gradients = iter(torch.autograd.grad(self._mean(loss), weights, allow_unused=True))
        for optimiser in self._optimisers:
            own = [next(gradients) for _ in optimiser.weights]
            if any(gradient is not None for gradient in own):
                optimiser.step(self._distributed.mean(optimiser.flat(own)), self.learning_rate)

    def log(self, **measures: Tensor | float) -> None:
        """Add `measures` to this update's metrics, each as the mean of all that it is given."""
        for name, value in measures.items():
            mean = self._mean(torch.as_tensor(value).detach().float())
            self._logged[name].append(mean.to(self._distributed.device))

    def _mean(self, values: Tensor) -> Tensor:
        return values.mean() if self._weights is None or not values.ndim else values @ self._weights

    def new_model(self) -> Model:
        """Another network of the same kind, with the present weights of `model`."""
        other = self.model.copied()
        other.memory_column = f"memory_{self._models}"
        self._models += 1
        return other

    def annealed(self, start: float, end: float) -> float:
        """A number that goes in a straight line from `start` to `end` over the run."""
        return start + (end - start) * self.progress

    @property
    def learning_rate(self) -> float:
        """The config's, after a short warm-up; it then falls to 0."""
        return self.config.learning_rate * min(1 - self.progress, 0.1 + self.progress / _WARM_UP)

    def _set_aside_unknown(self, rollout: Rollout, targets: dict[str, Tensor]) -> np.ndarray:
        is_unknown = np.zeros(len(rollout), bool)
        for name, target in targets.items():
            is_nan = target.isnan().cpu().numpy()
            if (is_nan & ~np.isnan(rollout.payoffs)).any():
                raise FloatingPointError(f"the target {name!r} is no longer a number (NaN)")
            is_unknown |= is_nan
        if rollout is self._latest:
            unknown = np.flatnonzero(is_unknown)
            self.carried_over = rollout.as_noted(unknown[-_MOST_WAITING * self.config.games :])
            uncounted = len(unknown) - self._counted_ahead(self.carried_over)
            self.steps, self._uncounted = self.steps + self._uncounted - uncounted, uncounted
        return np.flatnonzero(~is_unknown)

    def _counted_ahead(self, waiting: Decisions | None) -> int:
        """A decision counts as a step once it is learnt from. Only each seat's latest, which the
        next rollout is sure to follow up, counts while it waits."""
        return min(len(waiting or ()), self.config.games * self.collector.simulator.seats)

    # The rest is for the trainer.

    def make_optimisers(self) -> None:
        """One for each child, so that one network's large gradient does not clip another's."""
        groups = [*(c.parameters() for c in self.children()), self.parameters(recurse=False)]
        taken: set[Tensor] = set()
        optimisers = []
        for group in groups:
            if weights := [w for w in group if w.requires_grad and w not in taken]:
                kind, max_norm = self.config.optimiser, self.config.max_grad_norm
                optimisers.append(Optimiser(kind, weights, self, max_norm, self.model.dtype))
                taken.update(weights)
        if not optimisers:
            raise InputError(f"{self.model.name} has no weights to train")
        self._optimisers: list[Optimiser] = nn.ModuleList(optimisers)  # type: ignore[assignment]

    def begin_update(self, updates: int, progress: float, rng: np.random.Generator) -> None:
        self.updates, self.progress, self.rng = updates, progress, rng
        self.steps = 0
        self._logged: dict[str, list[Tensor]] = defaultdict(list)

    def end_update(self) -> dict[str, float]:
        """Gives the update's measures, and lets go of its rollout."""
        if not (self.steps or self._latest):
            name = self.config.algorithm
            raise InputError(f"update() of the algorithm {name!r} must call collect()")
        self._latest = None
        for optimiser in self._optimisers:
            optimiser.check()
        means = [torch.stack(values).mean() for values in self._logged.values()]
        named = zip(self._logged, torch.stack(means).tolist() if means else (), strict=True)
        measures = {name: mean for name, mean in named if np.isfinite(mean)}
        return measures | {"learning_rate": self.learning_rate}
