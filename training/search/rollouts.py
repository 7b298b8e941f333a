"""What some imagined games are worth to the seat that imagined them."""

from typing import Any

import numpy as np

from chinchon_env.envs.batch import Batch

Array = np.ndarray
_STILL_WORTH_STEPPING = 0.8  # below this share of live games, the others are dropped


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
    seats, values, places = worlds.num_players, np.empty(len(worlds)), np.arange(len(worlds))
    is_first = np.ones((len(worlds), seats), bool)
    if slots is not None:
        policy, is_first[:, 0] = policy.branched(slots, seats * places), False
    step, is_live = worlds.observe(), np.ones(len(worlds), bool)
    while True:
        if (ended := is_live & (step.done | (worlds.deals() > deals[places]))).any():
            values[places[ended]] = worlds.potential()[ended, 0]
            is_live &= ~ended
        if not is_live.any():
            return values
        if is_live.mean() < _STILL_WORTH_STEPPING:
            worlds, places, is_live = worlds.select(is_live), places[is_live], is_live[is_live]
            step = worlds.observe()

        actions = step.action_mask.argmax(1)  # for forced moves, and games whose deal is over
        is_free = np.count_nonzero(step.action_mask, axis=1) > 1
        is_own = is_live & ((step.player == 0) | (opponent is None))
        for agent, its_turn in ((policy, is_own), (opponent, is_live & ~is_own)):
            extras = getattr(agent, "extras", ())
            if (asked := its_turn & (is_free | ("slot" in extras))).any():
                at = places[asked], step.player[asked]
                obs = {
                    "observation": step.observation[asked],
                    "action_mask": step.action_mask[asked],
                }
                obs |= {
                    key: worlds.extra(key)[asked] for key in extras if key in worlds.extra_spaces
                }
                obs["slot"], obs["first"] = seats * at[0] + at[1], is_first[at]
                actions[asked], is_first[at] = agent.act(obs), False
        step = worlds.step(actions)
