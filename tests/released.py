"""What a release shows to users, in a form that `tests/data/` can keep.

It uses public names alone, so `python -m tests.released` prints the same of any release.
"""

import argparse
import contextlib
import hashlib
import inspect
import io
import json
import sys
from importlib import import_module
from unittest import mock

import gymnasium
import numpy as np

from chinchon_env import chinchon_v0, make_agent, sasaki_v0
from chinchon_training import evaluate, load_agent, tournament
from chinchon_training.cli import main

PUBLIC_MODULES = (
    *("chinchon_env", "chinchon_env.chinchon_v0", "chinchon_env.sasaki_v0", "chinchon_env.records"),
    *("chinchon_env.single_seat", "chinchon_env.vector"),
    *("chinchon_training", "chinchon_training.export"),
)
FIRST_AGENT = "pretrained-1"  # the first release knows it as `pretrained`
IDS = {"chinchon": "chinchon_env/Chinchon-v0", "sasaki": "chinchon_env/Sasaki-v0"}
SHORT = {"chinchon": {"num_players": 3, "episode": "deal", "max_turns": 12}, "sasaki": {}}


def _arguments(function):
    """Each argument that a caller can pass, as `position name=default`, or `* name=default`."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [
        f"{'*' if p.kind is p.KEYWORD_ONLY else at} {p.name}"
        + ("" if p.default is p.empty else f"={p.default!r}")
        for at, p in enumerate(parameters)
        if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)
    ]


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
        lines += [f"{game} option {k}={v!r}" for k, v in made["env"].rules.items()]
        lines += [f"{game} view {key}" for key in made["env"].view("player_0")]
        lines.append(f"{game} step {step._fields}")
    policy = load_agent("pretrained", made["env"])
    things |= {f"policy.{name}": getattr(policy, name) for name in ("act", "probs", "value")}
    for name, thing in things.items():
        lines += [name, *(f"{name}({argument})" for argument in _arguments(thing))]
    for command, parser in _commands().items():
        for action in parser._actions:
            flags = action.option_strings or [f"<{action.dest}>"]
            lines += [f"chinchon {command} {flag} nargs={action.nargs}" for flag in flags]
    return lines


class Fickle:
    """Has a memory, and plays by the number of times that it has been asked."""

    def __init__(self, env, seed):
        pass

    def reset(self):
        self.asked = 0

    def act(self, obs):
        self.asked += 1
        return obs["view"]["legal"][self.asked % len(obs["view"]["legal"])]


def _digest(arrays):
    rounded = (np.round(np.asarray(array, float) * 997).astype("<i8") for array in arrays)
    return hashlib.sha256(b"".join(array.tobytes() for array in rounded)).hexdigest()[:16]


def _gymnasium_trace(env, steps):
    observation, info = env.reset(seed=11)
    seen = [observation]
    for _ in range(steps):
        observation, reward, over, _, info = env.step(info["action_mask"].argmax(-1))
        seen += [observation, reward, over, env.unwrapped.lineup]
        if over is True:
            observation, info = env.reset()
    return _digest(seen)


def _played(game):
    """The moves that `chinchon play` reports, when the person always takes the first."""
    arguments = ["play", "--game", game, "--against", "random", "--seed", "5"]
    keyboard = mock.patch("sys.stdin", io.StringIO("1\n" * 12))
    with keyboard, contextlib.redirect_stdout(io.StringIO()) as out:
        main(arguments)
    return [line for line in out.getvalue().splitlines() if line.startswith("player_")]


def seeded_results(game):
    """What depends on who is asked when: agents that draw random numbers, in every runner."""
    rules, found = SHORT[game], {}
    for name, agent, against in (
        ("random", "random", "random"),
        ("memory", Fickle, "random"),
        ("search", "search:2", "random"),
        ("sampled", FIRST_AGENT, "random"),
    ):
        games = 2_400 if name == "random" else 24
        result = evaluate(agent, against, game=game, rules=rules, games=games, seed=7, sample=True)
        found[f"eval {name}"] = [result["results"][0][k] for k in ("mean_reward", "win_rate")]
    table = tournament(["random", "greedy", "expert"], game=game, rules=rules, games=48, seed=3)
    found["tournament"] = [c["mean_reward"] for row in table["cross_table"] for c in row if c]
    found = {name: np.round(numbers, 9).tolist() for name, numbers in found.items()}

    baseline = make_agent("random", gymnasium.make(IDS[game]))
    for name, opponents in (
        ("random", "random"),
        ("pool", ["random", "greedy", baseline]),
        ("memory", ["random", Fickle]),
    ):
        single = gymnasium.make(IDS[game], opponents=opponents, **rules)
        many = gymnasium.make_vec(IDS[game], 6, opponents=opponents, **rules)
        found[f"gymnasium {name}"] = [_gymnasium_trace(single, 80), _gymnasium_trace(many, 40)]
    return found | {"play": _played(game)}


def opinions(spec, game):
    """A trained agent's greatest probability and its value, in positions of its own play."""
    games = {"chinchon": chinchon_v0, "sasaki": sasaki_v0}[game].batch(4)
    agent, step, found = load_agent(spec, games), games.reset(seed=3), []
    for _ in range(40):
        obs = step._asdict()
        found += [*agent.probs(obs).max(1), *agent.value(obs)]
        step = games.step(agent.act(obs))
    return np.round(np.array(found, float), 5).tolist()


if __name__ == "__main__":
    pins = {
        "surface": surface(),
        "seeded": {game: seeded_results(game) for game in IDS},
        "pretrained": {game: opinions(FIRST_AGENT, game) for game in IDS},
    }
    json.dump(pins, sys.stdout, indent=1)
