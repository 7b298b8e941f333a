import copy
import pickle
import subprocess
import sys
import threading
import warnings

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium import wrappers
from gymnasium.utils.env_checker import check_env
from pettingzoo.test.state_test import state_test
from pettingzoo.utils.conversions import turn_based_aec_to_parallel

from chinchon_env import AgentError, IllegalActionError, chinchon_v0, make_agent, sasaki_v0
from chinchon_training import load_agent

CHINCHON, SASAKI = "chinchon_env/Chinchon-v0", "chinchon_env/Sasaki-v0"
MODULES = {CHINCHON: chinchon_v0, SASAKI: sasaki_v0}
both_games = pytest.mark.parametrize("name", MODULES)


class Dice:
    """Plays at random, with a generator of its own."""

    def __init__(self, env=None, seed=None):
        self.rng, self.calls = np.random.default_rng(seed), 0

    def act(self, obs):
        self.calls += 1
        return (self.rng.random(obs["action_mask"].shape) + obs["action_mask"]).argmax(-1)


class Reader:
    """Has a memory, and fails if it is ever shown two seats, or two games, in one episode."""

    def __init__(self):
        self.resets = 0

    def reset(self):
        self.seat, self.history = None, []
        self.resets += 1

    def act(self, obs):
        view = obs["view"]
        assert self.seat in (None, view["seat"])
        assert view["history"][: len(self.history)] == self.history
        self.seat, self.history = view["seat"], view["history"]
        return view["legal"][len(self.history) % len(view["legal"])]


def finish(env):
    """Play the first legal action to the end; give all that was seen, and the reward."""
    seen, over = [], False
    while not over:
        observation, reward, over, _, _ = env.step(env.unwrapped.action_masks().argmax())
        seen.append(observation.tobytes())
    return seen, reward


def episodes(env, seed, count=3):
    played = []
    for episode in range(count):
        env.reset(seed=None if episode else seed)
        played.append(finish(env))
    return played


@both_games
@pytest.mark.filterwarnings("ignore:an illegal action", "error:.*WARN")
def test_gymnasium_s_checker_has_nothing_to_say(name):
    check_env(gymnasium.make(name, opponents="random").unwrapped, skip_render_check=True)


@both_games
@pytest.mark.parametrize("seat", [0, 1])
def test_it_is_the_aec_game_with_the_other_seats_filled(name, seat):
    env, table = gymnasium.make(name, opponents="greedy", seat=seat), MODULES[name].env()
    greedy = make_agent("greedy", env)
    observation, info = env.reset(seed=5)
    table.reset(seed=5)
    while not any(table.terminations.values()):
        obs = table.observe(table.agent_selection)
        action = greedy.act(obs)
        if table.agent_selection == f"player_{seat}":
            assert np.array_equal(observation, obs["observation"])
            assert np.array_equal(info["action_mask"], obs["action_mask"])
            assert np.array_equal(env.unwrapped.action_masks(), obs["action_mask"])
            assert np.array_equal(env.unwrapped.state(), table.state())
            assert env.unwrapped.view() == table.view(f"player_{seat}")
            observation, reward, over, truncated, info = env.step(action)
        table.step(action)
    assert (reward, over, truncated) == (table.rewards[f"player_{seat}"], True, False)
    assert np.array_equal(observation, table.observe(f"player_{seat}")["observation"])
    assert not info["action_mask"].any()


@pytest.mark.parametrize(
    "opponents",
    [
        lambda: "random",
        lambda: ["random", "greedy"],
        lambda: make_agent("random", sasaki_v0.env()),
        lambda: Dice(),
        lambda: Dice,
        lambda: Reader(),
    ],
    ids=["name", "list", "baseline", "agent", "factory", "memory"],
)
def test_a_seed_repeats_the_opponents_too_and_a_copy_plays_on_alike(opponents):
    env = gymnasium.make(SASAKI, opponents=opponents())
    first = episodes(env, seed=np.uint64(2**64 - 1))
    assert episodes(env, seed=7) != first
    assert episodes(env, seed=2**64 - 1) == first
    assert episodes(gymnasium.make(SASAKI, opponents=opponents()), seed=2**64 - 1) == first

    env.reset()
    twin = copy.deepcopy(env)
    assert (finish(twin), episodes(twin, None)) == (finish(env), episodes(env, None))


@both_games
def test_a_pickle_keeps_the_game_and_the_opponents_random_numbers(name):
    env = gymnasium.make(name, opponents=["random", "greedy"])
    env.reset(seed=1)
    twin = pickle.loads(pickle.dumps(env))
    assert (finish(twin), episodes(twin, None)) == (finish(env), episodes(env, None))


def test_an_agent_plays_in_person_so_that_it_may_go_on_learning():
    dice, reader = Dice(), Reader()
    episodes(gymnasium.make(CHINCHON, opponents=dice, episode="deal"), seed=0)
    episodes(gymnasium.make(CHINCHON, opponents=reader, episode="deal", seat=0), seed=0)
    assert dice.calls > 0
    assert reader.resets == 3


def test_two_environments_never_share_one_memory():
    reader = Reader()
    envs = [gymnasium.make(SASAKI, opponents=[reader, reader]) for _ in range(2)]
    alone = [episodes(env, seed, 1)[0][0][:3] for seed, env in enumerate(envs)]
    for seed, env in enumerate(envs):
        env.reset(seed=seed)
    for move in range(3):
        for env, seen in zip(envs, alone, strict=True):
            assert env.step(env.unwrapped.action_masks().argmax())[0].tobytes() == seen[move]


def test_a_memory_that_cannot_be_copied_asks_for_a_factory():
    reader = Reader()
    reader.lock = threading.Lock()
    with pytest.raises(TypeError, match="give a factory"):
        episodes(gymnasium.make(SASAKI, opponents=reader).unwrapped, seed=0)


ONE_TURN = {"num_players": 4, "episode": "deal", "max_turns": 1}


def rewards_at_the_table(seed, episodes):
    table, rewards = chinchon_v0.env(**ONE_TURN), []
    greedy = make_agent("greedy", table)
    for episode in range(episodes):
        table.reset(seed=seed, options={"episode": episode})
        while not any(table.terminations.values()):
            table.step(greedy.act(table.last()[0]))
        rewards.append(table.rewards["player_2"])
    return rewards


def test_an_episode_that_ends_before_the_learner_s_turn_is_paid_in_one_step():
    env, rewards, lengths = gymnasium.make(CHINCHON, seat=2, **ONE_TURN), [], []
    greedy = make_agent("greedy", env)
    for episode in range(20):
        (observation, info), over = env.reset(seed=None if episode else 0), False
        lengths.append(0)
        while not over:
            action = greedy.act({"observation": observation} | info)
            observation, reward, over, _, info = env.step(action)
            lengths[-1] += 1
        assert not info["action_mask"].any()
        rewards.append(reward)
    assert rewards == rewards_at_the_table(0, 20)
    assert 5 < lengths.count(1) < 20


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_a_vector_pays_such_episodes_too(mode):
    envs = gymnasium.make_vec(CHINCHON, 3, seat=2, autoreset_mode=mode, **ONE_TURN)
    greedy, paid = make_agent("greedy", envs), [[], [], []]
    observations, _ = envs.reset(seed=[4, 5, 6])
    while min(map(len, paid)) < 10:
        masks, actions = envs.action_masks(), np.zeros(3, int)
        asked = masks.any(1)
        actions[asked] = greedy.act(
            {"observation": observations[asked], "action_mask": masks[asked]}
        )
        observations, rewards, over, _, _ = envs.step(actions)
        for game in over.nonzero()[0]:
            paid[game].append(rewards[game])
        if mode == "Disabled" and over.any():
            observations, _ = envs.reset(options={"reset_mask": over})
    assert [rewards[:10] for rewards in paid] == [rewards_at_the_table(s, 10) for s in (4, 5, 6)]


def lost_before_a_turn(**settings):
    env = gymnasium.make(CHINCHON, seat=1, **settings).unwrapped
    hands = ["2b 3b 4b 5b 6b 7b 12c", "2c 4c 6c 2e 4e 6e 12e"]
    observation, info = env.reset(seed=0, options={"deal": {"hands": hands, "pile": "10b"}})
    return env, {"observation": observation} | info


@pytest.mark.parametrize("name", ["random", "greedy", "expert", "search", "pretrained"])
def test_a_chosen_deal_that_is_lost_at_once_is_not_replaced_and_any_agent_can_end_it(name):
    env, obs = lost_before_a_turn()
    assert (env.view()["legal"], obs["action_mask"].sum()) == (["done"], 1)
    assert env.step(load_agent(name, env).act(obs))[1:3] == (-1, True)
    with pytest.raises(RuntimeError, match=r"reset\(\)"):
        env.step(env.action_id("done"))


def test_in_such_an_episode_every_other_action_is_illegal():
    env, _ = lost_before_a_turn(illegal="raise", episode="deal")
    with pytest.raises(IllegalActionError, match=r"player_1; legal actions: 152 \(done\)$"):
        env.step(0)
    assert env.step(152)[1:3] == (-1, True)
    with pytest.warns(UserWarning, match="forfeits"):
        assert lost_before_a_turn(episode="deal")[0].step(0)[1:3] == (-1.5, True)


def test_a_chosen_deal_and_a_chosen_episode():
    env = gymnasium.make(CHINCHON, seat=0, episode="deal")
    hands = ["2b 3b 4b 5b 6b 7b 12c", "2c 4c 6c 2e 4e 6e 12e"]
    env.reset(seed=0, options={"deal": {"hands": hands, "pile": ["10b"]}})
    env.step(env.unwrapped.action_id("draw:discard"))
    assert env.step(env.unwrapped.action_id("close:12c"))[1:3] == (1.0, True)

    third = episodes(env, seed=4)[2]
    env.reset(seed=4, options={"episode": 2})
    assert finish(env) == third


@pytest.mark.parametrize(("name", "forfeit"), [(CHINCHON, -1), (SASAKI, -12)])
def test_an_illegal_action_forfeits_with_one_warning(name, forfeit):
    env = gymnasium.make(name).unwrapped
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for action in (None, 10**30, -1):
            _, info = env.reset()
            action = info["action_mask"].argmin() if action is None else action
            assert env.step(action)[1:4] == (forfeit, True, False)
    assert ["action_masks()" in str(warning.message) for warning in caught] == [True]


def test_an_illegal_action_may_raise_and_change_nothing():
    env = gymnasium.make(CHINCHON, illegal="raise")
    env.reset(seed=0)
    before = env.unwrapped.view()
    with pytest.raises(IllegalActionError, match=r"152 \(done\).*draw:stock"):
        env.step(152)
    assert env.unwrapped.view() == before


def test_a_step_needs_an_episode():
    env = gymnasium.make(SASAKI).unwrapped
    for too_early in (lambda: env.step(0), env.action_masks, env.view, env.state):
        with pytest.raises(RuntimeError, match=r"reset\(\)"):
            too_early()
    episodes(env, seed=0, count=1)
    with pytest.raises(RuntimeError, match=r"reset\(\)"):
        env.step(0)


def test_the_learner_cannot_move_for_an_opponent_that_failed():
    class Stubborn:
        def act(self, obs):
            return obs["action_mask"].argmin(-1)

    env = gymnasium.make(SASAKI, opponents=Stubborn()).unwrapped
    with pytest.raises(AgentError, match=r"Stubborn.*not legal"):
        episodes(env, seed=0)
    with pytest.raises(RuntimeError, match=r"reset\(\)"):
        env.step(0)


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"opponents": "gredy"}, "did you mean 'greedy'"),
        ({"opponents": "runs/first"}, "load_agent"),
        ({"opponents": []}, "empty list"),
        ({"opponents": ["greedy", 3]}, "an opponent must be"),
        ({"opponents": lambda env, seed: None}, "no act method"),
        ({"seat": 2}, "seat must be a whole number from 0 to 1"),
        ({"illegal": "ignore"}, "illegal must be one of"),
        ({"render_seat": 5}, "render_seat"),
        ({"decks": 48}, "did you mean 'deck'"),
    ],
)
def test_a_bad_setting_is_refused_at_once(make, settings, words):
    with pytest.raises((ValueError, TypeError), match=words):
        make(CHINCHON, **settings)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"seed": -1}, "seed must be"),
        ({"seed": 1.5}, "seed must be"),
        ({"options": [1]}, "options must be a dict"),
        ({"seed": 1, "options": {"deal": {"hands": []}}}, "must hold 4 hands"),
    ],
)
def test_a_bad_reset_leaves_the_game_as_it_was(arguments, words):
    env = gymnasium.make(SASAKI, opponents="random").unwrapped
    expected = episodes(env, seed=0, count=1)[0]
    env.reset(seed=0)
    with pytest.raises((ValueError, TypeError), match=words):
        env.reset(**arguments)
    assert finish(env) == expected


@both_games
def test_gymnasium_s_wrappers(name):
    env = wrappers.RecordEpisodeStatistics(gymnasium.make(name))
    env = wrappers.FrameStackObservation(wrappers.NormalizeObservation(env), 2)
    env.reset(seed=0)
    seen, reward = finish(env)
    assert list(env.get_wrapper_attr("return_queue")) == [reward]
    assert list(env.get_wrapper_attr("length_queue")) == [len(seen)]


def test_render_modes_pass_through():
    env = gymnasium.make(SASAKI, render_mode="ansi_list", render_seat=0, seat=0)
    table = sasaki_v0.env(render_mode="ansi", render_seat=0)
    env.reset(seed=3)
    table.reset(seed=3)
    greedy = make_agent("greedy", table)
    while table.agent_selection != "player_0":
        table.step(greedy.act(table.observe(table.agent_selection)))
    assert env.render() == [table.render()]


def test_importing_registers_both_games_and_loads_neither():
    code = "import sys, gymnasium, chinchon_env; print(*gymnasium.registry, *sys.modules)"
    names = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert names >= {CHINCHON, SASAKI}
    assert not names & {
        "chinchon_env.games.chinchon",
        "chinchon_env.games.sasaki",
        "torch",
        "pygame",
    }


@both_games
@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="PettingZoo has a registry from 1.27")
def test_pettingzoo_s_registry(name):
    env = pettingzoo.make("aec", name, illegal="forfeit")
    assert env.game_name == MODULES[name].env().game_name


@both_games
def test_pettingzoo_s_state_test(name):
    env, other = (MODULES[name].env(illegal="forfeit") for _ in range(2))
    state_test(env, turn_based_aec_to_parallel(other))


@both_games
@pytest.mark.filterwarnings("ignore")
def test_torchrl_makes_it_by_its_id(name):
    torchrl_envs = pytest.importorskip("torchrl.envs")
    env = torchrl_envs.GymEnv(name, categorical_action_encoding=True)
    env.set_seed(0)
    data = env.reset()
    data["action"] = data["observation"].new_tensor(env.unwrapped.action_masks().argmax()).long()
    assert not env.step(data)["next", "done"]


def test_a_process_that_has_not_imported_us_finds_the_id_with_the_module_before_it():
    code = f"import gymnasium; print(gymnasium.make('chinchon_env:{SASAKI}').spec.id)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == SASAKI
