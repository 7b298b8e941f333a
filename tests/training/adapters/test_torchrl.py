import pytest
import torch

from chinchon_training import make_network
from tests.relay import RETURNS, TRANSITIONS

pytest.importorskip("torchrl")
from torchrl.collectors import Collector
from torchrl.envs import StepCounter, TransformedEnv, check_env_specs
from torchrl.modules import ProbabilisticActor
from torchrl.objectives.value import GAE

from chinchon_training.adapters.torchrl import EverySeat, GamesEnv, NetworkModule, OwnTransitions


def policy_of(network):
    kind = torch.distributions.Categorical
    module = NetworkModule(network)
    return EverySeat(ProbabilisticActor(module, ["logits"], distribution_class=kind))


def own_rows(env, network, steps, rollouts):
    collector = Collector(env, policy_of(network), frames_per_batch=env.batch_size[0] * steps)
    own_transitions = OwnTransitions()
    return [
        own_transitions(rollout) for _, rollout in zip(range(rollouts), collector, strict=False)
    ]


def as_worked(rows):
    turns, nexts = (each["observation"].argmax(1).tolist() for each in (rows, rows["next"]))
    ends, rewards = (rows["next", key][:, 0].tolist() for key in ("terminated", "reward"))
    columns = zip(turns, nexts, ends, rewards, strict=True)
    return [(turn, (None if end else after, reward)) for turn, after, end, reward in columns]


@pytest.mark.parametrize("rewards", TRANSITIONS)
@pytest.mark.parametrize("steps", [1, 4, 9])
def test_every_choice_gets_the_transition_that_is_worked_by_hand(small_games, rewards, steps):
    env = GamesEnv("relay", 3, rewards=rewards)
    rows = torch.cat(own_rows(env, make_network(env), steps, 36 // steps))
    assert sorted(as_worked(rows)) == sorted([*TRANSITIONS[rewards].items()] * 3 * 6)


def test_advantages_follow_one_seat_and_stop_where_its_rows_do(small_games):
    env = GamesEnv("relay", 2, rewards="deal")
    [rows] = own_rows(env, make_network(env), 11, 1)
    targets = GAE(gamma=1, lmbda=1, value_network=None)(rows)["value_target"][:, 0]
    estimates = rows["next", "state_value"][:, 0]
    a_game = [RETURNS[0], RETURNS[3], estimates[2], RETURNS[1], RETURNS[4], estimates[5] - 1]
    assert targets.tolist() == pytest.approx(torch.tensor(a_game * 2).tolist(), abs=1e-5)


def test_a_time_limit_begins_a_new_episode_and_invents_no_ending(small_games):
    env = TransformedEnv(base := GamesEnv("relay", 1, rewards="deal"), StepCounter(5))
    [rows] = own_rows(env, make_network(base), 10, 1)
    assert as_worked(rows) == [(0, (3, 0))] * 2 + [(1, (4, -1))] * 2
    assert rows["next", "truncated"].all()


@pytest.mark.parametrize("extras", [[], ["house"]])
def test_a_network_that_reads_the_rules_is_given_any_house_that_there_is(extras):
    env, given = GamesEnv("chinchon", 2, extras=extras), []
    network = make_network(env)
    network.register_forward_hook(lambda _, inputs, __: given.append("house" in inputs[0]))
    assert len(own_rows(env, network, 8, 1)[0]) and {*given} == {bool(extras)}


def test_the_specs_hold_and_a_seed_repeats():
    env = GamesEnv("sasaki", 3, extras=["history"], state=True)
    policy = policy_of(make_network(env, "attention"))
    check_env_specs(GamesEnv("chinchon", 2, extras=["house"], state=True, illegal="forfeit"))

    def rollout(seed):
        env.set_seed(seed)
        torch.manual_seed(0)
        return env.rollout(5, policy)["player", "observation"]

    assert torch.equal(rollout(1), rollout(1)) and not torch.equal(rollout(1), rollout(2))
