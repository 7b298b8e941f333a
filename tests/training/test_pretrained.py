import shutil
from pathlib import Path

import pytest

from chinchon_env.records import read_records
from chinchon_training import evaluate, load_agent, load_config, train
from chinchon_training.agents import PRETRAINED
from chinchon_training.storage.checkpoint import read_checkpoint
from chinchon_training.storage.runs import newest_checkpoint
from tests.playing import MODULES

DATA = Path(__file__).parents[1] / "data"
FIRST = {
    "chinchon": "13bd34ce02d7523a5d877757afc42611ddada46c813020844f7573dd722c0d27",
    "sasaki": "5a056f249e4d78099c1a61bae4beda3134081bb90a09f44ecf136dc6c34829c9",
}


@pytest.mark.parametrize("path", sorted(PRETRAINED.glob("*-2.*")), ids=lambda path: path.stem)
def test_a_shipped_agent_is_small_and_was_made_by_its_config(path):
    checkpoint = read_checkpoint(path)
    assert len(checkpoint.raw) < 5_000_000
    assert checkpoint.config == load_config(f"{checkpoint.config.game}-pretrained")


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
def test_the_first_agents_are_the_released_files(game):
    assert (
        evaluate("pretrained-1", "random", game=game, games=4)["details"]["sha256"] == FIRST[game]
    )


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


def test_results_and_records_use_the_lasting_name(tmp_path):
    few = {"game": "sasaki", "games": 8}
    result = evaluate("pretrained", "pretrained+sample", record=tmp_path / "games", **few)
    assert result == evaluate("pretrained-2", "pretrained-2+sample", **few)
    assert set(next(read_records(tmp_path / "games")).agents) == {
        "pretrained-2",
        "pretrained-2+sample",
    }
    with pytest.raises(ValueError, match="has pretrained-1, pretrained-2"):
        evaluate("pretrained-7")
