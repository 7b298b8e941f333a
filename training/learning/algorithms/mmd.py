"""Magnetic mirror descent (Sokota et al. 2023, arXiv 2206.05825).

It is PPO whose policy is pulled toward a magnet, in place of the entropy bonus, and held
near its last self.
"""

from torch import Tensor

from chinchon_env.spec import checks
from chinchon_env.spec.fields import as_written

from ...config import Config
from ...networks.decisions import Decisions, LegalPolicy
from ..algorithm import Run
from . import register_algorithm
from .ppo import PPO


def magnetic_penalty(to_magnet: Tensor, to_last: Tensor, pull: float, inertia: float) -> Tensor:
    """[n] losses: alpha KL(pi, magnet) + KL(pi, pi_t) / eta, as in the paper's update."""
    return pull * to_magnet + inertia * to_last


@register_algorithm("mmd")
class MMD(PPO):
    """`pull` is alpha, which goes to `final_pull`, and `inertia` is 1 / eta.

    The magnet is a copy of the policy, made anew every `magnet_every` updates, so that play nears
    an equilibrium however strong the pull. Under a weak one it circles the equilibrium. With
    `magnet_every=0` the magnet is uniform play, and the pull is an entropy bonus.
    """

    draws_moves = True

    def __init__(
        self,
        run: Run,
        pull: float = 0.6,
        final_pull: float = 0.6,
        inertia: float = 0.1,
        magnet_every: int = 20,
        critic: bool = False,
        critic_width: int = 128,
    ) -> None:
        super().__init__(run, critic, critic_width)
        self.pulls = (
            checks.real("pull", pull, 0, 100),
            checks.real("final_pull", final_pull, 0, 100),
        )
        self.inertia = checks.real("inertia", inertia, 0, 100)
        self.magnet_every = checks.whole("magnet_every", as_written(magnet_every), 0, 10**9)
        self.magnet = self.new_model().requires_grad_(False) if magnet_every else None

    @staticmethod
    def unused_keys(config: Config) -> tuple[str, ...]:
        return (*PPO.unused_keys(config), "entropy", "final_entropy")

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
        return magnetic_penalty(to_magnet, to_last, self.annealed(*self.pulls), self.inertia)
