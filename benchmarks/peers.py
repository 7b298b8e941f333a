"""Each game's speed beside that of its like in other libraries, in one run.

Random legal play on one core, in CPU time, with the observation and the mask built at every
decision. Loops over one game and batches are compared apart. Each peer is driven in its quickest
way from Python. The loops take turns, and each figure is a median over the rounds.

    pip install ".[peers]" && python benchmarks/peers.py
"""

import os
import random
from itertools import product
from statistics import median
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pgx
import pyspiel
import rlcard
from open_spiel.python.observation import make_observation
from pgx.experimental import auto_reset

from chinchon_env.spec.registry import find_game
from chinchon_training.experiments.speed import Work, aec_loop, batch_loop, rate

ROUNDS, SECONDS, DECISIONS = 7, 0.3, 200
PGX_SIZES, PGX_STEPS = (256, 1_024, 4_096, 16_384), 16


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


def pgx_loop(name: str, size: int, autoreset: bool) -> Work:
    """The choice of the moves and many steps in one compiled call.

    Under `vmap`, autoreset deals every game at every step. So the other way is tried too: deal
    once, play until all have ended, and count only the moves of the games that had not.
    """
    env = pgx.make(name)
    init = jax.vmap(env.init)
    step = jax.vmap(auto_reset(env.step, env.init) if autoreset else env.step)

    def move(carry: Any) -> Any:
        state, key, decisions = carry
        key, choosing, dealing = jax.random.split(key, 3)
        counts = state.legal_action_mask.cumsum(1)
        actions = (counts > jax.random.uniform(choosing, (size, 1)) * counts[:, -1:]).argmax(1)
        decisions += size if autoreset else (~state.terminated).sum()
        return step(state, actions, jax.random.split(dealing, size)), key, decisions

    @jax.jit
    def play(state: Any, key: Any) -> Any:
        if autoreset:
            return jax.lax.fori_loop(0, PGX_STEPS, lambda _, c: move(c), (state, key, jnp.int32(0)))
        key, dealing = jax.random.split(key)
        fresh = init(jax.random.split(dealing, size)), key, jnp.int32(0)
        return jax.lax.while_loop(lambda carry: ~carry[0].terminated.all(), move, fresh)

    key = jax.random.PRNGKey(0)
    state = jax.jit(init)(jax.random.split(key, size))

    def work() -> int:
        nonlocal state, key
        state, key, decisions = jax.block_until_ready(play(state, key))
        return int(decisions)

    return work


def best_of_pgx(name: str) -> dict[str, Work]:
    """The quickest of several batch sizes, with autoreset or without."""
    loops = {
        f"Pgx {name}, {size:,}{', autoreset' * autoreset}": pgx_loop(name, size, autoreset)
        for size, autoreset in product(PGX_SIZES, (True, False))
    }
    best = max(loops, key=lambda label: rate(loops[label], SECONDS))
    return {best: loops[best]}


def report(title: str, ours: dict[str, Work], peers: dict[str, Work]) -> None:
    """Print each loop's speed, and how many times as fast as each peer each of ours is."""
    loops = ours | peers
    rounds = [{name: rate(work, SECONDS) for name, work in loops.items()} for _ in range(ROUNDS)]
    print(f"\n{title:<40}{'decisions/s':>12}", *(f"{name + ' / it':>22}" for name in ours))
    for name in loops:
        ratios = (median(speeds[own] / speeds[name] for speeds in rounds) for own in ours)
        speed = median(speeds[name] for speeds in rounds)
        print(f"{name:<40}{speed:>12,.0f}", *(f"{ratio:>22.1f}" for ratio in ratios))


def main() -> None:
    if hasattr(os, "sched_setaffinity"):  # or JAX would spend CPU time on sharing out its work
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    jax.config.update("jax_platforms", "cpu")
    likes = {"chinchon": ("gin_rummy", "gin-rummy"), "sasaki": ("dou_dizhu", "doudizhu")}
    for name, (spiel, card) in likes.items():
        peers = {f"OpenSpiel {spiel}": open_spiel(spiel), f"RLCard {card}": rl_card(card)}
        report("One game", {f"{name}, AEC": aec_loop(find_game(name))}, peers)
    batches = {f"{name}, 1,024": batch_loop(find_game(name), 1_024) for name in likes}
    report("A batch", batches, best_of_pgx("sparrow_mahjong") | best_of_pgx("leduc_holdem"))


if __name__ == "__main__":
    main()
