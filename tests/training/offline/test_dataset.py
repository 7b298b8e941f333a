"""A data set's rows are what the environment gives, and its files are safe."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from chinchon_env import AgentError, chinchon_v0, make_agent, sasaki_v0
from chinchon_env.records import Record, RecordWriter, read_records
from chinchon_training import dataset, evaluate, load_agent, train
from chinchon_training.seeds import EVALUATION
from chinchon_training.storage.games import read_games

GAMES = {"chinchon": chinchon_v0, "sasaki": sasaki_v0}
STORED = Path(__file__).parents[2] / "data" / "dataset_v1.parquet"
FEW = {"game": "sasaki", "games": 12}


@pytest.fixture(autouse=True)
def _here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("game", "rules"),
    [
        ("sasaki", {}),
        ("sasaki", {"open_hands": True}),
        ("chinchon", {"limit": 40}),
        ("chinchon", {"num_players": 4, "preset": "spain", "limit": 30}),
    ],
)
def test_each_row_is_what_the_environment_shows_and_pays(game, rules):
    made = dataset(
        "greedy", out="a.parquet", game=game, rules=rules, games=5, seed=2**63, state=True
    )
    rows = pd.read_parquet("a.parquet")
    assert (made["games"], made["decisions"]) == (rows.game.nunique(), len(rows))
    extras = ["hands"] * ("open_hands" in rules)
    env = GAMES[game].env(rewards="deal", extras=extras, **rules)
    for _, own in rows.groupby("game"):
        env.reset(seed=2**63, options={"episode": int(own.episode.iloc[0])})
        rewards, latest, owed = np.zeros(len(own)), {}, dict.fromkeys(env.agents, 0)
        for move, row in enumerate(own.itertuples()):
            agent = env.agent_selection
            assert (row.move, f"player_{row.seat}", row.seed) == (move, agent, 2**63)
            assert row.deal == env.view(agent).get("deals_played", 0)
            for key, seen in (env.observe(agent) | {"state": env.state()}).items():
                assert np.array_equal(np.stack(getattr(row, key)), seen)
            latest[agent] = move
            env.step(row.action)
            for other, paid in env.rewards.items():
                owed[other] += paid
                if other in latest:
                    rewards[latest[other]] += owed[other]
                    owed[other] = 0
        assert own.reward.tolist() == pytest.approx(rewards.tolist(), abs=1e-6)
        assert np.flatnonzero(own["last"]).tolist() == sorted(latest.values())
        by_seat = own.groupby("seat")
        assert by_seat.reward.sum().tolist() == pytest.approx(by_seat["return"].first().tolist())


class Own:
    def __init__(self, env, seed):
        self.act = make_agent("greedy", env).act


def test_a_probability_is_the_agent_s_own_or_null():
    dataset(["pretrained+sample", "random", "pretrained", Own], out="a.parquet", **FEW)
    rows = pd.read_parquet("a.parquet")
    drawn, uniform, best, own = (rows[rows.seat == seat] for seat in range(4))
    obs = {key: np.stack(drawn[key]) for key in ("observation", "action_mask")}
    probs = load_agent("pretrained", sasaki_v0.env()).probs(obs)[range(len(drawn)), drawn.action]
    assert (
        drawn.probability.tolist() == pytest.approx(probs.tolist(), abs=1e-4) and min(probs) < 0.5
    )
    assert uniform.probability.tolist() == [1 / mask.sum() for mask in uniform.action_mask]
    assert (best.probability == 1).all()
    assert own.probability.isna().tolist() == [mask.sum() > 1 for mask in own.action_mask]
    assert pq.read_table("a.parquet")["probability"].null_count == own.probability.isna().sum()
    about = json.loads(pq.read_schema("a.parquet").metadata[b"chinchon_env"])
    assert about["agents"] == ["pretrained-3+sample", "random", "pretrained-3", "Own"]
    assert (about["version"], about["layout"]) == (1, "sasaki_v0")


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("name", ["greedy", "expert"])
def test_the_baselines_that_are_given_probability_1_draw_nothing(game, name):
    dataset(name, out="a.parquet", game=game, games=20)
    rows = pd.read_parquet("a.parquet")
    obs = {key: np.stack(rows[key]) for key in ("observation", "action_mask")}
    assert make_agent(name, GAMES[game].env(), seed=9).act(obs).tolist() == rows.action.tolist()


def test_no_deal_repeats_or_is_an_evaluation_s_and_jobs_change_nothing():
    for jobs in (1, 2):
        dataset("random", out=f"{jobs}.parquet", game="sasaki", games=600, jobs=jobs)
    assert Path("1.parquet").read_bytes() == Path("2.parquet").read_bytes()
    games = list(read_games(Path("2.parquet")))
    assert len({tuple(game.actions) for game in games}) == 600
    assert max(game.episode for game in games) < EVALUATION


def test_records_become_the_same_rows_and_back():
    for out in ("a.jsonl", "a.parquet"):
        dataset("expert", out=out, **FEW)
    dataset(source="a.jsonl", out="b.parquet")
    dataset(source="b.parquet", out="b.jsonl")
    played, read = (pq.read_table(f"{name}.parquet").drop(["probability"]) for name in "ab")
    assert played.equals(read) and Path("a.jsonl").read_text() == Path("b.jsonl").read_text()


def test_a_chosen_deal_is_kept_and_an_unfinished_game_left_out(chinchon):
    env = sasaki_v0.env()
    env.reset(seed=1)
    deal = {"hands": [env.view(agent)["hand"] for agent in env.agents]}
    names, actions, agent = list("abcd"), [], make_agent("greedy", env)
    while not env.terminations["player_0"]:
        actions.append(env.action_name(action := agent.act(env.observe(env.agent_selection))))
        env.step(action)
    with RecordWriter("a.jsonl") as writer:
        writer.write(Record("sasaki", {}, 5, 0, names, actions[:3], None, deal))
        writer.write(Record("sasaki", {}, 5, 0, names, actions, [*env.rewards.values()], deal))
    printed = chinchon("dataset", "--from", "a.jsonl", "--out", "a.parquet")[1]
    assert f"1 games, {len(actions)} decisions; 1 unfinished left out" in printed
    assert list(read_games(Path("a.parquet"))) == list(read_records("a.jsonl"))[1:]


def test_bc_learns_the_same_from_either_file_and_is_scored_beyond_both(records, tiny):
    dataset(source=records, out="a.parquet")
    clones = []
    for number, path in enumerate([records, "a.parquet"]):
        config = tiny("sasaki", algorithm="bc", algorithm_args={"records": str(path)})
        clones.append(load_agent(train(config, f"run{number}", quiet=True), sasaki_v0.env()))
    assert all(map(np.array_equal, *(each.network.state_dict().values() for each in clones)))
    evaluate("run1", "random", games=4, record="scored.jsonl")
    learnt = max(record.episode for record in read_records(records))
    assert min(record.episode for record in read_records("scored.jsonl")) > learnt


def test_the_first_version_opens():
    games = list(read_games(STORED))
    dataset(source=STORED, out="a.parquet")
    stored, made = (pq.read_table(path).drop(["probability"]) for path in (STORED, "a.parquet"))
    assert len(games) == 2 and stored.equals(made)


def test_only_a_data_set_is_replaced(records, chinchon):
    dataset("random", out="mixed.jsonl", **FEW)
    evaluate("random", "random", record="mixed.jsonl", **FEW)
    pd.DataFrame({"a": [1]}).to_parquet("other.parquet")
    for out in map(Path, (records, "mixed.jsonl", "other.parquet")):
        before = out.read_bytes()
        assert "is not a data set" in chinchon("dataset", "random", "--out", out)[2]
        assert out.read_bytes() == before
    for out in ("a.parquet", "a.jsonl"):
        for games in (3, 2):
            dataset("random", out=out, game="sasaki", games=games)
        assert len(list(read_games(Path(out)))) == 2
    assert not list(Path().glob("*.partial"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--out a.parquet", "name one agent"),
        ("random random random --out a.parquet", "one for each of 2 seats"),
        ("random --out a.csv", "ends in .parquet or .jsonl"),
        ("random --out a.jsonl --state", "only a .parquet"),
        ("random --from two.jsonl --out a.parquet", "give no agent"),
        ("--from two.jsonl --out two.jsonl", "both name"),
        ("--from two.jsonl --out a.parquet", "game 9 has others"),
        ("--from none.jsonl --out a.parquet", "there is no record file"),
        ("--from cut.parquet --out a.parquet", "is damaged"),
        ("--from bare.parquet --out a.parquet", "does not say its game"),
        ("--from part.parquet --out a.parquet", "Keep each game's rows whole"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(chinchon, line, cause):
    for night in (False, True):
        evaluate(
            "random", "random", game="sasaki", rules={"night": night}, games=4, record="two.jsonl"
        )
    Path("cut.parquet").write_bytes(STORED.read_bytes()[:-100])
    pq.write_table(pq.read_table(STORED).replace_schema_metadata(), "bare.parquet")
    pq.write_table(pq.read_table(STORED, filters=[("seat", "=", 0)]), "part.parquet")
    status, _, error = chinchon("dataset", *line.split())
    assert (status, cause in error) == (2, True), error
    assert not list(Path().glob("a.*"))


def test_an_agent_that_fails_leaves_the_games_before():
    class Failing(Own):
        begun = 0

        def reset(self):
            Failing.begun += 1
            assert Failing.begun < 40

    with pytest.raises(AgentError) as failure:
        dataset(Failing, out="a.parquet", game="sasaki", games=100)
    assert len(list(read_games(Path("a.parquet")))) == 8
    assert "the first 8 games" in failure.value.__notes__[0]


@pytest.mark.parametrize(
    ("stop", "out"), [(signal.SIGINT, "a.parquet"), (signal.SIGTERM, "a.jsonl")]
)
def test_a_stopped_run_leaves_whole_games(stop, out):
    words = f"-m chinchon_training dataset random --game sasaki --games 1e8 --jobs 2 --out {out}"
    with subprocess.Popen(
        [sys.executable, *words.split()], stderr=subprocess.PIPE, text=True
    ) as run:
        while run.poll() is None and not any(p.stat().st_size for p in Path().glob("*.partial")):
            time.sleep(0.02)
        run.send_signal(stop)
        error = run.communicate()[1]
    assert f"the first {len(list(read_games(Path(out)))):,} games" in error
    assert [path.name for path in Path().iterdir()] == [out]
