"""Changing the opponents of Gymnasium's environments, as self-play in one seat does."""

import pickle

import gymnasium
import numpy as np
import pytest

from tests.envs.test_single_seat import Reader, episodes, finish
from tests.envs.test_vector import Last, run, same

SASAKI = "chinchon_env/Sasaki-v0"


class Counted(Last):
    def __init__(self):
        self.widths = []

    def act(self, obs):
        self.widths.append(len(obs["action_mask"]))
        return super().act(obs)


def test_the_episode_in_play_keeps_its_opponents_and_the_next_has_the_new_ones():
    env, old, new = (gymnasium.make(SASAKI, opponents=o) for o in ("greedy", "greedy", Last()))
    env.reset(seed=0), old.reset(seed=0), new.reset(seed=0)
    env.get_wrapper_attr("set_opponents")(Last())
    assert finish(env) == finish(old)
    assert episodes(env, None) == episodes(new, None) != episodes(old, None)


def test_a_seed_then_gives_what_it_gives_a_new_environment():
    env, pool = gymnasium.make(SASAKI, opponents=Reader()).unwrapped, ["random", "greedy"]
    env.reset(seed=1)
    env.set_opponents(pool)
    assert episodes(env, 5) == episodes(gymnasium.make(SASAKI, opponents=pool), 5)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_each_game_changes_over_at_its_own_next_episode_as_in_gymnasium_s_loop(mode):
    native = gymnasium.make_vec(SASAKI, 6, autoreset_mode=mode)
    looped = gymnasium.make_vec(SASAKI, 6, "sync", {"autoreset_mode": mode})
    info = native.reset(seed=range(6))[1]
    looped.reset(seed=0)
    pools = {10: ([Last(), "greedy"],), 25: (Last(),), 26: ([Last(), Last(), "greedy"],)}
    for step in range(90):
        if step in pools:
            answers = (envs.call("set_opponents", *pools[step]) for envs in (native, looped))
            assert list(answers) == [(None,) * 6] * 2
        if step == 30:
            native = pickle.loads(pickle.dumps(native))
        actions = info["action_mask"].argmax(1)
        ours = native.step(actions)
        assert same(ours, looped.step(actions))
        assert same(native.lineup, np.stack(looped.call("lineup")))
        info = ours[-1]
    assert native.lineup.max() == 2
    assert len(native._versus.opponents._pools) == 1  # those that nobody plays are let go


def test_a_new_opponent_moves_in_all_its_games_at_once():
    envs, agent = gymnasium.make_vec(SASAKI, 32), Counted()
    envs.call("set_opponents", agent)
    run(envs, steps=2, seed=0)
    assert max(agent.widths) > 16


def test_one_game_may_have_opponents_of_its_own():
    native, looped = gymnasium.make_vec(SASAKI, 3), gymnasium.make_vec(SASAKI, 3, "sync")
    for envs in (native, looped):
        envs.envs[1].unwrapped.set_opponents(Last())
    assert same(run(native, seed=range(3)), run(looped, seed=0))


@pytest.mark.parametrize("bad", [[], "gredy", ["greedy", 3], None])
def test_bad_opponents_change_nothing(bad):
    envs, twin = (gymnasium.make_vec(SASAKI, 2, opponents="random") for _ in range(2))
    envs.reset(seed=0), twin.reset(seed=0)
    with pytest.raises((ValueError, TypeError)):
        envs.set_opponents(bad)
    assert same(run(envs), run(twin))
