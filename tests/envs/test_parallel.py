"""The Parallel API: it is the AEC game, and no step tells a seat of cards that it has not seen."""

import copy
import pickle
import random
from collections import Counter
from itertools import chain

import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import data_equivalence
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test
from pettingzoo.test.state_test import state_test
from pettingzoo.utils.conversions import parallel_to_aec

from chinchon_env import IllegalActionError, chinchon_v0, make_agent, sasaki_v0
from chinchon_training import load_agent
from tests.games.test_secrecy import with_cards_moved
from tests.playing import GAMES, MODULES, UNSEEN_MOVES, blocks
from tests.reference.sasaki import PACK, RED_TENS
from tests.released import IDS
from tests.varied import PHASES, varied_deals

each_game = pytest.mark.parametrize("game", GAMES)
SHORT = {"chinchon": {"num_players": 3, "max_turns": 20, "max_deals": 2}, "sasaki": {}}
EXTRAS = {"chinchon": ["history", "house"], "sasaki": ["history"]}


class Table:
    """A parallel game in progress, whose seats play as `greedy` does, with whims."""

    def __init__(self, game, seed=0, deal=None, **settings):
        self.env, self.rng = MODULES[game].parallel_env(**settings), random.Random(seed)
        self.greedy, self.wait = make_agent("greedy", self.env), self.env.action_id("wait")
        self.results = self.env.reset(seed=seed, options={"deal": deal})

    @property
    def obs(self):
        return self.results[0]

    @property
    def asked(self):
        return [agent for agent, obs in self.obs.items() if not obs["action_mask"][self.wait]]

    def legal(self, agent):
        return self.obs[agent]["action_mask"].nonzero()[0].tolist()

    def is_secret(self, action):
        return self.env.action_name(action) in (*UNSEEN_MOVES, "wait")

    def choose(self):
        actions = {}
        for agent in self.env.agents:
            legal = self.legal(agent)
            on_a_whim = self.is_secret(legal[-1]) or self.rng.random() < 0.1
            actions[agent] = (
                self.rng.choice(legal) if on_a_whim else self.greedy.act(self.obs[agent])
            )
        return actions

    def step(self, actions=None):
        self.results = self.env.step(actions or self.choose())

    def given_to(self, agent):
        """All that reaches a seat, in a form that `==` compares."""
        obs, *rest = (each[agent] for each in self.results)
        return {key: rows.tobytes() for key, rows in obs.items()}, rest, self.env.view(agent)

    def everything(self):
        return self.env.state().tobytes(), [self.given_to(a) for a in self.env.possible_agents]


@each_game
@pytest.mark.filterwarnings(
    "ignore::UserWarning:pettingzoo.test.api_test", "error::UserWarning:.*parallel_test"
)
def test_pettingzoo_s_own_tests(game):
    def make(**settings):
        return MODULES[game].parallel_env(**SHORT[game], **settings)

    parallel_api_test(make(extras=EXTRAS[game]))
    parallel_seed_test(lambda: make(illegal="forfeit"))
    state_test(MODULES[game].env(illegal="forfeit"), make(state_with_seat=True))
    api_test(parallel_to_aec(make()), 50)
    if hasattr(pettingzoo, "make"):
        assert pettingzoo.make("parallel", IDS[game]).game_name == game


def beside_the_aec_game(game, seed, deal, rules):
    """Plays both, and gives the table at each step."""
    table = Table(game, seed, deal, extras=EXTRAS[game], **rules)
    aec = MODULES[game].env(extras=EXTRAS[game], **rules)
    aec.reset(seed=seed, options={"deal": deal})
    while table.env.agents:
        yield table
        actions, asked = table.choose(), table.asked
        assert not asked or np.array_equal(table.env.state(), aec.state())
        while asked:
            asked.remove(agent := aec.agent_selection)
            expected = aec.observe(agent)
            expected["action_mask"] = np.pad(expected["action_mask"], (0, 1))
            assert data_equivalence(table.obs[agent], expected, exact=True)
            assert table.env.view(agent) == aec.view(agent)
            aec.step(actions[agent])
            asked = asked if table.is_secret(actions[agent]) else []
        table.step(actions)
    assert table.results[1:4] == (aec.rewards, aec.terminations, aec.truncations)
    assert not table.asked


@each_game
def test_every_decision_and_reward_is_that_of_the_aec_game(game):
    met = Counter()
    for seed, rules, deal in varied_deals(game, 24):
        for table in beside_the_aec_game(game, seed, deal, rules):
            phases = [table.env.view(agent)["phase"] for agent in table.asked]
            met[phases[0] if phases else "nobody", len(phases)] += 1
    assert {phase for phase, _ in met} == PHASES[game] | {"nobody"}
    assert {phase for phase, seats in met if seats > 1} == PHASES[game] & {"run", "stop"}


def test_a_seat_that_is_out_waits_and_is_paid_at_the_end():
    steps_out = 0
    for seed in range(2):
        rules = {"preset": "spain", "num_players": 4, "limit": 30}
        for table in beside_the_aec_game("chinchon", seed, None, rules):
            for seat in table.env.view("player_0")["out"]:
                assert table.legal(f"player_{seat}") == [table.wait]
                steps_out += 1
    assert steps_out > 20


@each_game
def test_a_seat_that_waits_is_shown_no_decision_and_all_is_in_its_space(game):
    seed, rules, deal = next(varied_deals(game, 1))
    table = Table(game, seed, deal, render_mode="ansi", extras=EXTRAS[game], **rules)
    env = table.env
    while env.agents:
        table.step()
        assert env.state() in env.state_space
        assert isinstance(env.render(), str)
        for agent, obs in table.obs.items():
            assert obs in env.observation_space(agent)
            decides, view = agent in table.asked, env.view(agent)
            assert blocks(obs["observation"], env.observation_layout)["phase"].any() == decides
            assert (view["phase"] in PHASES[game]) == bool(view["legal"]) == decides
            assert decides or table.legal(agent) == [table.wait]


def public_cards(table):
    views = [table.env.view(agent) for agent in table.env.possible_agents]
    if table.env.game_name == "chinchon":
        return {*views[0]["pile"], *chain(*views[0]["table"])}
    three = "3S" if views[0]["rules"]["night"] else "3H"
    gone = set(PACK) - set(chain(*(view["hand"] for view in views)))
    return {three, *gone, *(RED_TENS if views[0]["stake"] > 1 else ())}


def record(table, observer, steps):
    """Some of the first deal's steps, and the cards that the observer saw in them."""
    script, seen = [], set()
    while table.env.agents and len(script) < steps:
        view = table.env.view(observer)
        if view.get("deals_played"):
            break
        seen |= public_cards(table) | set(view["hand"])
        phases = {agent: table.env.view(agent)["phase"] for agent in table.asked}
        script.append((table.given_to(observer), phases, table.choose()))
        table.step(script[-1][-1])
    return script, seen


def differences_that_went_unseen(table, script, observer):
    """Replays the public moves, and gives the kinds of offer that other seats got differently."""
    for given, phases, actions in script:
        view, expected = table.env.view(observer), given[-1]
        if view.get("table") != expected.get("table") or view["counts"] != expected["counts"]:
            return  # the moved cards made another show, which everybody sees
        assert table.given_to(observer) == given
        now = {agent: table.env.view(agent)["phase"] for agent in table.asked}
        yield from {phase for _, phase in now.items() ^ phases.items()}

        moves = {agent: table.legal(agent)[-1] for agent in actions}  # to decline, or to wait
        for agent, action in actions.items():
            if agent == observer or not table.is_secret(action):
                moves[agent] = action
        if not all(action in table.legal(agent) for agent, action in moves.items()):
            return
        table.step(moves)


@each_game
def test_moving_the_cards_that_a_seat_has_not_seen_changes_none_of_its_steps(game):
    unseen, rng = Counter(), random.Random(0)
    for seed, rules, deal in varied_deals(game, 40):
        settings = rules | {"extras": EXTRAS[game]}
        table = Table(game, seed, deal, **settings)
        observer = rng.choice(table.env.agents)
        steps = 40 if game == "chinchon" else rng.choice([3, 12, 25, 40])
        script, seen = record(table, observer, steps)
        for _ in range(3):
            moved = Table(game, seed, with_cards_moved(deal, seen, rng), **settings)
            unseen.update(differences_that_went_unseen(moved, script, observer))
    assert set(unseen) == PHASES[game] & {"layoff", "run", "kick", "stab"}


def test_a_show_comes_in_the_same_step_whether_or_not_a_seat_could_have_laid_off():
    def shown_to_the_closer(loose):
        hands = ["2b 3b 4b 5e 6e 7e 1c", f"12o 12c 12e 10o 11c 3o {loose}", "2c 2e 2o 4c 6c 7o 11e"]
        table = Table("chinchon", 0, {"hands": hands, "pile": "10c"}, num_players=3)
        waiting = dict.fromkeys(table.env.agents, table.wait)
        for name in ("draw:discard", "close:10c"):
            table.step(waiting | {"player_0": table.env.action_id(name)})
        steps, asked = [], set()
        while not table.env.view("player_0")["deals_played"]:
            steps.append(table.given_to("player_0"))
            asked |= set(table.asked)
            table.step({agent: table.legal(agent)[-1] for agent in waiting})
        return steps, "player_1" in asked

    (steps, was_asked), (others, was_also) = shown_to_the_closer("5b"), shown_to_the_closer("7b")
    assert (was_asked, was_also, len(steps)) == (True, False, 3 * 3)
    assert steps == others


def with_two_reds(**settings):
    """Seat 2 leads, so seat 3 may run before seat 1."""
    named = [[], ["10D"], ["3H"], ["10H"]]
    rest = iter(card for card in PACK if card not in chain(*named))
    hands = [hand + [next(rest) for _ in range(12 - len(hand))] for hand in named]
    table = Table("sasaki", 0, {"hands": hands}, **settings)
    run = table.env.action_id("run")
    return table, {"player_0": table.wait, "player_1": run, "player_2": table.wait, "player_3": run}


def test_of_two_that_run_in_one_step_the_first_in_turn_does():
    table, actions = with_two_reds()
    assert table.asked == ["player_1", "player_3"]
    table.step(actions)
    assert table.env.view("player_0")["history"] == [[3, "run"]]
    assert table.asked == ["player_0", "player_2"]


def test_each_seat_s_rendering_shows_its_own_offer_alone():
    texts = [with_two_reds(render_mode="ansi", render_seat=s)[0].env.render() for s in range(4)]
    assert ["run" in text for text in texts] == [False, True, False, True]


WAIT, PASS = 244, 240
BAD_STEPS = [
    (
        {"player_2": PASS},
        2,
        r"240 \(pass\) is not legal for player_2; legal actions: 244 \(wait\)$",
    ),
    ({"player_3": WAIT}, 3, r"244 \(wait\) is not legal for player_3.*241 \(run\), 243"),
    ({"player_3": -1, "player_1": 2**70}, 1, "not legal for player_1"),
    ({"player_0": WAIT + 1}, 0, "245 is not legal for player_0"),
    ({"player_0": ...}, 0, "no action was given for player_0"),
    ({"player_3": ..., "player_2": 0}, 2, "not legal for player_2"),
]


def changed(actions, changes):
    return {agent: action for agent, action in (actions | changes).items() if action is not ...}


@pytest.mark.parametrize(("changes", "offender", "words"), BAD_STEPS)
def test_an_illegal_or_missing_action_is_refused_or_costs_the_lowest_offender(
    changes, offender, words
):
    table, actions = with_two_reds()
    before = table.everything()
    with pytest.raises(IllegalActionError, match=words):
        table.step(changed(actions, changes))
    assert table.everything() == before
    table.step(actions)

    table, actions = with_two_reds(illegal="forfeit")
    table.step(changed(actions, changes))
    assert list(table.results[1].values()) == [-12 * (seat == offender) for seat in range(4)]
    assert (all(table.results[2].values()), table.env.agents) == (True, [])
    assert table.env.view("player_0")["history"] == []


def test_what_is_not_an_action_of_a_seat_never_forfeits():
    table, actions = with_two_reds(illegal="forfeit")
    before = table.everything()
    for wrong in (actions | {"player_0": 0, "player_3": 241.0}, list(actions.values()), None):
        with pytest.raises(TypeError) as error:
            table.env.step(wrong)
        assert isinstance(error.value, IllegalActionError)
    with pytest.raises(IllegalActionError, match="unknown agent 'player_4'"):
        table.step(actions | {"player_4": WAIT})
    assert table.everything() == before
    table.step({agent: np.array([action]) for agent, action in actions.items()})
    assert table.env.agents


def test_a_mask_that_the_caller_changes_allows_nothing_more():
    table, actions = with_two_reds()
    table.obs["player_0"]["action_mask"].fill(1)
    with pytest.raises(IllegalActionError):
        table.step(actions | {"player_0": PASS})


def test_it_needs_an_episode():
    env = sasaki_v0.parallel_env(illegal="forfeit")
    for too_early in (lambda: env.step({}), env.state, lambda: env.view("player_0")):
        with pytest.raises(RuntimeError, match=r"reset\(\)"):
            too_early()
    env.reset()
    env.step({})
    with pytest.raises(RuntimeError, match=r"reset\(\)"):
        env.step({})


def test_a_copy_plays_on_alike():
    table, _ = with_two_reds()
    twins = copy.deepcopy(table), pickle.loads(pickle.dumps(table))
    while table.env.agents:
        for each in (table, *twins):
            each.step()
        assert table.everything() == twins[0].everything() == twins[1].everything()


def test_wait_is_the_last_action():
    env, aec = chinchon_v0.parallel_env(), chinchon_v0.env()
    last = env.action_space("player_0").n - 1
    assert (env.action_name(last), env.action_id(" Wait"), last) == ("wait", 153, 153)
    assert (env.action_name(152), env.action_id("done")) == ("done", 152)
    assert np.array_equal(env.action_features[:-1], aec.action_features)


@pytest.mark.parametrize("name", ["greedy", "pretrained"])
def test_an_agent_plays_a_seat_that_decides_and_refuses_one_that_waits(name):
    table, _ = with_two_reds()
    agent = load_agent(name, table.env)
    assert agent.act(table.obs["player_1"]) in table.legal("player_1")
    with pytest.raises(ValueError, match="must wait"):
        agent.act(table.obs["player_0"])


def test_the_state_may_say_from_which_seat_it_is_counted():
    table, _ = with_two_reds(state_with_seat=True)
    state = blocks(table.env.state(), table.env.state_layout)
    seen = blocks(table.obs["player_3"]["observation"], table.env.observation_layout)
    assert state["seat"].tolist() == [0, 0, 0, 1]
    assert np.array_equal(state["hand"], seen["hand"])


@pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL is tested")
def test_torchrl_plays_it_with_masks_and_state():
    wrapper = pytest.importorskip("torchrl.envs").PettingZooWrapper
    env = sasaki_v0.parallel_env(state_with_seat=True)
    env = wrapper(env, use_mask=True, return_state=True, categorical_actions=True, seed=0)
    steps = env.rollout(400)
    assert steps["next", "done"][-1]
    assert steps["next", "player", "reward"].sum() == 0
