"""A record file or a data set, as episodes to imitate."""

import re
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from chinchon_env.errors import InputError, unknown
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options

from ..storage.games import read_games
from .episodes import Episodes


class Demonstrations(NamedTuple):
    """Some `episodes`, the list of `rules` that they index, and the chosen `deals` of any."""

    episodes: Episodes
    rules: list[Options]
    deals: dict[int, Any]

    def commonest_rules(self, most: int) -> list[dict[str, Any]]:
        """At `most` so many of its rules, those of the most episodes first."""
        counts = Counter(self.episodes.rules.tolist()).most_common(most)
        return [self.rules[index].as_dict() for index, _ in counts]


def read_demonstrations(path: Path, game: Game, agent: str) -> Demonstrations:
    """The seats of `agent` are imitated, or all if it is empty. Other episodes are left out."""
    rows: list[tuple[int, ...]] = []
    moves, deals, rules, names = bytearray(), {}, dict[Options, int](), dict[str, int]()
    players = []  # of each seat, as an index into `names`
    for record in read_games(path):
        if record.game != game.name:
            raise InputError(f"{path} holds a game of {record.game}, not of {game.name}")
        if record.actions:
            deals[len(rows)] = record.deal
            index = rules.setdefault(game.options.of(record.rules), len(rules))
            rows.append((record.seed, record.episode, index, len(record.actions)))
            players.append([names.setdefault(name, len(names)) for name in record.agents])
            moves += bytes(map(game.action_id, record.actions))
    if not rows:
        raise InputError(f"{path} has no moves")
    most = max(options.seats for options in rules)
    seats = np.array([each + [-1] * (most - len(each)) for each in players])
    imitated = seats == names[_recorded_name(agent, list(names))] if agent else seats >= 0
    seeds, numbers, indices, lengths = np.array(rows, np.uint64).view(np.int64).T
    every = Episodes(
        seeds, numbers, indices, np.ones_like(imitated), imitated, lengths, np.array(moves)
    )
    kept = np.flatnonzero(imitated.any(1))
    chosen = {
        place: deals[row] for place, row in enumerate(kept.tolist()) if deals[row] is not None
    }
    return Demonstrations(every.select(kept), list(rules), chosen)


def _recorded_name(agent: str, names: list[str]) -> str:
    """A record gives `pretrained` its lasting name, and marks an agent that drew its moves."""
    unnumbered = {
        re.sub(r"^pretrained-[0-9]\b", "pretrained", name): name for name in sorted(names)
    }
    spellings = unnumbered | {name: name for name in names}
    if (name := spellings.get(agent) or spellings.get(f"{agent}+sample")) is None:
        raise InputError(unknown("agent", agent, names))
    return name
