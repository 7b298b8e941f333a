"""The house rules of docs/chinchon.md, and all that follows from them."""

import numpy as np
import pytest

from chinchon_env import chinchon_v0, make_agent
from chinchon_env.games.chinchon import GAME
from chinchon_env.spec.options import UnknownOptionError
from chinchon_training import evaluate
from tests.games.chinchon.deals import deal
from tests.games.chinchon.test_rules import ALL_MELDED, JUNK, closing_points, loose_points
from tests.playing import Table, blocks, mixed_player, start

FOUR = "5c 6c 7c 2e 2b 2c 4b"
OTHER_JUNK, THIRD_JUNK = "4o 7o 1c 11c 3e 6e 11b", "5o 10o 12c 4e 10e 1b 7b"  # 41 and 47 points


def rules(**given):
    return chinchon_v0.env(**given).rules


def closed_on(scores, **given):
    """Seat 0 scores -10, and the others 47, 41 and 47."""
    hands = [ALL_MELDED, JUNK, OTHER_JUNK, THIRD_JUNK][: len(scores)]
    given = {"match_end": "elimination", "layoffs": "never", "extras": ["history", "house"]} | given
    return deal(*hands, pile="12o", scores=scores, **given).close()


def house(table, seat=None):
    return blocks(table.observe(seat)["house"], table.env.house_layout)


class TestOptions:
    def test_a_preset_sets_options_that_names_beside_it_override(self):
        spain = rules(preset=" SPAIN", limit=70)
        assert (spain["limit"], spain["reentries"], spain["wild_ace"]) == (70, 1, False)
        assert "preset" not in spain
        assert rules(**spain) == spain

    def test_a_preset_overrides_what_is_only_inherited(self):
        inherited = rules(num_players=3, limit=50, close_limit=1)
        read = GAME.options.read({"preset": "Argentina", "CLOSE_LIMIT": 7.0}, inherited)
        assert (read.num_players, read.limit, read.close_limit) == (3, 102, 7)

    @pytest.mark.parametrize(
        ("given", "words"),
        [
            ({"reentries": 1}, "reentries.*match_end"),
            ({"preset": "spain", "match_end": "first"}, "reentries.*match_end"),
            ({"faces": "8-9-10", "deck": 48}, "faces.*deck"),
            ({"preset": "spian"}, "did you mean 'spain'"),
            ({"preset": ["spain"]}, "unknown preset"),
            ({"close_limit": 11}, "close_limit"),
        ],
    )
    def test_a_mistake_names_its_options(self, given, words):
        with pytest.raises(ValueError, match=words):
            rules(**given)

    def test_an_unknown_option_is_a_type_error_too(self):
        words = "did you mean 'reentries'.*unexpected keyword argument 'reentry'"
        with pytest.raises(UnknownOptionError, match=words) as caught:
            rules(reentry=1)
        assert isinstance(caught.value, TypeError)
        assert isinstance(caught.value, ValueError)


@pytest.mark.parametrize(
    ("kept", "given", "points"),
    [
        ("2b 3b 4b 5b 6b 2c 3e", {"preset": "argentina"}, 5),
        ("2b 3b 4b 5b 6b 2c 4e", {"preset": "argentina"}, None),
        ("4o 4c 4e 4b 1c 1e 2b", {"closing": "sum"}, 4),
        ("4o 4c 4e 4b 1c 1e 2b", {}, None),
        ("5b 6b 7b 1c 1e 2c 2e", {"closing": "sum", "close_limit": 6}, 6),
        ("2b 3b 4b 5b 6b 7b 11c", {"close_limit": 9, "faces": "8-9-10"}, 9),
        (FOUR, {"close_limit": 0}, None),
        (ALL_MELDED, {"close_limit": 0}, -10),
        (ALL_MELDED, {"first_turn_close": False}, None),
        ("2b 3b 1o 5b 6b 7b 10b", {"wild_chinchon": -50}, -50),
        (FOUR, {"close_past_limit": False, "scores": [95, 0]}, 4),
        (FOUR, {"close_past_limit": False, "scores": [96, 0]}, None),
        (FOUR, {"close_past_limit": False, "scores": [96, 0], "episode": "deal"}, 4),
    ],
)
def test_closing(kept, given, points):
    assert closing_points(kept, **given) == points


@pytest.mark.parametrize(
    ("given", "points"),
    [
        ({}, 44),
        ({"faces": "rank"}, 47),
        ({"faces": "8-9-10"}, 41),
        ({"deck": 50}, 47),
        ({"deck": 50, "faces": "ten"}, 44),
    ],
)
def test_faces(given, points):
    assert loose_points("10o 11c 12e 1b 2c 4e 7b", **given) == points


def test_a_wild_may_be_cheaper_and_impossible_to_put_down():
    assert loose_points("1o 11c 12e 6o 2c 4e 7b", wild_value=11) == 50
    table = deal(ALL_MELDED, pile="1o", discard_wild=False).play("draw:discard")
    assert not [move for move in table.legal if move.endswith(":1o")]
    assert table.seen()["hint_can_close"][0] == 1  # only the mask shows it


def test_a_deal_ends_with_its_last_stock():
    table = start("chinchon", max_reshuffles=1, episode="deal", extras=["house"])
    left = set()
    while not table.over:
        left.add(float(house(table)["reshuffles_left"][0]))
        table.play("draw:stock").play(table.legal[0])
    view = table.view()
    assert (len(view["history"]), view["reshuffles"], view["stock_size"]) == (2 * 50, 1, 0)
    assert (view["last_deal"]["closer"], left) == (None, {0.5, 1})


class TestElimination:
    def test_a_seat_re_enters_with_the_highest_total_left(self):
        table = closed_on([70, 57, 47], reentries=2)
        view = table.view()
        assert (view["scores"], view["reentries"], view["out"]) == ([60, 88, 88], [2, 1, 2], [])
        assert (house(table, 1)["reentries_left"] * 3).round().tolist() == [1, 2, 2, 0]

    def test_nobody_re_enters_against_one_seat(self):
        table = closed_on([70, 57, 79], preset="spain", first_turn_close=True)
        assert (table.view()["out"], table.rewards) == ([1, 2], [1, -0.5, -0.5])

    def test_a_table_of_four_with_two_out_looks_like_a_table_of_two(self):
        table = closed_on([10, 60, 0, 70])
        assert (table.view()["out"], table.view()["counts"]) == ([1, 3], [7, 0, 7, 0])
        assert table.play("draw:stock").play(table.legal[0]).player == 2
        assert table.seen()["seated"].tolist() == [1, 1, 0, 0]
        assert table.seen()["scores"].tolist() == pytest.approx([0.41, 0, 0, 0])
        assert table.state()["other_hands"].sum(1).tolist() == [7, 0, 0]
        assert [table.observe(seat)["history"][0, 0] for seat in range(4)] == [0, 2, 1, 1]

    def test_a_seat_that_is_out_watches_and_is_paid_at_the_end(self):
        table = closed_on([10, 60, 0])
        assert (table.seen(1)["counts"] * 8).tolist() == [0, 7, 7, 0]
        assert not table.env.terminations["player_1"]
        table.play_out(mixed_player(table, 0))
        assert (table.outcome[1], table.rewards[1]) == (107, -0.5)
        assert table.seen(0)["seated"].sum() == 2

    def test_scenes_say_who_is_out_and_who_can_re_enter(self):
        table = closed_on([10, 60, 70, 0], render_mode="ansi")
        assert "player_1  107 points, out\n" in table.env.render()
        table = closed_on([10, 60, 0], reentries=1, render_mode="ansi")
        assert table.env.render().count("points, 1 re-entry") == 2

    def test_a_resampled_game_keeps_the_seats_out(self):
        table = closed_on([10, 60, 0, 0])
        other = Table(table.env.resample(table.env.agent_selection, 1))
        assert other.knowledge(0) == table.knowledge(0)
        assert [len(hand) for hand in other.hands] == [7, 0, 7, 7]


def test_a_resampled_closer_could_have_closed():
    table = deal(
        "5c 6c 7c 2e 2b 2c 1b",
        JUNK.replace("10b", "10c"),
        pile="12o",
        scores=[98, 0],
        close_past_limit=False,
    )
    table.close()
    held = {Table(table.env.resample("player_1", seed)).hands[0][0] for seed in range(40)}
    assert held == {"1c", "1b"}


def test_the_potential_sums_to_zero_and_gives_a_seat_that_is_out_its_loss():
    games = chinchon_v0.batch(64, preset="spain", num_players=4, autoreset=False)
    step, greedy = games.reset(seed=0), make_agent("greedy", games)
    errors, seen_out = [], False
    while not step.done.all():
        potential, states = games.potential(), games._simulator.states
        is_out = (states["outcome"] >= 101) & ~step.done[:, None]
        assert np.allclose(potential.sum(1), 0, atol=1e-5)
        assert np.allclose(potential[is_out], -1 / 3)
        errors.append((potential, ~step.done))
        seen_out |= is_out.any()
        actions = np.zeros(64, int)
        actions[~step.done] = greedy.act({k: v[~step.done] for k, v in step._asdict().items()})
        step = games.step(actions)
    missed = np.concatenate([(guess - step.rewards)[on] for guess, on in errors])
    assert seen_out
    assert np.mean(missed**2) < 0.9 * np.mean(step.rewards**2)


def test_a_missing_house_is_taken_from_the_rules():
    games = chinchon_v0.batch(32, preset="spain", num_players=3, max_reshuffles=1, episode="deal")
    step, options = games.reset(seed=0), GAME.options.of(games.rules)
    for _ in range(60):
        assert np.array_equal(GAME.house_from(options, step.observation), games.extra("house"))
        step = games.step(step.action_mask.argmax(1))
    assert games.extra("house")[:, -1].min() == 1


@pytest.mark.parametrize("name", ["greedy", "expert", "search"])
def test_a_baseline_goes_by_the_house_that_it_is_given_or_else_by_its_env(name):
    table = deal(
        "2b 3b 4b 5b 6b 1c 1e", pile="12o", preset="argentina", extras=["house"], max_deals=1
    )
    obs = table.play("draw:discard").observe()
    bare = {key: obs[key] for key in ("observation", "action_mask")}
    close = table.env.action_id("close:12o")
    assert make_agent(name, table.env).act(bare) == close
    assert make_agent(name, chinchon_v0.env()).act(obs) == close
    with pytest.raises(ValueError, match="house must have 19 numbers"):
        make_agent(name, table.env).act(obs | {"house": obs["house"][1:]})


def test_the_figures_count_a_wild_chinchon_for_minus_ten_as_one():
    table = deal("2b 3b j1 5b 6b 7b 8b", pile="12o", preset="argentina", layoffs="never").close()
    tally = table.env._simulator.states["tally"][0, 0]
    rates = {figure.name: tally[figure.total] for figure in GAME.figures}
    assert (table.points[0], rates["wild_chinchon_rate"], rates["minus_ten_rate"]) == (-10, 1, 0)


@pytest.mark.parametrize("preset", ["spain", "argentina"])
def test_expert_beats_greedy(preset):
    [result] = evaluate("expert", "greedy", rules={"preset": preset}, games=400)["results"]
    assert result["ci95"][0] > 0
