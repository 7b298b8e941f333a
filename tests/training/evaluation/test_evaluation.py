import csv
import hashlib
import json
import shutil
import sys
from html.parser import HTMLParser

import numpy as np
import pytest

from chinchon_env import AgentError, chinchon_v0, make_agent
from chinchon_env.records import read_records
from chinchon_training import evaluate, tournament
from chinchon_training.evaluation.statistics import Ratio, student_t
from chinchon_training.storage.runs import checkpoint_paths

TABLES = [("chinchon", {}), ("chinchon", {"num_players": 3, "episode": "deal"}), ("sasaki", {})]


def duel(*agents, **settings):
    return evaluate(*agents, **settings)["results"][0]


@pytest.mark.parametrize(("freedom", "point"), [(1, 12.706), (5, 2.571), (30, 2.042), (999, 1.962)])
def test_students_t(freedom, point):
    assert student_t(freedom) == pytest.approx(point, abs=0.003)


@pytest.mark.parametrize(
    ("sample", "mean"),
    [
        (lambda rng: rng.normal(size=30), 0),
        (lambda rng: rng.exponential(size=100), 1),
        (lambda rng: rng.random(200) < 0.98, 0.98),
        (lambda rng: rng.random(200) < 0.998, 0.998),
    ],
)
def test_intervals_do_not_flatter_skewed_or_nearly_constant_samples(sample, mean):
    rng, held = np.random.default_rng(0), 0
    for _ in range(2_000):
        ratio = Ratio()
        ratio.add(sample(rng))
        held += ratio.interval()[0] <= mean <= ratio.interval()[1]
    assert held / 2_000 > 0.94


@pytest.mark.parametrize(("game", "rules"), TABLES)
def test_an_agent_draws_with_itself(game, rules):
    result = duel("greedy", "greedy", game=game, rules=rules, games=120)
    assert result["mean_reward"] == 0
    assert result["ci95"][0] < 0 < result["ci95"][1]


@pytest.mark.parametrize(("game", "rules"), TABLES)
def test_the_result_is_that_of_the_recorded_games_with_a_deal_as_one_sample(tmp_path, game, rules):
    path = tmp_path / "games.jsonl"
    result = duel("expert", "greedy", game=game, rules=rules, games=360, seed=5, record=path)
    by_deal = {}
    for record in read_records(path):
        seat = record.agents.index("expert")
        by_deal.setdefault(record.episode, {})[seat] = record.rewards[seat]
    rewards = np.array([list(seats.values()) for seats in by_deal.values()])
    assert (rewards.size, len(rewards)) == (result["games"], result["deals"])
    assert result["mean_reward"] == pytest.approx(rewards.mean())
    assert result["win_rate"] == pytest.approx((rewards > 0).mean())
    error = rewards.mean(1).std(ddof=1) / np.sqrt(len(rewards))
    assert 1.96 * error <= (result["ci95"][1] - result["ci95"][0]) / 2 <= 2.2 * error


def test_figures_are_the_agents_own():
    figures = duel("greedy", "expert", game="sasaki", games=400)["figures"]
    assert (figures["run_rate"]["value"], figures["kick_rate"]["value"]) == (0, 1)
    places = [figures[f"{place}_place"]["value"] for place in ("first", "second", "third", "last")]
    assert sum(places) == pytest.approx(1)
    figures = duel("greedy", "random", games=100)["figures"]
    assert figures["close_rate"]["value"] > 0.9
    assert figures["points_per_deal"]["value"] < 3


def test_team_mode_seats_the_agent_with_the_red_tens_then_against_them(tmp_path):
    path = tmp_path / "games.jsonl"
    duel("greedy", "random", game="sasaki", team=True, games=40, record=path)
    records = list(read_records(path))
    for red, black in zip(records[::2], records[1::2], strict=True):
        assert [name == "greedy" for name in red.agents] == [n != "greedy" for n in black.agents]
        assert "run" not in red.actions  # greedy never runs, and only red seats may
    assert duel("expert", "expert", game="sasaki", team=True, games=200)["mean_reward"] == 0
    with pytest.raises(ValueError, match="no teams"):
        duel("greedy", team=True)


def test_precision_plays_until_the_interval_is_that_narrow():
    low, high = duel("expert", "greedy", game="sasaki", precision=0.05)["ci95"]
    assert 0.04 < (high - low) / 2 <= 0.05
    with pytest.raises(ValueError, match="would take over"):
        duel("expert", "greedy", game="sasaki", precision=1e-9)


def test_the_json_is_repeatable_and_names_the_checkpoint(chinchon, runs):
    first, again = (chinchon("eval", runs["sasaki"], "--games", 40, "--json") for _ in range(2))
    result = json.loads(first[1])
    assert first == again
    assert [entry["against"] for entry in result["results"]] == ["random", "greedy", "expert"]
    newest = checkpoint_paths(runs["sasaki"])[-1]
    assert result["details"]["sha256"] == hashlib.sha256(newest.read_bytes()).hexdigest()
    assert (result["game"], result["seed"], result["rules"]["night"]) == ("sasaki", 0, False)


class Reader:
    """An agent with a memory, which sees that it is only ever shown one seat of one episode."""

    def __init__(self, env, seed):
        self.env, self.bot = env, make_agent("greedy", env)

    def reset(self):
        self.seat, self.history = None, []

    def act(self, obs):
        view = obs["view"]
        assert self.seat in (None, view["seat"])
        assert view["history"][: len(self.history)] == self.history
        self.seat, self.history = view["seat"], view["history"]
        return self.env.action_name(self.bot.act(obs))


def test_an_agent_with_a_memory_plays_the_same_deals():
    with_memory, without = (duel("expert", a, game="sasaki", games=24) for a in (Reader, "greedy"))
    assert with_memory["mean_reward"] == pytest.approx(without["mean_reward"])


def test_a_users_agent_is_found_in_the_working_folder(chinchon, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", [*sys.path])
    (tmp_path / "my_first_bot.py").write_text(
        "class Bot:\n"
        "    def __init__(self, env, seed): pass\n"
        "    def act(self, obs): return obs['action_mask'].argmax(-1)\n"
    )
    status, out, _ = chinchon("eval", "my_first_bot:Bot", "--game", "Sasaki", "--games", 8)
    assert status == 0
    assert "partners" in out


@pytest.mark.parametrize("has_memory", [False, True])
@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda obs: 1 / 0, "ZeroDivisionError"),
        (lambda obs: obs["action_mask"].argmin(-1), "not legal"),
        (lambda obs: None, "None"),
    ],
)
def test_a_failing_agent_is_named_with_the_seed_and_the_move(act, cause, has_memory):
    methods = {"__init__": lambda *_: None, "act": staticmethod(act)}
    faulty = type("Faulty", (), methods | ({"reset": lambda _: None} if has_memory else {}))
    with pytest.raises(AgentError, match=rf"'Faulty' .* move \d+ .* seed 7, .*{cause}"):
        duel(faulty, "greedy", games=4, seed=7)


def test_a_users_factory_never_gets_a_game_in_play():
    envs = []
    duel(lambda env, seed: envs.append(env) or make_agent("greedy", env), "greedy", games=4)
    assert isinstance(envs[0], type(chinchon_v0.env()))
    assert envs[0].agents == []


@pytest.mark.parametrize(("game", "rules"), TABLES)
def test_a_tournament_finds_the_ladder(game, rules):
    result = tournament(["greedy", "expert", "random"], game=game, rules=rules, games=1_200)
    best, middle, _ = result["ratings"]
    assert [entry["agent"] for entry in result["ratings"]] == ["expert", "greedy", "random"]
    assert sum(entry["rating"] for entry in result["ratings"]) == pytest.approx(0)
    assert best["ci95"][0] < best["rating"] < best["ci95"][1]
    assert middle["behind_best_ci95"][0] > 0
    alone = duel("expert", "greedy", game=game, rules=rules, games=1_200)
    assert result["cross_table"][1][0]["mean_reward"] == pytest.approx(alone["mean_reward"])


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("command", ["eval", "tournament"])
def test_a_runs_name_stays_text(chinchon, runs, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    name = '=1+1,"<img src=x onerror=alert(1)>'
    shutil.copytree(runs["sasaki"], name)
    more = ["greedy", "--csv", "out.csv"] if command == "tournament" else []
    assert chinchon(command, name, *more, "--games", 8, "--report", "out.html")[0] == 0
    page = Page((tmp_path / "out.html").read_text())
    assert name in page.text
    assert {"svg", "table", "polyline"} <= page.tags
    assert not {"img", "script", "link"} & page.tags
    if more:
        assert f"{name} @ 1,536" in page.text
        rows = list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))
        assert len(rows) == 2 + len(checkpoint_paths(runs["sasaki"]))
        assert rows[1][0].startswith("'" + name)


def test_a_clean_sweep_leaves_room_for_doubt_but_none_beyond_the_rules():
    result = duel("expert", "random", games=200)
    assert result["ci95"] == [pytest.approx(1 - 3.69 / 100), 1]
