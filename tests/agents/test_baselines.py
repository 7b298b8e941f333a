"""Every baseline plays legally under every option, and survives any observation."""

import _thread
import copy
import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Thread, Timer

import numpy as np
import pytest

from chinchon_env import make_agent
from chinchon_env.spec.registry import find_game
from tests.playing import GAMES, MODULES, every_rules, random_actions, start
from tests.soaking import garbled
from tests.varied import varied_moments

each_baseline = pytest.mark.parametrize(
    ("game", "name"), [(game, name) for game in GAMES for name in find_game(game).bots]
)


def baseline(name, env, seed=0):
    return make_agent(name, env, seed, **({"budget": 2} if name == "search" else {}))


@cache
def decisions(game):
    """What the seat to act sees, all through games with rare deals and under every option."""
    count = max(len(every_rules(game)), 30)
    seen = [table.observe() for table in varied_moments(game, count) if not table.over]
    return {key: np.array([obs[key] for obs in seen]) for key in seen[0]}


def rows(obs, which):
    return {key: array[which] for key, array in obs.items()}


def are_legal(actions, masks):
    return masks[np.arange(len(masks)), actions].all()


@each_baseline
def test_it_plays_legally_in_rare_deals(game, name):
    obs = decisions(game)
    assert are_legal(baseline(name, start(game).env).act(obs), obs["action_mask"])


@each_baseline
def test_it_plays_itself_to_the_end_under_every_option(game, name):
    for seed, rules in enumerate(every_rules(game)):
        games = MODULES[game].batch(1, **rules)
        step, agent = games.reset(seed=seed), baseline(name, games)
        while not step.done[0]:
            step = games.step(agent.act(step._asdict()))  # raises at an illegal move
        assert step.rewards.sum() == pytest.approx(0, abs=1e-5)


@each_baseline
def test_it_depends_on_the_observation_and_its_seed_alone(game, name):
    env, obs = start(game).env, rows(decisions(game), slice(100))
    together, agent = baseline(name, env, 3).act(obs), baseline(name, env, 3)
    one_by_one = [agent.act(rows(obs, i)) for i in range(100)]
    assert one_by_one == together.tolist()
    assert {type(action) for action in one_by_one} == {int}


@each_baseline
def test_it_keeps_to_a_mask_that_forbids_more_than_the_rules(game, name):
    obs = rows(decisions(game), slice(None, None, 5))
    allowed = random_actions(obs["action_mask"], np.random.default_rng(0))
    masks = np.eye(obs["action_mask"].shape[1], dtype=np.int8)[allowed]
    assert np.array_equal(
        baseline(name, start(game).env).act(obs | {"action_mask": masks}), allowed
    )


@each_baseline
def test_garbage_gets_an_allowed_action_or_a_refusal_and_never_hangs(game, name):
    agent, answers = baseline(name, start(game).env), []
    agent.act(rows(decisions(game), 0))  # compiles, which the time limit does not allow for
    rng = np.random.default_rng(0)
    real = rows(decisions(game), rng.integers(len(decisions(game)["action_mask"]), size=3_000))
    observations, masks = garbled(real["observation"], real["action_mask"], rng)

    def ask():
        for observation, mask in zip(observations, masks, strict=True):
            try:
                action = agent.act({"observation": observation, "action_mask": mask})
                answers.append("allowed" if action >= 0 and mask[action] else "forbidden")
            except ValueError:
                answers.append("refused")

    thread = Thread(target=ask, daemon=True)
    thread.start()
    thread.join(60)
    assert len(answers) == len(masks)
    assert set(answers) == {"allowed", "refused"}


@each_baseline
def test_it_refuses_a_seat_that_is_not_to_act_and_the_wrong_shapes(game, name):
    table = start(game)
    agent, obs = baseline(name, table.env), table.observe()
    with pytest.raises(ValueError, match="not to act"):
        agent.act(table.observe(table.player - 1))
    with pytest.raises(ValueError, match="shapes"):
        agent.act(obs | {"observation": obs["observation"][:-1]})
    with pytest.raises(TypeError, match="action_mask"):
        agent.act(obs["observation"])


def test_an_unknown_baseline_is_named_with_the_choices():
    with pytest.raises(ValueError, match=r"'gready'.*greedy"):
        make_agent("gready", start("sasaki").env)


@pytest.mark.parametrize("game", GAMES)
def test_threads_may_share_one(game):
    agent, obs = make_agent("expert", start(game).env), rows(decisions(game), slice(600))
    halves = [rows(obs, slice(first, None, 2)) for first in (0, 1)] * 8
    expected = [agent.act(half).tolist() for half in halves[:2]] * 8
    with ThreadPoolExecutor(2) as pool:
        assert [actions.tolist() for actions in pool.map(agent.act, halves)] == expected


def test_a_copy_goes_on_with_the_same_random_numbers():
    agent, obs = make_agent("random", start("sasaki").env), rows(decisions("sasaki"), slice(99))
    agent.act(obs)
    twins = copy.deepcopy(agent), pickle.loads(pickle.dumps(agent))
    assert [twin.act(obs).tolist() for twin in twins] == [agent.act(obs).tolist()] * 2


@pytest.mark.parametrize("game", GAMES)
def test_ctrl_c_stops_a_search_that_would_take_days(game):
    env, obs = start(game).env, decisions(game)
    baseline("search", env).act(rows(obs, 0))  # compiles
    Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        make_agent("search", env, budget=1_000_000).act(obs)


@pytest.mark.parametrize("name", ["greedy", "expert", "search"])
@pytest.mark.parametrize("game", GAMES)
def test_a_number_that_is_not_finite_is_named(game, name):
    obs = copy.deepcopy(rows(decisions(game), slice(3)))
    obs["observation"][2, -1] = np.nan
    with pytest.raises(ValueError, match=r"observation in row 2 .* NaN"):
        baseline(name, start(game).env).act(obs)
