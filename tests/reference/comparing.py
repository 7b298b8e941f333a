"""Holding the engine to a reference, move by move."""

import pytest


def play_side_by_side(table, reference, player):
    """Play an episode in both, and compare all that every seat is told."""
    while True:
        for seat in table.seats:
            view, expected = table.view(seat), reference.view(seat)
            view["legal"].sort()
            assert view == expected, f"\n   engine: {view}\nreference: {expected}"
        if table.over:
            break
        assert table.player == reference.player
        assert table.legal == table.view()["legal"]
        assert not any(table.rewards)
        move = player(table)
        table.play(move)
        reference.play(move)
    assert table.rewards == pytest.approx(reference.rewards)
    assert table.outcome == reference.outcome
