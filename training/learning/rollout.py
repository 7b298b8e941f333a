"""Decisions with what came of them, and their returns.

A deal is the unit of learning. It pays the change in a seat's potential, which over a match adds
up to the match's reward, and spares each move the luck of all the later deals. That is
potential-based shaping (Ng, Harada and Russell 1999).
"""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from chinchon_env.core.jit import kernel
from chinchon_env.simulator import Simulator

from ..networks.decisions import Decisions
from ..networks.padding import FEWEST_ROWS, step_at

Array = np.ndarray
LAST, UNKNOWN = -1, -2


class Ledger:
    """Numbers the deals of a simulator's games, and notes what each pays when it ends."""

    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator
        self._potential = np.zeros((len(simulator.all), simulator.seats))
        self._finished = np.zeros(len(simulator.all), np.int64)
        self.clear()
        self.begin(simulator.all)

    def clear(self) -> None:
        """Forget the deals that have ended."""
        self.deals, self._count = self._simulator.all.copy(), len(self._simulator.all)
        self._payments: list[tuple[Array, Array]] = []

    def begin(self, rows: Array) -> None:
        """These games have begun a deal."""
        self._potential[rows] = self._simulator.potential(rows)
        self._finished[rows] = self._simulator.states["deals"][rows]

    def settle(self, rows: Array) -> Array:
        """Pay the deals that have just ended in these games, and give the games that are over."""
        states = self._simulator.states
        ended = rows[states["over"][rows] | (states["deals"][rows] != self._finished[rows])]
        before = self._potential[ended]
        self.begin(ended)
        self._payments.append((self.deals[ended], self._potential[ended] - before))
        self.deals[ended] = self._count + np.arange(len(ended))
        self._count += len(ended)
        return ended[states["over"][ended]]

    def paid(self) -> Array:
        """[deals, seats]; NaN for a deal that is still going on."""
        paid = np.full((self._count, self._simulator.seats), np.nan, np.float32)
        for deals, gains in self._payments:
            paid[deals] = gains
        return paid


class Rollout:
    """n decisions in the order in which they were made. `rollout[name]` is one of their columns.

    Args:
        decisions: the columns.
        paid: [deals, seats], what each deal paid.

    Attributes:
        payoffs: [n], what each decision's deal paid its seat; NaN if it is still going on.
        following: [n], the row of the seat's next decision in that deal, `LAST` or `UNKNOWN`.
    """

    def __init__(self, decisions: Decisions, paid: Array) -> None:
        self.decisions, self._noted = decisions, {*decisions.columns, *decisions.moves}
        deals, slots = (decisions[name].cpu().numpy() for name in ("deal", "slot"))
        seat_in_deal = deals * paid.shape[1] + slots % paid.shape[1]
        self.payoffs = paid.reshape(-1)[seat_in_deal]
        self.following = self._chained(seat_in_deal)

    def __len__(self) -> int:
        return len(self.decisions)

    def __getitem__(self, name: str) -> Tensor:
        return self.decisions[name]

    def as_noted(self, rows: Array) -> Decisions:
        """Some of its decisions, without the columns that have been added since they were made."""
        chosen = self.decisions.select(rows)
        parts = chosen.columns, chosen.moves
        return Decisions(*({k: v for k, v in part.items() if k in self._noted} for part in parts))

    def returns(self, values: Tensor | None = None, trace: float | Tensor = 1.0) -> Tensor:
        """[n] undiscounted returns along each seat's own decisions; NaN where not yet known.

        Args:
            values: [n] estimates to bootstrap from. Without them, the return is the deal's payoff.
            trace: lambda, one number or [n]: how much of a decision's own surprise, its return
                less its value, is passed back to the decision before it.
        """
        found = self.payoffs.copy()
        if values is not None:
            traces = torch.as_tensor(trace, dtype=torch.float32).cpu().expand(len(self))
            estimates = values.cpu().numpy()
            lambda_returns(self.following, estimates, estimates, traces.numpy().copy(), found)
        return torch.from_numpy(found).to(self.decisions.device)

    def returns_across_seats(
        self, values: Tensor, chosen: Tensor, shares: Tensor, trace: float
    ) -> Tensor:
        """[n] expected-SARSA returns along all the decisions of a deal, whichever seat made them.

        Args:
            values: [n], the mean of the moves' values under the policy.
            chosen: [n], the value of the move that was made.
            shares: [n]. A deal must pay each seat its share of one amount, and no share is 0.
            trace: lambda.
        """
        means, made = ((each / shares).cpu().numpy() for each in (values, chosen))
        found = self.payoffs / shares.cpu().numpy()
        following = self._chained(self["deal"].cpu().numpy())
        lambda_returns(following, means, made, np.full_like(found, trace), found)
        return torch.from_numpy(found).to(shares.device) * shares

    def _chained(self, keys: Array) -> Array:
        """The row of each decision's next with the same key, `LAST` or `UNKNOWN`."""
        following = np.where(np.isnan(self.payoffs), UNKNOWN, LAST)
        _link(keys, np.full(keys.max(initial=0) + 1, LAST), following)
        return following

    def parts(
        self, rows: Array, count: int, rng: np.random.Generator, whole: bool
    ) -> Iterator[Array]:
        """`rows` in `count` random parts. With `whole`, each seat's decisions stay together."""
        if whole:
            slots, units = np.unique(self["slot"].cpu().numpy()[rows], return_inverse=True)
            part_of = (rng.permutation(len(slots)) % count)[units]
        else:
            part_of = rng.permutation(np.repeat(np.arange(count), _sizes(len(rows), count)))
        return (rows[part_of == part] for part in range(count))


def _sizes(total: int, count: int) -> Array:
    """Of nearly equal parts. If they are large, all but the last fill a fixed size."""
    step = step_at(total // count) if total // count >= FEWEST_ROWS else 1
    return np.diff(
        (np.arange(count) * total / count / step).round().astype(int) * step, append=total
    )


@kernel
def _link(keys: Array, latest: Array, following: Array) -> None:
    for row in range(len(keys)):
        if latest[keys[row]] >= 0:
            following[latest[keys[row]]] = row
        latest[keys[row]] = row


@kernel
def lambda_returns(
    following: Array, values: Array, foreseen: Array, traces: Array, returns: Array
) -> None:
    """G = V' + lambda (G' - F'), where ' marks the following decision.

    Where F is V, G - V is the generalised advantage (Schulman et al. 2016, arXiv 1506.02438,
    equation 16). Where it is the value of the move made, G is expected SARSA's return. `returns`
    comes in holding the payoffs.
    """
    for row in range(len(following) - 1, -1, -1):
        after = following[row]
        if after >= 0:
            surprise = 0 if following[after] == UNKNOWN else returns[after] - foreseen[after]
            returns[row] = values[after] + traces[after] * surprise
