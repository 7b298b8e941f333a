"""Agents for the tests of scoring. A command can name them, as `tests.scored_agents:NAME`."""

import asyncio
import os
import signal
import threading
from pathlib import Path

import numpy as np


class Steady:
    """Draws nothing, and has a `reset`."""

    def __init__(self, env=None, seed=0):
        self.rng, self.moves = np.random.default_rng(seed), 0

    def reset(self):
        pass

    def act(self, obs):
        self.moves += 1
        return obs["view"]["legal"][0]

    def figures(self):
        return {"moves": self.moves}


class Drawing(Steady):
    def act(self, obs):
        self.moves += 1
        return str(self.rng.choice(obs["view"]["legal"]))


class Awaited(Drawing):
    async def act(self, obs):
        await asyncio.sleep(0)
        return super().act(obs)


class InBatches:
    def __init__(self, env=None, seed=0):
        self.rng = np.random.default_rng(seed)

    def act(self, obs):
        return (self.rng.random(obs["action_mask"].shape) * obs["action_mask"]).argmax(-1)


class Mortal(Steady):
    """Ends its command after so many moves of all its instances, as `FATE` says: `kill 200`."""

    lock, total = threading.Lock(), 0

    def act(self, obs):
        fate, moves, *command = os.environ["FATE"].split()
        with self.lock:
            Mortal.total += 1
            is_due = Mortal.total == int(moves)
        if is_due and fate == "fail":
            raise ConnectionError("no answer")
        if is_due:
            process = int(command[0]) if command else os.getpid()
            os.kill(process, signal.SIGKILL if fate == "kill" else signal.SIGINT)
        return super().act(obs)


def load(path, env, seed):
    """A loader: the file names a baseline."""
    from chinchon_env import make_agent

    return make_agent(Path(path).read_text().split()[0], env, seed)
