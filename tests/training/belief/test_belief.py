"""A belief about unseen cards: learning it, keeping it, and drawing by it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from chinchon_training import evaluate, learn_belief, load_agent
from chinchon_training.belief.belief import tempered
from chinchon_training.learning.belief import BeliefLearner
from chinchon_training.storage.checkpoint import read_checkpoint
from chinchon_training.storage.runs import own_checkpoints
from tests.playing import GAMES, MODULES, start

RULES = {"chinchon": {"episode": "deal"}, "sasaki": {}}
both_games = pytest.mark.parametrize("game", GAMES)


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    """For each game, `pretrained-1` with a belief, and what `learn_belief` said of it."""
    paths = {game: tmp_path_factory.mktemp(game) / "a.safetensors" for game in GAMES}
    size = {"steps": 12_000, "games": 200}
    return {
        game: (path, learn_belief("pretrained-1", path, game=game, rules=RULES[game], **size))
        for game, path in paths.items()
    }


def positions(game, count):
    """Of games that have been played for a while, and which cards the others truly hold."""
    games = MODULES[game].batch(count, **RULES[game])
    policy, step = load_agent("pretrained-1", games), games.reset(seed=1)
    for _ in range(24):
        step = games.step(policy.act(step._asdict()))
    return (
        games,
        {"observation": step.observation, "action_mask": step.action_mask},
        hands_in(games),
    )


def hands_in(games):
    block = games.state_layout["other_hands"]
    return games.state()[:, block.slice].reshape(-1, *block.shape) > 0


@both_games
def test_it_beats_uniform_dealing_on_fresh_games(game, learnt):
    path, about = learnt[game]
    assert about["ci95"][1] < about["uniform_loss"] == pytest.approx(np.log(16))
    games, obs, truth = positions(game, 100)
    belief = load_agent(path, games).belief
    believed, uniform = (belief.probs(obs, 512, uniform=uniform) for uniform in (False, True))
    assert np.square(believed - truth).sum() < 0.98 * np.square(uniform - truth).sum()


@both_games
def test_its_games_look_like_the_observation_and_follow_its_probabilities(game, learnt):
    games, obs, _ = positions(game, 3)
    belief = load_agent(learnt[game][0], games).belief
    worlds = belief(obs, 500, 0)
    assert np.array_equal(worlds.observe().observation, obs["observation"].repeat(500, 0))
    shares = hands_in(worlds).reshape(3, 500, 3, -1).mean(1)
    believed, uniform = (belief.probs(obs, 4_000, uniform=uniform) for uniform in (False, True))
    assert np.abs(shares - believed).sum() < 0.6 * np.abs(shares - uniform).sum()
    assert belief.probs({key: rows[0] for key, rows in obs.items()}).shape == (3, len(belief.cards))


def test_without_a_seed_each_call_draws_other_games(learnt):
    games, obs, _ = positions("sasaki", 1)
    belief = load_agent(learnt["sasaki"][0], games).belief
    assert not np.array_equal(belief(obs, 4).state(), belief(obs, 4).state())
    assert not np.array_equal(belief.probs(obs, 16), belief.probs(obs, 16))


@both_games
def test_a_search_deals_by_it_and_moving_unseen_cards_changes_nothing(game, learnt):
    env = start(game, 3).env
    search = load_agent(f"{learnt[game][0]}+search:3", env)
    assert search.belief is search.policy.belief is not None
    for seed in range(10):
        seat = env.agent_selection
        twin = env.resample(seat, seed)
        other = load_agent(f"{learnt[game][0]}+search:3", twin)
        assert np.array_equal(other.probs(twin.observe(seat)), search.probs(env.observe(seat)))
        env.step(search.act(env.observe(seat)))


def test_it_serves_tables_with_seats_that_are_out(learnt):
    rules = {"preset": "argentina", "episode": "match", "num_players": 4, "limit": 20}
    result = evaluate(f"{learnt['chinchon'][0]}+search:1", "greedy", rules=rules, games=8)
    assert result["results"][0]["games"] == 8


def test_weights_are_flattened_only_where_a_few_games_would_take_them_all():
    scores = np.array([[0, 1, 0.5, 0], [0, 9, 0.5, 0]])
    mild, steep = tempered(scores, enough=2)
    assert mild == pytest.approx(np.exp(scores[0]) / np.exp(scores[0]).sum())
    assert 2 <= 1 / np.square(steep).sum() < 3
    assert steep.argmax() == 1


def test_the_copy_keeps_the_agent_and_is_repeatable(runs, tmp_path, chinchon):
    copies = [tmp_path / name for name in ("a.safetensors", "b.safetensors")]
    for copy in copies:
        flags = ["--out", copy, "--steps", 1, "--games", 2, "--json"]
        about = json.loads(chinchon("belief", runs["sasaki"], *flags)[1])
    assert copies[0].read_bytes() == copies[1].read_bytes()
    before, after = (read_checkpoint(p) for p in (own_checkpoints(runs["sasaki"])[-1], copies[0]))
    assert after.header == before.header | {"belief": about}
    assert all(after.weights[name].equal(tensor) for name, tensor in before.weights.items())
    assert not after.resume
    assert load_agent(runs["sasaki"], MODULES["sasaki"].env()).belief is None


def test_a_run_s_own_checkpoint_keeps_what_resuming_needs(runs, tmp_path):
    path = own_checkpoints(shutil.copytree(runs["sasaki"], tmp_path / "run"))[-1]
    before = read_checkpoint(path)
    learn_belief(path, path, steps=1, games=2)
    after = read_checkpoint(path)
    assert after.belief
    assert all(after.tensors[name].equal(tensor) for name, tensor in before.tensors.items())


def test_ctrl_c_keeps_what_was_learnt(runs, tmp_path, monkeypatch, chinchon):
    def interrupted(self, games):
        raise KeyboardInterrupt

    monkeypatch.setattr(BeliefLearner, "measure", interrupted)
    status, *_ = chinchon("belief", runs["sasaki"], "--out", out := tmp_path / "a", "--steps", 1)
    assert status == 130
    assert read_checkpoint(out).belief
    before = out.read_bytes()
    assert chinchon("belief", runs["sasaki"], "--out", out, "--steps", 1, "--seed", 1)[0] == 130
    assert out.read_bytes() == before


def test_another_agent_is_never_replaced(runs, tmp_path):
    first, *_, last = own_checkpoints(shutil.copytree(runs["sasaki"], tmp_path / "run"))
    for out in (first, shutil.copy(first, tmp_path / "other.safetensors")):
        with pytest.raises(ValueError, match="holds other weights"):
            learn_belief(last, out, seconds=1e6)


@pytest.mark.parametrize(
    ("agent", "words"),
    [("greedy", "'greedy' is not a checkpoint"), ("pretrained", "is not a checkpoint")],
)
def test_a_bad_agent_or_output_is_refused_at_once(agent, words, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ValueError, match=words):
        learn_belief(agent, notes, seconds=1e6)
    assert notes.read_text() == "mine"


def test_advise_and_replay_show_it(learnt, chinchon, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    agent = shutil.copy(learnt["chinchon"][0], "a.safetensors")
    position = ["--hand", "1o 2o 3o 5c 5e 4b 12b", "--table", "7c 5b", "--fact", "taken1=6e 7e"]
    assert "player_1: " in chinchon("advise", agent, *position)[1].partition("it believes")[2]
    evaluate("expert", "expert", rules=RULES["chinchon"], games=1, record="games.jsonl")
    replay = ["replay", "games.jsonl", "--line", 1, "--seat", 0, "--agent", agent]
    text = chinchon(*replay)[1]
    assert "believes of player_1" in text
    assert "believes of player_0" not in text
    chinchon(*replay, "--html", "page.html")
    assert '"guesses":{"player_1":' in Path("page.html").read_text()
