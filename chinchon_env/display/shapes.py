"""Vector drawings, which become pixels in a picture and SVG in a page."""

from typing import NamedTuple

CARD_WIDTH, CARD_HEIGHT = 100, 150


class Shape(NamedTuple):
    path: str
    """SVG path data, of the commands M, L, Q, C and Z alone."""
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

_BULGE = 0.5523  # how far a cubic's handles reach to make a quarter of a circle


def box(left: float, top: float, right: float, bottom: float, radius: float = 0) -> str:
    """The path of a rectangle with round corners."""
    r, h = radius, radius * (1 - _BULGE)
    corners = (
        (right - r, top, right - h, top, right, top + h, right, top + r),
        (right, bottom - r, right, bottom - h, right - h, bottom, right - r, bottom),
        (left + r, bottom, left + h, bottom, left, bottom - h, left, bottom - r),
        (left, top + r, left, top + h, left + h, top, left + r, top),
    )
    curves = (
        "{:.4g} {:.4g} C{:.4g} {:.4g} {:.4g} {:.4g} {:.4g} {:.4g}".format(*c) for c in corners
    )
    return f"M{' L'.join(curves)} Z"


def disc(x: float, y: float, radius: float) -> str:
    return box(x - radius, y - radius, x + radius, y + radius, radius)


def rosette(petal: Drawing, petals: int) -> Drawing:
    """Copies of a drawing, turned evenly about the origin."""
    return tuple(Placed(petal, 0, 0, 1, 360 * i / petals) for i in range(petals))
