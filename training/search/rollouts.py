"""What some imagined games are worth to the seat that imagined them."""

from typing import Any

import numpy as np

from chinchon_env.agents.player import AgentPlayer
from chinchon_env.agents.resolve import AgentSource
from chinchon_env.agents.runner import Runner
from chinchon_env.envs.batch import Batch, simulator_of

Array = np.ndarray


def roll_out(
    worlds: Batch, policy: Any, deals: Array, slots: Array | None = None, opponent: Any = None
) -> Array:
    """Play each game to the end of a deal, with the policy's moves.

    Args:
        worlds: n games, as `determinize` gives them, after seat 0's move.
        policy: a trained agent.
        deals: [n], how many deals each game had finished before that move.
        slots: [n], for a policy with a memory: the slot whose memory seat 0 goes on from. The
            other seats' memories start empty.
        opponent: an agent for the other seats, in place of the policy.

    Returns:
        [n]: seat 0's reward, or where the match goes on, its `potential`.
    """
    simulator = simulator_of(worlds)
    rows, states = simulator.all, simulator.states
    if slots is not None:
        policy = policy.branched(slots, simulator.seats * rows)
    players = [_seated(agent, worlds) for agent in (policy, opponent) if agent is not None]
    states["starts"] = 1  # a new episode, to every seat but the one that has just moved
    players[0].inputs.mark_asked(simulator, rows, np.zeros_like(rows))
    runner = Runner(simulator, players)
    runner.lineup[:, 1:] = len(players) - 1
    while len(rows := runner.to_decision(rows)):
        if len(rows := rows[states["deals"][rows] == deals[rows]]):
            runner.turn(rows)
    return simulator.potential(simulator.all)[:, 0]


def _seated(agent: Any, worlds: Batch) -> AgentPlayer:
    name = f"{type(agent).__name__}, in a search's rollouts"
    return AgentPlayer(AgentSource(name, "factory", lambda env, seed: agent), lambda: worlds)
