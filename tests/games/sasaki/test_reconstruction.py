"""Observations that no deal could give are refused, not searched."""

import pytest

from chinchon_env import make_agent, sasaki_v0

HANDS = [
    "3H 3C 3S 3D 4C 4S 4D 4H 5C 5S 5D 5H",
    "6C 6S 6D 6H 7C 7S 7D 7H 8C 8S 8D 10H",
    "9C 9S 9D 9H JC JS JD JH 8H 10C 10S 10D",
    "QC QS QD QH KC KS KD KH AC AS AD AH",
]
STRAIGHT_OUT = [
    "3H 4H 5H 6H 7H 8H 9H 10H JH QH KH AH",
    "3C 3S 3D 4C 4S 4D 5C 5S 5D 6C 6S 6D",
    "7C 7S 7D 8C 8S 8D 9C 9S 9D 10C 10S 10D",
    "JC JS JD QC QS QD KC KS KD AC AS AD",
]


def after(hands, *moves):
    env = sasaki_v0.env()
    env.reset(seed=0, options={"deal": {"hands": hands}})
    for move in moves:
        env.step(env.action_id(move))
    return env, env.last()[0], make_agent("search", env, budget=2)


def test_a_played_red_ten_that_the_run_did_not_show():
    env, obs, agent = after(HANDS, "run", "decline", "decline", "play:3-3", "pass", "play:10b-10r")
    assert obs["action_mask"][agent.act(obs)]
    obs["observation"][env.observation_layout["red_tens"].slice][3] = 0
    with pytest.raises(ValueError, match="not what a sasaki seat sees"):
        agent.act(obs)


def test_a_leader_that_is_out_and_never_had_a_three():
    straight = "play:3-4-5-6-7-8-9-10r-J-Q-K-A"
    env, obs, agent = after(STRAIGHT_OUT, "decline", "decline", straight, "pass")
    assert obs["action_mask"][agent.act(obs)]
    played = obs["observation"][env.observation_layout["played"].slice].reshape(4, -1)
    played[2, :2] = 0, 2 / 4  # its three becomes a second four
    with pytest.raises(ValueError, match="not what a sasaki seat sees"):
        agent.act(obs)
