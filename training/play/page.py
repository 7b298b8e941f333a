"""Records as one web page that needs nothing else. `page.js` draws it from the data made here.

Numbers go to the page as text, so that they are rounded once, and as in the terminal.
"""

import base64
import hashlib
import json
from collections.abc import Iterable, Mapping
from importlib.resources import files
from string import Template
from typing import Any

from chinchon_env.display.art import BACK_ART, WILD_MARK
from chinchon_env.display.presenter import presenter_of, rules_in_force
from chinchon_env.display.scene import BACK, Group, Scene, told
from chinchon_env.display.shapes import Drawing
from chinchon_env.display.svg import definitions
from chinchon_env.errors import printable
from chinchon_env.records import Record
from chinchon_env.spec.game import Game
from chinchon_env.spec.registry import find_game

from .frames import Move, Viewer, frames
from .opinions import Adviser, Opinion
from .review import totals
from .terminal import verdict

_LONGEST_NAME = 200


class Page:
    """With a `seat`, the page holds nothing that the seat did not know."""

    def __init__(self, seat: int | None, tells_seed: bool = True) -> None:
        self._seat, self._tells_seed = seat, tells_seed and seat is None
        self.episodes: list[dict[str, Any]] = []
        self._art: dict[str, Drawing] = {}
        self._parts: dict[str, int] = {}

    def add(self, line: int, record: Record, adviser: Adviser | None) -> None:
        game, sees_all = find_game(record.game), self._seat is None
        viewers: list[Viewer] = [None, *range(len(record.agents))] if sees_all else [self._seat]
        shown, costs = [], []
        for scenes, move in frames(record, viewers, adviser):
            parts = [v in scenes and self._scene(scenes[v], game) for v in viewers]
            shown.append({"scenes": parts, "move": move and _move(move, numbered=sees_all)})
            costs += [(move.seat, move.cost)] if move and move.cost else []
        self.episodes.append(
            {
                "line": line,
                "game": record.game,
                "source": f"seed {record.seed}, episode {record.episode}" * self._tells_seed,
                "agents": [printable(name[:_LONGEST_NAME]) for name in record.players],
                "adviser": adviser and printable(adviser.name),
                "advised": adviser and adviser.seat,
                "totals": totals(costs),
                "finished": record.rewards is not None,
                "verdict": verdict(record),
                "guide": rules_in_force(game, game.options.of(record.rules)).splitlines(),
                "viewers": viewers,
                "frames": shown,
            }
        )

    def rendered(self) -> str:
        data = {"episodes": self.episodes, "parts": [json.loads(part) for part in self._parts]}
        return rendered("page", self._art, data)

    def _scene(self, scene: Scene, game: Game) -> list[int]:
        """A scene's heading, middle and seats. Most stay as they were, so each is stored once."""
        heading = {
            key: getattr(scene, key) for key in ("title", "facts", "news", "viewer", "wilds")
        }
        middle = [self._group(group, game) for group in scene.middle]
        seats = [
            seat._asdict() | {"groups": [self._group(group, game) for group in seat.groups]}
            for seat in scene.seats
        ]
        texts = map(json.dumps, (heading, middle, *seats))
        return [self._parts.setdefault(text, len(self._parts)) for text in texts]

    def _group(self, group: Group, game: Game) -> dict[str, Any]:
        data = group_data(group)
        self._art |= art_of(game, (c for c in data["cards"] if f"{game.name}-{c}" not in self._art))
        return data


def rendered(name: str, art: dict[str, Drawing], data: dict[str, Any], *scripts: str) -> str:
    """The page `name`.html. Its own style and script follow the table's, and any `scripts`."""

    def text(*names: str) -> str:
        return "".join(files(__package__).joinpath(each).read_text("utf-8") for each in names)

    script = text("table.js", *scripts, f"{name}.js")
    return Template(text(f"{name}.html")).substitute(
        style=text("table.css", f"{name}.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        art=definitions({"wild": WILD_MARK} | art),
        data=json.dumps(data, separators=(",", ":")).replace("<", r"\u003c"),
    )


def art_of(game: Game, cards: Iterable[str]) -> dict[str, Drawing]:
    """The drawings of some `cards` and of a back, by the ids that `table.js` looks for."""
    faces = {card: presenter_of(game).face(card) for card in cards if card != BACK}
    return {f"{game.name}-{card}": art for card, art in (faces | {BACK: BACK_ART}).items()}


def group_data(group: Group) -> dict[str, Any]:
    return group._asdict() | {"cards": group.cards[-3:] if group.kind == "stack" else group.cards}


def opinion_data(opinion: Opinion, wordings: Mapping[str, str], marked: str) -> dict[str, Any]:
    """Each ranked move comes as its words, its share, and whether it is the `marked` one."""
    ranking = [
        [wordings[action], None if p is None else f"{p:.1%}", action == marked]
        for action, p in opinion.ranking.items()
    ]
    return {"ranking": ranking, "value": opinion.value, "guesses": opinion.guesses}


def _move(move: Move, *, numbered: bool) -> dict[str, Any]:
    opinion = None
    if move.opinion:
        opinion = opinion_data(move.opinion, move.wordings, move.action) | {
            "differs": not move.opinion.agrees_with(move.action),
            "judgement": move.judgement,
            "loss": move.cost.reward if move.cost and move.cost.is_mistake else None,
        }
    return {
        "number": move.number if numbered else None,
        "seat": move.seat,
        "words": told(move.seat, move.wordings[move.action]),
        "opinion": opinion,
    }
