"""Small SVG plots for the report.

Positions are percentages, so a plot takes the width of any screen and its text keeps its size.
"""

from collections.abc import Callable
from html import escape
from math import ceil, floor, log10

from .outline import Bars, Curves

Scale = Callable[[float], float]
_UNITS = ((1e9, "G"), (1e6, "M"), (1e3, "k"))
_MOST_MARKS = 24


def intervals(bars: Bars) -> str:
    """The figure of some `bars`, whose names are HTML."""
    ends = [0, *(end for *_, interval in bars.rows for end in interval)]
    ticks = _ticks(min(ends), max(ends))
    x = _scale(ticks, 0, 100)
    grid = "".join(_line("grid" if tick else "zero", x(tick), 0, x(tick), 100) for tick in ticks)
    rows = "".join(
        f'<span>{name}</span><svg height="26">{grid}{_line("bar", x(low), 50, x(high), 50)}'
        f'<circle cx="{x(value)}%" cy="50%" r="3.5"/></svg>'
        for name, value, (low, high) in bars.rows
    )
    axis = "".join(_text("middle", x(tick), 0, tick, 'dy="15"', bars.shares) for tick in ticks)
    return _figure("intervals", bars.title, f'{rows}<span></span><svg height="22">{axis}</svg>')


def curves(plot: Curves) -> str:
    """The figure of a `plot`: each line in its band, and with a mark at each of a few points."""
    points = [point for line in plot.lines.values() for point in line]
    x_ticks = _ticks(0, max(point[0] for point in points))
    y_ticks = _ticks(min(point[2] for point in points), max(point[3] for point in points))
    x, y = _scale(x_ticks, 0, 100), _scale(y_ticks, 100, 0)
    parts = [_text("middle", x(tick), 100, tick, 'dy="19"') for tick in x_ticks]
    for tick in y_ticks:
        parts.append(_line("grid" if tick else "zero", 0, y(tick), 100, y(tick)))
        parts.append(_text("end", 0, y(tick), tick, 'dx="-8" dy="4"'))
    for number, line in enumerate(plot.lines.values()):
        middle, lows, highs = ([f"{x(p[0])},{y(p[k])}" for p in line] for k in (1, 2, 3))
        marks = [f'<circle cx="{x(p[0])}%" cy="{y(p[1])}%" r="3"/>' for p in line]
        parts.append(
            f'<g class="side{number}"><svg viewBox="0 0 100 100" preserveAspectRatio="none">'
            f'<polygon points="{" ".join(lows + highs[::-1])}"/>'
            f'<polyline points="{" ".join(middle)}"/>'
            f"</svg>{''.join(marks if len(marks) <= _MOST_MARKS else [])}</g>"
        )
    caption = f"<figcaption>{escape(plot.x_name)}</figcaption>"
    return _figure("curves", plot.title, f'<svg height="190">{"".join(parts)}</svg>{caption}')


def _ticks(low: float, high: float) -> list[float]:
    """Round numbers that span the range, and are few enough for a phone."""
    span = high - low if high - low > 1e-9 else 1
    unit = 10 ** floor(log10(span / 5))
    step = next(unit * k for k in (1, 2, 5, 10, 20) if span / (unit * k) <= 5)
    first = floor(low / step)
    return [round(i * step, 12) for i in range(first, max(ceil(high / step), first + 1) + 1)]


def _scale(ticks: list[float], start: float, end: float) -> Scale:
    return lambda v: round(start + (v - ticks[0]) / (ticks[-1] - ticks[0]) * (end - start), 2)


def _figure(kind: str, label: str, content: str) -> str:
    return f'<figure class="{kind}" role="img" aria-label="{escape(label)}">{content}</figure>'


def _line(kind: str, x1: float, y1: float, x2: float, y2: float) -> str:
    return f'<line class="{kind}" x1="{x1}%" y1="{y1}%" x2="{x2}%" y2="{y2}%"/>'


def _text(anchor: str, x: float, y: float, number: float, offset: str, share: bool = False) -> str:
    units = [(0.01, "%")] if share else [each for each in _UNITS if abs(number) >= each[0]]
    size, unit = units[0] if units else (1, "")
    return f'<text text-anchor="{anchor}" x="{x}%" y="{y}%" {offset}>{number / size:g}{unit}</text>'
