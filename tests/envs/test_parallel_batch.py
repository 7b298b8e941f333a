"""`parallel_batch` is `parallel_env` for many games, and as secret."""

import copy
import pickle

import numpy as np
import pytest
import torch

from chinchon_env import IllegalActionError, chinchon_v0, make_agent, sasaki_v0
from chinchon_env.envs.batch import simulator_of
from tests.playing import GAMES, MODULES

each_game = pytest.mark.parametrize("game", GAMES)
SHORT = {"chinchon": {"num_players": 3, "max_turns": 20, "max_deals": 2}, "sasaki": {}}


def at_random(step, rng):
    return (step.action_mask + rng.random(step.action_mask.shape)).argmax(-1)


def sensibly(step, games, rng):
    """`greedy`, which closes and so meets lay-offs; but any answer to an offer."""
    actions = at_random(step, rng)
    plays = ~step.action_mask[..., -2:].any(-1)
    obs = {"observation": step.observation[plays], "action_mask": step.action_mask[plays]}
    actions[plays] = make_agent("greedy", games).act(obs)
    return actions


def same(one, other):
    return all(map(np.array_equal, one, other))


@each_game
@pytest.mark.parametrize("rewards", ["final", "deal"])
def test_each_game_is_the_parallel_env_of_its_seed(game, rewards):
    settings = SHORT[game] | {"rewards": rewards, "state_with_seat": True}
    games, seeds = MODULES[game].parallel_batch(6, **settings), [3, 1, 4, 15, 9, 2**63]
    envs = [MODULES[game].parallel_env(extras=[*games.extra_spaces], **settings) for _ in seeds]
    seen = [env.reset(seed=seed)[0] for env, seed in zip(envs, seeds, strict=True)]
    step, rng, ended = games.reset(seed=seeds), np.random.default_rng(0), 0
    for _ in range(220):
        shown = {name: games.extra(name) for name in games.extra_spaces} | step._asdict()
        assert np.array_equal(games.state(), [env.state() for env in envs])
        for row, by_agent in enumerate(seen):
            for seat, obs in enumerate(by_agent.values()):
                assert same(obs.values(), (shown[key][row, seat] for key in obs))
        step = games.step(actions := sensibly(step, games, rng))
        for row, env in enumerate(envs):
            seen[row], paid, *_ = env.step(dict(zip(env.agents, actions[row], strict=True)))
            assert step.rewards[row] == pytest.approx([*paid.values()])
            assert step.done[row] == (not env.agents)
            if step.done[row]:
                seen[row], ended = env.reset()[0], ended + 1
    assert ended >= 6


def test_moving_the_unseen_cards_changes_no_step_of_sasaki():
    """Copies of a position get other unseen cards. The seat to act leads a single, and then all
    decline or pass, until it is asked again."""
    games, rng = sasaki_v0.parallel_batch(1), np.random.default_rng(0)
    wait, decline = map(games.action_id, ("wait", "decline"))
    were_offered = set()
    for seed in range(12):
        step = games.reset(seed=seed)
        while step.action_mask[..., decline].any():
            step = games.step(np.where(step.action_mask[..., wait], wait, decline))
        seat, worlds = step.action_mask[0, :, wait].argmin(), games.select([0] * 16)
        simulator = simulator_of(worlds)
        simulator.states["seed"] = rng.integers(2**62, size=16)
        for row in range(16):
            simulator.game.kernels.resample(simulator.states[row : row + 1])
        step = worlds.step(worlds.observe().action_mask.argmax(-1))
        assert len({state.tobytes() for state in worlds.state()}) == 16
        while True:
            for known in (*step[:3], worlds.extra("history")):
                assert (known[:, seat] == known[0, seat]).all()
            if not step.action_mask[0, seat, wait]:
                break
            were_offered.add(frozenset(step.action_mask[..., decline].any(1).tolist()))
            step = worlds.step(last_legal(step))
    assert {True, False} in were_offered


def last_legal(step):
    return step.action_mask.shape[-1] - 1 - step.action_mask[..., ::-1].argmax(-1)


def test_bad_actions_move_no_game():
    games = sasaki_v0.parallel_batch(3)
    step = games.reset(seed=0)
    legal = last_legal(step)
    illegal = legal.copy()
    illegal[2, 1] = 0
    for actions, words in [
        (illegal, r"action 0 \(.*\) is not legal for player_1 in game 2; legal actions"),
        (legal[:, 0], r"of the shape \(3, 4\).*not of the shape \(3,\)"),
        (legal.T, r"not of the shape \(4, 3\)"),
        ([[1], [2, 3], []], "shape"),
        (legal.astype(float), "must be integers"),
        (None, "shape"),
    ]:
        with pytest.raises(IllegalActionError, match=words):
            games.step(actions)
        assert same(games.observe(), step)
    results = [copy.deepcopy(games).step(form) for form in (legal.tolist(), torch.tensor(legal))]
    assert same(results[0], results[1]) and same(results[0], games.step(legal))


def test_the_lowest_offender_forfeits_its_own_game():
    games = sasaki_v0.parallel_batch(2, illegal="forfeit", autoreset=False)
    actions = last_legal(games.reset(seed=0))
    actions[1, [1, 3]] = -5
    for _ in range(2):
        step = games.step(actions)
        assert (step.done.tolist(), step.rewards[1].tolist()) == ([False, True], [0, -12, 0, 0])
        assert step.action_mask[1].nonzero()[1].tolist() == [games.action_id("wait")] * 4
        actions[0] = last_legal(step)[0]


def test_threads_copies_and_kept_arrays_change_nothing():
    plain, rng = chinchon_v0.parallel_batch(600), np.random.default_rng(0)
    other = chinchon_v0.parallel_batch(600, threads=2, copy=False)
    step = plain.reset(seed=1)
    other.reset(seed=1)
    for turn in range(20):
        other = pickle.loads(pickle.dumps(other)) if turn == 10 else other
        step = plain.step(actions := at_random(step, rng))
        assert same(step, other.step(actions))


def test_it_skips_no_forced_move_and_needs_a_deal():
    with pytest.raises(ValueError, match="would show cards"):
        sasaki_v0.parallel_batch(2, skip_forced=True)
    with pytest.raises(RuntimeError, match=r"reset\(\)"):
        sasaki_v0.parallel_batch(2).step(np.zeros((2, 4), int))
