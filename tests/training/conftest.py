import pytest

from chinchon_env.spec import registry
from chinchon_training import evaluate, load_config, train

TINY = {"games": 32, "horizon": 16, "monitor": "", "steps": 1_500}


@pytest.fixture(scope="session")
def tiny():
    return lambda game="chinchon", **changes: load_config(game).changed(TINY | changes)


@pytest.fixture(scope="session")
def runs(tiny, tmp_path_factory):
    """A short run of each game, not to be changed."""
    folder = tmp_path_factory.mktemp("runs")
    changes = {"checkpoint_seconds": 0, "monitor": "greedy", "monitor_games": 4}
    return {g: train(tiny(g, **changes), folder / g, quiet=True) for g in ("chinchon", "sasaki")}


@pytest.fixture(scope="session")
def records(tmp_path_factory):
    """A file of Sasaki games between `expert` and `greedy`."""
    path = tmp_path_factory.mktemp("records") / "games.jsonl"
    evaluate("expert", "greedy", game="sasaki", games=400, record=path)
    return path


@pytest.fixture
def small_games(monkeypatch):
    monkeypatch.setitem(registry.GAMES, "cue", "tests.cue")
    monkeypatch.setitem(registry.GAMES, "relay", "tests.relay")
