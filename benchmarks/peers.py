"""Our speed beside OpenSpiel's, RLCard's and PettingZoo's, in one run.

Random legal play in CPU time, with the observation and the mask built at every decision. Each
peer uses its quickest way from Python. The loops take turns, and each figure is a median.

    pip install ".[peers]" && python benchmarks/peers.py
"""

import random
from statistics import median

import numpy as np
import pettingzoo
import pyspiel
import rlcard
from open_spiel.python.observation import make_observation

from chinchon_env.spec.registry import find_game
from chinchon_training.experiments.speed import Work, aec_loop, batch_loop, rate

ROUNDS, SECONDS, DECISIONS = 7, 0.3, 200


def open_spiel(name: str) -> Work:
    game = pyspiel.load_game(name)
    observer, actions = make_observation(game), game.num_distinct_actions()
    state = game.new_initial_state()

    def work() -> int:
        nonlocal state
        for _ in range(DECISIONS):
            if state.is_terminal():
                state = game.new_initial_state()
            while state.is_chance_node():
                state.apply_action(random.choice(state.legal_actions()))
            if state.is_terminal():
                continue
            observer.set_from(state, state.current_player())  # fills an array: no list is made
            legal, mask = state.legal_actions(), np.zeros(actions, np.int8)
            mask[legal] = 1
            state.apply_action(random.choice(legal))
        return DECISIONS

    return work


def rl_card(name: str) -> Work:
    env = rlcard.make(name, {"seed": 0})
    state, _ = env.reset()

    def work() -> int:
        nonlocal state
        for _ in range(DECISIONS):
            state, _ = env.step(random.choice(list(state["legal_actions"])))
            if env.is_over():
                state, _ = env.reset()
        return DECISIONS

    return work


def petting_zoo(name: str) -> Work:
    env = pettingzoo.make("aec", name)
    env.reset(seed=0)

    def work() -> int:
        for _ in range(DECISIONS):
            obs, _, terminated, _, _ = env.last()
            if terminated:
                env.reset()
                obs = env.last()[0]
            env.step(random.choice(obs["action_mask"].nonzero()[0]))
        return DECISIONS

    return work


def main() -> None:
    loops = {
        "OpenSpiel gin_rummy": open_spiel("gin_rummy"),
        "OpenSpiel dou_dizhu": open_spiel("dou_dizhu"),
        "RLCard gin-rummy": rl_card("gin-rummy"),
        "RLCard doudizhu": rl_card("doudizhu"),
        "PettingZoo texas_holdem_v4": petting_zoo("classic/texas_holdem-v4"),
    }
    for name in ("chinchon", "sasaki"):
        loops[f"{name}, AEC loop"] = aec_loop(find_game(name))
        loops[f"{name}, batch of 1,024"] = batch_loop(find_game(name), 1_024)
    rounds = [{name: rate(work, SECONDS) for name, work in loops.items()} for _ in range(ROUNDS)]
    print(f"{'':<28}{'decisions/s':>12}{'x gin_rummy':>13}")
    for name in loops:
        speed = median(speeds[name] for speeds in rounds)
        ratio = median(speeds[name] / speeds["OpenSpiel gin_rummy"] for speeds in rounds)
        print(f"{name:<28}{speed:>12,.0f}{ratio:>13.1f}")


if __name__ == "__main__":
    main()
