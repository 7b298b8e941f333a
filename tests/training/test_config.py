from pathlib import Path

import pytest

from chinchon_training import Config, load_config

PLAIN = 'game = "chinchon"\nsteps = 1000000\n\n[rules]\nlimit = 50\nlayoffs = "never"\n'


@pytest.mark.parametrize("path", sorted(Path("configs").glob("*.toml")), ids=lambda p: p.stem)
def test_built_in_configs_load_by_name(path):
    assert load_config(path.stem.upper()) == load_config(path)


@pytest.mark.parametrize(
    "saved",
    [
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.replace("\n", "\r\n").encode(),
        PLAIN.replace("\n", "\r").encode(),
        PLAIN.replace("1000000", "1e6").replace("50", "5e1").encode(),
        PLAIN.replace("chinchon", "Chinchón").encode(),
        PLAIN.replace("chinchon", "CHINCHON").replace("never", "Never").encode(),
    ],
)
def test_a_config_as_people_save_it_reads_like_a_clean_one(tmp_path, saved):
    (tmp_path / "mine.toml").write_bytes(saved)
    expected = Config(steps=1_000_000, rules={"limit": 50, "layoffs": "never"})
    assert load_config(tmp_path / "mine.toml") == expected


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"learnig_rate": 1}, "did you mean 'learning_rate'"),
        ({"rules.dek": 48}, "did you mean 'deck'"),
        ({"rules.deck": 52}, "40, 48, 50"),
        ({"game": "poker"}, "chinchon, sasaki"),
        ({"games": 10**12}, "games must be .* 1 to 65,536"),
        ({"games": 2**16, "horizon": 4096}, "games x horizon"),
        ({"width": 2.5}, "width"),
        ({"width": True}, "width"),
        ({"seconds": float("nan")}, "seconds"),
        ({"seconds": 0}, "above 0"),
        ({"opponents": {"self": 0}}, "weight above 0"),
        ({"tables": [{"num_players": 5}]}, "num_players"),
        ({"format": 3}, "newer"),
    ],
)
def test_a_bad_setting_is_named(changes, message):
    with pytest.raises(ValueError, match=message):
        load_config("chinchon").changed(changes)


def test_broken_toml_names_its_file_and_line(tmp_path):
    (tmp_path / "mine.toml").write_text('game = "sasaki"\nsteps = = 3\n')
    with pytest.raises(ValueError, match=r"mine\.toml: .*line 2"):
        load_config(tmp_path / "mine.toml")


def test_seconds_take_over_from_steps():
    assert Config(steps=5).changed({"seconds": 3}).steps == 0


def test_an_empty_file_is_not_taken_for_the_defaults(tmp_path):
    (tmp_path / "mine.toml").touch()
    with pytest.raises(ValueError, match="empty"):
        load_config(tmp_path / "mine.toml")


@pytest.mark.parametrize(("name", "encoding"), [("모델", "cp949"), ("Chinchón", "cp1252")])
def test_another_encoding_is_refused_and_never_guessed(tmp_path, name, encoding):
    (tmp_path / "mine.toml").write_bytes(f'init = "runs/{name}"'.encode(encoding))
    with pytest.raises(ValueError, match=r"mine\.toml: .*UTF-8"):
        load_config(tmp_path / "mine.toml")


def test_a_file_that_is_missing_is_not_taken_for_the_built_in_config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match="file that exists"):
        load_config("chinchon.toml")


def test_a_table_s_preset_is_a_whole_game():
    rules = {"preset": "argentina", "num_players": 3}
    [options] = Config(rules=rules, tables=[{"preset": "spain"}]).options()
    assert [options] == Config(rules={"preset": "spain", "num_players": 3}).options()


def test_a_config_of_version_1_keeps_its_meaning():
    stored = {"format": 1, "rules": {"max_turns": 9, "deck": 50}, "tables": [{"preset": "spain"}]}
    assert (
        Config.of(stored).options() == Config(rules=stored["rules"] | {"preset": "spain"}).options()
    )
    assert Config.of({"format": 1, "network": "mine", "width": 64}).width == 0
    assert Config.of({"format": 1, "network": "mlp", "width": 64}).width == 64
