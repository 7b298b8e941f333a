"""What every kind of evaluation shares: its setting, and its progress."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options

from ..seeds import EVALUATION
from ..versions import versions

FORMAT = 1
MAX_GAMES = 10**10
Result = dict[str, Any]


def setting(game: Game, options: Options, seed: int) -> Result:
    """What it takes, beside the agents, to play the same games again."""
    return {
        "format": FORMAT,
        "game": game.name,
        "environment": game.version,
        "rules": options.as_dict(),
        "seed": seed,
        "first_episode": EVALUATION,
        "versions": versions(),
    }


@contextmanager
def progress(label: str, games: int | None, quiet: bool) -> Iterator[Callable[[int], Any]]:
    """A function to call with each number of games finished. It draws a bar in a terminal."""
    try:
        from tqdm import tqdm
    except ModuleNotFoundError:  # baselines can be evaluated without the extra
        quiet = True
    if quiet or not sys.stderr.isatty():
        yield lambda games: None
        return
    with tqdm(desc=label, total=games, unit=" games", leave=False) as bar:
        yield bar.update
