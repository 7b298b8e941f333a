"""What a user's own loop or search needs of a batch."""

import numpy as np
import pytest

from chinchon_env import chinchon_v0, make_agent, sasaki_v0
from tests.playing import GAMES, MODULES


def same(one, other):
    return all(map(np.array_equal, one, other))


def play(games, steps):
    """Games that are over are given an action too."""
    step, greedy = games.observe(), make_agent("greedy", games)
    for _ in range(steps):
        live, actions = step.action_mask.any(1), np.full(len(games), -7)
        actions[live] = greedy.act({key: rows[live] for key, rows in step._asdict().items()})
        yield (step := games.step(actions))


def test_skipping_forced_moves_leaves_the_real_decisions_and_the_rewards():
    def decisions(**settings):
        games = sasaki_v0.batch(1, **settings)
        games.reset(seed=4)
        steps = list(play(games, 600))
        free = [step.observation.tobytes() for step in steps if step.action_mask.sum() > 1]
        return free, [step.rewards.tolist() for step in steps if step.done[0]]

    (seen, paid), (skipping, also_paid) = decisions(), decisions(skip_forced=True)
    assert len(seen) < len(skipping) == 600
    assert (seen, paid) == (skipping[: len(seen)], also_paid[: len(paid)])
    assert len(paid) > 3


@pytest.mark.parametrize("game", GAMES)
def test_without_autoreset_a_game_stays_over(game):
    games, looping = MODULES[game].batch(6, autoreset=False), MODULES[game].batch(6)
    games.reset(seed=0), looping.reset(seed=0)
    *_, last = play(games, 900)
    steps = list(play(looping, 900))
    first = [next(step.rewards[i] for step in steps if step.done[i]) for i in range(6)]
    assert last.done.all()
    assert not last.action_mask.any()
    assert np.array_equal(last.rewards, first)
    assert same(games.observe(), last)
    assert np.array_equal(games.potential(), last.rewards)
    assert not games.reset().done.any()


@pytest.mark.parametrize("game", GAMES)
def test_selected_copies_have_the_same_future_and_leave_the_batch_alone(game):
    games = MODULES[game].batch(6, copy=False)
    games.reset(seed=0)
    list(play(games, 7))
    before, copies = [rows.copy() for rows in games.observe()], games.select([0, 0, 5])
    assert np.array_equal(copies.extra("history"), games.extra("history")[[0, 0, 5]])
    *_, later = play(copies, 400)
    assert same(games.observe(), before)
    *_, original = play(games, 400)
    assert same(later, [rows[[0, 0, 5]] for rows in original])
    assert len(games.select(np.arange(6) < 2)) == 2


@pytest.mark.parametrize("rows", [[], [6], [-1], [0.5], 3, [[0]], [True]])
def test_a_bad_selection_is_refused(rows):
    games = sasaki_v0.batch(6)
    games.reset(seed=0)
    with pytest.raises(ValueError, match="games from 0 to 5"):
        games.select(rows)


def test_the_potential_changes_only_when_a_deal_ends_and_favours_the_leader():
    games = chinchon_v0.batch(16, autoreset=False)
    games.reset(seed=0)
    deals, potential = games.deals(), games.potential()
    for step in play(games, 120):
        changed = (games.potential() != potential).any(1)
        assert not (changed & (games.deals() == deals)).any()
        deals, potential = games.deals(), games.potential()
        scores = step.observation[:, games.observation_layout["scores"].slice]
        far_ahead = (scores[:, 1] - scores[:, 0] > 0.2) & ~step.done
        assert (potential[far_ahead, step.player[far_ahead]] > 0).all()
    assert deals.min() > 0
    assert np.abs(potential.sum(1)).max() < 1e-6
