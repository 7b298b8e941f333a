import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as wrappers

from chinchon_env import AgentError, IllegalActionError
from chinchon_env.envs.vector import SingleSeatVectorEnv
from tests.envs.test_single_seat import Reader

CHINCHON, SASAKI = "chinchon_env/Chinchon-v0", "chinchon_env/Sasaki-v0"
SHORT = {CHINCHON: {"num_players": 3, "episode": "deal", "max_turns": 2}, SASAKI: {}}
both_games = pytest.mark.parametrize("name", SHORT)


class Last:
    """Plays the last legal action."""

    def act(self, obs):
        return obs["action_mask"].cumsum(-1).argmax(-1)


def run(envs, steps=60, **reset):
    """All that `reset` and then `step` give, under random legal play."""
    rng, results = np.random.default_rng(0), [envs.reset(**reset)]
    for _ in range(steps):
        masks = results[-1][-1]["action_mask"]
        results.append(envs.step((rng.random(masks.shape) + masks).argmax(1)))
    return tuple(results)


def same(ours, theirs):
    return data_equivalence(ours, theirs, exact=True)


@both_games
@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_it_gives_exactly_what_gymnasium_s_own_loop_gives(name, mode):
    settings = {"opponents": ["greedy", Last()], **SHORT[name]}
    native = gymnasium.make_vec(name, 5, autoreset_mode=mode, **settings)
    looped = gymnasium.make_vec(name, 5, "sync", {"autoreset_mode": mode}, **settings)
    ours = run(native, seed=[11, 12, 13, 14, 15])
    assert same(ours, run(looped, seed=11))
    assert sum(step[2].sum() for step in ours[1:]) > 5
    assert same(run(native, 5), run(looped, 5))
    assert native.observation_space == looped.observation_space
    assert native.action_space == looped.action_space
    assert same(native.action_masks(), np.stack(looped.call("action_masks")))
    assert same(native.state(), np.stack(looped.call("state")))

    some = np.array([True, False, False, True, False])
    ours, theirs = (envs.reset(options={"reset_mask": some})[0] for envs in (native, looped))
    assert same(ours, theirs)


def test_the_default_is_native_and_resets_in_the_next_step():
    envs = gymnasium.make_vec(SASAKI, 2)
    assert isinstance(envs, SingleSeatVectorEnv)
    assert envs.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP


@pytest.mark.parametrize("start", ["spawn", "fork"])
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_subprocess_workers(start):
    expected = run(gymnasium.make_vec(SASAKI, 2, "sync", opponents="random"), seed=3)
    workers = gymnasium.make_vec(SASAKI, 2, "async", {"context": start}, opponents="random")
    try:
        assert same(run(workers, seed=3), expected)
    finally:
        workers.close()


def test_a_seed_repeats_and_a_copy_plays_on_alike():
    envs = gymnasium.make_vec(SASAKI, 4, opponents="random")
    first = run(envs, seed=np.int64(8))
    assert not same(run(envs, seed=20), first)
    assert same(run(envs, seed=8), first)
    assert same(run(envs, seed=envs.np_random_seed), first)
    twins = copy.deepcopy(envs), pickle.loads(pickle.dumps(envs))
    expected = run(envs)
    assert all(same(run(twin), expected) for twin in twins)


def test_seats_and_opponents_are_drawn_evenly_and_anew_each_episode():
    envs = gymnasium.make_vec(SASAKI, 4000, opponents=["greedy", "greedy", "random"])
    envs.reset(seed=0)
    seats, lineup = envs.seat, envs.lineup
    envs.reset()
    assert np.array_equal(lineup == -1, np.eye(4, dtype=bool)[seats])
    assert np.bincount(4 * seats + envs.seat) / 4000 == pytest.approx([1 / 16] * 16, abs=0.015)
    others = lineup[lineup >= 0].reshape(-1, 3)
    assert np.bincount(others @ [9, 3, 1]) / 4000 == pytest.approx([1 / 27] * 27, abs=0.012)


def test_each_seat_is_played_by_the_opponent_that_the_lineup_names():
    envs = gymnasium.make_vec(SASAKI, 64, opponents=["greedy", Last()])
    run(envs, steps=3, seed=0)
    played = envs._versus.simulator.states["played"] != 0
    assert played[envs.lineup == 0].any()
    passers = (envs.lineup == 1) & (envs._versus.simulator.states["first"][:, None] != np.arange(4))
    assert not played[passers].any()  # `pass` and `decline` are the last actions


@both_games
def test_gymnasium_s_vector_wrappers(name):
    plain = run(gymnasium.make_vec(name, 4, **SHORT[name]), seed=0)[1:]
    counted = wrappers.RecordEpisodeStatistics(gymnasium.make_vec(name, 4, **SHORT[name]), 1000)
    envs = wrappers.NormalizeReward(wrappers.NormalizeObservation(counted))
    run(envs, seed=0)
    assert list(counted.return_queue) == [r for step in plain for r in step[1][step[2]]]
    _, infos = wrappers.DictInfoToList(envs).reset(seed=0)
    assert [info["action_mask"].any() for info in infos] == [True] * 4


def test_an_illegal_action_forfeits_its_own_game_only():
    envs = gymnasium.make_vec(CHINCHON, 3)
    envs.reset(seed=0)
    with pytest.warns(UserWarning, match="action_mask"):
        _, rewards, over, _, _ = envs.step([0, 152, 0])
    assert (rewards.tolist(), over.tolist()) == ([0, -1, 0], [False, True, False])


def test_an_illegal_action_may_raise_and_move_no_game():
    envs = gymnasium.make_vec(CHINCHON, 3, illegal="raise")
    envs.reset(seed=0)
    before = envs.state()
    with pytest.raises(IllegalActionError, match=r"152.* in game 1"):
        envs.step([0, 152, 0])
    assert same(envs.state(), before)


def test_bad_input():
    with pytest.raises(ValueError, match="num_envs"):
        gymnasium.make_vec(SASAKI, 0)
    with pytest.raises(ValueError, match="autoreset_mode must be one of 'NextStep', 'SameStep'"):
        gymnasium.make_vec(SASAKI, 2, autoreset_mode="never")
    envs = gymnasium.make_vec(SASAKI, 2)
    with pytest.raises(RuntimeError, match=r"reset\(\)"):
        envs.step([0, 0])
    envs.reset()
    with pytest.raises(ValueError, match="seed must be 2 whole numbers"):
        envs.reset(seed=[1, 2, 3])
    with pytest.raises(ValueError, match="reset_mask must be 2 bools"):
        envs.reset(options={"reset_mask": [0, 1]})
    with pytest.raises(IllegalActionError, match="2 integers"):
        envs.step([0.0, 1.0])


def test_a_frame_for_each_game():
    native = gymnasium.make_vec(CHINCHON, 2, render_mode="ansi")
    looped = gymnasium.make_vec(CHINCHON, 2, "sync", render_mode="ansi")
    native.reset(seed=[0, 1])
    looped.reset(seed=0)
    assert native.render() == looped.render()


def both_kinds(name=SASAKI, count=3, mode=AutoresetMode.NEXT_STEP, **settings):
    native = gymnasium.make_vec(name, count, autoreset_mode=mode, **settings)
    return native, gymnasium.make_vec(name, count, "sync", {"autoreset_mode": mode}, **settings)


def test_it_has_every_attribute_of_gymnasium_s_own_loop():
    native, looped = both_kinds(render_mode="ansi", max_episode_steps=9, night=True)
    assert {name for name in dir(looped) if name[0] != "_"} <= set(dir(native))
    native.reset(seed=[7, 8, 9]), looped.reset(seed=7)
    for name in ("autoreset_mode", "metadata", "copy", "observation_mode", "np_random_seed"):
        assert getattr(native, name) == getattr(looped, name)
    for name in ("seat", "rules", "view", "render", "render_mode", "action_space", "state_space"):
        assert native.get_attr(name) == looped.get_attr(name)
    for name in ("action_masks", "state", "lineup"):
        assert same(native.call(name), looped.call(name))
    assert native.call("action_name", 0) == looped.call("action_name", 0)
    assert [spec.max_episode_steps for spec in native.get_attr("spec")] == [9] * 3
    assert same(native.env_fns[0]().reset(seed=1), looped.envs[0].reset(seed=1))

    for envs in (native, looped):
        envs.reset(seed=[4, None, 2])
        envs.set_attr("label", ["a", "b", "c"])
        assert (envs.get_attr("label"), envs.np_random_seed) == (("a", "b", "c"), (4, 8, 2))
        with pytest.raises(ValueError, match="3"):
            envs.set_attr("label", ["a"])
        with pytest.raises(AttributeError, match="nothing"):
            envs.call("nothing")
    assert [rng.random() for rng in native.np_random] == [rng.random() for rng in looped.np_random]


def test_a_seed_of_none_goes_on_to_the_next_episode():
    native, looped = both_kinds()
    assert same(native.reset(seed=[1, None, 3])[0][::2], looped.reset(seed=[1, None, 3])[0][::2])
    native.reset(seed=[5, 6, 7]), looped.reset(seed=5)
    assert same(
        run(native, seed=[None, 2**64 - 1, None]), run(looped, seed=[None, 2**64 - 1, None])
    )


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_a_time_limit_truncates_as_gymnasium_s_does(mode):
    native, looped = both_kinds(count=8, mode=mode, max_episode_steps=17)
    ours = run(native, seed=range(8))
    assert same(ours, run(looped, seed=0))
    assert all(sum(step[kind].sum() for step in ours[1:]) > 2 for kind in (2, 3))


def test_without_autoreset_the_caller_resets_the_games_that_end():
    native, looped = both_kinds(mode=AutoresetMode.DISABLED, max_episode_steps=17)
    native.reset(seed=[0, 1, 2]), looped.reset(seed=0)
    resets = 0
    for _ in range(60):
        actions = native.action_masks().argmax(1)
        ours = native.step(actions)
        assert same(ours, looped.step(actions))
        if (ended := ours[2] | ours[3]).any():
            with pytest.raises(RuntimeError, match=f"game {ended.argmax()} .*reset_mask"):
                native.step(actions)
            assert same(*(envs.reset(options={"reset_mask": ended}) for envs in (native, looped)))
            resets += 1
    assert resets > 2


def test_seeding_some_games_leaves_the_opponents_of_the_others_their_memories():
    readers = []

    def reader(env, seed):
        readers.append(Reader())
        return readers[-1]

    envs = gymnasium.make_vec(SASAKI, 2, opponents=reader, seat=0)
    run(envs, steps=3, seed=0)
    made = len(readers)
    run(envs, steps=3, seed=9, options={"reset_mask": np.array([True, False])})
    assert len(readers) == made


def test_resetting_other_games_does_not_hand_the_learner_an_opponent_s_move():
    agent = Last()
    envs = gymnasium.make_vec(SASAKI, 2, opponents=agent)
    envs.reset(seed=0)
    agent.act = None
    with pytest.raises(AgentError):
        envs.step(envs.action_masks().argmax(1))
    del agent.act
    envs.reset(options={"reset_mask": np.array([True, False])})
    with pytest.raises(RuntimeError, match=r"reset\(\)"):
        envs.step([0, 0])
