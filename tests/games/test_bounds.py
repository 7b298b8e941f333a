"""The bounds that intervals are clipped to are those of what can happen."""

import numpy as np
import pytest

from chinchon_env import make_agent
from chinchon_env.spec.registry import find_game
from tests.playing import GAMES, MODULES, every_rules


@pytest.mark.parametrize("game", GAMES)
def test_every_reward_and_figure_of_an_episode_is_within_its_bounds(game):
    for rules in every_rules(game)[::5]:
        games, options = MODULES[game].batch(32, **rules), find_game(game).options.of(rules)
        simulator, rows, greedy = games._simulator, np.arange(32), make_agent("greedy", games)
        games.reset(seed=0)
        while len(rows := rows[~simulator.states["over"][rows]]):
            simulator.advance(rows, greedy.act(simulator.observe(rows)._asdict()))
        low, high = options.reward_bounds
        rewards = simulator.states["rewards"][:, : options.seats]
        assert options.forfeit <= low <= rewards.min() <= rewards.max() <= high
        for figure in find_game(game).figures:
            total, per = (simulator.states["tally"][..., at] for at in (figure.total, figure.per))
            low, high = figure.bounds_under(options)
            assert figure.bounds[0] <= low <= high <= figure.bounds[1]
            assert ((low * per <= total) & (total <= high * per)).all()


def test_the_default_games_have_these():
    bounds = {
        figure.name: figure.bounds_under(game.options())
        for game in map(find_game, GAMES)
        for figure in game.figures
    }
    assert bounds["turns_to_close"] == (1, 100)
    assert (bounds["reward_as_red"], bounds["reward_as_lone"]) == ((-8, 8), (-12, 12))
