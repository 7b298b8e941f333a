"""A short soak, without the bounds checks that would compile everything again."""

import pytest

from tests.playing import GAMES, start
from tests.soaking import SUBJECTS, soak


@pytest.mark.parametrize("game", GAMES)
def test_the_invariants_hold(game):
    assert soak(game, 100_000, count=256, steps=400) > 500


@pytest.mark.parametrize("game", GAMES)
def test_a_lost_card_would_be_noticed(game):
    states = start(game).env._simulator.states
    assert SUBJECTS[game].cards_are_conserved(states).all()
    states["hands"][0, 0] &= states["hands"][0, 0] - 1
    assert not SUBJECTS[game].cards_are_conserved(states).any()
