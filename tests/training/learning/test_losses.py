"""Each loss on numbers worked by hand, and each algorithm's first step."""

import numpy as np
import pytest
import torch
from torch import nn

from chinchon_training import Config
from chinchon_training.learning.algorithms import bc, dmc, mmd, ppo
from chinchon_training.learning.episodes import Episodes
from chinchon_training.learning.optimiser import Optimiser
from chinchon_training.learning.reservoir import Reservoir
from chinchon_training.networks.decisions import Decisions, LegalPolicy
from chinchon_training.policy import Policy
from examples import kuhn_poker as kuhn
from tests.training.learning.test_collector import learner_for

t = torch.tensor


def policy_of(*rows):
    masks = np.array([[1] * len(row) + [0] * (4 - len(row)) for row in rows], np.int8)
    decisions = Decisions.of_masks(masks)
    return LegalPolicy(t([logit for row in rows for logit in row]), decisions), decisions["legal"]


def test_the_clip_stops_the_gain_but_never_the_loss():
    log_ratio = t([1.5, 0.5, 1.5, 0.5, 1.1]).log().requires_grad_()
    losses = ppo.clipped_surrogate(log_ratio, t([1.0, 1, -1, -1, 2]), 0.2)
    assert losses.tolist() == pytest.approx([-1.2, -0.5, 1.5, 0.8, -2.2])
    assert torch.autograd.grad(losses.sum(), log_ratio)[0].tolist() == pytest.approx(
        [0, -0.5, 1.5, 0, -2.2]
    )


def test_the_small_losses():
    assert ppo.squared_error(t([1.0]), t([4.0]), unit=1.5).item() == pytest.approx(4)
    assert ppo.explained_variance(t([0.5, -0.5]), t([1.0, -1])).item() == pytest.approx(0.75)
    policy, _ = policy_of([0.0, np.log(3).item()], [1.0])
    assert bc.cross_entropy(policy, t([1, 0])).tolist() == pytest.approx([-np.log(0.75), 0])


def test_action_values_are_centred_on_the_value():
    policy, legal = policy_of([1.0, 3.0], [5.0])
    assert dmc.action_values(policy, t([2.0, -1]), legal, 4).tolist() == pytest.approx([1, 3, -1])


def test_epsilon_greedy_shares_its_exploration_among_all_moves():
    policy, legal = policy_of(*[[0.0, 2.0, 1.0]] * 9_000)
    choices = dmc.epsilon_greedy(policy, legal, 0.3, np.random.default_rng(0))
    assert (choices.bincount() / 9_000).tolist() == pytest.approx([0.1, 0.8, 0.1], abs=0.015)


def test_the_magnetic_step_is_the_paper_s_closed_form():
    """Sokota et al.: pi ~ (pi_t rho^(alpha eta) exp(eta q))^(1 / (1 + alpha eta))."""
    alpha, eta, q = 0.7, 2.0, t([1.0, 0, -0.5])
    last, magnet = t([0.2, 0.5, 0.3]).log(), t([0.6, 0.1, 0.3]).log()
    best = ((last + alpha * eta * magnet + eta * q) / (1 + alpha * eta)).requires_grad_()
    policy = LegalPolicy(best, Decisions.of_masks(np.ones((1, 3), np.int8)))
    penalty = mmd.magnetic_penalty(policy.kl(magnet), policy.kl(last), alpha, 1 / eta)
    [slope] = torch.autograd.grad(penalty - policy.sum(policy.log_probs.exp() * q), best)
    assert slope.abs().max() < 1e-6


@pytest.mark.parametrize("max_norm", [0, 1, 5])
def test_adam_is_torch_s_adam_after_its_clip(max_norm):
    torch.manual_seed(0)
    ours, theirs = nn.Linear(9, 9), nn.Linear(9, 9)
    theirs.load_state_dict(ours.state_dict())
    optimiser = Optimiser("adam", list(ours.parameters()), ours, max_norm)
    reference = torch.optim.Adam(theirs.parameters(), 0.01)
    for size in (0.01, 3, 0.3, 30, 0.05):  # norms on both sides of each clip
        for weight in theirs.parameters():
            weight.grad = size * torch.randn_like(weight)
        optimiser.step(optimiser.flat([weight.grad for weight in theirs.parameters()]), 0.01)
        nn.utils.clip_grad_norm_(theirs.parameters(), max_norm or torch.inf)
        reference.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


def test_the_state_of_a_unit_that_has_gone_silent_never_turns_subnormal():
    layer, tiny = nn.Linear(9, 9), torch.finfo(torch.float32).tiny
    optimiser = Optimiser("muon", list(layer.parameters()), layer)
    optimiser.step(torch.ones(90), 0.01)
    for _ in range(900):
        optimiser.step(torch.zeros(90), 0.01)
    assert not optimiser.mean.any()
    optimiser.square.fill_(tiny)
    optimiser.step(torch.zeros(90), 0.01)
    assert optimiser.square.min() > tiny


def measures_of(config, updates=6):
    learner = learner_for(config.changed({"steps": 10**6}))
    learner.steps = 10**5  # past the warm-up
    return [learner.improve()[1] for _ in range(updates)][-1]


@pytest.mark.parametrize(
    ("algorithm", "loose", "tight"),
    [
        ("ppo", {"clip": 10}, {"clip": 0.001}),
        ("mmd", {"algorithm_args": {"inertia": 0, "pull": 0}}, {"algorithm_args.inertia": 100}),
    ],
)
def test_an_update_is_held_near_the_policy_that_played(tiny, algorithm, loose, tight):
    config = tiny(
        "sasaki", algorithm=algorithm, epochs=8, entropy=0, final_entropy=0, value_weight=0
    )
    config = config.changed({"optimiser": "adam", "learning_rate": 0.001})
    free, held = (measures_of(config.changed(each), 1)["approx_kl"] for each in (loose, tight))
    assert held < free / 3


@pytest.mark.parametrize("algorithm", ["ppo", "mmd"])
def test_the_entropy_bonus_or_the_magnet_keeps_the_policy_open(small_games, algorithm):
    def entropy(weight):
        pulls = {"pull": weight, "final_pull": weight} if algorithm == "mmd" else {}
        settings = {"entropy": weight, "final_entropy": weight, "algorithm_args": pulls}
        return measures_of(Config("kuhn_poker", algorithm=algorithm, games=256, **settings))[
            "entropy"
        ]

    assert entropy(0) < 0.4 < 0.65 < entropy(5)


@pytest.mark.parametrize("algorithm", ["ppo", "mmd"])
def test_a_few_updates_learn_what_pays_and_what_a_hand_is_worth(small_games, algorithm):
    settings = {"algorithm_args": {"magnet_every": 2}} if algorithm == "mmd" else {}
    learner = learner_for(
        Config("kuhn_poker", algorithm=algorithm, games=256, steps=10**6, **settings)
    )
    learner.steps = 10**5
    for _ in range(8):
        learner.improve()
    facing_a_bet = np.zeros((3, 9), np.float32)
    facing_a_bet[:, :3], facing_a_bet[:, 3 + kuhn.BET] = np.eye(3), 1
    agent = Policy(learner.model, learner.model.env, 0)
    obs = {"observation": facing_a_bet, "action_mask": np.ones((3, 2))}
    jack, _, king = agent.probs(obs)[:, kuhn.BET]
    assert jack < 0.1 < 0.9 < king
    assert agent.value(obs)[[0, 2]] == pytest.approx([-1, 2], abs=0.25)


def test_the_schedules_run_from_start_to_end(tiny):
    algorithm, rates = learner_for(tiny(learning_rate=1)).algorithm, []
    for progress in (0, 0.02, 0.75):
        algorithm.progress = progress
        rates.append(algorithm.learning_rate)
    assert rates == pytest.approx([0.1, 0.98, 0.25])
    assert algorithm.annealed(10, 2) == 4


def test_the_critic_sees_all_hands_and_the_policy_does_not(tiny):
    learner = learner_for(tiny("sasaki", network="mlp", algorithm_args={"critic": True}))
    keys, before = set(), [weight.clone() for weight in learner.algorithm.critic.parameters()]
    learner.model.network.register_forward_pre_hook(lambda _, inputs: keys.update(inputs[0]))
    assert "critic_loss" in learner.improve()[1]
    assert keys == {"observation", "action_mask"}
    assert not any(map(torch.equal, before, learner.algorithm.critic.parameters()))


def test_a_reservoir_is_bounded_and_even():
    reservoir, rng = Reservoir(6_000), np.random.default_rng(0)
    for age in range(100):
        numbers, seats = np.full(300, age), np.ones((300, 2), bool)
        moves = np.repeat(numbers, 3).astype(np.uint8)
        reservoir.add(
            Episodes(numbers, numbers, 0 * numbers, seats, seats, 0 * numbers + 3, moves), rng
        )
    kept = reservoir.episodes
    assert 5_000 < len(kept.moves) <= 6_000
    assert np.array_equal(kept.moves, np.repeat(kept.numbers, 3))
    assert np.bincount(kept.numbers // 25) / len(kept.numbers) == pytest.approx(
        [0.25] * 4, abs=0.04
    )


def test_muon_moves_each_matrix_as_if_it_were_alone():
    """Its first step is the gradient's own orthogonal factor, whatever shares its stack."""
    shapes = [(12, 40), (30, 9), (16, 16), (70, 300)]
    weights = [torch.zeros(shape, requires_grad=True) for shape in shapes]
    gradients = [torch.randn(shape) * 10.0**place for place, shape in enumerate(shapes)]
    optimiser = Optimiser("muon", weights, torch.nn.Module())
    optimiser.step(optimiser.flat(gradients), 1)
    for weight, gradient in zip(weights, gradients, strict=True):
        left, values, right = torch.linalg.svd(gradient / gradient.norm(), full_matrices=False)
        for _ in range(4):
            values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
        expected = -0.2 * max(weight.shape) ** 0.5 * (left * values) @ right
        torch.testing.assert_close(weight.detach(), expected, atol=1e-3, rtol=1e-3)
