"""Vector drawings, which become pixels in a picture and SVG in a page."""

from typing import NamedTuple

CARD_WIDTH, CARD_HEIGHT = 100, 150


class Shape(NamedTuple):
    path: str
    """SVG path data."""
    fill: str | None = None
    stroke: str | None = None
    width: float = 2


class Label(NamedTuple):
    """Bold text, centred on a point."""

    text: str
    x: float
    y: float
    size: float
    fill: str


class Placed(NamedTuple):
    """A drawing scaled, turned clockwise by `angle` degrees, and moved."""

    drawing: "Drawing"
    x: float
    y: float
    scale: float = 1
    angle: float = 0


Drawing = tuple[Shape | Label | Placed, ...]


def box(left: float, top: float, right: float, bottom: float, radius: float = 0) -> str:
    """The path of a rectangle with round corners."""
    r, turn = radius, f"A{radius:g} {radius:g} 0 0 1"
    return (
        f"M{right - r:g} {top:g} {turn} {right:g} {top + r:g} V{bottom - r:g} "
        f"{turn} {right - r:g} {bottom:g} H{left + r:g} {turn} {left:g} {bottom - r:g} "
        f"V{top + r:g} {turn} {left + r:g} {top:g} Z"
    )


def disc(x: float, y: float, radius: float) -> str:
    return box(x - radius, y - radius, x + radius, y + radius, radius)


def rosette(petal: Drawing, petals: int) -> Drawing:
    """Copies of a drawing, turned evenly about the origin."""
    return tuple(Placed(petal, 0, 0, 1, 360 * i / petals) for i in range(petals))
