import pytest

from chinchon_env.games.chinchon.options import PRESETS, ChinchonOptions

SIZES = {"num_players": 3, "episode": "deal", "max_turns": 30, "max_deals": 5}


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("earlier", [*({"preset": name} for name in PRESETS), {"faces": "rank"}])
def test_a_preset_is_a_whole_game_and_only_the_episode_s_size_outlasts_it(preset, earlier):
    inherited = ChinchonOptions.of(earlier | SIZES).as_dict()
    found = ChinchonOptions.read({"Preset": preset, "limit": 70}, inherited)
    assert found == ChinchonOptions.of({"preset": preset, "limit": 70} | SIZES)


def test_without_a_preset_every_option_is_inherited():
    found = ChinchonOptions.read({"limit": 70}, {"preset": "argentina"})
    assert found == ChinchonOptions.of({"preset": "argentina", "limit": 70})
