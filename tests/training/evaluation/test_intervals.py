"""Every interval holds at small sizes, and keeps to what is possible."""

import json

import numpy as np
import pytest

from chinchon_training import evaluate, tournament
from chinchon_training.evaluation.contrast import Contrast
from chinchon_training.evaluation.report.cells import with_interval
from chinchon_training.evaluation.report.text import as_text
from chinchon_training.evaluation.statistics import mean_of, student_t

ANY = (-np.inf, np.inf)


@pytest.mark.parametrize(
    ("freedom", "tail", "point"),
    [
        (1.0, 0.025, 12.706),
        (2.5, 0.025, 3.575),
        (4, 0.005, 4.604),
        (1, 0.0005, 636.62),
        (1e6, 0.025, 1.96),
    ],
)
def test_students_t_for_any_freedom_and_tail(freedom, tail, point):
    assert student_t(freedom, tail) == pytest.approx(point, rel=1e-3)


def test_a_sweep_of_four_games_settles_nothing():
    result = tournament(["greedy", "expert"], games=4, seed=13)
    best, other = result["ratings"]
    assert (best["rating"], best["ci95"]) == (0.5, [pytest.approx(0.5 - 3.69 / 4), 0.5])
    assert other["behind_best_ci95"][0] < 0
    assert best["best_share"] == pytest.approx(7 / 8, abs=0.03)
    assert "4 games" in as_text(result)


@pytest.mark.parametrize(("entrants", "games"), [(2, 4), (2, 20), (3, 20)])
def test_equal_agents_are_seldom_told_apart(entrants, games):
    rules, told = {"episode": "deal", "max_turns": 4}, 0
    for seed in range(40):
        ratings = tournament(["random"] * entrants, rules=rules, games=games, seed=seed)["ratings"]
        told += any(entry["behind_best_ci95"][0] > 0 for entry in ratings)
    assert told <= 3


def test_two_entrants_have_the_interval_of_eval():
    settings = {"rules": {"episode": "deal"}, "games": 200, "seed": 1}
    best, other = tournament(["random", "greedy"], **settings)["ratings"]
    alone = evaluate("random", "greedy", **settings)["results"][0]
    assert (best["agent"], other["rating"]) == ("greedy", pytest.approx(alone["mean_reward"] / 2))
    assert other["ci95"] == pytest.approx(np.array(alone["ci95"]) / 2)
    assert other["behind_best_ci95"] == pytest.approx(-np.array(alone["ci95"])[::-1])


def test_a_rating_is_the_margin_over_the_average_entrant():
    result = tournament(["random", "expert", "greedy"], game="sasaki", games=80)
    cells = np.array([[c["mean_reward"] if c else 0 for c in row] for row in result["cross_table"]])
    expected = dict(zip(["random", "expert", "greedy"], (cells - cells.T).mean(1) / 2, strict=True))
    assert {entry["agent"]: entry["rating"] for entry in result["ratings"]} == pytest.approx(
        expected
    )
    assert cells[1, 0] > 0 > cells[0, 1]


def test_intervals_keep_to_what_is_possible():
    for seed in range(5):
        result = evaluate("greedy", "random", games=4, seed=seed)["results"][0]
        assert result["figures"]["turns_to_close"]["ci95"][0] >= 1
    result = evaluate("greedy", "random", rules={"num_players": 3}, games=6)["results"][0]
    assert result["ci95"] == [-0.5, 1]


def test_a_rare_figure_is_not_pinned_down_by_a_few_equal_samples():
    figures = [
        evaluate("expert", "greedy", game="sasaki", games=20, seed=seed)["results"][0]["figures"]
        for seed in range(40)
    ]
    lone = [each["reward_as_lone"] for each in figures if each["reward_as_lone"]["ci95"]]
    assert any(each["value"] == 0 for each in lone)
    assert all(each["ci95"][1] - each["ci95"][0] > 6 for each in lone)  # a lone win pays 3 to 12


def test_a_precision_that_was_not_reached_is_said(chinchon):
    command = "eval greedy --against random --rule episode=deal --precision"
    for precision, reached in (("0.001", False), ("0.5", True)):
        arguments = [*command.split(), precision, "--games", 100]
        assert ("was not reached" in chinchon(*arguments)[1]) is not reached
        entry = json.loads(chinchon(*arguments, "--json")[1])["results"][0]
        assert entry["precision_reached"] is reached


def experiment(rng, seeds, spread, deals=200, difference=0.0):
    luck = rng.normal(size=deals)
    return [
        mean
        + rng.normal(0, spread, (seeds, 1))
        + luck
        + rng.normal(0, 0.3, deals)
        + rng.normal(0, 0.7, (seeds, deals))
        for mean in (difference, 0)
    ]


@pytest.mark.parametrize("sides", [1, 2])
@pytest.mark.parametrize(("seeds", "spread"), [(2, 0.15), (3, 0.15), (5, 0.03), (10, 0.3)])
def test_a_difference_is_covered_over_seeds_and_deals(seeds, spread, sides):
    rng = np.random.default_rng(0)
    found = [Contrast(experiment(rng, seeds, spread)[:sides], 1, ANY, True) for _ in range(1_000)]
    held = np.mean([not contrast.is_settled() for contrast in found])
    assert 0.94 <= held <= (0.98 if seeds >= 5 else 1)


def test_the_allowance_for_skew_widens_with_the_number_of_comparisons():
    ratio = mean_of(np.random.default_rng(0).exponential(size=200) ** 2, 1e-9, ANY)
    (low, high), (lower, higher) = ratio.interval(), ratio.interval(comparisons=100)
    leans = [a + b - 2 * ratio.value for a, b in ((low, high), (lower, higher))]
    assert leans[1] / leans[0] == pytest.approx((2 * 3.4808**2 + 1) / (2 * 1.96**2 + 1), rel=1e-3)


def test_the_chance_for_a_new_seed_is_that_of_the_seeds_spread():
    sides = experiment(np.random.default_rng(0), 400, 0.2, difference=0.2 * 2**0.5)
    assert Contrast(sides, 1, ANY, True).chance_for_a_new_seed() == pytest.approx(0.84, abs=0.06)
    assert Contrast(sides[::-1], 1, ANY, True).chance_for_a_new_seed() == pytest.approx(
        0.16, abs=0.06
    )


def test_the_seeds_that_it_asks_for_settle_it_four_times_in_five():
    rng = np.random.default_rng(0)
    a, b = experiment(rng, 3, 0, deals=5_000)
    offsets = np.array([[-0.2], [0], [0.2]])
    first = Contrast([a - a.mean() + offsets + 0.15, b - b.mean() + offsets], 1, ANY, True)
    assert not first.is_settled()
    assert first.more_deals() is None  # the seeds' spread would remain
    assert 0 < first.more_of_both()[0] <= first.more_seeds()
    seeds = 3 + first.more_seeds()
    again = [Contrast(experiment(rng, seeds, 0.2, 2_000, 0.15), 1, ANY, True) for _ in range(100)]
    assert 0.65 <= np.mean([contrast.is_settled() for contrast in again]) <= 0.92


def test_a_narrow_interval_is_printed_with_the_decimals_that_it_needs():
    assert with_interval(0.0016, [0.0003, 0.0029]) == "+0.0016 [+0.0003, +0.0029]"
    assert with_interval(0.16, [0.03, 0.29]) == "+0.160 [+0.030, +0.290]"
