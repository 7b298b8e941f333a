import numpy as np
import pytest
from gymnasium.spaces import Discrete

from chinchon_env import sasaki_v0
from chinchon_env.envs.batch import Batch
from chinchon_training import load_agent, make_network, save_checkpoint
from tests import relay

pytest.importorskip("tianshou")
from tianshou.algorithm.modelfree.dqn import DQN, DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import VectorReplayBuffer
from tianshou.trainer import OffPolicyTrainerParams

from chinchon_training.adapters.tianshou import QNetwork, SelfPlayCollector


def set_up(games, network, **settings):
    actions = Discrete(len(games.action_features))
    policy = DiscreteQLearningPolicy(model=QNetwork(network), action_space=actions)
    dqn = DQN(policy=policy, optim=AdamOptimizerFactory(), gamma=1, n_step_return_horizon=3)
    buffer = VectorReplayBuffer(2_000, len(games) * games.num_players)
    return dqn, SelfPlayCollector(dqn, games, buffer, **settings), buffer


@pytest.mark.parametrize("rewards", relay.TRANSITIONS)
def test_every_choice_gets_the_transition_that_is_worked_by_hand(small_games, rewards):
    games = Batch(relay.GAME, 3, skip_forced=True, rewards=rewards)
    dqn, collector, buffer = set_up(games, make_network(games))
    collector.reset()
    returns = [total for _ in range(4) for total in collector.collect(n_step=3).returns]
    assert sorted(returns) == [-3] * 6 + [3] * 6
    rows, indices = buffer.sample(0)
    turns, nexts = (obs.observation.argmax(1).tolist() for obs in (rows.obs, rows.obs_next))
    columns = zip(turns, nexts, rows.terminated, rows.rew, strict=True)
    found = [(turn, (None if end else after, reward)) for turn, after, end, reward in columns]
    assert sorted(found) == sorted([*relay.TRANSITIONS[rewards].items()] * 6)
    if rewards == "deal":
        targets = dqn._preprocess_batch(rows, buffer, indices).returns.ravel().tolist()
        assert targets == [relay.RETURNS[turn] for turn in turns]


def test_tianshou_s_trainer_runs_and_the_checkpoint_plays_the_greatest_value(tmp_path):
    games = sasaki_v0.batch(4)
    network = make_network(games, "attention")
    dqn, collector, buffer = set_up(games, network, extras=("history",))
    sizes = {"max_epochs": 1, "epoch_num_steps": 400, "collection_step_num_env_steps": 100}
    quiet = {
        "verbose": False,
        "show_progress": False,
        "update_step_num_gradient_steps_per_sample": 0.01,
    }
    dqn.run_training(OffPolicyTrainerParams(training_collector=collector, **sizes, **quiet))
    rows = buffer.sample(0)[0]
    agent = load_agent(save_checkpoint(tmp_path / "a.safetensors", network, games), games)
    assert len(rows) >= 400
    assert np.array_equal(
        agent.act({**rows.obs, "action_mask": rows.obs.mask}), dqn.policy(rows).act
    )


def test_each_seat_needs_a_buffer():
    games = sasaki_v0.batch(4)
    with pytest.raises(ValueError, match="only 4 buffers"):
        SelfPlayCollector(set_up(games, make_network(games))[0], games, VectorReplayBuffer(99, 4))
