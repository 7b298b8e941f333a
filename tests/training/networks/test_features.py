"""The compiled features are the torch ones, and a policy over legal moves is a softmax."""

import numpy as np
import pytest
import torch

from chinchon_training import load_config
from chinchon_training.networks.decisions import Decisions, LegalPolicy
from chinchon_training.networks.model import Model
from tests.soaking import garbled
from tests.varied import varied_moments

NETWORKS = {
    "card_scorer": "chinchon",
    "lookahead_scorer": "chinchon",
    "move_scorer": "sasaki",
    "gated_scorer": "sasaki",
}


@pytest.fixture(scope="module", params=[*NETWORKS, "lookahead_scorer+rules", "move_scorer+rules"])
def case(request):
    """A model, and decisions of every kind under every option."""
    name, _, rules = request.param.partition("+")
    game = NETWORKS[name]
    torch.manual_seed(0)
    model = Model.build(load_config(game, network=name, reads_rules=bool(rules)))
    seen = [
        each.observe() for each in varied_moments(game, 60, extras=model.reads) if not each.over
    ]
    obs = {key: np.array([each[key] for each in seen]) for key in model.hooks.keys}
    for weights in model.parameters():
        torch.nn.init.normal_(weights, std=weights.shape[-1] ** -0.5)
    return model, obs


def test_the_two_kinds_of_feature_are_equal(case):
    model, obs = case
    decisions = model.prepare(obs)
    tensors = {key: torch.from_numpy(rows) for key, rows in obs.items()}
    twins = model.network.features(tensors, decisions.rows, decisions.moves["action"])
    assert twins.keys() == decisions.inputs.keys()
    for name, twin in twins.items():
        torch.testing.assert_close(decisions.inputs[name], twin, atol=1e-4, rtol=1e-4, msg=name)


@pytest.mark.parametrize("in_torch", [False, True])
def test_the_network_s_own_forward_gives_what_training_sees(case, in_torch):
    model, obs = case
    tensors = {key: torch.tensor(rows) for key, rows in obs.items()}
    tensors["observation"].requires_grad_(in_torch)
    logits, values = model.network(tensors)
    policy, found = model(model.prepare(obs))
    legal = torch.from_numpy(obs["action_mask"] != 0)
    torch.testing.assert_close(policy.logits, logits[legal], atol=1e-3, rtol=1e-4)
    torch.testing.assert_close(found, values, atol=1e-3, rtol=1e-4)


def test_garbage_stays_within_the_arrays(case):
    model, obs = case
    rng, masks = np.random.default_rng(0), obs["action_mask"]
    spoilt = {key: garbled(obs[key], masks, rng)[0] for key in model.reads}
    spoilt["observation"], masks = garbled(obs["observation"], masks, rng)
    decisions = model.prepare(spoilt | {"action_mask": masks})
    assert len(model(decisions)[0].logits) == np.count_nonzero(masks)


@pytest.fixture
def dense():
    """Masks, logits for every action, and the decisions."""
    rng = np.random.default_rng(0)
    masks = (rng.random((50, 70)) < 0.1).astype(np.int8)
    masks[np.arange(50), rng.integers(70, size=50)] = 1
    logits = torch.tensor(rng.normal(0, 3, masks.shape), dtype=torch.float32)
    return torch.from_numpy(masks != 0), logits, Decisions.of_masks(masks)


def test_a_legal_policy_is_torch_s_masked_categorical(dense):
    legal, logits, decisions = dense
    ours, other = LegalPolicy(logits[legal], decisions), LegalPolicy(-logits[legal], decisions)
    theirs, their_other = (
        torch.distributions.Categorical(logits=each.masked_fill(~legal, -1e9))
        for each in (logits, -logits)
    )
    decisions["choice"] = ours.sample(np.random.default_rng(0))
    torch.testing.assert_close(
        ours.log_prob(decisions["choice"]), theirs.log_prob(decisions.actions)
    )
    torch.testing.assert_close(ours.entropy(), theirs.entropy())
    torch.testing.assert_close(
        ours.kl(other.log_probs), torch.distributions.kl_divergence(theirs, their_other)
    )


def test_selected_decisions_keep_their_own_moves(dense):
    legal, _, decisions = dense
    rows = np.array([7, 7, 49, 0])
    assert torch.equal(decisions.select(rows).moves["action"], legal[rows].nonzero()[:, 1])


def test_an_impossible_move_is_never_drawn():
    decisions = Decisions.of_masks(np.ones((20_000, 5), np.int8))
    weights = torch.tensor([0, 0.25, 0, 0.75, 0]).repeat(20_000)
    choices = LegalPolicy(weights, decisions).draw(weights, np.random.default_rng(0))
    counts = choices.bincount(minlength=5)
    assert counts[[0, 2, 4]].sum() == 0
    assert counts[1] == pytest.approx(5_000, abs=250)
