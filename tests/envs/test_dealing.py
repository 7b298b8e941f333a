"""Which episodes a seed gives, and which an environment plays that never had one."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest

from chinchon_env import sasaki_v0
from tests.playing import GAMES, MODULES

SASAKI = "chinchon_env/Sasaki-v0"
KINDS = {
    "aec": sasaki_v0.env,
    "parallel": sasaki_v0.parallel_env,
    "batch": lambda: sasaki_v0.batch(2),
    "gymnasium": lambda: gymnasium.make(SASAKI).unwrapped,
    "vector": lambda: gymnasium.make_vec(SASAKI, 2),
}
MANY = {
    "batch": lambda game, count: MODULES[game].batch(count),
    "vector": lambda game, count: gymnasium.make_vec(f"chinchon_env/{game.title()}-v0", count),
}


def after_reset(env, **given):
    env.reset(**given)
    return [state.tobytes() for state in np.atleast_2d(env.state())]


def with_copies(env):
    return env, copy.deepcopy(env), pickle.loads(pickle.dumps(env))


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("kind", MANY)
def test_different_numbers_share_no_game(kind, game):
    games, seeds = MANY[kind](game, 64), (0, 1, 2, 63, 64, 2**32, 2**64 - 1)
    dealt = [state for seed in seeds for state in after_reset(games, seed=seed)]
    assert len(set(dealt)) == 64 * len(seeds)


@pytest.mark.parametrize("kind", MANY)
def test_game_0_is_the_number_s_own_and_no_game_depends_on_how_many_there_are(kind):
    many, few = (after_reset(MANY[kind]("sasaki", count), seed=9) for count in (8, 3))
    assert many[:3] == few
    assert many[:1] == after_reset(KINDS["aec" if kind == "batch" else "gymnasium"](), seed=9)


@pytest.mark.parametrize("kind", KINDS)
def test_copies_of_an_environment_without_a_seed_go_their_own_ways(kind):
    env = KINDS[kind]()
    present = after_reset(env)
    envs = with_copies(env)
    assert [np.atleast_2d(each.state())[0].tobytes() for each in envs] == present[:1] * 3
    dealt = [state for each in envs for _ in range(2) for state in after_reset(each)]
    assert len(set(dealt)) == len(dealt)


@pytest.mark.parametrize("kind", KINDS)
def test_copies_of_a_seeded_environment_do_not(kind):
    env = KINDS[kind]()
    env.reset(), env.reset(seed=3)
    assert len({after_reset(each)[-1] for each in with_copies(env)}) == 1


@pytest.mark.filterwarnings("ignore:an illegal action")
@pytest.mark.parametrize("seed", [None, 0])
def test_episodes_that_begin_by_themselves_follow_the_same_rule(seed):
    batch = sasaki_v0.batch(600, illegal="forfeit", threads=2)
    vector = gymnasium.make_vec(SASAKI, 600, autoreset_mode="SameStep")
    for games in (batch, vector):
        games.reset(seed=seed)
        dealt = set()
        for each in with_copies(games):
            each.step([-1] * 600)
            dealt |= {state.tobytes() for state in each.state()}
        assert len(dealt) == (1800 if seed is None else 600)


def test_a_resampled_game_is_seeded_only_if_resample_was():
    env = sasaki_v0.env()
    env.reset(seed=0)
    for seed, different in ((None, 3), (5, 1)):
        worlds = with_copies(env.resample(env.agent_selection, seed))
        assert len({after_reset(world)[0] for world in worlds}) == different
