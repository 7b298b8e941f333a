"""Whatever may start Ray runs through .ci/offline-ray, in a process of its own."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from chinchon_env.spec import registry
from chinchon_training import make_network
from tests.relay import TRANSITIONS

ROOT = Path(__file__).parents[3]
NO_NAMESPACE = 77
needs_ray = pytest.mark.skipif(
    not find_spec("ray"), reason="it has an environment of its own: .ci/lowest"
)


def run_offline(*arguments):
    command = [ROOT / ".ci" / "offline-ray", sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, cwd=ROOT)
    if done.returncode == NO_NAMESPACE:
        pytest.skip(done.stderr)
    assert done.returncode == 0, done.stderr
    return done.stdout


@needs_ray
def test_every_choice_gets_the_transition_that_is_worked_by_hand():
    assert "16 of 16" in run_offline("-c", f"import {__name__} as here; here.sample_relay()")


def sample_relay():
    """In fragments of three steps, so that rewards must be carried from one to the next."""
    import ray
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.core.rl_module.rl_module import RLModuleSpec
    from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner

    from chinchon_training.adapters.rllib import NetworkModule, TurnsEnv

    registry.GAMES["relay"] = "tests.relay"
    ray.init(address="local", include_dashboard=False, _node_ip_address="127.0.0.1")
    settings, found = {"game": "relay", "rewards": "deal"}, []
    module = RLModuleSpec(NetworkModule, model_config={"network": make_network(TurnsEnv(settings))})
    config = PPOConfig().environment(TurnsEnv, env_config=settings, disable_env_checking=True)
    config.multi_agent(policies={"self"}, policy_mapping_fn=lambda *_, **__: "self")
    runner = MultiAgentEnvRunner(config.rl_module(rl_module_spec=module))
    for steps in (3, 3, 3, 3, 3, 1):
        for episode in runner.sample(num_timesteps=steps):
            for seat in episode.agent_episodes.values():
                turns = seat.get_observations()["observation"].argmax(1).tolist()
                for turn, after, reward in zip(turns, turns[1:], seat.get_rewards(), strict=False):
                    found.append((turn, (None if after == 6 else after, reward)))
    right = sum(TRANSITIONS["deal"][turn] == worked for turn, worked in found)
    print(f"{right} of {len(found)}")
    ray.shutdown()
