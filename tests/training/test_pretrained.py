import pytest

from chinchon_training import evaluate, load_config
from chinchon_training.agents import PRETRAINED
from chinchon_training.storage.checkpoint import read_checkpoint


@pytest.mark.parametrize("game", ["chinchon", "sasaki"])
def test_a_shipped_agent_is_small_and_was_made_by_its_config(game):
    checkpoint = read_checkpoint(PRETRAINED / f"{game}.safetensors")
    assert len(checkpoint.raw) < 3_000_000
    assert checkpoint.config == load_config(f"{game}-pretrained")


@pytest.mark.parametrize(
    ("game", "rules"), [("sasaki", {}), ("chinchon", {"num_players": 3, "deck": 50})]
)
def test_a_shipped_agent_beats_the_expert(game, rules):
    result = evaluate("pretrained", "expert", game=game, rules=rules, games=3_000)
    assert result["results"][0]["ci95"][0] > 0
