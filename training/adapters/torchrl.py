"""TorchRL: many games as one multi-agent environment, and each seat's own transitions.

Most rows of the Parallel API are waits. `EverySeat` runs a single-agent policy on the others alone,
and `OwnTransitions` turns a rollout into what a single-agent loss takes.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from chinchon_env.envs.batch import simulator_of
from chinchon_env.envs.dealing import begin
from chinchon_env.envs.parallel_batch import ParallelBatch, ParallelStep
from chinchon_env.optional import explain_missing_library
from chinchon_env.spec import checks
from chinchon_env.spec.info import game_of
from chinchon_env.spec.registry import find_game

with explain_missing_library():
    import torch
    from tensordict import TensorDict, TensorDictBase
    from tensordict.nn import TensorDictModuleBase
    from torch import Tensor, nn
    from torchrl.data import Binary, Categorical, Composite, Unbounded
    from torchrl.envs import EnvBase

from . import inputs_of

__all__ = ["EverySeat", "GamesEnv", "NetworkModule", "OwnTransitions"]

GROUP = "player"


class GamesEnv(EnvBase):
    """A `parallel_batch` with the batch size [n]. Its one group of agents is `player`, [n, seats].

    The group has `observation`, `action_mask`, any extras, `action` and `reward`. The `next`
    observation of a game that is done is already that of its next episode.

    Args:
        game: "chinchon" or "sasaki".
        num_games: n.
        extras: the names of inputs beside the vector, such as "history".
        state: whether to give `state`, the full-information vector with its block `seat`.
        device: where the tensors are put. The games are played on the CPU.
        settings: those of `parallel_batch`, such as `rewards`, and the game's options.

    Attributes:
        games: the `parallel_batch`.
    """

    def __init__(
        self,
        game: str,
        num_games: int,
        *,
        extras: Sequence[str] = (),
        state: bool = False,
        device: Any = "cpu",
        **settings: Any,
    ) -> None:
        found = find_game(game)
        games = ParallelBatch(found, num_games, state_with_seat=True, autoreset=True, **settings)
        super().__init__(batch_size=[len(games)], device=device)
        self.games, self._extras = games, found.extras_in(extras, game_of(games)[1])
        self._has_state = checks.one_of("state", state, (True, False))
        self._next_seed: int | None = None
        self._is_new = np.zeros(len(games), bool)
        self.group_map = {GROUP: [f"player_{seat}" for seat in range(games.num_players)]}
        seats, actions = (len(games), games.num_players), len(games.action_features)

        def by_seat(**specs: Any) -> Composite:
            return Composite({GROUP: Composite(specs, shape=seats)}, shape=self.batch_size)

        spaces = {name: games.extra_spaces[name] for name in self._extras}
        spaces["observation"] = found.observation.space()
        seen = by_seat(
            action_mask=Binary(shape=[*seats, actions], dtype=torch.bool),
            **{name: _spec_of(space, *seats) for name, space in spaces.items()},
        )
        if self._has_state:
            seen["state"] = _spec_of(games.state_space, len(games))
        self.observation_spec = seen
        self.action_spec = by_seat(action=Categorical(actions, seats))
        self.reward_spec = by_seat(reward=Unbounded([*seats, 1]))

    def _set_seed(self, seed: int | None) -> None:
        self._next_seed = seed

    def _reset(self, given: TensorDictBase | None) -> TensorDictBase:
        wanted = None if given is None else given.get("_reset", None)
        if wanted is None or not simulator_of(self.games).is_dealt:
            self._latest, self._next_seed = self._show(self.games.reset(self._next_seed)), None
        elif len(rows := np.flatnonzero(wanted.cpu().numpy().ravel() & ~self._is_new)):
            begin(simulator_of(self.games), rows)  # a transform has cut them short
            self._latest = self._show(self.games.observe())
        return self._latest.copy()

    def _step(self, given: TensorDictBase) -> TensorDictBase:
        step = self.games.step(given[GROUP, "action"])
        self._latest, self._is_new = self._show(step), step.done
        ends = dict.fromkeys(("done", "terminated"), step.done[:, None])
        return self._latest.copy().update({(GROUP, "reward"): step.rewards[..., None], **ends})

    def _show(self, step: ParallelStep) -> TensorDict:
        seen = {"observation": step.observation, "action_mask": step.action_mask.view(bool)}
        seen |= {name: self.games.extra(name) for name in self._extras}
        shown: dict[str, Any] = {GROUP: TensorDict(seen, step.rewards.shape)}
        shown |= {"state": self.games.state()} if self._has_state else {}
        return TensorDict(shown, self.batch_size, self.device)


def _spec_of(space: Any, *shape: int) -> Unbounded:
    return Unbounded([*shape, *space.shape], dtype=getattr(torch, space.dtype.name))


class NetworkModule(TensorDictModuleBase):
    """A network as a module that writes `logits`, masked, and `state_value`.

    It cannot run under `vmap`, so give a value estimator that calls it `deactivate_vmap=True`.

    Args:
        network: from `make_network` or `load_agent`.
    """

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network, self.in_keys = network, list(inputs_of(network))
        self.out_keys = ["logits", "state_value"]

    def forward(self, rows: TensorDictBase) -> TensorDictBase:
        """Add the outputs to `rows`."""
        logits, values = self.network(rows)
        return rows.set("logits", logits).set("state_value", values[..., None])


class EverySeat(TensorDictModuleBase):
    """The policy of a `GamesEnv`, for self-play. A seat with one legal action is not asked.

    Args:
        policy: a single-agent policy, such as a `ProbabilisticActor`. All that it writes but its
            `logits` goes into the group `player`, with zeros for the seats that were not asked.
    """

    def __init__(self, policy: TensorDictModuleBase) -> None:
        super().__init__()
        self.policy = policy
        self.in_keys: Any = [(GROUP, key) for key in {*policy.in_keys, "action_mask"}]
        self.out_keys: Any = [(GROUP, key) for key in policy.out_keys if key != "logits"]

    def forward(self, games: TensorDictBase) -> TensorDictBase:
        """Add every seat's `action` to the `games`."""
        seats = games[GROUP]
        asked = has_choice(seats["action_mask"])
        answers = self.policy(seats.select(*self.policy.in_keys, strict=False)[asked])
        for _, key in self.out_keys:
            seats[key] = answers[key].new_zeros(*asked.shape, *answers[key].shape[1:])
            if key == "action":
                seats[key] = seats["action_mask"].view(torch.uint8).argmax(-1)
            seats[key][asked] = answers[key]
        return games


def has_choice(masks: Tensor) -> Tensor:
    """Whether each of these boolean `masks` allows more than one action."""
    return masks.view(torch.uint8).sum(-1, dtype=torch.uint8) > 1


class OwnTransitions:
    """Gives each seat's own transitions. Call it on each [n, time] rollout of a collector in turn.

    They lead from one choice of a seat to its next, so waits and forced moves are left out. A
    choice whose next has not come yet is kept for a later call.
    """

    def __init__(self) -> None:
        self._kept: TensorDictBase | None = None
        self._is_kept, self._owed = np.zeros(0, bool), np.zeros(0)

    def __call__(self, rollout: TensorDictBase) -> TensorDictBase:
        """One row a choice in `rollout`, with the keys of the group `player`, seat by seat.

        `next` has the same keys of the seat's next choice, the `reward` that it was paid until
        then, and `terminated`. Where a seat's rows break off, `truncated` and `done` are set, so a
        value estimator takes all the rows as one sequence.
        """
        seats, after = rollout[GROUP], rollout["next"]
        games, times, count = seats.shape
        if self._kept is None:
            self._is_kept, self._owed = np.zeros(games * count, bool), np.zeros(games * count)

        def by_seat(first: Any, steps: Tensor) -> np.ndarray:
            """One seat's steps after another's, each behind a `first` that stands for the past."""
            lanes = steps.expand(seats.shape).transpose(1, 2).flatten(0, 1).cpu().numpy()
            return np.column_stack([np.broadcast_to(first, len(lanes)), lanes]).ravel()

        choices = by_seat(self._is_kept, has_choice(seats["action_mask"])).nonzero()[0]
        paid = np.r_[0, by_seat(self._owed, after[GROUP, "reward"][..., 0]).cumsum()]
        is_done, is_terminal = (by_seat(False, after[key]) for key in ("done", "terminated"))
        lane, time = np.divmod(choices, times + 1)

        # A transition stops at the seat's next choice, at its game's end, or with the rollout.
        ends = np.r_[is_done.nonzero()[0], len(is_done)]
        ends = ends[np.searchsorted(ends, choices)] + 1
        following, edge = np.r_[choices[1:], len(is_done)], (lane + 1) * (times + 1)
        stops = np.minimum(np.minimum(ends, following), edge)
        is_last, rewards = stops == ends, paid[stops] - paid[choices]
        is_open = ~is_last & (stops == edge)

        rows = seats[lane // count, np.maximum(time - 1, 0), lane % count]
        if self._kept is not None:
            rows[torch.from_numpy(np.flatnonzero(time == 0))] = self._kept
        self._kept = rows[torch.from_numpy(np.flatnonzero(is_open))]
        self._is_kept[:], self._owed[:] = False, 0
        self._is_kept[lane[is_open]], self._owed[lane[is_open]] = True, rewards[is_open]

        # A time limit leaves no next choice to take a value from, so that choice is dropped.
        is_whole = ~is_open & (~is_last | is_terminal[stops - 1])
        whole = is_whole.nonzero()[0]
        terminated = is_last[whole]
        truncated = ~terminated & ~is_whole[whole + ~terminated]
        results = {"terminated": terminated, "truncated": truncated, "done": terminated | truncated}
        results["reward"] = rewards[whole].astype(np.float32)
        following_rows = rows[torch.from_numpy(whole + ~terminated)]
        following_rows.update({key: column[:, None] for key, column in results.items()})
        return rows[torch.from_numpy(whole)].set("next", following_rows)
