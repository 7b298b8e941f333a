"""A policy that improves its moves by rollouts in determinizations (Tesauro and Galperin 1996).

Where the policy is in doubt, its likeliest few moves are each played out in the same imagined
deals. The search then plays the greatest of: mean value + `temperature` x log-probability. Staying
near the policy is essential, as the rollouts are noisy and take every seat to play as it does.
"""

import zlib
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from chinchon_env import determinize
from chinchon_env.agents.protocol import is_stateless
from chinchon_env.envs.batch import Batch, joined, repeats
from chinchon_env.errors import WrongTypeError
from chinchon_env.spec import checks
from chinchon_env.spec.game import Game
from chinchon_env.spec.info import game_of

from ..kits import kit_of
from ..policy import playing
from .rollouts import roll_out

Array = np.ndarray
Obs = dict[str, Array]
MAX_WORLDS = 1_000_000
_GAMES_AT_ONCE = 2_048


def worlds_for(game: Game, worlds: Any = None) -> int:
    """The checked number of `worlds`, or the default of `game`."""
    worlds = kit_of(game.name).search.worlds if worlds is None else worlds
    return checks.whole("a search's worlds", worlds, 1, MAX_WORLDS)


class Search:
    """The agent `AGENT+search`. Its move in a row depends on that row and its seed alone.

    Args:
        policy: an agent with `probs`, such as `load_agent` gives for a checkpoint. Ours play
            their best moves in the rollouts.
        env: any environment of the game and rules.
        seed: of the imagined deals.
        worlds: the deals imagined for a decision: by default 256 in Chinchón, and 96 in Sasaki.
        candidates: the most moves that are tried: 2 and 3.
        doubt: a move is tried only if the policy gives it more than this: 0.02 and 0.01.
        temperature: the reward that a unit of log-probability is worth: 0.003 and 0.07.
        belief: `belief(obs, samples, seed)` gives a batch of imagined games, as `determinize`
            does. It is given one row at a time. The default is the policy's own `belief`, or
            else `determinize`.
        evaluator: `evaluator(games)` gives [n] values for seat 0, in a batch of imagined games
            where it has just made a candidate move. The default plays the deal out with the policy.
        opponent: an agent to play the other seats in those rollouts.
    """

    def __init__(
        self,
        policy: Any,
        env: Any,
        seed: int = 0,
        *,
        worlds: int | None = None,
        candidates: int | None = None,
        doubt: float | None = None,
        temperature: float | None = None,
        belief: Callable[[Obs, int, int], Batch] | None = None,
        evaluator: Callable[[Batch], Array] | None = None,
        opponent: Any = None,
    ) -> None:
        if not callable(getattr(policy, "probs", None)):
            raise WrongTypeError(
                f"search needs probabilities, and {type(policy).__name__} has no probs"
            )
        game, options = game_of(env)
        given: dict[str, Any] = {
            "candidates": candidates,
            "doubt": doubt,
            "temperature": temperature,
        }
        chosen = kit_of(game.name).search._replace(
            **{k: v for k, v in given.items() if v is not None}
        )
        self.worlds = worlds_for(game, worlds)
        self.candidates = checks.whole("candidates", chosen.candidates, 2, _GAMES_AT_ONCE)
        self.doubt = checks.real("doubt", chosen.doubt, 0, 1)
        self.temperature = checks.real("temperature", chosen.temperature, 1e-9, 1e9)
        self.policy, self._seed = playing(policy, sample=False), checks.seed_or_entropy(seed)
        self.origin, belief = (
            getattr(policy, "origin", None),
            belief or getattr(policy, "belief", None),
        )
        self.belief = belief or partial(determinize, env)
        self.evaluator, self.opponent = evaluator, opponent
        self._parts = [part for part in (policy, belief, evaluator, opponent) if part is not None]
        own = tuple(getattr(policy, "extras", ()))
        carried = {"house", "hands", *getattr(opponent, "extras", ())}  # into the imagined games
        self.extras = own + tuple(
            n for n in game.extras_under(options) if n in carried and n not in own
        )
        self._has_memory, self.waits = "slot" in own, getattr(policy, "waits", False)

    @property
    def stateless(self) -> bool:
        """Whether each of its parts declares that it keeps nothing between calls."""
        return all(map(is_stateless, self._parts))

    def act(self, obs: Mapping[str, Any]) -> Any:
        """The best move in `obs`: an int for one row, or [n]."""
        actions = self._probs(obs, remember=True).argmax(-1)
        return actions if actions.ndim else int(actions)

    def probs(self, obs: Mapping[str, Any]) -> Array:
        """The improved policy in `obs`, whose best move `act` plays: [actions], or [n, actions].

        Where it searches, the tried moves have probability x exp(value / `temperature`), scaled
        to add up to 1. Elsewhere these are the policy's own.
        """
        return self._probs(obs, remember=False)

    def _probs(self, obs: Mapping[str, Any], remember: bool) -> Array:
        probs = np.array(self.policy.probs(obs), np.float32)
        by_row = probs.reshape(-1, probs.shape[-1])  # a view, for one row too
        keys = [key for key in ("observation", "action_mask", *self.extras) if key in obs]
        rows = {key: np.asarray(obs[key])[(None,) * (probs.ndim == 1)] for key in keys}
        policy = self.policy
        if self._has_memory:  # a rollout goes on from the memory that this decision leaves
            policy = policy if remember else policy.branched(rows["slot"], rows["slot"])
            policy.act(rows)

        likeliest = np.argsort(-by_row, axis=1, kind="stable")[:, : self.candidates]
        is_tried = np.take_along_axis(by_row, likeliest, 1) > self.doubt
        in_doubt = np.flatnonzero(is_tried[:, 1])
        at_once = max(_GAMES_AT_ONCE // (self.worlds * self.candidates), 1)
        for start in range(0, len(in_doubt), at_once):
            own = in_doubt[start : start + at_once]
            row, rank = is_tried[own].nonzero()
            moves = likeliest[own][row, rank]
            values = self._values(policy, {key: rows[key][own] for key in rows}, row, moves)
            scores = np.full((len(own), by_row.shape[1]), -np.inf)
            scores[row, moves] = np.log(by_row[own[row], moves]) + values / self.temperature
            weights = np.exp(scores - scores.max(1, keepdims=True))
            by_row[own] = weights / weights.sum(1, keepdims=True)
        return probs

    def _values(self, policy: Any, obs: Obs, rows: Array, moves: Array) -> Array:
        """The mean value of each of `moves`, in the worlds of its row of `obs`."""
        totals, piece = np.zeros(len(moves)), _GAMES_AT_ONCE // self.candidates
        for done in range(0, self.worlds, piece):
            samples = min(piece, self.worlds - done)
            worlds = joined([self._imagine(obs, row, samples, done) for row in np.unique(rows)])
            copies = _copies(worlds, samples)[rows]
            tried, sample = copies.nonzero()
            games = worlds.select(rows[tried] * samples + sample)
            deals = games.deals()
            games.step(moves[tried])
            if self.evaluator:
                values = np.asarray(self.evaluator(games), float).reshape(len(games))
            else:
                slots = obs["slot"][rows[tried]] if self._has_memory else None
                values = roll_out(games, policy, deals, slots, self.opponent)
            totals += np.bincount(tried, values * copies[tried, sample])
        return totals / self.worlds

    def _imagine(self, obs: Obs, row: int, samples: int, done: int) -> Batch:
        """Some more worlds of one row, which has been given so many already."""
        position = zlib.crc32(obs["observation"][row].astype(np.float32).tobytes())
        seed = np.random.SeedSequence([self._seed, position, done]).generate_state(1)[0]
        return self.belief({key: column[[row]] for key, column in obs.items()}, samples, int(seed))


def _copies(worlds: Batch, samples: int) -> Array:
    """[n, samples]: how many worlds each stands for. A belief draws a likely one several times
    over, and the first then stands for them all."""
    firsts = np.flatnonzero(~repeats(worlds) | (np.arange(len(worlds)) % samples == 0))
    copies = np.zeros(len(worlds), np.int64)
    copies[firsts] = np.diff(firsts, append=len(worlds))
    return copies.reshape(-1, samples)
