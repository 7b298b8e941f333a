"""Magnetic mirror descent (Sokota et al. 2023, arXiv 2206.05825).

It is PPO whose policy is pulled toward a magnet, ever more weakly, and held near its last self.
"""

from torch import Tensor

from chinchon_env.spec import checks

from ...networks.decisions import Decisions, LegalPolicy
from ..algorithm import Run
from . import register_algorithm
from .ppo import PPO


def magnetic_penalty(to_magnet: Tensor, to_last: Tensor, pull: float, inertia: float) -> Tensor:
    """[n] losses: alpha KL(pi, magnet) + KL(pi, pi_t) / eta, as in the paper's update."""
    return pull * to_magnet + inertia * to_last


@register_algorithm("mmd")
class MMD(PPO):
    """The pull, alpha, goes from the config's `entropy` to its `final_entropy`.

    `inertia` is 1 / eta. The magnet is uniform play; or, with `magnet_every`, a copy of the policy
    that is made anew after so many updates.
    """

    def __init__(
        self,
        run: Run,
        inertia: float = 0.1,
        magnet_every: int = 0,
        critic: bool = False,
        critic_width: int = 128,
    ) -> None:
        super().__init__(run, critic, critic_width)
        self.inertia = checks.real("inertia", inertia, 0, 100)
        self.magnet_every = checks.whole("magnet_every", magnet_every, 0, 10**9)
        self.magnet = self.new_model().requires_grad_(False) if magnet_every else None

    def act(self, batch: Decisions) -> Tensor:
        uniform = -batch["legal"].log()[batch.rows]
        batch.moves["magnet"] = self.magnet.step(batch)[0].log_probs if self.magnet else uniform
        return super().act(batch)

    def update(self) -> None:
        if self.magnet and self.updates % self.magnet_every == 0:
            self.magnet.network.load_state_dict(self.model.network.state_dict())
        super().update()

    def regulariser(self, policy: LegalPolicy, batch: Decisions) -> Tensor:
        to_magnet, to_last = policy.kl(batch.moves["magnet"]), policy.kl(batch.moves["log_prob"])
        self.log(entropy=policy.entropy(), magnet_kl=to_magnet)
        pull = self.annealed(self.config.entropy, self.config.final_entropy)
        return magnetic_penalty(to_magnet, to_last, pull, self.inertia)
