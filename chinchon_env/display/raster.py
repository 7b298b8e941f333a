"""Drawings and text as pixels, in a typeface that we install, so that every machine agrees."""

import io
from functools import lru_cache

from font_roboto import Roboto, RobotoBold
from PIL import Image, ImageFont
from resvg_py import svg_to_bytes

from .shapes import Drawing, Label
from .svg import definitions

_LABELS = "text { font-family: Roboto; text-anchor: middle; dominant-baseline: central }"
_BAIZE = """<radialGradient id="baize" r="0.7">
<stop offset="0.15" stop-color="#267c58"/><stop offset="1" stop-color="#0e4834"/>
</radialGradient>"""


def rasterised(
    drawing: Drawing, width: int, height: int, scale: float = 1, font: str = RobotoBold
) -> Image.Image:
    """The drawing's SVG, which the replay page also shows, on a clear ground."""
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">{_BAIZE}'
        f'{definitions({"art": drawing})}<use href="#art" transform="scale({scale})"/></svg>'
    )
    png = svg_to_bytes(svg, skip_system_fonts=True, font_files=[font], style_sheet=_LABELS)
    return Image.open(io.BytesIO(png)).convert("RGBA")


@lru_cache(maxsize=512)
def lettering(text: str, size: int, colour: str, bold: bool = False) -> Image.Image:
    """A line of text on a clear ground, as wide as it needs. Pillow measures it."""
    font, height = RobotoBold if bold else Roboto, round(size * 1.4)
    width = round(ImageFont.truetype(font, 100).getlength(text) * size / 100) + 3
    label = Label(text.replace(" ", "\N{NO-BREAK SPACE}"), width / 2, height / 2, size, colour)
    return rasterised((label,), width, height, font=font)
