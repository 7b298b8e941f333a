"""A local best response (Lisý and Bowling 2017, arXiv 1612.07547): a search against one agent."""

from functools import partial
from typing import Any

from chinchon_env.agents.resolve import AgentSource
from chinchon_env.envs.aec import seat_agent
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options

from ..belief.belief import Belief
from ..config import Config
from ..evaluation.arena import Arena
from ..evaluation.duel import MatchUp
from ..kits import kit_of
from ..learning.belief import BeliefLearner
from ..progress import progress
from ..search.agent import Search

_MOST_GAMES, _GAMES_TO_CHOOSE = 1_024, 400


def local_response(
    target: AgentSource,
    trained: AgentSource,
    game: Game,
    options: Options,
    config: Config,
    quiet: bool,
) -> AgentSource:
    """An agent that searches in deals drawn by a belief about the play of `target`.

    It improves the best moves of `trained`, or the target's own if that is a trained policy and no
    weaker. In its rollouts the target takes the other seats, unless it may be slow, as a search or
    a user's code may. `trained` then stands in for it.

    Args:
        target: the agent to exploit.
        trained: the response that was trained against it.
        game: the game.
        options: its rules.
        config: that training's. The belief learns for 3/4 of its time, or from 1/8 of its steps.
        quiet: whether to do without a progress bar.
    """
    scorer = None
    if kit_of(game.name).evidence:
        games = min(config.games, _MOST_GAMES)
        learner = BeliefLearner(target, game, [options], config.seed, games)
        steps = -(-config.steps // 8)
        with progress("learning a belief", steps or None, quiet, "decisions") as tick:
            learner.learn(steps, config.seconds * 3 / 4, tick)
        scorer = learner.scorer

    agent = None if target.is_users else seat_agent(target, game, options, 0).agent
    is_quick = agent is not None and not is_search(agent)
    base = trained
    if is_quick and hasattr(agent, "probs"):
        # Other deals, so that this choice cannot flatter the score.
        arena = Arena(game, options, [MatchUp(trained, target)], config.seed ^ 1)
        base = trained if arena.score(_GAMES_TO_CHOOSE).reward.value > 0 else target
    make = partial(_searching, base, scorer, target if is_quick else None)
    return AgentSource("local best response", "search", make, searches=True)


def _searching(
    base: AgentSource, scorer: Any, target: AgentSource | None, env: Any, seed: int
) -> Search:
    policy, opponent = base.make(env, seed), target and target.make(env, seed)
    return Search(policy, env, seed, belief=scorer and Belief(scorer, env), opponent=opponent)


def is_search(agent: Any) -> bool:
    """Whether `agent` is the baseline `search`, or some `AGENT+search`."""
    return isinstance(agent, Search) or getattr(agent, "name", None) == "search"
