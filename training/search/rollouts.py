"""What some imagined games are worth to the seat that imagined them."""

from typing import Any

import numpy as np

from chinchon_env.envs.batch import Batch

Array = np.ndarray
_STILL_WORTH_STEPPING = 0.8  # below this share of live games, the others are dropped


def roll_out(worlds: Batch, policy: Any, deals: Array, slots: Array | None = None) -> Array:
    """Play each game to the end of a deal, with the policy's likeliest move in every seat.

    Args:
        worlds: n games, as `determinize` gives them, after seat 0's move.
        policy: a trained agent.
        deals: [n], how many deals each game had finished before that move.
        slots: [n], for a policy with a memory: the slot whose memory seat 0 goes on from. The
            other seats' memories start empty.

    Returns:
        [n]: seat 0's reward, or where the match goes on, its `potential`.
    """
    seats, values, places = worlds.num_players, np.empty(len(worlds)), np.arange(len(worlds))
    is_first = np.ones((len(worlds), seats), bool)
    if slots is not None:
        policy, is_first[:, 0] = policy.branched(slots, seats * places), False
    extras = getattr(policy, "extras", ())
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

        # A game whose deal is over plays any move. Only a memory needs to see a forced one.
        actions, asked = step.action_mask.argmax(1), is_live.copy()
        if slots is None:
            asked &= np.count_nonzero(step.action_mask, axis=1) > 1
        obs = {"observation": step.observation[asked], "action_mask": step.action_mask[asked]}
        obs |= {name: worlds.extra(name)[asked] for name in extras if name in worlds.extra_spaces}
        at = places[asked], step.player[asked]
        obs["slot"], obs["first"] = seats * at[0] + at[1], is_first[at]
        is_first[at] = False
        if asked.any():
            actions[asked] = policy.act(obs)
        step = worlds.step(actions)
