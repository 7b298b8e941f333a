"""Records for tests to read, and agents for them to consult."""

import io
import sys
from pathlib import Path

import numpy as np

from chinchon_env import make_agent
from chinchon_env.envs.aec import CardGameEnv
from chinchon_env.records import Record, RecordWriter
from chinchon_env.spec.registry import find_game
from chinchon_training.cli import main

SAMPLE = Path(__file__).parent / "data" / "records_v1.jsonl"

# Seat 0 leads and holds both red tens, and only seat 2 could kick its 3. In the second deal the
# other hands differ, so that nobody could.
_OWN = "3H 4C 4S 5C 6C 7C 8C 9C 10D 10H JC QC"
KICKABLE = [
    _OWN,
    "3C 4D 5S 5D 6S 6D 7S 8S 9S JS KC AC",
    "3S 3D 4H 5H 6H 7D 8D 9D JD QS KS AS",
    "7H 8H 9H 10C 10S JH QD QH KD KH AD AH",
]
UNKICKABLE = [_OWN, KICKABLE[1], KICKABLE[2].replace("3D", "AH"), KICKABLE[3].replace("AH", "3D")]


def recorded(game, seed=1, number=0, deal=None, agents=None, **rules):
    """An episode between greedy players."""
    env = CardGameEnv(find_game(game), **rules)
    env.reset(seed=seed, options={"episode": number, "deal": deal})
    bot, actions = make_agent("greedy", env), []
    while not env.terminations["player_0"]:
        action = bot.act(env.observe(env.agent_selection))
        actions.append(env.action_name(action))
        env.step(action)
    agents = agents or ["greedy"] * len(env.agents)
    return Record(game, env.rules, seed, number, agents, actions, [*env.rewards.values()], deal)


def opening(hands, *actions):
    """The first moves of a deal of Sasaki."""
    return Record("sasaki", {}, 0, 0, list("abcd"), actions, None, {"hands": hands})


def saved(path, *records):
    with RecordWriter(path) as writer:
        for record in records:
            writer.write(record)
    return path


def command(capsys, *arguments, typed=""):
    """The exit status, standard output and standard error of the command line."""
    keyboard, sys.stdin = sys.stdin, io.StringIO(typed)
    try:
        status = main([str(argument) for argument in arguments])
    finally:
        sys.stdin = keyboard
    return status, *capsys.readouterr()


class Eager:
    """Likes each legal action twice as much as the one before it."""

    def __init__(self, env, seed):
        pass

    def probs(self, obs):
        weights = obs["action_mask"] * 2.0 ** np.cumsum(obs["action_mask"], axis=-1)
        return weights / weights.sum(axis=-1, keepdims=True)

    def act(self, obs):
        return self.probs(obs).argmax(axis=-1)

    def value(self, obs):
        return np.full(len(obs["action_mask"]), 0.25)


class Counting:
    """Has a memory, and picks a move by how many decisions it has seen."""

    def __init__(self, env, seed):
        pass

    def reset(self):
        self.seen = 0

    def act(self, obs):
        self.seen += 1
        return obs["view"]["legal"][self.seen % len(obs["view"]["legal"])]


class Forgetful:
    """Has a memory by slot that every look moves on, and needs its extras for `probs` too."""

    extras = ("history", "slot", "first")

    def __init__(self, env, seed):
        self.looks = {}

    def probs(self, obs):
        [slot], [first], [mask] = obs["slot"], obs["first"], obs["action_mask"]
        assert obs["history"].ndim == 3
        self.looks[slot] = 0 if first else self.looks[slot] + 1
        legal = mask.nonzero()[0]
        return np.eye(len(mask))[[legal[self.looks[slot] % len(legal)]]]

    def act(self, obs):
        return self.probs(obs).argmax(1)


class Torn(Eager):
    """Likes all moves alike, but for a rounding error."""

    def probs(self, obs):
        weights = obs["action_mask"] * (1 + 1e-8 * np.cumsum(obs["action_mask"], axis=-1))
        return weights / weights.sum(axis=-1, keepdims=True)
