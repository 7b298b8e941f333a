import pytest

from chinchon_training import load_config, train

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
