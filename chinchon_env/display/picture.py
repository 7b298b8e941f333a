"""A scene as a picture of a card table."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter

from .art import BACK_ART, WILD_MARK
from .raster import lettering, rasterised
from .scene import BACK, Group, Scene, SeatPanel
from .shapes import CARD_HEIGHT, CARD_WIDTH, Drawing, Shape, box

WIDTH, HEIGHT = 1120, 768
_BAR = 52  # the strip above the table
_CREAM, _MUTED, _GOLD, _DARK = "#f7f1df", "#b5d2c0", "#f3c552", "#0d2a20"
_TEAMS = {"red": "#c5303a", "black": "#050608"}
_RAILS = {0: "#7a4c28", 3: "#5a361c", 12: "#c79a46", 14: "#0a3526", 17: "url(#baize)"}  # by inset
_GAP, _LABEL, _PLATE, _SHADOW = 14, 24, 34, 6
_STACKED = 4  # the most cards that a stack shows
# From one card to the next, in card widths: with room to spare, and at the tightest.
_STEPS = {"fan": (0.8, 0.35), "meld": (0.64, 0.43), "stack": (0.035, 0.035)}

Face = Callable[[str], Drawing]


class _Area(NamedTuple):
    """Room for cards, by its centre, and the widest that they may be."""

    x: int
    y: int
    width: int
    height: int
    card: int


_NEAR, _FAR = _Area(560, 608, 800, 168, 96), _Area(560, 197, 680, 138, 76)
_RIGHT, _LEFT = _Area(916, 404, 320, 132, 66), _Area(204, 404, 320, 132, 66)
_FAR_RIGHT, _FAR_LEFT = _Area(810, 204, 460, 138, 76), _Area(310, 204, 460, 138, 76)
_WIDE_MIDDLE, _MIDDLE = _Area(560, 400, 980, 220, 96), _Area(560, 398, 364, 240, 90)
_PLACES = {  # the middle, then each seat from the viewer's round to the right
    2: (_WIDE_MIDDLE, _NEAR, _FAR),
    3: (_WIDE_MIDDLE, _NEAR, _FAR_RIGHT, _FAR_LEFT),
    4: (_MIDDLE, _NEAR, _RIGHT, _FAR, _LEFT),
}


def paint(scene: Scene, face: Face) -> np.ndarray:
    """A [HEIGHT, WIDTH, 3] array of bytes."""
    canvas = _Canvas(face, scene.wilds)
    canvas.heading(scene)
    middle, *areas = _PLACES[len(scene.seats)]
    canvas.groups(scene.middle, middle)
    for steps, area in enumerate(areas):
        seat = scene.seats[(scene.viewer + steps) % len(areas)]
        canvas.groups(seat.groups, area)
        reach = (area.height + _PLATE) // 2 + 5
        canvas.plate(seat, area.x, area.y + (reach if area is _NEAR else -reach))
    return np.array(canvas.image)


class _Canvas:
    def __init__(self, face: Face, wilds: Sequence[str]) -> None:
        self.image, self._face, self._wilds = _empty_table().copy(), face, wilds

    def heading(self, scene: Scene) -> None:
        title, y = lettering(scene.title, 27, _GOLD, bold=True), _BAR / 2 + 2
        self._put(title, 28, y)
        self._put(lettering("  ·  ".join(scene.facts), 17, "#bdb3a0"), 48 + title.width, y + 2)
        news = lettering(scene.news, 20, _CREAM)
        self._put(news, WIDTH - 28 - news.width, y + 1)

    def plate(self, seat: SeatPanel, x: float, y: float) -> None:
        """A seat's name and status, with a tag for its team and one for its turn."""
        name, status = (
            lettering(seat.name, 18, _CREAM, bold=True),
            lettering(seat.status, 17, _MUTED),
        )
        tags = [_tag(seat.team, _CREAM, _TEAMS[seat.team])] if seat.team else []
        tags += [_tag(seat.turn, _DARK, _GOLD)] if seat.turn else []
        width = sum(part.width + 10 for part in (name, status, *tags)) + (12 if tags else 22)
        x -= width / 2
        self._put(_pill(width, _PLATE, _DARK, _GOLD if seat.turn else "#3c6b57"), x, y)
        for part in (name, status, *tags):
            self._put(part, x + 16, y)
            x += part.width + 10

    def groups(self, groups: Sequence[Group], area: _Area) -> None:
        card, squeeze, rows = _fit(groups, area)
        for number, row in enumerate(rows):
            x = area.x - _row_width(row, card, squeeze) / 2
            y = area.y + (number - (len(rows) - 1) / 2) * _row_height(card) - _LABEL / 2
            for group in row:
                width = _group_width(group, card, squeeze)
                self._group(group, x + width / 2, y, card, squeeze)
                x += width + _GAP

    def _group(self, group: Group, x: float, y: float, card: int, squeeze: float) -> None:
        spread, below = _spread(group, card, squeeze), y + _height_of(card) / 2
        left = x - spread / 2
        if not group.cards:
            self._put(_empty_place(card), left, y)
        for place, name in enumerate(_visible(group)):
            art = BACK_ART if name == BACK else self._face(name)
            sprite = _sprite(art + WILD_MARK if name in self._wilds else art, card)
            self._put(sprite, left + place * _step(group, card, squeeze) - _SHADOW, y)
        if group.kind == "meld":
            self._put(_pill(round(spread) - 6, 4, _GOLD, _GOLD), left + 3, below + 8)
        elif group.label:
            label = _label(group)
            self._put(label, x - label.width / 2, below + _LABEL / 2 + 2)

    def _put(self, part: Image.Image, left: float, middle: float) -> None:
        self.image.paste(part, (round(left), round(middle - part.height / 2)), part)


def _fit(groups: Sequence[Group], area: _Area) -> tuple[int, float, list[list[Group]]]:
    """The widest cards, the loosest fans of them, and the rows, with which groups fit an area."""
    for card in range(area.card, 20, -2):
        for squeeze in (1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4):
            rows: list[list[Group]] = []
            for group in groups:
                if not rows or _row_width([*rows[-1], group], card, squeeze) > area.width:
                    rows.append([])
                rows[-1].append(group)
            is_narrow = all(_row_width(row, card, squeeze) <= area.width for row in rows)
            if is_narrow and len(rows) * _row_height(card) <= area.height:
                return card, squeeze, rows
    return card, squeeze, rows


def _visible(group: Group) -> Sequence[str]:
    return group.cards[-_STACKED:] if group.kind == "stack" else group.cards


def _step(group: Group, card: int, squeeze: float) -> float:
    loosest, tightest = _STEPS[group.kind]
    return card * (tightest if BACK in group.cards else max(loosest * squeeze, tightest))


def _spread(group: Group, card: int, squeeze: float) -> float:
    return card + max(len(_visible(group)) - 1, 0) * _step(group, card, squeeze)


def _group_width(group: Group, card: int, squeeze: float) -> float:
    return max(_spread(group, card, squeeze), _label(group).width)


def _row_width(row: Sequence[Group], card: int, squeeze: float) -> float:
    return sum(_group_width(group, card, squeeze) + _GAP for group in row) - _GAP


def _row_height(card: int) -> int:
    return _height_of(card) + _LABEL


def _height_of(card: int) -> int:
    return card * CARD_HEIGHT // CARD_WIDTH


def _label(group: Group) -> Image.Image:
    return lettering(group.label, 15, "#d5e8db")


@lru_cache(maxsize=512)
def _sprite(art: Drawing, card: int) -> Image.Image:
    """A card with its shadow, which adds a margin all round."""
    face = rasterised(art, card, _height_of(card), card / CARD_WIDTH)
    sprite = Image.new("RGBA", (face.width + 2 * _SHADOW, face.height + 2 * _SHADOW))
    sprite.paste((0, 0, 0, 120), (_SHADOW - 1, _SHADOW + 1), face)
    sprite = sprite.filter(ImageFilter.GaussianBlur(2))
    sprite.alpha_composite(face, (_SHADOW, _SHADOW))
    return sprite


@lru_cache(maxsize=32)
def _empty_place(card: int) -> Image.Image:
    outline = Shape(box(2, 2, CARD_WIDTH - 2, CARD_HEIGHT - 2, 9), "#00000022", "#ffffff55")
    return rasterised((outline,), card, _height_of(card), card / CARD_WIDTH)


@lru_cache(maxsize=256)
def _pill(width: int, height: int, fill: str, edge: str) -> Image.Image:
    outline = box(1, 1, width - 1, height - 1, height / 2 - 1)
    return rasterised((Shape(outline, fill, edge, 1.5),), width, height)


@cache
def _tag(text: str, colour: str, ground: str) -> Image.Image:
    words = lettering(text, 15, colour, bold=True)
    tag = _pill(words.width + 18, 24, ground, "#8a9099" if text == "black" else ground).copy()
    tag.alpha_composite(words, (9, 1))
    return tag


@cache
def _empty_table() -> Image.Image:
    """Green baize, lit from above, inside a wooden rail."""
    shapes = [Shape(box(0, 0, WIDTH, HEIGHT), "#171412")]
    for inset, fill in _RAILS.items():
        edges = (10 + inset, _BAR + inset, WIDTH - 10 - inset, HEIGHT - 10 - inset)
        shapes.append(Shape(box(*edges, 90 - inset), fill))
    return rasterised(tuple(shapes), WIDTH, HEIGHT).convert("RGB")
