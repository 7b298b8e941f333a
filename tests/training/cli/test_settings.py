"""A key's own type decides how its value is read, and a key that is ignored is named."""

import pytest

import tests.own  # noqa: F401
from chinchon_training import Config
from chinchon_training.cli.settings import pair, reader

TINY = ["--steps", 1, "--set", "games=8", "--set", "monitor="]


@pytest.mark.parametrize(
    ("text", "key", "value"),
    [
        ("init=2026-01-05", "init", "2026-01-05"),
        ("init=001", "init", "001"),
        ("init=1e3", "init", "1e3"),
        ("init=a=1,b=2/seed_0", "init", "a=1,b=2/seed_0"),
        ("init='quoted'", "init", "quoted"),
        ("monitor=true", "monitor", "true"),
        ("opponents=007", "opponents", "007"),
        ("opponents={self=1}", "opponents", {"self": 1}),
        ("opponents.s/network=mlp/seed_0=0.5", "opponents.s/network=mlp/seed_0", 0.5),
        ("seed=007", "seed", 7),
        ("entropy=.5", "entropy", 0.5),
        ("algorithm_args.agent=007", "algorithm_args.agent", "007"),
        ("network_args.fault=1", "network_args.fault", "1"),
        ("network_args.hidden=08", "network_args.hidden", 8),
    ],
)
def test_a_value_is_read_by_its_key(text, key, value):
    read = reader(Config(network="test_plain"), [("algorithm", "bc")])
    assert (pair(text)[0], repr(read(*pair(text)))) == (key, repr(value))


@pytest.mark.parametrize(
    ("settings", "ignored"),
    [
        (["algorithm=mmd", "entropy=0.3", "clip=0.1"], ["entropy"]),
        (["init=pretrained", "width=8"], ["width"]),
        (["network=mlp", "width=8", "move_width=8"], ["move_width"]),
    ],
)
def test_train_names_a_setting_that_it_ignores(chinchon, tmp_path, caplog, settings, ignored):
    flags = [word for setting in settings for word in ("--set", setting)]
    assert chinchon("train", "sasaki", "--out", tmp_path, *TINY, *flags)[0] == 0
    assert [line.split()[0] for line in caplog.messages if "is ignored" in line] == ignored


def test_a_bug_keeps_its_traceback(chinchon, monkeypatch):
    monkeypatch.setattr("chinchon_training.evaluation.score.Score.add", lambda *_: int("x"))
    with pytest.raises(ValueError, match="invalid literal"):
        chinchon("eval", "greedy", "--game", "sasaki", "--games", 4)
