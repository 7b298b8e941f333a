"""Drawings and text as pixels."""

import cmath
import math
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from PIL import Image, ImageDraw, ImageFont

from .shapes import Drawing, Label, Placed, Shape

_OVERSAMPLING = 4  # Pillow's shapes have hard edges, so they are drawn large and reduced
_CURVE_STEPS = 10


def rasterised(drawing: Drawing, width: int, height: int, scale: float = 1) -> Image.Image:
    image = Image.new("RGBA", (width * _OVERSAMPLING, height * _OVERSAMPLING))
    _draw(ImageDraw.Draw(image), drawing, 0j, complex(scale * _OVERSAMPLING))
    return image.reduce(_OVERSAMPLING)


def _draw(pen: ImageDraw.ImageDraw, drawing: Drawing, origin: complex, unit: complex) -> None:
    """Points are complex numbers, so that one product scales and turns them."""
    for part in drawing:
        if isinstance(part, Shape):
            _draw_shape(pen, part, origin, unit)
            continue
        at = origin + unit * complex(part.x, part.y)
        if isinstance(part, Placed):
            _draw(pen, part.drawing, at, unit * cmath.rect(part.scale, math.radians(part.angle)))
        else:
            _draw_label(pen, part, at, part.size * abs(unit))


def _draw_shape(pen: ImageDraw.ImageDraw, shape: Shape, origin: complex, unit: complex) -> None:
    for outline in _outlines(shape.path):
        points = [(at.real, at.imag) for at in (origin + unit * point for point in outline)]
        if shape.fill:
            pen.polygon(points, shape.fill)
        if shape.stroke:
            pen.line(points, shape.stroke, max(round(shape.width * abs(unit)), 1), joint="curve")


def _draw_label(pen: ImageDraw.ImageDraw, label: Label, at: complex, size: float) -> None:
    bold = round(size / 32)
    pen.text((at.real, at.imag), label.text, label.fill, font(size), "mm", stroke_width=bold)


def _outlines(path: str) -> Iterator[list[complex]]:
    for subpath in re.findall(r"M[^M]*", path):
        points: list[complex] = []
        for command, text in re.findall(r"([MLQCZ])([^A-Z]*)", subpath):
            numbers = [float(number) for number in text.split()]
            given = list(map(complex, numbers[::2], numbers[1::2]))
            if command in "QC":
                controls = [points[-1], *given]
                given = [_on_curve(controls, (i + 1) / _CURVE_STEPS) for i in range(_CURVE_STEPS)]
            points += points[:2] if command == "Z" else given
        yield points


def _on_curve(controls: list[complex], t: float) -> complex:
    while len(controls) > 1:
        controls = [a + (b - a) * t for a, b in pairwise(controls)]
    return controls[0]


@lru_cache(maxsize=64)
def font(size: float) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """The typeface that comes with Pillow, so that every machine makes the same picture."""
    return ImageFont.load_default(size)


@lru_cache(maxsize=512)
def lettering(text: str, size: int, colour: str, bold: bool = False) -> Image.Image:
    """A line of text on a clear ground, as wide as it needs."""
    face, bare = font(size * _OVERSAMPLING), text.replace("ó", "o")  # the typeface has no ó
    width, height = math.ceil(face.getlength(bare) / _OVERSAMPLING) + 2, round(size * 1.4)
    mask = Image.new("L", (width * _OVERSAMPLING, height * _OVERSAMPLING))
    pen, weight = ImageDraw.Draw(mask), round(size / 13) if bold else 0
    places = [(0.0, bare)]
    for found in re.finditer("ó", text):
        inset = (face.getlength("o") - face.getlength("\N{ACUTE ACCENT}")) / 2
        places.append((face.getlength(bare[: found.start()]) + inset, "\N{ACUTE ACCENT}"))
    for x, letters in places:
        pen.text(
            (x + _OVERSAMPLING, mask.height / 2), letters, 255, face, "lm", stroke_width=weight
        )
    image = Image.new("RGBA", (width, height), colour)
    image.putalpha(mask.reduce(_OVERSAMPLING))
    return image
