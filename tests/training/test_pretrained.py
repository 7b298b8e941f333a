import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from chinchon_env.records import read_records
from chinchon_env.spec.registry import find_game
from chinchon_training import compare, evaluate, load_agent, load_config, sweep, train
from chinchon_training.agents import PRETRAINED, checkpoint_of
from chinchon_training.networks.model import Model
from chinchon_training.storage.checkpoint import read_checkpoint
from chinchon_training.storage.runs import newest_checkpoint
from tests.playing import MODULES

DATA = Path(__file__).parents[1] / "data"
FIRST = {
    "chinchon": "13bd34ce02d7523a5d877757afc42611ddada46c813020844f7573dd722c0d27",
    "sasaki": "5a056f249e4d78099c1a61bae4beda3134081bb90a09f44ecf136dc6c34829c9",
}
SECOND = {
    "chinchon": "ab052698959599bcc7d894566bc6bf5dc410adfe4057535b87157efbed05bd27",
    "sasaki": "4d7f547f66fa210c394fb2d9c7da69d20b52b6a9a10a48e2ad3467769e85c85f",
}
THIRD = {
    "chinchon": "b5eb44996fe3ddc79ba7f0341e05081c0be7ec35fb90934f86ff6c57c3725d71",
    "sasaki": "38555a39d5d9187b19dc8079ab2cbee844b8c31e6d68b1ff0a6398a3b3a10456",
}


@pytest.mark.parametrize("game", MODULES)
def test_the_newest_agent_is_small_and_was_made_by_its_config(game):
    checkpoint = read_checkpoint(max(PRETRAINED.glob(f"{game}-*")))
    assert len(checkpoint.raw) < 5_000_000
    assert checkpoint.config == load_config(f"{game}-pretrained")


@pytest.mark.parametrize(
    ("game", "rules"),
    [
        ("sasaki", {}),
        ("sasaki", {"pair_sequences": "apart", "night": True}),
        ("chinchon", {"num_players": 3, "deck": 50}),
    ],
)
def test_a_shipped_agent_beats_the_expert(game, rules):
    result = evaluate("pretrained", "expert", game=game, rules=rules, games=3_000)
    assert result["results"][0]["ci95"][0] > 0


@pytest.mark.parametrize("game", FIRST)
@pytest.mark.parametrize(("number", "hashes"), [(1, FIRST), (2, SECOND), (3, THIRD)])
def test_a_lasting_name_keeps_its_file(game, number, hashes):
    name = f"pretrained-{number}"
    assert evaluate(name, "random", game=game, games=4)["details"]["sha256"] == hashes[game]


@pytest.mark.parametrize("game", FIRST)
def test_the_newest_agent_has_a_belief_and_never_met_the_expert(game):
    config = load_config(f"{game}-pretrained")
    assert config.opponents == {"self": 1.0}
    assert not config.init
    assert load_agent("pretrained", MODULES[game].env()).belief is not None


def test_a_run_of_the_first_release_goes_on_against_the_agent_that_it_met(tmp_path):
    run = shutil.copytree(DATA / "run_v1_against_pretrained", tmp_path / "run")
    config = load_config(run / "config.toml")
    with pytest.raises(ValueError, match="pretrained has changed"):
        train(config, run, resume=True, agents={"pretrained": "builtin:pretrained"})
    for times in (2, 3):
        train(config.changed({"steps": times * config.steps}), run, resume=True, quiet=True)
        assert newest_checkpoint(run).header["inputs"] == {"pretrained": FIRST["chinchon"]}

    new = train(config, tmp_path / "new", quiet=True)
    train(config.changed({"steps": 2 * config.steps}), new, resume=True, quiet=True)
    assert newest_checkpoint(new).header["inputs"]["pretrained"] != FIRST["chinchon"]


@pytest.mark.parametrize(
    ("plan", "name"),
    [
        ({"format": 1}, "pretrained-2"),
        ({"format": 2, "pretrained": {"chinchon": 1}}, "pretrained-1"),
    ],
)
def test_a_sweep_goes_on_with_the_agent_that_it_began_with(tiny, tmp_path, plan, name):
    config = tiny(init="pretrained", opponents=["pretrained"], learning_rate=0, steps=1)
    (tmp_path / "sweep.json").write_text(json.dumps(plan | {"seeds": {"default": 1}}))
    [run] = sweep(config, tmp_path, 1, launch=False)["runs"]
    found = newest_checkpoint(train(config, run["folder"], quiet=True))
    expected = checkpoint_of(name, find_game("chinchon"))
    assert found.header["inputs"] == {"pretrained": expected.sha256, "init": expected.sha256}
    assert all(found.weights[key].equal(weights) for key, weights in expected.weights.items())


def test_a_new_sweep_notes_the_newest_agent(tiny, tmp_path):
    sweep(tiny(), tmp_path, 1, launch=False)
    generation = json.loads((tmp_path / "sweep.json").read_text())["pretrained"]["chinchon"]
    assert f"pretrained-{generation}" == evaluate("pretrained", "random", games=2)["agent"]


def test_seeds_that_met_different_files_are_not_one_method(tiny, tmp_path):
    other = tmp_path / "other.safetensors"
    for seed in (1, 2):
        run = train(tiny("sasaki", seed=seed, steps=1), tmp_path / str(seed), quiet=True)
        shutil.copy(newest_checkpoint(run).path, other)
        uses = {"met": {"opponents": [str(other)]}, "began": {"init": str(other)}, "watched": {}}
        for side, key in uses.items():
            config = tiny("sasaki", seed=seed, steps=1, monitor=str(other), monitor_games=4, **key)
            train(config, tmp_path / side / f"seed_{seed}", quiet=True)
    assert compare(tmp_path / "watched", "greedy", games=8)["covers"] == "deals and seeds"
    with pytest.raises(ValueError, match=r"SHA-256 of .*other\.safetensors"):
        compare(tmp_path / "met", "greedy", games=8)
    with pytest.raises(ValueError, match="SHA-256 of init"):
        compare(tmp_path / "began", "greedy", games=8)


def test_a_resumed_run_still_knows_the_file_that_it_began_from(tiny, tmp_path):
    first = newest_checkpoint(train(tiny(init="pretrained-1", steps=1), tmp_path, quiet=True))
    train(tiny(init="pretrained-1", steps=first.steps + 1), tmp_path, resume=True, quiet=True)
    later = newest_checkpoint(tmp_path)
    assert later.steps > first.steps
    assert later.header["inputs"] == {"init": FIRST["chinchon"]}


def test_results_and_records_use_the_lasting_name(tmp_path):
    few = {"game": "sasaki", "games": 8}
    result = evaluate("pretrained", "pretrained+sample", record=tmp_path / "games", **few)
    assert result == evaluate("pretrained-3", "pretrained-3+sample", **few)
    assert set(next(read_records(tmp_path / "games")).agents) == {
        "pretrained-3",
        "pretrained-3+sample",
    }
    with pytest.raises(ValueError, match="has pretrained-1, pretrained-2"):
        evaluate("pretrained-7")


def test_rounding_never_chooses_between_cards_that_look_alike(monkeypatch):
    games = MODULES["chinchon"].batch(1_000)
    policy, step = load_agent("pretrained-1", games), games.reset(seed=0)
    obs = games.step(policy.act(step._asdict()))._asdict()
    probs, infer, rng = policy.probs(obs), Model.infer, np.random.default_rng(0)
    assert ((probs == probs.max(1, keepdims=True)).sum(1) > 1).sum() > 5

    def rounded_otherwise(model, rows):
        found = infer(model, rows)
        found["probs"] *= rng.uniform(1, 1 + 4e-6, found["probs"].shape)
        return found

    monkeypatch.setattr(Model, "infer", rounded_otherwise)
    assert np.array_equal(policy.act(obs), probs.argmax(1))
    assert np.array_equal(policy.probs(obs).argmax(1), probs.argmax(1))
