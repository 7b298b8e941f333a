import copy

import gymnasium
import numpy as np
import pytest
import torch

from chinchon_env import AgentError, chinchon_v0
from chinchon_training import evaluate, load_agent, make_network, save_checkpoint
from tests.relay import RETURNS

MaskablePPO = pytest.importorskip("sb3_contrib").MaskablePPO
sb3 = pytest.importorskip("chinchon_training.adapters.sb3")
ID, LOADER = "chinchon_env/Chinchon-v0", "chinchon_training.adapters.sb3:load"


def model_on(games, network, **settings):
    settings = {"n_steps": 6, "batch_size": 6 * games.num_envs, "n_epochs": 1} | settings
    return MaskablePPO(sb3.NetworkPolicy, games, policy_kwargs={"network": network}, **settings)


def test_each_move_gets_the_return_that_is_worked_by_hand(small_games):
    games = sb3.VecGames("relay", 8, rewards="deal", opponents="random")
    games.set_opponents(network := make_network(games))
    buffer = model_on(games, network, gamma=1, gae_lambda=1, seed=0).learn(1).rollout_buffer
    turns = buffer.observations["observation"].argmax(-1).ravel().tolist()
    assert set(turns) == set(RETURNS)
    assert buffer.returns.ravel() == pytest.approx([RETURNS[turn] for turn in turns], abs=1e-5)


def test_self_play_meets_only_the_network_that_learns(tmp_path):
    games = sb3.VecGames("sasaki", 4, extras=["history"])
    network, rows = make_network(games, "attention"), []
    before = copy.deepcopy(network)
    games.set_opponents(network)
    hook = network.register_forward_hook(lambda _, inputs, out: rows.append(len(out[1])))
    obs = games.reset()
    moves = (obs["history"][..., 0] >= 0).sum()
    for _ in range(3):
        obs = games.step(obs["action_mask"].argmax(1))[0]
    assert sum(rows) > ((obs["history"][..., 0] >= 0).sum() - moves) / 4 > 0
    hook.remove()

    model = model_on(games, network).learn(1)
    assert not torch.equal(network.head.weight, before.head.weight)
    model.save(tmp_path / "model.zip")
    model.policy.save(tmp_path / "policy.pt")
    agent = load_agent(save_checkpoint(tmp_path / "a.safetensors", network, games), games)
    for loaded in (
        MaskablePPO.load(tmp_path / "model.zip"),
        model.policy.load(tmp_path / "policy.pt"),
    ):
        assert np.array_equal(loaded.predict(obs, deterministic=True)[0], agent.act(obs))


def test_sb3_s_wrappers_and_time_limits_work():
    from stable_baselines3.common.vec_env import VecMonitor

    games = VecMonitor(sb3.VecGames("chinchon", 2, max_episode_steps=2, num_players=3))
    obs = games.reset()
    for _ in range(2):
        obs, _, done, infos = games.step(obs["action_mask"].argmax(1))
    assert done.all() and infos[1]["TimeLimit.truncated"] and infos[1]["episode"]["l"] == 2
    assert infos[1]["terminal_observation"] in games.observation_space
    assert make_network(games)(obs)[1].shape == (2,)


def test_what_cannot_work_is_refused():
    games = sb3.VecGames("sasaki", 2)
    with pytest.raises(ValueError, match="is for chinchon, not for sasaki"):
        games.set_opponents(make_network(chinchon_v0.env()))
    with pytest.raises(ValueError, match="has a memory"):
        model_on(games, make_network(games, "recurrent"))
    with pytest.raises(TypeError, match="from make_network"):
        MaskablePPO(sb3.NetworkPolicy, games)
    obs = games.reset()
    with pytest.raises(ValueError, match="not legal"):
        games.step(obs["action_mask"].argmin(1))


@pytest.mark.parametrize("kind", ["ours", "MaskablePPO", "PPO", "DQN"])
def test_the_loader_plays_a_saved_model_s_best_legal_move(kind, tmp_path):
    env, games = chinchon_v0.env(), sb3.VecGames("chinchon", 2)
    if kind == "ours":
        model = model_on(games, make_network(games, "mlp"))
    else:
        library = pytest.importorskip("sb3_contrib" if "Mask" in kind else "stable_baselines3")
        small = {"buffer_size": 8} if kind == "DQN" else {}
        model = getattr(library, kind)("MlpPolicy", gymnasium.make(ID), **small)
    model.save(path := tmp_path / "model.zip")
    with pytest.raises(ValueError, match=f"--loader {LOADER}"):
        load_agent(path, env)
    agent, step = load_agent(path, env, loader=LOADER), chinchon_v0.batch(64).reset(seed=0)
    obs = {"observation": step.observation, "action_mask": step.action_mask}
    assert step.action_mask[np.arange(64), agent.act(obs)].all()
    free = obs if kind == "ours" else obs | {"action_mask": np.ones_like(step.action_mask)}
    best = model.predict(obs if kind == "ours" else step.observation, deterministic=True)[0]
    assert agent.act(free).tolist() == best.tolist()
    assert agent.act({key: rows[0] for key, rows in free.items()}) == best[0]
    with pytest.raises(AgentError, match="not those of sasaki"):
        evaluate(path, game="sasaki", loader=LOADER)
