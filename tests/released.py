"""What a release shows to users, in a form that `tests/data/` can keep.

It uses public names alone, so `python -m tests.released` prints the same of any release.
"""

import argparse
import contextlib
import inspect
import json
import sys
from importlib import import_module
from unittest import mock

import gymnasium
import numpy as np

from chinchon_env import chinchon_v0, sasaki_v0
from chinchon_training import load_agent
from chinchon_training.cli import main

PUBLIC_MODULES = (
    *("chinchon_env", "chinchon_env.chinchon_v0", "chinchon_env.sasaki_v0", "chinchon_env.records"),
    *("chinchon_training", "chinchon_training.export"),
)
FIRST_AGENT = "pretrained-1"  # the first release knows it as `pretrained`
IDS = {"chinchon": "chinchon_env/Chinchon-v0", "sasaki": "chinchon_env/Sasaki-v0"}


def _arguments(function):
    """The names by which a caller can pass arguments."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]


def _members(thing):
    """Our own public members: what a library's base class gives is that library's promise."""
    ours = [kind for kind in type(thing).__mro__ if kind.__module__.startswith("chinchon")]
    names = {name for kind in ours for name in vars(kind)} | set(getattr(thing, "__dict__", ()))
    return {n: getattr(thing, n) for n in sorted(names) if not n.startswith("_")}


def _commands():
    """The parser of each command."""
    with mock.patch.object(argparse.ArgumentParser, "parse_args", autospec=True) as parse:
        parse.side_effect = SystemExit
        with contextlib.suppress(SystemExit):
            main([])
    return next(a for a in parse.call_args.args[0]._actions if a.dest == "command").choices


def surface():
    """One line for each public name, argument, option and flag."""
    things = {
        f"{module}.{name}": getattr(import_module(module), name)
        for module in PUBLIC_MODULES
        for name in import_module(module).__all__
    }
    lines = []
    for game, module in (("chinchon", chinchon_v0), ("sasaki", sasaki_v0)):
        made = {
            "env": module.env(),
            "batch": module.batch(2),
            "gymnasium": gymnasium.make(IDS[game]).unwrapped,
            "vector": gymnasium.make_vec(IDS[game], 2),
        }
        step = made["batch"].reset(seed=0)
        for kind, env in made.items():
            env.reset(seed=0)
            things |= {f"{game} {kind}.{name}": each for name, each in _members(env).items()}
        lines += [f"{game} option {name}" for name in made["env"].rules]
        lines += [f"{game} view {key}" for key in made["env"].view("player_0")]
        lines.append(f"{game} step {step._fields}")
    policy = load_agent("pretrained", made["env"])
    things |= {f"policy.{name}": getattr(policy, name) for name in ("act", "probs", "value")}
    for name, thing in things.items():
        lines += [name, *(f"{name}({argument})" for argument in _arguments(thing))]
    for command, parser in _commands().items():
        for action in parser._actions:
            flags = action.option_strings
            lines += [f"chinchon {command} {flag}" for flag in flags]
    return lines


def seating(game):
    """The seats and line-ups that a seed gives in Gymnasium, episode after episode."""
    env, found = gymnasium.make(IDS[game], opponents=["random", "greedy", "random"]), []
    for episode in range(8):
        env.reset(seed=None if episode else 11)
        found.append(" ".join(map(str, env.unwrapped.lineup)))
    return found


def opinions(spec, game):
    """A trained agent's greatest probability and its value, in positions of its own play."""
    games = {"chinchon": chinchon_v0, "sasaki": sasaki_v0}[game].batch(4)
    agent, step, found = load_agent(spec, games), games.reset(seed=[3, 4, 5, 6]), []
    for _ in range(40):
        obs = step._asdict()
        found += [*agent.probs(obs).max(1), *agent.value(obs)]
        step = games.step(agent.act(obs))
    return np.round(np.array(found, float), 5).tolist()


if __name__ == "__main__":
    pins = {
        "surface": surface(),
        "seating": {game: seating(game) for game in IDS},
        "pretrained": {game: opinions(FIRST_AGENT, game) for game in IDS},
    }
    json.dump(pins, sys.stdout, indent=1)
