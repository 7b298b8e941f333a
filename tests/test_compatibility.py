"""What a release promises. A failure here is a break for users: never just update the pin."""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from chinchon_env import chinchon_v0, make_agent, sasaki_v0
from chinchon_training import compare, evaluate, load_agent, load_config, sweep, train
from chinchon_training.storage.metrics import read_metrics
from tests import released

DATA = Path(__file__).parent / "data"
MODULES = {"chinchon": chinchon_v0, "sasaki": sasaki_v0}
TABLES = {
    "chinchon": ("chinchon", {}),
    "chinchon, 4 seats, 50 cards": ("chinchon", {"num_players": 4, "deck": 50, "limit": 40}),
    "sasaki": ("sasaki", {}),
    "sasaki, by night, apart": ("sasaki", {"night": True, "pair_sequences": "apart"}),
}
BASELINES = {"random": None, "greedy": None, "expert": None, "search": 8}


def trace(table, baseline):
    """Digests of all that 8 games show, and of all that a baseline plays, for 150 moves."""
    game, rules = TABLES[table]
    games = MODULES[game].batch(8, **rules)
    agent = make_agent(baseline, games, seed=1, budget=BASELINES[baseline])
    step, seen, played = games.reset(seed=range(2, 10)), hashlib.sha256(), hashlib.sha256()
    for _ in range(150):
        for array in (*step, games.state()):
            seen.update(np.round(array.astype(float) * 997).astype("<i8").tobytes())
        actions = agent.act(step._asdict())
        played.update(actions.astype("<i8").tobytes())
        step = games.step(actions)
    return {"seen": seen.hexdigest()[:16], "played": played.hexdigest()[:16]}


def likeliest(spec, game):
    games = MODULES[game].batch(6)
    agent, step = load_agent(spec, games), games.reset(seed=range(3, 9))
    for _ in range(5):
        step = games.step(step.action_mask.argmax(1))
    obs = step._asdict() | {"slot": np.arange(6), "first": np.ones(6, bool)}
    return [*agent.probs(obs).max(1).tolist(), *agent.value(obs).tolist()]


@pytest.fixture(scope="module")
def pins():
    return json.loads((DATA / "pins.json").read_text())


@pytest.mark.parametrize("baseline", BASELINES)
@pytest.mark.parametrize("table", TABLES)
def test_observations_and_baselines_are_as_released(pins, table, baseline):
    assert trace(table, baseline) == pins["traces"][table][baseline]


@pytest.mark.parametrize("game", MODULES)
def test_a_released_checkpoint_gives_the_same_policy(pins, game):
    found = likeliest(DATA / f"run_v1_{game}", game)
    assert found == pytest.approx(pins["policies"][game], abs=1e-4)


def test_a_checkpoint_of_version_2_gives_the_same_policy(pins):
    found = likeliest(DATA / "run_v2_chinchon", "chinchon")
    assert found == pytest.approx(pins["policies"]["chinchon, version 2"], abs=1e-4)


@pytest.mark.parametrize(
    "name",
    [
        "run_v1_chinchon",
        "run_v1_sasaki",
        "run_v2_chinchon",
        "sweep_v1/algorithm=mmd/seed_0",
        "run_v3_sasaki",
    ],
)
def test_a_released_run_resumes(tmp_path, name):
    run = shutil.copytree(DATA / name, tmp_path / "run")
    config, before = load_config(run / "config.toml"), list(read_metrics(run))
    train(config.changed({"steps": 2 * config.steps}), run, resume=True, quiet=True)
    after = list(read_metrics(run))
    assert after[: len(before)] == before
    assert [line["update"] for line in after[len(before) - 1 :]][:2] == [
        len(before),
        len(before) + 1,
    ]


@pytest.fixture(scope="module")
def first_release():
    return json.loads((DATA / "release_1.json").read_text())


def test_every_released_name_argument_and_flag_is_still_there(first_release):
    assert set(first_release["surface"]) - set(released.surface()) == set()


@pytest.mark.parametrize("game", MODULES)
def test_a_seed_gives_the_released_seats_and_line_ups(first_release, game):
    assert released.seating(game) == first_release["seating"][game]


@pytest.mark.parametrize("game", MODULES)
def test_the_shipped_agents_say_what_they_said(first_release, game):
    expected = first_release["pretrained"][game]
    assert released.opinions("pretrained-1", game) == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize(
    ("name", "samples"),
    [("policy_v1.onnx", False), ("policy_v2.onnx", True), ("run_v3_sasaki", True)],
)
def test_each_version_of_one_network_gives_the_same_policy(name, samples):
    games = sasaki_v0.batch(6)
    obs, agent = games.reset(seed=range(6))._asdict(), load_agent(DATA / name, games)
    expected = load_agent(DATA / "sweep_v1/algorithm=mmd/seed_0", games).probs(obs)
    np.testing.assert_allclose(agent.probs(obs), expected, atol=1e-5)
    assert agent.sample is samples


@pytest.mark.parametrize("plan", ["sweep_v1/sweep.json", "sweep_v2.json"])
def test_a_released_sweep_is_compared_and_goes_on(tmp_path, plan):
    folder = shutil.copytree(DATA / "sweep_v1", tmp_path / "sweep")
    shutil.copy(DATA / plan, folder / "sweep.json")
    result = compare(folder / "algorithm=mmd", "greedy", games=8)
    assert (result["covers"], result["results"][0]["details"]["sample"]) == (
        "deals and seeds",
        True,
    )
    config = load_config(folder / "algorithm=mmd.toml", algorithm="ppo")
    runs = sweep(config, folder, 2, {"algorithm": ["mmd"]})["runs"]
    assert [run["status"] for run in runs] == ["finished"] * 2


def test_a_released_clone_is_scored_beyond_any_deal_that_it_could_have_learnt():
    result = evaluate(DATA / "clone_v2.safetensors", "greedy", games=8, seed=5)
    assert result["first_episode"] > (3 << 60) + 10**10
