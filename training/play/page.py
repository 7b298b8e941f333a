"""Records as one web page that needs nothing else. `page.js` draws it from the data made here.

Numbers go to the page as text, so that they are rounded once, and as in the terminal.
"""

import base64
import hashlib
import json
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from chinchon_env.display.art import BACK_ART, WILD_MARK
from chinchon_env.display.presenter import presenter_of, rules_in_force
from chinchon_env.display.scene import BACK, Group, Scene, told
from chinchon_env.display.shapes import Drawing
from chinchon_env.display.svg import definitions
from chinchon_env.errors import printable
from chinchon_env.records import Record
from chinchon_env.spec.registry import find_game

from ..storage.outputs import PAGE, Output
from .frames import Move, Viewer, frames
from .opinions import Adviser
from .terminal import verdict

_LONGEST_NAME = 200


class Page:
    """With a `seat`, the page holds nothing that the seat did not know."""

    def __init__(self, path: Path, seat: int | None) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._output, self._seat = Output(path, PAGE), seat
        self.episodes: list[dict[str, Any]] = []
        self._art: dict[str, Drawing] = {"wild": WILD_MARK}
        self._parts: dict[str, int] = {}

    def add(self, line: int, record: Record, adviser: Adviser | None) -> None:
        game = find_game(record.game)
        sees_all = self._seat is None
        viewers: list[Viewer] = [None, *range(len(record.agents))] if sees_all else [self._seat]
        shown = [
            {
                "scenes": [v in scenes and self._scene(scenes[v], record.game) for v in viewers],
                "move": move and _move(move, numbered=sees_all),
            }
            for scenes, move in frames(record, viewers, adviser)
        ]
        self.episodes.append(
            {
                "line": line,
                "game": record.game,
                "source": f"seed {record.seed}, episode {record.episode}" if sees_all else "",
                "agents": [printable(name[:_LONGEST_NAME]) for name in record.agents],
                "adviser": adviser and printable(adviser.name),
                "finished": record.rewards is not None,
                "verdict": verdict(record),
                "guide": rules_in_force(game, game.options.of(record.rules)).splitlines(),
                "viewers": viewers,
                "frames": shown,
            }
        )

    def write(self) -> None:
        html, style, script = (
            files(__package__).joinpath(f"page.{kind}").read_text("utf-8")
            for kind in ("html", "css", "js")
        )
        data = {"episodes": self.episodes, "parts": [json.loads(part) for part in self._parts]}
        page = Template(html).substitute(
            style=style,
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            art=definitions(self._art),
            data=json.dumps(data, separators=(",", ":")).replace("<", r"\u003c"),
        )
        self._output.write(page.encode())

    def _scene(self, scene: Scene, game: str) -> list[int]:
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

    def _group(self, group: Group, game: str) -> dict[str, Any]:
        cards = group.cards[-3:] if group.kind == "stack" else group.cards
        for card in cards:
            if (name := f"{game}-{card}") not in self._art:
                face = presenter_of(find_game(game)).face
                self._art[name] = BACK_ART if card == BACK else face(card)
        return group._asdict() | {"cards": cards}


def _move(move: Move, *, numbered: bool) -> dict[str, Any]:
    opinion = None
    if move.opinion:
        opinion = move.opinion._asdict() | {
            "differs": not move.opinion.agrees_with(move.action),
            "ranking": [
                [move.wordings[action], None if p is None else f"{p:.1%}", action == move.action]
                for action, p in move.opinion.ranking.items()
            ],
        }
    return {
        "number": move.number if numbered else None,
        "seat": move.seat,
        "words": told(move.seat, move.wordings[move.action]),
        "opinion": opinion,
    }
