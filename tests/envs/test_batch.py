"""The batch: the AEC game many times over, whatever the threads and the buffers."""

import copy
import pickle

import numpy as np
import pytest

from chinchon_env import IllegalActionError, make_agent
from tests.playing import GAMES, MODULES, random_actions, start

pytestmark = pytest.mark.parametrize("game", GAMES)
RULES = {
    "chinchon": {"num_players": 3, "deck": 50, "max_turns": 20, "max_deals": 2},
    "sasaki": {"night": True},
}


def batch(game, size=5, **settings):
    return MODULES[game].batch(size, **RULES[game], **settings)


def frozen(step):
    return [array.tobytes() for array in step]


def trace(games, step, length):
    """All that comes of so many steps of seeded random play."""
    rng, steps = np.random.default_rng(0), []
    for _ in range(length):
        step = games.step(random_actions(step.action_mask, rng))
        steps.append(hash(tuple(frozen(step))))
    return steps


def test_each_game_is_the_aec_game_of_its_seed_episode_after_episode(game):
    seeds = [0, 1, 7, 2**64 - 1]
    games, rng, episodes = batch(game, 4), np.random.default_rng(0), np.zeros(4)
    tables = [start(game, seed, **RULES[game]) for seed in seeds]
    step, greedy = games.reset(seed=seeds), make_agent("greedy", games)
    assert not (step.done.any() or step.rewards.any() or step.outcome.any())
    while episodes.min() < 2:
        states = games.state()
        for i, table in enumerate(tables):
            assert step.player[i] == table.player
            assert np.array_equal(step.observation[i], table.observe()["observation"])
            assert np.array_equal(step.action_mask[i], table.observe()["action_mask"])
            assert np.array_equal(states[i], table.env.state())
        whims = random_actions(step.action_mask, rng)
        actions = np.where(rng.random(4) < 0.2, whims, greedy.act(step._asdict()))
        step = games.step(actions)
        for i, table in enumerate(tables):
            table.env.step(actions[i])
            assert step.done[i] == table.over
            assert step.rewards[i] == pytest.approx(table.rewards)
            assert step.outcome[i].tolist() == [table.over * place for place in table.outcome]
            if table.over:
                table.env.reset()
        episodes += step.done


def test_the_arrays_have_the_promised_shapes_and_types(game):
    games = batch(game)
    step, seats, space = games.reset(seed=0), games.num_players, start(game).observe()
    assert step.player.shape == step.done.shape == (5,)
    assert step.rewards.shape == step.outcome.shape == (5, seats)
    assert step.observation.shape == (5, len(space["observation"]))
    assert step.action_mask.shape == (5, len(space["action_mask"]))
    assert [array.dtype for array in step[1:5]] == [np.float32, np.int8, np.float32, bool]


def test_a_seed_may_be_given_for_each_game(game):
    seeds = np.array([9, 2**64 - 1, 9], np.uint64)
    observations = [start(game, seed, **RULES[game]).observe()["observation"] for seed in seeds]
    for given in (seeds, seeds.tolist()):
        assert np.array_equal(batch(game, 3).reset(seed=given).observation, observations)


def test_a_reset_without_a_seed_moves_on_one_episode(game):
    games, table = batch(game), start(game, 8, **RULES[game])
    trace(games, games.reset(seed=range(7, 12)), 3)
    table.env.reset()
    assert np.array_equal(games.reset().observation[1], table.observe()["observation"])


def test_results_do_not_depend_on_threads(game):
    one, many = batch(game, 800), batch(game, 800, threads=3)
    assert len(many._parts) == 3
    assert trace(one, one.reset(seed=0), 100) == trace(many, many.reset(seed=0), 100)


def test_arrays_are_fresh_by_default(game):
    games = batch(game)
    first = games.reset(seed=0)
    before = frozen(first)
    trace(games, first, 2)
    assert frozen(first) == before


def test_without_copies_the_same_arrays_hold_the_same_results(game):
    fresh, reused = batch(game), batch(game, copy=False)
    first = reused.reset(seed=0)
    assert trace(reused, first, 200) == trace(fresh, fresh.reset(seed=0), 200)
    again = reused.reset(seed=1)
    assert all(map(np.shares_memory, first, again))
    assert frozen(again) == frozen(fresh.reset(seed=1))


@pytest.mark.parametrize("fresh_arrays", [True, False])
def test_copies_and_pickles_play_on_alike(game, fresh_arrays):
    games = batch(game, copy=fresh_arrays)
    step = copy.deepcopy(games.step(games.reset(seed=0).action_mask.argmax(axis=1)))
    copied, pickled = copy.deepcopy(games), pickle.loads(pickle.dumps(games))
    assert trace(games, step, 200) == trace(copied, step, 200) == trace(pickled, step, 200)


def test_if_any_action_is_illegal_no_game_moves(game):
    games = batch(game)
    masks, before = games.reset(seed=0).action_mask, games.state()
    legal = masks.argmax(axis=1)
    for wrong in (masks[3].argmin(), -1, 256, legal[3] + 2**32, -(2**63)):
        with pytest.raises(IllegalActionError, match="in game 3"):
            games.step(np.where(np.arange(5) == 3, wrong, legal))
    for wrong in (legal[:4], legal[:, None], legal.astype(float), legal > 0, None, "draw:stock"):
        with pytest.raises(IllegalActionError, match="5 integers"):
            games.step(wrong)
    assert np.array_equal(games.state(), before)


def test_actions_may_be_any_sequence_of_integers(game):
    games = batch(game)
    legal = games.reset(seed=0).action_mask.argmax(axis=1)
    expected = frozen(games.step(legal))
    for actions in (legal.tolist(), legal.astype(np.uint8), legal.repeat(2)[::2]):
        games.reset(seed=0)
        assert frozen(games.step(actions)) == expected


def test_a_forfeit_ends_that_game_alone_and_the_next_is_fresh(game):
    games, table = batch(game, illegal="forfeit"), start(game, 3, **RULES[game])
    first = games.reset(seed=range(5))
    step = games.step(np.where(np.arange(5) == 3, -1, first.action_mask.argmax(axis=1)))
    table.env.reset()
    assert step.done.tolist() == [False, False, False, True, False]
    assert step.rewards[3, first.player[3]] == {"chinchon": -1, "sasaki": -12}[game]
    assert np.count_nonzero(step.rewards) == 1
    assert np.array_equal(step.observation[3], table.observe()["observation"])


def test_bad_settings_are_named(game):
    for size in (0, -1, 2**40, 2.0):
        with pytest.raises((ValueError, TypeError), match="num_games"):
            batch(game, size)
    for name, value in [("threads", 0), ("copy", None), ("illegal", "ignore")]:
        with pytest.raises(ValueError, match=name):
            batch(game, **{name: value})
    for seed in (-1, 2**64, 0.5, [1, 2], [0, 1, 2, 3, -4], np.zeros(5), np.zeros((5, 1), int)):
        with pytest.raises((ValueError, TypeError), match="seed"):
            batch(game).reset(seed=seed)
    with pytest.raises(RuntimeError, match="reset"):
        batch(game).step([0] * 5)


def test_memory_is_never_reused_while_any_view_of_it_is_held(game):
    games = MODULES[game].batch(512)
    step = games.reset(seed=0)
    row, expected = step.observation[7, :50], step.observation[7, :50].copy()
    for _ in range(6):
        step = games.step(step.action_mask.argmax(1))
        assert not np.shares_memory(row, step.observation)
    assert (row == expected).all()
