"""What every kind of evaluation shares: its setting, its agents' names, progress and Ctrl-C."""

import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from typing import Any

from chinchon_env.agents.resolve import AgentSource, Spec
from chinchon_env.errors import WrongTypeError, brief, printable
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options

from ..seeds import EVALUATION
from ..versions import versions

FORMAT = 1
DEFAULT_GAMES, MAX_GAMES = 2_000, 10**10
Result = dict[str, Any]
Agents = Sequence[Spec] | Mapping[str, Spec]
"""Several agents: a list, or a dict that gives their names."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C. `result` holds what was finished, and its key `partial` is true."""

    def __init__(self, result: Result) -> None:
        super().__init__()
        self.result = result | {"partial": True}


def setting(kind: str, game: Game, options: Options, seed: int) -> Result:
    """The start of a result of this `kind`: what it takes, beside the agents, to repeat it."""
    return {
        "format": FORMAT,
        "kind": kind,
        "partial": False,
        "game": game.name,
        "environment": game.version,
        "rules": options.as_dict(),
        "seed": seed,
        "seed_text": str(seed),  # JavaScript rounds numbers above 2**53
        "first_episode": EVALUATION,
        "first_episode_text": str(EVALUATION),
        "versions": versions(),
    }


def listed(agents: Agents) -> list[tuple[str | None, Spec]]:
    """Each of `agents`, after the name that a dict gives it, or None."""
    if isinstance(agents, Mapping):
        return [(str(name), spec) for name, spec in agents.items()]
    if isinstance(agents, str) or not isinstance(agents, Iterable):
        raise WrongTypeError(f"agents must be a list or a dict of agents, not {brief(agents)}")
    return [(None, spec) for spec in agents]


def named(source: AgentSource, name: str | None) -> AgentSource:
    """`source` under `name`, if one is given."""
    return source if name is None else replace(source, name=name)


def distinct(sources: Iterable[AgentSource]) -> list[AgentSource]:
    """The `sources`, with (2), (3) and so on after a name that an earlier one has."""
    given, found = list(sources), dict[str, AgentSource]()
    own_names = {source.name for source in given}
    for source in given:
        name = source.name
        if name in found:
            others = (f"{source.name} ({number})" for number in count(2))
            name = next(other for other in others if other not in found and other not in own_names)
        found[name] = named(source, name)
    return list(found.values())


@contextmanager
def progress(
    label: str, total: int | None, quiet: bool, unit: str = "games"
) -> Iterator[Callable[[int], Any]]:
    """A function to call with each number of `unit`s finished. It draws a bar in a terminal."""
    try:
        from tqdm import tqdm
    except ModuleNotFoundError:  # baselines can be evaluated without the extra
        quiet = True
    if quiet or not (sys.stderr and sys.stderr.isatty()):
        yield lambda games: None
        return
    with tqdm(desc=printable(label), total=total, unit=f" {unit}", leave=False) as bar:
        yield bar.update


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C back for a moment, so that it never finds the scores half updated."""
    is_main = threading.current_thread() is threading.main_thread()
    if not (is_main and callable(handler := signal.getsignal(signal.SIGINT))):
        yield
        return
    held: list[Any] = []
    signal.signal(signal.SIGINT, lambda *arguments: held.append(arguments))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
    if held:
        handler(*held[0])
