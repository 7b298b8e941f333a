import pytest

from chinchon_env.envs.aec import CardGameEnv
from chinchon_training import make_network
from tests import relay

pytest.importorskip("benchmarl", reason="it has an environment of its own: .ci/lowest")
from benchmarl.algorithms import MappoConfig
from benchmarl.experiment import Experiment, ExperimentConfig
from benchmarl.models import MlpConfig

from chinchon_training.adapters.benchmarl import GameTask, NetworkConfig, run_for


def experiment_in(folder, network, critic):
    mappo, config = MappoConfig.get_from_yaml(), ExperimentConfig.get_from_yaml()
    mappo.share_param_critic, mappo.lmbda, config.gamma = False, 1, 1
    config.on_policy_n_envs_per_worker, config.on_policy_collected_frames_per_batch = 2, 12
    config.on_policy_n_minibatch_iters, config.on_policy_minibatch_size = 1, 12
    config.loggers, config.evaluation_interval, config.save_folder = [], 12, folder
    task = GameTask("relay", rewards="deal")
    return Experiment(task, mappo, NetworkConfig(network), 0, config, critic)


def test_each_seat_gets_the_return_that_is_worked_by_hand(small_games, tmp_path):
    network = make_network(CardGameEnv(relay.GAME))
    before = network.head.weight.clone()
    experiment = experiment_in(tmp_path, network, MlpConfig.get_from_yaml())
    run_for(experiment, [1.0])
    seats = experiment.replay_buffers["player"][:]["player"]
    acts = ~seats["action_mask"][..., -1]
    expected = [relay.RETURNS[turn] for turn in seats["observation"][acts].argmax(-1).tolist()]
    assert len(expected) == 12
    assert seats["value_target"][acts].ravel().tolist() == pytest.approx(expected, abs=1e-5)
    assert (network.head.weight != before).any(1)[:2].all()  # its value, and its policy


def test_the_network_is_no_critic(small_games, tmp_path):
    with pytest.raises(ValueError, match="critic_model_config"):
        experiment_in(tmp_path, make_network(CardGameEnv(relay.GAME)), None)
