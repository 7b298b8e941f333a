"""Small SVG plots for the report."""

from collections.abc import Callable, Sequence
from html import escape
from math import ceil, floor, log10

Scale = Callable[[float], float]
_WIDTH, _MARGIN = 720, 24


def _ticks(low: float, high: float) -> list[float]:
    """Round numbers that span the range."""
    span = high - low or 1
    unit = 10 ** floor(log10(span / 5))
    step = next(unit * k for k in (1, 2, 5, 10) if span / (unit * k) <= 7)
    first = floor(low / step)
    return [round(i * step, 12) for i in range(first, max(ceil(high / step), first + 1) + 1)]


def _scale(ticks: list[float], start: float, end: float) -> Scale:
    return lambda v: round(start + (v - ticks[0]) / (ticks[-1] - ticks[0]) * (end - start), 1)


def _svg(height: float, label: str, parts: list[str]) -> str:
    box = f'viewBox="0 0 {_WIDTH} {height}"'
    return f'<svg {box} role="img" aria-label="{escape(label)}">{"".join(parts)}</svg>'


def _line(kind: str, x1: float, y1: float, x2: float, y2: float) -> str:
    return f'<line class="{kind}" x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}"/>'


def _text(anchor: str, x: float, y: float, text: str) -> str:
    return f'<text text-anchor="{anchor}" x="{x}" y="{y}">{escape(text)}</text>'


def intervals(label: str, rows: Sequence[tuple[str, float, Sequence[float]]]) -> str:
    """A dot and a bar for each (name, value, interval)."""
    ticks = _ticks(min(0, *(ci[0] for *_, ci in rows)), max(0, *(ci[1] for *_, ci in rows)))
    x, bottom = _scale(ticks, 240, _WIDTH - _MARGIN), 28 * len(rows) + 8
    parts = []
    for tick in ticks:
        parts.append(_line("grid" if tick else "zero", x(tick), 0, x(tick), bottom))
        parts.append(_text("middle", x(tick), bottom + 16, f"{tick:g}"))
    for i, (name, value, (low, high)) in enumerate(rows):
        y = 28 * i + 18
        parts.append(_text("end", 228, y + 4, name if len(name) <= 30 else "…" + name[-29:]))
        parts.append(_line("bar", x(low), y, x(high), y))
        parts.append(f'<circle cx="{x(value)}" cy="{y}" r="3.5"/>')
    return _svg(bottom + _MARGIN, label, parts)


def curve(label: str, points: Sequence[Sequence[float]]) -> str:
    """A line through (steps, value, low, high), in its band."""
    x_ticks = _ticks(0, max(point[0] for point in points))
    y_ticks = _ticks(min(point[2] for point in points), max(point[3] for point in points))
    x, y = _scale(x_ticks, 56, _WIDTH - 2 * _MARGIN), _scale(y_ticks, 190, 10)
    parts = [_text("middle", x(tick), 210, f"{tick:,.0f}") for tick in x_ticks]
    for tick in y_ticks:
        parts.append(_line("grid" if tick else "zero", 56, y(tick), x(x_ticks[-1]), y(tick)))
        parts.append(_text("end", 48, y(tick) + 4, f"{tick:g}"))
    line, lows, highs = ([f"{x(p[0])},{y(p[k])}" for p in points] for k in (1, 2, 3))
    parts.append(f'<polygon points="{" ".join(lows + highs[::-1])}"/>')
    parts.append(f'<polyline points="{" ".join(line)}"/>')
    return _svg(220, label, parts)
