"""Networks as plain modules: from `make_network`, and from `load_agent`."""

import copy
import pickle

import numpy as np
import pytest
import torch

from chinchon_env import chinchon_v0, sasaki_v0
from chinchon_training import load_agent, make_network, save_checkpoint, train
from chinchon_training.networks import NETWORKS
from tests import own
from tests.playing import GAMES, MODULES

CASES = [
    (name, "chinchon" if ".chinchon." in path else "sasaki")
    for name, path in NETWORKS.built_in.items()
]
CASES += [("test_plain", "chinchon"), ("test_everything", "sasaki")]


def table(game, steps=9):
    """A parallel batch of five games, and its tensors, in which most seats wait."""
    games, rng = MODULES[game].parallel_batch(5), np.random.default_rng(0)
    step = games.reset(seed=0)
    for _ in range(steps):
        step = games.step((step.action_mask + rng.random(step.action_mask.shape)).argmax(-1))
    obs = {"observation": step.observation, "action_mask": step.action_mask}
    obs["history"] = games.extra("history")
    return games, {key: torch.from_numpy(rows) for key, rows in obs.items()}


def shaken(network):
    for weights in network.parameters():
        torch.nn.init.normal_(weights, std=weights.shape[-1] ** -0.5)
    return network.eval()


def run(network, obs):
    if not hasattr(network, "initial_memory"):
        return network(obs)
    memory = network.initial_memory(1)[0]
    return network(obs, memory.expand(*obs["observation"].shape[:-1], -1))


@pytest.mark.parametrize(("name", "game"), CASES)
def test_any_network_takes_any_shape_and_is_saved_as_it_is(name, game, tmp_path):
    games, obs = table(game)
    network = shaken(make_network(games, name))
    logits, values, *_ = run(network, obs)
    legal = obs["action_mask"] != 0
    assert (logits.shape, values.shape) == (legal.shape, legal.shape[:2])
    assert logits.isfinite().all() and len(values.unique()) == values.numel()
    assert torch.equal(logits.softmax(-1) != 0, legal)

    seat = legal[0, :, -1].int().argmin()
    alone = {key: rows[0, seat] for key, rows in obs.items()}
    alone["action_mask"] = legal[0, seat, :-1]
    torch.testing.assert_close(run(network, alone)[:2], (logits[0, seat, :-1], values[0, seat]))
    assert run(network, {key: rows[:0] for key, rows in obs.items()})[0].shape == legal[:0].shape

    loaded = load_agent(save_checkpoint(tmp_path / "a.safetensors", network, games), games).network
    assert type(loaded) is type(network) is NETWORKS.find(name)
    for twin in (loaded, copy.deepcopy(network), pickle.loads(pickle.dumps(network))):
        torch.testing.assert_close(run(twin, obs)[:2], (logits, values))


@pytest.mark.parametrize("game", GAMES)
def test_any_optimiser_trains_the_built_in_network(game):
    games, obs = table(game)
    network, losses = make_network(games), []
    optimiser = torch.optim.Adam(network.parameters(), 0.01)
    wanted = obs["action_mask"].argmax(-1)
    for _ in range(40):
        logits, values = network(obs)
        policy = torch.distributions.Categorical(logits=logits)
        losses.append(((values - 1).square() - policy.log_prob(wanted) + policy.entropy()).mean())
        optimiser.zero_grad()
        losses[-1].backward()
        optimiser.step()
    assert losses[-1] < losses[0] / 4


@pytest.mark.parametrize("game", GAMES)
def test_on_the_cpu_it_makes_the_features_in_compiled_code(game, monkeypatch):
    games, obs = table(game)
    network = make_network(games)
    monkeypatch.setattr(network, "features", None)
    assert network(obs)[1].isfinite().all()


def test_a_user_s_class_gives_the_same_numbers_and_keeps_its_arguments(tmp_path):
    env, obs = chinchon_v0.env(), table("chinchon")[1]
    network, bare = make_network(env, "test_plain", hidden=5), own.Plain(env, hidden=5)
    bare.load_state_dict(network.state_dict())
    rows = {"observation": obs["observation"][:, 0]}
    torch.testing.assert_close(network(rows), bare(rows))
    path = save_checkpoint(tmp_path / "a.safetensors", network, env)
    assert load_agent(path, env).network.body.out_features == 5


@pytest.mark.parametrize("blind", [False, True])
def test_a_loaded_network_agrees_with_its_agent_also_when_saved_again(tiny, tmp_path, blind):
    env = chinchon_v0.env()
    env.reset(seed=0)
    obs = env.last()[0]
    spec = (
        train(tiny(hints=False, width=24), tmp_path / "run", quiet=True) if blind else "pretrained"
    )
    agent = load_agent(spec, env)
    again = load_agent(save_checkpoint(tmp_path / "a.safetensors", agent.network, env), env)
    for each in (agent, again):
        logits, value = each.network({key: torch.from_numpy(rows) for key, rows in obs.items()})
        assert logits.softmax(0).tolist() == pytest.approx(agent.probs(obs), abs=1e-5)
        assert [value.item(), each.value(obs)] == pytest.approx([agent.value(obs)] * 2, abs=1e-5)


def test_bad_inputs_are_named(tmp_path):
    (games, obs), other = table("sasaki"), table("chinchon")[1]
    network = make_network(games)
    for given, words in [
        (other, "is for sasaki, whose observations have"),
        (obs | {"action_mask": obs["action_mask"][..., 2:]}, r"\[5, 4, 245\]; not \[5, 4, 243\]"),
        (obs | {"action_mask": obs["action_mask"][0]}, "need a mask of the shape"),
        (obs["observation"], "takes a dict of tensors"),
    ]:
        with pytest.raises(ValueError, match=words):
            network(given)
    with pytest.raises(ValueError, match=r"extras=\['history'\]"):
        make_network(games, "attention")({"observation": obs["observation"]})
    with pytest.raises(ValueError, match="is for sasaki, not for chinchon"):
        save_checkpoint(tmp_path / "a.safetensors", network, chinchon_v0.env())
    with pytest.raises(ValueError, match="for chinchon, not sasaki"):
        make_network(sasaki_v0.env(), "card_scorer")
    with pytest.raises(ValueError, match="must return"):
        make_network(games, "test_plain", fault="narrow")


def test_a_file_with_the_game_s_name_does_not_change_the_built_in_network(tmp_path, monkeypatch):
    usual = type(make_network(sasaki_v0.env()))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sasaki").write_text('game = "sasaki"\nnetwork = "mlp"')
    assert type(make_network(sasaki_v0.env())) is usual
