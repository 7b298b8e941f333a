"""OpenSpiel: its information-set Monte Carlo tree search, with random rollouts, as an agent.

chinchon eval examples.openspiel_ismcts:Agent --game sasaki --against random --games 40
"""

from typing import Any

import numpy as np

from chinchon_env.openspiel import bot_agent
from chinchon_env.optional import explain_missing_library

with explain_missing_library():
    from open_spiel.python.algorithms.ismcts import ISMCTSBot
    from open_spiel.python.algorithms.mcts import RandomRolloutEvaluator

SIMULATIONS = 50


def ismcts(game: Any, seed: int) -> ISMCTSBot:
    rng = np.random.RandomState(seed)
    rollouts = RandomRolloutEvaluator(n_rollouts=1, random_state=rng)
    bot = ISMCTSBot(game, rollouts, game.max_utility() / 4, SIMULATIONS, random_state=rng)
    # Its own resampler takes no seed.
    bot.set_resampler(lambda state, player: state.resample_from_infostate(player, rng.random))
    return bot


Agent = bot_agent(ismcts)
