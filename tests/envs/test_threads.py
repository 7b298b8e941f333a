"""Threads that share an environment take turns, or are refused and change nothing."""

import copy
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import gymnasium
import numpy as np
import pytest

from chinchon_env import chinchon_v0, sasaki_v0
from chinchon_env.envs.batch import Batch

ID = "chinchon_env/Chinchon-v0"
pytestmark = pytest.mark.filterwarnings("ignore:an illegal action")


@pytest.fixture(autouse=True)
def switching_often():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(usual)


def in_threads(*works):
    with ThreadPoolExecutor(len(works)) as pool:
        for job in [pool.submit(work) for work in works]:
            job.result()


@pytest.mark.parametrize(
    ("make", "action"),
    [
        (lambda: chinchon_v0.batch(2048, illegal="forfeit"), np.zeros(2048, int)),
        (lambda: chinchon_v0.batch(2048, illegal="forfeit", threads=2), np.zeros(2048, int)),
        (lambda: gymnasium.make_vec(ID, 512), np.zeros(512, int)),
    ],
    ids=["batch", "batch of threads", "vector"],
)
def test_steps_from_two_threads_are_steps_from_one(make, action):
    shared, alone = make(), make()

    def work(env=shared):
        for _ in range(40):  # a draw, a forfeit, a new deal: whatever the order, the same calls
            env.step(action)

    shared.reset(seed=0), alone.reset(seed=0)
    in_threads(work, work)
    work(alone), work(alone)
    assert np.array_equal(shared.state(), alone.state())


@pytest.mark.parametrize(
    "make", [sasaki_v0.env, lambda: gymnasium.make(ID).unwrapped], ids=["aec", "single"]
)
def test_no_deal_is_lost_between_threads(make):
    shared, alone = make(), make()

    def work():
        dealt = 0
        while dealt < 300:
            try:
                shared.reset()
                dealt += 1
            except RuntimeError as error:
                assert "another thread" in str(error)
                time.sleep(0)

    shared.reset(seed=0)
    in_threads(work, work)
    alone.reset(seed=0, options={"episode": 600})
    assert np.array_equal(shared.state(), alone.state())


def test_a_shared_game_plays_or_refuses_and_keeps_its_cards():
    env = sasaki_v0.env()
    env.reset(seed=0)
    cards = np.r_[tuple(env.observation_layout[b].slice for b in ("hand", "played", "unseen"))]

    def work():
        for _ in range(2000):
            try:
                obs, _, terminated, _, _ = env.last()
                assert obs["observation"][cards].sum() == 48 / 4
                env.step(None if terminated else obs["action_mask"].argmax())
            except ValueError:  # the other thread moved first
                pass
            except RuntimeError as error:  # or is moving, or has ended the episode
                with suppress(RuntimeError):
                    if "reset()" in str(error):
                        env.reset()

    in_threads(work, work)


def test_a_copy_is_of_a_moment_between_steps():
    games, copies = chinchon_v0.batch(4096, illegal="forfeit"), []
    games.reset(seed=0)
    phase = games.observation_layout["phase"].slice
    in_threads(
        lambda: [games.step(np.zeros(4096, int)) for _ in range(20)],
        lambda: copies.extend(copy.deepcopy(games) for _ in range(10)),
    )
    for each in copies:
        phases = each.observe().observation[:, phase]
        assert (phases == phases[0]).all()


def test_an_interrupted_step_leaves_no_thread_behind(monkeypatch):
    games, move, moved = chinchon_v0.batch(8192, threads=2), Batch._move, []

    def interrupted(self, part, *rest):
        if part.start == 0:
            raise KeyboardInterrupt
        moved.append(move(self, part, *rest))

    games.reset(seed=0)
    monkeypatch.setattr(Batch, "_move", interrupted)
    with pytest.raises(KeyboardInterrupt):
        games.step(np.zeros(8192, int))
    assert moved


def test_a_game_refuses_every_call_while_a_step_is_under_way():
    env = sasaki_v0.env()
    calls = [env.reset, env.last, env.state, env.render, lambda: env.view("player_0")]
    calls += [lambda: env.step(0), lambda: copy.deepcopy(env)]

    class Slow:
        def __index__(self):
            for call in calls:
                with pytest.raises(RuntimeError, match="another thread"):
                    in_threads(call)
            return env.action_id("run")

    env.reset(seed=0)
    env.step(Slow())
    assert env.view("player_0")["stake"] == 2
