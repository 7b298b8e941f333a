import copy
import pickle
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pettingzoo.test import render_test

from chinchon_env import chinchon_v0, make_agent, sasaki_v0
from chinchon_env.optional import MissingLibraryError
from tests.recording import KICKABLE, UNKICKABLE

pytest.importorskip("PIL")

TABLES = [
    (chinchon_v0, {"limit": 20}),
    (chinchon_v0, {"num_players": 3, "deck": 50, "episode": "deal"}),
    (chinchon_v0, {"num_players": 4, "deck": 48, "episode": "deal"}),
    (sasaki_v0, {}),
]


@pytest.fixture(autouse=True)
def no_screen_and_no_waiting(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr("chinchon_env.envs.rendering.RENDER_FPS", 0)


def dealt(module, deal, *moves, render_mode="ansi", **settings):
    env = module.env(render_mode=render_mode, **settings)
    env.reset(seed=0, options={"deal": deal})
    for move in moves:
        env.step(env.action_id(move))
    return env


def teams(env):
    seats = env.render().splitlines()[1:5]
    return [next((t for t in ("red", "black") if f", {t}" in seat), None) for seat in seats]


@pytest.mark.parametrize("module", [chinchon_v0, sasaki_v0])
def test_pettingzoo_accepts_every_mode(module):
    pytest.importorskip("pygame")
    render_test(module.env)
    assert module.env().metadata["render_modes"] == ["ansi", "rgb_array", "human"]


@pytest.mark.parametrize(("module", "rules"), TABLES)
@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_a_seat_sees_the_same_wherever_the_unseen_cards_lie(module, rules, mode):
    env = module.env(render_mode=mode, render_seat=1, **rules)
    env.reset(seed=3)
    bot, phases = make_agent("greedy", env), set()
    while not env.terminations["player_0"]:
        phase = env.view("player_1")["phase"]
        if phase != "wait" and (mode == "ansi" or phase not in phases):
            phases.add(phase)
            assert np.array_equal(env.render(), env.resample("player_1", seed=1).render())
        env.step(bot.act(env.observe(env.agent_selection)))
    assert phases
    assert mode == "ansi" or env.render().shape == (768, 1120, 3)


def test_without_a_seat_the_picture_shows_every_hand():
    one, other = (
        dealt(sasaki_v0, {"hands": hands}, render_mode="rgb_array").render()
        for hands in (KICKABLE, UNKICKABLE)
    )
    assert one.dtype == np.uint8
    assert not np.array_equal(one, other)


def test_a_waiting_seat_cannot_see_that_another_may_kick():
    offered, not_offered = (
        dealt(sasaki_v0, {"hands": h}, "decline", "play:3", render_mode="rgb_array", render_seat=0)
        for h in (KICKABLE, UNKICKABLE)
    )
    assert (offered.agent_selection, not_offered.agent_selection) == ("player_2", "player_1")
    assert np.array_equal(offered.render(), not_offered.render())


def test_a_window_spends_no_frame_on_a_move_that_its_seat_cannot_see(monkeypatch):
    window, frames = pytest.importorskip("chinchon_env.display.window"), []
    monkeypatch.setattr(window.Window, "show", lambda self, picture: frames.append(picture))
    moves = "decline", "play:3", "decline"
    dealt(sasaki_v0, {"hands": KICKABLE}, *moves, render_mode="human", render_seat=3).close()
    assert len(frames) == 2


def test_a_window_shows_the_picture_and_survives_copying_and_closing():
    pygame = pytest.importorskip("pygame")
    env = dealt(sasaki_v0, {"hands": KICKABLE}, "run", render_mode="human")
    picture = dealt(sasaki_v0, {"hands": KICKABLE}, "run", render_mode="rgb_array").render()
    shown = pygame.surfarray.array3d(pygame.display.get_surface())
    assert np.array_equal(shown.swapaxes(0, 1), picture)
    for twin in (copy.deepcopy(env), pickle.loads(pickle.dumps(env))):
        assert twin.view("player_0") == env.view("player_0")
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    env.step(env.action_id("stop"))
    env.step(env.action_id("play:3"))
    assert pygame.display.get_surface() is None
    env.close()


def test_teams_are_shown_only_once_they_are_known():
    def seen_by(seat, *moves):
        return teams(dealt(sasaki_v0, {"hands": KICKABLE}, *moves, render_seat=seat))

    all_known = ["red", "black", "black", "black"]
    assert seen_by(None) == seen_by(0) == seen_by(1, "run") == all_known
    assert seen_by(1) == seen_by(1, "decline") == [None, "black", None, None]
    assert seen_by(1, "decline", "play:10r") == ["red", "black", None, None]
    assert seen_by(1, "decline", "play:10r-10r") == all_known


DEAL = {"hands": ["2b 3b 1o 5b 4c 4e 12o", "7o 7c 7e 2c 11c 5e 12b"], "pile": "4o"}


def test_chinchon_as_text():
    assert dealt(chinchon_v0, DEAL, "draw:discard").render().splitlines() == [
        "Chinchón: deal 1, limit 100, 40 cards",
        "  player_0  0 points  [4o 4c 4e] [2b 3b 1o 5b] 12o (loose: 10)  <- to discard",
        "  player_1  0 points  [7o 7c 7e] 2c 11c 5e 12b (loose: 27)",
        "  stock of 25",
        "  empty pile",
        "  player_0 takes 4o from the pile",
    ]
    hidden = dealt(chinchon_v0, DEAL, "draw:discard", render_seat=1).render().splitlines()
    assert hidden[1] == "  player_0  0 points  ?? ?? ?? ?? ?? ?? ?? 4o (taken)"


def test_the_end_shows_the_showdown_and_the_rewards():
    env = dealt(chinchon_v0, DEAL, "draw:discard", "close:12o", episode="deal", render_seat=0)
    assert env.render().splitlines()[1:] == [
        "  player_0  -10, total -10, reward 0.37",
        "  player_1  +27, total 27, reward -0.37  2c 11c 5e 12b (counted)",
        "  melds: [4o 4c 4e] [2b 3b 1o 5b] [7o 7c 7e]",
        "  player_0 closed with every card melded",
    ]


def test_a_forfeit_shows_no_hand_and_no_stale_showdown():
    moves = "draw:discard", "close:12o", "done"
    text = dealt(chinchon_v0, DEAL, *moves, illegal="forfeit", render_seat=0).render()
    assert "?? ?? ?? ?? ?? ?? ??" in text
    assert "melds" not in text


def test_a_missing_extra_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "PIL", None)
    monkeypatch.delitem(sys.modules, "chinchon_env.display.picture", raising=False)
    with pytest.raises(MissingLibraryError, match=r"\[render\]"):
        dealt(chinchon_v0, DEAL, render_mode="rgb_array").render()


def test_text_and_pages_need_neither_pillow_nor_pygame_nor_torch():
    code = (
        "import sys, chinchon_env.games.chinchon.ui, chinchon_env.games.sasaki.ui\n"
        "from chinchon_training.play import advice, interactive, page, transcript\n"
        "print({'PIL', 'pygame', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_pictures_in_the_readme_can_be_made(tmp_path):
    runpy.run_path(Path(__file__).parents[2] / "docs" / "make_pictures.py")["main"](tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["chinchon.png", "sasaki.png"]


@pytest.mark.parametrize("bold", [False, True])
def test_text_is_drawn_whole_and_with_its_accents(bold):
    """resvg leaves text out without a word if it cannot find the typeface."""
    from chinchon_env.display.raster import lettering

    plain, accented = (lettering(text, 27, "#ffffff", bold) for text in ("Chinchon", "Chinchón"))
    left, _, right, _ = accented.getbbox()
    assert 0 < left < 6
    assert accented.width - 6 < right < accented.width
    assert np.array(accented)[..., 3].sum() > np.array(plain)[..., 3].sum()
