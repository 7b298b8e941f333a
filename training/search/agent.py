"""A policy that improves its moves by rollouts in determinizations (Tesauro and Galperin 1996).

Where the policy is in doubt, its likeliest few moves are each played out in the same imagined
deals. The search then plays the greatest of: mean value + `temperature` x log-probability. Staying
near the policy is essential, as the rollouts are noisy and take every seat to play as it does.
"""

import zlib
from collections.abc import Callable, Iterator, Mapping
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
_ENOUGH = 1 / 15  # with fewer different worlds than 15, their spread says too little


def worlds_for(game: Game, worlds: Any = None) -> int:
    """The checked number of `worlds`, or the default of `game`, which must have them."""
    _ = game.determinize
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

    def cost(self, obs: Mapping[str, Any], action: int, best: int) -> tuple[float, float]:
        """The reward that `action` gives up beside `best` in one row of `obs`, and its standard
        error. Both are played out in twice `worlds` deals, other than those that chose `best`."""
        rows, policy = self._deciding(obs, remember=False)
        moves, fresh = np.array([best, action]), range(self.worlds, 3 * self.worlds)
        pieces = self._played_out(policy, rows, np.zeros(2, np.int64), moves, fresh)
        values, copies = map(np.hstack, zip(*pieces, strict=True))
        gaps, shares = values[0] - values[1], copies[0] / len(fresh)
        mean, concentration = float(shares @ gaps), float(shares @ shares)
        spread = float(np.linalg.norm(shares * (gaps - mean)))
        return mean, spread / (1 - concentration) ** 0.5 if concentration <= _ENOUGH else np.inf

    def _deciding(self, obs: Mapping[str, Any], remember: bool) -> tuple[Obs, Any]:
        """`obs` as rows, and the policy with the memory that this decision leaves it."""
        keys = [key for key in ("observation", "action_mask", *self.extras) if key in obs]
        is_single, policy = np.ndim(obs["action_mask"]) == 1, self.policy
        rows = {key: np.asarray(obs[key])[(None,) * is_single] for key in keys}
        if self._has_memory:
            policy = policy if remember else policy.branched(rows["slot"], rows["slot"])
            policy.act(rows)
        return rows, policy

    def _probs(self, obs: Mapping[str, Any], remember: bool) -> Array:
        probs = np.array(self.policy.probs(obs), np.float32)
        by_row = probs.reshape(-1, probs.shape[-1])  # a view, for one row too
        rows, policy = self._deciding(obs, remember)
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
        pieces = self._played_out(policy, obs, rows, moves, range(self.worlds))
        return sum((values * copies).sum(1) for values, copies in pieces) / self.worlds  # type: ignore[return-value]

    def _played_out(
        self, policy: Any, obs: Obs, rows: Array, moves: Array, numbers: range
    ) -> Iterator[tuple[Array, Array]]:
        """For some of the worlds of these `numbers` at a time, [moves, worlds]: each move's value
        there, and how many worlds that one stands for."""
        piece = _GAMES_AT_ONCE // self.candidates
        for done in numbers[::piece]:
            samples = min(piece, numbers.stop - done)
            worlds = joined([self._imagine(obs, row, samples, done) for row in np.unique(rows)])
            copies = _copies(worlds, samples)[rows]
            tried, sample = copies.nonzero()
            games, values = worlds.select(rows[tried] * samples + sample), np.zeros(copies.shape)
            deals = games.deals()
            games.step(moves[tried])
            if self.evaluator:
                values[tried, sample] = np.asarray(self.evaluator(games), float).reshape(len(games))
            else:
                slots = obs["slot"][rows[tried]] if self._has_memory else None
                values[tried, sample] = roll_out(games, policy, deals, slots, self.opponent)
            yield values, copies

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
