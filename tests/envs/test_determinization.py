"""`determinize`: whole games that look exactly like an observation."""

from collections import Counter

import numpy as np
import pytest

from chinchon_env import chinchon_v0, make_agent
from chinchon_env.envs.determinization import determinize
from tests.games.chinchon.deals import deal
from tests.playing import GAMES, MODULES, blocks, mixed_player, random_actions, start
from tests.reference.chinchon import ORDER, Deck, best_show
from tests.soaking import SUBJECTS, garbled
from tests.varied import PHASES, varied_games

EXTRAS = {"chinchon": ["history", "house"], "sasaki": ["history"]}
JUNK, CLOSER = "3o 6o 11o 1e 7e 12e 10c", "5c 6c 7c 2e 2b 2c 4b"


def decisions(table, player):
    """Every decision of an episode, as the rows of one `obs`, and their phases."""
    seen, phases = [], set()
    while not table.over:
        seen.append(table.observe())
        phases.add(table.view()["phase"])
        table.play(player(table))
    return {key: np.array([obs[key] for obs in seen]) for key in seen[0]}, phases


def played_out(worlds):
    step, rng = worlds.observe(), np.random.default_rng(0)
    while not step.done.all():
        step = worlds.step(random_actions(step.action_mask, rng))
    return step


def hands_of(worlds, steps):
    states = [blocks(state, worlds.state_layout) for state in worlds.state()]
    return [[ORDER[card] for card in s["other_hands"][steps - 1].nonzero()[0]] for s in states]


@pytest.mark.parametrize(("game", "count"), [("chinchon", 108), ("sasaki", 12)])
def test_each_world_shows_its_row_and_can_be_played_out(game, count):
    tried = set()
    for table, player in varied_games(game, count, extras=EXTRAS[game]):
        obs, phases = decisions(table, player)
        tried |= phases
        worlds = determinize(table.env, obs, samples=2, seed=0)
        step = worlds.observe()
        shown = step._asdict() | {name: worlds.extra(name) for name in EXTRAS[game]}
        assert [key for key in obs if not np.array_equal(shown[key], obs[key].repeat(2, 0))] == []
        assert not step.player.any()
        assert SUBJECTS[game].cards_are_conserved(worlds._simulator.states).all()
        assert np.allclose(played_out(worlds).rewards.sum(1), 0, atol=1e-3)
    assert tried == PHASES[game]


def test_unseen_cards_are_even_and_follow_from_the_seed_alone():
    table = deal(JUNK, CLOSER, pile="12o")
    hands = hands_of(determinize(chinchon_v0.env(), table.observe(), 320, seed=1), 1)
    held = Counter(card for hand in hands for card in hand)
    assert (len(held), min(held.values()) > 40, max(held.values()) < 100) == (32, True, True)
    assert hands == hands_of(determinize(table.env, table.observe(), 320, seed=1), 1)
    assert hands != hands_of(determinize(table.env, table.observe(), 320, seed=2), 1)


def test_a_showdown_is_true_to_what_was_shown():
    table = deal(CLOSER, "4o 7o 1c 11c 3e 6e 11b", JUNK, pile="12o").close().play("done")
    worlds, deck = determinize(table.env, table.observe(), 200, seed=0), Deck(40, True)
    assert {deck.value(hand) for hand in hands_of(worlds, 1)} == {1, 2, 3, 4}
    assert all(best_show(deck, hand)[0] == [] for hand in hands_of(worlds, 2))


def test_the_card_beneath_the_top_is_remembered():
    table = start("chinchon", extras=["history"])
    for source in ("stock", "stock", "stock", "discard"):
        table.play(f"draw:{source}").play(table.legal[0])
    worlds = determinize(table.env, table.observe(), 4, seed=0)
    step = worlds.step([table.env.action_id("draw:discard")] * 4)
    assert (step.observation == table.play("draw:discard").observe()["observation"]).all()


def test_the_others_do_not_know_their_earlier_draws():
    table = start("chinchon", extras=["history"])
    for _ in range(2):
        table.play("draw:stock").play(table.legal[0])
    worlds = determinize(table.env, table.play("draw:stock").observe(), 1, seed=0)
    worlds.step(worlds.observe().action_mask.argmax(1))
    assert (worlds.extra("history")[0, :, 2] == -1).all()


def test_without_a_seed_each_call_imagines_other_worlds():
    table = start("sasaki")
    one, other = (determinize(table.env, table.observe(), 4).state() for _ in range(2))
    assert not (one == other).all(1).any()


def test_with_seats_out_the_potential_and_the_rewards_are_the_real_game_s():
    games = chinchon_v0.batch(64, num_players=4, preset="spain", limit=40)
    greedy, step, tried = make_agent("greedy", games), games.reset(seed=range(64)), set()
    for _ in range(12):
        for _ in range(25):
            step = games.step(greedy.act(step._asdict()))
        worlds = determinize(games, step._asdict() | {"house": games.extra("house")}, 1, seed=0)
        real, imagined = games.potential(), worlds.potential()
        assert imagined[:, 0] == pytest.approx(real[np.arange(64), step.player])
        assert np.sort(imagined) == pytest.approx(np.sort(real))
        seated = step.observation[:, games.observation_layout["seated"].slice] != 0
        assert played_out(worlds).rewards[~seated] == pytest.approx(-1 / 3)
        tried |= set(seated.sum(1))
    assert tried == {2, 3, 4}


def test_a_row_of_a_larger_table_than_the_environment_s_keeps_all_its_seats():
    worlds = determinize(chinchon_v0.env(), start("chinchon", num_players=4).observe(), 2, 0)
    assert worlds.potential().shape == played_out(worlds).rewards.shape == (2, 4)


@pytest.mark.parametrize("game", GAMES)
def test_what_is_no_position_is_refused(game):
    table = start(game, extras=["history"])
    obs = table.observe()
    for given, samples, words in (
        (table.observe(table.player - 1), 1, "not to act"),
        (obs | {"observation": obs["observation"] * np.nan}, 1, "NaN"),
        (obs | {"history": obs["history"][:5]}, 1, "history must have"),
        (obs | {"history": obs["history"] + 9}, 1, "row 0 is not what"),
        (obs, 0, "samples must be"),
    ):
        with pytest.raises(ValueError, match=words):
            determinize(table.env, given, samples)


@pytest.mark.parametrize("game", GAMES)
def test_garbage_is_refused_or_can_be_played_out(game):
    table = start(game, **({"max_deals": 2, "max_turns": 20} if game == "chinchon" else {}))
    obs, _ = decisions(table, mixed_player(table, 0))
    env, answers = MODULES[game].env(**table.env.rules), Counter()
    rows = garbled(*(rows.repeat(4, 0) for rows in obs.values()), np.random.default_rng(0))
    for observation, mask in zip(*rows, strict=True):
        try:
            worlds = determinize(env, {"observation": observation, "action_mask": mask}, 1, 0)
        except ValueError:
            answers["refused"] += 1
        else:
            answers["played"] += played_out(worlds).done.all()
    assert min(answers["refused"], answers["played"]) > 10
