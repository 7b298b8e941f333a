"""A result as one HTML page, with no scripts and nothing to fetch."""

import json
import re
from collections.abc import Iterable, Iterator
from html import escape
from importlib.resources import files
from math import isfinite
from pathlib import Path
from typing import Any

from ..results import Result
from . import plots
from .kinds import outline_of
from .outline import Bars, Curves, Table, alerts, heading, notes

_MOST_POINTS = 400
_FITS_A_PHONE = 4  # columns


def as_page(result: Result) -> str:
    """The page of any `result`."""
    outline, style = outline_of(result), files(__package__) / "page.css"
    parts = [
        f"<h1>{_words(outline.title)}</h1>",
        _paragraphs("note", [heading(result)]),
        _paragraphs("alert", alerts(result, outline)),
        _paragraphs("finding", outline.findings),
        _paragraphs("note", notes(outline)),
    ]
    title = ""
    for section in [*outline.sections, *(each for run in outline.runs for each in _training(run))]:
        parts += [f"<h2>{_words(section.title)}</h2>"] * (section.title != title) + [_html(section)]
        title = section.title
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="generator" content="chinchon-env">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(outline.title)}</title><style>{style.read_text('utf-8')}</style>"
        f"{''.join(parts)}<details><summary>All that it takes to repeat this</summary>"
        f"<pre>{escape(json.dumps(result, indent=1))}</pre></details></html>"
    )


def _words(text: str) -> str:
    """A long name may break after a folder, a key or a value, and so not inside a word."""
    return re.sub(r"([/\\=]|,(?![0-9 ]))", r"\1<wbr>", escape(text))


def _paragraphs(kind: str, lines: Iterable[str]) -> str:
    return "".join(f'<p class="{kind}">{_words(line)}</p>' for line in lines if line)


def _html(section: Table | Bars | Curves) -> str:
    if isinstance(section, Table):
        return _table(section) + _paragraphs("note", section.key)
    if isinstance(section, Bars):
        rows = [(_words(name), *numbers) for name, *numbers in section.rows]
        return plots.intervals(section._replace(rows=rows))  # type: ignore[arg-type]
    lines = enumerate(section.lines.items())
    keys = (_paragraphs(f"key side{i}", [name]) for i, (name, line) in lines if line)
    return _paragraphs("note", [section.note]) + "".join(keys) + plots.curves(section)


def _table(table: Table) -> str:
    shades = table.shades or {}
    largest = max(map(abs, shades.values()), default=0) or 1

    def cell(i: int, j: int, content: str) -> str:
        if not (i and j):
            indent = ' class="part"' if content.startswith("  ") else ""
            return f"<th{indent}>{_words(content)}</th>"
        style = ' class="own"' if content.endswith("(itself)") else ""
        if shade := shades.get((i, j)):
            colour = f"{214 if shade > 0 else 18} 75% {100 - 24 * abs(shade) / largest:.0f}%"
            style += f' style="background:hsl({colour})"'
        value, bracket, interval = map(escape, content.partition("["))
        return f"<td{style}>{value}{f'<small>[{interval}</small>' if bracket else ''}</td>"

    rows = ("".join(cell(i, *each) for each in enumerate(row)) for i, row in enumerate(table.rows))
    hint = ["Scroll sideways for more columns →"] * (len(table.rows[0]) > _FITS_A_PHONE)
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    scroller = f'<div class="scroll" tabindex="0"><table>{body}</table></div>'
    return _paragraphs("note scrolls", hint) + scroller


def _training(run: str) -> Iterator[Curves]:
    """The metrics of a run."""
    from ...storage.metrics import read_metrics
    from ...storage.runs import newest_checkpoint

    lines, monitor = list(read_metrics(Path(run))), newest_checkpoint(Path(run)).config.monitor
    for name, keys in (
        (f"mean reward against {monitor}, its monitor", ("score", "score_low", "score_high")),
        ("entropy", ("entropy",) * 3),
        ("value loss", ("value_loss",) * 3),
    ):
        points: list[Any] = [[line.get(key) for key in ("steps", *keys)] for line in lines]
        if drawn := [point for point in points if all(map(_is_number, point))]:
            drawn = drawn[:: len(drawn) // _MOST_POINTS + 1]
            yield Curves(f"{run}: {name}", "decisions trained on", {"": drawn})


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and isfinite(value)
