"""A result as one HTML page, with no scripts and nothing to fetch."""

import json
from collections.abc import Iterator
from html import escape
from importlib.resources import files
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np

from ..common import Result
from . import plots, tables, text

Sections = Iterator[tuple[str, str]]
_MOST_POINTS = 400
_FITS_A_PHONE, _FITS_A_DESK = 4, 8  # columns


def report(result: Result) -> str:
    """The page of any `result`."""
    sections = {"tournament": _tournament, "compare": _comparison, "crossplay": _crossplay}
    parts = sections.get(result["kind"], _evaluation)(result)
    title, style = escape(text.title(result)), files(__package__) / "page.css"
    paragraphs = [
        f'<p class="{kind}">{escape(line)}</p>'
        for kind, lines in (
            ("note", [text.heading(result)]),
            ("alert", text.alerts(result)),
            ("finding", text.findings(result)),
            ("note", text.notes(result)),
        )
        for line in lines
    ]
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{title}</title><style>{style.read_text('utf-8')}</style>"
        f"<h1>{title}</h1>{''.join(paragraphs)}"
        + "".join(f"<h2>{escape(name)}</h2>{html}" for name, html in parts)
        + "<details><summary>All that it takes to repeat this</summary>"
        f"<pre>{escape(json.dumps(result, indent=1))}</pre></details></html>"
    )


def _evaluation(result: Result) -> Sections:
    for name, value, interval in (
        ("Mean reward, against each opponent", "mean_reward", "ci95"),
        ("Win rate", "win_rate", "win_rate_ci95"),
    ):
        rows = [(duel["against"], duel[value], duel[interval]) for duel in result["results"]]
        yield name, plots.intervals(name, rows)
    yield "How it plays", _table(tables.evaluation_rows(result))
    yield from _training([result["details"]])


def _tournament(result: Result) -> Sections:
    if result["ratings"]:
        name, rows = "Ratings: reward against the average entrant", tables.rating_rows(result)
        bars = [
            (row[0], entry["rating"], entry["ci95"])
            for row, entry in zip(rows[1:], result["ratings"], strict=True)
        ]
        yield name, plots.intervals(name, bars) + _table(rows)
    yield "Each row's mean reward against each column", _matrix(result, "cross_table", "vs")
    yield from _training(result["agents"])


def _crossplay(result: Result) -> Sections:
    yield (
        "Each row's mean reward with each column as its partner",
        _matrix(result, "matrix", "with"),
    )


def _comparison(result: Result) -> Sections:
    if result["difference"] is not None:
        name = "The difference in mean reward"
        yield name, plots.intervals(name, [("A less B", result["difference"], result["ci95"])])
    yield "The sides and their seeds", _table(tables.side_rows(result))
    for axis, x_name in (("steps", "decisions trained on"), ("seconds", "seconds of training")):
        lines = [_across_seeds(result["curves"], side["name"], axis) for side in result["sides"]]
        if any(lines):
            name = f"Learning curves, by {axis}"
            keys = "".join(
                f'<p class="key side{i}">{tables.letter(i)}: {escape(side["name"])}</p>'
                for i, side in enumerate(result["sides"])
                if lines[i]
            )
            note = (
                f"Checkpoints' mean reward against {result['against']}, in "
                f"{result['curves'][0]['games']:,} games each. A line is the mean of the seeds; "
                "its band reaches from the worst seed to the best."
            )
            yield (
                name,
                f'<p class="note">{escape(note)}</p>{keys}{plots.curves(name, x_name, lines)}',
            )


def _across_seeds(points: list[Result], side: str, axis: str) -> list[plots.Point]:
    """Each seed's curve is interpolated, as far as all of them reach."""
    seeds: dict[str, list[tuple[float, float]]] = {}
    for point in points:
        if point["side"] == side and _is_number(point[axis]):
            seeds.setdefault(point["agent"], []).append((point[axis], point["mean_reward"]))
    if not seeds:
        return []
    lines = [np.array(sorted(line)).T for line in seeds.values()]
    start, end = max(x[0] for x, _ in lines), min(x[-1] for x, _ in lines)
    grid = np.unique(np.concatenate([x[(start <= x) & (x <= end)] for x, _ in lines]))
    values = np.array([np.interp(grid, x, y) for x, y in lines])
    return np.stack([grid, values.mean(0), values.min(0), values.max(0)], 1).tolist()


def _matrix(result: Result, key: str, word: str) -> str:
    rewards = [[cell["mean_reward"] if cell else 0 for cell in row] for row in result[key]]
    largest = max(abs(reward) for row in rewards for reward in row) or 1
    colours = {
        (i, j): f"hsl({214 if reward > 0 else 18} 75% {100 - 24 * abs(reward) / largest:.0f}%)"
        for i, row in enumerate(rewards, 1)
        for j, reward in enumerate(row, 1)
    }
    key_line = '<p class="note">Blue is a gain for the row, and orange a loss.</p>'
    return key_line + _table(tables.matrix_rows(result, key, word), colours)


def _table(rows: tables.Rows, colours: dict[tuple[int, int], str] | None = None) -> str:
    def cell(i: int, j: int, content: str) -> str:
        if not (i and j):
            indent = ' class="part"' if content.startswith("  ") else ""
            return f"<th{indent}>{escape(content)}</th>"
        style = f' style="background:{colours[i, j]}"' if colours else ""
        value, bracket, interval = map(escape, content.partition("["))
        return f"<td{style}>{value}{f'<small>[{interval}</small>' if bracket else ''}</td>"

    lines = ("".join(cell(i, j, each) for j, each in enumerate(row)) for i, row in enumerate(rows))
    columns, hint = len(rows[0]), ""
    if columns > _FITS_A_PHONE:
        screens = "all" if columns > _FITS_A_DESK else "narrow"
        hint = f'<p class="note scrolls {screens}">Scroll sideways for more columns →</p>'
    table = "".join(f"<tr>{line}</tr>" for line in lines)
    return f'{hint}<div class="scroll" tabindex="0"><table>{table}</table></div>'


def _training(agents: list[Result]) -> Sections:
    """The metrics of the runs that these agents come from."""
    for run in dict.fromkeys(details["run"] for details in agents if "run" in details):
        from ...storage.metrics import read_metrics

        lines = list(read_metrics(Path(run)))
        for name, keys in (
            ("score against its monitor", ("score", "score_low", "score_high")),
            ("entropy", ("entropy",) * 3),
            ("value loss", ("value_loss",) * 3),
        ):
            points: list[Any] = [[line.get(key) for key in ("steps", *keys)] for line in lines]
            if drawn := [point for point in points if all(map(_is_number, point))]:
                title, drawn = f"{run}: {name}", drawn[:: len(drawn) // _MOST_POINTS + 1]
                yield title, plots.curves(title, "decisions trained on", [drawn])


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and isfinite(value)
