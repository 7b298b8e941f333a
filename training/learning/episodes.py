"""Episodes kept as their seeds and moves, which are small, and played again for learning."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from chinchon_env.agents.player import Inputs
from chinchon_env.errors import InputError
from chinchon_env.simulator import Simulator

from ..networks.decisions import Decisions
from ..networks.model import Model
from .rollout import Ledger, Rollout

Array = np.ndarray


class Episodes(NamedTuple):
    """k episodes."""

    seeds: Array
    """[k], as int64 words."""
    numbers: Array
    rules: Array
    """[k]: an index into some list of rules."""
    asked: Array
    """[k, seats] bools: whose forced moves are among `moves`."""
    imitated: Array
    """[k, seats] bools: whose decisions are to be learnt from."""
    lengths: Array
    moves: Array
    """All the episodes' actions, end to end."""

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def select(self, rows: Array) -> Self:
        lengths, starts = self.lengths[rows], (self.lengths.cumsum() - self.lengths)[rows]
        shifts = np.repeat(starts - (lengths.cumsum() - lengths), lengths)
        by_episode = {name: getattr(self, name)[rows] for name in self._fields[:-1]}
        return self._replace(**by_episode, moves=self.moves[shifts + np.arange(len(shifts))])

    def draw(self, decisions: int, rng: np.random.Generator) -> Array:
        """The numbers of random episodes that hold about so many imitated decisions."""
        each = (self.lengths * self.imitated.mean(1)).mean()
        return rng.integers(len(self.lengths), size=int(np.ceil(decisions / max(each, 0.5))))


def play_again(simulator: Simulator, episodes: Episodes) -> Iterator[tuple[int, Array, Array]]:
    """Make the moves in games that have just been dealt.

    Gives the turn's number, the games that are about to move, and their actions.
    """
    starts, lineup = episodes.lengths.cumsum() - episodes.lengths, episodes.asked.astype(np.int64)
    for turn in range(episodes.lengths.max()):
        rows = simulator.all[episodes.lengths > turn]
        actions = episodes.moves[starts[rows] + turn].astype(np.int64)
        if simulator.first_illegal(rows, actions) is not None:
            raise InputError("a stored move is not legal")
        yield turn, rows, actions
        simulator.advance(rows, actions)
        simulator.game.kernels.to_decision(
            simulator.states, simulator.logs, rows, lineup, np.array([False, True]), rows.copy()
        )


def replay(
    blanks: Simulator, episodes: Episodes, model: Model, deals: Mapping[int, Any] | None = None
) -> Rollout | None:
    """The imitated seats' decisions, if there are any, with the `choice` that each made.

    `blanks` has one game for each of the rules, and `deals` the chosen deals of some episodes.
    """
    simulator = blanks.select(episodes.rules)
    simulator.start(simulator.all, episodes.seeds.view(np.uint64), episodes.numbers)
    for row, deal in (deals or {}).items():
        simulator.start_with(row, simulator.states["seed"][row], episodes.numbers[row], deal)
    ledger, inputs, parts = Ledger(simulator), Inputs(model.env, model.with_slots), []
    moved = simulator.all[:0]
    for _, rows, actions in play_again(simulator, episodes):
        ledger.settle(moved)
        wanted, moved = episodes.imitated[rows, simulator.states["player"][rows]], rows
        if not model.is_recurrent:
            wanted &= np.count_nonzero(simulator.masks(rows), axis=1) > 1
        if len(rows := rows[wanted]):
            parts.append(part := model.prepare(inputs(simulator, rows, simulator.observe(rows))))
            part["deal"], part["action"] = ledger.deals[rows], actions[wanted]
    ledger.settle(moved)
    if not parts:
        return None
    decisions = Decisions.join(parts)
    is_made = decisions.moves["action"] == decisions["action"][decisions.rows]
    decisions["choice"] = is_made.nonzero()[:, 0] - decisions.starts
    return Rollout(decisions, ledger.paid())
