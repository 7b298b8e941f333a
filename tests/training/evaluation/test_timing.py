"""When an agent is asked, and with which other games, says nothing of what it has not seen."""

from collections import defaultdict

import gymnasium
import pytest

from chinchon_env import make_agent, sasaki_v0
from chinchon_training import dataset, evaluate

ENV = sasaki_v0.env(extras=["history"])
DECLINE = ENV.action_id("decline")


class Counter:
    """Plays as `greedy`, and notes at each decision its calls so far, and the public moves."""

    extras = ("slot", "first", "history")
    notes = None

    def __init__(self, env, seed):
        self.greedy, self.calls = make_agent("greedy", env), 0

    def act(self, obs):
        self.calls += 1
        moves = (obs["history"][:, :, 0] >= 0).sum(1)
        is_offer = obs["action_mask"][:, DECLINE] != 0
        self.notes.append((self, set(moves.tolist()), int(is_offer.sum()), len(moves)))
        return self.greedy.act(obs)


@pytest.fixture
def notes(monkeypatch):
    monkeypatch.setattr(Counter, "notes", [])
    return Counter.notes


def assert_in_step(notes):
    """Games in lockstep fall one call behind at each secret `decline`. Here all that have made as
    many public moves are asked in one call, and an offer is asked alone."""
    calls = defaultdict(int)
    for instance, moves, offers, rows in notes:
        assert len(moves) == 1
        assert offers == 0 or rows == 1
        calls[instance, *moves] += not offers
    assert max(calls.values()) == 1
    assert max(rows for *_, rows in notes) > 10


@pytest.mark.parametrize(
    "how", [{"against": "greedy"}, {"against": Counter}, {"against": "random", "team": True}]
)
def test_a_game_s_place_in_the_calls_follows_from_its_public_moves(notes, how):
    evaluate(Counter, game="sasaki", games=1_280, **how)
    assert_in_step(notes)


def test_so_it_does_in_a_data_set(notes, tmp_path):
    dataset([Counter, "greedy"] * 2, out=tmp_path / "games.parquet", game="sasaki", games=100)
    assert_in_step(notes)


def test_so_it_does_for_one_object_within_a_step_of_a_gymnasium_vector(notes):
    opponents = [Counter(ENV, 0), "greedy"]
    gymnasium.make_vec("chinchon_env/Sasaki-v0", 200, opponents=opponents).reset(seed=0)
    assert_in_step(notes)


def slots_by_instance(name, stateless=False):
    found = defaultdict(set)

    def act(self, obs):
        found[self].update(obs["slot"].tolist())
        return obs["action_mask"].argmax(1)

    kind = type("Slotted", (), {"extras": ("slot",), "stateless": stateless, "act": act})
    games = gymnasium.make_vec(f"chinchon_env/{name}-v0", 12, opponents=lambda env, seed: kind())
    _, info = games.reset(seed=0)
    for _ in range(25):
        *_, info = games.step(info["action_mask"].argmax(1))
    return [len(slots) for slots in found.values()]


def test_in_a_gymnasium_vector_an_instance_has_no_other_game_to_count_the_steps_by():
    slots = slots_by_instance("Sasaki")
    assert len(slots) >= 36
    assert set(slots) == {1}


@pytest.mark.parametrize(("name", "stateless"), [("Sasaki", True), ("Chinchon", False)])
def test_with_nothing_to_count_one_instance_plays_the_whole_vector(name, stateless):
    [slots] = slots_by_instance(name, stateless)
    assert slots >= 12
