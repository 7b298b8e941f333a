"""`score` gives from a file what `eval` gave, and never flatters a file of another kind."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from chinchon_env.records import RecordWriter, read_records
from chinchon_training import evaluate, score, tournament
from tests.scored_agents import Steady

SASAKI = {"game": "sasaki", "seed": 5}


def rewritten(path, records):
    with RecordWriter(path) as writer:
        for record in records:
            writer.write(replace(record, scoring=None))
    return path


@pytest.mark.parametrize(
    "settings",
    [
        {"agent": "expert", "against": ["greedy", "expert"], **SASAKI},
        {"agent": Steady, "against": "greedy", "team": True, **SASAKI},
        {"agent": "expert", "against": "random", "partner": "greedy", **SASAKI},
        {"agent": "greedy", "against": "random", "rules": {"episode": "deal", "num_players": 3}},
    ],
)
def test_it_is_what_eval_gave(settings, tmp_path):
    played = evaluate(**settings, games=48, samples=True, record=tmp_path / "games")
    scored = score(tmp_path / "games", samples=True)
    for key in ("agent", "game", "rules", "seed", "first_episode", "seating", "partial"):
        assert scored[key] == played[key]
    for ours, theirs in zip(scored["results"], played["results"], strict=True):
        assert ours.pop("against").startswith(theirs.pop("against")) and ours.pop("rotated")
        assert ours | {"opponent": None} == theirs | {"opponent": None}
    assert not scored["warnings"]


@pytest.mark.parametrize("team", [False, True])
def test_names_alone_are_enough_for_either_side(team, tmp_path):
    path = tmp_path / "games"
    [played] = evaluate("expert", "greedy", team=team, games=80, record=path, **SASAKI)["results"]
    plain = rewritten(tmp_path / "plain", read_records(path))
    [ours] = score(plain, "expert")["results"]
    assert (ours["mean_reward"], ours["rotated"]) == (pytest.approx(played["mean_reward"]), True)
    for file in (path, plain):
        [theirs] = score(file, "greedy")["results"]
        assert theirs["mean_reward"] == pytest.approx(-played["mean_reward"] / (1 if team else 3))


@pytest.mark.parametrize("is_plain", [False, True])
def test_games_from_one_seat_are_said_to_be_and_each_is_a_sample(records, tmp_path, is_plain):
    lines = [x for x in records.read_text().splitlines() if json.loads(x)["agents"][0] == "expert"]
    (path := tmp_path / "some").write_text("\n".join(lines))
    path = rewritten(tmp_path / "plain", read_records(path)) if is_plain else path
    rewards, result = [record.rewards[0] for record in read_records(path)], score(path, "expert")
    [entry] = result["results"]
    assert (entry["rotated"], entry["deals"], entry["rotation_gain"]) == (False, 100, None)
    assert "were not rotated" in result["warnings"][0]
    student = stats.ttest_1samp(rewards, 0).confidence_interval()
    assert entry["ci95"] == pytest.approx(student, abs=0.02)
    assert entry["ci95"][0] <= student.low + 1e-9 and entry["ci95"][1] >= student.high - 1e-9


def test_playing_a_deal_again_does_not_narrow_the_interval(records, tmp_path):
    once = score(records)["results"][0]
    (twice := tmp_path / "twice").write_text(records.read_text() * 2)
    assert score(twice)["results"] == [once]
    assert score(twice)["warnings"] == ["Not counted: 400 games recorded twice"]
    plain = rewritten(tmp_path / "plain", read_records(twice))
    assert score(plain, "expert")["results"][0]["ci95"] == pytest.approx(once["ci95"])


def test_deals_of_unequal_games_weigh_as_their_games(records, tmp_path):
    kept = [each for i, each in enumerate(read_records(records)) if i % 7 > 2]
    rewards = [record.rewards[record.agents.index("expert")] for record in kept]
    [entry] = score(rewritten(tmp_path / "some", kept), "expert")["results"]
    assert (entry["games"], entry["mean_reward"]) == (len(kept), pytest.approx(np.mean(rewards)))


def test_games_that_were_left_are_counted_aloud(records, tmp_path, chinchon):
    first, *others = read_records(records)
    left = replace(first, actions=first.actions[:5], rewards=None)
    status, text, _ = chinchon(
        "score", rewritten(tmp_path / "f", [left, *others]), "--agent=expert"
    )
    assert (status, "Not counted: 1 game left unfinished" in text) == (0, True)


def test_a_tournament_s_file_gives_its_cells(tmp_path):
    rules, path = {"episode": "deal"}, tmp_path / "games"
    result = tournament(["random", "greedy", "expert"], rules=rules, games=40, record=path)
    cells = [cell["mean_reward"] for cell in result["cross_table"][1] if cell]
    assert [e["mean_reward"] for e in score(path, "greedy")["results"]] == pytest.approx(cells)


def test_what_is_unclear_is_asked(records, tmp_path, chinchon):
    (path := tmp_path / "games").write_text(records.read_text())
    evaluate("expert", "random", game="sasaki", rules={"night": True}, games=8, record=path)
    (empty := tmp_path / "empty").touch()
    for words, cause in (
        ([path], "night=False on line 1, and night=True on line 401"),
        ([path, "--agent=exprt"], "did you mean 'expert'"),
        ([path, "--game=chinchon"], "no game of 'expert'"),
        ([rewritten(tmp_path / "plain", read_records(records))], "say whom to score"),
        ([empty], "has no games"),
        ([empty, "--report", empty], "--report"),
    ):
        status, _, error = chinchon("score", *words)
        assert (status, cause in error) == (2, True), error
    assert score(path, rules={"night": True})["results"][0]["against"] == "random"
