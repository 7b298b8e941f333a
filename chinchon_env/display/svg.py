"""Drawings as SVG."""

from collections.abc import Mapping
from html import escape

from .shapes import Drawing, Label, Placed, Shape


def definitions(drawings: Mapping[str, Drawing]) -> str:
    """A `<defs>` element with a group for each drawing, by id. What they share is defined once."""
    shared: dict[Drawing, int] = {}
    groups: list[str] = []

    def define(name: str, drawing: Drawing) -> None:
        groups.append(f'<g id="{escape(name)}">{"".join(map(element, drawing))}</g>')

    def element(part: Shape | Label | Placed) -> str:
        if isinstance(part, Shape):
            stroke = f' stroke="{part.stroke}" stroke-width="{part.width}"' if part.stroke else ""
            return f'<path d="{part.path}" fill="{part.fill or "none"}"{stroke}/>'
        if isinstance(part, Label):
            place = f'x="{part.x}" y="{part.y}" font-size="{part.size}"'
            return f'<text {place} fill="{part.fill}">{escape(part.text)}</text>'
        if part.drawing not in shared:
            shared[part.drawing] = len(shared)
            define(f"part-{shared[part.drawing]}", part.drawing)
        move = f"translate({part.x:g} {part.y:g}) rotate({part.angle:g}) scale({part.scale:g})"
        return f'<use href="#part-{shared[part.drawing]}" transform="{move}"/>'

    for name, drawing in drawings.items():
        define(name, drawing)
    return f"<defs>{''.join(groups)}</defs>"
