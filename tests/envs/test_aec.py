"""The PettingZoo environment: conformance, seeds, copies, rewards and bad input."""

import copy
import json
import os
import pickle
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from pettingzoo.test import api_test, seed_test
from pettingzoo.utils import BaseWrapper

from chinchon_env import IllegalActionError, chinchon_v0, make_agent, sasaki_v0
from tests.games.chinchon.deals import stock_of
from tests.playing import GAMES, MODULES, Table, mixed_player, start
from tests.varied import varied_games, varied_moments

each_game = pytest.mark.parametrize("game", GAMES)
SHORT = {"chinchon": {"max_turns": 30, "max_deals": 2}, "sasaki": {}}


def part_way(game, moves=9, **settings):
    table = start(game, **SHORT[game], **settings)
    player = mixed_player(table, 0)
    for _ in range(moves):
        table.play(player(table))
    return table


def an_illegal_action(table):
    return int(table.observe()["action_mask"].argmin())


@each_game
class TestPettingZoo:
    @pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")  # it frowns on dict observations
    def test_api(self, game, capsys):
        env = MODULES[game].env(**SHORT[game])
        for seat, agent in enumerate(env.possible_agents):
            env.action_space(agent).seed(seat)
        api_test(env, num_cycles=200)
        assert "Passed API test" in capsys.readouterr().out

    def test_seeding(self, game):
        seed_test(lambda: MODULES[game].env(**SHORT[game]), num_cycles=100)  # it asserts for itself

    def test_raw_env_is_the_same_game(self, game):
        env = MODULES[game].raw_env()
        env.reset(seed=4)
        assert Table(env).everything() == start(game, 4).everything()


@each_game
class TestObservations:
    def test_spaces_are_the_same_under_all_options_and_hold_at_every_moment(self, game):
        default = MODULES[game].env()
        space = default.observation_space("player_0")
        for table, _ in varied_games(game, 12):
            assert table.env.observation_space("player_1") == space
            assert table.env.action_space("player_1") == default.action_space("player_0")
            assert table.env.state_space == default.state_space
        for table in varied_moments(game, 6):
            assert all(table.observe(seat) in space for seat in table.seats)
            assert table.env.state() in default.state_space

    def test_only_the_seat_to_act_has_a_mask(self, game):
        for table in varied_moments(game, 4):
            masked = [seat for seat in table.seats if table.observe(seat)["action_mask"].any()]
            assert masked == ([] if table.over else [table.player])

    def test_the_state_begins_with_what_the_seat_to_act_knows(self, game):
        for table in varied_moments(game, 4):
            state = table.state()
            for name, block in table.seen().items():
                assert name.startswith("hint_") or np.array_equal(state[name], block)

    def test_the_blocks_tile_the_vector_with_the_hints_last(self, game):
        table = start(game)
        layout, size = table.env.observation_layout, len(table.observe()["observation"])
        assert [i for block in layout.values() for i in range(size)[block.slice]] == [*range(size)]
        is_hint = [name.startswith("hint_") for name in layout]
        assert is_hint == sorted(is_hint)

    def test_what_is_handed_out_is_fresh(self, game):
        table = part_way(game)
        before, features = copy.deepcopy(table.everything()), table.env.action_features.copy()
        for array in (*table.observe().values(), table.env.state(), table.env.action_features):
            array.fill(7)
        for value in table.view().values():
            if isinstance(value, list | dict):
                value.clear()
        assert table.everything() == before
        assert np.array_equal(table.env.action_features, features)

    def test_a_view_survives_json(self, game):
        for table in varied_moments(game, 4):
            assert json.loads(json.dumps(table.view())) == table.view()

    def test_each_action_has_its_own_name_and_features(self, game):
        env = MODULES[game].env()
        actions = range(env.action_space("player_0").n)
        assert [env.action_id(env.action_name(a).upper()) for a in actions] == list(actions)
        assert len(np.unique(env.action_features, axis=0)) == len(actions)


class TestSeeds:
    @each_game
    def test_every_reset_moves_on_one_episode_however_it_was_played(self, game):
        played, skipped, direct = part_way(game, seed=5), part_way(game, 0, seed=5), part_way(game)
        played.env.reset()
        played.play_out(mixed_player(played, 0)).env.reset()
        skipped.env.reset()
        second = skipped.everything()
        skipped.env.reset()
        direct.env.reset(seed=5, options={"episode": 2})
        assert played.everything() == skipped.everything() == direct.everything() != second

    def test_the_deals_of_a_match_do_not_depend_on_the_play(self):
        def second_deal(whim):
            table = start("chinchon", 2, limit=1_000)
            player = mixed_player(table, 0, whim)
            while not table.view()["deals_played"]:
                table.play(player(table))
            return table.hands, table.view()["pile"], stock_of(table)

        assert second_deal(whim=0) == second_deal(whim=1)

    @each_game
    def test_a_new_environment_seeds_itself_from_the_system(self, game):
        one, other = MODULES[game].env(), MODULES[game].env()
        one.reset()
        other.reset()
        assert Table(one).hands != Table(other).hands

    @each_game
    def test_any_integer_up_to_two_to_the_64_is_a_seed(self, game):
        assert start(game, np.uint64(2**64 - 1)).hands == start(game, 2**64 - 1).hands
        assert start(game, np.int8(3)).hands == start(game, 3).hands
        assert start(game, 2**63 + 3).hands != start(game, 3).hands != start(game, 2**32 + 3).hands

    @each_game
    @pytest.mark.parametrize("seed", [-1, 2**64, 1.0, "1", True])
    def test_anything_else_is_refused(self, game, seed):
        table = part_way(game)
        before = table.everything()
        with pytest.raises((ValueError, TypeError), match="seed"):
            table.env.reset(seed=seed)
        assert table.everything() == before

    @each_game
    def test_options_survive_any_reset(self, game):
        table, _ = next(varied_games(game, 1))
        rules = table.view()["rules"]
        for arguments in ({}, {"seed": 1}, {"seed": 1, "options": {"episode": 3, "other": 1}}):
            table.env.reset(**arguments)
            assert table.view()["rules"] == table.env.rules == rules != start(game).env.rules

    def test_another_process_plays_the_same_games_from_seeds_and_from_pickles(self):
        tables = [part_way(game, seed=11) for game in GAMES]
        child = subprocess.run(
            [sys.executable, "-c", IN_ANOTHER_PROCESS],
            input=pickle.dumps([table.env for table in tables]),
            env=os.environ | {"PYTHONHASHSEED": "1", "PYTHONPATH": os.pathsep.join(sys.path)},
            stdout=subprocess.PIPE,
            check=True,
        )
        expected = [[table.play_out(mixed_player(table, 0)).everything()] for table in tables]
        for table, results in zip(tables, expected, strict=True):
            table.env.reset(seed=12)
            results.append(table.everything())
        assert pickle.loads(child.stdout) == expected


IN_ANOTHER_PROCESS = """
import pickle, sys
from tests.playing import Table, mixed_player

results = []
for env in pickle.load(sys.stdin.buffer):
    table = Table(env)
    end = table.play_out(mixed_player(table, 0)).everything()
    env.reset(seed=12)
    results.append([end, table.everything()])
pickle.dump(results, sys.stdout.buffer)
"""


@each_game
@pytest.mark.parametrize(
    "duplicate",
    [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))],
    ids=["copy", "pickle"],
)
class TestCopies:
    def test_a_copy_taken_at_any_moment_plays_on_alike(self, game, duplicate):
        for table, player in varied_games(game, 3):
            twin = Table(duplicate(table.env))
            while not table.over:
                move = player(table)
                twin = Table(duplicate(twin.env)).play(move)
                assert twin.everything() == table.play(move).everything()
            twin = Table(duplicate(twin.env))
            twin.env.reset()
            table.env.reset()
            assert twin.everything() == table.everything()

    def test_a_copy_shares_nothing(self, game, duplicate):
        table = part_way(game)
        before, twin = table.everything(), Table(duplicate(table.env))
        twin.play_out(mixed_player(twin, 0))
        assert table.everything() == before

    def test_an_environment_can_be_copied_before_its_first_reset(self, game, duplicate):
        env = duplicate(MODULES[game].env())
        env.reset(seed=1)
        assert Table(env).everything() == start(game, 1).everything()


def rewards_in_last(env):
    """Each seat's reward as the usual loop collects it, once the episode is over."""
    paid = {}
    for agent in env.agent_iter():
        _, paid[agent], terminated, truncated, _ = env.last()
        assert terminated and not truncated
        env.step(None)
    return [paid[agent] for agent in env.possible_agents]


class TestRewards:
    @each_game
    def test_every_seat_sees_its_reward_in_last_and_they_sum_to_zero(self, game):
        paid = []
        for table, player in varied_games(game, 12):
            while not table.over:
                assert table.env.last()[1:4] == (0, False, False)
                table.play(player(table))
            rewards = table.rewards
            assert rewards_in_last(table.env) == rewards
            assert sum(rewards) == pytest.approx(0)
            assert min(rewards) >= table.env._options.forfeit
            paid += rewards
        assert any(paid)

    def test_a_seat_that_never_acted_is_paid_too(self):
        table = start("chinchon", num_players=4, max_turns=1, episode="deal")
        table.play_out(mixed_player(table, 0))
        assert all(rewards_in_last(table.env))


class TestIllegalActions:
    @each_game
    def test_the_error_names_the_action_and_the_legal_ones(self, game):
        table = part_way(game)
        action = an_illegal_action(table)
        with pytest.raises(IllegalActionError) as error:
            table.env.step(action)
        assert all(
            name in str(error.value) for name in [table.env.action_name(action), *table.legal]
        )

    @each_game
    def test_nothing_but_a_legal_integer_moves_the_game(self, game):
        table = part_way(game)
        before, legal = table.everything(), table.env.action_id(table.legal[0])
        for action in (
            *(an_illegal_action(table), -1, 255, 256, legal - 256, legal + 2**32, legal + 2**64),
            *(None, True, False, float(legal), table.legal[0], [legal], np.array([legal] * 2)),
            *(np.array(float(legal)), np.True_, 10**5000),
        ):
            with pytest.raises(IllegalActionError):
                table.env.step(action)
        assert table.everything() == before

    @each_game
    @pytest.mark.parametrize("kind", [int, np.uint8, np.int64, np.array])
    def test_any_kind_of_integer_does(self, game, kind):
        table, expected = part_way(game), part_way(game)
        move = table.legal[0]
        table.env.step(kind(table.env.action_id(move)))
        assert table.everything() == expected.play(move).everything()

    @pytest.mark.parametrize(
        ("game", "rules", "penalty"),
        [
            ("chinchon", {"num_players": 3}, -1),
            ("chinchon", {"episode": "deal"}, -1.5),
            ("sasaki", {}, -12),
            ("sasaki", {"pair_points": (1, 0, -9)}, -36),
            ("sasaki", {"lone_points": (7, 0, 0, 0)}, -28),
        ],
    )
    def test_a_forfeit_costs_the_offender_alone(self, game, rules, penalty):
        table = part_way(game, 3, illegal="forfeit", **rules)
        expected = [penalty * (seat == table.player) for seat in table.seats]
        table.env.step(an_illegal_action(table))
        assert all(table.view(seat)["phase"] == "over" for seat in table.seats)
        assert not any(table.observe(seat)["action_mask"].any() for seat in table.seats)
        assert rewards_in_last(table.env) == expected

    @each_game
    @pytest.mark.parametrize("dead_steps", [0, 1, 2])
    def test_a_game_reset_after_a_forfeit_is_a_fresh_game(self, game, dead_steps):
        table, fresh = part_way(game, illegal="forfeit"), part_way(game, 0, seed=3)
        table.env.step(-1)
        for _ in range(dead_steps):
            table.env.step(None)
        table.env.reset(seed=3)
        assert table.everything() == fresh.everything()
        table.play_out(mixed_player(table, 0))
        assert table.everything() == fresh.play_out(mixed_player(fresh, 0)).everything()


class TestBadUse:
    @pytest.mark.parametrize(
        ("module", "name", "value"),
        [
            *((chinchon_v0, "num_players", value) for value in (1, 5, 2.0, "2", None)),
            *((chinchon_v0, "limit", value) for value in (0, 1_001, 1.5, True)),
            (chinchon_v0, "deck", 52),
            (chinchon_v0, "wild_ace", 1),
            (chinchon_v0, "layoffs", "sometimes"),
            (chinchon_v0, "episode", ["match"]),
            (chinchon_v0, "max_turns", 10_001),
            (chinchon_v0, "max_deals", 0),
            (chinchon_v0, "night", True),
            (chinchon_v0, "render_seat", 2),
            (sasaki_v0, "night", "yes"),
            (sasaki_v0, "pair_sequences", None),
            *((sasaki_v0, "pair_points", value) for value in ((2, 1), (101, 0, 0), "210", 2)),
            (sasaki_v0, "lone_points", (1, 0, 0, 0.5)),
            (sasaki_v0, "num_players", 4),
            (sasaki_v0, "render_mode", "html"),
            (sasaki_v0, "illegal", "ignore"),
        ],
    )
    def test_a_bad_option_is_named_at_once(self, module, name, value):
        with pytest.raises((ValueError, TypeError), match=name):
            module.env(**{name: value})
        with pytest.raises((ValueError, TypeError), match=name):
            module.batch(1, **{name: value})

    def test_a_misspelt_option_suggests_the_right_one(self):
        with pytest.raises(ValueError, match="did you mean 'num_players'"):
            chinchon_v0.env(num_player=3)

    @each_game
    def test_nothing_works_before_a_reset(self, game):
        env = MODULES[game].env(render_mode="ansi")
        for use in (
            env.last,
            env.state,
            env.render,
            lambda: env.step(0),
            lambda: env.view("player_0"),
        ):
            with pytest.raises(RuntimeError, match="reset"):
                use()

    @each_game
    @pytest.mark.parametrize("agent", ["player_4", 0, None, []])
    def test_an_unknown_agent_is_refused(self, game, agent):
        env = start(game).env
        for use in (env.observe, env.view, env.resample):
            with pytest.raises(ValueError, match="player_0"):
                use(agent)


@each_game
@pytest.mark.parametrize("flags", ["truncations", "terminations"])
@pytest.mark.parametrize("everyone", [True, False])
def test_seats_that_a_wrapper_stops_retire(game, flags, everyone):
    env = part_way(game).env
    for agent in env.agents if everyone else [env.agent_selection]:
        getattr(env, flags)[agent] = True
    with pytest.raises(ValueError, match="None"):
        env.step(0)
    retired = []
    for agent in env.agent_iter(9):
        _, reward, terminated, truncated, _ = env.last()
        assert (reward, terminated != truncated) == (0, True)
        env.step(None)
        retired.append(agent)
    assert (sorted(retired), env.agents) == (env.possible_agents, [])


@pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL is tested")
def test_torchrl_plays_it_with_masks():
    wrapper = pytest.importorskip("torchrl.envs").PettingZooWrapper
    pytest.importorskip("torch").manual_seed(0)  # which draws the moves
    env = wrapper(sasaki_v0.env(), use_mask=True, categorical_actions=True, seed=0)
    best = []
    for _ in range(4):  # a deal may be drawn
        steps = env.rollout(400)
        assert steps["next", "done"][-1]
        paid = [steps["next", f"player_{seat}", "reward"].sum() for seat in range(4)]
        assert sum(paid) == 0
        best.append(max(paid))
    assert max(best) > 0


class Taxed(BaseWrapper):
    """Shapes the rewards as PettingZoo's own wrappers do: each move costs its seat 0.01."""

    def step(self, action):
        env, agent = self.env, self.agent_selection
        env.step(action)
        if action is not None:
            env.rewards[agent] -= 0.01
            env._cumulative_rewards[agent] -= 0.01


@pytest.mark.parametrize("game", GAMES)
def test_what_a_wrapper_adds_to_the_rewards_is_paid_once(game):
    table = start(game, 1, **({"episode": "deal"} if game == "chinchon" else {}))
    env, greedy = Taxed(table.env), make_agent("greedy", table.env)
    due, by_last, by_step = Counter(), Counter(), Counter()
    for agent in env.agent_iter():
        obs, reward, terminated, _, _ = env.last()
        by_last[agent] += reward
        env.step(None if terminated else greedy.act(obs))
        by_step.update(env.rewards)
        due[agent] += table.env._rewards()[agent] if terminated else -0.01
    assert by_last == pytest.approx(due)
    assert by_step == pytest.approx(due)
