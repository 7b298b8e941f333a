"""The golden transcripts: a seed deals the same cards, and the same moves score the same."""

import pytest

from tests.games.transcripts import moves_in, path_of, transcript
from tests.playing import GAMES


@pytest.mark.parametrize("game", GAMES)
def test_the_game_goes_as_written(game):
    golden = path_of(game).read_text()
    assert transcript(game, moves_in(golden)) == golden
